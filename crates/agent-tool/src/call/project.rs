//! Which servers a project has, where no file says so.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use warden_catalog::{Dependents, Launch};

use super::{Call, Route};
use crate::Error;

/// Without a project marker, a search starts servers for this many languages at most.
const MAX_GUESSED_SERVERS: usize = 4;

impl Call<'_> {
    /// The primary servers that a question about the whole project goes to, each with a file that it
    /// takes: those that the session holds, and those whose root marker is in the working directory.
    pub(crate) async fn project_routes(&self) -> Result<Vec<Route>, Error> {
        let watch = self.watch().await?;
        let leased = self.session.conversation.leases.all();
        let mut known: Vec<_> = leased.iter().map(|lease| Arc::clone(lease.launch())).collect();
        known.extend(self.catalog.project_servers().into_iter().map(Arc::new));
        known.retain(|launch| !launch.linter);

        // A file for each server, by which the configuration of the moment is asked again.
        let sources = watch
            .files(|path| path.starts_with(self.session.cwd()) && self.catalog.is_source(path));
        let sources: Vec<_> = sources.iter().map(|(path, _)| path).collect();
        let sample = |launch: &Arc<Launch>| {
            let kinds = by_kind(sources.iter().filter(|path| launch.serves(path)).copied());
            // A file of a nested project would lead to another process.
            let is_ours = |path: &&PathBuf| {
                self.catalog.select_primary(path).primary.is_ok_and(|it| it.root == launch.root)
            };
            kinds.iter().flat_map(|files| spread(files)).find(is_ours)
        };
        let mut routes = self.route(known.iter().filter_map(sample).cloned()).served;
        routes.retain(|route| !route.launch.linter);
        if routes.iter().any(|route| route.launch.behaviour.dependents != Dependents::None) {
            return Ok(routes);
        }

        let kinds = by_kind(sources.iter().copied());
        let mut guessed =
            self.route(kinds.iter().filter_map(|files| spread(files).next()).cloned()).served;
        guessed.retain(|route| {
            !route.launch.linter && route.launch.behaviour.dependents != Dependents::None
        });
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
