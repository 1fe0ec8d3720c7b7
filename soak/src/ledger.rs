//! Which error a session still has to be told of.

use warden_agent_tool::{Certainty, Verdict};

use crate::subject::Subject;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ledger {
    /// The session's baseline holds no error in the file.
    Clean,
    /// The file was broken since, and no verdict has said so.
    Owed,
    /// Likewise, but a call whose answer was lost may have counted the error as told.
    Lost,
    /// The error may be in the baseline.
    Unknown,
}

impl Ledger {
    pub(crate) fn edited(&mut self, subject: &Subject) {
        *self = match (*self, subject.broken) {
            (Self::Clean, true) => Self::Owed,
            (Self::Owed | Self::Lost, false) => Self::Unknown,
            (same, _) => same,
        };
    }

    pub(crate) fn interrupted(&mut self) {
        if *self == Self::Owed {
            *self = Self::Lost;
        }
    }

    /// Whether a verdict says that it is sure; an error if it is wrong.
    pub(crate) fn judge(
        &mut self,
        subject: &mut Subject,
        verdict: &Verdict,
    ) -> Result<bool, String> {
        let sure = verdict.certainty > Certainty::Incomplete;
        let mut errors = verdict.introduced.iter().chain(&verdict.unattributed);
        let named = errors.any(|error| error.path == subject.file);
        let missed =
            !named && (*self == Self::Owed || *self == Self::Lost && verdict.standing == 0);
        if sure || named {
            *self = if sure && !subject.broken { Self::Clean } else { Self::Unknown };
        }
        let errors = verdict.introduced_total
            + verdict.unattributed_total
            + verdict.standing
            + verdict.preexisting;
        let says_clean = sure && errors == 0 && verdict.scope.files > 0;
        if says_clean && subject.compiler.as_mut().is_some_and(|it| !it.passes(&subject.root)) {
            return Err(format!("the batch checker fails what was called clean: {verdict:?}"));
        }
        match sure {
            true if missed => Err(format!("a broken file was called clean: {verdict:?}")),
            true if named && !subject.broken => Err(format!("a stale error: {verdict:?}")),
            _ => Ok(sure),
        }
    }
}
