//! Servers install nothing by themselves. The installers here are shell scripts.

use std::path::PathBuf;

use serde_json::json;
use warden_agent_tool::Environment;
use warden_testkit::{Sandbox, wait_until, write_program};

use crate::harness::{Host, project, sandbox};

const JAVASCRIPT: [(&str, &str); 2] = [
    ("scripts/jsconfig.json", r#"{"typeAcquisition":{"enable":true,"include":["lodash"]}}"#),
    ("scripts/build.js", "const _ = require('lodash');\n"),
];

/// Has the server judge a JavaScript file. The path is the file that its `npm` leaves, if it runs.
async fn judge_javascript(files: Sandbox, server: &str, config: &str) -> (Host, PathBuf) {
    files.write_all(&JAVASCRIPT);
    let bin = files.home().join("bin");
    let (npm, ran) = (bin.join("npm"), files.home().join("ran"));
    write_program(&npm, "#!/bin/sh\necho \"$*\" >>\"$NPM_NOTES\"\nexit 1\n");
    if server == "typescript7" {
        files.configure(&format!("[servers.{server}.settings]\n{config}"));
    } else {
        // tsserver prefers the npm beside Node.js to the one on PATH.
        let options = format!("npmLocation = {}\n{config}", json!(npm));
        files.configure(&format!("[servers.{server}.initialization_options]\n{options}"));
        files.configure("[servers.typescript7]\ndisabled = true");
    }
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").expect("a PATH"));
    let environment = Environment::from_process()
        .with("PATH", path)
        .with("NPM_NOTES", &ran)
        .with("XDG_CACHE_HOME", files.home().join("cache"));
    let host = Host::with_environment(files, environment).await;
    let result = host.lsp(json!({ "action": "diagnostics", "file": "scripts/build.js" })).await;
    assert!(result.success, "{}", result.text);
    (host, ran)
}

/// Nothing tells that a server will not run npm. So a second one, which is allowed to, starts after
/// the first has answered: by the time that it runs npm, the first would have too.
async fn never_runs_npm(server: &str, allowing: &str) {
    let (Some((files, _)), Some((control, _))) = (project(server), project(server)) else { return };
    let (_host, ran) = judge_javascript(files, server, "").await;
    let (_control, control_ran) = judge_javascript(control, server, allowing).await;
    let wait = move || wait_until("npm to run where it is allowed", || control_ran.exists());
    tokio::task::spawn_blocking(wait).await.expect("a run of npm");
    assert_eq!(std::fs::read_to_string(ran).ok(), None, "npm was run");
}

#[tokio::test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
async fn typescript7_fetches_no_types() {
    let allowing = "'js/ts'.tsserver.automaticTypeAcquisition.enabled = true";
    never_runs_npm("typescript7", allowing).await;
}

#[tokio::test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
async fn typescript_language_server_fetches_no_types() {
    let allowing = "disableAutomaticTypingAcquisition = false";
    never_runs_npm("typescript_language_server", allowing).await;
}

#[tokio::test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
async fn a_scripts_header_does_not_make_ty_install_its_packages() {
    warden_testkit::require!("ty");
    let header = "# /// script\n# dependencies = [\"rich\"]\n# [tool.ty.project-manager]\n\
        # script = \"uv\"\n# ///\n";
    let files = sandbox(&[("ty.toml", ""), ("a.py", header)]);
    let uv = files.path("bin/uv");
    write_program(&uv, "#!/bin/sh\n: > \"$0.ran\"\nexit 1\n");
    let path = format!("{}:{}", files.path("bin").display(), std::env::var("PATH").unwrap());
    let host = Host::with_environment(files, Environment::from_process().with("PATH", path)).await;
    host.files.write("a.py", format!("{header}unknown\n"));
    // The server gives the first answer, and its command line the second.
    for result in [host.check_file("a.py").await, host.check().await] {
        assert!(
            result.text.contains("a.py") && !uv.with_extension("ran").exists(),
            "{}",
            result.text
        );
    }
}
