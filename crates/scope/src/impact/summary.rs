//! One file as units of code, each of which runs or does not, and what each unit uses.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::language::{ANY_NAME, Opening, Role, Standing};
use crate::relocate::file::When;

/// The unit of what runs as the file is loaded.
pub(super) const LOAD: u32 = 0;
/// The unit that leads to all that the file declares and imports.
pub(super) const ALL: u32 = 1;
/// The unit that leads to the file's tests.
pub(super) const TESTS: u32 = 2;
/// The first unit after those, which every file has.
pub(super) const DECLARED: u32 = 3;

/// A word's place among [`Names`].
pub(super) type Name = u32;

#[derive(Default)]
pub(super) struct Names {
    ids: FxHashMap<Arc<str>, Name>,
    pub texts: Vec<Arc<str>>,
}

impl Names {
    pub(super) fn of(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| {
            self.texts.push(text.into());
            *self
                .ids
                .entry(self.texts[self.texts.len() - 1].clone())
                .or_insert(self.texts.len() as Name - 1)
        })
    }

    pub(super) fn find(&self, text: &str) -> Option<Name> {
        self.ids.get(text).copied()
    }

    pub(super) fn text(&self, name: Name) -> &str {
        &self.texts[name as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    /// One of the three units that every file has.
    #[default]
    File,
    Value,
    /// It is gone when the program runs.
    Type,
    Function,
    Class,
    /// A `mod`.
    Module,
    /// The name that an import binds.
    Alias,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    /// It is at the top level.
    #[default]
    None,
    /// It is a method of this class.
    Class(u32),
    /// It is some other part of this unit, and runs wherever that does.
    Whole(u32),
    /// It adds to what has this name, wherever that is declared.
    Named(Name),
}

/// A name that is not local, with those that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Use {
    /// Its place among the file's paths.
    pub path: u32,
    pub when: When,
    pub is_base: bool,
    /// It is in a string, and starts at the top of all modules.
    pub is_absolute: bool,
    /// It may be no name at all, so that it means nothing where it leads nowhere.
    pub is_doubtful: bool,
    pub times: u8,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Unit {
    /// Those that it declares.
    pub names: Vec<Name>,
    pub shape: Shape,
    pub owner: Owner,
    pub role: Role,
    pub span: Range<u32>,
    pub line: u32,
    /// Digests of its own tokens, before its body and in that.
    pub digests: [u64; 2],
    /// Whether other modules can import it.
    pub is_offered: bool,
    /// Whether it calls something as it is loaded.
    pub calls: bool,
    /// Whether it or a part of it is handed to code that may keep it.
    pub is_decorated: bool,
    pub uses: Vec<Use>,
    /// The names of the members that it may use.
    pub touches: Vec<Name>,
    /// The words of its strings, which may be such names too.
    pub quotes: Vec<Name>,
    /// Its strings that may be the paths of sources.
    pub files: Vec<Name>,
    pub openings: Vec<Opening>,
}

/// An import, as its alias would be looked up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Link {
    /// Its source, or the path of that where a source is one.
    pub source: Vec<Name>,
    /// What it takes from there. `None` is for the module itself.
    pub takes: Option<Name>,
    /// For one that binds the top package of its source, that.
    pub top: Option<Name>,
    pub is_all: bool,
    /// Whether it hands its module to code that is not understood.
    pub is_whole: bool,
    pub is_typing: bool,
    /// Whether it runs as its file is loaded.
    pub is_loaded: bool,
    /// Whether only other modules can use its name.
    pub is_unbound: bool,
    pub offers: bool,
    /// Whether it stands in a function or an example, where no other module sees it.
    pub is_local: bool,
    /// A digest of the condition under which it is compiled.
    pub guard: u64,
    /// The unit of its name, if it has one.
    pub alias: Option<u32>,
    /// The unit in which it runs.
    pub within: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    pub units: Vec<Unit>,
    pub links: Vec<Link>,
    pub paths: Vec<Box<[Name]>>,
    pub standing: Standing,
    /// A digest of the code that does more than bind a name as it is loaded, in its order.
    pub loading: u64,
    /// The names that it needs as it is loaded, and has not bound by then.
    pub unbound: BTreeSet<Name>,
    /// Its syntax has an error.
    pub is_faulty: bool,
    /// Some of its code is in no unit, such as a component's markup.
    pub is_partial: bool,
    /// It could not be parsed, and may use anything.
    pub is_unread: bool,
}

impl Summary {
    pub(super) fn empty() -> Self {
        let line = Unit { line: 1, ..Unit::default() };
        Self { units: vec![line; DECLARED as usize], ..Self::default() }
    }

    /// The units from [`DECLARED`] on, each with its number.
    pub(super) fn declared(&self) -> impl Iterator<Item = (&Unit, u32)> {
        self.units.iter().zip(0..).skip(DECLARED as usize)
    }

    /// The innermost unit around a byte.
    pub(super) fn unit_at(&self, at: usize) -> u32 {
        let around = self.units.iter().zip(0..).filter(|it| it.0.span.contains(&(at as u32)));
        around.min_by_key(|it| it.0.span.len()).map_or(LOAD, |it| it.1)
    }

    /// A unit's name after that of its owner.
    pub(super) fn label(&self, unit: u32, names: &Names) -> String {
        let own = self.units[unit as usize].names.first().map(|&it| names.text(it));
        let all = [self.owner_name(unit).map(|it| names.text(it)), own].into_iter().flatten();
        Vec::from_iter(all.filter(|it| *it != ANY_NAME)).join(".")
    }

    pub(super) fn owner_name(&self, unit: u32) -> Option<Name> {
        match self.units[unit as usize].owner {
            Owner::None => None,
            Owner::Named(name) => Some(name),
            Owner::Class(at) | Owner::Whole(at) => {
                self.units[at as usize].names.first().copied().or_else(|| self.owner_name(at))
            }
        }
    }

    /// A digest of all that the ways out of other files depend on.
    pub(super) fn interface(&self) -> u64 {
        let units = self.units.iter().fold(0, |all, it| {
            let bases = it.uses.iter().filter(|it| it.is_base);
            let bases = Vec::from_iter(bases.map(|it| &self.paths[it.path as usize]));
            FxBuildHasher.hash_one((
                all,
                &it.names,
                it.shape,
                it.owner,
                &it.role,
                it.is_decorated,
                bases,
            ))
        });
        FxBuildHasher.hash_one((units, &self.links, &self.standing, self.is_unread))
    }
}
