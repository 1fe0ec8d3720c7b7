//! A sparse checkout, which leaves out some users of what it has.

use serde_json::json;
use warden_testkit::require;

use crate::harness::{Host, paths, sandbox};
use crate::writes::{applied, failed, succeeded};

#[tokio::test]
async fn nothing_is_renamed_moved_or_deleted_behind_their_back() {
    require!("ty");
    let lib = "def price() -> int:\n    count = 1\n    return count\n\ndef alone(): ...\n";
    let files =
        sandbox(&[("lib.py", lib), ("app/a.py", "from lib import price\ncount = price()\n")]);
    files.commit();
    assert!(files.git(&["sparse-checkout", "set", "none"]));
    let host = Host::on(files).await;
    let rename = |line: u32, old: &str| {
        applied(
            json!({ "action": "rename", "file": "lib.py", "line": line, "symbol": old, "new_name": "other" }),
        )
    };
    let found = host.lsp(json!({ "action": "references", "symbol": "price" })).await;
    assert_eq!(
        (paths(&found, "uncovered"), &found.details["complete"]),
        (vec!["app/a.py"], &json!(false))
    );
    let mut moved =
        applied(json!({ "action": "rename_file", "file": "lib.py", "new_name": "b.py" }));
    let deleted = applied(json!({ "action": "delete", "symbol": "price" }));
    for write in [rename(1, "price"), moved.clone(), deleted] {
        failed(host.lsp(write).await, "app/a.py");
    }
    succeeded(host.lsp(rename(2, "count")).await);
    succeeded(host.lsp(rename(5, "alone")).await);
    moved["force"] = json!(true);
    assert_eq!(paths(&succeeded(host.lsp(moved).await), "uncovered"), ["app/a.py"]);
}

#[tokio::test]
async fn a_user_need_not_spell_the_name_or_share_the_language() {
    require!("typescript-language-server");
    let files = sandbox(&[
        ("tsconfig.json", "{}"),
        ("lib.ts", "export default function price() {}\nexport function rate() {}\n"),
        ("look.css", ""),
        ("app/a.ts", "import cost, { rate } from '../lib';\nimport '../look.css';\n"),
    ]);
    files.commit();
    assert!(files.git(&["sparse-checkout", "set", "none"]));
    let host = Host::on(files).await;
    for write in [
        json!({ "action": "delete", "symbol": "price" }),
        json!({ "action": "rename_file", "file": "look.css", "new_name": "b.css" }),
        json!({ "action": "code_actions", "file": "lib.ts", "symbol": "rate", "query": "Move to a new file" }),
    ] {
        failed(host.lsp(applied(write)).await, "app/a.ts");
    }
}
