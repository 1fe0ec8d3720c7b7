//! The log and the trace.

use warden_testkit::{Sandbox, Script};

use crate::project;

fn written(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.home().join(name)).unwrap_or_default()
}

#[test]
fn a_lower_level_logs_each_call_and_no_source_text() {
    let server = Script::new().build();
    let sandbox = project(&server);
    sandbox.run(&["diagnostics", "a.fake"]);
    assert_eq!(written(&sandbox, "lsp-warden.log"), "");

    let sandbox = sandbox.with_env("LSP_WARDEN_LOG", "debug");
    sandbox.run(&["diagnostics", "a.fake"]);
    let log = written(&sandbox, "lsp-warden.log");
    assert!(log.contains("starting") && log.contains("diagnostics success=true"), "{log}");
    assert!(!log.contains("total"), "{log}");

    let sandbox = sandbox.with_env("LSP_WARDEN_LOG", "loud");
    assert_eq!(sandbox.run(&["status"]).code, Some(0));
    assert!(written(&sandbox, "lsp-warden.log").contains("LSP_WARDEN_LOG is none of"));
}

#[test]
fn a_trace_begins_in_a_running_daemon_and_stays_out_of_the_log_and_the_bundle() {
    let server = Script::new().build();
    let sandbox = project(&server).with_daemon().with_env("LSP_WARDEN_LOG", "debug");
    sandbox.run(&["hover", "a.fake:1:5"]);
    assert_eq!(written(&sandbox, "trace.log"), "");

    sandbox.configure("trace = true");
    sandbox.run(&["hover", "a.fake:1:5"]);
    let trace = written(&sandbox, "trace.log");
    let has =
        |arrow: &str, text: &str| trace.lines().any(|it| it.contains(arrow) && it.contains(text));
    assert!(has("scripted <- ", "def total") && has("scripted -> ", "capabilities"), "{trace}");
    assert!(!written(&sandbox, "lsp-warden.log").contains("total"));
    assert!(!sandbox.run(&["support-bundle"]).stdout.contains("def total"));
}
