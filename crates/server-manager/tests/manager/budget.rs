//! Servers within one budget of memory.

use futures_util::FutureExt;
use serde_json::json;
use warden_server_manager::{Error, Lack, Lease, OnTimeout, Priority, Server, Ticket};
use warden_testkit::{Script, Step, is_alive};

use crate::patiently;
use crate::rig::{Rig, eventually, shortly};

/// Each server takes 100 MB as it starts.
async fn with_budget(megabytes: u64) -> Rig {
    let script = Script::new().on("initialize", [Step::Grow(100)]).on("work", [Step::gate("done")]);
    let rig = Rig::new(script.on("grow", [Step::Grow(100)])).await;
    rig.manager.set_max_memory_mb(Some(megabytes));
    rig
}

/// A server of the same kind, in a process of its own.
fn another(rig: &Rig, number: usize) -> Lease {
    let mut launch = rig.launch.clone();
    launch.settings = json!(number);
    rig.manager.lease(launch)
}

async fn ask(server: &Server, method: &str) {
    server.request(method, json!({}), patiently(), OnTimeout::Cancel).await.unwrap();
}

async fn until_waiting(rig: &Rig, count: usize) {
    let deadline = patiently();
    while rig.manager.memory().await.waiting.len() != count {
        assert!(tokio::time::Instant::now() < deadline, "not {count} in the queue");
    }
}

fn alive(rig: &Rig) -> Vec<bool> {
    rig.peer.starts().into_iter().map(is_alive).collect()
}

#[tokio::test]
async fn with_no_cap_many_small_servers_stay() {
    let rig = Rig::new(Script::new()).await;
    let leases = Vec::from_iter((0..12).map(|it| another(&rig, it)));
    for lease in leases.iter().chain(&leases) {
        rig.hover(lease).await.unwrap();
    }
    assert_eq!(alive(&rig), [true; 12]);
    assert!(rig.manager.memory().await.budget_mb > 0);
}

#[tokio::test]
async fn the_idle_server_that_was_used_longest_ago_goes() {
    let rig = with_budget(260).await;
    let [a, b, c] = [0, 1, 2].map(|it| another(&rig, it));
    for lease in [&a, &b, &a, &c] {
        rig.hover(lease).await.unwrap();
    }
    eventually("an end", || alive(&rig) == [true, false, true]).await;
    let memory = rig.manager.memory().await;
    assert!(memory.running.len() == 2 && (200..=260).contains(&memory.used_mb), "{memory:?}");
}

#[tokio::test]
async fn a_server_at_work_stays_and_the_most_urgent_is_next() {
    let rig = with_budget(150).await;
    let [busy, hook, turn] = [0, 1, 2].map(|it| another(&rig, it));
    let server = busy.server(patiently()).await.unwrap();
    let work = async move { ask(&server, "work").await };
    let order = std::sync::Mutex::new(Vec::new());
    let wait = async |lease: &Lease, priority| {
        let server =
            lease.server_for(&Ticket::new(priority), patiently(), patiently()).await.unwrap();
        order.lock().unwrap().push(priority);
        ask(&server, "anything").await;
    };
    let later = async {
        let refusal = turn.server(shortly()).await.unwrap_err();
        assert!(matches!(refusal, Error::Queued { lack: Lack::Memory, .. }), "{refusal}");
        let release = async {
            until_waiting(&rig, 2).await;
            assert_eq!(alive(&rig), [true]);
            rig.peer.open_gate("done");
        };
        tokio::join!(wait(&turn, Priority::EndOfTurn), release);
    };
    tokio::join!(work, wait(&hook, Priority::Call), later);
    assert_eq!(*order.lock().unwrap(), [Priority::EndOfTurn, Priority::Call]);
}

#[tokio::test]
async fn a_caller_that_holds_one_server_gets_a_second_that_does_not_fit() {
    let rig = with_budget(150).await;
    let (_lease, held) = rig.start().await;
    assert_eq!(rig.hover(&another(&rig, 1)).await.unwrap(), "def total");
    ask(&held, "anything").await;
}

#[tokio::test]
async fn a_start_ahead_takes_the_room_of_no_server_in_use() {
    let rig = with_budget(150).await;
    let [used, wanted] = [0, 1].map(|it| another(&rig, it));
    rig.hover(&used).await.unwrap();
    rig.manager.memory().await;
    wanted.prepare();
    until_waiting(&rig, 1).await;
    assert_eq!(alive(&rig), [true]);
    drop(used);
    eventually("its start", || alive(&rig) == [false, true]).await;
}

#[tokio::test]
async fn a_server_that_outgrows_the_budget_is_restarted_once_idle() {
    let rig = with_budget(150).await;
    let (lease, server) = rig.start().await;
    ask(&server, "grow").await;
    assert!(rig.manager.memory().await.used_mb > 200);
    ask(&server, "anything").await;
    drop(server);
    eventually("its end", || alive(&rig) == [false]).await;
    assert!(rig.manager.memory().await.outgrown.contains("scripted"));
    assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
}

#[tokio::test]
async fn a_replaced_server_finishes_its_work_and_then_stops() {
    let rig = with_budget(1000).await;
    let (lease, server) = rig.start().await;
    let mut work = Box::pin(ask(&server, "work"));
    assert!((&mut work).now_or_never().is_none());
    rig.manager.retire(lease.key().clone());
    rig.manager.status().await;
    rig.peer.open_gate("done");
    work.await;
    drop(server);
    eventually("its end", || alive(&rig) == [false]).await;
}

#[tokio::test]
async fn a_small_server_that_never_answers_keeps_no_other_waiting() {
    let rig = Rig::new(Script::new().on("work", [Step::gate("done")])).await;
    rig.manager.set_max_memory_mb(Some(500));
    let (_lease, stuck) = rig.start().await;
    let other = async {
        rig.until_received("work", 1).await;
        assert_eq!(rig.hover(&another(&rig, 1)).await.unwrap(), "def total");
        rig.peer.open_gate("done");
    };
    tokio::join!(ask(&stuck, "work"), other);
}
