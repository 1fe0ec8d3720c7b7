//! What the samples say of themselves, against each language's own compiler.

use std::process::Command;

use warden_testkit::{Sample, Sandbox, require, tool};

fn edits_break_the_files_they_name(sample: &Sample) {
    let Some(compiler) = tool(sample.compiler[0]) else { return };
    let sandbox = Sandbox::new().with_sample(sample);
    let broken = || {
        let mut command = Command::new(&compiler);
        command.args(&sample.compiler[1..]).current_dir(sandbox.root());
        let output = command.env_remove("CARGO_TARGET_DIR").env_remove("RUSTC").output();
        let output = output.expect("the compiler runs");
        let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let blames = |line: &str, file| {
            line.contains(file) && (line.contains("error") || sample.name == "go")
        };
        let mut files = sample.files();
        files.retain(|file| report.replace('\\', "/").lines().any(|line| blames(line, *file)));
        files.sort();
        assert_eq!(output.status.success(), files.is_empty(), "{report}");
        files
    };
    for edit in sample.edits() {
        assert_eq!(sandbox.read(edit.file).matches(edit.old).count(), 1, "{edit:?}");
        let before = sandbox.read(edit.file);
        sandbox.apply(&edit);
        assert_eq!(broken(), edit.breaks, "{edit:?}");
        sandbox.revert(&edit);
        assert_eq!(sandbox.read(edit.file), before);
    }
}

#[test]
fn python() {
    require!("node");
    edits_break_the_files_they_name(&Sample::PYTHON);
}

#[test]
fn typescript() {
    edits_break_the_files_they_name(&Sample::TYPESCRIPT);
}

#[test]
fn rust() {
    edits_break_the_files_they_name(&Sample::RUST);
}

#[test]
fn go() {
    edits_break_the_files_they_name(&Sample::GO);
}

#[test]
fn c() {
    edits_break_the_files_they_name(&Sample::C);
}

#[test]
fn spots_count_code_points() {
    for sample in Sample::ALL {
        let sandbox = Sandbox::new().with_sample(sample);
        let spot = sample.spot("call_after_emoji");
        let text = sandbox.read(spot.file);
        let line = text.lines().nth(spot.line as usize - 1).unwrap();
        let rest: String = line.chars().skip(spot.column as usize - 1).collect();
        assert!(rest.to_lowercase().starts_with("postage("), "{spot}: {rest}");
        assert_eq!(spot.name, sample.spot("function").name);
    }
}
