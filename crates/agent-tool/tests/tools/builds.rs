//! The last word, from the project's own build.

use serde_json::json;
use warden_agent_tool::{CallOptions, TurnEnd};
use warden_testkit::require;

use crate::harness::{Host, paths, sandbox};

const OPTIONS: &str = r#""strict": true, "types": [], "module": "commonjs""#;

async fn assert_breaks(host: &Host, broken: &[&str]) {
    let result = host.check().await;
    let sure_of = ["certainty", "basis"].map(|key| result.details[key].as_str());
    assert_eq!(paths(&result, "introduced"), broken, "{}", result.text);
    assert_eq!(sure_of, [Some("final"), Some("whole")], "{}", result.text);
}

#[tokio::test]
async fn a_package_that_is_imported_through_its_output_is_built_aside() {
    require!("typescript-language-server");
    let library = format!(
        r#"{{"compilerOptions": {{{OPTIONS}, "declaration": true, "outDir": "dist", "rootDir": "src"}}, "include": ["src"]}}"#
    );
    let declared = "export declare function tally(n: number): number;\n";
    let files = sandbox(&[
        (".gitignore", "dist\nnode_modules\n"),
        ("package.json", r#"{"private": true, "workspaces": ["core", "app"]}"#),
        (
            "core/package.json",
            r#"{"name": "core", "main": "dist/index.js", "types": "dist/index.d.ts"}"#,
        ),
        ("core/tsconfig.json", &library),
        ("core/src/index.ts", "export function tally(n: number) { return n; }\n"),
        ("core/dist/index.d.ts", declared),
        ("app/package.json", r#"{"name": "app", "dependencies": {"core": "*"}}"#),
        ("app/tsconfig.json", &format!(r#"{{"compilerOptions": {{{OPTIONS}}}}}"#)),
        ("app/main.ts", "import { tally } from 'core';\ntally(1);\n"),
        ("node_modules/.keep", ""),
    ]);
    warden_testkit::symlink("../core", files.path("node_modules/core"));
    let host = Host::on(files).await;
    host.files.replace("core/src/index.ts", "n: number", "n: number, m: number");
    assert_breaks(&host, &["app/main.ts"]).await;
    assert_eq!(host.files.read("core/dist/index.d.ts"), declared);
    host.files.replace("app/main.ts", "(1)", "(1, 2)");
    assert_breaks(&host, &[]).await;
}

#[tokio::test]
async fn a_broken_file_that_is_moved_into_the_build_is_new() {
    require!("typescript-language-server");
    let config = format!(r#"{{"compilerOptions": {{{OPTIONS}}}, "include": ["src"]}}"#);
    let host = Host::on(sandbox(&[
        ("tsconfig.json", &config),
        ("src/a.ts", "export const a = 1;\n"),
        ("drafts/b.ts", "export const b: string = 1;\n"),
    ]))
    .await;
    host.files.replace("src/a.ts", "1", "2");
    assert_breaks(&host, &[]).await;
    std::fs::rename(host.files.path("drafts/b.ts"), host.files.path("src/b.ts")).unwrap();
    assert_breaks(&host, &["src/b.ts"]).await;
}

#[tokio::test]
async fn plain_javascript_breaks_when_an_export_takes_another_shape() {
    require!("typescript-language-server");
    let host = Host::on(sandbox(&[
        ("package.json", "{}"),
        ("tally.js", "function tally() {}\nmodule.exports = tally;\n"),
        ("main.js", "const tally = require('./tally');\ntally();\nconst loose = 'a' * 2;\n"),
    ]))
    .await;
    host.files.replace("main.js", "* 2", "* 3");
    assert_breaks(&host, &[]).await;
    host.files.replace("tally.js", "= tally", "= { tally }");
    assert_breaks(&host, &["main.js"]).await;
}

#[tokio::test]
async fn a_linter_counts_at_the_end_and_not_after_each_edit() {
    require!("ty", "ruff", "git");
    let files = sandbox(&[("ruff.toml", "lint.select = ['F']\n"), ("a.py", "import sys\n")]);
    files.commit();
    let host = Host::on(files).await;
    host.session.before_edit(&["a.py"]).await;
    host.files.write("a.py", "import sys\nimport os\n");
    assert_eq!(host.session.after_edit(&["a.py"]).await.text, None);
    let since = host.lsp(json!({ "action": "check", "since": "HEAD" })).await;
    assert_eq!(since.details["introduced_total"], 1, "{}", since.text);
    let end = host.session.finish_turn(CallOptions::default()).await;
    assert!(
        matches!(&end, TurnEnd::Held(it) if it.contains("`os`") && !it.contains("`sys`")),
        "{end:?}"
    );
}

#[tokio::test]
async fn a_referenced_project_is_built_aside_whatever_its_config_is_called() {
    require!("typescript-language-server");
    let config = |name: &str, references: &str| {
        format!(
            r#"{{"compilerOptions": {{{OPTIONS}, "composite": true, "outDir": "../dist/{name}"}},
                "include": ["{name}"], "references": [{references}]}}"#
        )
    };
    let [lib, spec] = ["lib", "spec"].map(|it| format!(r#"{{"path": "./tsconfig.{it}.json"}}"#));
    let host = Host::on(sandbox(&[
        (".gitignore", "dist\n"),
        ("core/tsconfig.json", &format!(r#"{{"files": [], "references": [{lib}, {spec}]}}"#)),
        ("core/tsconfig.lib.json", &config("lib", "")),
        ("core/tsconfig.spec.json", &config("spec", &lib)),
        ("core/lib/a.ts", "export function tally(n: number) {}\n"),
        ("core/spec/a.ts", "import { tally } from '../lib/a';\ntally(1);\n"),
    ]))
    .await;
    host.files.replace("core/lib/a.ts", "n: number", "n: number, m: number");
    assert_breaks(&host, &["core/spec/a.ts"]).await;
    host.files.replace("core/spec/a.ts", "(1)", "(1, 2)");
    assert_breaks(&host, &[]).await;
    assert!(!host.files.path("dist").exists());
}

#[tokio::test]
async fn a_mended_error_does_not_excuse_its_twin_in_another_file() {
    require!("ty");
    let function = |name: &str, value: &str| format!("def {name}() -> int:\n    return {value}\n");
    let (a, b) = (function("a", "None"), function("b", "1"));
    let host = Host::on(sandbox(&[("a.py", &a), ("b.py", &b)])).await;
    host.files.write("a.py", function("a", "1"));
    host.files.write("b.py", function("b", "None"));
    assert_breaks(&host, &["b.py"]).await;
}

#[tokio::test]
async fn an_error_in_a_macro_is_told_where_the_macro_is_used() {
    require!("clangd", "cc");
    let files = sandbox(&[
        ("a.h", "int add(int);\n#define ONE add(1)\n"),
        ("a.c", "#include \"a.h\"\nint one(void) { return ONE; }\n"),
    ]);
    let unit =
        json!({ "directory": files.root(), "file": "a.c", "arguments": ["cc", "-c", "a.c"] });
    files.write("compile_commands.json", json!([unit]).to_string());
    let host = Host::on(files).await;
    host.files.replace("a.h", "(int)", "(int, int)");
    assert_breaks(&host, &["a.c"]).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_line_break_in_a_name_does_not_mislead_about_a_checkers_output() {
    require!("typescript-language-server");
    let (config, name) = (format!(r#"{{"compilerOptions": {{{OPTIONS}}}}}"#), "a\nb.ts");
    let user = "import { c } from './c';\nc.toFixed();\nold;\n";
    let files = [("tsconfig.json", &*config), ("c.ts", "export const c = 1;\n"), (name, user)];
    let host = Host::on(sandbox(&files)).await;
    host.files.write(name, format!("export const d = 1;\n{user}"));
    assert_breaks(&host, &[]).await;
    host.files.replace("c.ts", "1", "''");
    assert_breaks(&host, &[name]).await;
}

#[cfg(unix)]
#[tokio::test]
async fn what_a_write_breaks_under_another_hard_link_is_its_own() {
    require!("ty");
    let price = "def price() -> int:\n    return 1\n";
    let files =
        sandbox(&[("p/m.py", price), ("q/m.py", price), ("p/a.py", "from .m import price\n")]);
    std::fs::hard_link(files.path("p/a.py"), files.path("q/a.py")).unwrap();
    let host = Host::on(files).await;
    let rename = json!({ "action": "rename", "file": "p/m.py", "symbol": "price", "new_name": "cost", "apply": true });
    let result = host.lsp(rename).await;
    assert!(
        result.text.contains("hard links") && result.text.contains("q/a.py:1"),
        "{}",
        result.text
    );
}
