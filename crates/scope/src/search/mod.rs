//! One language's files, and the questions that can be asked of them.

mod declarations;
pub(crate) mod files;
mod imported;
pub(crate) mod links;
mod mentions;
mod popular;
pub(crate) mod spread;

use std::path::{Path, PathBuf};
use std::time::Instant;

use self::files::Files;
use self::links::Links;
pub use self::popular::Popular;
use crate::{Change, Declarations, Mentions, Reach, Search, clues};

/// The files of one language in a whole repository, by their real, absolute paths.
pub struct Index {
    files: Files,
    /// Without a grammar, a change reaches the files that share its rarer words.
    is_parsed: bool,
    /// What moves have parsed.
    pub(crate) memory: crate::notes::Notes,
    /// The ways between all declarations, once tests have been asked for.
    pub(crate) impacts: crate::notes::Notes,
    /// How often it has forgotten where imports lead.
    pub(crate) resolutions: u64,
}

impl Index {
    pub(crate) fn with(links: &'static dyn Links, is_parsed: bool) -> Self {
        let (memory, impacts) = Default::default();
        Self { files: Files::new(links), is_parsed, memory, impacts, resolutions: 0 }
    }

    /// Reads each file again. One that is missing, unreadable or over 16 MB is dropped.
    pub fn update(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.files.update(paths);
    }

    /// Forgets where imports lead. Call it when a file comes or goes, or a setting changes.
    pub fn forget_resolutions(&mut self) {
        self.files.links.forget(&mut self.files.notes);
        self.resolutions += 1;
    }

    /// The files that `changes` may have broken.
    ///
    /// What was parsed before the deadline is kept, so the same call made again gets further.
    pub fn dependents(&mut self, changes: &[Change], deadline: Instant) -> Reach {
        self.reach(changes, u32::MAX, deadline)
    }

    /// The first ring of [`dependents`](Self::dependents), and whatever else is found on the way.
    ///
    /// It is complete only if there are no later rings to search. Otherwise it may hold a file that
    /// names a changed member but turns out not to reach it.
    pub fn nearest_dependents(&mut self, changes: &[Change], deadline: Instant) -> Reach {
        self.reach(changes, 1, deadline)
    }

    fn reach(&mut self, changes: &[Change], last_ring: u32, deadline: Instant) -> Reach {
        match self.is_parsed {
            false => clues::search(changes, &self.files.words, deadline),
            true => spread::dependents(&mut self.files, changes, last_ring, deadline),
        }
    }

    /// A guess at the files that import this one, from their words alone. It is empty in a language
    /// that can use a name without importing its file.
    pub fn likely_importers(&mut self, path: &Path, deadline: Instant) -> Vec<PathBuf> {
        self.files.direct_importers(path, deadline)
    }

    /// The files of the index that may import one of some `others`, by their words alone.
    pub fn seeming_importers(&mut self, others: &[PathBuf], deadline: Instant) -> Vec<PathBuf> {
        imported::importers(&mut self.files, others, deadline)
    }

    /// Those of some `others` that the `importers` import, also through one another. Only in
    /// JavaScript is that resolved: elsewhere it goes by names.
    pub fn imported_among(&mut self, others: &[PathBuf], importers: Vec<PathBuf>) -> Vec<PathBuf> {
        imported::search(&mut self.files, others, importers)
    }

    /// The whole-word mentions of `name`.
    ///
    /// `declared_at` is the file and byte offset of the name in its declaration. With it, code that
    /// cannot refer to that declaration is left out. So are strings and comments in other files, if
    /// the name is a local one, or an everyday word that more than a hundred of those files hold.
    pub fn mentions(
        &mut self,
        name: &str,
        declared_at: Option<(&Path, usize)>,
        deadline: Instant,
    ) -> Mentions {
        mentions::search(&mut self.files, name, declared_at, deadline)
    }

    /// Whether it has read a file.
    pub fn contains(&self, path: &Path) -> bool {
        self.files.words.id(path).is_some()
    }

    /// Its files, each with what stands for its text.
    pub(crate) fn contents(
        &self,
    ) -> impl Iterator<Item = &(std::sync::Arc<Path>, crate::text::Fingerprint)> {
        self.files.words.contents()
    }

    /// The files that hold `name` as a word, in order of path.
    pub fn files_with(&self, name: &str) -> Vec<PathBuf> {
        self.files.words.files_naming(name).iter().map(|it| it.to_path_buf()).collect()
    }

    /// The declarations at the top level of these files, the most used first, and whether the
    /// deadline was kept. Use is guessed from words. Of very many files, the least imported are left out.
    pub fn most_used(&mut self, paths: Vec<PathBuf>, deadline: Instant) -> (Vec<Popular>, bool) {
        popular::search(&mut self.files, paths, deadline)
    }

    /// The declarations with a name.
    pub fn declarations(&mut self, search: Search<'_>, deadline: Instant) -> Declarations {
        declarations::search(&mut self.files, search, deadline)
    }
}
