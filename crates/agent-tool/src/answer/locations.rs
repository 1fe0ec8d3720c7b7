//! Places in files.

use std::ops::Range;

use serde::Serialize;

use crate::Uncovered;

/// One place in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The file, or the URI of something that is no file.
    pub path: String,
    /// Its line.
    pub line: u32,
    /// Its column.
    pub column: u32,
    /// The line's text, shortened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// The symbol that is declared there; for `calls`, the caller or callee.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// That symbol's kind, such as `function`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
    /// What that symbol is declared in, such as its class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// For `symbols` and `definition`, the last line of the declaration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// For the same, its head on one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// The places that a question found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Locations {
    /// The first of them, or those from the call's `offset` on.
    pub locations: Vec<Place>,
    /// How many there are.
    pub total: usize,
    /// Whether the whole repository was searched. If not, there may be more.
    pub complete: bool,
    /// Why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
    /// Where else the name stands, and may or may not mean the symbol.
    #[serde(skip_serializing_if = "Mentions::is_empty")]
    pub mentions: Mentions,
    /// The files that may use the symbol, and that no server reads.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<Uncovered>,
    /// What each place is, such as `reference`.
    #[serde(skip)]
    pub(crate) noun: &'static str,
    /// What they belong to, such as ``of `total` ``.
    #[serde(skip)]
    pub(crate) subject: String,
    #[serde(skip)]
    pub(crate) offset: usize,
    #[serde(skip)]
    pub(crate) layout: Layout,
}

/// How the places are shown as text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Layout {
    /// One to a line, each with its path.
    #[default]
    List,
    /// A file's declarations. For each place, how many others are around it.
    Outline(Vec<usize>),
    /// A folder's files. The first line is that of the folder itself.
    Map(Vec<MapLine>),
}

/// A file in a map, or a folder with those of its files that have no line of their own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MapLine {
    /// Its path from the folder that it is indented under. A folder's ends in a slash.
    pub(crate) name: String,
    pub(crate) depth: usize,
    /// How many files it stands for, apart from those `aside`: tests, generated and vendored ones.
    pub(crate) files: usize,
    pub(crate) aside: usize,
    /// Which of the answer's places are its names.
    pub(crate) places: Range<usize>,
}

/// A name in strings and comments, and in code where no server can tell what it means.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mentions {
    /// The first few, those in code before the others.
    pub places: Vec<Place>,
    /// How many there are.
    pub total: usize,
    /// How many of those are in code, such as after a receiver that has no type.
    pub in_code: usize,
}

impl Mentions {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }
}

/// What a server says about a symbol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hover {
    /// Its type and documentation, usually in Markdown. Empty where the server has none.
    pub contents: String,
    /// Whether the server had indexed the whole project.
    pub complete: bool,
    /// Why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}
