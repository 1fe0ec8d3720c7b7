//! The ways from one unit to another. An edge says: where this runs, that may.

mod files;
mod unnamed;

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::unnamed::Lineage;
use super::language::{Dependency, Opening};
use super::layout::Hub;
use super::lookup::{Lookup, Meaning};
use super::summary::{ALL, LOAD, Name, Shape, TESTS, Unit, Use};
use crate::links::join;
use crate::relocate::file::When;
use crate::relocate::{Loading, Naming};
use crate::text::folder;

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
            self.opened(at, unit);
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
    fn opened(&mut self, at: u32, unit: &Unit) {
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
}
