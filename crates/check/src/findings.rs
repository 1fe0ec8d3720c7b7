//! What the judges of one hearing came to.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::{Problem, Report, Role};

/// An error that the other tree is not known to have.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) path: PathBuf,
    pub(crate) problem: Problem,
    pub(crate) judge: String,
    pub(crate) is_lint: bool,
}

/// What the judges came to. It depends on the two trees alone.
#[derive(Debug)]
pub(crate) struct Findings {
    /// The ids of the two trees.
    pub(crate) ids: [u64; 2],
    /// The coverage, with no errors in it.
    pub(crate) report: Report,
    /// The session's errors, the nearest first.
    pub(crate) own: Vec<Found>,
    pub(crate) unattributed: Vec<Found>,
    /// The errors that are in both trees, in the files where errors of the session have stood.
    pub(crate) old: Vec<Found>,
    /// By judge, the files that it read.
    pub(crate) read: Vec<(String, Role, FxHashSet<PathBuf>)>,
}
