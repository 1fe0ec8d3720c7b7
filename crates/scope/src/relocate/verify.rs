//! Holding the result of a move against what was there before.
//!
//! The edits are not trusted: every name in them must mean what it meant, and every module must load.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Obstacle;
use super::file::{File, Form, Kind, Module, Takes, Use};
use super::language::Loading;
use super::loading::{Failure, Loader};
use super::meaning::Meaning;
use super::moving::Moving;
use super::tree::Tree;

/// How many modules are tried as the one that a program loads first.
const MAX_FIRST: usize = 200;

/// The uses that would mean something else, and the imports that would find nothing.
pub(crate) fn changed_meanings(
    before: &Tree,
    after: &Tree,
    moving: &Moving,
    landing: usize,
) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    let paths = moving.files.iter().map(|it| &it.path).chain(after.texts.keys());
    for path in BTreeSet::from_iter(paths) {
        let Some((old, new)) = before.file(path).zip(after.file(path)) else { continue };
        if let Some(at) = new.error.filter(|_| old.error.is_none()) {
            obstacles.push(after.obstacle(&new, at, "the result would not parse"));
            continue;
        }
        let is_target = *path == moving.target.path;
        let mut expected = uses(&old, |at| !moving.holds(&old, at) && (!is_target || at < landing));
        if is_target {
            expected.extend(
                moving.pieces.iter().flat_map(|it| uses(&it.file, |at| it.span.contains(&at))),
            );
            expected.extend(uses(&old, |at| at >= landing));
        }
        let mut found = new.uses.iter().filter(|it| it.form != Form::Implied);
        let differs = |(file, used): &&(&Arc<File>, &Use)| {
            let next = found.next();
            let is_known = |it: &&Use| {
                it.is_repeat && used.is_repeat && it.names() == used.names() && file.path == *path
            };
            if next.as_ref().is_some_and(is_known) {
                return false;
            }
            let meant = moving.after(before.follow(file, used).meaning);
            next.is_none_or(|it| match (after.follow(&new, it).meaning, &meant) {
                // A derive macro shares its name with the trait that is imported.
                (Meaning::Outside(path), Meaning::Outside(bare)) if used.form == Form::Tokens => {
                    !path.ends_with(bare)
                }
                (meaning, _) => meaning != meant,
            })
        };
        if let Some((file, used)) = expected.iter().find(differs) {
            let why = format!(
                "`{}` would mean something else",
                used.names().join(before.language.manner().joint)
            );
            obstacles.push(before.obstacle(file, used.start(), why));
        }
        let lost = |tree: &Tree, file: &Arc<File>| -> Vec<(usize, String)> {
            let all =
                file.imports.iter().enumerate().filter(|it| matches!(it.1.takes, Takes::Name(_)));
            let lost = all.filter_map(|(at, import)| {
                let found = tree.follow_import(file, at);
                let is_declared = found
                    .trail
                    .last()
                    .is_some_and(|it| it.item().is_some_and(|it| it.kind != Kind::Module));
                matches!(found.meaning, Meaning::Item(..) if !is_declared)
                    .then(|| (import.start(), import.local.clone()))
            });
            lost.collect()
        };
        let known = LazyCell::new(|| [lost(before, &old), lost(before, &moving.source)].concat());
        for (at, name) in
            lost(after, &new).into_iter().filter(|it| known.iter().all(|known| known.1 != it.1))
        {
            obstacles.push(after.obstacle(
                &new,
                at,
                format!("the import of `{name}` would find nothing"),
            ));
        }
    }
    obstacles
}

/// The declarations that have a name which one of the moved or renamed would have in their module.
pub(crate) fn clashes(tree: &Tree, moving: &Moving) -> Vec<Obstacle> {
    let moved = moving
        .names
        .iter()
        .filter(|_| moving.from != moving.to)
        .map(|it| (&moving.to, moving.new_name(it)));
    let renamed = moving
        .renamed
        .iter()
        .filter(|it| !moving.names.contains(it.0))
        .map(|it| (&moving.from, &**it.1));
    let mut obstacles = Vec::new();
    for file in tree.files_of(&moving.from).iter() {
        // A field that embeds a type has its name.
        let is_embedded = |name: &String| {
            let files = tree.files_of(&moving.from);
            let mut members = files.iter().flat_map(|it| {
                it.items.iter().flat_map(|it| &it.members).map(|member| (&it.text, member))
            });
            members.any(|(text, it)| text[it.span.clone()].trim_start_matches('*') == name)
        };
        let touched = file
            .touched
            .iter()
            .filter(|it| moving.renamed.contains_key(&it.1) && is_embedded(&it.1));
        obstacles.extend(touched.take(1).map(|it| {
            tree.obstacle(file, it.0, format!("the field `{}` would get another name", it.1))
        }));
    }
    for (module, name) in moved.chain(renamed) {
        for file in tree.files_of(module).iter() {
            let is_rival = |kind: Kind| !matches!(kind, Kind::Companion | Kind::Module);
            let items = file
                .items
                .iter()
                .filter(|it| it.name == name && it.inner.is_empty() && is_rival(it.kind));
            let imports = file.imports.iter().enumerate().filter(|(at, it)| {
                it.local == name
                    && it.inner.is_empty()
                    && it.scope.is_none()
                    && !moving.is_moved(&tree.follow_import(file, *at).meaning)
            });
            let places = items.map(|it| it.span.start).chain(imports.map(|it| it.1.start()));
            obstacles.extend(
                places.take(1).map(|at| {
                    tree.obstacle(file, at, format!("`{name}` means something else here"))
                }),
            );
        }
    }
    obstacles
}

/// What would go wrong as the modules load.
#[derive(Default)]
pub(crate) struct Loaded {
    pub obstacles: Vec<Obstacle>,
    /// The modules whose imports of each other would have to wait: those of a cycle that fails.
    pub delayable: BTreeSet<Module>,
    /// Whether one of them goes from the new module straight back to the old.
    pub leads_back: bool,
}

pub(crate) fn loading(before: &Tree, after: &Tree, moving: &Moving) -> Loaded {
    let mut loaded = Loaded::default();
    if before.language.manner().loading == Loading::Never || moving.from == moving.to {
        return loaded;
    }
    let (mut old, mut new) = (Loader::new(before), Loader::new(after));
    let changed =
        after.texts.keys().filter_map(|it| after.file(it)).map(|it| after.module(&it, ""));
    let changed = BTreeSet::from_iter(changed);
    let effect = |module: &Module| {
        let own = |file: &Arc<File>| {
            Some((file.clone(), *file.effects.iter().find(|&&at| !moving.holds(file, at))?))
        };
        before.files_of(module).iter().find_map(own)
    };
    let filling = || moving.deeds(before, false).change_to(moving, true).cloned();
    let (old_effect, new_effect) = (effect(&moving.from).or_else(filling), effect(&moving.to));
    let deed = moving.deeds(before, true).change_to(moving, false).cloned();
    let has_effects = old_effect.is_some() || new_effect.is_some();
    if let Some((file, at)) = deed {
        let run = new.run(&moving.from);
        let why =
            "this has an effect as it loads, and what loads the old module would no longer run it";
        loaded
            .obstacles
            .extend((!new.has_loaded(&run, &moving.to)).then(|| before.obstacle(&file, at, why)));
    }
    // What a package does not load at once can be slow, or need what is not installed.
    let packages = [&moving.from, &moving.to]
        .into_iter()
        .flat_map(|it| before.language.packages_of(before, it));
    for package in BTreeSet::from_iter(packages.filter(|_| moving.target.path.is_file())) {
        let (was, is) = (old.run(&package), new.run(&package));
        let known = old.dependencies(&was);
        let is_new = |name: &String| !known.contains_key(name) && !before.language.is_free(name);
        if let Some((name, (file, at))) = new.dependencies(&is).into_iter().find(|it| is_new(&it.0))
        {
            let why = format!(
                "importing the package {} would now load `{name}`",
                after.show(&package.path)
            );
            loaded.obstacles.push(after.obstacle(&file, at, why));
            loaded.delayable.extend(changed.iter().cloned());
        }
    }
    // A user that the new module does not load is in no cycle with it, and comes in by it.
    let own = new.run(&moving.to);
    let users = Vec::from_iter(changed.iter().filter(|it| has_effects || new.has_loaded(&own, it)));
    let circling = new.circling(&own, &changed);
    let firsts = [&moving.to, &moving.from].into_iter().chain(users).chain(&circling);
    let mut tried = BTreeSet::new();
    for first in firsts.filter(|it| tried.insert(*it)).take(MAX_FIRST).cloned() {
        let is = new.run(&first);
        if is.failures.is_empty() && !has_effects {
            continue;
        }
        let mut was = old.run(&first);
        if first == moving.to {
            was.failures.extend(old.run(&moving.from).failures);
        }
        let is_new = |key: &(Module, String, bool)| {
            let old = (moving.from.clone(), key.1.clone(), key.2);
            !(was.failures.contains_key(key)
                || (key.0 == moving.to && was.failures.contains_key(&old)))
        };
        for ((_, name, _), Failure { place: (file, at), cycle }) in
            is.failures.iter().filter(|it| is_new(it.0))
        {
            let is_first = loaded.delayable.is_empty();
            loaded.delayable.extend(cycle.iter().map(|it| it.0.clone()));
            let mut steps = cycle.iter().zip(cycle.iter().cycle().skip(1));
            loaded.leads_back |=
                steps.any(|(one, next)| (&one.0, &next.0) == (&moving.to, &moving.from));
            let mut names = Vec::from_iter(
                cycle.iter().chain(cycle.first()).map(|it| after.show(&it.1.0.path)),
            );
            names.dedup();
            let needed = if name.is_empty() {
                String::new()
            } else {
                format!(", and this needs `{name}` as it loads")
            };
            let why = format!("an import cycle ({}){needed}", names.join(" > "));
            loaded.obstacles.extend(is_first.then(|| after.obstacle(file, *at, why)));
        }
        if !changed.contains(&first) {
            continue;
        }

        let is_lost = first != moving.to
            && old.has_loaded(&was, &moving.from)
            && !new.has_loaded(&is, &moving.from);
        let is_gained = !old.has_loaded(&was, &moving.to) && new.has_loaded(&is, &moving.to);
        for (effect, is_so, how) in
            [(&old_effect, is_lost, "no longer"), (&new_effect, is_gained, "now")]
        {
            if let Some((file, at)) = effect.as_ref().filter(|_| is_so) {
                let why = format!(
                    "this runs as its file is loaded, which {} would {how} do",
                    after.files_of(&first).first().map_or(String::new(), |it| after.show(&it.path))
                );
                loaded.obstacles.push(before.obstacle(file, *at, why));
            }
        }
    }
    loaded
}

/// The uses that are written in a file, in some of its places.
fn uses(file: &Arc<File>, is_wanted: impl Fn(usize) -> bool) -> Vec<(&Arc<File>, &Use)> {
    let all = file.uses.iter().filter(|it| it.form != Form::Implied && is_wanted(it.start()));
    all.map(|it| (file, it)).collect()
}
