//! Many agents over one daemon, each in a worktree of its own.
//!
//! Each breaks a function in its own way, one second after the last agent's hook. Then all end
//! their turns at once, undo the edit, and end them again. The tight budget is twice one agent's
//! peak, and there all edit at once, with cold servers. Memory is the RSS of all the daemon's
//! descendants, read every 50 ms.
//!
//! Each hook must tell of errors, or say that they follow. Every turn with errors must be held, and
//! none unconfirmed.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::bench::figure::{Figure, Target, median, number};
use crate::bench::host::fire;
use crate::bench::processes::{descendants_memory, think};
use crate::bench::stage::{Bench, Stage, daemon};
use crate::bench::subject::{Function, Server};
use crate::projects::{Files, change_tree, git};

const MEMORY: &str = "A fleet's peak memory in MB, beside 1.25 times its budget and the budget";
const HOOK: &str = "The hook of agents that take turns, beside one agent's";
const SIZES: [usize; 3] = [1, 4, 16];
const ROUNDS: usize = 3;
/// One agent gives few samples, so it is measured this often.
const LONE_RUNS: usize = 3;
/// The time from one agent's hook to the next one's edit.
const BETWEEN_AGENTS: Duration = Duration::from_secs(1);
/// The tight budget is this many times one agent's peak.
const TIGHT: f64 = 2.0;
const SAMPLE_EVERY: Duration = Duration::from_millis(50);

/// What one fleet came to.
#[derive(Default)]
struct Outcome {
    budget: f64,
    peak: f64,
    starts: usize,
    hooks: Vec<Duration>,
    /// How many hooks left their verdict for later.
    late: usize,
}

pub(super) fn measure(bench: &Bench, server: Server) -> Result<Vec<Figure>> {
    let sizes = if bench.small { &SIZES[..2] } else { &SIZES };
    let mut lone = run(bench, server, 1, None)?;
    for _ in 1..if bench.small { 1 } else { LONE_RUNS } {
        lone.hooks.extend(run(bench, server, 1, None)?.hooks);
    }
    let case =
        |size| format!("{}, {size} worktree{}", server.label(), if size > 1 { "s" } else { "" });
    let mut figures = vec![lone.figure(&case(1))];
    for &size in &sizes[1..] {
        let fleet = run(bench, server, size, None)?;
        let pair =
            [&fleet, &lone].map(|it| Duration::from_secs_f64(median(it.hooks.clone()) / 1e3));
        figures.push(fleet.figure(&case(size)));
        figures.push(Figure::of(HOOK, &case(size), &[pair], Target::Within(1.5, 1.0)));
    }
    let (size, budget) = (sizes[sizes.len() - 1], (lone.peak * TIGHT / 10.0).round() as u64 * 10);
    figures.push(
        run(bench, server, size, Some(budget))?.figure(&(case(size) + " at once, tight budget")),
    );
    Ok(figures)
}

/// Under the default budget the agents take turns with their edits. Under a given one they all edit
/// at once. Either way they all end their turns at once.
fn run(bench: &Bench, server: Server, size: usize, budget: Option<u64>) -> Result<Outcome> {
    let mut stage = bench.stage(server)?;
    stage.sandbox = stage.sandbox.with_env("LSP_WARDEN_LOG", "info");
    budget.iter().for_each(|it| stage.sandbox.configure(&format!("max_memory_mb = {it}")));
    let agents: Vec<_> = (0..size).map(|it| Agent::start(&stage, it)).collect::<Result<_>>()?;
    let daemon = daemon(&stage.sandbox).context("no daemon runs")?;
    let (is_over, rounds) = (AtomicBool::new(false), if budget.is_some() { 1 } else { ROUNDS });
    let functions = bench.samples(&stage.subject.functions[..rounds]);
    let outcome = thread::scope(|scope| {
        let meter = scope.spawn(|| {
            let mut peak = 0_f64;
            while !is_over.load(Ordering::Relaxed) {
                peak = peak.max(descendants_memory(daemon));
                thread::sleep(SAMPLE_EVERY);
            }
            peak
        });
        let mut outcome = Outcome::default();
        let worked = functions
            .iter()
            .try_for_each(|it| outcome.round(&agents, *it, daemon, budget.is_some()));
        is_over.store(true, Ordering::Relaxed);
        outcome.peak = meter.join().unwrap_or_default();
        worked.map(|()| outcome)
    });
    let budget = stage.sandbox.json(&["status"])["details"]["memory"]["budget_mb"].as_f64();
    stage.sandbox.run(&["daemon", "stop"]);
    let log = std::fs::read_to_string(stage.sandbox.home().join("lsp-warden.log"))?;
    let starts = log.matches(&format!("starting server={:?}", server.id())).count();
    Ok(Outcome { budget: budget.context("`status` gives no budget")?, starts, ..outcome? })
}

impl Outcome {
    /// Each agent breaks a function in its own way, is held for that, undoes it, and is let go.
    fn round(
        &mut self,
        agents: &[Agent],
        function: Function,
        daemon: u32,
        at_once: bool,
    ) -> Result<()> {
        let Stage { subject, files, .. } = agents[0].stage;
        agents.iter().try_for_each(|it| {
            it.fire("UserPromptSubmit", json!({"prompt": "Go on."})).map(drop)
        })?;
        let edits = agents.iter().map(|_| subject.with_parameter(files, function));
        let edits: Vec<_> = edits.collect::<Result<_>>()?;
        let edit = |agent: &Agent| agent.edit(function.0, files, &edits[agent.number]);
        let told = if at_once {
            together(agents, edit)?
        } else {
            agents.iter().for_each(|it| it.look_at(function.0));
            think(&[daemon]);
            let in_turn = |agent| edit(agent).inspect(|_| thread::sleep(BETWEEN_AGENTS));
            agents.iter().map(in_turn).collect::<Result<_>>()?
        };
        for (text, time) in told {
            let is_late = text.contains("not checked yet");
            ensure!(
                is_late || text.contains("new error"),
                "{}: the hook says {text:?}",
                function.1
            );
            self.late += usize::from(is_late);
            self.hooks.push(time);
        }
        let end_turn = |agent: &Agent| {
            let (held, _) = agent.fire("Stop", json!({"stop_hook_active": false}))?;
            ensure!(held["decision"] == "block", "a turn with errors ends with {held}");
            agent.edit(function.0, &edits[agent.number], files)?;
            let (clean, _) = agent.fire("Stop", json!({"stop_hook_active": true}))?;
            ensure!(clean.is_null(), "a turn with no change ends with {clean}");
            Ok(())
        };
        together(agents, end_turn).map(drop)
    }

    fn figure(&self, case: &str) -> Figure {
        let mut hooks = self.hooks.clone();
        hooks.sort();
        let slow = hooks[(hooks.len() * 95).div_ceil(100) - 1];
        let time = |milliseconds| number(milliseconds) + " ms";
        let columns = vec![
            ["Starts".into(), self.starts.to_string()],
            ["Median hook".into(), time(median(hooks))],
            ["95th percentile".into(), time(median([slow]))],
        ];
        let note = match self.late {
            0 => String::new(),
            late => format!("{late} of the verdicts came later"),
        };
        let target = Target::Below((self.budget * 1.25).floor(), self.budget);
        Figure { columns, note, ..Figure::amount(MEMORY, case, self.peak, target) }
    }
}

fn together<T: Send>(
    agents: &[Agent],
    work: impl Fn(&Agent) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(agents.iter().map(|agent| scope.spawn(|| work(agent))));
        threads.into_iter().map(|it| it.join().ok().context("an agent panicked")?).collect()
    })
}

struct Agent<'a> {
    stage: &'a Stage,
    number: usize,
    root: PathBuf,
}

impl<'a> Agent<'a> {
    fn start(stage: &'a Stage, number: usize) -> Result<Self> {
        let root = stage.sandbox.root().with_file_name(format!("tree{number}"));
        git(stage.sandbox.root(), &["worktree", "add", &root.to_string_lossy()])?;
        let agent = Self { stage, number, root };
        agent.fire("SessionStart", json!({})).map(|_| agent)
    }

    fn session(&self) -> String {
        format!("agent{}", self.number)
    }

    fn fire(&self, name: &str, mut event: Value) -> Result<(Value, Duration)> {
        (event["session_id"], event["cwd"]) = (json!(self.session()), json!(self.root));
        fire(&self.stage.sandbox, name, event)
    }

    fn look_at(&self, file: &str) {
        let mut command = self.stage.sandbox.command();
        command.args(["diagnostics", file, "--session", &self.session(), "--timeout", "100"]);
        let _ = command.current_dir(&self.root).output();
    }

    /// What the hooks around an edit say, and how long they take.
    fn edit(&self, file: &str, old: &Files, new: &Files) -> Result<(String, Duration)> {
        let call = json!({"tool_name": "Edit", "tool_input": {"file_path": self.root.join(file)}});
        let (_, before) = self.fire("PreToolUse", call.clone())?;
        change_tree(&self.root, old, new)?;
        let (reply, after) = self.fire("PostToolUse", call)?;
        let text = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
        Ok((text.to_owned(), before + after))
    }
}
