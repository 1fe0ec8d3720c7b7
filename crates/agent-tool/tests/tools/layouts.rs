//! Repositories in which a symbol has users that one server's root does not show.

use serde_json::json;
use warden_agent_tool::ToolResult;
use warden_testkit::{Sandbox, tool};

use crate::harness::{Host, paths};

const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "noEmit": true, "module": "preserve", "types": []}, "include": ["src"]}"#;

/// The first file declares `tally` or `Tally` on its last line, with a parameter `n`.
#[derive(Default)]
struct Layout {
    server: &'static str,
    declaration: (&'static str, &'static str),
    /// The edit that breaks every caller.
    edit: (&'static str, &'static str),
    callers: Vec<(&'static str, &'static str)>,
    /// Files that have the name and do not call it.
    passers: Vec<(&'static str, &'static str)>,
    /// Files that must stay as they are.
    others: Vec<(&'static str, &'static str)>,
    links: Vec<(&'static str, &'static str)>,
}

impl Layout {
    async fn host(&self) -> Option<Host> {
        tool(self.server)?;
        let files = Sandbox::new();
        files.write_all(
            &[&[self.declaration][..], &self.callers, &self.passers, &self.others].concat(),
        );
        for (at, to) in &self.links {
            std::fs::create_dir_all(files.path(at).parent()?).expect("a folder");
            warden_testkit::symlink(files.path(to), files.path(at));
        }
        files.commit();
        Some(Host::on(files).await)
    }

    fn name(&self) -> &'static str {
        if self.declaration.1.contains("Tally") { "Tally" } else { "tally" }
    }

    async fn ask(&self, host: &Host, action: &str, more: serde_json::Value) -> ToolResult {
        let (file, line) = (self.declaration.0, self.declaration.1.lines().count());
        let mut arguments =
            json!({ "action": action, "file": file, "line": line, "symbol": self.name() });
        more.as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| arguments[key] = value.clone());
        host.lsp(arguments).await
    }

    /// `references`, `calls`, `check` and `rename`, of which the first is asked of a cold server.
    async fn assert_covered(self) {
        let Some(host) = self.host().await else { return };
        let sorted = |files: &[(&'static str, &str)]| {
            Vec::from_iter(std::collections::BTreeSet::from_iter(files.iter().map(|file| file.0)))
        };
        let all = sorted(&[&[self.declaration][..], &self.callers, &self.passers].concat());
        let found = self.ask(&host, "references", json!({})).await;
        assert_eq!(
            (paths(&found, "locations"), &found.details["complete"]),
            (all.clone(), &json!(true)),
            "{}",
            found.text
        );
        let calls = self.ask(&host, "calls", json!({})).await;
        assert_eq!(paths(&calls, "locations"), sorted(&self.callers), "{}", calls.text);

        host.check_file(self.declaration.0).await;
        host.files.replace(self.declaration.0, self.edit.0, self.edit.1);
        let broken = host.check().await;
        assert_eq!(paths(&broken, "introduced"), sorted(&self.callers), "{}", broken.text);
        assert_eq!(broken.details["certainty"], "final", "{}", broken.text);
        host.files.replace(self.declaration.0, self.edit.1, self.edit.0);
        host.check().await;

        let new_name = if self.name() == "Tally" { "Total" } else { "total" };
        let renamed =
            self.ask(&host, "rename", json!({ "new_name": new_name, "apply": true })).await;
        assert_eq!(renamed.details["changed_files"], json!(all), "{}", renamed.text);
        let code = |file: &str| host.files.read(file).replace("/tally'", "'");
        assert!(
            all.iter().all(|file| !code(file).contains(self.name()))
                && !renamed.text.contains("is left"),
            "{}",
            renamed.text
        );
        let verdict = &renamed.details["verdict"];
        assert_eq!(
            (&verdict["introduced_total"], &verdict["certainty"]),
            (&json!(0), &json!("final")),
            "{}",
            renamed.text
        );
    }
}

#[tokio::test]
async fn packages_that_pass_a_function_on() {
    Layout {
        server: "typescript-language-server",
        declaration: ("core/src/tally.ts", "export function tally(n: number) { return n; }\n"),
        edit: ("n: number", "n: number, m: number"),
        callers: vec![
            (
                "app/src/é b.ts",
                "\u{feff}import { tally } from '@shop/core';\r\nexport const a = ['😀', tally(1)];",
            ),
            (
                "app/src/whole.ts",
                "import * as core from '@shop/core';\nexport const b = core.tally(1);\n",
            ),
            (
                "app/src/short.ts",
                "import { tally as count } from '@shop/core';\nexport const c = count(1);\n",
            ),
            ("app/test/a.test.ts", "import { tally } from '../../core/src/tally';\ntally(1);\n"),
        ],
        passers: vec![("core/src/index.ts", "export { tally } from './tally';\n")],
        others: vec![
            ("package.json", r#"{"workspaces": ["core", "app"]}"#),
            (".gitignore", "node_modules\n"),
            ("core/package.json", r#"{"name": "@shop/core", "exports": "./src/index.ts"}"#),
            ("app/package.json", r#"{"name": "app"}"#),
            ("core/tsconfig.json", TSCONFIG),
            ("app/tsconfig.json", TSCONFIG),
            (
                "app/src/own.ts",
                "import '@shop/core';\nconst tally = (n: number) => n;\ntally(1);\n",
            ),
        ],
        links: vec![("node_modules/@shop/core", "core")],
    }
    .assert_covered()
    .await;
}

#[tokio::test]
async fn a_method_that_another_package_calls() {
    Layout {
        server: "typescript-language-server",
        declaration: ("core/src/index.ts", "export const make = () => new Cart();\nexport class Cart { tally(n: number) { return n; } }\n"),
        edit: ("n: number", "n: number, m: number"),
        callers: vec![("app/src/a.ts", "import { make } from '../../core/src';\nmake().tally(1);\n")],
        others: vec![
            ("core/package.json", "{}"),
            ("app/package.json", "{}"),
            ("core/tsconfig.json", TSCONFIG),
            ("app/tsconfig.json", TSCONFIG),
            ("app/src/b.ts", "import '../../core/src';\n({ tally: (n: number) => n }).tally(1);\n"),
        ],
        ..Layout::default()
    }
    .assert_covered()
    .await;
}

#[tokio::test]
async fn a_renamed_property_takes_along_the_string_types_that_name_it() {
    let user = "import type { Cart } from '../../core/src';\r\n\
        /* 😀 */ export type Own = Omit<Cart, 'id' | \"NAME\"> & { NAME: string };\r\n\
        export interface Sub extends Omit<Own, 'NAME'> { NAME: boolean }\r\n\
        export type Rest = Exclude<keyof Cart, 'NAME'>;\r\n\
        export const only = <T extends Cart>(cart: Pick<T, 'NAME'>) => cart.NAME;\r\n\
        type Without<T, K extends PropertyKey> = T extends 0 ? 0 : Omit<T, K>;\r\n\
        export const a = ({ NAME: x }: Without<Cart, 'NAME'> & { NAME: 1 }) => x;\r\n\
        export const b = ({ NAME: x }: Omit<Cart, 'NAME'> & { NAME: 2 }) => x;\r\n\
        export interface Two extends Omit<Cart, 'NAME'>, Partial<Other[]> { tally?: 1 }\r\n\
        export type Unrelated = Map<Cart, 'tally'> | Record<keyof Cart, 'tally'>;\r\n\
        export type Other = Pick<{ tally: 1 }, 'tally'> | Record<'tally', Cart> | 'tally';";
    let far = "import type { Own, Sub } from '../../app/src/a';\n\
        export const own: Own = { NAME: '' };\nexport const read = (sub: Sub) => sub.NAME;\n";
    let named = |text: &str, name| &*text.replace("NAME", name).leak();
    let layout = Layout {
        server: "typescript-language-server",
        declaration: ("core/src/index.ts", "export interface Cart { id: number; tally: number }\n"),
        callers: vec![
            ("app/src/a.ts", named(user, "tally")),
            ("far/src/b.ts", named(far, "tally")),
        ],
        others: vec![
            ("core/tsconfig.json", TSCONFIG),
            ("app/tsconfig.json", TSCONFIG),
            ("far/tsconfig.json", TSCONFIG),
        ],
        ..Layout::default()
    };
    let Some(host) = layout.host().await else { return };
    let renamed = layout.ask(&host, "rename", json!({ "new_name": "total", "apply": true })).await;
    assert_eq!(host.files.read("app/src/a.ts"), named(user, "total"), "{}", renamed.text);
    assert_eq!(host.files.read("far/src/b.ts"), named(far, "total"), "{}", renamed.text);
    assert_eq!(renamed.details["verdict"]["introduced_total"], 0, "{}", renamed.text);
}

#[tokio::test]
async fn a_python_method_is_renamed_with_all_that_override_it_or_its_base() {
    let kin = "import base\nclass Between(base.Base): ...\n\
        class Far(Between):\n    def NAME(self): return super().NAME()\n\
        class Stranger:\n    def tally(self): ...\nFar().NAME(), Stranger().tally()\n\
        class Mixin:\n    def NAME(self): ...\nclass Mixed(Mixin, Between): ...\n";
    let local = "from cart import Cart\nAlias = Cart\ndef test():\n    class Fake(Alias):\n        \
        def NAME(self):\n            def tally(): ...\n";
    let (base, cart) = (
        "class Base:\n    def NAME(self): ...\n",
        "from base import Base\nclass Cart(Base):\n    def NAME(self): ...\n",
    );
    let named = |text: &str, name| &*text.replace("NAME", name).leak();
    let layout = Layout {
        server: "pyright-langserver",
        declaration: ("cart.py", named(cart, "tally")),
        others: vec![
            ("base.py", named(base, "tally")),
            ("kin.py", named(kin, "tally")),
            ("local.py", named(local, "tally")),
        ],
        ..Layout::default()
    };
    let Some(host) = layout.host().await else { return };
    let renamed = layout.ask(&host, "rename", json!({ "new_name": "total", "apply": true })).await;
    for (path, text) in [("base.py", base), ("cart.py", cart), ("kin.py", kin), ("local.py", local)]
    {
        assert_eq!(host.files.read(path), named(text, "total"), "{}", renamed.text);
    }

    host.files
        .write("job.py", "import threading\nclass Job(threading.Thread):\n    def run(self): ...");
    let run = json!({ "action": "rename", "file": "job.py", "symbol": "run", "new_name": "go" });
    let refused = host.lsp(run).await;
    assert!(!refused.success && refused.text.contains("threading.py"), "{}", refused.text);
}

#[tokio::test]
async fn a_python_method_does_not_take_the_name_of_another_that_its_objects_have() {
    let cart = "from base import Base\nclass Cart(Base):\n    def own(self): ...\n    \
        def tally(self): ...\n";
    let kin = "from cart import Cart\nclass Between(Cart): ...\nclass Far(Between):\n    \
        def below(self): ...\nclass Stranger:\n    def free(self): ...\n";
    let layout = Layout {
        server: "pyright-langserver",
        declaration: ("cart.py", cart),
        others: vec![("base.py", "class Base:\n    def above(self): ...\n"), ("kin.py", kin)],
        ..Layout::default()
    };
    let Some(host) = layout.host().await else { return };
    for (name, holder) in [("own", "`Cart` in"), ("above", "`Base` in"), ("below", "`Far` in")] {
        let refused = layout.ask(&host, "rename", json!({ "new_name": name })).await;
        assert!(!refused.success && refused.text.contains(holder), "{}", refused.text);
    }
    for call in [json!({ "new_name": "free" }), json!({ "new_name": "below", "force": true })] {
        let allowed = layout.ask(&host, "rename", call).await;
        assert!(allowed.success, "{}", allowed.text);
    }
}

#[tokio::test]
async fn a_deletion_is_found_where_no_error_names_the_file_and_old_errors_stay_old() {
    let (script, python) = ("typescript-language-server", "pyright-langserver");
    let cases = [
        (script, ("src/env.d.ts", "declare const V: 1"), ("src/a.ts", "V;\nexport const b: 1 = 2")),
        (script, ("src/index.ts", "export const v = 1"), ("src/a.ts", "export { v } from '.';\nW")),
        (python, ("shop/__init__.py", "v = 1"), ("a.py", "from shop import v\nb: str = 2")),
    ];
    for (server, declaration, user) in cases {
        let others = vec![user, ("tsconfig.json", TSCONFIG), ("shop/other.py", "")];
        let layout = Layout { server, declaration, others, ..Layout::default() };
        let Some(host) = layout.host().await else { continue };
        host.check().await;
        std::fs::remove_file(host.files.path(declaration.0)).expect("a file");
        let checked = host.check().await;
        let counts = ["introduced_total", "preexisting"].map(|it| checked.details[it].as_u64());
        assert_eq!(counts, [Some(1); 2], "{declaration:?}: {}", checked.text);
    }
}

#[tokio::test]
async fn a_new_go_mod_takes_a_package_from_the_module_around_it() {
    let main = "package main\nimport \"ex/shop/sums\"\nfunc main() { _ = sums.Tally }\n";
    let layout = Layout {
        server: "gopls",
        declaration: ("sums/sums.go", "package sums\nvar Tally = 1\n"),
        others: vec![("go.mod", "module ex/shop\ngo 1.22\n"), ("main.go", main)],
        ..Layout::default()
    };
    let Some(host) = layout.host().await else { return };
    host.check_file("main.go").await;
    host.files.write("sums/go.mod", "module ex/sums\ngo 1.22\n");
    let checked = host.check().await;
    assert_eq!(paths(&checked, "introduced"), ["main.go"], "{}", checked.text);
}

#[tokio::test]
async fn python_scripts_in_dot_folders_and_without_an_extension() {
    Layout {
        server: "pyright-langserver",
        declaration: ("shop/sums.py", "def tally(n: int) -> int: return n\n"),
        edit: ("n: int", "n: int, m: int"),
        callers: vec![
            (".github/report.py", "from shop import sums\nsums.tally(1)\n"),
            ("bin/report", "#!/usr/bin/env python3\nfrom shop import tally\ntally(1)\n"),
        ],
        passers: vec![("shop/__init__.py", "from .sums import tally\n__all__ = ['tally']\n")],
        others: vec![
            ("pyproject.toml", "[project]\nname = 'shop'\n"),
            ("own.py", "def tally(n): ...\ntally(1)\n"),
        ],
        ..Layout::default()
    }
    .assert_covered()
    .await;
}

#[tokio::test]
async fn go_modules_in_a_chain_and_a_file_under_a_tag() {
    Layout {
        server: "gopls",
        declaration: ("core/sums.go", "package core\n\nfunc Tally(n int) int { return n }\n"),
        edit: ("n int", "n, m int"),
        callers: vec![
            ("app/a.go", "package app\n\nimport c \"shop.test/core\"\n\nfunc A() int { return c.Tally(1) }\n"),
            ("app/b_darwin.go", "package app\n\nimport \"shop.test/core\"\n\nfunc B() int { return core.Tally(1) }\n"),
        ],
        others: vec![
            ("core/go.mod", "module shop.test/core\n\ngo 1.22\n"),
            ("app/go.mod", "module shop.test/app\n\ngo 1.22\n\nrequire shop.test/core v0.0.0\n\nreplace shop.test/core => ../core\n"),
            ("apart/go.mod", "module shop.test/apart\n\ngo 1.22\n"),
            ("apart/a.go", "package apart\n\nfunc Tally(n int) int { return Tally(n) }\n"),
        ],
        ..Layout::default()
    }
    .assert_covered()
    .await;
}

#[tokio::test]
async fn code_that_no_server_reads_stops_a_rename_unless_it_is_forced() {
    let notebook =
        r#"{"cells": [{"cell_type": "code", "source": ["from sums import tally\n", "tally(1)"]}]}"#;
    let layout = Layout {
        server: "pyright-langserver",
        declaration: ("sums.py", "def tally(n: int) -> int: return n\n"),
        others: vec![("sales.ipynb", notebook), ("test_sums.py", "PATCHED = 'sums.tally'\n")],
        ..Layout::default()
    };
    let Some(host) = layout.host().await else { return };
    let found = layout.ask(&host, "references", json!({})).await;
    assert_eq!(
        (paths(&found, "uncovered"), &found.details["complete"]),
        (vec!["sales.ipynb"], &json!(false))
    );

    let before = host.files.snapshot();
    let refused = layout.ask(&host, "rename", json!({ "new_name": "total", "apply": true })).await;
    assert!(!refused.success && refused.text.contains("sales.ipynb"), "{}", refused.text);
    assert_eq!(host.files.snapshot(), before);
    let forced = layout
        .ask(&host, "rename", json!({ "new_name": "total", "apply": true, "force": true }))
        .await;
    assert_eq!(
        (&forced.details["changed_files"], paths(&forced, "uncovered")),
        (&json!(["sums.py"]), vec!["sales.ipynb"])
    );
    assert_eq!(forced.details["mentions"]["places"][0]["path"], "test_sums.py", "{}", forced.text);
}

#[tokio::test]
async fn an_untyped_receiver_is_a_mention() {
    let layout = Layout {
        server: "pyright-langserver",
        declaration: ("cart.py", "class Cart:\n    def tally(self): ...\n"),
        others: vec![(
            "till.py",
            "from cart import Cart\ndef ring(cart):\n    cart.tally()\nring(Cart())\n",
        )],
        ..Layout::default()
    };
    let Some(host) = layout.host().await else { return };
    let renamed = layout.ask(&host, "rename", json!({ "new_name": "total", "apply": true })).await;
    assert_eq!(renamed.details["mentions"]["in_code"], 1, "{}", renamed.text);
    assert!(renamed.text.contains("till.py:3:10"), "{}", renamed.text);
}

#[tokio::test]
async fn a_package_is_followed_through_its_built_output() {
    let layout = Layout {
        server: "typescript-language-server",
        declaration: ("core/src/index.ts", "export function tally(n: number) { return n; }\n"),
        callers: vec![("app/src/a.ts", "import { tally } from '@shop/core';\ntally(1);\n")],
        others: vec![
            ("package.json", r#"{"workspaces": ["core", "app"]}"#),
            (".gitignore", "node_modules\ndist\n"),
            ("core/package.json", r#"{"name": "@shop/core", "types": "dist/index.d.ts"}"#),
            ("core/dist/index.d.ts", "export declare function tally(n: number): number;\n"),
            ("app/package.json", "{}"),
            ("core/tsconfig.json", TSCONFIG),
            ("app/tsconfig.json", TSCONFIG),
        ],
        links: vec![("node_modules/@shop/core", "core")],
        ..Layout::default()
    };
    let Some(host) = layout.host().await else { return };
    let by_name = host.lsp(json!({ "action": "references", "symbol": "tally" })).await;
    assert_eq!(
        paths(&by_name, "locations"),
        ["app/src/a.ts", "core/src/index.ts"],
        "{}",
        by_name.text
    );
    let from_user = host
        .lsp(
            json!({ "action": "references", "file": "app/src/a.ts", "line": 2, "symbol": "tally" }),
        )
        .await;
    assert!(paths(&from_user, "locations").contains(&"core/src/index.ts"), "{}", from_user.text);
}

#[tokio::test]
async fn generated_code_and_settings_are_changes_too() {
    let user = (
        "src/a.ts",
        "import { tally } from '../gen/api';\nimport rates from './rates.json';\nexport const a: number = [tally(rates.tax)][0];\n",
    );
    let api = "export const tally = (n: number) => n;\n";
    let stricter = TSCONFIG
        .replace("\"strict\"", "\"noUncheckedIndexedAccess\": true, \"strict\"")
        .replace("\"src\"", "\"../src\"");
    for (file, new) in [
        ("gen/api.ts", &*api.replace("number", "string")),
        ("src/rates.json", "{}"),
        ("config/base.json", &stricter),
    ] {
        let Some(_) = tool("typescript-language-server") else { return };
        let (files, base) = (Sandbox::new(), TSCONFIG.replace("\"src\"", "\"../src\""));
        files.write_all(&[
            user,
            ("gen/api.ts", api),
            (".gitignore", "gen\n"),
            ("src/rates.json", r#"{"tax": 1}"#),
        ]);
        files.write_all(&[
            ("config/base.json", &base),
            ("tsconfig.json", r#"{"extends": "./config/base.json"}"#),
        ]);
        files.commit();
        let host = Host::on(files).await;
        host.check().await;
        host.files.write(file, new);
        let result = host.check().await;
        assert_eq!(
            (paths(&result, "introduced"), &result.details["certainty"]),
            (vec![user.0], &json!("final")),
            "{file}: {}",
            result.text
        );
    }
}

#[tokio::test]
async fn settings_that_pyright_inherits_are_judged() {
    let Some(_) = tool("pyright-langserver") else { return };
    let json = [
        ("pyrightconfig.json", r#"{"extends": "conf/base.json"}"#),
        ("conf/base.json", r#"{"typeCheckingMode": "standard"}"#),
    ];
    let toml = [
        ("pyproject.toml", "[tool.pyright]\nextends = 'conf/base.toml'\n"),
        ("conf/base.toml", "[tool.pyright]\ntypeCheckingMode = 'standard'\n"),
    ];
    for settings in [json, toml] {
        let files = Sandbox::new();
        files.write_all(&settings);
        files.write("sums.py", "def tally(n): ...\n");
        let host = Host::on(files).await;
        host.check_file("sums.py").await;
        host.files.replace(settings[1].0, "standard", "strict");
        let result = host.check().await;
        assert_eq!(paths(&result, "introduced"), ["sums.py"], "{}", result.text);
    }
}

#[tokio::test]
async fn an_edit_in_a_nested_worktree_is_judged_there() {
    let Some(_) = tool("pyright-langserver") else { return };
    let files = Sandbox::new();
    files.write_all(&[
        ("sums.py", "def tally(n: int): ...\n"),
        ("cart.py", "from sums import tally\ntally(1)\n"),
    ]);
    files.commit();
    assert!(files.git(&["worktree", "add", "trees/fix"]));
    let (host, edited) = (Host::on(files).await, ["trees/fix/sums.py"]);
    host.session.before_edit(&edited).await;
    host.files.replace(edited[0], "n: int", "n: int, m: int");
    let options =
        warden_agent_tool::CallOptions::default().timeout(std::time::Duration::from_secs(240));
    let verdict = host.session.after_edit_with(&edited, options).await.verdict;
    assert_eq!(Vec::from_iter(verdict.introduced.iter().map(|it| &it.path)), ["trees/fix/cart.py"]);
}
