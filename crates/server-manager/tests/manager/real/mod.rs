//! The same stories on every real server, each with no pause between a write and a question.

mod broken;
mod components;
mod environments;
mod headers;
mod inputs;
mod installs;
mod project;
mod units;

mod stories;

macro_rules! servers {
    ($($id:ident: $sample:ident, $($tool:literal),+;)+) => {$(
        mod $id {
            servers!(@stories $id, $sample, [$($tool),+],
                references_are_whole_from_the_start_and_follow_the_disk
                verdicts_follow_every_edit
                dependents_see_files_that_were_never_opened
                other_text_is_judged_and_then_forgotten
            );
        }
    )+};
    (@stories $id:ident, $sample:ident, $tools:tt, $($story:ident)+) => {$(
        #[tokio::test]
        async fn $story() {
            if $tools.iter().all(|name| warden_testkit::tool(name).is_some()) {
                let sample = &warden_testkit::Sample::$sample;
                let project = super::project::Project::new(stringify!($id), sample).await;
                super::stories::$story(&project).await;
                project.manager.shutdown().await;
            }
        }
    )+};
}

servers! {
    pyright: PYTHON, "pyright-langserver";
    ty: PYTHON, "ty";
    typescript_language_server: TYPESCRIPT, "typescript-language-server";
    typescript7: TYPESCRIPT, "typescript7";
    rust_analyzer: RUST, "rust-analyzer";
    gopls: GO, "gopls", "go";
    clangd: C, "clangd";
}
