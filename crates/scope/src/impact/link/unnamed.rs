//! The ways to a unit other than by its name: through its class, a fixture's word, or its module's loading.

use super::{Linker, Way};
use crate::impact::language::{Dependency, Role};
use crate::impact::layout::Hub;
use crate::impact::lookup::Meaning;
use crate::impact::summary::{ALL, LOAD, Owner, Shape, Unit};
use crate::relocate::{Loading, Naming};

/// No class has more ancestors in a line.
const MAX_BASES: usize = 32;

/// What follows for a class from those that it is built on.
#[derive(Clone, Copy, Default)]
pub(super) struct Lineage {
    /// Code that is not read here may call any of its methods.
    is_open: bool,
    /// Its making runs code that may keep it.
    is_kept: bool,
}

impl Linker<'_> {
    /// The ways to a unit, other than by its name.
    pub(super) fn reached(&mut self, at: u32, unit: &Unit) {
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
}
