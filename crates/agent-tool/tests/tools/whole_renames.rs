//! Renames that a server alone leaves half done, or does not make at all.

use serde_json::{Value, json};
use warden_agent_tool::ToolResult;
use warden_testkit::{Sample, Sandbox, require};

use crate::harness::{Host, ONLY_PYRIGHT, lines, paths, sandbox};

fn rename(file: &str, line: u32, symbol: &str, new: &str) -> Value {
    json!({"action": "rename", "file": file, "line": line, "symbol": symbol, "new_name": new, "apply": true})
}

async fn succeed(host: &Host, arguments: Value) -> ToolResult {
    let result = host.lsp(arguments).await;
    assert!(result.success, "{}", result.text);
    result
}

async fn rewind(host: &Host) {
    succeed(host, json!({"action": "rewind", "apply": true})).await;
}

fn node(files: &Sandbox, script: &str) -> String {
    let mut node = std::process::Command::new("node");
    let output = node.arg(script).current_dir(files.root()).output().expect("node");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Each prints the value of `colour`, and no two take it in the same way.
const USERS: [&str; 9] = [
    "const { colour } = require('./table')\nconsole.log(colour, { colour })\n",
    "console.log(require('./table').colour)\n",
    "const { colour: mine } = require('./table')\nconsole.log(mine)\n",
    "const held = require('./table')\nconst { colour } = held\nconsole.log(colour)\n",
    "const held = require('./table')\nconsole.log(held['colour'])\n",
    "function f () {\n  const { colour = 0 } = require('./table')\n  return colour\n}\nconsole.log(f())\n",
    "const { colour } = require('./table')\nconsole.log(colour)\nmodule.exports = { colour }\n",
    "const { colour } = require('./user6')\nconsole.log(colour)\n",
    "const colour = require('./table').colour\nconsole.log({ colour })\n",
];

async fn a_key_that_commonjs_exports_is_renamed_in_every_user(files: Sandbox, _: &Sample) {
    let tables = [
        "const table = {\n  colour: 'red'\n}\nmodule.exports = table\n",
        "module.exports = Object.freeze({\n  colour: 'red'\n})\n",
        "'use strict'\nexports.colour = 'red'\n",
        "'use strict'\nconst colour = 'red'\nmodule.exports = { colour }\n",
    ];
    let users = Vec::from_iter((0..USERS.len()).map(|at| format!("js/user{at}.js")));
    users.iter().zip(USERS).for_each(|(name, text)| drop(files.write(name, text)));
    let all = "for (let at = 0; at < 9; at++) require('./user' + at)\n";
    let other = "const { colour } = require('node:fs')\n";
    files.write_all(&[("js/package.json", "{}"), ("js/all.js", all), ("js/other.js", other)]);
    let host = Host::on(files).await;
    let expected = Vec::from_iter(["js/table.js"].into_iter().chain(users.iter().map(|it| &**it)));
    for table in tables {
        host.files.write("js/table.js", table);
        let before = node(&host.files, "js/all.js");
        for (file, line) in [("js/table.js", 2), ("js/user1.js", 1), ("js/user0.js", 1)] {
            let ask =
                json!({"action": "references", "file": file, "line": line, "symbol": "colour"});
            assert_eq!(paths(&host.lsp(ask).await, "locations"), expected, "{table} from {file}");
            let renamed = succeed(&host, rename(file, line, "colour", "hue")).await;
            assert_eq!(renamed.details["changed_files"], json!(expected), "{table} from {file}");
            assert_eq!(node(&host.files, "js/all.js"), before, "{table} from {file}");
            rewind(&host).await;
        }
    }

    // Neither the key nor the library's function can be told from the other.
    host.files.write(
        "js/table.js",
        "const { colour } = require('node:os')\nmodule.exports = { colour }\n",
    );
    let refusal = host.lsp(rename("js/user0.js", 1, "colour", "hue")).await;
    assert!(!refusal.success, "{}", refusal.text);

    // The definition of a call leads to the function, and not only to its key.
    for value in ["function make () {}", "Map", "function () {}"] {
        let table = format!("const table = {{ make: {value} }}\nmodule.exports = table\n");
        let user = "const { make } = require('./maker')\nnew make()\n";
        host.files.write_all(&[("js/maker.js", &table), ("js/made.js", user)]);
        succeed(&host, rename("js/maker.js", 1, "make", "build")).await;
        assert_eq!(
            host.files.read("js/made.js"),
            user.replace("make ", "build ").replace("make(", "build(")
        );
    }
}

mod a_key_that_commonjs_exports_is_renamed_in_every_user {
    on_every_server!(a_key_that_commonjs_exports_is_renamed_in_every_user: typescript_language_server typescript7);
}

#[tokio::test]
async fn a_shorthand_stays_one_word_where_both_of_its_names_change() {
    require!("typescript-language-server");
    let user = "import { o, O } from './a'\nconst { size } = o\nexport const p: O = { size }\n";
    let own = "export interface O { size: number }\nexport declare const o: O\n";
    let host = Host::on(sandbox(&[("tsconfig.json", "{}"), ("a.ts", own), ("b.ts", user)])).await;
    succeed(&host, rename("b.ts", 2, "size", "area")).await;
    assert_eq!(host.files.read("a.ts"), own.replace("size", "area"));
    assert_eq!(host.files.read("b.ts"), user.replace("size", "area"));
}

/// `OLD` stands for the name where it means the function.
const DOCUMENTED: &str = r#"//! See [`OLD`], [this](crate::OLD) and [`Cart::total`]. The total is plain.
//!
//! ```
//! # use my_shop::OLD;
//! assert_eq!(OLD(), my_shop::Cart { count: 1 }.total());
//! ```
//!
//! ```text
//! total()
//! ```

///
///     my_shop::OLD();
pub fn OLD() -> u8 { 1 }

pub struct Cart {
    #[cfg_attr(any(), serde(default = "OLD", rename = "total", getter = "Cart::total"))]
    pub count: u8,
}

impl Cart {
    pub fn total(&self) -> u8 { 1 }
}

pub mod inner {
    pub fn total() {}
    #[cfg_attr(any(), serde(default = "total", skip_serializing_if = "super::OLD"))]
    pub struct Other;
}
"#;

#[tokio::test]
async fn doctests_links_and_attribute_strings_follow_only_the_symbol_they_mean() {
    require!("rust-analyzer");
    let manifest = "[package]\nname = \"my-shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let text = |name: &str| DOCUMENTED.replace("OLD", name).replace('\n', "\r\n");
    let host = Host::on(sandbox(&[("Cargo.toml", manifest), ("src/lib.rs", &text("total"))])).await;
    let renamed = succeed(&host, rename("src/lib.rs", 14, "total", "sum")).await;
    assert_eq!(host.files.read("src/lib.rs"), text("sum"), "{}", renamed.text);
    assert_eq!(renamed.details["mentions"]["total"], 3, "{}", renamed.text);
}

const COMPONENT: &str = r#"import { Component } from "@angular/core";
interface User { nick: string }
class Base { nick = 1; }
@Component({ templateUrl: "./top.html" })
export class Top extends Base { user?: User; users(): User[] { return []; } pet = { nick: "" }; }
"#;

#[tokio::test]
async fn a_template_follows_the_member_of_any_type_that_it_reaches() {
    require!("typescript-language-server");
    let template = |name: &str| {
        format!(
            "{{{{ user?.{name} }}}} {{{{ nick + pet.nick }}}} {{{{ (user | any).nick }}}}\n\
             @for (it of users(); track it.{name}) {{}} @if (user; as me) {{ {{{{ me.{name} }}}} }}\n"
        )
    };
    let files = [("tsconfig.json", "{}"), ("top.ts", COMPONENT), ("top.html", &template("nick"))];
    let host = Host::on(sandbox(&files)).await;
    let renamed = succeed(&host, rename("top.ts", 2, "nick", "alias")).await;
    assert_eq!(host.files.read("top.html"), template("alias"));
    assert_eq!(renamed.details["mentions"]["in_code"], 1, "{}", renamed.text);
    succeed(&host, rename("top.ts", 3, "nick", "age")).await;
    assert!(host.files.read("top.html").contains("{{ age + pet.nick }}"));
}

const CART: &str = "<?php
namespace App;
interface Priced {
    public function total(): int;
}
class Cart implements Priced, \\Countable {
    public int $size = 1;
    public function total(): int { $size = 2; $more = 1; return $this->size + $size + $more; }
    public function count(): int { return 1; }
}
class Other { public function total(): int { return 9; } }
";
const TILL: &str = "<?php
use App\\Cart;
use App\\Cart as Basket;
function show(\\App\\Priced $it) { echo $it->total(), (new App\\Other())->total(); }
echo (new Cart())->size, (new Basket())->total();
";

#[tokio::test]
async fn a_server_without_a_rename_gets_one_from_its_references() {
    require!("intelephense");
    let files = [("composer.json", "{}"), ("src/Cart.php", CART), ("till.php", TILL)];
    let host = Host::on(sandbox(&files)).await;
    for (line, old, new, reason) in [
        (9, "count", "length", "related type"),
        (8, "total", "count", "would hide"),
        (8, "$size", "$more", "in use at src/Cart.php:8"),
        (8, "total", "a b", "one identifier"),
    ] {
        let refusal = host.lsp(rename("src/Cart.php", line, old, new)).await;
        assert!(!refusal.success && refusal.text.contains(reason), "{}", refusal.text);
    }

    succeed(&host, rename("src/Cart.php", 8, "total", "sum")).await;
    succeed(&host, rename("src/Cart.php", 7, "size", "$weight")).await;
    succeed(&host, rename("src/Cart.php", 6, "Cart", "Trolley")).await;
    let cart = CART.replacen("total", "sum", 2).replacen("$size", "$weight", 1);
    let till = TILL.replace("it->total", "it->sum").replace("Basket())->total", "Basket())->sum");
    for (file, text) in [("src/Trolley.php", cart), ("till.php", till)] {
        let expected = text.replace("->size", "->weight").replace("Cart", "Trolley");
        assert_eq!(host.files.read(file), expected);
    }
}

#[tokio::test]
async fn a_name_is_found_beside_a_large_file_and_a_stub() {
    require!("pyright", "typescript-language-server", "node");
    let large = format!("from lib import total\n{}total()\n", "# some filling\n".repeat(80_000));
    let files = sandbox(&[
        ("pyproject.toml", ""),
        ("lib.py", "def total():\n    return 1\n"),
        ("lib.pyi", "def total() -> int: ...\n"),
        ("large.py", &large),
        ("package.json", "{}"),
        ("reply.js", "function Reply () {}\nReply.prototype.send = function () {}\n"),
        ("sum.js", "function add () { return 1 }\nmodule.exports = { add }\n"),
        ("sum.d.ts", "export function add(): number\n"),
        ("user.js", "const { add } = require('./sum')\nconsole.log(add())\n"),
    ]);
    files.configure(ONLY_PYRIGHT);
    let host = Host::on(files).await;
    for (mut ask, path) in [
        (json!({"symbol": "total"}), "lib.py"),
        (json!({"symbol": "add"}), "sum.js"),
        (json!({"symbol": "add", "file": "user.js", "line": 2}), "sum.js"),
        (json!({"symbol": "Reply.prototype.send"}), "reply.js"),
    ] {
        ask["action"] = json!("read");
        assert_eq!(succeed(&host, ask).await.details["path"], path);
    }
    for (name, changed) in
        [("total", ["large.py", "lib.py", "lib.pyi"]), ("add", ["sum.d.ts", "sum.js", "user.js"])]
    {
        let ask = json!({"action": "rename", "symbol": name, "new_name": "plus", "apply": true});
        assert_eq!(succeed(&host, ask).await.details["changed_files"], json!(changed));
    }
    assert_eq!(node(&host.files, "user.js"), "1\n");
}

#[tokio::test]
async fn the_callers_of_an_override_include_those_through_its_base() {
    require!("ty", "rust-analyzer");
    let python = "from typing import Protocol
from threading import Thread
class Shape:
    def area(self): ...
class Middle(Shape): ...
class Square(Middle):
    def area(self): return super().area()
class Circle(Shape):
    def area(self): ...
class Flat(Protocol):
    def area(self): ...
def base(it: Shape): it.area()
def own(it: Square): it.area()
def other(it: Circle): it.area()
def fitted(it: Flat): it.area()
class Job(Thread):
    def run(self): ...
";
    let rust = "pub trait Shape { fn area(&self); }
pub struct Square; pub struct Circle;
impl Shape for Square { fn area(&self) {} }
impl Shape for Circle { fn area(&self) {} }
pub fn base(it: &dyn Shape) { it.area() }
pub fn generic(it: impl Shape) { it.area() }
pub fn other(it: Circle) { it.area() }
";
    let manifest = "[package]\nname = \"shapes\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let files =
        [("pyproject.toml", ""), ("a.py", python), ("Cargo.toml", manifest), ("src/lib.rs", rust)];
    let host = Host::on(sandbox(&files)).await;
    let calls = |file: &str, name: &str| json!({"action": "calls", "file": file, "symbol": name});
    let found = host.lsp(calls("a.py", "Square.area")).await;
    assert_eq!(lines(&found, "locations"), ["a.py:12", "a.py:13"]);
    assert_eq!(found.details["mentions"]["places"][0]["line"], 15, "{}", found.text);
    assert_eq!(host.lsp(calls("a.py", "Job.run")).await.details["complete"], false);
    let found = host.lsp(calls("src/lib.rs", "Square.area")).await;
    assert_eq!(lines(&found, "locations"), ["src/lib.rs:5", "src/lib.rs:6"]);
}

#[tokio::test]
async fn a_range_of_lines_is_extracted_as_a_function() {
    require!("gopls", "rust-analyzer", "typescript-language-server");
    let body = "main() {\n    LET unit = 2;\n    LET count = unit * 3;\n    LET total = count + unit;  \n    show(total);\n}\n";
    let code = |keyword: &str, binding: &str| format!("{keyword} {}", body.replace("LET", binding));
    let host = Host::on(sandbox(&[
        ("go.mod", "module shop.test\n\ngo 1.22\n"),
        (
            "main.go",
            &format!("package main; {}func show(int) {{}}\n", code("func", "var").replace(';', "")),
        ),
        ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("src/main.rs", &(code("fn", "let") + "fn show(_: i32) {}\n")),
        ("package.json", "{}"),
        ("main.js", &(code("function", "const") + "function show(it) {}\n")),
    ]))
    .await;
    for (file, query, keyword) in [
        ("main.go", "Extract function", "func "),
        ("src/main.rs", "Extract into function", "fn "),
        ("main.js", "function in global scope", "function "),
    ] {
        let ask = |last: u32| json!({"action": "code_actions", "file": file, "line": 3, "end_line": last, "query": query, "apply": true});
        for wrong in [2, 99] {
            assert!(host.lsp(ask(wrong)).await.text.contains("`end_line` from 3 to 7"));
        }
        succeed(&host, ask(4)).await;
        assert_eq!(host.files.read(file).matches(keyword).count(), 3, "{file}");
    }
}
