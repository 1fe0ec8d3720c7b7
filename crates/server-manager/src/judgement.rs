//! Diagnostics together with how sure they are.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_lsp_proto::{Certainty, Diagnostic};

use crate::Error;

/// What a server says of one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileJudgement {
    /// The text that was judged, or `None` where the server read the file by itself.
    pub text: Option<Arc<str>>,
    /// Its diagnostics, in the server's encoding.
    pub diagnostics: Arc<[Diagnostic]>,
    /// How sure they are.
    pub certainty: Certainty,
    /// The lines, counted from 0, that the build leaves out and that were therefore not judged.
    /// Empty where the server does not say.
    pub inactive: Vec<RangeInclusive<u32>>,
}

impl FileJudgement {
    pub(crate) fn new(
        text: Option<Arc<str>>,
        diagnostics: Arc<[Diagnostic]>,
        certainty: Certainty,
    ) -> Self {
        Self { text, diagnostics, certainty, inactive: Vec::new() }
    }
}

/// What a server says of several files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Judgement {
    /// The files that were asked about and reached. A server that judges the whole workspace adds
    /// every other file in which it finds something.
    pub files: BTreeMap<PathBuf, FileJudgement>,
    /// The weakest certainty of all; `Incomplete` too where a file was not reached.
    pub certainty: Certainty,
    /// Files that could not be read, or on which the server answered with an error.
    pub failures: Vec<Error>,
    /// The server's own reason for an incomplete answer, where it gave one.
    pub trouble: Option<String>,
    /// The files that were asked about, and that the project's build leaves out.
    pub strays: Vec<PathBuf>,
    /// Whether the answer is incomplete only because of those, so that all the rest is final.
    pub only_strays_unjudged: bool,
}

impl Judgement {
    pub(crate) fn new(certainty: Certainty) -> Self {
        Self {
            files: BTreeMap::new(),
            certainty,
            failures: Vec::new(),
            trouble: None,
            strays: Vec::new(),
            only_strays_unjudged: false,
        }
    }

    /// Notes that a file is no part of the project, so that its lack of errors means nothing.
    pub(crate) fn mark_stray(&mut self, path: &Path) {
        self.only_strays_unjudged |= self.certainty == Certainty::Final;
        self.certainty = Certainty::Incomplete;
        self.strays.push(path.to_owned());
        if let Some(file) = self.files.get_mut(path) {
            file.certainty = Certainty::Incomplete;
        }
    }
}

/// How much of the project a server's answers cover.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// All of it.
    Whole,
    /// Perhaps only a part, for this reason.
    Partial(String),
}
