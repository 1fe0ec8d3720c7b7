//! `install`, with shell scripts for installers.

use std::path::PathBuf;

use warden_testkit::{Sandbox, Script, ScriptedServer, Snapshot, Step, assert_gone, wait_for};

/// The server `toy` is installed by `npm`, else by `go`. Each is the given script, in which
/// `$SERVER` is a working server.
fn sandbox(server: &ScriptedServer, npm: &str, go: &str) -> Sandbox {
    let sandbox = crate::sandbox();
    sandbox.configure(&format!(
        r#"[servers.toy]
        command = "toy-server"
        args = {:?}
        extensions = ["toy"]
        install = [{{ with = "npm", args = ["toy"] }}, {{ with = "go", args = ["toy"] }}]"#,
        server.args()
    ));
    installer(&sandbox, "npm", npm);
    installer(&sandbox, "go", go);
    let path = format!("{}:/usr/bin:/bin", sandbox.path("bin").display());
    let root = sandbox.root().to_owned();
    sandbox.with_env("PATH", path).with_env("SERVER", server.program()).with_env("ROOT", root)
}

fn installer(sandbox: &Sandbox, name: &str, script: &str) {
    let path = sandbox.path(&format!("bin/{name}"));
    warden_testkit::write_program(path, format!("#!/bin/sh\n{script}\n"));
}

fn folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.home().join("servers/toy")
}

const NPM: &str =
    r#"mkdir -p npm/node_modules/.bin; ln -s "$SERVER" npm/node_modules/.bin/toy-server"#;
const GO: &str = r#"mkdir -p "$GOBIN"; ln -s "$SERVER" "$GOBIN/toy-server""#;
const FAIL: &str = "mkdir npm; echo 'no such package' >&2; exit 1";
const HANG: &str = r#"mkdir npm; echo $$ > "$ROOT/pid"; exec sleep 600"#;

fn hung_installer(sandbox: &Sandbox) -> u32 {
    let pid = || std::fs::read_to_string(sandbox.path("pid")).ok()?.trim().parse().ok();
    wait_for("the installer to start", pid)
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_way_whose_server_does_not_start_gives_way_to_the_next() {
    let server = Script::new().once(Script::START, [Step::crash("too old")]).build();
    let sandbox = sandbox(&server, NPM, GO);
    let result = sandbox.json(&["install", "toy"]);
    assert_eq!(result["details"]["servers"][0]["installer"], "go", "{result}");
    assert!(!folder(&sandbox).join("npm").exists());
    assert!(sandbox.run(&["install", "toy"]).stdout.contains("already works"));
    assert_gone(&server.pids());
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_python_that_makes_no_environment_gives_way_to_the_next() {
    let server = Script::new().build();
    let sandbox = sandbox(&server, FAIL, FAIL);
    let path = sandbox.path("bin");
    let sandbox = sandbox.with_env("PATH", path);
    let recipe = "install = [{ with = 'pip', args = ['toy'] }]";
    sandbox
        .configure(&format!("[servers.kite]\ncommand = 'kite'\nextensions = ['kite']\n{recipe}"));
    sandbox.configure(&format!("args = {:?}", server.args()));
    installer(&sandbox, "python3", "echo 'Python was not found' >&2; exit 49");
    installer(&sandbox, "python", "echo 'ensurepip is not available' >&2; exit 1");
    let said = sandbox.run(&["install", "kite"]).stderr;
    assert!(said.contains("was not found") && said.contains("ensurepip"), "{said}");
    let make = r#"PATH=/usr/bin:/bin; mkdir -p pip/bin; ln -s "$ROOT/bin/pip" pip/bin/python"#;
    installer(&sandbox, "py", make);
    installer(&sandbox, "pip", r#"/bin/ln -s "$SERVER" pip/bin/kite"#);
    let ran = sandbox.run(&["install", "kite"]);
    assert!(ran.stdout.contains("installed with pip"), "{ran:?}");
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_failure_names_each_cause_and_keeps_the_earlier_install() {
    let server = Script::new().build();
    let sandbox = sandbox(&server, NPM, "exit 0");
    assert_eq!(sandbox.run(&["install", "toy"]).code, Some(0));
    let before = Snapshot::of(sandbox.home());
    installer(&sandbox, "npm", FAIL);
    let ran = sandbox.run(&["install", "--force", "toy"]);
    assert_eq!(ran.code, Some(2));
    assert!(ran.stderr.contains("no such package") && ran.stderr.contains("no program"), "{ran:?}");
    assert_eq!(Snapshot::of(sandbox.home()), before);
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_working_server_on_the_path_is_enough_only_when_asked() {
    let server = Script::new().build();
    let sandbox = sandbox(&server, NPM, GO);
    installer(&sandbox, "toy-server", r#"exec "$SERVER" "$@""#);
    assert!(sandbox.run(&["install", "--if-missing", "toy"]).stdout.contains("already works"));
    installer(&sandbox, "toy-server", "exit 1");
    assert!(sandbox.run(&["install", "--if-missing", "toy"]).stdout.contains("installed with npm"));
}

#[test]
fn an_unknown_name_installs_nothing() {
    let server = Script::new().build();
    let sandbox = sandbox(&server, NPM, GO);
    let ran = sandbox.run(&["install", "toy", "tyo"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("tyo"), "{ran:?}");
    assert!(!folder(&sandbox).exists());
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn an_installer_that_hangs_meets_the_deadline() {
    let server = Script::new().build();
    let sandbox = sandbox(&server, HANG, FAIL);
    let ran = sandbox.run(&["install", "--timeout", "1", "toy"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("--timeout"), "{ran:?}");
    assert!(!folder(&sandbox).exists());
}

#[test]
#[cfg_attr(windows, ignore = "it runs a shell script")]
fn a_signal_leaves_no_installer_and_nothing_that_outlasts_the_next_install() {
    for signal in ["-TERM", "-KILL"] {
        let server = Script::new().build();
        let sandbox = sandbox(&server, HANG, FAIL);
        let mut command = sandbox.command();
        command.args(["install", "toy"]).env("TMPDIR", sandbox.home());
        let mut install = command.stderr(std::process::Stdio::null()).spawn().unwrap();
        let npm = hung_installer(&sandbox);
        assert!(sandbox.run(&["install", "toy"]).stderr.contains("another install"));
        let kill = ["-c", r#"kill "$0" "$1""#, signal, &install.id().to_string()];
        std::process::Command::new("/bin/sh").args(kill).status().unwrap();
        install.wait().unwrap();
        assert_gone(&[npm]);
        assert_eq!(folder(&sandbox).exists(), signal == "-KILL");
        installer(&sandbox, "npm", FAIL);
        assert_eq!(sandbox.run(&["install", "toy"]).code, Some(2));
        assert!(!folder(&sandbox).exists());
    }
}
