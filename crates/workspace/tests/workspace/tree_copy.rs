//! A tree laid out in the state folder.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};

use warden_testkit::Sandbox;
use warden_workspace::{Content, Edit, Edits, TreeCopy};

use crate::{inventory, with};

fn shop() -> Sandbox {
    let files = with(&[
        (".gitignore", "node_modules\ndist\n*.bin\n"),
        ("core/index.ts", "new"),
        ("core/added.ts", "added"),
        ("core/dist/index.js", "built"),
        ("core/dist/keys.js", "secret"),
        (".env", "secret"),
        ("model.bin", "weights"),
        ("node_modules/left/index.js", "left"),
        ("node_modules/@shop/.keep", ""),
    ]);
    symlink("../../core", files.path("node_modules/@shop/core")).expect("a link");
    symlink(files.path("core"), files.path("absolute")).expect("a link");
    files
}

/// The tree in which these files have these old texts.
async fn lay_out(files: &Sandbox, old: &[(&str, Option<&str>)]) -> std::io::Result<TreeCopy> {
    let edit = |(file, old): &(&str, Option<&str>)| {
        let (old, path) = (old.map_or(Content::Absent, Content::from), files.path(file));
        (path.clone(), Edit { old, new: Content::read(&path).0, ignored: false })
    };
    let (edits, deadline) =
        (Edits::from_iter(old.iter().map(edit)), Instant::now() + Duration::from_secs(60));
    let inventory = inventory(files).await;
    inventory.admit([files.path("core/dist/index.js")]);
    TreeCopy::lay_out(files.home(), "without", &inventory, &edits, deadline)
}

fn read(tree: &TreeCopy, file: &str) -> Option<String> {
    fs::read_to_string(tree.root().join(file)).ok()
}

#[tokio::test]
async fn it_has_the_old_texts_also_behind_links() {
    let files = shop();
    let before = files.snapshot();
    let old =
        [("core/index.ts", Some("old")), ("core/added.ts", None), ("gone/a.ts", Some("gone"))];
    let tree = lay_out(&files, &old).await.expect("a tree");
    let linked = [
        ("node_modules/@shop/core/index.ts", Some("old")),
        ("absolute/index.ts", Some("old")),
        ("node_modules/left/index.js", Some("left")),
    ];
    for (file, text) in old.into_iter().chain(linked) {
        assert_eq!(read(&tree, file).as_deref(), text, "{file}");
    }
    assert!(lay_out(&files, &old).await.is_err(), "it is held alone");
    drop(tree);
    let tree = lay_out(&files, &[]).await.expect("a tree");
    assert_eq!(
        old.map(|(file, _)| read(&tree, file)),
        [Some("new".into()), Some("added".into()), None]
    );
    assert_eq!(files.snapshot(), before);
}

#[tokio::test]
async fn ignored_files_are_linked_unless_they_are_imported() {
    let files = shop();
    let tree = lay_out(&files, &[]).await.expect("a tree");
    for (file, is_copied) in [
        ("core/index.ts", true),
        ("core/dist/index.js", true),
        ("core/dist/keys.js", false),
        (".env", false),
        ("model.bin", false),
        ("node_modules/left/index.js", false),
    ] {
        let real = tree.root().join(file).canonicalize().expect("a file");
        assert_eq!(real.starts_with(tree.root()), is_copied, "{file}");
        assert_eq!(tree.outside(&real), files.path(file));
    }
}

#[tokio::test]
async fn clearing_a_folder_never_touches_the_checkout() {
    let files = shop();
    let before = files.snapshot();
    for folder in
        ["core/dist", "absolute/dist", "node_modules/left", "node_modules/left/lib", "new/out"]
    {
        let tree = lay_out(&files, &[]).await.expect("a tree");
        assert_eq!(read(&tree, "core/dist/index.js").as_deref(), Some("built"));
        tree.clear(&files.path(folder)).expect("an empty folder");
        let inside = tree.inside(&files.path(folder));
        assert_eq!(inside.read_dir().expect("a folder").count(), 0, "{folder}");
        fs::write(inside.join("index.js"), "output").expect("a file");
        assert_eq!(files.snapshot(), before, "{folder}");
    }
}

#[tokio::test]
async fn only_a_folder_below_the_top_can_be_cleared() {
    let files = shop();
    let tree = lay_out(&files, &[]).await.expect("a tree");
    for folder in [files.root(), &files.home().join("beside"), &files.path("../out")] {
        assert!(tree.clear(folder).is_err(), "{folder:?}");
    }
}
