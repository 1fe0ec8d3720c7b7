//! Which servers a project has, where no file says so.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_catalog::{Dependents, Launch};
use warden_check::Baseline;
use warden_judges::{Linters, Route};

use super::Checkout;
use crate::Error;

/// Without a project marker, a search starts servers for this many languages at most.
const MAX_GUESSED_SERVERS: usize = 4;

impl Checkout {
    /// Starts the servers of the project, and has the compilers among them read it before an edit.
    pub async fn warm_project(&self, baseline: &Baseline) -> Result<(), Error> {
        let mut routes = self.project_routes().await?;
        // Nobody has asked about this project's code yet, so none of it is run without trust.
        routes.retain(|route| self.catalog.is_trusted() || !route.launch.builds_project);
        self.warm(baseline, &Vec::from_iter(routes.into_iter().flat_map(|route| route.files))).await
    }

    /// The same for the servers of these files.
    pub async fn warm(&self, baseline: &Baseline, files: &[PathBuf]) -> Result<(), Error> {
        let check = self.check(baseline)?;
        self.start(files);
        Ok(check.study(files, true).await?)
    }

    /// One of the project's files for each extension.
    pub async fn file_of_each_kind(&self) -> Result<Vec<PathBuf>, Error> {
        let inventory = self.repository().await?.inventory();
        let kinds = RefCell::new(HashSet::<OsString>::new());
        let is_first = |path: &Path| {
            let mut kinds = kinds.borrow_mut();
            path.extension().is_some_and(|kind| !kinds.contains(kind) && kinds.insert(kind.into()))
        };
        Ok(inventory.files(is_first))
    }

    /// The primary servers that a question about the whole project goes to, each with a file that it
    /// takes: those that the session holds, and those whose root marker is in the working directory.
    pub async fn project_routes(&self) -> Result<Vec<Route>, Error> {
        let inventory = self.repository().await?.inventory();
        let leased = self.leases.all();
        let mut known: Vec<_> = leased.iter().map(|lease| Arc::clone(lease.launch())).collect();
        known.extend(self.catalog.project_servers().into_iter().map(Arc::new));
        known.retain(|launch| !launch.linter);

        // A file for each server, by which the configuration of the moment is asked again.
        let sources = inventory
            .files(|path| path.starts_with(self.catalog.cwd()) && self.catalog.is_source(path));
        let primary_only = |path: &PathBuf| (path.clone(), Linters::Not);
        let sample = |launch: &Arc<Launch>| {
            let kinds = by_kind(sources.iter().filter(|path| launch.serves(path)));
            // A file of a nested project would lead to another process.
            let is_ours = |path: &&PathBuf| {
                let is_at_root = |it: Arc<Launch>| {
                    it.root == launch.root || it.shared_root.as_ref() == Some(&launch.root)
                };
                self.primary(path).is_ok_and(is_at_root)
            };
            kinds.iter().flat_map(|files| spread(files)).find(is_ours)
        };
        let mut routes = self.route(known.iter().filter_map(sample).map(primary_only)).served;
        if routes.iter().any(|route| route.launch.behaviour.dependents != Dependents::None) {
            return Ok(routes);
        }

        let kinds = by_kind(sources.iter());
        let mut guessed = self
            .route(kinds.iter().filter_map(|files| spread(files).next()).map(primary_only))
            .served;
        guessed.retain(|route| route.launch.behaviour.dependents != Dependents::None);
        routes.extend(guessed.into_iter().take(MAX_GUESSED_SERVERS));
        Ok(routes)
    }
}

/// Files by extension, the most common first.
fn by_kind<'a>(files: impl Iterator<Item = &'a PathBuf>) -> Vec<Vec<&'a PathBuf>> {
    let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    files.for_each(|path| kinds.entry(path.extension()).or_default().push(path));
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by_key(|files| std::cmp::Reverse(files.len()));
    kinds
}

/// A few of some sorted files, from the middle on: at the ends lie scripts that belong to no project.
fn spread<'a>(files: &[&'a PathBuf]) -> impl Iterator<Item = &'a PathBuf> {
    let (before, after) = files.split_at(files.len() / 2);
    after.iter().chain(before).step_by(files.len().div_ceil(32).max(1)).copied()
}
