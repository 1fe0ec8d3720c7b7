//! A project's `tsc` that the system cannot start by itself, as on Windows.

use std::path::Path;

use warden_testkit::{Sandbox, tool, write_program};

use crate::harness::{Host, assert_breaks, sandbox};

const OPTIONS: &str = r#""strict": true, "types": [], "module": "commonjs""#;

/// A project with TypeScript 5, whose `bin/tsc` may not be run. The rest is linked in.
fn project(sources: &[(&str, &str)]) -> Option<Sandbox> {
    tool("typescript-language-server").and(tool("node")).and(tool("symlinks"))?;
    let package = tool("frameworks")?.join("typescript");
    let (files, own) = (sandbox(sources), Path::new("node_modules/typescript"));
    files.write(".gitignore", "dist\nnode_modules\n");
    for name in ["package.json", "bin/tsc"] {
        let text = std::fs::read(package.join(name)).expect("a file");
        files.write(&own.join(name).to_string_lossy(), text);
    }
    warden_testkit::symlink(package.join("lib"), files.root().join(own).join("lib"));
    files.configure("[servers.typescript7]\ndisabled = true");
    Some(files)
}

/// With Node.js alone on `PATH`, no other `tsc` can step in.
async fn host(files: Sandbox) -> Host {
    let bin = files.home().join("bin");
    std::fs::create_dir(&bin).expect("a folder");
    let node = tool("node").expect("Node.js");
    warden_testkit::symlink(&node, bin.join(node.file_name().expect("a name")));
    let server = serde_json::json!(tool("typescript-language-server"));
    files.configure(&format!("[servers.typescript_language_server]\ncommand = {server}"));
    Host::with_environment(files, warden_agent_tool::Environment::from_process().with("PATH", bin))
        .await
}

async fn assert_judges_its_config(files: Sandbox) {
    files.write("tsconfig.json", format!(r#"{{"compilerOptions": {{{OPTIONS}}}}}"#));
    let host = host(files).await;
    host.files.replace("tsconfig.json", "strict", "strcit");
    assert_breaks(&host.check().await, &["tsconfig.json"]);
}

#[tokio::test]
async fn it_judges_what_only_the_command_line_reads() {
    let Some(files) = project(&[("a.ts", "export const a = 1;\n")]) else { return };
    assert_judges_its_config(files).await;
}

#[tokio::test]
async fn its_first_line_may_end_as_on_windows() {
    let Some(files) = project(&[("a.ts", "export const a = 1;\n")]) else { return };
    let tsc = "node_modules/typescript/bin/tsc";
    write_program(files.path(tsc), files.read(tsc).replace('\n', "\r\n"));
    assert_judges_its_config(files).await;
}

#[tokio::test]
async fn it_judges_plain_javascript() {
    let user = "import { tally } from './a.mjs';\ntally(1);\n";
    let sources =
        [("package.json", "{}"), ("a.mjs", "export function tally(n) {}\n"), ("b.mjs", user)];
    let Some(files) = project(&sources) else { return };
    let host = host(files).await;
    host.files.replace("a.mjs", "tally", "count");
    assert_breaks(&host.check().await, &["b.mjs"]);
}

#[tokio::test]
async fn it_builds_a_package_that_is_imported_through_its_output() {
    let library = format!(
        r#"{{"compilerOptions": {{{OPTIONS}, "declaration": true, "outDir": "dist"}}, "include": ["src"]}}"#
    );
    let Some(files) = project(&[
        ("package.json", r#"{"private": true, "workspaces": ["core", "app"]}"#),
        ("core/package.json", r#"{"name": "core", "types": "dist/index.d.ts"}"#),
        ("core/tsconfig.json", &library),
        ("core/src/index.ts", "export function tally(n: number) { return n; }\n"),
        ("core/dist/index.d.ts", "export declare function tally(n: number): number;\n"),
        ("app/package.json", r#"{"name": "app", "dependencies": {"core": "*"}}"#),
        ("app/tsconfig.json", &format!(r#"{{"compilerOptions": {{{OPTIONS}}}}}"#)),
        ("app/main.ts", "import { tally } from 'core';\ntally(1);\n"),
    ]) else {
        return;
    };
    warden_testkit::symlink("../core", files.path("node_modules/core"));
    let host = host(files).await;
    host.files.replace("core/src/index.ts", "n: number", "n: number, m: number");
    assert_breaks(&host.check().await, &["app/main.ts"]);
}
