//! `check` and the post-edit path where time runs out, servers fail or tools are missing.

use std::time::Duration;

use serde_json::json;
use warden_agent_tool::{CallOptions, Certainty, Environment, SessionOptions};
use warden_testkit::{Pull, Sandbox, Script, Step, require};

use crate::harness::{Host, lsp, paths, warden};

const FILES: &[(&str, &str)] = &[("a.fake", "def total\n"), ("b.fake", "use total\nBAD\n")];
const PULL: &str = "textDocument/diagnostic";
const NO_FILE: &[&str] = &[];

#[tokio::test]
async fn a_crash_midway_is_never_clean_and_the_change_is_not_forgotten() {
    let server =
        Script::silent().pull(Pull::Static).once(PULL, [Step::crash("out of memory")]).build();
    let host = Host::scripted(&server, FILES).await;
    host.files.write("a.fake", "def sum\n");
    let crashed = host.session.after_edit(&["a.fake"]).await;
    assert_eq!(crashed.verdict.certainty, Certainty::Incomplete);
    assert!(!crashed.verdict.is_clean());
    assert!(crashed.text.unwrap().contains("out of memory"));

    host.files.write("c.fake", "def other\n");
    let late = host.session.after_edit(&["c.fake"]).await.text.unwrap();
    assert!(
        late.starts_with("1 new error") && late.contains("b.fake:1:5 error[undefined]"),
        "{late}"
    );
    server.assert_no_violations();
}

#[tokio::test]
async fn what_the_deadline_leaves_is_counted_and_taken_up_next() {
    let server = Script::silent().pull(Pull::Static).when(PULL, "slow", [Step::gate("go")]).build();
    let host = Host::scripted(
        &server,
        &[FILES[0], ("b.fake", "use total\n"), ("slow.fake", "use total\n")],
    )
    .await;
    host.check_file("b.fake").await;
    host.files.write("a.fake", "def sum\n");
    let options = CallOptions::default().timeout(Duration::from_secs(3));
    let first = host.session.call_with("lsp", &json!({ "action": "check" }), options).await;
    assert_eq!(
        (paths(&first, "introduced"), &first.details["scope"]["left"]),
        (vec!["b.fake"], &json!(1)),
        "{}",
        first.text
    );
    assert!(
        first.text.starts_with("Incomplete") && first.text.contains("1 file left"),
        "{}",
        first.text
    );
    server.open_gate("go");
    let second = host.check().await;
    assert_eq!(
        (paths(&second, "introduced"), &second.details["certainty"]),
        (vec!["slow.fake"], &json!("final"))
    );
}

#[tokio::test]
async fn an_edit_during_a_check_gets_no_verdict_on_the_older_text() {
    let server = Script::silent().pull(Pull::Static).once(PULL, [Step::gate("go")]).build();
    let host = Host::scripted(&server, &FILES[..1]).await;
    host.files.write("a.fake", "def total\nfine\n");
    let edit = async {
        while server.received(PULL).is_empty() {
            tokio::task::yield_now().await;
        }
        host.files.write("a.fake", "def total\nBAD\n");
        server.open_gate("go");
    };
    let (verdict, ()) = tokio::join!(host.check(), edit);
    assert_eq!(paths(&verdict, "introduced"), ["a.fake"], "{}", verdict.text);
}

#[tokio::test]
async fn a_check_that_is_dropped_while_it_asks_for_a_fix_loses_no_error() {
    const FIX: &str = "textDocument/codeAction";
    let server = Script::silent().pull(Pull::Static).capability("codeActionProvider", json!(true));
    let server = server.once(FIX, [Step::Hang]).build();
    let host = Host::scripted(&server, &FILES[..1]).await;
    host.files.write("a.fake", "def total\nBAD\n");
    let asked = async {
        while server.received(FIX).is_empty() {
            tokio::task::yield_now().await;
        }
    };
    let verdict = tokio::select! {
        verdict = host.check() => verdict,
        () = asked => host.check().await,
    };
    assert_eq!(paths(&verdict, "introduced"), ["a.fake"], "{}", verdict.text);
}

#[tokio::test]
async fn checking_one_file_leaves_the_other_changes_for_later() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[("a.fake", "one\n"), ("b.fake", "two\n")]).await;
    host.files.write("a.fake", "BAD alpha\n");
    host.files.write("b.fake", "BAD beta\n".repeat(30));
    let first = host.check_file("a.fake").await;
    assert!(first.text.contains("1 other changed file not checked"), "{}", first.text);
    let rest = host.check().await;
    let seen = first.details["introduced_total"].as_u64().unwrap()
        + rest.details["introduced_total"].as_u64().unwrap();
    assert_eq!(seen, 31);
    assert!(format!("{}{}", first.text, rest.text).contains("… and 10 more."));
    let again = host.check().await.details;
    assert_eq!((&again["introduced_total"], &again["standing"]), (&json!(0), &json!(31)));
}

#[tokio::test]
async fn query_all_reaches_files_that_no_name_leads_to() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[("a.fake", "one\n"), ("far.fake", "BAD\n")]).await;
    host.files.write("a.fake", "two\n");
    let verdict = host.lsp(json!({ "action": "check", "query": "all" })).await;
    assert_eq!(
        (&verdict.details["scope"]["files"], &verdict.details["preexisting"]),
        (&json!(2), &json!(1))
    );
}

#[tokio::test]
async fn a_moved_file_keeps_its_old_errors() {
    let server = Script::new().build();
    let host = Host::scripted(&server, FILES).await;
    std::fs::rename(host.files.path("b.fake"), host.files.path("c.fake")).unwrap();
    let verdict = host.check().await;
    assert!(verdict.text.starts_with("No new errors"), "{}", verdict.text);
    assert_eq!(
        (&verdict.details["preexisting"], &verdict.details["resolved"]),
        (&json!(1), &json!(0))
    );
}

#[tokio::test]
async fn an_ignored_file_is_checked_when_it_is_named() {
    let server = Script::new().build();
    let host =
        Host::scripted(&server, &[(".gitignore", "out/\n"), ("out/a.fake", "BAD old\n")]).await;
    host.session.before_edit(&["out/a.fake"]).await;
    host.files.write("out/a.fake", "BAD old\nuse nothing\n");
    host.files.write("out/b.fake", "BAD\n");
    let verdict = host.session.after_edit(NO_FILE).await.verdict;
    assert_eq!((verdict.introduced_total, verdict.preexisting), (1, 1));
}

#[tokio::test]
async fn a_baseline_outlives_its_process() {
    let server = Script::new().build();
    let Host { session, warden: first, files } = Host::scripted(&server, FILES).await;
    files.write("b.fake", "use total\nBAD\nuse other\n");
    assert_eq!(lsp(&session, json!({ "action": "check" })).await.details["introduced_total"], 1);
    drop((session, first));

    files.write("a.fake", "def sum\n");
    let second = warden(&files, Environment::from_process()).await;
    let session =
        second.open(SessionOptions::new("test", files.root()).defer_baseline()).await.unwrap();
    let verdict = lsp(&session, json!({ "action": "check" })).await;
    let counts = ["introduced_total", "preexisting", "standing"]
        .map(|key| verdict.details[key].as_u64().unwrap());
    assert_eq!(counts, [1, 2, 1], "{}", verdict.text);
}

#[tokio::test]
async fn an_edit_before_the_session_began_is_not_taken_for_old() {
    let server = Script::new().build();
    let host = Host::scripted(&server, FILES).await;
    let report = host.session.after_edit(&["b.fake"]).await;
    assert_eq!(report.verdict.introduced_total, 1, "{report:?}");
    let other = host.warden.session("other", host.files.root()).await.unwrap();
    assert!(lsp(&other, json!({ "action": "check" })).await.text.starts_with("Baseline set."));
}

#[tokio::test]
async fn either_variable_turns_post_edit_reports_off() {
    for name in ["LSP_WARDEN_DIAGNOSTICS_ON_EDIT", "PI_LSP_DIAGNOSTICS_ON_EDIT"] {
        let server = Script::new().build();
        let host = Host::with_environment(
            Sandbox::new().with_server(&server),
            Environment::default().with(name, "0"),
        )
        .await;
        host.session.before_edit(&["a.fake"]).await;
        host.files.write("a.fake", "BAD\n");
        assert_eq!(
            (host.session.after_edit(&["a.fake"]).await.text, server.starts().len()),
            (None, 0)
        );
    }
}

#[tokio::test]
async fn a_missing_tool_is_skipped_and_mentioned_once() {
    let host = Host::with_environment(Sandbox::new(), Environment::default()).await;
    for (text, mentioned) in [("const a = 1;", true), ("const a = 2;", false)] {
        host.files.write("a.zig", text);
        let after = host.session.after_edit(&["a.zig"]).await;
        assert_eq!(after.verdict.certainty, Certainty::Skipped);
        assert_eq!(after.text.is_some_and(|text| text.contains("zls")), mentioned);
    }
}

#[tokio::test]
async fn without_a_server_the_local_checker_judges() {
    require!("cc");
    let files = Sandbox::new();
    files.configure("[servers.clangd]\ndisabled = true\n");
    files.write("a.c", "int a = old;\n");
    let host = Host::on(files).await;
    host.session.before_edit(&["a.c"]).await;
    host.files.write("a.c", "int b = new_one;\nint a = old;\n");
    let after = host.session.after_edit(&["a.c"]).await;
    assert_eq!(
        (after.verdict.introduced_total, after.verdict.preexisting),
        (1, 1),
        "{:?}",
        after.text
    );
    assert!(after.text.unwrap().contains("local cc checker only"));
}

#[tokio::test]
async fn a_stored_baseline_of_each_version_opens_whole() {
    for version in ["v1", "v2", "v3"] {
        opens_whole(version).await;
    }
}

async fn opens_whole(version: &str) {
    let server = Script::new().build();
    let Host { session, warden: first, files } = Host::scripted(&server, FILES).await;
    drop((session, first));
    let made = std::fs::read_dir(files.home().join("baselines-v3"))
        .expect("a baseline")
        .next()
        .expect("a baseline")
        .expect("a baseline");
    std::fs::remove_dir_all(made.path()).expect("a baseline");
    let folder = files.home().join(format!("baselines-{version}")).join(made.file_name());
    std::fs::create_dir_all(&folder).expect("a baseline");
    let root = json!(files.root()).to_string();
    let fixtures = format!("{}/tests/fixtures/baseline-{version}", env!("CARGO_MANIFEST_DIR"));
    for fixture in std::fs::read_dir(fixtures).expect("a baseline").flatten() {
        let text = std::fs::read_to_string(fixture.path()).expect("a baseline");
        let text = text.replace("$ROOT", root.trim_matches('"'));
        std::fs::write(folder.join(fixture.file_name()), text).expect("a baseline");
    }
    files.write("a.fake", "def sum\n");
    files.write("b.fake", "use total\nBAD\nuse other\n");
    let session = warden(&files, Environment::from_process())
        .await
        .session("test", files.root())
        .await
        .expect("a baseline");
    let verdict = lsp(&session, json!({ "action": "check" })).await;
    let counts = ["introduced_total", "preexisting", "standing"].map(|key| &verdict.details[key]);
    assert_eq!(counts, [&json!(1), &json!(2), &json!(1)], "{}", verdict.text);
}

#[tokio::test]
async fn a_server_that_fails_to_start_does_not_use_up_the_change() {
    let server = Script::new().once(Script::START, [Step::crash("no licence")]).build();
    let host = Host::scripted(&server, &FILES[..1]).await;
    host.files.write("a.fake", "BAD\n");
    let failed = host.check().await;
    assert!(
        failed.text.starts_with("Incomplete") && failed.text.contains("no licence"),
        "{}",
        failed.text
    );
    assert_eq!(paths(&host.check().await, "introduced"), ["a.fake"]);
}

#[tokio::test]
async fn a_cancelled_verdict_comes_with_the_next_edit() {
    let server = Script::silent().pull(Pull::Static).once(PULL, [Step::Hang]).build();
    let host = Host::scripted(&server, &FILES[..1]).await;
    host.files.write("a.fake", "BAD\n");
    let asked = async {
        while server.received(PULL).is_empty() {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! { _ = host.session.after_edit(&["a.fake"]) => unreachable!(), () = asked => {} }
    host.files.write("c.fake", "fine\n");
    assert_eq!(host.session.after_edit(&["c.fake"]).await.verdict.introduced_total, 1);
}

#[tokio::test]
async fn files_that_were_only_touched_hide_no_edit() {
    let server = Script::new().build();
    let files = Sandbox::new().with_server(&server);
    let touch =
        |files: &Sandbox| (0..2100).for_each(|n| drop(files.write(&format!("many/{n}.md"), "x")));
    touch(&files);
    let host = Host::on(files).await;
    host.check().await;
    touch(&host.files);
    host.files.write("z.fake", "BAD\n");
    assert_eq!(paths(&host.check().await, "introduced"), ["z.fake"]);
}

#[tokio::test]
async fn a_file_that_cannot_be_read_spoils_a_clean_verdict() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &FILES[..1]).await;
    host.files.write("a.fake", "def total\n\n");
    host.files.write("wide.fake", b"\xFF\xFEd\0");
    let verdict = host.check().await;
    assert!(
        verdict.text.starts_with("Incomplete") && verdict.text.contains("UTF-16"),
        "{}",
        verdict.text
    );
}

#[tokio::test]
async fn a_check_from_a_subfolder_covers_its_project() {
    let server = Script::new().build();
    let files = Sandbox::new().with_server(&server);
    files.configure("root_markers = [\"project.txt\"]\n");
    for (name, text) in [
        (".git/HEAD", ""),
        ("project.txt", ""),
        ("lib/a.fake", "def total\n"),
        ("app/b.fake", "use total\n"),
    ] {
        files.write(name, text);
    }
    let session = warden(&files, Environment::from_process())
        .await
        .session("test", files.path("lib"))
        .await
        .unwrap();
    files.write("project.txt", "changed before any server ran");
    let configured = lsp(&session, json!({ "action": "check" })).await;
    assert!(configured.details["scope"]["files"] == 2, "{}", configured.text);
    files.write("lib/a.fake", "def sum\n");
    assert!(lsp(&session, json!({ "action": "check" })).await.text.contains("b.fake:1:5"));
}

#[tokio::test]
async fn a_broken_file_that_was_made_and_removed_again_leaves_no_gap() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[("a.fake", "")]).await;
    host.files.write_all(&[("a.fake", "fine\n"), ("new.fake", "BAD\n")]);
    crate::harness::assert_breaks(&host.check().await, &["new.fake"]);
    std::fs::rename(host.files.path("new.fake"), host.files.path("newer.fake")).unwrap();
    assert_eq!(host.check().await.details["certainty"], "final");
    std::fs::remove_file(host.files.path("newer.fake")).unwrap();
    host.files.write("a.fake", "finer\n");
    let result = host.check().await;
    crate::harness::assert_breaks(&result, &[]);
    assert_eq!(result.details["standing"], 0, "{}", result.text);
}
