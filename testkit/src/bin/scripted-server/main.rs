//! A language server that follows a [`warden_testkit::Script`].
//!
//! Its argument is a folder that holds `script.json`, and takes its log.

mod answers;
mod chaos;
mod diagnostics;
mod documents;
mod language;
mod processes;
mod server;
mod steps;
mod wire;

use std::path::PathBuf;

use serde_json::json;
use warden_testkit::{Event, Script};

fn main() {
    let mut args = std::env::args_os().skip(1);
    let dir = PathBuf::from(args.next().expect("usage: scripted-server FOLDER"));
    let role = args.next().and_then(|role| role.into_string().ok()).unwrap_or_default();
    if role.starts_with("child") {
        processes::be_child(&dir, &role);
    }
    let script = std::fs::read(dir.join("script.json")).expect("the folder holds a script");
    let script: Script = serde_json::from_slice(&script).expect("the script is valid");
    if script.stubborn && role.is_empty() {
        processes::restart_ignoring_sigterm(&dir);
    }

    let server = server::Server::start(script, dir);
    for child in &server.script.children {
        server.log(&Event::Child(processes::spawn_child(&server.dir, *child)));
    }
    server.log(&Event::Started(std::process::id()));
    let start = json!({"method": Script::START});
    let opening = server.steps_for(&start);
    steps::run(server, &start, &opening);
    if steps::stop_reading(&opening) {
        processes::linger(&server.dir);
    }

    let mut input = std::io::stdin().lock();
    while let Some(frame) = wire::read(&mut input) {
        match serde_json::from_slice(&frame) {
            Ok(message) => server.receive(message),
            Err(error) => server.violation(format!("a frame is not JSON: {error}")),
        }
    }
    if server.script.stubborn {
        processes::linger(&server.dir);
    }
}
