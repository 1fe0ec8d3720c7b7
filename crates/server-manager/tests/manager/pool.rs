//! Sharing, leases, the grace period and the cap.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use warden_server_manager::{Error, Lease, Phase};
use warden_testkit::{Script, Step, is_alive};

use crate::patiently;
use crate::rig::{Rig, eventually, shortly};

async fn fifty_callers_share_one_process() {
    let rig = Arc::new(Rig::new(Script::new()).await);
    let call = |rig: Arc<Rig>| async move {
        let lease = rig.lease();
        assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
        lease
    };
    let callers = (0..50).map(|_| tokio::spawn(call(Arc::clone(&rig))));
    let _leases = futures_util::future::try_join_all(callers).await.unwrap();
    assert_eq!(rig.peer.starts().len(), 1);
    assert_eq!(rig.peer.received("textDocument/didOpen").len(), 1);
    assert_eq!(rig.manager.status().await[0].leases, 50);
}

#[tokio::test]
async fn fifty_callers_share_one_process_on_one_thread() {
    fifty_callers_share_one_process().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn fifty_callers_share_one_process_on_many_threads() {
    fifty_callers_share_one_process().await;
}

/// Moves the clock, which runs freely in between since real processes need it to.
async fn skip(rig: &Rig, seconds: u64) {
    rig.manager.status().await;
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

async fn running(rig: &Rig) -> Vec<String> {
    let all = rig.manager.status().await.into_iter();
    let mut ids: Vec<_> = all.filter(|it| it.phase == Phase::Running).map(|it| it.id).collect();
    ids.sort();
    ids
}

#[tokio::test]
#[cfg_attr(windows, ignore = "Tokio holds a paused clock while it reads a pipe")]
async fn the_grace_period_starts_with_the_last_release_and_ends_with_a_new_lease() {
    let rig = Rig::new(Script::new()).await;
    let (first, second) = (rig.start().await.0, rig.lease());
    drop(first);
    skip(&rig, 100).await;
    drop(second);
    skip(&rig, 15).await;
    let again = rig.lease();
    skip(&rig, 100).await;
    drop(again);
    skip(&rig, 15).await;
    assert_eq!(running(&rig).await, ["scripted"]);

    skip(&rig, 16).await;
    assert!(rig.manager.status().await.is_empty());
    eventually("its end", || !is_alive(rig.peer.starts()[0])).await;
    assert_eq!(rig.peer.starts().len(), 1);
}

#[tokio::test]
async fn a_grace_period_of_zero_stops_it_at_once() {
    let rig = Rig::new(Script::new()).await;
    let lease = rig.start().await.0;
    lease.set_idle_timeout(Duration::ZERO);
    drop(lease);
    assert!(rig.manager.status().await.is_empty());
    eventually("its end", || !is_alive(rig.peer.starts()[0])).await;
}

fn named(rig: &Rig, id: &str) -> Lease {
    let mut launch = rig.launch.clone();
    launch.id = id.into();
    rig.manager.lease(launch)
}

#[tokio::test]
async fn the_least_recently_used_idle_server_makes_room() {
    let rig = Rig::new(Script::new()).await;
    rig.manager.set_max_servers(2);
    let [a, b, c] = ["a", "b", "c"].map(|id| named(&rig, id));
    for lease in [&a, &b, &a, &c] {
        rig.hover(lease).await.unwrap();
    }
    assert_eq!(running(&rig).await, ["a", "c"]);
    assert!(!is_alive(rig.peer.starts()[1]));
    assert_eq!(rig.hover(&b).await.unwrap(), "def total");
    assert_eq!(running(&rig).await, ["b", "c"]);
}

#[tokio::test]
async fn a_busy_server_keeps_its_place_until_it_is_put_down() {
    let rig = Rig::new(Script::new()).await;
    rig.manager.set_max_servers(1);
    let ((_lease, busy), other) = (rig.start().await, named(&rig, "other"));
    let error = other.server(shortly()).await.unwrap_err();
    assert!(error.to_string().contains("max_servers"), "{error}");

    let put_down = async {
        rig.manager.status().await;
        drop(busy);
    };
    tokio::join!(rig.hover(&other), put_down).0.unwrap();
    assert_eq!(running(&rig).await, ["other"]);
}

#[tokio::test]
async fn other_settings_get_another_process() {
    let mut rig = Rig::new(Script::new()).await;
    let _first = rig.start().await;
    rig.launch.settings = json!({ "strict": true });
    let _second = rig.start().await;
    assert_eq!(rig.peer.starts().len(), 2);
}

#[tokio::test]
async fn a_forced_stop_restarts_it_for_every_lease() {
    let rig = Rig::new(Script::new()).await;
    let ((first, server), second) = (rig.start().await, rig.lease());
    second.force_stop().await;
    assert!(!is_alive(rig.peer.starts()[0]));
    assert!(first.running().await.is_none());
    assert!(matches!(server.sync(patiently()).await, Err(Error::Stopped { .. })));
    assert_eq!(rig.hover(&first).await.unwrap(), "def total");

    rig.manager.shutdown().await;
    assert!(!is_alive(rig.peer.starts()[1]));
    assert!(matches!(rig.hover(&first).await, Err(Error::ShutDown)));
}

#[tokio::test]
async fn nothing_follows_the_shutdown_request() {
    let rig = Rig::new(Script::new().on("shutdown", [Step::gate("leave")])).await;
    let (lease, server) = rig.start().await;
    rig.hover(&lease).await.unwrap();
    let latecomer = async {
        // On a busy machine the server can be killed before it reads the request.
        let pid = rig.peer.starts()[0];
        eventually("shutdown", || !rig.peer.received("shutdown").is_empty() || !is_alive(pid))
            .await;
        server.close(&rig.file());
        server.notify("late", json!({}));
        rig.peer.open_gate("leave");
    };
    tokio::join!(lease.force_stop(), latecomer);
    assert!(rig.peer.received("late").is_empty());
    assert!(rig.peer.received("textDocument/didClose").is_empty());
}

#[tokio::test]
async fn a_start_outlives_the_call_that_asked_for_it() {
    let rig = Rig::new(Script::new().on("initialize", [Step::gate("start")])).await;
    let lease = rig.lease();
    assert!(matches!(lease.server(shortly()).await, Err(Error::Timeout { .. })));
    assert_eq!(rig.manager.status().await[0].phase, Phase::Starting);
    rig.peer.open_gate("start");
    rig.hover(&lease).await.unwrap();
    assert_eq!(rig.peer.starts().len(), 1);
}

#[tokio::test]
async fn status_counts_and_tells_nothing_private() {
    let script = Script::new().on("initialize", [Step::Stderr(b"secret log".into(), 1)]);
    let rig = Rig::new(script).await;
    rig.files.write("a.fake", "BAD secret\n");
    let (_lease, server) = rig.start().await;
    rig.verdict(&server, patiently()).await;
    let status = json!(rig.manager.status().await);
    assert_eq!(status[0]["documents"][0]["severities"], json!({ "error": 1 }));
    for private in ["secret", "a.fake", "proj", "warden-"] {
        assert!(!status.to_string().contains(private), "{private} in {status}");
    }
}
