//! How long each judge takes over a first word, so that a hook does not wait for one that needs longer.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;
use warden_check::{Basis, Gap, Opinion, Question, Side};
use warden_workspace::digest;

use crate::judges::with_reserve;
use crate::{Judges, Purpose, lock};

/// A question that comes this soon after one that ran out of time continues the same wait.
const LAPSE: Duration = Duration::from_secs(5);
/// A judge that nobody is asking may have caught up, and gets this long to show it.
const PROBE: Duration = Duration::from_secs(1);
const MAX_KNOWN: usize = 1_000;

/// By judge, project and side.
#[derive(Debug, Default)]
pub(crate) struct Paces(Mutex<HashMap<u64, Pace>>);

#[derive(Debug, Default)]
struct Pace {
    /// For each question that it is being asked, since when it has owed that answer.
    open: Vec<Instant>,
    /// The same for the last question that ran out of time, and when that was.
    given_up: Option<[Instant; 2]>,
    has_answered: bool,
    /// How long its last two answers to hooks took, the latest first.
    took: [Duration; 2],
}

impl Pace {
    /// When the wait began that a new question continues.
    fn resumed(&self) -> Option<Instant> {
        self.given_up.filter(|[_, at]| at.elapsed() < LAPSE).map(|[since, _]| since)
    }

    /// How long a hook with this limit waits. The time that the judge has owed an answer counts
    /// against that. One slow answer, as after a start, is no reason to expect another.
    fn patience(&self, limit: Duration, first_answer: Duration) -> Duration {
        let since = self.open.iter().copied().chain(self.resumed()).min();
        let owed = since.map(|it| it.elapsed()).unwrap_or_default();
        let usual = if self.has_answered { self.took[0].min(self.took[1]) } else { first_answer };
        let left = if usual > limit { Duration::ZERO } else { limit.saturating_sub(owed) };
        if self.open.is_empty() { left.max(PROBE.min(limit)) } else { left }
    }
}

/// A question that is under way.
struct Asking<'a> {
    paces: &'a Paces,
    key: u64,
    since: Instant,
}

impl Asking<'_> {
    fn with<T>(&self, change: impl FnOnce(&mut Pace) -> T) -> T {
        change(lock(&self.paces.0).entry(self.key).or_default())
    }

    fn give_up(&self) {
        self.with(|pace| pace.given_up = Some([self.since, Instant::now()]));
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.with(|pace| {
            pace.open.iter().position(|it| *it == self.since).map(|at| pace.open.swap_remove(at))
        });
    }
}

impl Judges {
    /// Puts a question to the judge `id` of the project in `folder`. Where a hook's question finds no
    /// answer in time, the opinion says that the verdict follows.
    pub(crate) async fn paced<'q, F: Future<Output = Opinion>>(
        &self,
        (id, folder): (&str, &Path),
        question: Question<'q>,
        ask: impl FnOnce(Question<'q>) -> F,
    ) -> Opinion {
        if question.basis == Basis::Whole {
            return ask(question).await;
        }
        let (asking, deadline) = self.begin_asking((id, folder), question.side, question.deadline);
        // A server keeps some of the time back for the other tree.
        let nearly_over = with_reserve(deadline);
        let mut opinion = ask(Question { deadline, ..question }).await;
        let is_queued = opinion.gaps.iter().any(|it| matches!(it, Gap::Queued { .. }));
        let is_late = is_queued || (!opinion.gaps.is_empty() && Instant::now() >= nearly_over);
        let is_for_hook = matches!(self.purpose, Purpose::Hook | Purpose::LateVerdict);
        if is_late {
            asking.give_up();
        } else {
            self.note_answer(&asking, is_for_hook);
        }
        if is_late && is_for_hook {
            let lack =
                |gap: Gap| if let Gap::Queued { lack, .. } = gap { Some(lack) } else { None };
            let lack = opinion.gaps.drain(..).find_map(lack);
            opinion.gaps.push(Gap::Late { judge: id.to_owned(), lack });
        }
        opinion
    }

    /// Runs work that gives a judge a head start on its question, for no longer than that would wait.
    pub(crate) async fn head_start<F: Future>(
        &self,
        judge: (&str, &Path),
        work: impl FnOnce(Instant) -> F,
    ) {
        let (asking, deadline) = self.begin_asking(judge, Side::Now, self.deadline);
        work(deadline).await;
        // The question continues this wait.
        asking.give_up();
    }

    fn note_answer(&self, asking: &Asking<'_>, is_for_hook: bool) {
        let took = asking.since.elapsed();
        let is_first = asking.with(|pace| {
            pace.given_up = None;
            pace.took = if is_for_hook { [took, pace.took[0]] } else { pace.took };
            !std::mem::replace(&mut pace.has_answered, true)
        });
        let mut first_answers = lock(&self.shared.fleet.first_answers);
        if is_first && (first_answers.len() < MAX_KNOWN || first_answers.contains_key(&asking.key))
        {
            first_answers.insert(asking.key, took);
        }
    }

    fn begin_asking(
        &self,
        (id, folder): (&str, &Path),
        side: Side,
        deadline: Instant,
    ) -> (Asking<'_>, Instant) {
        let (shared, now) = (&self.shared, Instant::now());
        let key = digest((id, &shared.git_folder, folder.strip_prefix(shared.root()).ok(), side));
        let first_answer = lock(&shared.fleet.first_answers).get(&key).copied().unwrap_or_default();
        let mut paces = lock(&shared.paces.0);
        let pace = paces.entry(key).or_default();
        let patience = pace.patience(deadline.saturating_duration_since(now), first_answer);
        let asking = Asking { paces: &shared.paces, key, since: pace.resumed().unwrap_or(now) };
        pace.open.push(asking.since);
        (asking, if self.purpose == Purpose::Hook { now + patience } else { deadline })
    }
}
