//! The edits that give a function other parameters.

/// How a language writes its parameters and its calls.
#[allow(dead_code)]
pub(crate) trait Calls: Sync {}
