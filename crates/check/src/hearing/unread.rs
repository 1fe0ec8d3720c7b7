//! Why no judge read a file, and whether that matters.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::{Language, LeftOut, module_name};
use warden_files::read_source;
use warden_workspace::{Content, Edits};

use super::Hearing;
use super::both_trees::{Age, Heard};
use crate::coverage::{Unread, read_files};
use crate::due::Rings;
use crate::{Basis, Cause, Due, Error, Group, Reason, Role, Round};

/// So much is searched of a file that is too large to parse. What follows may hold anything.
const MAX_SEARCHED_BYTES: u64 = 256 << 20;

/// What the text of the files shows of who can reach the session's changes.
pub(super) struct Exposure {
    files: FxHashSet<PathBuf>,
    /// The groups in which something changed that other files can see.
    groups: Vec<Group>,
    /// The names of the changed modules and declarations.
    words: Vec<String>,
    /// Those of the declarations alone.
    names: Vec<String>,
    is_cut_short: bool,
}

impl Exposure {
    pub(super) fn has(&self, due: &Due) -> bool {
        due.cause != Cause::InUnit || self.is_cut_short || self.files.contains(&due.path)
    }

    /// For a file that no index holds, or whose imports lead nowhere. Leaving out the zeros makes ASCII of UTF-16.
    fn is_named_in(&self, path: &Path, words: &[String]) -> bool {
        let mut bytes = Vec::new();
        let size =
            File::open(path).and_then(|file| file.take(MAX_SEARCHED_BYTES).read_to_end(&mut bytes));
        bytes.retain(|&byte| byte != 0);
        let holds = |word: &String| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
        self.groups.iter().any(|group| group.has(path))
            && (!size.is_ok_and(|size| (size as u64) < MAX_SEARCHED_BYTES)
                || words.iter().any(holds))
    }
}

impl Hearing<'_> {
    pub(super) async fn exposure(&self) -> Result<Exposure, Error> {
        let (check, edits) = (&self.check, &self.view.edits);
        let found = check.predict(edits, Rings::Unread).await?;
        let mut files: FxHashSet<_> =
            found.files.into_iter().filter(|it| !it.remote).map(|it| it.path).collect();
        let is_setting =
            |path: &&PathBuf| check.catalog.is_project_file(path) && !is_manifest(path);
        files.extend(
            edits.keys().filter(is_setting).flat_map(|path| check.panel.configured_by(path)),
        );
        let modules = edits
            .keys()
            .filter(|path| found.groups.iter().any(|it| it.has(path)))
            .filter_map(|it| module_name(it));
        let names = found.names.iter().filter_map(|name| name.rsplit('.').next());
        let words = modules.chain(names.clone()).map(str::to_owned).collect();
        let names = names.map(str::to_owned).collect();
        Ok(Exposure { files, groups: found.groups, words, names, is_cut_short: found.is_cut_short })
    }

    /// The due files that no judge read. It adds to `due` those that a sparse checkout leaves out.
    pub(super) async fn unread(
        &self,
        due: &mut Vec<Due>,
        heard: &[Heard],
        mut exposure: Option<Exposure>,
    ) -> Result<FxHashMap<PathBuf, Unread>, Error> {
        let (view, panel) = (&self.view, self.check.panel);
        let opinions: Vec<_> = heard.iter().map(|it| (it.role, &it.opinion)).collect();
        let (read, cut_off) = (read_files(&opinions), self.cut_off(heard));
        let full = || heard.iter().filter(|it| it.role == Role::Full);
        let is_input = |path: &PathBuf| {
            (view.is_setting(path) && !read.is_empty())
                || heard.iter().any(|it| it.opinion.problems.contains_key(path))
        };
        let mut unread = FxHashMap::default();
        for due in due.iter() {
            let path = &due.path;
            let is_served =
                || full().any(|it| it.round == Round::Servers && it.opinion.read.contains(path));
            let is_doubted = due.may_be_inactive() && due.cause == Cause::Predicted && !is_served();
            if read.contains(path) && !cut_off.contains(path) && !is_doubted {
                continue;
            }
            let is_left = full().any(|it| {
                it.asked.contains(path)
                    && !it.opinion.has_answered(path)
                    && !it.opinion.gaps.is_empty()
            });
            // A hurried word leaves these to the last, whose build may not be misled.
            let misled = panel.why_misled(path);
            let is_left =
                is_left || (self.basis == Basis::Near && self.check.is_hurried && misled.is_some());
            let is_passed_over = full().any(|it| {
                it.asked.contains(path)
                    && (it.round == Round::Servers || super::left_out_of(path) == LeftOut::Nobody)
            }) || read.contains(path);
            let reason = match read_source(path) {
                Err(error) => Reason::Unreadable(error.to_string()),
                Ok(_) if cut_off.contains(path) => Reason::UnresolvedImport,
                Ok(_) if is_left && !read.contains(path) => {
                    unread.insert(path.clone(), Unread::Left);
                    continue;
                }
                Ok(_) if let Some(why) = misled.filter(|_| is_passed_over) => Reason::Misled(why),
                Ok(_) => panel
                    .no_server(path)
                    .filter(|_| !is_passed_over)
                    .map_or(Reason::OutsideBuild, Reason::NoServer),
            };
            if due.cause == Cause::InUnit && exposure.is_none() {
                exposure = Some(self.exposure().await?);
            }
            let is_exposed = exposure.as_ref().is_none_or(|it| {
                it.has(due)
                    || match reason {
                        Reason::Unreadable(_) => it.is_named_in(path, &it.words),
                        Reason::UnresolvedImport => it.is_named_in(path, &it.names),
                        _ => false,
                    }
            });
            let kind = match (is_exposed, view.is_code(path)) {
                (false, true) => Unread::Unrelated,
                (_, false) if !is_exposed || is_input(path) => Unread::Input,
                (_, false) => Unread::NotCode(reason),
                (true, true) => Unread::Exposed(reason),
            };
            unread.insert(path.clone(), kind);
        }
        if self.basis == Basis::Whole && !due.is_empty() && view.inventory.is_sparse() {
            let Exposure { groups, words, .. } = self.exposure().await?;
            for path in view.inventory.left_out_with(&words, self.check.deadline).await {
                if groups.iter().any(|group| group.has(&path)) {
                    unread.insert(path.clone(), Unread::Exposed(Reason::NotCheckedOut));
                    due.push(Due::new(path, Cause::Predicted));
                }
            }
        }
        Ok(unread)
    }

    /// The unchanged files whose import of a changed module has never resolved, so that no judge
    /// can see what the change did to them.
    fn cut_off(&self, heard: &[Heard]) -> FxHashSet<PathBuf> {
        let is_import = |code: &String| self.check.catalog.is_unresolved_import(code);
        let errors = heard.iter().flat_map(|it| &it.sorted);
        let mut errors = errors
            .filter(|(path, it, age)| {
                *age != Age::New
                    && it.code.as_ref().is_some_and(is_import)
                    && !self.view.edits.contains_key(path)
            })
            .peekable();
        let names = if errors.peek().is_some() {
            import_names(&self.view.edits, &self.view.inventory)
        } else {
            Vec::new()
        };
        let names_one = |message: &str| {
            let mut quoted = message.split(['"', '\'', '`']).skip(1).step_by(2);
            quoted.next().is_some_and(|module| {
                names.iter().any(|name| {
                    module == name
                        || module.rsplit(['/', '.']).next() == Some(name)
                        || module.starts_with(&format!("{name}/"))
                })
            })
        };
        errors.filter(|it| names_one(&it.1.message)).map(|it| it.0.clone()).collect()
    }
}

/// Most edits of these say nothing of how the sources are read.
fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "lock" || it == "sum" || it == "txt")
        || Language::find(|it| it.package_lists.iter().any(|name| path.ends_with(name))).is_some()
}

/// What the modules that were there and have changed are imported as: their own names, and those of
/// the packages through whose output they are used.
fn import_names(edits: &Edits, inventory: &warden_workspace::Inventory) -> Vec<String> {
    let (units, mut names) = (inventory.units(), Vec::new());
    for path in edits.iter().filter(|(_, it)| it.old != Content::Absent).map(|it| it.0) {
        let Some(language) = Language::of_name(path) else { continue };
        let package =
            units.holding(path, language).filter(|_| language.facts().is_used_through_output);
        let own = module_name(path).into_iter().chain(package.map(|unit| unit.name()));
        names.extend(own.filter(|name| !name.is_empty()).map(str::to_owned));
    }
    names.sort();
    names.dedup();
    names
}
