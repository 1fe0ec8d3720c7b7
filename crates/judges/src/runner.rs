//! The builds. Each runs once for a tree, whichever checkout asks, and goes on when they give up.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use rustc_hash::FxHashSet;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::task::AbortOnDropHandle;
use warden_check::{Opinion, Side, View};
use warden_server_manager::{Lack, Priority, Ticket, Urging};
use warden_workspace::TreeCopy;

use crate::{Fleet, blocking, lock};

/// Another process has no way to say that it has let go of a copy.
const RETRY: Duration = Duration::from_millis(50);

/// One checkout's part in the builds. Dropping it ends its own.
#[derive(Debug)]
pub(crate) struct Runner {
    checkout: PathBuf,
    fleet: Arc<Fleet>,
    /// By name, the copy that is in use, and what it is a copy of.
    copies: Mutex<HashMap<&'static str, Arc<InUse>>>,
}

type InUse = tokio::sync::Mutex<(u64, Weak<TreeCopy>)>;

/// What a build is run for.
#[derive(Debug)]
pub(crate) struct Order {
    pub(crate) judge: u64,
    pub(crate) side: Side,
    pub(crate) tree: u64,
    pub(crate) surroundings: u64,
    /// From the top of the checkout.
    pub(crate) files: FxHashSet<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Run {
    order: Arc<Order>,
    checkout: PathBuf,
    ticket: Ticket,
    result: watch::Sender<Option<Opinion>>,
    /// The runs of one judge on one side of a checkout share a cache folder, and so take turns.
    turn: Arc<tokio::sync::Mutex<()>>,
    _task: AbortOnDropHandle<()>,
}

/// A run as those see it who wait for it.
struct Awaited {
    checkout: PathBuf,
    side: Side,
    ticket: Ticket,
    result: watch::Receiver<Option<Opinion>>,
}

impl Run {
    /// Whether it is of the same judge, on the same side of the same checkout.
    fn is_like(&self, checkout: &Path, order: &Order) -> bool {
        self.checkout == checkout
            && (self.order.judge, self.order.side) == (order.judge, order.side)
    }

    fn answers(&self, order: &Order) -> bool {
        let has_failed = self.result.borrow().as_ref().is_some_and(|it| !it.gaps.is_empty());
        (self.order.judge, self.order.tree) == (order.judge, order.tree)
            && self.order.files.is_superset(&order.files)
            && !has_failed
    }

    fn awaited(&self) -> Awaited {
        let (checkout, ticket) = (self.checkout.clone(), self.ticket.clone());
        Awaited { checkout, side: self.order.side, ticket, result: self.result.subscribe() }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        lock(&self.fleet.runs).retain(|run| run.checkout != self.checkout);
    }
}

impl Runner {
    pub(crate) fn new(checkout: PathBuf, fleet: Arc<Fleet>) -> Self {
        Self { checkout, fleet, copies: Mutex::default() }
    }

    /// Joins the run that answers an order, or else starts `work` for it. At the deadline it gives
    /// what the run is waiting for, if it is.
    pub(crate) async fn run<F: Future<Output = Opinion> + Send + 'static>(
        &self,
        order: Order,
        priority: Priority,
        work: impl Fn(Ticket) -> F,
        deadline: Instant,
    ) -> Result<Opinion, Option<Lack>> {
        let order = Arc::new(order);
        // A run in another place can end for reasons of that place's own, such as an edit.
        for may_share in [true, false] {
            let (Awaited { checkout, side, ticket, mut result }, _urging) = {
                let mut runs = lock(&self.fleet.runs);
                let may_join = |run: &&Run| {
                    let is_shared = may_share && run.order.surroundings == order.surroundings;
                    (is_shared || run.is_like(&self.checkout, &order)) && run.answers(&order)
                };
                let known = runs.iter().find(may_join).map(Run::awaited);
                let awaited =
                    known.unwrap_or_else(|| self.start(&mut runs, (&order, priority), &work));
                let urging = hasten(&runs, &awaited.checkout, awaited.side, priority);
                (awaited, urging)
            };
            let opinion = timeout_at(deadline, result.wait_for(Option::is_some)).await;
            let opinion = opinion.map_err(|_| ticket.lack())?.ok().and_then(|it| it.clone());
            // The run can be forgotten, since the caller stores its result.
            lock(&self.fleet.runs).retain(|run| !run.result.subscribe().same_channel(&result));
            let holds_here = |it: &Opinion| {
                (&checkout, side) == (&self.checkout, order.side)
                    || (it.gaps.is_empty() && !it.is_inexact)
            };
            if let Some(opinion) = opinion.filter(holds_here) {
                return Ok(opinion.moved(&checkout, &self.checkout));
            }
        }
        Err(None)
    }

    fn start<F: Future<Output = Opinion> + Send + 'static>(
        &self,
        runs: &mut Vec<Run>,
        (order, priority): (&Arc<Order>, Priority),
        work: impl Fn(Ticket) -> F,
    ) -> Awaited {
        let is_alike = |run: &Run| run.is_like(&self.checkout, order);
        runs.retain(|run| !is_alike(run) || run.result.receiver_count() > 0);
        let turn = runs.iter().find(|run| is_alike(run)).map(|run| Arc::clone(&run.turn));
        let (turn, ticket) = (turn.unwrap_or_default(), Ticket::new(priority.min(Priority::Late)));
        let result = watch::Sender::new(None);
        let (sender, own_turn, work) = (result.clone(), Arc::clone(&turn), work(ticket.clone()));
        let task = tokio::spawn(async move {
            let _turn = own_turn.lock().await;
            sender.send_replace(Some(work.await));
        });
        let (order, checkout, _task) =
            (Arc::clone(order), self.checkout.clone(), AbortOnDropHandle::new(task));
        let run = Run { order, checkout, ticket, result, turn, _task };
        let awaited = run.awaited();
        runs.push(run);
        awaited
    }

    /// For other work that needs the copy of one side.
    pub(crate) fn hasten(&self, side: Side, priority: Priority) -> Vec<Urging> {
        hasten(&lock(&self.fleet.runs), &self.checkout, side, priority)
    }

    pub(crate) fn stop_unwanted(&self) {
        let is_wanted =
            |run: &Run| run.checkout != self.checkout || run.result.receiver_count() > 0;
        lock(&self.fleet.runs).retain(is_wanted);
    }

    pub(crate) fn copy(&self, name: &'static str) -> CopySlot {
        CopySlot { name, in_use: Arc::clone(lock(&self.copies).entry(name).or_default()) }
    }
}

/// The runs on one side of a checkout wait for each other's copy and cache, so each is as urgent as any.
fn hasten(runs: &[Run], checkout: &Path, side: Side, priority: Priority) -> Vec<Urging> {
    let alongside = runs.iter().filter(|run| run.checkout == checkout && run.order.side == side);
    alongside.map(|run| run.ticket.urge(priority)).collect()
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
