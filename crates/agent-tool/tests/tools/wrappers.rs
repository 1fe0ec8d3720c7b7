//! Servers, checkers and formatters behind a wrapper, or started by the host.

use std::io;
use std::process::Command;
use std::sync::Arc;

use serde_json::json;
use warden_agent_tool::{Folders, Spawner, Start, Warden};
use warden_testkit::{Child, Sandbox, Script, assert_gone, require, write_program};

use crate::harness::{Host, ONLY_TY, assert_breaks, lsp, sandbox};

/// As a container does, it passes on neither the folder nor any variable. And it greets.
const BARE: &str = "#!/bin/sh\necho \"$@\" >> \"$0.log\"\necho Welcome\ncd /\nexec /usr/bin/env -i PATH=\"$PATH\" \"$@\"\n";

const CHECKER: &str = r#"
[checkers.own]
command = "sh"
args = ["-c", 'grep -Hn "$WORD" *.fake | sed "s/$/ is wrong/"']
env = { WORD = "a\\\\b\nSECRET" }
extensions = ["fake"]
requires = ["a.fake"]
patterns = ['(?m)^(?P<path>[^:]+):(?P<line>\d+):(?P<message>.*)$']
"#;

fn wrapped(script: &str, rest: &str) -> Sandbox {
    let files = sandbox(&[("a.fake", "def total\n")]);
    let wrapper = files.home().join("wrap it");
    write_program(&wrapper, script);
    files.configure(&format!("wrapper = [{}]\n{rest}", json!(wrapper)));
    files
}

#[tokio::test]
async fn a_checker_keeps_its_folder_and_variables_and_no_value_is_an_argument() {
    let host = Host::on(wrapped(BARE, CHECKER)).await;
    host.files.write("a.fake", "fine\na\\b\nSECRET\n");
    let result = host.check().await;
    assert_eq!(crate::harness::lines(&result, "introduced"), ["a.fake:2", "a.fake:3"]);
    let log = std::fs::read_to_string(host.files.home().join("wrap it.log")).unwrap();
    assert!(log.contains("grep -Hn") && !log.contains("SECRET"));
}

#[tokio::test]
async fn a_wrapper_that_runs_nothing_gives_no_clean() {
    for (script, told) in [
        ("#!/bin/sh\n", "did not run it"),
        ("#!/bin/sh\necho no such container >&2; exit 1\n", "no such container"),
        ("#!/bin/sh\nexec \"$@\" </dev/null\n", "does not pass its input on"),
    ] {
        let host = Host::on(wrapped(script, CHECKER)).await;
        host.files.write("a.fake", "SECRET\n");
        let result = host.check().await;
        assert!(result.text.contains(told), "{}", result.text);
        assert!(!["final", "settled"].iter().any(|it| result.details["certainty"] == *it));
    }
    let host = Host::on(wrapped("", CHECKER)).await;
    std::fs::remove_file(host.files.home().join("wrap it")).unwrap();
    host.files.write("a.fake", "SECRET\n");
    assert!(host.check().await.text.contains("`wrapper` program"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_service_that_the_wrapper_leaves_with_the_streams_holds_up_no_checker() {
    let script =
        "#!/bin/sh\n(setsid sh -c 'while [ -e \"$0\" ]; do sleep 1; done' \"$0\" &)\nexec \"$@\"\n";
    let host = Host::on(wrapped(script, CHECKER)).await;
    host.files.write("a.fake", "SECRET\n");
    assert_breaks(&host.check().await, &["a.fake"]);
}

#[tokio::test]
async fn nothing_is_run_while_a_projects_wrapper_is_not_trusted() {
    let server = Script::new().build();
    let files = sandbox(&[("a.fake", "def total\n"), ("lsp-warden.toml", "wrapper = ['env']")]);
    let files = files.with_server(&server);
    let (_, text) = hover_with(Arc::new(Own { refuses: false }), &files).await;
    assert!(text.contains("lsp-warden trust") && server.starts().is_empty(), "{text}");
}

#[tokio::test]
async fn a_real_server_and_formatter_work_there_and_a_project_cannot_lift_it() {
    require!("ty", "ruff");
    let files = wrapped(BARE, ONLY_TY);
    files.write_all(&[("lib.py", "x  = 1\n"), ("a.py", "from lib import x\n")]);
    files.write("lsp-warden.toml", "wrapper = []\n");
    let host = Host::on(files).await;
    let formatted = host.warden.format(host.files.path("lib.py"), b"y  = 1\n").await.unwrap();
    assert_eq!(formatted, b"y = 1\n");
    host.files.write("lib.py", formatted);
    assert_breaks(&host.check().await, &["a.py"]);
    let log = std::fs::read_to_string(host.files.home().join("wrap it.log")).unwrap();
    assert!(log.contains("ty server") && log.contains("ruff format"), "{log}");
}

struct Own {
    refuses: bool,
}

impl Spawner for Own {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        match self.refuses {
            true => Err(io::Error::other("the sandbox is closed")),
            false => Ok(start.behind(&["/usr/bin/env", "-i"])),
        }
    }
}

async fn hover_with(spawner: Arc<dyn Spawner>, files: &Sandbox) -> (Warden, String) {
    let builder = Warden::builder().folders(Folders::under(files.home()));
    let warden = builder.spawner(spawner).start().await.expect("a warden");
    let session = warden.session("own", files.root()).await.expect("a session");
    let call = json!({ "action": "hover", "file": "a.fake", "line": 1, "symbol": "total" });
    (warden, lsp(&session, call).await.text)
}

#[tokio::test]
async fn a_host_that_refuses_has_nothing_started() {
    let server = Script::new().build();
    let files = sandbox(&[("a.fake", "def total\n")]).with_server(&server);
    let (_, text) = hover_with(Arc::new(Own { refuses: true }), &files).await;
    assert!(text.contains("the sandbox is closed") && server.starts().is_empty(), "{text}");
}

#[tokio::test]
async fn a_stubborn_server_that_the_host_started_is_ended_with_its_children() {
    let child = Child { setsid: cfg!(target_os = "linux"), ignore_sigterm: true };
    let server = Script::new().stubborn().child(child).build();
    let files = sandbox(&[("a.fake", "def total\n")]).with_server(&server);
    let (warden, text) = hover_with(Arc::new(Own { refuses: false }), &files).await;
    assert!(text.contains("def total") && server.pids().len() == 2, "{text}");
    assert!(server.received("initialize")[0]["processId"].is_null());
    warden.shutdown().await;
    assert_gone(&server.pids());
}

/// The test plays a container's service: it runs the words, far from any watchdog, and then closes their input.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn what_runs_out_of_the_owners_reach_ends_when_its_input_closes() {
    use std::sync::Mutex;

    struct Elsewhere(Mutex<Option<std::process::Child>>);
    impl Spawner for Elsewhere {
        fn command(&self, start: &Start<'_>) -> io::Result<Command> {
            let mut command = start.behind(&["/usr/bin/env"]);
            command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::null());
            command.stderr(std::process::Stdio::null());
            self.0.lock().expect("a lock").get_or_insert_with(|| command.spawn().expect("a child"));
            Err(io::Error::other("it runs elsewhere"))
        }
    }
    let child = Child { setsid: true, ignore_sigterm: true };
    let server = Script::new().stubborn().child(child).build();
    let files = sandbox(&[("a.fake", "def total\n")]).with_server(&server);
    let elsewhere = Arc::new(Elsewhere(Mutex::default()));
    hover_with(elsewhere.clone(), &files).await;
    let mut guard = elsewhere.0.lock().unwrap().take().unwrap();
    io::Write::write_all(guard.stdin.as_mut().unwrap(), b"\n").unwrap();
    crate::server_edits::until(|| server.pids().len() == 2).await;
    drop(guard.stdin.take());
    assert_gone(&server.pids());
    guard.wait().unwrap();
}
