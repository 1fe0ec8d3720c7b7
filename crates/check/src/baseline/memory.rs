//! What a session remembers besides the two trees. It is saved whole.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use warden_workspace::GitPositions;

use super::turn::Turn;
use crate::told::{Mark, Told};
use crate::{Problem, Renamed};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    /// Whether any check has run, or any edit has been prepared for.
    pub(crate) begun: bool,
    /// Whether its host reports each tool call, so that its own edits can be told from others'.
    pub(crate) is_hooked: bool,
    /// Whether errors from before now may pass for old ones, and no report has said so yet.
    pub(crate) has_hole: bool,
    /// Whether both trees have changes that may be the session's, as after a clean check with no hooks.
    pub(crate) hides_changes: bool,
    /// When it turned out, in this turn, that the trees began after the session's first writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) found_late: Option<SystemTime>,
    /// The errors that the model has been told of.
    pub(crate) errors: Told,
    /// Errors of unknown age that the end of a turn found, for the next report.
    pub(crate) undelivered: Vec<Problem>,
    /// What else it has been told, and is not told again.
    pub(crate) told: BTreeSet<String>,
    /// By local checker and project, what the `lsp_diagnostics` tool found last.
    pub(crate) local_runs: BTreeMap<String, Told>,
    /// The changed files that have had no first word yet.
    pub(super) unjudged: Vec<PathBuf>,
    pub(crate) turn: Turn,
    /// The names that our own `rename` has changed, which show in the messages of old errors.
    pub(crate) renames: Vec<Renamed>,
    /// The other checkouts in which the session has a baseline.
    pub(super) checkouts: BTreeSet<PathBuf>,
    pub(crate) git: GitPositions,
    /// The id of the packages at the last look.
    pub(super) seen_packages: u64,
    /// Only version 1 has this: by judge and file, every error that was known.
    #[serde(skip_serializing)]
    ledger: Option<Value>,
}

impl Memory {
    /// For a session whose texts were kept, and whose memory was not.
    pub(super) fn lost() -> Self {
        Self { begun: true, ..Self::default() }
    }

    /// Takes over the session's errors from a memory of version 1, and says whether it was one.
    /// That version kept no tree without them, so they are the session's whatever the trees say.
    pub(super) fn upgrade(&mut self) -> bool {
        let Some(Value::Object(judges)) = self.ledger.take() else { return false };
        for (path, marks) in judges.values().filter_map(|it| it["files"].as_object()).flatten() {
            let own = marks["errors"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| it["origin"] == "ours");
            for line_text in own.filter_map(|mark| mark["line_text"].as_u64()) {
                self.errors.0.entry(path.into()).or_default().push(Mark::inherited(line_text));
            }
        }
        true
    }
}
