//! Raw edits, rewinds, and the parts that a host can supply for writes.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use warden_agent_tool::{
    CallOptions, CancellationToken, Checkpoint, CheckpointInfo, CheckpointStore, Environment,
    ReadTracker, Session, SessionOptions, ToolResult, WritePolicy,
};
use warden_edits::ChangeKind;
use warden_lsp_proto::path_to_uri;
use warden_testkit::{Sandbox, Script};

use crate::harness::{Host, lsp};
use crate::server_edits::{FILES, rename, until};
use crate::writes::{applied, failed, rewind, succeeded};

/// A store, a tracker and a policy. With a `pause`, a refresh waits there for the test.
#[derive(Default)]
struct Own {
    kept: Mutex<Vec<Checkpoint>>,
    refreshed: Mutex<Vec<PathBuf>>,
    pause: Option<Barrier>,
}

impl CheckpointStore for Own {
    fn save(&self, checkpoint: &Checkpoint) -> io::Result<()> {
        self.kept.lock().expect("a lock").push(checkpoint.clone());
        Ok(())
    }

    fn load(&self, id: &str) -> io::Result<Option<Checkpoint>> {
        Ok(self.kept.lock().expect("a lock").iter().find(|kept| kept.info().id == id).cloned())
    }

    fn list(&self) -> io::Result<Vec<CheckpointInfo>> {
        Ok(self.kept.lock().expect("a lock").iter().map(|kept| kept.info().clone()).collect())
    }

    fn remove(&self, id: &str) -> io::Result<()> {
        self.kept.lock().expect("a lock").retain(|kept| kept.info().id != id);
        Ok(())
    }
}

impl ReadTracker for Own {
    fn refresh(&self, paths: &[PathBuf]) {
        self.refreshed.lock().expect("a lock").extend_from_slice(paths);
        self.pause.as_ref().map(Barrier::wait);
    }
}

impl WritePolicy for Own {
    fn check(&self, path: &Path, _: ChangeKind) -> Result<(), String> {
        if path.ends_with("vendored.fake") { Err("it is vendored".to_owned()) } else { Ok(()) }
    }
}

fn prepend(files: &Sandbox, names: &[impl AsRef<str>], text: &str) -> Value {
    let start = json!({ "line": 0, "character": 0 });
    let edits = json!([{ "range": { "start": start, "end": start }, "newText": text }]);
    let changes = names.iter().map(|name| (path_to_uri(&files.path(name.as_ref())), edits.clone()));
    json!({ "changes": changes.collect::<serde_json::Map<_, _>>() })
}

async fn apply(session: &Session, edit: Value) -> ToolResult {
    session.render(&session.apply_edit(&edit, CallOptions::default()).await)
}

#[tokio::test]
async fn rewinds_walk_back_through_the_sessions_own_writes() {
    let host = Host::on(Sandbox::new()).await;
    let (files, other) =
        (&host.files, host.warden.session("other", host.files.root()).await.unwrap());
    files.write("a.txt", "");
    files.write("b.txt", "");
    succeeded(apply(&host.session, prepend(files, &["a.txt"], "1")).await);
    succeeded(apply(&host.session, prepend(files, &["a.txt"], "2")).await);
    succeeded(apply(&other, prepend(files, &["b.txt"], "theirs")).await);

    succeeded(host.lsp(json!({ "action": "rewind" })).await);
    assert_eq!(files.read("a.txt"), "21");
    let undone = succeeded(host.lsp(rewind()).await);
    assert_eq!(files.read("a.txt"), "1");
    let redo = json!({ "action": "rewind", "query": undone.details["checkpoint_ids"][0] });
    succeeded(host.lsp(applied(redo)).await);
    assert_eq!(files.read("a.txt"), "21");
    succeeded(host.lsp(rewind()).await);
    files.write("a.txt", "newer work");
    failed(host.lsp(rewind()).await, "a.txt: it changed after the checkpoint");
    succeeded(host.lsp(json!({ "action": "rewind", "apply": true, "force": true })).await);
    failed(host.lsp(rewind()).await, "no write left to undo");
    assert_eq!(files.read("a.txt") + &files.read("b.txt"), "theirs");
    let history = succeeded(host.session.render(&host.session.checkpoints().await));
    assert_eq!(history.text.matches("undone").count(), 3);
}

#[tokio::test]
async fn a_hosts_own_edit_is_refused_when_stale_and_can_be_rewound() {
    let host = Host::on(Sandbox::new()).await;
    let replace = async |old: &[u8]| {
        let reply = host.session.replace_file("a.txt", old, b"new", CallOptions::default()).await;
        host.session.render(&reply)
    };
    host.files.write("a.txt", "old");
    failed(replace(b"older").await, "a.txt");
    assert_eq!(host.files.read("a.txt"), "old");
    assert_eq!(succeeded(replace(b"old").await).details["changed_files"], json!(["a.txt"]));
    assert_eq!(host.files.read("a.txt"), "new");
    succeeded(host.lsp(rewind()).await);
    assert_eq!(host.files.read("a.txt"), "old");
}

#[tokio::test]
async fn long_output_goes_to_the_hosts_own_spill_folder() {
    let server = Script::new().reply("own/long", json!("x".repeat(60_000))).build();
    let host = Host::scripted(&server, FILES).await;
    let folder = host.files.home().join("own");
    let options = SessionOptions::new("own", host.files.root());
    let session = host.warden.open(options.spill_folder(Arc::new(folder.clone()))).await.unwrap();
    let request = json!({ "action": "request", "file": "a.fake", "query": "own/long" });
    let result = lsp(&session, request).await;
    let spilled = Path::new(result.details["spill_file"].as_str().expect(&result.text));
    assert!(spilled.starts_with(folder) && spilled.metadata().unwrap().len() > 60_000);
}

#[tokio::test]
async fn a_large_raw_edit_has_a_capped_receipt_and_starts_no_server() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[]).await;
    let names: Vec<_> = (0..300).map(|number| format!("{number}.fake")).collect();
    names.iter().for_each(|name| drop(host.files.write(name, "old")));
    let result = succeeded(apply(&host.session, prepend(&host.files, &names, "new ")).await);
    assert_eq!(result.details["changed_files"].as_array().unwrap().len(), 200);
    assert!(result.details["changed_total"] == 300 && result.text.contains("and 280 more"));
    assert!(host.files.read("299.fake") == "new old" && server.starts().is_empty());
    let refused = failed(apply(&host.session, json!([])).await, "not a valid WorkspaceEdit");
    assert_eq!(refused.details["changed_files"], json!([]));
}

#[tokio::test]
async fn the_hosts_store_policy_tracker_and_switch_are_used() {
    let (server, own) = (Script::new().build(), Arc::new(Own::default()));
    let host = Host::scripted(&server, FILES).await;
    let options = SessionOptions::new("own", host.files.root())
        .environment(Environment::from_process().with("LSP_WARDEN_DIAGNOSTICS_ON_EDIT", "0"))
        .checkpoint_store(own.clone())
        .write_policy(own.clone())
        .read_tracker(own.clone());
    let session = host.warden.open(options).await.unwrap();
    let result = succeeded(lsp(&session, rename("total", "sum")).await);
    assert!(result.details["verdict"].is_null());
    assert_eq!(result.details["checkpoint_ids"], json!([own.list().unwrap()[0].id]));
    succeeded(lsp(&session, rewind()).await);
    let both = ["a.fake", "b.fake"].map(|name| host.files.path(name));
    assert_eq!(*own.refreshed.lock().expect("a lock"), [both.clone(), both].concat());

    host.files.write("vendored.fake", "use total\n");
    failed(lsp(&session, rename("total", "sum")).await, "vendored.fake: it is vendored");
    assert_eq!(host.files.read("a.fake"), "def total\n");
}

#[tokio::test]
async fn a_write_waits_for_the_hosts_lock_while_reads_go_on() {
    let (server, lock) = (Script::new().build(), Arc::new(tokio::sync::Mutex::new(())));
    let host = Host::scripted(&server, FILES).await;
    let options = SessionOptions::new("own", host.files.root()).mutation_lock(lock.clone());
    let (session, held) = (host.warden.open(options).await.unwrap(), lock.lock().await);
    let (arguments, briefly) = (rename("total", "sum"), Duration::from_millis(50));
    let late = session.call_with("lsp", &arguments, CallOptions::default().timeout(briefly)).await;
    failed(late, "another write");
    let meanwhile = async {
        let mut preview = arguments.clone();
        preview["apply"] = json!(false);
        succeeded(lsp(&session, preview).await);
        assert_eq!(host.files.read("a.fake"), "def total\n");
        drop(held);
    };
    succeeded(tokio::join!(lsp(&session, arguments.clone()), meanwhile).0);
    assert_eq!(host.files.read("a.fake"), "def sum\n");
}

#[tokio::test]
async fn a_running_commit_outlives_a_cancelled_or_dropped_call() {
    let own = Arc::new(Own { pause: Some(Barrier::new(2)), ..Own::default() });
    let (host, lock) = (Host::on(Sandbox::new()).await, Arc::new(tokio::sync::Mutex::new(())));
    let options = SessionOptions::new("own", host.files.root()).mutation_lock(lock.clone());
    let session = host.warden.open(options.read_tracker(own.clone())).await.unwrap();
    host.files.write("a.txt", "");
    let (edit, cancel) = (prepend(&host.files, &["a.txt"], "x"), CancellationToken::new());
    let refreshes = || own.refreshed.lock().expect("a lock").len();
    let resume = || own.pause.as_ref().map(Barrier::wait);

    let interrupt = async {
        until(|| refreshes() == 1).await;
        cancel.cancel();
        resume();
    };
    let call = session.apply_edit(&edit, CallOptions::default().cancel_on(cancel.clone()));
    let result = succeeded(session.render(&tokio::join!(call, interrupt).0));
    assert_eq!(result.details["changed_files"], json!(["a.txt"]));

    tokio::select! {
        reply = session.apply_edit(&edit, CallOptions::default()) => panic!("it ended: {reply:?}"),
        () = until(|| refreshes() == 2) => {}
    }
    let was_held = lock.try_lock().is_err();
    resume();
    drop(lock.lock().await);
    assert!(was_held && host.files.read("a.txt") == "xx");
}
