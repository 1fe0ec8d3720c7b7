//! The built-in servers.

use serde_json::json;
use warden_catalog::{Dependents, Finality, Layer, Readiness};

use crate::sandbox::Sandbox;

const LEMON: &str =
    "elixir_ls typescript_language_server pyright rust_analyzer gopls clangd tlaplus
    zls vscode_html_language_server vscode_css_language_server vscode_json_language_server svelte
    vue_language_server astro jdtls kotlin_lsp metals hls ocamllsp erlangls gleam ruby_lsp bashls
    lua_language_server intelephense yamlls terraformls dockerls nixd ols dartls marksman texlab
    graphql prismals vimls sourcekit_lsp csharp_ls taplo elm clojure_lsp solidity";

#[test]
fn every_server_says_what_it_takes_and_how_to_get_it() {
    let servers = Sandbox::with_programs(&[]).catalog().status();
    assert!(servers.len() >= 55);
    for server in servers {
        assert!(!server.installed && !server.files.is_empty() && !server.command.is_empty());
        assert!(!server.install_hint.contains("its config"), "{} has no hint", server.id);
        assert_eq!(server.install_hint.contains("lsp-warden install"), server.installable);
    }
}

#[test]
fn lemons_variables_override_its_servers_and_status_hides_the_folder() {
    let mut sandbox = Sandbox::with_programs(&[]);
    let program = sandbox.program(sandbox.top.join("canary/server"));
    for id in LEMON.split_whitespace() {
        let name = id.replace("typescript_language_server", "typescript").to_uppercase();
        sandbox.set(&format!("LEMON_LSP_{name}_COMMAND"), &program);
    }
    sandbox.trust();
    let catalog = sandbox.catalog();
    let installed: Vec<_> = catalog.status().into_iter().filter(|s| s.installed).collect();
    assert_eq!(installed.len(), 42);
    assert!(installed.iter().all(|server| server.layer == Layer::Environment));
    assert!(!json!(installed).to_string().contains("canary"));
    for id in LEMON.split_whitespace() {
        assert_eq!(catalog.launch(id).unwrap().program, program);
    }
}

#[test]
fn rust_analyzer_gets_the_same_options_at_start_and_as_settings() {
    let sandbox = Sandbox::with_programs(&["rust-analyzer"]);
    sandbox.user_config(
        "[servers.rust-analyzer]\nsettings.'rust-analyzer.check.command' = 'clippy'\n\
         initialization_options.cargo.features = 'all'",
    );
    let launch = sandbox.primary("a.rs");
    let search = json!({"symbol": {"search": {"kind": "all_symbols", "limit": 2000}}});
    let target = &launch.initialization_options["cargo"]["targetDir"];
    let state = sandbox.catalog().folders().state.clone();
    assert!(std::path::Path::new(target.as_str().unwrap()).starts_with(state), "{target}");
    let cargo = json!({"targetDir": target, "features": "all"});
    let check = json!({"command": "clippy"});
    let options =
        json!({"cargo": cargo, "check": check, "checkOnSave": false, "workspace": search});
    assert_eq!(launch.initialization_options, options);
    assert_eq!(launch.settings, json!({"rust-analyzer": options}));
    let habits = launch.behaviour;
    assert_eq!(
        (habits.readiness, habits.finality, habits.dependents),
        (Readiness::Quiescent, Finality::Flycheck, Dependents::Workspace)
    );
}

#[test]
fn clangd_keeps_each_fixed_argument_once() {
    let sandbox = Sandbox::with_programs(&["clangd"]);
    sandbox.user_config("servers.clangd.args = ['-j=1']");
    let args = sandbox.primary("a.c").args;
    assert_eq!(args[..2], ["-j=1", "--use-dirty-headers"]);
    sandbox.user_config("servers.clangd.args = ['--use-dirty-headers']");
    assert_eq!(sandbox.primary("a.c").args, args[1..]);
}

#[test]
fn source_files_are_known_by_name() {
    let sandbox = Sandbox::with_programs(&[]);
    sandbox.user_config("servers.pyright.disabled = true\nservers.gopls.disabled = true");
    let catalog = sandbox.catalog();
    for name in ["a.py", "src/A.RS", "x.d.ts", "ops/Dockerfile", "checked_locally.go"] {
        assert!(catalog.is_source(name), "{name}");
    }
    for name in ["a.png", "rs", "a.rs.orig", "a.rs/b", "", ".."] {
        assert!(!catalog.is_source(name), "{name}");
    }
}

#[test]
fn what_a_files_own_reader_accepts_is_no_error() {
    let programs = ["vscode-json-language-server", "yaml-language-server"];
    let sandbox = Sandbox::with_programs(&programs);
    let catalog = sandbox.catalog();
    let (json, comment) = ("vscode_json_language_server", "Comments are not permitted in JSON.");
    for (server, file, text, message, is_false) in [
        (json, "/a/.vscode/launch.json", "", comment, true),
        (json, "/a/tsconfig.app.json", "", "Trailing comma", true),
        (json, "/a/tsconfig.app.json", "", "Value expected", false),
        (json, "/a/package.json", "", comment, false),
        ("yamlls", "/a/stack.yml", "", "Unresolved tag: !Ref", true),
        ("yamlls", "/a/pod.yml", "  {{- if .On }}\n", "Unexpected scalar", true),
        ("yamlls", "/a/ci.yml", "run: ${{ matrix.os }}\n", "Unexpected scalar", false),
    ] {
        let rules = catalog.launch(server).unwrap().behaviour.false_errors.clone();
        let found = rules.iter().any(|it| it.is_for(file.as_ref(), text) && it.has(message, None));
        assert_eq!(found, is_false, "{file}: {message}");
    }
}
