//! Finding a project's Python environment and compile database, with nothing activated.

use std::path::PathBuf;

use serde_json::json;
use warden_catalog::Launch;

use crate::sandbox::Sandbox;

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_programs(&["pyright-langserver", "clangd"]);
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

fn interpreter(launch: &Launch) -> Option<PathBuf> {
    launch.settings["python"]["pythonPath"].as_str().map(PathBuf::from)
}

#[test]
fn an_environment_above_the_unit_or_where_uv_is_told_to_put_it() {
    let mut sandbox = project(&[("uv.lock", ""), ("packages/app/pyproject.toml", "")]);
    sandbox.trust();
    let (usual, named) = (sandbox.python(".venv"), sandbox.python("env"));
    assert_eq!(interpreter(&sandbox.primary("packages/app/x.py")), Some(usual));
    sandbox.set("UV_PROJECT_ENVIRONMENT", "env");
    assert_eq!(interpreter(&sandbox.primary("packages/app/x.py")), Some(named));
}

#[test]
fn an_environment_is_found_where_its_tool_puts_it() {
    let conda = "conda-meta/history";
    for (files, at, mark) in [
        (&[][..], ".pixi/envs/default", conda),
        (&[], ".conda", conda),
        (&[], "envs/dev", conda),
        (&[], ".direnv/python-3.13", "pyvenv.cfg"),
        (
            &[("environment.yml", "\u{feff}name: 'shop' # ours\r\n")],
            "../home/.conda/envs/shop",
            conda,
        ),
        (&[(".pdm-python", "../elsewhere/bin/python")], "../elsewhere", "pyvenv.cfg"),
        (&[("Pipfile", "")], "../store/shop-x1", ".project"),
        (&[("Pipfile", ""), (".venv", "chosen\n")], "../store/chosen", "pyvenv.cfg"),
        (
            &[("pyproject.toml", "[tool.hatch.envs.default]\npath = '.hatch'")],
            ".hatch",
            "pyvenv.cfg",
        ),
    ] {
        let mut sandbox = project(files);
        sandbox.set("WORKON_HOME", sandbox.top.join("store"));
        let python = dunce::canonicalize(sandbox.python(at)).unwrap();
        sandbox.write(format!("{at}/{mark}"), sandbox.root.to_str().unwrap());
        assert!(sandbox.primary("x.py").needs_trust_for_imports, "{at}");
        sandbox.trust();
        let launch = sandbox.primary("x.py");
        assert_eq!(
            interpreter(&launch).map(|it| dunce::canonicalize(it).unwrap()),
            Some(python),
            "{at}"
        );
        let set = ["CONDA_PREFIX", "VIRTUAL_ENV"].map(|it| launch.environment.get(it).is_some());
        assert_eq!(set, [mark == conda, mark != conda], "{at}");
    }
}

#[test]
fn an_activated_environment_wins_over_one_that_is_only_guessed() {
    let mut sandbox = project(&[(".venv-docs/pyvenv.cfg", "")]);
    sandbox.trust();
    let (guessed, active) =
        (sandbox.python(".venv-docs"), sandbox.python(sandbox.top.join("active")));
    assert_eq!(interpreter(&sandbox.primary("x.py")), Some(guessed));
    sandbox.set("VIRTUAL_ENV", sandbox.top.join("active"));
    assert_eq!(interpreter(&sandbox.primary("x.py")), Some(active));
}

#[test]
fn a_worktree_borrows_the_environment_of_a_trusted_main_checkout() {
    let sandbox = project(&[("../tree/src/shop.py", ""), ("src/shop.py", "")]);
    let (tree, python) = (sandbox.top.join("tree"), sandbox.python(".venv"));
    let editable = format!("import os\n{}\n", sandbox.root.join("src").display());
    sandbox.write(".venv/lib/python3.12/site-packages/shop.pth", editable);
    let record = sandbox.root.join(".git/worktrees/tree");
    sandbox.write(tree.join(".git"), format!("gitdir: {}\n", record.display()));
    sandbox.write(record.join("commondir"), "../..\n");
    let launch = || sandbox.load_in("../tree").unwrap().select("src/shop.py").primary.unwrap();

    sandbox.write(record.join("gitdir"), format!("{}\n", tree.join(".git").display()));
    assert!(interpreter(&launch()).is_none() && launch().needs_trust_for_imports);
    sandbox.trust();
    assert_eq!((interpreter(&launch()), launch().needs_trust_for_imports), (Some(python), false));
    assert_eq!(launch().settings["python"]["analysis"]["extraPaths"][0], json!(tree.join("src")));

    sandbox.write(record.join("gitdir"), "/another/worktree/.git\n");
    assert_eq!(interpreter(&launch()), None);
}

#[test]
fn clangd_is_told_of_a_database_only_where_it_would_find_none() {
    for folder in ["build/debug", "cmake-build-release", "out/build/x64", "builddir"] {
        let sandbox = project(&[(&format!("lib/{folder}/compile_commands.json"), "[]")]);
        let launch = sandbox.primary("lib/src/x.c");
        assert_eq!((&launch.root, &launch.no_marker_hint), (&sandbox.root.join("lib"), &None));
        let named = launch.args[0].strip_prefix("--compile-commands-dir=").map(PathBuf::from);
        assert_eq!(named, Some(launch.root.join(folder)));

        sandbox.write("lib/.clangd", "CompileFlags:\n  CompilationDatabase: other\n");
        assert_eq!(sandbox.primary("lib/src/x.c").args, launch.args[1..]);
        sandbox.write("lib/.clangd", "");
        sandbox.write("lib/compile_flags.txt", "");
        assert_eq!(sandbox.primary("lib/src/x.c").args, launch.args[1..]);
    }
}
