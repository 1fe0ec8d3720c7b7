//! PHP.

use std::path::Path;
use std::sync::Arc;

use super::Home;
use crate::outline::Outline;
use crate::rules::{Usage, marked};
use crate::search::files::Late;
use crate::search::links::{Links, Naming};
use crate::search::spread::{Effect, Fact, Sight, Spread};
use crate::syntax::{Reader, Syntax};
use crate::text::{after_tags, file_name, stem};
use crate::{Extent, Rules, Sources};

const SYNTAX: Syntax = Syntax {
    member_signs: &["->", "?->"],
    has_untyped_members: true,
    // A tag's type is on its line, before any variable.
    doc_types: Some(|text| (after_tags(text, |it| it.find(['$', '\n', '*'])), Vec::new())),
    ..Syntax::new("php", || tree_sitter_php::LANGUAGE_PHP.into(), include_str!("php.scm"))
};

pub(super) struct Php;

impl Reader for Php {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        Some(&SYNTAX)
    }
}

impl Links for Php {
    fn naming(&self) -> &'static Naming {
        &Naming { shares_namespaces: true, takes_keywords: true, ..Naming::USUAL }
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
        is_blank: bool,
        _: Effect,
        ring: u32,
    ) -> Result<(), Late> {
        if is_blank {
            spread.reach_loaders(origin, ring);
        }
        Ok(())
    }
}

impl Rules for Php {
    fn usage(&self) -> &'static Usage {
        &Usage { sigil: Some('$'), ..Usage::USUAL }
    }

    /// An autoloader looks for a type in the file of its name, unless code loads that file itself.
    fn is_found_by_file_name(&self, sources: &Sources<'_>, path: &Path, it: &Extent) -> bool {
        let loads = |line: &str| {
            let after = line.split_once("require").or_else(|| line.split_once("include"));
            let before = after.and_then(|it| it.1.split_once(file_name(path)));
            before.is_some_and(|it| it.0.ends_with(['/', '"', '\'']))
        };
        matches!(it.kind, "class" | "interface" | "enum")
            && stem(path) == it.name
            && !sources.texts_with(&it.name).any(|text| text.lines().any(loads))
    }

    fn is_called_by_language(&self, Extent { kind, name, .. }: &Extent) -> bool {
        *kind == "method" && name.starts_with("__")
    }

    fn registration(&self, head: &str) -> Option<String> {
        marked(head, &["#[Route"])
    }
}

impl Home for Php {}
