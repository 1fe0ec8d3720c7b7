//! The task that works for a session in one checkout while no call waits: it has the verdict
//! that a hook went without, has the last word ahead, and loads the likely files of the next edit.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;
use warden_check::Baseline;

use crate::{Judges, Purpose, lock};

const TIME_LIMIT: Duration = Duration::from_secs(1_200);
/// A late verdict is asked for again and again, so that a server which has stopped answering is
/// found out and replaced. These are the seconds that each try gets.
const TRIES: [u64; 6] = [20, 40, 80, 160, 320, 640];
/// Work begins once the session has been quiet for this long, as when its model thinks.
const QUIET: Duration = Duration::from_millis(300);
/// Calls that keep coming put it off for this long at most.
const MAX_PAUSE: Duration = Duration::from_secs(2);
/// So few files are loaded at a time that a call soon has the server to itself.
const WARM_PART: usize = 3;
/// A server loads this many users of a file at most, which bounds its memory.
const MAX_NEAR: usize = 80;
/// Only the files that were named last are worth warming.
const MAX_WISHES: usize = 4;
const MAX_WARMED: usize = 1_000;

/// A session's work between its calls. It ends when this is dropped.
#[derive(Debug, Default)]
pub struct Background(Mutex<Option<Running>>);

#[derive(Debug)]
struct Running {
    /// The judges as the latest call saw them. Sending them wakes the task.
    orders: watch::Sender<Judges>,
    wishes: Arc<Mutex<VecDeque<PathBuf>>>,
    _task: AbortOnDropHandle<()>,
}

impl Background {
    /// Has the task take up what is left, and warm for an edit of `files`. It begins nothing while
    /// `calls` is not zero.
    pub fn resume(
        &self,
        judges: &Judges,
        baseline: &Arc<Baseline>,
        calls: &watch::Sender<usize>,
        files: &[PathBuf],
    ) {
        let mut running = lock(&self.0);
        let Running { orders, wishes, .. } = running.get_or_insert_with(|| {
            let (orders, wishes) =
                (watch::Sender::new(judges.later(Purpose::Ahead, TIME_LIMIT)), Arc::default());
            let worker = || Worker {
                baseline: Arc::clone(baseline),
                orders: orders.subscribe(),
                calls: calls.subscribe(),
            };
            let named = watch::Sender::new(PathBuf::new());
            let all = futures_util::future::join4(
                worker().catch_up(),
                worker().judge_ahead(),
                worker().study_builds(named.subscribe()),
                worker().warm(Arc::clone(&wishes), named),
            );
            let task = tokio::spawn(async move { _ = all.await });
            Running { orders, wishes, _task: AbortOnDropHandle::new(task) }
        });
        let mut wishes = lock(wishes);
        files.iter().take(MAX_WISHES).for_each(|file| wishes.push_front(file.clone()));
        wishes.truncate(MAX_WISHES);
        orders.send_replace(judges.later(Purpose::Ahead, TIME_LIMIT));
    }

    /// Ends the task, until the next [`resume`](Self::resume).
    pub fn stop(&self) {
        lock(&self.0).take();
    }
}

struct Worker {
    baseline: Arc<Baseline>,
    orders: watch::Receiver<Judges>,
    calls: watch::Receiver<usize>,
}

impl Worker {
    async fn catch_up(mut self) {
        while self.pause().await {
            for seconds in TRIES {
                let judges =
                    self.turn().await.later(Purpose::LateVerdict, Duration::from_secs(seconds));
                let Ok(check) = judges.check(&self.baseline) else { break };
                if !Box::pin(check.catch_up()).await.unwrap_or(false) {
                    break;
                }
            }
        }
    }

    async fn judge_ahead(mut self) {
        while self.pause().await {
            let judges = self.turn().await;
            let Some(check) =
                judges.check(&self.baseline).ok().filter(|_| judges.catalog.judges_ahead())
            else {
                continue;
            };
            if let Err(error) = Box::pin(check.judge_ahead()).await {
                // The next check meets the same fault, and reports it.
                tracing::debug!(%error, "the last word was not had ahead");
            }
        }
    }

    async fn study_builds(mut self, mut named: watch::Receiver<PathBuf>) {
        while named.changed().await.is_ok() {
            let (judges, file) = (self.turn().await, named.borrow_and_update().clone());
            if let Some(check) =
                judges.check(&self.baseline).ok().filter(|_| judges.catalog.judges_ahead())
            {
                let _ = Box::pin(check.study_build(&file)).await;
            }
        }
    }

    async fn warm(mut self, wishes: Arc<Mutex<VecDeque<PathBuf>>>, named: watch::Sender<PathBuf>) {
        let (mut warmed, mut near) = (HashSet::new(), VecDeque::new());
        while self.pause().await {
            let judges = self.orders.borrow().later(Purpose::Ahead, TIME_LIMIT);
            crate::blocking(move || judges.review_choices()).await;
            while self.orders.has_changed().is_ok_and(|changed| !changed) {
                let judges = self.turn().await;
                let (Ok(check), wish) = (judges.check(&self.baseline), lock(&wishes).pop_back())
                else {
                    break;
                };
                match wish {
                    Some(file) if warmed.len() < MAX_WARMED && warmed.insert(file.clone()) => {
                        let files = check.likely_next(&file).await.unwrap_or_default();
                        files
                            .into_iter()
                            .take(1 + MAX_NEAR)
                            .rev()
                            .for_each(|path| near.push_front(path));
                        near.truncate(2 * MAX_NEAR);
                        named.send_replace(file);
                    }
                    Some(_) => {}
                    None if near.is_empty() => break,
                    None => {
                        let part = Vec::from_iter(near.drain(..WARM_PART.min(near.len())));
                        let _ = Box::pin(check.study(&part, false)).await;
                    }
                }
            }
        }
    }

    /// Waits for an order, and then until no further one comes. It says whether the session goes on.
    async fn pause(&mut self) -> bool {
        let mut is_open = self.orders.changed().await.is_ok();
        let end = Instant::now() + MAX_PAUSE;
        while is_open
            && Instant::now() < end
            && let Ok(next) =
                timeout_at(end.min(Instant::now() + QUIET), self.orders.changed()).await
        {
            is_open = next.is_ok();
        }
        is_open
    }

    /// Waits until no call is running.
    async fn turn(&mut self) -> Judges {
        let _ = self.calls.wait_for(|&calls| calls == 0).await;
        self.orders.borrow().later(Purpose::Ahead, TIME_LIMIT)
    }
}

/// Counts a call as running, for as long as it is kept.
#[derive(Debug)]
pub struct Foreground(watch::Sender<usize>);

impl Foreground {
    /// Adds one to `calls`.
    pub fn new(calls: &watch::Sender<usize>) -> Self {
        calls.send_modify(|calls| *calls += 1);
        Self(calls.clone())
    }
}

impl Drop for Foreground {
    fn drop(&mut self) {
        self.0.send_modify(|calls| *calls -= 1);
    }
}
