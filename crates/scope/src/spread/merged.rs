//! How a change to TypeScript's global types gets to code that never names them.

use std::collections::BTreeSet;
use std::path::Path;

use super::Spread;
use crate::links::importing_package;
use crate::links::script::{is_relative, package_of};
use crate::outline::{Binding, ItemId, Kind, Name, Outline, Use, Visibility};
use crate::text::{folder, read};
use crate::word::words;
use crate::{Family, Role};

/// What shows that a package's declarations add to others.
const ADDITIONS: [&str; 3] = ["declare module", "declare global", "<reference path"];

impl Spread<'_> {
    /// A global interface can merge with a library's, which then hands out its values. What it
    /// takes from a base, as in `interface ProcessEnv extends Env {}`, has no name here to follow.
    pub(super) fn follow_global_bases(&mut self, path: &Path, outline: &Outline, id: ItemId) {
        let is_base = |it: &Use| it.item == id && it.role != Role::Declaration;
        if self.files.family == Family::Script
            && outline.item(id).kind == Kind::Interface
            && is_global(outline, id)
            && outline.uses.iter().any(is_base)
        {
            self.reach_project(path);
        }
    }

    /// The members of `WindowEventMap` and the like are used as strings, and those of
    /// `IntrinsicElements` as tags.
    pub(super) fn follow_global_key(&mut self, outline: &Outline, member: &Name, ring: u32) {
        let holds_keys = |it: &&Name| it.text.ends_with("Map") || &*it.text == "IntrinsicElements";
        if self.files.family == Family::Script
            && outline.containers(member).last().is_some_and(holds_keys)
        {
            for path in Vec::from_iter(self.files.words.files_with(member.word).cloned()) {
                self.reach(&path, None, ring);
            }
        }
    }

    /// A package's additions hold in the whole project, from its first import there until its last.
    pub(super) fn start_imported_additions(&mut self, path: &Path, [old, new]: [&Outline; 2]) {
        let sources = |outline: &Outline| {
            let all = outline.imports.iter().map(|it| it.source.clone());
            all.filter(|source| !is_relative(source)).collect::<BTreeSet<_>>()
        };
        for source in sources(old).symmetric_difference(&sources(new)) {
            let project = self.files.resolver.project(folder(path)).folder.clone();
            let key = importing_package(package_of(source));
            let is_other = |it: &Path| it.starts_with(&project) && it != path;
            let is_shared = package_of(source) == &**source
                && self.files.words.files_with(key).any(|it| is_other(it));
            let module = (!is_shared).then(|| self.files.resolver.module(path, source)).flatten();
            if module.is_some_and(|module| adds_to_others(&module)) {
                return self.reach_project(path);
            }
        }
    }
}

/// Whether an item is in `declare global` or at the top of a script, and in no `declare module`.
fn is_global(outline: &Outline, id: ItemId) -> bool {
    let outermost = outline.owners(id).last().unwrap_or(id);
    let is_global =
        |it: &Name| it.visibility == Visibility::Everywhere && it.binding != Binding::Package;
    outline.names_of(outermost).iter().any(is_global)
}

/// Only an installed package is looked into. The project's own files are in its build in any case.
fn adds_to_others(module: &Path) -> bool {
    let is_installed = module.iter().any(|name| name == "node_modules");
    let files = ["d.ts", "d.mts", "d.cts"].map(|it| module.with_added_extension(it));
    files.iter().filter(|_| is_installed).find_map(|file| read(file)).is_some_and(|text| {
        ADDITIONS.iter().any(|it| text.contains(it))
            || !words(&text).any(|word| matches!(word, "import" | "export"))
    })
}
