//! A host that approves each write, by its exact plan.

use std::time::Duration;

use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use warden_agent_tool::{CallOptions, CancellationToken, Proposal};
use warden_testkit::{Script, Step};

use crate::harness::Host;
use crate::server_edits::{FILES, action, commanding, edit, rename};
use crate::writes::{failed, succeeded};

type Asked = (Proposal, oneshot::Sender<Result<(), String>>);

fn asking() -> (CallOptions, mpsc::Receiver<Asked>) {
    let (sender, asked) = mpsc::channel(1);
    let options = CallOptions::default().approve_with(move |proposal| {
        let (sender, (reply, answer)) = (sender.clone(), oneshot::channel());
        async move {
            sender.send((proposal, reply)).await.expect("a user");
            answer.await.expect("an answer")
        }
    });
    (options, asked)
}

#[tokio::test]
async fn the_plan_that_is_shown_is_written_though_the_server_would_now_give_another() {
    let long = "x".repeat(30_000);
    let first = edit(&[("a.fake", 4, 9, "sum"), ("b.fake", 4, 9, &format!("sum BAD {long}"))]);
    let server = Script::new().once("textDocument/rename", [Step::Reply(first)]).build();
    let (host, (options, mut asked)) = (Host::scripted(&server, FILES).await, asking());
    let user = async {
        let (proposal, reply) = asked.recv().await.unwrap();
        assert_eq!(host.files.read("a.fake"), "def total\n");
        // The user takes longer than the call has.
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(3_600)).await;
        tokio::time::resume();
        reply.send(Ok(())).unwrap();
        proposal
    };
    let call = rename("total", "sum");
    let (result, proposal) = tokio::join!(host.session.call_with("lsp", &call, options), user);
    assert!(succeeded(result).text.contains("b.fake:1:9 error"));
    assert!(proposal.diff.text.contains(&long) && proposal.files.len() == 2);
    for file in proposal.files {
        assert_eq!(std::fs::read(file.path).unwrap(), *file.new);
    }
    assert_eq!(server.received("textDocument/rename").len(), 1);
}

#[tokio::test]
async fn nothing_is_written_after_a_no_a_stop_or_a_change_of_the_files() {
    let server = Script::new().build();
    let (host, call) = (Host::scripted(&server, FILES).await, rename("total", "sum"));
    for why in ["not approved. Keep the name.", "cancelled", "b.fake"] {
        let ((options, mut asked), stop) = (asking(), CancellationToken::new());
        let user = async {
            let (_, reply) = asked.recv().await.unwrap();
            match why {
                "cancelled" => {
                    stop.cancel();
                    return Some(reply);
                }
                // Another write goes through while the question stands.
                "b.fake" => {
                    let options = CallOptions::default();
                    let write = host.session.replace_file("b.fake", b"use total\n", b"", options);
                    write.await.answer.unwrap();
                    reply.send(Ok(())).unwrap();
                }
                _ => reply.send(Err("Keep the name.".to_owned())).unwrap(),
            }
            None
        };
        let call = host.session.call_with("lsp", &call, options.cancel_on(stop.clone()));
        failed(tokio::join!(call, user).0, why);
        assert_eq!(host.files.read("a.fake"), "def total\n");
    }
}

#[tokio::test]
async fn each_edit_of_a_servers_command_needs_its_own_approval() {
    let request = json!({ "edit": edit(&[("b.fake", 0, 0, "2 ")]) });
    let server = commanding([Step::request("workspace/applyEdit", request)]);
    let host = Host::scripted(&server, FILES).await;
    let options = CallOptions::default().approve_with(async |proposal: Proposal| {
        proposal.files[0].path.ends_with("a.fake").then_some(()).ok_or("Not that.".to_owned())
    });
    failed(host.session.call_with("lsp", &action("Tidy"), options).await, "Not that.");
    assert_eq!(host.files.read("a.fake") + &host.files.read("b.fake"), "1 def total\nuse total\n");
}
