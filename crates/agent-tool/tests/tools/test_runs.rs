//! Real test runners as judges of the two trees, in `impact` and at the end of a turn.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::time::Duration;

use serde_json::json;
use warden_agent_tool::{CallOptions, Outcome, Step, ToolResult, TurnEnd};
use warden_testkit::{Sandbox, assert_gone, tool};

use crate::harness::{Host, ONLY_TY, lsp, venv};
use crate::impact::{PRICES, TEST_PRICE, committed};

const PYTEST: &str = "from prices import price\n\n\ndef test_old():\n    assert price(0) == 1\n\n\ndef test_price():\n    assert price(1) == 2\n";

async fn run(host: &Host) -> ToolResult {
    host.lsp(json!({ "action": "impact", "since": "HEAD", "apply": true })).await
}

/// The failures in a list, each as its path and name.
fn named(result: &ToolResult, list: &str) -> Vec<String> {
    let all = result.details[list].as_array().unwrap_or_else(|| panic!("{}", result.text));
    let text = |it: &serde_json::Value| it.as_str().unwrap_or_default().to_owned();
    let mut all =
        Vec::from_iter(all.iter().map(|it| format!("{} {}", text(&it["path"]), text(&it["name"]))));
    all.sort();
    all
}

/// With `n * 2` in a file written as `code`, just these tests fail anew, and the tree stays as it is.
async fn fails(host: &Host, (file, code): (&str, &str), failed: &[&str]) -> ToolResult {
    let original = host.files.read(file);
    host.files.replace(file, "n * 2", code);
    let result = run(host).await;
    host.files.write(file, original);
    assert_eq!(named(&result, "failed"), failed, "{code}: {}", result.text);
    assert_eq!(result.outcome() == Outcome::ErrorsFound, !failed.is_empty(), "{}", result.text);
    assert!(
        result.success
            && host.files.git(&["add", "-A"])
            && host.files.git(&["diff", "--quiet", "HEAD"])
    );
    result
}

/// A new failure is told from an old one, and a harmless change is clean.
async fn judges(host: &Host, file: &str, failed: &[&str]) {
    for (code, failed) in [("n * 3", failed), ("n + n", &[])] {
        let result = fails(host, (file, code), failed).await;
        let found = (&result.details["failed_before"], &result.details["complete"]);
        assert_eq!(found, (&json!(1), &json!(true)), "{}", result.text);
    }
}

/// Gives a project a `.venv` with these packages, and that one's `site-packages`.
fn install(files: &Sandbox, package: &str) -> Option<std::path::PathBuf> {
    let (source, _) = (tool(package)?, tool("python3")?);
    let packages = venv(files);
    for entry in source.read_dir().ok()?.flatten() {
        symlink(entry.path(), packages.join(entry.file_name())).ok()?;
    }
    Some(packages)
}

async fn with_pytest(files: &[(&str, &str)]) -> Option<Host> {
    let files = committed(files);
    install(&files, "pytest")?;
    Some(Host::on(files).await)
}

async fn with_node(files: &[(&str, &str)]) -> Option<Host> {
    let (files, packages) = (committed(files), tool("test_runners")?);
    std::fs::create_dir(files.path("node_modules")).ok()?;
    for name in [".bin", "vitest", "jest"] {
        symlink(packages.join(name), files.path("node_modules").join(name)).ok()?;
    }
    Some(Host::on(files).await)
}

#[tokio::test]
async fn pytest_goes_past_a_first_failure_and_takes_any_file_name() {
    let odd = "from prices import price\n\n\ndef test_it():\n    assert price(2) == 4\n";
    let config = ("pytest.ini", "[pytest]\naddopts = -x --ff\n");
    let files = [
        PRICES,
        config,
        ("test_price.py", PYTEST),
        ("-a/test_[b].py", odd),
        ("-a/test_é $c.py", odd),
    ];
    let Some(host) = with_pytest(&files).await else { return };
    let failed = ["-a/test_[b].py test_it", "-a/test_é $c.py test_it", "test_price.py test_price"];
    judges(&host, "prices.py", &failed).await;
}

#[tokio::test]
async fn a_python_run_that_breaks_off_is_a_failure() {
    let Some(host) = with_pytest(&[PRICES, ("test_price.py", PYTEST)]).await else { return };
    let ends = [
        "n *",
        "__import__('os')._exit(0)",
        "__import__('os').abort()",
        "__import__('pytest').exit('', 0)",
    ];
    for code in ends {
        fails(&host, ("prices.py", code), &["test_price.py "]).await;
    }
}

#[tokio::test]
async fn what_was_not_run_is_never_clean() {
    let skipped = format!("import pytest\n\npytestmark = pytest.mark.skip\n{PYTEST}");
    let cases = [
        (format!("import nowhere\n{PYTEST}"), "", "may be new or old"),
        (PYTEST.to_owned(), "python_functions = check_*", "no result"),
        (PYTEST.to_owned(), "addopts = --no-such-option", "may be new or old"),
        (PYTEST.to_owned(), "addopts = --stepwise", "may be new or old"),
        (skipped, "", "skipped"),
    ];
    for (test, setting, said) in cases {
        let files =
            [PRICES, ("test_price.py", &test), ("pytest.ini", &format!("[pytest]\n{setting}\n"))];
        let Some(host) = with_pytest(&files).await else { return };
        let result = fails(&host, ("prices.py", "n * 3"), &[]).await;
        assert!(
            result.outcome() == Outcome::Unsure && result.text.contains(said),
            "{}",
            result.text
        );
    }
    let files = committed(&[PRICES, ("pytest.ini", "")]);
    venv(&files);
    files.write("test_price.py", PYTEST);
    let result = run(&Host::on(files).await).await;
    assert!(
        result.outcome() == Outcome::Unsure && result.text.contains("pytest is not installed"),
        "{}",
        result.text
    );
}

#[tokio::test]
async fn no_install_makes_a_new_failure_look_old() {
    for way in ["none", "path", "copy", "link"] {
        let folder = if way == "link" { "lib" } else { "src" };
        let (source, test) = (format!("{folder}/prices.py"), ("tests/test_price.py", PYTEST));
        let files = committed(&[(&source, PRICES.1), test, ("pyproject.toml", "")]);
        let Some(packages) = install(&files, "pytest") else { return };
        match way {
            "path" => {
                std::fs::write(packages.join("shop.pth"), files.path("src").to_str().unwrap())
            }
            "copy" => std::fs::write(packages.join("prices.py"), PRICES.1),
            "link" => symlink(files.path(&source), packages.join("prices.py")),
            _ => Ok(()),
        }
        .unwrap();
        let host = Host::on(files).await;
        if way == "link" {
            let result = fails(&host, (&source, "n * 3"), &[]).await;
            assert_eq!(named(&result, "undecided").len(), 2, "{}", result.text);
        } else {
            fails(&host, (&source, "n * 3"), &["tests/test_price.py test_price"]).await;
        }
    }
}

#[tokio::test]
async fn a_worktree_tests_its_own_code_with_the_packages_of_the_main_checkout() {
    let script = "const { price } = require('lib');\nrequire('node:test')('it', () => require('assert').equal(price(1), 2));\n";
    let Some(host) = with_node(&[
        ("src/prices.py", PRICES.1),
        ("test_price.py", PYTEST),
        ("package.json", r#"{"workspaces":["lib"],"dependencies":{"lib":"*"}}"#),
        ("lib/package.json", r#"{"name":"lib"}"#),
        ("lib/index.js", "exports.price = (n) => n * 2;\n"),
        ("a.test.js", script),
    ])
    .await
    else {
        return;
    };
    let Some(packages) = install(&host.files, "pytest") else { return };
    std::fs::write(packages.join("shop.pth"), host.files.path("src").to_str().unwrap()).unwrap();
    symlink("../lib", host.files.path("node_modules/lib")).unwrap();
    assert!(host.files.git(&["worktree", "add", "side"]));
    host.files.replace("side/src/prices.py", "n * 2", "n * 3");
    host.files.replace("side/lib/index.js", "n * 2", "n * 3");
    let session = host.warden.session("side", host.files.path("side")).await.unwrap();
    let result = lsp(&session, json!({ "action": "impact", "apply": true })).await;
    assert_eq!(
        named(&result, "failed"),
        ["a.test.js it", "test_price.py test_price"],
        "{}",
        result.text
    );
}

#[tokio::test]
async fn built_output_that_lacks_the_change_is_not_clean() {
    let test = "const { price } = require('lib');\nrequire('node:test')('it', () => require('assert').equal(price(1), 2));\n";
    let Some(host) = with_node(&[
        ("lib/package.json", r#"{"name":"lib","main":"dist/index.js","types":"dist/index.d.ts"}"#),
        ("lib/tsconfig.json", r#"{"compilerOptions":{"outDir":"dist","declaration":true}}"#),
        ("lib/src/index.ts", "export const price = (n: number) => n * 2;\n"),
        ("lib/.gitignore", "dist\n"),
        ("lib/dist/index.js", "exports.price = (n) => n * 2;\n"),
        ("lib/dist/index.d.ts", "export declare const price: (n: number) => number;\n"),
        ("app/package.json", r#"{"dependencies":{"lib":"*"}}"#),
        ("app/tsconfig.json", "{}"),
        ("app/a.test.js", test),
    ])
    .await
    else {
        return;
    };
    symlink("../lib", host.files.path("node_modules/lib")).unwrap();
    let result = fails(&host, ("lib/src/index.ts", "n * 3"), &[]).await;
    assert!(
        result.outcome() == Outcome::Unsure && result.text.contains("Build it"),
        "{}",
        result.text
    );
    host.files.replace("lib/dist/index.js", "n * 2", "n * 3");
    let result = fails(&host, ("lib/src/index.ts", "n * 3"), &[]).await;
    assert_eq!(named(&result, "undecided"), ["app/a.test.js it"], "{}", result.text);
}

#[tokio::test]
async fn a_test_that_fails_otherwise_in_the_copy_is_undecided() {
    let test = "import os\n\nfrom prices import price\n\n\ndef test_it():\n    os.stat('.git')\n    assert price(1) == 2\n";
    let Some(host) = with_pytest(&[PRICES, ("test_price.py", test)]).await else { return };
    let result = fails(&host, ("prices.py", "n * 3"), &[]).await;
    assert_eq!(named(&result, "undecided"), ["test_price.py test_it"]);
}

#[tokio::test]
async fn a_test_that_fails_only_once_is_undecided() {
    let test = "import os\n\nfrom prices import price\n\n\ndef test_it():\n    is_first = not os.path.exists('ran.log')\n    \
        open('ran.log', 'w').close()\n    assert price(1) and not is_first\n";
    let Some(host) = with_pytest(&[PRICES, ("test_price.py", test)]).await else { return };
    let result = fails(&host, ("prices.py", "n + n"), &[]).await;
    assert_eq!(named(&result, "undecided"), ["test_price.py test_it"]);
}

#[tokio::test]
async fn unittest_and_django_are_judges() {
    let test = format!(
        "{}\n    def test_old(self):\n        self.assertEqual(price(0), 1)\n",
        TEST_PRICE.1
    );
    let manage = "import sys\nfrom django.conf import settings\nfrom django.core.management import execute_from_command_line\n\n\
        settings.configure()\nexecute_from_command_line(sys.argv)\n";
    for (script, runner) in [("tool.py", "-m unittest"), ("manage.py", "manage.py test")] {
        let files = committed(&[
            PRICES,
            ("tests/__init__.py", ""),
            ("tests/test_price.py", &test),
            (script, manage),
        ]);
        let Some(_) = install(&files, "django") else { return };
        let host = Host::on(files).await;
        judges(&host, "prices.py", &["tests/test_price.py Price.test_price"]).await;
        let result =
            fails(&host, ("prices.py", "n\nimport nowhere"), &["tests/test_price.py "]).await;
        assert_eq!(
            result.details["commands"][0]["shell"],
            format!(".venv/bin/python {runner} tests.test_price")
        );
    }
}

#[tokio::test]
async fn a_hung_test_ends_with_the_call_and_leaves_the_results_before_it() {
    let hangs = "\n\ndef test_hangs():\n    import os, subprocess\n    if price(1) == 3:\n        \
        child = subprocess.Popen(['sleep', '600'], start_new_session=True)\n        \
        open('pids.log', 'w').write(f'{os.getpid()} {child.pid}')\n        child.wait()\n";
    let Some(host) = with_pytest(&[PRICES, ("test_price.py", &format!("{PYTEST}{hangs}"))]).await
    else {
        return;
    };
    host.files.replace("prices.py", "n * 2", "n * 3");
    let result = host.lsp(json!({ "action": "impact", "apply": true, "timeout": 30 })).await;
    let failing = [named(&result, "failed"), named(&result, "undecided")].concat();
    assert!(failing.contains(&"test_price.py test_price".to_owned()), "{}", result.text);
    assert!(
        result.details["complete"] == false && result.text.contains("Time ran out"),
        "{}",
        result.text
    );
    assert_gone(&Vec::from_iter(
        host.files.read("pids.log").split(' ').map(|it| it.parse().unwrap()),
    ));
}

#[tokio::test]
async fn the_runners_of_javascript_are_judges() {
    let tests = "const is = (a, b) => { if (a !== b) throw new Error(`got ${a}`); };\n\
        test('old', () => is(price(0), 1));\ntest('same', () => is(price(0), 0));\ntest('same', () => is(price(1), 2));\n";
    let (module, script) =
        ("export const price = (n) => n * 2;\n", "exports.price = (n) => n * 2;\n");
    let cases = [
        (
            module,
            "import { test } from 'vitest';\nimport { price } from 'lib';\n",
            r#"{"type":"module"}"#,
            "export default { test: { bail: 1 } };",
        ),
        (script, "const { price } = require('lib');\n", r#"{"jest":{"bail":1}}"#, ""),
        (
            script,
            "const test = require('node:test');\nconst { price } = require('lib');\n",
            "{}",
            "",
        ),
    ];
    for (library, head, manifest, config) in cases {
        let (test, own) = (format!("{head}{tests}"), manifest.replace(r#""jest":{"bail":1}"#, ""));
        let own = own.replacen(
            '{',
            if own == "{}" { r#"{"name":"lib""# } else { r#"{"name":"lib","# },
            1,
        );
        let mut files = vec![
            ("lib/index.js", library),
            ("lib/package.json", &own),
            ("package.json", manifest),
            ("-a/[id] (1).test.js", &test),
        ];
        files.extend((!config.is_empty()).then_some(("vitest.config.js", config)));
        let Some(host) = with_node(&files).await else { return };
        symlink("../lib", host.files.path("node_modules/lib")).unwrap();
        judges(&host, "lib/index.js", &["-a/[id] (1).test.js same"]).await;
        fails(
            &host,
            ("lib/index.js", "n * 2;\nthrow new Error('at load')"),
            &["-a/[id] (1).test.js "],
        )
        .await;
    }
}

#[tokio::test]
async fn an_error_outside_any_test_is_not_hidden_by_an_old_failure() {
    let test = "import { test } from 'vitest';\nimport { price } from './lib';\ntest('old', () => { throw new Error('old'); });\n\
        test('it', async () => { price(1); await new Promise((done) => setTimeout(done)); });\n";
    let Some(host) =
        with_node(&[("lib.js", "export const price = (n) => n * 2;\n"), ("a.test.js", test)]).await
    else {
        return;
    };
    fails(&host, ("lib.js", "void Promise.reject(new Error('late'))"), &["a.test.js "]).await;
}

#[tokio::test]
async fn a_hook_that_fails_is_not_hidden_by_an_old_failure() {
    let vitest = "import { test, describe, beforeAll, afterAll } from 'vitest';\nimport { price } from './lib';";
    let jest = "const { price } = require('./lib');";
    let cases = [
        (vitest, "describe('d', () => { beforeAll(hook); test('x', () => {}); });", "d"),
        (vitest, "describe('d', () => { afterAll(hook); test('x', () => {}); });", "d"),
        (vitest, "afterAll(hook);", ""),
        (jest, "afterAll(hook);", ""),
    ];
    for (head, hooks, name) in cases {
        let test = format!(
            "{head}\nconst hook = () => {{ if (price(1) !== 2) throw new Error('boom'); }};\n\
            test('old', () => {{ throw new Error('old'); }});\n{hooks}\n"
        );
        let export = if head == jest { "exports.price" } else { "export const price" };
        let library = format!("{export} = (n) => n * 2;\n");
        let files =
            [("lib.js", &*library), ("a.test.js", &test), ("package.json", r#"{"jest":{}}"#)];
        let Some(host) = with_node(&files).await else { return };
        let result = fails(&host, ("lib.js", "n * 3"), &[&format!("a.test.js {name}")]).await;
        assert!(result.text.contains("boom"), "{}", result.text);
    }
}

#[tokio::test]
async fn a_test_that_no_longer_runs_is_never_clean() {
    let head = "import pytest\nfrom prices import price\n";
    let old = "def test_old():\n    assert price(0)\n";
    let tests = [
        "if price(1) != 2:\n    pytest.importorskip('nowhere')\ndef test_it(): price(1)\n"
            .to_owned(),
        "if price(1) == 2:\n    def test_it(): price(1)\ndef test_not(): pytest.skip()\n"
            .to_owned(),
        format!("{old}@pytest.mark.skipif(price(1) != 2, reason='')\ndef test_it(): price(1)\n"),
        format!("{old}if price(1) == 2:\n    def test_it(): price(1)\n"),
    ];
    for test in tests {
        let files = [
            PRICES,
            ("test_a.py", &format!("{head}{test}")),
            ("test_b.py", &format!("{head}def test_b(): price(1)\n")),
        ];
        let Some(host) = with_pytest(&files).await else { return };
        let result = fails(&host, ("prices.py", "n * 3"), &[]).await;
        let is_said = result.text.contains("Tests in test_a.py pass without the changes");
        assert!(result.outcome() == Outcome::Unsure && is_said, "{}", result.text);
    }
}

#[tokio::test]
async fn files_with_no_tests_or_that_the_project_excludes_are_passed_over() {
    let live =
        "from prices import price\nopen('ran', 'w')\ndef test_live(): assert price(1) == 2\n";
    let conftest = "collect_ignore = ['test_a.py']\ndef pytest_ignore_collect(collection_path):\n    \
        return collection_path.name == 'hooked' or None\n";
    let mut files = vec![
        PRICES,
        ("pytest.ini", "[pytest]\naddopts = --ignore=tests/live\nnorecursedirs = manual\n"),
        ("tests/conftest.py", conftest),
        ("tests/live/conftest.py", "import nowhere\n"),
        ("tests/test_price.py", PYTEST),
        (
            "tests/test_mixin.py",
            "from prices import price\nclass Mixin:\n    def test_it(self): price(1)\n",
        ),
    ];
    let excluded = [
        "tests/test_a.py",
        "tests/live/test_b.py",
        "tests/manual/test_c.py",
        "tests/hooked/test_d.py",
    ];
    files.extend(excluded.map(|it| (it, live)));
    let Some(host) = with_pytest(&files).await else { return };
    judges(&host, "prices.py", &["tests/test_price.py test_price"]).await;

    let test = "const { price } = require('../lib');\ntest('old', () => expect(0).toBe(1));\n\
        test('it', () => expect(price(1)).toBe(2));\n";
    let files = [
        ("package.json", r#"{"jest":{"testPathIgnorePatterns":["/e2e/"]}}"#),
        ("lib.js", "exports.price = (n) => n * 2;\n"),
        ("e2e/a.test.js", test),
        ("unit/a.test.js", test),
    ];
    let Some(host) = with_node(&files).await else { return };
    judges(&host, "lib.js", &["unit/a.test.js it"]).await;
}

#[tokio::test]
async fn an_old_failure_stays_old_in_a_renamed_file() {
    let Some(host) = with_pytest(&[PRICES, ("test_a.py", PYTEST)]).await else { return };
    std::fs::rename(host.files.path("test_a.py"), host.files.path("test_b.py")).unwrap();
    host.files.replace("prices.py", "n * 2", "n * 3");
    let result = run(&host).await;
    assert_eq!(named(&result, "failed"), ["test_b.py test_price"], "{}", result.text);
    assert_eq!(result.details["failed_before"], 1, "{}", result.text);
}

#[tokio::test]
async fn unittest_finds_a_helper_beside_a_test_and_its_diff_is_left_out() {
    let test = "import unittest\nimport helper\nfrom prices import price\nclass T(unittest.TestCase):\n    \
        def test_it(self): self.assertEqual(str(price(50)), '100')\n";
    let Some(_) = tool("python3") else { return };
    let files = committed(&[PRICES, ("tests/helper.py", ""), ("tests/test_a.py", test)]);
    venv(&files);
    let host = Host::on(files).await;
    let result = fails(&host, ("prices.py", "n * 3"), &["tests/test_a.py T.test_it"]).await;
    assert_eq!(result.details["failed"][0]["message"], "AssertionError: '150' != '100'");
    let range = host.lsp(json!({ "action": "impact", "since": "HEAD~1..HEAD" })).await;
    assert!(!range.success && range.text.contains("one revision"), "{}", range.text);
}

#[tokio::test]
async fn a_file_that_node_leaves_early_has_failed() {
    let test = "const test = require('node:test');\nconst { price } = require('./lib');\n\
        test('old', () => { throw new Error('old'); });\n\
        test('it', async () => { await new Promise((done) => setTimeout(done, 200)); price(1); });\n";
    let Some(host) =
        with_node(&[("lib.js", "exports.price = (n) => n * 2;\n"), ("a.test.js", test)]).await
    else {
        return;
    };
    for code in ["process.exit(0)", "process.exit(1)", "process.abort()"] {
        fails(&host, ("lib.js", code), &["a.test.js "]).await;
    }
}

#[tokio::test]
async fn go_test_is_a_judge() {
    let Some(_) = tool("go") else { return };
    let test = |package, head, call| {
        format!(
            "package {package}\n\nimport \"testing\"\n{head}\nfunc TestIt(t *testing.T) {{\n\tt.Run(\"one\", func(t *testing.T) {{\n\t\tif {call}(1) != 2 {{\n\t\t\tt.Error(\"wrong\")\n\t\t}}\n\t}})\n}}\n"
        )
    };
    let old = "func TestOld(t *testing.T) { t.Error(Price(0)) }\n";
    let host = Host::on(committed(&[
        ("go.work", "go 1.22\n\nuse ./prices\nuse ./cart\n"),
        ("prices/go.mod", "module shop.test/prices\n\ngo 1.22\n"),
        ("prices/prices.go", "package prices\n\nfunc Price(n int) int { return n * 2 }\n"),
        ("prices/prices_test.go", &test("prices", old, "Price")),
        ("cart/go.mod", "module shop.test/cart\n\ngo 1.22\n"),
        ("cart/sum/sum_test.go", &test("sum", "import \"shop.test/prices\"\n", "prices.Price")),
    ]))
    .await;
    let file = "prices/prices.go";
    judges(&host, file, &["cart/sum/sum_test.go TestIt/one", "prices/prices_test.go TestIt/one"])
        .await;
    let result =
        fails(&host, (file, "nowhere"), &["cart/sum/sum_test.go ", "prices/prices_test.go "]).await;
    assert!(result.text.contains("undefined: nowhere"), "{}", result.text);
    host.files.write("prices/tagged_test.go", "//go:build slow\n\npackage prices\n\nimport \"testing\"\n\nfunc TestSlow(t *testing.T) { Price(1) }\n");
    let result = run(&host).await;
    assert!(
        result.outcome() == Outcome::Unsure && result.text.contains("no result"),
        "{}",
        result.text
    );
}

#[tokio::test]
async fn cargo_test_is_a_judge() {
    let prices = "/// ```\n/// assert_eq!(shop::prices::price(1), 2);\n/// ```\npub fn price(n: u32) -> u32 {\n    n * 2\n}\n\n\
        #[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {\n        assert_eq!(super::price(0), 1);\n    }\n\n    \
        #[test]\n    #[should_panic]\n    fn odd() {\n        assert_eq!(super::price(1), 3);\n    }\n}\n";
    let host = Host::on(committed(&[
        ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n\n[workspace]\n"),
        ("src/lib.rs", "pub mod prices;\n#[cfg(test)]\n#[path = \"lib_tests.rs\"]\nmod tests;\n"),
        (
            "src/lib_tests.rs",
            "#[test]\nfn one() {\n    assert_eq!(crate::prices::price(1), 2);\n}\n",
        ),
        ("src/prices.rs", prices),
        ("tests/cart.rs", "#[test]\nfn total() {\n    assert_eq!(shop::prices::price(2), 4);\n}\n"),
    ]))
    .await;
    let failed = [
        "src/lib_tests.rs tests::one",
        "src/prices.rs prices::price (doctest)",
        "src/prices.rs prices::tests::odd",
        "tests/cart.rs total",
    ];
    judges(&host, "src/prices.rs", &failed).await;
    for (code, said) in
        [("nowhere", "cannot find value"), ("std::process::exit(n as i32 * 0)", "whole file")]
    {
        host.files.write("src/prices.rs", prices.replace("n * 2", code));
        let result = run(&host).await;
        assert!(
            result.outcome() == Outcome::ErrorsFound && result.text.contains(said),
            "{}",
            result.text
        );
    }
}

#[tokio::test]
async fn tests_decide_the_end_of_a_turn_once_for_each_tree() {
    let counting = format!("open('runs.log', 'a').write('.')\n{PYTEST}");
    let config = ("lsp-warden.toml", "tests_at_end_of_turn = true\n");
    let (Some(host), Some(_)) =
        (with_pytest(&[PRICES, config, ("test_price.py", &counting)]).await, tool("ty"))
    else {
        return;
    };
    host.files.configure(ONLY_TY);
    let turn = host.session.turn();
    let edit = async |code: &str| {
        let write = async { host.files.write("prices.py", PRICES.1.replace("n * 2", code)) };
        turn.run(&Step::edit(["prices.py"]), write).await
    };
    turn.begin().await;
    edit("n * 3").await;
    assert!(!host.files.path("runs.log").exists());
    let end = turn.end().await;
    assert!(
        matches!(&end, TurnEnd::Held(text) if text.contains(" test_price:") && !text.contains("test_old")),
        "{end:?}"
    );
    edit("n + n").await;
    assert_eq!(turn.end().await, TurnEnd::Clean);
    let runs = host.files.read("runs.log");
    turn.begin().await;
    assert_eq!((turn.end().await, host.files.read("runs.log")), (TurnEnd::Clean, runs));

    turn.begin().await;
    edit("__import__('time').sleep(600)").await;
    let end =
        turn.clone().with(CallOptions::default().timeout(Duration::from_secs(15))).end().await;
    assert!(
        matches!(&end, TurnEnd::Unconfirmed(Some(line)) if line.contains("Time ran out")),
        "{end:?}"
    );
    turn.begin().await;
    assert_eq!(turn.end().await, TurnEnd::Unconfirmed(None));
}

#[tokio::test]
async fn an_old_failure_under_a_new_name_is_not_blamed() {
    let tests = "import pytest\nfrom prices import price\n\n\n@pytest.mark.parametrize('n', [price(1)])\ndef test_old(n):\n    raise KeyError('rate')\n\n\n@pytest.mark.parametrize('n', [price(1)])\ndef test_even(n):\n    assert n % 2 == 0\n";
    let Some(host) = with_pytest(&[PRICES, ("test_a.py", tests)]).await else { return };
    let result = fails(&host, ("prices.py", "n * 3"), &["test_a.py test_even[3]"]).await;
    assert_eq!(named(&result, "undecided"), ["test_a.py test_old[3]"], "{}", result.text);
}
