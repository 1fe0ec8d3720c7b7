//! Dart.

use std::path::Path;
use std::sync::Arc;

use super::Home;
use crate::search::files::Late;
use crate::search::links::{Links, Naming};
use crate::search::spread::{Effect, Spread};
use crate::syntax::{Reader, Syntax};
use crate::{Extent, Rules};

const SYNTAX: Syntax = Syntax {
    member_signs: &[".", "?.", "..", "?.."],
    ..Syntax::new("dart", || tree_sitter_dart::LANGUAGE.into(), include_str!("dart.scm"))
};

pub(super) struct Dart;

impl Reader for Dart {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        Some(&SYNTAX)
    }
}

impl Links for Dart {
    fn naming(&self) -> &'static Naming {
        &Naming { takes_keywords: true, ..Naming::USUAL }
    }

    /// What a file exports or has as a part is used through its name, and not through theirs.
    fn follow_file(
        &self,
        spread: &mut Spread<'_>,
        origin: &Arc<Path>,
        _: bool,
        _: Effect,
        ring: u32,
    ) -> Result<(), Late> {
        spread.reach_loaders(origin, ring);
        Ok(())
    }
}

impl Rules for Dart {
    fn is_called_by_language(&self, Extent { member, name, .. }: &Extent) -> bool {
        *member && ["call", "toString", "hashCode", "noSuchMethod", "toJson"].contains(&&**name)
    }

    fn registration(&self, head: &str) -> Option<String> {
        crate::rules::marked(head, &["vm:entry-point"])
    }
}

impl Home for Dart {}
