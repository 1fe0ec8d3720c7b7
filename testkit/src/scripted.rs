//! The test's side of a scripted server: how to start it, and what it saw.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Script, wait_for};

/// One line of a scripted server's log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    /// A server process began, with this id. Its children are logged before it.
    Started(u32),
    /// It started a child with this id.
    Child(u32),
    /// The process with this id got this request or notification.
    Received(u32, Value),
    /// The client gave this response to a request of this method.
    Response(String, Value),
    /// The client broke the protocol.
    Violation(String),
}

/// A stored [`Script`], and the log of every process started from it. It starts nothing itself.
/// Once it is dropped, whatever a failed test left running ends too.
#[derive(Debug)]
pub struct ScriptedServer {
    dir: TempDir,
}

impl ScriptedServer {
    pub(crate) fn new(script: &Script) -> Self {
        let dir = TempDir::with_prefix("scripted-").expect("a scratch folder");
        fs::write(dir.path().join("script.json"), json!(script).to_string()).expect("a script");
        Self { dir }
    }

    /// The server's binary, built on first use unless `WARDEN_TEST_SCRIPTED_SERVER` names it.
    pub fn program(&self) -> &'static Path {
        static PROGRAM: LazyLock<PathBuf> = LazyLock::new(build);
        &PROGRAM
    }

    /// The arguments that make [`Self::program`] follow this script.
    pub fn args(&self) -> Vec<String> {
        vec![self.dir.path().to_string_lossy().into_owned()]
    }

    /// A `[servers.ID]` table that serves `*.fake` files. Further keys can be appended.
    pub fn config(&self, id: &str) -> String {
        let (command, args) = (json!(self.program()), json!(self.args()));
        format!("[servers.{id}]\ncommand = {command}\nargs = {args}\nfile_types = [\".fake\"]\n")
    }

    /// Lets every [`Step::Gate`](crate::Step::Gate) of this name pass, from now on.
    pub fn open_gate(&self, name: &str) {
        fs::write(self.dir.path().join(format!("gate-{name}")), "").expect("a gate file");
    }

    /// The whole log so far.
    pub fn events(&self) -> Vec<Event> {
        let log = fs::read(self.dir.path().join("log.jsonl")).unwrap_or_default();
        // A line can be half written, or cut short by a kill.
        log.split(|byte| *byte == b'\n').filter_map(|l| serde_json::from_slice(l).ok()).collect()
    }

    /// The id of each server process, oldest first.
    pub fn starts(&self) -> Vec<u32> {
        self.select(|event| if let Event::Started(pid) = event { Some(pid) } else { None })
    }

    /// The ids of all server processes and their children.
    pub fn pids(&self) -> Vec<u32> {
        self.select(|event| match event {
            Event::Started(pid) | Event::Child(pid) => Some(pid),
            _ => None,
        })
    }

    /// Every request and notification received, whole and in order.
    pub fn messages(&self) -> Vec<Value> {
        self.select(|event| if let Event::Received(_, it) = event { Some(it) } else { None })
    }

    /// The parameters of each message of `method` so far.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let messages = self.messages().into_iter();
        messages.filter(|it| it["method"] == method).map(|mut it| it["params"].take()).collect()
    }

    /// The client's whole responses to the server's requests of `method` so far.
    pub fn responses(&self, method: &str) -> Vec<Value> {
        self.select(|event| match event {
            Event::Response(asked, response) if asked == method => Some(response),
            _ => None,
        })
    }

    /// Waits for at least `count` messages of `method`, and returns the parameters of all.
    #[track_caller]
    pub fn wait_for(&self, method: &str, count: usize) -> Vec<Value> {
        let what = format!("{count} of {method}");
        wait_for(&what, || Some(self.received(method)).filter(|all| all.len() >= count))
    }

    /// Waits for the client's first response to a request of `method`.
    #[track_caller]
    pub fn wait_for_response(&self, method: &str) -> Value {
        wait_for(&format!("a response to {method}"), || self.responses(method).into_iter().next())
    }

    /// Waits until at least `count` server processes have started, and returns their ids.
    #[track_caller]
    pub fn wait_for_starts(&self, count: usize) -> Vec<u32> {
        wait_for("the server to start", || Some(self.starts()).filter(|all| all.len() >= count))
    }

    /// Each way in which the client broke the protocol.
    pub fn violations(&self) -> Vec<String> {
        self.select(|event| if let Event::Violation(it) = event { Some(it) } else { None })
    }

    /// Fails if the client broke the protocol.
    #[track_caller]
    pub fn assert_no_violations(&self) {
        let violations = self.violations();
        assert!(violations.is_empty(), "the client broke the protocol: {violations:#?}");
    }

    fn select<T>(&self, pick: impl FnMut(Event) -> Option<T>) -> Vec<T> {
        self.events().into_iter().filter_map(pick).collect()
    }
}

/// Cargo builds a package's binaries only for that package's own tests.
fn build() -> PathBuf {
    if let Some(built) = std::env::var_os("WARDEN_TEST_SCRIPTED_SERVER") {
        return built.into();
    }
    let output = crate::cargo()
        .args(["build", "--offline", "--workspace", "--bin", "scripted-server"])
        .arg("--message-format=json-render-diagnostics")
        .output()
        .expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .find_map(|message| Some(message.ok()?["executable"].as_str()?.into()))
        .expect("cargo names the binary")
}
