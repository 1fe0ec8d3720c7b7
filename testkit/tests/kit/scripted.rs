//! The scripted server, under a bare client.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use warden_testkit::{Decoy, Encoding, Pull, Push, Script, ScriptedServer, Step};

const URI: &str = "file:///nowhere/a.fake";

struct Client {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn start(server: &ScriptedServer) -> Self {
        let mut command = Command::new(server.program());
        command.args(server.args()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn().expect("the server starts");
        let output = BufReader::new(process.stdout.take().expect("a pipe"));
        let mut client = Self { process, output };
        client.ask("initialize", json!({"rootUri": "file:///nowhere/"}));
        client.send(json!({"method": "initialized", "params": {}}));
        client
    }

    fn send(&mut self, message: Value) {
        let (body, input) = (message.to_string(), self.process.stdin.as_mut().expect("a pipe"));
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).expect("the server reads");
    }

    /// `null` once the server has ended.
    fn next(&mut self) -> Value {
        let header: Vec<_> = (&mut self.output).lines().take(2).map_while(Result::ok).collect();
        let Some(length) = header.first() else { return Value::Null };
        let length = length["Content-Length: ".len()..].parse().expect("a length");
        serde_json::from_reader((&mut self.output).take(length)).expect("JSON")
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 1, "method": method, "params": params}));
        self.next()
    }

    fn open(&mut self, text: &str) {
        let params = json!({"textDocument": {"uri": URI, "version": 3, "text": text}});
        self.send(json!({"method": "textDocument/didOpen", "params": params}));
    }

    fn hover(&mut self, character: u32) -> Value {
        let position = json!({"line": 0, "character": character});
        self.ask("textDocument/hover", json!({"textDocument": {"uri": URI}, "position": position}))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn hover_echoes_the_word_in_the_chosen_encoding() {
    for (encoding, at) in [(Encoding::Utf8, 9), (Encoding::Utf16, 5), (Encoding::Utf32, 3)] {
        let server = Script::silent().encoding(encoding).build();
        let mut client = Client::start(&server);
        client.open("📦📦 a b c");
        let echo = format!("0:{at} word=a version=3\n📦📦 a b c");
        assert_eq!(client.hover(at)["result"]["contents"]["value"], echo);
        server.assert_no_violations();
    }
}

#[test]
fn a_decoy_precedes_the_real_report() {
    let server = Script::new().push(Push { decoy: Some(Decoy::OldVersion), ..Push::default() });
    let server = server.build();
    let mut client = Client::start(&server);
    client.open("def a\nuse a\nuse b\nBAD\n");
    assert_eq!(client.next()["params"], json!({"uri": URI, "version": 2, "diagnostics": []}));
    let real = client.next()["params"].take();
    let messages: Vec<_> =
        real["diagnostics"].as_array().unwrap().iter().map(|it| &it["message"]).collect();
    assert_eq!(messages, ["found BAD", "b is not defined"]);
}

#[test]
fn a_repeated_pull_is_unchanged() {
    let server = Script::silent().pull(Pull::Static).build();
    let mut client = Client::start(&server);
    client.open("BAD");
    let mut params = json!({"textDocument": {"uri": URI}});
    let first = client.ask("textDocument/diagnostic", params.clone())["result"].take();
    assert_eq!(first["items"][0]["code"], "bad");
    params["previousResultId"] = first["resultId"].clone();
    assert_eq!(client.ask("textDocument/diagnostic", params)["result"]["kind"], "unchanged");
}

#[test]
fn a_sequence_carries_on_after_a_restart() {
    let server = Script::silent()
        .once("textDocument/hover", [Step::crash("boom")])
        .once("textDocument/hover", [Step::content_modified()])
        .reply("textDocument/hover", json!({"$ROOT/b": "$URI"}))
        .build();
    assert_eq!(Client::start(&server).hover(0), Value::Null);
    let mut client = Client::start(&server);
    assert_eq!(client.hover(0)["error"]["code"], -32801);
    assert_eq!(client.hover(0)["result"], json!({"file:///nowhere/b": URI}));
    assert_eq!(server.starts().len(), 2);
}

#[test]
fn a_command_waits_for_its_edit_to_be_applied() {
    let server = Script::silent().on("workspace/executeCommand", [Step::apply_edit(json!({}))]);
    let server = server.build();
    let mut client = Client::start(&server);
    let asked = client.ask("workspace/executeCommand", json!({}));
    assert_eq!(asked["method"], "workspace/applyEdit");
    client.send(json!({"id": asked["id"], "result": {"applied": true}}));
    assert_eq!(client.next(), json!({"jsonrpc": "2.0", "id": 1, "result": null}));
    assert_eq!(server.wait_for_response("workspace/applyEdit")["result"]["applied"], true);
}

#[test]
fn violations_are_recorded() {
    let server = Script::silent().build();
    let mut client = Client::start(&server);
    let params = json!({"textDocument": {"uri": URI, "version": 3}, "contentChanges": []});
    let change = json!({"method": "textDocument/didChange", "params": params});
    client.send(change.clone());
    client.open("");
    client.open("");
    client.send(change);
    client.hover(0);
    let violations = server.violations();
    assert_eq!(violations.len(), 3, "{violations:?}");
    for (found, expected) in violations.iter().zip(["not open", "second didOpen", "3 follows 3"]) {
        assert!(found.contains(expected), "{found}");
    }
}

#[cfg(unix)]
#[test]
fn stubborn_processes_outlive_sigterm_but_not_the_test() {
    use rustix::process::{Pid, Signal, getsid, kill_process};

    let child = warden_testkit::Child { setsid: true, ignore_sigterm: true };
    let server = Script::silent().stubborn().child(child).build();
    let mut client = Client::start(&server);
    let pids = server.pids();
    let pid = |index: usize| Pid::from_raw(pids[index] as i32).unwrap();
    assert_eq!(getsid(Some(pid(0))).unwrap(), pid(0));
    (0..2).for_each(|index| kill_process(pid(index), Signal::TERM).unwrap());
    assert_eq!(client.hover(0)["id"], 1);
    assert!(warden_testkit::is_alive(pids[0]));
    client.process.stdin.take();
    drop(server);
    warden_testkit::assert_gone(&pids);
}
