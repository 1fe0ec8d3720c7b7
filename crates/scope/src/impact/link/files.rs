//! The ways out of a file as a whole: its imports, its package, and what a runner does with it.

use std::rc::Rc;

use super::{Linker, Way};
use crate::impact::language::Role;
use crate::impact::layout::Hub;
use crate::impact::lookup::Meaning;
use crate::impact::summary::{ALL, LOAD, Link, Shape, Summary, TESTS};
use crate::relocate::{Loading, Naming};
use crate::text::folder;

impl Linker<'_> {
    pub(super) fn import(&mut self, link: &Link) {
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
    pub(super) fn whole(&mut self, summary: &Summary, is_test: bool) {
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

    pub(super) fn tests(&mut self, summary: &Summary) {
        let (layout, language, names) =
            (self.lookup.layout, self.lookup.language, self.lookup.names);
        let (tests, path) = (self.own(TESTS), &layout.files[self.file].path);
        self.edge(tests, Way::Runs, self.own(LOAD));
        self.edge(tests, Way::Loads, self.hub(Hub::Surroundings));
        let is_marked = language.manner().naming != Naming::Imports;
        for (unit, at) in summary.declared() {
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
        for above in layout.upward(folder(path)) {
            let find = || Rc::new(language.set_up(layout, above));
            let set_up = self.set_ups.entry(above).or_insert_with(find).clone();
            for (modules, unit) in set_up.iter().zip([LOAD, ALL]) {
                modules.iter().for_each(|&it| self.enter(tests, Way::Loads, it, unit));
            }
        }
    }
}
