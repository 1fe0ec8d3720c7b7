//! What a name means, and the imports by which it comes to.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::file::{Entry, File, Form, Import, Item, Kind, Module, Reach, Takes, Use};
use super::language::Naming;
use super::tree::Tree;

/// How many imports may lie between a use and its declaration.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Module(Module),
    /// A name in one of the project's modules, and the names that follow it.
    Item(Module, Vec<String>),
    /// The path to something in a dependency, or that needs no declaration.
    Outside(Vec<String>),
}

/// An item or import that a name was found in.
#[derive(Clone)]
pub(crate) struct Step {
    pub file: Arc<File>,
    pub entry: Entry,
    pub name: String,
    /// The module whose code looked for it there.
    pub user: Module,
}

impl Step {
    pub(crate) fn item(&self) -> Option<&Item> {
        if let Entry::Item(at) = self.entry { self.file.items.get(at) } else { None }
    }

    pub(crate) fn import(&self) -> Option<&Import> {
        if let Entry::Import(at) = self.entry { self.file.imports.get(at) } else { None }
    }

    pub(crate) fn inner(&self) -> &str {
        self.item().map(|it| &*it.inner).or(self.import().map(|it| &*it.inner)).unwrap_or_default()
    }

    pub(crate) fn start(&self) -> usize {
        self.item().map(|it| it.span.start).or(self.import().map(Import::start)).unwrap_or(0)
    }

    pub(crate) fn reach(&self) -> Reach {
        let visibility =
            self.item().map(|it| &it.visibility).or(self.import().map(|it| &it.visibility));
        visibility.map_or(Reach::All, |it| it.reach)
    }
}

pub(crate) struct Found {
    pub meaning: Meaning,
    /// In the order in which they were passed. It is empty for a name that nothing binds.
    pub trail: Vec<Step>,
}

/// Where a name is written.
#[derive(Clone, Copy)]
struct Site<'s> {
    file: &'s Arc<File>,
    inner: &'s str,
    at: usize,
}

struct Search<'s, 'a> {
    tree: &'s Tree<'a>,
    trail: Vec<Step>,
    /// The imports that are being followed, which cannot lead through themselves.
    open: Vec<(*const File, usize, String)>,
    /// The imports of all that a name has been sought in.
    tried: FxHashSet<(*const File, usize, String)>,
}

impl Tree<'_> {
    fn search(&self, find: impl FnOnce(&mut Search) -> Meaning) -> Found {
        let mut search =
            Search { tree: self, trail: Vec::new(), open: Vec::new(), tried: FxHashSet::default() };
        Found { meaning: find(&mut search), trail: search.trail }
    }

    pub(crate) fn follow(&self, file: &Arc<File>, used: &Use) -> Found {
        self.follow_part(file, used, used.path.len())
    }

    /// The same for the first names of a use.
    pub(crate) fn follow_part(&self, file: &Arc<File>, used: &Use, length: usize) -> Found {
        let (site, names) =
            (Site { file, inner: &used.context.inner, at: used.start() }, used.names());
        let is_whole = length == names.len();
        let found = self.search(|search| match used.form {
            Form::Absolute => search.absolute(site, &names[..length]),
            _ => search.path(site, &names[..length], !is_whole),
        });
        // A macro can have the name of a function or a module, as `write!` often has.
        let is_other = |it: &Item| it.kind != Kind::Macro && used.is_macro && names.len() == 1;
        match found.trail.last().and_then(Step::item).filter(|it| is_other(it)) {
            Some(_) => {
                Found { meaning: Meaning::Outside(vec![names[0].to_owned()]), trail: Vec::new() }
            }
            None => found,
        }
    }

    /// What an import binds or offers. For one that takes all, that is its source.
    pub(crate) fn follow_import(&self, file: &Arc<File>, at: usize) -> Found {
        self.search(|search| {
            search.open.push((Arc::as_ptr(file), at, file.imports[at].local.clone()));
            search.import(file, &file.imports[at], false)
        })
    }

    /// Whether an import of all, in the place of this one, would bring the name that this takes.
    pub(crate) fn is_seen(&self, file: &Arc<File>, import: &Import) -> bool {
        let (Takes::Name(name), Meaning::Module(module)) =
            (&import.takes, self.source_of(file, import))
        else {
            return false;
        };
        let (user, none) = (self.module(file, &import.inner), Meaning::Outside(Vec::new()));
        self.search(|it| it.member(&module, name, &user, false, true).unwrap_or(none.clone()))
            .meaning
            != none
    }

    /// The source of an import of all. While that is sought, it leads nowhere.
    pub(crate) fn source_of_all(&self, file: &Arc<File>, at: usize) -> Meaning {
        let key = (file.path.clone(), at);
        if let Some(known) = self.wholesale.borrow().get(&key) {
            return known.clone();
        }
        self.wholesale.borrow_mut().insert(key.clone(), Meaning::Outside(Vec::new()));
        let source = self.source_of(file, &file.imports[at]);
        self.wholesale.borrow_mut().insert(key, source.clone());
        source
    }

    /// What an import's source means, if it stood in this file.
    pub(crate) fn source_of(&self, file: &Arc<File>, import: &Import) -> Meaning {
        self.search(|search| search.source(file, import)).meaning
    }
}

impl Search<'_, '_> {
    /// With `goes_on`, more names follow, so that a module is likelier than a function.
    fn path(&mut self, site: Site, names: &[&str], goes_on: bool) -> Meaning {
        let Some((first, rest)) = names.split_first() else { return Meaning::Outside(Vec::new()) };
        let (tree, is_inner) = (self.tree, goes_on || !rest.is_empty());
        let user = tree.module(site.file, site.inner);
        let is_path = is_inner && tree.language.manner().naming == Naming::Paths;
        let root = || is_path.then(|| tree.resolve(site.file, site.inner, first)).flatten();
        // A package's name gives way to what the file names itself, and not to an import of all.
        let meaning =
            (site.file.entries(first).is_empty().then(root).flatten().map(Meaning::Module))
                .or_else(|| self.in_scope(site, first, is_inner))
                .or_else(|| root().map(Meaning::Module))
                .unwrap_or_else(|| Meaning::Outside(vec![(*first).to_owned()]));
        self.onward(meaning, rest, &user, goes_on)
    }

    fn absolute(&mut self, site: Site, names: &[&str]) -> Meaning {
        let user = self.tree.module(site.file, site.inner);
        match names.first().and_then(|first| self.tree.resolve(site.file, site.inner, first)) {
            Some(module) => self.onward(Meaning::Module(module), &names[1..], &user, false),
            None => Meaning::Outside(names.iter().map(|&it| it.to_owned()).collect()),
        }
    }

    fn onward(
        &mut self,
        mut meaning: Meaning,
        names: &[&str],
        user: &Module,
        goes_on: bool,
    ) -> Meaning {
        for (at, &name) in names.iter().enumerate() {
            meaning = match meaning {
                Meaning::Module(module) => self
                    .member(&module, name, user, goes_on || at + 1 < names.len(), false)
                    .unwrap_or_else(|| Meaning::Item(module, vec![name.to_owned()])),
                Meaning::Item(module, names) => {
                    Meaning::Item(module, [names, vec![name.to_owned()]].concat())
                }
                Meaning::Outside(names) => {
                    Meaning::Outside([names, vec![name.to_owned()]].concat())
                }
            };
        }
        meaning
    }

    fn in_scope(&mut self, site: Site, name: &str, goes_on: bool) -> Option<Meaning> {
        let (tree, module) = (self.tree, self.tree.module(site.file, site.inner));
        let files = tree.files_of(&module);
        let siblings = files.iter().filter(|it| it.path != site.file.path);
        let mut steps = Vec::new();
        for file in std::iter::once(site.file).chain(siblings) {
            steps.extend(steps_in(file, name, site.inner, &module).filter(
                |step| match step.import() {
                    Some(import) => {
                        file.path == site.file.path
                            && !import.is_unbound
                            && import.scope.as_ref().is_none_or(|it| it.contains(&site.at))
                    }
                    None => step.item().is_some_and(|it| it.name == name),
                },
            ));
        }
        steps.sort_by_key(|step| {
            let scope = step.import().and_then(|it| it.scope.as_ref());
            (scope.map_or(usize::MAX, |it| it.len()), is_wholesale(step))
        });
        self.first_of(steps, goes_on)
    }

    /// What another module finds under a name. With `by_all` it takes only what it can see.
    fn member(
        &mut self,
        module: &Module,
        name: &str,
        user: &Module,
        goes_on: bool,
        by_all: bool,
    ) -> Option<Meaning> {
        let tree = self.tree;
        let (files, mut steps) = (tree.files_of(module), Vec::new());
        for file in files.iter() {
            let is_listed = match &file.listed {
                Some(names) => names.iter().any(|it| it == name),
                None => name != "default",
            };
            let is_shown = |step: &Step| {
                step.import().is_none_or(|it| {
                    it.scope.is_none() && (it.offers || tree.language.manner().shows_imports)
                })
            };
            if is_listed || !by_all {
                steps.extend(steps_in(file, name, &module.inner, user).filter(is_shown));
            }
        }
        let needed = LazyCell::new(|| tree.language.reach_needed(tree, module, user));
        let is_hidden = |step: &Step| step.reach() != Reach::All && step.reach() < *needed;
        steps.retain(|step| !(by_all && is_hidden(step)));
        steps.sort_by_key(|step| (is_wholesale(step), is_hidden(step)));
        let submodule = || tree.language.submodule(tree, module, name).map(Meaning::Module);
        self.first_of(steps, goes_on).or_else(|| (!by_all).then(submodule)?)
    }

    /// A module and a function can have one name, so a step that fits worse is only kept in reserve.
    fn first_of(&mut self, steps: Vec<Step>, goes_on: bool) -> Option<Meaning> {
        let (mark, mut reserve) = (self.trail.len(), None);
        let has_namespaces = self.tree.language.manner().naming == Naming::Paths;
        for step in steps {
            let Some(meaning) = self.take(step, goes_on) else {
                self.trail.truncate(mark);
                continue;
            };
            let is_function =
                |names: &[String]| names.len() == 1 && names[0].starts_with(char::is_lowercase);
            let fits = match &meaning {
                Meaning::Module(_) => goes_on,
                Meaning::Item(_, names) => !goes_on || !is_function(names),
                Meaning::Outside(_) => true,
            };
            if fits || !has_namespaces {
                return Some(meaning);
            }
            let trail = self.trail.split_off(mark);
            // No path starts with a function, so that leaves the name to a package.
            if !goes_on {
                reserve.get_or_insert((meaning, trail));
            }
        }
        reserve.map(|(meaning, trail)| {
            self.trail.extend(trail);
            meaning
        })
    }

    fn take(&mut self, step: Step, goes_on: bool) -> Option<Meaning> {
        let (tree, Step { file, entry, name, .. }) = (self.tree, step.clone());
        let module = tree.module(&file, step.inner());
        self.trail.push(step);
        let at = match entry {
            Entry::Import(at) => at,
            Entry::Item(at) => {
                let Item { name, kind, .. } = &file.items[at];
                let inner =
                    (*kind == Kind::Module).then(|| tree.language.submodule(tree, &module, name));
                return Some(
                    inner
                        .flatten()
                        .map_or(Meaning::Item(module, vec![name.clone()]), Meaning::Module),
                );
            }
        };
        let key = (Arc::as_ptr(&file), at, name.clone());
        if self.open.contains(&key) || self.open.len() > MAX_DEPTH {
            return None;
        }
        self.open.push(key);
        let meaning = match &file.imports[at] {
            import if import.takes == Takes::All => {
                self.through_all(&file, at, &name, &module, goes_on)
            }
            import => Some(self.import(&file, import, goes_on)),
        };
        self.open.pop();
        meaning
    }

    fn through_all(
        &mut self,
        file: &Arc<File>,
        at: usize,
        name: &str,
        user: &Module,
        goes_on: bool,
    ) -> Option<Meaning> {
        // Modules can take all from each other, so there may be very many ways to one.
        if !self.tried.insert((Arc::as_ptr(file), at, name.to_owned())) {
            return None;
        }
        let source = self.tree.source_of_all(file, at);
        match source {
            Meaning::Module(module) => self.member(&module, name, user, goes_on, true),
            Meaning::Item(module, names) => {
                let files = self.tree.files_of(&module);
                let items = files.iter().flat_map(|it| &it.items);
                let items = items.filter(|it| it.kind != Kind::Companion && names == [&*it.name]);
                let has_it = items.flat_map(|it| &it.members).any(|it| it.names[0] == name);
                has_it.then(|| Meaning::Item(module, [names, vec![name.to_owned()]].concat()))
            }
            Meaning::Outside(_) => None,
        }
    }

    fn import(&mut self, file: &Arc<File>, import: &Import, goes_on: bool) -> Meaning {
        let site = Site { file, inner: &import.inner, at: import.start() };
        match &import.takes {
            Takes::Name(name) if import.source.is_empty() => self.path(site, &[name], goes_on),
            Takes::Name(name) => {
                let (source, user) =
                    (self.source(file, import), self.tree.module(file, site.inner));
                self.onward(source, &[name], &user, goes_on)
            }
            Takes::Package => self.absolute(site, &[&import.local]),
            Takes::Module | Takes::All | Takes::Nothing => self.source(file, import),
        }
    }

    fn source(&mut self, file: &Arc<File>, import: &Import) -> Meaning {
        let (manner, source) = (self.tree.language.manner(), &import.source);
        let site = Site { file, inner: &import.inner, at: import.start() };
        match manner.naming {
            Naming::Paths => self.path(site, &Vec::from_iter(source.split(manner.joint)), true),
            _ => (self.tree.resolve(file, site.inner, source).map(Meaning::Module)).unwrap_or_else(
                || Meaning::Outside(vec![self.tree.language.outside_name(file, source)]),
            ),
        }
    }
}

fn steps_in<'s>(
    file: &'s Arc<File>,
    name: &'s str,
    inner: &'s str,
    user: &'s Module,
) -> impl Iterator<Item = Step> + 's {
    let entries = file.entries(name).iter().chain(file.entries("*"));
    let step =
        |&entry| Step { file: file.clone(), entry, name: name.to_owned(), user: user.clone() };
    entries.map(step).filter(move |step| step.inner() == inner)
}

pub(crate) fn is_wholesale(step: &Step) -> bool {
    step.import().is_some_and(|it| it.takes == Takes::All)
}
