//! mcpls, another bridge from MCP to language servers, given the same server and options.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warden_testkit::Mcp;

use super::stage::{Stage, Twin};
use super::subject::Lines;

pub(super) const VERSION: &str = "0.6.0";

pub(super) struct Mcpls<'a> {
    pub(super) mcp: Mcp,
    twin: &'a Twin,
}

impl<'a> Mcpls<'a> {
    /// `file` is one of those that will be asked about.
    pub(super) fn start(stage: &Stage, twin: &'a Twin, file: &str) -> Result<Self> {
        let home = crate::cargo::target()?.join("tools/mcpls");
        if !home.join("bin/mcpls").exists() {
            let install = ["install", "mcpls", "--locked", "--version", VERSION, "--root"];
            let status = warden_testkit::cargo().args(install).arg(&home).status()?;
            ensure!(status.success(), "mcpls does not build");
        }
        let launch = &twin.launch;
        let (language, extension) =
            (launch.languages.id_of(file.as_ref()), file.rsplit('.').next());
        let mut server = json!({
            "language_id": language,
            "command": launch.program,
            "args": launch.args,
            "env": Value::from_iter(stage.variables.iter().map(|(n, v)| (*n, v.to_string_lossy()))),
            "file_patterns": [format!("**/*.{}", extension.unwrap_or_default())],
        });
        if !launch.initialization_options.is_null() {
            server["initialization_options"] = launch.initialization_options.clone();
        }
        let languages = json!([{"extensions": [extension], "language_id": language}]);
        let workspace = json!({"roots": [twin.root], "language_extensions": languages});
        let config = json!({"workspace": workspace, "lsp_servers": [server]});
        let path = stage.sandbox.home().join("mcpls.toml");
        std::fs::write(&path, toml::to_string(&config)?)?;
        let mut command = Command::new(home.join("bin/mcpls"));
        command.arg("--config").arg(path).args(["--log-level", "error"]).stderr(Stdio::null());
        command.current_dir(&twin.root).envs(stage.variables.clone());
        Ok(Self { mcp: Mcp::spawn(command), twin })
    }

    pub(super) fn references(&mut self, file: &str, [line, character]: [usize; 2]) -> Lines {
        let at = json!({"line": line, "character": character, "include_declaration": true});
        self.twin.lines(&self.call("get_references", file, at)["locations"], 1)
    }

    pub(super) fn has_error(&mut self, file: &str, line: u64) -> bool {
        let answer = self.call("get_diagnostics", file, json!({}));
        let mut all = answer["diagnostics"].as_array().into_iter().flatten();
        all.any(|it| it["severity"] == "error" && it["range"]["start"]["line"] == line)
    }

    /// A failure is an empty answer.
    fn call(&mut self, tool: &str, file: &str, mut arguments: Value) -> Value {
        arguments["file_path"] = json!(self.twin.root.join(file));
        let id = self.mcp.send("tools/call", json!({"name": tool, "arguments": arguments}));
        self.mcp.response(id)["result"]["structuredContent"].take()
    }
}
