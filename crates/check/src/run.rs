//! One check, from the baseline to the report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::FxHashSet;
use tokio::time::{Instant, timeout_at};
use warden_catalog::Catalog;
use warden_scope::Family;
use warden_server_manager::{Certainty, read_source};
use warden_workspace::{Edits, Install, Text, is_lock_file};

use crate::baseline::{Delivery, Ledger, MAX_TRIES, Origin, Progress, State, Work};
use crate::stages::attribution::{Attribution, attribute};
use crate::stages::changes::Changes;
use crate::stages::embedded::includers_of_part;
use crate::stages::hearing::{Findings, Hearing};
use crate::stages::pace::{Pace, take_far, trim};
use crate::stages::plan::{Plan, plan};
use crate::stages::verdict::Heard;
use crate::stages::{Installs, reach};
use crate::{Baseline, Cause, Due, Error, Gap, Panel, Renamed, Report, Repository};

/// One check reads this many changed files at most. The next takes up the rest.
pub(crate) const MAX_EDITS: usize = 2_000;
/// How many rounds a check makes while files keep changing under it.
const MAX_ROUNDS: usize = 4;

/// Which changes a check is about. Each also takes up what an earlier check left unfinished.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// These files, changed or not.
    Files(&'a [PathBuf]),
    /// These files, which were just written, perhaps by a rename.
    Written(&'a [PathBuf], Option<&'a Renamed>),
    /// Every change.
    Everything,
    /// Every change, and the files in which the session's errors stand.
    Outstanding,
    /// Every change that has not been tried too often.
    Recent,
    /// The change of this file, or every change, judged in every source file.
    Survey(Option<&'a PathBuf>),
}

impl<'a> Subject<'a> {
    fn files(self) -> &'a [PathBuf] {
        match self {
            Self::Files(files) | Self::Written(files, _) => files,
            Self::Survey(Some(file)) => std::slice::from_ref(file),
            _ => &[],
        }
    }

    pub(crate) fn names(self, path: &Path) -> bool {
        self.files().iter().any(|file| file == path)
    }
}

/// What a check of one checkout works with.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    /// What the session knew at its last check.
    pub baseline: &'a Baseline,
    /// The files as they are.
    pub repository: &'a Repository,
    /// Says which files are sources and settings.
    pub catalog: &'a Catalog,
    /// The judges.
    pub panel: &'a dyn Panel,
    /// When to answer with what there is.
    pub deadline: Instant,
    /// Whether it waits for everything.
    pub pace: Pace,
    /// Whether it reports new warnings too.
    pub warnings: bool,
    /// Whether it follows one of the host's tool calls, rather than a question.
    pub is_automatic: bool,
}

impl Check<'_> {
    /// Reports what the changes broke, and moves the baseline on as far as the judges came. The
    /// future can be dropped at any point without losing an error.
    pub async fn run(&self, subject: Subject<'_>) -> Result<Report, Error> {
        if let Subject::Written(files, _) = subject {
            self.baseline.expect(files);
        }
        let mut state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
        let is_first = self.begin(&mut state, subject)?;
        state.memory.is_hooked |= self.is_automatic;
        let (mut pace, mut own, mut turn) =
            (self.pace, BTreeSet::from_iter(subject.files().iter().cloned()), None);
        for _ in 0..MAX_ROUNDS {
            let changes = self.changes(&mut state, subject).await;
            own.extend(self.reach(&mut state, &changes).await?);
            // A sweep that is judging the same texts may be nearly done with a long run.
            if pace == Pace::Whole
                && turn.is_none()
                && changes.fresh.is_empty()
                && self.baseline.part.try_lock().is_err()
            {
                drop(state);
                turn = timeout_at(self.deadline, self.baseline.part.lock()).await.ok();
                pace = if turn.is_some() { Pace::Whole } else { Pace::Near };
                state = self.acquire_late().await?;
                continue;
            }
            if pace == Pace::Whole {
                let found = reach::search_far(self, state.agenda.far_searches()).await?;
                state.add_far(found, self.repository.inventory());
            }
            let mut work =
                self.work(&state, &changes, subject, Some(&own).filter(|_| pace == Pace::Near));
            if !work.due.is_empty() {
                self.baseline.interrupt_background();
            }
            let heard = Self { pace, ..*self }
                .hear(&mut work, &changes.all, &state.memory.ledger, None)
                .await;
            if self.was_disturbed(&mut state, &heard.findings).await? {
                if Instant::now() >= self.deadline {
                    break;
                }
                continue;
            }
            state.note_unfollowed(&changes.all, &work);
            let renamed = if let Subject::Written(_, renamed) = subject { renamed } else { None };
            let attribution = attribute(&heard.findings, &state.memory.ledger, renamed);
            let evidence = heard.evidence(&changes.all, &work);
            let mut report = evidence.report(&attribution);
            Self { pace, ..*self }.add_limits(&mut report, &changes, &work, subject);
            report.extent.baseline_set = is_first && changes.all.is_empty();
            report.reminders.retain(|_| !state.memory.was_reminded);
            let is_idle = !is_first && work.due.is_empty() && work.causes().next().is_none();
            let found = (!is_idle).then(|| (&work, evidence.progress(), attribution));
            // Where the written files are named, their errors are shown as of unknown age instead.
            let shows_unknown_age = is_first && matches!(subject, Subject::Written(..));
            if std::mem::take(&mut state.memory.has_hole) && !shows_unknown_age {
                report.add_gap(Gap::NoBaseline);
                state.save();
            }
            Self { pace, ..*self }.settle(&mut state, &mut report, found);
            report.extent.baseline_set &= report.extent.foreign == 0;
            return Ok(report);
        }
        let mut report = Report::new(Certainty::Incomplete);
        report.add_gap(Gap::KeptChanging);
        Ok(report)
    }

    /// Adds to a report what the sweep has found since.
    pub async fn collect(&self, report: &mut Report) -> Result<(), Error> {
        let mut state = self.acquire_late().await?;
        let earlier = std::mem::take(&mut report.standing);
        let (told, was_new) = (report.introduced.len(), report.extent.sweep_is_new);
        self.settle(&mut state, report, None);
        // The errors of the report itself are in the ledger by now, and do not count as standing.
        if told > 0 {
            report.standing.retain(|path, count| {
                *count = earlier.get(path).map_or(0, |earlier| *earlier.min(count));
                *count > 0
            });
        }
        report.extent.sweep_is_new |= was_new && report.extent.sweeping > 0;
        Ok(())
    }

    /// The state, after a wait that may have taken all the time there was.
    async fn acquire_late(&self) -> Result<tokio::sync::MappedMutexGuard<'_, State>, Error> {
        let deadline = self.deadline.max(Instant::now() + Duration::from_millis(500));
        self.baseline.acquire(self.repository, self.catalog, deadline).await
    }

    /// Plans and hears some work. For a sweep, `part` is how many files a server gets.
    pub(crate) async fn hear(
        &self,
        work: &mut Work,
        edits: &Edits,
        ledger: &Ledger,
        part: Option<usize>,
    ) -> Heard {
        let units = if work.due.is_empty() {
            Default::default()
        } else {
            self.repository.inventory().units()
        };
        let is_near = self.pace == Pace::Near && part.is_none();
        let mut waiting = if is_near {
            take_far(&mut work.due, &units, self.panel)
        } else {
            FxHashSet::default()
        };
        let Plan { mut servers, mut checkers, serverless, left_out } =
            plan(self.panel, &work.due, &units);
        for judges in [&mut servers, &mut checkers] {
            trim(judges, part.unwrap_or(usize::MAX), !is_near, &mut waiting);
        }
        let hearing =
            Hearing { work, edits, ledger, warnings: self.warnings, deadline: self.deadline };
        Heard {
            findings: hearing.hear_all(self.panel, servers, checkers).await,
            serverless,
            left_out,
            waiting,
        }
    }

    /// The last step: adds what a sweep has found to the report, and moves the baseline on.
    fn settle(
        &self,
        state: &mut State,
        report: &mut Report,
        found: Option<(&Work, Progress, Attribution)>,
    ) {
        let has_moved = found.is_some() || !state.outbox.is_empty() || state.history.is_dirty();
        let no_work = Work::default();
        let (work, mut progress, mut own) =
            found.unwrap_or((&no_work, Progress::default(), Attribution::default()));
        let Delivery { attribution: mut swept, done, rest } =
            state.outbox.deliver(work, &own.updates);
        rest.into_iter().for_each(|rest| report.add_later(rest));
        report.introduced.extend(swept.introduced.iter().map(|(_, error)| error.clone()));
        report.unattributed.extend(swept.unattributed.into_iter().map(|(_, error)| error));
        progress.done.extend(done);
        swept.updates.append(&mut own.updates);
        if has_moved && state.move_on(work, &progress, swept.updates) {
            report.add_gap(Gap::GivenUp);
        }
        report.skipped.extend(state.unsaved.clone().map(Gap::Unsaved));
        report.standing = state.memory.ledger.count(|origin| origin == Origin::Ours);
        report.count_as_new(&[own.introduced, swept.introduced].concat());
        report.extent.foreign += std::mem::take(&mut state.foreign);
        if self.pace == Pace::Near {
            report.extent.sweeping = state.left_to_sweep();
            report.extent.sweep_is_new =
                report.extent.sweeping > 0 && !std::mem::replace(&mut state.announced, true);
        }
    }

    /// Follows the named files, and says whether this is the session's first check.
    fn begin(&self, state: &mut State, subject: Subject<'_>) -> Result<bool, Error> {
        let is_first = !state.memory.begun;
        let is_written = matches!(subject, Subject::Written(..));
        for path in subject.files() {
            if !is_written && !state.history.follows(path) {
                read_source(path)?;
            }
            if self.is_source(path) {
                // A revision's baseline lists only the files that differ from it.
                let is_unchanged = state.fresh || self.baseline.is_of_revision();
                state.history.follow(path, is_unchanged);
                if is_first && is_written {
                    state.history.doubt_text(path);
                }
            }
        }
        state.memory.begun = true;
        Ok(is_first)
    }

    async fn changes(&self, state: &mut State, subject: Subject<'_>) -> Changes {
        let edits = self.own_edits(state, subject.files()).await;
        for path in self.baseline.take_expected() {
            if edits.0.contains_key(&path) && state.memory.tries(&path) == 0 {
                state.memory.note_try(&path, true);
            }
        }
        let changes = Changes::sort_out(edits, subject, &state.agenda, &state.memory);
        if matches!(subject, Subject::Written(..) | Subject::Recent) {
            let (claims, author) = (&self.repository.claims, self.baseline.author());
            changes
                .fresh
                .iter()
                .for_each(|(path, edit)| claims.add(author, path, edit, subject.names(path)));
            claims.withdraw(author, subject.files());
        } else if matches!(subject, Subject::Outstanding) {
            self.repository.claims.withdraw(self.baseline.author(), &[]);
        }
        state.memory.was_reminded &= changes.fresh.is_empty();
        changes
    }

    /// Puts on the agenda the files that the fresh changes and any install can break, and
    /// returns those causes.
    async fn reach(&self, state: &mut State, changes: &Changes) -> Result<Vec<PathBuf>, Error> {
        let is_manifest = |path: &PathBuf| is_lock_file(path) || self.catalog.is_project_file(path);
        let thorough = changes.fresh.keys().any(is_manifest);
        let (installed, seen) = state.installed.refreshed(self.repository.inventory(), thorough);
        let installs =
            Installs { seen: &seen, before: Some(&state.installed).filter(|_| !state.listed_late) };
        let own = changes.fresh.iter().filter(|(_, edit)| !edit.ignored);
        let own: Vec<_> = own.map(|(path, _)| path.clone()).collect();
        let (batches, ()) =
            tokio::join!(reach::follow(self, &changes.fresh, &installs), self.panel.wake(&own));
        let mut batches = batches?;
        // The state from before cannot be made of only some of the changes.
        if changes.has_unread_sources() {
            let due = batches.iter_mut().flat_map(|batch| &mut batch.due);
            due.for_each(|due| due.irreversible = true);
        }
        let causes = batches.iter().flat_map(|batch| batch.causes.iter().cloned()).collect();
        batches.iter().flat_map(|batch| &batch.due).for_each(|due| state.outbox.forget(&due.path));
        state.agenda.add(&changes.fresh, batches);
        for Install { serves, .. } in seen.iter().filter(|install| install.is_first) {
            state.memory.ledger.forget(|path| path.starts_with(serves));
        }
        state.installed = installed;
        state.listed_late &= changes.fresh.len() < changes.all.len();
        Ok(causes)
    }

    /// What this check takes from the agenda, and the files that it judges besides. With `only`,
    /// it leaves what other causes have made due.
    fn work(
        &self,
        state: &State,
        changes: &Changes,
        subject: Subject<'_>,
        only: Option<&BTreeSet<PathBuf>>,
    ) -> Work {
        let is_explicit =
            matches!(subject, Subject::Everything | Subject::Outstanding | Subject::Survey(_));
        let is_wanted = |causes: &BTreeSet<PathBuf>| {
            let is_due =
                |path: &PathBuf| subject.names(path) || state.memory.tries(path) < MAX_TRIES;
            only.map_or(is_explicit || causes.iter().any(is_due), |only| !only.is_disjoint(causes))
        };
        let mut work = state.work(is_wanted);
        let is_judged = |path: &&PathBuf| match changes.all.get(*path) {
            Some(edit) => self.is_source(path) && edit.new != Text::Unknown,
            None => self.is_source(path) || !matches!(subject, Subject::Written(..)),
        };
        let named = subject.files().iter().filter(is_judged);
        work.add(named.map(|path| Due::new(path.clone(), Cause::Changed, 0)));
        if let Subject::Survey(_) = subject {
            let sources = self.repository.inventory().files(|path| self.is_source(path));
            work.add(sources.into_iter().map(|path| Due::new(path, Cause::Survey, 2)));
        }
        let is_reminder = matches!(subject, Subject::Outstanding) && !state.memory.was_reminded;
        if is_reminder || !work.due.is_empty() {
            let standing = state.memory.ledger.count(|origin| origin != Origin::Old).into_keys();
            let cause = if is_reminder { Cause::Outstanding } else { Cause::Standing };
            work.add(standing.map(|path| Due::new(path, cause, 1)));
        }
        work
    }

    /// Whether a file changed during the hearing, so that what was found may belong to a change
    /// that this round knows nothing of.
    async fn was_disturbed(&self, state: &mut State, findings: &[Findings]) -> Result<bool, Error> {
        if findings.is_empty() {
            return Ok(false);
        }
        let changed = state.catch_up(self.catalog, self.deadline).await?;
        // A change to a file that is on the agenda must not wait for a check that names it.
        for path in changed.iter().filter(|path| state.agenda.is_open(path)) {
            state.memory.note_try(path, true);
        }
        Ok(self.disturbs(&changed, findings))
    }

    pub(crate) fn disturbs(&self, changed: &[PathBuf], findings: &[Findings]) -> bool {
        let kind =
            |path: &Path| Family::of_name(path).ok_or(path.extension().map(ToOwned::to_owned));
        // A build that keeps writing its output would otherwise keep every check from ending.
        let watch = self.repository.inventory().watch();
        let mut own = changed.iter().filter(|path| watch.is_ignored(path) != Some(true));
        let due = || findings.iter().flat_map(|findings| &findings.due);
        own.any(|path| due().any(|due| kind(&due.path) == kind(path)))
    }

    /// Adds what the changes and the inventory leave unknown, whatever the judges say.
    fn add_limits(
        &self,
        report: &mut Report,
        changes: &Changes,
        work: &Work,
        subject: Subject<'_>,
    ) {
        let inventory = self.repository.inventory();
        let is_data = |path: &Path| !self.is_source(path) && !inventory.embedders(path).is_empty();
        let unknown = changes.fresh.iter().filter(|(_, it)| it.new == Text::Unknown && !it.ignored);
        let unknown = unknown.filter(|(path, _)| !is_data(path));
        for error in unknown.filter_map(|(path, _)| read_source(path).err()).take(3) {
            report.add_gap(Gap::Unreadable(error));
        }
        if work.cut_short || (work.has_far_search && self.pace == Pace::Whole) {
            report.add_gap(Gap::SearchCutShort);
        }
        if !work.due.is_empty() && inventory.watch().is_truncated() {
            report.add_gap(Gap::TooManyFiles);
        }
        if changes.unread > 0 && subject.files().is_empty() {
            report.certainty = Certainty::Incomplete;
            report.extent.left += changes.unread;
        }
        let taken_up: BTreeSet<_> = work.causes().collect();
        let others = changes.all.iter().filter(|(path, edit)| {
            !edit.ignored && !taken_up.contains(path) && self.catalog.is_source(path)
        });
        report.extent.other_changes = others.count();
        report.extent.whole_project = report.uncovered.is_empty()
            && report.extent.whole_units.iter().any(|unit| unit == inventory.root())
            && inventory.units().is_one_build();
    }

    pub(crate) fn is_source(&self, path: &Path) -> bool {
        self.catalog.is_source(path)
            || (Family::of_name(path).is_some() && !self.is_included_part(path))
            || (path.extension().is_none() && crate::Group::family_by_head(path).is_some())
    }

    /// Whether a file is a piece of C, such as an `.inc`, that is judged through its includers.
    pub(crate) fn is_included_part(&self, path: &Path) -> bool {
        !includers_of_part(path, self.repository.inventory()).is_empty()
    }

    /// The search for dependents leaves the judges a fifth of the time.
    pub(crate) fn search_limit(&self) -> std::time::Instant {
        let left = self.deadline.saturating_duration_since(Instant::now());
        std::time::Instant::now() + left - (left / 5).min(Duration::from_secs(5))
    }
}
