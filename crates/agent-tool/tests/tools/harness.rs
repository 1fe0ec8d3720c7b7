//! A sandbox with a warden and a session on it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use warden_agent_tool::{Environment, Folders, Session, ToolResult, Warden};
use warden_testkit::{Sample, Sandbox, ScriptedServer, tool};

pub(crate) const ONLY_PYRIGHT: &str = "[servers.ty]\ndisabled = true\n";
pub(crate) const ONLY_TY: &str =
    "[servers.pyright]\ndisabled = true\n[servers.basedpyright]\ndisabled = true\n";

pub(crate) struct Host {
    pub(crate) session: Session,
    pub(crate) warden: Warden,
    pub(crate) files: Sandbox,
}

impl Host {
    pub(crate) async fn on(files: Sandbox) -> Self {
        Self::with_environment(files, Environment::from_process()).await
    }

    pub(crate) async fn with_environment(files: Sandbox, environment: Environment) -> Self {
        let warden = warden(&files, environment).await;
        let session = warden.session("test", files.root()).await.expect("a session");
        Self { session, warden, files }
    }

    /// A workspace of `*.fake` files.
    pub(crate) async fn scripted(server: &ScriptedServer, files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new().with_server(server);
        files.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
        Self::on(sandbox).await
    }

    /// Calls the `lsp` tool, with all the time that a loaded machine may need.
    pub(crate) async fn lsp(&self, arguments: Value) -> ToolResult {
        lsp(&self.session, arguments).await
    }

    pub(crate) async fn check(&self) -> ToolResult {
        self.lsp(json!({ "action": "check" })).await
    }

    pub(crate) async fn check_file(&self, file: &str) -> ToolResult {
        self.lsp(json!({ "action": "check", "file": file })).await
    }
}

pub(crate) fn sandbox(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_all(files);
    sandbox
}

pub(crate) async fn warden(files: &Sandbox, environment: Environment) -> Warden {
    let builder = Warden::builder().environment(environment).folders(Folders::under(files.home()));
    builder.trust(std::sync::Arc::new(true)).start().await.expect("a warden")
}

pub(crate) async fn lsp(session: &Session, mut arguments: Value) -> ToolResult {
    if arguments["timeout"].is_null() {
        arguments["timeout"] = json!(240);
    }
    session.call("lsp", &arguments).await
}

/// The distinct paths in a list of a result's details.
pub(crate) fn paths<'a>(result: &'a ToolResult, list: &str) -> Vec<&'a str> {
    let items =
        result.details[list].as_array().unwrap_or_else(|| panic!("no {list}: {}", result.text));
    items
        .iter()
        .filter_map(|item| item["path"].as_str())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// A sure verdict whose new errors are in these files and no others.
#[track_caller]
pub(crate) fn assert_breaks(result: &ToolResult, files: &[&str]) {
    let is_sure = ["final", "settled"].iter().any(|it| result.details["certainty"] == *it);
    assert_eq!((paths(result, "introduced"), is_sure), (files.to_vec(), true), "{}", result.text);
}

/// The places in a list of a result's details, each as `path:line`.
pub(crate) fn lines(result: &ToolResult, list: &str) -> Vec<String> {
    let items = result.details[list].as_array().unwrap_or_else(|| panic!("{}", result.text));
    let place = |it: &Value| format!("{}:{}", it["path"].as_str().unwrap_or_default(), it["line"]);
    items.iter().map(place).collect()
}

/// Runs a program in a sandbox, and requires that it succeeds.
#[track_caller]
pub(crate) fn run(files: &Sandbox, program: &str, args: &[&str]) {
    let mut command = std::process::Command::new(program);
    let output = command.args(args).current_dir(files.root()).output().expect("a program");
    assert!(output.status.success(), "{output:?}");
}

/// Makes a `.venv`, and gives its `site-packages`.
pub(crate) fn venv(files: &Sandbox) -> std::path::PathBuf {
    run(files, "python3", &["-m", "venv", "--without-pip", ".venv"]);
    if cfg!(windows) {
        return files.path(".venv/Lib/site-packages");
    }
    let version = files.path(".venv/lib").read_dir().expect("a folder").flatten().next();
    version.expect("a version").path().join("site-packages")
}

/// A sample project for one real server, or `None` where the machine lacks that.
pub(crate) fn project(server: &str) -> Option<(Sandbox, &'static Sample)> {
    let sample = match server {
        "pyright" | "ty" => &Sample::PYTHON,
        "typescript_language_server" | "typescript7" => &Sample::TYPESCRIPT,
        "rust_analyzer" => &Sample::RUST,
        "gopls" => &Sample::GO,
        _ => &Sample::C,
    };
    let sandbox = Sandbox::new().with_sample(sample);
    match server {
        "ty" => {
            tool("ty")?;
            sandbox.configure(
                "[servers.pyright]\ndisabled = true\n[servers.basedpyright]\ndisabled = true\n",
            );
        }
        "typescript7" => {
            let tsc = json!(tool("typescript7")?.join(".bin/tsc"));
            sandbox.configure(&format!(
                "[servers.typescript7]\ncommand = {tsc}\n[servers.typescript_language_server]\ndisabled = true\n"
            ));
        }
        _ => drop(tool(sample.server)?),
    }
    Some((sandbox, sample))
}

/// Makes a test of an `async fn(Sandbox, &Sample)` for each of the seven main servers.
macro_rules! on_every_server {
    ($case:ident) => {
        mod $case {
            on_every_server!($case: pyright ty typescript_language_server typescript7 rust_analyzer gopls clangd);
        }
    };
    ($case:ident: $($server:ident)*) => {$(
        #[tokio::test]
        async fn $server() {
            if let Some((files, sample)) = crate::harness::project(stringify!($server)) {
                super::$case(files, sample).await;
            }
        }
    )*};
}
