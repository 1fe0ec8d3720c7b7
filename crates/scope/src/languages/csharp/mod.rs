//! C#.

use std::path::Path;

use super::Home;
use crate::search::links::{Links, Naming};
use crate::syntax::{Reader, Syntax};
use crate::{Extent, Rules};

const SYNTAX: Syntax =
    Syntax::new("csharp", || tree_sitter_c_sharp::LANGUAGE.into(), include_str!("csharp.scm"));

pub(super) struct CSharp;

impl Reader for CSharp {
    fn syntax(&self, _: &Path, _: &str) -> Option<&'static Syntax> {
        Some(&SYNTAX)
    }
}

impl Links for CSharp {
    fn naming(&self) -> &'static Naming {
        &Naming {
            shares_namespaces: true,
            takes_folders: true,
            takes_keywords: true,
            ..Naming::USUAL
        }
    }
}

impl Rules for CSharp {
    fn is_called_by_language(&self, Extent { kind, name, .. }: &Extent) -> bool {
        *kind == "method" && ["Main", "ToString", "Equals", "GetHashCode"].contains(&&**name)
    }
}

impl Home for CSharp {}
