//! All that a name may mean. Where several things have it, as in two branches, it means them all.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::language::{ANY_NAME, Dependency, Source, Suites};
use super::layout::Layout;
use super::summary::{Link, Name, Names, Owner, Shape, Summary};
use crate::relocate::Naming;

/// How many imports may lie between a use and its declaration, and be followed for one name.
const MAX_DEPTH: usize = 48;
const MAX_STEPS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    /// A declaration, by its file and unit.
    Unit(usize, u32),
    /// An import on the way there.
    Passed(usize, u32),
    Module(u32),
    /// Something in this module that no declaration names.
    Within(u32),
    Outside(Dependency),
    /// A module that was not found.
    Lost,
    /// Any declaration with this name.
    Anywhere(Name),
}

/// The units at the top of a file, by their names.
pub(super) type Entries = FxHashMap<Name, Vec<u32>>;

pub(super) fn entries(summary: &Summary) -> Entries {
    let mut all = Entries::default();
    for (unit, at) in summary.units.iter().zip(0..).filter(|it| it.0.owner == Owner::None) {
        unit.names.iter().for_each(|&name| all.entry(name).or_default().push(at));
    }
    all
}

pub(super) struct Lookup<'a> {
    pub language: &'a dyn Suites,
    pub layout: &'a Layout,
    pub names: &'a Names,
    pub summaries: &'a [std::sync::Arc<Summary>],
    entries: Vec<Option<Rc<Entries>>>,
    /// What other modules find under a name in a module.
    known: FxHashMap<(u32, Name), Rc<[Meaning]>>,
    /// What each import of all takes from.
    wholesale: FxHashMap<(usize, u32), Rc<[Meaning]>>,
    /// The imports that are being followed, which cannot lead through themselves.
    open: Vec<(usize, u32, Name)>,
    /// How many more imports the search in hand may follow.
    steps: usize,
    /// Whether it has passed one over, so that its parts are no answers of their own.
    is_cut: bool,
    /// The name of an import of all.
    pub any: Option<Name>,
}

/// One search for a name, through any imports of all.
#[derive(Default)]
struct Search {
    found: Vec<Meaning>,
    /// Modules can take all from each other, so there may be very many ways to one.
    tried: FxHashSet<u32>,
}

impl<'a> Lookup<'a> {
    pub(super) fn new(
        language: &'a dyn Suites,
        layout: &'a Layout,
        names: &'a Names,
        summaries: &'a [std::sync::Arc<Summary>],
    ) -> Self {
        let (known, wholesale, open) = Default::default();
        let entries = vec![None; summaries.len()];
        Self {
            language,
            layout,
            names,
            summaries,
            entries,
            known,
            wholesale,
            open,
            steps: 0,
            is_cut: false,
            any: names.find(ANY_NAME),
        }
    }

    fn has_paths(&self) -> bool {
        self.language.manner().naming == Naming::Paths
    }

    /// What a path means in a file's code. It is empty for a name that needs no declaration.
    pub(super) fn path(&mut self, file: usize, path: &[Name]) -> Vec<Meaning> {
        let Some((&first, rest)) = path.split_first() else { return Vec::new() };
        let mut search = Search::default();
        let own = &self.layout.modules[self.layout.files[file].module as usize].files;
        let shares_names = self.language.manner().naming == Naming::Qualifiers;
        for &other in own.iter().filter(|&&it| it == file || shares_names) {
            self.in_file(other, first, (other == file).then_some(true), &mut search);
        }
        let mut found = search.found;
        let is_declared = found.iter().any(|it| matches!(it, Meaning::Module(_)));
        if self.has_paths() && !is_declared && (found.is_empty() || !rest.is_empty()) {
            let source = self.layout.source(self.language, file, self.names.text(first));
            let is_known = !source.is_unsure || found.is_empty() && !rest.is_empty();
            found.extend(meanings(&source).filter(|_| is_known));
        }
        self.onward(found, rest)
    }

    /// What a path means that starts at the top of all modules.
    pub(super) fn absolute(&mut self, file: usize, path: &[Name]) -> Vec<Meaning> {
        let source = self.layout.source(self.language, file, self.names.text(path[0]));
        self.onward(source.modules.iter().map(|&it| Meaning::Module(it)).collect(), &path[1..])
    }

    /// What an import's source means.
    pub(super) fn source(&mut self, file: usize, link: &Link) -> Vec<Meaning> {
        match link.source[..] {
            [source] if !self.has_paths() => self.module_named(file, source),
            _ => self.path(file, &link.source),
        }
    }

    fn module_named(&self, file: usize, source: Name) -> Vec<Meaning> {
        meanings(&self.layout.source(self.language, file, self.names.text(source))).collect()
    }

    /// What an import binds.
    pub(super) fn import(&mut self, file: usize, link: &Link) -> Vec<Meaning> {
        match (link.top, link.takes) {
            (Some(top), _) => self.module_named(file, top),
            (_, Some(name)) if link.source.is_empty() => match self.path(file, &[name]) {
                // It may be all that is said of a crate.
                found if self.has_paths() => [found, self.module_named(file, name)].concat(),
                found => found,
            },
            (_, name) => {
                let source = self.source(file, link);
                self.onward(source, name.as_slice())
            }
        }
    }

    fn onward(&mut self, mut found: Vec<Meaning>, names: &[Name]) -> Vec<Meaning> {
        for &name in names {
            for meaning in std::mem::take(&mut found) {
                match meaning {
                    Meaning::Module(module) => found.extend(self.member(module, name).iter()),
                    Meaning::Lost => found.extend([Meaning::Anywhere(name), Meaning::Lost]),
                    // It may be a module that a macro declares.
                    Meaning::Anywhere(_) if self.has_paths() => {
                        found.extend([meaning, Meaning::Anywhere(name)])
                    }
                    other => found.push(other),
                }
            }
            let mut seen = FxHashSet::default();
            found.retain(|it| seen.insert(*it));
        }
        found
    }

    /// What other modules find under a name in this one.
    fn member(&mut self, module: u32, name: Name) -> Rc<[Meaning]> {
        if let Some(known) = self.known.get(&(module, name)) {
            return known.clone();
        }
        let mut search = Search::default();
        self.offered(module, name, &mut search);
        let mut found = search.found;
        let path = &self.layout.modules[module as usize].path;
        let children = self.language.child(self.layout, path, self.names.text(name));
        found.extend(children.into_iter().map(Meaning::Module));
        if found.iter().all(|it| matches!(it, Meaning::Passed(..))) {
            found.push(if self.has_paths() {
                Meaning::Anywhere(name)
            } else {
                Meaning::Within(module)
            });
        }
        let found = Rc::<[_]>::from(found);
        if self.open.is_empty() || !self.is_cut {
            self.known.insert((module, name), found.clone());
        }
        found
    }

    fn offered(&mut self, module: u32, name: Name, search: &mut Search) {
        let shows_imports = self.language.manner().naming != Naming::Qualifiers;
        if search.tried.insert(module) {
            for &file in &self.layout.modules[module as usize].files {
                self.in_file(file, name, shows_imports.then_some(false), search);
            }
        }
    }

    /// `is_inside` says who looks, and is `None` for one who does not see the file's imports.
    fn in_file(&mut self, file: usize, name: Name, is_inside: Option<bool>, search: &mut Search) {
        let summary = &*self.summaries[file];
        let entries = self.entries[file].get_or_insert_with(|| Rc::new(entries(summary))).clone();
        let own = entries.get(&name).into_iter().flatten().map(|it| (it, true));
        let any = self.any.and_then(|it| entries.get(&it)).into_iter().flatten();
        let shows_imports = self.language.manner().shows_imports;
        let is_seen = |it: &&Link| match is_inside {
            Some(true) => !it.is_unbound,
            Some(false) => !it.is_local && (it.offers || shows_imports),
            None => false,
        };
        for (&at, is_named) in own.chain(any.map(|it| (it, false))) {
            match summary.units[at as usize].shape {
                Shape::Alias => {
                    let link = summary.links.iter().find(|it| it.alias == Some(at));
                    link.filter(is_seen)
                        .into_iter()
                        .for_each(|it| self.follow((file, at, name), it, search));
                }
                Shape::Module => {
                    let line = format!("mod {}", self.names.text(name));
                    let source = self.layout.source(self.language, file, &line);
                    search.found.extend(meanings(&source).chain([Meaning::Passed(file, at)]));
                }
                _ if is_named || is_inside == Some(false) => {
                    search.found.push(Meaning::Unit(file, at))
                }
                _ => {}
            }
        }
    }

    fn follow(&mut self, key: (usize, u32, Name), link: &Link, search: &mut Search) {
        let ((file, at, name), before) = (key, search.found.len());
        if self.open.is_empty() {
            (self.steps, self.is_cut) = (MAX_STEPS, false);
        }
        if self.open.contains(&key) || self.open.len() > MAX_DEPTH || self.steps == 0 {
            search.found.extend((!self.open.contains(&key)).then_some(Meaning::Anywhere(name)));
            self.is_cut = true;
            return;
        }
        self.steps -= 1;
        self.open.push(key);
        if link.is_all {
            for source in self.source_of_all(file, at, link).iter() {
                match *source {
                    Meaning::Module(module) => self.offered(module, name, search),
                    Meaning::Lost | Meaning::Within(_) => {
                        search.found.push(Meaning::Anywhere(name))
                    }
                    _ => {}
                }
            }
        } else {
            search.found.extend(self.import(file, link));
        }
        self.open.pop();
        if !link.is_all || search.found.len() > before {
            search.found.push(Meaning::Passed(file, at));
        }
    }

    /// While it is sought, it leads nowhere.
    fn source_of_all(&mut self, file: usize, at: u32, link: &Link) -> Rc<[Meaning]> {
        self.wholesale.get(&(file, at)).cloned().unwrap_or_else(|| {
            self.wholesale.insert((file, at), Rc::default());
            let sources = Rc::<[_]>::from(self.source(file, link));
            self.wholesale.insert((file, at), sources.clone());
            sources
        })
    }
}

fn meanings(source: &Source) -> impl Iterator<Item = Meaning> {
    let modules = source.modules.iter().map(|&it| Meaning::Module(it));
    modules
        .chain(source.outside.map(Meaning::Outside))
        .chain(source.is_unsure.then_some(Meaning::Lost))
}
