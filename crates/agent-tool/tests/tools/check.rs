//! `check` on real servers: exactly the files that an edit broke, and that for sure.

use serde_json::json;
use warden_agent_tool::ToolResult;
use warden_testkit::{Sample, Sandbox, require};

use crate::harness::{Host, lsp, paths};

#[track_caller]
fn assert_breaks(verdict: &ToolResult, files: &[&str]) {
    assert_eq!(paths(verdict, "introduced"), files, "{}", verdict.text);
    assert_eq!(verdict.details["unattributed_total"], 0, "{}", verdict.text);
    assert_eq!(verdict.details["certainty"], "final", "{}", verdict.text);
}

on_every_server!(edits_and_their_undoing);
async fn edits_and_their_undoing(files: Sandbox, sample: &Sample) {
    let host = Host::on(files).await;
    assert_breaks(&host.check_file(sample.signature.file).await, &[]);
    for edit in [sample.edits(), sample.edits()].concat() {
        host.files.apply(&edit);
        assert_breaks(&host.check_file(edit.file).await, edit.breaks);
        host.files.revert(&edit);
        let undone = host.check().await;
        assert_breaks(&undone, &[]);
        assert_eq!(
            (undone.details["resolved"] != 0, &undone.details["preexisting"]),
            (!edit.breaks.is_empty(), &json!(0))
        );
        assert_eq!(undone.text.lines().count(), 1, "{}", undone.text);
    }

    // Several files at once, and a text that is replaced before anyone could judge it.
    host.files.apply(&sample.local);
    host.files.revert(&sample.local);
    host.files.apply(&sample.signature);
    host.files.apply(&sample.transitive);
    let both = [sample.signature.breaks, sample.transitive.breaks].concat();
    let second = host.warden.session("second", host.files.root()).await.expect("a session");
    assert_breaks(&host.check().await, &both);

    // The other session began after those edits, and keeps its own baseline.
    assert_breaks(&lsp(&second, json!({ "action": "check" })).await, &[]);
    host.files.revert(&sample.transitive);
    let partly = host.check().await;
    assert_breaks(&partly, &[]);
    assert!(partly.text.contains("Still there from earlier edits"), "{}", partly.text);
    assert_breaks(&lsp(&second, json!({ "action": "check" })).await, &[]);
    host.files.apply(&sample.transitive);
    assert_breaks(&lsp(&second, json!({ "action": "check" })).await, sample.transitive.breaks);
}

on_every_server!(files_deleted_created_and_moved);
async fn files_deleted_created_and_moved(files: Sandbox, sample: &Sample) {
    let host = Host::on(files).await;
    assert_breaks(&host.check().await, &[]);
    let (file, caller) = (sample.signature.file, sample.spot("call").file);
    let text = host.files.read(file);
    let extension = caller.rsplit('.').next().expect("an extension");
    for moved in
        [None, Some(format!("moved/elsewhere.{}", file.rsplit('.').next().expect("an extension")))]
    {
        std::fs::remove_file(host.files.path(file)).expect("a deleted file");
        moved.iter().for_each(|to| drop(host.files.write(to, &text)));
        let gone = host.check().await;
        // rustc stops at the `mod` line.
        let expected = if sample.name == "rust" { "src/lib.rs" } else { caller };
        assert!(paths(&gone, "introduced").contains(&expected), "{}", gone.text);
        assert_eq!(
            (&gone.details["unattributed_total"], &gone.details["certainty"]),
            // No `mod` leads to the moved file.
            (
                &json!(0),
                &json!(if sample.name == "rust" && moved.is_some() {
                    "incomplete"
                } else {
                    "final"
                })
            ),
            "{}",
            gone.text
        );

        host.files.write(file, &text);
        moved
            .iter()
            .for_each(|to| std::fs::remove_file(host.files.path(to)).expect("a deleted file"));
        let back = host.check().await;
        assert_breaks(&back, &[]);
        assert!(back.details["resolved"] != 0 && back.details["standing"] == 0, "{}", back.text);
    }
    let created =
        format!("{}extra.{extension}", &caller[..caller.rfind('/').map_or(0, |at| at + 1)]);
    host.files.write(&created, "this is { not ( code\n");
    let result = host.check().await;
    match sample.name {
        "rust" => assert_eq!(paths(&result, "uncovered"), [&created], "{}", result.text),
        _ => assert_breaks(&result, &[&created]),
    }
}

on_every_server!(old_errors_stay_old);
async fn old_errors_stay_old(files: Sandbox, sample: &Sample) {
    let (template, comment) = match sample.name {
        "python" => ("def old{n}() -> int:\n    return nowhere\n", "# note\n"),
        "typescript" => ("export function old{n}(): number {\n  return nowhere;\n}\n", "// note\n"),
        "rust" => ("pub fn old{n}() -> u32 {\n    nowhere\n}\n", "// note\n"),
        "go" => ("func Old{n}() int {\n\treturn nowhere\n}\n", "// note\n"),
        _ => ("int old{n}(void) {\n  return nowhere;\n}\n", "// note\n"),
    };
    let broken = |number: usize| template.replace("{n}", &number.to_string());
    let file = sample.spot("call").file;
    let text = files.read(file) + &(0..200).map(broken).collect::<String>();
    files.write(file, &text);
    let host = Host::on(files).await;
    if sample.name == "rust" {
        host.session.before_edit_with(&[file], patiently()).await;
    }
    host.files.write(file, format!("{comment}{text}"));
    let moved = host.check().await;
    assert_breaks(&moved, &[]);
    assert_eq!(moved.details["preexisting"], 200, "{}", moved.text);

    let copied = format!("{comment}{}", text.replacen(&broken(7), &(broken(1000) + &broken(7)), 1));
    host.files.write(file, &copied);
    let again = host.check().await;
    let line = copied.lines().position(|line| line.contains("ld1000")).expect("the copy") + 2;
    assert_eq!(again.details["introduced_total"], 1, "{}", again.text);
    assert_eq!(again.details["introduced"][0]["line"], line, "{}", again.text);
}

#[tokio::test]
async fn ty_sees_a_module_that_comes_back_right_after_a_check() {
    let Some((files, sample)) = crate::harness::project("ty") else { return };
    let (file, host) = (sample.signature.file, Host::on(files).await);
    let text = host.files.read(file);
    std::fs::remove_file(host.files.path(file)).unwrap();
    assert_breaks(&host.check().await, sample.signature.breaks);
    host.files.write(file, text);
    let back = host.check().await;
    assert_eq!((&back.details["resolved"], &back.details["standing"]), (&json!(2), &json!(0)));
}

#[tokio::test]
async fn a_file_that_the_build_leaves_out_is_named_as_such() {
    let rust =
        [("src/lib.rs", "#[cfg(any())]\nmod off;\n"), ("src/off.rs", "const A: u8 = \"\";\n")];
    let go = [("rates/off.go", "//go:build special\n\npackage rates\n\nvar A int = \"\"\n")];
    for (server, written) in [("rust_analyzer", &rust[..]), ("gopls", &go)] {
        let Some((files, _)) = crate::harness::project(server) else { continue };
        let host = Host::on(files).await;
        host.check().await;
        written.iter().for_each(|(file, text)| drop(host.files.write(file, text)));
        let (off, verdict) = (written[written.len() - 1].0, host.check().await.text);
        assert!(verdict.contains(&format!("did not compile {off}")), "{verdict}");
        host.files.write(off, host.files.read(off) + "\n");
        assert_eq!(host.check().await.details["uncovered"][0]["path"], off);
        let alone = host.lsp(json!({ "action": "diagnostics", "file": off })).await;
        assert_eq!(alone.details["certainty"], "incomplete", "{}", alone.text);
    }
}

fn patiently() -> warden_agent_tool::CallOptions {
    warden_agent_tool::CallOptions::default().timeout(std::time::Duration::from_secs(240))
}

#[tokio::test]
async fn a_change_is_judged_against_text_from_git() {
    require!("pyright-langserver", "git");
    let (sample, files) = (&Sample::PYTHON, Sandbox::new().with_sample(&Sample::PYTHON));
    files.write("post/legacy.py", "from post.rates import postage\n\nold_mistake\n");
    files.commit();
    let warden =
        crate::harness::warden(&files, warden_agent_tool::Environment::from_process()).await;
    let session = warden.session("test", files.root()).await.unwrap();
    files.apply(&sample.signature);
    files.commit();
    let verdict = lsp(&session, json!({ "action": "check" })).await;
    assert_breaks(&verdict, sample.signature.breaks);
    assert_eq!(verdict.details["preexisting"], 1);
}

#[tokio::test]
async fn without_a_baseline_the_compiler_runs_in_the_baseline_tree() {
    require!("rust-analyzer");
    let (sample, host) = (&Sample::RUST, Host::on(Sandbox::new().with_sample(&Sample::RUST)).await);
    host.files.apply(&sample.signature);
    let verdict = host.check().await;
    assert_breaks(&verdict, sample.signature.breaks);

    host.files.revert(&sample.signature);
    host.files.replace("Cargo.toml", "[package]", "[package");
    assert_eq!(host.check().await.details["certainty"], "incomplete");
}
