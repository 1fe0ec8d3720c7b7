//! Which units share a process, and which files that process may read.

use std::collections::HashSet;

use crate::sandbox::Sandbox;

const UV: &str = "[tool.uv.workspace]\nmembers = [\"packages/*\"]\nexclude = [\"packages/old\"]\n";

fn project(files: &[(&str, &str)]) -> Sandbox {
    let programs = ["rust-analyzer", "gopls", "typescript-language-server", "pyright-langserver"];
    let sandbox = Sandbox::with_programs(&programs);
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

#[track_caller]
fn check(sandbox: &Sandbox, roots: &[(&str, &str)]) {
    for (file, root) in roots {
        assert_eq!(sandbox.primary(file).shared().root, sandbox.root.join(root), "{file}");
    }
}

#[test]
fn go_and_typescript_share_within_a_checkout_and_rust_does_not() {
    let manifests =
        ["a/go.mod", "b/go.mod", "a/package.json", "a/Cargo.toml", "w/.git", "w/a/go.mod"];
    let sandbox = project(&manifests.map(|path| (path, "")));
    check(&sandbox, &[("a/x.go", ""), ("a/x.ts", ""), ("a/x.rs", "a"), ("w/a/x.go", "w")]);
    let (a, b) = (sandbox.primary("a/x.go"), sandbox.primary("b/x.go"));
    assert_ne!(a.root, b.root);
    assert_eq!(a.shared().fingerprint(), b.shared().fingerprint());
}

#[test]
fn python_shares_in_a_uv_workspace_or_under_an_environment() {
    let sandbox = project(&[
        ("uv/pyproject.toml", UV),
        ("uv/packages/app/pyproject.toml", ""),
        ("uv/packages/old/pyproject.toml", ""),
        ("uv/packages/strict/pyproject.toml", "[tool.pyright]\n"),
        ("plain/app/pyproject.toml", ""),
        ("plain/strict/pyrightconfig.json", "{}"),
    ]);
    sandbox.python("plain/.venv");
    check(
        &sandbox,
        &[
            ("uv/packages/app/x.py", "uv"),
            ("uv/packages/old/x.py", "uv/packages/old"),
            ("uv/packages/strict/x.py", "uv/packages/strict"),
            ("plain/app/x.py", "plain"),
            ("plain/strict/x.py", "plain/strict"),
        ],
    );
}

#[test]
fn forty_packages_of_a_workspace_need_one_process() {
    let pnpm = ("pnpm-workspace.yaml", "packages: [packages/*]");
    let sandbox = project(&[("pyproject.toml", UV), pnpm]);
    sandbox.python(".venv");
    sandbox.trust();
    let mut processes = HashSet::new();
    for number in 0..40 {
        let package = format!("packages/{number}");
        for manifest in ["package.json", "tsconfig.json", "pyproject.toml"] {
            sandbox.write(format!("{package}/{manifest}"), "");
        }
        // pnpm links one copy of TypeScript into each package.
        sandbox.typescript(&sandbox.root.join(&package), 5);
        for file in ["x.ts", "x.py"] {
            let launch = sandbox.primary(&format!("{package}/{file}")).shared();
            processes.insert((launch.fingerprint(), launch.root));
        }
    }
    assert_eq!(processes.len(), 2);
}

#[test]
fn a_server_that_follows_imports_reads_its_language_in_the_whole_workspace() {
    let sandbox = project(&[("app/Cargo.toml", "")]);
    let launch = sandbox.primary("app/x.rs");
    assert!(launch.reads(&sandbox.root.join("core/x.rs")));
    assert!(!launch.reads(&sandbox.root.join("core/x.go")));
    assert!(!launch.reads(&sandbox.top.join("x.rs")));
}

#[test]
fn imports_need_trust_only_where_trust_brings_an_environment() {
    let mut sandbox = project(&[("pyproject.toml", "")]);
    assert!(!sandbox.primary("x.py").needs_trust_for_imports);
    sandbox.python(".venv");
    assert!(sandbox.primary("x.py").needs_trust_for_imports);
    assert!(!sandbox.primary("x.go").needs_trust_for_imports);
    sandbox.set("VIRTUAL_ENV", sandbox.root.join(".venv"));
    assert!(!sandbox.primary("x.py").needs_trust_for_imports);
    sandbox.set("VIRTUAL_ENV", "");
    sandbox.trust();
    assert!(!sandbox.primary("x.py").needs_trust_for_imports);
}
