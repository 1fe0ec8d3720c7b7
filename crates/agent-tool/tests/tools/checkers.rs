//! Checkers that judge beside the server: a project's own, and those that a config adds.
//! And a server's own command line, which takes its place on a long list of files.

use serde_json::json;
use warden_agent_tool::{Environment, Folders, ToolResult, Warden};
use warden_testkit::{Sandbox, require};

use crate::harness::{Host, ONLY_TY, paths, project, sandbox};

const PRICES: &str = "shop/prices.py";
const CART: &str = "shop/cart.py";

/// Each of the two modules has an old error that only mypy finds.
fn shop(config: (&str, &str)) -> Sandbox {
    let files = sandbox(&[
        config,
        ("shop/__init__.py", ""),
        (PRICES, "def price(count: int) -> int:\n    return 1\n\n\ndef old(x): ...\n"),
        (CART, "from shop.prices import price\n\ntotal = price(2)\n\n\ndef old(x): ...\n"),
    ]);
    files.configure(ONLY_TY);
    files
}

/// The new errors as `path:line source`, from a verdict that must be sure.
fn introduced(result: &ToolResult) -> Vec<String> {
    assert_eq!(result.details["certainty"], "final", "{}", result.text);
    assert_eq!(result.details["unattributed_total"], 0, "{}", result.text);
    let show = |it: &serde_json::Value| {
        format!("{}:{} {}", it["path"], it["line"], it["source"]).replace('"', "")
    };
    result.details["introduced"].as_array().expect("a list").iter().map(show).collect()
}

#[tokio::test]
async fn mypy_finds_what_the_server_accepts_and_one_fault_is_told_once() {
    require!("ty", "mypy");
    let host = Host::on(shop(("mypy.ini", "[mypy]\nstrict = True\npretty = True\n"))).await;
    host.files.replace(PRICES, "count: int", "count");
    assert_eq!(introduced(&host.check().await), ["shop/prices.py:1 mypy"]);

    host.files.replace(PRICES, "(count)", "(count: int, tax: int)");
    let result = host.check().await;
    assert_eq!(introduced(&result), ["shop/cart.py:3 mypy"]);
    host.files.replace(CART, "total", "# The sum.\ntotal");
    let result = host.check().await;
    assert!(introduced(&result).is_empty(), "{}", result.text);
    assert_eq!(result.details["standing"], 1, "{}", result.text);

    host.files.replace(CART, "price(2)", "price(2, 0)");
    let result = host.check().await;
    assert_eq!((&result.details["resolved"], &result.details["standing"]), (&json!(1), &json!(0)));
    assert!(!host.files.path(".mypy_cache").exists());
}

#[tokio::test]
async fn mypy_checks_what_its_config_names_and_a_syntax_error_makes_no_old_error_new() {
    require!("ty", "mypy");
    let config = "[tool.mypy]\nstrict = true\npackages = [\"shop\"]\n";
    let host = Host::on(shop(("pyproject.toml", config))).await;
    host.files.write("script.py", "def untyped(x): ...\n");
    assert!(introduced(&host.check().await).is_empty());

    host.files.replace(PRICES, "-> int:", "-> int");
    let result = host.check().await;
    assert_eq!(paths(&result, "introduced"), [PRICES], "{}", result.text);
    host.files.replace(PRICES, "-> int", "-> int:");
    host.files.replace(CART, "total =", "def new(x): ...\ntotal =");
    assert_eq!(introduced(&host.check().await), ["shop/cart.py:3 mypy"]);
}

#[tokio::test]
async fn mypy_takes_modules_of_one_name_and_keeps_to_its_exclude() {
    require!("ty", "mypy");
    let config = "[mypy]\nstrict = True\nexclude = (?x)(\n    ^docs/\n    | ^old/\n  )\n";
    let host = Host::on(shop(("setup.cfg", config))).await;
    for folder in ["a", "b", "old"] {
        host.files.write(&format!("{folder}/conftest.py"), "def untyped(x): ...\n");
    }
    assert_eq!(introduced(&host.check().await), ["a/conftest.py:1 mypy", "b/conftest.py:1 mypy"]);
}

#[tokio::test]
async fn a_change_to_setup_cfg_is_judged_where_it_is_for_mypy() {
    require!("ty", "mypy");
    let config = "[mypy]\nstrict = False\n[metadata]\nversion = 1\n";
    let host = Host::on(shop(("setup.cfg", config))).await;
    host.files.replace("setup.cfg", "version = 1", "version = 2");
    assert!(introduced(&host.check().await).is_empty());
    host.files.replace("setup.cfg", "False", "True");
    assert_eq!(introduced(&host.check().await), ["shop/cart.py:6 mypy", "shop/prices.py:5 mypy"]);
}

#[tokio::test]
async fn a_checker_that_is_not_run_is_mentioned_on_asking_and_leaves_the_verdict_sure() {
    require!("ty");
    for (trusted, said) in [(true, "not installed"), (false, "lsp-warden trust")] {
        let files = shop(("mypy.ini", "[mypy]\nstrict = True\n"));
        files.configure("[checkers.mypy]\ncommand = 'no-such-mypy'\n");
        let builder = Warden::builder().environment(Environment::from_process());
        let builder = builder.folders(Folders::under(files.home()));
        let warden = builder.trust(std::sync::Arc::new(trusted)).start().await.unwrap();
        let session = warden.session("test", files.root()).await.unwrap();
        let host = Host { session, warden, files };
        host.check_file(PRICES).await;
        host.files.replace(PRICES, "count: int", "count");
        let asked = host.check().await;
        assert!(asked.text.contains(said) && introduced(&asked).is_empty(), "{}", asked.text);
        host.files.replace(PRICES, "return 1", "return 2");
        assert_eq!(host.session.after_edit(&[PRICES]).await.text, None);
        assert!(introduced(&host.check_file(PRICES).await).is_empty());
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_config_adds_any_command_and_its_failure_is_not_clean() {
    let config = "[checkers.todo]\ncommand = 'grep'\nargs = ['-Hn', 'TODO', '${files}']\n\
                  extensions = ['plan']\npatterns = ['(?m)^(?P<path>[^:\\n]+):(?P<line>\\d+):(?P<message>.*)']\n";
    let host = Host::on(sandbox(&[("lsp-warden.toml", config), ("-a b.plan", "TODO old\n")])).await;
    host.files.write("-a b.plan", "TODO new\nTODO old\n");
    assert_eq!(introduced(&host.check().await), ["-a b.plan:1 todo"]);

    // grep fails where it finds nothing.
    host.files.write("-a b.plan", "done\n");
    let result = host.check().await;
    assert_eq!(result.details["certainty"], "incomplete", "{}", result.text);

    host.files.write("lsp-warden.toml", config.replace("(?P<path>", "("));
    let result = host.check().await;
    assert!(!result.success && result.text.contains("checkers.todo"), "{}", result.text);
}

/// The only judge of the component is the checker, and it has an old error.
async fn component_is_checked(checker: &str, (name, text): (&str, &str)) {
    let Some(packages) = warden_testkit::tool("frameworks") else { return };
    let options = json!({ "strict": true, "target": "es2022", "module": "preserve", "skipLibCheck": true, "types": [] });
    let files = sandbox(&[
        ("package.json", &json!({ "devDependencies": { checker: "*" } }).to_string()),
        ("tsconfig.json", r#"{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }"#),
        (
            "tsconfig.app.json",
            &json!({ "compilerOptions": options, "include": ["src"] }).to_string(),
        ),
        (".gitignore", "node_modules\n"),
        ("src/prices.ts", "export function price(count: number) { return count; }\n"),
        (name, text),
    ]);
    if checker == "svelte-check" {
        files.write("tsconfig.json", r#"{ "extends": "./tsconfig.app.json" }"#);
    }
    warden_testkit::symlink(packages, files.path("node_modules"));
    files
        .configure("servers.svelte.disabled = true\nservers.vue_language_server.disabled = true\n");
    let host = Host::on(files).await;
    host.files.replace(name, "price(3)", "price('3')");
    assert_eq!(introduced(&host.check().await), [format!("{name}:5 {checker}")]);
}

#[tokio::test]
async fn vue_tsc_judges_the_projects_that_a_tsconfig_refers_to() {
    let text = "<script setup lang=\"ts\">\nimport { price } from './prices';\nprice();\n</script>\n\
                <template>{{ price(3) }}</template>\n";
    component_is_checked("vue-tsc", ("src/Cart.vue", text)).await;
}

#[tokio::test]
async fn svelte_check_judges_a_component() {
    let text = "<script lang=\"ts\">\nimport { price } from './prices';\nprice();\n</script>\n\
                <p>{price(3)}</p>\n";
    component_is_checked("svelte-check", ("src/Cart.svelte", text)).await;
}

/// A function with 220 callers. The first has old errors whose messages run over several lines.
struct Crowd {
    library: &'static str,
    first: &'static str,
    /// Edits of the function: one that breaks no caller, and then one that breaks them all.
    edits: [(&'static str, &'static str); 2],
}

fn crowd(server: &str) -> Option<(Sandbox, Crowd)> {
    let (files, _) = project(server)?;
    if server.starts_with("typescript") {
        files.write(
            "crowd/tsconfig.json",
            r#"{ "compilerOptions": { "strict": true, "types": [] } }"#,
        );
        files.write("crowd/core.ts", "export function shows(value: number) { return value; }\n");
        let call = "import { shows } from './core';\nshows(1);\n";
        (1..220).for_each(|n| drop(files.write(&format!("crowd/m{n}.ts"), call)));
        let old = "const a = { b: { c: 1 } };\nconst d: { b: { c: string } } = a;\n";
        files.write("crowd/m0.ts", format!("{call}{old}"));
        let edits = [("number", "number | string"), ("number | string", "string")];
        return Some((files, Crowd { library: "crowd/core.ts", first: "crowd/m0.ts", edits }));
    }
    files.write("crowd/__init__.py", "");
    files.write("crowd/core.py", "def shows(value: int) -> None: ...\n");
    let call = "from crowd.core import shows\n\nshows(1)\n";
    (1..220).for_each(|n| drop(files.write(&format!("crowd/m{n}.py"), call)));
    files.write("crowd/m0.py", format!("{call}a: int = 'one'\nimport nowhere\n"));
    let edits = [("int", "int | str"), ("int | str", "str")];
    Some((files, Crowd { library: "crowd/core.py", first: "crowd/m0.py", edits }))
}

async fn errors_keep_their_age_between_a_server_and_its_command_line(server: &str) {
    let Some((files, Crowd { library, first, edits })) = crowd(server) else { return };
    let host = Host::on(files).await;
    let old = host.check_file(first).await.details["preexisting"].clone();
    assert_ne!(old, 0);

    host.files.replace(library, edits[0].0, edits[0].1);
    let result = host.check().await;
    assert!(introduced(&result).is_empty(), "{}", result.text);
    assert_eq!((&result.details["preexisting"], &result.details["resolved"]), (&old, &json!(0)));

    host.files.replace(library, edits[1].0, edits[1].1);
    let result = host.check().await;
    assert_eq!(result.details["introduced_total"], 220, "{}", result.text);

    let result = host.check_file(first).await;
    assert!(introduced(&result).is_empty(), "{}", result.text);
    assert_eq!(result.details["standing"], 220, "{}", result.text);
}

async fn a_command_line_judges_both_states_without_its_server(server: &str) {
    let Some((files, Crowd { library, edits, .. })) = crowd(server) else { return };
    let host = Host::on(files).await;
    host.files.replace(library, edits[0].0, edits[1].1);
    let result = host.check().await;
    assert_eq!(introduced(&result).len(), 100, "{}", result.text);
    assert_eq!(result.details["introduced_total"], 220, "{}", result.text);
    let status = host.lsp(json!({ "action": "status" })).await;
    let mut servers = status.details["servers"].as_array().expect("a list").iter();
    assert!(servers.all(|it| it["state"] != "running"), "{}", status.text);
}

macro_rules! on_every_engine {
    ($($server:ident)*) => {$(
        mod $server {
            #[tokio::test]
            async fn errors_keep_their_age_between_a_server_and_its_command_line() {
                super::errors_keep_their_age_between_a_server_and_its_command_line(stringify!($server)).await;
            }

            #[tokio::test]
            async fn a_command_line_judges_both_states_without_its_server() {
                super::a_command_line_judges_both_states_without_its_server(stringify!($server)).await;
            }
        }
    )*};
}

on_every_engine!(pyright ty typescript_language_server typescript7);

#[tokio::test]
async fn the_server_judges_where_its_command_line_stops_early() {
    let Some((files, Crowd { library, edits, .. })) = crowd("typescript7") else { return };
    files.write("crowd/broken.ts", "const = ;\n");
    let host = Host::on(files).await;
    host.files.replace(library, edits[0].0, edits[1].1);
    let result = host.check().await;
    assert_eq!(result.details["introduced_total"], 220, "{}", result.text);
}

#[tokio::test]
async fn tsc_does_not_keep_its_verdict_on_the_users_of_a_file_that_is_gone() {
    let Some((files, Crowd { library, edits, .. })) = crowd("typescript7") else { return };
    let (inner, barrel) = ("crowd/inner.ts", "export * from './inner';\n");
    files.write(inner, files.read(library));
    files.write(library, barrel);
    let host = Host::on(files).await;
    // Only after a second run does tsc compare what the barrel exports, rather than its text.
    for (old, new) in [edits[0], ("| string", "| null")] {
        host.files.replace(inner, old, new);
        host.files.write(library, format!("{barrel}// {new}\n"));
        assert_eq!(introduced(&host.check().await), [""; 0]);
    }
    std::fs::remove_file(host.files.path(inner)).expect("a file");
    let result = host.check().await;
    assert_eq!(result.details["introduced_total"], 221, "{}", result.text);
}

#[tokio::test]
async fn mypy_finds_the_package_in_src_for_a_test_alone() {
    require!("ty", "mypy");
    let files = sandbox(&[
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n"),
        ("src/shop/__init__.py", "def price() -> int:\n    return 1\n"),
    ]);
    files.configure(ONLY_TY);
    let host = Host::on(files).await;
    host.files.write("tests/test_price.py", "from shop import price\n\nassert price()\n");
    assert!(introduced(&host.check().await).is_empty());
}
