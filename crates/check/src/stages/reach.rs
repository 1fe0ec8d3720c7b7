//! Second stage: the files that the changes can break, in any unit and of any kind.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::has_types_checked;
use warden_scope::{Change, Dependent, Family, Index, Reach};
use warden_workspace::{Edit, Edits, Inventory, Text, Unit};

use super::embedded;
use super::settings::{self, Installs};
use crate::baseline::Batch;
use crate::{Cause, Check, Due, Error, Group, Pace};

/// A hook waits this long for the further rings, which most changes have few of.
const FAR_RINGS_WAIT: Duration = Duration::from_millis(30);

/// The search for a change's further rings, which can take seconds.
#[derive(Debug)]
pub(crate) struct FarSearch {
    group: Group,
    changes: Vec<Change>,
    inputs: bool,
    /// The files that are on the agenda already.
    pub(crate) near: FxHashSet<PathBuf>,
}

/// One batch for each group of files that changed, one for each change of the settings, and one
/// for embedded files.
pub(crate) async fn follow(
    check: &Check<'_>,
    edits: &Edits,
    installs: &Installs<'_>,
) -> Result<Vec<Batch>, Error> {
    let mut batches = settings::follow_installs(check, installs).await?;
    batches.extend(embedded::follow(check, edits).await?);
    let mut groups: FxHashMap<Option<Group>, Vec<(&PathBuf, &Edit)>> = FxHashMap::default();
    for (path, edit) in edits {
        let is_data = path.extension().is_some_and(|it| it == "json");
        let group = match settings::follow(check, path, edit, installs).await? {
            Some(batch) => {
                batches.push(batch);
                Family::of_name(path).map(Group::from)
            }
            None if is_data => Some(Family::Script.into()),
            None => check.panel.group_of(path),
        };
        groups.entry(group).or_default().push((path, edit));
    }
    for (group, edits) in groups {
        let is_judged = |(path, edit): &&(&PathBuf, &Edit)| {
            let is_source =
                (group.is_some() && !check.is_included_part(path)) || check.catalog.is_source(path);
            is_source && !edit.ignored && edit.new != Text::Unknown
        };
        let changed = edits.iter().filter(is_judged).map(|(path, _)| (*path).clone());
        let mut batch = Batch {
            causes: edits.iter().map(|(path, _)| (*path).clone()).collect(),
            due: changed.map(|path| Due::new(path, Cause::Changed, 0)).collect(),
            ..Batch::default()
        };
        if let Some(group) = &group {
            let (reach, far) = search(check, group, &edits).await?;
            batch.far.extend(far);
            batch.add_reach(reach, check.repository.inventory());
        }
        batches.push(batch);
    }
    Ok(batches)
}

async fn search(
    check: &Check<'_>,
    group: &Group,
    edits: &[(&PathBuf, &Edit)],
) -> Result<(Reach, Option<Arc<FarSearch>>), Error> {
    let change = |(path, edit): &(&PathBuf, &Edit)| {
        // With no old text everything in a file counts as changed, so a build's output need not be parsed.
        let is_unparsed = edit.new == Text::Unknown || (edit.ignored && edit.old.known().is_none());
        let new = if is_unparsed { Some("".into()) } else { edit.new.known().cloned() };
        let old = edit.old.known().cloned().filter(|_| !is_unparsed);
        let is_gone_unseen = old.is_none() && new.is_none();
        Change { path: (*path).clone(), old: old.or(is_gone_unseen.then(|| "".into())), new }
    };
    let (changes, limit): (Vec<_>, _) = (edits.iter().map(change).collect(), check.search_limit());
    let inputs = edits.iter().any(|(_, edit)| edit.ignored);
    // A compiler judges whole units, so it needs no further rings.
    let is_compiled = matches!(group.family(), Family::Rust | Family::Go);
    let (is_hurried, own_group) = (check.pace == Pace::Near, group.clone());
    let search = move |index: &mut Index| {
        if !is_compiled && !is_hurried {
            return (index.dependents(&changes, limit), None);
        }
        let mut near = index.nearest_dependents(&changes, limit);
        if near.complete || Instant::now() >= limit {
            return (near, None);
        }
        near.complete = true;
        match (!is_compiled).then(|| index.dependents(&changes, Instant::now() + FAR_RINGS_WAIT)) {
            None => (near, None),
            Some(all) if all.complete => (all, None),
            Some(_) => {
                let known = near.files.iter().map(|file| file.path.clone()).collect();
                (near, Some(Arc::new(FarSearch { group: own_group, changes, inputs, near: known })))
            }
        }
    };
    check.repository.search_with(group, inputs, search).await
}

pub(crate) async fn search_far(
    check: &Check<'_>,
    searches: Vec<Arc<FarSearch>>,
) -> Result<Vec<(Arc<FarSearch>, Reach)>, Error> {
    let mut found = Vec::new();
    for search in searches {
        let (own, limit) = (Arc::clone(&search), check.search_limit());
        let all = move |index: &mut Index| index.dependents(&own.changes, limit);
        let reach = check.repository.search_with(&search.group, search.inputs, all).await?;
        found.push((search, reach));
    }
    Ok(found)
}

impl Batch {
    /// Adds the files that a search found. A Rust or Go file counts only where its unit builds on
    /// a changed one, and each such unit is judged whole, since its compiler finds what no name
    /// leads to.
    pub(crate) fn add_reach(&mut self, reach: Reach, inventory: &Inventory) {
        let units = inventory.units();
        let changed: Vec<_> = self.causes.iter().filter_map(|path| units.compiling(path)).collect();
        let reached = match reach.surface_changed {
            true => units.with_users(changed.iter().copied()),
            false => changed.clone(),
        };
        let is_reached = |path: &Path| {
            let is_among = |unit: &Unit| reached.iter().any(|it| std::ptr::eq(*it, unit));
            changed.is_empty() || units.compiling(path).is_none_or(is_among)
        };
        let due = |Dependent { path, ring, lines, conditional, remote, .. }| {
            let conditional = conditional || is_passed_over_by_go(&path, units.compiling(&path));
            Due { lines, conditional, remote, ..Due::new(path, Cause::Reached, ring) }
        };
        let files =
            reach.files.into_iter().filter(|it| inventory.owns(&it.path) && is_reached(&it.path));
        for file in files {
            match &embedded::includers_of_part(&file.path, inventory)[..] {
                [] => self.due.push(due(file)),
                all => self
                    .due
                    .extend(all.iter().map(|it| Due::new(it.clone(), Cause::Reached, file.ring))),
            }
        }
        let by_file = reach.dangling.chunk_by(|a, b| a.path == b.path);
        let unchecked = by_file.filter(|all| !has_types_checked(&all[0].path));
        let dangling: FxHashMap<_, _> = unchecked.map(|all| (&all[0].path, all)).collect();
        for due in &mut self.due {
            let own = dangling.get(&due.path).copied().unwrap_or_default();
            due.dangling.extend(own.iter().map(|it| it.name.clone()));
        }
        self.due.extend(samples(reached));
        self.names.extend(reach.names);
        self.cut_short |= !reach.complete;
    }
}

pub(crate) fn samples(units: Vec<&Unit>) -> impl Iterator<Item = Due> {
    let files = units.into_iter().filter_map(|unit| unit.sample.clone());
    files.map(|path| Due::new(path, Cause::Sample, 1))
}

/// Go builds nothing under `testdata`, or under a name that starts with `_` or a dot.
fn is_passed_over_by_go(path: &Path, unit: Option<&Unit>) -> bool {
    let below = unit.and_then(|unit| path.strip_prefix(&unit.root).ok()).unwrap_or(Path::new(""));
    let mut names = below.iter().filter_map(|name| name.to_str());
    Family::of_name(path) == Some(Family::Go)
        && names.any(|name| name == "testdata" || name.starts_with(['_', '.']))
}
