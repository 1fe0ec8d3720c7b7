//! Giving each declaration the reach that its users need after a move.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use super::file::{Entry, File, Form, Item, Kind, Module, Reach, When};
use super::imports::Batch;
use super::language::Naming;
use super::meaning::{Step, is_wholesale};
use super::tree::Tree;

/// How the code of two trees corresponds, as far as private members are concerned.
pub(crate) struct Origins<'o> {
    /// The old files that could see each other's private members.
    pub files: Vec<PathBuf>,
    /// The new module of a place in an old file, with the blocks around it.
    pub touch: &'o dyn Fn(&File, usize, &str) -> Module,
    /// The old module of an item in a new file.
    pub item: &'o dyn Fn(&File, &Item) -> Module,
    /// The new path of an old file.
    pub path: &'o dyn Fn(&Path) -> PathBuf,
}

struct Widening<'w, 'a> {
    tree: &'w Tree<'a>,
    entries: BTreeMap<PathBuf, Vec<(Entry, Reach)>>,
    batch: Batch,
    obstacles: Vec<Obstacle>,
}

/// The texts in which all that the `changed` files use is within their reach, as are the `offered`.
pub(crate) fn widened(
    before: &Tree,
    after: &Tree,
    origins: &Origins,
    changed: &[PathBuf],
    offered: &[Step],
) -> (Vec<(PathBuf, Option<String>)>, Vec<Obstacle>) {
    let (entries, batch, obstacles) = Default::default();
    let mut widening = Widening { tree: after, entries, batch, obstacles };
    let place = |tree: &Tree, it: &Step| {
        (tree.module(&it.file, it.inner()), it.name.clone(), it.user.clone())
    };
    for path in changed {
        // What worked before was within reach, whatever is made of it here.
        let old = LazyCell::new(|| {
            let old = before.file(path).map(|it| steps(before, &it)).unwrap_or_default();
            FxHashSet::from_iter(old.iter().map(|it| place(before, it)))
        });
        let mut new = after.file(path).map(|it| steps(after, &it)).unwrap_or_default();
        new.retain(|it| it.reach() < Reach::All && it.user != after.module(&it.file, it.inner()));
        for step in new.iter().filter(|it| !old.contains(&place(after, it))) {
            widening.let_in(step, &step.user);
        }
    }
    offered.iter().for_each(|step| widening.let_in(step, &step.user));
    widening.members(before, origins, changed);
    let Widening { entries, mut batch, mut obstacles, .. } = widening;
    for (file, entries) in
        entries.into_iter().filter_map(|(path, it)| Some((after.file(&path)?, it)))
    {
        match after.language.widen(after, &file, &entries) {
            Ok(changes) => batch.of(&file).changes.extend(changes),
            Err((entry, why)) => {
                let step = Step {
                    file: file.clone(),
                    entry,
                    name: String::new(),
                    user: Module::default(),
                };
                obstacles.push(after.obstacle(&file, step.start(), why));
            }
        }
    }
    (batch.texts(after), obstacles)
}

fn steps(tree: &Tree, file: &Arc<File>) -> Vec<Step> {
    let uses = file
        .uses
        .iter()
        .filter(|it| it.form != Form::Implied && !it.is_repeat)
        .map(|it| tree.follow(file, it));
    let imports = (0..file.imports.len()).map(|at| tree.follow_import(file, at));
    uses.chain(imports).flat_map(|it| it.trail).filter(|it| !is_wholesale(it)).collect()
}

impl Widening<'_, '_> {
    fn let_in(&mut self, step: &Step, user: &Module) {
        let (tree, owner) = (self.tree, self.tree.module(&step.file, step.inner()));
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

    /// The types of values are unknown, so a member counts as used wherever it could be seen and one
    /// of its name is.
    fn members(&mut self, before: &Tree, origins: &Origins, changed: &[PathBuf]) {
        let (tree, language) = (self.tree, self.tree.language);
        let mut users = FxHashMap::<String, BTreeSet<(Module, Module)>>::default();
        let files = Vec::from_iter(origins.files.iter().filter_map(|it| before.file(it)));
        let members = files.iter().flat_map(|it| &it.items).flat_map(|it| &it.members);
        let private = FxHashSet::from_iter(
            members.filter(|it| it.visibility.reach < Reach::All).flat_map(|it| &it.names),
        );
        for file in &files {
            for (at, name, inner) in file.touched.iter().filter(|it| private.contains(&it.1)) {
                let modules = (before.module(file, inner), (origins.touch)(file, *at, inner));
                users.entry(name.clone()).or_default().insert(modules);
            }
        }
        let paths =
            origins.files.iter().map(|it| (origins.path)(it)).chain(changed.iter().cloned());
        let paths = BTreeSet::from_iter(paths.filter(|_| !users.is_empty()));
        for file in paths.iter().filter_map(|it| tree.file(it)) {
            for item in &file.items {
                let (old, owner) = ((origins.item)(&file, item), tree.module(&file, &item.inner));
                for member in item.members.iter().filter(|it| it.visibility.reach < Reach::All) {
                    let reach = member.visibility.reach;
                    let all = member.names.iter().filter_map(|it| users.get(it)).flatten();
                    let all = all.filter(|(was, is)| {
                        (was, &old) != (is, &owner)
                            && reach >= language.reach_needed(before, &old, was)
                    });
                    let needs =
                        all.map(|(_, user)| (language.reach_needed(tree, &owner, user), user));
                    let Some((needed, user)) = needs.max().filter(|it| it.0 > reach) else {
                        continue;
                    };
                    match language.modifier(needed) {
                        Some(modifier) => {
                            self.batch
                                .of(&file)
                                .changes
                                .push((member.visibility.span.clone(), modifier.to_owned()));
                            self.let_types_in(&file, &|at| member.span.contains(&at), user);
                        }
                        None => {
                            let why = format!(
                                "`{}.{}` is private, and may be used from the other package",
                                item.name, member.names[0]
                            );
                            self.obstacles.push(tree.obstacle(&file, member.span.start, why));
                        }
                    }
                }
            }
        }
    }
}
