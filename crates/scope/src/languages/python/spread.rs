//! How a change gets from a module into the files that import it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::imports::{self, importing_name};
use crate::links::{importing, importing_package, importing_whole};
use crate::outline::Outline;
use crate::search::files::Files;
use crate::search::spread::{Effect, Fact, Place, Spread};
use crate::text::{file_name, folder, stem};
use crate::word::Word;
use crate::word_index::FileId;

/// So many files are parsed to see whether they import a module, whatever their words say.
const MAX_UNSIFTED: usize = 32;

/// Declares that what a file offers under `names` has changed, in its module and in each
/// package above it.
///
/// Most files that import a module never name most of what is in it. So a name is followed only
/// into the files that hold it, and one more fact finds those that use the module as a value.
pub(super) fn offer(
    spread: &mut Spread<'_>,
    path: &Path,
    mut names: Vec<Word>,
    effect: Effect,
    ring: u32,
) {
    let module = imports::module_of(path);
    // The names in a `__builtins__.pyi` need no import.
    if imports::name_of(&module) == "__builtins__" {
        spread.add(Place::Anywhere, names.clone(), effect, ring);
    }
    if names.last().is_some_and(|&it| it != Word::UNNAMED) {
        // To find those of a module that only passes the name on, all its importers must be parsed.
        offer(
            spread,
            path,
            vec![Word::UNNAMED],
            effect,
            ring + u32::from(!spread.has_changed(path)),
        );
    }
    if !spread.add(Place::Module(module.as_path().into()), names.clone(), effect, ring) {
        return;
    }
    for (inner, package) in module.ancestors().zip(module.ancestors().skip(1)) {
        names.insert(0, Word::of(imports::name_of(inner)));
        if spread.files.words.ids_with_all(&written(&names)).is_empty() {
            break;
        }
        spread.add(Place::Package(package.into()), names.clone(), effect, ring);
    }
}

pub(super) fn importers(spread: &Spread<'_>, module: &Path, fact: &Fact) -> Vec<FileId> {
    let (index, mut ids) = (&spread.files.words, seeming_importers(spread, module, fact));
    // Hundreds of modules can have one name, such as `models`. An import from outside a module's
    // package names that too, unless a link gives it another name.
    let package = if matches!(fact.place, Place::Package(_)) { module } else { folder(module) };
    if ids.len() > MAX_UNSIFTED && index.id(&package.join("__init__.py")).is_some() {
        let naming = BTreeSet::from_iter(index.ids_with(Word::of(imports::name_of(package))));
        ids.retain(|&id| {
            naming.contains(&id) || index.path(id).is_some_and(|it| it.starts_with(package))
        });
    }
    ids
}

fn seeming_importers(spread: &Spread<'_>, module: &Path, fact: &Fact) -> Vec<FileId> {
    let (index, name) = (&spread.files.words, Word::of(imports::name_of(module)));
    let with = |key| index.ids_with_all(&[&written(&fact.names)[..], &[key]].concat());
    match (&fact.place, &fact.names[..]) {
        (_, []) => with(importing(name)),
        (Place::Module(_), [Word::UNNAMED]) => {
            let plain = [importing(name), importing_name(name)];
            index
                .ids_with_all(&plain)
                .into_iter()
                .chain(index.ids_with(importing_whole(name)))
                .collect()
        }
        (Place::Module(_), _) => {
            with(importing(name)).into_iter().chain(index.ids_with(importing_whole(name))).collect()
        }
        // A package can be linked in under another name, so any import of its module counts.
        (_, [first] | [first, _]) => [with(importing_name(*first)), with(importing(name))].concat(),
        _ => with(importing(name)),
    }
}

/// An import from `.b` in a package's `__init__.py` also makes `b` a name of the package.
pub(super) fn start_submodules(spread: &mut Spread<'_>, path: &Path, [old, new]: [&Outline; 2]) {
    let package = file_name(folder(path));
    let submodules = |outline: &Outline| {
        let parts = outline.imports.iter().map(|it| it.source.split('.'));
        let below = parts.filter_map(|mut parts| {
            parts.find(|part| part.is_empty() || *part == package)?;
            parts.next().filter(|name| !name.is_empty()).map(Word::of)
        });
        below.filter(|_| stem(path) == "__init__").collect::<BTreeSet<_>>()
    };
    for &name in submodules(old).difference(&submodules(new)) {
        offer(spread, path, vec![name], Effect::FULL, 1);
    }
}

/// The modules in the folder of this one's name. Outside any package, that can be under another
/// import root.
pub(super) fn displaced_by(files: &Files, path: &Path) -> Vec<Arc<Path>> {
    let module = imports::module_of(path);
    let name = imports::name_of(&module);
    let is_top = |it: &Path| files.words.id(&it.with_file_name("__init__.py")).is_none();
    let has_rivals =
        is_top(&module) && files.words.ids_with(importing_package(name)).next().is_some();
    if !has_rivals && !module.is_dir() {
        return Vec::new();
    }
    let is_displaced = |folder: &Path| {
        folder.ends_with(name) && (folder == module || (has_rivals && is_top(folder)))
    };
    let others = files.words.paths().filter(|it| ***it != *path);
    others.filter(|it| it.ancestors().skip(1).any(is_displaced)).cloned().collect()
}

/// The words that a file must hold to get at a name.
pub(super) fn written(names: &[Word]) -> Vec<Word> {
    names.iter().copied().filter(|&it| it != Word::UNNAMED).collect()
}
