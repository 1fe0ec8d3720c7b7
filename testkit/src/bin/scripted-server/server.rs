//! The server's state, and what it does with each message.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, mpsc};

use serde_json::{Value, json};
use warden_testkit::{Event, Pull, Script, Step};

use crate::diagnostics::{self, Report};
use crate::documents::Documents;
use crate::{chaos, processes, steps, wire};

pub(crate) struct Server {
    pub(crate) script: Script,
    pub(crate) dir: PathBuf,
    log: File,
    state: Mutex<State>,
    reports: mpsc::Sender<Vec<Report>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) documents: Documents,
    pub(crate) indexing: bool,
    phase: Phase,
    last_id: u64,
    /// Our unanswered requests by id: the method, and who waits.
    asked: HashMap<String, (String, mpsc::Sender<()>)>,
    dice: Option<fastrand::Rng>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Phase {
    #[default]
    New,
    Initializing,
    Running,
    ShutDown,
}

impl Server {
    pub(crate) fn start(script: Script, dir: PathBuf) -> &'static Self {
        let log = File::options().create(true).append(true).open(dir.join("log.jsonl"));
        let reports = diagnostics::publisher(script.push.clone().unwrap_or_default());
        let server =
            Self { script, dir, log: log.expect("a log"), state: Mutex::default(), reports };
        if let Some((seed, _)) = server.script.chaos {
            // A restarted server must not replay the faults that ended the last one.
            let life = (0..1_000_000).find(|n| server.claim(&format!("life-{n}"))).unwrap_or(0);
            server.state().dice = Some(fastrand::Rng::with_seed(seed ^ (life << 32)));
        }
        Box::leak(Box::new(server))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panicked")
    }

    pub(crate) fn log(&self, event: &Event) {
        // One write, so that the lines of several processes do not mix.
        let _ = (&self.log).write_all(format!("\n{}\n", json!(event)).as_bytes());
    }

    pub(crate) fn violation(&self, what: String) {
        self.log(&Event::Violation(what));
    }

    /// Sends a request, and waits for the response.
    pub(crate) fn ask(&self, id: &Value, method: &str, params: Value) {
        let (answered, answer) = mpsc::channel();
        let mut state = self.state();
        state.last_id += 1;
        let id = if id.is_null() { state.last_id.into() } else { id.clone() };
        state.asked.insert(id.to_string(), (method.into(), answered));
        drop(state);
        wire::send(json!({"id": id, "method": method, "params": params}));
        let _ = answer.recv();
    }

    pub(crate) fn receive(&'static self, message: Value) {
        let Some(method) = message["method"].as_str() else {
            return self.receive_response(message);
        };
        self.advance(method, &message);
        let synced = self.state().documents.sync(method, &message["params"], self.script.encoding);
        let changed = synced.unwrap_or_else(|violation| {
            self.violation(violation);
            false
        });
        self.log(&Event::Received(std::process::id(), message.clone()));
        if changed && self.script.push.is_some() {
            let reports = diagnostics::reports(&self.state().documents, self.script.encoding);
            let _ = self.reports.send(reports);
        }
        if method == "initialized" && self.script.pull == Some(Pull::Dynamic) {
            std::thread::spawn(|| steps::run(self, &Value::Null, &diagnostics::registrations()));
        }

        let steps = self.steps_for(&message);
        if steps.is_empty() {
            if method == "exit" && !self.script.stubborn {
                std::process::exit(0);
            }
            return steps::run(self, &message, &[]);
        }
        // Set here, so that the very next request already meets it.
        self.state().indexing |= matches!(steps[0], Step::BeginIndexing);
        let deaf = steps::stop_reading(&steps);
        std::thread::spawn(move || steps::run(self, &message, &steps));
        if deaf {
            processes::linger(&self.dir);
        }
    }

    pub(crate) fn steps_for(&self, message: &Value) -> Vec<Step> {
        let rule = self.script.rules.iter().enumerate().find(|(index, rule)| {
            message["method"] == rule.method
                && message["params"].to_string().contains(&rule.containing)
                && (!rule.once || self.claim(&format!("spent-{index}")))
        });
        if let Some((_, rule)) = rule {
            return rule.steps.clone();
        }
        let mut state = self.state();
        let open_to_faults = matches!(state.phase, Phase::Running) && message.get("id").is_some();
        match (&mut state.dice, self.script.chaos) {
            (Some(dice), Some((_, share))) if open_to_faults => chaos::roll(dice, share),
            _ => Vec::new(),
        }
    }

    /// True for the first of all this script's processes to ask.
    fn claim(&self, name: &str) -> bool {
        File::create_new(self.dir.join(name)).is_ok()
    }

    fn receive_response(&self, response: Value) {
        if response.get("result").is_some() == response.get("error").is_some() {
            self.violation(format!("a response needs a result or an error: {response}"));
        }
        let asked = self.state().asked.remove(&response["id"].to_string());
        match asked {
            Some((method, answered)) => {
                self.log(&Event::Response(method, response));
                let _ = answered.send(());
            }
            None => self.violation(format!("a response to no request: {response}")),
        }
    }

    fn advance(&self, method: &str, message: &Value) {
        if matches!(method, "shutdown" | "exit") && message.get("params").is_some() {
            self.violation(format!("{method} has params"));
        }
        let mut state = self.state();
        state.phase = match (state.phase, method) {
            (Phase::New, "initialize") => Phase::Initializing,
            (Phase::Initializing, "initialized") => Phase::Running,
            (Phase::Running, "shutdown") => Phase::ShutDown,
            (phase, "exit" | "$/cancelRequest") => phase,
            (Phase::Running, _) if !matches!(method, "initialize" | "initialized") => {
                Phase::Running
            }
            (phase, _) => {
                self.violation(format!("{method} while the server is {phase:?}"));
                phase
            }
        };
    }
}
