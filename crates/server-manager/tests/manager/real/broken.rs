//! Projects that a server cannot load or build whole, where its silence means nothing.

use warden_lsp_proto::Certainty;
use warden_server_manager::Coverage;
use warden_testkit::{Sample, Sandbox, require};

use super::project::{Project, sandbox};
use crate::patiently;

async fn expect_trouble(project: &Project, file: &str) {
    let (server, deadline) = (project.server().await, patiently());
    let judgement = server.diagnose(&project.paths(&[file]), deadline).await.unwrap();
    assert_eq!(judgement.certainty, Certainty::Incomplete, "{judgement:?}");
    assert!(judgement.trouble.is_some() || !judgement.strays.is_empty(), "{judgement:?}");
    assert!(tokio::time::Instant::now() < deadline, "it only gave up at the deadline");
}

#[tokio::test]
async fn a_file_without_a_cargo_project_is_never_clean() {
    require!("rust-analyzer");
    let files = Sandbox::new();
    files.write("lone.rs", "fn main() { missing(); }\n");
    let project = Project::in_sandbox("rust_analyzer", &Sample::RUST, files).await;
    expect_trouble(&project, "lone.rs").await;
    expect_trouble(&project, "lone.rs").await;
}

#[tokio::test]
async fn a_broken_manifest_is_never_clean_and_mending_it_is_seen() {
    require!("rust-analyzer");
    let project = Project::new("rust_analyzer", &Sample::RUST).await;
    for _ in 0..2 {
        project.files.replace("Cargo.toml", "[package]", "[package");
        expect_trouble(&project, "src/rates.rs").await;
        expect_trouble(&project, "src/rates.rs").await;
        project.files.replace("Cargo.toml", "[package", "[package]");
        project.expect(&["src/rates.rs"], &[], "mended").await;
    }
}

#[tokio::test]
async fn a_file_that_no_module_names_is_never_clean() {
    require!("rust-analyzer");
    let project = Project::new("rust_analyzer", &Sample::RUST).await;
    project.files.write("src/stamps.rs", "pub fn stamp() { missing(); }\n");
    expect_trouble(&project, "src/stamps.rs").await;
    project.files.replace("src/lib.rs", "pub mod rates;", "pub mod rates; pub mod stamps;");
    project.expect(&["src/stamps.rs"], &["src/stamps.rs"], "named").await;
}

#[tokio::test]
async fn a_second_file_for_a_module_is_never_clean() {
    require!("rust-analyzer");
    let project = Project::new("rust_analyzer", &Sample::RUST).await;
    project.expect(&["src/rates.rs"], &[], "at first").await;
    project.files.write("src/rates/mod.rs", "");
    expect_trouble(&project, "src/rates.rs").await;
}

#[tokio::test]
async fn a_module_outside_its_package_is_found_and_a_missing_one_is_not() {
    require!("rust-analyzer");
    let files = sandbox(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"shop\"]\n"),
        ("shop/Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n"),
        ("shop/src/lib.rs", "#[path = \"../../shared/sums.rs\"]\npub mod sums;\n"),
        ("shared/sums.rs", "pub fn add() {}\n"),
    ]);
    let (project, root) = (Project::trusted("rust_analyzer", "", files).await, ["shop/src/lib.rs"]);
    project.expect(&root, &[], "found").await;
    project.files.replace(root[0], "sums.rs", "gone.rs");
    project.expect(&root, &root, "missing").await;
}

#[tokio::test]
async fn a_build_script_that_fails_is_never_clean() {
    require!("rust-analyzer");
    let files = sandbox(&[
        ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("src/lib.rs", ""),
        ("build.rs", "fn main() {}"),
    ]);
    let project = Project::trusted("rust_analyzer", "", files).await;
    project.expect(&["src/lib.rs"], &[], "at first").await;
    project.files.write("build.rs", "fn main() { panic!(\"no schema\") }");
    let judgement = project.judge(&["build.rs"]).await;
    assert_eq!(judgement.certainty, Certainty::Incomplete, "{judgement:?}");
    assert!(judgement.trouble.as_ref().is_some_and(|it| it.contains("no schema")), "{judgement:?}");
}

#[tokio::test]
async fn a_new_go_package_is_judged_at_once() {
    require!("gopls", "go");
    let project = Project::new("gopls", &Sample::GO).await;
    project.expect(&["rates/rates.go"], &[], "at first").await;
    for file in ["a/new.go", "b/new.go", "c/new.go"] {
        project.files.write(file, "package new\nvar _ int = \"\"\n");
        project.expect(&[file], &[file], "created").await;
    }
}

#[tokio::test]
async fn a_borrow_error_is_found_every_time() {
    require!("rust-analyzer");
    let project = Project::new("rust_analyzer", &Sample::RUST).await;
    let (file, fault) = ("src/depot.rs", "drop(waiting); waiting.grams +=");
    for _ in 0..10 {
        project.files.replace(file, "waiting.grams +=", fault);
        project.expect(&[file], &[file], "moved").await;
        project.files.replace(file, fault, "waiting.grams +=");
        project.expect(&[file], &[], "mended").await;
    }
}

#[tokio::test]
async fn a_compiler_run_that_was_given_up_on_is_not_taken_for_the_next() {
    require!("rust-analyzer");
    let project = Project::new("rust_analyzer", &Sample::RUST).await;
    let (file, fault) = ("src/depot.rs", "drop(waiting); waiting.grams +=");
    project.expect(&[file], &[], "at first").await;
    for patience in [10, 40, 70, 100, 130].map(std::time::Duration::from_millis) {
        project.files.write(file, project.files.read(file) + "\n");
        let (server, paths) = (project.server().await, project.paths(&[file]));
        server.diagnose(&paths, tokio::time::Instant::now() + patience).await.unwrap();
        project.files.replace(file, "waiting.grams +=", fault);
        project.expect(&[file], &[file], "moved").await;
        project.files.replace(file, fault, "waiting.grams +=");
    }
}

#[tokio::test]
async fn a_broken_go_mod_is_never_clean_and_mending_it_is_seen() {
    require!("gopls", "go");
    let (project, file) = (Project::new("gopls", &Sample::GO).await, "rates/rates.go");
    for _ in 0..2 {
        project.files.replace("go.mod", "module ", "modul ");
        expect_trouble(&project, file).await;
        project.files.replace("go.mod", "modul ", "module ");
        project.expect(&[file], &[], "mended").await;
    }
}

#[tokio::test]
async fn a_save_that_was_given_up_on_is_not_taken_for_the_next() {
    require!("gopls", "go");
    let (project, edit) = (Project::new("gopls", &Sample::GO).await, Sample::GO.local);
    let (server, paths) = (project.server().await, project.paths(&[edit.file]));
    for round in 0..80 {
        project.expect(&[edit.file], &[], "clean").await;
        project.files.write(edit.file, project.files.read(edit.file) + "\n");
        let soon = tokio::time::Instant::now() + std::time::Duration::from_micros(round % 20 * 200);
        server.diagnose(&paths, soon).await.unwrap();
        project.files.apply(&edit);
        project.expect(&[edit.file], edit.breaks, "broken").await;
        project.files.replace(edit.file, edit.new, edit.old);
    }
}

#[tokio::test]
async fn without_a_compilation_database_references_are_whole_only_with_flags() {
    require!("clangd");
    let files = Sandbox::new().with_sample(&Sample::C);
    std::fs::remove_file(files.path("compile_commands.json")).unwrap();
    let project = Project::in_sandbox("clangd", &Sample::C, files).await;
    assert_ne!(project.server().await.ready(patiently()).await.unwrap(), Coverage::Whole);
    project.files.write("compile_flags.txt", "-Wall\n");
    assert_eq!(Vec::from_iter(project.callers().await), ["carriers", "labels"]);
}

#[tokio::test]
async fn clangd_outlasts_texts_that_come_faster_than_it_judges() {
    require!("clangd");
    let (project, edit) = (Project::new("clangd", &Sample::C).await, Sample::C.local);
    let (server, path) = (project.server().await, project.files.path(edit.file));
    // Each round could block one of its workers.
    for _ in 0..4 * std::thread::available_parallelism().unwrap().get() {
        for _ in 0..4 {
            project.files.write(edit.file, project.files.read(edit.file) + "\n");
            server.open(&path, patiently()).await.unwrap();
        }
        server.close(&path);
    }
    project.files.apply(&edit);
    project.expect(&[edit.file], edit.breaks, "after the flurry").await;
}

#[tokio::test]
async fn a_new_module_is_found_before_tsserver_notices_it() {
    require!("typescript-language-server");
    let project = Project::new("typescript_language_server", &Sample::TYPESCRIPT).await;
    let slowly = r#""watchOptions": { "watchDirectory": "fixedPollingInterval" }, "include""#;
    project.files.replace("tsconfig.json", "\"include\"", slowly);
    for name in ["ink", "wax", "gum"] {
        project.files.write("src/desk.ts", format!("export * from \"./{name}\";\n"));
        project.expect(&["src/desk.ts"], &["src/desk.ts"], "missing").await;
        project.files.write(&format!("src/{name}.ts"), "export const one = 1;\n");
        project.expect(&["src/desk.ts"], &[], "created").await;
    }
}
