//! A host's event, and what it means for us.

use std::path::PathBuf;

use anyhow::Context;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::reply::Dialect;
use super::tools::ToolCall;
use crate::setup::Host;
use crate::trail;

/// The hosts' names for events and fields do not clash, so one reading serves them all.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    #[serde(alias = "hookEventName")]
    hook_event_name: Option<String>,
    /// goose's name for that.
    event: Option<Value>,
    /// Claude Code sends none, unlike Copilot and VS Code, which also run its hooks.
    timestamp: Option<Value>,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    /// Cursor's name for the session.
    conversation_id: Option<String>,
    agent_id: Option<String>,
    /// The session, where Copilot has put a subagent's own id in its place.
    parent_agent_id: Option<String>,
    cwd: Option<PathBuf>,
    /// goose's name for that. Its events before the first tool call have none.
    working_dir: Option<PathBuf>,
    /// Cursor sends a `cwd` with few events, and these with all.
    workspace_roots: Vec<PathBuf>,
    tool_name: Option<String>,
    /// Kept as text, since the parts that we do not need may be nested too deeply, or not be Unicode.
    tool_input: Option<Box<RawValue>>,
    tool_calls: Vec<BatchedCall>,
    tool_response: Option<Box<RawValue>>,
    /// At the end of Claude Code's turn, what still runs.
    background_tasks: Option<Vec<BackgroundTask>>,
    /// How Cursor's turn ended.
    status: Option<Value>,
}

#[derive(Deserialize)]
struct BatchedCall {
    tool_name: String,
}

#[derive(Deserialize)]
struct BackgroundTask {
    #[serde(rename = "type", default)]
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    /// Claude Code can also move a command to the background after it has begun.
    background_task_id: Option<String>,
}

/// What has happened.
pub(super) enum Meaning {
    Start,
    /// A turn begins.
    Prompt,
    /// A tool is about to write these files, or with none any.
    Before(Vec<PathBuf>),
    /// One of our own tools is about to be called with these arguments.
    BeforeOwnTool(Map<String, Value>),
    After(Vec<PathBuf>),
    AfterBatch,
    /// The model wants to end its turn.
    Stop,
    /// The turn ends whatever we say, since it was interrupted.
    LastStop,
    End,
    /// Nothing can have changed.
    Nothing,
}

impl Event {
    /// An event that is damaged still means that something may have changed, so the fields that
    /// say whose it is are picked out of it.
    pub(super) fn read(bytes: &[u8]) -> anyhow::Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let fault = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(event) => return Ok(event),
            Err(fault) => fault,
        };
        tracing::warn!("an event is damaged: {fault}");
        let field = |name: &str| {
            let value =
                text.split_once(&format!("\"{name}\""))?.1.trim_start().strip_prefix(':')?;
            String::deserialize(&mut serde_json::Deserializer::from_str(value)).ok()
        };
        let name = field("hook_event_name").or_else(|| field("event"));
        Ok(Self {
            hook_event_name: Some(name.context("it names no event")?),
            timestamp: field("timestamp").map(Value::from),
            session_id: field("session_id"),
            agent_id: field("agent_id"),
            parent_agent_id: field("parent_agent_id"),
            cwd: field("cwd").or_else(|| field("working_dir")).map(PathBuf::from),
            ..Self::default()
        })
    }

    pub(super) fn name(&self) -> &str {
        self.hook_event_name
            .as_deref()
            .or(self.event.as_ref().and_then(Value::as_str))
            .unwrap_or("")
    }

    /// Who sent it to the entry of this host. Some hosts also run the entries of others.
    pub(super) fn dialect(&self, entry: Host) -> Dialect {
        match entry {
            _ if self.name().starts_with(char::is_lowercase) => Dialect::Cursor,
            Host::Claude if self.timestamp.is_some() => Dialect::Copilot,
            Host::Copilot | Host::Vscode => Dialect::Copilot,
            Host::Gemini => Dialect::Gemini,
            Host::Goose => Dialect::Goose,
            _ => Dialect::Claude,
        }
    }

    /// Whether another event with the same text must be this very one.
    pub(super) fn is_dated(&self) -> bool {
        self.timestamp.is_some()
    }

    /// The session that started a subagent of Copilot's.
    fn parent(&self) -> Option<&String> {
        self.parent_agent_id.as_ref().filter(|id| self.is_dated() && !id.is_empty())
    }

    /// A subagent has a session of its own, so that each hears of its own errors.
    pub(super) fn session(&self) -> anyhow::Result<String> {
        let id = self.conversation_id.as_ref().or(self.session_id.as_ref());
        let id = self.parent().or(id);
        let id = id.context("the event names no session")?;
        Ok(match self.agent_id.as_deref().filter(|agent| !agent.is_empty() && agent != id) {
            Some(agent) => trail::subagent_id(id, agent),
            None => id.clone(),
        })
    }

    pub(super) fn cwd(&self) -> Option<&PathBuf> {
        let named = self.cwd.iter().chain(&self.working_dir);
        named.chain(&self.workspace_roots).find(|it| !it.as_os_str().is_empty())
    }

    /// Whether a command of the session runs in the background, where the event shows that.
    pub(super) fn has_background(&self) -> Option<bool> {
        let tool = ToolCall::new(self.tool_name.as_deref(), self.tool_input.as_deref());
        let response = self
            .tool_response
            .as_ref()
            .and_then(|it| serde_json::from_str::<Response>(it.get()).ok());
        let has_begun =
            tool.runs_in_background() || response.is_some_and(|it| it.background_task_id.is_some());
        // A subagent has hooks of its own.
        let listed =
            self.background_tasks.as_ref().map(|all| all.iter().any(|it| it.kind != "subagent"));
        listed.or(has_begun.then_some(true))
    }

    /// The files and folders that the words of a command lead to.
    pub(super) fn named_paths(&self) -> Vec<PathBuf> {
        let tool = ToolCall::new(self.tool_name.as_deref(), self.tool_input.as_deref());
        let cwd = self.cwd().cloned().unwrap_or_default();
        tool.paths_in_command().iter().flat_map(|it| dunce::canonicalize(cwd.join(it))).collect()
    }

    pub(super) fn meaning(&self) -> anyhow::Result<Meaning> {
        let tool = ToolCall::new(self.tool_name.as_deref(), self.tool_input.as_deref());
        let paths = || {
            let cwd = self.cwd().cloned().unwrap_or_default();
            tool.written().into_iter().map(|name| cwd.join(name)).collect()
        };
        let is_last = self.status.as_ref().is_some_and(|status| status != "completed");
        // Cursor spells the same names with a small first letter.
        Ok(match self.name().to_lowercase().as_str() {
            "sessionstart" => Meaning::Start,
            "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => Meaning::Prompt,
            "sessionend" => Meaning::End,
            "pretooluse" | "beforetool" if tool.is_ours() => {
                tool.arguments().map_or(Meaning::Nothing, Meaning::BeforeOwnTool)
            }
            "pretooluse" | "beforetool" | "posttooluse" | "aftertool" if !tool.may_write() => {
                Meaning::Nothing
            }
            "pretooluse" | "beforetool" => Meaning::Before(paths()),
            "posttooluse" | "aftertool" => Meaning::After(paths()),
            // A tool that failed may have written anything, or nothing.
            "posttoolusefailure" => Meaning::After(Vec::new()),
            "posttoolbatch" => {
                let may_write =
                    |it: &BatchedCall| ToolCall::new(Some(&it.tool_name), None).may_write();
                let is_idle = !self.tool_calls.is_empty() && !self.tool_calls.iter().any(may_write);
                if is_idle { Meaning::Nothing } else { Meaning::AfterBatch }
            }
            // Copilot ignores the reply to a subagent's `Stop`, and goes on to `SubagentStop`.
            "stop" if self.parent().is_some() => Meaning::Nothing,
            "stop" | "subagentstop" | "afteragent" if is_last => Meaning::LastStop,
            "stop" | "subagentstop" | "afteragent" => Meaning::Stop,
            _ => anyhow::bail!("`{}` is not an event that we act on", self.name()),
        })
    }
}

#[cfg(test)]
mod tests {
    use warden_testkit::{damage, fuzz_seeds};

    use super::*;

    #[test]
    fn fuzz_a_damaged_tool_input_still_gets_a_verdict() {
        let head = r#"{"hook_event_name":"PostToolUse","session_id":"s","cwd":"/w","tool_name":"apply_patch","#;
        let rest = r#""tool_input":{"command":"*** Begin Patch\n*** Update File: é.py\n*** Move to: b.py\n@@\n-a\n+b"}}"#;
        for seed in fuzz_seeds() {
            let (mut rng, mut rest) = (fastrand::Rng::with_seed(seed), rest.as_bytes().to_vec());
            (0..rng.u8(1..5)).for_each(|_| damage(&mut rng, &mut rest));
            let mut bytes = [head.as_bytes(), &rest].concat();
            let meaning = Event::read(&bytes).and_then(|event| event.meaning());
            assert!(matches!(meaning, Ok(Meaning::After(_))), "seed {seed}");
            damage(&mut rng, &mut bytes);
            let _ = Event::read(&bytes).map(|event| (event.meaning(), event.session()));
        }
    }
}
