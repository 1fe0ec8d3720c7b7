//! clangd indexes a file against the headers of that moment, and not again when they change.

use warden_testkit::{Sample, require};

use super::project::Project;
use crate::patiently;

const SOURCES: [&str; 3] = ["carriers.c", "labels.c", "rates.c"];

/// A warm server that has the function under another name. Both names are of one length, as a
/// change of size would give the new header away.
async fn with_other_name() -> Project {
    let project = Project::new("clangd", &Sample::C).await;
    assert_eq!(Vec::from_iter(project.callers().await), ["carriers", "labels"]);
    for file in SOURCES.iter().chain(&["rates.h"]) {
        project.files.replace(file, "postage", "postfee");
    }
    project.expect(&SOURCES, &[], "renamed").await;
    project
}

fn restore(project: &Project, files: &[&str]) {
    files.iter().for_each(|file| project.files.replace(file, "postfee", "postage"));
}

/// The callers have the name back, and were judged against a header that lacks it.
async fn with_callers_ahead_of_the_header() -> Project {
    let project = with_other_name().await;
    restore(&project, &SOURCES);
    project.expect(&SOURCES, &["carriers.c", "labels.c"], "undeclared").await;
    project
}

#[tokio::test]
async fn callers_that_were_edited_before_their_header_are_found() {
    require!("clangd");
    let project = with_callers_ahead_of_the_header().await;
    restore(&project, &["rates.h"]);
    assert_eq!(Vec::from_iter(project.callers().await), ["carriers", "labels"]);
}

#[tokio::test]
async fn callers_that_were_given_up_while_broken_are_found() {
    require!("clangd");
    let project = with_callers_ahead_of_the_header().await;
    let server = project.server().await;
    project.paths(&SOURCES).iter().for_each(|path| server.close(path));
    restore(&project, &["rates.h"]);
    assert_eq!(Vec::from_iter(project.callers().await), ["carriers", "labels"]);
}

#[tokio::test]
async fn callers_that_were_given_up_before_their_text_was_read_are_found() {
    require!("clangd");
    let project = with_other_name().await;
    let server = project.server().await;
    restore(&project, &["rates.h"]);
    restore(&project, &SOURCES);
    server.sync(patiently()).await.unwrap();
    project.paths(&SOURCES).iter().for_each(|path| server.close(path));
    assert_eq!(Vec::from_iter(project.callers().await), ["carriers", "labels"]);
}
