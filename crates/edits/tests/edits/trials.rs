//! Writes that stand only once their trial is closed.

use warden_edits::{Label, Trial};
use warden_lsp_proto::{IfExists, Operation};

use crate::scene::{Scene, create, prepend, soon};

fn tried(scene: &Scene) -> Trial {
    let trial = Trial::default();
    let write = |steps: &[Operation]| {
        let locked = scene.plan(steps).unwrap().lock(soon()).unwrap();
        locked.checkpoint(&Label::new("try")).unwrap().commit_in(Some(&trial)).unwrap();
    };
    write(&[prepend("a", "1"), prepend("b", "1")]);
    write(&[prepend("a", "2"), create("d/new", IfExists::Refuse)]);
    trial
}

#[test]
fn only_an_abandoned_trial_is_rolled_back() {
    let scene = Scene::new(&[("a", ""), ("b", ""), ("c", "")]);
    let trial = tried(&scene);
    scene.apply(&[prepend("c", "other")]);
    assert_eq!((scene.workspace.recover().unwrap(), scene.read("a")), (None, "21".into()));
    drop(trial);
    assert_eq!(scene.workspace.recover().unwrap().unwrap().receipt.rolled_back.len(), 3);
    assert_eq!(scene.listing(), ["a=", "b=", "c=other"]);
    assert_eq!(scene.workspace.checkpoints().unwrap().len(), 1);
    assert!(!scene.workspace.may_need_recovery());

    tried(&scene).close().unwrap();
    assert_eq!((scene.workspace.recover().unwrap(), scene.read("a")), (None, "21".into()));
}

#[test]
fn a_trial_that_someone_has_built_on_stands_whole() {
    let scene = Scene::new(&[("a", ""), ("b", "")]);
    drop(tried(&scene));
    scene.write("b", "newer");
    let recovery = scene.workspace.recover().unwrap().unwrap();
    assert_eq!((recovery.stands, recovery.receipt.changed_since), (true, vec![scene.path("b")]));
    assert_eq!(scene.listing(), ["a=21", "b=newer", "d=/", "d/new="]);
    assert!(!scene.workspace.may_need_recovery());
}
