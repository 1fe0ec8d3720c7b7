//! A blocking MCP client.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Longer than the longest timeout that a tool call can ask for.
const REPLY_DEADLINE: Duration = Duration::from_secs(330);

/// A session with `lsp-warden mcp --structured`. Dropping it ends the process.
#[derive(Debug)]
pub struct Mcp {
    process: Child,
    lines: mpsc::Receiver<(Instant, String)>,
    last_id: u64,
    sent: HashMap<u64, Instant>,
    replies: HashMap<u64, (Instant, Value)>,
    /// The answer to `roots/list`, for a client that has roots.
    roots: Option<Value>,
    /// The result of `initialize`.
    pub greeting: Value,
    /// The notifications that arrived while replies were awaited.
    pub notifications: Vec<Value>,
    /// How long the last awaited reply took, from its request to its arrival.
    pub elapsed: Duration,
}

impl Mcp {
    /// Starts a session. `binary` is `lsp-warden` with its folder and environment, and no arguments.
    #[track_caller]
    pub fn start(mut binary: Command) -> Self {
        binary.args(["mcp", "--structured"]);
        Self::spawn(binary)
    }

    /// Starts a session as an editor that has these folders open. It names them while it awaits a reply.
    #[track_caller]
    pub fn start_with_roots(mut binary: Command, folders: &[&Path]) -> Self {
        binary.args(["mcp", "--structured"]);
        Self::connect(binary, Some(roots(folders)))
    }

    /// Opens other folders, and tells the server.
    pub fn set_roots(&mut self, folders: &[&Path]) {
        self.roots = Some(roots(folders));
        self.notify("notifications/roots/list_changed", json!({}));
    }

    /// Starts a session with any MCP server.
    #[track_caller]
    pub fn spawn(server: Command) -> Self {
        Self::connect(server, None)
    }

    #[track_caller]
    fn connect(mut server: Command, roots: Option<Value>) -> Self {
        let capabilities = if roots.is_some() { json!({"roots": {}}) } else { json!({}) };
        server.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = server.spawn().expect("the binary starts");
        let output = BufReader::new(process.stdout.take().expect("a pipe"));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|l| sender.send((Instant::now(), l)))
        });
        let mut mcp = Self {
            process,
            lines,
            last_id: 0,
            sent: HashMap::new(),
            replies: HashMap::new(),
            roots,
            greeting: Value::Null,
            notifications: Vec::new(),
            elapsed: Duration::ZERO,
        };
        let client = json!({"name": "testkit", "version": "0"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities,
            "clientInfo": client});
        mcp.greeting = mcp.request("initialize", hello);
        mcp.notify("notifications/initialized", json!({}));
        mcp
    }

    /// Calls the `lsp` tool, and returns `{success, text, details}`.
    #[track_caller]
    pub fn lsp(&mut self, arguments: Value) -> Value {
        self.call("lsp", arguments)
    }

    /// Calls any tool, and returns `{success, text, details}`.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin(tool, arguments);
        self.finish(id)
    }

    /// Starts a tool call without waiting. Its id is also its progress token.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        let meta = json!({"progressToken": self.last_id + 1});
        self.send("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta}))
    }

    /// Waits for a call that [`Mcp::begin`] started. Calls can be finished in any order.
    #[track_caller]
    pub fn finish(&mut self, id: u64) -> Value {
        self.result(id)["structuredContent"].take()
    }

    /// Tells the server to drop a request.
    pub fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    /// Makes a request that must succeed, and returns its result.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        self.sent.insert(id, Instant::now());
        self.write(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        id
    }

    /// Sends a notification.
    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Waits for the whole response to a request, which may hold an error.
    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        let sent = self.sent.remove(&id).expect("a request that is still open");
        loop {
            if let Some((arrived, reply)) = self.replies.remove(&id) {
                self.elapsed = arrived - sent;
                return reply;
            }
            let next = self.lines.recv_timeout(REPLY_DEADLINE.saturating_sub(sent.elapsed()));
            let (arrived, line) = next.unwrap_or_else(|why| panic!("no reply to {id}: {why}"));
            let message: Value = serde_json::from_str(&line)
                .unwrap_or_else(|_| panic!("not JSON on stdout: {line}"));
            match message["id"].as_u64().filter(|_| message.get("method").is_none()) {
                Some(id) => drop(self.replies.insert(id, (arrived, message))),
                None if message["method"] == "roots/list" => {
                    self.write(
                        &json!({"jsonrpc": "2.0", "id": message["id"], "result": self.roots}),
                    );
                }
                None => self.notifications.push(message),
            }
        }
    }

    /// The id of the `lsp-warden` process.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Kills the process, giving it no chance to clean up.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Closes its input, as a host does at the end, and waits for it to exit.
    #[track_caller]
    pub fn close(mut self) -> ExitStatus {
        self.process.stdin.take();
        crate::wait_for("the MCP server to exit", || self.process.try_wait().ok()?)
    }

    #[track_caller]
    fn result(&mut self, id: u64) -> Value {
        let mut response = self.response(id);
        assert!(response.get("result").is_some(), "the request failed: {response}");
        response["result"].take()
    }

    fn write(&mut self, message: &Value) {
        let input = self.process.stdin.as_mut().expect("an open session");
        input.write_all(format!("{message}\n").as_bytes()).expect("the MCP server reads");
    }
}

fn roots(folders: &[&Path]) -> Value {
    let root = |folder: &&Path| {
        let path = folder.to_string_lossy().replace('\\', "/").replace(' ', "%20");
        json!({"uri": format!("file:///{}", path.trim_start_matches('/'))})
    };
    json!({"roots": Vec::from_iter(folders.iter().map(root))})
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.process.stdin.take();
        // Its output closes when it exits.
        let deadline = Instant::now() + Duration::from_secs(10);
        while self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok() {}
        self.kill();
    }
}
