//! Which server a file gets.

use std::path::Path;

use warden_catalog::{Launch, NoServer};

use crate::sandbox::Sandbox;

fn ids(launches: &[Launch]) -> Vec<&str> {
    launches.iter().map(|launch| launch.id.as_str()).collect()
}

#[test]
fn a_missing_server_is_named_with_its_hint() {
    let catalog = Sandbox::with_programs(&[]).catalog();
    let selection = catalog.select("a.py");
    assert!(selection.primary.unwrap_err().to_string().contains("`lsp-warden install ty`"));
    assert_eq!(selection.trust_note, None);
    assert_eq!(catalog.select("a.png").primary.unwrap_err(), NoServer::Unsupported(".png".into()));
    assert_eq!(catalog.launch("nope").unwrap_err(), NoServer::UnknownId("nope".into()));
}

#[test]
fn alternatives_are_other_copies_and_then_other_servers() {
    let mut sandbox = Sandbox::with_programs(&["ty", "language_server.sh"]);
    assert_eq!(sandbox.primary("a.py").id, "ty");
    assert_eq!(sandbox.primary("a.ex").environment.get("ELS_MODE").unwrap(), "language_server");
    let folders = ["bin", "bin", "other"].map(|name| sandbox.top.join(name));
    let programs = folders.clone().map(|folder| sandbox.program(folder.join("pyright-langserver")));
    sandbox.set("PATH", std::env::join_paths(folders).unwrap());
    sandbox.user_config("servers.pyright.priority = 9");
    assert_eq!(sandbox.primary("a.py").program, programs[0]);
    let alternatives = sandbox.catalog().alternatives("a.py");
    assert_eq!(ids(&alternatives), ["pyright", "ty"]);
    assert_eq!(alternatives[0].program, programs[2]);
}

#[test]
fn the_user_chooses_among_servers() {
    let sandbox = Sandbox::with_programs(&["pyright-langserver", "ty", "mine"]);
    for (config, id) in [
        ("", "ty"),
        ("servers.ty.disabled = true", "pyright"),
        ("[servers.pyright]", "pyright"),
        ("servers.pyright.priority = 9", "pyright"),
        ("servers.zz = { command = 'mine', extensions = ['py'] }", "zz"),
    ] {
        sandbox.user_config(config);
        assert_eq!(sandbox.primary("a.py").id, id);
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_is_not_executable_is_not_installed() {
    let sandbox = Sandbox::with_programs(&[]);
    sandbox.write(sandbox.top.join("bin/zls"), "");
    assert!(matches!(sandbox.catalog().select("a.zig").primary, Err(NoServer::Missing(_))));
}

#[test]
fn linters_run_where_the_project_configures_them() {
    let sandbox = Sandbox::with_programs(&["ruff", "vscode-eslint-language-server"]);
    sandbox.write("pyproject.toml", "[project]");
    sandbox.write("a/pyproject.toml", "[tool.ruff.lint]");
    sandbox.write("b/ruff.toml", "");
    for (file, linters) in [("x.py", 0), ("a/deep/x.py", 1), ("b/x.py", 1), ("b/x.go", 0)] {
        assert_eq!(sandbox.catalog().select(file).linters.len(), linters, "{file}");
    }
    sandbox.write("biome.json", "{}");
    sandbox.write("eslint.config.js", "");
    let selection = sandbox.catalog().select("a.ts");
    assert_eq!(selection.missing_linters[0].id, "biome");
    assert!(selection.linters.is_empty() && selection.trust_note.is_some());
    sandbox.trust();
    assert_eq!(ids(&sandbox.catalog().select("a.ts").linters), ["eslint"]);
}

#[test]
fn deno_serves_only_its_own_projects() {
    let sandbox = Sandbox::with_programs(&["deno", "typescript-language-server"]);
    sandbox.write("edge/deno.json", "{}");
    assert_eq!(sandbox.primary("edge/a.ts").id, "deno");
    assert_eq!(sandbox.primary("a.ts").id, "typescript_language_server");
}

#[test]
fn the_typescript_version_chooses_the_server() {
    let old = "typescript_language_server";
    for (on_path, in_project, id) in
        [(5, None, old), (7, None, "typescript7"), (7, Some(5), old), (5, Some(7), "typescript7")]
    {
        let mut sandbox = Sandbox::with_programs(&[]);
        sandbox.typescript(&sandbox.top.join("global"), on_path);
        let bin = sandbox.top.join("global/node_modules/.bin");
        sandbox.program(bin.join("typescript-language-server"));
        sandbox.set("PATH", bin);
        in_project.map(|major| sandbox.typescript(&sandbox.root, major));
        sandbox.trust();
        assert_eq!(sandbox.primary("a.ts").id, id, "{on_path} {in_project:?}");
    }
}

#[test]
fn a_linked_node_modules_counts_once_trusted() {
    warden_testkit::require!("symlinks");
    let sandbox = Sandbox::with_programs(&["typescript-language-server"]);
    sandbox.typescript(&sandbox.top.join("store"), 7);
    let (store, link) = (sandbox.top.join("store/node_modules"), sandbox.root.join("node_modules"));
    warden_testkit::symlink(store, link);
    assert!(sandbox.catalog().select("a.ts").trust_note.is_some());
    sandbox.trust();
    assert_eq!(sandbox.primary("a.ts").args, ["--lsp", "--stdio"]);
}

#[test]
fn an_untrusted_tsserver_is_never_run() {
    let sandbox = Sandbox::with_programs(&["typescript-language-server"]);
    let own = sandbox.typescript(&sandbox.root, 5);
    let selection = sandbox.catalog().select("a.ts");
    assert!(selection.primary.is_err() && selection.trust_note.is_some());
    let is_from = |package: &Path| {
        let options = sandbox.primary("a.ts").initialization_options;
        Path::new(options["tsserver"]["path"].as_str().unwrap()).starts_with(package)
    };
    assert!(is_from(&sandbox.typescript(&sandbox.top.join("bin"), 5)));
    sandbox.trust();
    assert!(is_from(&own));
}

#[test]
#[cfg(unix)]
fn python_servers_get_the_projects_interpreter() {
    let mut sandbox = Sandbox::with_programs(&["pyright-langserver", "ty"]);
    let own = sandbox.program(".venv/bin/python");
    sandbox.write("pyrightconfig.json", "{}");
    assert_eq!(sandbox.primary("a.py").settings["python"].get("pythonPath"), None);
    assert!(sandbox.catalog().select("a.py").trust_note.is_some());
    let active = sandbox.program(sandbox.top.join("active/bin/python"));
    sandbox.set("VIRTUAL_ENV", sandbox.top.join("active"));
    assert_eq!(sandbox.primary("a.py").settings["python"]["pythonPath"], serde_json::json!(active));
    sandbox.trust();
    assert_eq!(sandbox.primary("a.py").settings["python"]["pythonPath"], serde_json::json!(own));
    let ty = sandbox.catalog().launch("ty").unwrap();
    assert_eq!(ty.environment.get("VIRTUAL_ENV").unwrap(), sandbox.root.join(".venv"));
}

#[test]
fn project_servers_are_one_for_each_marked_language() {
    let sandbox = Sandbox::with_programs(&["pyright-langserver", "ty", "ruff", "gopls", "zls"]);
    sandbox.write("pyproject.toml", "[tool.ruff]");
    sandbox.write("go.mod", "");
    assert_eq!(ids(&sandbox.catalog().project_servers()), ["ty", "gopls"]);
}

#[test]
fn a_language_id_needs_no_installed_server() {
    let catalog = Sandbox::with_programs(&[]).catalog();
    let ids = ["a.tsx", "b/a.PY", "Dockerfile", "a.png"].map(|name| catalog.language_id(name));
    assert_eq!(ids, ["typescriptreact", "python", "dockerfile", "plaintext"]);
}

#[test]
fn an_older_release_is_tried_without_the_arguments_that_it_lacks() {
    let sandbox = Sandbox::with_programs(&["clangd"]);
    let catalog = sandbox.catalog();
    let has_limit = |args: &[String]| args.iter().any(|arg| arg.starts_with("--rename-file-limit"));
    assert!(has_limit(&catalog.select("a.c").primary.unwrap().args));
    assert!(!has_limit(&catalog.alternatives("a.c")[0].args));
}
