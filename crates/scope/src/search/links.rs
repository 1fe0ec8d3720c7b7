//! How a change gets from one file to another in a language.
//!
//! The defaults suit one in which any file can use any name, as in Java.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::files::{Files, Late};
use super::spread::{Effect, Fact, Place, Sight, Spread};
use crate::Change;
use crate::difference::Difference;
use crate::notes::Notes;
use crate::outline::{Import, ItemId, Name, Outline, Visibility};
use crate::syntax::Reader;
use crate::text::stem;
use crate::word::{Word, words};
use crate::word_index::FileId;

/// What holds for the names in all of a language's files.
pub(crate) struct Naming {
    /// A file sees only the names that it imports from other files.
    pub imports_names: bool,
    /// Any number of files can declare one namespace.
    pub shares_namespaces: bool,
    /// A private name can be seen by some other files, such as submodules.
    pub shares_private_names: bool,
    /// Who can see a name depends on which file declares it.
    pub sight_depends_on_file: bool,
    /// The files of a folder are compiled together.
    pub takes_folders: bool,
    /// A member is always written after its receiver, even in its own class.
    pub needs_receiver: bool,
    /// A call can name a parameter.
    pub takes_keywords: bool,
    /// A field's change can break code through a size, or an initializer that goes by position.
    pub has_layout: bool,
    /// The members of a class's several bases can clash.
    pub mixes_bases: bool,
    /// A call that fails has an unknown type, and so has what is inferred from it.
    pub infers_from_failed_calls: bool,
    /// Every module that a file imports can be imported from there in turn.
    pub passes_modules_on: bool,
    /// A module is an object with a default, which can be handed on whole.
    pub has_module_objects: bool,
    /// What a file brings into its whole project breaks others only when it goes.
    pub only_loses_ambients: bool,
}

impl Naming {
    pub(crate) const USUAL: Self = Self {
        imports_names: false,
        shares_namespaces: false,
        shares_private_names: false,
        sight_depends_on_file: false,
        takes_folders: false,
        needs_receiver: false,
        takes_keywords: false,
        has_layout: false,
        mixes_bases: false,
        infers_from_failed_calls: false,
        passes_modules_on: false,
        has_module_objects: false,
        only_loses_ambients: false,
    };
}

/// One changed file, with the outlines of its two texts and what differs between them.
pub(crate) struct Edited<'a> {
    pub path: &'a Arc<Path>,
    pub outlines: [&'a Outline; 2],
    pub differences: &'a [Difference<'a>],
    pub comes_or_goes: bool,
}

/// What an import takes a name from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The top level of a module.
    Module,
    /// Any value, so that the name may be a member.
    Value,
    /// A module that comes with the runtime, and so is not the project's.
    Runtime,
}

/// Some files outside the index, by the key under which an import of each is looked up.
pub(crate) type Outside<'a> = dyn Fn(Word) -> Vec<&'a PathBuf> + 'a;

pub(crate) trait Links: Reader {
    fn naming(&self) -> &'static Naming {
        &Naming::USUAL
    }

    /// The words of a text, and the keys of what it seems to import.
    fn keys(&self, _: &mut Notes, _: &Path, text: &str) -> Vec<Word> {
        words(text).map(Word::of).collect()
    }

    /// Forgets where imports lead.
    fn forget(&self, notes: &mut Notes) {
        *notes = Notes::default();
    }

    /// Resolves what [`keys`](Self::keys) has noted. False if the deadline passes.
    fn catch_up(&self, _: &mut Files, _: Instant) -> bool {
        true
    }

    /// What a text must hold to take in this file, where imports are not resolved.
    fn spelling<'p>(&self, path: &'p Path) -> &'p str {
        stem(path)
    }

    /// The keys under which an import of a file outside the index is looked up.
    fn keys_of(&self, path: &Path) -> Vec<Word> {
        Vec::from_iter(words(self.spelling(path)).next().map(Word::of))
    }

    /// The keys of the files that seem to import this one.
    fn keys_of_importers(&self, _: &mut Notes, path: &Path) -> Vec<Word> {
        self.keys_of(path)
    }

    /// Those of the files outside the index that a text imports.
    fn imported<'a>(
        &self,
        _: &mut Notes,
        _: &Path,
        text: &str,
        outside: &Outside<'a>,
    ) -> Vec<&'a PathBuf> {
        let keys: rustc_hash::FxHashSet<_> = words(text).map(Word::of).collect();
        keys.into_iter().flat_map(outside).filter(|it| text.contains(self.spelling(it))).collect()
    }

    /// Whether a compiler takes a file in though no import names it: for its declarations, or as a
    /// setting.
    fn needs_no_import(&self, _: &Path) -> bool {
        false
    }

    /// Whether the default build may leave out a whole file, for a reason outside its text.
    fn is_conditional(&self, _: &mut Files, _: &Path, _: Instant) -> Result<bool, Late> {
        Ok(false)
    }

    /// Whether a local name at this offset may be a method, of a class inside a function.
    fn may_be_local_method(&self, _text: &str, _start: usize) -> bool {
        false
    }

    /// Whether a file's documentation may have code with this name, which is compiled apart from it.
    fn has_example_of(&self, _: &Path, _name: &str) -> bool {
        false
    }

    /// What the imported name at an offset is taken from.
    fn origin_of(&self, _: &mut Notes, _: &Path, _: &Outline, _start: u32) -> Origin {
        Origin::Module
    }

    /// Runs before any change is followed.
    fn prepare(&self, _: &mut Files, _: &[Change], _: Instant) {}

    /// Queues what an edit changes beyond its declarations.
    fn start(&self, _: &mut Spread<'_>, _: Edited<'_>) -> Result<(), Late> {
        Ok(())
    }

    /// The folder of the files that are compiled with this one. It is empty where all are.
    fn project(&self, _: &mut Notes, _: &Path) -> PathBuf {
        PathBuf::new()
    }

    /// Declares that what a file exports under `names` has changed.
    fn offer(
        &self,
        spread: &mut Spread<'_>,
        path: &Arc<Path>,
        _: &Outline,
        names: Vec<Word>,
        effect: Effect,
        ring: u32,
    ) {
        spread.add(Place::Around(path.clone(), Visibility::Everywhere), names, effect, ring);
    }

    /// An item has changed.
    fn item_changed(&self, _: &mut Spread<'_>, _: &Path, _: &Outline, _: ItemId) {}

    /// A member that any value may have has changed.
    fn global_member_changed(&self, _: &mut Spread<'_>, _: &Outline, _: &Name, _ring: u32) {}

    /// A module that a file declares for others has changed.
    fn declared_module_changed(
        &self,
        _: &mut Spread<'_>,
        _: &Path,
        _: &Outline,
        _: &Name,
        _: Effect,
        _ring: u32,
    ) {
    }

    /// Whether a file must write such a member after a receiver.
    fn needs_receiver_for(&self, _: &Path, _: &Outline, _member: Word) -> bool {
        false
    }

    /// The files that may import what a fact says has changed in a module.
    fn importers(&self, _: &mut Spread<'_>, _module: &Path, _: &Fact) -> Result<Vec<FileId>, Late> {
        Ok(Vec::new())
    }

    /// Whether those that nothing imports in turn, of so many, count as users without being parsed.
    fn spares_leaves(&self, _importers: usize, _: &Fact) -> bool {
        false
    }

    /// Whether an import can be of that module.
    fn leads_to(
        &self,
        _: &mut Notes,
        _importer: &Path,
        _: &Import,
        _module: &Path,
        _: &Fact,
    ) -> bool {
        false
    }

    /// The same for a file whose imports are not all known.
    fn may_import(&self, _: &mut Notes, _importer: &Path, _module: &Path, _: &Fact) -> bool {
        true
    }

    /// Follows a name into the files that can use it without importing it from one module.
    fn follow_around(
        &self,
        spread: &mut Spread<'_>,
        origin: &Arc<Path>,
        word: Word,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        let ids = self.candidates(spread, word, origin, &fact.place)?;
        spread.uses_around(ids, origin, fact, ring, |spread, _, path, outline, found| {
            spread.follow_use(path, outline, found, &[], fact.effect, ring);
        })
    }

    /// The files that hold a word and may see into `origin`, as far as that shows without parsing.
    fn candidates(
        &self,
        spread: &mut Spread<'_>,
        word: Word,
        _origin: &Arc<Path>,
        _: &Place,
    ) -> Result<Vec<FileId>, Late> {
        Ok(spread.files.words.ids_with(word).collect())
    }

    /// Which uses in a file can mean a fact's name in `origin`. `None` if it cannot see that at all.
    fn sight(
        &self,
        _: &mut Spread<'_>,
        _: &Path,
        _: &Outline,
        _origin: &Arc<Path>,
        _: &Fact,
    ) -> Option<Sight> {
        Some(Sight::Any)
    }

    /// Reaches the files that depend on a file as a whole. A blank one is gone, or its text unknown.
    fn follow_file(
        &self,
        _: &mut Spread<'_>,
        _: &Arc<Path>,
        _is_blank: bool,
        _: Effect,
        _ring: u32,
    ) -> Result<(), Late> {
        Ok(())
    }
}
