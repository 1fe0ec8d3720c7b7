//! `impact`: what it counts as changed, its commands, and its text.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use warden_agent_tool::{CallOptions, Environment, Folders, Outcome, Warden, mutates};
use warden_testkit::{Sandbox, Script};

use crate::harness::{Host, paths, sandbox};

pub(crate) const PRICES: (&str, &str) = ("prices.py", "def price(n):\n    return n * 2\n");
pub(crate) const TEST_PRICE: (&str, &str) = (
    "test_price.py",
    "import unittest\n\nfrom prices import price\n\n\nclass Price(unittest.TestCase):\n    def test_price(self):\n        self.assertEqual(price(1), 2)\n",
);

pub(crate) fn committed(files: &[(&str, &str)]) -> Sandbox {
    let files = sandbox(files);
    files.write(".gitignore", ".venv\nnode_modules\nCargo.lock\n*.log\n");
    files.commit();
    files
}

/// The shell lines of the commands for a change of `n * 2` in the first file.
async fn commands(files: &[(&str, &str)]) -> Vec<String> {
    let sandbox = committed(files);
    sandbox.replace(files[0].0, "n * 2", "n * 3");
    let result = Host::on(sandbox).await.lsp(json!({ "action": "impact", "since": "HEAD" })).await;
    let all = result.details["commands"].as_array().unwrap_or_else(|| panic!("{}", result.text));
    let mut all =
        Vec::from_iter(all.iter().filter_map(|it| it["shell"].as_str().map(String::from)));
    all.sort();
    all
}

#[tokio::test]
async fn commands_are_given_for_runners_that_are_not_installed() {
    let uses = "import { price } from '../../../lib';\ntest('price', () => price(1));\n";
    let lines = commands(&[
        ("lib.ts", "export const price = (n: number) => n * 2;\n"),
        ("package.json", r#"{"devDependencies":{"vitest":"4"}}"#),
        ("apps/a/src/it's [id].test.ts", uses),
        ("apps/b c/package.json", r#"{"scripts":{"test":"TZ=UTC jest --config unit.js --bail"}}"#),
        ("apps/b c/-src/a.test.ts", uses),
    ])
    .await;
    let jest = "(cd 'apps/b c' && TZ=UTC node_modules/.bin/jest --config unit.js --runTestsByPath ./-src/a.test.ts)";
    assert_eq!(lines, [jest, "node_modules/.bin/vitest run \"apps/a/src/it's [id].test.ts\""]);
}

#[tokio::test]
async fn cargo_gets_the_targets_and_modules_of_the_tests() {
    let test = |call| format!("#[test]\nfn it() {{\n    {call}(1);\n}}\n");
    let price = "/// ```\n/// shop::prices::price(1);\n/// ```\npub fn price(n: u32) -> u32 {\n    n * 2\n}\n";
    let lines = commands(&[
        ("src/prices.rs", &(price.to_owned() + &test("price"))),
        ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "pub mod prices;\n"),
        ("src/main.rs", &("fn main() {}\n".to_owned() + &test("shop::prices::price"))),
        ("tests/all/main.rs", "mod cart;\n"),
        ("tests/all/cart.rs", &test("shop::prices::price")),
    ])
    .await;
    let wanted = ["--bin shop", "--doc", "--lib -- prices::", "--test all"];
    for (line, options) in lines.iter().zip(wanted) {
        assert!(line.starts_with(&format!("cargo test {options}")), "{lines:?}");
    }
    assert_eq!(lines.len(), 4, "{lines:?}");
}

#[tokio::test]
async fn a_first_call_falls_back_to_the_last_commit_and_keeps_to_it() {
    let files = committed(&[PRICES, TEST_PRICE, ("other.py", "def other():\n    return 1\n")]);
    files.replace("prices.py", "n * 2", "n * 3");
    let host = Host::on(files).await;
    for changed in [&["prices.py"][..], &["other.py", "prices.py"]] {
        let result = host.lsp(json!({ "action": "impact" })).await;
        assert_eq!(
            (paths(&result, "changed"), paths(&result, "tests")),
            (changed.to_vec(), vec!["test_price.py"])
        );
        assert!(result.text.contains("since HEAD"), "{}", result.text);
        host.files.write("other.py", "def other():\n    return 2\n");
    }
}

#[tokio::test]
async fn it_leaves_the_errors_to_check_and_outlasts_a_clean_one() {
    let server = Script::new().build();
    let files = committed(&[PRICES, TEST_PRICE, ("a.fake", "fine\n")]).with_server(&server);
    let host = Host::on(files).await;
    host.check().await;
    host.files.write("a.fake", "fine too\n");
    let impact = host.lsp(json!({ "action": "impact" })).await;
    assert_eq!((&impact.details["since"], &impact.details["files"]), (&Value::Null, &json!(1)));
    let check = host.check().await;
    assert_eq!(
        (&check.details["scope"]["changed"], check.outcome()),
        (&json!(1), Outcome::Fine),
        "{}",
        check.text
    );
    host.files.replace("prices.py", "n * 2", "n * 3");
    let impact = host.lsp(json!({ "action": "impact" })).await;
    assert_eq!((&impact.details["since"], &impact.details["files"]), (&json!("HEAD"), &json!(2)));
}

#[tokio::test]
async fn the_text_of_a_large_change_stays_under_2_kb() {
    let (files, long) = (committed(&[PRICES]), "é".repeat(40));
    for number in 0..150 {
        let test =
            format!("from prices import price\n\n\ndef test_{long}_{number}():\n    price(1)\n");
        files.write(&format!("{long}/test_{number}.py"), test);
        files.write(&format!("{long}/{long}{number}.rb"), "def a\nend\n");
    }
    files.replace("prices.py", "n * 2", "n * 3");
    let result = Host::on(files).await.lsp(json!({ "action": "impact" })).await;
    assert_eq!(paths(&result, "tests").len(), 150);
    let text = &result.text;
    assert!(text.len() < 2_000 && text.contains("-m pytest") && text.contains(" more"), "{text}");
}

#[tokio::test]
async fn a_run_takes_trust_and_approval() {
    let marking = format!("open('ran.log', 'w').close()\n{}", TEST_PRICE.1);
    let files = committed(&[PRICES, (TEST_PRICE.0, &marking)]);
    files.replace("prices.py", "n * 2", "n * 3");
    let run = json!({ "action": "impact", "apply": true });
    assert!(mutates("lsp", &run) && !mutates("lsp", &json!({ "action": "impact" })));

    let builder = Warden::builder().environment(Environment::from_process());
    let wary = builder.folders(Folders::under(files.home())).start().await.unwrap();
    let result = wary.session("wary", files.root()).await.unwrap().call("lsp", &run).await;
    assert!(result.text.contains("lsp-warden trust"), "{}", result.text);
    assert_eq!((result.outcome(), &result.details["failed"]), (Outcome::Unsure, &Value::Null));

    let (host, asked) = (Host::on(files).await, Arc::new(Mutex::new(String::new())));
    assert!(!host.session.call("lsp_read", &run).await.success);
    let heard = Arc::clone(&asked);
    let decline = CallOptions::default().approve_with(move |proposal| {
        *heard.lock().unwrap() = proposal.summary;
        async { Err("Not now.".to_owned()) }
    });
    assert!(!host.session.call_with("lsp", &run, decline).await.success);
    assert!(asked.lock().unwrap().contains("test_price") && !host.files.path("ran.log").exists());
}
