//! The inventory, units, settings and baseline tree of real folders.

#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::Environment;
use warden_server_manager::{Manager, Options};
use warden_testkit::Sandbox;
use warden_workspace::{
    BaselineTree, Ecosystem, Edit, Edits, Effect, FileLock, Installed, Inventory, Text, effects_of,
    is_workspace,
};

async fn inventory(files: &Sandbox) -> Inventory {
    let manager = Manager::start(Options::new(files.home().join("run"))).await.expect("a manager");
    let inventory =
        Inventory::new(manager.watch(files.root()).expect("a watch"), Environment::from_process());
    refresh(&inventory).await;
    inventory
}

async fn refresh(inventory: &Inventory) {
    inventory.refresh(Instant::now() + Duration::from_secs(60)).await.expect("a refresh");
}

fn with(all: &[(&str, &str)]) -> Sandbox {
    let files = Sandbox::new();
    files.write_all(all);
    files
}

/// Writes a file, and returns that as an edit.
fn edit(files: &Sandbox, name: &str, new: &str) -> (PathBuf, Edit) {
    let old =
        if files.path(name).exists() { Text::Known(files.read(name).into()) } else { Text::Absent };
    let path = files.write(name, new);
    (path.clone(), Edit::read(&path, old, false))
}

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
    let environment = Environment::default().with("HOME", files.root());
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
async fn only_some_edits_of_settings_have_an_effect() {
    let files = with(&[
        ("package.json", r#"{"name": "shop", "version": "1", "main": "a.js"}"#),
        ("base.json", r#"{"compilerOptions": {}}"#),
        ("app/tsconfig.json", "\u{feff}{ // why\r\n\"extends\": \"../web.json\", }"),
        ("web.json", r#"{"extends": ["./base", "./web.json"]}"#),
        ("pyproject.toml", "[project]\nversion = \"1\"\n"),
    ]);
    let (inventory, top) = (inventory(&files).await, files.root().to_owned());
    let cases = [
        ("package.json", r#"{"name": "shop", "version": "2", "main": "a.js"}"#, Some(vec![])),
        (
            "package.json",
            r#"{"name": "shop", "main": "b.js"}"#,
            Some(vec![Effect::Entries("shop".to_owned())]),
        ),
        (
            "base.json",
            r#"{"compilerOptions": {"strict": true}}"#,
            Some(vec![Effect::Rules(Ecosystem::Npm, files.path("app"))]),
        ),
        ("pyproject.toml", "[project]\nversion = \"2\"\n", Some(vec![])),
        (
            "pyproject.toml",
            "[tool.pyright]\nstrict = [\".\"]\n",
            Some(vec![Effect::Rules(Ecosystem::Python, top.clone())]),
        ),
        ("uv.lock", "version = 1\n", Some(vec![Effect::Dependencies(Ecosystem::Python, top)])),
        ("rates.json", "{}", None),
    ];
    for (name, new, effects) in cases {
        let (path, edit) = edit(&files, name, new);
        assert_eq!(effects_of(&path, &edit, &inventory), effects, "{name}: {new}");
    }
}

#[tokio::test]
async fn an_upgrade_is_seen_by_its_package() {
    let manifest = "node_modules/@shop/rates/package.json";
    let files = with(&[
        ("package.json", "{}"),
        (manifest, r#"{"version": "1"}"#),
        ("node_modules/other/package.json", "{}"),
    ]);
    let inventory = inventory(&files).await;
    let (installed, _) = Installed::default().refreshed(&inventory, true);
    assert!(installed.refreshed(&inventory, true).1.is_empty());
    files.write(manifest, r#"{"version": "2.0"}"#);
    let (_, installs) = installed.refreshed(&inventory, true);
    assert_eq!(
        (&installs[0].packages[..], installs[0].is_first),
        (&["@shop/rates".to_owned()][..], false)
    );
}

#[tokio::test]
async fn the_baseline_tree_has_the_old_text_also_behind_links() {
    let files = with(&[
        (".gitignore", "node_modules\n"),
        ("core/index.ts", "old"),
        ("node_modules/left/index.js", "left"),
    ]);
    std::fs::create_dir(files.path("node_modules/@shop")).expect("a folder");
    symlink("../../core", files.path("node_modules/@shop/core")).expect("a link");
    let inventory = inventory(&files).await;
    let edits =
        Edits::from([edit(&files, "core/index.ts", "new"), edit(&files, "core/added.ts", "")]);
    refresh(&inventory).await;
    let deadline = std::time::Instant::now() + Duration::from_secs(60);
    let lay_out = |edits| BaselineTree::lay_out(files.home(), &inventory, edits, deadline);
    let read =
        |tree: &BaselineTree, file| std::fs::read_to_string(tree.inside(&files.path(file))).ok();

    let tree = lay_out(&edits).expect("a tree");
    let texts = ["node_modules/@shop/core/index.ts", "node_modules/left/index.js", "core/added.ts"]
        .map(|file| read(&tree, file));
    assert_eq!(texts, [Some("old".to_owned()), Some("left".to_owned()), None]);
    assert_eq!(files.read("core/index.ts"), "new");
    assert!(lay_out(&edits).is_err(), "it is held alone");
    drop(tree);
    assert_eq!(
        read(&lay_out(&Edits::new()).expect("a tree"), "core/index.ts").as_deref(),
        Some("new")
    );
}

#[test]
fn a_dropped_lock_is_free_though_a_starting_child_has_its_descriptor() {
    let files = with(&[("lock", "")]);
    let open = || std::fs::File::open(files.path("lock")).expect("a file");
    let lock = FileLock::try_hold(open()).expect("a lock");
    let _in_the_child = lock.file().try_clone().expect("a copy");
    assert!(FileLock::try_hold(open()).is_err());
    drop(lock);
    assert!(FileLock::try_hold(open()).is_ok());
}

#[tokio::test]
async fn an_upgrade_concerns_the_python_packages_that_need_it() {
    let site = |name: &str| format!(".venv/lib/python3.12/site-packages/{name}");
    let files = with(&[(".venv/pyvenv.cfg", ""), (&site("web_core/v1/__init__.py"), "")]);
    for (name, needs) in
        [("Web-1.0", "Web-Core>=1"), ("shop-2", "web"), ("docs-1", "web; extra == 'a'")]
    {
        files.write(
            &site(&format!("{name}.dist-info/METADATA")),
            format!("Requires-Dist: {needs}\n"),
        );
    }
    let inventory = inventory(&files).await;
    let (installed, _) = Installed::default().refreshed(&inventory, true);
    files.write(&site("web_core/v1/__init__.py"), "version = 2");
    let (_, installs) = installed.refreshed(&inventory, true);
    assert_eq!(installs[0].with_users(), ["shop", "web", "web_core"]);
}
