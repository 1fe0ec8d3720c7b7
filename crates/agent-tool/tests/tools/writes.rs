//! The write actions on real servers.

use serde_json::{Value, json};
use warden_agent_tool::ToolResult;
use warden_testkit::{Sample, Sandbox, require};

use crate::harness::{Host, project};

fn sources(files: &Sandbox, sample: &Sample) -> Vec<String> {
    sample.files().into_iter().map(|file| files.read(file)).collect()
}

#[track_caller]
pub(crate) fn succeeded(result: ToolResult) -> ToolResult {
    println!("{}\n", result.text);
    assert!(result.success, "{}", result.text);
    result
}

#[track_caller]
pub(crate) fn failed(result: ToolResult, words: &str) -> ToolResult {
    println!("{}\n", result.text);
    assert!(!result.success && result.text.contains(words), "{}", result.text);
    result
}

pub(crate) fn applied(mut arguments: Value) -> Value {
    arguments["apply"] = json!(true);
    arguments
}

pub(crate) fn rewind() -> Value {
    json!({ "action": "rewind", "apply": true })
}

#[track_caller]
fn assert_clean(result: &ToolResult) {
    let verdict = &result.details["verdict"];
    let errors = (&verdict["introduced_total"], &verdict["unattributed_total"]);
    assert!(verdict["certainty"] == "final" && errors == (&json!(0), &json!(0)), "{}", result.text);
}

on_every_server!(a_rename_is_whole_and_can_be_undone);
async fn a_rename_is_whole_and_can_be_undone(files: Sandbox, sample: &Sample) {
    let (spot, caller) = (sample.spot("function"), sample.spot("call").file);
    files.write(caller, format!("\u{FEFF}{}", files.read(caller).replace('\n', "\r\n")));
    let (before, host) = (sources(&files, sample), Host::on(files).await);
    let rename = json!({
        "action": "rename", "file": spot.file, "line": spot.line, "symbol": spot.name,
        "new_name": "Fee",
    });

    let preview = succeeded(host.lsp(rename.clone()).await);
    assert!(
        preview.text.starts_with(&format!("Preview: rename `{}` ({spot}) to `Fee`", spot.name))
    );
    assert_eq!(sources(&host.files, sample), before);

    assert_clean(&succeeded(host.lsp(applied(rename)).await));
    let (old, new) = (format!("{}(", spot.name), "Fee(");
    let expected: Vec<_> = (before.iter())
        .map(|text| {
            text.replace("postage", "Fee").replace(&old, new).replace("// Postage", "// Fee")
        })
        .collect();
    assert_eq!(sources(&host.files, sample), expected);

    succeeded(host.lsp(rewind()).await);
    assert_eq!(sources(&host.files, sample), before);
}

#[tokio::test]
async fn an_old_error_that_names_the_symbol_stays_old_through_a_rename_and_its_undoing() {
    require!("pyright-langserver");
    let files = Sandbox::new();
    files.write("cart.py", "class Cart: ...\n\ndef make() -> Cart: return Cart()\n");
    files.write("till.py", "from cart import Cart, make\n\nmake().total\nCart().total\n");
    let host = Host::on(files).await;
    let rename = json!({ "action": "rename", "symbol": "Cart", "new_name": "Basket" });
    let renamed = succeeded(host.lsp(applied(rename)).await);
    assert_clean(&renamed);
    assert_eq!(renamed.details["verdict"]["preexisting"], 2);

    host.files.write("till.py", format!("\n{}", host.files.read("till.py")));
    assert_eq!(host.check().await.details["introduced_total"], 0);
    for file in ["cart.py", "till.py"] {
        host.files.write(file, host.files.read(file).replace("Basket", "Cart"));
    }
    let undone = host.check().await.details;
    assert_eq!((&undone["introduced_total"], &undone["preexisting"]), (&json!(0), &json!(2)));
}

#[tokio::test]
async fn a_rename_that_breaks_the_code_says_so() {
    let Some((files, _)) = project("pyright") else { return };
    let host = Host::on(files).await;
    let rename = json!({ "action": "rename", "symbol": "postage", "new_name": "str" });
    let result = succeeded(host.lsp(applied(rename)).await);
    assert_eq!(result.details["verdict"]["introduced"][0]["path"], "post/labels.py");
    let keyword =
        json!({ "action": "rename", "file": "post/rates.py", "line": 3, "new_name": "x" });
    failed(host.lsp(applied(keyword)).await, "cannot rename `return` at post/rates.py:3:5");
}

#[tokio::test]
async fn renaming_a_rust_module_moves_its_files_and_mends_its_users() {
    let Some((files, _)) = project("rust_analyzer") else { return };
    files.write("src/lib.rs", format!("pub mod flat;\npub mod old;\n{}", files.read("src/lib.rs")));
    for parent in ["src/flat.rs", "src/old/mod.rs"] {
        files.write(parent, "pub mod part;\n");
    }
    files.write("src/flat/part.rs", "pub use crate::old::part::Part;\n");
    files.write("src/old/part.rs", "pub use crate::flat::part as other;\npub struct Part;\n");
    let host = Host::on(files).await;
    for (old, new, moved) in [
        ("rates", "fees", "src/fees.rs"),
        ("flat", "level", "src/level/part.rs"),
        ("old", "new", "src/new/mod.rs"),
    ] {
        let rename =
            json!({ "action": "rename", "file": "src/lib.rs", "symbol": old, "new_name": new });
        assert_clean(&succeeded(host.lsp(applied(rename)).await));
        assert!(host.files.path(moved).exists());
        assert!(host.files.read("src/lib.rs").contains(&format!("mod {new};")));
    }
}

async fn moves(server: &str, from: &str, to: &str, importer: &str, import: &str) {
    let Some((files, sample)) = project(server) else { return };
    if from == "src/lib" {
        files.write("src/lib/tax.ts", "export const tax = 1;\n");
        files
            .write("src/bill.ts", "import { tax } from \"./lib/tax\";\nexport const bill = tax;\n");
    }
    let (before, host) = (sources(&files, sample), Host::on(files).await);
    let step = json!({ "action": "rename_file", "file": from, "new_name": to });
    assert!(succeeded(host.lsp(step.clone()).await).text.contains(import));
    assert!(!host.files.path(to).exists());
    assert_clean(&succeeded(host.lsp(applied(step)).await));
    assert!(host.files.path(to).exists() && !host.files.path(from).exists());
    assert!(host.files.read(importer).contains(import));
    succeeded(host.lsp(rewind()).await);
    assert!(!host.files.path(to).exists() && sources(&host.files, sample) == before);
}

#[tokio::test]
async fn moving_a_typescript_file_mends_its_importers() {
    for server in ["typescript_language_server", "typescript7"] {
        moves(server, "src/rates.ts", "src/lib/fee.ts", "src/labels.ts", "./lib/fee").await;
    }
}

#[tokio::test]
async fn moving_a_typescript_folder_mends_its_importers() {
    moves("typescript_language_server", "src/lib", "src/core", "src/bill.ts", "./core/tax").await;
}

#[tokio::test]
async fn moving_a_rust_module_mends_its_users() {
    moves("rust_analyzer", "src/rates.rs", "src/fee.rs", "src/labels.rs", "crate::fee::").await;
}

#[tokio::test]
async fn a_move_that_the_server_does_not_follow_says_what_broke() {
    let Some((files, _)) = project("clangd") else { return };
    let host = Host::on(files).await;
    let step = json!({ "action": "rename_file", "file": "rates.h", "new_name": "fee.h" });
    let result = succeeded(host.lsp(applied(step)).await);
    assert!(result.text.contains("clangd does not update references"));
    assert!(result.text.contains("'rates.h' file not found"));
}

#[tokio::test]
async fn a_server_formats_and_keeps_the_bom_and_line_ends() {
    for (server, file) in [
        ("gopls", "rates/rates.go"),
        ("rust_analyzer", "src/rates.rs"),
        ("typescript_language_server", "src/rates.ts"),
    ] {
        let Some((files, _)) = project(server) else { continue };
        let tidy = format!("\u{FEFF}{}", files.read(file).replace('\n', "\r\n"));
        files.write(file, tidy.replace("80 + ", "80   +    "));
        let (host, format) = (Host::on(files).await, json!({ "action": "format", "file": file }));
        assert!(succeeded(host.lsp(applied(format.clone())).await).text.contains(server));
        assert_eq!(host.files.read(file), tidy);
        assert!(succeeded(host.lsp(format.clone()).await).text.contains("already formatted"));
        if server != "typescript_language_server" {
            host.files.replace(file, "80 + ", "80 + ) (");
            failed(host.lsp(applied(format)).await, "No file was changed");
        }
    }
}

#[tokio::test]
async fn an_action_that_is_a_command_writes_through_us() {
    require!("clangd");
    let (files, text) = (Sandbox::new(), "#define LIMIT 42\nint f(void) { return LIMIT; }\n");
    files.write("a.c", text);
    files.write("compile_flags.txt", "");
    let host = Host::on(files).await;
    let mut at = json!({ "action": "code_actions", "file": "a.c", "line": 2, "symbol": "LIMIT" });
    assert!(succeeded(host.lsp(at.clone()).await).text.contains("Expand macro"));
    at["query"] = json!("expand macro");
    succeeded(host.lsp(at.clone()).await);
    assert_eq!(host.files.read("a.c"), text);
    assert_clean(&succeeded(host.lsp(applied(at)).await));
    assert_eq!(host.files.read("a.c"), text.replace("return LIMIT", "return 42"));
    succeeded(host.lsp(rewind()).await);
    assert_eq!(host.files.read("a.c"), text);
}

#[tokio::test]
async fn a_quick_fix_gets_the_diagnostic_that_it_mends() {
    for (server, file, import, line, title) in [
        ("typescript_language_server", "src/labels.ts", "import { postage }", 4, "add import from"),
        ("rust_analyzer", "src/labels.rs", "use crate", 4, "import `crate::rates::postage`"),
    ] {
        let Some((files, _)) = project(server) else { continue };
        files.replace(file, import, "//");
        let host = Host::on(files).await;
        let fix = json!({
            "action": "code_actions", "file": file, "line": line, "symbol": "postage", "query": title,
        });
        assert_clean(&succeeded(host.lsp(applied(fix)).await));
        assert!(host.files.read(file).contains(import));
    }
}

#[tokio::test]
async fn a_configured_linter_offers_its_fixes() {
    require!("ruff");
    let Some((files, _)) = project("pyright") else { return };
    files.write("ruff.toml", "");
    files.write("post/extra.py", "import os\n\nx = 1\n");
    let host = Host::on(files).await;
    let mut at = json!({ "action": "code_actions", "file": "post/extra.py", "line": 1 });
    assert_eq!(succeeded(host.lsp(at.clone()).await).details["actions"][0]["server"], "ruff");
    at["query"] = json!("Remove unused import");
    succeeded(host.lsp(applied(at)).await);
    assert_eq!(host.files.read("post/extra.py"), "\nx = 1\n");
}
