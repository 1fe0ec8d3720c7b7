//! A host's own judge, held to the rules that ours keep by themselves.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::timeout_at;
use warden_catalog::Languages;
use warden_check::{Assignment, Due, Gap, Group, Judge, Opinion, Problem, Question, Role};
use warden_workspace::digest;

use crate::Judges;
use crate::problems::problem;

/// A host's judge, and the files that it takes.
#[derive(Clone)]
pub struct Guest {
    name: String,
    kinds: Languages,
    judge: Arc<dyn Judge>,
}

impl std::fmt::Debug for Guest {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Guest").field(&self.name).finish()
    }
}

impl Guest {
    /// The extensions may be in any case, with or without the dot.
    pub fn new(name: &str, extensions: &[&str], judge: Arc<dyn Judge>) -> Self {
        let mut kinds = Languages::default();
        let plain = |it: &&str| (it.trim_start_matches('.').to_ascii_lowercase(), name.to_owned());
        kinds.extensions.extend(extensions.iter().map(plain));
        Self { name: name.to_owned(), kinds, judge }
    }

    /// Its extensions, in lower case and without the dot.
    pub fn extensions(&self) -> impl Iterator<Item = &String> {
        self.kinds.extensions.keys()
    }

    fn takes(&self, path: &Path) -> bool {
        self.kinds.id_of(path).is_some()
    }
}

impl Judges {
    /// Any file that a guest takes may refer to any other.
    pub(crate) fn group_of_guest(&self, path: &Path) -> Option<Group> {
        self.guests.iter().find(|it| it.takes(path)).map(|it| Group::from(it.kinds.clone()))
    }

    /// A guest's word is enough only for the kinds of file that nobody else takes.
    pub(crate) fn by_guests(&self, due: &[Due]) -> Vec<Assignment<'_>> {
        let mut all = Vec::new();
        for guest in &self.guests {
            let taken = due.iter().filter(|it| guest.takes(&it.path)).cloned();
            let (own, shared) = taken.partition(|it| self.catalog.is_further_code(&it.path));
            let beside = Some(guest.judge.role()).filter(|it| *it != Role::Full);
            for (due, role) in [(own, Role::Full), (shared, beside.unwrap_or(Role::Extra))] {
                all.push(Assignment { judge: Box::new(Seated { judges: self, guest, role }), due });
            }
        }
        all
    }
}

struct Seated<'a> {
    judges: &'a Judges,
    guest: &'a Guest,
    role: Role,
}

impl Seated<'_> {
    /// Whatever becomes of the guest, a file that it has not answered for is a gap.
    async fn ask(&self, question: Question<'_>) -> Opinion {
        let (judge, root) = (self.guest.name.clone(), self.judges.shared.root());
        let work = AssertUnwindSafe(async { self.guest.judge.judge(question).await });
        let (mut opinion, trouble) = match timeout_at(question.deadline, work.catch_unwind()).await
        {
            Ok(Ok(opinion)) => (opinion, Some("it left out files that it was asked about.")),
            Ok(Err(_)) => (Opinion::default(), Some("it panicked.")),
            Err(_) => (Opinion::default(), None),
        };
        let tidy = |it: Problem| {
            let mut tidied = problem("", it.line, it.column, it.severity, &it.message);
            (tidied.code, tidied.source) = (it.code, it.source.or(Some(judge.clone())));
            tidied
        };
        let problems = std::mem::take(&mut opinion.problems).into_iter();
        opinion.problems.extend(
            problems.map(|(path, all)| (root.join(path), all.into_iter().map(tidy).collect())),
        );
        opinion.judge.clone_from(&judge);
        let paths = question.due.iter().map(|it| &it.path);
        let files = Vec::from_iter(paths.filter(|it| !opinion.has_answered(it)).cloned());
        if opinion.gaps.is_empty() && !files.is_empty() {
            opinion.gaps.push(Gap::Unfinished { judge, files, trouble: trouble.map(Into::into) });
        }
        opinion
    }
}

impl Judge for Seated<'_> {
    fn key(&self) -> u64 {
        digest((&self.guest.name, self.guest.judge.key(), self.role == Role::Full))
    }

    fn role(&self) -> Role {
        self.role
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        let place = (&*self.guest.name, self.judges.shared.root());
        Box::pin(self.judges.paced(place, question, |it| self.ask(it)))
    }
}
