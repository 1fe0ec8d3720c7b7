//! What one answer of `check` says.

use std::collections::BTreeSet;

use serde_json::Value;

/// The most files that `introduced` names.
const INTRODUCED_CAP: usize = 100;
/// The most files that `standing_files` names.
const STANDING_CAP: usize = 20;

pub(super) struct Verdict(pub Value);

impl Verdict {
    /// The files with errors of the session, whether it has been told of them before or not.
    pub(super) fn broken(&self) -> BTreeSet<&str> {
        &self.introduced() | &self.standing()
    }

    /// The list is shared out among the files, so only that many files can crowd one out.
    pub(super) fn has_no_room_for_new_files(&self) -> bool {
        self.introduced().len() >= INTRODUCED_CAP
    }

    pub(super) fn has_no_room_for_told_files(&self) -> bool {
        self.standing().len() >= STANDING_CAP
    }

    pub(super) fn certainty(&self) -> &str {
        self.0["details"]["certainty"].as_str().unwrap_or("failed")
    }

    /// Whether it rests on a prediction of the files to read.
    pub(super) fn is_first_word(&self) -> bool {
        self.0["details"]["basis"] == "near"
    }

    /// After such a last word, a session without hooks has the checkout as its baseline.
    pub(super) fn is_surely_clean(&self) -> bool {
        self.certainty() == "final" && self.broken().is_empty()
    }

    /// The files that no judge read, unless a judge ran out of time too.
    pub(super) fn uncovered_alone(&self) -> Option<Vec<&str>> {
        let left = self.0["details"]["scope"]["left"].as_u64().unwrap_or(0);
        (left == 0).then(|| self.list("uncovered").filter_map(|it| it["path"].as_str()).collect())
    }

    pub(super) fn text(&self) -> &str {
        self.0["text"].as_str().unwrap_or_default()
    }

    fn introduced(&self) -> BTreeSet<&str> {
        let errors = self.list("introduced").filter(|it| it["severity"] != "warning");
        errors.filter_map(|it| it["path"].as_str()).collect()
    }

    fn standing(&self) -> BTreeSet<&str> {
        self.list("standing_files").filter_map(Value::as_str).collect()
    }

    fn list(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.0["details"][name].as_array().into_iter().flatten()
    }
}
