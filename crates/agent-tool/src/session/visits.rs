//! The checkouts in which a session works: its own, and any other whose files it names.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{Catalog, is_checkout};
use warden_check::Baseline;
use warden_judges::Background;
use warden_workspace::{checkout_of, uncommitted_in};

use crate::{Error, Session, SessionOptions, Warden, lock};
use warden_refactor::checkout::Files;

/// Past this many other checkouts, the one that was named longest ago is no longer followed.
const MAX_OTHERS: usize = 8;
/// A command that has just ended began no longer ago than this.
const COMMAND_LASTS: Duration = Duration::from_secs(600);
const GIT_LIMIT: Duration = Duration::from_secs(2);
/// A file under one of these is a dependency, though its installer may keep it in a git checkout.
const INSTALL_FOLDERS: [&str; 7] =
    ["node_modules", "site-packages", "Cellar", ".cargo", ".rustup", ".pyenv", ".nvm"];

/// One checkout, and the session's baseline there.
#[derive(Clone, Debug)]
pub(super) struct Visit {
    pub(super) files: Arc<Files>,
    pub(super) baseline: Arc<Baseline>,
    pub(super) background: Arc<Background>,
}

#[derive(Debug)]
pub(super) struct Visits {
    pub(super) own: Visit,
    /// The one that was named last comes last.
    others: Mutex<Vec<Visit>>,
}

impl Visit {
    fn new(warden: &Warden, options: &SessionOptions, root: &Path) -> Self {
        let (shared, id) = (&warden.0, options.durable.then_some(options.id.as_str()));
        let environment = options.environment.as_ref().unwrap_or(&shared.environment);
        let begin = || Baseline::new(&shared.folders.state, root, id, options.parent.as_deref());
        Self {
            files: shared.repositories.get(root, &shared.manager, environment),
            baseline: match id {
                Some(id) => shared.baselines.get_or(id, root, begin),
                None => Arc::new(begin()),
            },
            background: Arc::default(),
        }
    }
}

impl Visits {
    pub(super) fn new(warden: &Warden, options: &SessionOptions, root: &Path) -> Self {
        Self { own: Visit::new(warden, options, root), others: Mutex::default() }
    }

    /// Those that this process has made.
    pub(super) fn open(&self) -> Vec<Visit> {
        lock(&self.others).iter().chain([&self.own]).cloned().collect()
    }
}

impl Session {
    /// Call this after a command, with the paths in its text. It gives a line for the model, once, where
    /// one is in a checkout that the session does not follow, and a source there has just changed.
    pub async fn unfollowed_changes(&self, named: &[PathBuf]) -> Option<String> {
        let (own, deadline) = (&self.conversation.visits.own, Instant::now() + GIT_LIMIT);
        let mut tops = Vec::new();
        for path in named.iter().filter(|_| self.reports_edits()) {
            let file = if path.is_dir() { path.join(".git") } else { path.clone() };
            tops.extend(self.other_checkout(&file, deadline).await.filter(|it| !tops.contains(it)));
        }
        for top in tops {
            if own.baseline.other_checkouts(None, deadline).await.contains(&top) {
                continue;
            }
            let catalog = self.catalog_of(own).ok()?;
            let is_fresh = |path: &PathBuf| {
                let written = path.ancestors().find_map(|it| it.metadata().ok()?.modified().ok());
                written.is_some_and(|it| it.elapsed().unwrap_or_default() < COMMAND_LASTS)
            };
            let mut files = uncommitted_in(&top, self.environment(), deadline).await;
            files.retain(|path| catalog.is_source(path) && is_fresh(path));
            let mut news = Vec::from_iter(files.into_iter().min());
            let topic = |_: &PathBuf| format!("unfollowed {}", top.display());
            own.baseline.keep_news(&mut news, topic, deadline).await;
            if let Some(file) = news.pop() {
                return Some(format!(
                    "Not checked: the changes in another checkout, such as to {}. If they are yours, \
                     run `check` with that `file` and `since: \"HEAD\"`.",
                    crate::one_line(&file.to_string_lossy())
                ));
            }
        }
        None
    }

    /// Notes what the files of the session's own checkout hold.
    pub(crate) async fn start_baseline(&self) {
        self.take_baseline(&self.conversation.visits.own, self.options.is_late).await;
    }

    async fn take_baseline(&self, visit: &Visit, is_late: bool) {
        if !self.options.defer_baseline
            && let (Ok(catalog), Ok(repository)) =
                (self.catalog_of(visit), visit.files.repository())
        {
            visit.baseline.take(repository, &catalog, is_late).await;
        }
    }

    pub(super) fn catalog_of(&self, visit: &Visit) -> Result<Catalog, Error> {
        let is_own = visit.files.root == self.conversation.visits.own.files.root;
        let cwd = if is_own { self.cwd() } else { &visit.files.root };
        let extensions = self.options.guests.iter().flat_map(|it| it.extensions());
        Ok(self.warden.catalog(cwd, self.environment())?.with_further_code(extensions))
    }

    /// The visit to the checkout that holds a file. On the first one, its baseline is taken.
    pub(super) async fn visit_for(&self, file: &Path, deadline: Instant) -> Visit {
        let own = &self.conversation.visits.own;
        let Some(root) = self.other_checkout(file, deadline).await else { return own.clone() };
        own.baseline.other_checkouts(Some(&root), deadline).await;
        self.visit(&root).await
    }

    /// The session's own checkout where it has one, and the others that it has worked in.
    pub(super) async fn all_visits(&self, deadline: Instant) -> Vec<Visit> {
        let Visits { own, others } = &self.conversation.visits;
        let kept = own.baseline.other_checkouts(None, deadline).await;
        lock(others).retain(|visit| visit.files.root.is_dir());
        for root in kept {
            let is_due = {
                let others = lock(others);
                others.len() < MAX_OTHERS && others.iter().all(|visit| visit.files.root != root)
            };
            if is_due {
                self.visit(&root).await;
            }
        }
        let others = lock(others).clone();
        let own = Some(own.clone()).filter(|own| own.files.is_workspace() || others.is_empty());
        own.into_iter().chain(others).collect()
    }

    async fn visit(&self, root: &Path) -> Visit {
        let visit = {
            let mut others = lock(&self.conversation.visits.others);
            let known = others.extract_if(.., |visit| visit.files.root == root).next();
            let visit = known.unwrap_or_else(|| Visit::new(&self.warden, &self.options, root));
            others.push(visit.clone());
            let excess = others.len().saturating_sub(MAX_OTHERS);
            others.drain(..excess);
            visit
        };
        self.take_baseline(&visit, false).await;
        visit
    }

    /// The checkout of a file, where that is not the session's. A submodule and a linked folder
    /// are part of the checkout that follows them; a nested worktree is not.
    async fn other_checkout(&self, file: &Path, deadline: Instant) -> Option<PathBuf> {
        let own = &self.conversation.visits.own.files;
        let top = match file.strip_prefix(&own.root) {
            _ if !own.is_workspace() => return checkout_of(file, self.environment()),
            Ok(_) => file
                .ancestors()
                .take_while(|it| *it != own.root)
                .find(|it| is_checkout(it))?
                .to_owned(),
            Err(_) => checkout_of(file, self.environment()).filter(|top| is_checkout(top))?,
        };
        let inventory = own.repository().ok()?.inventory();
        inventory.refresh(deadline).await.ok()?;
        let is_installed = file.iter().any(|part| INSTALL_FOLDERS.iter().any(|name| part == *name));
        let is_followed = inventory.owns(file) || inventory.owns(file.parent()?);
        (!is_installed && !is_followed).then_some(top)
    }
}
