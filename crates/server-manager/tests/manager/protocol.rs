//! What servers ask, register and report of their own work.

use serde_json::{Value, json};
use warden_server_manager::{Coverage, Error, OnTimeout};
use warden_testkit::{Script, Step};

use crate::patiently;
use crate::rig::{HOVER, Rig, shortly};

#[tokio::test]
async fn every_request_of_a_server_is_answered() {
    let items = json!({ "items": [{ "section": "a.b" }, { "section": "none" }, {}] });
    let steps = [
        Step::request("workspace/configuration", items),
        Step::request("workspace/workspaceFolders", Value::Null),
        Step::request("window/showMessageRequest", json!({})),
        Step::request("workspace/semanticTokens/refresh", Value::Null),
        Step::request("client/registerCapability", json!(7)),
        Step::Request(json!("text id"), "never/heardOf".into(), json!([])),
        Step::apply_edit(json!({})),
    ];
    let mut rig = Rig::new(Script::new().on(HOVER, steps)).await;
    rig.launch.settings = json!({ "a": { "b": 1 } });
    rig.hover(&rig.lease()).await.unwrap();
    let answer = |method| rig.peer.responses(method).remove(0);
    assert_eq!(answer("workspace/configuration")["result"], json!([1, null, { "a": { "b": 1 } }]));
    assert_eq!(answer("workspace/workspaceFolders")["result"][0]["name"], "my projét [1]");
    assert_eq!(answer("never/heardOf")["error"]["code"], -32601);
    assert_eq!(answer("workspace/applyEdit")["result"]["applied"], false);
}

#[tokio::test]
async fn a_method_is_offered_while_any_registration_of_it_stands() {
    let method = "textDocument/foldingRange";
    let register = |id| Step::register(id, method, Value::Null);
    let script = Script::new()
        .once(HOVER, [register("old"), register("new"), Step::unregister("old", method)])
        .once(HOVER, [Step::unregister("new", method)]);
    let rig = Rig::new(script).await;
    let (lease, server) = rig.start().await;
    for offered in [true, false] {
        rig.hover(&lease).await.unwrap();
        assert_eq!(server.offers(method).is_some(), offered);
    }
}

#[tokio::test]
async fn an_outdated_read_is_sent_again_and_a_command_is_not() {
    let command = "workspace/executeCommand";
    let script = Script::new()
        .once(HOVER, [Step::content_modified()])
        .on(command, [Step::content_modified()]);
    let rig = Rig::new(script).await;
    let (lease, server) = rig.start().await;
    assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
    let outcome = server.request(command, json!({}), patiently(), OnTimeout::Cancel).await;
    assert!(matches!(outcome, Err(Error::Response { .. })));
    assert_eq!(rig.peer.received(command).len(), 1);
}

#[tokio::test]
async fn an_answer_from_the_middle_of_a_reload_is_not_taken() {
    let status = |done| Step::notify("experimental/serverStatus", json!({ "quiescent": done }));
    let reload = [status(false), Step::Reply(Value::Null), Step::Sleep(50), status(true)];
    let rig = Rig::new(Script::new().once(HOVER, [status(true)]).once(HOVER, reload)).await;
    let lease = rig.lease();
    for _ in 0..2 {
        assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
    }
}

#[tokio::test]
async fn coverage_is_partial_until_indexing_ends() {
    let rig = Rig::new(Script::new().indexing(Step::gate("indexed"))).await;
    let mut activity = rig.manager.activity();
    let (_lease, server) = rig.start().await;
    assert_eq!(activity.recv().await.unwrap().stage, warden_server_manager::Stage::Starting);
    let task = activity.recv().await.unwrap().stage.to_string();
    let Coverage::Partial(reason) = server.ready(shortly()).await.unwrap() else { panic!("whole") };
    assert!(reason.contains(task.split(' ').next().unwrap()), "{reason}");
    rig.peer.open_gate("indexed");
    assert_eq!(server.ready(patiently()).await.unwrap(), Coverage::Whole);
}

/// A server that logs its `ready_message` once the gate `listed` opens.
async fn awaiting_a_message(readiness: warden_catalog::Readiness) -> Rig {
    let log = Step::notify("window/logMessage", json!({ "type": 3, "message": "Found 2 files" }));
    let mut rig = Rig::new(Script::new().on("initialized", [Step::gate("listed"), log])).await;
    rig.launch.behaviour.readiness = readiness;
    rig.launch.behaviour.ready_message = Some("Found".into());
    rig
}

#[tokio::test]
async fn a_server_that_lists_the_project_is_not_handed_out_before_it_has() {
    let rig = awaiting_a_message(warden_catalog::Readiness::Listed).await;
    let lease = rig.manager.lease(rig.launch.clone());
    assert!(lease.server(shortly()).await.is_err());
    rig.peer.open_gate("listed");
    let server = lease.server(patiently()).await.unwrap();
    assert_eq!(server.ready(patiently()).await.unwrap(), Coverage::Whole);
}

#[tokio::test]
async fn coverage_is_partial_until_the_awaited_message() {
    let rig = awaiting_a_message(warden_catalog::Readiness::Immediate).await;
    let (_lease, server) = rig.start().await;
    assert_ne!(server.ready(shortly()).await.unwrap(), Coverage::Whole);
    rig.peer.open_gate("listed");
    assert_eq!(server.ready(patiently()).await.unwrap(), Coverage::Whole);
}
