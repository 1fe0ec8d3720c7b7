//! Each local checker and formatter, against the real tool.

use serde_json::json;
use warden_agent_tool::ToolResult;
use warden_testkit::{Sample, Sandbox, require};

use crate::harness::Host;
use crate::writes::{applied, failed, rewind, succeeded};

const MIX_PROJECT: &str = "defmodule Post.MixProject do\n  use Mix.Project\n  \
                           def project, do: [app: :post, version: \"1.0.0\"]\nend\n";

async fn check(host: &Host, file: &str) -> ToolResult {
    let before = host.files.snapshot();
    let result = succeeded(host.session.call("lsp_diagnostics", &json!({ "path": file })).await);
    assert_eq!(host.files.snapshot().changed(&before), [""; 0], "the checker left litter");
    assert_eq!(result.details["certainty"], "final");
    result
}

/// Breaks a line of a clean file, moves the error down, and mends it.
async fn follows_an_error(files: Sandbox, file: &str, good: &str, bad: &str) {
    let (clean, host) = (files.read(file), Host::on(files).await);
    let line = clean[..clean.find(good).expect("the text")].matches('\n').count() + 1;
    assert_eq!(check(&host, file).await.details["errors"], 0);

    host.files.replace(file, good, bad);
    let broken = check(&host, file).await.details;
    let first = &broken["introduced"][0];
    assert_eq!((&first["path"], &first["line"]), (&json!(file), &json!(line)));

    host.files.write(file, format!("\n{}", host.files.read(file)));
    let moved = check(&host, file).await.details;
    assert_eq!((&moved["introduced_total"], &moved["errors"]), (&json!(0), &broken["errors"]));

    host.files.write(file, clean);
    let mended = check(&host, file).await.details;
    assert_eq!((&mended["resolved"], &mended["errors"]), (&broken["errors"], &json!(0)));
}

async fn follows_the_samples_error(sample: &Sample) {
    let edit = sample.local;
    follows_an_error(Sandbox::new().with_sample(sample), edit.file, edit.old, edit.new).await;
}

fn holding(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
    sandbox
}

#[tokio::test]
async fn python() {
    require!("python3");
    follows_an_error(holding(&[("a.py", "x = 1\r\ny = 2\r\n")]), "a.py", "y = 2", "y = = 2").await;
}

#[tokio::test]
async fn node() {
    require!("node");
    let host = Host::on(holding(&[("a.js", "let x;\n\tlet y = = 1;\n")])).await;
    assert_eq!(check(&host, "a.js").await.details["diagnostics"][0]["column"], 10);
    follows_an_error(holding(&[("a.js", "let x;\r\nlet y = 1;\r\n")]), "a.js", "y = 1", "y = = 1")
        .await;
}

#[tokio::test]
async fn tsc() {
    require!("tsc");
    follows_the_samples_error(&Sample::TYPESCRIPT).await;
}

#[tokio::test]
async fn a_file_that_tsc_passes_over_is_not_called_clean() {
    require!("tsc");
    let config = r#"{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }"#;
    let files = [("tsconfig.json", config), ("tsconfig.app.json", "{}"), ("a.ts", "let = ;")];
    let host = Host::on(holding(&files)).await;
    let result = succeeded(host.session.call("lsp_diagnostics", &json!({ "path": "a.ts" })).await);
    assert!(result.details["certainty"] == "incomplete" && result.text.contains("did not compile"));
}

#[tokio::test]
async fn cargo() {
    require!("cargo");
    follows_the_samples_error(&Sample::RUST).await;
}

#[tokio::test]
async fn go_vet() {
    require!("go");
    follows_the_samples_error(&Sample::GO).await;
}

#[tokio::test]
async fn a_file_that_the_build_leaves_out_is_not_called_clean() {
    require!("cargo", "go");
    let files = holding(&[
        ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n[workspace]\n"),
        ("build.rs", "fn main() {}\n"),
        ("src/lib.rs", "#[path = \"../café b/used.rs\"]\nmod used;\n#[cfg(any())]\nmod off;\n"),
        ("café b/used.rs", ""),
        ("src/off.rs", "const A: u8 = \"\";\n"),
        ("src/stray.rs", "fn (\n"),
        ("go.mod", "module a\n\ngo 1.21\n"),
        ("a.go", "package a\n"),
        ("a_test.go", "package a_test\n"),
        ("tagged.go", "//go:build special\n\npackage a\n\nvar A int = \"\"\n"),
    ]);
    let host = Host::on(files).await;
    for (files, certainty) in [
        (&["build.rs", "café b/used.rs", "a.go", "a_test.go"][..], "final"),
        (&["src/off.rs", "src/stray.rs", "tagged.go"], "incomplete"),
    ] {
        for file in files {
            let result = host.session.call("lsp_diagnostics", &json!({ "path": file })).await;
            assert_eq!(result.details["certainty"], certainty, "{file}: {}", result.text);
        }
    }
}

#[tokio::test]
async fn a_check_without_a_server_names_each_file_that_the_build_has_stopped_reading() {
    require!("cargo");
    let manifest =
        |version| format!("[package]\nname = 'a'\nversion = '{version}.0.0'\n[workspace]");
    let files = holding(&[("src/lib.rs", "mod a;\nmod z;\n"), ("src/a.rs", ""), ("src/z.rs", "")]);
    files.write("Cargo.toml", manifest(1));
    files.configure("[servers.rust_analyzer]\ndisabled = true");
    let host = Host::on(files).await;
    host.check_file("src/lib.rs").await;
    for (file, text) in [("src/lib.rs", "\n"), ("src/a.rs", "fn ("), ("src/z.rs", "fn (")] {
        host.files.write(file, text);
    }
    host.files.write("Cargo.toml", manifest(2));
    let verdict = host.check().await;
    assert!(verdict.text.contains("did not compile src/a.rs, src/z.rs"), "{}", verdict.text);

    host.files.write("src/lib.rs", "\n\n");
    let next = host.check().await;
    assert!(next.details["certainty"] == "final" && !next.text.contains("a.rs"), "{}", next.text);
}

#[tokio::test]
async fn build_folders_that_have_long_been_unused_are_removed() {
    require!("cargo");
    let host = Host::on(Sandbox::new().with_sample(&Sample::RUST)).await;
    let folders = [15, 13].map(|days| {
        let folder = host.files.home().join(format!("builds/cargo-{days}"));
        std::fs::create_dir_all(&folder).unwrap();
        let used = std::time::SystemTime::now() - std::time::Duration::from_hours(days * 24);
        std::fs::File::create(folder.join("last-used")).unwrap().set_modified(used).unwrap();
        folder
    });
    check(&host, "src/lib.rs").await;
    assert_eq!(folders.map(|folder| folder.exists()), [false, true]);
}

#[tokio::test]
async fn c_and_cpp() {
    require!("cc", "c++");
    follows_the_samples_error(&Sample::C).await;
    let files = holding(&[("a.cpp", "namespace n {\nint x = 1;\n}\n")]);
    follows_an_error(files, "a.cpp", "x = 1", "x = nope").await;
}

#[tokio::test]
async fn elixir_and_mix() {
    require!("elixir", "mix");
    let module = ("lib/post.ex", "defmodule Post do\n  def fee, do: 80 + 1\nend\n");
    follows_an_error(holding(&[module]), module.0, "80 + 1", "80 + * 1").await;
    follows_an_error(holding(&[module, ("mix.exs", MIX_PROJECT)]), module.0, "80 + 1", "nope()")
        .await;
}

/// Mix tells a changed file by its size and the second of its last write.
#[tokio::test]
async fn mix_sees_a_write_of_the_same_size_right_after_a_check() {
    require!("elixir", "mix");
    let (file, text) = ("lib/post.ex", "defmodule Post do\n  def fee, do: 80 + 1\nend\n");
    let host = Host::on(holding(&[(file, text), ("mix.exs", MIX_PROJECT)])).await;
    let write = |old, new| {
        host.files.replace(file, old, new);
        let written = host.files.path(file).metadata().unwrap().modified().unwrap();
        written.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs()
    };
    let first = write("80 + 1", "80 + 2");
    assert_eq!(check(&host, file).await.details["errors"], 0);
    assert!(write("80 + 2", "nope()") > first);
    assert_ne!(check(&host, file).await.details["errors"], 0);
}

#[tokio::test]
async fn a_file_outside_a_project_is_skipped() {
    let host =
        Host::on(holding(&[("a.rs", "fn ("), ("a.go", "func ("), ("a.ts", "let = ;")])).await;
    for file in ["a.rs", "a.go", "a.ts"] {
        let result =
            succeeded(host.session.call("lsp_diagnostics", &json!({ "path": file })).await);
        assert_eq!(result.details["certainty"], "skipped");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_timeout_ends_the_whole_tree_of_a_checker_or_formatter() {
    use std::os::unix::fs::PermissionsExt;
    use warden_agent_tool::{CallOptions, Environment};

    let files = holding(&[("a.py", "x = 1\n")]);
    let (bin, script) =
        (files.home().join("bin"), "#!/bin/sh\n/bin/sleep 600 &\necho $$ $! >>\"$PIDS\"\nwait\n");
    std::fs::create_dir(&bin).unwrap();
    for name in ["python3", "black"] {
        std::fs::write(bin.join(name), script).unwrap();
        std::fs::set_permissions(bin.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let log = files.home().join("pids");
    let environment = Environment::from_process().with("PATH", &bin).with("PIDS", &log);
    let host = Host::with_environment(files, environment).await;
    let briefly = || CallOptions::default().timeout(std::time::Duration::from_secs(4));
    let (path, format) = (json!({ "path": "a.py" }), json!({ "action": "format", "file": "a.py" }));
    let (checked, formatted) = tokio::join!(
        host.session.call_with("lsp_diagnostics", &path, briefly()),
        host.session.call_with("lsp", &format, briefly()),
    );
    assert_eq!(succeeded(checked).details["certainty"], "incomplete");
    failed(formatted, "Timed out");
    let log = std::fs::read_to_string(log).unwrap();
    let pids: Vec<u32> = log.split_whitespace().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.len(), 4);
    warden_testkit::assert_gone(&pids);
}

/// With every server off, formats a plain file and one with a BOM and CRLF.
async fn formats(tool: &str, files: Sandbox, file: &str, messy: &str, tidy: &str) {
    require!(tool);
    let host = Host::on(files).await;
    let status = host.lsp(json!({ "action": "status" })).await;
    for server in status.details["servers"].as_array().expect("a list") {
        host.files.configure(&format!("[servers.{}]\ndisabled = true", server["id"]));
    }
    let format = applied(json!({ "action": "format", "file": file }));
    let windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    for (messy, tidy) in [(messy.to_owned(), tidy.to_owned()), (windows(messy), windows(tidy))] {
        host.files.write(file, &messy);
        let before = host.files.snapshot();
        assert!(succeeded(host.lsp(format.clone()).await).text.contains(&format!("with {tool}")));
        assert_eq!(
            (host.files.read(file), host.files.snapshot().changed(&before)),
            (tidy, vec![file.into()])
        );
        assert!(succeeded(host.lsp(format.clone()).await).text.contains("already formatted"));
        succeeded(host.lsp(rewind()).await);
        assert_eq!(host.files.snapshot(), before);
    }
    // It formats whatever it is given.
    if tool != "clang-format" {
        host.files.write(file, ") (\n");
        failed(host.lsp(format).await, &format!("{tool} could not format it"));
        assert_eq!(host.files.read(file), ") (\n");
    }
}

#[tokio::test]
async fn rustfmt() {
    let files = Sandbox::new().with_sample(&Sample::RUST);
    formats(
        "rustfmt",
        files,
        "src/lib.rs",
        "mod  rates;\nasync fn f( ){}\n",
        "mod rates;\nasync fn f() {}\n",
    )
    .await;
}

#[tokio::test]
async fn gofmt() {
    formats("gofmt", Sandbox::new(), "a.go", "package a\nvar  x=1\n", "package a\n\nvar x = 1\n")
        .await;
}

#[tokio::test]
async fn ruff() {
    formats("ruff", Sandbox::new(), "a.py", "x=1\ny='é'\n", "x = 1\ny = \"é\"\n").await;
}

#[tokio::test]
async fn black() {
    let files = holding(&[("pyproject.toml", "[tool.black]\nskip-string-normalization = true\n")]);
    formats("black", files, "a.py", "x=1\ny='é'\n", "x = 1\ny = 'é'\n").await;
}

#[tokio::test]
async fn prettier() {
    let files = holding(&[(".prettierrc", "{ \"semi\": false }\n")]);
    formats("prettier", files, "src/[id].ts", "let  x=1;\nlet y\n", "let x = 1\nlet y\n").await;
}

#[tokio::test]
async fn clang_format() {
    formats("clang-format", Sandbox::new(), "a.c", "int  x=1;\nint y;\n", "int x = 1;\nint y;\n")
        .await;
}

#[tokio::test]
async fn mix_format() {
    let files = holding(&[("mix.exs", MIX_PROJECT), (".formatter.exs", "[]\n")]);
    formats("mix", files, "lib/a.ex", "x=1\ny=\"é\"\n", "x = 1\ny = \"é\"\n").await;
}
