//! Go.

mod moves;
mod packages;
mod relocate;
mod signature;
mod suites;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::packages::Package;
use super::Home;
use crate::outline::Outline;
use crate::relocate::Modules;
use crate::rules::{Moves, Subtyping, Typing, Usage, marked};
use crate::search::files::Files;
use crate::search::files::Late;
use crate::search::links::{Links, Naming};
use crate::search::spread::{Effect, Fact, Place, Sight, Spread};
use crate::signature::Calls;
use crate::syntax::{Reader, Syntax};
use crate::text::{file_name, folder, stem};
use crate::word::{Word, words};
use crate::word_index::FileId;
use crate::{Extent, Index, MoveEdits, Rules, Sources};
use rustc_hash::FxHashMap;
use std::time::Instant;

const SYNTAX: Syntax = Syntax {
    plain_types: &["int", "int64", "string", "bool", "byte", "float64", "error", "any"],
    has_optional_parameters: false,
    discards_underscore: true,
    ..Syntax::new("go", || tree_sitter_go::LANGUAGE.into(), include_str!("go.scm"))
};

pub(super) struct Go;

impl Reader for Go {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        Some(&SYNTAX)
    }
}

impl Links for Go {
    fn naming(&self) -> &'static Naming {
        &Naming {
            sight_depends_on_file: true,
            takes_folders: true,
            needs_receiver: true,
            ..Naming::USUAL
        }
    }

    fn spelling<'p>(&self, path: &'p Path) -> &'p str {
        file_name(folder(path))
    }

    fn is_conditional(&self, _: &mut Files, path: &Path, _: Instant) -> Result<bool, Late> {
        Ok(packages::is_for_one_platform(path))
    }

    /// Outside its own folder, a file must name the package too. Nothing imports a test.
    fn candidates(
        &self,
        spread: &mut Spread<'_>,
        word: Word,
        origin: &Arc<Path>,
        _: &Place,
    ) -> Result<Vec<FileId>, Late> {
        let more = match is_test(origin) {
            true => vec![Word::UNNAMED],
            false => words(package(spread, origin).name()).map(Word::of).collect(),
        };
        Ok(spread.holders(word, &more, |it| folder(it) == folder(origin)))
    }

    fn sight(
        &self,
        spread: &mut Spread<'_>,
        path: &Path,
        outline: &Outline,
        origin: &Arc<Path>,
        _: &Fact,
    ) -> Option<Sight> {
        if folder(path) == folder(origin) {
            return Some(Sight::Any);
        }
        package(spread, origin).import_in(outline)?;
        Some(if outline.has_glob { Sight::Any } else { Sight::Chained })
    }

    fn follow_file(
        &self,
        spread: &mut Spread<'_>,
        origin: &Arc<Path>,
        is_blank: bool,
        _: Effect,
        ring: u32,
    ) -> Result<(), Late> {
        if !is_blank || is_test(origin) {
            return Ok(());
        }
        let package = package(spread, origin);
        for path in spread.files.words.files_naming(package.name()) {
            let outline = spread.outline(&path)?;
            if let Some(offset) = package.import_in(&outline) {
                spread.reach(&path, Some((&outline, offset)), ring);
            }
        }
        Ok(())
    }
}

impl Rules for Go {
    fn usage(&self) -> &'static Usage {
        &Usage {
            typing: Typing::Static,
            subtyping: Subtyping::ByShape,
            moves: Moves::ServerElseOwn,
            ..Usage::USUAL
        }
    }

    fn importers_of(&self, index: &mut Index, moved: &Path, _: Instant) -> Vec<PathBuf> {
        moves::importers(index, moved)
    }

    fn import_edits(
        &self,
        path: &Path,
        text: &str,
        step: (&Path, &Path),
        deadline: Instant,
    ) -> Option<MoveEdits> {
        moves::edits(path, text, step, deadline)
    }

    fn fault_in_move(&self, sources: &Sources<'_>, step: (&Path, &Path)) -> Option<String> {
        moves::fault(sources, step)
    }

    fn is_called_by_language(&self, Extent { kind, name, .. }: &Extent) -> bool {
        *kind == "function" && name == "init"
    }

    fn registration(&self, head: &str) -> Option<String> {
        marked(head, &["//export "])
    }
}

impl Home for Go {
    fn calls(&self) -> Option<&'static dyn Calls> {
        Some(&Self)
    }

    fn modules(&self) -> Option<&'static dyn Modules> {
        Some(&Self)
    }

    fn suites(&self) -> Option<&'static dyn crate::impact::language::Suites> {
        Some(&Self)
    }

    /// To cgo, the comment above the import of "C" is C code.
    fn has_code_in_comments(&self, text: &str) -> bool {
        text.contains("\"C\"")
    }
}

fn is_test(path: &Path) -> bool {
    stem(path).ends_with("_test")
}

fn package(spread: &mut Spread<'_>, path: &Arc<Path>) -> Arc<Package> {
    let known: &mut FxHashMap<Arc<Path>, Arc<Package>> = spread.notes.get();
    known.entry(path.clone()).or_insert_with(|| Arc::new(Package::of(path))).clone()
}
