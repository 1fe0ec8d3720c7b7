//! What a host relies on, whatever its runtime.

use serde_json::json;
use warden_agent_tool::{Folders, Warden};

#[tokio::test(flavor = "multi_thread")]
async fn a_whole_turn_can_be_spawned() {
    let (project, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let turn = tokio::spawn(async move {
        let warden = Warden::builder().folders(Folders::under(home.path())).start().await.unwrap();
        let session = warden.session("one", project.path()).await.unwrap();
        session.before_edit(&["notes.txt"]).await;
        std::fs::write(project.path().join("notes.txt"), "hello").unwrap();
        let after = session.after_edit(&["notes.txt"]).await;
        let status = session.call("lsp", &json!({ "action": "status" })).await;
        session.reset("two").await.unwrap().delete().await;
        warden.shutdown().await;
        (after, status)
    });
    let (after, status) = turn.await.unwrap();
    assert_eq!(
        (after.verdict.certainty, after.text),
        (warden_agent_tool::Certainty::Skipped, None)
    );
    assert!(status.success);
}
