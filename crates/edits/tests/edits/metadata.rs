//! What a file has besides its bytes: extended attributes, ACLs and other names.

use std::fs;

use warden_edits::{IfChanged, Refusal, has_hard_links};
use warden_lsp_proto::IfExists;

use crate::scene::{Scene, assert_refused, create, edit, mode, rename};

#[test]
fn hard_links_stay_one_file() {
    let scene = Scene::new(&[("f", "long text")]);
    fs::hard_link(scene.path("f"), scene.path("twin")).unwrap();
    let shorten = |file| edit(file, &[(0, 0, 0, 5, "")]);
    for steps in [vec![shorten("f")], vec![shorten("f"), shorten("twin")]] {
        let ids = scene.apply(&steps).checkpoint_ids;
        assert_eq!(scene.listing(), ["f=text", "twin=text"]);
        scene.rewind(&ids, IfChanged::Refuse).unwrap();
        assert_eq!(scene.listing(), ["f=long text", "twin=long text"]);
        assert!(has_hard_links(&scene.path("f"), &scene.path("f").metadata().unwrap()));
    }
    assert_refused(scene.plan(&[rename("f", "g", IfExists::Refuse)]), "f", Refusal::HardLinked);
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no modes")]
fn new_files_and_folders_get_the_callers_umask() {
    let mut scene = Scene::new(&[]);
    scene.workspace = scene.workspace.clone().with_umask(0o077);
    scene.apply(&[create("d/f", IfExists::Refuse)]);
    assert_eq!(["d", "d/f"].map(|it| mode(&scene.path(it))), [0o700, 0o600]);
}

/// ACLs are attributes on Linux alone.
#[cfg(target_os = "linux")]
mod acls {
    use super::*;
    use crate::scene::{delete, prepend};

    const ACL: &str = "system.posix_acl_access";

    /// Linux's form of an ACL that lets user 4242 read too.
    fn acl() -> Vec<u8> {
        let entries = [(1_u16, 6_u16, !0_u32), (2, 4, 4242), (4, 4, !0), (16, 4, !0), (32, 0, !0)];
        let entry = |(tag, rights, id): (u16, u16, u32)| {
            [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
        };
        2_u32.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(entry)).collect()
    }

    fn attribute(scene: &Scene, file: &str, name: &str) -> Option<Vec<u8>> {
        xattr::get(scene.path(file), name).unwrap()
    }

    #[test]
    fn attributes_survive_each_write_and_its_rewind() {
        let scene = Scene::new(&[("d/f", "text")]);
        let marks = [
            ("d", "user.tag", b"\xff".to_vec()),
            ("d/f", "user.tag", b"a".into()),
            ("d/f", ACL, acl()),
        ];
        marks
            .iter()
            .for_each(|(file, name, value)| xattr::set(scene.path(file), name, value).unwrap());
        let assert_in = |folder: &str| {
            for (file, name, value) in &marks {
                assert_eq!(
                    attribute(&scene, &file.replace('d', folder), name).as_ref(),
                    Some(value)
                );
            }
        };
        for (step, folder) in [
            (prepend("d/f", "x"), Some("d")),
            (rename("d", "e", IfExists::Refuse), Some("e")),
            (delete("d", true), None),
        ] {
            let ids = scene.apply(&[step]).checkpoint_ids;
            folder.into_iter().for_each(assert_in);
            scene.rewind(&ids, IfChanged::Refuse).unwrap();
            assert_in("d");
        }

        let ids = scene.apply(&[prepend("d/f", "x")]).checkpoint_ids;
        let stored = crate::scene::walk(&scene.top.join("state"));
        let stored =
            stored.iter().find(|it| it.ends_with(format!("{}.checkpoint", ids[0]))).unwrap();
        let tag = r#""attributes":[[[117,115,101,114,46,116,97,103],[97]],"#;
        assert!(fs::read_to_string(stored).unwrap().contains(tag));
        xattr::set(scene.path("d/f"), "user.later", b"b").unwrap();
        scene.rewind(&ids, IfChanged::Refuse).unwrap();
        assert_eq!(attribute(&scene, "d/f", "user.later"), Some(b"b".into()));
    }

    #[test]
    fn a_file_does_not_gain_the_acl_that_its_folder_gives_new_ones() {
        let scene = Scene::new(&[("d/f", "text")]);
        xattr::set(scene.path("d"), "system.posix_acl_default", &acl()).unwrap();
        scene.apply(&[prepend("d/f", "x"), create("d/new", IfExists::Refuse)]);
        assert_eq!(["d/f", "d/new"].map(|it| attribute(&scene, it, ACL).is_some()), [false, true]);
    }
}
