//! Java.

use std::path::Path;

use super::Home;
use crate::search::links::{Links, Naming};
use crate::syntax::{Reader, Syntax};
use crate::{Extent, Rules};

const SYNTAX: Syntax =
    Syntax::new("java", || tree_sitter_java::LANGUAGE.into(), include_str!("java.scm"));

pub(super) struct Java;

impl Reader for Java {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        Some(&SYNTAX)
    }
}

impl Links for Java {
    fn naming(&self) -> &'static Naming {
        &Naming { takes_folders: true, ..Naming::USUAL }
    }
}

impl Rules for Java {
    fn is_called_by_language(&self, Extent { kind, name, .. }: &Extent) -> bool {
        *kind == "method" && ["main", "toString", "equals", "hashCode"].contains(&&**name)
    }
}

impl Home for Java {}
