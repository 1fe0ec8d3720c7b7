//! Real servers and tools, which a machine may lack.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Finds a real server or tool on `PATH`. Without it the test is skipped by name, or fails where
/// `CI=true`.
///
/// Three names stand for a folder of packages, which `WARDEN_TEST_<NAME>` gives: `typescript7`, which
/// cannot share `PATH` with TypeScript 5; `frameworks`, for Vue and Svelte; and `django`. The name
/// `symlinks` stands for the right to make symbolic links.
#[track_caller]
pub fn tool(name: &str) -> Option<PathBuf> {
    let found = match name {
        "typescript7" | "frameworks" | "django" | "pytest" | "test_runners" => {
            std::env::var_os(format!("WARDEN_TEST_{}", name.to_uppercase())).map(PathBuf::from)
        }
        "symlinks" => crate::files::has_symlinks().then(PathBuf::new),
        _ => on_path(name),
    };
    if found.is_none() {
        let lack = match name {
            "symlinks" => "symbolic links cannot be made; Windows needs Developer Mode".to_owned(),
            _ => format!("`{name}` is missing or does not run; `cargo xtask test` provides it"),
        };
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "{lack}");
        let thread = std::thread::current();
        // `eprintln!` would be swallowed, since the test passes.
        let _ = writeln!(std::io::stderr(), "SKIP {}: {lack}", thread.name().unwrap_or("a test"));
    }
    found
}

fn on_path(name: &str) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
    let found = std::env::split_paths(&std::env::var_os("PATH")?)
        .flat_map(|dir| endings.iter().map(move |ending| dir.join(format!("{name}{ending}"))))
        .find(|path| path.is_file())?;
    // rustup puts a shim on `PATH` whether or not the component is installed.
    let may_be_a_shim = matches!(name, "rust-analyzer" | "rustfmt");
    let runs = || {
        let version = Command::new(&found).arg("--version").stdin(Stdio::null()).output();
        version.is_ok_and(|output| output.status.success())
    };
    (!may_be_a_shim || runs()).then_some(found)
}

/// Returns from the test unless every named [`tool`] is there: `require!("gopls", "go")`.
#[macro_export]
macro_rules! require {
    ($($name:expr),+ $(,)?) => {
        $(if $crate::tool($name).is_none() {
            return;
        })+
    };
}
