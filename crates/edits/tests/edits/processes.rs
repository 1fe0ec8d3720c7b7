//! Writers that race, and writers that are killed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use warden_edits::{Error, Label, Refusal, Workspace};
use warden_lsp_proto::{Encoding, WorkspaceEdit};

use crate::scene::{Scene, prepend, soon, walk};

const STALE: i32 = 3;

/// Prepends a line to every file.
#[test]
#[ignore = "the child process of the other tests here"]
fn writer() {
    let Some(root) = std::env::var_os("WRITER_ROOT").map(PathBuf::from) else { return };
    let line = format!("{}\n", std::process::id());
    let operations = walk(&root).into_iter().filter(|path| path.extension().is_none());
    let operations = operations.map(|path| prepend(path.to_str().unwrap(), &line)).collect();
    let workspace = Workspace::new(&root, root.with_file_name("state"));
    let plan = workspace.plan(&WorkspaceEdit { operations }, Encoding::Utf16);
    match plan.map_err(Into::into).and_then(|plan| plan.apply(&Label::new("child"), soon())) {
        Ok(receipt) => assert_eq!(receipt.checkpoint_ids.len(), 1),
        Err(failure) => match failure.error {
            Error::Refused { reason: Refusal::Stale, .. } => std::process::exit(STALE),
            other => panic!("{other}"),
        },
    }
}

fn files(count: usize) -> Scene {
    let scene = Scene::new(&[]);
    (0..count).for_each(|n| scene.write(&format!("{n:04}"), "old\n"));
    scene
}

fn spawn(scene: &Scene) -> Child {
    let tests = std::env::current_exe().unwrap();
    let mut command = Command::new(if cfg!(unix) { "/bin/sh".as_ref() } else { tests.as_path() });
    if cfg!(unix) {
        command.args(["-c", r#"ulimit -n 64 && exec "$0" "$@""#]).arg(&tests);
    }
    command
        .args(["--ignored", "--exact", "processes::writer"])
        .env("WRITER_ROOT", scene.workspace.root())
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

fn texts(scene: &Scene) -> BTreeSet<String> {
    scene.tree().into_values().map(|(_, text)| text).collect()
}

#[test]
fn a_killed_writer_leaves_all_old_or_all_new() {
    let scene = files(400);
    let (mut child, deadline) = (spawn(&scene), soon());
    while scene.read("0000") == "old\n" {
        assert!(Instant::now() < deadline, "the child wrote nothing");
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let recovered = scene.workspace.recover().unwrap().is_some();
    let expected = if recovered { "old\n".into() } else { format!("{}\nold\n", child.id()) };
    assert_eq!((scene.tree().len(), texts(&scene)), (400, BTreeSet::from([expected])));
}

#[cfg(windows)]
#[test]
fn a_reader_that_holds_a_file_is_waited_for_but_not_for_ever() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ: u32 = 1;
    let scene = Scene::new(&[("a", "A"), ("b", "B")]);
    let reader = std::fs::File::options().read(true).share_mode(SHARE_READ).open(scene.path("b"));
    let reader = reader.unwrap();
    let both = [prepend("a", "1"), prepend("b", "1")];
    scene.plan(&both).unwrap().apply(&Label::new("test"), soon()).unwrap_err();
    assert_eq!(scene.listing(), ["a=A", "b=B"]);
    std::thread::scope(|scope| {
        scope.spawn(|| scene.apply(&both));
        // The writer has come to `b` once it has replaced `a`.
        let is_replaced = || std::fs::read(scene.path("a")).is_ok_and(|text| text == b"1A");
        warden_testkit::wait_until("the first file to be replaced", is_replaced);
        drop(reader);
    });
    assert_eq!(scene.listing(), ["a=1A", "b=1B"]);
}

#[test]
fn racing_writers_neither_interleave_nor_lose_a_write() {
    let scene = files(40);
    let mut expected = BTreeSet::from(["old".to_owned()]);
    for mut child in [(); 6].map(|()| spawn(&scene)) {
        let code = child.wait().unwrap().code();
        assert!(matches!(code, Some(0 | STALE)), "{code:?}");
        expected.extend((code == Some(0)).then(|| child.id().to_string()));
    }
    assert!(expected.len() > 1 && texts(&scene).len() == 1);
    assert_eq!(scene.read("0000").lines().map(str::to_owned).collect::<BTreeSet<_>>(), expected);
}

#[test]
fn a_live_writer_is_waited_for_and_not_recovered() {
    let scene = Scene::new(&[("a", "A"), ("b", "B")]);
    let plan = |name| scene.plan(&[prepend(name, "1")]).unwrap();
    let first = plan("a").lock(soon()).unwrap().checkpoint(&Label::new("test")).unwrap();
    assert_eq!(scene.workspace.recover().unwrap(), None);
    let hurried = plan("b").lock(Instant::now() + Duration::from_millis(10));
    assert!(matches!(hurried, Err(Error::Busy)));
    std::thread::scope(|scope| {
        scope.spawn(|| scene.apply(&[prepend("b", "2")]));
        first.commit().unwrap();
    });
    assert_eq!(scene.listing(), ["a=1A", "b=2B"]);
    assert_eq!(scene.workspace.checkpoints().unwrap().len(), 2);
}
