//! Ruby.

use std::path::Path;
use std::sync::Arc;

use super::Home;
use crate::search::files::Late;
use crate::search::links::{Links, Naming};
use crate::search::spread::{Effect, Spread};
use crate::syntax::{Reader, Syntax};
use crate::{Extent, Rules};

const SYNTAX: Syntax = Syntax {
    has_untyped_members: true,
    ..Syntax::new("ruby", || tree_sitter_ruby::LANGUAGE.into(), include_str!("ruby.scm"))
};

pub(super) struct Ruby;

impl Reader for Ruby {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        Some(&SYNTAX)
    }
}

impl Links for Ruby {
    fn naming(&self) -> &'static Naming {
        &Naming { takes_keywords: true, ..Naming::USUAL }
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

impl Rules for Ruby {
    fn is_called_by_language(&self, Extent { kind, name, .. }: &Extent) -> bool {
        *kind == "method" && ["to_s", "inspect", "hash", "method_missing"].contains(&&**name)
    }
}

impl Home for Ruby {}
