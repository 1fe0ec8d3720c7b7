//! A host's own judge, heard through a whole turn.

use std::sync::Arc;
use std::time::Duration;

use warden_agent_tool::{
    BoxFuture, CallOptions, Certainty, Gap, Judge, Opinion, Problem, Question, Session,
    SessionOptions, Severity, Step, TurnEnd,
};
use warden_testkit::Script;

use crate::harness::Host;

/// Finds each `include NAME` whose file is missing, and misbehaves where a file tells it to.
struct Includes;

impl Judge for Includes {
    fn key(&self) -> u64 {
        1
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        Box::pin(async move {
            let mut opinion = Opinion::default();
            for due in question.due {
                let text = question.text(&due.path).unwrap_or_default();
                match &*text {
                    "hang" => std::future::pending().await,
                    "panic" => panic!("as the file says"),
                    "skip" => continue,
                    _ => {}
                }
                let missing = (1..).zip(text.lines()).filter_map(|(line, text)| {
                    let name = text.strip_prefix("include ")?;
                    let problem = Problem::new("", line, 1, Severity::Error, format!("no\n{name}"));
                    question.text(&due.path.with_file_name(name)).is_none().then_some(problem)
                });
                opinion.add(&due.path, missing);
            }
            opinion
        })
    }
}

async fn judged(host: &Host, options: SessionOptions) -> Session {
    let options = options.judge("includes", &[".RULES", "fake"], Arc::new(Includes));
    host.warden.open(options).await.expect("a session")
}

#[tokio::test]
async fn it_blames_only_new_errors_and_holds_the_turn_for_them() {
    let server = Script::new().build();
    let files = [("a.rules", "include old\ninclude b.rules\n"), ("b.rules", ""), ("c.rules", "")];
    let host = Host::scripted(&server, &files).await;
    let session = judged(&host, SessionOptions::new("own", host.files.root())).await;
    let turn = session.turn();
    assert_eq!(turn.begin().await, None);
    let harmless = async { host.files.replace("a.rules", "include old", "\ninclude old") };
    assert_eq!(turn.run(&Step::edit(["a.rules"]), harmless).await.1, None);
    assert_eq!(turn.end().await, TurnEnd::Clean);

    turn.begin().await;
    let delete = async { std::fs::remove_file(host.files.path("b.rules")).unwrap() };
    turn.run(&Step::command(), delete).await;
    let TurnEnd::Held(text) = turn.end().await else { panic!("not held") };
    assert!(text.contains("a.rules:3") && text.contains("no | b.rules"), "{text}");
    assert!(!text.contains("old"), "{text}");
    turn.run(&Step::edit(["b.rules"]), async { host.files.write("b.rules", "") }).await;
    assert_eq!(turn.end().await, TurnEnd::Clean);
}

#[tokio::test]
async fn it_adds_to_the_server_and_never_takes_its_place() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[("a.fake", "")]).await;
    let session = judged(&host, SessionOptions::new("own", host.files.root())).await;
    host.files.write("a.fake", "BAD\ninclude gone\n");
    let verdict = session.after_edit(&["a.fake"]).await.verdict;
    let mut lines = Vec::from_iter(verdict.introduced.iter().map(|it| it.line));
    lines.sort_unstable();
    assert_eq!((lines, verdict.certainty), (vec![1, 2], Certainty::Final));
}

#[tokio::test]
async fn one_that_hangs_panics_or_skips_a_file_gives_a_gap_and_no_clean() {
    let server = Script::new().build();
    let host = Host::scripted(&server, &[("a.fake", ""), ("a.rules", "")]).await;
    for (fault, file) in [("hang", "a.rules"), ("panic", "a.fake"), ("skip", "a.fake")] {
        let session = judged(&host, SessionOptions::new(fault, host.files.root())).await;
        host.files.write(file, fault);
        let limit = Duration::from_secs(if fault == "hang" { 2 } else { 240 });
        let report = session.after_edit_with(&[file], CallOptions::default().timeout(limit)).await;
        let is_own = |it: &Gap| matches!(it, Gap::Unfinished { judge, .. } if judge == "includes");
        assert!(report.verdict.causes.iter().any(is_own), "{report:?}");
        assert!(report.text.is_some_and(|it| it.contains("includes did not finish")));
        let end = session.turn().with(CallOptions::default().timeout(limit)).end().await;
        assert!(matches!(end, TurnEnd::Unconfirmed(_)), "{fault}: {end:?}");
    }
}
