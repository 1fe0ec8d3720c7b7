//! Which folder a server gets as its root.

use warden_catalog::workspace_of;

use crate::sandbox::Sandbox;

fn project(files: &[(&str, &str)]) -> Sandbox {
    let programs = ["rust-analyzer", "gopls", "typescript-language-server", "csharp-ls", "jdtls"];
    let sandbox = Sandbox::with_programs(&programs);
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

#[track_caller]
fn check(files: &[(&str, &str)], roots: &[(&str, &str)]) {
    let sandbox = project(files);
    for (file, root) in roots {
        assert_eq!(sandbox.primary(file).root, sandbox.root.join(root), "{file}");
    }
}

#[test]
fn the_nearest_marker_else_the_working_directory() {
    check(
        &[("a/go.mod", ""), ("a/b/go.mod", ""), ("app/Shop.sln", ""), ("../out/go.mod", "")],
        &[("a/b/c/x.go", "a/b"), ("x/x.go", ""), ("../out/x.go", ""), ("app/s/A.cs", "app")],
    );
}

#[test]
fn a_cargo_workspace_takes_all_that_it_does_not_exclude() {
    check(
        &[
            ("Cargo.toml", "[workspace]\nexclude = ['vendor']"),
            ("crates/a/Cargo.toml", "[package]"),
            ("vendor/b/Cargo.toml", "[package]"),
            ("fuzz/Cargo.toml", "[workspace]"),
        ],
        &[("crates/a/src/x.rs", ""), ("vendor/b/x.rs", "vendor/b"), ("fuzz/x.rs", "fuzz")],
    );
}

#[test]
fn go_work_takes_the_modules_that_it_uses() {
    let work = "go 1.22\r\nuse ./a\r\nuse (\r\n\t./user // why\r\n\t// ./c\r\n)\r\n";
    check(
        &[("go.work", work), ("a/go.mod", ""), ("user/go.mod", ""), ("c/go.mod", "")],
        &[("a/x.go", ""), ("user/x.go", ""), ("c/x.go", "c")],
    );
}

#[test]
fn a_maven_build_takes_the_modules_of_its_modules() {
    check(
        &[
            ("pom.xml", "<modules>\r\n<module>libs</module><module> apps/web/ </module></modules>"),
            ("libs/pom.xml", "<modules><module>core</module></modules>"),
            ("libs/core/pom.xml", ""),
            ("apps/web/pom.xml", ""),
            ("demo/pom.xml", ""),
        ],
        &[("libs/core/src/A.java", ""), ("apps/web/A.java", ""), ("demo/A.java", "demo")],
    );
}

#[test]
fn npm_and_pnpm_workspaces_share_one_server() {
    for manifest in [
        ("package.json", r#"{"workspaces": ["./packages/*", "!packages/old"]}"#),
        ("package.json", r#"{"workspaces": {"packages": ["packages/a"]}}"#),
        ("pnpm-workspace.yaml", "packages:\n  - 'packages/**' # all\n  - '!**/old'\nx:\n  - demo"),
        ("pnpm-workspace.yaml", "packages: [packages/a, \"b\"]"),
    ] {
        let packages =
            ["packages/a/test/tsconfig.json", "packages/old/package.json", "demo/package.json"];
        let [a, old, demo] = packages.map(|path| (path, "{}"));
        check(
            &[manifest, a, old, demo],
            &[
                ("packages/a/test/x.ts", ""),
                ("packages/old/x.ts", "packages/old"),
                ("demo/x.ts", "demo"),
            ],
        );
    }
}

#[test]
fn a_worktree_is_its_own_root_and_workspace() {
    let sandbox =
        project(&[("Cargo.toml", "[workspace]"), ("wt/.git", "gitdir: x"), ("wt/src/x.rs", "")]);
    let (launch, worktree) = (sandbox.primary("wt/src/x.rs"), sandbox.root.join("wt"));
    assert_eq!((&launch.root, &launch.workspace), (&worktree, &worktree));
    assert_eq!(workspace_of(worktree.join("src")), worktree);
}

#[test]
fn an_empty_git_folder_makes_no_workspace() {
    let (sandbox, shared) = (project(&[]), tempfile::tempdir().unwrap());
    let (member, loose) = (sandbox.root.join("member"), shared.path().join("project"));
    for folder in [&member.join(".git"), &shared.path().join(".git"), &loose] {
        std::fs::create_dir_all(folder).unwrap();
    }
    assert_eq!(workspace_of(&member), sandbox.root);
    assert_eq!(workspace_of(&loose), dunce::canonicalize(&loose).unwrap());
}

#[test]
fn a_member_as_working_directory_still_gets_the_workspace() {
    let sandbox = project(&[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", "[package]")]);
    let launch = sandbox.load_in("a").unwrap().select("src/x.rs").primary.unwrap();
    assert_eq!(launch.root, sandbox.root);
}

#[test]
fn symlinks_are_resolved() {
    warden_testkit::require!("symlinks");
    let sandbox = project(&[("a/go.mod", "")]);
    warden_testkit::symlink(&sandbox.root, sandbox.top.join("link"));
    assert_eq!(workspace_of(sandbox.top.join("link/a")), sandbox.root);
    assert_eq!(sandbox.primary("../link/a/new/x.go").root, sandbox.root.join("a"));
}
