//! Where each agent keeps its config, and what we put there.

use std::path::{Path, PathBuf};

use anyhow::Context;
use jsonc_parser::cst::CstInputValue;
use warden_catalog::Environment;

use super::NAME;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Host {
    /// Claude Code: hooks and MCP
    Claude,
    /// Codex: hooks and MCP
    Codex,
    /// Gemini CLI: hooks and MCP
    Gemini,
    /// Cursor: hooks and MCP
    Cursor,
    /// VS Code: hooks and MCP
    Vscode,
    /// GitHub Copilot's CLI and cloud agent: hooks and MCP
    Copilot,
    /// goose: the end of a turn, and MCP
    Goose,
    /// opencode: a plugin and MCP
    Opencode,
    /// Pi: an extension
    Pi,
}

/// What one file is to hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Hooks,
    Mcp,
    /// Lets Claude Code run `lsp_read` unasked. It does not go by a tool's read-only mark.
    ReadRule,
    /// A whole file of ours, which does what hooks do elsewhere.
    Plugin,
}

impl Part {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Hooks => "the hooks",
            Self::Mcp => "the MCP server",
            Self::ReadRule => "the rule that allows lsp_read",
            Self::Plugin => "the plugin",
        }
    }
}

pub(super) type Files = Vec<(PathBuf, &'static [Part])>;

const HOOKS: &[Part] = &[Part::Hooks];
const PERSONAL: &[Part] = &[Part::Hooks, Part::ReadRule];
const MCP: &[Part] = &[Part::Mcp];
const PLUGIN: &[Part] = &[Part::Plugin];
const BOTH: &[Part] = &[Part::Hooks, Part::Mcp];

impl Host {
    /// Its name on our command line.
    pub(crate) fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|it| it.get_name().into()).unwrap_or_default()
    }

    pub(super) fn project_files(self, root: &Path) -> Files {
        match self {
            // Started in a subfolder, it reads only the second. It runs equal hooks once.
            Self::Claude => vec![
                (root.join(".claude/settings.json"), HOOKS),
                (root.join(".claude/settings.local.json"), PERSONAL),
                (root.join(".mcp.json"), MCP),
            ],
            Self::Codex => codex_files(&root.join(".codex")),
            Self::Gemini => vec![(root.join(".gemini/settings.json"), BOTH)],
            Self::Cursor => {
                vec![(root.join(".cursor/hooks.json"), HOOKS), (root.join(".cursor/mcp.json"), MCP)]
            }
            Self::Vscode => vec![
                (root.join(".github/hooks/lsp-warden.json"), HOOKS),
                (root.join(".vscode/mcp.json"), MCP),
            ],
            // It reads its own list of servers only where there is no `.mcp.json`.
            Self::Copilot => {
                let (shared, own) = (root.join(".mcp.json"), root.join(".github/mcp.json"));
                let own = (own.exists() || !shared.exists()).then_some(own);
                let lists = shared.exists().then_some(shared).into_iter().chain(own);
                copilot_files(&root.join(".github"), lists)
            }
            Self::Goose => {
                let plugin = root.join(".agents/plugins/lsp-warden");
                vec![(plugin.join("hooks/hooks.json"), HOOKS), (plugin.join("plugin.json"), MCP)]
            }
            Self::Opencode => opencode_files(root, &root.join(".opencode")),
            Self::Pi => pi_files(&root.join(".pi")),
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
                vec![(folder.join("settings.json"), PERSONAL), (servers, MCP)]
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
                vec![
                    (home.join(".copilot/hooks/lsp-warden.json"), HOOKS),
                    (base.join("Code/User/mcp.json"), MCP),
                ]
            }
            Self::Copilot => {
                let folder = named("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot"));
                copilot_files(&folder, [folder.join("mcp-config.json")])
            }
            Self::Goose => self.project_files(&named("GOOSE_PATH_ROOT").unwrap_or(home)),
            Self::Opencode => opencode_files(&xdg.join("opencode"), &xdg.join("opencode")),
            Self::Pi => {
                pi_files(&named("PI_CODING_AGENT_DIR").unwrap_or_else(|| home.join(".pi/agent")))
            }
        })
    }

    /// Whether the project or the user has its config, or its program is on `PATH`.
    pub(super) fn is_in_use(self, project: &Path, environment: &Environment) -> bool {
        let (program, marks): (_, &[_]) = match self {
            Self::Claude => ("claude", &[".claude", "CLAUDE.md"]),
            Self::Codex => ("codex", &[".codex"]),
            Self::Gemini => ("gemini", &[".gemini", "GEMINI.md"]),
            Self::Cursor => ("cursor", &[".cursor"]),
            Self::Vscode => ("code", &[".vscode/mcp.json", ".github/copilot-instructions.md"]),
            Self::Copilot => ("copilot", &[".github/copilot", ".github/mcp.json"]),
            // A tool for database migrations is called `goose` too.
            Self::Goose => return has_goose(project, environment),
            Self::Opencode => ("opencode", &[".opencode", "opencode.json", "opencode.jsonc"]),
            Self::Pi => ("pi", &[".pi"]),
        };
        // The first file of each host lies in its own folder, or one further down.
        let has_folder = |(file, parts): &(PathBuf, &[Part])| {
            let depth = if *parts == PLUGIN || self == Self::Copilot { 2 } else { 1 };
            file.ancestors().nth(depth).is_some_and(Path::is_dir)
        };
        marks.iter().any(|mark| project.join(mark).exists())
            || self.user_files(environment).is_ok_and(|all| all.first().is_some_and(has_folder))
            || which::which(program).is_ok()
    }

    /// What its file for a part must say besides our entries.
    pub(super) fn heading(self, part: Part) -> Option<(&'static str, CstInputValue)> {
        match (self, part) {
            (Self::Cursor | Self::Copilot, Part::Hooks) => {
                Some(("version", CstInputValue::Number("1".to_owned())))
            }
            (Self::Goose, Part::Mcp) => Some(("name", NAME.into())),
            _ => None,
        }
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
    pub(crate) fn next_step(self, user: bool) -> &'static str {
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
            (Self::Cursor, _) => {
                "restart Cursor, trust the workspace, and switch lsp-warden on in its MCP settings."
            }
            (Self::Vscode, _) => {
                "run \"MCP: List Servers\" in VS Code, start and trust lsp-warden, and leave `chat.useHooks` on."
            }
            (Self::Copilot, false) => "restart Copilot here, and trust the folder.",
            (Self::Copilot, true) => "restart Copilot.",
            (Self::Goose, false) => "start a new goose session in this folder.",
            (Self::Goose, true) => "start a new goose session.",
            (Self::Opencode, _) => "restart opencode.",
            (Self::Pi, false) => "restart Pi here, and trust the project.",
            (Self::Pi, true) => "restart Pi.",
        }
    }
}

fn codex_files(folder: &Path) -> Files {
    vec![(folder.join("hooks.json"), HOOKS), (folder.join("config.toml"), MCP)]
}

/// Its hooks lie beside VS Code's, which have other events.
fn copilot_files(folder: &Path, servers: impl IntoIterator<Item = PathBuf>) -> Files {
    let hooks = (folder.join("hooks/lsp-warden-copilot.json"), HOOKS);
    [hooks].into_iter().chain(servers.into_iter().map(|file| (file, MCP))).collect()
}

fn has_goose(project: &Path, environment: &Environment) -> bool {
    let under = |variable, folder| environment.get(variable).map(|it| Path::new(it).join(folder));
    let marks = [
        Some(project.join(".goosehints")),
        Some(project.join(".goose")),
        under("XDG_CONFIG_HOME", "goose"),
        under("HOME", ".config/goose"),
        under("APPDATA", "Block/goose"),
    ];
    marks.iter().flatten().any(|mark| mark.exists())
}

fn opencode_files(config: &Path, extras: &Path) -> Files {
    let commented = config.join("opencode.jsonc");
    vec![
        (extras.join("plugins/lsp-warden.ts"), PLUGIN),
        (if commented.exists() { commented } else { config.join("opencode.json") }, MCP),
    ]
}

fn pi_files(folder: &Path) -> Files {
    vec![(folder.join("extensions/lsp-warden.ts"), PLUGIN)]
}
