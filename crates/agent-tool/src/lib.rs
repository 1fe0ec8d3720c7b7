//! Language-server tools for a coding agent: navigation, safe refactoring and post-edit verdicts.

#[allow(dead_code)]
mod scope;
