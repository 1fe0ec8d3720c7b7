//! Seeded random sessions, in which `ty check` judges every end of a turn.
//!
//! Each module has one paragraph for each author, and a further file has its author in its name. So
//! no two changes collide, and the tree without the session's changes follows from the checkout alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};
use warden_testkit::{Sandbox, fuzz_seeds, require};

use crate::{sandbox, told};

/// A session costs as much as this many cases of another fuzz test.
const CASES_IN_A_SESSION: usize = 700;
const TURNS: usize = 8;
const MODULES: usize = 3;
const IMPORTS: &str = "import m0, m1, m2";

/// Python files by their names.
type Tree = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Author {
    Session,
    /// A second agent in the same checkout.
    Neighbour,
    User,
    /// Works in another clone, whose commits the session fetches.
    Colleague,
}

const AUTHORS: [Author; 4] = [Author::Session, Author::Neighbour, Author::User, Author::Colleague];

#[derive(Clone, Copy, Debug)]
enum Means {
    EditTool,
    Shell,
    Unhooked,
}

/// What the session has done in a turn.
#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Nothing,
    OnlyGit,
    Edits,
}

impl Author {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The author's paragraph in a module, before any edit.
    fn first_paragraph(self) -> String {
        format!("def by_{}(n: int) -> int:\n    return n", self.name())
    }

    /// A module's text, once `change` has been applied to the author's paragraph.
    fn rewrite(self, text: &str, change: impl FnOnce(&str) -> String) -> String {
        let mut paragraphs: Vec<_> = text.split("\n\n").map(String::from).collect();
        // The imports come first, and a heading stands before each author's paragraph.
        let own = &mut paragraphs[2 + 2 * self as usize];
        *own = change(own);
        paragraphs.join("\n\n")
    }
}

fn first_module() -> String {
    let parts = AUTHORS.map(|it| format!("# The {}'s.\n\n{}\n\n", it.name(), it.first_paragraph()));
    format!("{IMPORTS}\n\n{}# The end.\n", parts.concat())
}

fn read_tree(folder: &Sandbox) -> Tree {
    let entries = fs::read_dir(folder.root()).expect("a folder").flatten();
    let names =
        entries.map(|it| it.file_name().display().to_string()).filter(|it| it.ends_with(".py"));
    names.map(|name| (name.clone(), folder.read(&name))).collect()
}

fn without_the_session(now: &Tree) -> Tree {
    let restore = |(name, text): (&String, &String)| match name.split_once('_') {
        Some((author, _)) => (author != "session").then(|| (name.clone(), text.clone())),
        None => {
            let first = Author::Session.first_paragraph();
            Some((name.clone(), Author::Session.rewrite(text, |_| first)))
        }
    };
    now.iter().filter_map(restore).collect()
}

/// The lines that the session has written and that are in the tree.
fn own_lines(now: &Tree) -> BTreeSet<(String, String)> {
    let lines = |tree: &Tree| -> BTreeSet<_> {
        let lines = tree.iter().flat_map(|(name, text)| text.lines().map(move |it| (name, it)));
        lines.map(|(name, line)| (name.clone(), line.to_owned())).collect()
    };
    &lines(now) - &lines(&without_the_session(now))
}

/// Each error's file, line text and code. No line that can have an error occurs twice.
fn batch_errors(tree: &Tree) -> BTreeSet<[String; 3]> {
    let folder = Sandbox::new();
    folder.write("pyproject.toml", "");
    tree.iter().for_each(|(name, text)| drop(folder.write(name, text)));
    let mut ty = Command::new("ty");
    let done = ty.args(["check", "--output-format=concise"]).current_dir(folder.root()).output();
    let done = done.expect("ty runs");
    let error = |line: &str| {
        let (place, rest) = line.split_once(": error[")?;
        let (name, numbers) = place.split_once(':')?;
        let number: usize = numbers.split_once(':')?.0.parse().ok()?;
        Some([name, tree[name].lines().nth(number - 1)?, rest.split_once(']')?.0].map(String::from))
    };
    let errors: BTreeSet<_> =
        String::from_utf8_lossy(&done.stdout).lines().filter_map(error).collect();
    assert_eq!(done.status.success(), errors.is_empty(), "{done:?}");
    errors
}

struct Play {
    seed: u64,
    rng: Rng,
    checkout: Sandbox,
    colleagues_clone: Sandbox,
    steps: Vec<String>,
    activity: Activity,
    own_lines_at_prompt: BTreeSet<(String, String)>,
    neighbour_has_started: bool,
}

impl Play {
    fn new(seed: u64) -> Self {
        let mut play = Self {
            seed,
            rng: Rng::with_seed(seed),
            checkout: sandbox().with_daemon(),
            colleagues_clone: Sandbox::new(),
            steps: Vec::new(),
            activity: Activity::Nothing,
            own_lines_at_prompt: BTreeSet::new(),
            neighbour_has_started: false,
        };
        // The server for TOML would fetch schemas from the network.
        for server in ["pyright", "basedpyright", "taplo"] {
            play.checkout.configure(&format!("servers.{server}.disabled = true"));
        }
        play.checkout.write("pyproject.toml", "");
        (0..MODULES).for_each(|n| drop(play.checkout.write(&format!("m{n}.py"), first_module())));
        // These leave the project with callers, and often with old errors.
        (0..6).for_each(|_| play.edit(Author::User, Means::Unhooked));
        play.checkout.commit();
        assert!(play.checkout.git(&["branch", "theirs"]));
        let origin = play.checkout.root().to_str().expect("UTF-8");
        let clone = ["clone", "--config", "core.autocrlf=false", origin, "."];
        assert!(play.colleagues_clone.git(&clone));
        assert_eq!(play.checkout.run(&["trust"]).code, Some(0));
        play.steps.push("the session starts".into());
        play.fire(Author::Session, "SessionStart", json!({}));
        play.prompt();
        play
    }

    fn turn(&mut self) {
        for _ in 0..self.rng.usize(..6) {
            match self.rng.u8(..14) {
                0..3 => self.edit(Author::Session, Means::EditTool),
                3..5 => self.edit(Author::Session, Means::Shell),
                5 => self.edit(Author::Session, Means::Unhooked),
                6 => self.mend_all(),
                7 => self.commit(),
                8 => self.stash_and_pop(),
                9 => self.visit_their_branch(),
                10..12 => self.take_their_commits(),
                12 => self.neighbours_turn(),
                _ => self.restart_daemon(),
            }
        }
        self.end_turn();
        for _ in 0..self.rng.usize(..3) {
            match self.rng.u8(..5) {
                0..3 => self.edit(Author::User, Means::Unhooked),
                3 => self.neighbours_turn(),
                _ => self.restart_daemon(),
            }
        }
        self.prompt();
    }

    fn prompt(&mut self) {
        self.steps.push("PROMPT".into());
        self.fire(Author::Session, "UserPromptSubmit", json!({"prompt": "Go on."}));
        self.activity = Activity::Nothing;
        self.own_lines_at_prompt = own_lines(&read_tree(&self.checkout));
    }

    /// The property: a turn is held when the session has changed something in it and errors of its
    /// own stand, and not otherwise.
    fn end_turn(&mut self) {
        let now = read_tree(&self.checkout);
        let own = &batch_errors(&now) - &batch_errors(&without_the_session(&now));
        let reply = self.fire(Author::Session, "Stop", json!({"stop_hook_active": false}));
        let is_held = reply["decision"] == "block";
        self.steps.push(format!("STOP, with the session's errors {own:?}: {reply}"));
        let has_changed = own_lines(&now) != self.own_lines_at_prompt;
        match self.activity {
            _ if own.is_empty() => assert_eq!(reply, Value::Null, "the session has no errors"),
            Activity::Nothing => assert!(!is_held, "held in a turn that changed nothing"),
            Activity::Edits if has_changed => assert!(is_held, "let go with errors of its own"),
            // Work that git only moved, or that was undone, may count as a change or not.
            Activity::Edits | Activity::OnlyGit => {}
        }
        if is_held {
            let names_an_error = own.iter().any(|[file, ..]| told(&reply).contains(file));
            assert!(names_an_error, "held for none of its own errors");
            // A held turn goes on until the model stops again.
            let reply = self.fire(Author::Session, "Stop", json!({"stop_hook_active": true}));
            assert_ne!(reply["decision"], "block", "held twice for the same errors: {reply}");
        }
    }

    /// Breaks, mends or harmlessly changes what is the author's.
    fn edit(&mut self, author: Author, means: Means) {
        // Makes each new line unlike any other.
        let n = self.steps.len();
        let callee = if self.rng.bool() { Author::Session } else { AUTHORS[self.rng.usize(..4)] };
        let arguments = ["", "1", "1", "1", "1", "1, 2"][self.rng.usize(..6)];
        let module = self.rng.usize(..MODULES);
        let call = format!("result_{n} = m{module}.by_{}({arguments})", callee.name());
        if self.rng.u8(..8) == 0 {
            let file = format!("{}_{n}.py", author.name());
            return self.write(author, means, &file, &format!("{IMPORTS}\n\n{call}\n"));
        }
        let (file, kind) = (format!("m{}.py", self.rng.usize(..MODULES)), self.rng.u8(..11));
        let text = author.rewrite(&self.folder_of(author).read(&file), |old| match kind {
            0..2 => old.replace("(n: int)", "(n: int, tax: int)"),
            2 => format!("{old}\nunknown_{n}"),
            3 => old.replacen("    return", &format!("    wrong_{n}: str = n\n    return"), 1),
            4..7 => format!("{old}\n{call}"),
            7 => format!("# Note {n}.\n{old}"),
            8 => old.replacen("    return", &format!("    n += {n}\n    return"), 1),
            9 => format!("{old}\nVALUE_{n} = {n}"),
            _ => author.first_paragraph(),
        });
        self.write(author, means, &file, &text);
    }

    /// Takes back every line that the session has written, file by file.
    fn mend_all(&mut self) {
        let now = read_tree(&self.checkout);
        let without = without_the_session(&now);
        for file in now.keys() {
            let text = without.get(file).map_or("", String::as_str);
            self.write(Author::Session, Means::EditTool, file, text);
        }
    }

    fn write(&mut self, author: Author, means: Means, file: &str, text: &str) {
        let path = self.folder_of(author).path(file);
        let old = fs::read_to_string(&path).unwrap_or_default();
        if old == text {
            return;
        }
        let only_in = |a: &str, b: &str| -> Vec<String> {
            let count = |text: &str, line: &str| text.lines().filter(|it| *it == line).count();
            a.lines().filter(|line| count(a, line) > count(b, line)).map(String::from).collect()
        };
        let (removed, added) = (only_in(&old, text), only_in(text, &old));
        self.steps.push(format!("{author:?}, {means:?}, {file}: -{removed:?} +{added:?}"));
        let work = |_: &Sandbox| fs::write(&path, text).expect("a written file");
        match means {
            Means::EditTool => self.call(author, "Edit", json!({"file_path": path}), work),
            Means::Shell => self.call(author, "Bash", json!({"command": "sh codemod.sh"}), work),
            Means::Unhooked => work(&self.checkout),
        }
        if author == Author::Session {
            self.activity = Activity::Edits;
        }
    }

    fn commit(&mut self) {
        self.git("git add -A && git commit --allow-empty -m work");
    }

    fn stash_and_pop(&mut self) {
        if !self.checkout.git(&["diff", "--quiet", "HEAD"]) {
            self.away_and_back("git stash", "git stash pop");
        }
    }

    fn visit_their_branch(&mut self) {
        self.commit();
        self.away_and_back("git switch theirs", "git switch main");
    }

    /// Nobody edits in between, so that the way back has no conflict.
    fn away_and_back(&mut self, away: &str, back: &str) {
        self.git(away);
        if self.rng.bool() {
            // This turn's edits are not in the checkout now.
            self.activity = Activity::OnlyGit;
            self.end_turn();
            self.prompt();
        }
        self.git(back);
    }

    fn take_their_commits(&mut self) {
        for _ in 0..self.rng.usize(1..4) {
            self.edit(Author::Colleague, Means::Unhooked);
            self.colleagues_clone.commit();
        }
        let clone = self.colleagues_clone.root().to_str().expect("UTF-8");
        assert!(self.checkout.git(&["fetch", clone, "main:theirs"]));
        self.commit();
        let command = if self.rng.bool() { "rebase" } else { "merge --no-edit" };
        self.git(&format!("git {command} theirs"));
    }

    /// Runs git commands, joined by `&&`, as one call of the session's shell.
    fn git(&mut self, script: &str) {
        self.steps.push(script.into());
        self.call(Author::Session, "Bash", json!({"command": script}), |checkout| {
            for command in script.split(" && ") {
                let args: Vec<_> = command.split(' ').skip(1).collect();
                assert!(checkout.git(&args), "`{command}` failed");
            }
        });
        if self.activity == Activity::Nothing {
            self.activity = Activity::OnlyGit;
        }
    }

    fn neighbours_turn(&mut self) {
        let neighbour = Author::Neighbour;
        if !std::mem::replace(&mut self.neighbour_has_started, true) {
            self.fire(neighbour, "SessionStart", json!({}));
        }
        self.fire(neighbour, "UserPromptSubmit", json!({"prompt": "Go on."}));
        let means = if self.rng.bool() { Means::EditTool } else { Means::Shell };
        self.edit(neighbour, means);
        if self.fire(neighbour, "Stop", json!({"stop_hook_active": false}))["decision"] == "block" {
            self.fire(neighbour, "Stop", json!({"stop_hook_active": true}));
        }
    }

    /// The next hook starts a new one.
    fn restart_daemon(&mut self) {
        self.steps.push("the daemon stops".into());
        self.checkout.run(&["daemon", "stop"]);
    }

    fn call(&mut self, agent: Author, tool: &str, input: Value, work: impl FnOnce(&Sandbox)) {
        let call = json!({"tool_name": tool, "tool_input": input});
        self.fire(agent, "PreToolUse", call.clone());
        work(&self.checkout);
        if self.rng.u8(..25) == 0 {
            self.steps.push("before that call's second hook:".into());
            self.restart_daemon();
        }
        self.fire(agent, "PostToolUse", call);
    }

    /// Runs a hook, with time enough for a busy machine. Null is no reply.
    fn fire(&self, agent: Author, event: &str, mut fields: Value) -> Value {
        fields["session_id"] = agent.name().into();
        fields["hook_event_name"] = event.into();
        fields["cwd"] = json!(self.checkout.root());
        let patience: &[&str] = if event == "Stop" { &["--timeout", "120"] } else { &[] };
        let args = [&["hook", "claude"], patience].concat();
        let ran = self.checkout.run_with_input(&args, fields.to_string());
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{event}");
        if ran.stdout.is_empty() { Value::Null } else { ran.stdout.parse().expect("JSON") }
    }

    fn folder_of(&self, author: Author) -> &Sandbox {
        if author == Author::Colleague { &self.colleagues_clone } else { &self.checkout }
    }
}

impl Drop for Play {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("WARDEN_FUZZ_SEED={} repeats this:\n{}", self.seed, self.steps.join("\n"));
        }
    }
}

#[test]
fn fuzzed_sessions_are_held_for_their_own_errors_alone() {
    require!("ty");
    let seeds: Vec<u64> = match std::env::var("WARDEN_FUZZ_SEED") {
        Ok(seed) => vec![seed.parse().expect("a number")],
        Err(_) => (0..).take(fuzz_seeds().count().div_ceil(CASES_IN_A_SESSION)).collect(),
    };
    for seed in seeds {
        let mut play = Play::new(seed);
        (0..TURNS).for_each(|_| play.turn());
    }
}
