//! Other processes: whether they live, and the cargo that builds this project.

use std::path::Path;
use std::process::Command;

/// Whether the process runs. A zombie does not: containers often lack an init that reaps them.
#[cfg(target_os = "linux")]
pub fn is_alive(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| {
        stat.rsplit_once(") ").is_some_and(|(_, state)| !state.starts_with(['Z', 'X']))
    })
}

/// Whether the process runs.
#[cfg(all(unix, not(target_os = "linux")))]
pub fn is_alive(pid: u32) -> bool {
    let ps = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    ps.expect("ps runs").stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// Whether the process runs.
#[cfg(windows)]
pub fn is_alive(pid: u32) -> bool {
    use sysinfo::{Pid, ProcessesToUpdate, System};
    let mut system = System::new().expect("a list of processes");
    system.refresh_processes(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), true) > 0
}

/// Waits until none of the processes runs.
#[track_caller]
pub fn assert_gone(pids: &[u32]) {
    for &pid in pids {
        crate::wait_until(&format!("process {pid} to end"), || !is_alive(pid));
    }
}

/// The cargo that built this code, in the project's root and with its own compiler, even where
/// `PATH` leads to another toolchain for the sake of rust-analyzer.
pub fn cargo() -> Command {
    let cargo = Path::new(env!("CARGO"));
    let mut command = Command::new(cargo);
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    // Not through `RUSTC`, which the servers that tests start would inherit.
    for name in ["rustc", "rustdoc"] {
        let sibling = cargo.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        if sibling.exists() {
            command.arg("--config").arg(format!("build.{name}={}", serde_json::json!(sibling)));
        }
    }
    command
}
