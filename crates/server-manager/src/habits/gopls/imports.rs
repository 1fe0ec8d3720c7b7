//! Imports that gopls goes on calling broken.
//!
//! It lists a package anew when its own imports change, but not when a package that it failed to
//! import is mended, as by the end of a cycle or the loss of a build tag.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use warden_lsp_proto::Diagnostic;

use super::{is_source, module_of};
use crate::shared::State;
use warden_files::read_source;

const MAX_FILES: usize = 1_000;
const MAX_PACKAGES: usize = 200;

#[derive(Debug, Default)]
pub(super) struct Notes {
    /// The files that have changed since the last judgement.
    pub(super) changed: HashSet<PathBuf>,
    /// A digest of the [`head`] of each that changed before, while an import was broken.
    heads: HashMap<PathBuf, u64>,
}

impl Notes {
    pub(super) fn note(&mut self, path: &Path) {
        if self.changed.len() < MAX_FILES && is_source(path) {
            self.changed.insert(path.to_owned());
        }
    }
}

/// One file of each package whose broken imports a change may have mended.
pub(super) fn stale(state: &mut State) -> Vec<PathBuf> {
    let changed = std::mem::take(&mut state.notes::<super::Notes>().imports.changed);
    let mut broken = Vec::new();
    for (path, push) in state.pushed.iter().filter(|it| !changed.is_empty() && is_source(it.0)) {
        let failures =
            Vec::from_iter(push.diagnostics.iter().filter(|it| is_failed_import(it)).cloned());
        broken.extend((!failures.is_empty()).then(|| (path.clone(), failures)));
    }
    if broken.is_empty() || state.notes::<super::Notes>().imports.heads.len() > MAX_FILES {
        state.notes::<super::Notes>().imports.heads.clear();
    }
    let mut by_folder = HashMap::new();
    for path in changed.into_iter().filter(|_| !broken.is_empty()) {
        let open = state.documents.get(&path).map(|open| open.text.clone());
        let head = head(&open.or_else(|| read_source(&path).ok()).unwrap_or_default());
        if state.notes::<super::Notes>().imports.heads.insert(path.clone(), head) == Some(head) {
            continue;
        }
        let Some(name) = module_of(&path).and_then(name_of) else { continue };
        let is_about_it = |it: &Diagnostic| {
            let mut words = it.message.split([' ', '"', ':', '\n']);
            let is_inside = |rest: &str| rest.is_empty() || rest.starts_with('/');
            words.any(|word| word == "cycle" || word.strip_prefix(&name).is_some_and(is_inside))
        };
        let others = broken.iter().filter(|(file, _)| file.parent() != path.parent());
        let stale = others.filter(|(_, failures)| failures.iter().any(is_about_it));
        by_folder.extend(stale.map(|(file, _)| (file.parent(), file)));
    }
    by_folder.into_values().take(MAX_PACKAGES).cloned().collect()
}

fn is_failed_import(diagnostic: &Diagnostic) -> bool {
    diagnostic.code.as_deref() == Some("BrokenImport")
        || diagnostic.source.as_deref() == Some("go list")
}

/// The import path of the module in this folder.
fn name_of(module: &Path) -> Option<String> {
    let text = read_source(&module.join("go.mod")).ok()?;
    let rest = text.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
    Some(rest.split_whitespace().next()?.trim_matches('"').to_owned())
}

/// A digest of a file up to its first declaration: its build tags, package and imports.
fn head(text: &str) -> u64 {
    let declares =
        |line: &str| ["func", "type", "var", "const"].iter().any(|it| line.starts_with(it));
    let mut hasher = DefaultHasher::new();
    text.lines().take_while(|line| !declares(line)).for_each(|line| line.hash(&mut hasher));
    hasher.finish()
}
