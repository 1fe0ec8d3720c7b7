//! Reads the answer of `check`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::Value;

/// The most files that `introduced` and `standing_files` name.
const LIST_CAPS: [usize; 2] = [100, 20];

/// The files in which a sure verdict has errors of the session, told before or not.
#[derive(Debug)]
pub(super) struct Broken {
    pub(super) files: BTreeSet<String>,
    /// Whether a list is full, so that there may be further files.
    pub(super) is_cut_short: bool,
}

impl Broken {
    /// Fails unless the verdict is final, or lacks only components.
    pub(super) fn of(answer: &Value) -> Result<Self> {
        let details = &answer["details"];
        let list = |name: &str| details[name].as_array().map_or(&[][..], Vec::as_slice);
        let uncovered = list("uncovered");
        let lacks_only_components = details["scope"]["left"].as_u64().unwrap_or(0) == 0
            && !uncovered.is_empty()
            && uncovered.iter().all(|it| it["path"].as_str().is_some_and(names_a_component));
        let is_done = details["certainty"] == "final" || lacks_only_components;
        ensure!(is_done, "`check` says: {}", answer["text"]);

        let introduced = list("introduced").iter().filter_map(|it| it["path"].as_str());
        let standing = list("standing_files").iter().filter_map(Value::as_str);
        let lists: [BTreeSet<_>; 2] = [introduced.collect(), standing.collect()];
        Ok(Self {
            is_cut_short: lists.iter().zip(LIST_CAPS).any(|(list, cap)| list.len() >= cap),
            files: lists.into_iter().flatten().map(String::from).collect(),
        })
    }
}

/// `tsc` does not read components either, so a verdict may leave them uncovered.
pub(super) fn names_a_component(text: &str) -> bool {
    text.contains(".svelte") || text.contains(".vue")
}
