//! What the top of a module does to the project's state as it loads, and whether a move would
//! change the order of that.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Obstacle;
use super::file::{File, Form, Kind, Module, Use, When};
use super::language::Loading;
use super::loading::is_called;
use super::meaning::Step;
use super::moving::Moving;
use super::text::line_start;
use super::tree::Tree;

/// The methods by which containers and registries are usually changed.
const CHANGERS: &str =
    "add append clear delete extend insert pop push register remove set setdefault unshift update";
/// How many of the project's functions are followed from one side of a move.
const MAX_CALLED: usize = 200;

/// A declaration, by its module and name.
type Name = (Module, String);

/// What some load-time code does. Each name comes with the first place at the top that leads to it.
#[derive(Default)]
pub(crate) struct Deeds {
    reads: BTreeMap<Name, (Arc<File>, usize)>,
    changes: BTreeMap<Name, Vec<(Arc<File>, usize)>>,
    /// Where it first calls anything.
    calls: Option<(Arc<File>, usize)>,
}

impl Deeds {
    /// Of the code that moves, or of what stays in its module.
    pub(crate) fn of(tree: &Tree, moving: &Moving, is_moved: bool) -> Self {
        let (mut deeds, mut waiting, mut called) =
            (Self::default(), Vec::new(), FxHashSet::default());
        for file in tree.files_of(&moving.from).iter() {
            let is_wanted = |it: &&Use| {
                it.context.when == When::Load && moving.holds(file, it.start()) == is_moved
            };
            waiting.extend(
                file.uses
                    .iter()
                    .filter(is_wanted)
                    .rev()
                    .map(|it| (file.clone(), it.clone(), (file.clone(), it.start()))),
            );
        }
        while let Some((file, used, cause)) =
            waiting.pop().filter(|_| tree.language.manner().loading != Loading::Never)
        {
            let trail =
                if used.form == Form::Code { tree.follow(&file, &used).trail } else { Vec::new() };
            let is_run = is_called(&file, &used);
            if is_run && !file.text[..used.start()].ends_with('@') {
                deeds.calls.get_or_insert(cause.clone());
            }
            let Some((step, item)) = trail.last().and_then(|it| Some((it, it.item()?))) else {
                continue;
            };
            let name = (tree.module(&step.file, ""), item.name.clone());
            let code = &step.file.text[item.span.clone()];
            let is_watched = used.context.when == When::Load
                && tree.language.watches_subclasses(tree, &item.name, code);
            if is_changed(&file, &used) || (is_watched && !is_run) {
                deeds.changes.entry(name.clone()).or_default().push(cause.clone());
            }
            deeds.reads.entry(name.clone()).or_insert(cause.clone());
            if is_run && !item.has_methods && called.len() < MAX_CALLED && called.insert(name) {
                let inside =
                    step.file.uses.iter().filter(|it| {
                        item.span.contains(&it.start()) && it.context.when == When::Call
                    });
                waiting.extend(inside.map(|it| (step.file.clone(), it.clone(), cause.clone())));
            }
        }
        deeds
    }

    /// Where it changes something that is, or with `false` is not, among what moves.
    pub(crate) fn change_to(&self, moving: &Moving, is_moved: bool) -> Option<&(Arc<File>, usize)> {
        let is_wanted = |(module, name): &Name| {
            (*module == moving.from && moving.names.contains(name)) == is_moved
        };
        self.changes.iter().find(|it| is_wanted(it.0)).and_then(|it| it.1.first())
    }
}

/// Whether a use assigns to its name or to an entry of that, or calls a method that is known to.
fn is_changed(file: &File, used: &Use) -> bool {
    let last = &used.path[used.path.len() - 1];
    let line = file.text[last.span.end..].lines().next().unwrap_or_default();
    let rest = if line.starts_with('[') {
        line.rsplit_once("] ").map_or("", |it| it.1)
    } else {
        line.trim_start()
    };
    let is_assigned = ["= ", "+=", "-=", "|=", "++", "--"].iter().any(|it| rest.starts_with(it))
        || (line.starts_with('[') && line.contains("]="));
    let is_method = used.path.len() > 1
        && line.starts_with('(')
        && CHANGERS.split(' ').any(|it| last.name.eq_ignore_ascii_case(it));
    // Elsewhere on a line, a name before `=` is a type.
    let before = file.text[line_start(&file.text, used.start())..used.start()].trim();
    let is_first = before.is_empty() || before.ends_with(['{', ';']);
    used.is_write
        || (is_assigned && is_first)
        || is_method
        || file.text[..used.start()].ends_with("next(")
}

/// The places where the moved code would run before or after code that it shares state with.
pub(crate) fn reordered(tree: &Tree, moving: &Moving) -> Vec<Obstacle> {
    let (moved, first) = (moving.deeds(tree, true), moving.pieces[0].span.start);
    if moved.reads.is_empty() && moved.calls.is_none() && moving.registration().is_none() {
        return Vec::new();
    }
    let staying = moving.deeds(tree, false);
    let is_own = |(module, name): &Name| *module == moving.from && moving.names.contains(name);
    let is_later =
        |(file, at): &&(Arc<File>, usize)| file.path != moving.source.path || *at > first;
    let mut obstacles = Vec::new();
    for name in moved.reads.keys().filter(|it| !is_own(it)) {
        let changes = staying.changes.get(name).into_iter().flatten();
        let other = match moved.changes.contains_key(name) {
            true => staying.reads.get(name),
            // What the old module has changed by then, it has also changed once it is loaded.
            false => changes.into_iter().find(|it| is_later(it) || name.0 != moving.from),
        };
        let why = format!(
            "this and the moved code use `{}` as they load, and would do so in another order",
            name.1
        );
        obstacles.extend(other.map(|(file, at)| tree.obstacle(file, *at, why)));
    }
    let stays = |at: &&usize| !moving.holds(&moving.source, **at);
    let mut effects = moving.source.effects.iter().filter(stays);
    let effect = match (moving.registration(), &moved.calls) {
        _ if tree.language.manner().loading == Loading::Acyclic => None,
        (Some(_), _) => effects.next(),
        (_, Some((_, call))) => effects.find(|at| *at < call),
        _ => None,
    };
    let why =
        "this runs as its file is loaded, and so does the moved code, which would then come first";
    obstacles.extend(effect.map(|&at| tree.obstacle(&moving.source, at, why)));
    obstacles
}

/// A script that the new module imports is loaded a second time, with classes and variables of its own.
pub(crate) fn reloaded(tree: &Tree, moving: &Moving, needed: &[&String]) -> Option<Obstacle> {
    let source = &moving.source;
    let is_imported = || {
        tree.importers(&moving.from).iter().filter_map(|it| tree.file(it)).any(|file| {
            let whole = super::meaning::Meaning::Module(moving.from.clone());
            let mut imports = file.imports.iter().enumerate();
            imports.any(|(at, it)| {
                tree.source_of(&file, it) == whole || tree.follow_import(&file, at).meaning == whole
            })
        })
    };
    let effect = source.effects.iter().copied().find(|&at| !moving.holds(source, at));
    let is_script = || source.foot < source.text.len() || (effect.is_some() && !is_imported());
    (tree.language.manner().loading == Loading::InOrder && !needed.is_empty() && is_script())
        .then_some(())?;
    let (mut names, mut next) = (Vec::from_iter(needed.iter().map(|it| it.to_string())), 0);
    let mut place = effect;
    while let Some(name) = names.get(next).cloned().filter(|_| place.is_none()) {
        next += 1;
        for item in source.items.iter().filter(|it| it.name == name && it.kind != Kind::Type) {
            place = place.or((!item.is_plain || moving.rebinding(tree, &name).is_some())
                .then_some(item.span.start));
            let inside = source.uses.iter().filter(|it| item.span.contains(&it.start()));
            let own = inside
                .filter(|it| tree.follow(source, it).trail.first().and_then(Step::item).is_some());
            names.extend(Vec::from_iter(
                own.map(|it| it.path[0].name.clone()).filter(|it| !names.contains(it)),
            ));
        }
    }
    Some(tree.obstacle(
        source,
        place?,
        "its file is run as a script, and an import from that would make a second copy of this",
    ))
}
