//! The part of a baseline that is saved whole.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use warden_workspace::Edit;

use super::Ledger;
use super::ledger::digest;

/// Counted from 1, for a change that is due. At this count a change is checked again only when
/// someone asks.
pub(crate) const MAX_TRIES: u8 = 4;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    /// Whether any check has run, or any edit has been prepared for.
    pub(crate) begun: bool,
    pub(crate) ledger: Ledger,
    /// The errors that a local checker found when it was asked for by name. Checks leave it alone.
    pub(crate) local_tool: Ledger,
    /// How often a check of each changed file has ended unfinished with no progress.
    tries: HashMap<String, u8>,
    /// The changed sources that were on disk when others were judged, and that no check has been
    /// about, each with a digest of its text then. Undoing such a change can break what was found clean.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) relied_on: BTreeMap<String, u64>,
    /// What reports after an edit have said, and do not repeat.
    pub(super) told: BTreeSet<String>,
    /// The other checkouts in which the session has a baseline.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) checkouts: BTreeSet<PathBuf>,
    /// The length of git's log of `HEAD` at the last look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reflog: Option<u64>,
    /// Whether its host reports each tool call, so that its own edits can be told from others'.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_hooked: bool,
    /// Whether the end of a turn has listed the standing errors, and nothing has changed since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) was_reminded: bool,
    /// Whether errors from before now may pass for old ones, and no report has said so yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_hole: bool,
}

impl Memory {
    /// For a session whose texts were kept, and whose errors were not.
    pub(super) fn lost() -> Self {
        Self { begun: true, has_hole: true, ..Self::default() }
    }

    /// 0 for a change that no check has left unfinished, and from 1 on for one that is due.
    pub(crate) fn tries(&self, path: &Path) -> u8 {
        self.tries.get(&*path.to_string_lossy()).copied().unwrap_or(0)
    }

    /// Notes a check that did not finish with a change. Progress starts the count anew.
    pub(crate) fn note_try(&mut self, path: &Path, progress: bool) {
        let tries = self.tries.entry(path.to_string_lossy().into_owned()).or_default();
        *tries = if progress { 1 } else { tries.saturating_add(1) };
    }

    pub(super) fn rely_on(&mut self, path: &Path, edit: &Edit) {
        self.relied_on
            .entry(path.to_string_lossy().into_owned())
            .or_insert_with(|| digest_of(edit));
    }

    /// Whether other files were judged against another text of this one than its edit gives.
    pub(crate) fn relies_on_other_text(&self, path: &Path, edit: &Edit) -> bool {
        self.relied_on.get(&*path.to_string_lossy()).is_some_and(|it| *it != digest_of(edit))
    }

    pub(super) fn forget_tries(&mut self, path: &Path) {
        self.tries.remove(&*path.to_string_lossy());
    }
}

fn digest_of(edit: &Edit) -> u64 {
    digest([edit.new.known().map(|text| &**text)])
}
