//! A package that is installed while a server runs, into a folder that nobody watches.

use warden_testkit::{Sample, Sandbox, require};

use super::project::{Project, python_environment};

async fn is_found_once_installed(project: &Project, importer: &str, package: &str, text: &str) {
    project.expect(&[importer], &[importer], "before").await;
    project.files.write(package, text);
    project.expect(&[importer], &[], "after").await;
    project.manager.shutdown().await;
}

async fn typescript(id: &str) {
    let project = Project::new(id, &Sample::TYPESCRIPT).await;
    project.files.write("src/ink.ts", "export { ink } from \"inkwell\";\n");
    let (package, text) = ("node_modules/inkwell/index.d.ts", "export const ink: number;\n");
    is_found_once_installed(&project, "src/ink.ts", package, text).await;
}

async fn python(id: &str) {
    let files = Sandbox::new().with_sample(&Sample::PYTHON);
    files.write("post/ink.py", "import inkwell\n");
    let package = format!("{}/inkwell.py", python_environment(&files));
    let project = Project::in_sandbox(id, &Sample::PYTHON, files).await;
    is_found_once_installed(&project, "post/ink.py", &package, "ink = 1\n").await;
}

#[tokio::test]
async fn pyright() {
    require!("pyright-langserver", "python3");
    python("pyright").await;
}

#[tokio::test]
async fn ty() {
    require!("ty", "python3");
    python("ty").await;
}

#[tokio::test]
async fn typescript_language_server() {
    require!("typescript-language-server");
    typescript("typescript_language_server").await;
}

#[tokio::test]
async fn typescript7() {
    require!("typescript7");
    typescript("typescript7").await;
}
