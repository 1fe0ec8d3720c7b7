//! `move`, and the other writes that mend imports.

use serde_json::json;
use warden_agent_tool::{Action, Answer, Arguments};
use warden_testkit::{Sample, Sandbox, require};

use crate::harness::{Host, ONLY_TY, run, sandbox};

const CARGO: (&str, &str) = (
    "Cargo.toml",
    "[workspace]\n[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
);

mod a_function_moves_cleanly_and_is_rewound {
    on_every_server!(a_function_moves_cleanly_and_is_rewound: pyright ty typescript_language_server typescript7 rust_analyzer gopls);
}
async fn a_function_moves_cleanly_and_is_rewound(files: Sandbox, sample: &Sample) {
    let (host, spot) = (Host::on(files).await, sample.spot("function"));
    let (before, ending) =
        (host.files.read(spot.file), spot.file.rsplit('.').next().unwrap_or_default());
    let to = format!("{}/money/sums.{ending}", spot.file.rsplit_once('/').map_or(".", |it| it.0));
    let mut call = Arguments::new(Action::Move).file(spot.file).symbol(spot.name).new_name(&to);
    call.timeout = Some(240);
    let Ok(Answer::Written(preview)) = host.session.run(&call).await else { panic!("no preview") };
    assert!(preview.diff.is_some() && !host.files.path(&to).exists());

    let moved = host.lsp(json!(call.apply().if_clean())).await;
    assert!(moved.success, "{}", moved.text);
    assert!(
        host.files.read(&to).contains("in cents")
            && !host.files.read(spot.file).contains("in cents")
    );
    assert!(host.lsp(json!({ "action": "rewind", "apply": true })).await.success);
    assert_eq!((host.files.read(spot.file), host.files.path(&to).exists()), (before, false));
}

#[tokio::test]
async fn a_use_that_only_the_server_knows_stands_in_the_way() {
    require!("ty");
    let notebook = json!({ "cells": [{ "cell_type": "code", "source": ["from a import f\n"], "metadata": {} }], "nbformat": 4 });
    let files = sandbox(&[
        ("a.py", "\u{feff}def f(): ...\r\n\r\n\r\ndef g(): ...\r\n"),
        ("my café.ipynb", &notebook.to_string()),
        ("README.md", "Run `a.f` and `f`.\n\nOr `f`.\n"),
    ]);
    files.configure(ONLY_TY);
    let host = Host::on(files).await;
    let mut call = json!({ "action": "move", "file": "a.py", "symbol": "f, g", "new_name": "b.py", "apply": true });
    let refused = host.lsp(call.clone()).await;
    assert!(!refused.success && refused.text.contains("my café.ipynb"), "{}", refused.text);

    call["force"] = json!(true);
    let forced = host.lsp(call).await;
    assert!(
        forced.text.contains("my café.ipynb") && forced.text.contains("README.md:1."),
        "{}",
        forced.text
    );
    assert_eq!(host.files.read("b.py"), "def f(): ...\r\n\r\n\r\ndef g(): ...\r\n");
}

#[tokio::test]
async fn a_bare_name_means_all_that_one_file_declares_at_its_top_level() {
    require!("ty");
    let source = "class A:\n    def f(self): ...\n\n\ndef f(): ...\n\n\ndef g(): ...\n";
    let files = sandbox(&[("a.py", source), ("c.py", "def g(): ...\n")]);
    files.configure(ONLY_TY);
    let host = Host::on(files).await;
    let call =
        |name| json!({ "action": "move", "symbol": name, "new_name": "b.py", "apply": true });
    let refused = host.lsp(call("g")).await;
    assert!(!refused.success && refused.text.contains("c.py:1"), "{}", refused.text);
    let moved = host.lsp(call("f")).await;
    assert!(moved.success, "{}", moved.text);
    assert_eq!(host.files.read("b.py"), "def f(): ...\n");
}

#[tokio::test]
async fn a_member_or_another_language_is_refused_with_the_next_step() {
    let host = Host::on(sandbox(&[
        ("a.rb", "def f; end\n"),
        ("a.py", "class A:\n    def m(self): ...\n"),
    ]))
    .await;
    for (file, symbol, told) in [("a.rb", "f", "`insert`"), ("a.py", "A.m", "Move what it is in")] {
        let refused = host
            .lsp(json!({ "action": "move", "file": file, "symbol": symbol, "new_name": "b.py" }))
            .await;
        assert!(!refused.success && refused.text.contains(told), "{}", refused.text);
    }
}

#[tokio::test]
async fn traits_go_with_the_calls_of_their_methods() {
    require!("rust-analyzer");
    let main = "use std::fmt::Write;\nuse std::hash::Hasher;\nuse std::str::FromStr;\n\n\
        fn show() -> String {\n    let mut text = String::new();\n    write!(text, \"a\").ok();\n    text\n}\n\n\
        fn idle() -> bool {\n    u8::from_str(\"1\").is_ok()\n}\n\n\
        fn main() {\n    std::hash::DefaultHasher::new().write_u8(show().len() as u8);\n}\n";
    let host = Host::on(sandbox(&[CARGO, ("src/main.rs", main)])).await;
    for call in [
        json!({ "action": "move", "symbol": "show", "new_name": "src/text.rs", "apply": true }),
        json!({ "action": "delete", "symbol": "idle", "apply": true }),
        json!({ "action": "rename_file", "file": "src/text.rs", "new_name": "src/out/words.rs", "apply": true }),
    ] {
        let written = host.lsp(call).await;
        assert!(written.success, "{}", written.text);
    }
    assert!(
        host.files
            .read("src/out/words.rs")
            .starts_with("use std::fmt::Write;\n\npub(crate) fn show")
    );
    run(&host.files, "cargo", &["rustc", "--offline", "--", "-D", "warnings"]);
}
