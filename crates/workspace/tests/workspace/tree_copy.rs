//! A tree laid out in the state folder.

use std::fs;
use std::time::{Duration, Instant};

use warden_testkit::{Sandbox, require, symlink};
use warden_workspace::{Content, Edit, Edits, Links, TreeCopy};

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
    symlink("../../core", files.path("node_modules/@shop/core"));
    symlink(files.path("core"), files.path("absolute"));
    files
}

/// The tree in which these files have these old texts.
async fn lay_out(
    files: &Sandbox,
    old: &[(&str, Option<&str>)],
    links: Links,
) -> std::io::Result<TreeCopy> {
    let edit = |(file, old): &(&str, Option<&str>)| {
        let (old, path) = (old.map_or(Content::Absent, Content::from), files.path(file));
        (path.clone(), Edit { old, new: Content::read(&path).0, ignored: false })
    };
    let (edits, deadline) =
        (Edits::from_iter(old.iter().map(edit)), Instant::now() + Duration::from_secs(60));
    let inventory = inventory(files).await;
    inventory.admit([files.path("core/dist/index.js")]);
    TreeCopy::lay_out_with(Some(links), files.home(), "without", &inventory, &edits, deadline)
}

fn read(tree: &TreeCopy, file: &str) -> Option<String> {
    fs::read_to_string(tree.root().join(file)).ok()
}

#[tokio::test]
async fn it_has_the_old_texts_also_behind_links() {
    require!("symlinks");
    for links in [Links::Symbolic, Links::Unprivileged] {
        let files = shop();
        let before = files.snapshot();
        let old =
            [("core/index.ts", Some("old")), ("core/added.ts", None), ("gone/a.ts", Some("gone"))];
        let tree = lay_out(&files, &old, links).await.expect("a tree");
        let linked = [
            ("node_modules/@shop/core/index.ts", Some("old")),
            ("absolute/index.ts", Some("old")),
            ("node_modules/left/index.js", Some("left")),
        ];
        for (file, text) in old.into_iter().chain(linked) {
            assert_eq!(read(&tree, file).as_deref(), text, "{file}");
        }
        assert!(lay_out(&files, &old, links).await.is_err(), "it is held alone");
        drop(tree);
        let tree = lay_out(&files, &[], links).await.expect("a tree");
        assert_eq!(
            old.map(|(file, _)| read(&tree, file)),
            [Some("new".into()), Some("added".into()), None]
        );
        assert_eq!(files.snapshot(), before);
    }
}

#[tokio::test]
async fn ignored_files_are_linked_unless_they_are_imported() {
    require!("symlinks");
    let files = shop();
    let tree = lay_out(&files, &[], Links::Symbolic).await.expect("a tree");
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
    require!("symlinks");
    for links in [Links::Symbolic, Links::Unprivileged] {
        let files = shop();
        let before = files.snapshot();
        for folder in
            ["core/dist", "absolute/dist", "node_modules/left", "node_modules/left/lib", "new/out"]
        {
            let tree = lay_out(&files, &[], links).await.expect("a tree");
            assert_eq!(read(&tree, "core/dist/index.js").as_deref(), Some("built"));
            tree.clear(&files.path(folder)).expect("an empty folder");
            let inside = tree.inside(&files.path(folder));
            assert_eq!(inside.read_dir().expect("a folder").count(), 0, "{folder}");
            fs::write(inside.join("index.js"), "output").expect("a file");
            assert_eq!(files.snapshot(), before, "{folder}");
        }
    }
}

#[tokio::test]
async fn only_a_folder_below_the_top_can_be_cleared() {
    require!("symlinks");
    let files = shop();
    let tree = lay_out(&files, &[], Links::Symbolic).await.expect("a tree");
    for folder in [files.root(), &files.home().join("beside"), &files.path("../out")] {
        assert!(tree.clear(folder).is_err(), "{folder:?}");
    }
}

#[tokio::test]
async fn without_symbolic_links_an_ignored_file_is_lent_while_the_tree_is_held() {
    let files = with(&[(".gitignore", "*.bin\n"), (".env", "secret"), ("data/model.bin", "1")]);
    for weights in ["2", "3"] {
        fs::rename(files.write("new", weights), files.path("data/model.bin")).expect("a move");
        let before = files.snapshot();
        let tree = lay_out(&files, &[], Links::Unprivileged).await.expect("a tree");
        let lent = [(".env", "secret"), ("data/model.bin", weights)].map(|(file, text)| {
            assert_eq!(read(&tree, file).as_deref(), Some(text));
            tree.root().join(file)
        });
        assert!(!lent.iter().any(|it| it.is_symlink()));
        drop(tree);
        assert!(!lent.iter().any(|it| it.exists()));
        assert_eq!(files.snapshot(), before);
    }
}

#[tokio::test]
async fn without_symbolic_links_a_linked_file_has_its_old_text() {
    require!("symlinks");
    let files = with(&[("z/real.ts", "new")]);
    symlink("z/real.ts", files.path("alias.ts"));
    let old = [("z/real.ts", Some("old"))];
    let tree = lay_out(&files, &old, Links::Unprivileged).await.expect("a tree");
    assert_eq!(read(&tree, "alias.ts").as_deref(), Some("old"));
    assert_eq!(files.read("alias.ts"), "new");
}
