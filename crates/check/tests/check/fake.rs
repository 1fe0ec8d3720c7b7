//! A judge for a toy subset of Python, and a panel of such judges.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures_util::future::BoxFuture;
use warden_catalog::NoServer;
use warden_check::{
    Assignment, Due, FileOpinion, Group, Judge, Opinion, Panel, Problem, Question, Stride,
};
use warden_lsp_proto::Severity;
use warden_server_manager::Certainty;
use warden_workspace::{Edits, Text};

#[derive(Default)]
pub(crate) struct Fakes {
    pub(crate) root: PathBuf,
    /// Whether a second, slow judge reads every file too. It objects to the line `untyped`.
    pub(crate) with_batch: bool,
    /// Whether the judges can be given the old texts.
    pub(crate) forgetful: bool,
    /// What they add to each message, whatever the files hold.
    pub(crate) remark: &'static str,
    /// The file with which they never finish.
    pub(crate) stuck_on: Mutex<Option<&'static str>>,
    /// Each judge's id with each file that it was asked about as it is now.
    pub(crate) asked: Mutex<Vec<(&'static str, PathBuf)>>,
}

struct Fake<'a> {
    id: &'static str,
    panel: &'a Fakes,
}

impl Fake<'_> {
    /// A line `bad` is an error and `meh` a warning. It is also an error to call with another number of
    /// arguments than the `def` of that name in `prices.py` has. A line `deep` is an error that
    /// wanders: it is reported in the files that `prices.py` names, and by the command line also in
    /// those that it names in capitals.
    fn opinion(&self, due: &[Due], old: &Edits) -> Opinion {
        let read = |path: &Path| match old.get(path).map(|edit| &edit.old) {
            Some(Text::Known(text)) => text.to_string(),
            Some(_) => String::new(),
            None => std::fs::read_to_string(path).unwrap_or_default(),
        };
        let call = |line: &str| {
            let (head, arguments) = line.split_once('(')?;
            Some((head.rsplit(' ').next()?.to_owned(), arguments.matches(',').count()))
        };
        let root = &self.panel.root;
        let prices = read(&root.join("prices.py"));
        let declared: HashMap<_, _> =
            prices.lines().filter(|it| it.starts_with("def ")).filter_map(call).collect();
        let mut opinion = Opinion::new(self.id, vec![root.clone()]);
        opinion.certainty = Certainty::Final;
        opinion.wandering_codes = vec!["deep".to_owned()];
        for path in due.iter().map(|due| &due.path) {
            let (text, name) =
                (read(path), path.strip_prefix(root).expect("inside").to_string_lossy());
            let finished =
                self.panel.stuck_on.lock().expect("a lock").is_none_or(|stuck| stuck != name);
            let is_error = |line: &str| match self.id {
                "batch" => line == "untyped",
                _ if line == "deep" => {
                    prices.contains(&*name)
                        || (self.id == "command line" && prices.contains(&name.to_uppercase()))
                }
                _ => {
                    line == "bad"
                        || call(line).is_some_and(|(name, commas)| {
                            declared.get(&name).is_some_and(|it| *it != commas)
                        })
                }
            };
            let found = |severity, wanted: &dyn Fn(&str) -> bool| {
                let lines = text.lines().zip(1..).filter(|(line, _)| wanted(line));
                lines
                    .map(|(line, at)| {
                        let wanted = call(line).and_then(|(name, _)| declared.get(&name));
                        let message = format!("{line} {wanted:?}{}", self.panel.remark);
                        let mut problem = Problem::new(&name, at, 1, severity, message);
                        problem.code = (line == "deep").then(|| line.to_owned());
                        problem
                    })
                    .collect()
            };
            let errors = found(Severity::Error, &is_error);
            let warnings = found(Severity::Warning, &|line| line == "meh");
            opinion.files.insert(
                path.clone(),
                FileOpinion { unit: root.clone(), errors, warnings, text: text.into(), finished },
            );
            if !finished {
                opinion.certainty = Certainty::Incomplete;
            }
        }
        opinion
    }
}

impl Judge for Fake<'_> {
    fn seat(&self) -> (&str, &[PathBuf]) {
        (self.id, std::slice::from_ref(&self.panel.root))
    }

    fn sees(&self, _: &Path) -> bool {
        true
    }

    fn reads_disk(&self) -> bool {
        false
    }

    fn stride(&self) -> Stride {
        if self.id == "batch" { Stride::Batch } else { Stride::Files }
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        let files = question.due.iter().map(|due| (self.id, due.path.clone()));
        self.panel.asked.lock().expect("a lock").extend(files);
        Box::pin(async move { self.opinion(question.due, &Edits::new()) })
    }

    fn judge_before<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        Box::pin(async move {
            (!self.panel.forgetful).then(|| self.opinion(question.due, question.edits))
        })
    }

    fn by_command_line<'a>(
        &'a self,
        question: Question<'a>,
    ) -> BoxFuture<'a, [BTreeMap<PathBuf, FileOpinion>; 2]> {
        let other = Fake { id: "command line", ..*self };
        let both =
            [&Edits::new(), question.edits].map(|old| other.opinion(question.due, old).files);
        Box::pin(async { both })
    }
}

impl Panel for Fakes {
    fn group_of(&self, path: &Path) -> Option<Group> {
        Group::of(path, None)
    }

    fn configured_by(&self, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn servers(&self, due: &[Due]) -> (Vec<Assignment<'_>>, Vec<(PathBuf, NoServer)>) {
        let (served, others): (Vec<_>, Vec<_>) =
            due.iter().cloned().partition(|due| due.path.extension().is_some_and(|it| it == "py"));
        let ids = ["server"].into_iter().chain(self.with_batch.then_some("batch"));
        let assign =
            |id| Assignment { judge: Box::new(Fake { id, panel: self }), due: served.clone() };
        let unserved =
            others.into_iter().map(|due| (due.path, NoServer::Unsupported("such".to_owned())));
        (ids.map(assign).collect(), unserved.collect())
    }

    fn checkers(&self, _: &[Due]) -> Vec<Assignment<'_>> {
        Vec::new()
    }

    fn start<'a>(&'a self, _: &'a [PathBuf]) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    fn wake<'a>(&'a self, _: &'a [PathBuf]) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}
