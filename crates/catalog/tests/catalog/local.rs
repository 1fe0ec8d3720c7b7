//! Checkers and formatters.

use regex::Regex;
use warden_catalog::{Coverage, LocalCommand, Skipped};

use crate::sandbox::Sandbox;

fn checkers(sandbox: &Sandbox, file: &str) -> Result<Vec<LocalCommand>, Skipped> {
    sandbox.catalog().checkers(file, &sandbox.top.join("scratch")).run
}

#[test]
fn a_skip_says_why() {
    let sandbox = Sandbox::with_programs(&["cargo"]);
    for (file, reason) in [("a.rs", "Cargo.toml"), ("a.js", "Install Node.js"), ("a.png", ".png")] {
        assert!(checkers(&sandbox, file).unwrap_err().to_string().contains(reason));
    }
}

#[test]
fn elixir_is_parsed_and_in_a_project_compiled_too() {
    let sandbox = Sandbox::with_programs(&["elixir", "mix"]);
    let steps = || checkers(&sandbox, "lib/a.ex").unwrap().into_iter().map(|step| step.coverage);
    assert!(steps().eq([Coverage::File]));
    sandbox.write("mix.exs", "");
    assert!(steps().eq([Coverage::File, Coverage::Project]));
}

#[test]
fn cargo_runs_at_the_workspace_and_builds_outside_it() {
    let sandbox = Sandbox::with_programs(&["cargo", "rustfmt"]);
    sandbox.write("Cargo.toml", "[workspace.package]\nedition = '2024'");
    sandbox.write("a/Cargo.toml", "[package]\nedition.workspace = true");
    let cargo = &checkers(&sandbox, "a/src/lib.rs").unwrap()[0];
    assert_eq!(cargo.cwd, sandbox.root);
    let target = std::path::Path::new(cargo.environment.get("CARGO_TARGET_DIR").unwrap());
    assert!(target.starts_with(&sandbox.folders.state));
    let rustfmt = sandbox.catalog().formatter("a/src/lib.rs").run.unwrap();
    assert!(rustfmt.args.contains(&"--edition=2024".to_owned()));
}

#[test]
fn the_projects_tsc_is_preferred_once_trusted() {
    let sandbox = Sandbox::with_programs(&["tsc"]);
    sandbox.write("tsconfig.json", "{}");
    let own = sandbox.program("node_modules/.bin/tsc");
    let plan = sandbox.catalog().checkers("a.ts", &sandbox.top);
    assert!(plan.trust_note.is_some() && plan.run.unwrap()[0].program != own);
    sandbox.trust();
    assert_eq!(checkers(&sandbox, "a.ts").unwrap()[0].program, own);
}

#[test]
fn ruff_formats_python_unless_the_project_chose_black() {
    let sandbox = Sandbox::with_programs(&["ruff", "black"]);
    let formatter = || sandbox.catalog().formatter("-a.py").run.unwrap();
    assert_eq!(formatter().id, "ruff");
    assert!(formatter().args.contains(&sandbox.root.join("-a.py").display().to_string()));
    sandbox.write("pyproject.toml", "[tool.black]");
    assert_eq!(formatter().id, "black");
}

#[test]
fn every_checker_has_arguments_of_one_line_and_patterns_that_capture_a_message() {
    let programs = ["elixir", "mix", "node", "tsc", "python", "cargo", "go", "gcc", "c++"];
    let sandbox = Sandbox::with_programs(&programs);
    for marker in ["mix.exs", "tsconfig.json", "Cargo.toml", "go.mod"] {
        sandbox.write(marker, "");
    }
    let files = ["a.ex", "a.js", "a.ts", "a.py", "a.rs", "a.go", "a.c", "a.cpp"];
    for step in files.iter().flat_map(|file| checkers(&sandbox, file).unwrap()) {
        // A `.cmd` cannot be given one.
        assert!(!step.args.iter().any(|it| it.contains('\n')), "a line break for {}", step.id);
        assert!(!step.patterns.is_empty() || step.inputs.is_some(), "{}", step.id);
        for pattern in &step.patterns {
            assert!(Regex::new(pattern).unwrap().capture_names().any(|n| n == Some("message")));
        }
    }
}

#[test]
fn the_python_of_windows_store_is_the_last_choice() {
    let mut sandbox = Sandbox::with_programs(&[]);
    let (store, bin) = (sandbox.top.join("Microsoft/WindowsApps"), sandbox.top.join("bin"));
    sandbox.set("PATH", std::env::join_paths([&store, &bin]).unwrap());
    sandbox.program(store.join("python"));
    for better in [store.join("python3"), bin.join("py"), bin.join("python")] {
        let better = sandbox.program(better);
        assert_eq!(checkers(&sandbox, "a.py").unwrap()[0].program, better);
    }
}
