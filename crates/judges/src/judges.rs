//! One checkout's judges, for the length of one call.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{Borrowed, Catalog, Environment, Language, Launch};
use warden_check::{Baseline, Check, Repository};
use warden_server_manager::{Error, Lease, Manager, PoolKey, Server, Ticket};
use warden_workspace::Inventory;

use crate::choices::Choices;
use crate::pace::Paces;
use crate::routes::Selections;
use crate::runner::Runner;
use crate::{Fleet, Guest, Leases, Purpose, Route, lock};

/// What the sessions in one checkout share. Its files are not listed until a call needs them.
#[derive(Debug)]
pub struct SharedCheckout {
    root: PathBuf,
    manager: Manager,
    environment: Environment,
    repository: OnceLock<Repository>,
    /// The one that its repository's worktrees have in common.
    pub(crate) git_folder: PathBuf,
    pub(crate) fleet: Arc<Fleet>,
    pub(crate) runner: Runner,
    pub(crate) paces: Paces,
    pub(crate) choices: Choices,
}

impl SharedCheckout {
    /// Git is run with this environment.
    pub fn new(
        root: &Path,
        manager: &Manager,
        fleet: &Arc<Fleet>,
        environment: &Environment,
    ) -> Self {
        let (repository, paces, choices) = Default::default();
        Self {
            root: root.to_owned(),
            manager: manager.clone(),
            environment: environment.clone(),
            repository,
            git_folder: warden_catalog::repository_of(root),
            fleet: Arc::clone(fleet),
            runner: Runner::new(root.to_owned(), Arc::clone(fleet)),
            paces,
            choices,
        }
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether it can be followed, as a home folder cannot.
    pub fn is_workspace(&self) -> bool {
        self.repository.get().is_some()
            || warden_workspace::is_workspace(&self.root, &self.environment)
    }

    /// The files as of their last refresh, for a checkout that [`is_workspace`](Self::is_workspace).
    pub fn repository(&self) -> Result<&Repository, Error> {
        if let Some(repository) = self.repository.get() {
            return Ok(repository);
        }
        let inventory = Inventory::new(self.manager.watch(&self.root)?, self.environment.clone());
        Ok(self.repository.get_or_init(|| Repository::new(inventory)))
    }

    /// Ends the builds that nobody waits for.
    pub fn stop_builds(&self) {
        self.runner.stop_unwanted();
    }
}

/// The lines that are added to whatever a call answers.
#[derive(Clone, Debug, Default)]
pub struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    /// Takes the lines so far.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.0))
    }
}

/// The servers and checkers of one checkout, by the configuration of the moment.
#[derive(Debug)]
pub struct Judges {
    /// The configuration.
    pub catalog: Catalog,
    /// When the call must answer.
    pub deadline: Instant,
    /// The session's hold on its servers.
    pub leases: Leases,
    /// What the call has to add to its answer.
    pub notes: Notes,
    /// The host's own judges.
    pub guests: Vec<Guest>,
    pub(crate) shared: Arc<SharedCheckout>,
    pub(crate) purpose: Purpose,
    /// When the configuration was read.
    pub(crate) configured: Instant,
    pub(crate) selections: Selections,
    borrowed: OnceLock<Vec<(Language, Borrowed)>>,
}

impl Judges {
    /// It gives the pool the limits of this configuration.
    pub fn new(
        shared: Arc<SharedCheckout>,
        catalog: Catalog,
        leases: Leases,
        notes: Notes,
        purpose: Purpose,
        deadline: Instant,
    ) -> Self {
        shared.manager.set_max_servers(catalog.max_servers_in_all());
        shared.manager.set_max_memory_mb(catalog.max_memory_mb());
        Self {
            catalog,
            deadline,
            leases,
            notes,
            guests: Vec::new(),
            shared,
            purpose,
            configured: Instant::now(),
            selections: Selections::default(),
            borrowed: OnceLock::new(),
        }
    }

    /// The same judges for work that begins now, that no call waits for, and whose notes nobody reads.
    pub(crate) fn later(&self, purpose: Purpose, time_limit: Duration) -> Self {
        let (notes, selections, borrowed) = Default::default();
        Self {
            catalog: self.catalog.clone(),
            deadline: Instant::now() + time_limit,
            leases: self.leases.clone(),
            notes,
            guests: self.guests.clone(),
            shared: Arc::clone(&self.shared),
            purpose,
            configured: self.configured,
            selections,
            borrowed,
        }
    }

    /// The same judges, for a call whose deadline has moved.
    #[must_use]
    pub fn until(&self, deadline: Instant) -> Self {
        Self { deadline, notes: self.notes.clone(), ..self.later(self.purpose, Duration::ZERO) }
    }

    /// The languages whose packages this checkout takes from another.
    pub(crate) fn borrowed(&self) -> &[(Language, Borrowed)] {
        self.borrowed.get_or_init(|| {
            let Some(repository) = self.shared.repository.get() else { return Vec::new() };
            let (root, units) = (self.shared.root(), repository.inventory().units());
            let of =
                |&it: &Language| Some((it, it.ecosystem().borrowed(root, &units.packages(it))?));
            Language::ALL.iter().filter_map(of).collect()
        })
    }

    /// The pool of servers.
    pub fn manager(&self) -> &Manager {
        &self.shared.manager
    }

    /// A check of this checkout that answers a question, and waits for all that is due.
    pub fn check<'a>(&'a self, baseline: &'a Baseline) -> Result<Check<'a>, Error> {
        let (repository, catalog, deadline) =
            (self.shared.repository()?, &self.catalog, self.deadline);
        let (is_hurried, warnings, is_automatic) = Default::default();
        Ok(Check {
            baseline,
            repository,
            catalog,
            panel: self,
            deadline,
            is_hurried,
            warnings,
            is_automatic,
        })
    }

    /// An earlier deadline for a wait, which leaves a fifth of the remaining time for what follows.
    pub fn with_reserve(&self) -> Instant {
        with_reserve(self.deadline)
    }

    /// Adds a line to whatever the call answers, once.
    pub fn note(&self, note: impl Into<String>) {
        let (note, mut notes) = (note.into(), lock(&self.notes.0));
        if notes.len() < 8 && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// The session's lease on a server.
    pub fn lease(&self, launch: &Arc<Launch>) -> Arc<Lease> {
        let lease = self.leases.acquire(self.manager(), launch);
        lease.set_max_servers_in_workspace(self.catalog.max_servers());
        lease.set_idle_timeout(self.catalog.idle_timeout());
        lease
    }

    /// Starts a server. Where a primary one cannot start, another that takes `file` stands in.
    pub async fn server(&self, launch: &Arc<Launch>, file: Option<&Path>) -> Result<Server, Error> {
        self.one_server(launch, file, self.deadline).await
    }

    async fn one_server(
        &self,
        launch: &Arc<Launch>,
        file: Option<&Path>,
        deadline: Instant,
    ) -> Result<Server, Error> {
        let ticket = Ticket::new(self.purpose.priority());
        let take_up = async |lease: &Lease| {
            lease.server_for(&ticket, self.purpose.room_by(deadline), deadline).await
        };
        let (leases, key) = (&self.leases, PoolKey::of(launch));
        let chosen = leases.substitute(&key).unwrap_or_else(|| Arc::clone(launch));
        let lease = self.lease(&chosen);
        file.map_or(Ok(()), |file| self.note_choice(&lease, file))?;
        let failure = match take_up(&lease).await {
            Err(error) if cannot_start(&error) && !launch.linter => error,
            outcome => return outcome,
        };
        for other in file.map(|file| self.catalog.alternatives(file)).unwrap_or_default() {
            let other = Arc::new(other);
            if let Ok(server) = take_up(&self.lease(&other)).await {
                if other.id != launch.id {
                    self.note(format!("{} could not start, so {} answers.", launch.id, other.id));
                }
                leases.set_substitute(key, other);
                return Ok(server);
            }
        }
        Err(failure)
    }

    /// Starts a route's process, and has it look at the installed packages of each unit.
    pub async fn server_of(&self, route: &Route) -> Result<Server, Error> {
        self.server_by(route, self.deadline).await
    }

    pub(crate) async fn server_by(
        &self,
        route: &Route,
        deadline: Instant,
    ) -> Result<Server, Error> {
        let sample = route.files.iter().find(|path| route.launch.languages.id_of(path).is_some());
        let sample = sample.map(|path| path.as_path());
        // Each is held until the next is had, so that the pool does not take it for idle in between.
        let mut _held = None;
        for unit in route.units.iter().skip(1).filter(|unit| !unit.package_folders.is_empty()) {
            _held = Some(self.one_server(unit, sample, deadline).await?);
        }
        self.one_server(&route.launch, sample, deadline).await
    }
}

pub(crate) fn with_reserve(deadline: Instant) -> Instant {
    deadline - (deadline.saturating_duration_since(Instant::now()) / 5).min(Duration::from_secs(5))
}

/// Whether an error says that a server does not come up at all.
pub fn cannot_start(error: &Error) -> bool {
    match error {
        Error::BackingOff { last, .. } => cannot_start(last),
        other => matches!(other, Error::Start { .. }),
    }
}
