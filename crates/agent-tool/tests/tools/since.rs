//! `check` with `since`, on what real branches hold.

use serde_json::json;
use warden_agent_tool::{SessionOptions, ToolResult};
use warden_testkit::{Sample, Sandbox, require};

use crate::harness::{Host, lsp, paths, sandbox, warden};

const PACKAGE: &[(&str, &str)] = &[
    ("shop/__init__.py", ""),
    ("shop/prices.py", "def total(): ...\n"),
    ("shop/cart.py", "from shop.prices import total\n\ntotal()\n"),
    ("docs/a.md", ""),
];

async fn committed(files: &[(&str, &str)]) -> Host {
    let files = sandbox(files);
    files.commit();
    Host::on(files).await
}

async fn since(host: &Host, revision: &str) -> ToolResult {
    host.lsp(json!({ "action": "check", "since": revision })).await
}

#[track_caller]
fn assert_clean(result: &ToolResult) {
    let sure_of = (&result.details["certainty"], &result.details["introduced_total"]);
    assert_eq!(sure_of, (&json!("final"), &json!(0)), "{}", result.text);
}

#[tokio::test]
async fn the_verdict_is_the_same_from_any_folder_of_a_project_without_a_manifest() {
    require!("pyright-langserver");
    let files = sandbox(PACKAGE);
    files.commit();
    files.replace("shop/prices.py", "()", "(rate)");
    let warden = warden(&files, warden_agent_tool::Environment::from_process()).await;
    for (folder, broken) in [("shop", "cart.py"), ("docs", "shop/cart.py")] {
        let session = warden.open(SessionOptions::new(folder, files.path(folder))).await.unwrap();
        let result = lsp(&session, json!({ "action": "check", "since": "HEAD" })).await;
        let found = paths(&result, "introduced");
        assert!(found.len() == 1 && found[0].ends_with(broken), "{folder}: {}", result.text);
    }
}

#[tokio::test]
async fn before_the_first_commit_every_file_is_new() {
    require!("pyright-langserver");
    let files = sandbox(PACKAGE);
    assert!(files.git(&["init"]) && files.git(&["add", "-A"]));
    let host = Host::on(files).await;
    assert_clean(&since(&host, "HEAD").await);
    host.files.replace("shop/prices.py", "()", "(tax)");
    assert_eq!(paths(&since(&host, "HEAD").await, "introduced"), ["shop/cart.py"]);
}

#[tokio::test]
async fn a_merge_under_way_counts_as_done() {
    require!("pyright-langserver");
    let host = committed(PACKAGE).await;
    assert!(host.files.git(&["branch", "feature"]));
    host.files.write("theirs.py", "size: int = None\n");
    host.files.commit();
    assert!(host.files.git(&["switch", "feature"]));
    host.files.write("ours.py", "size = 1\n");
    host.files.commit();
    assert!(host.files.git(&["merge", "--no-commit", "main"]));
    assert_clean(&since(&host, "main").await);
}

#[tokio::test]
async fn a_newer_commit_of_a_submodule_is_judged() {
    require!("pyright-langserver");
    let files = sandbox(&[
        ("rates/tax.py", "def rate(): ...\n"),
        ("cart.py", "from rates.tax import rate\n\nrate()\nold: int = None\n"),
        (".gitmodules", "[submodule \"rates\"]\npath = rates\nurl = ./rates\n"),
    ]);
    let in_submodule =
        |files: &Sandbox, args: &[&str]| assert!(files.git(&[&["-C", "rates"], args].concat()));
    for args in [&["init"][..], &["add", "."], &["commit", "-m", "First"]] {
        in_submodule(&files, args);
    }
    files.commit();
    files.replace("rates/tax.py", "()", "(country)");
    in_submodule(&files, &["commit", "-am", "Second"]);
    files.commit();
    let result = since(&Host::on(files).await, "HEAD~1").await;
    assert_eq!(paths(&result, "introduced"), ["cart.py"], "{}", result.text);
    assert_eq!(result.details["introduced_total"], 1, "{}", result.text);
}

#[tokio::test]
async fn an_old_error_moves_with_its_go_file() {
    require!("gopls");
    let broken = "package old\n\nvar X int = \"s\"\n";
    for (from, to) in [("old/a.go", "old/b.go"), ("old", "new")] {
        let host = committed(&[("go.mod", "module m\ngo 1.22\n"), ("old/a.go", broken)]).await;
        assert!(host.files.git(&["mv", from, to]));
        assert_clean(&since(&host, "HEAD").await);
    }
}

mod config {
    on_every_server!(a_config_that_the_compiler_rejects_is_not_clean: typescript_language_server typescript7);
}
async fn a_config_that_the_compiler_rejects_is_not_clean(files: Sandbox, _: &Sample) {
    let config = |options: &str| {
        format!(r#"{{"extends": "./base.json", "compilerOptions": {{{options}}}}}"#)
    };
    files.write_all(&[
        ("app/package.json", "{}"),
        ("app/base.json", r#"{"compilerOptions": {"strict": true}}"#),
        ("app/tsconfig.json", &config(r#""oldSlip": 1"#)),
        ("app/a.ts", "export const a = 1\n"),
    ]);
    files.commit();
    let host = Host::on(files).await;
    host.files.write("app/tsconfig.json", config(r#""noEmit": true, "oldSlip": 1"#));
    assert_clean(&since(&host, "HEAD").await);
    host.files.write("app/tsconfig.json", config(""));
    host.files.commit();
    for (file, old, new, named) in [
        ("app/base.json", "strict", "stricter", "stricter"),
        ("app/tsconfig.json", "./base", "./lost", "lost.json"),
        ("app/tsconfig.json", "{}", r#"{"types": ["absent"]}"#, "absent"),
    ] {
        host.files.replace(file, old, new);
        let result = since(&host, "HEAD").await;
        assert!(
            result.details["introduced_total"] != 0
                && result.text.contains(named)
                && !result.text.contains("Not checked"),
            "{}",
            result.text
        );
        assert!(host.files.git(&["checkout", "."]));
    }
}

#[tokio::test]
async fn javascript_that_uses_what_is_gone_is_broken_whether_or_not_its_types_are_checked() {
    require!("typescript-language-server");
    let host = committed(&[
        ("package.json", "{}"),
        ("prices.js", "exports.total = () => 1\n"),
        ("cart.js", "const { total } = require('./prices')\ntotal()\n"),
        ("typed.js", "// @ts-check\nconst prices = require('./prices')\nprices.total()\n"),
    ])
    .await;
    host.files.replace("prices.js", "1", "'other'");
    assert_clean(&since(&host, "HEAD").await);
    host.files.replace("prices.js", "total", "sum");
    let result = since(&host, "HEAD").await;
    assert_eq!(paths(&result, "introduced"), ["cart.js", "typed.js"], "{}", result.text);

    host.files.write("jsconfig.json", r#"{"compilerOptions": {"checkJs": true}}"#);
    let result = since(&host, "HEAD").await;
    assert_eq!(paths(&result, "introduced"), ["cart.js", "typed.js"], "{}", result.text);
}

/// It is of most use where the temporary folder ignores case.
#[tokio::test]
async fn a_move_that_changes_only_letter_case_breaks_importers() {
    require!("pyright-langserver");
    for (old, new) in [("shop/prices.py", "shop/Prices.py"), ("shop", "Shop")] {
        let host = committed(&[PACKAGE, &[("main.py", "import shop.prices\n")]].concat()).await;
        std::fs::rename(host.files.path(old), host.files.path(new)).unwrap();
        for result in [since(&host, "HEAD").await, host.check().await] {
            assert!(paths(&result, "introduced").contains(&"main.py"), "{}", result.text);
            assert_eq!(result.details["certainty"], "final", "{}", result.text);
        }
    }
}
