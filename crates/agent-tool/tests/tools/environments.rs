//! Projects whose packages and flags are not where a server looks by itself.

use serde_json::json;
use warden_agent_tool::{Environment, Folders, Warden};
use warden_testkit::{Sandbox, require};

use crate::harness::{Host, ONLY_PYRIGHT, ONLY_TY, assert_breaks, lsp, paths, run, sandbox, venv};

const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "noEmit": true, "module": "preserve", "types": [], "skipLibCheck": true}, "include": ["src"]}"#;

#[tokio::test]
async fn the_users_of_a_package_behind_an_import_hook_are_judged() {
    require!("ty", "pyright", "mypy", "python3");
    for (config, settings) in
        [(ONLY_TY, ""), (ONLY_PYRIGHT, ""), (ONLY_TY, "[tool.mypy]\nfiles = ['app']\n")]
    {
        let files = sandbox(&[
            (".gitignore", ".venv\n"),
            ("pyproject.toml", settings),
            ("tests/__init__.py", ""),
            ("tests/data.py", "COUNT = 1\n"),
            ("libs/pricing/pyproject.toml", ""),
            ("libs/pricing/tests/__init__.py", ""),
            (
                "libs/pricing/pricing/__init__.py",
                "def total(count: int) -> int:\n    return count\n",
            ),
            ("app/cart.py", "from pricing import total\n\ntotal(1)\n"),
        ]);
        files.configure(config);
        let packages = venv(&files);
        let hook = format!(
            "MAPPING = {{'pricing': '{}'}}\nclass _EditableFinder: ...\ndef install(): ...\n",
            files.path("libs/pricing/pricing").display()
        );
        std::fs::write(packages.join("__editable___pricing_finder.py"), hook).unwrap();
        let line = "import __editable___pricing_finder; __editable___pricing_finder.install()";
        std::fs::write(packages.join("__editable__.pricing.pth"), line).unwrap();
        files.commit();
        let host = Host::on(files).await;
        host.check().await;
        host.files.write("app/till.py", "from tests.data import COUNT\n\nprint(COUNT)\n");
        host.files.replace(
            "libs/pricing/pricing/__init__.py",
            "count: int",
            "count: int, tax: int",
        );
        assert_breaks(&host.check().await, &["app/cart.py"]);
    }
}

#[tokio::test]
async fn the_user_of_a_package_that_cannot_be_found_is_not_covered() {
    require!("ty");
    let files = sandbox(&[
        ("code/__init__.py", ""),
        ("code/totals.py", "def cents(count: int): ...\n"),
        ("cart.py", "from pricing.totals import cents\n"),
        ("till.py", "from other.totals import change\n"),
    ]);
    files.commit();
    let host = Host::on(files).await;
    host.check().await;
    host.files.replace("code/totals.py", "count: int", "count: int, tax: int");
    assert_eq!(paths(&host.check().await, "uncovered"), ["cart.py"]);
}

#[tokio::test]
async fn ty_reads_a_conda_environment_while_another_is_active() {
    require!("ty", "python3");
    let files = sandbox(&[(".gitignore", "env\n"), ("report.py", "")]);
    files.configure(ONLY_TY);
    std::fs::write(venv(&files).join("money.py"), "def cents(count: int) -> int: ...\n").unwrap();
    std::fs::rename(files.path(".venv"), files.path("env")).unwrap();
    std::fs::remove_file(files.path("env/pyvenv.cfg")).unwrap();
    files.write("env/conda-meta/history", "");
    files.commit();
    let active = Environment::from_process()
        .with("CONDA_PREFIX", files.home())
        .with("CONDA_DEFAULT_ENV", "base");
    let host = Host::with_environment(files, active).await;
    host.check().await;
    host.files.write("report.py", "import money\n\nmoney.cents(1)\n");
    assert_breaks(&host.check().await, &[]);
    host.files.replace("report.py", "(1)", "()");
    assert_breaks(&host.check().await, &["report.py"]);
}

/// A workspace whose `core` has a peer dependency, which gives it a second path.
pub(crate) fn yarn_workspace(settings: &str) -> Sandbox {
    let files = sandbox(&[
        (".gitignore", ".yarn\n.pnp.*\n.claude\n"),
        (".yarnrc.yml", settings),
        ("yarn.lock", ""),
        (
            "package.json",
            r#"{"workspaces": ["core", "app"], "devDependencies": {"typescript": "5.8.3"}}"#,
        ),
        (
            "core/package.json",
            r#"{"name": "core", "exports": "./src/index.ts", "peerDependencies": {"clsx": "*"}}"#,
        ),
        ("core/tsconfig.json", TSCONFIG),
        ("core/src/index.ts", "export function total(count: number) {\n  return count;\n}\n"),
        (
            "app/package.json",
            r#"{"name": "app", "dependencies": {"core": "workspace:*", "clsx": "2.1.1"}}"#,
        ),
        ("app/tsconfig.json", TSCONFIG),
        ("app/src/cart.ts", "import { total } from 'core';\n\ntotal(1);\n"),
        (
            "app/src/old.ts",
            "import { clsx } from 'clsx';\n\nexport const old: number = clsx('a');\n",
        ),
    ]);
    run(&files, "yarn", &["install"]);
    files.commit();
    files
}

#[tokio::test]
async fn plug_n_play_is_followed_in_both_trees() {
    require!("yarn", "typescript-language-server");
    for settings in ["", "enableGlobalCache: false\npnpEnableInlining: false\n"] {
        let host = Host::on(yarn_workspace(settings)).await;
        host.check().await;
        let found = host
            .lsp(json!({"action": "references", "file": "core/src/index.ts", "symbol": "total"}))
            .await;
        assert_eq!(
            paths(&found, "locations"),
            ["app/src/cart.ts", "core/src/index.ts"],
            "{}",
            found.text
        );
        host.files.write("app/src/new.ts", "import { clsx } from 'clsx';\n\nclsx('a').trim();\n");
        assert_breaks(&host.check_file("app/src/new.ts").await, &[]);
        host.files.replace("core/src/index.ts", "count: number", "count: number, tax: number");
        let last = host.check().await;
        assert_breaks(&last, &["app/src/cart.ts"]);
        assert_eq!(
            (&last.details["scope"]["judges"], &last.details["preexisting"]),
            (&json!(["tsc"]), &json!(1))
        );
    }
}

#[tokio::test]
async fn without_trust_an_import_through_plug_n_play_is_no_error() {
    require!("yarn", "typescript-language-server");
    let files = yarn_workspace("");
    let warden = Warden::builder().folders(Folders::under(files.home())).start().await.unwrap();
    let session = warden.session("test", files.root()).await.unwrap();
    files.write("app/src/new.ts", "import { clsx } from 'clsx';\n\nclsx('a');\n");
    let verdict = lsp(&session, json!({"action": "check", "since": "HEAD"})).await;
    assert!(
        paths(&verdict, "introduced").is_empty() && verdict.details["certainty"] == "incomplete",
        "{}",
        verdict.text
    );
}

#[tokio::test]
async fn a_script_outside_every_project_may_use_any_runtime() {
    require!("typescript-language-server");
    let script = "import { Database } from 'bun:sqlite';\nimport fs from 'fs';\nimport { a } from '../src/a.ts';\n\n\
        const text = await Bun.file(import.meta.dir).text();\n\
        process.argv.forEach((it) => console.log(it, text, Deno.args, Database, fs, a));\n";
    let files = sandbox(&[("tsconfig.json", TSCONFIG), ("src/a.ts", "export const a = 1;\n")]);
    files.commit();
    let host = Host::on(files).await;
    host.check().await;
    host.files.write("scripts/count.ts", script);
    assert_breaks(&host.check().await, &[]);
    host.files.replace("scripts/count.ts", "(it, text", "(it, txet");
    assert_breaks(&host.check().await, &["scripts/count.ts"]);
    host.files.write("src/b.ts", "export const b = process.argv;\n");
    assert_breaks(&host.check_file("src/b.ts").await, &["src/b.ts"]);
}

#[tokio::test]
async fn flags_that_only_gcc_knows_are_no_errors() {
    require!("clangd", "gcc");
    let files = sandbox(&[("cart.c", "int sum(void) { return 1; }\n")]);
    let flags = "gcc -Werror -fconserve-stack -fno-var-tracking-assignments -Wno-format-truncation -Wlogical-op \
        -fno-tree-vrp -finline-limit=9 -fanalyzer -mtune=intel -c cart.c";
    let database = json!([{"directory": files.root(), "file": "cart.c", "command": flags}]);
    files.write("compile_commands.json", database.to_string());
    files.commit();
    let host = Host::on(files).await;
    host.check().await;
    host.files.write("till.c", "int change(void) { return 2; }\n");
    assert_breaks(&host.check().await, &[]);
    host.files.replace("till.c", "2", "two");
    assert_breaks(&host.check().await, &["till.c"]);

    host.files.replace("compile_commands.json", "-fanalyzer", "-march=rv32imac");
    let unread = host.lsp(json!({"action": "diagnostics", "file": "till.c"})).await;
    assert!(
        unread.details["certainty"] == "incomplete" && unread.text.contains("-march"),
        "{}",
        unread.text
    );
}

#[tokio::test]
async fn gopls_learns_of_a_further_name_from_c() {
    require!("gopls", "go", "gcc");
    let files = sandbox(&[
        ("go.mod", "module shop.test\n\ngo 1.22\n"),
        (
            "main.go",
            "package main\n\n// #include <stdlib.h>\nimport \"C\"\n\nfunc main() {\n\tprintln(C.abs(-1))\n}\n",
        ),
    ]);
    files.commit();
    let with_c = Environment::from_process().with("CGO_ENABLED", "1").with("CC", "gcc");
    let host = Host::with_environment(files, with_c).await;
    host.check_file("main.go").await;
    host.files.replace("main.go", "C.abs", "C.labs");
    assert_breaks(&host.check_file("main.go").await, &[]);
    host.files.replace("main.go", "#include <stdlib.h>", "int first(int a, int b) { return a; }");
    host.files.replace("main.go", "labs(-1)", "first(-1, 2)");
    assert_breaks(&host.check_file("main.go").await, &[]);
    host.files.replace("main.go", "(-1, 2)", "()");
    assert_breaks(&host.check_file("main.go").await, &["main.go"]);
}
