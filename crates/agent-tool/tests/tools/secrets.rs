//! Ignored files stay where they are, unless a source imports them.

use std::path::Path;

use serde_json::json;
use warden_testkit::{Sandbox, require};

use crate::harness::{Host, paths, sandbox};

const SECRET: &str = "for my eyes only";
const CONFIG: &str = r#"{"compilerOptions": {"types": [], "resolveJsonModule": true,
    "esModuleInterop": true, "module": "commonjs"}, "include": ["src"]}"#;

/// The files below a folder that hold the secret. Links are not followed.
fn copies(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()) {
        let holds = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(SECRET);
        if path.is_symlink() {
        } else if path.is_dir() {
            found.extend(copies(&path));
        } else if path.is_file() && std::fs::read(&path).is_ok_and(holds) {
            found.push(path.display().to_string());
        }
    }
    found
}

fn shop() -> Sandbox {
    let files = sandbox(&[
        (".gitignore", "*.pem\n*.sh\naccount*.json\nkeys.ts\ngen\n"),
        ("tsconfig.json", CONFIG),
        (
            "src/a.ts",
            "import rates from '../gen/rates.json';\nrates.low;\nold('../account.json');\n",
        ),
        ("src/b.ts", "import { c } from './c';\n"),
        ("src/c.ts", "export const c = 1;\n"),
        ("gen/rates.json", r#"{"low": 1}"#),
    ]);
    files.commit();
    files.write(".git/info/exclude", "local.json\n");
    let rules = files.write(".git/mine", "mine.json\n");
    assert!(files.git(&["config", "core.excludesFile", rules.to_str().expect("Unicode")]));
    files.write("mine.json", secret("", 1));
    for name in [".env", "tls.pem", "account.json", "keys.ts", "local.json", "gen/token.json"] {
        files.write(name, secret(name, 1));
    }
    files
}

fn secret(name: &str, number: u8) -> String {
    let value = format!("{{\"key\": \"{SECRET} {number}\"}}\n");
    if name.ends_with(".ts") { format!("export default {value}") } else { value }
}

#[tokio::test]
async fn no_secret_is_copied_whoever_changes_it() {
    require!("typescript-language-server");
    let host = Host::on(shop()).await;
    for name in ["local.json", "keys.sh"] {
        host.session.before_edit(&[name]).await;
        host.files.write(name, secret("", 2));
        host.session.after_edit(&[name]).await;
    }
    host.check().await;
    for name in [".env", "keys.ts", "account-2.json", "gen/token.json"] {
        host.files.write(name, secret(name, 2));
    }
    std::fs::remove_file(host.files.path("account.json")).unwrap();
    std::fs::remove_file(host.files.path("src/c.ts")).unwrap();
    let result = host.check().await;
    assert_eq!(paths(&result, "introduced"), ["src/b.ts"], "{}", result.text);
    assert_eq!(result.details["unattributed_total"], 0, "{}", result.text);
    assert!(host.files.home().join("trees-v2").exists());
    assert_eq!(copies(host.files.home()), [""; 0]);
}

#[tokio::test]
async fn an_imported_file_is_still_followed() {
    require!("typescript-language-server");
    let host = Host::on(shop()).await;
    host.files.write("gen/rates.json", r#"{"high": 1}"#);
    let result = host.check().await;
    let counts = ["introduced_total", "unattributed_total"].map(|key| &result.details[key]);
    assert_eq!(counts, [1, 0], "{}", result.text);

    // It is made before anything imports it.
    host.files
        .write_all(&[("gen/rates.json", r#"{"low": 1}"#), ("gen/api.ts", "export let d = 1;")]);
    host.check().await;
    host.files.write("src/d.ts", "import { d } from '../gen/api';\n");
    assert_eq!(paths(&host.check().await, "introduced"), [""; 0]);
    host.files.write("gen/api.ts", "export let e = 1;");
    assert_eq!(host.check().await.outcome(), warden_agent_tool::Outcome::ErrorsFound);
}

#[tokio::test]
async fn a_file_is_followed_from_when_a_source_comes_to_import_it() {
    require!("typescript-language-server");
    let files = shop();
    files.write("gen/api.ts", "export let d = 1;");
    let host = Host::on(files).await;
    host.files.write("src/d.ts", "import { d } from '../gen/api';\n");
    assert_eq!(paths(&host.check().await, "introduced"), [""; 0]);
    host.files.write("gen/api.ts", "export let e = 1;");
    assert_eq!(paths(&host.check().await, "introduced"), ["src/d.ts"]);
}

#[tokio::test]
async fn a_change_to_code_that_the_build_takes_in_unnamed_is_never_clean() {
    require!("typescript-language-server");
    let files = shop();
    files.write_all(&[
        ("src/gen/globals.ts", "const rate = 1;"),
        ("src/d.ts", "export let d = rate;"),
    ]);
    let host = Host::on(files).await;
    host.files.write("src/gen/globals.ts", "const other = 1;");
    let result = host.check().await;
    assert!(result.text.contains("src/d.ts:1"), "{}", result.text);
}

#[tokio::test]
async fn the_copies_of_earlier_versions_are_removed_and_the_rest_is_kept() {
    let files = shop();
    let write = |name: &str, text: &str| {
        let path = files.home().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let line = |path: &Path, offset: usize, length: usize| {
        let kept = json!({ "packed": { "offset": offset, "length": length } });
        json!([path, { "stamp": 1, "kept": kept }]).to_string()
    };
    let deleted = line(&files.path("account-0.json"), 4, SECRET.len());
    write("baselines-v1/a/texts", &format!("kept{SECRET}"));
    write("baselines-v1/a/files.jsonl", &(line(&files.path("src/a.ts"), 0, 4) + "\n" + &deleted));
    write("baselines-v1/b/texts", SECRET);
    write("baselines-v1/b/files.jsonl", &line(&files.home().join("gone/a.json"), 0, SECRET.len()));
    write("pasts-v1/d", SECRET);
    write("trees-v1/c/tree/.env", SECRET);
    let host = Host::on(files).await;
    host.check_file("tsconfig.json").await;
    assert_eq!(copies(host.files.home()), [""; 0]);
    assert_eq!(std::fs::read(host.files.home().join("baselines-v3/a/texts")).unwrap(), b"kept");
}

#[tokio::test]
async fn nor_is_one_to_a_header_that_only_a_flag_includes() {
    require!("clangd");
    let host = Host::on(sandbox(&[
        (".gitignore", "gen\n.cache\n"),
        ("compile_flags.txt", "-include\ngen/options.h\n"),
        ("gen/options.h", "#define RATE 1\n"),
        ("a.c", "int rate = RATE;\n"),
    ]))
    .await;
    host.files.write("gen/options.h", "#define OTHER 1\n");
    let result = host.check().await;
    assert!(result.text.contains("a.c:1"), "{}", result.text);
}

#[tokio::test]
async fn a_build_that_writes_its_output_again_puts_no_old_error_in_doubt() {
    require!("typescript-language-server", "ty");
    let files = shop();
    files.write_all(&[("m.py", "old\n"), ("gen/unused.ts", "export {};")]);
    let build = |files: &Sandbox, version: u8| {
        files.write("gen/unused.ts", "export {};");
        files.write("gen/index.d.ts", format!("export * from './part'; // {version}"));
        files.write("gen/part.js", format!("// {version}"));
        files.write("gen/lib/m.py", format!("# {version}"));
    };
    build(&files, 1);
    let host = Host::on(files).await;
    build(&host.files, 2);
    host.files.write_all(&[("n.py", "n = 1\n"), ("src/d.ts", "export let d = 1;\n")]);
    let result = host.check().await;
    let counts =
        ["introduced_total", "unattributed_total", "preexisting"].map(|it| &result.details[it]);
    assert_eq!(counts, [0, 0, 2], "{}", result.text);
}
