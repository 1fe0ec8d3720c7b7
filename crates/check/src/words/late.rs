//! The first word that a hook went without, had while nobody waits.

use std::sync::Arc;

use crate::baseline::State;
use crate::findings::Findings;
use crate::{Check, Doubt, Error, View};

impl Check<'_> {
    /// Has the first word that a judge was [late](crate::Gap::Late) for, and keeps it for the next
    /// report. It says whether a judge is still late. The last word ends it.
    pub async fn catch_up(&self) -> Result<bool, Error> {
        let mut interruptions = self.baseline.interruptions.subscribe();
        let state = self.state().await?;
        let is_owed = state.is_behind && !state.since_first_word.is_empty();
        let Some(view) = state.last_view.clone().filter(|_| is_owed) else { return Ok(false) };
        if state.late.as_ref().is_some_and(|it| it.0.ids == view.ids()) {
            return Ok(false);
        }
        let check =
            Self { is_hurried: true, warnings: self.catalog.warnings_after_edit(), ..*self };
        let plan = check.plan_near(&state, view, state.since_first_word.clone());
        drop(state);
        // An edit does not end it: the judge has to get through its start either way.
        let findings = tokio::select! {
            _ = interruptions.changed() => return Ok(false),
            findings = check.hear_near(&plan, &[], false) => findings?,
        };
        let is_late = findings.report.is_late();
        if !is_late && plan.hearing.view.is_current().await {
            self.late().state().await?.late =
                Some((findings, Arc::clone(&plan.hearing.view.edits)));
        }
        Ok(is_late)
    }
}

impl State {
    /// Notes whether a hook's judges were in time, and says whether their lateness is old news.
    ///
    /// A judge that is slower than the model's edits is late for each. So the errors that it found
    /// before the last edit are added, in the files that have not changed since.
    pub(super) fn keep_pace(&mut self, findings: &mut Findings, view: &View) -> bool {
        self.is_behind = findings.report.is_late();
        if let Some((earlier, edits)) = self.late.take().filter(|_| self.is_behind) {
            let texts = |path| [&edits, &view.edits].map(|it| it.get(path).map(|it| &it.new));
            let is_open = |path| findings.read.iter().all(|it| !it.2.contains(path));
            let kept = earlier
                .own
                .iter()
                .filter(|it| matches!(texts(&it.path), [a, b] if a == b) && is_open(&it.path));
            let kept = Vec::from_iter(kept.cloned());
            findings.report.doubts.extend((!kept.is_empty()).then_some(Doubt::Earlier));
            findings.own.extend(kept);
        }
        std::mem::replace(&mut self.is_lateness_told, self.is_behind)
    }
}
