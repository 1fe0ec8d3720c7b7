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
    /// How many questions it is being asked.
    open: usize,
    /// Since when it has owed an answer.
    since: Option<Instant>,
    /// When a question last ran out of time.
    given_up: Option<Instant>,
    /// How long its last two answers took, the latest first.
    took: [Option<Duration>; 2],
}

impl Pace {
    fn owed_since(&self) -> Option<Instant> {
        self.since.filter(|_| self.open > 0 || self.given_up.is_some_and(|it| it.elapsed() < LAPSE))
    }

    /// How long a hook with this limit waits. The time that the judge has owed an answer counts
    /// against that. One slow answer, as after a start, is no reason to expect another.
    fn patience(&self, limit: Duration, first_answer: Option<Duration>) -> Duration {
        let owed = self.owed_since().map(|it| it.elapsed()).unwrap_or_default();
        let usual =
            if self.took[0].is_some() { self.took[0].min(self.took[1]) } else { first_answer };
        let is_too_slow = usual.is_some_and(|it| it > owed + limit);
        let left = if is_too_slow { Duration::ZERO } else { limit.saturating_sub(owed) };
        if self.open == 0 { left.max(PROBE.min(limit)) } else { left }
    }
}

/// A question that is under way.
struct Asking<'a>(&'a Paces, u64);

impl Asking<'_> {
    fn with<T>(&self, change: impl FnOnce(&mut Pace) -> T) -> T {
        change(lock(&self.0.0).entry(self.1).or_default())
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.with(|pace| pace.open -= 1);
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
        let now = Instant::now();
        let is_queued = opinion.gaps.iter().any(|it| matches!(it, Gap::Queued { .. }));
        let is_late = is_queued || (!opinion.gaps.is_empty() && now >= nearly_over);
        asking.with(|pace| {
            if is_late {
                pace.given_up = Some(now);
            } else if let Some(since) = pace.since.replace(now) {
                let mut first_answers = lock(&self.shared.fleet.first_answers);
                if pace.took[0].is_none() && first_answers.len() < MAX_KNOWN {
                    first_answers.insert(asking.1, now - since);
                }
                (pace.took, pace.given_up) = ([Some(now - since), pace.took[0]], None);
            }
        });
        if is_late && matches!(self.purpose, Purpose::Hook | Purpose::LateVerdict) {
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
        asking.with(|pace| pace.given_up = Some(Instant::now()));
    }

    fn begin_asking(
        &self,
        (id, folder): (&str, &Path),
        side: Side,
        deadline: Instant,
    ) -> (Asking<'_>, Instant) {
        let (shared, now) = (&self.shared, Instant::now());
        let key = digest((id, &shared.git_folder, folder.strip_prefix(shared.root()).ok(), side));
        let first_answer = lock(&shared.fleet.first_answers).get(&key).copied();
        let asking = Asking(&shared.paces, key);
        let patience = asking.with(|pace| {
            let patience = pace.patience(deadline.saturating_duration_since(now), first_answer);
            (pace.since, pace.open) = (pace.owed_since().or(Some(now)), pace.open + 1);
            patience
        });
        (asking, if self.purpose == Purpose::Hook { now + patience } else { deadline })
    }
}
