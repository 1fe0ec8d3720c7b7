//! Repositories of several packages, and code that a build leaves out.

use warden_testkit::require;

use super::inputs::PRICES_PY;
use super::project::{Project, python_environment, sandbox};

/// `app` has its own configuration, and so its own server. `core` is installed as editable.
async fn python_sibling(id: &str) {
    let (prices, cart) = ("core/prices/__init__.py", "app/cart.py");
    let files = sandbox(&[
        ("core/pyproject.toml", ""),
        (prices, PRICES_PY),
        ("app/pyproject.toml", "[tool.pyright]\n[tool.ty]\n"),
        (cart, "from prices import price\nprice(1)\n"),
    ]);
    let editable = format!("{}/core.pth", python_environment(&files));
    files.write(&editable, files.path("core").to_str().unwrap());
    let project = Project::of_unit(id, "app", files).await;
    assert_eq!(project.lease.launch().root, project.files.path("app"));
    project.expect_break(prices, "count: int", "count: str", cart).await;
    project.expect_with_text(prices, "", cart, true).await;
    project.expect(&[cart], &[], "after the overlay").await;

    project.files.write(cart, "import prices.tax\n");
    project.expect(&[cart], &[cart], "a missing module").await;
    let tax = project.files.write("core/prices/tax.py", "");
    project.expect(&[cart], &[], "a new module").await;
    std::fs::remove_file(tax).unwrap();
    project.expect(&[cart], &[cart], "a deleted module").await;
}

#[tokio::test]
async fn pyright_follows_a_package_outside_its_root() {
    require!("pyright-langserver", "python3");
    python_sibling("pyright").await;
}

#[tokio::test]
async fn ty_follows_a_package_outside_its_root() {
    require!("ty", "python3");
    python_sibling("ty").await;
}

#[tokio::test]
async fn rust_analyzer_follows_a_path_dependency_and_names_what_is_not_built() {
    require!("rust-analyzer");
    let manifest =
        |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n[workspace]\n");
    let app =
        manifest("app") + "[features]\nold = []\n[dependencies]\nprices.path = \"../prices\"\n";
    let lib = "pub fn sum() -> u32 { prices::price(1) }\n\
               #[cfg(feature = \"old\")]\nfn old() {\n}\n#[cfg(feature = \"old\")]\nmod report;\n";
    let files = sandbox(&[
        ("prices/Cargo.toml", &manifest("prices")),
        ("prices/src/lib.rs", "pub fn price(_count: u32) -> u32 { 1 }\n"),
        ("app/Cargo.toml", &app),
        ("app/src/lib.rs", lib),
        ("app/src/report.rs", "\n"),
    ]);
    let project = Project::of_unit("rust_analyzer", "app", files).await;
    project
        .expect_break("prices/src/lib.rs", "_count: u32", "_count: bool", "app/src/lib.rs")
        .await;

    let mut asked = vec!["app/src/lib.rs"; 20];
    asked.push("app/src/report.rs");
    let judgement = project.judge(&asked).await;
    assert_eq!(judgement.strays, project.paths(&["app/src/report.rs"]));
    let mut inactive = judgement.files[&project.files.path(asked[0])].inactive.clone();
    inactive.sort_by_key(|lines| *lines.start());
    assert_eq!(inactive, [1..=3, 4..=5]);
}

#[tokio::test]
async fn clangd_names_the_lines_that_the_preprocessor_leaves_out() {
    require!("clangd");
    let text = "int one;\n#ifdef OLD\nint two;\nint three;\n#endif\n";
    let files = sandbox(&[("compile_flags.txt", "-Wall\n"), ("cart.c", text)]);
    let project = Project::of_unit("clangd", "", files).await;
    let cart = project.files.path("cart.c");
    assert_eq!(project.judge(&["cart.c"]).await.files[&cart].inactive, [2..=3]);
    project.files.replace("cart.c", "ifdef", "ifndef");
    assert_eq!(project.judge(&["cart.c"]).await.files[&cart].inactive, []);
}

async fn go_modules(top: &[(&str, &str)]) {
    let files = sandbox(top);
    files.write("core/go.mod", "module shop.test/core\n\ngo 1.22\n");
    files.write("core/prices.go", "package core\n\nfunc Price(count int) int { return 1 }\n");
    let user = "package app\n\nimport \"shop.test/core\"\n\nvar _ = core.Price(1)\n";
    let mut users = Vec::new();
    for module in 0..10 {
        let needs = "require shop.test/core v0.0.0\nreplace shop.test/core => ../core\n";
        let manifest = format!("module shop.test/app{module}\ngo 1.22\n{needs}");
        files.write(&format!("app{module}/go.mod"), manifest);
        users.extend(["cart", "till", "sub/bill"].map(|name| format!("app{module}/{name}.go")));
    }
    users.push("app9/cart_windows.go".to_owned());
    for file in &users {
        files.write(file, user);
    }
    files.write("app9/tagged.go", format!("//go:build integration\n\n{user}"));
    let project = Project::of_unit("gopls", "app0", files).await;
    assert_eq!(project.lease.launch().root, project.files.root());

    let mut users: Vec<_> = users.iter().map(String::as_str).collect();
    project.expect(&users, &[], "at first").await;
    for _ in 0..2 {
        project.files.replace("core/prices.go", "count int", "count bool");
        project.expect(&users, &users, "broken").await;
        project.files.replace("core/prices.go", "count bool", "count int");
        project.expect(&users, &[], "mended").await;
    }
    project.expect_with_text("core/prices.go", "package core\n", users[29], true).await;
    users.push("app9/tagged.go");
    let judgement = project.judge(&users).await;
    assert_eq!(judgement.strays, project.paths(&["app9/tagged.go"]));
    assert!(judgement.only_strays_unjudged, "{judgement:?}");
}

#[tokio::test]
async fn one_gopls_judges_ten_modules_under_a_plain_folder() {
    require!("gopls", "go");
    go_modules(&[]).await;
}

#[tokio::test]
async fn one_gopls_judges_modules_inside_and_outside_a_go_work() {
    require!("gopls", "go");
    go_modules(&[("go.work", "go 1.22\nuse (\n./core\n./app0\n./app1\n./app9\n)\n")]).await;
}

#[tokio::test]
async fn one_gopls_judges_ten_modules_under_another() {
    require!("gopls", "go");
    go_modules(&[("go.mod", "module shop.test\n\ngo 1.22\n"), ("shop.go", "package shop\n")]).await;
}
