//! The subcommands, in their own process.

use serde_json::json;
use warden_testkit::{Sandbox, Script, ScriptedServer, assert_gone};

use crate::{project, sandbox};

fn plain() -> (Sandbox, ScriptedServer) {
    let server = Script::new().build();
    (project(&server), server)
}

#[test]
fn every_way_to_write_a_place_finds_the_same_uses() {
    let (sandbox, server) = plain();
    let places: [&[&str]; 6] = [
        &["a.fake:1:5"],
        &["a.fake:1:5:"],
        &["a.fake:1", "--symbol", "total"],
        &["a.fake", "--symbol", "total"],
        &["total"],
        &["--symbol", "total"],
    ];
    for place in places {
        let ran = sandbox.run(&[&["references"], place].concat());
        assert!(ran.code == Some(0) && ran.stdout.contains("sub/b.fake:1:5"), "{place:?}: {ran:?}");
        assert!(ran.stderr.is_empty() && !ran.stdout.contains('\x1b'), "{ran:?}");
    }
    assert_gone(&server.pids());
}

#[test]
fn every_action_has_a_subcommand_in_both_spellings() {
    let sandbox = sandbox();
    for action in warden_agent_tool::Action::ALL {
        for name in [action.name().to_owned(), action.name().replace('_', "-")] {
            assert_eq!(sandbox.run(&[&name, "--help"]).code, Some(0), "{name}");
        }
    }
}

#[test]
fn the_exit_status_tells_fine_from_errors_from_failure() {
    let (sandbox, _server) = plain();
    sandbox.write("bad.fake", "BAD\n");
    assert_eq!(sandbox.run(&["diagnostics", "a.fake"]).code, Some(0));
    assert_eq!(sandbox.run(&["diagnostics", "bad.fake"]).code, Some(1));
    let failed = sandbox.run(&["hover", "absent.fake:1:1"]);
    assert_eq!((failed.code, failed.stdout.as_str()), (Some(2), ""));
    assert!(failed.stderr.contains("absent.fake"), "{failed:?}");
}

#[test]
fn a_silent_server_is_status_two() {
    let server = Script::silent().build();
    let ran = project(&server).run(&["diagnostics", "a.fake", "--timeout", "5"]);
    assert!(ran.code == Some(2) && ran.stdout.contains("Incomplete"), "{ran:?}");
}

#[test]
fn json_is_printed_for_failures_too() {
    let sandbox = sandbox();
    let cases: [(&[&str], &str); 5] = [
        (&["call", "{"], "one JSON object"),
        (&["call", "[]"], "as an object"),
        (&["call", r#"{"action": "fly"}"#], "no action `fly`"),
        (&["apply", "absent.json"], "absent.json"),
        (&["rename"], "required"),
    ];
    for (args, cause) in cases {
        let result = sandbox.json(args);
        let text = result["text"].as_str().expect("a text");
        assert!(result["success"] == false && text.contains(cause), "{args:?}: {result}");
    }
}

#[test]
fn commands_share_a_baseline_and_a_named_session_has_its_own() {
    let (sandbox, _server) = plain();
    for session in ["default", "other"] {
        assert_eq!(sandbox.run(&["check", "--session", session]).code, Some(0));
    }
    sandbox.write("a.fake", "def total\nBAD\n");
    assert_eq!(sandbox.json(&["check"])["details"]["introduced"][0]["line"], 2);
    assert_eq!(sandbox.json(&["check"])["details"]["introduced"], json!([]));
    assert_eq!(sandbox.run(&["check", "--session", "other"]).code, Some(1));
}

#[test]
fn a_rename_previews_in_colour_then_writes_then_rewinds() {
    let (sandbox, _server) = plain();
    let sandbox = sandbox.with_env("CLICOLOR_FORCE", "1").with_env("NO_COLOR", "");
    let before = sandbox.snapshot();
    let preview = sandbox.run(&["rename", "a.fake:1:5", "sum"]);
    assert!(preview.stdout.contains("\x1b[32m+def sum"), "{preview:?}");
    assert_eq!(sandbox.snapshot(), before);

    assert_eq!(sandbox.json(&["rename", "--symbol", "total", "sum", "--apply"])["success"], true);
    assert_eq!(sandbox.read("sub/b.fake"), "use sum\n");
    assert_eq!(sandbox.json(&["rewind", "--preview"])["success"], true);
    assert_eq!(sandbox.read("sub/b.fake"), "use sum\n");
    assert_eq!(sandbox.json(&["rewind"])["success"], true);
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn apply_reads_stdin_with_a_bom_and_rewind_needs_force_after_a_change() {
    let sandbox = sandbox();
    let path = sandbox.write("a.txt", "one\n");
    let start = json!({"line": 0, "character": 0});
    let insertion = json!({"range": {"start": start, "end": start}, "newText": "zero\n"});
    let edit = json!({"changes": {warden_lsp_proto::path_to_uri(&path): [insertion]}});
    let ran = sandbox.run_with_input(&["apply", "-", "--json"], format!("\u{feff}{edit}"));
    assert_eq!(sandbox.read("a.txt"), "zero\none\n", "{ran:?}");
    let receipt: serde_json::Value = serde_json::from_str(&ran.stdout).expect("JSON");
    let id = receipt["details"]["checkpoint_ids"][0].as_str().expect("an id");
    assert!(sandbox.run(&["checkpoints"]).stdout.contains(id));

    sandbox.write("a.txt", "newer\n");
    assert_eq!(sandbox.run(&["rewind", id]).code, Some(2));
    assert_eq!(sandbox.run(&["rewind", id, "--force"]).code, Some(0));
    assert_eq!(sandbox.read("a.txt"), "one\n");
}

#[test]
fn the_next_command_rolls_back_a_write_that_never_ended_and_says_so() {
    let (sandbox, _server) = plain();
    let before = sandbox.snapshot();
    assert_eq!(sandbox.json(&["rename", "--symbol", "total", "sum", "--apply"])["success"], true);
    // A crash before the last step leaves the journal, which is a copy of the checkpoint.
    let only = |folder: std::path::PathBuf| {
        folder.read_dir().expect("a folder").next().expect("an entry").expect("its name").path()
    };
    let state = only(sandbox.home().join("edits"));
    std::fs::copy(only(state.join("checkpoints")), state.join("journal")).expect("a journal");

    let ran = sandbox.run(&["references", "total"]);
    assert!(ran.stdout.contains("was rolled back first: 2 files restored"), "{ran:?}");
    assert_eq!(sandbox.snapshot(), before);
    assert!(!sandbox.run(&["references", "total"]).stdout.contains("rolled back"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_call_and_leaves_no_server() {
    let server = Script::new().on("textDocument/hover", [warden_testkit::Step::Hang]).build();
    let sandbox = project(&server);
    let mut command = sandbox.command();
    command.args(["hover", "a.fake:1:5", "--timeout", "300"]).stderr(std::process::Stdio::piped());
    let client = command.spawn().expect("a client");
    server.wait_for("textDocument/hover", 1);
    crate::signal(client.id(), rustix::process::Signal::INT);
    let ended = client.wait_with_output().expect("its end");
    let said = String::from_utf8_lossy(&ended.stderr).to_lowercase();
    assert!(ended.status.code() == Some(2) && said.contains("cancelled"), "{ended:?}");
    assert_gone(&server.pids());
}

#[test]
fn an_oversized_edit_is_refused() {
    let sandbox = sandbox();
    let file = std::fs::File::create(sandbox.path("huge.json")).expect("a file");
    file.set_len(65 << 20).expect("a sparse file");
    assert!(sandbox.run(&["apply", "huge.json"]).stderr.contains("over 64 MB"));
}

#[test]
fn project_config_counts_from_trust_until_it_is_revoked() {
    let (sandbox, server) = (sandbox(), Script::new().build());
    sandbox.write("a.fake", "def total\n");
    sandbox.write("lsp-warden.toml", "[servers");
    let refused = sandbox.run(&["trust"]);
    assert!(refused.code == Some(2) && refused.stderr.contains("lsp-warden.toml"), "{refused:?}");

    sandbox.write("lsp-warden.toml", server.config("scripted"));
    let hover = || sandbox.run(&["hover", "a.fake:1:5"]);
    assert!(hover().stderr.contains("lsp-warden trust") && server.starts().is_empty());
    assert_eq!(sandbox.run(&["trust"]).code, Some(0));
    assert_eq!(hover().code, Some(0));
    assert_eq!(sandbox.run(&["trust", "--revoke"]).code, Some(0));
    assert_eq!(hover().code, Some(2));
}

#[test]
fn a_support_bundle_is_json_without_paths() {
    let (sandbox, _server) = plain();
    let bundle = sandbox.run(&["support-bundle"]).stdout;
    let parsed: serde_json::Value = serde_json::from_str(&bundle).expect("JSON");
    assert_eq!(parsed["version"], env!("CARGO_PKG_VERSION"));
    assert!(!bundle.contains("projét"), "{bundle}");
}

#[test]
fn a_renames_options_come_in_any_order() {
    let (sandbox, _server) = plain();
    for args in [
        &["rename", "a.fake", "--symbol", "total", "sum"][..],
        &["rename", "--symbol", "total", "a.fake", "sum"],
        &["rename", "sum", "--symbol", "total"],
    ] {
        let ran = sandbox.run(args);
        assert!(ran.stdout.contains("+use sum"), "{ran:?}");
    }
}

#[test]
fn code_comes_from_stdin() {
    let (sandbox, _server) = plain();
    sandbox.write("a.rb", "LAST = 2\n");
    let ran = sandbox.run_with_input(&["insert", "a.rb:1", "--before", "--apply"], "FIRST = 1\n");
    assert_eq!(sandbox.read("a.rb"), "FIRST = 1\nLAST = 2\n", "{ran:?}");
}

#[test]
fn the_exit_status_of_impact_says_what_its_tests_found() {
    let Some(_) = warden_testkit::tool("python3") else { return };
    let test = "import unittest\nfrom prices import price\n\n\nclass Price(unittest.TestCase):\n    \
        def test_it(self):\n        self.assertEqual(price(1), 2)\n";
    let sandbox = sandbox();
    sandbox
        .write_all(&[("prices.py", "def price(n):\n    return n * 2\n"), ("test_price.py", test)]);
    sandbox.commit();
    sandbox.replace("prices.py", "n * 2", "n * 3");
    let status = |args: &[&str]| sandbox.run(args).code;
    assert_eq!(
        [status(&["impact"]), status(&["impact", "--run"]), status(&["trust"])],
        [0, 2, 0].map(Some)
    );
    assert_eq!(status(&["impact", "--run"]), Some(1));
    sandbox.replace("prices.py", "n * 3", "n + n");
    assert_eq!(status(&["impact", "--since", "HEAD", "--run"]), Some(0));
}
