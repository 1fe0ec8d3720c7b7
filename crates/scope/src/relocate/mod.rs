//! The edits that move declarations to another file.

/// How a language's files get names from each other.
#[allow(dead_code)]
pub(crate) trait Modules: Sync {}
