//! Follows changed names from file to file, nearest first, until no more change.
//!
//! A [`Fact`] says that a name has changed. A file that uses the name is reached. If the use is in
//! the surface of one of its declarations, that declaration has changed too, one ring further out.
//! An import or a re-export passes a fact on within its ring.
//!
//! A value of a type gets into a file only through a declaration whose surface leads to that type.
//! So a changed member is followed as its type, and a file that is reached in that way and also
//! names the member moves to the first ring.

mod global;
mod imports;
mod local;
mod start;

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Dependent;
use crate::notes::Notes;
use crate::outline::{ItemId, Outline, Visibility};
use crate::search::files::{Files, Late};
use crate::search::links::Naming;
use crate::word::Word;

pub(crate) use self::global::Sight;
pub(crate) use self::start::dependents;

/// How many lines of each sort are kept for a dependent.
const MAX_LINES: usize = 8;

/// What a change of a name does to its users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Effect {
    /// False if the name only leads to a changed member, and harms no code that does not name that.
    pub breaks: bool,
    /// Whether what a call of it gives has changed too.
    pub changes_result: bool,
    /// Whether it only reaches code that handles a type without naming the changed member, and
    /// seldom breaks that. It does not count under an `#if`. See also [`Dependent::remote`].
    pub is_remote: bool,
}

impl Effect {
    pub(crate) const FULL: Self = Self { breaks: true, changes_result: true, is_remote: false };
}

/// Where a changed name is found.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// In this file.
    File(Arc<Path>),
    /// In the files that import this module.
    Module(Arc<Path>),
    /// The same for a package, when the name is that of a module in it.
    Package(Arc<Path>),
    /// In the files that import a module which `declare module` describes under this name.
    Declared(Arc<str>),
    /// In the files that export a type of this name, which `declare module` may add to.
    Merged,
    /// Without an import, in the files that can see into this one. The path is empty where all can.
    Around(Arc<Path>, Visibility),
    /// The same for a type that this file adds to, and any file may declare.
    Extended(Arc<Path>),
    /// As a member of any value.
    Anywhere,
    /// As a member of the classes in the files that hold the second name, that of its own class.
    Overrides,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub place: Place,
    /// The name, after those of the namespaces that lead to it. Empty for all that a file offers.
    pub names: Vec<Word>,
    pub effect: Effect,
}

/// How a file was reached.
#[derive(Default)]
struct Found {
    ring: u32,
    /// How many uses put it in that ring.
    uses: usize,
    lines: Vec<u32>,
    /// Lines that a build may leave out. They are kept apart so that the others never crowd them out.
    conditional: Vec<u32>,
    /// Whether any of the effects that reach it is not remote.
    is_firm: bool,
}

pub(crate) struct Spread<'a> {
    pub files: &'a mut Files,
    pub deadline: Instant,
    /// Whether only imports and re-exports are followed.
    pub follows_names_only: bool,
    /// The search stops after this ring.
    last_ring: u32,
    /// The outlines of the changed files, which the index may not have.
    changed: FxHashMap<Arc<Path>, Arc<Outline>>,
    /// By ring.
    waiting: BTreeMap<u32, VecDeque<Fact>>,
    /// The nearest ring in which each fact has been queued.
    known: FxHashMap<Fact, u32>,
    /// The same for each item that has changed. One item can have thousands of uses and of names.
    items: FxHashMap<(Arc<Path>, ItemId, Effect), u32>,
    /// The members that the edit itself changed, and whether their results did.
    members: FxHashMap<Word, bool>,
    /// The files that have been searched for those members.
    searched: FxHashSet<Arc<Path>>,
    found: FxHashMap<Arc<Path>, Found>,
    /// The folders of the projects that have been reached whole.
    projects: FxHashSet<PathBuf>,
    /// What the language has found out during this search.
    pub notes: Notes,
}

impl<'a> Spread<'a> {
    fn new(files: &'a mut Files, deadline: Instant) -> Self {
        Self {
            files,
            deadline,
            follows_names_only: false,
            last_ring: u32::MAX,
            changed: FxHashMap::default(),
            waiting: BTreeMap::new(),
            known: FxHashMap::default(),
            items: FxHashMap::default(),
            members: FxHashMap::default(),
            searched: FxHashSet::default(),
            found: FxHashMap::default(),
            projects: FxHashSet::default(),
            notes: Notes::default(),
        }
    }

    /// The files that can refer to a top-level name of `path`, under that name or another.
    pub(crate) fn users(
        files: &'a mut Files,
        path: &Path,
        word: Word,
        deadline: Instant,
    ) -> Result<FxHashSet<Arc<Path>>, Late> {
        let mut spread = Self { follows_names_only: true, ..Self::new(files, deadline) };
        let (path, outline) = (Arc::from(path), spread.outline(path)?);
        for name in outline.names.iter().filter(|it| it.word == word && !it.is_member()) {
            for name in outline
                .names_of(name.item)
                .iter()
                .filter(|it| it.word == word || it.word == Word::DEFAULT)
            {
                spread.declare(&path, &outline, name, &[], Effect::FULL, 1);
            }
        }
        spread.run()?;
        Ok(spread.found.into_keys().chain([path]).collect())
    }

    fn naming(&self) -> &'static Naming {
        self.files.links.naming()
    }

    pub(crate) fn has_changed(&self, path: &Path) -> bool {
        self.changed.contains_key(path)
    }

    pub(crate) fn outline(&mut self, path: &Path) -> Result<Arc<Outline>, Late> {
        match self.changed.get(path) {
            Some(outline) => Ok(outline.clone()),
            None => self.files.outline(path, self.deadline),
        }
    }

    /// Queues a fact, and says whether it is news.
    pub(crate) fn add(
        &mut self,
        place: Place,
        names: Vec<Word>,
        effect: Effect,
        ring: u32,
    ) -> bool {
        let fact = Fact { place, names, effect };
        let is_new = self.known.get(&fact).is_none_or(|&known| ring < known);
        if is_new {
            self.known.insert(fact.clone(), ring);
            self.waiting.entry(ring).or_default().push_back(fact);
        }
        is_new
    }

    fn run(&mut self) -> Result<(), Late> {
        while let Some(mut nearest) = self.waiting.first_entry() {
            let ring = *nearest.key();
            if ring > self.last_ring {
                break;
            }
            let Some(fact) = nearest.get_mut().pop_front() else {
                nearest.remove();
                continue;
            };
            if Instant::now() >= self.deadline {
                return Err(Late);
            }
            match &fact.place {
                Place::File(path) => self.follow_in_file(path, &fact, ring)?,
                Place::Module(module) | Place::Package(module) => {
                    self.follow_imports(module, &fact, ring)?
                }
                Place::Around(path, _) | Place::Extended(path) => {
                    self.follow_around(path, &fact, ring)?
                }
                Place::Declared(pattern) => self.follow_pattern(pattern, &fact, ring)?,
                Place::Merged => self.follow_merged(&fact, ring)?,
                Place::Anywhere => self.follow_member(&fact, ring)?,
                Place::Overrides => self.follow_overrides(&fact, ring)?,
            }
        }
        Ok(())
    }

    /// Records that a file is a dependent, by the code at `offset` if that is known.
    pub(crate) fn reach(&mut self, path: &Arc<Path>, at: Option<(&Outline, u32)>, ring: u32) {
        self.reach_by(Effect::FULL, path, at, ring);
    }

    fn reach_by(
        &mut self,
        effect: Effect,
        path: &Arc<Path>,
        at: Option<(&Outline, u32)>,
        ring: u32,
    ) {
        let found = self.found.entry(path.clone()).or_insert(Found { ring, ..Found::default() });
        found.is_firm |= !effect.is_remote || self.files.links.naming().has_layout;
        if ring < found.ring {
            (found.ring, found.uses) = (ring, 0);
            found.lines.clear();
        }
        let Some((outline, offset)) = at else { return };
        found.uses += usize::from(ring == found.ring);
        let is_conditional = !effect.is_remote && outline.is_conditional(offset);
        let lines = if is_conditional { &mut found.conditional } else { &mut found.lines };
        let line = outline.line_of(offset);
        if lines.len() < MAX_LINES && !lines.contains(&line) {
            lines.push(line);
        }
    }

    /// The files that were reached, in order, and whether all is known about them.
    fn finish(self) -> (Vec<Dependent>, bool) {
        let mut found: Vec<_> =
            self.found.into_iter().filter(|it| !self.changed.contains_key(&it.0)).collect();
        // Paths compare much faster by their bytes than by their parts.
        found.sort_by(|(a, x), (b, y)| {
            (x.ring, Reverse(x.uses), a.as_os_str()).cmp(&(y.ring, Reverse(y.uses), b.as_os_str()))
        });
        // A member can be named in a string too, where no outline sees it.
        let words = &self.files.words;
        let holders = self.members.keys().flat_map(|&member| words.files_with(member));
        let naming: FxHashSet<_> = holders.cloned().collect();
        let mut complete = true;
        let dependent =
            |(path, Found { ring, mut lines, conditional, is_firm, .. }): (Arc<Path>, _)| {
                let whole = self.files.is_conditional(&path, self.deadline);
                complete &= whole.is_ok();
                lines.extend(&conditional);
                lines.sort_unstable();
                lines.dedup();
                Dependent {
                    path: path.to_path_buf(),
                    ring,
                    lines,
                    conditional: !conditional.is_empty() || whole.unwrap_or(true),
                    remote: !is_firm && !naming.contains(&path),
                }
            };
        (found.into_iter().map(dependent).collect(), complete)
    }
}
