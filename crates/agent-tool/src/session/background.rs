//! The task that works for a session in one checkout while no call waits: it sweeps the far
//! dependents of past edits, and then warms the near ones of likely edits.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;
use warden_check::{Baseline, Stride};

use crate::checkout::Checkout;
use crate::{Error, lock};

/// A part is sized to take about this long, so that a call soon has the server to itself.
const PART_TIME: Duration = Duration::from_millis(700);
const FIRST_PART: usize = 16;
const MAX_PART: usize = 160;
/// A batch checker's whole run is one part.
const PART_LIMIT: Duration = Duration::from_secs(600);
/// Warming begins once the session has been quiet for this long, as when its model thinks.
const QUIET: Duration = Duration::from_millis(300);
const WARM_PART: usize = 3;
/// A server loads this many users of a file at most, which bounds its memory.
const MAX_NEAR: usize = 80;
/// How often a command line is run on all the users of a file, which takes every core.
const MAX_LISTS: usize = 8;
/// Only the files that were named last are worth warming.
const MAX_WISHES: usize = 4;
const MAX_WARMED: usize = 1_000;

#[derive(Debug, Default)]
pub(super) struct Background(Mutex<Option<Running>>);

#[derive(Debug)]
struct Running {
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

struct Shared {
    /// The checkout as the latest call saw it. Sending one wakes the task.
    checkout: watch::Sender<Checkout>,
    wishes: Mutex<VecDeque<PathBuf>>,
    /// Whether the sweep is over, or has errors to tell.
    has_result: watch::Sender<bool>,
}

impl std::fmt::Debug for Shared {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Shared").finish_non_exhaustive()
    }
}

impl Background {
    /// Has the task take up whatever is left, and then warm for `files`. It waits whenever `calls`
    /// is not zero.
    pub(super) fn resume(
        &self,
        checkout: &Checkout,
        baseline: &Arc<Baseline>,
        calls: &watch::Sender<usize>,
        files: &[PathBuf],
    ) {
        let mut running = lock(&self.0);
        let Running { shared, .. } = running.get_or_insert_with(|| {
            let (wishes, has_result) = Default::default();
            let shared = Arc::new(Shared {
                checkout: watch::Sender::new(checkout.later(PART_LIMIT)),
                wishes,
                has_result,
            });
            let orders = shared.checkout.subscribe();
            let worker = Worker {
                shared: Arc::clone(&shared),
                baseline: Arc::clone(baseline),
                orders,
                calls: calls.subscribe(),
            };
            Running { shared, _task: AbortOnDropHandle::new(tokio::spawn(worker.run())) }
        });
        let mut wishes = lock(&shared.wishes);
        files.iter().take(MAX_WISHES).for_each(|file| wishes.push_front(file.clone()));
        wishes.truncate(MAX_WISHES);
        shared.has_result.send_replace(false);
        shared.checkout.send_replace(checkout.later(PART_LIMIT));
    }

    /// Waits until the sweep is over or has found errors.
    pub(super) async fn wait(&self, deadline: Instant) {
        let result = lock(&self.0).as_ref().map(|running| running.shared.has_result.subscribe());
        if let Some(mut result) = result {
            let _ = timeout_at(deadline, result.wait_for(|&has_result| has_result)).await;
        }
    }

    pub(super) fn stop(&self) {
        lock(&self.0).take();
    }
}

struct Worker {
    shared: Arc<Shared>,
    baseline: Arc<Baseline>,
    orders: watch::Receiver<Checkout>,
    calls: watch::Receiver<usize>,
}

/// How far the warming has come.
#[derive(Default)]
struct Warming {
    /// The wishes that have been taken up.
    wishes: HashSet<PathBuf>,
    /// The files that are left for their servers, the likeliest first.
    near: VecDeque<PathBuf>,
    /// For each file that has more users than that, all of them.
    lists: VecDeque<Vec<PathBuf>>,
    lists_judged: usize,
}

impl Warming {
    /// Puts a file and its users before what is left of earlier wishes.
    fn add(&mut self, files: Vec<PathBuf>) {
        files.iter().take(1 + MAX_NEAR).rev().for_each(|path| self.near.push_front(path.clone()));
        self.near.truncate(MAX_PART);
        if files.len() > 1 + MAX_NEAR {
            self.lists.push_front(files);
            self.lists.truncate(MAX_WISHES.min(MAX_LISTS - self.lists_judged));
        }
    }
}

impl Worker {
    async fn run(mut self) {
        let mut warming = Warming::default();
        while self.orders.changed().await.is_ok() {
            if let Err(error) = self.sweep().await {
                // The next check meets the same fault, and reports it.
                tracing::debug!(%error, "a sweep stopped");
            }
            self.shared.has_result.send_replace(true);
            let has_wishes = !warming.near.is_empty()
                || !warming.lists.is_empty()
                || lock(&self.shared.wishes).iter().any(|it| !warming.wishes.contains(it));
            if has_wishes && timeout(QUIET, self.orders.clone().changed()).await.is_err() {
                let _ = self.warm(&mut warming).await;
            }
        }
    }

    async fn sweep(&mut self) -> Result<(), Error> {
        let mut size = FIRST_PART;
        while self.baseline.has_work_left() {
            let checkout = self.turn().await;
            let began = Instant::now();
            let swept = Box::pin(checkout.automatic_check(&self.baseline)?.sweep(size)).await?;
            if swept.is_over {
                break;
            }
            self.shared.has_result.send_replace(swept.has_errors);
            size = if began.elapsed() < PART_TIME {
                (size * 2).min(MAX_PART)
            } else {
                (size / 2).max(FIRST_PART / 2)
            };
        }
        Ok(())
    }

    /// Goes on until the next call gives new orders.
    async fn warm(&mut self, warming: &mut Warming) -> Result<(), Error> {
        while self.orders.has_changed().is_ok_and(|changed| !changed) {
            let checkout = self.turn().await;
            let check = checkout.check(&self.baseline)?;
            let wish = lock(&self.shared.wishes).pop_back();
            if let Some(file) = wish {
                if warming.wishes.len() < MAX_WARMED && warming.wishes.insert(file.clone()) {
                    warming.add(check.near(&file).await?);
                }
            } else if !warming.near.is_empty() {
                let part = Vec::from_iter(warming.near.drain(..WARM_PART.min(warming.near.len())));
                Box::pin(check.study(&part, Stride::Files)).await;
            } else if let Some(list) = warming.lists.pop_front() {
                let was_judged = Box::pin(check.study(&list, Stride::Batch)).await;
                warming.lists_judged += usize::from(was_judged);
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Waits until no call is running.
    async fn turn(&mut self) -> Checkout {
        let _ = self.calls.wait_for(|&calls| calls == 0).await;
        self.orders.borrow().later(PART_LIMIT)
    }
}

/// Counts a call as running, for as long as it is kept.
pub(super) struct Foreground(watch::Sender<usize>);

impl Foreground {
    pub(super) fn new(calls: &watch::Sender<usize>) -> Self {
        calls.send_modify(|calls| *calls += 1);
        Self(calls.clone())
    }
}

impl Drop for Foreground {
    fn drop(&mut self) {
        self.0.send_modify(|calls| *calls -= 1);
    }
}
