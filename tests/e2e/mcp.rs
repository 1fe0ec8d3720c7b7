//! The MCP server, which keeps the same promises with and without the daemon.

use serde_json::json;
use warden_testkit::{Child, Sandbox, Script, ScriptedServer, Step, assert_gone};

use crate::{hover, project};

fn both_ways(script: &Script, test: impl Fn(&Sandbox, &ScriptedServer)) {
    for with_daemon in [false, true] {
        let server = script.clone().build();
        let sandbox = project(&server);
        test(&if with_daemon { sandbox.with_daemon() } else { sandbox }, &server);
    }
}

#[test]
fn the_tools_are_listed_briefly_and_failures_are_marked() {
    let sandbox = crate::sandbox();
    let mut mcp = sandbox.mcp();
    let list = mcp.request("tools/list", json!({}));
    assert!(list.to_string().len() < 5_000, "{} bytes", list.to_string().len());
    for (index, name, read_only) in
        [(0, "lsp", false), (1, "lsp_diagnostics", true), (2, "lsp_read", true)]
    {
        assert_eq!(list["tools"][index]["name"], name);
        assert_eq!(list["tools"][index]["annotations"]["readOnlyHint"], read_only);
    }
    for (action, is_error) in [("status", false), ("fly", true)] {
        let call = json!({"name": "lsp", "arguments": {"action": action}});
        let reply = mcp.request("tools/call", call);
        assert_eq!(reply["isError"], is_error);
        assert_eq!(reply["content"][0]["text"], reply["structuredContent"]["text"]);
    }
    assert!(mcp.close().success());
}

#[test]
fn the_read_only_tool_answers_and_never_writes() {
    let server = Script::new().build();
    let sandbox = project(&server);
    let (before, mut mcp) = (sandbox.snapshot(), sandbox.mcp());
    assert!(mcp.greeting["instructions"].as_str().unwrap().contains("lsp_read"));
    let mut call = hover();
    // Gemini CLI adds this to every call.
    call["wait_for_previous"] = true.into();
    assert_eq!(mcp.call("lsp_read", call)["success"], true);
    for action in ["rename", "rename_file", "format", "code_actions", "rewind", "request", "reload"]
    {
        let call = json!({"action": action, "file": "a.fake", "line": 1, "column": 5,
            "new_name": "sum", "apply": true});
        assert_eq!(mcp.call("lsp_read", call)["success"], false, "{action}");
    }
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_hung_call_blocks_no_other_and_can_be_cancelled() {
    both_ways(&Script::new().once("textDocument/hover", [Step::Hang]), |sandbox, server| {
        let mut mcp = sandbox.mcp();
        let hung = mcp.begin("lsp", hover());
        server.wait_for("textDocument/hover", 1);
        assert_eq!(mcp.lsp(hover())["success"], true);
        mcp.cancel(hung);
        server.wait_for("$/cancelRequest", 1);
    });
}

#[test]
fn a_starting_server_is_reported_as_progress() {
    both_ways(&Script::new(), |sandbox, _| {
        let mut mcp = sandbox.mcp();
        assert_eq!(mcp.lsp(hover())["success"], true);
        let first = mcp.notifications.first().expect("a notification");
        assert_eq!(first["method"], "notifications/progress");
        assert!(first["params"]["message"].to_string().contains("scripted"), "{first}");
    });
}

#[test]
fn each_process_sees_the_edits_since_its_own_start() {
    both_ways(&Script::new(), |sandbox, _| {
        let mut early = sandbox.mcp();
        sandbox.write("a.fake", "def total\nBAD\n");
        let mut late = sandbox.mcp();
        let check = json!({"action": "check"});
        assert_eq!(late.lsp(check.clone())["details"]["introduced"], json!([]));
        assert_eq!(early.lsp(check)["details"]["introduced"][0]["line"], 2);
    });
}

#[test]
fn no_server_is_left_however_it_ends() {
    let script = Script::new().child(Child { setsid: true, ignore_sigterm: true });
    both_ways(&script, |sandbox, server| {
        let started = || {
            let mut mcp = sandbox.mcp();
            assert_eq!(mcp.lsp(hover())["success"], true);
            mcp
        };
        assert!(started().close().success());
        assert_gone(&server.pids());
        started().kill();
        assert_gone(&server.pids());
        #[cfg(unix)]
        {
            let mcp = started();
            crate::signal(mcp.pid(), rustix::process::Signal::TERM);
            assert_gone(&[vec![mcp.pid()], server.pids()].concat());
        }
        let baselines = std::fs::read_dir(sandbox.home().join("baselines-v3")).expect("a folder");
        assert_eq!(baselines.count(), 0);
    });
}
