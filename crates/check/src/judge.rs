//! Whoever can say what is wrong with a file: a language server, a batch checker, a fake in tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::Instant;
use warden_catalog::NoServer;
use warden_server_manager::Certainty;
use warden_workspace::Edits;

use crate::{Gap, Group, Problem};

/// Why a file is to be judged. Where there are several reasons, the first in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// It changed, or the caller named it.
    Changed,
    /// A change can reach it.
    Reached,
    /// It stands for a crate or module that a change can reach.
    Sample,
    /// The caller asked for every file.
    Survey,
    /// An earlier edit broke it, and the turn is about to end.
    Outstanding,
    /// An earlier edit broke it, and this one may have mended it.
    Standing,
}

/// A file that is to be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Due {
    /// The file, which may have been deleted.
    pub path: PathBuf,
    /// Why.
    pub cause: Cause,
    /// How many steps it is from a change: 0 for a changed file, 1 for one that names what changed.
    pub ring: u32,
    /// Some of the lines that mention what changed, counted from 0.
    pub lines: Vec<u32>,
    /// Whether the default build may leave those lines out, so that a judge has to be asked.
    pub conditional: bool,
    /// See [`warden_scope::Dependent::remote`].
    pub(crate) remote: bool,
    /// The names and modules that it uses and that are gone, where no judge would find that.
    pub(crate) dangling: Vec<String>,
    /// Whether a dependency was replaced, so that the old state cannot be made again.
    pub(crate) irreversible: bool,
    /// Whether errors of the session stood in it at the last check.
    pub had_errors: bool,
    /// The judges that have finished with it, while another has yet to.
    pub(crate) finished_by: Vec<String>,
}

impl Due {
    /// A file with no particular lines.
    pub fn new(path: PathBuf, cause: Cause, ring: u32) -> Self {
        let (lines, conditional, remote, dangling, irreversible, finished_by) = Default::default();
        let had_errors = matches!(cause, Cause::Standing | Cause::Outstanding);
        Self {
            path,
            cause,
            ring,
            lines,
            conditional,
            remote,
            dangling,
            irreversible,
            had_errors,
            finished_by,
        }
    }

    pub(crate) fn is_finished_by(&self, judge: &str) -> bool {
        self.finished_by.iter().any(|id| id == judge)
    }
}

/// What a judge is asked.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// The files, the nearest first.
    pub due: &'a [Due],
    /// The unchecked changes that can bear on them.
    pub edits: &'a Edits,
    /// When to answer with what there is.
    pub deadline: Instant,
}

/// What a judge says of one file.
#[derive(Clone, Debug)]
pub struct FileOpinion {
    /// The root of the unit in which it was judged.
    pub unit: PathBuf,
    /// Its errors.
    pub errors: Vec<Problem>,
    /// Its warnings.
    pub warnings: Vec<Problem>,
    /// The text that their positions are in.
    pub text: Arc<str>,
    /// Whether the judge finished with it. If not, its errors are shown but not remembered.
    pub finished: bool,
}

/// A judge's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Opinion {
    /// The id of whoever answered.
    pub judge: String,
    /// The files that it came to.
    pub files: BTreeMap<PathBuf, FileOpinion>,
    /// The roots of the units that it was asked about.
    pub units: Vec<PathBuf>,
    /// Whether it finished all of those units, so that a file which is not listed is clean.
    pub whole: bool,
    /// Whether it only adds to another judge. It may pass over files without saying which, so its
    /// being `whole` does not show that a unit was covered.
    pub adds_only: bool,
    /// How sure it is. `Skipped` is for a judge that could not run and is not missed.
    pub certainty: Certainty,
    /// Whether it could not be started, so that another may stand in.
    pub failed_to_start: bool,
    /// The asked files that its build does not come to. Asking again would not change that.
    pub unread: Vec<PathBuf>,
    /// The codes of errors that it reports once, in whichever file it first comes to their cause.
    pub wandering_codes: Vec<String>,
    /// What else it cannot tell.
    pub gaps: Vec<Gap>,
}

impl Opinion {
    /// Nothing yet, and so incomplete.
    pub fn new(judge: &str, units: Vec<PathBuf>) -> Self {
        Self {
            judge: judge.to_owned(),
            files: BTreeMap::new(),
            units,
            whole: false,
            adds_only: false,
            certainty: Certainty::Incomplete,
            failed_to_start: false,
            unread: Vec::new(),
            wandering_codes: Vec::new(),
            gaps: Vec::new(),
        }
    }

    /// Whether it shows that every file of its units was read, but for those in `unread`.
    pub(crate) fn covers_units(&self) -> bool {
        self.whole && !self.adds_only
    }
}

/// How much a judge takes on at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// Its time grows with the number of files, so a long list can be given to it in parts.
    Files,
    /// It judges whole units, and quickly once it is warm.
    Units,
    /// It judges all its files in one long run, which a hook leaves to the sweep.
    Batch,
}

/// One server or checker, for the length of one check. It is dropped as soon as it has been heard,
/// which lets the next one take its place where they outnumber the cap on servers.
pub trait Judge: Send + Sync {
    /// Its id, and the roots of the units that it was chosen for.
    fn seat(&self) -> (&str, &[PathBuf]);

    /// Whether a change to this file can alter its opinion.
    fn sees(&self, path: &Path) -> bool;

    /// Whether it judges the files on disk, so that its baseline is best taken before an edit.
    fn reads_disk(&self) -> bool;

    /// How much it takes on at once.
    fn stride(&self) -> Stride {
        Stride::Units
    }

    /// Judges the files as they are.
    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion>;

    /// Judges the files as they were before the edits, or gives `None` where it cannot.
    fn judge_before<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>>;

    /// Judges the files before any edit, as far as that is cheap enough to do on a guess.
    fn judge_ahead<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        match self.stride() {
            Stride::Files => self.judge(question).map(Some).boxed(),
            Stride::Units | Stride::Batch => Box::pin(std::future::ready(None)),
        }
    }

    /// What its engine's command line finds in the files, as they are and as they were before the
    /// edits. Both are empty unless it has one that works in several threads.
    fn by_command_line<'a>(
        &'a self,
        _: Question<'a>,
    ) -> BoxFuture<'a, [BTreeMap<PathBuf, FileOpinion>; 2]> {
        Box::pin(std::future::ready(Default::default()))
    }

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

/// The judges that are to be had.
pub trait Panel: Sync {
    /// The files that can refer to this one, or `None` where it stands alone.
    fn group_of(&self, path: &Path) -> Option<Group>;

    /// The files of the project that this file configures.
    fn configured_by(&self, project_file: &Path) -> Vec<PathBuf>;

    /// Gives files to their servers, and says why the others have none.
    fn servers(&self, due: &[Due]) -> (Vec<Assignment<'_>>, Vec<(PathBuf, NoServer)>);

    /// Gives files that have no server to local checkers, as far as there are any.
    fn checkers(&self, due: &[Due]) -> Vec<Assignment<'_>>;

    /// Starts the servers of these files, and does not wait for them.
    fn start<'a>(&'a self, files: &'a [PathBuf]) -> BoxFuture<'a, ()>;

    /// Tells the running servers of these files that they changed, so that they work on that
    /// while the dependents are being found.
    fn wake<'a>(&'a self, files: &'a [PathBuf]) -> BoxFuture<'a, ()>;
}
