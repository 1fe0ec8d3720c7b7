//! What a judgement rests on besides the project's sources: configuration, data, packages,
//! generated code and linked folders.

use warden_lsp_proto::Certainty;
use warden_testkit::require;

use super::project::{Project, python_environment, sandbox};
use crate::patiently;

pub(super) const PRICES_PY: &str = "def price(count: int) -> int:\n    return count\n";
const PRICES_DTS: &str = "export declare function price(count: number): number;\n";

async fn typescript_configuration(id: &str) {
    let files = sandbox(&[
        ("package.json", r#"{"type": "module", "dependencies": {"prices": "1"}}"#),
        ("tsconfig.json", "// Shop\n{\"extends\": \"./config/app\", \"include\": [\"src\"],}"),
        ("config/app.json", r#"{"extends": ["./base.json"], "compilerOptions": {"strict": true}}"#),
        ("config/base.json", r#"{"compilerOptions": {"module": "preserve", "noEmit": true}}"#),
        ("node_modules/prices/index.d.ts", PRICES_DTS),
        ("src/rates.json", r#"{"tax": 1}"#),
        (
            "src/cart.ts",
            "import { price } from 'prices';\nimport rates from './rates.json';\n\
             export const first: number = [price(rates.tax)][0];\n",
        ),
    ]);
    let (project, cart) = (Project::of_unit(id, "", files).await, "src/cart.ts");
    project.expect_break("src/rates.json", "tax", "vat", cart).await;
    project.files.replace("config/base.json", "noEmit", "noUncheckedIndexedAccess");
    project.expect(&[cart], &[cart], "a stricter base").await;
    let lenient = r#""compilerOptions": {"noUncheckedIndexedAccess": false}, "include""#;
    project.files.replace("tsconfig.json", "\"include\"", lenient);
    project.expect(&[cart], &[], "a laxer tsconfig").await;
    project.files.replace("node_modules/prices/index.d.ts", "count: number", "count: string");
    project.files.write("package-lock.json", "{}");
    project.expect(&[cart], &[cart], "an upgrade").await;
}

async fn python_configuration(id: &str, manifest: &str, edited: &str) {
    let files = sandbox(&[
        ("pyproject.toml", manifest),
        ("config/base.json", r#"{"pythonVersion": "3.12"}"#),
        ("cart.py", "type Count = int\n"),
    ]);
    Project::of_unit(id, "", files).await.expect_break(edited, "3.12", "3.10", "cart.py").await;
}

/// The file is opened before each judgement, as a caller does who knows that it is imported.
async fn generated_code(project: Project, generated: &str, old: &str, new: &str, user: &str) {
    project.expect(&[user], &[], "at first").await;
    let extension = user.rsplit('.').next().unwrap();
    for (from, to, broken, others) in [(old, new, &[user][..], 0), (new, old, &[], 1000)] {
        let before = project.server().await;
        before.close(&project.files.path(generated));
        project.files.replace(generated, from, to);
        for number in 0..others {
            project.files.write(&format!("out/{number}.gen.{extension}"), "\n");
        }
        project.files.write("out/package.json", to);
        let _open = before.open(&project.files.path(generated), patiently()).await.unwrap();
        // A restart would fail this handle.
        let judgement = before.diagnose(&project.paths(&[user]), patiently()).await.unwrap();
        project.assert_verdict(&judgement, &[user], broken, "regenerated");
    }
}

async fn generated_python(id: &str) {
    let files = sandbox(&[
        ("pyproject.toml", ""),
        (".gitignore", "api.py\n*.gen.py\npackage.json\n"),
        ("api.py", PRICES_PY),
        ("cart.py", "from api import price\nprice(1)\n"),
    ]);
    let project = Project::of_unit(id, "", files).await;
    project.expect_break("api.py", "price", "cost", "cart.py").await;
    generated_code(project, "api.py", "count: int", "count: str", "cart.py").await;
}

async fn generated_typescript(id: &str) {
    let files = sandbox(&[
        ("tsconfig.json", r#"{"include": ["src"]}"#),
        (".gitignore", "api.d.ts\n*.gen.ts\npackage.json\n"),
        ("lib/api.d.ts", PRICES_DTS),
        ("src/cart.ts", "import { price } from '../lib/api';\nprice(1);\n"),
    ]);
    let project = Project::of_unit(id, "", files).await;
    project.expect_break("lib/api.d.ts", "price", "cost", "src/cart.ts").await;
    generated_code(project, "lib/api.d.ts", "count: number", "count: string", "src/cart.ts").await;
}

async fn linked_folder(id: &str) {
    let files = sandbox(&[
        ("pyproject.toml", ""),
        ("common/prices.py", PRICES_PY),
        ("cart.py", "from lib.prices import price\nprice(1)\n"),
    ]);
    warden_testkit::symlink("common", files.path("lib"));
    let project = Project::of_unit(id, "", files).await;
    project.expect_break("common/prices.py", "count: int", "count: str", "cart.py").await;
    project.expect_with_text("common/prices.py", "", "cart.py", true).await;
    project.expect_break("common/prices.py", "price", "cost", "cart.py").await;
}

#[tokio::test]
async fn typescript_language_server_follows_configuration_data_and_packages() {
    require!("typescript-language-server");
    typescript_configuration("typescript_language_server").await;
}

#[tokio::test]
async fn typescript7_follows_configuration_data_and_packages() {
    require!("typescript7");
    typescript_configuration("typescript7").await;
}

#[tokio::test]
async fn pyright_follows_a_file_that_its_configuration_extends() {
    require!("pyright-langserver");
    let manifest = "[tool.pyright]\nextends = \"config/base.json\"\n";
    python_configuration("pyright", manifest, "config/base.json").await;
}

#[tokio::test]
async fn python_servers_follow_packages_that_come_and_go_also_outside_what_is_included() {
    require!("pyright-langserver", "ty");
    let included = "[tool.pyright]\ninclude = [\"app\"]\n";
    for (id, config) in [("ty", ""), ("pyright", ""), ("pyright", included)] {
        let (prices, cart) = ("shop/prices/__init__.py", "app/cart.py");
        let files = sandbox(&[
            ("pyproject.toml", config),
            (cart, "from shop.prices import price\nprice(1)\n"),
        ]);
        let project = Project::of_unit(id, "", files).await;
        project.expect(&[cart], &[cart], "missing").await;
        project.files.write(prices, PRICES_PY);
        project.expect(&[cart], &[], "created").await;
        project.lease.force_stop().await;
        project.expect_break(prices, "count: int", "count: str", cart).await;
        std::fs::remove_dir_all(project.files.path("shop")).unwrap();
        project.expect(&[cart], &[cart], "deleted").await;
    }
}

#[tokio::test]
async fn ty_follows_its_configuration() {
    require!("ty");
    let manifest = "[tool.ty.environment]\npython-version = \"3.12\"\n";
    python_configuration("ty", manifest, "pyproject.toml").await;
}

#[tokio::test]
async fn python_servers_follow_generated_code() {
    require!("pyright-langserver", "ty");
    generated_python("pyright").await;
    generated_python("ty").await;
}

#[tokio::test]
async fn typescript_servers_follow_generated_code() {
    require!("typescript-language-server", "typescript7");
    generated_typescript("typescript_language_server").await;
    generated_typescript("typescript7").await;
}

#[tokio::test]
async fn python_servers_follow_a_linked_folder() {
    require!("pyright-langserver", "ty");
    linked_folder("pyright").await;
    linked_folder("ty").await;
}

#[tokio::test]
async fn other_text_for_a_file_that_tsserver_cannot_open_is_not_passed_off_as_judged() {
    require!("typescript-language-server");
    let files = sandbox(&[("tsconfig.json", "{}"), ("rates.json", "{}"), ("cart.ts", "")]);
    let project = Project::of_unit("typescript_language_server", "", files).await;
    let (server, texts) = (project.server().await, [(project.files.path("rates.json"), "".into())]);
    let paths = project.paths(&["cart.ts"]);
    let judgement = server.diagnose_with_text(&texts, &paths, patiently()).await.unwrap();
    assert_eq!(judgement.certainty, Certainty::Incomplete);
}

async fn script_without_extension(id: &str, module: (&str, &str), script: &str) {
    let files = sandbox(&[module, ("report", script)]);
    Project::of_unit(id, "", files).await.expect_break(module.0, "price", "cost", "report").await;
}

#[tokio::test]
async fn python_servers_judge_a_script_without_an_extension() {
    require!("pyright-langserver", "ty");
    for id in ["pyright", "ty"] {
        let script = "#!/usr/bin/env python3\nfrom rates import price\n";
        script_without_extension(id, ("rates.py", PRICES_PY), script).await;
    }
}

#[tokio::test]
async fn typescript_servers_judge_a_script_without_an_extension() {
    require!("typescript-language-server", "typescript7");
    for id in ["typescript_language_server", "typescript7"] {
        let script = "#!/usr/bin/env node\n// @ts-check\nimport { price } from './rates.js';\n";
        script_without_extension(id, ("rates.js", "export const price = 1;\n"), script).await;
    }
}

#[tokio::test]
async fn gopls_follows_go_mod_and_generated_code() {
    require!("gopls", "go");
    let files = sandbox(&[
        ("go.mod", "module shop.test\n\ngo 1.22\n"),
        (".gitignore", "*.pb.go\n"),
        ("api/api.pb.go", "package api\n\nconst Tax = 1\n"),
        ("cart.go", "package shop\n\nimport \"shop.test/api\"\n\nvar _ = min(api.Tax, 2)\n"),
    ]);
    let project = Project::of_unit("gopls", "", files).await;
    project.expect_break("api/api.pb.go", "Tax", "Vat", "cart.go").await;
    project.expect_break("go.mod", "1.22", "1.20", "cart.go").await;
}

#[tokio::test]
async fn clangd_follows_a_generated_header() {
    require!("clangd");
    let files = sandbox(&[
        ("compile_flags.txt", "-Wall\n"),
        (".gitignore", "config.h\n"),
        ("config.h", "#define TAX 1\n"),
        ("cart.c", "#include \"config.h\"\nint tax = TAX;\n"),
    ]);
    Project::of_unit("clangd", "", files)
        .await
        .expect_break("config.h", "TAX", "VAT", "cart.c")
        .await;
}

#[tokio::test]
async fn python_servers_follow_an_upgraded_package() {
    require!("pyright-langserver", "ty", "python3");
    for id in ["pyright", "ty"] {
        let files = sandbox(&[("pyproject.toml", ""), ("cart.py", "from prices import price\n")]);
        let packages = python_environment(&files);
        let module = format!("{packages}/prices/__init__.py");
        files.write(&module, PRICES_PY);
        let project = Project::of_unit(id, "", files).await;
        project.expect(&["cart.py"], &[], "at first").await;
        project.files.replace(&module, "price", "cost");
        project.files.write(&format!("{packages}/prices-2.0.dist-info/RECORD"), "");
        project.expect(&["cart.py"], &["cart.py"], "upgraded").await;
    }
}

#[tokio::test]
async fn typescript_servers_follow_a_linked_folder() {
    require!("typescript-language-server", "typescript7");
    for id in ["typescript_language_server", "typescript7"] {
        let files = sandbox(&[
            ("tsconfig.json", r#"{"include": ["src"]}"#),
            ("common/prices.ts", PRICES_DTS),
            ("src/cart.ts", "import { price } from './lib/prices';\nprice(1);\n"),
        ]);
        warden_testkit::symlink("../common", files.path("src/lib"));
        let project = Project::of_unit(id, "", files).await;
        project.expect_break("common/prices.ts", "price", "cost", "src/cart.ts").await;
        project.expect_with_text("common/prices.ts", "export {};", "src/cart.ts", true).await;
    }
}

#[tokio::test]
async fn intelephense_judges_a_caller_by_the_latest_edit() {
    require!("intelephense");
    let prices = "<?php\nfunction price(int $count): int { return $count; }\n";
    let files = sandbox(&[
        ("composer.json", "{}"),
        ("prices.php", prices),
        ("cart.php", "<?php\necho price(1);\n"),
    ]);
    let project = Project::of_unit("intelephense", "", files).await;
    project.judge(&["prices.php"]).await;
    project.files.replace("prices.php", "int $count", "int $count, int $tax");
    let judgement = project.judge(&["prices.php", "cart.php"]).await;
    let errors = &judgement.files[&project.files.path("cart.php")].diagnostics;
    assert_eq!((judgement.certainty, errors.len()), (Certainty::Settled, 1), "{judgement:?}");

    let (server, cart) = (project.server().await, project.paths(&["cart.php"]));
    let before = [(project.files.path("prices.php"), prices.into())];
    let judgement = server.diagnose_with_text(&before, &cart, patiently()).await.unwrap();
    assert!(judgement.files[&cart[0]].diagnostics.is_empty(), "{judgement:?}");
}
