//! Creates, moves and deletes, links and modes, and the stages of a write.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use warden_edits::{ChangeKind, IfChanged, Label, Receipt, Refusal, WritePolicy};
use warden_lsp_proto::IfExists::{Overwrite, Refuse, Skip};
use warden_lsp_proto::Operation;
use warden_testkit::require;

use crate::scene::{Scene, assert_refused, create, delete, prepend, rename, soon};

#[track_caller]
fn check(files: &[(&str, &str)], operations: &[Operation], listing: &[&str]) {
    let scene = Scene::new(files);
    let old = scene.tree();
    let receipt = scene.apply(operations);
    assert_eq!(scene.listing(), listing);
    scene.rewind(&receipt.checkpoint_ids, IfChanged::Refuse).unwrap();
    assert_eq!(scene.tree(), old);
}

#[test]
fn each_step_sees_the_ones_before() {
    let steps = [prepend("p/f", "1"), rename("p", "q/r", Refuse), prepend("q/r/f", "2")];
    check(&[("p/f", "0")], &steps, &["q=/", "q/r=/", "q/r/f=210"]);
    let swap = [rename("a", "t", Refuse), rename("b", "a", Refuse), rename("t", "b", Refuse)];
    check(&[("a", "A"), ("b", "B")], &swap, &["a=B", "b=A"]);
    check(
        &[("m", "M")],
        &[rename("m", "t", Refuse), rename("t", "m/mod", Refuse)],
        &["m=/", "m/mod=M"],
    );
    check(&[("a", "A")], &[create("a", Skip), rename("a", "a", Refuse)], &["a=A"]);
    check(&[("a", "A")], &[create("a", Overwrite), prepend("a", "B")], &["a=B"]);
}

#[test]
fn text_follows_a_link_and_the_rest_acts_on_it() {
    require!("symlinks");
    let files = [("d/f", "F"), ("l", "-> d/f"), ("ld", "-> d")];
    let both = [prepend("l", "1"), prepend("ld/f", "2")];
    check(&files, &both, &["d=/", "d/f=21F", "l=-> d/f", "ld=-> d"]);
    let moved = [rename("l", "m", Refuse), delete("ld", true), prepend("m", "1")];
    check(&files, &moved, &["d=/", "d/f=1F", "m=-> d/f"]);
}

#[cfg(unix)]
#[test]
fn modes_stay_and_new_files_get_the_umask() {
    use crate::scene::mode;

    let scene = Scene::new(&[("d/run", "#!"), ("plain", "")]);
    scene.chmod("d/run", 0o750);
    scene.chmod("d", 0o710);
    scene.apply(&[prepend("d/run", "x"), rename("d", "e", Refuse), create("new", Refuse)]);
    let modes = ["e", "e/run", "new"].map(|name| mode(&scene.path(name)));
    assert_eq!(modes, [0o710, 0o750, mode(&scene.path("plain"))]);
}

#[test]
fn impossible_steps_name_their_path() {
    let scene = Scene::new(&[("d/f", ""), ("g", "")]);
    let cases = [
        (prepend("none", "x"), "none", Refusal::Missing),
        (delete("none", true), "none", Refusal::Missing),
        (prepend("d", "x"), "d", Refusal::IsFolder),
        (create("d", Overwrite), "d", Refusal::IsFolder),
        (create("g", Refuse), "g", Refusal::Exists),
        (rename("d/f", "g", Refuse), "g", Refusal::Exists),
        (create("g/x/y", Refuse), "g", Refusal::NotAFolder),
        (delete("d", false), "d", Refusal::NotEmpty),
        (rename("d", "d/e", Refuse), "d", Refusal::Nested),
        (rename("d/f", "d", Overwrite), "d/f", Refusal::Nested),
        (create("d/../../x", Refuse), "d/../../x", Refusal::Outside(scene.top.join("x"))),
        (delete("d/..", true), "d/..", Refusal::Outside(scene.workspace.root().to_owned())),
    ];
    for (operation, name, why) in cases {
        assert_refused(scene.plan(&[operation]), name, why);
    }
}

#[test]
fn a_link_may_neither_loop_nor_lead_outside() {
    require!("symlinks");
    let scene = Scene::new(&[("loop", "-> loop"), ("up", "-> ..")]);
    assert_refused(scene.plan(&[prepend("loop", "x")]), "loop", Refusal::LinkLoop);
    let outside = Refusal::Outside(scene.top.join("x"));
    assert_refused(scene.plan(&[create("up/x", Refuse)]), "up/x", outside);
}

#[cfg(unix)]
#[test]
fn a_socket_is_no_text() {
    let scene = Scene::new(&[]);
    let _socket = std::os::unix::net::UnixListener::bind(scene.path("s")).unwrap();
    assert_refused(scene.plan(&[prepend("s", "x")]), "s", Refusal::Special);
}

#[test]
fn a_root_may_be_named_through_a_link() {
    require!("symlinks");
    let scene = Scene::new(&[("f", "b")]);
    warden_testkit::symlink(scene.workspace.root(), scene.top.join("alias"));
    let receipt = scene.apply(&[prepend(scene.top.join("alias/f").to_str().unwrap(), "a")]);
    assert_eq!((receipt.changed_files, scene.read("f")), (vec![scene.path("f")], "ab".into()));
}

#[test]
#[cfg(target_os = "linux")]
fn long_names_and_names_that_are_not_utf8_survive() {
    use std::os::unix::ffi::OsStrExt;

    let scene = Scene::new(&[(&format!("d/{}", "n".repeat(255)), "long")]);
    std::fs::write(scene.path("d").join(std::ffi::OsStr::from_bytes(b"\xe9")), "odd").unwrap();
    let old = scene.tree();
    let receipt = scene.apply(&[rename("d", "e", Refuse)]);
    assert!(serde_json::to_string(&receipt).unwrap().contains("e/\u{fffd}"));
    scene.rewind(&receipt.checkpoint_ids, IfChanged::Refuse).unwrap();
    assert_eq!(scene.tree(), old);
}

#[test]
fn the_policy_sees_resolved_paths() {
    require!("symlinks");
    struct NoDeletes;
    impl WritePolicy for NoDeletes {
        fn check(&self, _: &Path, kind: ChangeKind) -> Result<(), String> {
            if kind == ChangeKind::Delete { Err("no deletes".into()) } else { Ok(()) }
        }
    }
    let mut scene = Scene::new(&[(".git/config", ""), ("l", "-> .git/config")]);
    let message = scene.plan(&[prepend("l", "x")]).unwrap_err().to_string();
    assert!(message.starts_with(".git/config: .git belongs"), "{message}");
    scene.workspace = scene.workspace.clone().with_policy(Arc::new(NoDeletes));
    assert!(scene.plan(&[prepend("l", "x")]).is_ok());
    assert_refused(
        scene.plan(&[rename("l", "m", Refuse)]),
        "l",
        Refusal::Policy("no deletes".into()),
    );
}

#[test]
fn a_file_that_appears_after_planning_is_not_lost() {
    let scene = Scene::new(&[("d/f", "")]);
    let deleting = scene.plan(&[delete("d", true)]).unwrap();
    let creating = scene.plan(&[create("d/g", Refuse)]).unwrap();
    scene.write("d/g", "theirs");
    assert_refused(deleting.lock(soon()), "d/g", Refusal::Stale);
    assert_refused(creating.lock(soon()), "d/g", Refusal::Stale);
}

#[test]
fn a_save_during_the_commit_wins() {
    let scene = Scene::new(&[("a", "A"), ("b", "B")]);
    let plan = scene.plan(&[prepend("a", "1"), prepend("b", "2")]).unwrap();
    let ready = plan.lock(soon()).unwrap().checkpoint(&Label::new("test")).unwrap();
    scene.write("b", "saved");
    let receipt = ready.commit().unwrap_err().receipt;
    assert_eq!(scene.listing(), ["a=A", "b=saved"]);
    assert_eq!(receipt.rolled_back, [scene.path("a")]);
    assert_eq!(receipt.changed_since, [scene.path("b")]);
    assert!(receipt.changed_files.is_empty());
}

#[test]
fn receipts_before_and_after_the_commit_merge_in_order() {
    let scene = Scene::new(&[("z", "Z")]);
    let mut all = scene.apply(&[prepend("z", "1")]);
    let (first, z) = (all.checkpoint_ids[0].clone(), scene.path("z"));
    let expected = json!({"changed_files": [z], "affected_paths": [z], "checkpoint_ids": [first]});
    assert_eq!(json!(all), expected);

    let plan = scene.plan(&[rename("z", "p/q/z", Refuse)]).unwrap();
    let ready = plan.lock(soon()).unwrap().checkpoint(&Label::new("test")).unwrap();
    let (second, pending) = (ready.id().unwrap().to_owned(), ready.pending_receipt());
    assert!(pending.uncertain && pending.warnings.len() == 1 && pending.changed_files.is_empty());
    assert_eq!(pending.affected_paths, ["p", "p/q", "p/q/z", "z"].map(|name| scene.path(name)));
    assert_eq!(serde_json::from_value::<Receipt>(json!(pending)).unwrap(), pending);

    all.merge(ready.commit().unwrap());
    assert_eq!(all.checkpoint_ids, [first, second]);
    assert_eq!(all.changed_files, [z, scene.path("p/q/z")]);
    assert_eq!((all.created_parents, all.uncertain), (vec![scene.path("p")], false));
}

#[test]
fn a_dropped_or_empty_write_leaves_nothing() {
    let scene = Scene::new(&[("f", "F")]);
    let plan = scene.plan(&[prepend("f", "1")]).unwrap();
    assert!(!scene.top.join("state").exists());
    drop(plan.lock(soon()).unwrap().checkpoint(&Label::new("test")).unwrap());
    assert_eq!(scene.workspace.recover().unwrap(), None);
    assert_eq!(scene.apply(&[prepend("f", "")]), Receipt::default());
    assert_eq!((scene.workspace.checkpoints().unwrap(), scene.read("f")), (vec![], "F".into()));
}
