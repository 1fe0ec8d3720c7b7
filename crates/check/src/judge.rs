//! Whoever can say what is wrong with a file: a language server, a build, a fake in tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use warden_catalog::{NoServer, TestSuite, rebased};
use warden_files::read_source;
use warden_workspace::Content;

use crate::{Basis, Gap, Group, Problem, Side, TestGap, TestOpinion, View};

/// Why a file is to be read. Where there are several reasons, the first in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// It changed, or the caller named it.
    Changed,
    /// Its text mentions what changed.
    Predicted,
    /// Errors of the session stood in it.
    Standing,
    /// It is in a unit that a change can reach.
    InUnit,
}

/// A file that is to be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Due {
    /// The file, which may have been deleted.
    pub path: PathBuf,
    /// Why.
    pub cause: Cause,
    /// Some of the lines that mention what changed, counted from 0.
    pub lines: Vec<u32>,
    /// Whether the build may read the file and yet leave out the lines that matter.
    pub conditional: bool,
}

impl Due {
    /// A file with no particular lines.
    pub fn new(path: PathBuf, cause: Cause) -> Self {
        Self { path, cause, lines: Vec::new(), conditional: false }
    }
}

/// What a judge is asked.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// The files, the nearest first.
    pub due: &'a [Due],
    /// The two trees.
    pub view: &'a Arc<View>,
    /// Which of them to judge.
    pub side: Side,
    /// For the last word, an answer about the other tree must be exact. For the first it may be quick.
    pub basis: Basis,
    /// When to answer with what there is.
    pub deadline: Instant,
}

impl Question<'_> {
    /// A file's text in the tree that is asked about. The disk has only that of [`Side::Now`].
    pub fn text(&self, path: &Path) -> Option<Arc<str>> {
        let edit = self.view.edits.get(path);
        match edit.map(|it| if self.side == Side::Now { &it.new } else { &it.old }) {
            None | Some(Content::Unknown | Content::Link(_)) => read_source(path).ok(),
            Some(content) => content.text(),
        }
    }
}

/// A judge's answer about one tree, by the checkout's paths. An asked file that is neither read nor
/// unread is one that it did not finish with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Opinion {
    /// The id of whoever answered.
    pub judge: String,
    /// The errors and warnings, in the asked files and in any others.
    pub problems: BTreeMap<PathBuf, Vec<Problem>>,
    /// The asked files whose problems are all listed.
    pub read: FxHashSet<PathBuf>,
    /// The asked files that it does not come to. Asking again would not change that.
    pub unread: FxHashSet<PathBuf>,
    /// The read files in which the lines that matter are switched off.
    #[serde(skip)]
    pub inactive: Vec<PathBuf>,
    /// The read files whose imports fail only because the project is not trusted.
    pub untrusted: Vec<PathBuf>,
    /// Whether a file that is not listed has no problem, whether it was asked about or not.
    pub is_whole: bool,
    /// Whether it is of a judge whose word is enough for a file.
    pub(crate) is_full: bool,
    /// Whether it stopped at errors, such as of syntax, behind which there may be others.
    pub is_stopped: bool,
    /// Whether it gave no sign of having finished, and only stayed quiet.
    pub is_settled: bool,
    /// Whether it saw some of the session's changes in the tree that should have none.
    #[serde(skip)]
    pub is_inexact: bool,
    /// Whether an error that the session has mended can have hidden some of these.
    #[serde(skip)]
    pub(crate) is_unmasked: bool,
    /// Whether it could not be started, so that another may stand in.
    #[serde(skip)]
    pub failed_to_start: bool,
    /// What went wrong.
    #[serde(skip)]
    pub gaps: Vec<Gap>,
    /// What the reader should know, though it makes the answer no less sure.
    #[serde(skip)]
    pub notes: Vec<Gap>,
}

impl Opinion {
    /// Nothing read yet.
    pub fn new(judge: &str) -> Self {
        Self { judge: judge.to_owned(), ..Self::default() }
    }

    /// Notes that a file has been read, and has these problems.
    pub fn add(&mut self, path: &Path, problems: impl IntoIterator<Item = Problem>) {
        self.read.insert(path.to_owned());
        for problem in problems {
            self.problems.entry(path.to_owned()).or_default().push(problem);
        }
    }

    /// The same opinion of the same tree in another checkout.
    #[must_use]
    pub fn moved(mut self, from: &Path, to: &Path) -> Self {
        if from == to {
            return self;
        }
        let moved = |path: PathBuf| rebased(&path, from, to).unwrap_or(path);
        let [old, new] = [from, to].map(|it| it.join("").to_string_lossy().into_owned());
        let problems = self.problems.values_mut().flatten();
        problems.for_each(|it| it.message = it.message.replace(&old, &new));
        for note in &mut self.notes {
            if let Gap::Hidden { files, .. } = note {
                *files = files.drain(..).map(moved).collect();
            }
        }
        Self {
            problems: self.problems.into_iter().map(|(path, all)| (moved(path), all)).collect(),
            read: self.read.into_iter().map(moved).collect(),
            unread: self.unread.into_iter().map(moved).collect(),
            untrusted: self.untrusted.into_iter().map(moved).collect(),
            ..self
        }
    }

    /// Whether it has read a file, or said that it does not come to it.
    pub fn has_answered(&self, path: &Path) -> bool {
        self.read.contains(path) || self.unread.contains(path)
    }

    /// Adds a later answer about the same tree.
    pub(crate) fn absorb(&mut self, later: Self) {
        self.problems.retain(|path, _| !later.has_answered(path));
        self.problems.extend(later.problems);
        self.read.extend(later.read);
        self.unread.extend(later.unread);
        self.untrusted.retain(|path| !later.untrusted.contains(path));
        self.untrusted.extend(later.untrusted);
        self.is_settled |= later.is_settled;
        self.is_whole |= later.is_whole;
        self.is_full |= later.is_full;
        (self.judge, self.is_stopped, self.is_inexact) =
            (later.judge, later.is_stopped, later.is_inexact);
        (self.inactive, self.failed_to_start) = (later.inactive, later.failed_to_start);
        (self.gaps, self.notes) = (later.gaps, later.notes);
    }
}

/// What a judge's word is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A file that it has read needs no other judge.
    Full,
    /// It only adds errors, as a check of syntax does.
    Extra,
    /// It only adds errors, which are told at the end.
    Linter,
    /// It only adds errors, and those count only on lines that the session did not write.
    LooseTypes,
}

/// One server or checker, for the length of one check. It is dropped as soon as it has been heard,
/// which lets the next one take its place where they outnumber the cap on servers.
pub trait Judge: Send + Sync {
    /// Stands for its program, settings and project. Its results are kept under this.
    fn key(&self) -> u64;

    /// What its word is worth.
    fn role(&self) -> Role {
        Role::Full
    }

    /// Whether asking about the other tree means a whole build there.
    fn reads_disk(&self) -> bool {
        false
    }

    /// Whether the project is set up for it. Its errors then count even where a framework makes the
    /// code right, since they would fail the project's CI.
    fn is_configured(&self) -> bool {
        true
    }

    /// Whether it leaves cores idle, on which it could judge the other tree meanwhile.
    fn is_single_threaded(&self) -> bool {
        false
    }

    /// Judges one of the two trees.
    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion>;

    /// The title of its fix for an error that it has just found, where it has one at hand.
    fn quick_fix<'a>(&'a self, _: &'a Path, _: &'a Problem) -> BoxFuture<'a, Option<String>> {
        Box::pin(std::future::ready(None))
    }
}

/// A judge, and the files that go to it.
pub struct Assignment<'a> {
    /// The judge.
    pub judge: Box<dyn Judge + 'a>,
    /// Its files, in the order given.
    pub due: Vec<Due>,
}

/// The kinds of judge, in the order in which they get the files that nobody has read yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// The project's own build, and its linters.
    Builds,
    /// In their place for the first word: the builds of the files that would mislead a server.
    NeededBuilds {
        /// Whether to leave out the slow ones, since the last word follows.
        is_hurried: bool,
    },
    /// The command line of a server's engine, where the list is long.
    Engines,
    /// The language servers.
    Servers,
    /// Local checkers, for files without a server.
    StandIns,
}

/// The judges that are to be had.
pub trait Panel: Sync {
    /// The files that can refer to this one, or `None` where it stands alone.
    fn group_of(&self, path: &Path) -> Option<Group>;

    /// The files of the project that this file configures.
    fn configured_by(&self, project_file: &Path) -> Vec<PathBuf>;

    /// Gives files to the judges of one round, as far as there are any.
    fn assign(&self, round: Round, due: &[Due], view: &View) -> Vec<Assignment<'_>>;

    /// Why a file has no server, if it has none.
    fn no_server(&self, path: &Path) -> Option<NoServer>;

    /// Why a server would judge this file against another checkout's packages, or against none.
    fn why_misled(&self, _: &Path) -> Option<&'static str> {
        None
    }

    /// Runs some tests on one of the two trees.
    fn test<'a>(
        &'a self,
        suite: &'a TestSuite,
        _: &'a Arc<View>,
        _: Side,
        _deadline: Instant,
    ) -> BoxFuture<'a, TestOpinion> {
        let gaps = vec![TestGap::Missing(suite.id())];
        Box::pin(std::future::ready(TestOpinion { gaps, ..TestOpinion::default() }))
    }

    /// Lets a running server work on these changed files while their dependents are being found.
    fn wake<'a>(&'a self, files: &'a [PathBuf]) -> BoxFuture<'a, ()>;
}
