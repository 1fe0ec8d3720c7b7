//! Reading and changing code by a declaration's name.

use serde_json::{Value, json};
use warden_agent_tool::{Action, Answer, Arguments, ToolResult};
use warden_testkit::{Sample, Sandbox, Script, require};

use crate::harness::{Host, paths};

/// The files are in a language for which no server is wanted.
async fn without_server(files: &[(&str, &str)]) -> Host {
    let sandbox = Sandbox::new();
    for id in ["pyright", "basedpyright", "ty", "pylsp", "pyrefly", "zuban"] {
        sandbox.configure(&format!("[servers.{id}]\ndisabled = true"));
    }
    sandbox.write_all(files);
    Host::on(sandbox).await
}

async fn ask(host: &Host, action: &str, symbol: &str, mut more: Value) -> ToolResult {
    (more["action"], more["symbol"]) = (action.into(), symbol.into());
    host.lsp(more).await
}

on_every_server!(a_write_that_breaks_callers_is_kept_only_without_if_clean);
async fn a_write_that_breaks_callers_is_kept_only_without_if_clean(
    files: Sandbox,
    sample: &Sample,
) {
    let (host, edit, name) =
        (Host::on(files).await, sample.signature, sample.spot("function").name);
    let before = host.files.read(edit.file);
    let Ok(Answer::Source(read)) =
        host.session.run(&Arguments::new(Action::Read).file(edit.file).symbol(name)).await
    else {
        panic!("`{name}` was not read");
    };
    assert!(
        read.complete && read.source.contains("in cents") && read.source.contains(edit.old),
        "{read:?}"
    );

    let mut call = json!({ "file": edit.file, "text": read.source.replace(edit.old, edit.new), "apply": true, "if_clean": true });
    let refused = ask(&host, "replace", name, call.clone()).await;
    assert!(
        !refused.success && edit.breaks.iter().all(|file| refused.text.contains(file)),
        "{}",
        refused.text
    );
    assert_eq!(host.files.read(edit.file), before);
    let after = host.check().await;
    assert_eq!(
        (&after.details["standing"], &after.details["introduced_total"]),
        (&json!(0), &json!(0)),
        "{}",
        after.text
    );

    let used = ask(&host, "delete", name, json!({ "file": edit.file, "apply": true })).await;
    assert!(!used.success && used.text.contains(sample.spot("call").file), "{}", used.text);
    call["if_clean"] = json!(false);
    assert!(ask(&host, "replace", name, call).await.success);
    assert_eq!(host.files.read(edit.file), before.replace(edit.old, edit.new));
}

#[tokio::test]
async fn new_code_takes_the_files_indentation_and_line_ends() {
    let old = "\u{feff}class A:\r\n    def one(self):\r\n        return 1\r\n\r\n    def two(self):\r\n        return 2";
    let host = without_server(&[("é b.py", old)]).await;
    for (action, symbol, side, text) in [
        ("replace", "A.two", "", "\ndef two(self):\n    return 'é'\n\n"),
        ("insert", "two", "after", "last = 1"),
        ("insert", "one", "before", "@property\n    def zero(self): ...\n"),
    ] {
        let result =
            ask(&host, action, symbol, json!({ "text": text, "query": side, "apply": true })).await;
        assert!(result.success, "{}", result.text);
    }
    let new = "\u{feff}class A:\n    @property\n    def zero(self): ...\n\n    def one(self):\n        return 1\n\n    def two(self):\n        return 'é'\n\n    last = 1";
    assert_eq!(host.files.read("é b.py"), new.replace('\n', "\r\n"));
}

#[tokio::test]
async fn doubt_refuses_a_write() {
    let files = [
        ("a.py", "def twin(): ...\nx = 1; y = 2\ndef lone(): ...\n"),
        ("b.py", "def twin(): ...\n"),
    ];
    let host = without_server(&files).await;
    let before = host.files.snapshot();
    for (action, symbol, said) in [
        ("replace", "twin", "a.py:1 function twin: def twin()\nb.py:1"),
        ("insert", "y", "shares a line"),
        ("delete", "lone", "No language server"),
    ] {
        let result = ask(&host, action, symbol, json!({ "text": "z = 1", "apply": true })).await;
        assert!(!result.success && result.text.contains(said), "{}", result.text);
    }
    let unsure =
        ask(&host, "replace", "lone", json!({ "text": "z = 1", "apply": true, "if_clean": true }))
            .await;
    assert!(unsure.text.starts_with("Not kept"), "{}", unsure.text);
    assert_eq!(host.files.snapshot(), before);
}

#[tokio::test]
async fn a_use_leads_to_its_declaration_and_a_recursive_one_keeps_nothing_alive() {
    require!("pyright-langserver");
    let files = Sandbox::new();
    let (first, last) =
        ("import os\n\n", "def used():\n    def inner():\n        return 1\n    return inner\n");
    files.write("a.py", format!("{first}def spare():\n    return spare()\n\n{last}"));
    files.write("b.py", "from a import used\nused()  # not spare\n");
    let host = Host::on(files).await;
    let at_use = json!({ "file": "b.py", "line": 2, "text": "x = 1" });
    assert_eq!(ask(&host, "read", "used", at_use.clone()).await.details["source"], last);
    assert!(
        ask(&host, "replace", "used", at_use.clone()).await.text.contains("declaration: a.py:6")
    );
    let defined = ask(&host, "definition", "used", at_use).await;
    assert!(defined.text.contains("a.py:6:5 def used() (to line 9)"), "{}", defined.text);
    let inner = ask(&host, "read", "used.inner", json!({ "file": "a.py" })).await;
    assert_eq!(inner.details["source"], "    def inner():\n        return 1\n", "{}", inner.text);
    let deleted = ask(&host, "delete", "spare", json!({ "apply": true })).await;
    assert!(deleted.text.contains("b.py:2"), "{}", deleted.text);
    assert_eq!(host.files.read("a.py"), format!("{first}{last}"));
}

#[tokio::test]
async fn subtypes_and_overrides_are_derived_at_any_depth() {
    require!("pyright-langserver");
    let files = Sandbox::new();
    files.write_all(&[
        ("base.py", "class Base:\n    def run(self): ...\n"),
        ("child.py", "import base\nclass Child(base.Base): ...\nclass List(list[base.Base]):\n    def run(self): ...\n"),
        ("heir.py", "from child import Child as Parent\nclass Heir(Parent):\n    def run(self): ...\n"),
    ]);
    let host = Host::on(files).await;
    for (action, symbol, query, total, found) in [
        ("hierarchy", "Base", "", 2, &["child.py", "heir.py"][..]),
        ("hierarchy", "Heir", "supertypes", 2, &["base.py", "child.py"]),
        ("implementation", "Base.run", "", 1, &["heir.py"]),
    ] {
        let result = ask(&host, action, symbol, json!({ "query": query })).await;
        assert_eq!(
            (&paths(&result, "locations")[..], &result.details["total"]),
            (found, &json!(total)),
            "{}",
            result.text
        );
    }
}

mod an_interface_has_its_implementations_for_subtypes {
    on_every_server!(an_interface_has_its_implementations_for_subtypes: typescript_language_server rust_analyzer gopls);
}
async fn an_interface_has_its_implementations_for_subtypes(files: Sandbox, _: &Sample) {
    let result = ask(&Host::on(files).await, "hierarchy", "Carrier", json!({})).await;
    assert!(result.details["total"] == 1 && result.text.contains("Courier"), "{}", result.text);
}

#[tokio::test]
async fn a_moved_python_module_keeps_its_importers_and_not_its_namesakes() {
    require!("pyright-langserver");
    let files = Sandbox::new();
    let user = "from shop.prices import total\nTARGET = 'shop.prices.total'\n";
    for project in ["one", "two"] {
        let names = ["pyrightconfig.json", "shop/__init__.py", "shop/prices.py", "user.py"];
        for (name, text) in names.into_iter().zip(["{}", "", "total = 1\n", user]) {
            files.write(&format!("{project}/{name}"), text);
        }
    }
    let host = Host::on(files).await;
    let call = json!({ "action": "rename_file", "file": "one/shop/prices.py", "new_name": "one/shop/rates.py", "apply": true, "if_clean": true });
    let result = host.lsp(call).await;
    assert!(result.success && result.text.contains("one/user.py:2"), "{}", result.text);
    assert_eq!(host.files.read("one/user.py"), user.replacen("prices", "rates", 1));
    assert_eq!(host.files.read("two/user.py"), user);
}

#[tokio::test]
async fn pages_of_a_list_hold_each_entry_once() {
    let server = Script::new().build();
    let (many, few) = ("use total BAD\n".repeat(620), "def total\nBAD\n");
    let host = Host::scripted(&server, &[("a.fake", few), ("b.fake", &many)]).await;
    for (mut call, list) in [
        (
            json!({ "action": "references", "file": "a.fake", "line": 1, "symbol": "total" }),
            "locations",
        ),
        (json!({ "action": "diagnostics", "file": "." }), "diagnostics"),
    ] {
        let mut seen = std::collections::BTreeSet::new();
        while seen.len() < 621 {
            call["offset"] = seen.len().into();
            let page = host.lsp(call.clone()).await;
            let entries = page.details[list].as_array().unwrap();
            assert!(
                !entries.is_empty() && entries.iter().all(|it| seen.insert(it.to_string())),
                "{}",
                page.text
            );
            assert_eq!(page.text.contains(&format!("`offset: {}`", seen.len())), seen.len() < 621);
        }
    }
}

#[tokio::test]
async fn status_gives_advice_only_for_what_the_project_lacks() {
    let files = Sandbox::new();
    files.write("a.zig", "");
    let host = Host::with_environment(files, Default::default()).await;
    let text = host.lsp(json!({ "action": "status" })).await.text;
    assert!(text.contains("\nmissing here: zls") && text.lines().count() == 3, "{text}");
}

#[tokio::test]
async fn a_host_can_format_without_a_session() {
    require!("rustfmt");
    let host = without_server(&[]).await;
    let formatted = host.warden.format(host.files.path("a.rs"), b"fn  a( ){}\r\n").await;
    assert_eq!(formatted.unwrap(), b"fn a() {}\r\n");
}

#[tokio::test]
async fn indenting_leaves_strings_as_they_are() {
    let host = without_server(&[("a.py", "class A:\n    def f(self): ...\n")]).await;
    let text =
        "def f(self):\n    '''One.\n    Two.'''\n    return g('''a\nb''', [\n        1,\n    ])";
    ask(&host, "replace", "f", json!({ "text": text, "apply": true })).await;
    let new = "class A:\n    def f(self):\n        '''One.\n        Two.'''\n        return g('''a\nb''', [\n            1,\n        ])\n";
    assert_eq!(host.files.read("a.py"), new);
}

#[tokio::test]
async fn a_write_that_would_take_more_than_was_named_is_refused() {
    require!("pyright-langserver");
    require!("typescript-language-server");
    let files = Sandbox::new();
    files.write_all(&[
        ("a.ts", "export function broken(x: 1) {\n  if (x) {\n}\nexport function next() {}\n"),
        ("b.py", "def broken():\n    return (1\n\ndef next(): ...\n"),
        ("a.py", "x, y = 1, 2\nwith open('f') as file:\n    print()\nclass A:\n    def area(self): ...\n\n    def __eq__(self, o): ...\nclass B(A):\n    def area(self): ...\n"),
    ]);
    let host = Host::on(files).await;
    let before = host.files.snapshot();
    for (action, symbol, mut call, said) in [
        ("replace", "broken", json!({ "file": "a.ts" }), "end"),
        ("replace", "broken", json!({ "file": "b.py" }), "end"),
        ("replace", "y", json!({ "file": "a.py" }), "together with `x`"),
        ("delete", "file", json!({ "file": "a.py" }), "end"),
        ("delete", "", json!({ "file": "a.py", "line": 6 }), "a.py:4 class A"),
        ("delete", "__eq__", json!({ "file": "a.py" }), "in use"),
        ("delete", "B.area", json!({ "file": "a.py" }), "in use"),
    ] {
        (call["text"], call["apply"]) = ("y = 3".into(), true.into());
        let result = ask(&host, action, symbol, call).await;
        assert!(!result.success && result.text.contains(said), "{symbol}: {}", result.text);
    }
    assert_eq!(host.files.snapshot(), before);
}

#[tokio::test]
async fn a_local_subclass_makes_the_list_incomplete() {
    require!("pyright-langserver");
    let files = Sandbox::new();
    files.write("a.py", "class Base: ...\ndef make():\n    class Local(Base): ...\n");
    let result = ask(&Host::on(files).await, "hierarchy", "Base", json!({})).await;
    assert!(
        result.details["complete"] == false && result.text.contains("a.py:3"),
        "{}",
        result.text
    );
}

#[tokio::test]
async fn an_earlier_error_does_not_count_against_a_write() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[("a.fake", "def total\nfine\n")]).await;
    host.files.replace("a.fake", "fine", "BAD");
    let call =
        json!({ "file": "a.fake", "line": 1, "new_name": "sum", "apply": true, "if_clean": true });
    let result = ask(&host, "rename", "total", call).await;
    assert!(
        result.success && result.text.contains("Before this write: 1 new error"),
        "{}",
        result.text
    );
}

#[tokio::test]
async fn any_place_on_the_line_of_its_name_stands_for_a_declaration() {
    let text = "from typing import overload\n@overload\ndef f(a: int) -> int: ...\ndef f(a):\n    return a\n";
    let host = without_server(&[("a.py", text)]).await;
    for (line, is_taken) in [(4, true), (5, false)] {
        let mut call = json!({ "action": "replace", "file": "a.py", "text": "def f(): ..." });
        (call["line"], call["column"]) = (line.into(), 1.into());
        let result = host.lsp(call).await;
        assert_eq!(result.success, is_taken, "{}", result.text);
    }
}

#[tokio::test]
async fn only_ascii_goes_into_a_file_that_is_not_utf8() {
    let host = without_server(&[]).await;
    let saved =
        |value: &str| [b"# coding: latin-1\nA = '\xe9'\nB = '", value.as_bytes(), b"'\n"].concat();
    let file = host.files.write("a.py", saved("x"));
    let call = |text: &str| json!({ "file": "a.py", "text": text, "apply": true });
    let refused = ask(&host, "replace", "B", call("B = 'é'")).await;
    assert!(!refused.success && refused.text.contains("not saved as UTF-8"), "{}", refused.text);
    assert_eq!(std::fs::read(&file).unwrap(), saved("x"));
    ask(&host, "replace", "B", call("B = 'y'")).await;
    assert_eq!(std::fs::read(&file).unwrap(), saved("y"));
}
