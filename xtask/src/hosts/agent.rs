//! A real host in a sample project, as its user has it after `lsp-warden setup`.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use warden_testkit::{Edit, Sample, Sandbox};

use super::model::{Model, Move};

pub(super) const SAMPLE: &Sample = &Sample::PYTHON;
/// It has an error from the start, of which the model must never hear.
pub(super) const OLD_FAULT: &str = "post/retired.py";

const PROMPT: &str = "Do the next step.";
const RUN_LIMIT: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Host {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Opencode,
    Pi,
}

impl Host {
    /// Also its name for `setup`.
    pub(super) fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::Opencode => "opencode",
            Self::Pi => "pi",
        }
    }

    /// For one prompt with no terminal, where edits are allowed. The prompt comes last.
    fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["--permission-mode", "acceptEdits", "--print"],
            // Only its terminal interface can record trust in a hook.
            Self::Codex => {
                &["exec", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust"]
            }
            Self::Gemini => &["--model=flash", "--approval-mode=auto_edit", "--prompt"],
            Self::Copilot => &["--model=scripted", "--allow-tool=write", "--prompt"],
            Self::Opencode => &["run", "--model=scripted/scripted"],
            Self::Pi => &["--offline", "--approve", "--model", "scripted/scripted", "--print"],
        }
    }

    fn variables(self, url: &str) -> Vec<(&'static str, &str)> {
        match self {
            Self::Claude => vec![
                ("ANTHROPIC_BASE_URL", url),
                ("ANTHROPIC_API_KEY", "none"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                // Otherwise MCP tools are offered only once the model has searched for them.
                ("ENABLE_TOOL_SEARCH", "false"),
            ],
            Self::Gemini => vec![("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", "none")],
            Self::Copilot => vec![
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_PROVIDER_TYPE", "anthropic"),
                ("COPILOT_PROVIDER_BASE_URL", url),
                ("COPILOT_PROVIDER_API_KEY", "none"),
            ],
            Self::Opencode => {
                vec![("OPENCODE_DISABLE_AUTOUPDATE", "1"), ("OPENCODE_DISABLE_MODELS_FETCH", "1")]
            }
            Self::Codex | Self::Pi => Vec::new(),
        }
    }

    /// The files under the home folder that choose the model and trust the project.
    fn settings(self, url: &str, project: &str) -> Vec<(&'static str, Value)> {
        let v1 = format!("{url}/v1");
        match self {
            Self::Claude => vec![
                (".claude.json", json!({"projects": {project: {"hasTrustDialogAccepted": true}}})),
                (".claude/settings.json", json!({"enableAllProjectMcpServers": true})),
            ],
            Self::Codex => vec![(
                ".codex/config.toml",
                json!({"model_provider": "scripted",
                    "model_providers": {"scripted": {"name": "scripted", "base_url": v1}},
                    "projects": {project: {"trust_level": "trusted"}}}),
            )],
            Self::Gemini => vec![
                (".gemini/trustedFolders.json", json!({project: "TRUST_FOLDER"})),
                (
                    ".gemini/settings.json",
                    json!({"privacy": {"usageStatisticsEnabled": false},
                        "security": {"auth": {"selectedType": "gemini-api-key"}}}),
                ),
            ],
            Self::Copilot => vec![(".copilot/config.json", json!({"trustedFolders": [project]}))],
            // With `lsp` off, no error can come from its own servers.
            Self::Opencode => vec![(
                ".config/opencode/opencode.json",
                json!({"lsp": false, "provider": {"scripted": {"npm": "@ai-sdk/anthropic",
                    "models": {"scripted": {}}, "options": {"apiKey": "none", "baseURL": v1}}}}),
            )],
            Self::Pi => vec![(
                ".pi/agent/models.json",
                json!({"providers": {"scripted": {"api": "anthropic-messages", "apiKey": "none",
                    "baseUrl": url, "models": [{"id": "scripted"}]}}}),
            )],
        }
    }
}

pub(super) struct Agent {
    pub(super) sandbox: Sandbox,
    pub(super) host: Host,
    model: Model,
}

impl Agent {
    pub(super) fn new(host: Host, binary: &Path) -> anyhow::Result<Self> {
        let sandbox = Sandbox::new().with_sample(SAMPLE).with_binary(binary).with_daemon();
        let home = sandbox.home().to_owned();
        let (sandbox, model) = (sandbox.with_env("HOME", &home), Model::start()?);
        for (file, settings) in host.settings(&model.url(), &sandbox.root().to_string_lossy()) {
            let is_toml = file.ends_with(".toml");
            let text = if is_toml { toml::to_string(&settings)? } else { settings.to_string() };
            let path = home.join(file);
            fs::create_dir_all(path.parent().unwrap_or(&home))?;
            fs::write(path, text)?;
        }
        sandbox.write(OLD_FAULT, "from post.rates import postage\n\npostage(1).pennies\n");
        let setup = sandbox.run(&["setup", host.program()]);
        ensure!(setup.code == Some(0), "setup failed: {}", setup.stderr);
        sandbox.commit();
        Ok(Self { sandbox, host, model })
    }

    /// Runs the host to its end, and gives what the model heard after each of its moves.
    pub(super) fn run(&self, script: Vec<Move>, options: &[&str]) -> anyhow::Result<Vec<String>> {
        let arguments = [options, self.host.arguments(), &[PROMPT]].concat();
        self.model.follow(script, || self.execute(&arguments))
    }

    /// Runs the host's program, which must succeed.
    pub(super) fn execute(&self, arguments: &[&str]) -> anyhow::Result<()> {
        let (root, home) = (self.sandbox.root(), self.sandbox.home());
        let log = home.join("host.log");
        let output = File::create(&log)?;
        let mut host = Command::new(self.host.program())
            .args(arguments)
            .current_dir(root)
            .envs([("HOME", home), ("LSP_WARDEN_HOME", home), ("PWD", root)])
            .envs(self.host.variables(&self.model.url()))
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        // One that hangs ends with the process namespace.
        let (ended, end) = mpsc::channel();
        std::thread::spawn(move || ended.send(host.wait()));
        let status = end.recv_timeout(RUN_LIMIT).context("the host did not end")??;
        ensure!(status.success(), "the host failed: {}", fs::read_to_string(log)?);
        Ok(())
    }

    /// The moves that make an edit with the host's own tools. The last one writes.
    pub(super) fn edit(&self, &Edit { file, old, new, .. }: &Edit) -> Vec<Move> {
        let path = self.sandbox.path(file);
        match self.host {
            Host::Claude => vec![
                Move::Call("Read", json!({"file_path": path})),
                Move::Call(
                    "Edit",
                    json!({"file_path": path, "old_string": old, "new_string": new}),
                ),
            ],
            Host::Codex => {
                let text = self.sandbox.read(file);
                let line = text.lines().find(|line| line.contains(old)).unwrap_or_default();
                let added = line.replace(old, new).replace('\n', "\n+");
                let patch = format!(
                    "*** Begin Patch\n*** Update File: {file}\n@@\n-{line}\n+{added}\n*** End Patch\n"
                );
                vec![self.call("apply_patch", patch.into())]
            }
            Host::Gemini => vec![Move::Call(
                "replace",
                json!({"file_path": file, "old_string": old, "new_string": new, "instruction": PROMPT}),
            )],
            Host::Copilot => {
                vec![Move::Call("edit", json!({"path": path, "old_str": old, "new_str": new}))]
            }
            Host::Opencode => vec![
                Move::Call("read", json!({"filePath": path})),
                Move::Call("edit", json!({"filePath": path, "oldString": old, "newString": new})),
            ],
            Host::Pi => vec![Move::Call(
                "edit",
                json!({"path": file, "edits": [{"oldText": old, "newText": new}]}),
            )],
        }
    }

    /// Codex's models reach their tools through a script.
    pub(super) fn call(&self, tool: &'static str, input: Value) -> Move {
        if self.host != Host::Codex {
            return Move::Call(tool, input);
        }
        let script = format!(
            "// @exec: {}\nconst {{ name }} = ALL_TOOLS.find(({{ name }}) => name.endsWith({}));\n\
             text(await tools[name]({input}));",
            json!({"yield_time_ms": RUN_LIMIT.as_millis() / 2}),
            json!(tool),
        );
        Move::Call("exec", script.into())
    }
}
