//! How a change gets into the files that use a name without importing it from one module.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Fact, Place, Spread};
use crate::files::Late;
use crate::links::{c, go, rust};
use crate::outline::{Kind, Outline, Use, Visibility};
use crate::text::{extension, folder, stem};
use crate::word::{Word, words};
use crate::word_index::FileId;
use crate::{Family, Role};

/// The objects through which JavaScript can get at a global.
const GLOBAL_OBJECTS: [Word; 4] =
    [Word::of("window"), Word::of("globalThis"), Word::of("global"), Word::of("self")];

/// Which uses of a name in one file can refer to a declaration in another.
#[derive(Clone, Copy)]
enum Sight {
    Any,
    /// Those that are not members.
    Bare,
    /// Those after a package's name, as in `a.b`.
    Chained,
    /// Those in a path, as in `a::b`, or in an import.
    Qualified,
    /// Those that are not members, or are members of the global object.
    Global,
}

impl Sight {
    fn takes(self, found: Use, before: Option<&Use>) -> bool {
        match self {
            Self::Any => true,
            Self::Bare => found.is_bare() || found.is(Use::QUALIFIED),
            Self::Chained => found.is(Use::CHAINED),
            Self::Qualified => found.is(Use::QUALIFIED) || found.role == Role::Import,
            Self::Global => {
                found.is_bare()
                    || (found.is(Use::CHAINED)
                        && before.is_some_and(|it| GLOBAL_OBJECTS.contains(&it.word)))
            }
        }
    }
}

impl Spread<'_> {
    pub(super) fn follow_around(
        &mut self,
        origin: &Arc<Path>,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        let Some(&word) = fact.names.first() else {
            return self.follow_whole_file(origin, fact, ring);
        };
        let mut ids = self.candidates(word, origin, &fact.place)?;
        let includers = (self.files.family == Family::C).then(|| self.includers(origin));
        // A header that nothing includes may be forced on every file by the compiler's flags.
        let includers = includers.filter(|it| !it.is_empty() || !c::is_header(origin));
        let is_linked =
            self.follows_names_only && !matches!(fact.place, Place::Around(_, Visibility::File));
        let includers = includers.filter(|_| !is_linked);
        if let Some(includers) = &includers {
            // A header can lean on what its own includers have included before it.
            let is_header = |id| self.files.words.path(id).is_some_and(|it| c::is_header(it));
            ids.retain(|&id| includers.contains(&id) || (c::is_header(origin) && is_header(id)));
        }
        for id in ids {
            let Some(path) = self.files.words.path(id).filter(|it| *it != origin).cloned() else {
                continue;
            };
            let outline = self.outline(&path)?;
            if outline.is_unread() {
                self.follow_unknown(&path, &outline, None, fact.effect, ring);
            }
            let Some(sight) = self.sight(&path, &outline, origin, fact) else { continue };
            let is_leaning =
                includers.as_ref().is_some_and(|it| !it.contains(&id)) && !self.follows_names_only;
            for (at, found) in outline.uses_of(word) {
                if !sight.takes(found, at.checked_sub(1).map(|it| &outline.uses[it])) {
                } else if is_leaning && fact.effect.breaks && !found.is(Use::SURFACE) {
                    self.reach_shared_includers(origin, &path, ring);
                } else if is_leaning {
                    self.follow_surface(&path, &outline, found, &[], fact.effect, ring);
                } else {
                    self.follow_use(&path, &outline, found, &[], fact.effect, ring);
                }
            }
        }
        Ok(())
    }

    /// A body in a header that leans on another is compiled wherever both are included.
    fn reach_shared_includers(&mut self, one: &Arc<Path>, other: &Arc<Path>, ring: u32) {
        for &id in self.includers(one).intersection(&self.includers(other)) {
            let path = self.files.words.path(id).cloned();
            path.into_iter().for_each(|path| self.reach(&path, None, ring));
        }
    }

    /// The files that hold a word and may see into `origin`, as far as that shows without parsing.
    fn candidates(
        &mut self,
        word: Word,
        origin: &Arc<Path>,
        place: &Place,
    ) -> Result<Vec<FileId>, Late> {
        // Outside its own folder, a file has to hold some more words to get at the name.
        let (own, more) = match (self.files.family, place) {
            (Family::Go, _) if stem(origin).ends_with("_test") => {
                (folder(origin).to_owned(), vec![Word::UNNAMED])
            }
            (Family::Go, _) => (
                folder(origin).to_owned(),
                words(self.package(origin).name()).map(Word::of).collect(),
            ),
            (Family::Rust, Place::Around(_, Visibility::File))
                if !self.outline(origin)?.splices =>
            {
                (rust::submodules(origin), ["include", stem(origin)].map(Word::of).into())
            }
            _ => return Ok(self.files.words.ids_with(word).collect()),
        };
        let index = &self.files.words;
        let is_near = |id: &_| {
            index.path(*id).is_some_and(|it| match self.files.family {
                Family::Go => folder(it) == own,
                _ => it.starts_with(&own),
            })
        };
        let mut ids = index.ids_with_all(&[&more[..], &[word]].concat());
        ids.extend(index.ids_with(word).filter(is_near));
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// `None` if the file cannot see the name at all.
    fn sight(
        &mut self,
        path: &Path,
        outline: &Outline,
        origin: &Arc<Path>,
        fact: &Fact,
    ) -> Option<Sight> {
        let word = *fact.names.first()?;
        let is_extended = matches!(fact.place, Place::Extended(_));
        let mut own = outline.names.iter().filter(|it| it.word == word && !it.is_member());
        Some(match self.files.family {
            Family::Script if outline.is_module || outline.is_commonjs => {
                if own.any(|it| it.visibility != Visibility::Everywhere) {
                    return None;
                }
                Sight::Global
            }
            Family::Script => Sight::Global,
            Family::Go if folder(path) == folder(origin) => Sight::Any,
            Family::Go => {
                self.package(origin).import_in(outline)?;
                if outline.has_glob { Sight::Any } else { Sight::Chained }
            }
            Family::Rust if is_extended || outline.has_glob || outline.splices => Sight::Bare,
            // A name that a `use` brings in is followed from there.
            Family::Rust if own.all(|it| it.kind != Kind::Other) => Sight::Qualified,
            Family::Rust | Family::C | Family::Php => Sight::Bare,
            _ => Sight::Any,
        })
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
        // With no names to follow, the file is gone or its text is unknown.
        let is_blank = outline.names.is_empty();
        match self.files.family {
            Family::C => {
                let includers = self.includers(origin);
                for path in Vec::from_iter(
                    includers.iter().filter_map(|&id| self.files.words.path(id).cloned()),
                ) {
                    self.reach(&path, None, ring + 1);
                }
            }
            Family::Go if is_blank && !stem(origin).ends_with("_test") => {
                let package = self.package(origin);
                for path in self.files.words.files_naming(package.name()) {
                    let outline = self.outline(&path)?;
                    if let Some(offset) = package.import_in(&outline) {
                        self.reach(&path, Some((&outline, offset)), ring + 1);
                    }
                }
            }
            Family::Rust if !matches!(stem(origin), "lib" | "main") => {
                let module = vec![Word::of(rust::name_of(origin))];
                self.add(Place::Extended(origin.clone()), module, fact.effect, ring + 1);
            }
            // These name a file to load it.
            Family::Php | Family::Ruby if is_blank => {
                for path in self.files.words.files_naming(stem(origin)) {
                    self.reach(&path, None, ring + 1);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Follows a member that any value may have.
    pub(super) fn follow_member(&mut self, fact: &Fact, ring: u32) -> Result<(), Late> {
        let Some(&word) = fact.names.first() else { return Ok(()) };
        for path in Vec::from_iter(self.files.words.files_with(word).cloned()) {
            let outline = self.outline(&path)?;
            if outline.is_unread() {
                self.reach(&path, None, ring);
            }
            // A Vue template takes the names that its script lacks from the application.
            let is_lent =
                extension(&path) == "vue" && outline.names.iter().all(|it| it.word != word);
            let needs_receiver = self.files.family == Family::Script && !is_lent;
            let is_member = |it: Use| !matches!(it.role, Role::Name | Role::Import | Role::Export);
            for (_, found) in outline.uses_of(word).filter(|it| !needs_receiver || is_member(it.1))
            {
                self.follow_use(&path, &outline, found, &[], fact.effect, ring);
            }
        }
        Ok(())
    }

    pub(super) fn follow_overrides(&mut self, fact: &Fact, ring: u32) -> Result<(), Late> {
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

    pub(super) fn includers(&mut self, path: &Arc<Path>) -> Arc<FxHashSet<FileId>> {
        let find = || Arc::new(c::includers(path, &self.files.words));
        self.includers.entry(path.clone()).or_insert_with(find).clone()
    }

    fn package(&mut self, path: &Arc<Path>) -> Arc<go::Package> {
        self.packages.entry(path.clone()).or_insert_with(|| Arc::new(go::Package::of(path))).clone()
    }
}
