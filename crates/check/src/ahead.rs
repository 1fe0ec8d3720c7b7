//! What is learned of the trees outside a check, so that a later one need not ask.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use warden_files::read_source;
use warden_lsp_proto::{Certainty, Severity};
use warden_scope::{Change, Index};

use crate::findings::{Findings, Found};
use crate::hearing::Hearing;
use crate::results::Keeping;
use crate::{
    Assignment, Basis, Cause, Check, Due, Error, Occasion, Opinion, Problem, Question, Report,
    Role, Round, Side, View,
};

/// The users in this many units are loaded at most, which bounds the servers' memory.
const MAX_UNITS: usize = 12;
/// A compiler is run ahead of an edit in this many builds at most, the nearest first.
const MAX_BUILDS: usize = 4;
/// A check that comes meanwhile has to wait for the index.
const SEARCH_TIME: Duration = Duration::from_millis(400);

impl Check<'_> {
    /// The files that an edit of this one is most likely to break: it and its direct users, with
    /// one of each unit before a second of any, since loading a unit takes the longest.
    pub async fn likely_next(&self, file: &Path) -> Result<Vec<PathBuf>, Error> {
        let inventory = self.repository.inventory();
        let units = inventory.units();
        let group = self
            .panel
            .group_of(file)
            .filter(|_| inventory.owns(file) && units.compiling(file).is_none());
        let (Some(group), Ok(text)) = (group, read_source(file)) else { return Ok(Vec::new()) };
        let removal = Change { path: file.to_owned(), old: Some(text), new: None };
        let users = self.repository.search(&group, |index| users(index, removal)).await?;
        let (mut counts, mut ranked) = (HashMap::new(), Vec::new());
        for user in users.into_iter().filter(|path| inventory.owns(path)) {
            let unit =
                group.language().and_then(|it| units.holding(&user, it)).map(|unit| &unit.root);
            if counts.len() < MAX_UNITS || counts.contains_key(&unit) {
                ranked.push((
                    *counts.entry(unit).and_modify(|count| *count += 1).or_insert(0_usize),
                    user,
                ));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        Ok([file.to_owned()].into_iter().chain(ranked.into_iter().map(|(_, path)| path)).collect())
    }

    /// Has the servers of these files read them, which loads them. While the session has changed
    /// nothing, that also tells what the other tree has. With `compilers`, only the servers that
    /// would need a whole build for that are asked, also in the units that build on these files.
    pub async fn study(&self, files: &[PathBuf], compilers: bool) -> Result<(), Error> {
        let Some(view) = &self.peek().await? else { return Ok(()) };
        let own = files.iter().map(|path| Due::new(path.clone(), Cause::Changed));
        let due: Vec<_> = own.chain(self.samples(files.iter())).collect();
        let (tree, results) = (view.id(Side::Now), &self.repository.results);
        let (known, mut judges) =
            (results.of(view, tree), self.panel.assign(Round::Servers, &due, view));
        judges.retain(|Assignment { judge, due }| {
            let is_known =
                |it: &Arc<Opinion>| it.is_whole || due.iter().all(|due| it.has_answered(&due.path));
            // Any other server is asked so that it loads the files, whatever is known of them.
            let is_wanted = match compilers {
                true => {
                    judge.reads_disk()
                        && view.is_unchanged()
                        && !known.get(&judge.key()).is_some_and(is_known)
                }
                false => !judge.reads_disk(),
            };
            is_wanted && judge.role() == Role::Full
        });
        let ask = async |Assignment { judge, due }: &Assignment<'_>| {
            let (side, basis, deadline) = (Side::Now, Basis::Near, self.deadline);
            let opinion =
                judge.judge(Question { due: &due[..], view, side, basis, deadline }).await;
            self.keep(view, judge.key(), opinion).await;
        };
        join_all(Vec::from_iter(judges.iter().take(MAX_BUILDS).map(ask))).await;
        Ok(())
    }

    /// Has the project's build judge the other tree before the first edit of a file like this one.
    /// It runs in a copy, so that edit does not end it.
    pub async fn study_build(&self, file: &Path) -> Result<(), Error> {
        let view = self.peek().await?.filter(|it| it.is_unchanged());
        let Some((view, group)) = view.zip(self.panel.group_of(file)) else { return Ok(()) };
        let members = self.repository.members(&group, Path::new("")).into_iter();
        let due: Vec<_> = members.map(|path| Due::new(path, Cause::InUnit)).collect();
        let (renames, marked) = Default::default();
        Hearing { check: *self, view, basis: Basis::Whole, renames, marked }.study(&due).await;
        Ok(())
    }

    /// The two trees as they are now. Nothing counts as told or judged by this.
    pub async fn view(&self) -> Result<Arc<View>, Error> {
        self.look(&mut *self.state().await?, Occasion::Question(&[])).await
    }

    /// Keeps what a server has found in the checkout. After a package is replaced, nothing else can
    /// tell what was there before.
    pub async fn keep(&self, view: &View, judge: u64, opinion: Opinion) {
        if (opinion.is_whole || !opinion.read.is_empty()) && view.is_current().await {
            let keeping = if view.is_unchanged() { Keeping::OnDisk } else { Keeping::InMemory };
            self.repository.results.add(
                view,
                (view.id(Side::Now), judge),
                Opinion { is_full: true, ..opinion },
                keeping,
            );
        }
    }

    /// Sets a local checker's errors against those of its last run in this place. It gives `None`
    /// for the first run.
    pub async fn compare_with_last_run(
        &self,
        place: &Path,
        mut opinion: Opinion,
    ) -> Result<Option<Report>, Error> {
        let (mut state, judge) = (self.state().await?, opinion.judge.clone());
        let key = format!("{judge} {}", place.display());
        let is_first = !state.memory.local_runs.contains_key(&key);
        let told = state.memory.local_runs.entry(key).or_default();
        opinion.read.extend(told.0.keys().cloned());
        let errors = opinion
            .problems
            .into_iter()
            .flat_map(|(path, all)| all.into_iter().map(move |it| (path.clone(), it)));
        let found = |(path, mut problem): (PathBuf, Problem)| {
            problem.path = path.to_string_lossy().into_owned();
            Found { path, problem, judge: judge.clone(), is_lint: false }
        };
        let mut report = Report::new(Basis::Near, Certainty::Final);
        (report.extent.files, report.extent.whole_project) = (1, opinion.is_whole);
        report.extent.judges.push(judge.clone());
        let own = errors.filter(|it| it.1.severity == Severity::Error).map(found).collect();
        let read = vec![(judge.clone(), Role::Full, opinion.read)];
        let findings =
            Findings { ids: [0, 1], report, own, unattributed: Vec::new(), old: Vec::new(), read };
        let mut report = told.tell(&findings, true);
        report.standing.clear();
        report.extent.changed = usize::from(report.introduced.len() + report.resolved > 0);
        state.save();
        Ok((!is_first).then_some(report))
    }
}

/// The direct users of a file, which are those that its removal would break. Where there are too
/// many to parse in time, the rest is guessed.
fn users(index: &mut Index, removal: Change) -> Vec<PathBuf> {
    let deadline = Instant::now() + SEARCH_TIME;
    let found = index.nearest_dependents(std::slice::from_ref(&removal), deadline).files;
    let mut users: Vec<_> = found.into_iter().filter(|it| it.ring == 1).map(|it| it.path).collect();
    if Instant::now() >= deadline {
        let guessed = index.likely_importers(&removal.path, deadline + SEARCH_TIME);
        users.extend(Vec::from_iter(
            guessed.into_iter().filter(|it| *it != removal.path && !users.contains(it)).take(200),
        ));
    }
    users
}
