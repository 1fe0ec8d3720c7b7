//! The first word and the last: which files are heard, and what the session keeps of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::MappedMutexGuard;
use tokio::time::Instant;
use warden_catalog::Catalog;
use warden_files::read_source;
use warden_lsp_proto::Certainty;
use warden_workspace::{Content, Edits};

use crate::baseline::State;
use crate::due::{Rings, changed, distinct};
use crate::hearing::{Findings, Hearing};
use crate::told::Kind;
use crate::{
    Baseline, Basis, Cause, Due, Error, Gap, Occasion, Panel, Renamed, Report, Repository, Side,
    View,
};

/// How often a word is begun while files keep changing under it.
const MAX_ROUNDS: usize = 4;
/// How often the first word is tried on one change, where nothing follows it up.
const MAX_TRIES: u8 = 3;
/// A hurried first word reads so many files, and rings beyond the first only where there are few.
const MAX_NEAR: usize = 150;
const FEW: usize = 12;
const MAX_STANDING: usize = 20;
const MAX_RENAMES: usize = 32;

/// What the last word reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The units that the session's changes can reach.
    Changes,
    /// Every source file.
    Everything,
}

/// What a check of one checkout works with.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    /// The session's two trees, and what it has been told.
    pub baseline: &'a Baseline,
    /// The files as they are.
    pub repository: &'a Repository,
    /// Says which files are sources and settings.
    pub catalog: &'a Catalog,
    /// The judges.
    pub panel: &'a dyn Panel,
    /// When to answer with what there is.
    pub deadline: Instant,
    /// Whether the last word follows by itself, so that the first need read only the nearest files.
    pub is_hurried: bool,
    /// Whether it reports new warnings too.
    pub warnings: bool,
    /// Whether it follows one of the host's own events, rather than a question.
    pub is_automatic: bool,
}

/// A hearing, with the changes that it is about.
struct Plan<'a> {
    hearing: Hearing<'a>,
    pending: Edits,
    /// The files that are due whatever has changed.
    carried: Vec<Due>,
    has_new_packages: bool,
}

impl<'a> Check<'a> {
    pub(crate) async fn state(&self) -> Result<MappedMutexGuard<'a, State>, Error> {
        self.baseline.acquire(self.repository, self.catalog, self.deadline).await
    }

    /// The same check, after a wait that may have taken all the time there was.
    pub(crate) fn late(&self) -> Self {
        Self { deadline: self.deadline.max(Instant::now() + Duration::from_millis(500)), ..*self }
    }

    /// Sorts the changes up to now, and claims these files for an edit, or with none for a command.
    pub async fn announce(&self, files: &[PathBuf]) -> Result<(), Error> {
        self.look(&mut *self.state().await?, Occasion::Before(files)).await.map(drop)
    }

    /// Lets later verdicts recognise the old errors whose messages a rename changes.
    pub async fn note_rename(&self, renamed: Renamed) -> Result<(), Error> {
        let renames = &mut self.state().await?.memory.renames;
        renames.push(renamed);
        renames.drain(..renames.len().saturating_sub(MAX_RENAMES));
        Ok(())
    }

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
            let plan = self.plan(&state, view, Basis::Near, pending, carried);
            drop(state);
            let findings = self.hear_near(&plan, named, is_about_named).await?;
            if findings.read.is_empty() || plan.hearing.view.is_current().await {
                return Ok(self.tell(
                    &mut *self.late().state().await?,
                    &findings,
                    &plan.hearing.view,
                    Some(&plan.pending),
                    false,
                ));
            } else if Instant::now() >= self.deadline {
                break;
            }
        }
        Ok(kept_changing(Basis::Near))
    }

    /// Has the project's own build read every unit that the session's changes can reach. Where
    /// that runs out of time, what the first word finds is told.
    pub async fn last_word(
        &self,
        mut occasion: Occasion<'_>,
        subject: Subject,
    ) -> Result<Report, Error> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        let early = Self {
            deadline: self.deadline - (left / 10).min(Duration::from_secs(5)),
            is_hurried: false,
            ..*self
        };
        self.baseline.interruptions.send_replace(());
        for _ in 0..MAX_ROUNDS {
            let mut state = self.state().await?;
            let view = self.look(&mut state, occasion).await?;
            occasion = Occasion::Question(&[]);
            if let Some((ahead, _)) =
                state.ahead_of(&view).filter(|_| subject == Subject::Changes && !self.warnings)
            {
                return Ok(self.tell(&mut state, &ahead, &view, None, true));
            }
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

    fn plan(
        &self,
        state: &State,
        view: Arc<View>,
        basis: Basis,
        pending: Edits,
        carried: Vec<Due>,
    ) -> Plan<'a> {
        let has_new_packages =
            view.packages[0].id() != state.at_last_word.0 && !view.is_unchanged();
        let (renames, marked) =
            (state.memory.renames.clone(), state.memory.errors.0.keys().cloned().collect());
        Plan {
            hearing: Hearing { check: *self, view, basis, renames, marked },
            pending,
            carried,
            has_new_packages,
        }
    }

    fn plan_whole(&self, state: &State, view: Arc<View>) -> Plan<'a> {
        let told = state.memory.errors.0.iter().filter(|(_, marks)| {
            marks.iter().any(|it| it.kind == Kind::Own && (it.is_pinned || !view.is_unchanged()))
        });
        let open = state.at_last_word.1.iter().filter(|_| !view.is_unchanged()).cloned();
        let carried =
            told.map(|(path, _)| Due::new(path.clone(), Cause::Standing)).chain(open).collect();
        self.plan(state, view, Basis::Whole, state.since_last_word.clone(), carried)
    }

    async fn hear_near(
        &self,
        plan: &Plan<'_>,
        named: &[PathBuf],
        is_asked: bool,
    ) -> Result<Findings, Error> {
        let Plan { hearing, pending, carried, .. } = plan;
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
                .filter(|path| !path.exists() || prediction.groups.iter().any(|it| it.has(path)));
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

    /// How many of these changes are of sources or settings.
    fn count(&self, edits: &Edits, view: &View, wanted: impl Fn(&PathBuf) -> bool) -> usize {
        let is_counted = |path: &PathBuf| {
            wanted(path) && (view.is_source(path) || self.catalog.is_project_file(path))
        };
        edits.iter().filter(|(path, edit)| !edit.ignored && is_counted(path)).count()
    }

    async fn hear_whole(&self, plan: &Plan<'_>, subject: Subject) -> Result<Findings, Error> {
        let Plan { hearing, pending, carried, has_new_packages } = plan;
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

    /// Makes the report, and notes that the `pending` changes have had this word. It never waits: a
    /// call that was dropped midway would lose errors that count as told.
    fn tell(
        &self,
        state: &mut State,
        findings: &Findings,
        view: &View,
        pending: Option<&Edits>,
        is_end: bool,
    ) -> Report {
        let mut report = state.memory.errors.tell(findings, is_end);
        report.unattributed.append(&mut state.memory.undelivered);
        let is_last = report.basis == Basis::Whole;
        if report.is_unfinished {
            state.tries = state.tries.saturating_add(u8::from(!is_last));
        } else if is_last {
            pending.iter().for_each(|pending| state.strike_last(findings, view, pending));
            state
                .since_first_word
                .retain(|path, edit| view.edits.get(path).is_some_and(|it| it.new != edit.new));
            state.ahead.iter_mut().for_each(|(_, is_passed_on)| *is_passed_on = true);
            // The model may mend an error by something that no tree shows, such as running a generator.
            let has_errors = findings.own.iter().any(|it| is_end || !it.is_lint);
            state.ahead.take_if(|_| is_end || has_errors);
            if has_errors {
                self.repository.results.forget(view, view.id(Side::Now));
            }
            if is_end {
                state.move_on(view);
            }
        } else if let Some(pending) = pending {
            state
                .since_first_word
                .retain(|path, edit| pending.get(path).is_none_or(|it| it.new != edit.new));
            let is_other = |path: &PathBuf| !self.is_automatic && !pending.contains_key(path);
            report.extent.other_changes = self.count(&state.since_first_word, view, is_other);
        }
        report.extent.foreign = std::mem::take(&mut state.foreign);
        report.extent.baseline_set = !std::mem::replace(&mut state.memory.begun, true)
            && view.is_unchanged()
            && report.extent.foreign == 0;
        let hole = std::mem::take(&mut state.memory.has_hole).then_some(Gap::NoBaseline);
        hole.into_iter().chain(state.gaps.drain(..)).for_each(|gap| report.add_gap(gap));
        state.save();
        report.skipped.extend(state.unsaved.clone().map(Gap::Unsaved));
        report
    }
}

impl State {
    /// The last word that was had ahead on these very trees.
    fn ahead_of(&self, view: &View) -> Option<(Arc<Findings>, bool)> {
        self.ahead.clone().filter(|(findings, _)| {
            findings.ids == [Side::Now, Side::Without].map(|side| view.id(side))
        })
    }

    /// Notes that a finished last word was about these changes.
    fn strike_last(&mut self, findings: &Findings, view: &View, pending: &Edits) {
        self.since_last_word.retain(|path, edit| {
            let Some(judged) = pending.get(path) else { return true };
            edit.old = judged.new.clone();
            edit.old != edit.new
        });
        let broken = findings
            .own
            .iter()
            .chain(&findings.unattributed)
            .map(|it| Due::new(it.path.clone(), Cause::Standing));
        let uncovered =
            findings.report.uncovered.iter().map(|it| Due::new(it.path.clone(), Cause::InUnit));
        self.at_last_word = (view.packages[0].id(), distinct(broken.chain(uncovered)));
    }

    /// What follows once a last word has been told in full.
    fn move_on(&mut self, view: &View) {
        // What cannot be taken out of the other tree is given to it, once its errors are known.
        if view.original_id() != view.id(Side::Without) {
            self.memory.errors.own().for_each(|mark| mark.is_pinned = true);
            self.packages = view.packages[0].clone();
            self.trees.take_in(|edit| edit.old == Content::Unknown);
        }
        if !self.memory.is_hooked
            && self.since_last_word.is_empty()
            && self.memory.errors.own().next().is_none()
        {
            self.trees.take_in(|_| true);
            self.at_last_word.1.clear();
        }
    }
}

fn kept_changing(basis: Basis) -> Report {
    let mut report = Report::new(basis, Certainty::Incomplete);
    report.add_gap(Gap::KeptChanging);
    report
}
