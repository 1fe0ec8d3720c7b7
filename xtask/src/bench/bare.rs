//! The least that a client can do: it starts the server as we would, and passes requests on. It
//! watches no files, and its clock stops when an answer's bytes have come.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use warden_catalog::Readiness;
use warden_lsp_proto::path_to_uri;

use super::stage::Twin;
use super::subject::Lines;

const PATIENCE: Duration = Duration::from_secs(300);
const CONTENT_MODIFIED: i64 = -32801;

type Input = Arc<Mutex<ChildStdin>>;

pub(super) struct Bare<'a> {
    twin: &'a Twin,
    process: Child,
    input: Input,
    messages: mpsc::Receiver<(Instant, Value)>,
    last_id: u64,
    open: HashSet<String>,
    signs: Signs,
}

/// What a server has said of its readiness.
#[derive(Default)]
struct Signs {
    published: bool,
    listed: bool,
    quiescent: bool,
    running: HashSet<String>,
}

impl<'a> Bare<'a> {
    /// Starts the server, opens a file, and waits for the signal that the catalog names.
    pub(super) fn start(twin: &'a Twin, file: &str) -> Result<Self> {
        let launch = &twin.launch;
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).current_dir(&twin.root).envs(launch.environment.iter());
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let (input, (sender, messages)) = (Arc::new(Mutex::new(input)), mpsc::channel());
        let (replies, settings) = (Arc::clone(&input), launch.settings.clone());
        std::thread::spawn(move || listen(output, &replies, &settings, &sender));
        let (open, signs) = Default::default();
        let mut bare = Self { twin, process, input, messages, last_id: 0, open, signs };

        let (root, dynamic) = (path_to_uri(&twin.root), json!({"dynamicRegistration": true}));
        let hello = json!({
            "processId": std::process::id(),
            "rootUri": root,
            "workspaceFolders": [{"uri": root, "name": "twin"}],
            "initializationOptions": launch.initialization_options,
            "capabilities": {
                "window": {"workDoneProgress": true},
                "experimental": {"serverStatusNotification": true},
                "workspace": {
                    "configuration": true,
                    "workspaceFolders": true,
                    "didChangeWatchedFiles": dynamic,
                },
                "textDocument": {"diagnostic": dynamic, "publishDiagnostics": {}},
            },
        });
        bare.request("initialize", hello)?;
        bare.notify("initialized", json!({}))?;
        if !launch.settings.is_null() {
            bare.notify("workspace/didChangeConfiguration", json!({"settings": launch.settings}))?;
        }
        bare.open(file)?;
        match launch.behaviour.readiness {
            Readiness::Listed => bare.wait_until(|signs| signs.listed)?,
            Readiness::Quiescent => bare.wait_until(|signs| signs.quiescent)?,
            Readiness::Synced => {
                bare.wait_until(|signs| signs.published && signs.running.is_empty())?;
                bare.request("sync", Value::Null)?;
            }
            _ => {}
        }
        Ok(bare)
    }

    pub(super) fn references(&mut self, file: &str, at: [usize; 2]) -> Result<(Lines, Duration)> {
        let params = json!({
            "textDocument": self.open(file)?,
            "position": {"line": at[0] - 1, "character": at[1] - 1},
            "context": {"includeDeclaration": true},
        });
        loop {
            let (reply, time) = self.request("textDocument/references", params.clone())?;
            if reply["error"]["code"] != CONTENT_MODIFIED {
                ensure!(reply["error"].is_null(), "the bare client got {}", reply["error"]);
                return Ok((self.twin.lines(&reply["result"], 0), time));
            }
        }
    }

    fn open(&mut self, file: &str) -> Result<Value> {
        let path = self.twin.root.join(file);
        let uri = path_to_uri(&path);
        if self.open.insert(file.to_owned()) {
            let (language, text) =
                (self.twin.launch.languages.id_of(&path), std::fs::read_to_string(&path)?);
            let item = json!({"uri": uri, "languageId": language, "version": 1, "text": text});
            self.notify("textDocument/didOpen", json!({"textDocument": item}))?;
        }
        Ok(json!({"uri": uri}))
    }

    fn notify(&self, method: &str, params: Value) -> Result<Instant> {
        send(&self.input, &json!({"jsonrpc": "2.0", "method": method, "params": params}))
    }

    fn request(&mut self, method: &str, params: Value) -> Result<(Value, Duration)> {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        let sent = send(&self.input, &request)?;
        loop {
            let (arrived, message) = self.receive()?;
            if message["id"] == self.last_id {
                return Ok((message, arrived - sent));
            }
        }
    }

    fn wait_until(&mut self, ready: impl Fn(&Signs) -> bool) -> Result<()> {
        while !ready(&self.signs) {
            self.receive()?;
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<(Instant, Value)> {
        let (arrived, message) = self.messages.recv_timeout(PATIENCE).context("the bare client")?;
        let (params, signs) = (&message["params"], &mut self.signs);
        let awaited = self.twin.launch.behaviour.ready_message.as_deref().unwrap_or_default();
        match (message["method"].as_str().unwrap_or_default(), params["value"]["kind"].as_str()) {
            ("textDocument/publishDiagnostics", _) => signs.published = true,
            ("experimental/serverStatus", _) => signs.quiescent = params["quiescent"] == true,
            ("window/logMessage", _) => signs.listed |= params.to_string().contains(awaited),
            ("$/progress", Some("begin")) => _ = signs.running.insert(params["token"].to_string()),
            ("$/progress", Some("end")) => _ = signs.running.remove(&params["token"].to_string()),
            _ => {}
        }
        Ok((arrived, message))
    }
}

impl Drop for Bare<'_> {
    fn drop(&mut self) {
        // Asked this way, a server takes its own children with it.
        let _ = self.request("shutdown", Value::Null);
        let _ = self.notify("exit", Value::Null);
        while self.messages.recv_timeout(Duration::from_secs(2)).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Returns when the writing began.
fn send(input: &Input, message: &Value) -> Result<Instant> {
    let mut message = message.clone();
    message.as_object_mut().and_then(|it| it.get("params")?.is_null().then(|| it.remove("params")));
    let body = message.to_string();
    let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let sent = Instant::now();
    input.lock().unwrap_or_else(PoisonError::into_inner).write_all(frame.as_bytes())?;
    Ok(sent)
}

/// Answers the server's requests, and passes on all else that it sends.
fn listen(
    output: ChildStdout,
    input: &Input,
    settings: &Value,
    messages: &mpsc::Sender<(Instant, Value)>,
) -> Result<()> {
    let mut output = BufReader::new(output);
    loop {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            ensure!(output.read_line(&mut header)? > 0, "the server has ended");
        }
        let length = header.lines().find_map(|line| line.strip_prefix("Content-Length: "));
        let mut body = vec![0; length.context("no length")?.parse()?];
        output.read_exact(&mut body)?;
        let (arrived, message) = (Instant::now(), serde_json::from_slice::<Value>(&body)?);
        if message["id"].is_null() || message["method"].is_null() {
            messages.send((arrived, message))?;
            continue;
        }
        let setting = |item: &Value| {
            let section = item["section"].as_str().unwrap_or_default();
            section.split_terminator('.').fold(settings, |value, part| &value[part])
        };
        let items = message["params"]["items"].as_array();
        let result: Option<Vec<_>> = items.map(|items| items.iter().map(setting).collect());
        send(input, &json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))?;
    }
}
