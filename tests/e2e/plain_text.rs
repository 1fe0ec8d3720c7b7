//! Text from files and servers stays text.

use serde_json::json;
use warden_testkit::{Script, Step};

use crate::{hook, project, sandbox, told};

const FORGED: &str = "a\n::error::forged\u{1b}[2J\r.fake";

#[track_caller]
fn assert_plain(text: &str) {
    assert!(text.contains("forged"), "{text}");
    assert!(!text.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']), "{text:?}");
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::error::")), "{text}");
}

#[cfg_attr(windows, ignore = "no name there can hold a line break")]
#[test]
fn a_files_name_begins_no_line() {
    let server = Script::new().build();
    let sandbox = project(&server);
    sandbox.commit();
    hook(&sandbox, "claude", "SessionStart", json!({}));
    sandbox.write(FORGED, "use total\nBAD \u{9b}2J \u{202e}\n");
    sandbox.write("::error::forged.fake", "BAD\n");
    assert_plain(told(&hook(&sandbox, "claude", "PostToolUse", json!({"tool_name": "Bash"}))));
    assert_plain(told(&hook(&sandbox, "claude", "Stop", json!({}))));
    for args in [
        &["check", "--since", "HEAD"][..],
        &["check", "--since", "HEAD", "--format", "github"],
        &["diagnostics"],
        &["references", "a.fake:1:5"],
        &["symbols", &format!("{FORGED}.missing.fake")],
        &["rename-file", "a.fake", FORGED],
        &["rename", "a.fake:1:5", "sum"],
        &["rename", "a.fake:1:5", "sum", "--apply"],
    ] {
        let ran = sandbox.run(args);
        assert_plain(&(ran.stdout + &ran.stderr));
    }
    assert_eq!(sandbox.json(&["diagnostics"])["details"]["diagnostics"][1]["path"], FORGED);
}

#[test]
fn a_servers_words_begin_no_line() {
    let server = Script::new().on(Script::START, [Step::crash(FORGED)]).build();
    let sandbox = project(&server);
    for args in [&["hover", "a.fake:1:5"][..], &["check", "a.fake"], &["doctor"]] {
        let ran = sandbox.run(args);
        assert_plain(&(ran.stdout + &ran.stderr));
    }
}

#[test]
fn read_gives_a_program_the_exact_code() {
    let (sandbox, code) = (sandbox(), "def bell():\n    return '\u{1b}[2J\u{c}'\n");
    sandbox.write("a.py", code);
    assert!(sandbox.run(&["read", "bell"]).stdout.ends_with(code));
}
