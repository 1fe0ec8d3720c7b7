//! Environments and compile databases that lie where a server does not look by itself.

use std::process::Command;

use serde_json::json;
use warden_testkit::require;

use super::inputs::PRICES_PY;
use super::project::{Project, python_environment, sandbox};

/// The main checkout's environment has a dependency, and that checkout's own code as editable.
async fn worktree(id: &str) {
    let (prices, cart) = ("tree/core/prices/__init__.py", "tree/cart.py");
    let files = sandbox(&[
        ("core/prices/__init__.py", PRICES_PY),
        (".git/worktrees/tree/gitdir", "../../../tree/.git\n"),
        (".git/worktrees/tree/commondir", "../..\n"),
        ("tree/.git", "gitdir: ../.git/worktrees/tree\n"),
        ("tree/pyproject.toml", "[tool.pyright]\n[tool.ty]\n"),
        (prices, PRICES_PY),
        (cart, "import inkwell\nfrom prices import price\nprice(1)\n"),
    ]);
    let packages = python_environment(&files);
    files.write(&format!("{packages}/inkwell.py"), "");
    files.write(&format!("{packages}/core.pth"), files.path("core").to_str().unwrap());
    let project = Project::trusted(id, "tree", files).await;
    project.expect_break(prices, "count: int", "count: str", cart).await;
}

#[tokio::test]
async fn a_worktree_gets_the_main_checkouts_packages_and_its_own_sources() {
    require!("pyright-langserver", "ty", "python3");
    worktree("pyright").await;
    worktree("ty").await;
}

#[tokio::test]
async fn an_editable_package_is_judged_though_an_import_led_to_it_first() {
    require!("pyright-langserver", "python3");
    let (prices, cart) = ("lib/code/shop/prices.py", "lib/code/shop/cart.py");
    let files = sandbox(&[
        ("pyproject.toml", "[tool.pyright]\n"),
        (prices, PRICES_PY),
        (cart, "from shop.prices import price\ntotal = price(1)\n"),
        ("tests/test_cart.py", "from shop.cart import total\nprint(total + 1)\n"),
    ]);
    let packages = python_environment(&files);
    files.write(&format!("{packages}/shop.pth"), files.path("lib/code").to_str().unwrap());
    let project = Project::trusted("pyright", "", files).await;
    project.expect(&["tests/test_cart.py"], &[], "at first").await;
    project.expect_break(prices, "count: int", "count: str", cart).await;
}

#[tokio::test]
async fn the_environment_that_poetry_made_is_found() {
    require!("pyright-langserver", "poetry");
    let files = sandbox(&[
        ("pyproject.toml", "[tool.poetry]\nname = \"Shop App\"\npackage-mode = false\n"),
        ("poetry.lock", ""),
        ("cart.py", "import inkwell\n"),
    ]);
    let store = json!(files.home().join("environments"));
    files.write("poetry.toml", format!("virtualenvs.path = {store}\n"));
    let install = "import pathlib, sysconfig; \
                   pathlib.Path(sysconfig.get_path('purelib'), 'inkwell.py').touch()";
    let mut poetry = Command::new("poetry");
    poetry.args(["run", "python", "-c", install]).current_dir(files.root());
    poetry
        .env("POETRY_CACHE_DIR", files.home())
        .env_remove("VIRTUAL_ENV")
        .env_remove("CONDA_PREFIX");
    let output = poetry.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Project::trusted("pyright", "", files).await.expect(&["cart.py"], &[], "installed").await;
}

#[tokio::test]
async fn clangd_follows_a_database_in_an_ignored_build_folder() {
    require!("clangd");
    let files = sandbox(&[
        (".gitignore", "build\n.cache\n"),
        ("include/prices.h", "int price(int count);\n"),
        ("src/cart.c", "#include \"prices.h\"\nint sum(void) { return price(1); }\n"),
    ]);
    let (database, arguments) =
        ("build/debug/compile_commands.json", ["cc", "-Iinclude", "-c", "src/cart.c"]);
    let entry = json!({ "directory": files.root(), "file": "src/cart.c", "arguments": arguments });
    files.write(database, json!([entry]).to_string());
    let project = Project::of_unit("clangd", "", files).await;
    project.expect_break(database, "-Iinclude", "-Ielsewhere", "src/cart.c").await;
}
