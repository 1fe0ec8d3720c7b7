//! A language server as a judge.

mod opinion;
mod other_tree;
mod quick_fix;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use tokio::time::Instant;
use warden_catalog::{Dependents, Launch};
use warden_check::{Basis, Cause, Due, Gap, Judge, Opinion, Problem, Question, Role, Side, View};
use warden_files::Stamp;
use warden_lsp_proto::Encoding;
use warden_server_manager::{Error, Focus, Judgement, Server};
use warden_workspace::{Content, digest};

pub use self::opinion::gaps_of;
pub(crate) use self::opinion::qualify;
use self::opinion::{Subject, opinion_of};
pub(crate) use self::other_tree::leaves_checkout;
use crate::judges::with_reserve;
use crate::{Judges, Purpose, Route, cannot_start, lock};

/// At most this many changed files that git ignores are given to a server as text.
const MAX_OPENED_INPUTS: usize = 100;

pub(crate) struct ServerJudge<'a> {
    judges: &'a Judges,
    route: Route,
    units: Vec<PathBuf>,
    key: u64,
    /// Held from the first question on, so that it keeps its place in the pool.
    server: Mutex<Option<Arc<Server>>>,
}

impl Judges {
    /// What a server has said of a route's files outside a check, with the key of that judge.
    pub fn opinion_of(
        &self,
        route: &Route,
        launch: &Launch,
        heard: (Judgement, Encoding),
        view: &View,
    ) -> (u64, Opinion) {
        let units: Vec<_> = route.units.iter().map(|unit| unit.root.clone()).collect();
        let subject =
            Subject { units: &units, asked: &route.files, due: &[], view, encoding: heard.1 };
        (key_of(self, &route.launch, &units), opinion_of(self, launch, heard.0, subject))
    }
}

/// It is the same in the worktrees whose servers would answer alike. A server that judges whole
/// units speaks for those that it has loaded.
fn key_of(judges: &Judges, launch: &Launch, units: &[PathBuf]) -> u64 {
    let units = units.iter().filter(|_| launch.behaviour.dependents == Dependents::Workspace);
    let units =
        BTreeSet::from_iter(units.map(|it| it.strip_prefix(&launch.workspace).unwrap_or(it)));
    let programs = Vec::from_iter(
        launch.outside_settings.iter().chain([&launch.program]).map(|it| Stamp::of(it)),
    );
    let borrower = (!judges.borrowed().is_empty()).then_some(&launch.workspace);
    let trust = judges.catalog.is_trusted();
    digest((launch.shared().settings_in_any_checkout(), programs, units, borrower, trust))
}

impl<'a> ServerJudge<'a> {
    pub(crate) fn new(judges: &'a Judges, route: Route) -> Self {
        let units = Vec::from_iter(route.units.iter().map(|unit| unit.root.clone()));
        let key = key_of(judges, &route.launch, &units);
        Self { judges, route, units, key, server: Mutex::default() }
    }

    fn launch(&self) -> &Launch {
        &self.route.launch
    }

    fn judges_whole_units(&self) -> bool {
        self.launch().behaviour.dependents == Dependents::Workspace
    }

    /// A server that judges whole units is asked only about the files that it might pass over,
    /// and about one file of each unit, which makes it load that.
    fn to_ask(&self, Question { due, basis, side, .. }: Question<'_>) -> Vec<PathBuf> {
        if !self.judges_whole_units() || side == Side::Without {
            return due.iter().map(|due| due.path.clone()).collect();
        }
        let unit = |due: &Due| self.judges.primary(&due.path).ok().map(|it| it.root.clone());
        let last = if basis == Basis::Whole { Cause::Standing } else { Cause::Changed };
        let (mut asked, others): (Vec<_>, Vec<_>) =
            due.iter().partition(|due| due.cause <= last || due.conditional);
        let mut loaded: HashSet<_> =
            asked.iter().filter(|due| !due.conditional).map(|due| unit(due)).collect();
        asked.extend(others.into_iter().filter(|due| loaded.insert(unit(due))));
        asked.into_iter().map(|due| due.path.clone()).collect()
    }

    async fn server(&self, deadline: Instant) -> Result<Arc<Server>, Error> {
        let held = lock(&self.server).clone();
        let server = match held {
            Some(server) => server,
            None => Arc::new(self.judges.server_by(&self.route, deadline).await?),
        };
        Ok(Arc::clone(lock(&self.server).insert(server)))
    }

    async fn ask(&self, question: Question<'_>) -> Result<Opinion, Error> {
        let Question { due, view, deadline, .. } = question;
        // A second cold build of the other tree would only slow down the one that runs ahead.
        if (question.side, self.judges.purpose) == (Side::Without, Purpose::LateVerdict)
            && self.reads_disk()
            && self.judges.catalog.judges_ahead()
        {
            return Ok(Opinion::new(&self.launch().id));
        }
        let (server, files) = (self.server(deadline).await?, self.to_ask(question));
        let (launch, encoding) = (Arc::clone(server.launch()), server.encoding());
        let (judgement, is_inexact) = match question.side {
            Side::Now => (self.judge_now(&server, &files, question).await?, false),
            Side::Without => self.judge_other_tree(server, &files, question).await?,
        };
        let subject = Subject { units: &self.units, asked: &files, due, view, encoding };
        let mut opinion = opinion_of(self.judges, &launch, judgement, subject);
        opinion.is_inexact = is_inexact;
        Ok(opinion)
    }

    async fn judge_now(
        &self,
        server: &Server,
        files: &[PathBuf],
        question: Question<'_>,
    ) -> Result<Judgement, Error> {
        let Question { due, view, deadline, .. } = question;
        // Events about generated code reach most servers late, or not at all.
        let is_input =
            |path: &PathBuf| self.launch().reads(path) && !path.with_extension("d.ts").is_file();
        let mut inputs = Vec::new();
        for (path, _) in view
            .edits
            .iter()
            .filter(|(path, it)| it.ignored && is_input(path))
            .take(MAX_OPENED_INPUTS)
        {
            inputs.push(server.open(path, deadline).await);
        }
        let is_new = |due: &&Due| {
            due.cause == Cause::Changed
                && view.edits.get(&due.path).is_some_and(|it| it.old == Content::Absent)
        };
        let new = Vec::from_iter(due.iter().filter(is_new).map(|due| due.path.clone()));
        server.notice_new_files(&new, deadline).await?;
        // Only a long list needs time kept back for the other tree.
        let is_short =
            self.judges_whole_units() || due.iter().all(|due| due.cause == Cause::Changed);
        let deadline = if is_short { deadline } else { with_reserve(deadline) };
        let mut judgement = server.diagnose(files, deadline).await?;
        let by = |causes: &'static [Cause]| {
            due.iter().filter(|it| causes.contains(&it.cause)).map(|it| &*it.path)
        };
        let focus = Focus {
            touched: by(&[Cause::Changed, Cause::Standing]).collect(),
            reached: by(&[Cause::Predicted]).chain(view.edits.keys().map(|it| &**it)).collect(),
        };
        server.look_again(&mut judgement, &focus, deadline).await?;
        Ok(judgement)
    }
}

impl Judge for ServerJudge<'_> {
    fn key(&self) -> u64 {
        self.key
    }

    fn role(&self) -> Role {
        if self.launch().linter { Role::Linter } else { Role::Full }
    }

    fn reads_disk(&self) -> bool {
        self.launch().behaviour.finality.reads_disk()
    }

    fn is_configured(&self) -> bool {
        false
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        let failed = |error| {
            let mut opinion = Opinion::new(&self.launch().id);
            opinion.failed_to_start = cannot_start(&error);
            opinion.gaps.push(match error {
                Error::Queued { server, lack } => {
                    Gap::Queued { judge: server, lack: lack.to_string() }
                }
                error => Gap::ServerFailed(error.to_string()),
            });
            opinion
        };
        let ask = move |question| async move { self.ask(question).await.unwrap_or_else(failed) };
        Box::pin(async move {
            // What runs ahead may wait long for room that a hook would get at once.
            if self.judges.purpose == Purpose::Ahead
                && let Err(error) = self.server(question.deadline).await
            {
                return failed(error);
            }
            let root = self.launch().shared_root.as_ref().unwrap_or(&self.launch().root);
            self.judges.paced((&self.launch().id, root), question, ask).await
        })
    }

    fn quick_fix<'a>(
        &'a self,
        path: &'a Path,
        error: &'a Problem,
    ) -> BoxFuture<'a, Option<String>> {
        let server = lock(&self.server).clone();
        Box::pin(async move { quick_fix::find(&*server?, path, error, self.judges.deadline).await })
    }
}
