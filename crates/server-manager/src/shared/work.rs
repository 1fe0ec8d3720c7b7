//! What a server says it is working on.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;
use tokio::time::Instant;

use super::Tick;

const MAX_TRACKED: usize = 256;

#[derive(Debug)]
struct Task {
    token: String,
    title: String,
    began: Tick,
}

impl Task {
    fn is_named(&self, name: &str) -> bool {
        self.title.contains(name) || self.token.contains(name)
    }
}

/// rust-analyzer's `experimental/serverStatus`.
#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub(crate) quiescent: bool,
    pub(crate) health: String,
    pub(crate) message: String,
}

#[derive(Debug, Default)]
pub(crate) struct Work {
    active: HashMap<String, Task>,
    ended: VecDeque<Task>,
    /// Token and text of a progress that is no work: gopls keeps one open to show an error.
    failure: Option<(String, String)>,
    /// Whether any progress was ever announced.
    pub(crate) announced: bool,
    pub(crate) last_end: Option<Instant>,
    pub(crate) status: Option<Status>,
    /// When it last ceased to be quiescent, or 0.
    pub(crate) reloaded: Tick,
    /// When it last reported that Cargo has compiled a build script, or 0.
    pub(crate) built_script: Tick,
    /// Whether it has logged the catalog's `ready_message`.
    pub(crate) said_ready: bool,
}

impl Work {
    /// Takes a `$/progress`, and returns the stage that it tells of.
    pub(crate) fn progress(&mut self, params: &Value, tick: Tick) -> Option<crate::Stage> {
        let (token, value) = (short(&params["token"].to_string()), &params["value"]);
        let text = |key: &str| value[key].as_str().unwrap_or_default();
        match value["kind"].as_str()? {
            "begin" if text("title").starts_with("Error") => {
                let words = format!("{}: {}", text("title"), text("message"));
                self.failure = Some((token.clone(), words.chars().take(1000).collect()));
            }
            "end" if self.failure.take_if(|(failed, _)| *failed == token).is_some() => {}
            "begin" if self.active.len() < MAX_TRACKED => {
                self.announced = true;
                let title =
                    short(value["title"].as_str().filter(|it| !it.is_empty()).unwrap_or("working"));
                self.active
                    .insert(token.clone(), Task { token: token.clone(), title, began: tick });
            }
            "report" if text("message").ends_with("(custom-build)") => self.built_script = tick,
            "end" => {
                self.last_end = Some(Instant::now());
                self.ended.truncate(MAX_TRACKED);
                self.ended.push_front(self.active.remove(&token)?);
            }
            _ => {}
        }
        let percent = value["percentage"].as_u64().map(|it| it.min(100) as u8);
        Some(crate::Stage::Working { title: self.active.get(&token)?.title.clone(), percent })
    }

    pub(crate) fn set_status(&mut self, params: &Value, tick: Tick) {
        // Cargo's own log comes before the reason why it failed.
        let is_log =
            |line: &&str| [" INFO ", " Compiling ", "note: "].iter().any(|it| line.contains(it));
        let text = |key: &str| {
            let lines = params[key].as_str().unwrap_or_default().split_inclusive('\n');
            lines.filter(|it| !is_log(it)).flat_map(str::chars).take(1000).collect()
        };
        let quiescent = params["quiescent"] == true;
        if self.is_quiescent() && !quiescent {
            self.reloaded = tick;
        }
        self.status = Some(Status { quiescent, health: text("health"), message: text("message") });
    }

    /// What keeps the server from loading the project.
    pub(crate) fn failure(&self) -> Option<&str> {
        self.failure.as_ref().map(|(_, text)| text.as_str())
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.active.is_empty()
    }

    /// Whether it says in any way that it is at work.
    pub(crate) fn is_under_way(&self) -> bool {
        !self.is_idle() || self.status.as_ref().is_some_and(|status| !status.quiescent)
    }

    pub(crate) fn is_quiescent(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.quiescent)
    }

    pub(crate) fn is_reloading(&self) -> bool {
        self.reloaded > 0 && !self.is_quiescent()
    }

    pub(crate) fn is_running(&self, name: &str) -> bool {
        self.active.values().any(|task| task.is_named(name))
    }

    /// Whether a task of this name began after `tick`.
    pub(crate) fn began_since(&self, name: &str, tick: Tick) -> bool {
        self.active.values().chain(&self.ended).any(|task| task.began > tick && task.is_named(name))
    }

    /// Whether a task of this name began after `tick` and has ended.
    pub(crate) fn ran_since(&self, name: &str, tick: Tick) -> bool {
        self.ended.iter().any(|task| task.began > tick && task.is_named(name))
    }

    /// The title of something under way.
    pub(crate) fn current(&self) -> Option<&str> {
        self.active.values().min_by_key(|task| task.began).map(|task| task.title.as_str())
    }
}

fn short(text: &str) -> String {
    text.chars().take(120).collect()
}
