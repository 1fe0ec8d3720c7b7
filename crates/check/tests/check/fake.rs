//! Judges for a toy subset of Python, and a panel of them.
//!
//! | What | Is |
//! | --- | --- |
//! | a word that starts with `bad` | an error |
//! | a call with another number of arguments than its `def` in `prices.py` has | an error |
//! | `rate`, unless the installed [`PACKAGE`] has that word | an error |
//! | `deep`, `picky`, `lint` | an error to the build, the server or the linter alone |
//! | `meh` | a warning |

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures_util::future::BoxFuture;
use warden_catalog::NoServer;
use warden_check::{
    Assignment, Due, Gap, Group, Judge, Opinion, Panel, Problem, Question, Role, Round, Side, View,
};
use warden_lsp_proto::Severity;
use warden_workspace::digest;

pub(crate) const PACKAGE: &str = ".venv/lib/python3.12/site-packages/rates/__init__.py";

#[derive(Default)]
pub(crate) struct Fakes {
    /// Whether the project has a build and a linter besides the server.
    pub(crate) has_build: bool,
    /// Whether the judges fail on the tree without the session's changes.
    pub(crate) forgetful: bool,
    /// What they add to each message about the checkout.
    pub(crate) remark: &'static str,
    /// They never finish with the files whose names end in this.
    pub(crate) stuck_on: Option<&'static str>,
    /// Whether they are late for every question.
    pub(crate) is_slow: bool,
    /// Each judge's id with each file of the checkout that it was asked about.
    pub(crate) asked: Mutex<Vec<(&'static str, String)>>,
}

struct Fake<'a> {
    id: &'static str,
    panel: &'a Fakes,
}

impl Fake<'_> {
    fn opinion(&self, Question { due, view, side, .. }: Question) -> Opinion {
        let read = |path: &Path| match view.edits.get(path).filter(|_| side == Side::Without) {
            Some(edit) => edit.old.text().unwrap_or_default(),
            None => warden_files::read_source(path).unwrap_or_default(),
        };
        let [prices, package] =
            ["prices.py", PACKAGE].map(|it| read(&view.inventory.root().join(it)));
        let (panel, mut opinion) = (self.panel, Opinion::new(self.id));
        let remark = if side == Side::Now { panel.remark } else { "" };
        if panel.is_slow {
            opinion.gaps.push(Gap::Late { judge: self.id.to_owned(), lack: None });
            return opinion;
        }
        for Due { path, .. } in due {
            let name = path.file_name().expect("a name").to_string_lossy().into_owned();
            if side == Side::Now {
                panel.asked.lock().expect("a lock").push((self.id, name.clone()));
            }
            if panel.stuck_on.is_some_and(|it| name.ends_with(it))
                || (panel.forgetful && side == Side::Without)
            {
                opinion.gaps = vec![Gap::ServerFailed("stuck".to_owned())];
                continue;
            }
            if path.exists() && warden_files::read_source(path).is_err() {
                opinion.unread.insert(path.clone());
                continue;
            }
            let problems = opinion.problems.entry(path.clone()).or_default();
            for (text, line) in read(path).lines().zip(1..) {
                let mut start = 0;
                for word in text.split(|it: char| !it.is_alphanumeric() && it != '_') {
                    if let Some((code, message)) =
                        self.fault(word, &text[start..], &prices, &package)
                    {
                        let severity =
                            if word == "meh" { Severity::Warning } else { Severity::Error };
                        let mut problem =
                            Problem::new(&name, line, start as u32 + 1, severity, message + remark);
                        problem.code = Some(code.to_owned());
                        problems.push(problem);
                    }
                    start += word.len() + 1;
                }
            }
            opinion.read.insert(path.clone());
        }
        opinion
    }

    /// The code and message for the word with which `rest` starts.
    fn fault(&self, word: &str, rest: &str, prices: &str, package: &str) -> Option<(&str, String)> {
        let count = |text: &str| text.lines().next().map(|it| it.split(',').count());
        let code = match (self.id, word) {
            ("linter", "lint") | ("build", "deep") | ("server", "picky" | "meh") => self.id,
            ("linter", _) => return None,
            (_, "rate") if !package.contains("rate") => "import",
            _ if word.starts_with("bad") => "name",
            _ => {
                let wanted = count(prices.split_once(&format!("def {word}("))?.1)?;
                let given = count(rest.strip_prefix(word)?.strip_prefix('(')?)?;
                return (given != wanted).then(|| ("call", format!("{word}/{wanted}")));
            }
        };
        Some((code, word.to_owned()))
    }
}

impl Judge for Fake<'_> {
    fn key(&self) -> u64 {
        digest(self.id)
    }

    fn role(&self) -> Role {
        if self.id == "linter" { Role::Linter } else { Role::Full }
    }

    fn reads_disk(&self) -> bool {
        self.id != "server"
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        Box::pin(async move { self.opinion(question) })
    }
}

impl Panel for Fakes {
    fn group_of(&self, path: &Path) -> Option<Group> {
        Group::of(path, None)
    }

    fn configured_by(&self, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn assign(&self, round: Round, due: &[Due], _: &View) -> Vec<Assignment<'_>> {
        let ids: &[_] = match round {
            Round::Builds if self.has_build => &["build", "linter"],
            Round::Servers => &["server"],
            _ => &[],
        };
        let due =
            Vec::from_iter(due.iter().filter(|it| self.no_server(&it.path).is_none()).cloned());
        let assign =
            |&id| Assignment { judge: Box::new(Fake { id, panel: self }), due: due.clone() };
        ids.iter().map(assign).collect()
    }

    fn no_server(&self, path: &Path) -> Option<NoServer> {
        path.extension().is_none_or(|it| it != "py").then(|| NoServer::Unsupported("such".into()))
    }

    fn wake<'a>(&'a self, _: &'a [PathBuf]) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}
