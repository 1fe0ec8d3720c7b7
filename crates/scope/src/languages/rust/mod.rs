//! Rust.

mod docs;
mod manifest;
mod modules;
mod quoted;
mod relocate;
mod signature;
mod suites;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::Home;
use crate::outline::{Kind, Outline, Visibility};
use crate::relocate::Modules;
use crate::rules::{Subtyping, Typing, Usage, marked};
use crate::search::files::Files;
use crate::search::files::Late;
use crate::search::links::{Links, Naming};
use crate::search::spread::{Effect, Fact, Place, Sight, Spread};
use crate::signature::Calls;
use crate::syntax::{Reader, Syntax};
use crate::text::{read, stem};
use crate::word::{Word, occurrences, placed_words};
use crate::word_index::FileId;
use crate::{Quoted, Rules};
use std::time::Instant;

const SYNTAX: Syntax = Syntax {
    has_optional_parameters: false,
    discards_underscore: true,
    ..Syntax::new("rust", || tree_sitter_rust::LANGUAGE.into(), include_str!("rust.scm"))
};

pub(super) struct Rust;

impl Reader for Rust {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        Some(&SYNTAX)
    }
}

impl Links for Rust {
    fn naming(&self) -> &'static Naming {
        &Naming { shares_private_names: true, ..Naming::USUAL }
    }

    fn spelling<'p>(&self, path: &'p Path) -> &'p str {
        modules::name_of(path)
    }

    fn has_example_of(&self, path: &Path, name: &str) -> bool {
        let is_doc =
            |line: &&str| ["///", "//!"].iter().any(|it| line.trim_start().starts_with(it));
        read(path).is_some_and(|text| {
            text.contains("```")
                && text.lines().filter(is_doc).any(|it| occurrences(it, name).next().is_some())
        })
    }

    fn is_conditional(
        &self,
        files: &mut Files,
        path: &Path,
        deadline: Instant,
    ) -> Result<bool, Late> {
        let word = Word::of(modules::name_of(path));
        for parent in modules::parents(path) {
            if !files.words.id(&parent).is_some_and(|id| files.words.holds(id, word)) {
                continue;
            }
            let outline = files.outline(&parent, deadline)?;
            // Inside a macro such as `cfg_if!`, the `mod` line is only words.
            let mut lines = outline
                .names
                .iter()
                .filter(|it| it.word == word && matches!(it.kind, Kind::Module | Kind::Other));
            if let Some(first) = lines.next() {
                let is_under_cfg =
                    std::iter::once(first).chain(lines).any(|it| outline.is_conditional(it.start));
                return Ok(is_under_cfg || self.is_conditional(files, &parent, deadline)?);
            }
        }
        Ok(false)
    }

    /// A private name is seen by the file's submodules, and by a file that includes this one.
    fn candidates(
        &self,
        spread: &mut Spread<'_>,
        word: Word,
        origin: &Arc<Path>,
        place: &Place,
    ) -> Result<Vec<FileId>, Late> {
        if !matches!(place, Place::Around(_, Visibility::File)) || spread.outline(origin)?.splices {
            return Ok(spread.files.words.ids_with(word).collect());
        }
        let (own, more) = (modules::submodules(origin), ["include", stem(origin)].map(Word::of));
        Ok(spread.holders(word, &more, |it| it.starts_with(&own)))
    }

    fn sight(
        &self,
        _: &mut Spread<'_>,
        _: &Path,
        outline: &Outline,
        _: &Arc<Path>,
        fact: &Fact,
    ) -> Option<Sight> {
        let word = *fact.names.first()?;
        let mut own = outline.names.iter().filter(|it| it.word == word && !it.is_member());
        // A name that a `use` brings in is followed from there.
        let may_be_bare = matches!(fact.place, Place::Extended(_))
            || outline.has_glob
            || outline.splices
            || own.any(|it| it.kind == Kind::Other);
        Some(if may_be_bare { Sight::Bare } else { Sight::Qualified })
    }

    fn follow_file(
        &self,
        spread: &mut Spread<'_>,
        origin: &Arc<Path>,
        _: bool,
        effect: Effect,
        ring: u32,
    ) -> Result<(), Late> {
        if !matches!(stem(origin), "lib" | "main") {
            let module = vec![Word::of(modules::name_of(origin))];
            spread.add(Place::Extended(origin.clone()), module, effect, ring);
        }
        Ok(())
    }
}

impl Rules for Rust {
    fn usage(&self) -> &'static Usage {
        &Usage {
            typing: Typing::Static,
            hides_calls_in_macros: true,
            // rust-analyzer puts a module's new name in place of each `super` in a macro's arguments.
            never_renamed: &["super"],
            subtyping: Subtyping::InBlocks,
            ..Usage::USUAL
        }
    }

    /// Every call from the first macro on, some of which the server has listed.
    fn calls_in_macros(&self, function: &str) -> Vec<usize> {
        let is_before = |(at, word): &(usize, &str), signs: &[&str]| {
            signs.iter().any(|sign| function[at + word.len()..].starts_with(sign))
        };
        let words = placed_words(function).skip_while(|it| !is_before(it, &["!(", "![", "!{"]));
        words.filter(|it| is_before(it, &["(", "::<"])).map(|(at, _)| at).collect()
    }

    fn quoted(
        &self,
        path: &Path,
        text: &str,
        names: &[Range<usize>],
        deadline: Instant,
    ) -> Vec<Quoted> {
        quoted::find(path, text, names, deadline)
    }

    fn registration(&self, head: &str) -> Option<String> {
        marked(head, &["no_mangle", "export_name"])
    }
}

impl Home for Rust {
    fn calls(&self) -> Option<&'static dyn Calls> {
        Some(&Self)
    }

    fn modules(&self) -> Option<&'static dyn Modules> {
        Some(&Self)
    }

    fn suites(&self) -> Option<&'static dyn crate::impact::language::Suites> {
        Some(&Self)
    }
}
