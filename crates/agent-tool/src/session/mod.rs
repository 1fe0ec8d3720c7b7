//! One agent conversation: its calls, and the life of its leases.

mod call;
mod dispatch;
mod host_writes;
mod options;
mod post_edit;
mod subscription;
mod turn;
mod turn_end;
mod visits;
mod warden;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use call::{Call, Entered};
pub use options::SessionOptions;
pub use post_edit::PostEdit;
use serde_json::Value;
pub use subscription::{DiagnosticsSubscription, FileDiagnostics};
use tokio_util::sync::CancellationToken;
pub use turn::{Step, Turn};
pub use turn_end::TurnEnd;
use visits::Visits;
pub use warden::{Warden, WardenBuilder};
use warden_catalog::{Environment, workspace_of};
use warden_edits::Workspace;
use warden_judges::{Active, Leases};

use crate::arguments::{local_path, wrong};
use crate::schema::{LSP, LSP_DIAGNOSTICS, LSP_READ};
use crate::{
    Action, Answer, Arguments, CallOptions, Checkup, Error, MutationLock, Reply, SchemaForm,
    ToolDefinition, ToolResult, actions, doctor, lock,
};

/// What belongs to a session's id, and passes from one owner to the next.
#[derive(Debug)]
pub(crate) struct Conversation {
    pub(crate) leases: Leases,
    visits: Visits,
    /// How many of the model's calls are running, for which the background work pauses.
    calls: tokio::sync::watch::Sender<usize>,
    /// What the model has yet to hear of a write that was rolled back.
    pub(crate) recovery: Mutex<Option<String>>,
    batch: Mutex<turn_end::Said>,
    mutation_lock: Arc<tokio::sync::Mutex<()>>,
    /// The session that was opened or used last. Only its drop releases the leases.
    owner: AtomicU64,
    last_owner: AtomicU64,
    /// Cancels the calls that are running.
    running: Mutex<CancellationToken>,
    ended: CancellationToken,
}

impl Conversation {
    pub(crate) fn new(warden: &Warden, options: &SessionOptions, root: &Path) -> Self {
        let visits = Visits::new(warden, options, root);
        let (leases, mutation_lock, owner, last_owner, running, ended, recovery, calls, batch) =
            Default::default();
        Self {
            batch,
            leases,
            visits,
            calls,
            mutation_lock,
            owner,
            last_owner,
            running,
            ended,
            recovery,
        }
    }

    /// Stops the work between calls, and lets go of the servers.
    fn release(&self) {
        for visit in self.visits.open() {
            visit.background.stop();
            visit.files.shared.stop_builds();
        }
        self.leases.release();
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}

/// The tools of one conversation. Share it in an `Arc`: reads run side by side, writes in turn.
///
/// It leases each server that it uses, until it is dropped or has made no call for ten minutes.
/// A server that another session holds keeps running either way.
#[derive(Debug)]
pub struct Session {
    pub(crate) warden: Warden,
    pub(crate) conversation: Arc<Conversation>,
    pub(crate) options: SessionOptions,
    pub(crate) edits: Workspace,
    cwd: PathBuf,
    owner: u64,
}

/// A session between two turns, with its servers still leased. Dropping it releases them.
#[derive(Debug)]
#[must_use = "pass it to `Warden::resume`; dropping it releases the session's servers"]
pub struct Handoff(pub(crate) Session);

impl Session {
    pub(crate) fn new(
        warden: Warden,
        conversation: Arc<Conversation>,
        options: SessionOptions,
        cwd: PathBuf,
    ) -> Self {
        let mut edits =
            Workspace::new(workspace_of(&cwd), &warden.0.folders.state).with_umask(options.umask);
        if let Some(store) = &options.store {
            edits = edits.with_store(Arc::clone(store));
        }
        if let Some(policy) = &options.policy {
            edits = edits.with_policy(Arc::clone(policy));
        }
        let owner = conversation.last_owner.fetch_add(1, Ordering::SeqCst) + 1;
        conversation.owner.store(owner, Ordering::SeqCst);
        Self { warden, conversation, options, edits, cwd, owner }
    }

    /// Its durable id.
    pub fn id(&self) -> &str {
        &self.options.id
    }

    /// Its working directory, with symlinks resolved.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The tools to offer the model. See [`tool_definitions`](crate::tool_definitions).
    pub fn tools(&self, form: SchemaForm) -> Vec<ToolDefinition> {
        crate::tool_definitions(form)
    }

    /// Whether a call would change files. See [`mutates`](crate::mutates).
    pub fn mutates(&self, tool: &str, arguments: &Value) -> bool {
        crate::mutates(tool, arguments)
    }

    /// Runs a model's call of `lsp`, `lsp_read` or `lsp_diagnostics`. A failure is a result too.
    pub async fn call(&self, tool: &str, arguments: &Value) -> ToolResult {
        self.call_with(tool, arguments, CallOptions::default()).await
    }

    /// [`call`](Self::call), with cancellation, progress or another deadline.
    pub async fn call_with(
        &self,
        tool: &str,
        arguments: &Value,
        options: CallOptions,
    ) -> ToolResult {
        let reply = match tool {
            LSP | LSP_READ => match Arguments::from_json(arguments) {
                Ok(Arguments { action, .. }) if tool == LSP_READ && !action.only_reads() => {
                    wrong(format!("{LSP_READ} has no action `{}`. Use {LSP}.", action.name()))
                        .into()
                }
                Ok(arguments) if tool == LSP_READ && arguments.mutates() => {
                    wrong(format!("{LSP_READ} runs no tests. Use {LSP}.")).into()
                }
                Ok(arguments) => self.run_with(&arguments, options).await,
                Err(error) => error.into(),
            },
            LSP_DIAGNOSTICS => match local_path(arguments) {
                Ok(path) => self.check_local(&path, options).await,
                Err(error) => error.into(),
            },
            other => {
                wrong(format!("There is no tool `{other}`. Use {LSP} or {LSP_DIAGNOSTICS}.")).into()
            }
        };
        self.render(&reply)
    }

    /// Runs the `lsp` tool on typed arguments, for a typed answer.
    pub async fn run(&self, arguments: &Arguments) -> Result<Answer, Error> {
        self.run_with(arguments, CallOptions::default()).await.answer
    }

    /// [`run`](Self::run), with cancellation, progress or another deadline, and with the notes that
    /// [`render`](Self::render) would add.
    pub async fn run_with(&self, arguments: &Arguments, options: CallOptions) -> Reply {
        match Call::begin(self, arguments.time_limit(), options).await {
            Ok(call) if arguments.writes() => call.reply(Box::pin(call.run(arguments)).await),
            Ok(call) => call.reply(call.attention.interruptible(call.run(arguments)).await),
            Err(error) => error.into(),
        }
    }

    /// Runs the `lsp_diagnostics` tool, for a typed answer.
    pub(crate) async fn check_local(&self, path: &str, options: CallOptions) -> Reply {
        match Call::begin(self, crate::arguments::BUILD_TIME, options).await {
            Ok(call) => {
                let work = async {
                    let Entered { checkout, baseline, .. } =
                        call.enter(Some(&call.resolve(path))).await?;
                    actions::local(&checkout, &baseline, path).await
                };
                call.reply(call.attention.interruptible(work).await)
            }
            Err(error) => error.into(),
        }
    }

    /// Finds the languages under the working directory, starts each one's server, and has it judge
    /// a file. Whatever is wrong, the configuration included, is in the report with what mends it.
    /// It takes two minutes at most, unless `options` says otherwise.
    pub async fn doctor(&self, options: CallOptions) -> Result<Checkup, Error> {
        let call = Call::begin(self, doctor::TIME_LIMIT, options).await?;
        let work = async {
            let checkout = call.enter(None).await.map(|entered| entered.checkout);
            doctor::checkup(self.edits.root(), checkout, call.take_notes()).await
        };
        call.attention.interruptible(work).await
    }

    /// Turns a typed reply into what the model gets.
    pub fn render(&self, reply: &Reply) -> ToolResult {
        let own = self.warden.0.folders.state.join("spill");
        crate::render::result(reply, self.cwd(), self.options.spill.as_deref().unwrap_or(&own))
    }

    /// The diagnostics that this session's servers report from now on.
    pub fn subscribe(&self) -> DiagnosticsSubscription {
        DiagnosticsSubscription {
            receiver: self.warden.0.manager.subscribe(),
            conversation: Arc::downgrade(&self.conversation),
            cwd: self.cwd.clone(),
            ended: self.conversation.ended.clone(),
        }
    }

    /// Versions, states and counters for a bug report, with no path, id, text or server output.
    #[doc(hidden)]
    pub async fn support_bundle(&self) -> Value {
        let mut bundle = self.warden.pool_report().await;
        bundle["status"] = match self.run(&Arguments::new(Action::Status)).await {
            Ok(status) => serde_json::json!(status),
            // The cause would name a file.
            Err(_) => "the configuration cannot be read; `lsp-warden status` says why".into(),
        };
        bundle
    }

    /// Ends this turn without letting go of its servers, for [`Warden::resume`].
    pub fn hand_off(self) -> Handoff {
        self.conversation.owner.store(self.owner, Ordering::SeqCst);
        Handoff(self)
    }

    /// Cancels the calls that are running, then releases every lease. Later calls work as usual.
    pub fn abort(&self) {
        std::mem::take(&mut *lock(&self.conversation.running)).cancel();
        self.conversation.release();
    }

    /// Ends the conversation for good: it is aborted, and its baseline is removed. Its checkpoints
    /// stay until they are pruned.
    pub async fn delete(self) {
        self.abort();
        let deadline = tokio::time::Instant::now() + std::time::Duration::from_secs(2);
        let own = self.conversation.visits.own.clone();
        for visit in self.all_visits(deadline).await.into_iter().chain([own]) {
            visit.baseline.delete().await;
        }
    }

    /// [Deletes](Self::delete) this session, and opens a fresh one with the same options.
    pub async fn reset(self, new_id: &str) -> Result<Self, Error> {
        let (warden, mut options) = (self.warden.clone(), self.options.clone());
        options.id = new_id.to_owned();
        self.delete().await;
        warden.open(options).await
    }

    pub(crate) fn environment(&self) -> &Environment {
        self.options.environment.as_ref().unwrap_or(&self.warden.0.environment)
    }

    pub(crate) fn mutation_lock(&self) -> Arc<dyn MutationLock> {
        let own = || Arc::clone(&self.conversation.mutation_lock) as Arc<dyn MutationLock>;
        self.options.mutation_lock.clone().unwrap_or_else(own)
    }

    /// Makes this session the owner, and returns what an abort cancels.
    pub(crate) fn begin_call(&self) -> (Active, CancellationToken) {
        self.conversation.owner.store(self.owner, Ordering::SeqCst);
        (self.conversation.leases.begin_call(), lock(&self.conversation.running).clone())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.conversation.owner.load(Ordering::SeqCst) == self.owner {
            self.conversation.release();
        }
    }
}
