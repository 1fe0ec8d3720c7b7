//! The events that we hook in each host.

use super::host::Host;

/// Our own tools, which get the session and its folder added to their arguments. In Claude Code, a
/// plugin's server has a longer name.
const OWN_TOOLS: [&str; 2] = ["mcp__.*lsp-warden__.*", "mcp_lsp-warden_.*"];

/// One entry of ours.
pub(super) struct Hook {
    pub(super) event: &'static str,
    pub(super) matcher: Option<&'static str>,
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
    pub(super) fn hooks(self) -> Vec<Hook> {
        let (tools, around, others): (_, &[_], &[_]) = match self {
            Self::Claude => (
                Some("Edit|Write|Bash|PowerShell"),
                &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
                &["SessionStart", "PostToolBatch", "Stop", "SubagentStop", "SessionEnd"],
            ),
            Self::Codex => (
                Some("apply_patch|Bash"),
                &["PreToolUse", "PostToolUse"],
                &["SessionStart", "Stop", "SubagentStop", "SessionEnd"],
            ),
            Self::Gemini => (
                Some("write_file|replace|run_shell_command"),
                &["BeforeTool", "AfterTool"],
                &["SessionStart", "AfterAgent", "SessionEnd"],
            ),
            // Its `preToolUse` wants a decision on the call, which is not ours to give.
            Self::Cursor => (None, &["postToolUse"], &["sessionStart", "stop", "sessionEnd"]),
            // It reads matchers, and ignores them.
            Self::Vscode => (None, &["PreToolUse", "PostToolUse"], &["SessionStart", "Stop"]),
            Self::Opencode | Self::Pi => return Vec::new(),
        };
        let own = match self {
            Self::Claude => Some(("PreToolUse", Some(OWN_TOOLS[0]))),
            Self::Gemini => Some(("BeforeTool", Some(OWN_TOOLS[1]))),
            _ => None,
        };
        let second = if self == Self::Gemini { 1000 } else { 1 };
        let hook = |(event, matcher): (&'static str, _)| {
            // A hook waits 20 s for its verdict. Codex warns of over 3 s for `SessionEnd`.
            let seconds = if event.eq_ignore_ascii_case("SessionEnd") { 3 } else { 30 };
            Hook { event, matcher, timeout: seconds * second }
        };
        let (around, others) = (around.iter(), others.iter().map(|event| (*event, None)));
        around.map(|event| (*event, tools)).chain(others).chain(own).map(hook).collect()
    }

    /// Whether an event's list holds the commands themselves, rather than groups of them.
    pub(super) fn has_flat_hooks(self) -> bool {
        matches!(self, Self::Cursor | Self::Vscode)
    }
}
