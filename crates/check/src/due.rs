//! The files that are to be read: those that a change is predicted to break, or all that it can reach.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::files_extended_by;
use warden_scope::{Change, Dependent, Family, Index, is_contained};
use warden_workspace::{Content, Edit, Edits, Unit};

use crate::{Cause, Check, Due, Error, Group, View, blocking};

/// A hook waits this long for the rings beyond the first, which most changes have few of.
const FAR_RINGS_WAIT: Duration = Duration::from_millis(30);
const PROSE: [&str; 4] = ["md", "mdx", "rst", "adoc"];
/// What C includes beside headers, and no index holds. Such a piece may include another.
const C_PIECES: [&str; 6] = ["def", "inc", "inl", "ipp", "tbl", "tcc"];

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
    /// Whether only a server can say if the lines that matter are built. Go leaves out whole files,
    /// which its compiler's list shows.
    pub(crate) fn may_be_inactive(&self) -> bool {
        self.conditional && matches!(Family::of_name(&self.path), Some(Family::Rust | Family::C))
    }
}

/// The changed sources among some edits, deleted ones too.
pub(crate) fn changed<'a>(edits: &'a Edits, view: &'a View) -> impl Iterator<Item = Due> + 'a {
    let is_source =
        |(path, edit): &(&PathBuf, &Edit)| !edit.ignored && view.is_source(path) && !is_link(edit);
    edits.iter().filter(is_source).map(|(path, edit)| {
        let text = || edit.new.text().unwrap_or_default();
        let conditional = match Family::of_name(path) {
            Some(Family::Rust) => text().split("cfg(").skip(1).any(|it| !it.starts_with("test)")),
            Some(Family::C) => text().contains("#if"),
            _ => false,
        };
        Due { conditional, ..Due::new(path.clone(), Cause::Changed) }
    })
}

fn is_link(edit: &Edit) -> bool {
    [&edit.old, &edit.new].iter().any(|it| matches!(it, Content::Link(_)))
}

/// No source names it, but a compiler's flags may.
fn is_unread_header(path: &Path, edit: &Edit) -> bool {
    edit.ignored && edit.old == Content::Unknown && has_extension(path, &["h", "hh", "hpp", "hxx"])
}

/// The name by which other files refer to this one.
pub fn module_name(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.trim_start_matches('.').split('.').next()?;
    if matches!(stem, "index" | "__init__" | "mod") {
        path.parent()?.file_name()?.to_str()
    } else {
        Some(stem)
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
}

impl Check<'_> {
    pub(crate) async fn predict(&self, edits: &Edits, rings: Rings) -> Result<Prediction, Error> {
        let mut groups: FxHashMap<Group, Vec<(Change, bool)>> = FxHashMap::default();
        for (path, edit) in edits.iter().filter(|(_, edit)| !is_link(edit)) {
            let by_kind = has_extension(path, &["json"]).then(|| Family::Script.into());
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
            let is_compiled = matches!(group.family(), Family::Rust | Family::Go);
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
        let (mut compiled, mut included) = (Vec::<&Unit>::new(), Vec::new());
        let packaged = [Family::Python, Family::Script].into_iter().filter(|_| has_new_packages);
        reach.groups.extend(packaged.map(Group::from));
        reach.files.extend(changed(edits, view).map(|due| due.path));
        for (path, edit) in edits {
            let group = self.panel.group_of(path).filter(|_| !is_link(edit));
            let is_known = group.as_ref().is_some_and(|group| reach.groups.contains(group));
            if group.is_some() && (is_known || self.is_contained(path, edit).await?) {
                continue;
            }
            let others = FAMILIES.into_iter().filter(|family| may_read(*family, path, edit, view));
            for group in group.into_iter().chain(others.map(Group::from)) {
                match (group.family(), units.compiling(path)) {
                    (Family::Rust | Family::Go, Some(unit)) => compiled.push(unit),
                    (Family::C, _) if !is_link(edit) && !is_unread_header(path, edit) => {
                        included.push(path.clone())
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
        if !included.is_empty()
            && !inventory.files(|it| Family::of_name(it) == Some(Family::C)).is_empty()
        {
            let group = Family::C.into();
            let pieces = inventory.files(|it| has_extension(it, &C_PIECES));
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

/// The languages whose builds read files of other kinds.
const FAMILIES: [Family; 5] = [Family::Python, Family::Script, Family::Rust, Family::Go, Family::C];

/// Whether the build of a language may read a file that is none of its sources.
pub(crate) fn may_read(family: Family, path: &Path, edit: &Edit, view: &View) -> bool {
    let (own, is_gone) = (Family::of_name(path), edit.new == Content::Absent);
    let extends_it = |config: &PathBuf| files_extended_by(config).contains(path);
    let is_config =
        |it: &Path| it.ends_with("pyrightconfig.json") || it.ends_with("pyproject.toml");
    let has_build_script = || {
        path.ancestors().any(|it| it.join("build.rs").is_file() && it.join("Cargo.toml").is_file())
    };
    match family {
        _ if is_link(edit) => true,
        _ if own == Some(family) => false,
        Family::Python if has_extension(path, &["json"]) => {
            is_config(path)
                || (!edit.ignored && view.inventory.files(is_config).iter().any(extends_it))
        }
        Family::Python => has_extension(path, &["toml", "cfg", "ini", "typed"]),
        Family::Script => {
            has_extension(path, &["json", "jsonc", "html"]) || (is_gone && own.is_none())
        }
        // Macros, build scripts and `go:embed` can read any file, and these compilers know which.
        Family::Rust | Family::Go | Family::C
            if !is_gone && (edit.ignored || has_extension(path, &PROSE)) =>
        {
            false
        }
        Family::Rust => own.is_none() || has_build_script(),
        Family::Go => own.is_none() || own == Some(Family::C) || is_gone,
        _ => own.is_none(),
    }
}

/// The C files that name one of these, and those that name them in turn.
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
    found.retain(|path| Family::of_name(path).is_some());
    found
}
