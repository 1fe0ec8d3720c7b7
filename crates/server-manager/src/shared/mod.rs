//! What one server's actor and its callers share, and how they wait on it.
//!
//! Every change of state and the message that announces it happen under one lock, with no await in
//! between. That is what makes it safe to drop any future at any point.

pub(crate) mod capabilities;
pub(crate) mod disk;
mod documents;
pub(crate) mod habits;
pub(crate) mod incoming;
pub(crate) mod line_ends;
mod links;
pub(crate) mod overlay;
mod packages;
mod project_files;
mod reports;
pub(crate) mod silence;
mod usage;
mod work;

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Notify, RwLock, RwLockReadGuard, mpsc};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use warden_catalog::Launch;
use warden_lsp_proto::{Connection, Id, only_reads};

use self::capabilities::Capabilities;
pub use self::documents::Document;
use self::documents::OpenDocument;
use self::habits::Habits;
use self::line_ends::{Direction, PlainFiles, uri_of};
use self::links::Links;
use self::packages::Packages;
pub(crate) use self::reports::{Report, union};
use self::silence::Strikes;
use self::usage::Usage;
use self::work::Work;
use crate::events::{Events, Stage};
use crate::process::{Gauge, Route, Spawner, StderrTail};
use crate::{Activity, Counters, Error, PoolKey, lock};
use warden_files::{Changes, Watch};

/// A moment in one server's history. Every later event has a larger one.
pub(crate) type Tick = u64;

#[derive(Debug, Default)]
pub(crate) struct State {
    pub(crate) connection: Connection,
    pub(crate) initialized: bool,
    pub(crate) end: Option<Error>,
    pub(crate) capabilities: Capabilities,
    pub(crate) counters: Counters,
    /// How many of our notifications the server is known to have read.
    notifications_read: u64,
    tick: Tick,
    /// When any file last changed, on disk or in an overlay.
    pub(crate) changed: Tick,
    /// When it was last told of a new file.
    pub(crate) created: Tick,
    /// When every change on disk was last forwarded, those of ignored files too.
    pub(crate) forwarded: Tick,
    /// Changed files, ignored or outside the root, of which the server may hold an older text.
    pub(crate) changed_unopened: HashSet<PathBuf>,
    pub(crate) links: Links,
    /// When a text was last sent, changed or not.
    pub(crate) sent: Tick,
    /// The server is known to have processed everything before this.
    pub(crate) processed: Tick,
    /// What its habits keep.
    notes: Option<Box<dyn Any + Send>>,
    pub(crate) first_open: Option<Instant>,
    pub(crate) last_version: i32,
    pub(crate) documents: HashMap<PathBuf, OpenDocument>,
    pub(crate) overlaid: bool,
    pub(crate) pushed: HashMap<PathBuf, Report>,
    /// Pushes were dropped, for lack of room.
    pub(crate) overflowed: bool,
    pub(crate) work: Work,
    pub(crate) strikes: Strikes,
    /// Where `workspace/applyEdit` goes, while it is allowed.
    pub(crate) edit_sink: Option<mpsc::Sender<(Id, Value)>>,
}

impl State {
    /// What its habits keep, which is of one type for one server.
    pub(crate) fn notes<T: Any + Default + Send>(&mut self) -> &mut T {
        let notes = self.notes.get_or_insert_with(|| Box::new(T::default()));
        notes.downcast_mut().expect("a server has one set of habits")
    }

    /// The same for reading. There are none until the first is made.
    pub(crate) fn noted<T: Any>(&self) -> Option<&T> {
        self.notes.as_ref()?.downcast_ref()
    }

    pub(crate) fn tick(&mut self) -> Tick {
        self.tick += 1;
        self.tick
    }

    /// Whether a document is open with other text than the disk's.
    pub(crate) fn has_other_text(&self, path: &std::path::Path) -> bool {
        self.documents.get(path).is_some_and(|open| open.stamp.is_none())
    }

    pub(crate) fn has_read_all(&self) -> bool {
        self.notifications_read == self.counters.notifications_sent
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.counters.notifications_sent += 1;
        // The end is recorded under this lock before `shutdown` is sent, which nothing may follow.
        if self.end.is_none() {
            self.connection.notify(method, params);
        }
    }
}

#[derive(Debug)]
pub(crate) struct Core {
    pub(crate) key: PoolKey,
    pub(crate) launch: Arc<Launch>,
    pub(crate) began: Instant,
    pub(crate) watch: Watch,
    pub(crate) habits: &'static dyn Habits,
    pub(crate) changes: Changes,
    /// A second subscription, in which the changes of ignored files wait for a call.
    pub(crate) ignored_changes: Changes,
    pub(crate) packages: Mutex<Packages>,
    pub(crate) plain_files: PlainFiles,
    /// After this many operations in a row that it leaves unanswered, it is replaced.
    pub(crate) patience: u32,
    pub(crate) connection: Connection,
    pub(crate) stderr: StderrTail,
    pub(crate) events: Events,
    state: Mutex<State>,
    pub(crate) updated: Notify,
    /// Shared by ordinary operations, and held alone while the server has text that is not real.
    pub(crate) gate: RwLock<()>,
    /// Held alone while edits are accepted, and shared by commands whose edits must not be.
    pub(crate) editing: RwLock<()>,
    /// One whole-workspace run at a time: a second would cancel the first.
    pub(crate) checking: tokio::sync::Mutex<()>,
    pub(crate) usage: Usage,
    pub(crate) gauge: Arc<Gauge>,
    spawner: Option<Arc<dyn Spawner>>,
    /// It takes no more requests; `end_error` says why.
    pub(crate) ended: CancellationToken,
    /// Its processes are gone too.
    pub(crate) gone: CancellationToken,
}

impl Core {
    pub(crate) fn new(
        launch: &Arc<Launch>,
        watch: &Watch,
        habits: &'static dyn Habits,
        events: Events,
        patience: u32,
        gauge: Arc<Gauge>,
        spawner: Option<Arc<dyn Spawner>>,
    ) -> Self {
        let state = State::default();
        Self {
            key: PoolKey::of(launch),
            launch: Arc::clone(launch),
            began: Instant::now(),
            watch: watch.clone(),
            habits,
            changes: watch.subscribe(),
            ignored_changes: watch.subscribe(),
            packages: Mutex::new(Packages::new(&launch.package_folders)),
            plain_files: PlainFiles::default(),
            patience,
            connection: state.connection.clone(),
            stderr: StderrTail::default(),
            events,
            state: Mutex::new(state),
            updated: Notify::new(),
            gate: RwLock::default(),
            editing: RwLock::default(),
            checking: tokio::sync::Mutex::default(),
            usage: Usage::new(),
            gauge,
            spawner,
            ended: CancellationToken::new(),
            gone: CancellationToken::new(),
        }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn stop(&self, reason: &'static str) {
        self.stop_locked(&mut self.state(), reason);
    }

    /// [`stop`](Self::stop), for a caller that holds the state.
    pub(crate) fn stop_locked(&self, state: &mut State, reason: &'static str) {
        state.end.get_or_insert(Error::Stopped { server: self.launch.id.clone(), reason });
        self.ended.cancel();
    }

    /// Fails every operation, now and later. The first cause stands.
    pub(crate) fn end(&self, error: Error) {
        self.state().end.get_or_insert(error);
        self.ended.cancel();
    }

    pub(crate) fn end_error(&self) -> Error {
        self.state().end.clone().unwrap_or(Error::ShutDown)
    }

    pub(crate) fn timeout(&self, waiting_for: &str) -> Error {
        let (server, waiting_for) = (self.launch.id.clone(), waiting_for.to_owned());
        Error::Timeout { server, waiting_for, stderr: self.stderr.text() }
    }

    /// The error for a release that lacks what its strategy needs, where the catalog names one.
    pub(crate) fn too_old(&self) -> Option<Error> {
        Some(Error::TooOld {
            server: self.launch.id.clone(),
            needed: self.launch.behaviour.oldest_version.clone()?,
            install_hint: self.launch.install_hint.clone(),
        })
    }

    pub(crate) fn route(&self) -> Route<'_> {
        Route { spawner: self.spawner.as_deref(), wrapper: self.launch.environment.wrapper() }
    }

    pub(crate) fn announce(&self, stage: Stage) {
        let _ = self.events.activity.send(Activity { server: self.key.clone(), stage });
    }

    /// Runs `future` until the deadline (`None`) or the server's end (an error).
    pub(crate) async fn within<T>(
        &self,
        deadline: Instant,
        future: impl Future<Output = T>,
    ) -> Result<Option<T>, Error> {
        let _waiting = self.usage.wait();
        tokio::select! {
            biased;
            () = self.ended.cancelled() => Err(self.end_error()),
            outcome = timeout_at(deadline, future) => Ok(outcome.ok()),
        }
    }

    /// Waits until `found` gives something, looking again after each message of the server.
    pub(crate) async fn until<T>(
        &self,
        deadline: Instant,
        mut found: impl FnMut(&State) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let look = async {
            loop {
                let updated = self.updated.notified();
                if let Some(value) = found(&self.state()) {
                    return value;
                }
                updated.await;
            }
        };
        self.within(deadline, look).await
    }

    /// [`until`](Self::until) for a plain condition.
    pub(crate) async fn holds(
        &self,
        deadline: Instant,
        condition: impl Fn(&State) -> bool,
    ) -> Result<bool, Error> {
        Ok(self.until(deadline, |state| condition(state).then_some(())).await?.is_some())
    }

    pub(crate) async fn share(&self, deadline: Instant) -> Result<RwLockReadGuard<'_, ()>, Error> {
        self.within(deadline, self.gate.read()).await?.ok_or_else(|| self.timeout("another call"))
    }

    pub(crate) async fn request(
        &self,
        method: &str,
        mut params: Value,
        deadline: Instant,
    ) -> Result<Value, Error> {
        self.convert_lines(&mut params, None, Direction::ToServer);
        let mut pause = Duration::from_millis(5);
        let may_repeat = only_reads(method);
        loop {
            // While it loads its project anew, rust-analyzer answers as if that were empty.
            if may_repeat && !self.holds(deadline, |state| !state.work.is_reloading()).await? {
                return Err(self.timeout(method));
            }
            let (pending, reloaded) = {
                let mut state = self.state();
                if let Some(error) = &state.end {
                    return Err(error.clone());
                }
                state.counters.requests += 1;
                (self.connection.request(method, params.clone()), state.work.reloaded)
            };
            let answer = async {
                match pending.await {
                    Ok(outcome) => outcome,
                    // The actor is about to say why, with the exit status.
                    Err(_) => std::future::pending().await,
                }
            };
            let Some(outcome) = self.within(deadline, answer).await? else {
                self.state().counters.timeouts += 1;
                return Err(self.timeout(method));
            };
            self.state().counters.responses += 1;
            match outcome {
                _ if may_repeat && self.state().work.reloaded != reloaded => {}
                Ok(mut result) => {
                    self.convert_result(&mut result, uri_of(&params)).await;
                    return Ok(result);
                }
                Err(error) if error.is_retryable() && may_repeat => {
                    // No signal says when it may work again.
                    let waited = self.within(deadline, tokio::time::sleep(pause)).await?;
                    waited.ok_or_else(|| self.timeout(method))?;
                    pause = (pause * 2).min(Duration::from_millis(250));
                }
                Err(error) => {
                    let (server, method) = (self.launch.id.clone(), method.to_owned());
                    return Err(Error::Response { server, method, error });
                }
            }
        }
    }

    /// Whether the server has read everything sent so far. Any answer proves it, a refusal too.
    pub(crate) async fn round_trip(&self, deadline: Instant) -> Result<bool, Error> {
        let sent = self.state().counters.notifications_sent;
        match self.request("$/ping", serde_json::json!({}), deadline).await {
            Ok(_) | Err(Error::Response { .. }) => {
                let mut state = self.state();
                state.notifications_read = state.notifications_read.max(sent);
                Ok(true)
            }
            Err(Error::Timeout { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }
}
