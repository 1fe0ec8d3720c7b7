//! What changes broke.

use serde::Serialize;
use warden_lsp_proto::Certainty;

use crate::{Basis, Diagnostics, Gap, Problem, Reason};

/// The errors that the session's changes have introduced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Those that it has not been told of, and on request warnings: at most 20 a file and 100 in all.
    pub introduced: Vec<Problem>,
    /// How many such errors there are.
    pub introduced_total: usize,
    /// How many such warnings there are.
    #[serde(skip_serializing_if = "is_zero")]
    pub warnings_total: usize,
    /// The nearest ten errors that may be new or old, since no baseline could be had.
    pub unattributed: Vec<Problem>,
    /// How many there are.
    pub unattributed_total: usize,
    /// How many errors in the judged files were there before.
    pub preexisting: usize,
    /// How many known errors are gone.
    pub resolved: usize,
    /// How many errors from this session's earlier edits still stand.
    pub standing: usize,
    /// The first files that hold those.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub standing_files: Vec<String>,
    /// How sure this is.
    pub certainty: Certainty,
    /// Whether it is the first word or the last.
    pub basis: Basis,
    /// What was covered.
    pub scope: Scope,
    /// The first 100 files that the changes can reach, and that no judge read.
    pub uncovered: Vec<Uncovered>,
    /// How many there are.
    pub uncovered_total: usize,
    /// What is unknown, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<String>,
    /// Why some changed files could not be checked at all, with the install hint.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
    /// What `gaps` and `skipped` are worded from, for a program to act on. Its paths are absolute.
    /// The files that nobody read have their causes in `uncovered`.
    #[serde(skip)]
    pub causes: Vec<Gap>,
    /// What else may explain the introduced errors, or mend them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
}

/// A file that no server or checker read, though it matters to the answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Uncovered {
    /// The file.
    pub path: String,
    /// Why, with what would mend that.
    pub reason: String,
    /// The same, for a program to act on.
    #[serde(skip)]
    pub cause: Reason,
}

/// What a check covered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Scope {
    /// How many changed files it was about.
    pub changed: usize,
    /// How many files were judged, changed or not.
    pub files: usize,
    /// Whether a server or checker also judged all that the repository builds in that language.
    pub whole_project: bool,
    /// The roots of the crates, modules or workspaces that were judged whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub whole_units: Vec<String>,
    /// The first of the changed declarations, whose users were followed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// How many files that should be judged were not reached. The next check takes them up.
    pub left: usize,
    /// How many files the build did not come to, whose text shows no way to the changes.
    #[serde(skip_serializing_if = "is_zero")]
    pub unrelated: usize,
    /// Whether some were JavaScript without `checkJs`, in which a changed type is no error.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_loose_types: bool,
    /// How many changed files were not judged, since they came from git or from another session.
    #[serde(skip_serializing_if = "is_zero")]
    pub foreign: usize,
    /// How many other files have changed, and wait for a check that names them or no file.
    pub other_changes: usize,
    /// The servers and checkers that judged.
    pub judges: Vec<String>,
    /// Whether this is the session's first check, and nothing has changed since the session began.
    pub baseline_set: bool,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Verdict {
    pub(crate) fn new(certainty: Certainty) -> Self {
        Self {
            introduced: Vec::new(),
            introduced_total: 0,
            warnings_total: 0,
            unattributed: Vec::new(),
            unattributed_total: 0,
            preexisting: 0,
            resolved: 0,
            standing: 0,
            standing_files: Vec::new(),
            certainty,
            basis: Basis::Near,
            scope: Scope::default(),
            uncovered: Vec::new(),
            uncovered_total: 0,
            gaps: Vec::new(),
            skipped: Vec::new(),
            causes: Vec::new(),
            hints: Vec::new(),
        }
    }

    /// The verdict of a check that failed.
    pub(crate) fn unknown(cause: String) -> Self {
        let causes = vec![Gap::ServerFailed(cause.clone())];
        Self { gaps: vec![cause], causes, ..Self::new(Certainty::Incomplete) }
    }

    /// Whether it is known that the changes introduced no error.
    pub fn is_clean(&self) -> bool {
        self.certainty > Certainty::Incomplete
            && self.introduced_total + self.unattributed_total == 0
    }
}

/// What a local checker found in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalReport {
    /// All that it found.
    pub found: Diagnostics,
    /// How that differs from its last run in this session, where there was one.
    pub delta: Option<Verdict>,
}

/// One object with the fields of both parts.
impl Serialize for LocalReport {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parts = [serde_json::json!(self.delta), serde_json::json!(self.found)];
        let fields = parts.iter().filter_map(serde_json::Value::as_object).flatten();
        fields.collect::<std::collections::BTreeMap<_, _>>().serialize(serializer)
    }
}
