//! A worktree is judged against its own code, whatever it borrows from the main checkout.

use serde_json::{Value, json};
use warden_agent_tool::{Environment, Session, ToolResult, Warden};
use warden_testkit::{Sandbox, require};

use crate::environments::yarn_workspace;
use crate::harness::{assert_breaks, lsp, paths, sandbox, venv, warden};

const INSIDE: &str = ".claude/worktrees/task";
const BESIDE: &str = "../task";
const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "noEmit": true, "module": "preserve", "types": []}, "include": ["src"]}"#;

struct Worktree<'a> {
    session: Session,
    main: &'a Sandbox,
    at: &'a str,
    _warden: Warden,
}

impl<'a> Worktree<'a> {
    async fn add(main: &'a Sandbox, at: &'a str, environment: Environment) -> Self {
        assert!(main.git(&["worktree", "add", at]));
        let warden = warden(main, environment).await;
        let session = warden.session("task", main.root().join(at)).await.expect("a session");
        Self { session, main, at, _warden: warden }
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        self.main.replace(&format!("{}/{file}", self.at), old, new);
    }

    async fn lsp(&self, arguments: Value) -> ToolResult {
        lsp(&self.session, arguments).await
    }

    async fn check(&self) -> ToolResult {
        self.lsp(json!({"action": "check"})).await
    }
}

/// `old.ts` has an error that only shows where the dependency is found.
fn npm_workspace() -> Sandbox {
    let files = sandbox(&[
        (".gitignore", "node_modules\n.claude\n"),
        ("package.json", r#"{"workspaces": ["core", "app"]}"#),
        ("node_modules/money/package.json", r#"{"name": "money"}"#),
        ("node_modules/money/index.d.ts", "export function cents(): string;\n"),
        ("core/package.json", r#"{"name": "@shop/core", "exports": "./src/index.ts"}"#),
        ("core/tsconfig.json", TSCONFIG),
        ("core/src/index.ts", "export function total(count: number) {\n  return count;\n}\n"),
        ("app/package.json", r#"{"name": "app", "dependencies": {"@shop/core": "*"}}"#),
        ("app/tsconfig.json", TSCONFIG),
        ("app/src/cart.ts", "import { total } from '@shop/core';\n\ntotal(1);\n"),
        (
            "app/src/old.ts",
            "import { cents } from 'money';\n\nexport const old: number = cents();\n",
        ),
    ]);
    std::fs::create_dir(files.path("node_modules/@shop")).expect("a folder");
    warden_testkit::symlink("../../core", files.path("node_modules/@shop/core"));
    files.commit();
    files
}

#[tokio::test]
async fn packages_lead_to_the_worktrees_own_code() {
    require!("typescript-language-server", "yarn");
    for (at, kind) in [
        (INSIDE, "npm"),
        (BESIDE, "npm"),
        (BESIDE, "linked"),
        (INSIDE, "cache"),
        (INSIDE, "partial"),
        (INSIDE, "yarn"),
    ] {
        let main = if kind == "yarn" { yarn_workspace("") } else { npm_workspace() };
        let tree = Worktree::add(&main, at, Environment::from_process()).await;
        let own = main.root().join(at).join("node_modules");
        match kind {
            "linked" => warden_testkit::symlink(main.path("node_modules"), &own),
            "cache" => std::fs::create_dir_all(own.join(".vite")).unwrap(),
            "partial" => std::fs::create_dir_all(own.join("left-pad")).unwrap(),
            _ => {}
        }
        tree.check().await;
        tree.replace("core/src/index.ts", "count: number", "count: number, tax: number");
        assert_breaks(&tree.check().await, &["app/src/cart.ts"]);
        tree.replace("app/src/cart.ts", "(1)", "(1, 2)");
        let mended = tree.lsp(json!({"action": "check", "file": "app/src/cart.ts"})).await;
        assert_breaks(&mended, &[]);
        assert_eq!(mended.details["resolved"], 1, "{at} {kind}: {}", mended.text);
        assert_eq!(own.exists(), matches!(kind, "linked" | "cache" | "partial"));
    }
}

#[tokio::test]
async fn what_a_package_passes_on_is_the_worktrees_own_too() {
    require!("typescript-language-server");
    let main = npm_workspace();
    main.write("app/src/all.ts", "export * from '@shop/core';\n");
    main.commit();
    let tree = Worktree::add(&main, INSIDE, Environment::from_process()).await;
    tree.check().await;
    tree.replace("core/src/index.ts", "export", "export const tax = 1;\nexport");
    main.write(&format!("{INSIDE}/app/src/till.ts"), "export { tax } from './all';\n");
    assert_breaks(&tree.lsp(json!({"action": "check", "file": "app/src/till.ts"})).await, &[]);
}

#[tokio::test]
async fn an_editable_package_that_is_gone_is_not_taken_from_the_main_checkout() {
    require!("ty", "pyright", "python3");
    for server in ["ty", "pyright"] {
        let main = sandbox(&[
            (".gitignore", ".venv\n.claude\n"),
            ("libs/README", ""),
            ("libs/core/__init__.py", "def total(): ...\n"),
            ("app.py", "from core import total\n"),
        ]);
        main.configure(&format!("[servers.{server}]\n"));
        std::fs::write(venv(&main).join("core.pth"), main.path("libs").to_str().unwrap()).unwrap();
        main.commit();
        let tree = Worktree::add(&main, INSIDE, Environment::from_process()).await;
        tree.check().await;
        tree.replace("app.py", "total", "total as sum");
        assert_breaks(&tree.check().await, &[]);
        std::fs::remove_dir_all(main.root().join(INSIDE).join("libs/core")).unwrap();
        assert_breaks(&tree.check().await, &["app.py"]);
    }
}

#[tokio::test]
async fn a_folder_that_is_gone_whole_is_borrowed_only_if_git_ignores_it() {
    require!("ty", "pyright", "python3");
    for (server, is_warm) in [("ty", true), ("ty", false), ("pyright", true), ("pyright", false)] {
        let main = sandbox(&[
            (".gitignore", ".venv\n.claude\nbuild\n"),
            ("libs/core/__init__.py", "def total(): ...\n"),
            ("build/lib/made.py", "def rate(): ...\n"),
            ("app.py", "from core import total\n"),
        ]);
        main.configure(&format!("[servers.{server}]\n"));
        let lines =
            format!("{}\n{}\n", main.path("libs").display(), main.path("build/lib").display());
        std::fs::write(venv(&main).join("core.pth"), lines).unwrap();
        main.commit();
        let tree = Worktree::add(&main, INSIDE, Environment::from_process()).await;
        if is_warm {
            tree.check().await;
        }
        main.write(&format!("{INSIDE}/till.py"), "from made import rate\n");
        let top = main.root().join(INSIDE);
        std::fs::rename(top.join("libs"), top.join("packages")).unwrap();
        assert_breaks(&tree.lsp(json!({"action": "check", "since": "HEAD"})).await, &["app.py"]);
    }
}

#[tokio::test]
async fn an_include_folder_that_is_gone_is_not_taken_from_the_main_checkout() {
    require!("clangd", "gcc");
    let main = sandbox(&[
        (".gitignore", ".cache\n.claude\n"),
        ("include/prices.h", "int total(int count);\n"),
        ("src/cart.c", "#include <prices.h>\nint sum(void) { return total(1); }\n"),
        ("src/till.c", "int count(void) { return 1; }\n"),
    ]);
    main.commit();
    let entry = |file| json!({"directory": main.path("build/src"), "file": file, "arguments": ["gcc", "-I..", "-I../../include", "-I../../vendor/include", "-c", file]});
    let entries = json!(["../../src/cart.c", "../../src/till.c"].map(entry));
    main.write("build/compile_commands.json", entries.to_string());
    for file in ["build/config.h", "build/src/cart.o", "vendor/include/tax.h"] {
        main.write(file, "");
    }
    assert!(main.git(&["init", "-q", "vendor"]));
    let tree = Worktree::add(&main, INSIDE, Environment::from_process()).await;
    let top = main.root().join(INSIDE);
    std::fs::rename(top.join("include"), top.join("headers")).unwrap();
    tree.replace("src/till.c", "int count", "#include <config.h>\n#include <tax.h>\nint count");
    assert_breaks(&tree.lsp(json!({"action": "check", "since": "HEAD"})).await, &["src/cart.c"]);
}

#[tokio::test]
async fn answers_and_renames_stay_in_the_worktree() {
    require!("typescript-language-server");
    let main = npm_workspace();
    let tree = Worktree::add(&main, INSIDE, Environment::from_process()).await;
    tree.replace("core/src/index.ts", "export", "// Without tax.\nexport");
    let both = ["app/src/cart.ts", "core/src/index.ts"];
    let found = tree
        .lsp(json!({"action": "definition", "file": both[0], "line": 3, "symbol": "total"}))
        .await;
    assert_eq!(crate::harness::lines(&found, "locations"), ["core/src/index.ts:2"]);
    for (file, line) in both.into_iter().zip([3, 2]) {
        let found = tree
            .lsp(json!({"action": "references", "file": file, "line": line, "symbol": "total"}))
            .await;
        assert_eq!(paths(&found, "locations"), both, "{}", found.text);
    }
    let rename = json!({"action": "rename", "file": both[1], "symbol": "total", "new_name": "sum", "apply": true});
    let renamed = tree.lsp(rename).await;
    assert_eq!(renamed.details["changed_files"], json!(both), "{}", renamed.text);
    assert_eq!(
        main.read(&format!("{INSIDE}/app/src/cart.ts")),
        "import { sum } from '@shop/core';\n\nsum(1);\n"
    );
    assert!(both.iter().all(|it| main.read(it).contains("total")));
}

#[tokio::test]
async fn a_compile_database_leads_to_the_worktrees_own_headers() {
    require!("clangd", "gcc");
    for at in [INSIDE, BESIDE] {
        let main = sandbox(&[
            (".gitignore", "build\n.cache\n.claude\n"),
            ("include/prices.h", "int total(int count);\n"),
            ("build/config.h", "#define COUNT 1\n"),
            (
                "src/cart.c",
                "#include <config.h>\n#include <prices.h>\nint sum(void) { return total(COUNT); }\n",
            ),
        ]);
        let entry = json!({"directory": main.path("build"), "file": "../src/cart.c", "command": "gcc -I. -I ../include -c ../src/cart.c"});
        main.write("build/compile_commands.json", json!([entry]).to_string());
        main.commit();
        let tree = Worktree::add(&main, at, Environment::from_process()).await;
        tree.check().await;
        tree.replace("include/prices.h", "int count", "int count, int tax");
        assert_breaks(
            &tree.lsp(json!({"action": "check", "file": "include/prices.h"})).await,
            &["src/cart.c"],
        );
        let last = tree.check().await;
        assert_eq!(last.details["standing_files"], json!(["src/cart.c"]), "{}", last.text);
    }
}

#[tokio::test]
async fn the_main_checkouts_go_work_is_passed_over() {
    require!("gopls", "go");
    let main = sandbox(&[
        (".gitignore", "go.work\n.claude\n"),
        ("go.work", "go 1.22\n\nuse .\nuse ./till\n"),
        ("till/go.mod", "module till.test\n\ngo 1.22\n"),
        (
            "till/till.go",
            "package till\n\nimport \"shop.test/prices\"\n\nvar _ = prices.Total(1)\n",
        ),
        ("go.mod", "module shop.test\n\ngo 1.22\n"),
        ("prices/prices.go", "package prices\n\nfunc Total(count int) int { return count }\n"),
        (
            "main.go",
            "package main\n\nimport \"shop.test/prices\"\n\nfunc main() { println(prices.Total(1)) }\n",
        ),
    ]);
    main.commit();
    let tree = Worktree::add(&main, INSIDE, Environment::from_process()).await;
    tree.check().await;
    tree.replace("prices/prices.go", "count int", "count, tax int");
    let verdict = tree.check().await;
    let found = [paths(&verdict, "introduced"), paths(&verdict, "uncovered")];
    assert_eq!(found, [["main.go"], ["till/till.go"]], "{}", verdict.text);
}

#[tokio::test]
async fn cargo_keeps_out_of_a_build_folder_that_worktrees_share() {
    require!("cargo", "rust-analyzer");
    let main = sandbox(&[
        ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "pub fn total() -> u32 {\n    1\n}\n"),
    ]);
    main.commit();
    let shared = main.home().join("shared");
    let tree = Worktree::add(
        &main,
        BESIDE,
        Environment::from_process().with("CARGO_BUILD_BUILD_DIR", &shared),
    )
    .await;
    tree.check().await;
    tree.replace("src/lib.rs", "1", "true");
    assert_breaks(
        &tree.lsp(json!({"action": "check", "file": "src/lib.rs"})).await,
        &["src/lib.rs"],
    );
    assert_eq!(tree.check().await.details["standing"], 1);
    assert!(!shared.exists());
}
