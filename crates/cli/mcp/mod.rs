//! `mcp`: the tools over the Model Context Protocol, on stdin and stdout.

mod place;
mod roots;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::watch;
use warden_agent_tool::ToolResult;

use self::place::Places;
pub(crate) use self::place::add_place;
use crate::backend::Backend;
use crate::request::{Caller, Control, Job, Lifetime};
use crate::{daemon, runtime};

/// How long the calls that are running may go on after the host has closed our input.
const LAST_CALLS: Duration = Duration::from_secs(2);

/// Serve the tools to an agent over MCP, on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "`lsp-warden setup HOST` registers this with an agent.")]
pub(crate) struct Args {
    /// Add each whole result as structuredContent
    #[arg(long)]
    structured: bool,
}

pub(crate) fn run(args: &Args, session: Option<&str>) -> anyhow::Result<()> {
    // Without the daemon, this process would keep the hooks from saving their baseline.
    let hosts = std::env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty());
    let hosts = hosts.filter(|_| daemon::wanted().is_some());
    let mut caller = Caller::here(session.or(hosts.as_deref()))?;
    if session.is_none() && hosts.is_none() {
        caller.session = format!("mcp-{:032x}", fastrand::u128(..));
        caller.lifetime = Lifetime::UntilCallerEnds;
    }
    let backend = Arc::new(Backend::holding(caller));
    let places = Places::new(backend.seat(), session.is_none() && backend.has_daemon());
    let server = Server { backend: Arc::clone(&backend), places, structured: args.structured };
    let work = async {
        let termination = runtime::termination()?;
        let outcome = tokio::select! {
            () = termination => Ok(()),
            outcome = server.serve_stdio() => outcome,
        };
        backend.finish().await;
        outcome
    };
    if backend.has_daemon() { runtime::block_on_this_thread(work) } else { runtime::block_on(work) }
}

struct Server {
    backend: Arc<Backend>,
    places: Places,
    structured: bool,
}

impl Server {
    async fn serve_stdio(self) -> anyhow::Result<()> {
        // Before the handshake, so that the agent's first edit is seen as a change.
        self.backend.execute(Job::Open, &Control::default()).await;
        // The input passes through us, since the SDK would wait longer at its end than we may.
        let (input, mut relay) = tokio::io::duplex(64 << 10);
        let host_left = async {
            let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut relay).await;
            let _ = relay.shutdown().await;
            tokio::time::sleep(LAST_CALLS).await;
        };
        let serve = async {
            match self.serve((input, tokio::io::stdout())).await {
                Ok(service) => Ok(service.waiting().await.map(drop)?),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(error.into()),
            }
        };
        tokio::select! {
            () = host_left => Ok(()),
            outcome = serve => outcome,
        }
    }

    /// Notes what the files in the host's roots hold, so that the first edit there is seen as a change.
    async fn open_roots(&self, context: &NotificationContext<RoleServer>) {
        for seat in self.places.seats_in_roots(&context.peer).await {
            self.backend.execute_at(&seat, Job::Open, &Control::default()).await;
        }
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
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.open_roots(&context).await;
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.open_roots(&context).await;
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, mut arguments) = (request.name, request.arguments.unwrap_or_default());
        let place = match self.places.of_call(&name, &mut arguments, &context).await {
            Ok(place) => place,
            Err(refusal) => return Ok(self.reply(&ToolResult::failure(refusal)).into()),
        };
        let job = Job::Tool { name: name.into_owned(), arguments: Value::Object(arguments) };
        let control = Control { cancel: context.ct.child_token(), ..Control::default() };
        let lines = control.progress.subscribe();
        let mut result = tokio::select! {
            result = self.backend.execute_at(&place.seat, job, &control) => result,
            never = forward_progress(lines, &context) => match never {},
        };
        result.text.extend(place.note.map(|note| format!("\n{note}")));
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
