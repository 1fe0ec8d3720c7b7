//! `change_signature`, with real servers.

use serde_json::{Value, json};
use warden_agent_tool::ToolResult;
use warden_testkit::tool;

use crate::harness::{Host, ONLY_PYRIGHT, ONLY_TY, sandbox};

/// A project in which `«old|new»` marks what a change must rewrite, and `⚠` a line that stands in its way.
struct Project {
    host: Host,
    files: Vec<(&'static str, &'static str)>,
}

/// A marked text before the change, or after it.
fn side(text: &str, is_new: bool) -> String {
    let choose = |part: &str| match part.split_once('»') {
        Some((both, rest)) => {
            both.split('|').nth(usize::from(is_new)).unwrap_or_default().to_owned() + rest
        }
        None => part.to_owned(),
    };
    text.replace('⚠', "").split('«').map(choose).collect()
}

impl Project {
    /// `None` where the machine lacks the server.
    async fn new(server: &str, files: &[(&'static str, &'static str)]) -> Option<Self> {
        let sandbox = sandbox(&[]);
        files.iter().for_each(|(name, text)| drop(sandbox.write(name, side(text, false))));
        match (server, tool(server)?) {
            ("ty", _) => sandbox.configure(ONLY_TY),
            ("typescript7", folder) => sandbox.configure(&format!(
                "[servers.typescript7]\ncommand = {}\n[servers.typescript_language_server]\ndisabled = true\n",
                json!(folder.join(".bin/tsc"))
            )),
            _ => sandbox.configure(ONLY_PYRIGHT),
        };
        Some(Self { host: Host::on(sandbox).await, files: files.to_vec() })
    }

    async fn change(&self, mut arguments: Value) -> ToolResult {
        (arguments["action"], arguments["apply"]) = (json!("change_signature"), json!(true));
        self.host.lsp(arguments).await
    }

    #[track_caller]
    fn assert_texts(&self, is_new: bool, result: &ToolResult) {
        for (name, text) in &self.files {
            assert_eq!(self.host.files.read(name), side(text, is_new), "{name}: {}", result.text);
        }
    }

    /// The change is made and breaks nothing. With obstacles, that takes `force`, and both answers name just those.
    async fn check(&self, mut arguments: Value) {
        let marked = self.files.iter().flat_map(|(name, text)| {
            let lines = text.lines().enumerate().filter(|it| it.1.contains('⚠'));
            lines.map(move |(at, _)| format!("{name}:{}", at + 1))
        });
        let marked = std::collections::BTreeSet::from_iter(marked);
        let named = |text: &str| {
            let places = text.lines().filter_map(|it| it.trim_start_matches("| ").split_once(": "));
            let places = places
                .map(|it| it.0)
                .filter(|it| it.matches(':').count() == 1 && !it.contains(' '));
            std::collections::BTreeSet::from_iter(places.map(str::to_owned))
        };
        if !marked.is_empty() {
            let refused = self.change(arguments.clone()).await;
            assert_eq!(
                (refused.success, named(&refused.text)),
                (false, marked.clone()),
                "{}",
                refused.text
            );
            self.assert_texts(false, &refused);
            arguments["force"] = json!(true);
        }
        let done = self.change(arguments).await;
        assert_eq!((done.success, named(&done.text)), (true, marked.clone()), "{}", done.text);
        self.assert_texts(true, &done);
        assert!(
            !marked.is_empty() || done.details["verdict"]["introduced_total"] == 0,
            "{}",
            done.text
        );
        let undone = self.host.lsp(json!({ "action": "rewind", "apply": true })).await;
        self.assert_texts(false, &undone);
    }
}

const PYTHON: [&str; 2] = ["pyright-langserver", "ty"];
const SCRIPT: [&str; 2] = ["typescript-language-server", "typescript7"];
const TSCONFIG: (&str, &str) = (
    "tsconfig.json",
    r#"{ "compilerOptions": { "strict": true, "module": "nodenext", "target": "es2022" } }"#,
);
const CARGO: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
const GO_MOD: (&str, &str) = ("go.mod", "module shop.test\n\ngo 1.22\n");

async fn check(servers: &[&str], files: &[(&'static str, &'static str)], arguments: Value) {
    for server in servers {
        if let Some(project) = Project::new(server, files).await {
            project.check(arguments.clone()).await;
        }
    }
}

#[tokio::test]
async fn a_python_function_with_aliases_overloads_and_a_stub() {
    let files = [
        (
            "lib.py",
            "\u{feff}def total(«a, b|b, a»):\r\n    '''\r\n    >>> total(«1, 2|2, 1»)\r\n    '''\r\n    return a - b\r\n",
        ),
        (
            "lib.pyi",
            "from typing import overload\n@overload\ndef total(«a: int, b: int|b: int, a: int») -> int: ...\n@overload\ndef total(«a: str, b: str|b: str, a: str») -> str: ...\n",
        ),
        (
            "cart.py",
            "from lib import total as add\n__all__ = ['add']\nprint('💶', add(«1, 2|2, 1»))\n",
        ),
        ("é b.py", "import lib\nfrom cart import add\nadd(«1|a=1», b=lib.total(«3, 4|4, 3»))"),
        ("other.py", "def total(a, b): ...\ntotal(1, 2)\n"),
    ];
    check(&PYTHON, &files, json!({ "file": "lib.py", "line": 1, "text": "(b, a)" })).await;
}

#[tokio::test]
async fn a_python_method_with_its_whole_family() {
    let shapes = "from typing import Protocol
class Sized(Protocol):
    def area(self, «x: int, y: int = 0|unit: str, x: int, y: int = 0») -> int: ...
class Shape:
    def area(self, «|unit: str, »x: int, y: int = 0) -> int: return x
class Square(Shape):
    def area(self, «|unit: str, »x: int, y: int = 0) -> int:
        return super().area(«|'cm', »x) + Shape.area(self, «|'cm', »x)
class Field:
    def area(self) -> int: return 1
";
    let user = "from shapes import Field, Shape, Sized, Square
class Circle(Shape):
    def area(self, «|unit: str, »x: int, y: int = 0, z: int = 0) -> int: return x
def use(one: Sized, two: Square, unknown):
    return one.area(«|'cm', »1, 2), two.area(«|'cm', »x=1), Circle().area(«|'cm', »1, 2, 3), Field().area(), unknown.area()
";
    let change = json!({ "symbol": "Square.area", "text": "(self, unit: str, x: int, y: int = 0)", "payload": { "unit": "'cm'" } });
    check(&PYTHON, &[("shapes.py", shapes), ("user.py", user)], change).await;
}

#[tokio::test]
async fn a_python_constructor_and_its_heirs() {
    let text = "class Mixin: ...
class Base:
    def __init__(self, «a, b|b, a»): ...
class Heir(Mixin, Base):
    @classmethod
    def make(cls): return cls(«1, 2|2, 1»)
def use(it: Base) -> 'Base':
    return Base(«1, 2|2, 1») if isinstance(it, (Base, Heir)) else Heir(«3, 4|4, 3»)
";
    let own = "import base
class Own(base.Base):
    def __init__(self, x, y):
        super().__init__(«x, y|y, x»)
        base.Base.__init__(self, «x, y|y, x»)
Own(1, 2)
";
    check(
        &PYTHON,
        &[("base.py", text), ("own.py", own)],
        json!({ "symbol": "Base", "text": "(self, b, a)" }),
    )
    .await;
}

#[tokio::test]
async fn doubts_are_named_and_force_changes_the_rest() {
    let text = "class A:
    def run(self, «a, b|b, a»): ...
class B:
    def run(self, a, b): ...
def use(a: A, either: A | B, unknown, pair, g):
    a.run(«1, 2|2, 1»)
    a.run(*pair)⚠
    a.run(g(), g())⚠
    g(a.run)⚠
    either.run(1, 2)⚠
    unknown.run(1, 2)⚠
    unknown.run(b=1, a=2)
    getattr(a, 'run')(1, 2)⚠
def other(b: B):
    getattr(b, 'run')(1, 2)
";
    check(&PYTHON, &[("a.py", text)], json!({ "symbol": "A.run", "text": "(self, b, a)" })).await;
}

#[tokio::test]
async fn a_default_at_the_end_leaves_no_doubt_and_may_be_in_use_already() {
    let text = "def price(n«|, tax=0»):\n    return n + tax\nprice(*[1])\nmap(price, [1])\n";
    check(&["ty"], &[("a.py", text)], json!({ "symbol": "price", "text": "(n, tax=0)" })).await;
    let text = "tax = 1\ndef price(n«|, tax=0»):\n    return n + tax⚠\n";
    check(&["ty"], &[("a.py", text)], json!({ "symbol": "price", "text": "(n, tax=0)" })).await;
}

#[tokio::test]
async fn what_a_library_calls_is_refused() {
    const EMBEDDED: &str = "package a
import \"sort\"
type A []int
func (a A) Less(i, j int) bool { return a[i] < a[j] }
type B struct{ A }
func (B) Len() int { return 0 }
func (B) Swap(i, j int) {}
func use() { sort.Sort(B{}) }
";
    let cases = [
        (
            &PYTHON[..],
            "a.py",
            "import json\nclass A(json.JSONEncoder):\n    def default(self, o): ...\n",
            "A.default",
            "(self, n, o)",
        ),
        (
            &SCRIPT,
            "a.ts",
            "export class A extends Set<number> { has(o: number) { return true } }\n",
            "A.has",
            "(n: number, o: number)",
        ),
        (
            &["rust-analyzer"],
            "src/lib.rs",
            "pub struct A;\nimpl Drop for A { fn drop(&mut self) {} }\n",
            "drop",
            "(&mut self, n: u8)",
        ),
        (&["gopls"], "a.go", EMBEDDED, "A.Less", "(j, i int)"),
        (
            &["gopls"],
            "a.go",
            "package a\nimport \"fmt\"\ntype A int\nfunc (A) String() string { return fmt.Sprint(1) }\n",
            "A.String",
            "(n int)",
        ),
    ];
    for (servers, file, text, symbol, list) in cases {
        for server in servers {
            let Some(project) =
                Project::new(server, &[(file, text), TSCONFIG, CARGO, GO_MOD]).await
            else {
                continue;
            };
            let result =
                project.change(json!({ "file": file, "symbol": symbol, "text": list })).await;
            assert!(
                !result.success && result.text.contains("outside the project"),
                "{server}: {}",
                result.text
            );
            project.assert_texts(false, &result);
        }
    }
}

#[tokio::test]
async fn a_typescript_method_with_interfaces_and_literals() {
    let shapes = "export interface Shape { area(«x: number, y: string|y: string, x: number»): number }
export class Square implements Shape { area(«x: number, y: string|y: string, x: number») { return x } }
export class Tile extends Square { area(«side: number, _: string|_: string, side: number») { return super.area(«side, ''|'', side») } }
export class Dot implements Shape { area() { return 0 } }
";
    let user = "import { Dot, type Shape, Square } from './shapes.js'
const own: Shape = { area: «x|(y: string, x)» => x }
own.area(«1, 'a'|'a', 1») + new Dot().area() + Square.prototype.area.call(own, «1, 'a'|'a', 1»)
";
    let files = [("shapes.ts", shapes), ("user.ts", user), TSCONFIG];
    check(&SCRIPT, &files, json!({ "symbol": "Square.area", "text": "(y: string, x: number)" }))
        .await;
}

#[tokio::test]
async fn a_typescript_constructor_and_a_default_export() {
    let base = "export default class Base { constructor(«readonly a: number, b = 1|c: string, readonly a: number, b = 1») {} }\n";
    let user = "import Other from './base.js'
class Heir extends Other {}
class Own extends Heir { constructor() { super(«|'', »1) } }
export const all: Other[] = [new Other(«|'', »1, 2), new Heir(«|'', »1), new Own()].filter(it => it instanceof Other)
";
    let change = json!({ "symbol": "Base", "text": "(c: string, readonly a: number, b = 1)", "payload": { "c": "''" } });
    check(&SCRIPT, &[("base.ts", base), ("user.ts", user), TSCONFIG], change).await;
}

#[tokio::test]
async fn commonjs_exports_go_by_their_importers_names() {
    let change = json!({ "file": "lib.js", "line": 1, "text": "(b, a)" });
    let users =
        "const add = require('./lib')\nadd(«1, 2|2, 1»)\nrequire('./lib.js')(«1, 2|2, 1»)\n";
    for lib in [
        "module.exports = function («a, b|b, a») {}\n",
        "function total(«a, b|b, a») {}\nmodule.exports = total\n",
    ] {
        check(&SCRIPT, &[("package.json", "{}"), ("lib.js", lib), ("a.js", users)], change.clone())
            .await;
    }
    let files = [
        ("package.json", "{}"),
        ("lib.js", "function total(«a, b|b, a») {}\nmodule.exports = { total, sum: total }\n"),
        (
            "a.js",
            "const { total, sum: add } = require('./lib')\ntotal(«1, 2|2, 1»)\nadd(«1, 2|2, 1»)\n",
        ),
        (
            "b.js",
            "const lib = require('./lib')\nconst own = require('./lib').total\nlib.sum(«1, 2|2, 1»)\nown(«1, 2|2, 1»)\n",
        ),
    ];
    check(&SCRIPT, &files, change).await;
}

#[tokio::test]
async fn a_rust_trait_with_macros_and_a_doctest() {
    let text = "pub trait Shape {
    /// ```
    /// struct Own;
    /// impl shop::Shape for Own { fn area(&self, «a: u8, _: bool|_: bool, a: u8») -> u8 { a } }
    /// ```
    fn area(&self, «x: u8, y: bool|y: bool, x: u8») -> u8;
}
pub struct Square;
impl Shape for Square {
    fn area(&self, «x: u8, _y: bool|_y: bool, x: u8») -> u8 { x }
}
macro_rules! flat { ($name:ty) => { impl Shape for $name { fn area(&self, «_: u8, _: bool|_: bool, _: u8») -> u8 { 0 } } } }
flat!(u8);
pub fn all(it: &dyn Shape) -> String {
    format!(\"{} {}\", it.area(«1, true|true, 1») + 1u8.area(«2, true|true, 2»), Shape::area(&Square, «3, true|true, 3»))
}
";
    let change = json!({ "file": "src/lib.rs", "line": 10, "text": "(&self, _y: bool, x: u8)" });
    check(&["rust-analyzer"], &[("src/lib.rs", text), CARGO], change).await;
}

#[tokio::test]
async fn a_doctest_changes_only_where_it_means_the_method() {
    let text = "pub struct Row;
impl Row {
    /// ```
    /// use shop::Row;
    /// let row = Row;
    /// assert_eq!(row.get(«|true, »1), *[1, 2].get(0).unwrap());
    /// ```
    pub fn get(&self, «|_all: bool, »at: u8) -> u8 { at }
}
";
    let change = json!({ "symbol": "Row.get", "text": "(&self, _all: bool, at: u8)", "payload": { "_all": true } });
    check(&["rust-analyzer"], &[("src/lib.rs", text), CARGO], change).await;
}

#[tokio::test]
async fn a_call_that_the_build_leaves_out_is_not_passed_over() {
    let text = "pub fn total(«a: u8, b: u8|b: u8, a: u8») -> u8 { a - b }
#[cfg(any())]
pub fn other() -> u8 { total(«2, 1|1, 2») }
#[cfg(any())]
pub fn total(«a: u8, b: u8|b: u8, a: u8») -> u8 { a / b }
";
    let Some(project) = Project::new("rust-analyzer", &[("src/lib.rs", text), CARGO]).await else {
        return;
    };
    let result =
        project.change(json!({ "file": "src/lib.rs", "line": 1, "text": "(b: u8, a: u8)" })).await;
    // How much of such code the server resolves depends on its version.
    assert!(result.text.contains("src/lib.rs"), "{}", result.text);
    project.assert_texts(result.success, &result);
}

#[tokio::test]
async fn a_go_method_with_the_interfaces_that_it_fits() {
    let shapes = "package shapes
type Shape interface{ Area(«int, int, ...bool|int, int, string, ...bool») int }
type Square struct{}
func (s *Square) Area(«x, y int|y, x int, unit string», more ...bool) int { return x - y }
";
    let user = "package main
import \"shop.test/shapes\"
type dot struct{}
func (dot) Area(«a, _ int|_ int, a int, unit string», _ ...bool) int { return a }
func main() {
\tvar it shapes.Shape = dot{}
\tprintln(it.Area(«1, 2|2, 1, \"\"», true), dot{}.Area(«1, 2|2, 1, \"\"»), (*shapes.Square).Area(nil, «1, 2|2, 1, \"\"»))
}
";
    let change = json!({ "symbol": "Square.Area", "text": "(y, x int, unit string, more ...bool)", "payload": { "unit": "\"\"" } });
    check(&["gopls"], &[("shapes/shapes.go", shapes), ("main.go", user), GO_MOD], change).await;
}

#[tokio::test]
async fn a_go_method_that_fits_only_by_embedding_or_in_an_assertion() {
    let text = "package a
type Node interface {
\tInsert(«at, item int|item int, at int»)
\tKind() int
}
type Base struct{}
func (*Base) Insert(«at, item int|item, at int») {}
type Text struct{ Base }
func (*Text) Kind() int { return 1 }
func use(node Node, it any) {
\tnode.Insert(«1, 2|2, 1»)
\tit.(interface{ Insert(«a, b int|b int, a int») }).Insert(«1, 2|2, 1»)
}
";
    check(
        &["gopls"],
        &[("a.go", text), GO_MOD],
        json!({ "symbol": "Base.Insert", "text": "(item, at int)" }),
    )
    .await;
}

#[tokio::test]
async fn an_interface_that_only_a_subclass_fits_is_not_passed_over() {
    let text = "export interface Node { insert(a: number, b: number): void; kind: 1 }⚠
export class Base { insert(«at: number, item: number|item: number, at: number») {} }
export const node: Node = new (class extends Base { kind = 1 as const })()
";
    let change = json!({ "symbol": "Base.insert", "text": "(item: number, at: number)" });
    check(&SCRIPT, &[("a.ts", text), TSCONFIG], change).await;
}

#[tokio::test]
async fn an_object_of_the_same_shape_may_get_the_same_calls() {
    let text = "class A { run(«a, b|b, a») { return a - b } }
const fake = { run(a, b) { return a * b } }⚠
const other = { run(task) {} }
new A().run(«1, 2|2, 1»), other.run(1)
";
    check(
        &SCRIPT,
        &[("package.json", "{}"), ("a.js", text)],
        json!({ "symbol": "A.run", "text": "(b, a)" }),
    )
    .await;
}

#[tokio::test]
async fn in_javascript_no_number_of_arguments_rules_out_a_call() {
    let plain = "class A { run(«a, b|b, a») { return a - b } }
new A().run(«1, 2, 3|2, 1, 3»)
function use(unknown, rest) {
  unknown.run(1)⚠
  unknown.run(1, 2, 3)⚠
  unknown?.run(1, 2, 3, ...rest)⚠
  unknown.run()
}
";
    let longer = "class A { run(a«|, b = 0») { return a } }
function use(unknown) {
  unknown.run(1)
  unknown.run(1, 2)⚠
}
";
    for (text, list) in [(plain, "(b, a)"), (longer, "(a, b = 0)")] {
        let files = [("package.json", "{}"), ("a.js", text)];
        check(&SCRIPT, &files, json!({ "symbol": "A.run", "text": list })).await;
    }
}

#[tokio::test]
async fn a_variable_that_holds_a_class_passes_the_receiver_first() {
    let text = "class A:
    def run(self, «|n, »a, b=0): ...
Other = A
def use(kind: type[A], it: A):
    Other.run(it, «|0, »1), kind.run(it, «|0, »1), it.run(«|0, »it, 1)
";
    let change = json!({ "symbol": "A.run", "text": "(self, n, a, b=0)", "payload": { "n": "0" } });
    check(&PYTHON, &[("a.py", text)], change).await;
}

#[tokio::test]
async fn a_prototype_changes_with_its_declaration_file() {
    let files = [
        ("package.json", "{}"),
        (
            "index.js",
            "function Router() {}\nRouter.prototype.on = function on(«path|n, path») {}\nnew Router().on(«|0, »'/')\n",
        ),
        ("index.d.ts", "export interface Instance { on(«|n: any, »path: string): void }\n"),
        (
            "user.ts",
            "import type { Instance } from './index.js'\nexport const use = (it: Instance) => it.on(«|0, »'/')\n",
        ),
    ];
    check(
        &SCRIPT[..1],
        &files,
        json!({ "file": "index.js", "line": 2, "text": "(n, path)", "payload": { "n": 0 } }),
    )
    .await;
}

#[tokio::test]
async fn a_member_that_a_pattern_takes_is_followed_beside_its_other_calls() {
    let user = "import { o } from './a.js'
export const { sub } = o
o.sub(«4, 1|1, 4»)
export function one() { const { sub } = o; return sub(«3, 1|1, 3») }
export function two() { const { sub } = o; return sub(«2, 1|1, 2») }
";
    let files = [
        (
            "a.ts",
            "export const o = { sub(«a: number, b: number|b: number, a: number») { return a - b } }\n",
        ),
        ("b.ts", user),
        ("c.ts", "import { sub } from './b.js'\nsub(«5, 1|1, 5»)\n"),
        TSCONFIG,
    ];
    check(
        &SCRIPT,
        &files,
        json!({ "file": "a.ts", "symbol": "sub", "text": "(b: number, a: number)" }),
    )
    .await;
}

#[tokio::test]
async fn overloads_are_one_function() {
    let text = "export function pad(«|n: 0, »a: string): void
export function pad(«|n: 0, »a: number): void
export function pad(«|n: 0, »a: unknown) {}
pad(«|0, »1)
";
    let change = json!({ "symbol": "pad", "text": "(n: 0, a: unknown)", "payload": { "n": 0 } });
    check(&SCRIPT, &[("a.ts", text), TSCONFIG], change).await;
}

#[tokio::test]
async fn a_go_template_may_call_a_method_and_a_new_package_is_imported() {
    let text = "package a«|\n\nimport \"context\"»
type T struct{}
func (T) Sub(«|ctx context.Context, »x int) int { return x }
";
    let page = "package a
const one = `{{if gt (.Item.Sub 3) 1}}{{end}}`⚠
const two = `{{.Other}} T.Sub is no call`
";
    let files = [
        ("a.go", text),
        ("b.go", "package a«|\n\nimport \"context\"»\nvar _ = T{}.Sub(«|context.TODO(), »1)\n"),
        ("page.go", page),
        ("pages/a.gohtml", "<p>T.Sub</p>\n{{ 1 | .Sub }}⚠\n"),
        GO_MOD,
    ];
    let change = json!({ "symbol": "T.Sub", "text": "(ctx context.Context, x int)", "payload": { "ctx": "context.TODO()" } });
    check(&["gopls"], &files, change).await;
}

#[tokio::test]
async fn a_rust_parameter_goes_unless_its_value_has_a_destructor() {
    let text = "pub struct Guard;
impl Drop for Guard { fn drop(&mut self) {} }
pub struct Holder(pub Option<Guard>);
#[derive(Clone, Copy)]
pub struct Point(pub u8);
pub struct Named<T> { pub name: String, pub at: T }
";
    let plain = "mod types;\nuse types::*;
fn run(«_a: &Guard, _b: Point, _c: Named<Point>|») {}
pub fn all(a: Guard, b: Point, c: Named<Point>) { run(«&a, b, c|») }
";
    let owning = "mod types;
fn run(«_a: Vec<types::Holder>|») {}⚠
pub fn all(a: Vec<types::Holder>) { run(«a|») }
";
    for lib in [plain, owning] {
        let files = [("src/lib.rs", lib), ("src/types.rs", text), CARGO];
        check(&["rust-analyzer"], &files, json!({ "symbol": "run", "text": "()" })).await;
    }
}

#[tokio::test]
async fn a_function_is_looked_up_in_a_module_and_not_in_an_object() {
    let user = "import a
class R: ...
def use(r: R, unknown):
    getattr(r, 'total', 0)
    getattr(a, 'total')⚠
    getattr(unknown, 'total')⚠
";
    let files = [("a.py", "def total(«a, b|b, a»): ...\n"), ("b.py", user)];
    check(&PYTHON, &files, json!({ "symbol": "total", "text": "(b, a)" })).await;
}

#[tokio::test]
async fn wrong_arguments_say_what_to_send() {
    let Some(project) =
        Project::new("ty", &[("a.py", "LIMIT = 1\ndef price(n): ...\nprice(1)\n")]).await
    else {
        return;
    };
    let cases = [
        (json!({ "symbol": "price" }), "needs `text`"),
        (json!({ "symbol": "price", "text": "(n, tax)" }), "a value for `tax`"),
        (json!({ "symbol": "price", "text": "(n, tax)", "payload": ["0"] }), "as code"),
        (json!({ "symbol": "LIMIT", "text": "()" }), "no function"),
    ];
    for (arguments, words) in cases {
        let result = project.change(arguments).await;
        assert!(!result.success && result.text.contains(words), "{}", result.text);
        project.assert_texts(false, &result);
    }
}

#[tokio::test]
async fn a_hook_mentions_the_action_once_and_only_for_a_changed_signature() {
    let files = [
        ("lib.py", "def price(n): ...\ndef fee(n): ...\n"),
        ("a.py", "from lib import fee, price\nprice(1)\nfee(1)\n"),
        ("b.py", ""),
    ];
    for server in PYTHON {
        let Some(Project { host, .. }) = Project::new(server, &files).await else { continue };
        let edits = [
            ("b.py", "from lib import price\nprice()\n", false),
            ("lib.py", "def price(n, tax): ...\ndef fee(n): ...\n", true),
            ("lib.py", "def price(n, tax): ...\ndef fee(n, tax): ...\n", false),
        ];
        for (file, text, is_mentioned) in edits {
            let options = || {
                warden_agent_tool::CallOptions::default()
                    .timeout(std::time::Duration::from_secs(240))
            };
            host.session.before_edit_with(&[file], options()).await;
            host.files.write(file, text);
            let said = host.session.after_edit_with(&[file], options()).await.text.expect("errors");
            assert_eq!(said.contains("`change_signature`"), is_mentioned, "{said}");
        }
    }
}

#[tokio::test]
async fn a_stub_that_has_the_type_under_another_name_leads_to_the_calls() {
    let files = [
        ("package.json", "{}"),
        (
            "a.js",
            "function Router () {}\nRouter.prototype.on = function () {}\nRouter.prototype.all = function (a, b) {}\nmodule.exports = () => new Router()\n",
        ),
        (
            "a.d.ts",
            "type Short = (a: number, b: number) => void\ndeclare namespace Router { interface Instance {\n  on(): void\n  all: Short\n} }\ndeclare function make(): Router.Instance\nexport = make\n",
        ),
        ("main.js", "const make = require('./a')\nmake().all(1, 2)\n"),
    ];
    let Some(project) = Project::new("typescript-language-server", &files).await else { return };
    let refused = project
        .change(json!({ "file": "a.js", "line": 3, "symbol": "all", "text": "(b, a)" }))
        .await;
    assert!(!refused.success && refused.text.contains("a.d.ts:4"), "{}", refused.text);

    let rename = json!({ "action": "rename", "file": "a.js", "line": 3, "symbol": "all", "new_name": "any", "apply": true });
    let renamed = project.host.lsp(rename).await;
    assert!(project.host.files.read("main.js").contains(".any("), "{}", renamed.text);
}
