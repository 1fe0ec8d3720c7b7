//! Verdicts from servers that nothing is known about.

use std::task::Poll;

use serde_json::json;
use warden_lsp_proto::Certainty::{self, Final, Incomplete, Settled};
use warden_testkit::{Decoy, Pull, Push, Script, Step};

use crate::patiently;
use crate::rig::{Rig, shortly};

const PULL: &str = "textDocument/diagnostic";

async fn follows_the_text(script: Script, certainty: Certainty) {
    let rig = Rig::new(script).await;
    let (_lease, server) = rig.start().await;
    for (file, text, errors) in [
        ("a.fake", "BAD\n", 1),
        ("a.fake", "use tax\n", 1),
        ("b.fake", "def tax\n", 0),
        ("b.fake", "def fee\n", 1),
        ("a.fake", "use fee\n", 0),
    ] {
        rig.files.write(file, text);
        assert_eq!(rig.verdict(&server, patiently()).await, (errors, certainty), "{text}");
    }
}

fn pushing(push: Push) -> Script {
    Script::new().push(push)
}

#[tokio::test]
async fn a_push_with_our_version_is_final() {
    follows_the_text(Script::new(), Final).await;
    follows_the_text(pushing(Push { respell_uri: true, ..Push::default() }), Final).await;
}

#[tokio::test]
async fn an_earlier_push_is_no_answer() {
    for decoy in [Decoy::OldVersion, Decoy::Empty] {
        let push = Push { decoy: Some(decoy), delay_ms: 20, ..Push::default() };
        follows_the_text(pushing(push), Final).await;
    }
}

#[tokio::test]
async fn a_push_without_a_version_only_settles() {
    let push = Push { unversioned: true, decoy: Some(Decoy::Empty), ..Push::default() };
    follows_the_text(pushing(push), Settled).await;
}

#[tokio::test]
async fn a_document_that_the_server_passes_over_is_sent_again() {
    let clean = json!({"uri": "$URI", "version": "$VERSION", "diagnostics": []});
    let push = || [Step::notify("textDocument/publishDiagnostics", clean.clone())];
    let script = Script::silent().when("textDocument/didOpen", "b.fake", push());
    let rig = Rig::new(script.on("textDocument/didChange", push())).await;
    let files = ["a.fake", "b.fake"].map(|name| rig.files.write(name, "def tax\n"));
    let (_lease, server) = rig.start().await;
    assert_eq!(server.diagnose(&files, patiently()).await.unwrap().certainty, Final);
}

#[tokio::test]
async fn a_pull_is_final_however_it_was_offered() {
    follows_the_text(Script::silent().pull(Pull::Static), Final).await;
    follows_the_text(Script::silent().pull(Pull::Dynamic), Final).await;
}

#[tokio::test]
async fn silence_is_incomplete() {
    let pulling = |step| Script::silent().pull(Pull::Static).on(PULL, [step]);
    let (null, error) = (Step::Reply(json!(null)), Step::error(-32603, "no"));
    for script in [Script::silent(), pulling(Step::Hang), pulling(null), pulling(error)] {
        let rig = Rig::new(script).await;
        let (_lease, server) = rig.start().await;
        assert_eq!(rig.verdict(&server, shortly()).await, (0, Incomplete));
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_spoils_only_its_own_verdict() {
    let rig = Rig::new(Script::new()).await;
    let (_lease, server) = rig.start().await;
    let paths = [rig.files.path("none.fake"), rig.file()];
    let judgement = server.diagnose(&paths, patiently()).await.unwrap();
    assert_eq!((judgement.certainty, judgement.failures.len()), (Incomplete, 1));
    assert_eq!(judgement.files[&rig.file()].certainty, Final);
}

#[tokio::test]
async fn subscribers_hear_of_a_write_that_nobody_asked_about() {
    let rig = Rig::new(Script::new()).await;
    let (_lease, server) = rig.start().await;
    rig.verdict(&server, patiently()).await;
    let mut published = rig.manager.subscribe();
    rig.files.write("a.fake", "BAD\n");
    let heard = async { while published.recv().await.unwrap().diagnostics.is_empty() {} };
    tokio::time::timeout_at(patiently(), heard).await.unwrap();
    assert_eq!(server.reported()[0].0, rig.file());
}

#[tokio::test]
async fn other_text_is_taken_back_wherever_its_future_is_dropped() {
    for script in [Script::new(), Script::silent().pull(Pull::Static)] {
        let rig = Rig::new(script).await;
        let (_lease, server) = rig.start().await;
        let texts =
            [(rig.file(), "use tax\nBAD\n".into()), (rig.files.path("b.fake"), "def tax".into())];
        let paths = [rig.file()];
        let other = server.diagnose_with_text(&texts, &paths, patiently()).await.unwrap();
        assert_eq!((other.files[&rig.file()].diagnostics.len(), other.certainty), (1, Final));
        for mut polls in 0..8 {
            let mut asking = Box::pin(server.diagnose_with_text(&texts, &paths, patiently()));
            std::future::poll_fn(|context| {
                polls -= 1;
                let done = asking.as_mut().poll(context).is_ready();
                if done || polls < 0 { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
            drop(asking);
            assert_eq!(rig.verdict(&server, patiently()).await, (0, Final));
        }
    }
}

#[tokio::test]
async fn a_pull_that_says_unchanged_confirms_the_last_push_or_the_lack_of_one() {
    for (script, errors) in [(Script::new(), 1), (Script::silent(), 0)] {
        let mut rig = Rig::new(script.reply(PULL, json!({ "kind": "unchanged" }))).await;
        rig.launch.behaviour.finality = warden_catalog::Finality::PromptedPush;
        rig.files.write("a.fake", "BAD\n");
        let (_lease, server) = rig.start().await;
        let _open = server.open(&rig.file(), patiently()).await.unwrap();
        crate::rig::eventually("its push", || server.reported().len() == errors).await;
        assert_eq!(rig.verdict(&server, patiently()).await, (errors, Final));
    }
}

#[tokio::test]
async fn a_server_whose_sync_kind_is_a_bare_number_is_told_of_saves() {
    let rig = Rig::new(Script::new().capability("textDocumentSync", json!(1))).await;
    let (_lease, server) = rig.start().await;
    rig.verdict(&server, patiently()).await;
    assert_eq!(rig.received(&server, "textDocument/didSave").await.len(), 1);
}

#[tokio::test]
async fn a_list_that_is_pushed_only_when_it_changes_stands_once_the_server_has_answered() {
    let verdict = async |script: Script, deadline: fn() -> tokio::time::Instant| {
        let mut rig = Rig::new(script).await;
        rig.launch.behaviour.finality = warden_catalog::Finality::ChangedPush;
        rig.launch.behaviour.settle_ms = 10;
        rig.files.write("a.fake", "BAD\n");
        let (_lease, server) = rig.start().await;
        rig.verdict(&server, deadline()).await
    };
    assert_eq!(verdict(Script::new(), patiently).await, (1, Settled));
    assert_eq!(verdict(Script::silent(), patiently).await, (0, Settled));
    let mute = Script::silent().on("textDocument/documentSymbol", [Step::Hang]);
    assert_eq!(verdict(mute, shortly).await, (0, Incomplete));
}
