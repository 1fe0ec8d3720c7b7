//! The ways from one unit to another. An edge says: where this runs, that may.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::language::{Dependency, Opening, Role};
use super::layout::Hub;
use super::lookup::{Lookup, Meaning};
use super::summary::{ALL, LOAD, Link, Name, Owner, Shape, Summary, TESTS, Unit, Use};
use crate::links::join;
use crate::relocate::file::When;
use crate::relocate::{Loading, Naming};
use crate::text::folder;

/// No class has more ancestors in a line.
const MAX_BASES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Way {
    /// It names that.
    Uses,
    /// It names that as a type, and does not run it.
    Types,
    /// It looks at that as it is loaded, and fails if that is not as it was.
    Evaluates,
    /// It imports that, and fails if that is gone.
    Imports,
    /// It has the word.
    Touches,
    /// It has the word in a string.
    Quotes,
    /// From a word to a method. The method runs where both this and [`Way::Holds`] lead to it.
    Spells,
    /// From a class to such a method.
    Holds,
    /// From a class to a method that needs no word, or from any unit to a part of it.
    Implies,
    /// From a class to a method that code which is not read here may call.
    Exposes,
    Constructs,
    Loads,
    /// To one of very many things that it could mean.
    Opens,
    /// From a file's tests to each of them.
    Runs,
}

impl Way {
    /// Whether its far end may run wherever its near end does.
    pub(super) fn is_enough(self) -> bool {
        !matches!(self, Self::Types | Self::Evaluates | Self::Imports | Self::Spells | Self::Holds)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub to: u32,
    pub from: u32,
    pub way: Way,
    /// How often the code takes it.
    pub times: u8,
}

/// What follows for a class from those that it is built on.
#[derive(Clone, Copy, Default)]
struct Lineage {
    /// Code that is not read here may call any of its methods.
    is_open: bool,
    /// Its making runs code that may keep it.
    is_kept: bool,
}

pub(super) struct Linker<'a> {
    lookup: Lookup<'a>,
    /// The names of all methods and fixtures.
    words: &'a FxHashMap<Name, u32>,
    lists_subclasses: bool,
    lineages: FxHashMap<(usize, u32), Lineage>,
    set_ups: FxHashMap<&'a Path, Rc<[Vec<u32>; 2]>>,
    file: usize,
    edges: Vec<Edge>,
}

impl<'a> Linker<'a> {
    pub(super) fn new(lookup: Lookup<'a>, words: &'a FxHashMap<Name, u32>) -> Self {
        let lists_subclasses = lookup.summaries.iter().any(|it| it.standing.lists_subclasses);
        let (lineages, set_ups, edges) = Default::default();
        Self { lookup, words, lists_subclasses, lineages, set_ups, file: 0, edges }
    }

    /// The edges that a file's text brings about.
    pub(super) fn edges(&mut self, file: usize, is_test: bool) -> Box<[Edge]> {
        let (summary, mut meanings) = (&*self.lookup.summaries[file], FxHashMap::default());
        self.file = file;
        for (unit, at) in summary.units.iter().zip(0..) {
            for used in &unit.uses {
                let key = (used.path, used.is_absolute, used.is_doubtful);
                let found = meanings.entry(key).or_insert_with(|| self.meanings(file, used));
                self.used(at, unit, used, found);
            }
            self.unnamed(at, unit);
            if unit.shape != Shape::File {
                self.reached(at, unit);
            }
        }
        summary.links.iter().for_each(|it| self.import(it));
        self.whole(summary, is_test);
        if is_test {
            self.tests(summary);
        }
        self.edges.sort_unstable();
        self.edges.dedup_by_key(|it| (it.to, it.from, it.way));
        self.edges.drain(..).collect()
    }

    fn own(&self, unit: u32) -> u32 {
        self.lookup.layout.node(self.file, unit)
    }

    fn hub(&self, hub: Hub) -> u32 {
        self.lookup.layout.hub(hub)
    }

    fn edge(&mut self, from: u32, way: Way, to: u32) {
        self.edges.push(Edge { to, from, way, times: 1 });
    }

    /// To one of the three units of each file of a module.
    fn enter(&mut self, from: u32, way: Way, module: u32, unit: u32) {
        let layout = self.lookup.layout;
        let (language, own) = (self.lookup.language, &layout.files[self.file]);
        let is_beside = own.module == module && language.is_loaded_apart(&own.path);
        let files = layout.modules[module as usize].files.iter();
        let files =
            files.filter(|&&it| is_beside || !language.is_loaded_apart(&layout.files[it].path));
        files.for_each(|&it| self.edge(from, way, layout.node(it, unit)));
    }

    fn meanings(&mut self, file: usize, used: &Use) -> Vec<Meaning> {
        let (path, language) =
            (&self.lookup.summaries[file].paths[used.path as usize], self.lookup.language);
        if used.is_absolute {
            let mut found = self.lookup.absolute(file, path);
            found.retain(|it| !matches!(it, Meaning::Within(_)));
            return found;
        }
        let (mut found, name) = (self.lookup.path(file, path), self.lookup.names.text(path[0]));
        // A package need not have the name of its folder.
        if let ([], [_, second, ..], Naming::Qualifiers) =
            (&*found, &**path, language.manner().naming)
        {
            return vec![Meaning::Anywhere(*second), Meaning::Lost];
        }
        // A macro is seen with no import, and a file can be included in another.
        let is_plain = name.starts_with(char::is_uppercase);
        if language.manner().naming == Naming::Paths
            && found.iter().all(|it| matches!(it, Meaning::Lost | Meaning::Anywhere(_)))
            && if is_plain { language.is_built_in(name) != Some(true) } else { !used.is_doubtful }
        {
            found.push(Meaning::Anywhere(path[0]));
        }
        found
    }

    fn used(&mut self, at: u32, unit: &Unit, used: &Use, found: &[Meaning]) {
        let (layout, summaries) = (self.lookup.layout, self.lookup.summaries);
        let manner = self.lookup.language.manner();
        let is_for_checker = |it: &Meaning| matches!(*it, Meaning::Passed(file, alias) if file == self.file && summaries[file].links.iter().any(|it| it.alias == Some(alias) && it.is_typing));
        // An annotation can be read while the program runs, as by a dependency injector.
        let is_erased = used.when == When::Typing
            && manner.naming == Naming::Imports
            && (found.iter().any(is_for_checker)
                || manner.loading == Loading::Whole && !unit.is_decorated);
        let is_loaded = used.when == When::Load && manner.loading != Loading::Never && at > TESTS;
        let (from, load) = (self.own(at), self.own(LOAD));
        for meaning in found {
            match *meaning {
                Meaning::Unit(file, other) | Meaning::Passed(file, other) => {
                    let (to, shape) =
                        (layout.node(file, other), summaries[file].units[other as usize].shape);
                    let is_kept = matches!(shape, Shape::Type | Shape::Alias);
                    let way = if is_erased && !is_kept { Way::Types } else { Way::Uses };
                    self.edges.push(Edge { to, from, way, times: used.times });
                    if is_loaded && (unit.calls || unit.shape != Shape::Function) {
                        self.edge(
                            load,
                            if unit.calls && !used.is_base { Way::Uses } else { Way::Evaluates },
                            to,
                        );
                    }
                }
                other if !is_erased => {
                    self.widely(from, other);
                    if is_loaded && unit.calls {
                        self.widely(load, other);
                    }
                }
                _ => {}
            }
        }
    }

    /// For code that may use all that something is.
    fn widely(&mut self, from: u32, meaning: Meaning) {
        let (layout, summaries) = (self.lookup.layout, self.lookup.summaries);
        match meaning {
            Meaning::Unit(file, unit) | Meaning::Passed(file, unit) => {
                self.edge(from, Way::Uses, layout.node(file, unit))
            }
            Meaning::Module(module) | Meaning::Within(module) => {
                self.enter(from, Way::Opens, module, ALL);
                // Most often it is the value that stands for the module.
                let any = self.lookup.any;
                for &file in &layout.modules[module as usize].files {
                    let is_it = |it: &Unit| {
                        it.shape == Shape::Value
                            && it.names.first() == any.as_ref()
                            && any.is_some()
                    };
                    let unit = summaries[file].units.iter().position(is_it);
                    unit.into_iter()
                        .for_each(|it| self.edge(from, Way::Uses, layout.node(file, it as u32)));
                }
            }
            Meaning::Outside(Dependency::Marker | Dependency::Known) => {}
            Meaning::Outside(Dependency::Starter) if layout.files[self.file].is_of_tests => {
                self.edge(from, Way::Opens, self.hub(Hub::Project));
            }
            Meaning::Outside(_) | Meaning::Lost => {
                self.edge(from, Way::Opens, self.hub(Hub::PublicMembers))
            }
            Meaning::Anywhere(name) => self.edge(from, Way::Touches, self.hub(Hub::Anywhere(name))),
        }
    }

    /// What a unit gets at without a name that could be followed.
    fn unnamed(&mut self, at: u32, unit: &Unit) {
        let (layout, names, language) =
            (self.lookup.layout, self.lookup.names, self.lookup.language);
        let placed = &layout.files[self.file];
        for from in
            [Some(self.own(at)), (unit.calls && unit.shape == Shape::Class).then(|| self.own(LOAD))]
                .into_iter()
                .flatten()
        {
            for (words, way) in [(&unit.touches, Way::Touches), (&unit.quotes, Way::Quotes)] {
                for &word in words.iter().filter(|it| self.words.contains_key(it)) {
                    self.edge(from, way, self.hub(Hub::Word(word)));
                }
            }
            for opening in &unit.openings {
                let to = match opening {
                    Opening::Members => self.hub(Hub::Members),
                    Opening::Module => self.own(ALL),
                    Opening::Program if !placed.is_of_tests => continue,
                    Opening::Program | Opening::Project => self.hub(Hub::Project),
                };
                self.edge(from, Way::Opens, to);
            }
        }
        for written in unit.files.iter().map(|&it| names.text(it)) {
            let tail = language.module_path(Path::new(written.trim_start_matches(['.', '/'])));
            let near = language.module_path(&join(folder(&placed.path), written));
            let near = layout.filled(&near).or_else(|| layout.filled(&near.join("index")));
            let is_file = warden_catalog::Language::of_name(Path::new(written)).is_some();
            let is_relative = written.starts_with("./") || written.starts_with("../");
            let is_meant = is_file || is_relative && language.manner().loading == Loading::Whole;
            let far =
                layout.ending_in(&tail).filter(|_| near.is_none() && is_file && placed.is_of_tests);
            for module in near.filter(|_| is_meant).into_iter().chain(far.map(|it| it.0)) {
                self.enter(self.own(at), Way::Opens, module, ALL);
            }
        }
    }

    /// The ways to a unit, other than by its name.
    fn reached(&mut self, at: u32, unit: &Unit) {
        let (node, load, layout) = (self.own(at), self.own(LOAD), self.lookup.layout);
        let manner = self.lookup.language.manner();
        if !matches!(unit.owner, Owner::Class(_) | Owner::Whole(_)) {
            self.edge(self.own(ALL), Way::Implies, node);
        }
        if unit.shape == Shape::Alias {
            return;
        }
        self.edge(node, Way::Loads, load);
        let lineage = if unit.shape == Shape::Class {
            self.lineage(self.file, at, 0)
        } else {
            Lineage::default()
        };
        let runs_own_code = || {
            let units = &self.lookup.summaries[self.file].units;
            let methods = units.iter().filter(|it| it.owner == Owner::Class(at));
            methods.flat_map(|it| &it.names).any(|it| unit.touches.contains(it))
        };
        let is_loaded = match unit.shape {
            _ if unit.role == Role::Loaded || unit.is_decorated => true,
            Shape::Class => {
                manner.loading != Loading::Never
                    && (lineage.is_kept || unit.calls && runs_own_code())
            }
            // Its macros may declare anything.
            Shape::Module => unit.role != Role::Test && !unit.uses.is_empty(),
            Shape::Function => false,
            _ => unit.calls,
        };
        if is_loaded {
            self.edge(load, Way::Implies, node);
        }
        if let Role::Requested(word) = &unit.role {
            let word = self.lookup.names.find(word).map(|it| self.hub(Hub::Word(it)));
            word.into_iter().for_each(|word| self.edge(word, Way::Spells, node));
            word.into_iter().for_each(|word| self.edge(self.hub(Hub::Members), Way::Opens, word));
            self.edge(load, Way::Holds, node);
        }
        let (owners, is_open) = match unit.owner {
            Owner::None => {
                let names = unit.names.iter();
                return names
                    .for_each(|&it| self.edge(self.hub(Hub::Anywhere(it)), Way::Implies, node));
            }
            Owner::Whole(owner) => (vec![self.own(owner)], true),
            Owner::Class(owner) => {
                (vec![self.own(owner)], self.lineage(self.file, owner, 0).is_open)
            }
            Owner::Named(name) => {
                let paths = &self.lookup.summaries[self.file].paths;
                let mut spelled = unit.uses.iter().map(|it| &*paths[it.path as usize]);
                let path =
                    spelled.find(|it| it.last() == Some(&name) && unit.shape == Shape::Class);
                let found = self.lookup.path(self.file, path.unwrap_or(&[name])).into_iter();
                let units = found.filter_map(|it| {
                    let Meaning::Unit(file, unit) = it else { return None };
                    let is_alias =
                        self.lookup.summaries[file].units[unit as usize].role == Role::Alias;
                    Some(if is_alias { load } else { layout.node(file, unit) })
                });
                let units = Vec::from_iter(units);
                // What adds to a type from elsewhere is there for all who load it.
                let is_open = unit.shape != Shape::Function || manner.naming == Naming::Imports;
                (if units.is_empty() { vec![load] } else { units }, is_open)
            }
        };
        let way = match unit.role {
            Role::Constructor => Way::Constructs,
            _ if unit.shape != Shape::Function => Way::Constructs,
            Role::Implicit => Way::Implies,
            _ if is_open => Way::Exposes,
            _ => Way::Holds,
        };
        owners.into_iter().for_each(|it| self.edge(it, way, node));
        for word in unit.names.iter().map(|&it| layout.hub(Hub::Word(it))) {
            self.edge(word, Way::Spells, node);
            let callers =
                if unit.role == Role::Private { Hub::Members } else { Hub::PublicMembers };
            self.edge(self.hub(callers), Way::Opens, word);
        }
    }

    fn lineage(&mut self, file: usize, class: u32, depth: usize) -> Lineage {
        if let Some(&known) = self.lineages.get(&(file, class)) {
            return known;
        }
        self.lineages.insert((file, class), Lineage::default());
        let (summaries, unknown) =
            (self.lookup.summaries, Lineage { is_open: true, is_kept: true });
        let unit = &summaries[file].units[class as usize];
        let mut all = vec![Lineage { is_open: unit.is_decorated, is_kept: false }];
        for base in unit.uses.iter().filter(|it| it.is_base) {
            let found = self.lookup.path(file, &summaries[file].paths[base.path as usize]);
            all.extend(found.is_empty().then_some(Lineage { is_open: true, is_kept: false }));
            for meaning in found {
                all.push(match meaning {
                    Meaning::Passed(..) | Meaning::Outside(Dependency::Marker) => continue,
                    Meaning::Outside(Dependency::Known) => {
                        Lineage { is_open: true, is_kept: false }
                    }
                    Meaning::Unit(other, at) if depth < MAX_BASES => {
                        let base = &summaries[other].units[at as usize];
                        let is_hook =
                            |it: &Unit| it.owner == Owner::Class(at) && it.role == Role::Loaded;
                        let is_kept =
                            self.lists_subclasses || summaries[other].units.iter().any(is_hook);
                        let above = self.lineage(other, at, depth + 1);
                        let is_value = !matches!(base.shape, Shape::Class | Shape::Type);
                        Lineage {
                            is_open: above.is_open || is_value,
                            is_kept: above.is_kept || is_kept,
                        }
                    }
                    _ => unknown,
                });
            }
        }
        let lineage = Lineage {
            is_open: all.iter().any(|it| it.is_open),
            is_kept: all.iter().any(|it| it.is_kept),
        };
        self.lineages.insert((file, class), lineage);
        lineage
    }

    fn import(&mut self, link: &Link) {
        let (from, all, layout) = (self.own(link.within), self.own(ALL), self.lookup.layout);
        let loader = if link.is_loaded { self.own(LOAD) } else { from };
        let has_paths = self.lookup.language.manner().naming == Naming::Paths;
        let (source, bound) =
            (self.lookup.source(self.file, link), self.lookup.import(self.file, link));
        for meaning in source.iter().chain(&bound).filter(|_| !link.is_typing) {
            match *meaning {
                Meaning::Module(module) => self.enter(loader, Way::Loads, module, LOAD),
                // The variants of an enum can be used without its name.
                Meaning::Unit(file, unit) if link.is_all => {
                    self.edge(from, Way::Uses, layout.node(file, unit))
                }
                Meaning::Unit(file, unit) | Meaning::Passed(file, unit) => {
                    self.edge(from, Way::Imports, layout.node(file, unit))
                }
                _ => {}
            }
        }
        // An import fails where it finds nothing, and a runner takes fixtures from the imports of its files.
        let is_needed = layout.files[self.file].is_of_tests
            || bound.iter().any(|it| matches!(it, Meaning::Within(_)));
        if let Some(alias) = link.alias.filter(|_| is_needed && link.is_loaded && !has_paths) {
            self.edge(loader, Way::Implies, self.own(alias));
        }
        let is_shown = link.offers || !has_paths;
        for meaning in bound.into_iter().filter(|_| !link.is_typing) {
            if link.is_whole {
                self.widely(from, meaning);
            } else if is_shown {
                self.widely(all, meaning);
            }
        }
    }

    /// The edges of the three units that stand for the file.
    fn whole(&mut self, summary: &Summary, is_test: bool) {
        let (layout, language) = (self.lookup.layout, self.lookup.language);
        let placed_at = self.file;
        let (placed, load, all) = (&layout.files[self.file], self.own(LOAD), self.own(ALL));
        for module in language.loaded_with(layout, &placed.path) {
            self.enter(load, Way::Loads, module, LOAD);
        }
        for (unit, at) in summary.units.iter().zip(0..).filter(|it| it.0.shape == Shape::Module) {
            for child in self.lookup.path(self.file, &unit.names) {
                let Meaning::Module(module) = child else { continue };
                self.enter(load, Way::Loads, module, LOAD);
                self.enter(all, Way::Opens, module, ALL);
                for &file in
                    layout.modules[module as usize].files.iter().filter(|&&it| it != placed_at)
                {
                    self.edge(layout.node(file, TESTS), Way::Imports, self.own(at));
                }
            }
        }
        // A package has its modules, once they are loaded.
        let package = layout.module(folder(&layout.modules[placed.module as usize].path));
        if let Some(package) = package.filter(|_| language.manner().loading == Loading::InOrder) {
            for &file in &layout.modules[package as usize].files {
                self.edge(layout.node(file, ALL), Way::Opens, all);
            }
        }
        self.edge(all, Way::Loads, load);
        self.edge(all, Way::Opens, self.hub(Hub::Members));
        self.edge(self.hub(Hub::Members), Way::Runs, self.hub(Hub::PublicMembers));
        if summary.is_faulty {
            self.edge(load, Way::Opens, all);
        }
        if summary.is_unread {
            self.edge(all, Way::Opens, self.hub(Hub::Project));
        }
        if !is_test || !placed.is_of_tests {
            self.edge(self.hub(Hub::Project), Way::Opens, all);
        }
        if summary.standing.is_plugin || summary.standing.is_found_by_name {
            let to = if summary.standing.is_found_by_name { all } else { load };
            self.edge(self.hub(Hub::Surroundings), Way::Loads, to);
        }
    }

    fn tests(&mut self, summary: &Summary) {
        let (layout, language, names) =
            (self.lookup.layout, self.lookup.language, self.lookup.names);
        let (tests, path) = (self.own(TESTS), &layout.files[self.file].path);
        self.edge(tests, Way::Runs, self.own(LOAD));
        self.edge(tests, Way::Loads, self.hub(Hub::Surroundings));
        let is_marked = language.manner().naming != Naming::Imports;
        for (unit, at) in summary.units.iter().zip(0..).skip(3) {
            if unit.role == Role::Test || !is_marked && unit.shape != Shape::Alias {
                self.edge(tests, Way::Runs, self.own(at));
            }
        }
        if summary.is_unread {
            self.edge(tests, Way::Opens, self.own(ALL));
        }
        // A runner collects the tests that a file imports too.
        for link in summary.links.iter().filter(|_| language.manner().loading == Loading::InOrder) {
            let is_test =
                link.takes.is_some_and(|it| names.text(it).to_lowercase().contains("test"));
            let found = if is_test || link.is_all {
                self.lookup.import(self.file, link)
            } else {
                Vec::new()
            };
            let is_of_tests = |module: u32| {
                layout.modules[module as usize].files.iter().any(|&it| layout.files[it].is_of_tests)
            };
            let found = found.into_iter().filter(|it| {
                if let Meaning::Module(module) = *it { is_of_tests(module) } else { is_test }
            });
            found.for_each(|it| self.widely(tests, it));
        }
        for source in summary.standing.examples.iter().flatten() {
            let modules = layout.source(language, self.file, source).modules.clone();
            modules.into_iter().for_each(|it| self.enter(tests, Way::Opens, it, ALL));
        }
        let set_up = self
            .set_ups
            .entry(folder(path))
            .or_insert_with(|| Rc::new(language.set_up(layout, folder(path))))
            .clone();
        for (modules, unit) in set_up.iter().zip([LOAD, ALL]) {
            modules.iter().for_each(|&it| self.enter(tests, Way::Loads, it, unit));
        }
    }
}
