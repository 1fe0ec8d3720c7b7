//! Files that a compiler reads, though nothing imports them.

use serde_json::json;
use warden_testkit::require;

use crate::harness::{Host, paths, sandbox};

type Files = &'static [(&'static str, &'static str)];

const GO: Files = &[
    ("go.mod", "module m\ngo 1.22\n"),
    (".gitignore", "dist\n"),
    ("main.go", "package main\nimport _ \"m/web\"\nfunc main() {}\n"),
    (
        "web/web.go",
        "package web\nimport \"embed\"\n//go:embed pages/*.tmpl \"é a.bin\" all:dist\nvar FS embed.FS\n",
    ),
    ("web/pages/home.tmpl", "home"),
    ("web/é a.bin", "bytes"),
    ("web/dist/app.wasm", "built"),
    ("web/notes.txt", "free"),
];
const RUST: Files = &[
    ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
    (".gitignore", "target\nCargo.lock\n*.key\n"),
    ("docs/README.md", "A shop.\n"),
    ("test.key", "secret"),
    ("schema/names.idl", "ONE"),
    (
        "build.rs",
        r#"fn main() {
    println!("cargo:rerun-if-changed=schema");
    let _quote = '"'; let name = std::fs::read_to_string("schema/names.idl").unwrap();
    let out = std::env::var("OUT_DIR").unwrap() + "/names.rs";
    std::fs::write(out, format!("pub const {name}: u8 = 1;")).unwrap();
}
"#,
    ),
    (
        "src/lib.rs",
        r#"#![doc = include_str!(concat!("../docs/", "README.md"))]
include!(concat!(env!("OUT_DIR"), "/names.rs"));
pub const KEY: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/test.key"));
pub mod user;
"#,
    ),
    ("src/user.rs", "pub const TWO: u8 = crate::ONE + 1;\n"),
];

/// Gives a file other text, or none, and then its own again. The first breaks exactly `broken`.
async fn breaks(host: &Host, file: &str, text: Option<&str>, broken: &[&str]) {
    let original = host.files.read(file);
    match text {
        Some(text) => drop(host.files.write(file, text)),
        None => std::fs::remove_file(host.files.path(file)).expect("a file"),
    }
    let result = host.check().await;
    assert_eq!(paths(&result, "introduced"), broken, "{file}: {}", result.text);
    host.files.write(file, original);
    let healed = host.check().await;
    let counts = ["introduced_total", "standing"].map(|it| healed.details[it].as_u64());
    assert_eq!(counts.map(Option::unwrap_or_default), [0, 0], "{file}: {}", healed.text);
    assert_eq!(healed.details["certainty"], "final", "{file}: {}", healed.text);
}

#[tokio::test]
async fn go_breaks_when_an_embedded_file_goes() {
    require!("gopls");
    let host = Host::on(sandbox(GO)).await;
    for file in ["web/pages/home.tmpl", "web/é a.bin", "web/dist/app.wasm"] {
        breaks(&host, file, None, &["web/web.go"]).await;
    }
}

#[tokio::test]
async fn no_server_starts_for_a_file_that_cannot_break_its_embedder() {
    let host = Host::on(sandbox(GO)).await;
    host.files.write("web/pages/home.tmpl", "welcome");
    std::fs::remove_file(host.files.path("web/notes.txt")).unwrap();
    let report = host.session.after_edit(&[] as &[&str]).await;
    assert_eq!((report.text, report.verdict.scope.judges), (None, Vec::new()));
}

#[tokio::test]
async fn a_file_counts_from_the_edit_that_embeds_it_and_since_a_revision() {
    require!("gopls", "git");
    let files = sandbox(GO);
    files.commit();
    let host = Host::on(files).await;
    host.files.replace("web/web.go", "all:dist", "all:dist notes.txt");
    host.check().await;
    breaks(&host, "web/notes.txt", None, &["web/web.go"]).await;
    host.files.commit();
    std::fs::remove_file(host.files.path("web/pages/home.tmpl")).unwrap();
    let since = host.lsp(json!({ "action": "check", "since": "HEAD" })).await;
    assert_eq!(paths(&since, "introduced"), ["web/web.go"], "{}", since.text);
}

#[tokio::test]
async fn rust_breaks_with_an_included_file_and_with_the_input_of_its_build_script() {
    require!("rust-analyzer");
    let host = Host::on(sandbox(RUST)).await;
    breaks(&host, "docs/README.md", None, &["src/lib.rs"]).await;
    breaks(&host, "test.key", None, &["src/lib.rs"]).await;
    breaks(&host, "schema/names.idl", Some("UNO"), &["src/user.rs"]).await;
}

#[tokio::test]
async fn c_breaks_with_an_included_file_of_any_kind() {
    require!("clangd");
    let table = "#define OP(name) OP_##name,\nenum op {\n#include \"tables/ops.def\"\n};\n";
    let user =
        "#include \"ops.h\"\n#include \"sums.inl\"\nint first(void) { return add(OP_ADD); }\n";
    for (file, text) in [("tables/sums.inc", "OP(PLUS)\n"), ("sums.inl", "int add(int, int);\n")] {
        let files = sandbox(&[
            ("include/tables/ops.def", "#include \"sums.inc\"\n"),
            ("include/tables/sums.inc", "OP(ADD)\n"),
            ("include/sums.inl", "int add(int);\n"),
            ("include/ops.h", table),
            ("src/user.c", user),
        ]);
        files.write("compile_flags.txt", format!("-I{}\n", files.path("include").display()));
        let host = Host::on(files).await;
        breaks(&host, &format!("include/{file}"), Some(text), &["src/user.c"]).await;
    }
}

#[tokio::test]
async fn a_user_in_an_included_piece_is_judged_through_its_includer() {
    require!("clangd");
    let files = sandbox(&[
        ("compile_flags.txt", "-Wall\n"),
        ("sums.h", "int add(int);\n"),
        ("one.inc", "int one(void) { return add(1); }\n"),
        ("user.c", "#include \"sums.h\"\nint zero;\n#include \"one.inc\"\n"),
    ]);
    breaks(&Host::on(files).await, "sums.h", Some("int add(int, int);\n"), &["user.c"]).await;
}

#[tokio::test]
async fn an_old_error_stays_old_in_a_package_that_embeds_an_ignored_file() {
    require!("gopls");
    let files = sandbox(GO);
    files.write("web/old.go", "package web\nvar Old int = \"\"\n");
    let host = Host::on(files).await;
    host.files.write("web/new.go", "package web\nvar New int = \"\"\n");
    let result = host.check().await;
    assert_eq!(paths(&result, "introduced"), ["web/new.go"], "{}", result.text);
}

#[tokio::test]
async fn go_for_another_system_is_read_where_a_further_declaration_leads_to_it() {
    require!("gopls");
    let host = Host::on(sandbox(&[
        ("go.mod", "module m\ngo 1.22\n"),
        ("id/id.go", "package id\ntype ID int\n"),
        ("user/user.go", "package user\nimport \"m/id\"\nfunc Current() (it id.ID) { return }\n"),
        ("main.go", "package main\nfunc main() {}\n"),
        ("main_windows.go", "package main\nimport \"m/user\"\nvar Next = user.Current() + 1\n"),
    ]))
    .await;
    host.files.replace("id/id.go", "int", "struct{}");
    let result = host.check().await;
    assert_eq!(paths(&result, "introduced"), ["main_windows.go"], "{}", result.text);
}
