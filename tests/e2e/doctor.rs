//! `doctor`.

use serde_json::{Value, json};
use warden_testkit::{Sandbox, Script, Step, assert_gone, require};

/// A workspace with one `.fake` file, in which only configured servers can be found.
fn sandbox() -> Sandbox {
    let sandbox = crate::sandbox().with_env("PATH", "");
    sandbox.write("src/a.fake", "def total\n");
    sandbox
}

/// The exit status, and the details.
fn doctor(sandbox: &Sandbox) -> (i32, Value) {
    let ran = sandbox.run(&["doctor", "--json"]);
    let mut result: Value = serde_json::from_str(&ran.stdout).expect("one JSON object");
    (ran.code.expect("an exit status"), result["details"].take())
}

#[track_caller]
fn assert_fault(holder: &Value, kind: &str, words: &[&str]) {
    let mut faults = holder["faults"].as_array().into_iter().flatten();
    let fault = faults.find(|fault| fault["kind"] == kind);
    let message = fault.and_then(|fault| fault["message"].as_str()).unwrap_or_default();
    assert!(words.iter().all(|word| message.contains(word)), "{holder:#}");
}

#[test]
fn a_healthy_server_is_started_described_and_stopped() {
    let server = Script::new().build();
    let sandbox = sandbox().with_server(&server);
    let before = sandbox.snapshot();
    let (status, details) = doctor(&sandbox);
    let report = &details["servers"][0];
    assert_eq!(status, 0, "{details:#}");
    assert_eq!(
        json!([
            report["id"],
            report["files"],
            report["root"],
            report["config"],
            report["certainty"]
        ]),
        json!(["scripted", 1, ".", "user", "final"])
    );
    assert_eq!(server.received("textDocument/didOpen").len(), 1);
    assert_gone(&server.pids());
    assert_eq!(sandbox.snapshot(), before);

    let text = sandbox.run(&["doctor"]).stdout;
    assert!(text.contains("1 file (.fake)") && text.ends_with("No problems.\n"), "{text}");
}

#[test]
fn a_missing_server_is_a_problem_unless_it_is_for_markup() {
    let sandbox = sandbox();
    sandbox.write("notes.yaml", "a: 1\n");
    let (status, details) = doctor(&sandbox);
    assert_eq!(status, 0);
    assert_fault(&details["servers"][0], "optional", &["lsp-warden install yamlls"]);

    for file in ["a.py", "b/b.py", "b/c.py", "b/ruff.toml"] {
        sandbox.write(file, "");
    }
    let (status, details) = doctor(&sandbox);
    assert_eq!(status, 1);
    assert_fault(&details["servers"][0], "missing", &["lsp-warden install ty"]);
    assert_fault(&details["servers"][1], "missing", &["lsp-warden install ruff"]);
    assert_eq!(details["servers"][1]["files"], 2);
}

#[test]
fn a_program_that_cannot_run_shows_its_last_words_and_the_hint() {
    let server = Script::new().on(Script::START, [Step::crash("no such toolchain")]).build();
    let sandbox = sandbox().with_server(&server);
    sandbox.configure("install_hint = 'Run `make server`.'");
    let (status, details) = doctor(&sandbox);
    assert_eq!(status, 1);
    assert_fault(&details["servers"][0], "cannot_run", &["no such toolchain", "make server"]);
}

#[test]
fn project_config_is_reported_and_not_run_until_it_is_trusted() {
    let (server, sandbox) = (Script::new().build(), sandbox());
    sandbox.write(
        ".lemon/config.toml",
        server.config("own").replace("[servers", "[runtime.tools.lsp.servers"),
    );
    let (status, details) = doctor(&sandbox);
    assert_eq!((status, &details["trusted"]), (1, &json!(false)));
    assert_fault(&details, "untrusted", &["lsp-warden trust"]);
    assert!(server.starts().is_empty());

    sandbox.run(&["trust"]);
    let (status, details) = doctor(&sandbox);
    assert_eq!((status, &details["servers"][0]["config"]), (0, &json!("project")));
}

#[test]
fn bad_config_is_named_by_file_and_line_trusted_or_not() {
    let sandbox = sandbox();
    sandbox.write("lsp-warden.toml", "\nmax_servers = 'many'\n");
    let (status, details) = doctor(&sandbox);
    assert_eq!(status, 2);
    assert_fault(&details, "bad_config", &["lsp-warden.toml:2"]);

    sandbox.configure("[servers.pyright]\ncomand = 'x'");
    let (status, details) = doctor(&sandbox);
    assert_eq!(status, 2);
    assert_fault(&details, "bad_config", &["config.toml:2", "comand"]);
}

#[test]
fn a_server_that_never_reports_is_not_called_healthy() {
    let server = Script::silent().build();
    let ran = sandbox().with_server(&server).run(&["doctor", "--timeout", "5"]);
    assert_eq!(ran.code, Some(2), "{ran:?}");
    assert!(ran.stdout.contains("longer") && !ran.stdout.contains("No problems"), "{ran:?}");
    assert_gone(&server.pids());
}

#[test]
fn a_server_without_the_program_that_finds_its_errors_gives_no_verdict() {
    let server = Script::new().build();
    let sandbox = sandbox().with_server(&server);
    sandbox.configure("checks_with = 'fakecheck'");
    let (status, details) = doctor(&sandbox);
    assert_eq!(status, 1);
    assert_fault(&details["servers"][0], "cannot_check", &["fakecheck"]);
    assert_eq!(sandbox.json(&["diagnostics", "src/a.fake"])["details"]["certainty"], "skipped");
    assert_eq!(sandbox.json(&["symbols", "src/a.fake"])["details"]["total"], 1);
}

#[test]
fn only_the_three_largest_roots_of_a_server_are_tried() {
    let server = Script::new().build();
    let sandbox = crate::sandbox().with_env("PATH", "").with_server(&server);
    sandbox.configure("root_markers = ['a.fake']");
    for file in ["1/a", "2/a", "3/a", "4/a", "4/b"] {
        sandbox.write(&format!("{file}.fake"), "");
    }
    let (_, details) = doctor(&sandbox);
    assert_eq!((server.starts().len(), &details["servers"][0]["root"]), (3, &json!("4")));
    assert!(details["notes"].to_string().contains("1 smaller root"), "{details:#}");
}

#[test]
fn clangd_without_flags_is_told_how_to_get_them() {
    require!("clangd");
    let sandbox = crate::sandbox();
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    let (status, details) = doctor(&sandbox);
    assert_eq!(status, 1);
    assert_fault(&details["servers"][0], "project", &["CMAKE_EXPORT_COMPILE_COMMANDS"]);

    sandbox.write("compile_flags.txt", "-xc\n");
    let (status, details) = doctor(&sandbox);
    assert_eq!((status, details["servers"][0]["version"].is_string()), (0, true), "{details:#}");
}
