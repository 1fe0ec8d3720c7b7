//! Changes after which a server or the baseline could go on believing in another state.

use serde_json::json;
use warden_agent_tool::ToolResult;
use warden_testkit::require;

use crate::harness::{Host, ONLY_TY, paths, sandbox};

const CHAIN: &[(&str, &str)] = &[
    ("go.mod", "module m\ngo 1.22\n"),
    ("a/a.go", "package a\nfunc F() {}\n"),
    ("b/b.go", "package b\nimport \"m/a\"\nfunc G() { a.F() }\n"),
    ("c/c.go", "package c\nimport \"m/b\"\nfunc H() { b.G() }\n"),
];

async fn host(files: &[(&str, &str)]) -> Host {
    Host::on(sandbox(files)).await
}

/// The counts of new errors, of the session's earlier ones, and of those that are older.
fn counts(result: &ToolResult) -> [u64; 3] {
    let count = |name: &str| result.details[name].as_u64().unwrap_or_default();
    [count("introduced_total"), count("standing"), count("preexisting") - count("standing")]
}

#[tokio::test]
async fn a_go_import_breaks_and_heals_with_the_head_of_another_file() {
    require!("gopls");
    let changes = [
        ("b/b.go", "package b\n", "//go:build rare\n\npackage b\n"),
        ("b/b.go", "package b\n", "package main\n"),
        ("a/a.go", "package a\n", "package a\nimport _ \"m/c\"\n"),
    ];
    for (file, old, new) in changes {
        let host = host(CHAIN).await;
        host.files.replace(file, old, new);
        let broken = host.check().await;
        assert!(counts(&broken)[0] > 0 && counts(&broken)[2] == 0, "{new}: {}", broken.text);
        host.files.replace(file, new, old);
        let healed = host.check().await;
        assert_eq!(counts(&healed), [0; 3], "{new}: {}", healed.text);
        std::fs::remove_dir_all(host.files.path("b")).unwrap();
        assert_eq!(paths(&host.check().await, "introduced"), ["c/c.go"], "{new}");
    }
}

#[tokio::test]
async fn a_typescript_file_that_comes_back_at_once_has_the_options_of_its_project() {
    require!("typescript-language-server");
    let options =
        r#"{"compilerOptions":{"strict":true,"noUncheckedIndexedAccess":true,"types":[]}}"#;
    let host =
        host(&[("tsconfig.json", options), ("a.ts", "export {}\n"), ("b.ts", "import './a'\n")])
            .await;
    for round in 0..6 {
        host.files.write("n.ts", "export const n: number = [1][0]\n");
        let written = host.check().await;
        assert_eq!(paths(&written, "introduced"), ["n.ts"], "round {round}: {}", written.text);
        std::fs::remove_file(host.files.path("n.ts")).unwrap();
        host.check().await;
    }
}

#[tokio::test]
async fn an_old_error_that_a_new_one_hid_is_old_when_it_comes_back() {
    require!("pyright-langserver", "gopls");
    let python =
        [("shapes.py", "class Box: ...\n"), ("user.py", "from shapes import Box\n\nBox().size\n")];
    let go = [CHAIN[0], ("a/a.go", "package a\nfunc F() {}\nvar V int = \"one\"\n")];
    for (files, (file, old, new)) in
        [(python, ("shapes.py", "Box", "Crate")), (go, ("a/a.go", "F() {}", "F( {}"))]
    {
        let host = host(&files).await;
        host.files.replace(file, old, new);
        let broken = host.check().await;
        assert!(counts(&broken)[0] > 0 && counts(&broken)[2] == 0, "{}", broken.text);
        host.files.replace(file, new, old);
        let healed = host.check().await;
        assert_eq!(counts(&healed)[..2], [0, 0], "{}", healed.text);
        assert!(healed.text.contains("resolved"), "{}", healed.text);
    }
}

#[tokio::test]
async fn an_old_error_that_was_mended_is_new_when_it_comes_back() {
    require!("pyright-langserver");
    let files =
        [("shapes.py", "class Box: ...\n"), ("user.py", "from shapes import Box\n\nBox().size\n")];
    let host = host(&files).await;
    host.check_file("user.py").await;
    host.files.replace("shapes.py", "...", "size = 1");
    assert_eq!(counts(&host.check().await), [0; 3]);
    host.files.replace("shapes.py", "size = 1", "...");
    assert_eq!(paths(&host.check().await, "introduced"), ["user.py"]);
}

#[tokio::test]
async fn a_new_file_that_takes_over_an_import_breaks_its_importers() {
    require!("pyright-langserver", "typescript-language-server");
    let python = [("sums.py", "def add(): ...\n"), ("user.py", "import sums\n\nsums.add()\n")];
    let script = [
        ("tsconfig.json", r#"{"compilerOptions":{"types":[]}}"#),
        ("sums/index.ts", "export function add() {}\n"),
        ("sums/other.ts", "export {}\n"),
        ("globals.d.ts", "declare const TAX: number\n"),
        ("user.ts", "import * as sums from './sums'\nsums.add()\nTAX\n"),
    ];
    let spread = [
        ("pyrightconfig.json", "{}"),
        ("shop/sums.py", "ONE = 1\n"),
        ("user.py", "from shop.sums import ONE\n"),
    ];
    let cases: [(&[_], _, _, _); 7] = [
        (&spread, "src/shop/__init__.py", "", "user.py"),
        (&spread, "shop.py", "", "user.py"),
        (&python, "sums.pyi", "def other() -> None: ...\n", "user.py"),
        (&python, "sums/__init__.py", "", "user.py"),
        (&script, "sums.ts", "export const other = 1\n", "user.ts"),
        (&script, "globals.ts", "export {}\n", "user.ts"),
        (&script, "sums/package.json", r#"{"types": "other.ts"}"#, "user.ts"),
    ];
    for ((files, new, text, user), is_warm) in
        cases.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let host = host(files).await;
        if is_warm {
            host.check_file(user).await;
        }
        host.files.write(new, text);
        let broken = host.check().await;
        assert_eq!(paths(&broken, "introduced"), [user], "{new} {is_warm}: {}", broken.text);
        std::fs::remove_file(host.files.path(new)).unwrap();
        let healed = host.check().await;
        assert_eq!(counts(&healed), [0; 3], "{new} {is_warm}: {}", healed.text);
    }
}

#[tokio::test]
async fn a_python_import_root_comes_with_its_folder_and_goes_when_that_is_a_package() {
    require!("ty", "pyright-langserver");
    for config in [ONLY_TY, ""] {
        let files = sandbox(&[("shop/sums.py", "ONE = 1\n"), ("user.py", "import shop.sums\n")]);
        files.configure(config);
        let host = Host::on(files).await;
        host.check_file("user.py").await;
        std::fs::remove_dir_all(host.files.path("shop")).unwrap();
        host.files.write("src/shop/sums.py", "ONE = 1\n");
        let moved = host.check().await;
        assert_eq!(counts(&moved), [0; 3], "{config}: {}", moved.text);
        host.files.write("src/__init__.py", "");
        let broken = host.check().await;
        assert_eq!(paths(&broken, "introduced"), ["user.py"], "{config}: {}", broken.text);
    }
}

#[tokio::test]
async fn a_go_mod_that_is_mended_loads_again() {
    require!("gopls");
    let host = host(&[
        ("go.mod", "module m\ngo 1.22\nrequire o v0.0.0\nreplace o => ./o\n"),
        ("o/go.mod", "module o\ngo 1.22\n"),
        ("o/o.go", "package o\nfunc F() {}\n"),
        ("c/c.go", "package c\nimport \"o\"\nfunc C() { o.F() }\n"),
    ])
    .await;
    host.check_file("c/c.go").await;
    host.files.replace("go.mod", "1.22", "1.21");
    host.check().await;
    host.files.replace("c/c.go", "func C", "func D");
    host.check().await;
    host.files.replace("go.mod", "1.21", "1.22");
    let healed = host.check().await;
    assert_eq!(counts(&healed), [0; 3], "{}", healed.text);
    assert_ne!(healed.details["certainty"], "incomplete", "{}", healed.text);
}

#[tokio::test]
async fn a_new_header_leaves_the_age_of_errors_open_only_where_it_takes_over_an_include() {
    require!("clangd");
    let files = [
        ("compile_flags.txt", "-Iinclude\n"),
        ("include/my-sums.h", "int add(int);\n"),
        ("src/user.c", "#include \"my-sums.h\"\nint one(void) { return add(1); }\n"),
        ("src/old.c", "int old = nothing;\n"),
    ];
    let host = host(&files).await;
    host.files.write("src/old.h", "extern int old;\n");
    host.files.replace("src/old.c", "int old", "#include \"old.h\"\nint old");
    let harmless = host.check().await;
    assert_eq!(counts(&harmless), [0, 0, 1], "{}", harmless.text);
    host.files.write("src/my-sums.h", "int other(void);\n");
    let broken = host.check().await;
    assert_eq!(paths(&broken, "unattributed"), ["src/user.c"], "{}", broken.text);
}

#[tokio::test]
async fn an_error_that_a_rewind_took_away_is_new_when_it_is_made_again() {
    require!("pyright-langserver");
    let host = host(&[("m.py", "def f(): ...\n"), ("user.py", "import m\n\nm.f()\n")]).await;
    for _ in 0..2 {
        let write =
            json!({ "action": "replace", "symbol": "f", "text": "def f(a): ...", "apply": true });
        let broken = host.lsp(write).await;
        assert_eq!(broken.details["verdict"]["introduced_total"], 1, "{}", broken.text);
        assert!(host.lsp(json!({ "action": "rewind", "apply": true })).await.success);
    }
}

#[tokio::test]
async fn a_workspace_package_that_moves_breaks_its_importers() {
    require!("typescript-language-server");
    let files = sandbox(&[
        ("package.json", r#"{"workspaces": ["core", "app"]}"#),
        ("core/package.json", r#"{"name": "core", "exports": "./index.ts"}"#),
        ("core/index.ts", "export const one = 1\n"),
        ("app/tsconfig.json", r#"{"compilerOptions": {"module": "preserve", "types": []}}"#),
        ("app/user.ts", "import { one } from 'core'\nexport const two = one\n"),
        ("node_modules/.keep", ""),
    ]);
    warden_testkit::symlink("../core", files.path("node_modules/core"));
    let host = Host::on(files).await;
    std::fs::rename(host.files.path("core"), host.files.path("kernel")).unwrap();
    let result = host.check().await;
    assert_eq!(paths(&result, "introduced"), ["app/user.ts"], "{}", result.text);
}

#[tokio::test]
async fn an_upgrade_breaks_files_that_do_not_import_the_package() {
    require!("typescript-language-server");
    let host = host(&[
        ("package.json", "{}"),
        ("tsconfig.json", r#"{"compilerOptions": {"module": "preserve", "types": ["tests"]}}"#),
        ("node_modules/tests/package.json", "{}"),
        ("node_modules/tests/index.d.ts", "declare function it(): void\n"),
        ("node_modules/outer/package.json", r#"{"dependencies": {"inner": "*"}}"#),
        ("node_modules/outer/index.d.ts", "export * from 'inner'\n"),
        ("node_modules/inner/package.json", "{}"),
        ("node_modules/inner/index.d.ts", "export function f(): void\n"),
        ("user.ts", "import { f } from 'outer'\nf()\n"),
        ("spec.ts", "export {}\nit()\n"),
    ])
    .await;
    host.lsp(json!({ "action": "check", "query": "all" })).await;
    // Nobody judged the other tree between the two upgrades.
    let upgrades = [("inner", "user.ts", "introduced"), ("tests", "spec.ts", "unattributed")];
    for (package, user, list) in upgrades {
        host.files.replace(&format!("node_modules/{package}/index.d.ts"), "()", "(a: 1)");
        host.files.write(&format!("node_modules/{package}/package.json"), r#"{"version": "2"}"#);
        host.files.write("package-lock.json", json!({ package: 2 }).to_string());
        let result = host.check().await;
        assert_eq!(paths(&result, list), [user], "{}", result.text);
    }
}

#[tokio::test]
async fn pnpm_upgrades_a_package_that_only_others_need() {
    require!("typescript-language-server");
    let store = |entry: &str, rest: &str| format!("node_modules/.pnpm/{entry}/node_modules/{rest}");
    let files = crate::harness::sandbox(&[
        ("package.json", "{}"),
        ("tsconfig.json", r#"{"compilerOptions": {"module": "preserve"}}"#),
        (&store("outer@1", "outer/package.json"), r#"{"dependencies": {"inner": "*"}}"#),
        (&store("outer@1", "outer/index.d.ts"), "export * from 'inner'\n"),
        ("user.ts", "import { f } from 'outer'\nf()\n"),
    ]);
    let link = |files: &warden_testkit::Sandbox, from: &str, to: &str| {
        let _ = std::fs::remove_file(files.path(from));
        std::fs::create_dir_all(files.path(from).parent().unwrap()).unwrap();
        warden_testkit::symlink(files.path(to), files.path(from));
    };
    let install = |files: &warden_testkit::Sandbox, version: u8, parameters: &str| {
        let inner = store(&format!("inner@{version}"), "inner");
        files.write(&format!("{inner}/package.json"), "{}");
        files.write(
            &format!("{inner}/index.d.ts"),
            format!("export function f({parameters}): void\n"),
        );
        link(files, &store("outer@1", "inner"), &inner);
        link(files, "node_modules/.pnpm/node_modules/inner", &inner);
        for record in ["pnpm-lock.yaml", "node_modules/.modules.yaml"] {
            files.write(record, format!("inner: {version}\n"));
        }
    };
    link(&files, "node_modules/outer", &store("outer@1", "outer"));
    install(&files, 1, "");
    let host = crate::harness::Host::on(files).await;
    host.lsp(json!({ "action": "check", "query": "all" })).await;
    install(&host.files, 2, "a: 1");
    let result = host.check().await;
    assert_eq!(paths(&result, "introduced"), ["user.ts"], "{}", result.text);
}

#[tokio::test]
async fn undoing_a_change_that_another_files_check_relied_on_is_a_change() {
    require!("pyright-langserver");
    let (old, new) = ("def f(): ...\n", "def f(a): ...\n");
    let (old_use, new_use) = ("import m\n\nm.f()\n", "import m\n\nm.f(1)\n");
    for (checked, undone, text) in [
        ("m.py", "user.py", old_use),
        ("user.py", "m.py", old),
        ("user.py", "m.py", "def f(): ...  # é\n"),
    ] {
        let host = host(&[("m.py", old), ("user.py", old_use)]).await;
        host.files.write_all(&[("m.py", new), ("user.py", new_use)]);
        assert_eq!(counts(&host.check_file(checked).await), [0; 3]);
        host.files.write(undone, text);
        let result = host.check().await;
        assert_eq!(paths(&result, "introduced"), ["user.py"], "{text}: {}", result.text);
    }
}

#[tokio::test]
async fn types_that_are_generated_among_the_packages_are_followed() {
    require!("typescript-language-server");
    let (types, prisma) =
        ("export type User = { name: string }\n", "node_modules/.prisma/client/index.d.ts");
    let other = "node_modules/@types/typegen/index.d.ts";
    for (generated, package) in [(prisma, "@prisma/client"), (other, "typegen")] {
        let user =
            format!("import type {{ User }} from '{package}'\nexport type A = User['name']\n");
        let host = host(&[
            ("package.json", "{}"),
            ("tsconfig.json", r#"{"compilerOptions": {"module": "preserve", "types": []}}"#),
            ("node_modules/@prisma/client/package.json", "{}"),
            ("node_modules/@prisma/client/index.d.ts", "export * from '.prisma/client/index'\n"),
            ("node_modules/@types/typegen/package.json", "{}"),
            (generated, types),
            ("user.ts", &user),
        ])
        .await;
        host.check_file("user.ts").await;
        host.files.replace(generated, "name", "title");
        let file = std::fs::File::options().write(true).open(host.files.path(generated)).unwrap();
        let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
        file.set_modified(later).unwrap();
        let broken = host.check().await;
        assert_eq!(paths(&broken, "introduced"), ["user.ts"], "{}", broken.text);
        host.files.replace("user.ts", "name", "title");
        assert_eq!(counts(&host.check().await), [0; 3]);
    }
}
