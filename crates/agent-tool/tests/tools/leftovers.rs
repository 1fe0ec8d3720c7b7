//! What a rename or a move means beyond the code that a server edits.

use serde_json::{Value, json};
use warden_testkit::require;

use crate::harness::{Host, run, sandbox};

fn moving(from: &str, to: &str) -> Value {
    json!({"action": "rename_file", "file": from, "new_name": to, "apply": true})
}

#[tokio::test]
async fn docs_and_configs_with_the_old_name_or_path_are_listed() {
    require!("ty");
    let paths = [
        "./shop/lib.py",
        "${workspaceFolder}/shop/lib.py",
        "../shop/lib.py",
        "shop/lib.pyc",
        "other/lib.py",
        "my-shop/lib.py",
        "lib",
    ];
    let host = Host::on(sandbox(&[
        ("pyproject.toml", "[project.scripts]\nshop = \"shop.lib:price\"\n"),
        ("shop/__init__.py", ""),
        ("shop/lib.py", "def price(count):\n    return count\n"),
        (
            "README.md",
            "The price is low.\nCall `price`.\n```\nprice\n```\nSee [it](shop/lib.py).\n",
        ),
        ("tools/paths.yml", &paths.map(|it| format!("- {it}\n")).concat()),
        ("vite.config.js", "export default { watch: '**/lib.py' }\n"),
        ("shop.lock", "shop/lib.py shop.price\n"),
    ]))
    .await;
    let rename = |old: &str| json!({"action": "rename", "file": "shop/lib.py", "line": 1, "symbol": old, "new_name": "cost"});
    let told = host.lsp(rename("price")).await.text;
    assert!(told.contains("Look for the old name in README.md:2,4, pyproject.toml:2."), "{told}");

    let told = host.lsp(moving("shop/lib.py", "shop/costs.py")).await.text;
    let places = "README.md:6, pyproject.toml:2, tools/paths.yml:1,2,3, vite.config.js:1.";
    assert!(told.contains(&format!("Look for the old path in {places}")), "{told}");
}

#[tokio::test]
async fn the_importers_of_a_go_package_follow_it() {
    require!("gopls", "go");
    let main = "package main\n\nimport (\n\t\"shop.test/prices\"\n\tt \"shop.test/prices/tax\"\n\t\"shop.test/pricesx\"\n)\n\nfunc main() { println(prices.Total(), t.Rate, pricesx.A) }\n";
    let host = Host::on(sandbox(&[
        ("go.mod", "module shop.test\n\ngo 1.22\n"),
        ("main.go", main),
        ("main_plan9.go", "package main\n\nimport _ \"shop.test/prices/own\"\n"),
        ("prices/prices.go", "package prices\n\nfunc Total() int { return 1 }\n"),
        ("prices/alone.go", "package prices\n\nfunc Alone(Total int) int { return Total }\n"),
        ("prices/names.go", "package prices\n\ntype Names map[int]string\n"),
        ("prices/keys.go", "package prices\n\nconst one = 1\n"),
        ("prices/table.go", "package prices\n\nvar _ = Names{one: \"\"}\n"),
        (
            "prices/a_test.go",
            "package prices_test\n\nimport \"shop.test/prices\"\n\nvar _ = prices.Total()\n",
        ),
        ("prices/tax/tax.go", "package tax\n\nconst Rate = 1\n"),
        ("prices/own/go.mod", "module shop.test/prices/own\n\ngo 1.22\n"),
        ("prices/own/own.go", "package own\n"),
        ("pricesx/a.go", "package pricesx\n\nconst A = 1\n"),
    ]))
    .await;
    for (from, tie) in [
        ("prices/prices.go", "`Total`"),
        ("prices/tax/tax.go", "`Rate`"),
        ("prices/keys.go", "`one`"),
        ("prices/table.go", "`one`"),
    ] {
        let refusal = host.lsp(moving(from, "pricesx/b.go")).await;
        assert!(!refusal.success && refusal.text.contains(tie), "{}", refusal.text);
    }
    for (from, to) in [
        ("prices", "internal/prices"),
        ("internal/prices", "money"),
        ("money/alone.go", "pricesx/alone.go"),
        ("money/tax/tax.go", "dues/tax.go"),
    ] {
        let moved = host.lsp(moving(from, to)).await;
        assert!(moved.success, "{}", moved.text);
        run(&host.files, "go", &["vet", "./..."]);
    }
    assert!(host.files.read("main.go").contains("\tprices \"shop.test/money\"\n"));
    assert!(host.files.read("main_plan9.go").contains("shop.test/prices/own"));
}
