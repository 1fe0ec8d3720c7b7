//! The files that are to be read: those that a change is predicted to break, or all that it can reach.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::{Build, Language, has_extension};
use warden_scope::{Change, Dependent, Index, is_contained};
use warden_workspace::{Content, Edit, Edits, Unit};

use crate::view::is_link;
use crate::{Cause, Check, Due, Error, Group, View, blocking};

/// A hook waits this long for the rings beyond the first, which most changes have few of.
const FAR_RINGS_WAIT: Duration = Duration::from_millis(30);

/// How far a prediction goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rings {
    Nearest,
    /// All, unless a compiler follows, which finds what no name leads to.
    All,
    /// All, for the files that no compiler reads.
    Unread,
}

/// The files whose text shows that some changes may break them.
#[derive(Default)]
pub(crate) struct Prediction {
    /// The nearest first.
    pub(crate) files: Vec<Dependent>,
    /// The changed declarations.
    pub(crate) names: Vec<String>,
    /// The groups in which something changed that other files can see.
    pub(crate) groups: Vec<Group>,
    /// Whether the search ran out of time.
    pub(crate) is_cut_short: bool,
}

/// The sources of the units that some changes can reach.
#[derive(Default)]
pub(crate) struct Reach {
    pub(crate) files: BTreeSet<PathBuf>,
    /// The groups that are reached in all their units.
    pub(crate) groups: FxHashSet<Group>,
    /// The roots of the units that are reached in the other groups.
    pub(crate) units: BTreeSet<PathBuf>,
}

/// Each file once, by its first cause.
pub(crate) fn distinct(all: impl IntoIterator<Item = Due>) -> Vec<Due> {
    let mut seen = FxHashSet::default();
    all.into_iter().filter(|due| seen.insert(due.path.clone())).collect()
}

impl From<Dependent> for Due {
    fn from(Dependent { path, lines, conditional, .. }: Dependent) -> Self {
        Self { path, cause: Cause::Predicted, lines, conditional }
    }
}

impl Due {
    /// Whether only a server can say if the lines that matter are built. Where a build leaves out
    /// whole files alone, the compiler's list shows that.
    pub(crate) fn may_be_inactive(&self) -> bool {
        self.conditional && switches_of(&self.path).is_some()
    }
}

/// The changed sources among some edits, deleted ones too.
pub(crate) fn changed<'a>(edits: &'a Edits, view: &'a View) -> impl Iterator<Item = Due> + 'a {
    let is_source =
        |(path, edit): &(&PathBuf, &Edit)| !edit.ignored && view.is_source(path) && !is_link(edit);
    edits.iter().filter(is_source).map(|(path, edit)| {
        let conditional =
            switches_of(path).is_some_and(|has| has(&edit.new.text().unwrap_or_default()));
        Due { conditional, ..Due::new(path.clone(), Cause::Changed) }
    })
}

fn switches_of(path: &Path) -> Option<fn(&str) -> bool> {
    Language::of_name(path)?.facts().has_switches
}

impl Check<'_> {
    pub(crate) async fn predict(&self, edits: &Edits, rings: Rings) -> Result<Prediction, Error> {
        let mut groups: FxHashMap<Group, Vec<(Change, bool)>> = FxHashMap::default();
        for (path, edit) in edits.iter().filter(|(_, edit)| !is_link(edit)) {
            let by_kind = Language::importing(path)
                .filter(|_| Language::of_name(path).is_none())
                .map(Group::from);
            let Some(group) = by_kind.or_else(|| self.panel.group_of(path)) else { continue };
            // With no old text all of a file counts as changed, so a build's output need not be parsed.
            let (old, new) = match (edit.old.text(), edit.new.text()) {
                (None, None) if edit.new == Content::Absent => (Some("".into()), None),
                (None, new) if edit.ignored || new.is_none() => (None, Some("".into())),
                texts => texts,
            };
            groups
                .entry(group)
                .or_default()
                .push((Change { path: path.clone(), old, new }, edit.ignored));
        }
        let (mut all, limit) = (Prediction::default(), self.search_limit());
        for (group, changes) in groups {
            let (changes, ignored): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
            let is_compiled = group.build() == Build::Units;
            let search = move |index: &mut Index| {
                if rings == Rings::Unread || (rings == Rings::All && !is_compiled) {
                    let reach = index.dependents(&changes, limit);
                    return (!reach.complete, reach);
                }
                let near = index.nearest_dependents(&changes, limit);
                let has_more = !near.complete && !is_compiled;
                let all =
                    has_more.then(|| index.dependents(&changes, Instant::now() + FAR_RINGS_WAIT));
                (Instant::now() >= limit, all.filter(|all| all.complete).unwrap_or(near))
            };
            let (is_late, reach) =
                self.repository.search_with(&group, ignored.contains(&true), search).await?;
            all.files.extend(
                reach.files.into_iter().filter(|it| self.repository.inventory().owns(&it.path)),
            );
            all.names.extend(reach.names);
            all.groups.extend(reach.surface_changed.then_some(group));
            all.is_cut_short |= is_late;
        }
        all.files.sort_by_key(|it| it.ring);
        Ok(all)
    }

    /// One file of each crate or module that builds on a changed one, by which its server is found.
    pub(crate) fn samples<'a>(&self, changed: impl Iterator<Item = &'a PathBuf>) -> Vec<Due> {
        let units = self.repository.inventory().units();
        let users = units.with_users(changed.filter_map(|path| units.compiling(path)));
        users
            .into_iter()
            .filter_map(|unit| Some(Due::new(unit.sample.clone()?, Cause::InUnit)))
            .collect()
    }

    /// Where the edges between units are not known, all units are reached.
    pub(crate) async fn reach(
        &self,
        edits: &Edits,
        view: &View,
        has_new_packages: bool,
    ) -> Result<Reach, Error> {
        let (inventory, mut reach) = (&view.inventory, Reach::default());
        let units = inventory.units();
        let (mut compiled, mut included) = (Vec::<&Unit>::new(), FxHashMap::<_, Vec<_>>::default());
        let packaged =
            Language::ALL.iter().copied().filter(|it| has_new_packages && it.facts().has_packages);
        reach.groups.extend(packaged.map(Group::from));
        reach.files.extend(changed(edits, view).map(|due| due.path));
        for (path, edit) in edits {
            let group = self.panel.group_of(path).filter(|_| !is_link(edit));
            let is_known = group.as_ref().is_some_and(|group| reach.groups.contains(group));
            if group.is_some() && (is_known || self.is_contained(path, edit).await?) {
                continue;
            }
            let others = Language::ALL
                .iter()
                .copied()
                .filter(|it| view.may_read(*it, path, edit) == Some(true));
            for group in group.into_iter().chain(others.map(Group::from)) {
                // No source names a header that was withheld, but a compiler's flags may.
                let is_withheld = edit.ignored && edit.old == Content::Unknown;
                match (group.build(), units.compiling(path)) {
                    (Build::Units, Some(unit)) => compiled.push(unit),
                    (Build::Includes { headers, .. }, _)
                        if !(is_link(edit) || (is_withheld && has_extension(path, headers))) =>
                    {
                        included.entry(group).or_default().push(path.clone())
                    }
                    _ => _ = reach.groups.insert(group),
                }
            }
            if !edit.ignored && self.catalog.is_project_file(path) {
                reach.files.extend(self.panel.configured_by(path));
            }
        }
        let reached = units.with_users(compiled);
        let is_in_unit = |path: &Path| {
            units
                .compiling(path)
                .is_some_and(|it| reached.iter().any(|unit| std::ptr::eq(*unit, it)))
        };
        reach.files.extend(inventory.files(|path| !reached.is_empty() && is_in_unit(path)));
        reach.units.extend(reached.iter().map(|unit| unit.root.clone()));
        for group in &reach.groups {
            reach.files.extend(self.repository.members(group, Path::new("")));
        }
        for (group, included) in included {
            let Build::Includes { pieces, .. } = group.build() else { continue };
            if inventory.files(|it| Language::of_name(it) == group.language()).is_empty() {
                continue;
            }
            let pieces = inventory.files(|it| has_extension(it, pieces));
            let includers =
                self.repository.search(&group, move |index| includers(index, included, &pieces));
            reach.files.extend(includers.await?.into_iter().filter(|path| inventory.owns(path)));
        }
        Ok(reach)
    }

    async fn is_contained(&self, path: &Path, edit: &Edit) -> Result<bool, Error> {
        let Some((old, new)) = edit.old.text().zip(edit.new.text()) else { return Ok(false) };
        let (path, limit) = (path.to_owned(), self.search_limit());
        blocking(move || is_contained(&path, &old, &new, limit)).await
    }

    /// A search leaves the judges a fifth of the time.
    pub(crate) fn search_limit(&self) -> Instant {
        let left = self.deadline.saturating_duration_since(tokio::time::Instant::now());
        Instant::now() + left - (left / 5).min(Duration::from_secs(5))
    }
}

/// The files that name one of these, and those that name them in turn.
fn includers(
    index: &mut Index,
    mut waiting: Vec<PathBuf>,
    pieces: &[PathBuf],
) -> BTreeSet<PathBuf> {
    let (mut found, mut by_word) = (BTreeSet::new(), BTreeMap::new());
    while let Some(path) = waiting.pop() {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let word =
            name.split(|it: char| !it.is_alphanumeric() && it != '_').find(|it| !it.is_empty());
        let holders = by_word
            .entry(word.unwrap_or_default().to_owned())
            .or_insert_with_key(|it| index.files_with(it));
        let names_it = |it: &&PathBuf| {
            !found.contains(*it) && warden_files::read_source(it).is_ok_and(|it| it.contains(&name))
        };
        let new: Vec<_> = holders.iter().chain(pieces).filter(names_it).cloned().collect();
        found.extend(new.iter().cloned());
        waiting.extend(new);
    }
    found.retain(|path| Language::of_name(path).is_some());
    found
}
