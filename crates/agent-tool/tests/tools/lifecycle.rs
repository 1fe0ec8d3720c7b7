//! Who holds a server, and when it goes.

use std::time::Duration;

use serde_json::{Value, json};
use warden_agent_tool::{Environment, Session, SessionOptions, Warden};
use warden_testkit::{Sandbox, Script, ScriptedServer, Step};

use crate::harness::{Host, lsp, warden};

fn hover() -> Value {
    json!({ "action": "hover", "file": "a.fake", "line": 1 })
}

/// A host whose session has used the server, which stops with its last lease.
async fn serving(server: &ScriptedServer) -> Host {
    let files = Sandbox::new();
    files.configure("idle_timeout_ms = 0\n");
    let files = files.with_server(server);
    files.write("a.fake", "def total\n");
    let host = Host::on(files).await;
    assert!(host.lsp(hover()).await.success);
    host
}

/// The leases on each process in the pool.
async fn leases(warden: &Warden, files: &Sandbox) -> Vec<u64> {
    let onlooker = warden
        .open(SessionOptions::new("onlooker", files.root()).defer_baseline())
        .await
        .expect("a session");
    let pool = onlooker.support_bundle().await["pool"].take();
    pool.as_array().expect("a list").iter().filter_map(|entry| entry["leases"].as_u64()).collect()
}

async fn using(warden: &Warden, files: &Sandbox, id: &str) -> Session {
    let session = warden.session(id, files.root()).await.expect("a session");
    assert!(lsp(&session, hover()).await.success);
    session
}

#[tokio::test]
async fn a_server_stays_until_its_last_session_goes() {
    let server = Script::new().build();
    let Host { session, warden, files } = serving(&server).await;
    let other = using(&warden, &files, "other").await;
    assert_eq!(leases(&warden, &files).await, [2]);
    drop(session);
    assert!(lsp(&other, hover()).await.success);
    assert_eq!((leases(&warden, &files).await, server.starts().len()), (vec![1], 1));
    drop(other);
    assert!(leases(&warden, &files).await.is_empty());
}

#[tokio::test]
async fn a_hand_off_keeps_the_server_unless_it_fails() {
    let server = Script::new().build();
    let Host { session, warden, files } = serving(&server).await;
    let resumed =
        warden.resume(session.hand_off(), SessionOptions::new("test", files.root())).await.unwrap();
    assert!(lsp(&resumed, hover()).await.success);
    assert_eq!((leases(&warden, &files).await, server.starts().len()), (vec![1], 1));

    assert!(
        warden
            .resume(resumed.hand_off(), SessionOptions::new("another", files.root()))
            .await
            .is_err()
    );
    assert!(leases(&warden, &files).await.is_empty());
    drop(using(&warden, &files, "test").await.hand_off());
    assert!(leases(&warden, &files).await.is_empty());
}

#[tokio::test]
async fn the_leases_of_an_id_belong_to_whoever_used_it_last() {
    let server = Script::new().build();
    let Host { session: first, warden, files } = serving(&server).await;
    let second = warden.session("test", files.root()).await.unwrap();
    drop(first);
    assert_eq!(leases(&warden, &files).await, [1]);
    let _third = warden.session("test", files.root()).await.unwrap();
    assert!(lsp(&second, json!({ "action": "workspace_symbols", "query": "total" })).await.success);
    drop(second);
    assert!(leases(&warden, &files).await.is_empty());
}

#[tokio::test]
async fn a_reset_releases_the_old_id_and_starts_a_new_baseline() {
    let server = Script::new().build();
    let Host { session, warden, files } = serving(&server).await;
    files.write("a.fake", "BAD\n");
    let fresh = session.reset("fresh").await.unwrap();
    assert_eq!((fresh.id(), leases(&warden, &files).await), ("fresh", vec![]));
    assert_eq!(
        lsp(&fresh, json!({ "action": "check", "file": "a.fake" })).await.details["preexisting"],
        1
    );
}

#[tokio::test]
async fn an_abort_ends_the_running_calls_and_then_the_leases() {
    let server = Script::new().on("textDocument/definition", [Step::Hang]).build();
    let host = serving(&server).await;
    let abort = async {
        while server.received("textDocument/definition").is_empty() {
            tokio::task::yield_now().await;
        }
        host.session.abort();
    };
    let (hung, ()) = tokio::join!(
        host.lsp(json!({ "action": "definition", "file": "a.fake", "line": 1 })),
        abort
    );
    assert_eq!(hung.text, "The call was cancelled.");
    assert!(leases(&host.warden, &host.files).await.is_empty());
    assert!(host.lsp(hover()).await.success);
}

#[tokio::test]
#[cfg_attr(windows, ignore = "Tokio holds a paused clock while it reads a pipe")]
async fn ten_idle_minutes_release_a_session_s_leases_alone() {
    let server = Script::new().build();
    let host = serving(&server).await;
    let pass = async |minutes: u64| {
        tokio::time::pause();
        tokio::time::sleep(Duration::from_secs(minutes * 60)).await;
        tokio::time::resume();
    };
    pass(6).await;
    let _later = using(&host.warden, &host.files, "later").await;
    assert_eq!(leases(&host.warden, &host.files).await, [2]);
    pass(6).await;
    assert_eq!(leases(&host.warden, &host.files).await, [1]);
    pass(6).await;
    assert!(leases(&host.warden, &host.files).await.is_empty());
    assert_eq!(server.starts().len(), 1);
}

#[tokio::test]
async fn a_reload_restarts_for_everyone_and_a_changed_config_takes_a_new_process() {
    let server = Script::new().build();
    let host = serving(&server).await;
    let other = using(&host.warden, &host.files, "other").await;
    assert_eq!(
        host.lsp(json!({ "action": "reload", "file": "a.fake" })).await.text,
        "Restarted scripted."
    );
    assert!(lsp(&other, hover()).await.success);
    assert_eq!(server.starts().len(), 2);

    host.files.configure("settings = { level = 2 }\n");
    assert!(host.lsp(hover()).await.success);
    assert_eq!((leases(&host.warden, &host.files).await, server.starts().len()), (vec![1, 1], 3));
    host.files.configure("args = 3\n");
    assert!(host.lsp(hover()).await.text.contains("config.toml"));
}

#[tokio::test]
async fn two_wardens_do_not_meet() {
    let server = Script::new().build();
    let host = serving(&server).await;
    let other = warden(&host.files, Environment::from_process()).await;
    let _session = using(&other, &host.files, "test").await;
    other.shutdown().await;
    assert!(host.lsp(hover()).await.success);
    assert_eq!(server.starts().len(), 2);
}

#[tokio::test]
async fn progress_and_diagnostics_reach_the_host() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[("a.fake", "def total\n")]).await;
    let mut subscription = host.session.subscribe();
    let (sender, lines) = std::sync::mpsc::channel();
    let options = warden_agent_tool::CallOptions::default()
        .on_progress(move |line| drop(sender.send(line.to_string())));
    assert!(host.session.call_with("lsp", &hover(), options).await.success);
    assert_eq!(lines.try_recv().unwrap(), "scripted: starting");

    host.files.write("a.fake", "def total\nBAD\n");
    let broken = async {
        loop {
            let report = subscription.next().await.unwrap();
            if let Some(problem) = report.diagnostics.first() {
                return (report.path.clone(), problem.line);
            }
        }
    };
    assert_eq!(
        tokio::time::timeout(warden_testkit::PATIENCE, broken).await.unwrap(),
        ("a.fake".to_owned(), 2)
    );
}
