//! `check --since`, and its output for CI systems.

use serde_json::{Value, json};
use warden_testkit::{Sandbox, Script, ScriptedServer};

use crate::project;

/// A branch that has broken one file in a commit and one since, beside an old error.
fn branch() -> (Sandbox, ScriptedServer) {
    let server = Script::new().build();
    let sandbox = project(&server);
    sandbox.write("old.fake", "BAD\n");
    sandbox.commit();
    assert!(sandbox.git(&["switch", "-c", "feature"]));
    sandbox.write("sub/b.fake", "use total\nBAD\n");
    sandbox.commit();
    sandbox.write("sub/é, 1%.fake", "BAD\n");
    (sandbox, server)
}

fn check(sandbox: &Sandbox, args: &[&str]) -> warden_testkit::Ran {
    sandbox.run(&[&["check", "--timeout", "300"], args].concat())
}

#[test]
fn an_empty_revision_fails_the_job() {
    let (sandbox, _server) = branch();
    assert_eq!(check(&sandbox, &["--since", ""]).code, Some(2));
}

#[test]
fn sarif_has_the_new_errors_with_paths_from_the_top() {
    let (sandbox, _server) = branch();
    let mut command = sandbox.command();
    let output = command
        .current_dir(sandbox.path("sub"))
        .args(["check", "--since", "main", "--format", "sarif"])
        .output()
        .expect("it runs");
    let log: Value = serde_json::from_slice(&output.stdout).expect("JSON");
    let place = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        json!([place["artifactLocation"]["uri"], place["region"]["startLine"], result["level"]])
    };
    let places: Vec<_> =
        log["runs"][0]["results"].as_array().expect("results").iter().map(place).collect();
    assert_eq!(
        places,
        [json!(["sub/b.fake", 2, "error"]), json!(["sub/%C3%A9%2C%201%25.fake", 1, "error"])]
    );
    assert_eq!((&log["version"], output.status.code()), (&json!("2.1.0"), Some(1)));
}

#[test]
fn github_annotations_escape_their_paths() {
    let ran = check(&branch().0, &["--since", "main", "--format", "github"]);
    let files: Vec<_> = ran
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("::error file=")?.split(",col").next())
        .collect();
    assert_eq!(
        (files, ran.code),
        (vec!["sub/b.fake,line=2", "sub/é%2C 1%25.fake,line=1"], Some(1)),
        "{}",
        ran.stdout
    );
}

#[test]
fn since_leaves_the_session_alone_and_a_first_check_points_to_it() {
    let (sandbox, _server) = branch();
    assert_eq!(check(&sandbox, &["--since", "HEAD"]).code, Some(1));
    let first = check(&sandbox, &[]);
    assert!(
        first.stdout.starts_with("Baseline set") && first.stdout.contains("--since HEAD"),
        "{}",
        first.stdout
    );
}

#[test]
fn an_unknown_revision_fails_with_the_next_step() {
    let ran = check(&branch().0, &["--since", "origin/main", "--format", "sarif"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("shallow clone"), "{}", ran.stderr);
    let log: Value = serde_json::from_str(&ran.stdout).expect("JSON");
    assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn a_named_file_that_is_as_the_revision_has_it_has_only_old_errors() {
    let ran = check(&branch().0, &["old.fake", "--since", "HEAD"]);
    assert_eq!(ran.code, Some(0), "{}", ran.stdout);
}
