//! A checkout's builds. Each runs once for a tree, whoever asks, and goes on when they give up.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use rustc_hash::FxHashSet;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::task::AbortOnDropHandle;
use warden_check::{Opinion, Side, View};
use warden_workspace::TreeCopy;

use crate::{blocking, cores, lock};

/// Another process has no way to say that it has let go of a copy.
const RETRY: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub(crate) struct Runner {
    runs: Mutex<Vec<Run>>,
    /// By name, the copy that is in use, and what it is a copy of.
    copies: Mutex<HashMap<&'static str, Arc<InUse>>>,
    /// No more programs run at once than there are cores.
    pub(crate) cores: Arc<Semaphore>,
}

type InUse = tokio::sync::Mutex<(u64, Weak<TreeCopy>)>;

/// What a build is run for.
#[derive(Debug)]
pub(crate) struct Order {
    pub(crate) judge: u64,
    pub(crate) side: Side,
    pub(crate) tree: u64,
    pub(crate) files: FxHashSet<PathBuf>,
}

#[derive(Debug)]
struct Run {
    order: Order,
    result: watch::Sender<Option<Opinion>>,
    /// The runs of one judge on one side share a cache folder, and so take turns.
    turn: Arc<tokio::sync::Mutex<()>>,
    _task: AbortOnDropHandle<()>,
}

impl Default for Runner {
    fn default() -> Self {
        let (runs, copies) = Default::default();
        Self { runs, copies, cores: Arc::new(Semaphore::new(cores())) }
    }
}

impl Runner {
    /// Joins the run that answers an order, or else starts `work` for it. It gives `None` at the deadline.
    pub(crate) async fn run(
        &self,
        order: Order,
        work: impl Future<Output = Opinion> + Send + 'static,
        deadline: Instant,
    ) -> Option<Opinion> {
        let mut result = {
            let mut runs = lock(&self.runs);
            let is_alike =
                |run: &Run| (run.order.judge, run.order.side) == (order.judge, order.side);
            let answers = |run: &&Run| {
                let has_failed = run.result.borrow().as_ref().is_some_and(|it| !it.gaps.is_empty());
                is_alike(run)
                    && run.order.tree == order.tree
                    && run.order.files.is_superset(&order.files)
                    && !has_failed
            };
            match runs.iter().find(answers) {
                Some(run) => run.result.subscribe(),
                None => {
                    runs.retain(|run| !is_alike(run) || run.result.receiver_count() > 0);
                    let turn = runs
                        .iter()
                        .find(|run| is_alike(run))
                        .map(|run| Arc::clone(&run.turn))
                        .unwrap_or_default();
                    let (result, waiter) = watch::channel(None);
                    let (sender, own_turn) = (result.clone(), Arc::clone(&turn));
                    let task = tokio::spawn(async move {
                        let _turn = own_turn.lock().await;
                        sender.send_replace(Some(work.await));
                    });
                    runs.push(Run { order, result, turn, _task: AbortOnDropHandle::new(task) });
                    waiter
                }
            }
        };
        let opinion =
            timeout_at(deadline, result.wait_for(Option::is_some)).await.ok()?.ok()?.clone();
        // The run can be forgotten, since the caller stores its result.
        lock(&self.runs).retain(|run| !run.result.subscribe().same_channel(&result));
        opinion
    }

    pub(crate) fn stop_unwanted(&self) {
        lock(&self.runs).retain(|run| run.result.receiver_count() > 0);
    }

    pub(crate) fn copy(&self, name: &'static str) -> CopySlot {
        CopySlot { name, in_use: Arc::clone(lock(&self.copies).entry(name).or_default()) }
    }
}

/// One of the checkout's copies in the state folder.
pub(crate) struct CopySlot {
    name: &'static str,
    in_use: Arc<InUse>,
}

impl CopySlot {
    /// Makes it one side of a view and has it `prepared`, unless it is in use as the same `id`.
    pub(crate) async fn lay_out(
        &self,
        (view, side, id): (&Arc<View>, Side, u64),
        state: PathBuf,
        prepared: impl AsyncFnOnce(&TreeCopy) -> io::Result<()>,
        deadline: Instant,
    ) -> io::Result<Arc<TreeCopy>> {
        let mut in_use = timeout_at(deadline, self.in_use.lock()).await?;
        if let Some(tree) = in_use.1.upgrade().filter(|_| in_use.0 == id) {
            return Ok(tree);
        }
        let limit = std::time::Instant::now() + deadline.saturating_duration_since(Instant::now());
        let edits = if side == Side::Without { Arc::clone(&view.edits) } else { Arc::default() };
        let tree = loop {
            let (name, state, edits, inventory) =
                (self.name, state.clone(), Arc::clone(&edits), Arc::clone(&view.inventory));
            let tree = blocking(move || TreeCopy::lay_out(&state, name, &inventory, &edits, limit));
            match tree.await.ok_or(ErrorKind::Interrupted)? {
                Err(error)
                    if error.kind() == ErrorKind::WouldBlock
                        && Instant::now() + RETRY < deadline =>
                {
                    sleep(RETRY).await
                }
                tree => break Arc::new(tree?),
            }
        };
        // An edit that landed meanwhile would be in both trees, and its errors would pass for old.
        if !view.is_current().await {
            return Err(io::Error::other("files changed meanwhile"));
        }
        prepared(&tree).await?;
        *in_use = (id, Arc::downgrade(&tree));
        Ok(tree)
    }
}
