//! Habits of servers, checkers and git that must not turn into a wrong answer.

use serde_json::{Value, json};
use warden_agent_tool::ToolResult;
use warden_testkit::{Sandbox, Script, Step, require};

use crate::harness::{Host, paths};

const TYPESCRIPT: (&str, &str) =
    ("tsconfig.json", r#"{"compilerOptions":{"strict":true,"types":[]}}"#);
const GO: (&str, &str) = ("go.mod", "module example.com/m\n\ngo 1.22\n");
const CARGO: (&str, &str) = ("Cargo.toml", "[package]\nname = \"m\"\nedition = \"2021\"\n");
const TY_ALONE: &str =
    "[servers.pyright]\ndisabled = true\n[servers.basedpyright]\ndisabled = true\n";

/// C and C++ sources get a compilation database.
fn sandbox(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_all(files);
    let unit = |name: &str| json!({ "directory": sandbox.root(), "file": name, "arguments": ["cc", "-c", name] });
    let names =
        files.iter().map(|file| file.0).filter(|it| it.ends_with(".c") || it.ends_with(".cpp"));
    let units: Vec<_> = names.map(unit).collect();
    if !units.is_empty() {
        sandbox.write("compile_commands.json", json!(units).to_string());
    }
    sandbox
}

fn rename(file: &str, line: u32, old: &str, new: &str) -> Value {
    json!({ "action": "rename", "file": file, "line": line, "symbol": old, "new_name": new, "apply": true })
}

fn lines(result: &ToolResult, list: &str) -> Vec<u64> {
    let items = result.details[list].as_array().unwrap_or_else(|| panic!("{}", result.text));
    items.iter().filter_map(|item| item["line"].as_u64()).collect()
}

/// Both files have the odd break above a `tally`, which is on `line` of the first. Only that one is opened.
async fn counts_lines_as_we_do(setup: &[(&str, &str)], files: [(&str, &str); 2], line: u32) {
    let host = Host::on(sandbox(&[setup, &files].concat())).await;
    let file = files[0].0;
    let renamed = host.lsp(rename(file, line, "tally", "total")).await;
    for (name, text) in files {
        assert_eq!(host.files.read(name), text.replace("tally", "total"), "{}", renamed.text);
    }
    host.files.replace(file, "41", "missing");
    let broken = host.check().await;
    assert_eq!(lines(&broken, "introduced"), [u64::from(line)], "{}", broken.text);
    host.files.replace(file, "missing", "41");
    assert_eq!(host.check().await.details["standing"], 0);

    let before = host.files.read(file);
    let formatted = host.lsp(json!({ "action": "format", "file": file, "apply": true })).await;
    let words = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(words(&host.files.read(file)), words(&before), "{}", formatted.text);
    assert_ne!(host.files.read(file), before, "{}", formatted.text);
}

#[tokio::test]
async fn a_line_separator_ends_no_line() {
    require!("typescript-language-server");
    let a = "export const s = \"1\u{2028}2\u{2029}\";\nexport function tally() {  return 41; }\nexport const z = 1;\n";
    let b = "/* \u{2028} */ import { tally } from './a';\ntally();\n";
    counts_lines_as_we_do(&[TYPESCRIPT], [("a.ts", a), ("b.ts", b)], 2).await;
}

#[tokio::test]
async fn a_lone_cr_ends_a_line_in_go() {
    require!("gopls");
    let a = "package m\n\n/* 1 \r 2 */\nfunc tally() int {  return 41 }\n";
    let b = "package m\n\n/* 1 \r 2 */\nvar B = tally()\n";
    counts_lines_as_we_do(&[GO], [("a.go", a), ("b.go", b)], 5).await;
}

#[tokio::test]
async fn a_lone_cr_ends_a_line_in_c() {
    require!("clangd");
    let a = "/* 1\r2 */\nint tally(void) {  return 41; }\n";
    let b = "/* 1\r2 */\nint tally(void);\nint b(void) { return tally(); }\n";
    counts_lines_as_we_do(&[], [("a.c", a), ("b.c", b)], 3).await;
}

#[tokio::test]
async fn a_formatter_that_would_join_words_is_refused() {
    require!("gopls");
    let text = "package m\n\n/* one\rtwo */\nvar A  = 1\n";
    let host = Host::on(sandbox(&[GO, ("a.go", text)])).await;
    let result = host.lsp(json!({ "action": "format", "file": "a.go", "apply": true })).await;
    assert!(!result.success && result.text.contains("lone CR"), "{}", result.text);
    assert_eq!(host.files.read("a.go"), text);
}

#[tokio::test]
async fn a_rename_that_edits_a_line_without_the_name_is_refused() {
    let at = |character: u32| json!({ "line": 1, "character": character });
    let edit = json!({ "changes": { "$URI": [{ "range": { "start": at(0), "end": at(4) }, "newText": "sum: sum" }] } });
    let server = Script::new().reply("textDocument/rename", edit).build();
    let host = Host::scripted(&server, &[("a.fake", "def total\nfine\n")]).await;
    let result = host.lsp(rename("a.fake", 1, "total", "sum")).await;
    assert!(result.text.contains("a.fake:2 is not on `total`"), "{}", result.text);
    assert_eq!(host.files.read("a.fake"), "def total\nfine\n");
}

#[tokio::test]
async fn a_rename_that_captures_another_name_needs_force() {
    require!("rust-analyzer");
    let text = "pub fn area(width: u32) -> u32 {\n    let margin = 2;\n    width + margin\n}\n";
    let host = Host::on(sandbox(&[CARGO, ("src/lib.rs", text)])).await;
    let mut call = rename("src/lib.rs", 2, "margin", "width");
    let refused = host.lsp(call.clone()).await;
    assert!(!refused.success && refused.text.contains("force"), "{}", refused.text);
    assert_eq!(host.files.read("src/lib.rs"), text);
    call["force"] = json!(true);
    assert!(host.lsp(call).await.success);
}

#[tokio::test]
async fn clangd_renames_in_over_fifty_files() {
    require!("clangd");
    let user =
        |n| (format!("u{n}.c"), format!("#include \"t.h\"\nvoid u{n}(void) {{ tick(); }}\n"));
    let users: Vec<_> = (0..55).map(user).collect();
    let mut files = vec![("t.h", "void tick(void);\n")];
    files.extend(users.iter().map(|(name, text)| (&**name, &**text)));
    let host = Host::on(sandbox(&files)).await;
    let result = host.lsp(rename("u0.c", 2, "tick", "tock")).await;
    assert!(files.iter().all(|file| host.files.read(file.0).contains("tock")), "{}", result.text);
}

#[tokio::test]
async fn a_template_that_breaks_where_it_is_used_is_reported_until_it_is_mended() {
    require!("clangd");
    let header = "template <class T> int size_of(T thing) {\n  return thing.size;\n}\n";
    let user = "#include \"box.hpp\"\nstruct Crate { int size; };\nint main() { return size_of(Crate{1}); }\n";
    let host = Host::on(sandbox(&[("box.hpp", header), ("main.cpp", user)])).await;
    host.files.replace("box.hpp", "thing.size", "thing.length");
    let broken = host.check().await;
    assert_eq!(paths(&broken, "introduced"), ["box.hpp"], "{}", broken.text);
    host.files.replace("main.cpp", "{1}", "{2}");
    let still = host.check().await;
    assert_eq!(still.details["standing"], 1, "{}", still.text);
    host.files.replace("box.hpp", "thing.length", "thing.size");
    assert_eq!(host.check().await.details["resolved"], 1);
    host.files.replace("main.cpp", "Crate{2}", "2");
    assert_eq!(paths(&host.check().await, "introduced"), ["box.hpp"]);
}

#[tokio::test]
async fn a_template_can_break_by_a_change_to_what_it_calls() {
    require!("clangd");
    let host = Host::on(sandbox(&[
        ("size.hpp", "int size(int);\n"),
        ("box.hpp", "#include \"size.hpp\"\ntemplate <class T> int of(T t) { return size(t); }\n"),
        ("main.cpp", "#include \"box.hpp\"\nint main() { return of(1); }\n"),
    ]))
    .await;
    host.files.replace("size.hpp", "(int)", "(char*)");
    let broken = host.check().await;
    assert_eq!(paths(&broken, "introduced"), ["box.hpp"], "{}", broken.text);
}

#[tokio::test]
async fn an_error_from_the_macro_of_another_crate_is_at_its_call() {
    require!("rust-analyzer");
    let manifest = |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let app = manifest("app") + "[dependencies]\nsums = { path = \"../sums\" }\n";
    let host = Host::on(sandbox(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"sums\", \"app\"]\nresolver = \"2\"\n"),
        ("sums/Cargo.toml", &manifest("sums")),
        ("sums/src/lib.rs", "#[macro_export]\nmacro_rules! twice { ($e:expr) => { $e + $e } }\n"),
        ("app/Cargo.toml", &app),
        ("app/src/lib.rs", "pub fn run() {\n    let _ = sums::twice!(1);\n}\n"),
    ]))
    .await;
    host.check_file("app/src/lib.rs").await;
    host.files.replace("app/src/lib.rs", "(1)", "(true)");
    let broken = host.check().await;
    assert_eq!(paths(&broken, "introduced"), ["app/src/lib.rs"], "{}", broken.text);
    assert_eq!(
        (lines(&broken, "introduced"), &broken.details["certainty"]),
        (vec![2], &json!("final"))
    );
}

#[tokio::test]
async fn a_change_to_the_flags_in_cargos_config_is_judged() {
    require!("rust-analyzer");
    let host = Host::on(sandbox(&[
        ("Cargo.toml", "[package]\nname = \"sums\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "#[cfg(rare)]\npub const ONE: u8 = \"one\";\n"),
    ]))
    .await;
    host.check_file("src/lib.rs").await;
    host.files.write(".cargo/config.toml", "[build]\nrustflags = ['--cfg', 'rare']\n");
    let broken = host.check().await;
    assert_eq!(paths(&broken, "introduced"), ["src/lib.rs"], "{}", broken.text);
    host.files.replace(".cargo/config.toml", "rare", "rarer");
    let healed = host.check().await;
    assert_eq!(healed.details["resolved"], 1, "{}", healed.text);
}

#[tokio::test]
async fn a_linter_that_cannot_read_its_config_is_not_clean() {
    require!("ruff");
    require!("pyright-langserver");
    let host = Host::on(sandbox(&[("ruff.toml", "[lint\n"), ("a.py", "print(1)\n")])).await;
    let result = host.lsp(json!({ "action": "diagnostics", "file": "a.py" })).await;
    assert_eq!(result.details["certainty"], "incomplete", "{}", result.text);
    assert!(result.text.contains("ruff"), "{}", result.text);
    host.files.write("ruff.toml", "lint.select = [\"T201\"]\n");
    let result = host.lsp(json!({ "action": "diagnostics", "file": "a.py" })).await;
    assert!(result.text.contains("T201"), "{}", result.text);
}

#[tokio::test]
async fn a_file_that_the_servers_config_leaves_out_is_never_clean() {
    require!("ty");
    require!("pyright-langserver");
    for (config, ours) in [
        (("ty.toml", "[src]\nexclude = [\"scripts\"]\n"), TY_ALONE),
        (("pyproject.toml", "[tool.ty.src]\ninclude = [\"a.py\"]\n"), TY_ALONE),
        (("pyrightconfig.json", "{ // Old code.\n \"ignore\": [\"./**/job.py\"] }"), ""),
    ] {
        let files = sandbox(&[config, ("a.py", "print(1)\n"), ("scripts/job.py", "print(1)\n")]);
        files.configure(ours);
        let host = Host::on(files).await;
        host.files.replace("scripts/job.py", "1", "missing");
        let result = host.check().await;
        assert!(result.text.contains("did not compile scripts/job.py"), "{}", result.text);
        assert_ne!(result.details["certainty"], "final");
        host.files.replace("a.py", "1", "2");
        assert_eq!(host.check().await.details["certainty"], "final");
    }
}

#[tokio::test]
async fn every_provider_of_diagnostics_is_asked() {
    let method = "textDocument/diagnostic";
    let start = json!({ "line": 0, "character": 0 });
    let report = |message: &str| {
        let item = json!({ "range": { "start": start, "end": start }, "message": message });
        [Step::Reply(json!({ "kind": "full", "items": [item] }))]
    };
    let script = Script::silent()
        .capability("diagnosticProvider", json!({ "identifier": "syntax" }))
        .on("initialize", [Step::register("1", method, json!({ "identifier": "types" }))])
        .when(method, "syntax", report("of syntax"))
        .when(method, "types", report("of types"));
    let server = script.build();
    let host = Host::scripted(&server, &[("a.fake", "fine\n")]).await;
    let result = host.lsp(json!({ "action": "diagnostics", "file": "a.fake" })).await;
    assert!(
        result.text.contains("of syntax") && result.text.contains("of types"),
        "{}",
        result.text
    );
}

#[tokio::test]
async fn a_release_that_lacks_its_signal_names_the_version_needed() {
    let server = Script::new().on("textDocument/diagnostic", [Step::error(-32601, "no")]).build();
    let files = Sandbox::new();
    files.configure(&(server.config("scripted") + "\nfinality = 'pull'\noldest_version = '2.5'"));
    files.write("a.fake", "fine\n");
    let host = Host::on(files).await;
    host.files.write("a.fake", "BAD\n");
    let result = host.check().await;
    assert_eq!(result.details["certainty"], "incomplete");
    assert!(result.text.contains("version 2.5 or later"), "{}", result.text);
}

#[tokio::test]
async fn what_git_converts_is_not_taken_from_git() {
    let server = Script::new().build();
    let files = sandbox(&[(".gitattributes", "*.fake filter=mask\n"), ("a.fake", "BAD\nfine\n")]);
    assert!(files.git(&["init"]) && files.git(&["config", "filter.mask.clean", "sed s/BAD/good/"]));
    files.commit();
    let host = Host::on(files.with_server(&server)).await;
    host.files.replace("a.fake", "fine", "finer");
    let result = host.check().await;
    let counts = (&result.details["introduced_total"], &result.details["preexisting"]);
    assert_eq!(counts, (&json!(0), &json!(1)), "{}", result.text);
}

#[tokio::test]
async fn node_finds_a_syntax_error_in_a_module() {
    require!("node");
    let module = "import fs from \"node:fs\";\n\nconst size = 1;\n";
    let host = Host::on(sandbox(&[("a.js", module), ("b.js", &module.replace('1', ""))])).await;
    for (path, errors) in [("a.js", 0), ("b.js", 1)] {
        let result = host.session.call("lsp_diagnostics", &json!({ "path": path })).await;
        assert_eq!(result.details["errors"], errors, "{}", result.text);
        assert_eq!(result.text.contains("b.js:3"), errors > 0, "{}", result.text);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn fuzz_a_failed_checker_is_never_clean_whatever_it_prints() {
    use std::os::unix::fs::PermissionsExt;
    use warden_agent_tool::Environment;
    use warden_testkit::{damage, fuzz_seeds};
    let files =
        sandbox(&[CARGO, TYPESCRIPT, ("src/lib.rs", "é\n"), ("a.ts", "é\n"), ("a.js", "é\n")]);
    let (bin, said) = (files.home().join("bin"), files.home().join("said"));
    std::fs::create_dir(&bin).unwrap();
    let outputs = [
        ("cargo", "src/lib.rs", "src/lib.rs:1:2: error[E0425]: no `é`\nerror: could not compile\n"),
        ("tsc", "a.ts", "a.ts(1,2): error TS2304: No 'é'.\n  More.\n"),
        ("node", "a.js", "a.js:1\né\n ^\n\nSyntaxError: Unexpected token\n"),
    ];
    for (name, ..) in outputs {
        std::fs::write(bin.join(name), "#!/bin/sh\n/bin/cat \"$SAID\"\nexit 1\n").unwrap();
        std::fs::set_permissions(bin.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let environment = Environment::default().with("PATH", &bin).with("SAID", &said);
    let host = Host::with_environment(files, environment).await;
    // Each case starts a process.
    for seed in 0..fuzz_seeds().end / 20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (_, path, output) = outputs[rng.usize(..outputs.len())];
        let mut output = output.as_bytes().to_vec();
        (0..rng.u8(1..4)).for_each(|_| damage(&mut rng, &mut output));
        std::fs::write(&said, output).unwrap();
        let result = host.session.call("lsp_diagnostics", &json!({ "path": path })).await;
        let is_unsure = result.details["certainty"] == "incomplete";
        assert!(
            is_unsure || result.details["errors"].as_u64() > Some(0),
            "seed {seed}: {}",
            result.text
        );
    }
}
