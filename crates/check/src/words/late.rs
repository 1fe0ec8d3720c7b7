//! The first word that a hook went without, had while nobody waits.

use std::sync::Arc;

use crate::{Check, Error};

impl Check<'_> {
    /// Has the first word that a judge was [late](crate::Gap::Late) for, and keeps it for the next
    /// report. It says whether a judge is still late. The last word ends it.
    pub async fn catch_up(&self) -> Result<bool, Error> {
        let mut interruptions = self.baseline.interruptions.subscribe();
        let state = self.state().await?;
        let is_owed = state.is_behind && !state.since_first_word.is_empty();
        let Some(view) = state.last_view.clone().filter(|_| is_owed) else { return Ok(false) };
        if state.late.as_ref().is_some_and(|it| it.ids == view.ids()) {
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
            self.late().state().await?.late = Some(Arc::new(findings));
        }
        Ok(is_late)
    }
}
