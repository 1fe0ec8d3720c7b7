//! No process outlives its owner.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use tokio::time::Instant;
use warden_catalog::{Environment, Launch};
use warden_server_manager::{Finished, Manager, Options, run_to_end};
use warden_testkit::{Child, Sandbox, Script, Step, assert_gone, is_alive};

use crate::patiently;
use crate::rig::{HOVER, Rig, eventually, shortly};

fn family() -> Script {
    let child = |setsid| Child { setsid, ignore_sigterm: true };
    // Only Linux can find a process that has left both its group and its parent.
    Script::new().stubborn().child(child(false)).child(child(cfg!(target_os = "linux")))
}

#[tokio::test]
async fn a_stop_ends_every_descendant() {
    let rig = Rig::new(family()).await;
    let lease = rig.start().await.0;
    assert_eq!(rig.peer.pids().into_iter().filter(|pid| is_alive(*pid)).count(), 3);
    lease.force_stop().await;
    assert_gone(&rig.peer.pids());
}

#[tokio::test]
async fn a_crash_ends_every_descendant() {
    let rig = Rig::new(family().on(HOVER, [Step::crash("bye")])).await;
    let lease = rig.lease();
    rig.hover(&lease).await.unwrap_err();
    assert_gone(&rig.peer.pids());
}

#[tokio::test]
async fn dropping_the_manager_ends_every_descendant() {
    let mut rig = Rig::new(family()).await;
    drop(rig.start().await);
    rig.manager = Manager::start(Options::new(rig.files.home())).await.unwrap();
    eventually("their end", || !rig.peer.pids().into_iter().any(is_alive)).await;
}

#[test]
fn dropping_the_runtime_ends_every_descendant() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let rig = runtime.block_on(Rig::new(family()));
    let _held = runtime.block_on(rig.start());
    drop(runtime);
    assert_gone(&rig.peer.pids());
}

/// It runs itself a second time, as the host that is killed.
#[tokio::test]
async fn killing_the_host_ends_every_descendant() {
    const HOST: &str = "WARDEN_TEST_HOST";
    if let Ok(words) = std::env::var(HOST) {
        let [program, script, root, home]: [String; 4] = serde_json::from_str(&words).unwrap();
        let mut launch = Launch::new("scripted", program, root);
        launch.args = vec![script];
        let lease = Manager::start(Options::new(home)).await.unwrap().lease(launch);
        let _server = lease.server(patiently()).await.unwrap();
        return tokio::time::sleep_until(patiently()).await;
    }
    let (peer, files) = (family().build(), Sandbox::new());
    let words = serde_json::json!([peer.program(), peer.args()[0], files.root(), files.home()]);
    let mut host = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "processes::killing_the_host_ends_every_descendant"])
        .env(HOST, words.to_string())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    peer.wait_for("initialized", 1);
    host.kill().and_then(|()| host.wait()).unwrap();
    assert_eq!(peer.pids().len(), 3);
    assert_gone(&peer.pids());

    // The next watcher clears away the dead one's markers.
    let manager = Manager::start(Options::new(files.home())).await.unwrap();
    drop(manager.watch(files.root()).unwrap());
    assert_eq!(std::fs::read_dir(files.home()).unwrap().count(), 0);
}

async fn shell(
    script: &str,
    folder: &Path,
    input: &[u8],
    by: Instant,
) -> std::io::Result<Finished> {
    let environment = Environment::default().with("PATH", "/usr/bin:/bin").with("WORD", "two");
    run_to_end("/bin/sh".as_ref(), &["-c", script], folder, &environment, input, by).await
}

#[tokio::test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
async fn a_command_gets_its_input_folder_and_environment() {
    let (files, input) = (Sandbox::new(), vec![b'x'; 1 << 20]);
    files.write("one", "");
    let script = "cat; echo * $WORD $HOME >&2; exit 3";
    let finished = shell(script, files.root(), &input, patiently()).await.unwrap();
    assert_eq!((finished.status.code(), &finished.stderr[..]), (Some(3), &b"one two\n"[..]));
    assert!(finished.stdout == input);
    assert!(shell("true", files.root(), &input, patiently()).await.unwrap().status.success());
}

#[tokio::test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
async fn a_command_leaves_no_process_however_it_ends() {
    let files = Sandbox::new();
    let run = async |rest: &str, deadline| {
        files.write("pid", "");
        shell(&format!("sleep 100 & echo $! > pid; {rest}"), files.root(), b"", deadline).await
    };
    let gone = || assert_gone(&Vec::from_iter(files.read("pid").trim().parse()));
    assert!(run("true", patiently()).await.unwrap().status.success());
    gone();
    assert_eq!(run("wait", shortly()).await.unwrap_err().kind(), ErrorKind::TimedOut);
    gone();
    assert_eq!(run("yes", patiently()).await.unwrap_err().kind(), ErrorKind::FileTooLarge);
    gone();
    tokio::select! {
        biased;
        outcome = run("wait", patiently()) => panic!("{outcome:?}"),
        () = eventually("its child", || files.read("pid").ends_with('\n')) => {}
    }
    gone();
}

#[cfg(unix)]
#[tokio::test]
async fn a_killed_process_leaves_no_temporary_file() {
    let files = Sandbox::new();
    let environment = Environment::from_process().with("TMPDIR", files.root());
    let script = ["-c", r#"echo a > "$TMPDIR/file" && printf %s "$TMPDIR" && kill -9 $$"#];
    let shell = Path::new("/bin/sh");
    let ran = run_to_end(shell, &script, files.root(), &environment, b"", patiently());
    assert!(
        Path::new(str::from_utf8(&ran.await.unwrap().stdout).unwrap()).starts_with(files.root())
    );
    eventually("its removal", || files.root().read_dir().unwrap().count() == 0).await;
}
