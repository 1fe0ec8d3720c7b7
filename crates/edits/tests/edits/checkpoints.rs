//! The default store: its format, its history and its pruning.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use warden_edits::{Checkpoint, FolderStore, IfChanged, Label, Retention, Workspace};
use warden_testkit::{age, require};

use crate::scene::{Scene, mode, prepend, walk};

const VERSION_1: &[u8] = include_bytes!("fixtures/v1.checkpoint");

fn stored(scene: &Scene, id: &str) -> PathBuf {
    let mut files = walk(&scene.top.join("state")).into_iter();
    files.find(|path| path.ends_with(format!("{id}.checkpoint"))).unwrap()
}

fn ids(scene: &Scene) -> Vec<String> {
    scene.workspace.checkpoints().unwrap().into_iter().map(|info| info.id).collect()
}

#[test]
fn a_version_1_checkpoint_rewinds() {
    require!("symlinks");
    let mut scene = Scene::new(&[("made/new.txt", ""), ("run.sh", "new\n")]);
    scene.chmod("run.sh", 0o755);
    fs::write(scene.top.join("cp-1.checkpoint"), VERSION_1).unwrap();
    let store = FolderStore::new(&scene.top, Retention::default());
    scene.workspace = scene.workspace.clone().with_store(Arc::new(store));
    let info = scene.workspace.checkpoints().unwrap().remove(0);
    assert_eq!(info.label, Label::new("tidy up").session("s").group("g"));
    assert_eq!(info.created(), SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000));
    scene.rewind(&[info.id], IfChanged::Refuse).unwrap();
    assert_eq!(scene.listing(), ["gone=/", "gone/link=-> ../run.sh", "run.sh=old\n"]);
    if cfg!(unix) {
        assert_eq!([mode(&scene.path("gone")), mode(&scene.path("run.sh"))], [0o750, 0o755]);
    }

    let (checkpoint, mut again) = (Checkpoint::read_from(&mut &*VERSION_1).unwrap(), Vec::new());
    checkpoint.write_to(&mut again).unwrap();
    assert_eq!(again, VERSION_1);
    let originals: Vec<_> = checkpoint.originals().filter_map(|(_, bytes)| bytes).collect();
    assert_eq!(originals, [b"old\n"]);
}

#[test]
fn damage_and_newer_formats_are_refused() {
    for length in 0..VERSION_1.len() {
        assert!(Checkpoint::read_from(&mut &VERSION_1[..length]).is_err(), "cut at {length}");
    }
    for (from, to, message) in [
        ("checkpoint 1", "checkpoint 2", "format 2 needs a newer"),
        ("old\n", "odd\n", "run.sh is damaged"),
        ("\"made/new.txt", "\"../new.txt", "new.txt is damaged"),
    ] {
        let text = str::from_utf8(VERSION_1).unwrap().replace(from, to);
        let error = Checkpoint::read_from(&mut text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn state_is_private_and_per_workspace() {
    let scene = Scene::new(&[("d/f", "")]);
    let all = ["1", "2"].map(|text| scene.apply(&[prepend("d/f", text)]).checkpoint_ids.remove(0));
    for path in walk(&scene.top.join("state")).iter().filter(|path| !path.ends_with("lock")) {
        assert_eq!(mode(path) & 0o77, 0, "{path:?}");
    }
    assert_eq!(Workspace::new(scene.path("d"), scene.top.join("state")).checkpoints().unwrap(), []);
    fs::write(stored(&scene, &all[0]), "junk").unwrap();
    assert_eq!(ids(&scene), all[1..]);
}

#[test]
fn pruning_goes_by_age_size_and_count_and_spares_the_newest() {
    let mut scene = Scene::new(&[("f", &"x".repeat(10_000))]);
    let write = |scene: &Scene| scene.apply(&[prepend("f", "x")]).checkpoint_ids.remove(0);
    age(&stored(&scene, &write(&scene)), 15);
    let young = [write(&scene), write(&scene), write(&scene)];
    assert_eq!(ids(&scene), young);
    for (max_bytes, max_count, kept) in [(u64::MAX, 3, 3), (25_000, 9, 2), (0, 0, 1)] {
        let mut retention = Retention::default();
        (retention.max_bytes, retention.max_count) = (max_bytes, max_count);
        scene.workspace = scene.workspace.clone().with_retention(retention);
        let newest = write(&scene);
        assert_eq!((ids(&scene).len(), ids(&scene).pop()), (kept, Some(newest)));
    }
}

#[test]
fn a_write_drops_the_checkpoints_of_workspaces_that_were_left_long_ago() {
    let mut scene = Scene::new(&[("f", "x")]);
    let mut left = |name, days: u64| {
        fs::create_dir(scene.top.join(name)).unwrap();
        scene.workspace = Workspace::new(scene.top.join(name), scene.top.join("state"));
        scene.write("f", "x");
        let id = scene.apply(&[prepend("f", "x")]).checkpoint_ids.remove(0);
        age(stored(&scene, &id).parent().unwrap(), days);
        scene.workspace.clone()
    };
    let all = [left("old", 15), left("recent", 13), left("current", 0)];
    assert_eq!(all.map(|it| it.checkpoints().unwrap().len()), [0, 1, 1]);
}
