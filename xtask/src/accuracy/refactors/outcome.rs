//! Judges what a tool made of a call. Ours and the peers are judged alike.

use anyhow::Result;

use super::calls::Call;
use crate::accuracy::declarations::Reader;
use crate::projects::{Files, Suite};

pub(super) struct Attempt {
    /// Whether the tool says so.
    pub succeeded: bool,
    /// What it said.
    pub text: String,
    pub after: Files,
    /// A broken promise that `after` does not show, such as a rewind that left something.
    pub fault: Option<String>,
}

pub(super) enum Outcome {
    Right,
    Refused,
    /// With the reason.
    Wrong(String),
}

impl Attempt {
    pub(super) fn judge(&self, call: &Call, reader: &Reader, suite: &mut Suite) -> Result<Outcome> {
        if let Some(fault) = &self.fault {
            return Ok(Outcome::Wrong(fault.clone()));
        }
        if !self.succeeded {
            return Ok(Outcome::Refused);
        }
        if let Some(undone) = call.left_undone(reader, &self.after) {
            return Ok(Outcome::Wrong(undone));
        }
        Ok(suite.breakage(&self.after)?.map_or(Outcome::Right, Outcome::Wrong))
    }
}

impl Outcome {
    pub(super) fn word(&self) -> &'static str {
        match self {
            Self::Right => "right",
            Self::Refused => "refused",
            Self::Wrong(_) => "wrong",
        }
    }
}
