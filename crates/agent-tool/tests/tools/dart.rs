//! Dart, with its own server.

use serde_json::json;
use warden_testkit::{Sandbox, require};

use crate::harness::{Host, assert_breaks, lsp, paths, sandbox};

const CART: &str =
    "class Cart {\n  /// With tax.\n  int total(int count) => count;\n\n  int spare() => 0;\n}\n";

fn project() -> Sandbox {
    let packages = r#"{"configVersion": 2, "packages": [{"name": "shop", "rootUri": "../", "packageUri": "lib/"}]}"#;
    let files = sandbox(&[
        (".gitignore", ".dart_tool\n.claude\n"),
        (".dart_tool/package_config.json", packages),
        ("pubspec.yaml", "name: shop\nenvironment:\n  sdk: ^3.0.0\n"),
        ("lib/cart.dart", CART),
        (
            "bin/till.dart",
            "import 'package:shop/cart.dart';\n\nvoid main() => print(Cart().total(2));\n",
        ),
    ]);
    files.commit();
    files
}

#[tokio::test]
async fn code_is_read_and_changed_by_name_and_its_users_are_judged() {
    require!("dart");
    let host = Host::on(project()).await;
    let ask = |action: &str, symbol: &str| json!({"action": action, "symbol": symbol, "apply": action != "read"});
    let read = host.lsp(json!({"action": "read", "symbol": "Cart.total"})).await;
    assert!(read.text.contains("With tax") && !read.text.contains("spare"), "{}", read.text);
    assert!(!host.lsp(ask("delete", "Cart.total")).await.success);
    let deleted = host.lsp(ask("delete", "Cart.spare")).await;
    assert_eq!(
        host.files.read("lib/cart.dart"),
        CART.replace("\n  int spare() => 0;\n", ""),
        "{}",
        deleted.text
    );

    let mut rename = ask("rename", "Cart.total");
    rename["new_name"] = json!("sum");
    let renamed = host.lsp(rename).await;
    assert_eq!(
        renamed.details["changed_files"],
        json!(["bin/till.dart", "lib/cart.dart"]),
        "{}",
        renamed.text
    );
    host.files.replace("lib/cart.dart", "int count", "int count, int tax");
    assert_breaks(&host.check_file("lib/cart.dart").await, &["bin/till.dart"]);
}

#[tokio::test]
async fn a_worktree_that_lacks_its_package_list_is_neither_clean_nor_broken() {
    require!("dart");
    for at in [".claude/task", "../task"] {
        let host = Host::on(project()).await;
        assert!(host.files.git(&["worktree", "add", at]));
        let session = host.warden.session("task", host.files.root().join(at)).await.unwrap();
        lsp(&session, json!({"action": "check"})).await;
        let refusal = lsp(
            &session,
            json!({"action": "delete", "file": "lib/cart.dart", "symbol": "Cart.total"}),
        )
        .await;
        assert!(!refusal.success && refusal.text.contains("till.dart"), "{}", refusal.text);
        host.files.replace(&format!("{at}/lib/cart.dart"), "int count", "int count, int tax");
        let verdict = lsp(&session, json!({"action": "check"})).await;
        let found = [paths(&verdict, "introduced"), paths(&verdict, "uncovered")];
        assert_eq!(found, [vec![], vec!["bin/till.dart", "lib/cart.dart"]], "{}", verdict.text);
    }
}
