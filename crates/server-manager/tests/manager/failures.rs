//! Servers that hang, crash or babble.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use warden_server_manager::{Error, OnTimeout};
use warden_testkit::{Script, Step, is_alive};

use crate::patiently;
use crate::rig::{HOVER, Rig, eventually, shortly};

#[tokio::test]
async fn a_timeout_cancels_or_restarts_as_asked() {
    for (policy, starts) in [(OnTimeout::Cancel, 1), (OnTimeout::Restart, 2)] {
        let rig = Rig::new(Script::new().once(HOVER, [Step::Hang])).await;
        let (lease, server) = rig.start().await;
        let deadline = Instant::now() + Duration::from_secs(1);
        assert!(matches!(
            rig.hover_by(&server, deadline, policy).await,
            Err(Error::Timeout { .. })
        ));
        assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
        assert_eq!(rig.peer.starts().len(), starts);
        let last_end = rig.manager.status().await[0].last_end;
        assert_eq!(last_end, (starts == 2).then_some("a request timed out"));
        assert_eq!(is_alive(rig.peer.starts()[0]), policy == OnTimeout::Cancel);
        rig.until_received("$/cancelRequest", 1).await;
    }
}

#[tokio::test]
async fn a_hung_request_blocks_no_other_and_dropping_it_cancels_it() {
    let rig = Rig::new(Script::new().once(HOVER, [Step::Hang])).await;
    let lease = rig.lease();
    let other = async {
        rig.until_received(HOVER, 1).await;
        rig.hover(&lease).await.unwrap()
    };
    tokio::select! {
        outcome = rig.hover(&lease) => panic!("{outcome:?}"),
        text = other => assert_eq!(text, "def total"),
    }
    rig.until_received("$/cancelRequest", 1).await;
}

#[tokio::test]
async fn a_crash_fails_every_request_with_its_stderr_and_replays_none() {
    let crash = [Step::noise(), Step::crash("the index is corrupt")];
    let rig = Rig::new(Script::new().once(HOVER, [Step::Hang]).once(HOVER, crash)).await;
    let lease = rig.lease();
    let (first, second) = tokio::join!(rig.hover(&lease), rig.hover(&lease));
    for outcome in [first, second] {
        let Err(Error::Crashed { cause, stderr, .. }) = outcome else { panic!("{outcome:?}") };
        assert!(cause.ends_with(": 1"), "{cause}");
        assert!(
            stderr.trim().ends_with("the index is corrupt") && stderr.chars().count() <= 16 << 10
        );
    }
    assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
    assert_eq!((rig.peer.starts().len(), rig.peer.received(HOVER).len()), (2, 3));
}

#[tokio::test]
async fn a_failed_start_names_its_cause_and_the_install_hint() {
    let mut rig =
        Rig::new(Script::new().on(Script::START, [Step::crash("no such toolchain")])).await;
    rig.launch.install_hint = "Run the installer.".into();
    for cause in ["no such toolchain", "absent"] {
        let error = rig.hover(&rig.lease()).await.unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("Run the installer."), "{error}");
        rig.launch.program = rig.files.path("absent");
    }
}

#[tokio::test]
async fn repeated_crashes_back_off_until_time_passes_or_a_reload() {
    let rig = Rig::new(Script::new().on(HOVER, [Step::crash("again")])).await;
    let lease = rig.lease();
    let crashes = async || matches!(rig.hover(&lease).await, Err(Error::Crashed { .. }));
    for _ in 0..3 {
        assert!(crashes().await);
    }
    tokio::time::pause();
    let error = rig.hover(&lease).await.unwrap_err();
    assert!(matches!(error, Error::BackingOff { failures: 3, .. }), "{error}");
    assert!(error.to_string().contains("again"), "{error}");
    tokio::time::advance(Duration::from_secs(2)).await;
    tokio::time::resume();
    assert!(crashes().await);
    assert!(!crashes().await);
    lease.force_stop().await;
    assert!(crashes().await);
    assert_eq!(rig.peer.starts().len(), 5);
}

#[tokio::test]
async fn a_server_that_stops_reading_blocks_nobody_past_the_deadline() {
    let rig = Rig::new(Script::new().once(HOVER, [Step::StopReading])).await;
    let (lease, server) = rig.start().await;
    let _ = rig.hover_by(&server, shortly(), OnTimeout::Cancel).await;
    rig.until_received(HOVER, 1).await;
    rig.files.write("a.fake", "x".repeat(2 << 20));
    let outcome = rig.hover_by(&server, shortly(), OnTimeout::Restart).await;
    assert!(matches!(outcome, Err(Error::Timeout { .. })));
    eventually("its end", || !is_alive(rig.peer.starts()[0])).await;
    rig.files.write("a.fake", "small");
    assert_eq!(rig.hover(&lease).await.unwrap(), "small");
}

#[tokio::test]
async fn banners_garbage_and_floods_are_passed_over() {
    let babble = [
        Step::garbage(),
        Step::noise(),
        Step::FloodLog(5_000, 200),
        Step::FloodDiagnostics(5_000, 100),
        Step::notify("textDocument/publishDiagnostics", serde_json::json!(7)),
        Step::notify("$/progress", serde_json::json!([])),
    ];
    let rig =
        Rig::new(Script::silent().on(Script::START, [Step::banner()]).on(HOVER, babble)).await;
    let (lease, server) = rig.start().await;
    assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
    assert_eq!(server.reported()[0].1.len(), 5_000);
}

#[tokio::test]
async fn an_oversized_frame_ends_the_server() {
    let rig = Rig::new(Script::new().once(HOVER, [Step::oversized_frame(), Step::Hang])).await;
    let lease = rig.lease();
    let error = rig.hover(&lease).await.unwrap_err().to_string();
    assert!(error.contains("256 MB"), "{error}");
    assert_eq!(rig.hover(&lease).await.unwrap(), "def total");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn chaos_brings_errors_but_no_wrong_answer_and_no_orphan() {
    let rig = Arc::new(Rig::new(Script::new().chaos(1, 0.1)).await);
    let caller = |rig: Arc<Rig>| async move {
        let mut answers = 0;
        for _ in 0..25 {
            let lease = rig.lease();
            let Ok(server) = lease.server(patiently()).await else {
                lease.force_stop().await;
                continue;
            };
            if let Ok(text) = rig.hover_by(&server, shortly(), OnTimeout::Restart).await {
                assert_eq!(text, "def total");
                answers += 1;
            }
        }
        answers
    };
    let callers = (0..6).map(|_| tokio::spawn(caller(Arc::clone(&rig))));
    let answers = futures_util::future::try_join_all(callers).await.unwrap();
    assert!(answers.iter().sum::<u32>() > 0);
    rig.manager.shutdown().await;
    assert!(!rig.peer.pids().into_iter().any(is_alive));
}
