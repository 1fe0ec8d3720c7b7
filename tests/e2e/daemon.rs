//! The daemon's life, and what its clients see of it.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};
use warden_testkit::{Sandbox, Script, ScriptedServer, Step, assert_gone};

use crate::{hover, project};

const HOVER: &[&str] = &["hover", "a.fake:1:5"];

fn serving(script: Script) -> (Sandbox, ScriptedServer) {
    let server = script.build();
    (project(&server).with_daemon(), server)
}

fn daemons(sandbox: &Sandbox) -> Vec<Value> {
    let status = sandbox.json(&["daemon", "status"]);
    status["details"]["daemons"].as_array().unwrap_or_else(|| panic!("{status}")).clone()
}

#[track_caller]
fn pid(sandbox: &Sandbox) -> u32 {
    let [daemon] = &daemons(sandbox)[..] else { panic!("not exactly one daemon") };
    daemon["pid"].as_u64().expect("a process id") as u32
}

#[test]
fn ten_racing_clients_share_one_daemon_and_one_server() {
    let (sandbox, server) = serving(Script::new());
    assert!(daemons(&sandbox).is_empty());
    std::thread::scope(|scope| {
        for _ in 0..10 {
            scope.spawn(|| assert_eq!(sandbox.run(HOVER).code, Some(0)));
        }
    });
    assert_eq!(sandbox.mcp().lsp(hover())["success"], true);
    assert_eq!(server.starts().len(), 1);
    let daemon = pid(&sandbox);
    assert_eq!(sandbox.run(&["daemon", "stop"]).code, Some(0));
    assert!(!warden_testkit::is_alive(server.starts()[0]));
    assert_gone(&[daemon]);
    assert!(sandbox.run(&["daemon", "stop"]).stdout.contains("No daemon"));
}

#[test]
fn it_leaves_when_idle_and_takes_its_servers() {
    let (sandbox, server) = serving(Script::new());
    let sandbox = sandbox.with_env("LSP_WARDEN_DAEMON_IDLE_SECONDS", "1");
    let mut mcp = sandbox.mcp();
    assert_eq!(sandbox.run(HOVER).code, Some(0));
    let daemon = pid(&sandbox);
    mcp.kill();
    assert_gone(&[vec![daemon], server.pids()].concat());
    assert_eq!(sandbox.run(HOVER).code, Some(0));
}

#[test]
fn a_client_that_disconnects_cancels_its_call() {
    let (sandbox, server) = serving(Script::new().once("textDocument/hover", [Step::Hang]));
    let mut command = sandbox.command();
    command.args(HOVER).args(["--timeout", "300"]).stdout(Stdio::null());
    let mut client = command.spawn().expect("a client");
    server.wait_for("textDocument/hover", 1);
    client.kill().and_then(|()| client.wait()).expect("its end");
    server.wait_for("$/cancelRequest", 1);
}

#[test]
fn a_cancelled_call_does_not_touch_the_calls_around_it() {
    let (sandbox, server) =
        serving(Script::new().when("textDocument/hover", "b.fake", [Step::Hang]));
    let (mut mcp, mut stuck) = (sandbox.mcp(), hover());
    stuck["file"] = json!("sub/b.fake");
    for round in 1..=3 {
        assert_eq!(mcp.lsp(hover())["success"], true);
        let call = mcp.begin("lsp", stuck.clone());
        server.wait_for("textDocument/hover", round * 3 - 1);
        assert_eq!(mcp.lsp(hover())["success"], true);
        mcp.cancel(call);
        server.wait_for("$/cancelRequest", round);
    }
}

#[test]
fn the_default_session_follows_its_caller_between_folders() {
    let (sandbox, _server) = serving(Script::new());
    sandbox.write(".git/HEAD", "");
    let check_in = |folder: &str| {
        let mut command = sandbox.command();
        command
            .current_dir(sandbox.path(folder))
            .arg("check")
            .output()
            .expect("a run")
            .status
            .code()
    };
    assert_eq!((check_in("."), check_in("sub")), (Some(0), Some(0)));
    sandbox.write("sub/b.fake", "BAD\n");
    assert_eq!((check_in("sub"), check_in(".")), (Some(1), Some(0)));
}

#[test]
fn each_caller_brings_its_own_environment() {
    let (sandbox, _server) = serving(Script::new());
    assert_eq!(sandbox.run(HOVER).code, Some(0));
    let mut command = sandbox.command();
    command.args(HOVER).env("LSP_WARDEN_SCRIPTED_COMMAND", "no-such-program");
    let output = command.output().expect("a run");
    assert!(String::from_utf8_lossy(&output.stderr).contains("no-such-program"), "{output:?}");
    assert_eq!(sandbox.run(HOVER).code, Some(0));
}

#[test]
fn where_none_can_start_the_call_runs_in_process() {
    let (sandbox, server) = serving(Script::new());
    fs::write(sandbox.home().join("daemon"), "in the way").expect("a file");
    assert_eq!(sandbox.run(HOVER).code, Some(0));
    assert_eq!(sandbox.mcp().lsp(json!({"action": "status"}))["success"], true);
    assert_gone(&server.pids());
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::process::Command;

    use rustix::process::Signal;

    use super::*;

    fn kill_daemon(sandbox: &Sandbox) {
        let daemon = pid(sandbox);
        crate::signal(daemon, Signal::KILL);
        assert_gone(&[daemon]);
    }

    #[test]
    fn after_its_death_no_server_is_left_and_baselines_stand() {
        let (sandbox, server) = serving(Script::new());
        let mut mcp = sandbox.mcp();
        assert_eq!(mcp.lsp(hover())["success"], true);
        kill_daemon(&sandbox);
        assert_gone(&server.pids());
        sandbox.write("a.fake", "def total\nBAD\n");
        assert_eq!(mcp.lsp(json!({"action": "check"}))["details"]["introduced"][0]["line"], 2);

        sandbox.run(&["daemon", "stop"]);
        sandbox.write("a.fake", "def total\nBAD\nuse nothing\n");
        assert_eq!(mcp.lsp(json!({"action": "check"}))["details"]["introduced"][0]["line"], 3);
    }

    #[test]
    fn a_read_is_sent_again_and_a_write_never() {
        let hang = |script: Script, method| script.once(method, [Step::Hang]);
        let script = hang(hang(Script::new(), "textDocument/hover"), "textDocument/rename");
        let (sandbox, server) = serving(script);
        let mut mcp = sandbox.mcp();
        let read = mcp.begin("lsp", hover());
        server.wait_for("textDocument/hover", 1);
        kill_daemon(&sandbox);
        assert_eq!(mcp.finish(read)["success"], true);

        let rename =
            json!({"action": "rename", "symbol": "total", "new_name": "sum", "apply": "true"});
        let write = mcp.begin("lsp", rename);
        server.wait_for("textDocument/rename", 1);
        kill_daemon(&sandbox);
        assert!(mcp.finish(write)["text"].to_string().contains("not sent again"));
        assert_eq!(server.received("textDocument/rename").len(), 1);
        assert_eq!(sandbox.read("a.fake"), "def total\n");
    }

    #[test]
    fn an_upgrade_replaces_the_daemon_and_old_clients_go_on() {
        let (sandbox, server) = serving(Script::new());
        let binary = sandbox.home().join("lsp-warden");
        // By another process: a file that any of our threads' children held open could not be run.
        let install = || {
            let _ = fs::remove_file(&binary);
            let copy =
                Command::new("cp").arg(env!("CARGO_BIN_EXE_lsp-warden")).arg(&binary).status();
            assert!(copy.expect("cp runs").success());
        };
        install();
        let sandbox = sandbox.with_binary(&binary);
        let mut old_client = sandbox.mcp();
        assert_eq!(old_client.lsp(hover())["success"], true);
        let old = [pid(&sandbox), server.starts()[0]];

        install();
        assert_eq!(sandbox.run(HOVER).code, Some(0));
        assert_gone(&old);
        let new = pid(&sandbox);
        sandbox.write("a.fake", "def total\nBAD\n");
        let verdict = old_client.lsp(json!({"action": "check"}));
        assert_eq!(verdict["details"]["introduced"][0]["line"], 2, "{verdict}");
        assert_eq!(pid(&sandbox), new);
    }

    #[test]
    fn it_keeps_no_pipe_or_process_group_of_its_first_caller() {
        let (sandbox, _server) = serving(Script::new());
        let lsp_warden = sandbox.command();
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"exec "$0" status 7>&1"#]).arg(lsp_warden.get_program());
        shell.current_dir(sandbox.root()).env("LSP_WARDEN_HOME", "../home");
        // This returns only once every copy of the pipe is closed.
        assert!(shell.env_remove("LSP_WARDEN_DAEMON").output().expect("a run").status.success());
        let ask = |args: &[&str]| {
            let output = sandbox.command().env("LSP_WARDEN_HOME", "../home").args(args).output();
            serde_json::from_slice::<Value>(&output.expect("a run").stdout).expect("JSON")
        };
        let id = ask(&["daemon", "status", "--json"])["details"]["daemons"][0]["pid"].as_i64();
        let daemon = rustix::process::Pid::from_raw(id.expect("a daemon") as i32);
        let group = rustix::process::getpgid(daemon).ok();
        ask(&["daemon", "stop", "--json"]);
        assert_eq!(group, daemon);
    }

    #[test]
    fn the_socket_is_private_and_a_folder_that_is_not_is_refused() {
        let (sandbox, _server) = serving(Script::new());
        sandbox.run(&["status"]);
        let socket = daemons(&sandbox)[0]["socket"].as_str().expect("a path").to_owned();
        let folder = Path::new(&socket).parent().expect("a folder");
        assert_eq!(fs::metadata(folder).expect("a folder").permissions().mode() & 0o777, 0o700);
        sandbox.run(&["daemon", "stop"]);

        // Under a long temporary folder the sockets are in a place that other tests use too.
        if folder.starts_with(sandbox.home()) {
            fs::set_permissions(folder, fs::Permissions::from_mode(0o777)).expect("a new mode");
            assert_eq!(sandbox.run(HOVER).code, Some(0));
            assert!(!Path::new(&socket).exists());
            assert!(sandbox.run(&["daemon", "status"]).stderr.contains("only you can use"));
        }
    }

    #[test]
    fn a_home_too_long_for_a_socket_still_gets_a_daemon() {
        let sandbox = crate::sandbox().with_daemon();
        let home = sandbox.home().join("long".repeat(30));
        let sandbox = sandbox.with_env("LSP_WARDEN_HOME", home);
        assert_eq!(sandbox.run(&["status"]).code, Some(0));
        assert_eq!(daemons(&sandbox).len(), 1);
    }
}
