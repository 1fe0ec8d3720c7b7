//! A checker, a linter or a compiler as a judge. It reads the disk, so the other tree is a copy.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use regex::Regex;
use tokio::time::Instant;
use warden_catalog::{
    CheckerRole, CompileDatabase, Language, Launch, NoServer, NotRun, ProjectChecker,
};
use warden_check::{Gap, Judge, Opinion, Question, Role, Side, View};
use warden_files::Stamp;
use warden_lsp_proto::Severity;
use warden_server_manager::{Manager, Ticket};
use warden_workspace::{TreeCopy, digest};

use crate::built_aside::Aside;
use crate::local::{End, Place, Run};
use crate::problems::problem;
use crate::runner::{CopySlot, Order};
use crate::{Checkers, Judges, server};

/// A build that nobody waits for any more ends after this.
const TIME_LIMIT: Duration = Duration::from_secs(1_200);

/// What is run.
#[derive(Clone, Debug)]
pub(crate) enum Program {
    /// One that the project is set up for, with the server that shares its limits.
    Project {
        checker: Arc<ProjectChecker>,
        aside: Option<Arc<Aside>>,
        launch: Option<Arc<Launch>>,
        /// Where its packages are another checkout's, a digest of their state.
        borrowed: Option<u64>,
    },
    /// A server's command line. Where it fails, the server judges.
    Engine(Arc<ProjectChecker>, Arc<Launch>),
    /// A local checker. Where it stands in for a server, with why there is none.
    Local(Arc<Checkers>, Option<Option<NoServer>>),
    Database(Arc<CompileDatabase>),
}

pub(crate) struct BuildJudge<'a> {
    judges: &'a Judges,
    program: Program,
    key: u64,
}

impl<'a> BuildJudge<'a> {
    pub(crate) fn new(judges: &'a Judges, program: Program) -> Self {
        let place =
            |path: &Path| path.strip_prefix(judges.shared.root()).unwrap_or(path).to_owned();
        let trust = judges.catalog.is_trusted();
        let key = match &program {
            Program::Project { checker, .. } | Program::Engine(checker, _) => {
                let aside = program
                    .aside()
                    .map(|it| Vec::from_iter(it.packages.iter().map(|it| place(&it.config))));
                digest((
                    &checker.id,
                    place(&checker.root),
                    checker.settings(),
                    aside,
                    program.borrowed(),
                    trust,
                ))
            }
            Program::Local(checkers, _) => {
                digest((checkers.settings(), place(checkers.project().unwrap_or(checkers.file()))))
            }
            Program::Database(database) => digest((&database.path, Stamp::of(&database.path))),
        };
        Self { judges, program, key: digest((key, judges.catalog.environment().wrapper())) }
    }

    async fn ask(&self, Question { due, view, side, deadline, .. }: Question<'_>) -> Opinion {
        let (runner, id) = (&self.judges.shared.runner, self.program.id());
        if let Program::Project { checker, .. } = &self.program
            && let Err(reason) = &checker.program
        {
            return not_run(checker, reason);
        }
        // Errors that the checker found in stale output would overrule the server, which may read the sources.
        if let Program::Project { aside: Some(aside), .. } = &self.program
            && !aside.gaps.is_empty()
        {
            let mut opinion = Opinion::new(id);
            opinion.gaps.clone_from(&aside.gaps);
            return opinion;
        }
        let copy = match (side, self.program.aside().is_some()) {
            (Side::Now, false) => self.program.borrowed().map(|_| "furnished"),
            (Side::Now, true) => Some("built"),
            (Side::Without, false) => Some("without"),
            (Side::Without, true) => Some("built-without"),
        };
        let job = |ticket| Job {
            program: self.program.clone(),
            files: due.iter().map(|due| due.path.clone()).collect(),
            view: Arc::clone(view),
            side,
            copy: copy.map(|name| runner.copy(name)),
            state: self.judges.catalog.folders().state.clone(),
            manager: self.judges.manager().clone(),
            ticket,
        };
        let root = self.judges.shared.root();
        let files = due.iter().map(|it| it.path.strip_prefix(root).unwrap_or(&it.path).to_owned());
        let order = Order {
            judge: self.key,
            side,
            tree: view.id(side),
            surroundings: view.surroundings(),
            files: files.collect(),
        };
        let outcome =
            runner.run(order, self.judges.purpose.priority(), |it| job(it).run(), deadline);
        let mut opinion = outcome.await.unwrap_or_else(|lack| {
            let (mut opinion, judge) = (Opinion::new(id), id.to_owned());
            opinion.gaps.push(match lack {
                Some(lack) => Gap::Queued { judge, lack: lack.to_string() },
                None => Gap::Unfinished { judge, files: Vec::new(), trouble: None },
            });
            opinion
        });
        if let Program::Local(checkers, Some(reason)) = &self.program {
            let (judge, whole, reason) =
                (id.to_owned(), checkers.project().is_some(), reason.clone());
            opinion.notes.push(Gap::CheckerOnly { judge, whole, reason });
        }
        opinion
    }
}

impl Judge for BuildJudge<'_> {
    fn key(&self) -> u64 {
        self.key
    }

    fn role(&self) -> Role {
        match &self.program {
            Program::Project { checker, .. } => match checker.role() {
                CheckerRole::Build if checker.program.is_ok() => Role::Full,
                CheckerRole::Build | CheckerRole::Extra => Role::Extra,
                CheckerRole::Linter => Role::Linter,
                CheckerRole::LooseTypes => Role::LooseTypes,
            },
            Program::Local(checkers, _) if checkers.is_syntax_only() => Role::Extra,
            _ => Role::Full,
        }
    }

    fn reads_disk(&self) -> bool {
        true
    }

    fn is_configured(&self) -> bool {
        !matches!(self.program, Program::Engine(..))
    }

    fn is_single_threaded(&self) -> bool {
        self.role() == Role::Full && self.program.checker().is_some_and(|it| !it.is_threaded())
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        let folder = match &self.program {
            Program::Project { checker, .. } | Program::Engine(checker, _) => &checker.root,
            Program::Local(checkers, _) => checkers.project().unwrap_or(self.judges.shared.root()),
            Program::Database(database) => &database.path,
        };
        Box::pin(self.judges.paced((self.program.id(), folder), question, |it| self.ask(it)))
    }
}

fn not_run(checker: &ProjectChecker, reason: &NotRun) -> Opinion {
    let is_loose = checker.role() == CheckerRole::LooseTypes;
    let outcome = match reason {
        NotRun::Missing(hint) if is_loose => {
            format!("files were checked for syntax only, since there is no `tsc`. {hint}")
        }
        NotRun::Missing(hint) => format!("is configured, but not installed. {hint}"),
        _ => "is configured, but is not run until you run `lsp-warden trust`.".to_owned(),
    };
    let mut opinion = Opinion::new(&checker.id);
    let gap =
        Gap::CheckerUnusable { judge: checker.id.clone(), outcome: outcome.trim_end().to_owned() };
    if is_loose { &mut opinion.gaps } else { &mut opinion.notes }.push(gap);
    opinion
}

impl Program {
    fn id(&self) -> &str {
        match self {
            Self::Project { checker, .. } | Self::Engine(checker, _) => &checker.id,
            Self::Local(checkers, _) => checkers.id(),
            Self::Database(_) => "cc",
        }
    }

    pub(crate) fn checker(&self) -> Option<&ProjectChecker> {
        match self {
            Self::Project { checker, .. } | Self::Engine(checker, _) => Some(checker),
            _ => None,
        }
    }

    fn borrowed(&self) -> Option<u64> {
        if let Self::Project { borrowed, .. } = self { *borrowed } else { None }
    }

    fn aside(&self) -> Option<&Aside> {
        match self {
            Self::Project { aside, .. } => aside.as_deref().filter(|it| !it.packages.is_empty()),
            _ => None,
        }
    }
}

/// One run of a program on one tree.
struct Job {
    program: Program,
    files: Vec<PathBuf>,
    view: Arc<View>,
    side: Side,
    copy: Option<CopySlot>,
    state: PathBuf,
    manager: Manager,
    ticket: Ticket,
}

impl Job {
    async fn run(self) -> Opinion {
        let outcome = match self.side {
            // No edit changes the other tree.
            Side::Without => self.judge().await,
            Side::Now => tokio::select! {
                outcome = self.judge() => outcome,
                () = self.view.outdated() => Err(Gap::KeptChanging),
            },
        };
        let is_current = self.side == Side::Without || self.view.is_current().await;
        outcome.and_then(|it| is_current.then_some(it).ok_or(Gap::KeptChanging)).unwrap_or_else(
            |gap| {
                let mut opinion = Opinion::new(self.program.id());
                opinion.gaps.push(gap);
                opinion
            },
        )
    }

    async fn judge(&self) -> Result<Opinion, Gap> {
        let (view, deadline) = (&self.view, Instant::now() + TIME_LIMIT);
        let place = Place {
            root: view.inventory.root(),
            tree: None,
            deadline,
            manager: &self.manager,
            ticket: &self.ticket,
        };
        let aside = self.program.aside();
        let id = digest((view.id(self.side), aside.map(|it| &it.packages)));
        let prepared = async |tree: &TreeCopy| match aside {
            Some(aside) => aside.build(Place { tree: Some(tree), ..place }).await,
            None => Ok(()),
        };
        let tree = match &self.copy {
            Some(copy) => Some(
                copy.lay_out((view, self.side, id), self.state.clone(), prepared, deadline).await,
            ),
            None => None,
        };
        let failed = |error| Gap::CheckerFailed {
            judge: self.program.id().to_owned(),
            outcome: format!("got no copy of the checkout: {error}."),
        };
        let tree = tree.transpose().map_err(failed)?;
        let place = Place { tree: tree.as_deref(), ..place };
        let mut run = match &self.program {
            Program::Project { checker, .. } | Program::Engine(checker, _) => {
                place.run_project(checker, &self.files, &view.edits).await
            }
            Program::Local(checkers, _) => checkers.run_in(place, &self.files).await,
            Program::Database(database) => place.run_database(database, &self.files).await,
        };
        place.recount_lines(&mut run);
        Ok(self.opinion_of(run))
    }

    fn opinion_of(&self, mut run: Run) -> Opinion {
        let (view, checker, id) = (&self.view, self.program.checker(), self.program.id());
        if let End::Failed(said) = &run.end
            && let Some(cause) = self.cause_of(said)
        {
            let mut error = problem("", 1, 1, Severity::Error, &format!("{id} {said}"));
            (error.code, error.source) = (Some("failed".to_owned()), Some(id.to_owned()));
            (run.problems, run.end) = (vec![(cause, error)], End::Stopped);
        }
        if matches!(self.program, Program::Engine(..))
            && !matches!(run.end, End::Done | End::Cut(_))
        {
            return Opinion::new(id);
        }
        let mut opinion = run.into_opinion(id, &self.files);
        // An error in another project's source is left to that project, whose options hold there.
        let (read, unread) = (&opinion.read, &opinion.unread);
        let is_elsewhere = |path: &PathBuf| {
            checker.is_some_and(|it| it.judges(path))
                && view.inventory.owns(path)
                && !read.contains(path)
                && !unread.contains(path)
        };
        opinion.problems.retain(|path, _| !is_elsewhere(path));
        opinion.is_whole &= checker.is_none();
        opinion.is_inexact = self.side == Side::Without && server::leaves_checkout(view);
        match &self.program {
            Program::Project { checker, .. } if checker.role() == CheckerRole::LooseTypes => {
                keep_counted(&mut opinion, checker.counted_codes().unwrap_or_default())
            }
            Program::Project { launch: Some(launch), .. } | Program::Engine(_, launch) => {
                server::qualify(launch, &mut opinion, &view.edits)
            }
            _ => {}
        }
        opinion
    }

    /// The changed file that a failure with no error may be due to: one that it names, or a setting.
    /// With only sources changed, it is the program that is at fault.
    fn cause_of(&self, said: &str) -> Option<PathBuf> {
        let is_named = |path: &&PathBuf| {
            path.file_name().and_then(|it| it.to_str()).is_some_and(|it| said.contains(it))
        };
        let is_setting = |path: &&PathBuf| {
            let language = Language::of_name(path).filter(|_| self.program.checker().is_none());
            language.is_some_and(|it| it.ecosystem().is_build_script(path))
                || self.program.checker().is_some_and(|it| it.is_configured_by(path))
                || self.view.is_setting(path)
        };
        let changed =
            || self.view.edits.iter().filter(|(_, edit)| !edit.ignored).map(|(path, _)| path);
        let is_input = |path: &&PathBuf| !self.files.contains(path);
        changed().filter(is_named).find(is_input).or_else(|| changed().find(is_setting)).cloned()
    }
}

/// Loose code has many errors that do no harm. Only those with these codes count.
fn keep_counted(opinion: &mut Opinion, codes: &str) {
    if std::mem::take(&mut opinion.is_stopped) {
        let first = opinion.problems.iter().find_map(|(path, all)| Some((path, all.first()?)));
        let cause = first
            .map(|(path, it)| format!(": {}:{} {}", path.display(), it.line, it.message))
            .unwrap_or_default();
        let outcome = format!("files were checked for syntax only, since `tsc` stops{cause}");
        opinion.gaps.push(Gap::CheckerUnusable { judge: opinion.judge.clone(), outcome });
    }
    let codes = Regex::new(codes).ok();
    let counts = |code: &String| codes.as_ref().is_some_and(|it| it.is_match(code));
    opinion
        .problems
        .values_mut()
        .for_each(|all| all.retain(|it| it.code.as_ref().is_some_and(counts)));
}
