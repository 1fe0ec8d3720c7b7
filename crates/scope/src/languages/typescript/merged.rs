//! How a change to TypeScript's global types gets to code that never names them.

use std::collections::BTreeSet;
use std::path::Path;

use super::links::resolver;
use super::specifiers::{is_relative, package_of, spelled};
use crate::Role;
use crate::links::importing_package;
use crate::outline::{Binding, ItemId, Kind, Name, Outline, Use, Visibility};
use crate::search::spread::{Effect, Place, Spread};
use crate::text::{folder, read};
use crate::word::words;

/// What shows that a package's declarations add to others.
const ADDITIONS: [&str; 3] = ["declare module", "declare global", "<reference path"];

/// A global interface can merge with a library's, which then hands out its values. What it
/// takes from a base, as in `interface ProcessEnv extends Env {}`, has no name here to follow.
pub(super) fn follow_global_bases(
    spread: &mut Spread<'_>,
    path: &Path,
    outline: &Outline,
    id: ItemId,
) {
    let is_base = |it: &Use| it.item == id && it.role != Role::Declaration;
    if outline.item(id).kind == Kind::Interface
        && is_global(outline, id)
        && outline.uses.iter().any(is_base)
    {
        spread.reach_project(path);
    }
}

/// The members of `WindowEventMap` and the like are used as strings, and those of
/// `IntrinsicElements` as tags.
pub(super) fn follow_global_key(
    spread: &mut Spread<'_>,
    outline: &Outline,
    member: &Name,
    ring: u32,
) {
    let holds_keys = |it: &&Name| it.text.ends_with("Map") || &*it.text == "IntrinsicElements";
    if outline.containers(member).last().is_some_and(holds_keys) {
        for path in Vec::from_iter(spread.files.words.files_with(member.word).cloned()) {
            spread.reach(&path, None, ring);
        }
    }
}

/// A package's additions hold in the whole project, from its first import there until its last.
pub(super) fn start_imported_additions(
    spread: &mut Spread<'_>,
    path: &Path,
    [old, new]: [&Outline; 2],
) {
    let sources = |outline: &Outline| {
        let all = outline.imports.iter().map(|it| it.source.clone());
        all.filter(|source| !is_relative(source)).collect::<BTreeSet<_>>()
    };
    for source in sources(old).symmetric_difference(&sources(new)) {
        let project = resolver(spread).project(folder(path)).folder.clone();
        let key = importing_package(package_of(source));
        let is_other = |it: &Path| it.starts_with(&project) && it != path;
        let is_shared = package_of(source) == &**source
            && spread.files.words.files_with(key).any(|it| is_other(it));
        let module = (!is_shared).then(|| resolver(spread).module(path, source)).flatten();
        if module.is_some_and(|module| adds_to_others(&module)) {
            return spread.reach_project(path);
        }
    }
}

/// Reaches the importers of a module that `declare module "name"` describes, and the users of
/// the types that it adds to.
pub(super) fn follow_declared_module(
    spread: &mut Spread<'_>,
    path: &Path,
    outline: &Outline,
    name: &Name,
    effect: Effect,
    ring: u32,
) {
    let mut modules = Vec::from_iter(resolver(spread).module(path, &name.text));
    if is_relative(&name.text) {
        let module = spelled(path, &name.text);
        modules.extend([module.join("index").into(), module.into()]);
    } else {
        spread.add(Place::Declared((*name.text).into()), Vec::new(), effect, ring);
    }
    for module in modules {
        spread.add(Place::Module(module), Vec::new(), effect, ring);
    }
    // In a file that is no module itself, the block declares a module and adds to none.
    let merges = |it: &&Name| {
        outline.is_module
            && matches!(it.kind, Kind::Interface | Kind::Namespace | Kind::Module | Kind::Enum)
            && outline.owners(it.item).next() == Some(name.item)
    };
    for inner in outline.names.iter().filter(merges) {
        spread.add(Place::Merged, vec![inner.word], effect, ring);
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
