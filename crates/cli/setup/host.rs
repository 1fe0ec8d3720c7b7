//! Where each agent keeps its config, and what we put there.

use std::path::{Path, PathBuf};

use anyhow::Context;
use warden_catalog::Environment;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Host {
    /// Claude Code: hooks and MCP
    Claude,
    /// Codex: hooks and MCP
    Codex,
    /// Gemini CLI: hooks and MCP
    Gemini,
    /// Cursor: MCP
    Cursor,
    /// VS Code: MCP
    Vscode,
    /// opencode: MCP
    Opencode,
}

/// What one file is to hold.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Hooks,
    Mcp,
}

impl Part {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Hooks => "the hooks",
            Self::Mcp => "the MCP server",
        }
    }
}

/// One event that we hook.
pub(super) struct Hook {
    pub(super) event: &'static str,
    pub(super) matcher: Option<&'static str>,
    /// In the host's own unit.
    pub(super) timeout: u32,
}

type Files = Vec<(PathBuf, &'static [Part])>;

const HOOKS: &[Part] = &[Part::Hooks];
const MCP: &[Part] = &[Part::Mcp];
const BOTH: &[Part] = &[Part::Hooks, Part::Mcp];

impl Host {
    /// Its name on our command line.
    pub(super) fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|it| it.get_name().into()).unwrap_or_default()
    }

    pub(super) fn project_files(self, root: &Path) -> Files {
        match self {
            Self::Claude => {
                vec![(root.join(".claude/settings.json"), HOOKS), (root.join(".mcp.json"), MCP)]
            }
            Self::Codex => codex_files(&root.join(".codex")),
            Self::Gemini => vec![(root.join(".gemini/settings.json"), BOTH)],
            Self::Cursor => vec![(root.join(".cursor/mcp.json"), MCP)],
            Self::Vscode => vec![(root.join(".vscode/mcp.json"), MCP)],
            Self::Opencode => opencode_files(root),
        }
    }

    pub(super) fn user_files(self, environment: &Environment) -> anyhow::Result<Files> {
        let home = std::env::home_dir().context("cannot find your home folder; set HOME")?;
        let named = |variable| environment.get(variable).map(PathBuf::from);
        let xdg = named("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        Ok(match self {
            Self::Claude => {
                let moved = named("CLAUDE_CONFIG_DIR");
                let folder = moved.clone().unwrap_or_else(|| home.join(".claude"));
                let servers = moved.unwrap_or(home).join(".claude.json");
                vec![(folder.join("settings.json"), HOOKS), (servers, MCP)]
            }
            Self::Codex => codex_files(&named("CODEX_HOME").unwrap_or_else(|| home.join(".codex"))),
            Self::Gemini => self.project_files(&named("GEMINI_CLI_HOME").unwrap_or(home)),
            Self::Cursor => self.project_files(&home),
            Self::Vscode => {
                let base = match std::env::consts::OS {
                    "macos" => home.join("Library/Application Support"),
                    "windows" => named("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming")),
                    _ => xdg,
                };
                vec![(base.join("Code/User/mcp.json"), MCP)]
            }
            Self::Opencode => opencode_files(&xdg.join("opencode")),
        })
    }

    pub(super) fn hooks(self) -> Vec<Hook> {
        let (events, tools, second): (&[_], _, _) = match self {
            Self::Claude => (
                &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
                "Edit|Write|Bash|PowerShell",
                1,
            ),
            Self::Codex => (&["PreToolUse", "PostToolUse"], "apply_patch|Bash", 1),
            Self::Gemini => {
                (&["BeforeTool", "AfterTool"], "write_file|replace|run_shell_command", 1000)
            }
            Self::Cursor | Self::Vscode | Self::Opencode => return Vec::new(),
        };
        let hook =
            |event, matcher, seconds: u32| Hook { event, matcher, timeout: seconds * second };
        // An "after" hook waits 20 s for its verdict. Codex warns of over 3 s for `SessionEnd`.
        let mut hooks = vec![hook("SessionStart", None, 30)];
        hooks.extend(events.iter().map(|event| hook(event, Some(tools), 30)));
        hooks.push(hook("SessionEnd", None, 3));
        hooks
    }

    /// The key of the table of MCP servers in its JSON.
    pub(super) fn servers_key(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Opencode => "mcp",
            _ => "mcpServers",
        }
    }

    /// What only the user can do.
    pub(super) fn next_step(self, user: bool) -> &'static str {
        match (self, user) {
            (Self::Claude, false) => {
                "restart Claude Code here, trust the workspace, and approve the MCP server."
            }
            (Self::Claude, true) => "restart Claude Code.",
            (Self::Codex, false) => {
                "restart Codex here, trust the project, and trust each hook in /hooks."
            }
            (Self::Codex, true) => "restart Codex, and trust each hook in /hooks.",
            (Self::Gemini, _) => "restart Gemini CLI, and trust the project's folder.",
            (Self::Cursor, _) => "restart Cursor, and switch lsp-warden on in its MCP settings.",
            (Self::Vscode, _) => {
                "run \"MCP: List Servers\" in VS Code, and start and trust lsp-warden."
            }
            (Self::Opencode, _) => "restart opencode.",
        }
    }
}

fn codex_files(folder: &Path) -> Files {
    vec![(folder.join("hooks.json"), HOOKS), (folder.join("config.toml"), MCP)]
}

fn opencode_files(folder: &Path) -> Files {
    let commented = folder.join("opencode.jsonc");
    vec![(if commented.exists() { commented } else { folder.join("opencode.json") }, MCP)]
}
