//! The two words, and what the session keeps of them.

mod first;
mod last;
mod late;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use warden_lsp_proto::Certainty;
use warden_workspace::{Content, Edits};

use crate::baseline::State;
use crate::due::distinct;
use crate::findings::Findings;
use crate::hearing::Hearing;
use crate::{Basis, Cause, Check, Doubt, Due, Error, Gap, Occasion, Renamed, Report, Side, View};

/// How often a word is begun while files keep changing under it.
const MAX_ROUNDS: usize = 4;
const MAX_RENAMES: usize = 32;

/// What the last word reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The units that the session's changes can reach.
    Changes,
    /// Every source file.
    Everything,
}

/// A hearing, with the changes that it is about.
struct Agenda<'a> {
    hearing: Hearing<'a>,
    pending: Edits,
    /// The files that are due whatever has changed.
    carried: Vec<Due>,
    has_new_packages: bool,
}

impl<'a> Check<'a> {
    /// Sorts the changes up to now, and claims these files for an edit, or with none for a command.
    pub async fn announce(&self, files: &[PathBuf]) -> Result<(), Error> {
        self.look(&mut *self.state().await?, Occasion::Before(files)).await.map(drop)
    }

    /// [`view`](Self::view), or `None` where the last commit says better what has changed: the trees
    /// began after the uncommitted changes, or have since taken some of them in.
    pub async fn own_changes(&self) -> Result<Option<Arc<View>>, Error> {
        let view = self.view().await?;
        let own = BTreeSet::from_iter(
            view.edits.iter().filter(|it| !it.1.ignored).map(|it| it.0.clone()),
        );
        let state = self.state().await?;
        if !own.is_empty() && (state.memory.is_hooked || !state.memory.hides_changes) {
            return Ok(Some(view));
        }
        drop(state);
        let uncommitted = view.inventory.uncommitted(self.deadline).await.unwrap_or_default();
        let uncommitted = BTreeSet::from_iter(uncommitted);
        // The last commit would hide what the session has committed.
        if uncommitted == own || !uncommitted.is_superset(&own) {
            return Ok(Some(view));
        }
        let mut state = self.state().await?;
        state.memory.hides_changes = true;
        state.save();
        Ok(None)
    }

    /// Lets later verdicts recognise the old errors whose messages a rename changes.
    pub async fn note_rename(&self, renamed: Renamed) -> Result<(), Error> {
        let renames = &mut self.state().await?.memory.renames;
        renames.push(renamed);
        renames.drain(..renames.len().saturating_sub(MAX_RENAMES));
        Ok(())
    }

    fn plan(
        &self,
        state: &State,
        view: Arc<View>,
        basis: Basis,
        pending: Edits,
        carried: Vec<Due>,
    ) -> Agenda<'a> {
        let has_new_packages =
            view.packages[0].id() != state.at_last_word.0 && !view.is_unchanged();
        let (renames, marked) =
            (state.memory.renames.clone(), state.memory.errors.0.keys().cloned().collect());
        Agenda {
            hearing: Hearing { check: *self, view, basis, renames, marked },
            pending,
            carried,
            has_new_packages,
        }
    }

    /// How many of these changes are of sources or settings.
    fn count(&self, edits: &Edits, view: &View, wanted: impl Fn(&PathBuf) -> bool) -> usize {
        let is_counted = |path: &PathBuf| {
            wanted(path) && (view.is_source(path) || self.catalog.is_project_file(path))
        };
        edits.iter().filter(|(path, edit)| !edit.ignored && is_counted(path)).count()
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
            state.late = None;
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
        state.shared.retain(|path| view.edits.contains_key(path));
        if !report.introduced.is_empty() && !state.shared.is_empty() {
            report
                .doubts
                .push(Doubt::Shared(std::mem::take(&mut state.shared).into_iter().collect()));
        }
        report.doubts.extend(state.memory.found_late.map(|_| Doubt::SinceHead));
        report.extent.foreign = std::mem::take(&mut state.foreign) + state.claims.undecided();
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
        self.ahead.clone().filter(|(findings, _)| findings.ids == view.ids())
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
        // A change that cannot be undone, such as an install, joins the other tree once its errors are known.
        if view.original_id() != view.id(Side::Without) {
            self.memory.errors.own().for_each(|mark| mark.is_pinned = true);
            self.packages = view.packages[0].clone();
            self.trees.take_in(|edit| edit.old == Content::Unknown);
        }
        if !self.memory.is_hooked
            && self.since_last_word.is_empty()
            && self.memory.errors.own().next().is_none()
        {
            self.memory.hides_changes |= !view.edits.is_empty();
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
