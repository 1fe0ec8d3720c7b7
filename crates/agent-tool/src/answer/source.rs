//! One declaration's code.

use serde::Serialize;

/// A whole declaration, with the comments, decorators and attributes attached above it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// The code, exactly as `replace` would swap it: whole lines, unless other code shares them.
    pub source: String,
    /// Its file.
    pub path: String,
    /// Its first line.
    pub line: u32,
    /// Its last line.
    pub end_line: u32,
    /// Its name, after those of the types around it.
    pub name: String,
    /// Its kind, such as `function`.
    pub kind: &'static str,
    /// Whether it is known to end where `source` does.
    pub complete: bool,
    /// Why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}
