//! How a change gets into the files that use a name without importing it from one module.

use std::path::Path;
use std::sync::Arc;

use super::{Fact, Spread};
use crate::Role;
use crate::outline::{Outline, Use};
use crate::search::files::Late;
use crate::word::Word;
use crate::word_index::FileId;

/// Which uses of a name in one file can refer to a declaration in another.
#[derive(Clone, Copy)]
pub(crate) enum Sight {
    Any,
    /// Those that are not members.
    Bare,
    /// Those after a package's name, as in `a.b`.
    Chained,
    /// Those in a path, as in `a::b`, or in an import.
    Qualified,
    /// Those that are not members, or are members of one of these global objects.
    Global(&'static [Word]),
}

impl Sight {
    fn takes(self, found: Use, before: Option<&Use>) -> bool {
        match self {
            Self::Any => true,
            Self::Bare => found.is_bare() || found.is(Use::QUALIFIED),
            Self::Chained => found.is(Use::CHAINED),
            Self::Qualified => found.is(Use::QUALIFIED) || found.role == Role::Import,
            Self::Global(objects) => {
                found.is_bare()
                    || (found.is(Use::CHAINED)
                        && before.is_some_and(|it| objects.contains(&it.word)))
            }
        }
    }
}

impl Spread<'_> {
    pub(crate) fn follow_around(
        &mut self,
        origin: &Arc<Path>,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        let Some(&word) = fact.names.first() else {
            return self.follow_whole_file(origin, fact, ring);
        };
        self.files.links.follow_around(self, origin, word, fact, ring)
    }

    /// Calls `follow` with each use in these files that can mean a fact's name in `origin`.
    pub(crate) fn uses_around(
        &mut self,
        ids: Vec<FileId>,
        origin: &Arc<Path>,
        fact: &Fact,
        ring: u32,
        follow: impl Fn(&mut Self, FileId, &Arc<Path>, &Outline, Use),
    ) -> Result<(), Late> {
        for id in ids {
            let Some(path) = self.files.words.path(id).filter(|it| *it != origin).cloned() else {
                continue;
            };
            let outline = self.outline(&path)?;
            if outline.is_unread() {
                self.follow_unknown(&path, &outline, None, fact.effect, ring);
            }
            let Some(sight) = self.files.links.sight(self, &path, &outline, origin, fact) else {
                continue;
            };
            for (at, found) in fact.names.iter().take(1).flat_map(|word| outline.uses_of(*word)) {
                if sight.takes(found, at.checked_sub(1).map(|it| &outline.uses[it])) {
                    follow(self, id, &path, &outline, found);
                }
            }
        }
        Ok(())
    }

    /// The files that hold a word and either are near, or hold `more` words too.
    pub(crate) fn holders(
        &self,
        word: Word,
        more: &[Word],
        is_near: impl Fn(&Path) -> bool,
    ) -> Vec<FileId> {
        let index = &self.files.words;
        let mut ids = index.ids_with_all(&[more, &[word]].concat());
        ids.extend(index.ids_with(word).filter(|id| index.path(*id).is_some_and(|it| is_near(it))));
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Reaches the files that name a file, as one does to load it.
    pub(crate) fn reach_loaders(&mut self, origin: &Path, ring: u32) {
        for path in self.files.words.files_naming(crate::text::stem(origin)) {
            self.reach(&path, None, ring);
        }
    }

    /// Reaches the files that depend on a file as a whole, whichever of its names they use.
    fn follow_whole_file(
        &mut self,
        origin: &Arc<Path>,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        if !fact.effect.breaks || self.follows_names_only {
            return Ok(());
        }
        let outline = self.outline(origin)?;
        for name in outline.names.iter().filter(|it| it.word != Word::EVERYTHING) {
            self.declare(origin, &outline, name, &[], fact.effect, ring);
        }
        self.files.links.follow_file(self, origin, outline.names.is_empty(), fact.effect, ring + 1)
    }

    /// Follows a member that any value may have.
    pub(crate) fn follow_member(&mut self, fact: &Fact, ring: u32) -> Result<(), Late> {
        let Some(&word) = fact.names.first() else { return Ok(()) };
        for path in Vec::from_iter(self.files.words.files_with(word).cloned()) {
            let outline = self.outline(&path)?;
            if outline.is_unread() {
                self.reach(&path, None, ring);
            }
            let needs_receiver = self.files.links.needs_receiver_for(&path, &outline, word);
            let is_member = |it: Use| !matches!(it.role, Role::Name | Role::Import | Role::Export);
            for (_, found) in outline.uses_of(word).filter(|it| !needs_receiver || is_member(it.1))
            {
                self.follow_use(&path, &outline, found, &[], fact.effect, ring);
            }
        }
        Ok(())
    }

    pub(crate) fn follow_overrides(&mut self, fact: &Fact, ring: u32) -> Result<(), Late> {
        let Some(&word) = fact.names.first() else { return Ok(()) };
        for id in self.files.words.ids_with_all(&fact.names) {
            let Some(path) = self.files.words.path(id).cloned() else { continue };
            let outline = self.outline(&path)?;
            for name in outline.names.iter().filter(|it| it.word == word && it.is_member()) {
                self.reach(&path, Some((&outline, name.start)), ring);
            }
        }
        Ok(())
    }
}
