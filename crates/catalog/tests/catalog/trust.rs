//! What a project may choose, and when.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const CONFIG: &str = "[servers.mine]\ncommand = \"mine\"\nextensions = [\".mine\"]\n";

fn record_of(sandbox: &Sandbox) -> PathBuf {
    sandbox.folders.state.join("trust").read_dir().unwrap().next().unwrap().unwrap().path()
}

#[test]
fn project_config_counts_from_grant_until_it_changes_or_is_revoked() {
    let sandbox = Sandbox::with_programs(&["mine", "zls"]);
    let works = || sandbox.catalog().select("a.mine").primary.is_ok();
    sandbox.write("lsp-warden.toml", CONFIG);
    assert!(!works());
    assert!(sandbox.catalog().select("a.mine").trust_note.unwrap().contains("lsp-warden trust"));
    assert_eq!(sandbox.catalog().select("a.zig").trust_note, None);
    for change in ["lsp-warden.toml", ".lsp.json", ".lemon/config.toml"] {
        sandbox.trust();
        assert!(works());
        sandbox.write(
            change,
            if change.starts_with('.') { "\n".into() } else { CONFIG.to_owned() + "\n" },
        );
        assert!(!works(), "{change}");
    }
    sandbox.trust();
    let revoke = || sandbox.catalog().project().revoke(&sandbox.folders).unwrap();
    assert!(revoke() && !works() && !revoke());
}

#[test]
fn config_in_a_subfolder_needs_its_own_grant() {
    let sandbox = Sandbox::with_programs(&[]);
    sandbox.write("sub/lsp-warden.toml", CONFIG);
    sandbox.trust();
    let below = sandbox.load_in("sub").unwrap();
    assert!(!below.is_trusted() && below.ignored_config_note().is_some());
    below.project().grant(&sandbox.folders).unwrap();
    assert!(sandbox.load_in("sub").unwrap().is_trusted() && sandbox.catalog().is_trusted());
}

#[test]
fn a_fault_in_an_untrusted_config_stops_nothing() {
    let sandbox = Sandbox::with_programs(&["zls"]);
    sandbox.write("lsp-warden.toml", "[[[");
    assert!(sandbox.catalog().select("a.zig").primary.is_ok());
    assert!(sandbox.catalog().untrusted_config_error().is_some());
}

#[test]
fn project_programs_need_trust_however_they_are_reached() {
    let mut sandbox = Sandbox::with_programs(&[]);
    sandbox.set("PATH", std::env::join_paths([".", "node_modules/.bin"]).unwrap());
    sandbox.user_config("servers.gopls.command = './tools/gopls'");
    let programs = ["node_modules/.bin/zls", "tools/gopls"].map(|path| sandbox.program(path));
    for file in ["a.zig", "a.go"] {
        let selection = sandbox.catalog().select(file);
        assert!(selection.primary.is_err() && selection.trust_note.is_some());
    }
    assert_eq!(sandbox.catalog().status().iter().filter(|server| server.needs_trust).count(), 2);
    sandbox.trust();
    assert_eq!(["a.zig", "a.go"].map(|file| sandbox.primary(file).program), programs);
}

#[test]
fn the_record_keeps_its_format() {
    let fixture = include_str!("fixtures/trust-v1.json");
    let sandbox = Sandbox::with_programs(&[]);
    sandbox.write("lsp-warden.toml", CONFIG);
    sandbox.trust();
    let record = record_of(&sandbox);
    let mut written: Value = serde_json::from_slice(&std::fs::read(&record).unwrap()).unwrap();
    written["workspace"] = json!("/projects/shop");
    assert_eq!(written, serde_json::from_str::<Value>(fixture).unwrap());
    let future = fixture.replace("\"version\": 1", "\"version\": 2");
    for (text, trusted) in [(fixture, true), (&future, false), ("{", false)] {
        sandbox.write(&record, text);
        assert_eq!(sandbox.catalog().is_trusted(), trusted);
    }
}
