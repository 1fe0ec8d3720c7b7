//! What the sessions of one host share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use serde_json::{Value, json};
use warden_catalog::{
    Catalog, ConfigSource, Environment, Folders, Loader, TrustDecision, workspace_of,
};
use warden_check::Baseline;
use warden_files::Events;
use warden_server_manager::{Manager, Options, Spawner};
use warden_workspace::is_workspace;

use super::Conversation;
use crate::{Error, Handoff, Session, SessionOptions, lock};
use warden_refactor::checkout::Repositories;

const FILE_EVENTS: &str = "LSP_WARDEN_FILE_EVENTS";

/// The pool of servers and the configuration of one host. Clones share them; two that were started
/// apart share nothing but the folders that they are given.
#[derive(Clone, Debug)]
pub struct Warden(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) manager: Manager,
    pub(crate) loader: Loader,
    pub(crate) environment: Environment,
    pub(crate) folders: Folders,
    pub(crate) repositories: Repositories,
    conversations: Registry<Conversation>,
    /// A session that works in two checkouts may be opened in each, and has one baseline in each.
    pub(crate) baselines: Registry<Baseline>,
}

/// What is alive of one kind, by session id and checkout.
#[derive(Debug)]
pub(crate) struct Registry<T>(Mutex<HashMap<(String, PathBuf), Weak<T>>>);

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Registry<T> {
    pub(crate) fn get_or(&self, id: &str, checkout: &Path, make: impl FnOnce() -> T) -> Arc<T> {
        let mut all = lock(&self.0);
        all.retain(|_, entry| entry.strong_count() > 0);
        let slot = all.entry((id.to_owned(), checkout.to_owned())).or_default();
        let entry = slot.upgrade().unwrap_or_else(|| Arc::new(make()));
        *slot = Arc::downgrade(&entry);
        entry
    }
}

/// Sets up a [`Warden`].
#[derive(Debug, Default)]
pub struct WardenBuilder {
    environment: Option<Environment>,
    folders: Option<Folders>,
    loader: Loader,
    spawner: Option<Arc<dyn Spawner>>,
}

impl WardenBuilder {
    /// The variables that find servers and that servers get. By default, those of this process.
    #[must_use]
    pub fn environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// Where configuration and state live. By default, where the environment says.
    #[must_use]
    pub fn folders(self, folders: Folders) -> Self {
        Self { folders: Some(folders), ..self }
    }

    /// Takes the configuration from the host, in place of the usual files.
    #[must_use]
    pub fn config(self, source: Arc<dyn ConfigSource>) -> Self {
        Self { loader: self.loader.with_config(source), ..self }
    }

    /// Takes from the host whether a project is trusted, in place of `lsp-warden trust`.
    #[must_use]
    pub fn trust(self, decision: Arc<dyn TrustDecision>) -> Self {
        Self { loader: self.loader.with_trust(decision), ..self }
    }

    /// Has the host start every server, checker and formatter, such as in its sandbox.
    #[must_use]
    pub fn spawner(self, spawner: Arc<dyn Spawner>) -> Self {
        Self { spawner: Some(spawner), ..self }
    }

    /// Starts it on the current tokio runtime. No server starts until a call needs one.
    pub async fn start(self) -> Result<Warden, Error> {
        let environment = self.environment.unwrap_or_else(Environment::from_process);
        let folders = self.folders.map_or_else(|| Folders::from_environment(&environment), Ok)?;
        let mut options = Options::new(folders.runtime.join("watch"));
        options.spawner = self.spawner;
        options.file_events = match environment.get(FILE_EVENTS).and_then(|it| it.to_str()) {
            None | Some("") => Events::NATIVE,
            Some("stream") => Events::Stream,
            Some("none") => Events::None,
            Some(other) => {
                let fault =
                    format!("{FILE_EVENTS} is `{other}`. Unset it, or use `stream` or `none`.");
                return Err(Error::Arguments(fault));
            }
        };
        let manager = Manager::start(options).await?;
        let state = folders.state.clone();
        tokio::task::spawn_blocking(move || warden_judges::sweep(&state));
        let (loader, (repositories, conversations, baselines)) = (self.loader, Default::default());
        Ok(Warden(Arc::new(Shared {
            manager,
            loader,
            environment,
            folders,
            repositories,
            conversations,
            baselines,
        })))
    }
}

impl Warden {
    /// A warden with this process's environment and the user's configuration.
    pub async fn start() -> Result<Self, Error> {
        Self::builder().start().await
    }

    /// For a host that supplies its own environment, folders, configuration or trust decision.
    pub fn builder() -> WardenBuilder {
        WardenBuilder::default()
    }

    /// The session of one conversation, with the defaults of [`SessionOptions`].
    pub async fn session(&self, id: &str, cwd: impl AsRef<Path>) -> Result<Session, Error> {
        self.open(SessionOptions::new(id, cwd.as_ref())).await
    }

    /// Opens a session, and notes what the source files hold so that `check` can tell what changed.
    ///
    /// An id is durable. Opening it again in the same checkout, in this process or a later one,
    /// continues its baseline, and makes the new session the owner of any leases that it still has.
    pub async fn open(&self, options: SessionOptions) -> Result<Session, Error> {
        let cwd = options.resolved_cwd()?;
        let environment = options.environment.as_ref().unwrap_or(&self.0.environment);
        // A home folder that is a git checkout does not make its projects part of that.
        let top = Some(workspace_of(&cwd)).filter(|top| is_workspace(top, environment));
        let root = top.as_deref().unwrap_or(&cwd);
        let begin = || Conversation::new(self, &options, root);
        let conversation = self.0.conversations.get_or(&options.id, root, begin);
        let session = Session::new(self.clone(), conversation, options, cwd);
        session.start_baseline().await;
        Ok(session)
    }

    /// Continues a session that was [handed off](Session::hand_off), with its servers still leased.
    /// Where `options` name another id or folder, or anything else fails, the leases are released.
    pub async fn resume(
        &self,
        handoff: Handoff,
        options: SessionOptions,
    ) -> Result<Session, Error> {
        let session = &handoff.0;
        let ours = Arc::ptr_eq(&session.warden.0, &self.0);
        if !ours || session.id() != options.id || session.cwd() != options.resolved_cwd()? {
            let fault = "The hand-off is for another session. Its leases were released; open this one anew.";
            return Err(Error::Arguments(fault.to_owned()));
        }
        self.open(options).await
    }

    /// Runs a file's local formatter, such as rustfmt, on `text`, within 20 s. It needs no session and
    /// no server, and writes nothing. The file's absolute path chooses the formatter and its settings.
    pub async fn format(&self, file: impl AsRef<Path>, text: &[u8]) -> Result<Vec<u8>, Error> {
        let file = file.as_ref();
        let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(file);
        let formatter = self.catalog(folder, &self.0.environment)?.formatter(file).run;
        let formatter = formatter.map_err(|skipped| Error::Refused(skipped.to_string()))?;
        let deadline = tokio::time::Instant::now() + std::time::Duration::from_secs(20);
        crate::format::formatted(&self.0.manager, &formatter, text, deadline).await
    }

    /// The configuration as it stands for a working directory.
    pub(crate) fn catalog(&self, cwd: &Path, environment: &Environment) -> Result<Catalog, Error> {
        Ok(self.0.loader.load(cwd, environment, &self.0.folders)?)
    }

    /// Versions, states and counters for a bug report. It holds no path, text or server output.
    pub(crate) async fn pool_report(&self) -> Value {
        let sessions =
            lock(&self.0.conversations.0).values().filter(|c| c.strong_count() > 0).count();
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "os": std::env::consts::OS,
            "arch": std::env::consts::ARCH,
            "sessions": sessions,
            "pool": self.0.manager.status().await,
        })
    }

    /// Removes from the state folder the copies and build output of checkouts that are gone. A warden's
    /// start does that too, and so does each use of such a folder. This blocks.
    #[doc(hidden)]
    pub fn sweep(&self) {
        warden_judges::sweep(&self.0.folders.state);
    }

    /// Stops every server in order, and returns once their processes are gone. Without this they
    /// are killed when the last warden and session are dropped.
    pub async fn shutdown(&self) {
        self.0.manager.shutdown().await;
    }
}
