//! What a scripted server does.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::ScriptedServer;

/// Describes a server for a toy language, kept in `*.fake` files:
///
/// - A line containing `BAD` is an error (code `bad`), and one containing `WARN` a warning.
/// - `def NAME` declares a name. `use NAME` is an error (code `undefined`) unless some file under
///   the root declares it; an open document counts instead of its file.
///
/// Left alone it behaves well. It pushes versioned diagnostics for every open document after each
/// change, and answers definition, references, rename and both symbol requests. A hover answers
/// `LINE:CHARACTER word=WORD version=VERSION`, then a newline and the text that the server holds.
/// Any other request gets `null`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Script {
    /// Replaces top-level server capabilities; `null` removes one.
    pub capabilities: Map<String, Value>,
    /// How columns count. Announced unless it is the default.
    pub encoding: Encoding,
    /// How diagnostics are pushed, if they are.
    pub push: Option<Push>,
    /// How diagnostics are pulled, if they can be.
    pub pull: Option<Pull>,
    /// Departures from good behaviour.
    pub rules: Vec<Rule>,
    /// Processes to start and never stop.
    pub children: Vec<Child>,
    /// Outlives SIGTERM, `exit` and the end of its input.
    pub stubborn: bool,
    /// A seed, and the share of requests that meet a random fault.
    pub chaos: Option<(u64, f64)>,
}

impl Script {
    /// A method name for rules that run when the process starts, before it reads anything.
    pub const START: &str = "$start";

    /// A well-behaved server that pushes diagnostics.
    pub fn new() -> Self {
        Self::silent().push(Push::default())
    }

    /// A server that neither pushes diagnostics nor offers to pull them.
    pub fn silent() -> Self {
        Self::default()
    }

    /// Sets one top-level capability; `Value::Null` removes it.
    pub fn capability(mut self, name: &str, value: Value) -> Self {
        self.capabilities.insert(name.into(), value);
        self
    }

    /// Chooses the position encoding.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Pushes diagnostics this way.
    pub fn push(self, push: Push) -> Self {
        Self { push: Some(push), ..self }
    }

    /// Offers pull diagnostics. Start from [`Script::silent`] for a server that only does that.
    pub fn pull(self, pull: Pull) -> Self {
        Self { pull: Some(pull), ..self }
    }

    /// Runs `steps` for every message of `method`. The first rule that fits a message wins.
    pub fn on(self, method: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        self.rule(method, "", false, steps)
    }

    /// Runs `steps` for one message, counted across restarts. Several of these make a sequence.
    pub fn once(self, method: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        self.rule(method, "", true, steps)
    }

    /// Runs `steps` for every message whose parameters, as compact JSON, contain `text`.
    pub fn when(self, method: &str, text: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        self.rule(method, text, false, steps)
    }

    /// Answers every request of `method` with `result`.
    pub fn reply(self, method: &str, result: Value) -> Self {
        self.on(method, [Step::Reply(result)])
    }

    /// Reports indexing progress from `initialized` until `until` (a sleep or a gate) is over.
    /// Meanwhile references, rename and workspace symbols see only open documents.
    pub fn indexing(self, until: Step) -> Self {
        self.on("initialized", [Step::BeginIndexing, until, Step::EndIndexing])
    }

    /// Starts a child process, and leaves it running.
    pub fn child(mut self, child: Child) -> Self {
        self.children.push(child);
        self
    }

    /// Outlives SIGTERM, `exit` and the end of its input.
    pub fn stubborn(self) -> Self {
        Self { stubborn: true, ..self }
    }

    /// Meets `share` (0 to 1) of the requests with a random fault. It never gives a wrong answer.
    pub fn chaos(self, seed: u64, share: f64) -> Self {
        Self { chaos: Some((seed, share)), ..self }
    }

    /// Stores the script where a server process can load it.
    pub fn build(self) -> ScriptedServer {
        ScriptedServer::new(&self)
    }

    fn rule(
        mut self,
        method: &str,
        containing: &str,
        once: bool,
        steps: impl IntoIterator<Item = Step>,
    ) -> Self {
        let steps = steps.into_iter().collect();
        self.rules.push(Rule { method: method.into(), containing: containing.into(), once, steps });
        self
    }
}

/// Steps to take on a message. They run beside the reader, so later messages are still served. A
/// request that they neither answer nor hang gets its usual answer after them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// The message's method, or [`Script::START`].
    pub method: String,
    /// Text that its parameters must contain.
    pub containing: String,
    /// Whether the rule is spent after one use.
    pub once: bool,
    /// What to do.
    pub steps: Vec<Step>,
}

/// One thing that a server does. In JSON keys and strings, `$ROOT` becomes the root's URI (with no
/// final slash) and `$URI` that of the message's document; `"$VERSION"` becomes its version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    /// Answers with this result.
    Reply(Value),
    /// Answers with this error code and message.
    Error(i64, String),
    /// Gives the usual answer now, ahead of the remaining steps.
    Answer,
    /// Never answers.
    Hang,
    /// Sends a notification: method and parameters.
    Notify(String, Value),
    /// Sends a request and waits for the response: id (`null` picks one), method and parameters.
    Request(Value, String, Value),
    /// Pauses for this many milliseconds.
    Sleep(u64),
    /// Pauses until the test calls [`ScriptedServer::open_gate`] with this name.
    Gate(String),
    /// Takes this many megabytes more, for good.
    Grow(usize),
    /// Begins the indexing progress.
    BeginIndexing,
    /// Ends it.
    EndIndexing,
    /// Writes this to stderr and exits with this status.
    Crash(String, i32),
    /// Reads nothing after the message that set off the rule.
    StopReading,
    /// Writes these bytes to stdout, outside any frame.
    Stdout(Vec<u8>),
    /// Writes these bytes to stderr, this many times.
    Stderr(Vec<u8>, usize),
    /// Sends this many log messages of this many bytes.
    FloodLog(usize, usize),
    /// Publishes this many errors of this many bytes for the message's document.
    FloodDiagnostics(usize, usize),
}

impl Step {
    /// Answers with an error.
    pub fn error(code: i64, message: &str) -> Self {
        Self::Error(code, message.into())
    }

    /// Answers that the request should be tried again.
    pub fn content_modified() -> Self {
        Self::error(-32801, "content modified")
    }

    /// Sends a notification.
    pub fn notify(method: &str, params: Value) -> Self {
        Self::Notify(method.into(), params)
    }

    /// Sends a request, and waits for the response. See [`ScriptedServer::wait_for_response`].
    pub fn request(method: &str, params: Value) -> Self {
        Self::Request(Value::Null, method.into(), params)
    }

    /// Asks the client to apply a `WorkspaceEdit`.
    pub fn apply_edit(edit: Value) -> Self {
        Self::request("workspace/applyEdit", json!({"edit": edit}))
    }

    /// Registers a capability.
    pub fn register(id: &str, method: &str, options: Value) -> Self {
        let registration = json!({"id": id, "method": method, "registerOptions": options});
        Self::request("client/registerCapability", json!({"registrations": [registration]}))
    }

    /// Withdraws a registration. The misspelt key is the protocol's.
    pub fn unregister(id: &str, method: &str) -> Self {
        let params = json!({"unregisterations": [{"id": id, "method": method}]});
        Self::request("client/unregisterCapability", params)
    }

    /// Registers, under the id `watch`, for changes to files that match `glob`.
    pub fn watch(glob: &str) -> Self {
        let options = json!({"watchers": [{"globPattern": glob}]});
        Self::register("watch", "workspace/didChangeWatchedFiles", options)
    }

    /// Pauses until the test opens the gate.
    pub fn gate(name: &str) -> Self {
        Self::Gate(name.into())
    }

    /// Writes a line to stderr and exits with status 1.
    pub fn crash(stderr: &str) -> Self {
        Self::Crash(stderr.into(), 1)
    }

    /// Prints a line that is no header, as some servers do when they start.
    pub fn banner() -> Self {
        Self::Stdout("Démarrage du serveur…\n".into())
    }

    /// Writes 2 MB to stderr, far more than a pipe holds, and not as UTF-8.
    pub fn noise() -> Self {
        Self::Stderr(b"trace \xfe\n".to_vec(), 250_000)
    }

    /// Sends a frame that holds no JSON.
    pub fn garbage() -> Self {
        Self::Stdout(b"Content-Length: 7\r\n\r\n{\"id\xff\0:".to_vec())
    }

    /// Announces a frame of a terabyte.
    pub fn oversized_frame() -> Self {
        Self::Stdout(b"Content-Length: 1000000000000\r\n\r\n".to_vec())
    }
}

/// The unit of columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Encoding {
    /// Bytes.
    #[serde(rename = "utf-8")]
    Utf8,
    /// UTF-16 code units.
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    /// Code points.
    #[serde(rename = "utf-32")]
    Utf32,
}

/// How diagnostics are pushed. The default is at once, with the version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Push {
    /// Leaves the document's version out.
    pub unversioned: bool,
    /// A misleading report that comes first.
    pub decoy: Option<Decoy>,
    /// Milliseconds before the real report.
    pub delay_ms: u64,
    /// Spells the URI in another way than the client did: brackets raw, the last letter escaped.
    pub respell_uri: bool,
}

/// An empty report ahead of the real one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Decoy {
    /// It has no version.
    Empty,
    /// It has the version before the current one.
    OldVersion,
}

/// How pull diagnostics are offered. Either way a document that is not open reads as clean, and a
/// report that equals the client's `previousResultId` is `unchanged`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pull {
    /// Among the capabilities.
    Static,
    /// Registered twice after `initialized`, after which the older registration is withdrawn.
    Dynamic,
}

/// A process that a server leaves running. The two flags work on Unix only.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Child {
    /// Leaves the server's session and process group.
    pub setsid: bool,
    /// Ignores SIGTERM.
    pub ignore_sigterm: bool,
}
