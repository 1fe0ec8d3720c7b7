//! Two turns of a scripted model, on a Python project with a real server.

use rig_agent_example::Coder;
use rig_core::test_utils::{MockCompletionModel, MockTurn};
use serde_json::json;
use warden_agent_tool::{Folders, Warden};
use warden_testkit::{Edit, Sample, Sandbox};

fn edit(id: &str, edit: Edit) -> MockTurn {
    MockTurn::tool_call(id, "edit", json!({ "path": edit.file, "old": edit.old, "new": edit.new }))
}

#[tokio::test]
async fn an_edit_gets_its_verdict_and_a_rewind_undoes_the_whole_turn() -> anyhow::Result<()> {
    let sample = Sample::PYTHON;
    if warden_testkit::tool(sample.server).is_none() {
        return Ok(());
    }
    let files = Sandbox::new().with_sample(&sample);
    let rename = json!({
        "action": "rename", "file": "post/rates.py", "symbol": "postage", "new_name": "fare",
        "apply": true, "timeout": 240,
    });
    let model = MockCompletionModel::from_turns([
        edit("1", sample.harmless),
        MockTurn::text("Raised the price."),
        MockTurn::tool_call("2", "lsp", rename),
        edit("3", sample.signature),
        MockTurn::tool_call("4", "lsp_diagnostics", json!({ "path": "nowhere.py" })),
        MockTurn::text("Done."),
        MockTurn::text("That broke the callers."),
    ]);
    let warden = Warden::builder().folders(Folders::under(files.home())).start().await?;
    let mut coder = Coder::new(&warden, "chat", files.root(), model.clone()).await?;

    assert_eq!(coder.turn("Raise the price.").await?, "Raised the price.");
    let after_first_turn = files.snapshot();
    let said = coder.turn("Call it fare, and add express delivery.").await?;
    assert_eq!(said, "That broke the callers.");
    assert!(files.read("post/rates.py").contains("def fare(grams: int, express: bool)"));

    let requests = model.requests();
    let told = |step: usize| format!("{:?}", requests[step].chat_history.last());
    assert_eq!(requests[0].tools.len(), 3);
    for broken in sample.signature.breaks {
        assert!(told(4).contains(broken) && told(4).contains("express"), "{}", told(4));
        assert!(told(6).contains(broken), "{}", told(6));
    }
    assert!(told(5).contains("nowhere.py"), "{}", told(5));

    let restored = coder.rewind_turn().await?;
    assert_eq!(restored, ["post/carriers.py", "post/labels.py", "post/rates.py"]);
    assert_eq!(files.snapshot(), after_first_turn);
    assert!(files.read("post/rates.py").contains("base = 90"));
    assert!(coder.rewind_turn().await.is_err());
    warden.shutdown().await;
    Ok(())
}
