//! What must hold on every server.

use std::fs;

use warden_lsp_proto::Certainty;

use super::project::Project;
use crate::patiently;

const ROUNDS: usize = 5;

pub(super) async fn references_are_whole_from_the_start_and_follow_the_disk(project: &Project) {
    let (files, labels) = (&project.files, project.sample.spot("call_after_emoji").file);
    let expect = async |callers: &[&str], step: &str| {
        assert_eq!(Vec::from_iter(project.callers().await), callers, "{step}");
    };
    expect(&["carriers", "labels"], "cold").await;
    let (text, stamps) = (files.read(labels), labels.replace("labels", "stamps"));
    let rename_module = |old, new| {
        if project.sample.name == "rust" {
            files.replace("src/lib.rs", old, new);
        }
    };
    for _ in 0..2 {
        files.write(&stamps, &text);
        rename_module("mod labels;", "mod labels; pub mod stamps;");
        expect(&["carriers", "labels", "stamps"], "created").await;

        fs::remove_file(files.path(labels)).unwrap();
        rename_module("mod labels; pub ", "");
        expect(&["carriers", "stamps"], "deleted").await;

        fs::rename(files.path(&stamps), files.path(labels)).unwrap();
        rename_module("mod stamps;", "mod labels;");
        expect(&["carriers", "labels"], "moved").await;
    }
}

pub(super) async fn verdicts_follow_every_edit(project: &Project) {
    let (sample, files, all) = (project.sample, &project.files, project.sources());
    project.expect(&all, &[], "cold").await;
    for _ in 0..ROUNDS {
        for edit in sample.edits() {
            files.apply(&edit);
            project.expect(&all, edit.breaks, "edited").await;
            files.revert(&edit);
            project.expect(&all, &[], "undone").await;
        }
        let edit = sample.local;
        files.apply(&edit);
        project.expect(edit.breaks, edit.breaks, "edited alone").await;
        files.revert(&edit);
        project.expect(edit.breaks, &[], "undone alone").await;
        project.expect(edit.breaks, &[], "unchanged").await;

        // Same size, same second, and a declaration together with one of its uses.
        let (field, user) = (sample.spot("field"), sample.spot("transitive").file);
        let (old, new) = (field.name, &field.name.replace("one", "ona"));
        files.replace(field.file, old, new);
        project.expect(&[user], &[user], "declaration renamed").await;
        files.replace(user, old, new);
        project.expect(&[user], &[], "use renamed").await;
        files.replace(user, new, old);
        files.replace(field.file, new, old);
        project.expect(&[user], &[], "both renamed").await;
    }
}

pub(super) async fn dependents_see_files_that_were_never_opened(project: &Project) {
    let (sample, files) = (project.sample, &project.files);
    let (caller, user) = (sample.spot("call").file, sample.spot("transitive").file);
    project.expect(&[caller], &[], "cold").await;
    // The compiler stops at a missing module.
    let notices = if sample.name == "rust" { "src/lib.rs" } else { caller };
    let (rates, away) = (files.path(sample.signature.file), files.home().join("away"));
    for _ in 0..3 {
        fs::rename(&rates, &away).unwrap();
        project.expect(&[notices], &[notices], "moved away").await;
        fs::rename(&away, &rates).unwrap();
        project.expect(&[notices, caller], &[], "moved back").await;

        files.apply(&sample.transitive);
        project.expect(&[user], &[user], "opened after the edit").await;
        project.server().await.close(&files.path(user));
        files.revert(&sample.transitive);
        project.expect(&[user], &[], "opened after the undo").await;
        project.server().await.close(&files.path(user));
    }
}

pub(super) async fn other_text_is_judged_and_then_forgotten(project: &Project) {
    let files = &project.files;
    for edit in [project.sample.signature, project.sample.transitive].repeat(ROUNDS) {
        let old = [(files.path(edit.file), files.read(edit.file).into())];
        files.apply(&edit);
        project.expect(edit.breaks, edit.breaks, "edited").await;
        let (server, paths) = (project.server().await, project.paths(edit.breaks));
        let before = server.diagnose_with_text(&old, &paths, patiently()).await.unwrap();
        if server.launch().behaviour.finality.reads_disk() {
            assert_eq!(before.certainty, Certainty::Incomplete);
        } else {
            project.assert_verdict(&before, edit.breaks, &[], "with the old text");
        }
        project.expect(edit.breaks, edit.breaks, "with the real text again").await;
        files.revert(&edit);
    }
}
