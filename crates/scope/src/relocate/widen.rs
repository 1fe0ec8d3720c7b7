//! Giving each declaration the reach that its users need after a move.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Obstacle;
use super::file::{Entry, File, Form, Kind, Module, Reach, When};
use super::imports::Batch;
use super::language::Naming;
use super::meaning::{Step, is_wholesale};
use super::moving::Moving;
use super::tree::Tree;

struct Widening<'w, 'a> {
    tree: &'w Tree<'a>,
    entries: BTreeMap<PathBuf, Vec<(Entry, Reach)>>,
    batch: Batch,
    obstacles: Vec<Obstacle>,
}

/// The texts in which all that the `changed` files use is within their reach.
pub(crate) fn widened(
    before: &Tree,
    after: &Tree,
    moving: &Moving,
    changed: &[PathBuf],
) -> (Vec<(PathBuf, Option<String>)>, Vec<Obstacle>) {
    let (entries, batch, obstacles) = Default::default();
    let mut widening = Widening { tree: after, entries, batch, obstacles };
    let place = |tree: &Tree, it: &Step| {
        (tree.module(&it.file, it.inner()), it.name.clone(), it.user.clone())
    };
    for path in changed {
        let old = before.file(path).map(|it| steps(before, &it)).unwrap_or_default();
        // What worked before was within reach, whatever is made of it here.
        let old = FxHashSet::from_iter(old.iter().map(|it| place(before, it)));
        let new = after.file(path).map(|it| steps(after, &it)).unwrap_or_default();
        for step in new.iter().filter(|it| !old.contains(&place(after, it))) {
            widening.let_in(step, &step.user);
        }
    }
    widening.keep_offers(moving);
    widening.members(before, moving);
    let Widening { entries, mut batch, mut obstacles, .. } = widening;
    for (file, entries) in
        entries.into_iter().filter_map(|(path, it)| Some((after.file(&path)?, it)))
    {
        match after.language.widen(after, &file, &entries) {
            Ok(changes) => batch.of(&file).changes.extend(changes),
            Err(entry) => {
                let step = Step {
                    file: file.clone(),
                    entry,
                    name: String::new(),
                    user: Module::default(),
                };
                obstacles.push(after.obstacle(
                    &file,
                    step.start(),
                    "this could not be seen from where it would be used",
                ));
            }
        }
    }
    (batch.texts(after), obstacles)
}

fn steps(tree: &Tree, file: &Arc<File>) -> Vec<Step> {
    let uses =
        file.uses.iter().filter(|it| it.form != Form::Implied).map(|it| tree.follow(file, it));
    let imports = (0..file.imports.len()).map(|at| tree.follow_import(file, at));
    uses.chain(imports).flat_map(|it| it.trail).filter(|it| !is_wholesale(it)).collect()
}

impl Widening<'_, '_> {
    fn let_in(&mut self, step: &Step, user: &Module) {
        let tree = self.tree;
        let owner = tree.module(&step.file, step.inner());
        // No path leads to a macro until it is imported where it is declared.
        let is_macro = step.item().is_some_and(|it| it.kind == Kind::Macro) && owner != *user;
        let needed =
            if is_macro { Reach::Package } else { tree.language.reach_needed(tree, &owner, user) };
        if step.reach() >= needed {
            return;
        }
        let entries = self.entries.entry(step.file.path.clone()).or_default();
        match entries.iter_mut().find(|it| it.0 == step.entry) {
            Some((_, reach)) if *reach >= needed => return,
            Some((_, reach)) => *reach = needed,
            None => entries.push((step.entry, needed)),
        }
        if let Some(item) = step.item().filter(|it| it.kind != Kind::Module) {
            let is_shown = |at: &usize| {
                item.members
                    .iter()
                    .all(|it| it.visibility.reach > Reach::Module || !it.span.contains(at))
            };
            self.let_types_in(&step.file, &|at| item.span.contains(&at) && is_shown(&at), user);
        }
    }

    /// No value can be had where its type is out of reach.
    fn let_types_in(&mut self, file: &Arc<File>, is_part: &dyn Fn(usize) -> bool, user: &Module) {
        if self.tree.language.manner().naming == Naming::Paths {
            for used in
                file.uses.iter().filter(|it| it.context.when == When::Typing && is_part(it.start()))
            {
                let trail = self.tree.follow(file, used).trail;
                trail
                    .last()
                    .filter(|it| it.item().is_some())
                    .into_iter()
                    .for_each(|it| self.let_in(it, user));
            }
        }
    }

    /// What a list offered is offered by its new module, though nothing may use it yet.
    fn keep_offers(&mut self, moving: &Moving) {
        let Some(target) = self.tree.file(&moving.target.path) else { return };
        let is_listed = |name: &String| {
            let taken = super::file::Takes::Name(name.clone());
            moving
                .source
                .imports
                .iter()
                .any(|it| it.is_unbound && it.source.is_empty() && it.takes == taken)
        };
        for name in moving.names.iter().filter(|it| is_listed(it)) {
            if let Some(&entry) = target.entries(name).first() {
                let step = Step {
                    file: target.clone(),
                    entry,
                    name: name.clone(),
                    user: moving.from.clone(),
                };
                self.let_in(&step, &moving.from);
            }
        }
    }

    /// The types of values are unknown, so a member counts as used wherever one of its name is.
    fn members(&mut self, before: &Tree, moving: &Moving) {
        let tree = self.tree;
        if moving.from == moving.to {
            return;
        }
        let neighbours = tree.language.neighbours(before, &moving.from);
        let (mut carried, mut staying) = (FxHashSet::default(), FxHashSet::default());
        for file in neighbours.iter().filter_map(|it| before.file(it)) {
            let is_inside =
                tree.language.reach_needed(before, &moving.from, &before.module(&file, ""))
                    == Reach::Module;
            let is_near = is_inside
                || moving
                    .items()
                    .flat_map(|it| &it.1.members)
                    .any(|it| it.visibility.reach == Reach::Parent);
            for (at, name, _) in &file.touched {
                match moving.holds(&file, *at) {
                    true => drop(carried.insert(name.clone())),
                    false => staying.extend(is_near.then(|| name.clone())),
                }
            }
        }
        let own = FxHashSet::from_iter(
            moving.items().flat_map(|it| &it.1.members).flat_map(|it| &it.names),
        );
        let paths = neighbours.iter().chain([&moving.target.path]);
        for file in paths.filter_map(|it| tree.file(it)) {
            for item in &file.items {
                let owner = tree.module(&file, &item.inner);
                let is_moved = owner == moving.to
                    && moving.names.iter().any(|it| moving.new_name(it) == item.name);
                let (user, touched) =
                    if is_moved { (&moving.from, &staying) } else { (&moving.to, &carried) };
                let needed = tree.language.reach_needed(tree, &owner, user);
                let had = tree.language.reach_needed(before, &owner, &moving.from);
                for member in item.members.iter().filter(|it| it.visibility.reach < needed) {
                    let Some(name) = member.names.iter().find(|it| touched.contains(*it)) else {
                        continue;
                    };
                    match tree.language.modifier(needed) {
                        _ if !is_moved && member.visibility.reach < had => {}
                        Some(modifier) => {
                            self.batch
                                .of(&file)
                                .changes
                                .push((member.visibility.span.clone(), modifier.to_owned()));
                            self.let_types_in(&file, &|at| member.span.contains(&at), user);
                        }
                        None if !is_moved && own.contains(name) => {}
                        None => {
                            let why = format!(
                                "`{name}` is private, and would be used from another package"
                            );
                            self.obstacles.push(tree.obstacle(&file, member.span.start, why));
                        }
                    }
                }
            }
        }
    }
}
