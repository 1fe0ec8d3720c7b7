//! The tools that the model is offered.

use std::sync::Arc;

use anyhow::{Context, ensure};
use rig_agent::tool::{DynamicTool, ToolErrorKind, ToolExecutionError, ToolOutput};
use serde::Deserialize;
use serde_json::{Value, json};
use warden_agent_tool::{CallOptions, SchemaForm, Session, Step};

#[derive(Deserialize)]
struct Edit {
    path: String,
    old: String,
    new: String,
}

pub(crate) fn all(session: &Arc<Session>) -> anyhow::Result<Vec<DynamicTool>> {
    let text = json!({ "type": "string" });
    let schema = json!({
        "type": "object",
        "properties": { "path": text, "old": text, "new": text },
        "required": ["path", "old", "new"],
    });
    let purpose = "Replace text that occurs once in a file.";
    let mut tools = vec![tool(session, "edit", purpose, schema, edit)?];
    for ours in session.tools(SchemaForm::Default) {
        let name = ours.name;
        let call = move |session: Arc<Session>, arguments| async move {
            let result = session.call(name, &arguments).await;
            ensure!(result.success, result.text);
            Ok(result.text)
        };
        tools.push(tool(session, name, ours.description, ours.parameters, call)?);
    }
    Ok(tools)
}

/// Replaces text, and tells the model what that broke.
async fn edit(session: Arc<Session>, arguments: Value) -> anyhow::Result<String> {
    let Edit { path, old, new } = serde_json::from_value(arguments)?;
    let before = std::fs::read_to_string(session.cwd().join(&path));
    let before = before.with_context(|| format!("{path} cannot be read"))?;
    let count = before.matches(&old).count();
    ensure!(count == 1, "`old` occurs {count} times in {path}. Send text that occurs once.");
    let after = before.replacen(&old, &new, 1);

    let options = CallOptions::default();
    let write = session.replace_file(&path, before.as_bytes(), after.as_bytes(), options);
    let (written, verdict) = session.turn().run(&Step::edit([&path]), write).await;
    written.answer?;
    Ok(format!("Edited {path}.\n{}", verdict.unwrap_or_default()))
}

fn tool<F: Future<Output = anyhow::Result<String>> + Send + 'static>(
    session: &Arc<Session>,
    name: &str,
    description: &str,
    schema: Value,
    run: impl Fn(Arc<Session>, Value) -> F + Send + Sync + 'static,
) -> anyhow::Result<DynamicTool> {
    let session = Arc::clone(session);
    let failure = |error| ToolExecutionError::new(ToolErrorKind::Other, format!("{error:#}"));
    Ok(DynamicTool::new(name.try_into()?, description, schema, move |arguments| {
        let outcome = run(Arc::clone(&session), arguments);
        Box::pin(async move { outcome.await.map(ToolOutput::text).map_err(failure) })
    }))
}
