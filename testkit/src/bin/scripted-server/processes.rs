//! Processes that are hard to get rid of.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use warden_testkit::Child;

/// Stays until the test drops its `ScriptedServer`, or for ten minutes if the test was killed.
pub(crate) fn linger(dir: &Path) -> ! {
    let deadline = Instant::now() + Duration::from_secs(600);
    while dir.exists() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(200));
    }
    std::process::exit(0)
}

/// This program again. An ignored signal stays ignored across `exec`, which spares us `unsafe`.
fn myself(ignore_sigterm: bool) -> Command {
    let program = std::env::args_os().next().expect("a program name");
    if !(ignore_sigterm && cfg!(unix)) {
        return Command::new(program);
    }
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"trap '' TERM; exec "$0" "$@""#]).arg(program);
    shell
}

#[cfg(unix)]
pub(crate) fn restart_ignoring_sigterm(dir: &Path) {
    use std::os::unix::process::CommandExt;
    panic!("cannot restart: {}", myself(true).arg(dir).arg("restarted").exec());
}

#[cfg(not(unix))]
pub(crate) fn restart_ignoring_sigterm(_: &Path) {}

/// Returns once the child has taken on its habits.
#[expect(clippy::zombie_processes, reason = "leaving it behind is the point")]
pub(crate) fn spawn_child(dir: &Path, child: Child) -> u32 {
    let mut process = myself(child.ignore_sigterm)
        .arg(dir)
        .arg(if child.setsid { "child-setsid" } else { "child" })
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .expect("a child starts");
    BufReader::new(process.stdout.take().expect("a pipe")).lines().next();
    process.id()
}

pub(crate) fn be_child(dir: &Path, role: &str) -> ! {
    if role == "child-setsid" {
        #[cfg(unix)]
        rustix::process::setsid().expect("a new session");
    }
    println!("ready");
    linger(dir)
}
