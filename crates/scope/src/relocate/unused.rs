//! Taking out the imports that an edit leaves unused.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::file::{Entry, File, Import, Takes, When};
use super::imports::Batch;
use super::language::Loading;
use super::loading::Loader;
use super::meaning::{Meaning, Step};
use super::tree::Tree;

/// What tells an import from the others of its file, whatever their offsets.
type Key = (String, String, String, bool);

fn key(import: &Import) -> Key {
    let source = if import.local.is_empty() || import.takes == Takes::Package {
        &*import.source
    } else {
        ""
    };
    (import.inner.clone(), import.local.clone(), source.to_owned(), import.scope.is_some())
}

/// The texts of some files, each given by both its paths, without the imports that were used
/// `before` and are not `after`.
pub(crate) fn tidied(
    before: &Tree,
    after: &Tree,
    paths: &[(PathBuf, PathBuf)],
) -> Vec<(PathBuf, Option<String>)> {
    let mut batch = Batch::default();
    for (old, new) in paths {
        let Some((old, new)) = before.file(old).zip(after.file(new)).filter(|it| !it.1.is_partial)
        else {
            continue;
        };
        let (was_used, mut gone) = (LazyCell::new(|| used(before, &old, &old, &[])), Vec::new());
        // One import can be the way to another.
        loop {
            let is_used = used(after, &new, &new, &gone);
            let is_left_over = |&at: &usize| {
                let import = &new.imports[at];
                !gone.contains(&at)
                    && !import.offers
                    && !import.spans.is_empty()
                    && !is_used.contains(&key(import))
                    && was_used.contains(&key(import))
                    && !is_used_elsewhere(after, &new, at)
            };
            let more = Vec::from_iter((0..new.imports.len()).filter(is_left_over));
            if more.is_empty() {
                break;
            }
            gone.extend(more);
        }
        for &at in &gone {
            let import = &new.imports[at];
            let mut others = new
                .imports
                .iter()
                .enumerate()
                .filter(|it| it.1.source == import.source && it.1.when == When::Load);
            let is_last = others.clone().all(|it| gone.contains(&it.0))
                && others.next_back().is_some_and(|it| it.0 == at);
            match (is_last && has_effect(after, &new, at, &gone), after.language.manner().loading) {
                (true, Loading::InOrder) => {}
                (true, _) => batch.of(&new).swap(
                    at,
                    Import { takes: Takes::Nothing, local: String::new(), ..import.clone() },
                ),
                (false, _) => batch.of(&new).removed.push(at),
            }
        }
    }
    batch.texts(after)
}

/// The imports of `owner` that `user` goes through, leaving out what its `gone` imports do.
fn used(tree: &Tree, user: &Arc<File>, owner: &File, gone: &[usize]) -> FxHashSet<Key> {
    let mut keys = FxHashSet::default();
    let is_owners = |step: &&Step, path: &Path| step.file.path == path;
    // A use can be the condition of a block that goes with its imports.
    let is_gone = |span: &&Range<usize>| {
        user.imports
            .iter()
            .enumerate()
            .all(|(at, it)| gone.contains(&at) || !span.contains(&it.start()))
    };
    let spans = Vec::from_iter(gone.iter().flat_map(|&at| &user.imports[at].spans).filter(is_gone));
    let implied = tree.implied(user);
    let uses = user.uses.iter().filter(|it| !it.is_repeat).chain(&*implied);
    for found in uses.filter(|it| spans.iter().all(|span| !span.contains(&it.start()))) {
        let trail = tree.follow(user, found).trail;
        for import in trail.iter().filter(|it| is_owners(it, &owner.path)).filter_map(Step::import)
        {
            keys.insert(key(import));
            // Each of `import a.b` and `import a.c` binds `a`, and loads what other code may need.
            let twins = owner.entries(&import.local).iter().filter_map(|entry| match *entry {
                Entry::Import(at) => Some(key(&owner.imports[at])),
                Entry::Item(_) => None,
            });
            keys.extend(twins.filter(|it| import.takes == Takes::Package && !it.2.is_empty()));
        }
    }
    for at in (0..user.imports.len()).filter(|at| !gone.contains(at)) {
        let trail = tree.follow_import(user, at).trail;
        keys.extend(
            trail.iter().filter(|it| is_owners(it, &owner.path)).filter_map(Step::import).map(key),
        );
    }
    keys
}

/// Whether an import loads a module that does more than declare names, and that would not be loaded
/// without the `gone` imports.
fn has_effect(tree: &Tree, file: &Arc<File>, at: usize, gone: &[usize]) -> bool {
    let import = &file.imports[at];
    let meanings = [tree.follow_import(file, at).meaning, tree.source_of(file, import)];
    match meanings
        .iter()
        .find_map(|it| if let Meaning::Module(module) = it { Some(module) } else { None })
    {
        Some(module) => {
            let is_loaded = || {
                let mut batch = Batch::default();
                batch.of(file).removed = gone.to_vec();
                let without = tree.with(batch.texts(tree));
                let mut loader = Loader::new(&without);
                let run = loader.run(&tree.module(file, ""));
                loader.has_loaded(&run, module)
            };
            tree.files_of(module)
                .iter()
                .any(|it| !it.effects.is_empty() && !tree.language.is_test(it))
                && !is_loaded()
        }
        None => tree.language.has_effect(&import.source),
    }
}

fn is_used_elsewhere(tree: &Tree, file: &Arc<File>, at: usize) -> bool {
    let import = &file.imports[at];
    if import.takes == Takes::All
        && !matches!(tree.source_of_all(file, at), Meaning::Module(_) | Meaning::Item(..))
    {
        return true;
    }
    if !tree.language.manner().shows_imports || import.scope.is_some() {
        return false;
    }
    let module = tree.module(file, &import.inner);
    let mut paths = tree.language.neighbours(tree, &module);
    if paths.is_empty() {
        paths = match import.takes {
            Takes::All => tree.importers(&module),
            _ => tree.holders(&module, &import.local),
        };
    }
    paths.extend(tree.texts.keys().cloned());
    let others = paths.iter().filter(|it| **it != file.path).filter_map(|it| tree.file(it));
    let may_use = |it: &Arc<File>| !it.entries("*").is_empty() || it.text.contains(&import.local);
    others.filter(may_use).any(|other| used(tree, &other, file, &[]).contains(&key(import)))
}
