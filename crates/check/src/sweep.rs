//! Judging the far files of a change, while nobody waits for them.
//!
//! It goes in short parts, without the session's lock. A check that has work of its own ends the
//! running part, whose findings would be about older text.

use warden_server_manager::Certainty;

use crate::baseline::MAX_TRIES;
use crate::stages::attribution::attribute;
use crate::stages::reach::search_far;
use crate::{Check, Error};

/// How a sweep stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Swept {
    /// Whether it has nothing to do until the next check.
    pub is_over: bool,
    /// Whether it has found errors, which the next check will report.
    pub has_errors: bool,
}

impl Check<'_> {
    /// Judges the next part of what checks have left: up to `limit` files for each server.
    pub async fn sweep(&self, limit: usize) -> Result<Swept, Error> {
        let _part = self.baseline.part.lock().await;
        let mut state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
        let searches = state.agenda.far_searches();
        if !searches.is_empty() {
            drop(state);
            let found = search_far(self, searches).await?;
            state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
            state.add_far(found, self.repository.inventory());
            state.move_on(&Default::default(), &Default::default(), Vec::new());
        }
        let mut work =
            state.work(|causes| causes.iter().any(|it| state.memory.tries(it) < MAX_TRIES));
        let mut swept = Swept {
            is_over: work.due.is_empty() || state.outbox.is_full(),
            has_errors: state.outbox.has_errors(),
        };
        if swept.is_over {
            return Ok(swept);
        }
        let meanwhile = self.repository.inventory().watch().subscribe();
        let (edits, _) = self.own_edits(&mut state, &[]).await;
        let (ledger, mut interruptions) =
            (state.memory.ledger.clone(), self.baseline.interruptions());
        drop(state);

        let part = async {
            let heard = self.hear(&mut work, &edits, &ledger, Some(limit)).await;
            (heard, self.baseline.acquire(self.repository, self.catalog, self.deadline).await)
        };
        let (heard, state) = tokio::select! {
            outcome = part => outcome,
            _ = interruptions.changed() => return Ok(swept),
        };
        let mut state = state?;
        let changed: Vec<_> = meanwhile.take().into_iter().map(|change| change.path).collect();
        if interruptions.has_changed().unwrap_or(true) || self.disturbs(&changed, &heard.findings) {
            return Ok(swept);
        }
        let (evidence, attribution) =
            (heard.evidence(&edits, &work), attribute(&heard.findings, &ledger, None));
        let (mut report, mut progress) = (evidence.report(&attribution), evidence.progress());
        report.extent.files = progress.done.len();
        // A judge that did not finish is asked again, and only the last failure is news.
        let failures = match report.extent.left {
            0 => Vec::new(),
            _ => std::mem::take(&mut report.gaps),
        };
        if report.gaps.is_empty() && report.uncovered.is_empty() {
            report.certainty = if report.certainty == Certainty::Settled {
                Certainty::Settled
            } else {
                Certainty::Final
            };
        }
        state.note_unfollowed(&edits, &work);
        let updates = state.outbox.hold(attribution, report, &mut progress.done);
        if state.move_on(&work, &progress, updates) {
            state.outbox.give_up(&work, failures);
        }
        swept.has_errors = state.outbox.has_errors();
        Ok(swept)
    }
}
