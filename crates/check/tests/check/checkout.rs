//! A checkout with a panel of fake judges, and the sessions that work in it.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{Catalog, Environment, Folders};
use warden_check::{Baseline, Check, Occasion, Problem, Report, Repository, Subject, TurnEnd};
use warden_files::Watches;
use warden_testkit::Sandbox;
use warden_workspace::Inventory;

use crate::fake::Fakes;

pub(crate) const PRICES: (&str, &str) = ("prices.py", "def total(count: int) -> int: ...\n");
pub(crate) const USER: &str = "from prices import total\ntotal(1)\n";
/// An edit that breaks each [`USER`] with the error `total/2`.
pub(crate) const NEW_PARAMETER: &str = "prices.py count tax,count";
/// The session under test, a neighbour, and a subagent of the first.
const SESSIONS: [(&str, Option<&str>); 3] = [("me", None), ("peer", None), ("sub", Some("me"))];

pub(crate) struct Checkout {
    pub(crate) fakes: Fakes,
    /// Whether the process is replaced after every event.
    pub(crate) is_restless: bool,
    catalog: Catalog,
    repository: Repository,
    sessions: [Baseline; 3],
    pub(crate) files: Sandbox,
}

fn process(files: &Sandbox) -> (Repository, [Baseline; 3]) {
    let watch = Watches::new(files.home().join("run")).get(files.root()).expect("a watch");
    let session = |(id, parent)| Baseline::new(files.home(), files.root(), Some(id), parent);
    (Repository::new(Inventory::new(watch, Environment::from_process())), SESSIONS.map(session))
}

/// Does things that are joined by ` && `: `git ARGS`, `!git ARGS` where that must fail, `FILE TEXT` to
/// write a file, and `FILE OLD NEW` to replace a word.
pub(crate) fn act(files: &Sandbox, actions: &str) {
    for action in actions.split(" && ") {
        match Vec::from_iter(action.split(' '))[..] {
            [git @ ("git" | "!git"), ref args @ ..] => {
                assert_eq!(files.git(args), git == "git", "{action}")
            }
            [file, text] => drop(files.write(file, format!("{text}\n"))),
            [file, old, new] => files.replace(file, old, new),
            _ => panic!("no such action: {action}"),
        }
    }
}

impl Checkout {
    /// `prices.py` and these files, committed, and a session that has begun.
    pub(crate) async fn new(others: &[(&str, &str)]) -> Self {
        let files = Sandbox::new();
        files.write_all(&[&[PRICES], others].concat());
        files.commit();
        Self::of(files).await
    }

    pub(crate) async fn of(files: Sandbox) -> Self {
        let (environment, folders) = (Environment::from_process(), Folders::under(files.home()));
        let catalog = Catalog::load(files.root(), &environment, &folders).expect("a catalog");
        let (repository, sessions) = process(&files);
        let checkout = Self {
            fakes: Fakes::default(),
            is_restless: false,
            catalog,
            repository,
            sessions,
            files,
        };
        checkout.check().view().await.expect("a baseline");
        checkout
    }

    pub(crate) fn restart(&mut self) {
        (self.repository, self.sessions) = process(&self.files);
    }

    /// A question of the session under test.
    pub(crate) fn check(&self) -> Check<'_> {
        Check {
            baseline: &self.sessions[0],
            repository: &self.repository,
            catalog: &self.catalog,
            panel: &self.fakes,
            deadline: Instant::now() + Duration::from_secs(120),
            is_hurried: false,
            warnings: false,
            is_automatic: false,
        }
    }

    fn hook(&self, session: usize) -> Check<'_> {
        Check {
            baseline: &self.sessions[session],
            is_hurried: true,
            is_automatic: true,
            ..self.check()
        }
    }

    /// The last word.
    pub(crate) async fn ask(&self) -> Report {
        last_word(self.check()).await.expect("a report")
    }

    /// Plays steps that are joined by `; `, and gives the last first word. A step that starts with
    /// `peer` or `sub` is that session's.
    ///
    /// | Step | Is |
    /// | --- | --- |
    /// | `edit ACTION`, `run ACTIONS` | a whole call of the edit tool or of the shell; see [`act`] |
    /// | `before [FILE]`, `after [FILE]` | one hook of an edit, or with no file of a command |
    /// | `do ACTIONS` | the same actions with no hook |
    /// | `prompt`, `stop` | the start of a turn, and an end that nothing holds |
    /// | `background` | the news that a command goes on in the background |
    /// | `held ERRORS`, `clean`, `unconfirmed` | the end of a turn, which must be this |
    pub(crate) async fn play(&mut self, script: &str) -> Option<Report> {
        let mut report = None;
        for step in script.split("; ") {
            let own =
                |(at, (id, _)): (usize, &(&str, _))| Some((at, step.strip_prefix(id)?.trim()));
            let (who, step) = SESSIONS.iter().enumerate().find_map(own).unwrap_or((0, step));
            let (verb, rest) = step.split_once(' ').unwrap_or((step, ""));
            let file = rest.split(' ').next().filter(|_| verb == "edit").unwrap_or_default();
            let events = match verb {
                "edit" | "run" => vec![("before", file), ("do", rest), ("after", file)],
                _ => vec![(verb, rest)],
            };
            for (verb, rest) in events {
                let files =
                    Vec::<PathBuf>::from_iter((!rest.is_empty()).then(|| self.files.path(rest)));
                let hook = self.hook(who);
                match verb {
                    "do" => act(&self.files, rest),
                    "before" => hook.announce(&files).await.expect("a claim"),
                    "after" => {
                        report =
                            Some(hook.first_word(Occasion::After(&files)).await.expect("a report"))
                    }
                    "prompt" => hook.begin_turn().await.expect("a turn"),
                    "stop" => hook.let_turn_end().await.expect("an end"),
                    "background" => hook.note_background(true).await.expect("a note"),
                    _ => assert_eq!(outcome(hook).await, step, "{script}"),
                }
                if self.is_restless {
                    self.restart();
                }
            }
        }
        report
    }

    /// The end of a turn, as a step of [`play`](Self::play) words it.
    pub(crate) async fn end_turn(&self) -> String {
        outcome(self.hook(0)).await
    }

    /// The files that a judge has been asked about since the last call.
    pub(crate) fn questions(&self, judge: &str) -> Vec<String> {
        let mut asked = self.fakes.asked.lock().expect("a lock");
        sorted(asked.extract_if(.., |(id, _)| *id == judge).map(|(_, file)| file))
    }
}

pub(crate) async fn last_word(check: Check<'_>) -> Result<Report, warden_check::Error> {
    check.last_word(Occasion::Question(&[]), Subject::Changes).await
}

async fn outcome(hook: Check<'_>) -> String {
    match hook.end_turn(Occasion::Stop).await.expect("an end") {
        TurnEnd::Held(report) => format!("held {}", messages(&report.introduced)),
        TurnEnd::Clean => "clean".to_owned(),
        TurnEnd::Unconfirmed(_) => "unconfirmed".to_owned(),
    }
}

fn sorted(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut all = Vec::from_iter(all);
    all.sort();
    all
}

pub(crate) fn messages(problems: &[Problem]) -> String {
    sorted(problems.iter().map(|it| it.message.clone())).join(" ")
}

pub(crate) fn places(problems: &[Problem]) -> Vec<String> {
    let name = |it: &Problem| it.path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    sorted(problems.iter().map(|it| format!("{}:{}", name(it), it.line)))
}
