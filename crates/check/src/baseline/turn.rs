//! Where a session is between its prompts.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Occasion;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Turn {
    /// Whether its host has ever told of a prompt.
    pub(crate) is_prompted: bool,
    /// Whether the model is at work. At first it is not.
    pub(crate) is_running: bool,
    /// Whether a command of the session may be running in the background.
    pub(crate) has_background: bool,
    pub(crate) holds: u8,
    /// Whether a turn has ended with its errors, and the session has changed nothing since.
    pub(crate) is_accepted: bool,
    /// Whether the errors that have held an earlier turn can hold this one.
    pub(crate) is_renewed: bool,
    /// Whether the last word was clean, where one was had at the end of a turn and nothing has changed.
    pub(crate) was_clean: Option<bool>,
    /// Digests of the failing tests that have held a turn.
    pub(crate) held_tests: BTreeSet<u64>,
}

impl Turn {
    pub(crate) fn note(&mut self, occasion: Occasion<'_>) {
        self.is_prompted |= occasion == Occasion::Prompt;
        // A turn that the user interrupts has no end but the next prompt.
        self.is_running &= occasion != Occasion::Prompt || self.holds > 0;
        self.is_running |=
            matches!(occasion, Occasion::Before(_) | Occasion::After(_) | Occasion::Stop);
    }

    /// Whether a change that is seen now was made while the session did nothing.
    pub(crate) fn is_between(&self) -> bool {
        self.is_prompted && !self.is_running && !self.has_background
    }

    pub(crate) fn note_change(&mut self, is_own: bool) {
        self.was_clean = None;
        self.is_renewed |= is_own && std::mem::take(&mut self.is_accepted);
    }

    pub(crate) fn end(&mut self) {
        (self.is_running, self.holds, self.is_accepted) = (false, 0, true);
    }
}
