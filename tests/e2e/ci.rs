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

#[test]
fn sarif_names_its_schema_and_describes_each_rule_once() {
    let (sandbox, _server) = branch();
    for (since, results) in [("main", 2), ("no-such-revision", 0)] {
        let ran = check(&sandbox, &["--since", since, "--format", "sarif"]);
        let log: Value = ran.stdout.parse().expect("JSON");
        assert_eq!(log["$schema"], "https://json.schemastore.org/sarif-2.1.0.json");
        let list = |pointer| log.pointer(pointer).and_then(Value::as_array).expect("a list");
        let (rules, found) = (list("/runs/0/tool/driver/rules"), list("/runs/0/results"));
        assert_eq!((rules.len(), found.len()), (results.min(1), results));
        for result in found {
            assert_eq!(result["ruleId"], rules[0]["id"]);
            for field in ["shortDescription", "fullDescription", "help"] {
                assert!(rules[0][field]["text"].is_string(), "{log}");
            }
        }
    }
}

#[test]
fn errors_past_githubs_ten_are_counted_and_listed_in_the_log() {
    let (sandbox, _server) = branch();
    for (errors, notice) in [(10, None), (11, Some("1 more error,")), (22, Some("12 more errors"))]
    {
        sandbox.write("##[stop].fake", "BAD\n".repeat(errors - 2));
        let ran = check(&sandbox, &["--since", "main", "--format", "github"]);
        let lines = |start| Vec::from_iter(ran.stdout.lines().filter(|it| it.starts_with(start)));
        let (logged, notices) = (lines("lsp-warden: error: "), lines("::notice "));
        assert_eq!((lines("::error ").len(), logged.len()), (10, errors - 10), "{}", ran.stdout);
        assert_eq!(notices.len(), notice.iter().count());
        assert!(notice.is_none_or(|it| notices[0].contains(it)), "{notices:?}");
        assert!(logged.iter().all(|it| !it.contains("##[")), "{logged:?}");
    }
    // A verdict has room for only so many errors of one file.
    sandbox.write("##[stop].fake", "BAD\n".repeat(23));
    let ran = check(&sandbox, &["--since", "main", "--format", "github"]);
    assert!(ran.stdout.contains("::warning title=lsp-warden::3 more problems"), "{}", ran.stdout);
}

#[test]
fn a_checkout_that_git_refuses_fails_with_gits_reason() {
    let (sandbox, _server) = branch();
    let nothing = sandbox.home().join("no-config");
    let sandbox = sandbox.with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    let sandbox =
        sandbox.with_env("GIT_CONFIG_GLOBAL", nothing).with_env("GIT_CONFIG_NOSYSTEM", "1");
    for format in [&[][..], &["--format", "github"], &["--format", "sarif"], &["a.fake"]] {
        let ran = check(&sandbox, &[&["--since", "main"], format].concat());
        let said = ran.stdout + &ran.stderr;
        assert_eq!(ran.code, Some(2), "{said}");
        assert!(said.contains("safe.directory") && !said.contains("shallow"), "{said}");
    }
}

/// The files with errors that the action's step annotates, with the binary under test for pipx's.
#[cfg(unix)]
fn run_action(sandbox: &Sandbox, variables: [(&str, &str); 3]) -> Vec<String> {
    let (_, script) = include_str!("../../action.yml").split_once("run: |\n").expect("a script");
    let script = format!("pipx() {{ :; }}\nlsp-warden() {{ \"$BINARY\" \"$@\"; }}\n{script}");
    let binary = sandbox.command();
    let output = std::process::Command::new("bash")
        .args(["-eo", "pipefail", "-c", &script])
        .current_dir(sandbox.root())
        .envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .env("BINARY", binary.get_program())
        .envs(variables)
        .output()
        .expect("bash runs");
    let printed = String::from_utf8_lossy(&output.stdout);
    let file = |line: &str| Some(line.strip_prefix("::error file=")?.split(',').next()?.to_owned());
    printed.lines().filter_map(file).collect()
}

#[cfg(unix)]
#[test]
fn the_action_does_not_blame_a_pull_request_for_the_bases_later_commits() {
    let server = Script::new().build();
    let sandbox = project(&server);
    let git = |args: &[&str]| assert!(sandbox.git(args), "{args:?}");
    let commit_on = |branch: &str, from: &str| {
        git(&["switch", "-c", branch, from]);
        sandbox.write(&format!("{branch}.fake"), "BAD\n");
        sandbox.commit();
        sandbox.read(&format!(".git/refs/heads/{branch}")).trim().to_owned()
    };
    sandbox.commit();
    let (pull, _) = (commit_on("pull", "main"), commit_on("later", "main"));
    let blamed = |head, since| {
        run_action(&sandbox, [("BASE", "main"), ("PULL_HEAD", head), ("SINCE", since)])
    };
    git(&["switch", "--detach", "later"]);
    git(&["merge", "--no-ff", "--no-edit", "pull"]);
    assert_eq!(blamed(&pull, ""), ["pull.fake"]);
    assert_eq!(blamed(&pull, "main"), ["later.fake", "pull.fake"]);
    assert_eq!(blamed("", ""), ["later.fake", "pull.fake"], "a push");

    // The workflow checks out the pull request's own head, which is a merge too.
    git(&["switch", "-c", "merged"]);
    let merged = sandbox.read(".git/refs/heads/merged");
    assert_eq!(blamed(merged.trim(), ""), ["later.fake", "pull.fake"]);
}
