//! `setup` trusts and installs only on the user's word.
#![cfg(test)]

use serde_json::json;
use warden_testkit::{Sandbox, write_program};

/// A Python project with no server, and an installer that fails and leaves a note.
fn project() -> Sandbox {
    let sandbox = crate::sandbox();
    let bin = sandbox.home().join("path");
    match cfg!(windows) {
        true => write_program(bin.join("python3.cmd"), "@echo > \"%~dpn0.ran\"\r\n@exit 1\r\n"),
        false => write_program(bin.join("python3"), "#!/bin/sh\n: > \"$0.ran\"\nexit 1\n"),
    }
    sandbox.write("a.py", "");
    sandbox.with_env("PATH", bin)
}

/// Whether it is trusted, and whether the installer ran.
fn state(sandbox: &Sandbox) -> [bool; 2] {
    let records = sandbox.home().join("trust").read_dir().map_or(0, Iterator::count);
    [records > 0, sandbox.home().join("path/python3.ran").exists()]
}

/// Runs `setup` in a terminal where this is typed, and says whether it read that.
#[cfg(unix)]
fn is_asked(sandbox: &Sandbox, answer: &str) -> bool {
    use std::io::Write;
    use std::process::Stdio;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let name = ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    let terminal = || rustix::fs::open(&name, flags, rustix::fs::Mode::empty()).unwrap();
    let (unread, mut keyboard) = (terminal(), std::fs::File::from(keyboard));
    keyboard.write_all(answer.as_bytes()).unwrap();
    let mut command = sandbox.command();
    command.args(["setup", "claude"]).stdin(terminal()).stderr(terminal()).stdout(Stdio::null());
    command.status().unwrap();
    rustix::io::ioctl_fionread(&unread).unwrap() == 0
}

#[test]
fn a_script_is_told_the_flags_and_each_does_its_part() {
    let sandbox = project();
    let said = sandbox.run_with_input(&["setup", "claude"], "y\n").stdout;
    assert!(said.contains("setup --trust") && said.contains("Missing here: ty."), "{said}");
    assert_eq!(state(&sandbox), [false, false]);
    let failed = sandbox.run(&["setup", "claude", "--install"]);
    assert_eq!((failed.code, state(&sandbox)), (Some(2), [false, true]), "{failed:?}");

    let sandbox = project();
    assert_eq!(sandbox.json(&["setup", "claude", "--trust"])["details"]["trusted"], true);
    assert_eq!(state(&sandbox), [true, false]);
}

#[cfg(unix)]
#[test]
fn a_terminal_is_asked_once() {
    for (answer, is_yes) in [("y\n", true), ("\n", false), ("yesterday\n", false)] {
        let sandbox = project();
        assert!(is_asked(&sandbox, answer));
        assert!(!is_asked(&sandbox, "y\n"));
        assert_eq!(state(&sandbox), [is_yes; 2], "{answer}");
    }
}

#[test]
fn a_lack_of_trust_is_said_once_and_blamed_on_nobody() {
    warden_testkit::require!("ty");
    let sandbox = crate::sandbox().with_env("VIRTUAL_ENV", "");
    sandbox.write_all(&[("venv/pyvenv.cfg", ""), ("a.py", "")]);
    write_program(
        sandbox.path(if cfg!(windows) { "venv/Scripts/python.exe" } else { "venv/bin/python" }),
        "",
    );
    let fire = |event| crate::hook(&sandbox, "claude", event, json!({"tool_name": "Bash"}));
    fire("SessionStart");
    let said = ["import one\n", "import one, two\n"].map(|text| {
        sandbox.write("a.py", text);
        crate::told(&fire("PostToolUse")).to_owned()
    });
    assert!(said[0].contains("`lsp-warden trust`") && !said[0].contains("a.py:1"), "{said:?}");
    assert_eq!(said[1], "");
}
