//! An MCP server that an editor starts in the home folder, and tells of the project by its roots.

use std::path::Path;

use serde_json::{Value, json};
use warden_testkit::{Mcp, Sandbox, Script, wait_until};

use crate::project;

const BROKEN: &str = "def total\nBAD\n";

fn started_in(sandbox: &Sandbox, folder: &Path, home: &Path, roots: &[&Path]) -> Mcp {
    let mut binary = sandbox.command();
    binary.current_dir(folder).env("HOME", home).env("USERPROFILE", home);
    Mcp::start_with_roots(binary, roots)
}

fn rename(file: impl AsRef<Path>) -> Value {
    json!({"action": "rename", "file": file.as_ref(), "line": 1, "column": 5, "new_name": "sum",
        "apply": true, "timeout": 300})
}

fn is_renamed(sandbox: &Sandbox) -> bool {
    sandbox.read("a.fake") == "def sum\n"
}

#[test]
fn the_root_is_read_checked_and_written_and_no_baseline_is_left() {
    let (server, home) = (Script::new().build(), tempfile::tempdir().unwrap());
    // Some people keep their home folder in git.
    std::fs::create_dir(home.path().join(".git")).unwrap();
    std::fs::write(home.path().join(".git/HEAD"), "").unwrap();
    for sandbox in [project(&server), project(&server).with_daemon()] {
        let roots = [home.path(), &sandbox.path("gone"), sandbox.root()];
        let mut mcp = started_in(&sandbox, home.path(), home.path(), &roots);
        let reply = mcp.lsp(rename("a.fake"));
        assert!(is_renamed(&sandbox), "{reply}");
        sandbox.write("new.fake", "BAD\n");
        let reply = mcp.lsp(json!({"action": "check"}));
        assert_eq!(reply["details"]["introduced"][0]["path"], "new.fake", "{reply}");
        assert!(mcp.close().success());
        let baselines = sandbox.home().join("baselines-v3");
        wait_until("no baseline", || baselines.read_dir().unwrap().next().is_none());
    }
}

#[test]
fn an_edit_before_the_first_call_is_a_change() {
    let (server, home) = (Script::new().build(), tempfile::tempdir().unwrap());
    let sandbox = project(&server).with_daemon();
    let mut mcp = started_in(&sandbox, home.path(), home.path(), &[sandbox.root()]);
    wait_until("the root's baseline", || {
        mcp.request("ping", json!({}));
        let all = sandbox.home().join("baselines-v3").read_dir().into_iter().flatten().flatten();
        all.flat_map(|it| it.path().read_dir())
            .flatten()
            .flatten()
            .any(|it| it.path().extension().is_some_and(|it| it == "json"))
    });
    sandbox.write("a.fake", BROKEN);
    let reply = mcp.lsp(json!({"action": "check"}));
    assert_eq!(reply["details"]["introduced"][0]["line"], 2, "{reply}");
}

#[test]
fn among_several_roots_a_write_must_point_to_one() {
    let (server, home) = (Script::new().build(), tempfile::tempdir().unwrap());
    let (one, other, stranger) = (project(&server), project(&server), project(&server));
    let mut mcp = started_in(&one, home.path(), home.path(), &[one.root(), other.root()]);
    let reply = mcp.lsp(rename("a.fake"));
    assert!(reply["text"].to_string().contains("several folders"), "{reply}");
    for _ in 0..2 {
        let reply = mcp.lsp(json!({"action": "check"}));
        assert!(reply["text"].to_string().contains("This is about"), "{reply}");
    }
    let mut elsewhere = rename("a.fake");
    elsewhere["cwd"] = json!(stranger.root());
    assert_eq!(mcp.lsp(elsewhere)["success"], false);
    mcp.lsp(rename(other.path("a.fake")));
    assert_eq!([&one, &other, &stranger].map(is_renamed), [false, true, false]);
    one.write("only.fake", "def here\n");
    mcp.lsp(rename("only.fake"));
    assert_eq!(one.read("only.fake"), "def sum\n");
}

#[test]
fn it_follows_the_editor_to_another_folder() {
    let (server, home) = (Script::new().build(), tempfile::tempdir().unwrap());
    let (first, next) = (project(&server), project(&server));
    let mut mcp = started_in(&first, home.path(), home.path(), &[]);
    assert_eq!(mcp.lsp(rename("a.fake"))["success"], false);
    mcp.set_roots(&[first.root()]);
    assert_eq!(mcp.lsp(crate::hover())["success"], true);
    mcp.set_roots(&[next.root()]);
    mcp.lsp(rename("a.fake"));
    assert_eq!([&first, &next].map(is_renamed), [false, true]);
}

#[test]
fn a_server_that_was_started_in_a_project_or_a_root_stays_there() {
    let (server, home) = (Script::new().build(), tempfile::tempdir().unwrap());
    let (in_git, plain, other) = (project(&server), project(&server), project(&server));
    in_git.commit();
    for (own, roots) in [(&in_git, &[other.root()][..]), (&plain, &[other.root(), plain.root()])] {
        started_in(own, own.root(), home.path(), roots).lsp(rename("a.fake"));
        assert_eq!([own, &other].map(is_renamed), [true, false]);
    }
}
