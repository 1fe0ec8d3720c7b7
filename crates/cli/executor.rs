//! Runs requests on one warden.

use std::sync::Arc;

use tokio::sync::OnceCell;
use warden_agent_tool::{CallOptions, Error, Session, SessionOptions, ToolResult, Warden};

use crate::outcome;
use crate::request::{Caller, Job, Request};

pub(crate) struct Executor {
    warden: Warden,
    session: OnceCell<Arc<Session>>,
}

impl Executor {
    pub(crate) async fn start() -> Result<Self, Error> {
        Ok(Self { warden: Warden::start().await?, session: OnceCell::new() })
    }

    pub(crate) async fn execute(&self, request: Request, options: CallOptions) -> ToolResult {
        let session = match self.session.get_or_try_init(|| self.open(&request.caller)).await {
            Ok(session) => session,
            Err(error) => return ToolResult::failure(error.to_string()),
        };
        match request.job {
            Job::Open => outcome::success("", serde_json::json!({})),
            Job::Tool { name, arguments } => session.call_with(&name, &arguments, options).await,
            Job::SupportBundle => {
                let bundle = session.support_bundle().await;
                outcome::success(format!("{bundle:#}"), bundle)
            }
        }
    }

    async fn open(&self, caller: &Caller) -> Result<Arc<Session>, Error> {
        let options = SessionOptions::new(&caller.session, &caller.cwd)
            .environment(caller.environment.iter().cloned().collect());
        let options = if caller.temporary { options.ephemeral() } else { options };
        self.warden.open(options).await.map(Arc::new)
    }

    pub(crate) async fn shutdown(&self) {
        self.warden.shutdown().await;
    }
}
