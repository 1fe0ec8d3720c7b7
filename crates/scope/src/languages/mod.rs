//! One home for each language: its grammar and query, how its files import each other, and what
//! its servers and frameworks leave unsaid.
//!
//! A language whose Cargo feature is off is searched like one that has no grammar.

#[cfg(feature = "c")]
mod c;
mod calls;
#[cfg(feature = "csharp")]
mod csharp;
#[cfg(feature = "dart")]
mod dart;
#[cfg(feature = "go")]
mod go;
#[cfg(feature = "java")]
mod java;
#[cfg(feature = "php")]
mod php;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "ruby")]
mod ruby;
#[cfg(feature = "rust")]
mod rust;
#[cfg(feature = "typescript")]
mod typescript;

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use warden_catalog::Language;

use crate::impact::language::Suites;
use crate::impact::{Impact, Question};
use crate::relocate::{Modules, Site};
use crate::rules::{Subtyping, Usage};
use crate::search::links::Links;
use crate::signature::Calls;
use crate::syntax::{Reader, Syntax};
use crate::{Index, Rules};

/// All that a language says of itself.
pub(crate) trait Home: Links + Rules {
    /// `None` where its signatures cannot be changed.
    fn calls(&self) -> Option<&'static dyn Calls> {
        None
    }

    /// `None` where its declarations cannot be moved.
    fn modules(&self) -> Option<&'static dyn Modules> {
        None
    }

    /// `None` where its tests are not known.
    fn suites(&self) -> Option<&'static dyn Suites> {
        None
    }

    /// Whether some comments of a text are code to its compiler.
    fn has_code_in_comments(&self, _text: &str) -> bool {
        false
    }

    /// Whether these bytes may not be all, or only, the declaration of the name at an offset.
    fn doubts_extent(&self, _text: &str, _span: &Range<usize>, _name: usize, _kind: &str) -> bool {
        false
    }
}

pub(crate) fn home_of(language: Option<Language>) -> &'static dyn Home {
    match language {
        #[cfg(feature = "python")]
        Some(Language::Python) => &python::Python,
        #[cfg(feature = "typescript")]
        Some(Language::TypeScript) => &typescript::TypeScript,
        #[cfg(feature = "go")]
        Some(Language::Go) => &go::Go,
        #[cfg(feature = "rust")]
        Some(Language::Rust) => &rust::Rust,
        #[cfg(feature = "c")]
        Some(Language::C) => &c::C,
        #[cfg(feature = "java")]
        Some(Language::Java) => &java::Java,
        #[cfg(feature = "csharp")]
        Some(Language::CSharp) => &csharp::CSharp,
        #[cfg(feature = "php")]
        Some(Language::Php) => &php::Php,
        #[cfg(feature = "ruby")]
        Some(Language::Ruby) => &ruby::Ruby,
        #[cfg(feature = "dart")]
        Some(Language::Dart) => &dart::Dart,
        _ => &Plain,
    }
}

/// The same by a file's name, or else by its first line.
pub(crate) fn home_of_text(path: &Path, text: &str) -> &'static dyn Home {
    home_of(Language::of_name(path).or_else(|| Language::of_head(text.as_bytes())))
}

/// The rules of a language, or with `None` those for one that has no grammar.
pub fn rules(language: Option<Language>) -> &'static dyn Rules {
    home_of(language)
}

/// The rules of the language that a file's name shows.
pub fn rules_for(path: &Path) -> &'static dyn Rules {
    rules(Language::of_name(path))
}

/// Whether a compiler takes this file in though no import names it: for its declarations, or as a
/// setting.
pub fn needs_no_import(path: &Path) -> bool {
    home_of(Language::importing(path)).needs_no_import(path)
}

impl<'a> Site<'a> {
    /// For the checkout at `root`, whose files of a language are in `index`. No file is parsed after
    /// the deadline. `None` where the declarations of that language cannot be moved.
    pub fn new(
        language: Language,
        index: &'a mut Index,
        root: &'a Path,
        deadline: Instant,
    ) -> Option<Self> {
        Some(Self {
            language: home_of(Some(language)).modules()?,
            index,
            root,
            deadline,
            answers: &[],
        })
    }

    /// Whether there can be one for a language.
    pub fn is_for(language: Language) -> bool {
        home_of(Some(language)).modules().is_some()
    }
}

impl Index {
    /// An index with no files. `None` is for a language that has no grammar.
    pub fn new(language: Option<Language>) -> Self {
        Self::with(home_of(language), rules(language).usage().is_parsed)
    }
}

impl Question {
    /// Whether the tests of a language are known.
    pub fn is_for(language: Language) -> bool {
        home_of(Some(language)).suites().is_some()
    }

    /// What the changes reach among the files of a language, which are in `index`. What was parsed
    /// before the deadline is kept.
    pub fn answer(&self, language: Language, index: &mut Index, deadline: Instant) -> Impact {
        let suites = home_of(Some(language)).suites();
        suites.map(|it| crate::impact::find(it, index, self, deadline)).unwrap_or_default()
    }
}

/// Any language without a grammar.
struct Plain;

impl Reader for Plain {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        None
    }
}

impl Rules for Plain {
    fn usage(&self) -> &'static Usage {
        &Usage { is_parsed: false, subtyping: Subtyping::Unknown, ..Usage::USUAL }
    }
}

impl Links for Plain {}

impl Home for Plain {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Grammar;

    #[test]
    fn every_language_has_a_grammar_that_its_query_fits() {
        for &language in Language::ALL {
            let paths = language.facts().extensions.iter().map(|it| format!("a.{it}"));
            let all = paths.filter_map(|it| home_of(Some(language)).syntax(it.as_ref(), ""));
            let mut all = Vec::from_iter(all);
            all.sort_by_key(|it| it.name);
            all.dedup_by_key(|it| it.name);
            assert!(!all.is_empty(), "{language:?}");
            all.iter().for_each(|it| assert_eq!(Grammar::load(it).err(), None, "{}", it.name));
        }
    }
}
