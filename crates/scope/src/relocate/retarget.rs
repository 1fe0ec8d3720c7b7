//! The part of a draft that changes imports: those that led to what moves, and those that it needs.

use std::sync::Arc;

use super::Obstacle;
use super::draft::{Draft, Need};
use super::file::{Entry, File, Import, Module, Takes, Use, When};
use super::imports::Spot;
use super::language::Naming;
use super::meaning::{Meaning, Step, is_wholesale};

impl Draft<'_, '_> {
    pub(super) fn mend_import(&mut self, file: &Arc<File>, at: usize) {
        let (tree, moving, import) = (self.tree, self.moving, &file.imports[at]);
        let (is_moved, home) =
            (moving.holds(file, import.start()), self.home(file, import.start()));
        let is_at_home = tree.module(&home, &import.inner) == moving.to;
        let own = match &import.takes {
            Takes::Name(name) if import.source.is_empty() => moving.names.get(name),
            Takes::Name(name) => moving.offered.get(name),
            _ => None,
        };
        let is_through = import
            .source
            .split(|it| !crate::word::is_word_character(it))
            .any(|it| moving.names.contains(it));
        if !is_moved && own.is_none() && !is_through && import.takes != Takes::All {
            return;
        }
        if import.source.is_empty() {
            return self.mend_own(file, at, own);
        }
        let (source, stays) =
            (tree.source_of(file, import), moving.still_offered.is_some() && !is_at_home);
        match own.filter(|_| source == Meaning::Module(moving.from.clone())) {
            Some(_) if stays => {}
            Some(own) if is_at_home => self.take_in(file, at, own),
            Some(own) => {
                let Some(source) =
                    self.spell(&home, &moving.to, Some(&import.source), import.start())
                else {
                    return;
                };
                let new = Import { source, takes: Takes::Name(own.clone()), ..import.copied(file) };
                let is_plain = import.copies
                    && !import.offers
                    && import.scope.is_none()
                    && import.when == When::Load;
                let is_late = moving.lazy_target.is_some()
                    || self.late.outward.contains(&tree.module(file, ""));
                match is_plain && !import.is_conditional && is_late {
                    true => self.put_off(file, at, new),
                    false => self.batch.of(file).swap(at, new),
                }
            }
            None if is_moved
                && matches!(import.takes, Takes::Name(_))
                && source == Meaning::Module(moving.to.clone()) =>
            {
                if let Takes::Name(name) = &import.takes {
                    self.take_in(file, at, name);
                }
            }
            None if is_moved || (moving.is_moved(&source) && !stays) => {
                match self.respell(file, import, &home) {
                    Some(source) if source != import.source => {
                        self.batch.of(file).swap(at, Import { source, ..import.clone() })
                    }
                    _ => {}
                }
            }
            None if import.takes == Takes::All => {
                if import.offers && source == Meaning::Module(moving.from.clone()) {
                    let is_public = |name: &&String| {
                        let probe =
                            Import { takes: Takes::Name((*name).clone()), ..import.clone() };
                        *name != "default" && tree.is_seen(file, &probe)
                    };
                    for name in Vec::from_iter(moving.offered.keys().filter(is_public)) {
                        self.add_beside_wholesale(file, at, name);
                    }
                }
            }
            None => self.mend_wholesale(&tree.follow_import(file, at).trail),
        }
    }

    /// An entry that offers a moved name of the file's own, as in `export { a }`.
    fn mend_own(&mut self, file: &Arc<File>, at: usize, own: Option<&String>) {
        let (moving, import) = (self.moving, &file.imports[at]);
        let step = own.filter(|_| file.path == moving.source.path).and_then(|it| self.step_to(it));
        match step {
            Some(step) if moving.still_offered.is_some() => {
                let Some(new) = self.import_of(file, &moving.to, &step, None) else { return };
                let key = (file.path.clone(), String::new(), new.local.clone(), new.source.clone());
                let need =
                    Need { file: file.clone(), import: new, users: Vec::new(), must_wait: None };
                let users = &mut self.needs.entry(key).or_insert(need).users;
                users.push((file.clone(), import.start(), Default::default()));
            }
            Some(_) => self.batch.of(file).removed.push(at),
            None => {}
        }
    }

    /// Takes out an import that would make a cycle, and lets its uses have their own.
    fn put_off(&mut self, file: &Arc<File>, at: usize, new: Import) {
        let goes_through = |it: &&Use| {
            self.tree.follow(file, it).trail.first().is_some_and(|it| it.entry == Entry::Import(at))
        };
        let uses = file.uses.iter().filter(|it| it.path[0].name == new.local).filter(goes_through);
        let users = uses.map(|it| (file.clone(), it.start(), it.context.clone())).collect();
        let key = (file.path.clone(), String::new(), new.local.clone(), new.source.clone());
        self.needs.insert(key, Need { file: file.clone(), import: new, users, must_wait: None });
        self.batch.of(file).removed.push(at);
    }

    /// An import of what will be in the same module goes, and its uses take the name that it has there.
    fn take_in(&mut self, file: &Arc<File>, at: usize, name: &str) {
        let import = &file.imports[at];
        self.batch.of(file).removed.push(at);
        for used in
            file.uses.iter().filter(|it| it.path[0].name == import.local && import.local != name)
        {
            if self
                .tree
                .follow(file, used)
                .trail
                .first()
                .is_some_and(|it| it.entry == Entry::Import(at))
            {
                self.batch.of(file).changes.push((used.path[0].span.clone(), name.to_owned()));
            }
        }
    }

    /// Where a way to a moved name ends in an import of all, that gets an import of the name beside it.
    pub(super) fn mend_wholesale(&mut self, trail: &[Step]) {
        for (step, next) in trail.iter().zip(trail.iter().skip(1)) {
            let is_home = self.tree.module(&next.file, next.inner()) == self.moving.from;
            if let Entry::Import(at) = step.entry
                && is_wholesale(step)
                && is_home
                && (next.item().is_some() || next.import().is_some_and(|it| it.source.is_empty()))
            {
                self.add_beside_wholesale(&step.file, at, &step.name);
            }
        }
    }

    fn add_beside_wholesale(&mut self, file: &Arc<File>, at: usize, name: &str) {
        let (moving, all) = (self.moving, &file.imports[at]);
        let home = self.home(file, all.start());
        let Some(step) = moving.offered.get(name).and_then(|own| self.step_to(own)) else { return };
        if moving.still_offered.is_some()
            || self.tree.module(&home, &all.inner) == moving.to
            || self.has_own(file, all, name)
        {
            return;
        }
        let Some(new) = self.import_of(&home, &moving.to, &step, Some(&all.source)) else { return };
        let mut visibility = all.visibility.clone();
        if self.tree.language.manner().naming == Naming::Paths {
            visibility.reach = visibility.reach.min(step.reach());
        }
        let Import { offers, is_unbound, .. } = *all;
        let (local, inner, is_type) =
            (name.to_owned(), all.inner.clone(), new.is_type || all.is_type);
        let new = Import { local, inner, offers, is_unbound, visibility, is_type, ..new };
        self.batch.of(file).added.push((Spot::Beside(at), new));
    }

    /// Whether the module of an import of all has the name in another way, which hides that one.
    fn has_own(&self, file: &File, all: &Import, name: &str) -> bool {
        file.entries(name).iter().any(|entry| match *entry {
            Entry::Item(at) => {
                file.items[at].inner == all.inner
                    && file.items[at].visibility.reach >= all.visibility.reach
            }
            Entry::Import(at) => {
                let it = &file.imports[at];
                (&it.inner, &it.scope, it.is_unbound) == (&all.inner, &all.scope, all.is_unbound)
            }
        })
    }

    /// The source by which `file` can import a module. Without one, that is an obstacle.
    pub(super) fn spell(
        &mut self,
        file: &File,
        module: &Module,
        model: Option<&str>,
        at: usize,
    ) -> Option<String> {
        let (tree, moving) = (self.tree, self.moving);
        let is_own = |owner: &File, it: &Import| {
            tree.language.manner().naming == Naming::Imports
                && !it.source.is_empty()
                && tree.resolve(owner, &it.inner, &it.source).is_some()
        };
        let owners =
            [file, &moving.source].into_iter().chain(moving.files.iter().take(20).map(|it| &**it));
        let others = owners
            .flat_map(|owner| owner.imports.iter().filter(move |it| is_own(owner, it)).take(3));
        let models = Vec::from_iter(model.into_iter().chain(others.map(|it| &*it.source)));
        let spelled = tree.language.spell(tree, file, module, &models);
        let place = if file.path == moving.target.path {
            (&*moving.source, moving.pieces[0].span.start)
        } else {
            (file, at)
        };
        spelled.map_err(|why| self.block(place.0, place.1, why)).ok()
    }

    /// The source that means in `home` what an import's does in `owner`.
    pub(super) fn respell(
        &mut self,
        owner: &Arc<File>,
        import: &Import,
        home: &Arc<File>,
    ) -> Option<String> {
        let (tree, joint) = (self.tree, self.tree.language.manner().joint);
        let is_path = tree.language.manner().naming == Naming::Paths;
        let wanted = self.moving.after(tree.source_of(owner, import));
        let is_kept =
            import.source.is_empty() || (self.moving.holds(owner, import.start()) && !is_path);
        let probe = Import {
            inner: String::new(),
            spans: Vec::new(),
            statement: usize::MAX..usize::MAX,
            ..import.clone()
        };
        match wanted {
            Meaning::Outside(path) => {
                let source =
                    if is_path && !is_kept { path.join(joint) } else { import.source.clone() };
                let source = tree.language.respell(tree, &source, owner, home);
                source.map_err(|why| self.block(owner, import.start(), why)).ok()
            }
            _ if tree.source_of(home, &probe) == wanted
                && home.entries(import.source.split(joint).next()?).is_empty() =>
            {
                Some(import.source.clone())
            }
            Meaning::Module(module) => {
                self.spell(home, &module, Some(&import.source), import.start())
            }
            Meaning::Item(module, names) => {
                let module = self.spell(home, &module, Some(&import.source), import.start())?;
                Some([vec![module], names].concat().join(joint))
            }
        }
    }

    /// Notes that a use needs an import at the top of its new home, unless that has one already.
    pub(super) fn need(
        &mut self,
        file: &Arc<File>,
        used: &Use,
        import: Import,
        meaning: &Meaning,
        must_wait: Option<Obstacle>,
    ) {
        let (tree, moving, home) = (self.tree, self.moving, self.home(file, used.start()));
        let name = if import.takes == Takes::All { "*" } else { &import.local };
        for &entry in home.entries(name) {
            let (inner, start) = match entry {
                Entry::Item(at) => (&home.items[at].inner, home.items[at].span.start),
                Entry::Import(at) => (&home.imports[at].inner, home.imports[at].start()),
            };
            if *inner != import.inner || moving.holds(&home, start) {
                continue;
            }
            let Entry::Import(at) = entry else {
                return self.block(&home, start, format!("`{name}` means something else here"));
            };
            let known = &home.imports[at];
            let is_same = moving.after(tree.follow_import(&home, at).meaning) == *meaning;
            match (is_same, &import.takes) {
                _ if known.scope.is_some() || known.is_unbound => {}
                (false, Takes::All) => {}
                (true, Takes::Package) if known.source != import.source => {}
                (true, _)
                    if known.when == When::Typing
                        && import.when != When::Typing
                        && used.context.when != When::Typing =>
                {
                    self.batch.of(&home).removed.push(at);
                }
                (true, _) if must_wait.is_none() => return,
                (true, _) => {}
                // A module and a function of one name do not clash.
                (false, _)
                    if matches!(meaning, Meaning::Module(_))
                        && tree.language.manner().naming == Naming::Paths => {}
                (false, _) => {
                    return self.block(&home, start, format!("`{name}` means something else here"));
                }
            }
        }
        let key = (home.path.clone(), import.inner.clone(), name.to_owned(), import.source.clone());
        let need = self.needs.entry(key).or_insert(Need {
            file: home,
            import,
            users: Vec::new(),
            must_wait,
        });
        need.users.push((file.clone(), used.start(), used.context.clone()));
    }

    pub(super) fn place_needs(&mut self) {
        let (tree, late) = (self.tree, self.late);
        for Need { file, import, users, must_wait } in std::mem::take(&mut self.needs).into_values()
        {
            let (own, source) =
                (tree.module(&file, ""), tree.resolve(&file, &import.inner, &import.source));
            let taken = match (&source, &import.takes) {
                (Some(module), Takes::Name(name)) => tree.language.submodule(tree, module, name),
                _ => None,
            };
            let is_in_cycle = match own == self.moving.to {
                true => source.iter().chain(&taken).any(|it| late.inward.contains(it)),
                false => late.outward.contains(&own),
            };
            let lazy = if own == self.moving.to {
                &self.moving.lazy_source
            } else {
                &self.moving.lazy_target
            };
            let must_wait =
                must_wait.or(lazy.clone().filter(|_| import.copies && import.when == When::Load));
            let has_block = tree.language.typing_block(&file).is_some();
            let can_wait = import.copies
                && users.iter().all(|(_, _, it)| match it.when {
                    When::Typing => has_block,
                    when => when == When::Call && it.body.is_some(),
                });
            if !(can_wait && (is_in_cycle || must_wait.is_some())) {
                self.obstacles.extend(must_wait);
                self.batch.of(&file).added.push((Spot::Top, import));
                continue;
            }
            for (user, _, context) in users {
                let (at, spot) = match context.body.filter(|_| context.when == When::Call) {
                    Some(body) => (&user, Spot::Before(body)),
                    None => (&file, Spot::Top),
                };
                self.delayed.extend((spot != Spot::Top).then(|| file.path.clone()));
                self.batch
                    .of(at)
                    .added
                    .push((spot, Import { when: context.when, ..import.clone() }));
            }
        }
    }
}
