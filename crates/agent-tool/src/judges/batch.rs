//! A server as the judge of a long list: its engine's command line takes the files that it can.
//!
//! Both speak under the server's id, and share one record of each file's errors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures_util::future::{BoxFuture, Shared};
use futures_util::{FutureExt, StreamExt, stream};
use rustc_hash::FxHashSet;
use warden_catalog::{CommandLine, Launch};
use warden_check::{Due, FileOpinion, Judge, Opinion, Problem, Question, Stride};
use warden_server_manager::Certainty;
use warden_workspace::Edits;

use super::checker::opinion_in;
use super::old_state;
use super::opinion::{qualify, unit_of};
use super::server::ServerJudge;
use crate::checkout::{Checkout, Route};
use crate::local::Runner;
use crate::{cores, lock};

/// A warm server is done with fewer files before a command line has loaded their imports.
const MIN_FILES: usize = 200;
/// Each project takes a run of its own, which fewer of its files do not repay.
const MIN_FILES_OF_PROJECT: usize = 20;
const MAX_RUNS_AT_ONCE: usize = 4;

pub(super) type Files = BTreeMap<PathBuf, FileOpinion>;

/// The judge of the files that go to one server.
pub(super) fn judge_of<'a>(
    checkout: &'a Checkout,
    route: Route,
    due: &[Due],
) -> Box<dyn Judge + 'a> {
    let is_long = !command_lines(checkout, &route.launch, due).is_empty();
    let server = ServerJudge::new(checkout, route);
    if !is_long {
        return Box::new(server);
    }
    Box::new(BatchJudge { checkout, server, taken: Mutex::default(), ahead: Mutex::default() })
}

struct BatchJudge<'a> {
    checkout: &'a Checkout,
    server: ServerJudge<'a>,
    /// The command lines that answered, each with the files that it answered for.
    taken: Mutex<Vec<CommandLine>>,
    /// The work on the old state that was begun beside that on the new. It ends with the judge.
    ahead: Mutex<Option<Shared<BoxFuture<'a, Files>>>>,
}

fn command_lines(checkout: &Checkout, launch: &Launch, due: &[Due]) -> Vec<CommandLine> {
    if due.len() < MIN_FILES {
        return Vec::new();
    }
    // The command line would call these clean. The server's answer says that they were not read.
    let excluded =
        FxHashSet::<PathBuf>::from_iter(launch.excluded(due.iter().map(|due| &due.path)));
    let paths: Vec<_> =
        due.iter().map(|due| &*due.path).filter(|it| !excluded.contains(*it)).collect();
    let mut lines = checkout.catalog.command_lines(launch, &paths);
    lines.retain(|line| line.files.len() >= MIN_FILES_OF_PROJECT);
    lines
}

/// What the command line finds now and before the edits, however short the list. Only one that
/// checks in several threads is run, since any other comes to each type once, as its server does.
pub(super) async fn in_both_states(
    checkout: &Checkout,
    launch: &Launch,
    question: Question<'_>,
) -> [Files; 2] {
    let paths: Vec<_> = question.due.iter().map(|due| &*due.path).collect();
    let mut lines = checkout.catalog.command_lines(launch, &paths);
    lines.retain(|line| line.is_threaded);
    if lines.is_empty() {
        return Default::default();
    }
    let runner = Runner { checkout, tree: None, deadline: question.deadline };
    tokio::join!(run(runner, &lines, question.edits), run_before(checkout, &lines, question)).into()
}

impl<'a> BatchJudge<'a> {
    async fn ask(&self, question: Question<'_>) -> Opinion {
        let mut lines = command_lines(self.checkout, self.server.launch(), question.due);
        let ahead = self.begin_old_state(&lines, question);
        let now = async {
            let runner =
                Runner { checkout: self.checkout, tree: None, deadline: question.deadline };
            let files = run(runner, &lines, question.edits).await;
            let judged: FxHashSet<_> = files.keys().collect();
            lines.iter_mut().for_each(|line| line.files.retain(|path| judged.contains(path)));
            *lock(&self.taken) = lines;
            let mut rest = others(question.due, &judged);
            rest.retain(|due| due.path.exists());
            let by_server = match rest.is_empty() {
                true => None,
                false => Some(self.server.judge(Question { due: &rest, ..question }).await),
            };
            self.joined(files, by_server, question.edits)
        };
        tokio::select! {
            biased;
            opinion = now => opinion,
            never = ahead.then(|_| std::future::pending()) => never,
        }
    }

    /// Whether the old state will be asked for is not known yet. It is judged in any case where a
    /// core would be idle.
    fn begin_old_state(
        &self,
        lines: &[CommandLine],
        question: Question<'_>,
    ) -> Shared<BoxFuture<'a, Files>> {
        let beside = lines.iter().filter(|line| !line.is_threaded && cores() > 1);
        let (checkout, lines) = (self.checkout, Vec::from_iter(beside.cloned()));
        let is_needless = lines.is_empty() || question.edits.is_empty();
        let (edits, deadline) = (question.edits.clone(), question.deadline);
        let work = async move {
            match is_needless {
                true => Files::new(),
                false => {
                    run_before(checkout, &lines, Question { due: &[], edits: &edits, deadline })
                        .await
                }
            }
        };
        lock(&self.ahead).insert(work.boxed().shared()).clone()
    }

    /// Each file's old errors come from whoever found its new ones, where that can be.
    async fn ask_before(&self, question: Question<'_>) -> Option<Opinion> {
        let asked: FxHashSet<_> = question.due.iter().map(|due| &due.path).collect();
        let ahead = lock(&self.ahead).clone();
        let (mut files, mut lines) = (ahead?.await, lock(&self.taken).clone());
        let taken: FxHashSet<_> = lines.iter().flat_map(|line| &line.files).collect();
        files.retain(|path, _| asked.contains(path) && taken.contains(path));
        let known: FxHashSet<_> = files.keys().collect();
        for line in &mut lines {
            line.files.retain(|path| asked.contains(path) && !known.contains(path));
        }
        // A command line that has had its try beside the new state would fail in the same way.
        lines.retain(|line| !line.files.is_empty() && (line.is_threaded || cores() == 1));
        if !lines.is_empty() {
            files.append(&mut run_before(self.checkout, &lines, question).await);
        }
        let rest = others(question.due, &files.keys().collect());
        let by_server = match rest.is_empty() {
            true => None,
            false => self.server.judge_before(Question { due: &rest, ..question }).await,
        };
        Some(self.joined(files, by_server, question.edits))
    }

    /// A command line with one thread takes too long to be run on a guess.
    async fn ask_ahead(&self, question: Question<'_>) -> Option<Opinion> {
        let mut lines = command_lines(self.checkout, self.server.launch(), question.due);
        lines.retain(|line| line.is_threaded);
        if lines.is_empty() {
            return None;
        }
        let runner = Runner { checkout: self.checkout, tree: None, deadline: question.deadline };
        Some(self.joined(run(runner, &lines, question.edits).await, None, question.edits))
    }

    fn joined(&self, mut files: Files, by_server: Option<Opinion>, edits: &Edits) -> Opinion {
        let ((id, units), launch) = (self.seat(), self.server.launch());
        for (path, file) in &mut files {
            file.unit = unit_of(self.checkout, launch, path, units).unwrap_or_default();
        }
        let mut own = Opinion::new(id, units.to_vec());
        (own.files, own.certainty) = (files, Certainty::Final);
        qualify(launch, &mut own, edits);
        let Some(mut all) = by_server else { return own };
        all.files.append(&mut own.files);
        all.gaps.extend(own.gaps);
        all
    }
}

impl Judge for BatchJudge<'_> {
    fn seat(&self) -> (&str, &[PathBuf]) {
        self.server.seat()
    }

    fn sees(&self, path: &Path) -> bool {
        self.server.sees(path)
    }

    fn reads_disk(&self) -> bool {
        self.server.reads_disk()
    }

    fn stride(&self) -> Stride {
        Stride::Batch
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        Box::pin(self.ask(question))
    }

    fn judge_before<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        Box::pin(self.ask_before(question))
    }

    fn judge_ahead<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        Box::pin(self.ask_ahead(question))
    }

    fn quick_fix<'a>(
        &'a self,
        path: &'a Path,
        error: &'a Problem,
    ) -> BoxFuture<'a, Option<String>> {
        match error.reworded {
            true => Box::pin(std::future::ready(None)),
            false => self.server.quick_fix(path, error),
        }
    }
}

fn others(due: &[Due], judged: &FxHashSet<&PathBuf>) -> Vec<Due> {
    due.iter().filter(|due| !judged.contains(&due.path)).cloned().collect()
}

async fn run_before(checkout: &Checkout, lines: &[CommandLine], question: Question<'_>) -> Files {
    let Some((tree, _turn)) = old_state::lay_out(checkout, question).await else {
        return Files::new();
    };
    let runner = Runner { checkout, tree: Some(&tree), deadline: question.deadline };
    run(runner, lines, question.edits).await
}

/// The files that the command lines are known to have read to the end.
async fn run(runner: Runner<'_>, lines: &[CommandLine], edits: &Edits) -> Files {
    let runs: Vec<_> = lines.iter().map(|line| run_one(runner, line, edits)).collect();
    // Half of the cores are left to the runs on the other state.
    let at_once = (cores() / 2).clamp(1, MAX_RUNS_AT_ONCE);
    let join = async |mut all: Files, mut more: Files| {
        all.append(&mut more);
        all
    };
    stream::iter(runs).buffer_unordered(at_once).fold(Files::new(), join).await
}

async fn run_one(runner: Runner<'_>, line: &CommandLine, edits: &Edits) -> Files {
    let (mut run, mut asked) = runner.run_project(&line.checker, &line.files, edits).await;
    if run.certainty <= Certainty::Incomplete {
        tracing::debug!(engine = line.checker.id, "a command line failed, so the server judges");
        return Files::new();
    }
    let unread: FxHashSet<_> = run.unread.drain(..).collect();
    asked.retain(|path| !unread.contains(path));
    let read: FxHashSet<_> = asked.iter().collect();
    run.problems.retain(|(path, _)| read.contains(path));
    run.problems.iter_mut().for_each(|(_, problem)| problem.reworded = true);
    opinion_in(runner.tree, (&line.checker.id, &[]), run, &asked).await.files
}
