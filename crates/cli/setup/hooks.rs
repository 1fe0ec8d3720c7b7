//! The events that we hook in each host.

use super::host::Host;

/// Our own tools, which get the session and its folder added to their arguments. In Claude Code, a
/// plugin's server has a longer name.
const OWN_TOOLS: [&str; 2] = ["mcp__.*lsp-warden__.*", "mcp_lsp-warden_.*"];

/// How long a host waits for most hooks, which wait 20 s for their verdict.
const USUAL_SECONDS: u32 = 30;
/// How long the end of a turn waits for the project's own build. `integrations/` has it too.
const END_OF_TURN_SECONDS: u32 = 120;
/// How much longer than a hook's `--timeout` its host must wait.
const MARGIN_SECONDS: u32 = 10;

/// One entry of ours.
pub(super) struct Hook {
    pub(super) event: &'static str,
    pub(super) matcher: Option<&'static str>,
    /// What follows `hook HOST` in the command, with its leading space.
    pub(super) option: String,
    /// In the host's own unit.
    pub(super) timeout: u32,
}

impl Hook {
    /// Whether an entry of ours with this matcher is this hook. The user may have changed the
    /// matcher, and one event can have an entry for the host's tools and one for ours.
    pub(super) fn is(&self, matcher: Option<&str>) -> bool {
        let is_own = |matcher: Option<&str>| matcher.is_some_and(|it| OWN_TOOLS.contains(&it));
        is_own(self.matcher) == is_own(matcher)
    }
}

impl Host {
    /// The timeout of an entry whose command has no option, in the host's own unit.
    pub(super) fn usual_timeout(self) -> u32 {
        self.timeout(USUAL_SECONDS)
    }

    fn timeout(self, seconds: u32) -> u32 {
        if self == Self::Gemini { seconds * 1000 } else { seconds }
    }

    pub(super) fn hooks(self) -> Vec<Hook> {
        let (tools, around, others): (_, &[_], &[_]) = match self {
            Self::Claude => (
                Some("Edit|Write|Bash|PowerShell"),
                &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
                &[
                    "SessionStart",
                    "UserPromptSubmit",
                    "PostToolBatch",
                    "Stop",
                    "SubagentStop",
                    "SessionEnd",
                ],
            ),
            Self::Codex => (
                Some("apply_patch|Bash"),
                &["PreToolUse", "PostToolUse"],
                &["SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd"],
            ),
            Self::Gemini => (
                Some("write_file|replace|run_shell_command"),
                &["BeforeTool", "AfterTool"],
                &["SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"],
            ),
            // Cursor's `preToolUse` wants a decision on the call, which is not ours to give.
            Self::Cursor => (
                None,
                &["postToolUse"],
                &["sessionStart", "beforeSubmitPrompt", "stop", "sessionEnd"],
            ),
            // VS Code reads matchers, and ignores them.
            Self::Vscode => (
                None,
                &["PreToolUse", "PostToolUse"],
                &["SessionStart", "UserPromptSubmit", "Stop"],
            ),
            Self::Copilot => (
                None,
                &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
                &["SessionStart", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd"],
            ),
            Self::Goose => (
                Some("^(edit|write|shell)$"),
                &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
                &["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"],
            ),
            Self::Opencode | Self::Pi => return Vec::new(),
        };
        let own = match self {
            Self::Claude => Some(("PreToolUse", Some(OWN_TOOLS[0]))),
            Self::Gemini => Some(("BeforeTool", Some(OWN_TOOLS[1]))),
            _ => None,
        };
        let hook = |(event, matcher): (&'static str, _)| {
            let (option, seconds) = match event {
                "Stop" | "stop" | "SubagentStop" | "AfterAgent" => (
                    format!(" --timeout {END_OF_TURN_SECONDS}"),
                    END_OF_TURN_SECONDS + MARGIN_SECONDS,
                ),
                // Codex warns of more.
                "SessionEnd" | "sessionEnd" => (String::new(), 3),
                _ => (String::new(), USUAL_SECONDS),
            };
            Hook { event, matcher, option, timeout: self.timeout(seconds) }
        };
        let (around, others) = (around.iter(), others.iter().map(|event| (*event, None)));
        around.map(|event| (*event, tools)).chain(others).chain(own).map(hook).collect()
    }

    /// Whether an event's list holds the commands themselves, rather than groups of them.
    pub(super) fn has_flat_hooks(self) -> bool {
        matches!(self, Self::Cursor | Self::Vscode | Self::Copilot)
    }
}
