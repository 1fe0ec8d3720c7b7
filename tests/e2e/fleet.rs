//! Agents in several worktrees over one daemon, and judges that keep them waiting.

use std::path::{Path, PathBuf};
use std::thread;

use serde_json::{Value, json};
use warden_testkit::{Pull, Sandbox, Script, ScriptedServer, Step, is_alive, wait_for, wait_until};

use crate::{project, told};

/// A build that logs its process and the text of `a.fake`, and ends once the file `go` is there.
const BUILD: &str = r#"
echo "$$ $(cat a.fake | tr '\n' ' ')" >> "$0/runs"
[ -z "$1" ] || held=$(head -c "$1" /dev/zero | tr '\0' x)
until [ -e "$0/go" ]; do sleep 0.02; done
grep -Hn BAD a.fake; true
"#;

fn without_build(server: &ScriptedServer, settings: &str) -> Sandbox {
    let sandbox = crate::sandbox().with_daemon();
    sandbox.configure(settings);
    sandbox.write("a.fake", "def total\n");
    sandbox.commit();
    sandbox.with_server(server)
}

/// A committed project whose build takes about twice these bytes.
fn with_build(server: &ScriptedServer, settings: &str, bytes: &str) -> Sandbox {
    let sandbox = without_build(server, settings);
    sandbox.configure(&format!(
        "[checkers.build]\ncommand = 'sh'\nargs = {}\nextensions = ['fake']\noverrules_server = true\n\
         is_threaded = true\npatterns = ['(?m)^(?P<path>.+?):(?P<line>\\d+):(?P<message>.+)']",
        json!(["-c", BUILD, sandbox.home(), bytes])
    ));
    sandbox
}

/// The process id and the text of each run of the build so far.
fn runs(sandbox: &Sandbox) -> Vec<(u32, String)> {
    let log = std::fs::read_to_string(sandbox.home().join("runs")).unwrap_or_default();
    let run = |(pid, text): (&str, &str)| Some((pid.parse().ok()?, text.trim().to_owned()));
    log.lines().filter_map(|it| run(it.split_once(' ')?)).collect()
}

fn let_builds_end(sandbox: &Sandbox) {
    std::fs::write(sandbox.home().join("go"), "").expect("a gate");
}

fn memory(sandbox: &Sandbox) -> Value {
    sandbox.json(&["status"])["details"]["memory"].take()
}

struct Agent<'a>(&'a Sandbox, PathBuf);

impl<'a> Agent<'a> {
    fn in_worktree(sandbox: &'a Sandbox, number: usize) -> Self {
        Self::in_folder(sandbox, &format!("tree{number}"))
    }

    fn in_folder(sandbox: &'a Sandbox, folder: &str) -> Self {
        let root = sandbox.root().with_file_name(folder);
        assert!(sandbox.git(&["worktree", "add", &root.to_string_lossy()]));
        let agent = Self(sandbox, root);
        agent.fire("SessionStart", "20");
        agent
    }

    fn fire(&self, event: &str, seconds: &str) -> Value {
        let event = json!({"session_id": self.1.file_name().and_then(|it| it.to_str()), "cwd": self.1,
            "hook_event_name": event, "tool_name": "Edit", "tool_input": {"file_path": self.1.join("a.fake")}});
        let ran =
            self.0.run_with_input(&["hook", "claude", "--timeout", seconds], event.to_string());
        ran.stdout.parse().unwrap_or_default()
    }

    fn edit(&self, text: &str, seconds: &str) -> String {
        std::fs::write(self.1.join("a.fake"), text).expect("a write");
        told(&self.fire("PostToolUse", seconds)).to_owned()
    }

    fn stop(&self) -> Value {
        self.fire("Stop", "120")
    }
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Each agent makes an error of its own, and all end their turns at once.
fn end_turns_at_once(sandbox: &Sandbox, agents: usize, meanwhile: impl FnOnce()) {
    let agents = Vec::from_iter((0..agents).map(|it| Agent::in_worktree(sandbox, it)));
    for (number, agent) in agents.iter().enumerate() {
        agent.edit(&format!("BAD {number}\n"), "120");
    }
    thread::scope(|scope| {
        let ends = Vec::from_iter(agents.iter().map(|agent| scope.spawn(|| agent.stop())));
        meanwhile();
        let_builds_end(sandbox);
        for (number, end) in ends.into_iter().enumerate() {
            let end = end.join().expect("an end");
            assert!(told(&end).contains(&format!("BAD {number}")), "{end}");
        }
    });
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn no_more_builds_run_than_there_are_cores_and_the_tree_they_share_is_judged_once() {
    let server = Script::new().build();
    let sandbox = with_build(&server, "judge_ahead = false\nmax_memory_mb = 1000000", "");
    end_turns_at_once(&sandbox, cores() + 2, || {
        let is_queued = |it: &Value| it["waiting"].as_array().is_some_and(|it| it.len() == 2);
        let waiting =
            wait_for("a queue", || Some(memory(&sandbox)).filter(is_queued))["waiting"].take();
        assert_eq!(
            (&waiting[0]["lacks"], &waiting[0]["priority"]),
            (&json!("core"), &json!("end_of_turn"))
        );
        wait_until("the builds", || runs(&sandbox).len() == cores());
        assert!(
            sandbox
                .run(&["status"])
                .stdout
                .contains("waiting: build for a core (the end of a turn, ")
        );
        let check = sandbox.run(&[
            "check",
            "--session",
            "tree0",
            "--since",
            "HEAD",
            "--all",
            "--timeout",
            "5",
        ]);
        assert!(check.stdout.contains("build is waiting for a core"), "{check:?}");
    });
    assert_eq!(runs(&sandbox).iter().filter(|it| it.1 == "def total").count(), 1);
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_tree_is_shared_however_it_came_about_but_not_with_other_ignored_files() {
    let server = Script::new().build();
    let sandbox = with_build(&server, "judge_ahead = false", "");
    let_builds_end(&sandbox);
    sandbox.write(".gitignore", "*.bin\n.generated\n");
    sandbox.commit();
    let first = Agent::in_worktree(&sandbox, 0);
    first.edit("def sum\n", "120");
    assert_eq!(first.stop(), Value::Null);
    sandbox.write("a.fake", "def sum\n");
    sandbox.commit();
    let cases = [
        ("", "", 1),
        ("a.bin", "one", 2),
        ("a.bin", "one", 2),
        ("a.bin", "two", 3),
        (".generated/a", "one", 4),
        (".generated/a", "one", 5),
    ];
    for (number, (ignored, text, judged)) in (1..).zip(cases) {
        let agent = Agent::in_worktree(&sandbox, number);
        if !ignored.is_empty() {
            sandbox.write(&format!("../tree{number}/{ignored}"), text);
        }
        agent.edit(&format!("BAD {number}\n"), "120");
        assert_eq!(agent.stop()["decision"], "block");
        assert_eq!(runs(&sandbox).iter().filter(|it| it.1 == "def sum").count(), judged);
    }
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_tree_is_not_shared_with_other_variables_or_neighbours() {
    let server = Script::new().build();
    let mut sandbox = with_build(&server, "judge_ahead = false", "");
    let_builds_end(&sandbox);
    let cases = [
        ("a", "TMUX_PANE", 1),
        ("b", "TERM_SESSION_ID", 1),
        ("far/c", "TERM", 2),
        ("d", "LIBRARIES", 3),
        ("e", "_JAVA_OPTIONS", 4),
    ];
    for (folder, variable, judged) in cases {
        sandbox = sandbox.with_env(variable, folder);
        let agent = Agent::in_folder(&sandbox, folder);
        agent.edit(&format!("BAD {folder}\n"), "120");
        assert_eq!(agent.stop()["decision"], "block");
        assert_eq!(runs(&sandbox).iter().filter(|it| it.1 == "def total").count(), judged);
    }
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_build_that_was_given_up_on_gives_way_and_is_still_finished() {
    let server = Script::new().build();
    let sandbox = with_build(&server, "judge_ahead = false\nmax_memory_mb = 1000000", "");
    let agents = Vec::from_iter((0..=cores()).map(|it| Agent::in_worktree(&sandbox, it)));
    thread::scope(|scope| {
        for (number, agent) in agents.iter().enumerate().skip(1) {
            agent.edit(&format!("def late{number}\n"), "120");
            scope.spawn(|| assert!(agent.fire("Stop", "5")["systemMessage"].is_string()));
        }
    });
    agents[0].edit("BAD\n", "120");
    thread::scope(|scope| {
        let end = scope.spawn(|| agents[0].stop());
        wait_until("its build", || runs(&sandbox).iter().any(|it| it.1 == "BAD"));
        let_builds_end(&sandbox);
        assert_eq!(end.join().unwrap()["decision"], "block");
    });
    let late = || runs(&sandbox).iter().filter(|it| it.1.starts_with("def late")).count();
    wait_until("the one that gave way", || late() > cores());
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn builds_that_do_not_fit_together_take_turns() {
    let server = Script::new().build();
    let sandbox = with_build(&server, "judge_ahead = false\nmax_memory_mb = 100", "70000000");
    end_turns_at_once(&sandbox, 2, || {
        wait_until("one to wait", || memory(&sandbox)["waiting"][0]["id"] == "build");
        wait_until("one to run", || runs(&sandbox).iter().filter(|it| is_alive(it.0)).count() == 1);
    });
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_build_that_runs_ahead_gives_way_to_the_end_of_a_turn() {
    let server = Script::new().build();
    let sandbox = with_build(&server, "max_memory_mb = 1000000", "");
    let agents = Vec::from_iter((0..=cores()).map(|it| Agent::in_worktree(&sandbox, it)));
    for (number, agent) in agents.iter().enumerate().skip(1) {
        agent.edit(&format!("def ahead{number}\n"), "120");
    }
    wait_until("every core to be taken", || runs(&sandbox).len() >= cores());
    agents[0].edit("BAD\n", "120");
    thread::scope(|scope| {
        let end = scope.spawn(|| agents[0].stop());
        wait_until("its build", || runs(&sandbox).iter().any(|it| it.1 == "BAD"));
        assert_eq!(runs(&sandbox).iter().filter(|it| is_alive(it.0)).count(), cores());
        let_builds_end(&sandbox);
        assert_eq!(end.join().unwrap()["decision"], "block");
    });
    agents[1..].iter().for_each(|agent| assert_eq!(agent.stop(), Value::Null));
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn an_edit_in_one_worktree_does_not_end_the_build_that_another_waits_for() {
    let server = Script::new().build();
    let sandbox = with_build(&server, "", "");
    let [first, second] = [0, 1].map(|it| Agent::in_worktree(&sandbox, it));
    first.edit("BAD\n", "120");
    wait_until("its build", || runs(&sandbox).iter().any(|it| it.1 == "BAD"));
    second.edit("BAD\n", "120");
    thread::scope(|scope| {
        let end = scope.spawn(|| second.stop());
        first.edit("def other\n", "120");
        let_builds_end(&sandbox);
        let end = end.join().unwrap();
        assert!(told(&end).contains("\na.fake:1"), "{end}");
    });
}

#[test]
fn a_slow_server_is_waited_for_once_and_its_verdict_follows() {
    let slow =
        Script::silent().pull(Pull::Static).on("textDocument/diagnostic", [Step::gate("loaded")]);
    let server = slow.build();
    let sandbox = without_build(&server, "judge_ahead = false");
    let agent = Agent::in_worktree(&sandbox, 0);
    let first = agent.edit("BAD\n", "5");
    assert!(first.starts_with("Incomplete: scripted is still busy, so"), "{first}");
    let asked = || server.received("textDocument/diagnostic").len();
    wait_until("the question between hooks", || asked() > 1);
    for text in ["BAD one\n", "BAD two\n"] {
        assert_eq!(agent.edit(text, "5"), "");
    }
    let status = sandbox.json(&["status", "--session", "tree0"])["details"]["servers"].take();
    let scripted = status.as_array().unwrap().iter().find(|it| it["id"] == "scripted").unwrap();
    assert!(scripted["processes"][0]["counters"]["timeouts"].as_u64() <= Some(1), "{scripted}");

    server.open_gate("loaded");
    let next_step =
        || Some(told(&agent.fire("PostToolUse", "120")).to_owned()).filter(|it| !it.is_empty());
    let verdict = wait_for("the verdict", next_step);
    assert!(verdict.starts_with("1 new error") && verdict.contains("a.fake:1"), "{verdict}");
    assert!(agent.edit("BAD two\nBAD three\n", "120").starts_with("1 new error"));
}

#[test]
fn a_server_that_is_disabled_stops() {
    let server = Script::new().build();
    let sandbox = without_build(&server, "");
    let agent = Agent::in_worktree(&sandbox, 0);
    agent.edit("BAD\n", "120");
    sandbox.configure("disabled = true");
    agent.edit("def other\n", "120");
    wait_until("its end", || !server.starts().into_iter().any(is_alive));
}

#[test]
fn a_hook_whose_server_has_no_room_says_so_and_the_verdict_follows() {
    let script = Script::new().on("initialize", [Step::Grow(100)]);
    let server = script.on("textDocument/hover", [Step::gate("done")]).build();
    let sandbox = without_build(&server, "judge_ahead = false\nmax_memory_mb = 150");
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(sandbox.mcp().lsp(crate::hover())["success"], true));
        server.wait_for("textDocument/hover", 1);
        let agent = Agent::in_worktree(&sandbox, 0);
        let first = agent.edit("BAD\n", "120");
        server.open_gate("done");
        assert!(first.starts_with("Incomplete: scripted is waiting for memory"), "{first}");
        wait_until("the verdict", || told(&agent.fire("PostToolUse", "120")).contains("a.fake:1"));
    });
}

#[test]
fn a_check_that_a_busy_server_holds_up_names_the_server_and_gives_its_stderr() {
    let start = [Step::Stderr(b"waiting for a licence\n".to_vec(), 1), Step::gate("never")];
    let server = Script::silent().pull(Pull::Static).on("initialize", start).build();
    let sandbox = project(&server).with_daemon();
    for args in [&["check", "a.fake"][..], &["check", "--all"]] {
        let told = sandbox.run(&[args, &["--timeout", "5"]].concat()).stdout;
        assert!(told.contains("scripted timed out on starting up"), "{told}");
        assert!(told.contains("waiting for a licence"), "{told}");
    }
}

#[test]
fn a_server_that_trust_replaces_stops_at_once() {
    let (usual, own) = (Script::new().build(), Script::new().build());
    let sandbox = project(&usual).with_daemon();
    sandbox.write("lsp-warden.toml", own.config("own"));
    let mut idle = sandbox.mcp();
    assert_eq!(idle.lsp(crate::hover())["success"], true);
    assert_eq!(sandbox.run(&["trust"]).code, Some(0));
    assert_eq!(sandbox.mcp().lsp(crate::hover())["success"], true);
    assert_eq!(own.starts().len(), 1);
    let running = memory(&sandbox)["running"].take();
    assert_eq!((&running[0]["id"], &running[1]), (&json!("own"), &Value::Null));
    wait_until("its end", || !is_alive(usual.starts()[0]));
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_worktree_that_is_removed_leaves_no_copy_server_or_session() {
    let server = Script::new().build();
    let sandbox = with_build(&server, "", "");
    let_builds_end(&sandbox);
    let [gone, kept] = [0, 1].map(|it| Agent::in_worktree(&sandbox, it));
    gone.edit("BAD\n", "120");
    assert_eq!(gone.stop()["decision"], "block");
    kept.edit("def other\n", "120");
    let owners = || {
        let kinds = ["trees-v2", "builds"].map(|it| sandbox.home().join(it).read_dir().unwrap());
        let marks = kinds.into_iter().flatten().flatten().map(|it| it.path().join("last-used"));
        Vec::from_iter(marks.map(|it| std::fs::read_to_string(it).unwrap_or_default()))
    };
    assert!(owners().iter().filter(|it| Path::new(it) == gone.1).count() >= 2);
    assert!(sandbox.git(&["worktree", "remove", "--force", "../tree0"]));
    wait_until("the sweep", || owners().iter().all(|it| Path::new(it) == kept.1));
    wait_until("one server", || {
        server.starts().into_iter().filter(|it| is_alive(*it)).count() == 1
    });
    wait_until("one session", || {
        sandbox.json(&["daemon", "status"])["details"]["daemons"][0]["sessions"] == 1
    });
}

#[test]
fn a_project_cannot_set_the_budget() {
    let server = Script::new().build();
    let sandbox = project(&server);
    sandbox.write("lsp-warden.toml", "max_memory_mb = 1\n");
    sandbox.run(&["trust"]);
    assert!(sandbox.run(&["status"]).stdout.contains("`max_memory_mb` is ignored"));
    assert_ne!(memory(&sandbox)["budget_mb"], 1);
}

/// macOS begins with 256, which a fleet uses up as one session does these.
#[cfg(unix)]
#[test]
fn a_low_limit_of_open_files_is_raised() {
    let server = Script::new().build();
    let sandbox = crate::sandbox().with_server(&server);
    sandbox.write("a.fake", "BAD\n");
    let (usual, mut limited) = (sandbox.command(), std::process::Command::new("sh"));
    limited
        .args(["-c", r#"ulimit -Sn 12 && exec "$0" diagnostics a.fake"#])
        .arg(usual.get_program());
    limited.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = limited.current_dir(sandbox.root()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("found BAD"), "{output:?}");
}
