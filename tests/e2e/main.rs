//! The binary, driven from outside. One module a subject.

mod doctor;
mod install;
mod setup;

use warden_testkit::Sandbox;

/// An empty workspace that runs the binary under test.
fn sandbox() -> Sandbox {
    Sandbox::new().with_binary(env!("CARGO_BIN_EXE_lsp-warden"))
}

#[test]
fn completions_name_the_subcommands() {
    let ran = sandbox().run(&["completions", "bash"]);
    assert_eq!(ran.code, Some(0));
    assert!(ran.stdout.contains("setup") && ran.stdout.contains("--remove"), "{ran:?}");
}
