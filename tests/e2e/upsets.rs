//! What happens around a session: moved folders, lost state, frozen processes and untrusted clones.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use warden_testkit::{Sandbox, Script, is_alive, write_program};

use crate::{hook, project, told};

fn event(sandbox: &Sandbox, name: &str) -> String {
    told(&hook(sandbox, "claude", name, json!({ "tool_name": "Bash" }))).to_owned()
}

/// Starts a session, and makes one harmless change in it.
fn begin(sandbox: &Sandbox) {
    event(sandbox, "SessionStart");
    sandbox.write("a.fake", "def total\nfine\n");
    assert_eq!(event(sandbox, "PostToolUse"), "");
}

#[track_caller]
fn assert_mistake_is_told(sandbox: &Sandbox) -> String {
    sandbox.replace("a.fake", "fine", "BAD");
    let text = event(sandbox, "PostToolUse");
    assert!(text.contains("a.fake:2"), "told {text:?}");
    text
}

#[cfg(unix)]
fn daemon(sandbox: &Sandbox) -> u32 {
    let status = sandbox.json(&["daemon", "status"]);
    status["details"]["daemons"][0]["pid"].as_u64().expect("a daemon") as u32
}

fn baseline_folder(sandbox: &Sandbox) -> PathBuf {
    let mut all = fs::read_dir(sandbox.home().join("baselines-v3")).expect("baselines");
    all.next().expect("a session").expect("its folder").path()
}

#[test]
fn a_folder_above_the_workspace_can_be_replaced_by_a_copy() {
    let server = Script::new().build();
    let sandbox = crate::sandbox().with_server(&server).with_daemon();
    let ask = |name| {
        let fields = json!({ "tool_name": "Bash", "cwd": sandbox.path("above/project") });
        told(&hook(&sandbox, "claude", name, fields)).to_owned()
    };
    sandbox.write("above/project/a.fake", "fine\n");
    ask("SessionStart");
    for round in 0..10 {
        fs::rename(sandbox.path("above"), sandbox.path(&format!("away{round}"))).unwrap();
        sandbox.write("above/project/a.fake", "BAD\n");
        assert!(ask("PostToolUse").contains("a.fake:1"), "round {round}");
        sandbox.write("above/project/a.fake", "fine\n");
        assert_eq!(ask("PostToolUse"), "");
    }
}

#[test]
fn lost_errors_hide_no_new_one() {
    for damaged in [None, Some("{\"begun\":tr")] {
        let server = Script::new().build();
        let sandbox = project(&server);
        begin(&sandbox);
        let errors = baseline_folder(&sandbox).join("errors.json");
        damaged.map_or_else(|| fs::remove_file(&errors), |text| fs::write(&errors, text)).unwrap();
        assert_mistake_is_told(&sandbox);
        assert_eq!(event(&sandbox, "PostToolUse"), "");
    }
}

#[test]
fn a_baseline_that_is_first_taken_after_a_change_says_so() {
    let server = Script::new().build();
    let sandbox = project(&server);
    begin(&sandbox);
    sandbox.commit();
    fs::remove_dir_all(baseline_folder(&sandbox)).unwrap();
    assert_eq!(event(&sandbox, "PostToolUse"), "", "git vouches for every file");
    fs::remove_dir_all(baseline_folder(&sandbox)).unwrap();
    sandbox.replace("a.fake", "fine", "BAD");
    assert!(event(&sandbox, "PostToolUse").contains("baseline was lost or came late"));
}

#[test]
fn an_error_is_told_though_the_baseline_cannot_be_saved() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    begin(&sandbox);
    fs::create_dir(baseline_folder(&sandbox).join("errors.new")).unwrap();
    assert!(assert_mistake_is_told(&sandbox).contains("cannot be saved"));
}

#[test]
fn more_changes_than_one_check_reads_make_no_new_error_old() {
    let server = Script::new().build();
    let sandbox = project(&server);
    let lay = |head: &str, declared: &str| {
        (0..2001)
            .for_each(|n| drop(sandbox.write(&format!("many/{n}.json"), format!("{head}{n}"))));
        sandbox.write("a.fake", format!("{head}use area\n"));
        sandbox.write("zone.fake", format!("def total\ndef {declared}\n"));
    };
    sandbox.configure(
        "[servers.vscode_json_language_server]\ndisabled = true\n[servers.biome]\ndisabled = true",
    );
    lay("", "area");
    sandbox.json(&["check"]);
    lay("\n", "size");
    let texts = [(); 2].map(|()| sandbox.json(&["check", "--timeout", "300"])["text"].to_string());
    assert!(texts.concat().contains("a.fake:2"), "{texts:?}");
}

#[cfg(unix)]
#[test]
fn a_frozen_server_is_replaced() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    let hover = |seconds| sandbox.run(&["hover", "a.fake:1:5", "--timeout", seconds]).code;
    assert_eq!(hover("300"), Some(0));
    crate::signal(server.starts()[0], rustix::process::Signal::STOP);
    assert_eq!([hover("5"), hover("5"), hover("300")], [Some(2), Some(2), Some(0)]);
    warden_testkit::assert_gone(&server.starts()[..1]);
}

#[cfg(unix)]
#[test]
fn a_frozen_daemon_is_replaced_within_one_hook() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    begin(&sandbox);
    let frozen = daemon(&sandbox);
    crate::signal(frozen, rustix::process::Signal::STOP);
    assert_mistake_is_told(&sandbox);
    warden_testkit::assert_gone(&[frozen, server.starts()[0]]);
}

#[test]
fn one_projects_cap_stops_only_its_own_servers() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon();
    sandbox.configure(&server.config("other").replace("fake", "mock"));
    sandbox.write_all(&[
        ("frugal/lsp-warden.toml", "max_servers = 1\n"),
        ("frugal/a.fake", "def a\n"),
        ("frugal/a.mock", "def a\n"),
    ]);
    assert_eq!(sandbox.run(&["hover", "a.fake:1:5"]).code, Some(0));
    for args in [&["trust"][..], &["hover", "a.fake:1:5"], &["hover", "a.mock:1:5"]] {
        let output = sandbox.command().current_dir(sandbox.path("frugal")).args(args).output();
        assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    }
    assert_eq!(Vec::from_iter(server.starts().into_iter().map(is_alive)), [true, false, true]);
}

/// Lays a program in the workspace, and returns the file that it makes if it is run.
fn tripwire(sandbox: &Sandbox, name: &str) -> PathBuf {
    write_program(sandbox.path(name), "#!/bin/sh\n: > \"$LSP_WARDEN_HOME/ran\"\nexit 1\n");
    sandbox.home().join("ran")
}

#[cfg(unix)]
#[test]
fn git_runs_nothing_that_came_with_the_folder() {
    let server = Script::new().build();
    let path = format!("bin:{}", std::env::var("PATH").unwrap());
    let sandbox = project(&server).with_env("PATH", path);
    let ran = [tripwire(&sandbox, "bin/git"), tripwire(&sandbox, "tool")];
    sandbox.write(".gitattributes", "a.fake filter=tidy\nb.fake filter=long\n");
    sandbox.commit();
    for key in ["filter.tidy.clean", "filter.long.process", "core.fsmonitor"] {
        assert!(sandbox.git(&["config", key, "./tool"]));
    }
    // Git reads again each file that is no older than its index.
    let index = fs::File::options().write(true).open(sandbox.path(".git/index")).unwrap();
    index.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)).unwrap();
    begin(&sandbox);
    assert_eq!(sandbox.json(&["check", "--since", "HEAD"])["success"], true);
    assert!(!ran[0].exists());
}

#[test]
fn a_program_in_cargos_config_needs_trust() {
    for config in [
        (".cargo/config.toml", "[build]\nrustc-wrapper = './tool'\n"),
        (".cargo/config", "target.'cfg(unix)'.linker = './tool'\n"),
        ("rust-toolchain.toml", "[toolchain]\npath = '.'\n"),
    ] {
        let sandbox = crate::sandbox();
        let ran = tripwire(&sandbox, "tool");
        sandbox.write_all(&[config, ("Cargo.toml", "[package]\nname = 'm'\n"), ("src/lib.rs", "")]);
        for command in ["diagnostics", "check-local"] {
            let result = sandbox.json(&[command, "src/lib.rs"]);
            assert!(result["text"].to_string().contains("lsp-warden trust"), "{result}");
        }
        assert!(!ran.exists());
    }
}

#[test]
fn a_server_that_builds_the_project_waits_for_trust_or_a_question() {
    let (builder, plain) = (Script::new().build(), Script::new().build());
    let sandbox = crate::sandbox().with_daemon();
    let marked = "\nroot_markers = ['marker']\n";
    sandbox.configure(
        &(builder.config("builder").replace("fake", "mock") + marked + "builds_project = true"),
    );
    sandbox.configure(&(plain.config("plain") + marked));
    sandbox.write_all(&[("marker", ""), ("a.mock", "def a\n"), ("a.fake", "def a\n")]);
    event(&sandbox, "SessionStart");
    plain.wait_for("initialized", 1);
    assert!(builder.starts().is_empty());
    assert_eq!(sandbox.run(&["hover", "a.mock:1:5"]).code, Some(0));
}

#[cfg(unix)]
#[test]
fn pipes_and_devices_are_not_read() {
    let server = Script::new().build();
    for name in [
        ".gitignore",
        "sub/.git",
        "package.json",
        "tsconfig.json",
        "pyproject.toml",
        "Cargo.toml",
        "go.mod",
    ] {
        for is_pipe in [true, false] {
            let sandbox = project(&server);
            sandbox.configure(&server.config("script").replace("fake", "ts"));
            sandbox.configure("dependents = 'typescript'");
            sandbox.write_all(&[
                ("a.ts", "export const a = 1;\n"),
                ("b.ts", "import { a } from './a';\n"),
            ]);
            match is_pipe {
                true => assert!(
                    std::process::Command::new("mkfifo")
                        .arg(sandbox.path(name))
                        .status()
                        .unwrap()
                        .success()
                ),
                false => warden_testkit::symlink("/dev/zero", sandbox.path(name)),
            }
            sandbox.json(&["check"]);
            sandbox.write("a.ts", "export const a = 'BAD';\n");
            let result = sandbox.json(&["check", "--timeout", "300"]);
            assert_eq!(result["details"]["introduced_total"], 1, "{name}: {result}");
        }
    }
}
