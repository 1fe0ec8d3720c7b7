//! One running server, as its callers see it.

mod actor;
mod busy;
mod edit_capture;
mod handshake;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;
use warden_catalog::Launch;
use warden_lsp_proto::{Certainty, Diagnostic, Encoding};

pub(crate) use self::actor::ServerActor;
pub(crate) use self::busy::Busy;
pub use self::edit_capture::EditedRequest;
use crate::shared::overlay::Overlay;
use crate::{Coverage, Document, Error, Focus, Judgement, finality, lock, readiness};

/// What happens to a server that does not answer a request by its deadline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnTimeout {
    /// It is taken to be stuck, and stopped with all its descendants. The next use starts another.
    #[default]
    Restart,
    /// The request is cancelled and the server stays.
    Cancel,
}

/// One process of a pooled server, from [`Lease::server`](crate::Lease::server).
///
/// Any number of operations can run at once, and every future can be dropped at any point. After
/// the process has ended they all fail: ask the lease again. Paths are absolute, with symlinks
/// resolved. Lines end as the protocol says, whatever the server itself takes for a line end.
#[derive(Debug)]
pub struct Server {
    core: Busy,
    owner: u64,
}

impl Server {
    pub(crate) fn new(core: Busy, owner: u64) -> Self {
        Self { core, owner }
    }

    pub(crate) async fn bring_up(&self, unit: &Launch, deadline: Instant) -> Result<(), Error> {
        let initialized =
            self.core.until(deadline, |state| state.initialized.then_some(())).await?;
        if initialized.is_none() || !readiness::before_requests(&self.core, deadline).await? {
            return Err(self.core.timeout("starting up"));
        }
        if lock(&self.core.packages).have_changed(&unit.package_folders) {
            self.core.stop("its project's packages changed");
        }
        self.sync(deadline).await
    }

    /// How the server was started.
    pub fn launch(&self) -> &Arc<Launch> {
        &self.core.launch
    }

    /// What its positions count in.
    pub fn encoding(&self) -> Encoding {
        self.core.state().capabilities.encoding
    }

    /// Its capabilities as it announced them, with those that it registered later.
    pub fn capabilities(&self) -> Value {
        self.core.state().capabilities.to_json()
    }

    /// Its options for a method (an object or `true`), or `None` where it does not offer it.
    pub fn offers(&self, method: &str) -> Option<Value> {
        self.core.state().capabilities.offer(method).cloned()
    }

    /// Whether it is told of a folder's move as one, rather than file by file.
    pub fn takes_folders(&self, method: &str) -> bool {
        let offer = self.offers(method).unwrap_or_default();
        let mut kinds =
            offer["filters"].as_array().into_iter().flatten().map(|it| &it["pattern"]["matches"]);
        kinds.any(|kind| {
            kind == "folder" || (kind.is_null() && self.core.habits.takes_folder_moves())
        })
    }

    /// Tells the server of every change on disk up to now.
    pub async fn sync(&self, deadline: Instant) -> Result<(), Error> {
        let _shared = self.core.share(deadline).await?;
        let _listening = self.core.listen(deadline);
        self.core.sync(deadline).await
    }

    /// [`sync`](Self::sync), for new files that may take over an import from another. Some servers
    /// notice that only by loading the project again, which is too slow to do for every new file.
    pub async fn notice_new_files(
        &self,
        files: &[PathBuf],
        deadline: Instant,
    ) -> Result<(), Error> {
        if !files.iter().any(|file| self.core.habits.may_miss_new_file(file)) {
            return Ok(());
        }
        let _shared = self.core.share(deadline).await?;
        let _listening = self.core.listen(deadline);
        self.core.sync(deadline).await?;
        self.core.habits.resolve_imports_again(&self.core, deadline).await
    }

    /// Whether it works on a change before it is asked, so that a late question makes it start over.
    pub fn works_unasked(launch: &Launch) -> bool {
        launch.behaviour.finality == warden_catalog::Finality::ProgressEnd
    }

    /// Judges again, with other text, the clean files in which the server's shortcuts
    /// may hide an error.
    pub async fn look_again(
        &self,
        judgement: &mut Judgement,
        focus: &Focus<'_>,
        deadline: Instant,
    ) -> Result<(), Error> {
        let texts = self.core.habits.second_texts(&self.core, judgement, focus);
        if !texts.is_empty() {
            let paths: Vec<_> = texts.iter().map(|(path, _)| path.clone()).collect();
            let again = self.diagnose_with_text(&texts, &paths, deadline).await?;
            self.core.habits.add_second_look(judgement, &paths, &again);
        }
        Ok(())
    }

    /// Gives the server a file's current text. The document stays open at least as long as the
    /// result lives, and is closed with the last lease that opened it, or to make room.
    pub async fn open(&self, path: &Path, deadline: Instant) -> Result<Document, Error> {
        let _shared = self.core.share(deadline).await?;
        self.core.open(path, self.owner)
    }

    /// Gives the server a text for a file that the disk does not have, as an editor's unsaved buffer.
    ///
    /// It stands for every lease, whatever happens on disk, until this one [closes](Self::close) the
    /// document or ends. A new process starts from the disk, and so does a compiler that the server
    /// [runs](warden_catalog::Finality::reads_disk).
    pub async fn set_text(
        &self,
        path: &Path,
        text: impl Into<Arc<str>>,
        deadline: Instant,
    ) -> Result<Document, Error> {
        let _shared = self.core.share(deadline).await?;
        self.core.hold(path, text.into(), self.owner);
        self.core.open(path, self.owner)
    }

    /// Gives up this lease's share in a document. clangd keeps one that it must index again.
    pub fn close(&self, path: &Path) {
        self.core.disown_where(self.owner, |open| open == path);
    }

    /// Waits until the server has indexed the project, and says whether it has.
    pub async fn ready(&self, deadline: Instant) -> Result<Coverage, Error> {
        let _shared = self.core.share(deadline).await?;
        let _listening = self.core.listen(deadline);
        readiness::wait(&self.core, self.owner, deadline).await
    }

    /// Why it cannot resolve the standard library, and what mends that.
    #[doc(hidden)]
    pub fn library_fault(&self) -> Option<&'static str> {
        self.core.habits.library_fault(&self.core.state())
    }

    /// Sends a request. One that only reads is sent again if the server drops it as outdated.
    pub async fn request(
        &self,
        method: &str,
        params: Value,
        deadline: Instant,
        on_timeout: OnTimeout,
    ) -> Result<Value, Error> {
        // An edit does not say which command it comes from, so none runs while edits are accepted.
        let _no_edits = match method {
            "workspace/executeCommand" => {
                let turn = self.core.within(deadline, self.core.editing.read()).await?;
                Some(turn.ok_or_else(|| self.core.timeout("another edit"))?)
            }
            _ => None,
        };
        let _shared = self.core.share(deadline).await?;
        let _listening = self.core.listen(deadline);
        let outcome = self.core.habits.request(&self.core, self.owner, method, params, deadline);
        let outcome = outcome.await;
        if matches!(outcome, Err(Error::Timeout { .. })) && on_timeout == OnTimeout::Restart {
            self.core.stop("a request timed out");
        }
        outcome
    }

    /// Sends a notification.
    pub fn notify(&self, method: &str, params: Value) {
        self.core.state().notify(method, params);
    }

    /// Judges the current text of these files, the first ones first, and waits for the server's
    /// signal that it has finished. At the deadline it returns what it has, marked incomplete.
    pub async fn diagnose(&self, paths: &[PathBuf], deadline: Instant) -> Result<Judgement, Error> {
        let shared = self.core.within(deadline, self.core.gate.read()).await?;
        let _listening = self.core.listen(deadline);
        if shared.is_none() || !self.caught_up(deadline).await? {
            return Ok(Judgement::new(Certainty::Incomplete));
        }
        finality::judge(&self.core, self.owner, paths, deadline).await
    }

    /// [`diagnose`](Self::diagnose), as if some files held other text. The server is held
    /// exclusively meanwhile, and gets the real text back before anyone else can ask.
    ///
    /// The answer is incomplete where the server [reads the disk], or can read one of these files
    /// only from there, as tsserver does JSON.
    ///
    /// [reads the disk]: warden_catalog::Finality::reads_disk
    pub async fn diagnose_with_text(
        &self,
        texts: &[(PathBuf, Arc<str>)],
        paths: &[PathBuf],
        deadline: Instant,
    ) -> Result<Judgement, Error> {
        let habits = self.core.habits;
        let accepted = texts.iter().all(|(path, _)| habits.accepts_overlay(&self.core, path));
        if self.core.launch.behaviour.finality.reads_disk() || !accepted {
            return Ok(Judgement::new(Certainty::Incomplete));
        }
        let exclusive = self.hold_alone(deadline).await?;
        let _listening = self.core.listen(deadline);
        if exclusive.is_none() || !self.caught_up(deadline).await? {
            return Ok(Judgement::new(Certainty::Incomplete));
        }
        let overlay = Overlay::lay(&self.core, texts);
        // Judging can close a document for a moment, in which its dependents would read the disk.
        // So those with other text go first.
        let mut paths = paths.to_vec();
        paths.sort_by_key(|path| !overlay.paths.contains(path));
        habits.prepare_overlay(&self.core, self.owner, &overlay.paths, &paths, deadline).await?;
        let judgement = finality::judge(&self.core, self.owner, &paths, deadline).await?;
        drop(overlay);
        // ty looks for a closed document on disk. Were the file back by then, ty would take it to
        // have been there all along, and go on reporting its imports as unresolved.
        if texts.iter().any(|(path, _)| !path.exists()) {
            self.core.round_trip(deadline).await?;
        }
        Ok(judgement)
    }

    /// Sends one request for each of `params`, as if some files held other text. The server is
    /// held as for [`diagnose_with_text`](Self::diagnose_with_text).
    pub async fn request_with_text(
        &self,
        texts: &[(PathBuf, Arc<str>)],
        method: &str,
        params: Vec<Value>,
        deadline: Instant,
    ) -> Result<Vec<Value>, Error> {
        let exclusive = self.hold_alone(deadline).await?;
        let _exclusive = exclusive.ok_or_else(|| self.core.timeout("its other calls"))?;
        let _listening = self.core.listen(deadline);
        let (_overlay, mut answers) = (Overlay::lay(&self.core, texts), Vec::new());
        for params in params {
            answers.push(self.core.request(method, params, deadline).await?);
        }
        Ok(answers)
    }

    /// Shuts out every other caller while the result lives. `None` if the deadline passes first.
    async fn hold_alone(&self, deadline: Instant) -> Result<Option<impl Sized>, Error> {
        // Queuing at the gate behind an edit would shut out the requests of that edit's callback.
        let turn = async { (self.core.editing.read().await, self.core.gate.write().await) };
        self.core.within(deadline, turn).await
    }

    /// Whether [`diagnose_with_text`](Self::diagnose_with_text) can stand in for this file on disk,
    /// given that the server reads files of its kind.
    pub fn takes_text_of(&self, path: &Path) -> bool {
        !self.core.launch.behaviour.finality.reads_disk()
            && self.core.habits.accepts_overlay(&self.core, path)
    }

    /// A verdict rests on other files too, which may have changed since this handle was made.
    async fn caught_up(&self, deadline: Instant) -> Result<bool, Error> {
        match self.core.sync(deadline).await {
            Err(Error::Watch { .. } | Error::Timeout { .. }) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// The latest diagnostics of an open document, without waiting. They may be outdated.
    pub fn reported_for(&self, path: &Path) -> Option<Arc<[Diagnostic]>> {
        let state = self.core.state();
        state.documents.contains_key(path).then(|| state.latest(path))
    }

    /// The latest diagnostics of every file that has some, without waiting. They may be outdated.
    pub fn reported(&self) -> Vec<(PathBuf, Arc<[Diagnostic]>)> {
        let state = self.core.state();
        let latest = state.known_paths().into_iter().map(|path| (path.clone(), state.latest(path)));
        latest.filter(|(_, diagnostics)| !diagnostics.is_empty()).collect()
    }
}
