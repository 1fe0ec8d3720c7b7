//! `request_with_edits`, in each of its endings.

use std::future::{pending, ready};

use serde_json::{Value, json};
use warden_server_manager::{Error, OnTimeout};
use warden_testkit::{Script, Step};

use crate::patiently;
use crate::rig::{Rig, shortly};

const COMMAND: &str = "workspace/executeCommand";
const APPLY: &str = "workspace/applyEdit";

fn edit(text: &str) -> Step {
    Step::apply_edit(json!(text))
}

async fn applied(rig: &Rig, count: usize) -> Vec<Value> {
    let answers = rig.until_answered(APPLY, count).await.into_iter();
    answers.map(|answer| answer["result"]["applied"].clone()).collect()
}

#[tokio::test]
async fn edits_are_applied_in_order_and_confirmed_only_once_written() {
    let steps = [edit("one"), edit("refused"), edit("two"), Step::Reply(json!("done"))];
    let rig = Rig::new(Script::new().on(COMMAND, steps)).await;
    let (lease, server) = rig.start().await;
    let apply = async |edit: Value| {
        // Ordinary requests go on meanwhile.
        let before = rig.hover(&lease).await.unwrap();
        if edit == "refused" {
            return Err("the disk is full");
        }
        rig.files.write("a.fake", edit.as_str().unwrap());
        Ok(before)
    };
    let ended = server.request_with_edits(COMMAND, json!({}), patiently(), apply).await;
    assert_eq!(ended.result.unwrap(), "done");
    assert_eq!(ended.outcomes, [Ok("def total".into()), Err("the disk is full"), Ok("one".into())]);
    assert!(!ended.interrupted);
    assert_eq!(applied(&rig, 3).await, [true, false, true]);
    assert_eq!(rig.peer.responses(APPLY)[1]["result"]["failureReason"], "the disk is full");
    let last_change = rig.peer.received("textDocument/didChange").pop().unwrap();
    assert_eq!(last_change["contentChanges"][0]["text"], "two");
}

#[tokio::test]
async fn a_failure_after_an_edit_keeps_its_receipt() {
    for ending in [Step::crash("oh"), Step::error(-32603, "oh")] {
        let rig = Rig::new(Script::new().on(COMMAND, [edit("one"), ending])).await;
        let (_lease, server) = rig.start().await;
        let apply = |edit| ready(Ok::<_, String>(edit));
        let ended = server.request_with_edits(COMMAND, json!({}), patiently(), apply).await;
        assert!(ended.result.unwrap_err().to_string().contains("oh"));
        assert_eq!((ended.outcomes, ended.interrupted), (vec![Ok(json!("one"))], false));
    }
}

#[tokio::test]
#[cfg_attr(windows, ignore = "Tokio holds a paused clock while it reads a pipe")]
async fn the_deadline_interrupts_a_callback_and_later_edits_are_refused() {
    let rig = Rig::new(Script::new().on(COMMAND, [edit("one"), edit("two")])).await;
    let (_lease, server) = rig.start().await;
    let apply = |_| {
        tokio::time::pause();
        pending::<Result<(), String>>()
    };
    let ended = server.request_with_edits(COMMAND, json!({}), patiently(), apply).await;
    tokio::time::resume();
    assert!(matches!(ended.result, Err(Error::Timeout { .. })));
    assert!(ended.interrupted && ended.outcomes.is_empty());
    assert_eq!(applied(&rig, 2).await, [false, false]);
}

#[tokio::test]
async fn dropping_the_future_refuses_the_edit_and_frees_the_server() {
    let rig = Rig::new(Script::new().on(COMMAND, [edit("one")])).await;
    let (_lease, server) = rig.start().await;
    let began = tokio::sync::Notify::new();
    let stuck = |_| {
        began.notify_one();
        pending::<Result<(), String>>()
    };
    tokio::select! {
        ended = server.request_with_edits(COMMAND, json!({}), patiently(), stuck) => panic!("{ended:?}"),
        () = began.notified() => {}
    }
    let apply = |_| ready(Ok::<_, String>(()));
    server.request_with_edits(COMMAND, json!({}), patiently(), apply).await.result.unwrap();
    assert_eq!(applied(&rig, 2).await, [false, true]);
}

#[tokio::test]
async fn no_other_command_can_write_through_an_open_window() {
    let script = Script::new()
        .when(COMMAND, "first", [Step::gate("go"), edit("first")])
        .on(COMMAND, [edit("other")]);
    let rig = Rig::new(script).await;
    let (_lease, server) = rig.start().await;
    let apply = |edit| ready(Ok::<_, String>(edit));
    let others = async {
        rig.until_received(COMMAND, 1).await;
        let second = server.request_with_edits(COMMAND, json!({}), shortly(), apply).await;
        assert!(matches!(second.result, Err(Error::Timeout { .. })));
        let raw = server.request(COMMAND, json!({}), shortly(), OnTimeout::Restart).await;
        assert!(matches!(raw, Err(Error::Timeout { .. })));
        rig.peer.open_gate("go");
    };
    let first = server.request_with_edits(COMMAND, json!(["first"]), patiently(), apply);
    assert_eq!(tokio::join!(first, others).0.outcomes, [Ok(json!("first"))]);
    server.request(COMMAND, json!({}), patiently(), OnTimeout::Cancel).await.unwrap();
    assert_eq!(applied(&rig, 2).await, [true, false]);
}

#[tokio::test]
async fn a_callback_can_ask_while_another_call_waits_to_have_the_server_alone() {
    let rig = Rig::new(Script::new().on(COMMAND, [edit("one")])).await;
    let (lease, server) = rig.start().await;
    let (texts, paths) = ([(rig.file(), "BAD".into())], [rig.file()]);
    let apply = async || {
        let alone = server.diagnose_with_text(&texts, &paths, patiently());
        tokio::select! {
            biased;
            _ = alone => panic!("it had the server in the middle of a command"),
            text = rig.hover(&lease) => text,
        }
    };
    let mut ended = server.request_with_edits(COMMAND, json!({}), patiently(), |_| apply()).await;
    assert_eq!(ended.outcomes.remove(0).unwrap(), "def total");
}
