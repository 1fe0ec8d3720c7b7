//! What the baseline learns outside a check, so that later errors can be told from old ones.

use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use warden_server_manager::Certainty;
use warden_workspace::Edits;

use crate::baseline::{Ledger, Marks, Origin, Update, judge_key};
use crate::stages::attribution::attribute;
use crate::stages::hearing::{Findings, Prior, look_up};
use crate::stages::plan::plan;
use crate::stages::reach::samples;
use crate::{Assignment, Cause, Check, Due, Error, Opinion, Question, Report};

/// A compiler is run ahead of an edit in this many builds at most, the nearest first.
const MAX_BUILDS: usize = 4;

impl Check<'_> {
    /// Prepares for an edit of these files: follows them, and then does as [`warm`](Self::warm).
    pub async fn prepare(&self, files: &[PathBuf]) -> Result<(), Error> {
        self.repository.claims.announce(self.baseline.author(), files);
        let mut state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
        let files: Vec<_> = files.iter().filter(|path| self.is_source(path)).cloned().collect();
        files.iter().for_each(|path| state.history.follow(path, true));
        if !files.is_empty() && !std::mem::replace(&mut state.memory.begun, true) {
            state.save();
        }
        state.memory.is_hooked |= self.is_automatic;
        // After the edit, what others did to these files could not be told from it.
        self.own_edits(&mut state, &[]).await;
        drop(state);
        self.warm(&files).await
    }

    /// Starts the servers of these files. Judges that read the disk give their baseline now, for
    /// the files' units and for those that build on them.
    pub async fn warm(&self, files: &[PathBuf]) -> Result<(), Error> {
        let inventory = self.repository.inventory();
        let mut state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
        let units = inventory.units();
        let own = files.iter().map(|path| Due::new(path.clone(), Cause::Changed, 0));
        let users =
            samples(units.with_users(files.iter().filter_map(|path| units.compiling(path))));
        let plan = plan(self.panel, &own.chain(users).collect::<Vec<_>>(), &units);
        let mut due: Vec<_> = plan.servers.into_iter().chain(plan.checkers).collect();
        due.retain(|it| it.judge.reads_disk() && lacks_baseline(it, &state.memory.ledger));
        due.truncate(MAX_BUILDS);
        if due.is_empty() {
            drop(state);
            self.panel.start(files).await;
            return Ok(());
        }
        let (edits, _) = self.own_edits(&mut state, &[]).await;
        let meanwhile = inventory.watch().subscribe();
        let mut raced = state.catch_up(self.catalog, self.deadline).await?;
        // A first compiler run can take minutes, and checks of other languages must go on meanwhile.
        drop(state);

        let (none, deadline) = (&Edits::new(), self.deadline);
        let asked =
            due.iter().map(|it| it.judge.judge(Question { due: &it.due, edits: none, deadline }));
        let (opinions, ()) =
            tokio::join!(join_all(asked.collect::<Vec<_>>()), self.panel.start(files));

        let mut state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
        raced.extend(meanwhile.take().into_iter().map(|change| change.path));
        for (Assignment { judge, .. }, opinion) in due.iter().zip(opinions) {
            // The compiler writes its lock file by itself.
            let sees =
                |path: &PathBuf| judge.sees(path) && path.extension().is_none_or(|it| it != "lock");
            // An edit that landed meanwhile would have its errors taken for old ones.
            if !raced.iter().any(sees) {
                let origin = if edits.keys().any(sees) { Origin::Unreported } else { Origin::Old };
                record(opinion, origin, &mut state.memory.ledger);
            }
        }
        state.save();
        Ok(())
    }

    /// Takes errors that the session has been shown as old ones, where no change is waiting for a
    /// check. After a dependency is replaced, nothing else can tell what was there before.
    pub async fn remember(&self, opinions: Vec<Opinion>) {
        let Some(mut state) = self.baseline.if_free() else { return };
        let is_current = state.catch_up(self.catalog, self.deadline).await.is_ok()
            && !state.history.has_suspects()
            && state.agenda.is_empty()
            && state.installed.refreshed(self.repository.inventory(), false).1.is_empty();
        let mut learned = false;
        for opinion in opinions.into_iter().filter(|_| is_current) {
            learned |= record(opinion, Origin::Old, &mut state.memory.ledger);
        }
        if learned {
            state.save();
        }
    }

    /// Sets a local checker's errors against those of its last run on the same file. It gives
    /// `None` for the first run.
    pub async fn compare_with_last_run(
        &self,
        file: &Path,
        opinion: Opinion,
    ) -> Result<Option<Report>, Error> {
        let mut state = self.baseline.acquire(self.repository, self.catalog, self.deadline).await?;
        let ledger = &mut state.memory.local_tool;
        let mut keys = opinion.units.iter().map(|unit| judge_key(&opinion.judge, unit));
        let has_run = keys.any(|key| ledger.get(&key, file).is_some());
        let question = Question { due: &[], edits: &Edits::new(), deadline: self.deadline };
        let mut priors = look_up(&opinion, ledger, question);
        // Errors that this run finds in other files are new as well.
        for prior in priors.values_mut().filter(|it| has_run && matches!(it, Prior::Unchanged)) {
            *prior = Prior::Known(Marks::default());
        }
        let mut report = Report::new(opinion.certainty);
        (report.extent.files, report.extent.whole_project) = (1, opinion.whole);
        report.extent.judges.push(opinion.judge.clone());
        let findings = Findings::alone(opinion, priors);
        let attribution = attribute(&[findings], ledger, None);
        report.introduced = attribution.introduced.iter().map(|(_, error)| error.clone()).collect();
        (report.preexisting, report.resolved) = (attribution.preexisting, attribution.resolved);
        report.extent.changed = usize::from(report.introduced.len() + report.resolved > 0);
        attribution.updates.into_iter().for_each(|update| ledger.apply(update));
        report.standing = ledger.count(|origin| origin == Origin::Ours);
        report.count_as_new(&attribution.introduced);
        state.save();
        Ok(has_run.then_some(report))
    }
}

fn lacks_baseline(Assignment { judge, due }: &Assignment<'_>, ledger: &Ledger) -> bool {
    let (id, units) = judge.seat();
    let is_known = |key: String| due.iter().all(|due| ledger.knows(&key, &due.path));
    !units.iter().all(|unit| is_known(judge_key(id, unit)))
}

/// Records the errors of the files that the ledger does not know, and says whether there were any.
fn record(opinion: Opinion, origin: Origin, ledger: &mut Ledger) -> bool {
    let mut updates = Vec::new();
    for (path, file) in opinion.files.into_iter().filter(|(_, file)| file.finished) {
        let key = judge_key(&opinion.judge, &file.unit);
        let known = ledger.get(&key, &path);
        if known.as_ref().is_none_or(|known| known.outdated) {
            let mut marks = Marks::new(&file.errors, &file.text);
            known.iter().for_each(|known| marks.inherit_origins(known));
            let old = marks.errors.iter_mut().filter(|mark| mark.origin == Origin::Old);
            old.for_each(|mark| mark.origin = origin);
            updates.push(Update::Set(key, path, marks));
        }
    }
    let is_whole = opinion.whole && opinion.certainty > Certainty::Incomplete;
    let keys = opinion.units.iter().map(|unit| judge_key(&opinion.judge, unit));
    updates.extend(keys.filter(|key| is_whole && !ledger.is_whole(key)).map(Update::Whole));
    let any = !updates.is_empty();
    updates.into_iter().for_each(|update| ledger.apply(update));
    any
}
