//! Undoing writes without losing newer work.

use std::fs;

use warden_edits::IfChanged::{Overwrite, Refuse};
use warden_edits::{Error, Refusal};
use warden_lsp_proto::IfExists;
use warden_testkit::require;

use crate::scene::{Scene, assert_refused, create, delete, prepend, rename};

#[test]
fn newer_work_needs_force_and_survives_it() {
    let scene = Scene::new(&[("a", "A"), ("b", "B"), ("c", "C"), ("d", "D")]);
    let old = scene.tree();
    let ids = scene.apply(&["a", "b", "c", "d"].map(|name| prepend(name, "1"))).checkpoint_ids;
    scene.write("b", "mine");
    fs::remove_file(scene.path("c")).unwrap();
    if cfg!(unix) {
        scene.chmod("d", 0o700)
    } else {
        scene.write("d", "mine too")
    }
    let newer = scene.tree();
    assert_refused(scene.rewind(&ids, Refuse), "b", Refusal::ChangedSince(2));
    assert_eq!(scene.tree(), newer);
    let forced = scene.rewind(&ids, Overwrite).unwrap();
    assert_eq!(scene.tree(), old);
    scene.rewind(&forced.checkpoint_ids, Refuse).unwrap();
    assert_eq!(scene.tree(), newer);
}

#[test]
fn several_checkpoints_are_one_edit_in_any_order() {
    let scene = Scene::new(&[("a", "A")]);
    let batches = [prepend("a", "1"), rename("a", "d/b", IfExists::Refuse), prepend("d/b", "2")];
    let ids = batches.map(|operation| scene.apply(&[operation]).checkpoint_ids.remove(0));
    let pick = |indices: &[usize]| indices.iter().map(|&n| ids[n].clone()).collect::<Vec<_>>();
    assert_refused(scene.rewind(&pick(&[0, 2]), Refuse), "a", Refusal::ChangedSince(0));
    assert_eq!(scene.listing(), ["d=/", "d/b=21A"]);
    let receipt = scene.rewind(&pick(&[1, 2, 0, 2]), Refuse).unwrap();
    assert_eq!((scene.listing(), receipt.checkpoint_ids.len()), (vec!["a=A".to_owned()], 1));
    assert_eq!(scene.workspace.checkpoints().unwrap()[3].rewinds, ids);
    assert!(scene.workspace.plan_rewind(&pick(&[0]), Refuse).unwrap().is_empty());
}

#[test]
fn a_made_folder_stays_for_the_files_of_others() {
    let scene = Scene::new(&[]);
    let ids = scene.apply(&[create("d/e/ours", IfExists::Refuse)]).checkpoint_ids;
    scene.write("d/theirs", "T");
    scene.rewind(&ids, Overwrite).unwrap();
    assert_eq!(scene.listing(), ["d=/", "d/theirs=T"]);
}

#[test]
fn a_folder_in_a_files_place_needs_force() {
    let scene = Scene::new(&[("m", "M")]);
    let ids = scene.apply(&[delete("m", false), create("m/a", IfExists::Refuse)]).checkpoint_ids;
    scene.write("m/theirs", "T");
    assert_refused(scene.rewind(&ids, Refuse), "m", Refusal::ChangedSince(0));
    scene.rewind(&ids, Overwrite).unwrap();
    assert_eq!(scene.listing(), ["m=M"]);
}

#[test]
fn a_parent_that_became_a_link_is_not_followed() {
    require!("symlinks");
    let scene = Scene::new(&[("d/f", "F")]);
    let ids = scene.apply(&[prepend("d/f", "1")]).checkpoint_ids;
    fs::rename(scene.path("d"), scene.top.join("away")).unwrap();
    warden_testkit::symlink("../away", scene.path("d"));
    assert_refused(scene.rewind(&ids, Overwrite), "d", Refusal::NotAFolder);
}

#[test]
fn unknown_ids_are_named() {
    let scene = Scene::new(&[("f", "")]);
    scene.apply(&[prepend("f", "1")]);
    for id in ["cp-0", "", "../lock"] {
        let error = scene.rewind(&[id.to_owned()], Refuse).unwrap_err();
        assert!(matches!(error, Error::UnknownCheckpoint(named) if named == id));
    }
}
