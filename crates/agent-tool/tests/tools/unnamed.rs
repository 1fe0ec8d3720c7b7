//! Uses and declarations that a server's answer leaves out, or lists twice.

use serde_json::{Value, json};
use warden_agent_tool::{Environment, ToolResult};
use warden_testkit::require;

use crate::harness::{Host, paths, project, sandbox};

const CARGO: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");

async fn ask(host: &Host, action: &str, symbol: &str, mut more: Value) -> ToolResult {
    (more["action"], more["symbol"]) = (action.into(), symbol.into());
    host.lsp(more).await
}

async fn is_kept(host: &Host, symbol: &str, why: &str) {
    let result = ask(host, "delete", symbol, json!({})).await;
    assert!(!result.success && result.text.contains(why), "{}", result.text);
}

fn lines(result: &ToolResult) -> Vec<u64> {
    let places = result.details["locations"].as_array();
    let places = places.unwrap_or_else(|| panic!("{}", result.text));
    places.iter().filter_map(|place| place["line"].as_u64()).collect()
}

#[tokio::test]
async fn javascript_with_no_project() {
    require!("typescript-language-server");
    let sums = "function add() {}\nclass Sum {\n  toJSON() {}\n}\nmodule.exports = { add, Sum }\n";
    let user = "const { add } = require('./sums')\njest.mock('./sums')\nadd()\n";
    let files = [("package.json", "{}"), ("sums.js", sums), ("user.js", user)];
    let host = Host::on(sandbox(&files)).await;
    let step = json!({ "action": "rename_file", "file": "sums.js", "new_name": "lib/math.js", "apply": true });
    assert!(host.lsp(step).await.success);
    assert_eq!(host.files.read("user.js"), user.replace("./sums", "./lib/math"));
    let uses = ask(&host, "references", "add", json!({})).await;
    assert_eq!(paths(&uses, "locations"), ["lib/math.js", "user.js"]);
    is_kept(&host, "Sum.toJSON", "the language itself").await;
}

#[tokio::test]
async fn rust_traits_and_macros() {
    require!("rust-analyzer");
    let library = "pub mod a;
pub struct Guard;
impl Drop for Guard {
    fn drop(&mut self) {}
}
";
    let module = "pub fn one() -> u8 { 1 }
pub mod inner {
    pub fn two() -> Vec<u8> { vec![super::one()] }
}
";
    let host = Host::on(sandbox(&[CARGO, ("src/lib.rs", library), ("src/a.rs", module)])).await;
    is_kept(&host, "Guard.drop", "a trait").await;
    let callees = ask(&host, "calls", "two", json!({ "query": "outgoing" })).await;
    assert!(callees.text.contains("src/a.rs:1:8"), "{}", callees.text);
    let step = json!({ "action": "rename_file", "file": "src/a.rs", "new_name": "src/b.rs", "apply": true });
    let moved = host.lsp(step).await;
    assert_eq!(host.files.read("src/b.rs"), module, "{}", moved.text);
    let terms = json!({ "file": "src/lib.rs", "line": 1, "new_name": "c", "apply": true });
    let renamed = ask(&host, "rename", "b", terms).await;
    assert!(renamed.success, "{}", renamed.text);
    assert_eq!(host.files.read("src/c.rs"), module);
}

#[tokio::test]
async fn rust_callees_are_incomplete_without_the_standard_library() {
    require!("rust-analyzer");
    let library = "pub fn one() -> u8 { 1 }\npub fn two() -> Vec<u8> { vec![one()] }\n";
    let files = sandbox(&[CARGO, ("src/lib.rs", library)]);
    let uncached = Environment::from_process().with("CARGO_HOME", files.home().join("cargo"));
    let host = Host::with_environment(files, uncached.with("CARGO_NET_OFFLINE", "true")).await;
    let callees = ask(&host, "calls", "two", json!({ "query": "outgoing" })).await;
    assert_eq!(callees.details["complete"], false, "{}", callees.text);
    assert!(callees.text.contains("standard library"), "{}", callees.text);
}

#[tokio::test]
async fn cpp_constructors_macros_prototypes_and_overrides() {
    require!("clangd");
    let header = "#define LIMIT 4
struct Base {
  Base();
  virtual int f();
};
struct Mid : Base { int f() override; };
struct Leaf : Mid { int f() override; };
int lone();
";
    let unit = "#include \"m.hpp\"\nBase::Base() {}\nint lone() { return LIMIT; }\n";
    let files = [("compile_flags.txt", "-xc++\n"), ("m.hpp", header), ("m.cpp", unit)];
    let host = Host::on(sandbox(&files)).await;
    assert_eq!(ask(&host, "read", "Base", json!({})).await.details["line"], 2);
    assert!(ask(&host, "references", "Base", json!({})).await.success);
    let uses = ask(&host, "references", "LIMIT", json!({})).await;
    assert_eq!(paths(&uses, "locations"), ["m.cpp", "m.hpp"]);
    assert_eq!(lines(&ask(&host, "implementation", "Base::f", json!({})).await), [6, 7]);
    let deleted = ask(&host, "delete", "lone", json!({ "file": "m.cpp" })).await;
    assert!(deleted.success && deleted.text.contains("declared at m.hpp:8"), "{}", deleted.text);
}

#[tokio::test]
async fn a_cpp_rename_leaves_the_calls_that_a_new_overload_took_over() {
    require!("clangd");
    let user = "#include \"m.hpp\"\nint half() { return scale(0.5); }\n";
    let files = sandbox(&[
        ("m.hpp", "int scale(int);\n"),
        ("m.cpp", "#include \"m.hpp\"\nint scale(int by) { return by; }\n"),
        ("user.cpp", user),
    ]);
    let entry =
        |file| json!({ "directory": files.root(), "file": file, "arguments": ["c++", "-c", file] });
    files.write("compile_commands.json", json!([entry("m.cpp"), entry("user.cpp")]).to_string());
    let host = Host::on(files).await;
    let at = json!({ "file": "m.cpp", "line": 2 });
    assert!(paths(&ask(&host, "references", "scale", at).await, "locations").contains(&"user.cpp"));
    host.files.write("m.hpp", "int scale(int);\nint scale(double);\n");
    let terms = json!({ "file": "m.cpp", "line": 2, "new_name": "grow", "apply": true });
    let renamed = ask(&host, "rename", "scale", terms).await;
    assert_eq!(
        host.files.read("m.hpp"),
        "int grow(int);\nint scale(double);\n",
        "{}",
        renamed.text
    );
    assert_eq!(host.files.read("user.cpp"), user);
}

#[tokio::test]
async fn python_decorators_and_protocols() {
    require!("pyright-langserver");
    let code = "import functools, typing
@functools.singledispatch
def show(x): ...
@show.register
def show_int(x: int): ...
@functools.cache
def spare(): ...
class Box:
    def __init__(self, size):
        self.size = size
class Store(typing.Protocol):
    def fetch(self) -> int: ...
";
    let host = Host::on(sandbox(&[("m.py", code)])).await;
    is_kept(&host, "show_int", "`@show.register`").await;
    assert!(ask(&host, "delete", "spare", json!({})).await.success);
    assert_eq!(lines(&ask(&host, "references", "Box.size", json!({})).await), [10]);
    let fitting = ask(&host, "implementation", "Store.fetch", json!({})).await;
    assert_eq!(fitting.details["complete"], false, "{}", fitting.text);
}

#[tokio::test]
async fn a_go_rename_needs_force_where_a_type_would_no_longer_fit_an_interface() {
    require!("gopls");
    let code = "package m
import \"fmt\"
type Level int
func (Level) String() string { return \"\" }
func (Level) Rank() {}
var Text = fmt.Sprint(Level(0))
";
    let host = Host::on(sandbox(&[("go.mod", "module m\ngo 1.22\n"), ("m.go", code)])).await;
    for (method, is_noted) in [("Level.String", true), ("Level.Rank", false)] {
        let result = ask(&host, "rename", method, json!({ "new_name": "Other" })).await;
        assert_eq!(result.text.contains("no longer fits"), is_noted, "{}", result.text);
        assert_eq!(result.success, !is_noted, "{}", result.text);
        let forced =
            ask(&host, "rename", method, json!({ "new_name": "Other", "force": true })).await;
        assert!(forced.success && forced.text.contains("no longer fits") == is_noted);
    }
}

#[tokio::test]
async fn typescript_across_projects() {
    for server in ["typescript_language_server", "typescript7"] {
        let Some((files, _)) = project(server) else { continue };
        let config = r#"{"compilerOptions": {"module": "preserve", "types": []}}"#;
        let disk = "import type { Depot } from '../a/db'\nexport class Disk implements Depot {}\n";
        let hook = "export function use() {\n  function flush() {}\n  return { flush }\n}\n";
        files.write_all(&[
            ("a/package.json", r#"{"main": "./db/index.ts"}"#),
            ("a/tsconfig.json", config),
            ("a/db/index.ts", "export * from './depot'\n"),
            ("a/db/depot.ts", "export interface Depot {}\n"),
            ("a/hook.ts", hook),
            ("a/site.ts", "const site = { port: 1 }\nexport const { port } = site\n"),
            ("b/tsconfig.json", config),
            ("b/disk.ts", disk),
        ]);
        let host = Host::on(files).await;
        let found = ask(&host, "implementation", "Depot", json!({})).await;
        assert!(paths(&found, "locations").contains(&"b/disk.ts"), "{server}: {}", found.text);
        let uses =
            ask(&host, "references", "flush", json!({ "file": "a/hook.ts", "line": 2 })).await;
        assert!(uses.text.contains("property at a/hook.ts:3"), "{server}: {}", uses.text);
        let guess = ask(&host, "rename", "port", json!({ "new_name": "door" })).await;
        assert!(!guess.text.contains("door: 1"), "{server}: {}", guess.text);

        let step = json!({ "action": "rename_file", "file": "a/db", "new_name": "a/store", "apply": true });
        let moved = host.lsp(step).await;
        assert!(moved.text.contains("a/package.json:1"), "{server}: {}", moved.text);
        assert_eq!(host.files.read("a/store/index.ts"), "export * from './depot'\n", "{server}");
        assert_eq!(host.files.read("b/disk.ts"), disk.replace("a/db", "a/store"), "{server}");
    }
}

#[tokio::test]
async fn an_export_is_renamed_in_its_callers_though_its_function_has_the_same_name() {
    require!("typescript-language-server");
    let host = Host::on(sandbox(&[
        ("package.json", "{}"),
        ("a.js", "exports.total = function total() {}\n"),
        ("b.js", "const a = require('./a')\na.total()\n"),
    ]))
    .await;
    let rename = json!({ "action": "rename", "file": "a.js", "line": 1, "column": 9, "new_name": "sum", "apply": true, "if_clean": true });
    let renamed = host.lsp(rename).await;
    assert_eq!(host.files.read("b.js"), "const a = require('./a')\na.sum()\n", "{}", renamed.text);
}
