//! Layers, spellings and faults of the configuration.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use warden_catalog::{
    ConfigFile, ConfigSource, Environment, Error, Finality, Folders, Format, Layer, Loader,
    StandardFiles,
};

use crate::sandbox::Sandbox;

#[test]
fn each_layer_wins_over_the_ones_before_it_at_the_next_load() {
    let mut sandbox = Sandbox::with_programs(&["0", "1", "2", "3", "4", "5", "6", "7"]);
    sandbox.loader = Loader::default().with_trust(Arc::new(true));
    let lemon = "model = 'x'\n[runtime.tools.lsp.servers.zls]\ncommand = 'N'";
    let own = "[servers.zls]\ncommand = 'N'";
    let files = [
        (sandbox.top.join("home/.lemon/config.toml"), lemon),
        (sandbox.folders.config.join("config.toml"), own),
        (".lsp.json".into(), r#"{"zls": {"command": "N"}}"#),
        (".lemon/config.toml".into(), lemon),
        ("lsp-warden.toml".into(), own),
    ];
    let chosen =
        |sandbox: &Sandbox| sandbox.primary("a.zig").program.file_stem().unwrap().to_owned();
    for (n, (path, text)) in files.into_iter().enumerate() {
        sandbox.write(path, text.replace('N', &n.to_string()));
        assert_eq!(chosen(&sandbox), *n.to_string());
    }
    let variables = ["PI_ZLS_LSP_COMMAND", "LEMON_LSP_ZLS_COMMAND", "LSP_WARDEN_ZLS_COMMAND"];
    for (name, program) in variables.into_iter().zip(["5", "6", "7"]) {
        sandbox.set(name, program);
        assert_eq!(chosen(&sandbox), program);
    }
}

#[test]
fn tables_merge_and_lists_replace() {
    let sandbox = Sandbox::with_programs(&["yaml-language-server"]);
    assert_eq!(sandbox.catalog().idle_timeout(), Duration::from_secs(30));
    sandbox.write(
        sandbox.top.join("home/.lemon/config.toml"),
        "[runtime.tools.lsp]\nidle_timeout_ms = 0\n[runtime.tools.lsp.servers.yamlls]\n\
         args = ['a', 'b']\nenv = { A = '1', B = '1' }\nsettings = { 'yaml.format.enable' = true }",
    );
    sandbox.user_config(
        "\u{feff}max_servers = 2\r\n[servers.yamlls]\r\nargs = ['c']\r\nenv.B = '2'\r\n\
         file_types = ['.YAML', 'cff']\r\nsettings.yaml.schemas.'s.json' = '*.cff'",
    );
    let (catalog, launch) = (sandbox.catalog(), sandbox.primary("a.CFF"));
    assert_eq!((catalog.idle_timeout(), catalog.max_servers()), (Duration::ZERO, 2));
    assert_eq!(launch.args, ["c"]);
    assert_eq!(["A", "B"].map(|name| launch.environment.get(name).unwrap()), ["1", "2"]);
    let yaml = json!({"format": {"enable": true}, "schemas": {"s.json": "*.cff"}});
    assert_eq!(launch.settings, json!({"yaml": yaml}));
    assert!(catalog.select("a.yml").primary.is_err());
}

#[test]
fn language_id_replaces_those_of_every_extension() {
    let sandbox = Sandbox::with_programs(&["clangd"]);
    let id = || sandbox.primary("a.h").languages.id_of(Path::new("a.h")).unwrap().to_owned();
    assert_eq!(id(), "c");
    sandbox.user_config("servers.clangd.language_id = 'cpp'");
    assert_eq!(id(), "cpp");
}

#[test]
fn lsp_json_is_read_in_both_spellings() {
    let sandbox = Sandbox::with_programs(&["pyright-langserver", "lint"]);
    let entries = json!({
        "python": {"command": "pyright-langserver", "extensionToLanguage": {".py": "snake"},
            "initializationOptions": {"a": 1}, "restartOnCrash": true},
        "my-lint": {"command": "lint", "fileTypes": [".py", "SConstruct"], "isLinter": true,
            "rootMarkers": ["SConstruct"], "initOptions": {"b": 2}},
    });
    sandbox.write(".lsp.json", entries.to_string());
    sandbox.write("sub/SConstruct", "");
    sandbox.trust();
    let primary = sandbox.primary("a.py");
    assert_eq!(primary.languages.id_of(Path::new("a.py")), Some("snake"));
    assert_eq!(primary.initialization_options, json!({"a": 1}));
    assert_eq!((&*primary.id, primary.behaviour.finality), ("python", Finality::Pull));
    let linter = &sandbox.catalog().select("sub/SConstruct").linters[0];
    assert_eq!(linter.initialization_options, json!({"b": 2}));
    assert_eq!(linter.root, sandbox.root.join("sub"));
}

#[test]
fn a_bad_config_names_file_line_and_key() {
    let own = "lsp-warden.toml";
    let cases: [(&str, &[u8], usize, &str); 9] = [
        (own, b"[servers.zls]\n\nargs = 'x'", 3, "servers.zls.args"),
        (own, b"[servers.zls]\ncomand = 'x'", 2, "servers.zls.comand"),
        (own, b"[servers.zls]\nfinality = 'soon'", 2, "servers.zls.finality"),
        (own, b"[servers.zls]\ncommand = zls", 2, "command"),
        (own, b"\nmax_servers = 0", 2, "max_servers"),
        (own, b"# mine\n[servers.mine]\ncommand = 'x'", 2, "servers.mine"),
        (own, b"\n# caf\xe9", 2, ""),
        (".lsp.json", b"{\"go\": {\n\"args\": 3}}", 2, "go.args"),
        (
            ".lemon/config.toml",
            b"[runtime.tools.lsp]\nidle_timeout_ms = -1",
            2,
            "runtime.tools.lsp.idle_timeout_ms",
        ),
    ];
    for (name, bytes, line, key) in cases {
        let mut sandbox = Sandbox::with_programs(&[]);
        sandbox.loader = Loader::default().with_trust(Arc::new(true));
        sandbox.write(name, bytes);
        let message = sandbox.load_in("").unwrap_err().to_string();
        assert!(message.contains(&format!("{name}:{line}: ")), "{message}");
        assert!(key.is_empty() || message.contains(&format!("`{key}`: ")), "{message}");
        sandbox.write(name, "");
        assert!(sandbox.load_in("").is_ok());
    }
}

#[test]
fn a_huge_config_is_refused() {
    let sandbox = Sandbox::with_programs(&[]);
    sandbox.user_config("#".repeat(2 << 20));
    assert!(sandbox.load_in("").unwrap_err().to_string().contains("limit of 1 MB"));
}

#[test]
fn a_host_adds_a_layer() {
    struct Host;
    impl ConfigSource for Host {
        fn files(
            &self,
            cwd: &Path,
            workspace: &Path,
            environment: &Environment,
            folders: &Folders,
        ) -> Result<Vec<ConfigFile>, Error> {
            let mut files = StandardFiles.files(cwd, workspace, environment, folders)?;
            files.push(ConfigFile::new("host", Layer::Host, Format::Warden, "max_servers = 3"));
            Ok(files)
        }
    }
    let mut sandbox = Sandbox::with_programs(&[]);
    sandbox.loader = Loader::default().with_config(Arc::new(Host));
    sandbox.user_config("max_servers = 1\nidle_timeout_ms = 5");
    let catalog = sandbox.catalog();
    assert_eq!((catalog.max_servers(), catalog.idle_timeout().as_millis()), (3, 5));
}

#[test]
#[cfg(unix)]
fn folders_follow_the_given_environment() {
    let environment = Environment::from_iter([("HOME", "/h"), ("XDG_DATA_HOME", "/d")]);
    let folders = Folders::from_environment(&environment).unwrap();
    assert_eq!(folders.config, Path::new("/h/.config/lsp-warden"));
    assert_eq!(folders.data, Path::new("/d/lsp-warden"));
    assert_eq!(folders.runtime, Path::new("/h/.local/state/lsp-warden"));
    let environment = environment.with("LSP_WARDEN_HOME", "/w");
    assert_eq!(Folders::from_environment(&environment).unwrap(), Folders::under("/w"));
    assert!(matches!(Folders::from_environment(&Environment::default()), Err(Error::NoHome)));
}

proptest! {
    #![proptest_config(Config {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn any_text_loads_or_is_refused_at_one_of_its_lines(
        text in r#"(\[servers\.(zls|é)\]\n|(args|settings|command|env) = |\n|[\[\]{}"'=.,:é1]){0,12}"#,
        name in prop::sample::select(&["lsp-warden.toml", ".lsp.json"][..]),
    ) {
        let mut sandbox = Sandbox::with_programs(&[]);
        sandbox.loader = Loader::default().with_trust(Arc::new(true));
        sandbox.write(name, &text);
        match sandbox.load_in("") {
            Ok(catalog) => prop_assert!(catalog.select("a.zig").primary.is_err()),
            Err(Error::Config { line, .. }) => {
                prop_assert!((1..=text.split('\n').count()).contains(&line));
            }
            Err(other) => prop_assert!(false, "{other}"),
        }
    }
}
