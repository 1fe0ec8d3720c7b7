//! The last word: the project's own build reads every unit that the changes can reach.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use warden_lsp_proto::Certainty;

use super::{Agenda, MAX_ROUNDS, kept_changing};
use crate::baseline::State;
use crate::due::{Rings, changed, distinct};
use crate::findings::Findings;
use crate::told::Kind;
use crate::{Basis, Cause, Check, Due, Error, Occasion, Report, Subject, View};

impl<'a> Check<'a> {
    /// Has the project's own build read every unit that the session's changes can reach. Where
    /// that runs out of time, what the first word finds is told.
    pub async fn last_word(
        &self,
        mut occasion: Occasion<'_>,
        subject: Subject,
    ) -> Result<Report, Error> {
        self.baseline.interruptions.send_replace(());
        // Nothing watches the packages, and other looks only glance at them.
        self.repository.inventory().packages(!self.is_automatic);
        for _ in 0..MAX_ROUNDS {
            let mut state = self.state().await?;
            let view = self.look(&mut state, occasion).await?;
            occasion = Occasion::Question(&[]);
            if let Some((ahead, _)) =
                state.ahead_of(&view).filter(|_| subject == Subject::Changes && !self.warnings)
            {
                return Ok(self.tell(&mut state, &ahead, &view, None, true));
            }
            // Time is kept back for a first word, which is quick once it has read every change.
            let reserve = if state.since_first_word.is_empty() { 500 } else { 5_000 };
            let left = self.deadline.saturating_duration_since(Instant::now());
            let deadline = self.deadline - Duration::from_millis(reserve).min(left / 10);
            let early = Self { deadline, is_hurried: false, ..*self };
            let plan = early.plan_whole(&state, view);
            drop(state);
            let (findings, view) = (early.hear_whole(&plan, subject).await?, &plan.hearing.view);
            if !findings.read.is_empty() && !view.is_current().await {
                continue;
            }
            let mut report = self.tell(
                &mut *self.late().state().await?,
                &findings,
                view,
                Some(&plan.pending),
                true,
            );
            if report.is_unfinished && Instant::now() >= early.deadline {
                let mut near = Self { is_hurried: true, is_automatic: false, ..*self }
                    .first_word(occasion)
                    .await?;
                near.standing.retain(|path, _| {
                    report.introduced.iter().all(|it| Path::new(&it.path) != path)
                });
                report.introduced.append(&mut near.introduced);
                report.standing = near.standing;
            }
            return Ok(report);
        }
        Ok(kept_changing(Basis::Whole))
    }

    /// Has the last word on the trees as they were last seen, and keeps it for the next report. It
    /// sorts nothing, since a tool may be at work, and it ends when a source changes.
    pub async fn judge_ahead(&self) -> Result<(), Error> {
        let mut interruptions = self.baseline.interruptions.subscribe();
        let state = self.state().await?;
        let Some(view) = state.last_view.clone() else { return Ok(()) };
        let plan = self.plan_whole(&state, view);
        if plan.pending.is_empty() && !plan.has_new_packages {
            return Ok(());
        }
        drop(state);
        let view = &plan.hearing.view;
        let findings = tokio::select! {
            biased;
            () = view.outdated() => return Ok(()),
            _ = interruptions.changed() => return Ok(()),
            findings = self.hear_whole(&plan, Subject::Changes) => findings?,
        };
        if !findings.report.is_unfinished && view.is_current().await {
            let mut state = self.late().state().await?;
            state.strike_last(&findings, view, &plan.pending);
            state.ahead = Some((Arc::new(findings), false));
        }
        Ok(())
    }

    fn plan_whole(&self, state: &State, view: Arc<View>) -> Agenda<'a> {
        let told = state.memory.errors.0.iter().filter(|(_, marks)| {
            marks.iter().any(|it| it.kind == Kind::Own && (it.is_pinned || !view.is_unchanged()))
        });
        let open = state.at_last_word.1.iter().filter(|_| !view.is_unchanged()).cloned();
        let carried =
            told.map(|(path, _)| Due::new(path.clone(), Cause::Standing)).chain(open).collect();
        self.plan(state, view, Basis::Whole, state.since_last_word.clone(), carried)
    }

    async fn hear_whole(&self, plan: &Agenda<'_>, subject: Subject) -> Result<Findings, Error> {
        let Agenda { hearing, pending, carried, has_new_packages } = plan;
        let view = &hearing.view;
        // A unit that nothing has reached since the last word is as it was then.
        let mut reach = self.reach(pending, view, *has_new_packages).await?;
        let is_all_own = pending
            .iter()
            .all(|(path, edit)| view.edits.get(path).is_some_and(|it| it.old == edit.old));
        if !is_all_own {
            let own = self.reach(&view.edits, view, view.has_new_packages()).await?;
            reach.files.retain(|path| own.files.contains(path));
            reach.groups.retain(|group| own.groups.contains(group));
        }
        if subject == Subject::Everything {
            reach.files.extend(view.inventory.files(|path| view.is_code(path)));
        }
        let prediction = match reach.files.is_empty() && carried.is_empty() {
            true => Default::default(),
            false => self.predict(&view.edits, Rings::Nearest).await?,
        };
        reach.files.extend(carried.iter().map(|due| due.path.clone()));
        let near = changed(&view.edits, view)
            .chain(prediction.files.into_iter().filter(|it| !it.remote).map(Due::from));
        let near =
            near.filter(|due| reach.files.contains(&due.path)).chain(carried.iter().cloned());
        let due = distinct(
            near.chain(reach.files.iter().map(|path| Due::new(path.clone(), Cause::InUnit))),
        );
        let mut findings = hearing.hear(due, Vec::new()).await?;
        let report = &mut findings.report;
        let is_covered = report.certainty > Certainty::Incomplete && report.extent.files > 0;
        let is_everywhere =
            |root: &PathBuf| root == view.inventory.root() && view.inventory.units().is_one_build();
        report.extent.whole_project =
            is_covered && (!reach.groups.is_empty() || reach.units.iter().any(is_everywhere));
        report.extent.whole_units.extend(reach.units.into_iter().filter(|_| is_covered));
        report.extent.names = prediction.names;
        report.extent.changed = self.count(pending, view, |path| view.edits.contains_key(path));
        Ok(findings)
    }
}
