//! What must reach the model, and what must land on disk.

use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::agent::Host::{self, Claude, Codex, Copilot, Gemini, Opencode, Pi};
use super::agent::{Agent, OLD_FAULT, SAMPLE};
use super::model::Move;

pub(super) struct Case {
    pub(super) name: &'static str,
    pub(super) hosts: &'static [Host],
    pub(super) run: fn(&Agent) -> anyhow::Result<()>,
}

const ALL: &[Host] = &[Claude, Codex, Gemini, Copilot, Opencode, Pi];
/// `opencode run` exits as soon as its session is idle, before our plugin can send the model back.
const WITH_END_OF_TURN: &[Host] = &[Claude, Codex, Gemini, Copilot, Pi];

pub(super) const CASES: &[Case] = &[
    Case { name: "core", hosts: ALL, run: an_edit_is_followed_by_its_verdict },
    Case { name: "read", hosts: ALL, run: the_model_can_ask },
    Case { name: "one-session", hosts: ALL, run: a_check_knows_what_the_hooks_told },
    Case { name: "sent-back", hosts: WITH_END_OF_TURN, run: errors_hold_the_turn_once },
    Case { name: "let-go", hosts: WITH_END_OF_TURN, run: a_harmless_edit_holds_nothing },
    Case { name: "subagent", hosts: &[Claude, Copilot], run: a_subagent_is_sent_back },
    Case { name: "worktree", hosts: &[Claude], run: a_write_follows_the_agent },
    Case { name: "plugin", hosts: &[Claude], run: the_plugin_does_without_setup },
    Case { name: "borrowed", hosts: &[Copilot], run: the_entries_of_claude_code_serve },
    Case { name: "all-entries", hosts: &[Copilot], run: several_entries_act_as_one },
    Case { name: "teammate", hosts: &[Copilot], run: no_tool_is_denied_without_the_binary },
    Case { name: "no-leave", hosts: &[Copilot], run: the_hook_allows_no_write },
];

const ALLOW_WRITES: &str = "--allowed-tools=mcp__lsp-warden";

fn names_the_callers(heard: Option<&String>) -> anyhow::Result<()> {
    let heard = heard.context("the model was not asked again")?;
    let is_whole = SAMPLE.signature.breaks.iter().all(|file| heard.contains(file));
    ensure!(is_whole, "the model heard: {heard}");
    Ok(())
}

/// What the model heard from the breaking edit on, with `more` moves after it.
fn after_breaking(agent: &Agent, more: Vec<Move>, options: &[&str]) -> anyhow::Result<Vec<String>> {
    let mut script = agent.edit(&SAMPLE.signature);
    let leading = script.len() - 1;
    script.extend(more);
    Ok(agent.run(script, options)?.into_iter().skip(leading).collect())
}

fn on_the_function(action: &str) -> Value {
    let function = SAMPLE.spot("function");
    json!({"action": action, "file": function.file, "symbol": function.name})
}

/// Pi asks before no tool, so it has none that only reads.
fn read(agent: &Agent, input: Value) -> Move {
    agent.call(if agent.host == Pi { "lsp" } else { "lsp_read" }, input)
}

fn rename(agent: &Agent) -> Move {
    let mut input = on_the_function("rename");
    (input["new_name"], input["apply"]) = ("fare".into(), true.into());
    agent.call("lsp", input)
}

fn setup(agent: &Agent, arguments: &[&str]) -> anyhow::Result<()> {
    let ran = agent.sandbox.run(&[&["setup"], arguments].concat());
    ensure!(ran.code == Some(0), "setup failed: {}", ran.stderr);
    Ok(())
}

/// Gemini CLI wants leave even for a tool that only reads.
fn leave_to_read(agent: &Agent) -> &'static [&'static str] {
    if agent.host == Gemini { &["--allowed-mcp-server-names=lsp-warden"] } else { &[] }
}

fn an_edit_is_followed_by_its_verdict(agent: &Agent) -> anyhow::Result<()> {
    let heard = after_breaking(agent, Vec::new(), &[])?;
    names_the_callers(heard.first())?;
    ensure!(!heard[0].contains("ttribute"), "{OLD_FAULT}'s old error was told: {}", heard[0]);
    Ok(())
}

fn the_model_can_ask(agent: &Agent) -> anyhow::Result<()> {
    let script = vec![read(agent, on_the_function("references"))];
    names_the_callers(agent.run(script, leave_to_read(agent))?.first())
}

fn a_check_knows_what_the_hooks_told(agent: &Agent) -> anyhow::Result<()> {
    let check = read(agent, json!({"action": "check"}));
    let heard = after_breaking(agent, vec![check], leave_to_read(agent))?;
    let answer = heard.get(1).context("the check had no answer")?;
    ensure!(answer.contains("Still there from earlier edits"), "the model heard: {answer}");
    Ok(())
}

fn errors_hold_the_turn_once(agent: &Agent) -> anyhow::Result<()> {
    let heard = after_breaking(agent, Vec::new(), &[])?;
    ensure!(heard.len() == 2, "the model heard: {heard:#?}");
    names_the_callers(heard.last())
}

fn a_harmless_edit_holds_nothing(agent: &Agent) -> anyhow::Result<()> {
    let script = agent.edit(&SAMPLE.harmless);
    let moves = script.len();
    let heard = agent.run(script, &[])?;
    ensure!(heard.len() == moves, "the model heard: {heard:#?}");
    ensure!(agent.sandbox.read(SAMPLE.harmless.file).contains(SAMPLE.harmless.new), "no edit");
    Ok(())
}

/// The subagent's requests come to the same model, between the parent's.
fn a_subagent_is_sent_back(agent: &Agent) -> anyhow::Result<()> {
    let (tool, mut task) = match agent.host {
        Copilot => {
            ("task", json!({"agent_type": "general-purpose", "name": "edit", "mode": "sync"}))
        }
        _ => ("Agent", json!({"run_in_background": false})),
    };
    (task["description"], task["prompt"]) = ("Edit".into(), "Make the edit.".into());
    let mut script = vec![Move::Call(tool, task)];
    script.extend(agent.edit(&SAMPLE.signature));
    let edited = script.len() - 1;
    script.push(Move::Stop);
    let heard = agent.run(script, &[])?;
    names_the_callers(heard.get(edited))?;
    names_the_callers(heard.get(edited + 1))?;
    ensure!(heard[edited + 1].contains("still stand"), "the subagent heard: {heard:#?}");
    Ok(())
}

fn a_write_follows_the_agent(agent: &Agent) -> anyhow::Result<()> {
    let enter = Move::Call("EnterWorktree", json!({"name": "aside"}));
    let heard = agent.run(vec![enter, rename(agent)], &[ALLOW_WRITES])?;
    for file in SAMPLE.signature.breaks {
        ensure!(!agent.sandbox.read(file).contains("fare"), "the main checkout was written");
        let aside = agent.sandbox.read(&format!(".claude/worktrees/aside/{file}"));
        ensure!(aside.contains("fare"), "the model heard: {heard:#?}");
    }
    Ok(())
}

fn the_plugin_does_without_setup(agent: &Agent) -> anyhow::Result<()> {
    setup(agent, &["claude", "--remove"])?;
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    agent.execute(&["plugin", "marketplace", "add", &repository.to_string_lossy()])?;
    agent.execute(&["plugin", "install", "lsp-warden@lsp-warden"])?;
    let ask = read(agent, on_the_function("references"));
    let heard =
        after_breaking(agent, vec![ask], &["--allowed-tools=mcp__plugin_lsp-warden_lsp-warden"])?;
    ensure!(heard.len() == 3, "the model heard: {heard:#?}");
    heard.iter().try_for_each(|text| names_the_callers(Some(text)))
}

fn the_entries_of_claude_code_serve(agent: &Agent) -> anyhow::Result<()> {
    setup(agent, &["copilot", "--remove"])?;
    setup(agent, &["claude"])?;
    errors_hold_the_turn_once(agent)
}

fn several_entries_act_as_one(agent: &Agent) -> anyhow::Result<()> {
    for arguments in [&["claude"][..], &["vscode"], &["copilot", "--user"]] {
        setup(agent, arguments)?;
    }
    let check = read(agent, json!({"action": "check"}));
    let heard = after_breaking(agent, vec![check], leave_to_read(agent))?;
    ensure!(heard.len() == 3, "the model heard: {heard:#?}");
    ensure!(heard[0].matches("new error").count() == 1, "the model heard: {}", heard[0]);
    ensure!(heard[1].contains("Still there from earlier edits"), "the model heard: {}", heard[1]);
    names_the_callers(heard.last())
}

fn no_tool_is_denied_without_the_binary(agent: &Agent) -> anyhow::Result<()> {
    setup(agent, &["claude"])?;
    let ours = [".github/hooks/lsp-warden-copilot.json", ".github/mcp.json", ".mcp.json"];
    for file in ours.into_iter().chain([".claude/settings.json", ".claude/settings.local.json"]) {
        agent.sandbox.write(file, agent.sandbox.read(file).replace("lsp-warden", "not-installed"));
    }
    a_harmless_edit_holds_nothing(agent)
}

/// The hook changes the arguments of our own tools, which must not count as leave to run them.
fn the_hook_allows_no_write(agent: &Agent) -> anyhow::Result<()> {
    let is_renamed = || agent.sandbox.read(SAMPLE.signature.file).contains("fare");
    let heard = agent.run(vec![rename(agent)], &[])?;
    ensure!(!is_renamed(), "it was written unasked: {heard:#?}");
    let heard = agent.run(vec![rename(agent)], &["--allow-tool=lsp-warden"])?;
    ensure!(is_renamed(), "the model heard: {heard:#?}");
    Ok(())
}
