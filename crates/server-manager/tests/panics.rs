//! A panic in the pool or in a server's task. The host's log is the one code of its own that runs
//! there, and it is set for a whole process, so this test has its own.

use std::sync::Mutex;

use serde_json::json;
use tokio::time::Instant;
use warden_catalog::Launch;
use warden_server_manager::{Error, Manager, OnTimeout, Options};
use warden_testkit::{PATIENCE, Sandbox, Script};

/// The next line of the log with this text in it panics.
static TRAP: Mutex<Option<&str>> = Mutex::new(None);

struct Log;

impl std::io::Write for Log {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        let sprung = TRAP.lock().expect("the trap").take_if(|trap| text.contains(*trap));
        assert!(sprung.is_none(), "the trap is sprung");
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn a_panic_costs_one_call_and_no_other_server() {
    tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_writer(|| Log).init();
    let (peer, files) = (Script::new().build(), Sandbox::new());
    let manager = Manager::start(Options::new(files.home())).await.unwrap();
    let lease = |id| {
        let mut launch = Launch::new(id, peer.program(), files.root());
        launch.args = peer.args();
        manager.lease(launch)
    };
    let deadline = Instant::now() + PATIENCE;
    let first = lease("bystander");
    let bystander = first.server(deadline).await.unwrap();

    let (in_pool, in_task) = (lease("one"), lease("other"));
    *TRAP.lock().unwrap() = Some("has a place in the pool");
    assert!(matches!(in_pool.server(deadline).await, Err(Error::Internal)));
    *TRAP.lock().unwrap() = Some("starting");
    assert!(matches!(in_task.server(deadline).await, Err(Error::Crashed { .. })));

    for lease in [in_pool, in_task] {
        lease.server(deadline).await.unwrap();
    }
    bystander.request("hello", json!({}), deadline, OnTimeout::Cancel).await.unwrap();
    assert_eq!(peer.starts().len(), 3);
}
