//! The edits that carry the declarations over, and give each use a way to what it meant.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::Obstacle;
use super::file::{Context, Entry, File, Form, Import, Kind, Module, Reach, Takes, Use, When};
use super::imports::{Batch, Spot};
use super::language::Naming;
use super::meaning::{Meaning, Step, is_wholesale};
use super::moving::Moving;
use super::tree::Tree;

/// The imports that are to stand in the functions that use them, which breaks a cycle.
#[derive(Default)]
pub(crate) struct Late {
    /// Those in the new module that lead to one of these.
    pub inward: BTreeSet<Module>,
    /// Those of the new module in one of these.
    pub outward: BTreeSet<Module>,
}

/// An import that a file's top level needs.
pub(super) struct Need {
    pub file: Arc<File>,
    pub import: Import,
    /// Where its uses stand now.
    pub users: Vec<(Arc<File>, usize, Context)>,
    /// Why it must stand in the functions that use it, if it cannot be at the top.
    pub must_wait: Option<Obstacle>,
}

pub(crate) struct Draft<'d, 'a> {
    pub(super) tree: &'d Tree<'a>,
    pub(super) moving: &'d Moving,
    pub(super) late: &'d Late,
    pub(super) batch: Batch,
    /// By file, block, local name and source.
    pub(super) needs: BTreeMap<(PathBuf, String, String, String), Need>,
    pub(crate) obstacles: Vec<Obstacle>,
    /// The files in which an import has gone into a function.
    pub(crate) delayed: BTreeSet<PathBuf>,
    /// What the moved code needs of what stays behind.
    pub(crate) left_behind: BTreeSet<String>,
}

impl<'d, 'a> Draft<'d, 'a> {
    pub(crate) fn new(tree: &'d Tree<'a>, moving: &'d Moving, late: &'d Late) -> Self {
        let (batch, needs, obstacles, delayed, left_behind) = Default::default();
        let mut draft = Self { tree, moving, late, batch, needs, obstacles, delayed, left_behind };
        for file in &moving.files {
            let is_home = tree.module(file, "").path == moving.from.path;
            let has_trait = || moving.items().any(|it| it.1.kind == Kind::Trait);
            let implied = if is_home || has_trait() { tree.implied(file) } else { [].into() };
            file.uses.iter().chain(&*implied).for_each(|used| draft.mend_use(file, used));
            (0..file.imports.len()).for_each(|at| draft.mend_import(file, at));
        }
        draft.bring_effects();
        draft.rename_declarations();
        draft.keep_offering();
        draft.place_needs();
        draft
    }

    pub(super) fn block(&mut self, file: &File, at: usize, why: impl Into<String>) {
        self.obstacles.push(self.tree.obstacle(file, at, why));
    }

    /// The file that will hold what is at this place.
    pub(super) fn home(&self, file: &Arc<File>, at: usize) -> Arc<File> {
        if self.moving.holds(file, at) { &self.moving.target } else { file }.clone()
    }

    fn mend_use(&mut self, file: &Arc<File>, used: &Use) {
        let (tree, moving) = (self.tree, self.moving);
        let (is_moved, head) = (moving.holds(file, used.start()), &used.path[0].name);
        let is_concerned =
            |name: &String| moving.offered.contains_key(name) || moving.renamed.contains_key(name);
        if !is_moved
            && !used.path.iter().any(|it| is_concerned(&it.name) || moving.names.contains(&it.name))
        {
            return;
        }
        let home = self.home(file, used.start());
        let is_at_home = tree.module(&home, &used.context.inner) == moving.to;
        for length in (1..used.path.len()).rev() {
            let Meaning::Module(module) = tree.follow_part(file, used, length).meaning else {
                continue;
            };
            let name = &used.path[length].name;
            let own = moving.offered.get(name).filter(|_| module == moving.from);
            match own.filter(|_| moving.still_offered.is_none() || is_at_home) {
                Some(own) => return self.qualify(file, used, length, &moving.to, own),
                None if is_moved && module == moving.to && used.form != Form::Absolute => {
                    return self.qualify(file, used, length, &module, name);
                }
                None => {}
            }
        }
        if used.form == Form::Absolute {
            return;
        }
        let found = tree.follow_part(file, used, 1);
        match (found.trail.first(), &found.meaning) {
            (Some(step), _) if !is_moved => {
                if step.item().is_none() {
                    self.mend_wholesale(&tree.follow(file, used).trail);
                } else if moving.is_moved(&found.meaning) {
                    self.reach(file, used, &moving.to, step);
                } else {
                    self.rename(file, used, step);
                }
            }
            (Some(_), _) => self.bring(file, used, &found.trail),
            (None, Meaning::Module(_)) if is_moved => self.make_absolute(file, used),
            (None, _) if is_moved && used.context.inner.is_empty() => {
                self.bring_unknown(file, used, head)
            }
            (None, _) => {}
        }
    }

    /// Gives a use in the moved code what its first name meant.
    fn bring(&mut self, file: &Arc<File>, used: &Use, trail: &[Step]) {
        let (tree, moving) = (self.tree, self.moving);
        let Some(step) = trail.iter().find(|it| !is_wholesale(it)).or(trail.last()) else { return };
        if moving.holds(&trail[0].file, trail[0].start()) {
            return self.rename(file, used, step);
        }
        let owner = tree.module(&step.file, step.inner());
        let is_patched = || owner == moving.from && moving.rebinding(tree, &step.name).is_some();
        match step.entry {
            Entry::Item(_) if moving.holds(&step.file, step.start()) => {}
            Entry::Import(at) if !is_patched() => self.copy(file, used, &step.file, at),
            _ => {
                self.left_behind.extend((owner == moving.from).then(|| step.name.clone()));
                self.reach(file, used, &owner, step);
            }
        }
    }

    /// A name that nothing in the project binds may come from an import of all.
    fn bring_unknown(&mut self, file: &Arc<File>, used: &Use, name: &str) {
        let (tree, mut is_explained) = (self.tree, used.form != Form::Code);
        let is_built_in = tree.language.is_built_in(name);
        for (at, import) in file.imports.iter().enumerate() {
            let is_in_scope = import.scope.as_ref().is_none_or(|it| it.contains(&used.start()));
            if import.takes == Takes::All
                && !import.is_unbound
                && import.inner.is_empty()
                && is_in_scope
                && self.is_opaque(file, at, 3)
            {
                is_explained = true;
                // Only a dependency's module can bring what shows no sign of being missing.
                let is_open = matches!(tree.source_of_all(file, at), Meaning::Outside(path) if path.last().is_some_and(|it| !it.starts_with(char::is_uppercase)));
                if import.scope.is_none() && (is_open || is_built_in != Some(true)) {
                    self.copy(file, used, file, at);
                }
            }
        }
        if is_built_in == Some(false) && !is_explained && self.moving.from != self.moving.to {
            self.block(file, used.start(), format!("it is not known where `{name}` comes from"));
        }
    }

    /// Whether an import of all can bring names that no file of the project lists.
    fn is_opaque(&self, file: &Arc<File>, at: usize, depth: usize) -> bool {
        match self.tree.source_of_all(file, at) {
            Meaning::Outside(_) => true,
            Meaning::Item(..) => false,
            Meaning::Module(module) => self.tree.files_of(&module).iter().any(|other| {
                let mut all = other.imports.iter().enumerate();
                all.any(|(at, it)| {
                    it.takes == Takes::All
                        && it.inner == module.inner
                        && it.scope.is_none()
                        && depth > 0
                        && self.is_opaque(other, at, depth - 1)
                })
            }),
        }
    }

    /// A path that starts from where it stands is written from the root.
    fn make_absolute(&mut self, file: &Arc<File>, used: &Use) {
        let (tree, target) = (self.tree, &self.moving.target);
        let part =
            |length| Some(tree.follow_part(file, used, length)).filter(|it| it.trail.is_empty());
        let modules = (1..used.path.len()).map_while(|length| match part(length)?.meaning {
            Meaning::Module(module) => Some((length, module)),
            _ => None,
        });
        if let Some((length, module)) = modules.last()
            && tree.follow_part(target, used, length).meaning != Meaning::Module(module.clone())
        {
            self.qualify(file, used, length, &module, &used.path[length].name);
        }
    }

    /// Has the target import for a use what the import at `at` in `owner` gives.
    fn copy(&mut self, file: &Arc<File>, used: &Use, owner: &Arc<File>, at: usize) {
        let (tree, moving) = (self.tree, self.moving);
        let (mut import, dotted) = (&owner.imports[at], used.names().join("."));
        if import.takes == Takes::Package {
            // Of `import a.b` and `import a.c`, a use needs the one that it goes through.
            let fits = |it: &&Import| {
                it.takes == Takes::Package
                    && it.scope.is_none()
                    && format!("{dotted}.").starts_with(&format!("{}.", it.source))
            };
            import = owner
                .imports
                .iter()
                .filter(fits)
                .max_by_key(|it| it.source.len())
                .unwrap_or(import);
        }
        let meaning = moving.after(tree.follow_import(owner, at).meaning);
        let there = match (&meaning, &import.takes) {
            (Meaning::Item(module, names), Takes::Name(_))
                if *module == moving.to && names.len() == 1 =>
            {
                Some(&names[0])
            }
            (_, Takes::Name(name))
                if tree.source_of(owner, import) == Meaning::Module(moving.to.clone()) =>
            {
                Some(name)
            }
            _ => None,
        };
        match there {
            Some(name) => self.replace(file, used, 0, name),
            None => {
                let Some(source) = self.respell(owner, import, &moving.target) else { return };
                let visibility =
                    tree.language.import(tree, &moving.target, String::new(), Ok("")).visibility;
                let copy = Import {
                    source,
                    offers: false,
                    visibility,
                    inner: String::new(),
                    ..import.copied(owner)
                };
                self.need(file, used, copy, &meaning, None);
            }
        }
    }

    /// Lets a use of one name find that in `module`, as it found it in `step`.
    fn reach(&mut self, file: &Arc<File>, used: &Use, module: &Module, step: &Step) {
        let (tree, moving, home) = (self.tree, self.moving, self.home(file, used.start()));
        let name = &step.name;
        if tree.module(&home, &used.context.inner) == *module {
            return;
        }
        if tree.language.manner().naming == Naming::Qualifiers {
            return self.qualify(file, used, 0, module, name);
        }
        if used.is_write && used.path.len() == 1 {
            return self.block(
                file,
                used.start(),
                format!("`{name}` is assigned here, and would be in another file"),
            );
        }
        let Some(mut import) = self.import_of(&home, module, step, None) else { return };
        import.inner = used.context.inner.to_string();
        let rebinding = (import.copies && tree.module(&step.file, step.inner()) == moving.from)
            .then(|| moving.rebinding(tree, name));
        let is_followed = |it: &(Arc<File>, usize)| {
            moving.still_offered.is_none()
                || *module != moving.to
                || it.0.path == moving.source.path
        };
        let must_wait = rebinding.flatten().filter(is_followed).map(|(file, at)| {
            tree.obstacle(
                &file,
                at,
                format!("`{name}` gets another value here, which an import of it would miss"),
            )
        });
        if step.item().is_some_and(|it| it.is_optional) {
            self.block(
                &step.file,
                step.start(),
                format!("`{name}` is not always set, so that it cannot be imported"),
            );
        }
        let meaning = moving.after(tree.follow_part(file, used, 1).meaning);
        self.need(file, used, import, &meaning, must_wait);
    }

    /// An import for `home` of what `step` declares, which is or will be in `module`.
    pub(super) fn import_of(
        &mut self,
        home: &Arc<File>,
        module: &Module,
        step: &Step,
        model: Option<&str>,
    ) -> Option<Import> {
        let source = self.spell(home, module, model, step.start())?;
        let own = step.item().map_or(&step.name, |it| &it.name);
        let mut import = self.tree.language.import(self.tree, home, source, Ok(own));
        let items =
            || step.file.items.iter().filter(|it| it.name == *own && it.kind != Kind::Companion);
        let offer = step
            .file
            .imports
            .iter()
            .find(|it| it.source.is_empty() && it.is_unbound && it.takes == import.takes);
        match (step.item(), offer) {
            _ if self.moving.holds(&step.file, step.start()) => {}
            (Some(item), _) if item.default.is_some() => {
                import.takes = Takes::Name("default".to_owned())
            }
            (_, Some(offer)) => import.takes = Takes::Name(offer.local.clone()),
            _ => {}
        }
        if step.item().is_some() && items().all(|it| it.kind == Kind::Type) {
            (import.is_type, import.when, import.copies) = (true, When::Typing, false);
        }
        // What is declared under each of two conditions is taken to be there always.
        if let (Some(item), 1) = (step.item(), items().count()) {
            import.form.insert_str(0, &item.guard);
        }
        Some(import)
    }

    /// Makes the first `length` names of a use lead to `module`, and the next one `name` in that.
    fn qualify(
        &mut self,
        file: &Arc<File>,
        used: &Use,
        length: usize,
        module: &Module,
        name: &str,
    ) {
        let (tree, home) = (self.tree, self.home(file, used.start()));
        let (manner, next) = (tree.language.manner(), &used.path[length].span);
        let name = if *module == self.moving.from || *module == self.moving.to {
            self.moving.new_name(name)
        } else {
            name
        };
        let is_within =
            tree.module(&home, &used.context.inner) == *module && used.form != Form::Absolute;
        let model = tree
            .follow_part(file, used, 1)
            .trail
            .first()
            .and_then(|it| Some(it.import()?.source.clone()));
        let qualifier = match (is_within, used.form, manner.naming) {
            (true, ..) => None,
            (_, Form::Absolute, _) => {
                self.spell(&home, module, Some(&used.names()[..length].join(".")), used.start())
            }
            (_, _, Naming::Paths) => {
                self.spell(&home, module, Some(&used.path[0].name), used.start())
            }
            _ => self.name_for(file, used, module, model.as_deref()),
        };
        let change = match (qualifier, length) {
            (None, _) if !is_within => return,
            (None, _) => (used.start()..next.start, String::new()),
            (Some(qualifier), 0) => (next.start..next.start, qualifier + manner.joint),
            (Some(qualifier), _) => (used.start()..used.path[length - 1].span.end, qualifier),
        };
        self.batch.of(file).changes.push(change);
        self.replace(file, used, length, name);
    }

    /// The name by which a use can get at a module, which is imported if need be.
    fn name_for(
        &mut self,
        file: &Arc<File>,
        used: &Use,
        module: &Module,
        model: Option<&str>,
    ) -> Option<String> {
        let (tree, home, meaning) =
            (self.tree, self.home(file, used.start()), Meaning::Module(module.clone()));
        let is_free = |name: &str| !home.has_local(name) && !file.has_local(name);
        let known = home.imports.iter().enumerate().find(|(at, it)| {
            it.scope.is_none()
                && !it.is_unbound
                && it.when == When::Load
                && is_free(&it.local)
                && !matches!(it.takes, Takes::All | Takes::Nothing)
                && tree.follow_import(&home, *at).meaning == meaning
        });
        if let Some((_, import)) = known {
            return Some(import.local.clone());
        }
        let source = self.spell(&home, module, model, used.start())?;
        let mut import = tree.language.import(tree, &home, source, Err(module));
        let siblings = tree.files_of(&tree.module(&home, ""));
        let is_taken = |name: &str| {
            home.knows(name)
                || file.knows(name)
                || siblings.iter().flat_map(|it| &it.items).any(|it| it.name == name)
        };
        let mut names = std::iter::once(import.local.clone())
            .chain((2..).map(|it| format!("{}{it}", import.local)));
        import.local = names.find(|it| !is_taken(it))?;
        let local = import.local.clone();
        // It takes the place of an import that may be in a function, or for a type checker alone.
        match tree.follow_part(file, used, 1).trail.first() {
            Some(step @ Step { entry: Entry::Import(at), .. })
                if step.import().is_some_and(|it| {
                    (it.scope.is_some() || it.when == When::Typing)
                        && self.home(file, it.start()).path == home.path
                }) =>
            {
                let old = &file.imports[*at];
                (import.when, import.is_type) = (old.when, old.is_type);
                self.batch.of(file).added.push((Spot::Beside(*at), import));
            }
            _ => self.need(file, used, import, &meaning, None),
        }
        Some(local)
    }

    fn rename(&mut self, file: &Arc<File>, used: &Use, step: &Step) {
        if step.item().is_some() && self.tree.module(&step.file, step.inner()) == self.moving.from {
            self.replace(file, used, 0, self.moving.new_name(&step.name));
        }
    }

    fn replace(&mut self, file: &Arc<File>, used: &Use, position: usize, name: &str) {
        let old = &used.path[position];
        if old.name != name && used.form != Form::Implied {
            self.batch.of(file).changes.push((old.span.clone(), name.to_owned()));
        }
    }

    /// An import that takes nothing may be there for the moved code, as a polyfill or a driver is.
    fn bring_effects(&mut self) {
        let (tree, Moving { source, target, from, to, .. }) = (self.tree, self.moving);
        let is_wanted = |it: &&Import| {
            // Within one module, only a directive can need one.
            let is_needed = from != to
                || source.ties.iter().any(|tie| self.moving.holds(source, tie.span.start));
            it.takes == Takes::Nothing && !it.copies && it.when == When::Load && is_needed
        };
        let is_run = self.moving.items().any(|it| it.1.kind != Kind::Type);
        for import in Vec::from_iter(source.imports.iter().filter(is_wanted).filter(|_| is_run)) {
            let meaning = tree.source_of(source, import);
            let is_there = meaning == Meaning::Module(to.clone())
                || target.imports.iter().any(|it| tree.source_of(target, it) == meaning);
            if let Some(new) = (!is_there).then(|| self.respell(source, import, target)).flatten() {
                self.batch
                    .of(target)
                    .added
                    .push((Spot::Top, Import { source: new, ..import.copied(source) }));
            }
        }
    }

    fn rename_declarations(&mut self) {
        for file in self.tree.files_of(&self.moving.from).iter() {
            for item in &file.items {
                let Some(new) = self.moving.renamed.get(&item.name) else { continue };
                let changes =
                    item.spelled.iter().map(|&at| (at..at + item.name.len(), new.clone()));
                self.batch.of(file).changes.extend(changes);
            }
        }
    }

    fn keep_offering(&mut self) {
        let moving = self.moving;
        let is_public = |it: &(&Arc<File>, &super::file::Item)| {
            it.1.kind != Kind::Companion && it.1.visibility.reach == Reach::All
        };
        for (file, item) in
            moving.items().filter(is_public).filter(|_| moving.still_offered.is_some())
        {
            let Some(step) = self.step_to(&item.name) else { continue };
            let Some(mut import) = self.import_of(file, &moving.to, &step, None) else { continue };
            (import.offers, import.visibility.reach) = (true, Reach::All);
            import.is_unbound = !self.tree.language.manner().shows_imports;
            if item.default.is_some() {
                import.local = "default".to_owned();
            }
            self.needs.retain(|key, _| {
                import.is_unbound || (&key.0, &*key.1, &key.2) != (&file.path, "", &item.name)
            });
            self.batch.of(file).added.push((Spot::Top, import));
        }
    }

    /// The declaration of a moved name.
    pub(super) fn step_to(&self, name: &str) -> Option<Step> {
        let Moving { source, from, .. } = self.moving;
        let is_own =
            |it: &&Entry| matches!(it, Entry::Item(at) if source.items[*at].inner.is_empty());
        let entry = *source.entries(name).iter().find(is_own)?;
        Some(Step { file: source.clone(), entry, name: name.to_owned(), user: from.clone() })
    }
}
