//! `mcp`: the tools over the Model Context Protocol, on stdin and stdout.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::watch;
use warden_agent_tool::{CallOptions, SchemaForm, ToolResult, tool_definitions};

use crate::executor::Executor;
use crate::request::{Caller, Job, Request};
use crate::runtime;

/// Serve the tools to an agent over MCP, on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "`lsp-warden setup HOST` registers this with an agent.")]
pub(crate) struct Args {
    /// Add each whole result as structuredContent
    #[arg(long)]
    structured: bool,
}

pub(crate) fn run(args: &Args, session: Option<&str>) -> anyhow::Result<()> {
    let mut caller = Caller::here(session)?;
    if session.is_none() {
        caller.session = format!("mcp-{:032x}", fastrand::u128(..));
        caller.temporary = true;
    }
    runtime::block_on(async {
        let termination = runtime::termination()?;
        let executor = Arc::new(Executor::start().await?);
        let server =
            Server { executor: Arc::clone(&executor), caller, structured: args.structured };
        let outcome = tokio::select! {
            () = termination => Ok(()),
            outcome = server.serve_stdio() => outcome,
        };
        executor.shutdown().await;
        outcome
    })
}

struct Server {
    executor: Arc<Executor>,
    caller: Caller,
    structured: bool,
}

impl Server {
    async fn serve_stdio(self) -> anyhow::Result<()> {
        // Before the handshake, so that the agent's first edit is seen as a change.
        self.execute(Job::Open, CallOptions::default()).await;
        match self.serve(rmcp::transport::stdio()).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    async fn execute(&self, job: Job, options: CallOptions) -> ToolResult {
        self.executor.execute(Request { caller: self.caller.clone(), job }, options).await
    }

    fn reply(&self, result: &ToolResult) -> CallToolResult {
        let mut reply = CallToolResult::success(vec![ContentBlock::text(&result.text)]);
        reply.is_error = Some(!result.success);
        reply.structured_content = self.structured.then(|| json!(result));
        reply
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("lsp-warden", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = tool_definitions(SchemaForm::Default).into_iter().map(|tool| {
            let schema = tool.parameters.as_object().cloned().unwrap_or_default();
            let read_only = !tool.parameters["properties"]["apply"].is_object();
            Tool::new(tool.name, tool.description, schema)
                .annotate(ToolAnnotations::new().read_only(read_only).open_world(false))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let job = Job::Tool { name: request.name.into_owned(), arguments };
        // A slow client gets the newest line only.
        let (progress, lines) = watch::channel(String::new());
        let options = CallOptions::default()
            .cancel_on(context.ct.clone())
            .on_progress(move |line| drop(progress.send_replace(line.to_owned())));
        let result = tokio::select! {
            result = self.execute(job, options) => result,
            never = forward_progress(lines, &context) => match never {},
        };
        Ok(self.reply(&result).into())
    }
}

async fn forward_progress(
    mut lines: watch::Receiver<String>,
    context: &RequestContext<RoleServer>,
) -> std::convert::Infallible {
    let mut count = 0.0;
    while let Some(token) = context.meta.get_progress_token()
        && lines.changed().await.is_ok()
    {
        count += 1.0;
        let line = lines.borrow_and_update().clone();
        let note = ProgressNotificationParam::new(token, count).with_message(line);
        let _ = context.peer.notify_progress(note).await;
    }
    std::future::pending().await
}
