//! A host's event, and what it means for us.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use warden_catalog::workspace_of;

use crate::request::{Job, Moment};

const EDIT_TOOLS: [&str; 5] = ["Edit", "MultiEdit", "Write", "write_file", "replace"];
const SHELL_TOOLS: [&str; 3] = ["Bash", "PowerShell", "run_shell_command"];
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
/// Where hosts name the folder that they were started in.
const PROJECT_VARIABLES: [&str; 2] = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"];

/// The hosts' names for events and tools do not clash, so one reading serves them all.
#[derive(Deserialize)]
pub(super) struct Event {
    pub(super) session_id: String,
    pub(super) cwd: PathBuf,
    pub(super) hook_event_name: String,
    #[serde(default)]
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
}

impl Event {
    pub(super) fn job(&self, limit: Duration) -> anyhow::Result<Job> {
        Ok(match self.hook_event_name.as_str() {
            "SessionStart" => Job::Hook(Moment::BeforeAnything),
            "SessionEnd" => Job::End,
            "PreToolUse" | "BeforeTool" => Job::Hook(match self.paths()? {
                paths if paths.is_empty() => Moment::BeforeAnything,
                paths => Moment::BeforeEdit(paths),
            }),
            "PostToolUse" | "AfterTool" => Job::Hook(Moment::After { paths: self.paths()?, limit }),
            // A tool that failed may have written anything, or nothing.
            "PostToolUseFailure" => Job::Hook(Moment::After { paths: Vec::new(), limit }),
            other => anyhow::bail!("`{other}` is not an event that we act on"),
        })
    }

    /// The files that the tool writes. With none, it may write any.
    fn paths(&self) -> anyhow::Result<Vec<PathBuf>> {
        let field = |name: &str| self.tool_input[name].as_str().filter(|text| !text.is_empty());
        let names: Vec<&str> = match self.tool_name.as_deref().unwrap_or_default() {
            "apply_patch" => field("command").map(patched_files).unwrap_or_default(),
            tool if EDIT_TOOLS.contains(&tool) => field("file_path").into_iter().collect(),
            tool if SHELL_TOOLS.contains(&tool) => Vec::new(),
            other => anyhow::bail!("`{other}` is not a tool that we act on"),
        };
        Ok(names.into_iter().map(|name| self.cwd.join(name)).collect())
    }

    /// The folder of the session, which stays the same when the agent changes directory.
    pub(super) fn workspace(&self) -> PathBuf {
        let here = workspace_of(&self.cwd);
        if here.join(".git").exists() {
            return here;
        }
        let projects = PROJECT_VARIABLES.into_iter().filter_map(std::env::var_os);
        let mut projects = projects.filter(|it| Path::new(it).is_absolute()).map(workspace_of);
        projects.find(|project| here.starts_with(project)).unwrap_or(here)
    }
}

fn patched_files(patch: &str) -> Vec<&str> {
    let name = |line| PATCH_HEADERS.iter().find_map(|header| str::strip_prefix(line, header));
    patch.lines().map(str::trim).filter_map(name).map(str::trim).collect()
}
