//! C and C++.

mod includes;
mod specifiers;
mod spread;

use std::path::Path;
use std::sync::Arc;

use super::Home;
use crate::Rules;
use crate::notes::Notes;
use crate::outline::Outline;
use crate::rules::{Implementations, Usage, marked};
use crate::search::files::Late;
use crate::search::links::Edited;
use crate::search::links::{Links, Naming};
use crate::search::spread::{Effect, Fact, Sight, Spread};
use crate::syntax::{Reader, Syntax};
use crate::text::{extension, file_name};
use crate::word::{Word, words};
use std::ops::Range;

const SYNTAX: Syntax = Syntax {
    member_signs: &[".", "->"],
    pastes: spread::pastes,
    respelled: Some(specifiers::joined),
    ..Syntax::new("c", || tree_sitter_c::LANGUAGE.into(), include_str!("c.scm"))
};
const CPP: Syntax = Syntax {
    name: "cpp",
    language: || tree_sitter_cpp::LANGUAGE.into(),
    query: concat!(include_str!("c.scm"), include_str!("cpp.scm")),
    qualifies_functions: true,
    ..SYNTAX
};

pub(super) struct C;

impl Reader for C {
    fn syntax(&self, path: &Path, text: &str) -> Option<&'static Syntax> {
        match extension(path) {
            "c" => Some(&SYNTAX),
            "h" | "inc" if !is_cpp(text) => Some(&SYNTAX),
            "m" | "mm" => None,
            _ => Some(&CPP),
        }
    }
}

impl Links for C {
    fn naming(&self) -> &'static Naming {
        &Naming {
            shares_namespaces: true,
            shares_private_names: true,
            sight_depends_on_file: true,
            has_layout: true,
            ..Naming::USUAL
        }
    }

    fn keys(&self, _: &mut Notes, _: &Path, text: &str) -> Vec<Word> {
        let mut keys = words(text).map(Word::of).collect();
        includes::add_keys(text, &mut keys);
        keys
    }

    fn spelling<'p>(&self, path: &'p Path) -> &'p str {
        file_name(path)
    }

    fn start(&self, spread: &mut Spread<'_>, edited: Edited<'_>) -> Result<(), Late> {
        spread::start_pastes(spread, edited.path, edited.differences)
    }

    fn follow_around(
        &self,
        spread: &mut Spread<'_>,
        origin: &Arc<Path>,
        word: Word,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        spread::follow(spread, origin, word, fact, ring)
    }

    fn sight(
        &self,
        _: &mut Spread<'_>,
        _: &Path,
        _: &Outline,
        _: &Arc<Path>,
        _: &Fact,
    ) -> Option<Sight> {
        Some(Sight::Bare)
    }

    fn follow_file(
        &self,
        spread: &mut Spread<'_>,
        origin: &Arc<Path>,
        _: bool,
        _: Effect,
        ring: u32,
    ) -> Result<(), Late> {
        spread::reach_includers(spread, [origin, origin], ring);
        Ok(())
    }
}

impl Rules for C {
    fn usage(&self) -> &'static Usage {
        &Usage { has_prototypes: true, implementations: Implementations::Direct, ..Usage::USUAL }
    }

    fn registration(&self, head: &str) -> Option<String> {
        marked(head, &["((constructor"])
    }
}

impl Home for C {
    /// Code that holds only a part of an `#if` block.
    fn doubts_extent(&self, text: &str, span: &Range<usize>, _: usize, _: &str) -> bool {
        let lines = || text[span.clone()].lines().map(str::trim_start);
        let count = |word| lines().filter(|line| line.starts_with(word)).count();
        count("#if") != count("#endif")
    }
}

/// Whether a header has a line that only C++ can have.
fn is_cpp(text: &str) -> bool {
    const OPENINGS: [&str; 7] =
        ["class ", "namespace ", "template<", "template <", "using ", "public:", "virtual "];
    const PARTS: [&str; 7] =
        ["::", "auto ", "constexpr ", "consteval ", "decltype(", "enum class ", " : public "];
    let mut lines = text.lines().map(str::trim_start).filter(|it| !it.starts_with(['/', '*']));
    lines.any(|line| {
        OPENINGS.iter().any(|it| line.starts_with(it))
            || PARTS.iter().any(|it| line.contains(it))
            || (line.starts_with("struct ")
                && line.split('{').next().is_some_and(|it| it.contains(':')))
    })
}
