//! The files, units and packages of real folders.

use warden_catalog::Environment;
use warden_testkit::Sandbox;
use warden_workspace::is_workspace;

use crate::{inventory, with};

#[tokio::test]
async fn a_checkout_owns_what_git_tracks_or_would_track() {
    let own = [".ci/report.py", "local_kept.py", "new é.py"];
    let others = ["local_scratch.py", "gen/api.py", "node_modules/a/index.js"];
    let files = with(&[(".gitignore", "local_*\ngen\nnode_modules\n"), ("local_kept.py", "")]);
    files.commit();
    assert!(
        files.git(&["add", "-f", "local_kept.py"]) && files.git(&["worktree", "add", "trees/fix"])
    );
    own.iter()
        .chain(&others)
        .chain(&["trees/fix/cart.py"])
        .for_each(|file| drop(files.write(file, "")));
    let found = inventory(&files).await.files(|path| path.extension().is_some());
    assert_eq!(found, own.map(|file| files.path(file)));
}

#[test]
fn a_home_folder_is_no_workspace() {
    let files = Sandbox::new();
    let environment =
        Environment::default().with("HOME", files.root()).with("USERPROFILE", files.root());
    assert!(!is_workspace(files.root(), &environment) && !is_workspace("/".as_ref(), &environment));
    assert!(is_workspace(&files.path("shop"), &environment));
}

#[tokio::test]
async fn units_know_who_builds_on_them() {
    let files = with(&[
        ("core/Cargo.toml", "\u{feff}[package]\r\nname = \"core\""),
        ("core/src/lib.rs", ""),
        (
            "app/Cargo.toml",
            "[package]\nname = \"app\"\n[dependencies]\nbase = { path = \"../core\", package = \"core\" }\n",
        ),
        (
            "demo/Cargo.toml",
            "[package]\nname = \"demo\"\n[target.'cfg(unix)'.dev-dependencies]\napp = { path = \"../app\" }\n",
        ),
        ("apart/Cargo.toml", "[package]\nname = \"apart\"\n"),
        ("lib/go.mod", "module shop.test/lib\n"),
        ("lib/lib.go", "package lib\n"),
        (
            "cmd/go.mod",
            "module shop.test/cmd\r\nrequire (\r\n\tshop.test/lib v0.0.0 // why\r\n)\r\nreplace shop.test/lib => ../lib",
        ),
    ]);
    let units = inventory(&files).await.units();
    for (file, users) in
        [("core/src/lib.rs", &["app", "core", "demo"][..]), ("lib/lib.go", &["cmd", "lib"])]
    {
        let mut found: Vec<_> = units
            .with_users(units.compiling(&files.path(file)))
            .iter()
            .map(|it| it.root.clone())
            .collect();
        found.sort();
        assert_eq!(found, Vec::from_iter(users.iter().map(|it| files.path(it))));
    }
    assert!(!units.is_one_build());
}

#[tokio::test]
async fn packages_tell_an_addition_from_an_upgrade() {
    let site = |name: &str| format!(".venv/lib/python3.12/site-packages/{name}");
    let (npm, python) = ("node_modules/@shop/rates/package.json", &site("web/v1/__init__.py"));
    // A file that is written, whether that changes the packages, and which it only adds.
    let cases: [(&str, bool, Option<&[&str]>); 7] = [
        (npm, true, None),
        (python, true, None),
        ("node_modules/left/package.json", true, Some(&["left"])),
        ("node_modules/@types/left/package.json", true, Some(&["left"])),
        (&site("six.py"), true, Some(&["six"])),
        ("node_modules/.cache/a", false, Some(&[])),
        (&site("web/__pycache__/a.pyc"), false, Some(&[])),
    ];
    for (file, differs, added) in cases {
        let files = with(&[("package.json", "{}"), (npm, "1"), (python, "1")]);
        let inventory = inventory(&files).await;
        let before = inventory.packages(true);
        files.write(file, "2.0");
        let after = inventory.packages(true);
        assert_eq!(
            (after.id() != before.id(), after.only_added_to(&before).as_deref()),
            (differs, added),
            "{file}"
        );
    }
}
