//! The first word: the servers read the changed files, and those that are predicted to break.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::time::Instant;
use warden_files::read_source;
use warden_workspace::Edits;

use super::{Agenda, MAX_ROUNDS, kept_changing};
use crate::baseline::State;
use crate::due::{Rings, changed, distinct};
use crate::findings::Findings;
use crate::{Basis, Cause, Check, Due, Error, Occasion, Report, View};

/// How often the first word is tried on one change, where nothing follows it up.
const MAX_TRIES: u8 = 3;
/// A hurried first word reads so many files, and rings beyond the first only where there are few.
const MAX_NEAR: usize = 150;
const FEW: usize = 12;
const MAX_STANDING: usize = 20;

impl<'a> Check<'a> {
    /// Has the servers read the changed files, and those that they are predicted to break. The
    /// future can be dropped at any point without losing an error.
    pub async fn first_word(&self, mut occasion: Occasion<'_>) -> Result<Report, Error> {
        let named = occasion.files();
        let is_about_named = matches!(occasion, Occasion::Question([_, ..]));
        for _ in 0..MAX_ROUNDS {
            let mut state = self.state().await?;
            let view = self.look(&mut state, occasion).await?;
            if let Some(error) = named
                .iter()
                .filter(|it| is_about_named && !view.edits.contains_key(*it))
                .find_map(|it| read_source(it).err())
            {
                return Err(error.into());
            }
            occasion = Occasion::Question(&[]);
            let is_due =
                !self.is_automatic || state.tries < if self.is_hurried { 1 } else { MAX_TRIES };
            let mut pending = if is_due { state.since_first_word.clone() } else { Edits::new() };
            pending.retain(|path, _| !is_about_named || named.contains(path));
            if let Some(ahead) =
                state.ahead_of(&view).filter(|it| !it.1 && !is_about_named && !self.warnings)
            {
                return Ok(self.tell(&mut state, &ahead.0, &view, None, false));
            }
            let is_hook = self.is_automatic && self.is_hurried;
            if let Some((late, _)) = state.late.take_if(|it| is_hook && it.0.ids == view.ids())
                && !state.since_first_word.is_empty()
            {
                let pending = state.since_first_word.clone();
                state.is_behind = false;
                return Ok(self.tell(&mut state, &late, &view, Some(&pending), false));
            }
            let plan = self.plan_near(&state, view, pending);
            drop(state);
            let mut findings = self.hear_near(&plan, named, is_about_named).await?;
            if findings.read.is_empty() || plan.hearing.view.is_current().await {
                let (mut state, view) = (self.late().state().await?, &plan.hearing.view);
                let is_still_late =
                    is_hook && !findings.read.is_empty() && state.keep_pace(&mut findings, view);
                let report = self.tell(&mut state, &findings, view, Some(&plan.pending), false);
                return Ok(Report { is_still_late, ..report });
            } else if Instant::now() >= self.deadline {
                break;
            }
        }
        Ok(kept_changing(Basis::Near))
    }

    pub(super) fn plan_near(&self, state: &State, view: Arc<View>, pending: Edits) -> Agenda<'a> {
        let found = state
            .ahead
            .iter()
            .flat_map(|it| &it.0.own)
            .filter(|it| !it.is_lint)
            .map(|it| it.path.clone());
        let marked = state
            .memory
            .errors
            .0
            .keys()
            .cloned()
            .chain(found)
            .map(|path| Due::new(path, Cause::Standing));
        let carried =
            distinct(marked.take(if self.is_hurried { MAX_STANDING } else { usize::MAX }));
        self.plan(state, view, Basis::Near, pending, carried)
    }

    pub(super) async fn hear_near(
        &self,
        plan: &Agenda<'_>,
        named: &[PathBuf],
        is_asked: bool,
    ) -> Result<Findings, Error> {
        let Agenda { hearing, pending, carried, .. } = plan;
        let view = &hearing.view;
        // With all its changes undone, the session has no errors.
        let none = Edits::new();
        let pending = if view.is_unchanged() && !is_asked { &none } else { pending };
        let named =
            named.iter().filter(|_| is_asked).map(|path| Due::new(path.clone(), Cause::Changed));
        let mut due = distinct(changed(pending, view).chain(named));
        let files: Vec<_> = due.iter().map(|due| due.path.clone()).collect();
        let rings = if self.is_hurried { Rings::Nearest } else { Rings::All };
        let (prediction, ()) = tokio::join!(self.predict(pending, rings), self.panel.wake(&files));
        let mut prediction = prediction?;
        let is_setting = |(path, it): &(&PathBuf, &warden_workspace::Edit)| {
            !it.ignored && self.catalog.is_project_file(path)
        };
        let mut configured: Vec<_> = pending
            .iter()
            .filter(is_setting)
            .flat_map(|it| self.panel.configured_by(it.0))
            .collect();
        if self.is_hurried && prediction.files.len() + configured.len() > FEW {
            prediction.files.retain(|it| it.ring <= 1);
            configured.clear();
        }
        due.extend(
            prediction
                .files
                .into_iter()
                .filter(|it| !it.remote || self.panel.no_server(&it.path).is_none())
                .map(Due::from),
        );
        due.extend(configured.into_iter().map(|path| Due::new(path, Cause::InUnit)));
        let mut due = distinct(due);
        let left =
            due.split_off(if self.is_hurried { MAX_NEAR } else { usize::MAX }.min(due.len()));
        if !due.is_empty() {
            let seen = pending
                .keys()
                .filter(|path| !view.has(path) || prediction.groups.iter().any(|it| it.has(path)));
            due = distinct(
                due.into_iter().chain(self.samples(seen)).chain(
                    carried
                        .iter()
                        .filter(|it| !left.iter().any(|other| other.path == it.path))
                        .cloned(),
                ),
            );
        }
        let mut findings = hearing.hear(due, left).await?;
        findings.report.extent.names = prediction.names;
        findings.report.extent.changed = self.count(&plan.pending, view, |_| true);
        Ok(findings)
    }
}
