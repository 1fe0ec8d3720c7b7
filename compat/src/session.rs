//! One conversation with a scripted server, and the fields that each result had when released.

use serde_json::{Value, json};
use warden_agent_tool::{Certainty, Error, Folders, Outcome, Session, ToolResult, Warden};
use warden_testkit::{Pull, Sandbox, Script};

pub(crate) async fn run() -> Result<(), Error> {
    let server = Script::silent().pull(Pull::Static).build();
    let project = Sandbox::new().with_server(&server);
    project.write("a.fake", "def total\n");
    project.write("b.fake", "use total\n");
    let warden = Warden::builder().folders(Folders::under(project.home())).start().await?;
    let session = warden.session("compat", project.root()).await?;

    navigate(&session).await;
    rename_and_rewind(&session, &project).await;
    break_a_user(&session, &project).await;

    let refused = session.call("lsp", &json!({"action": "no such action"})).await;
    assert_eq!((refused.success, refused.outcome()), (false, Outcome::Unsure));
    warden.shutdown().await;
    Ok(())
}

async fn navigate(session: &Session) {
    let at = |action| json!({"action": action, "file": "b.fake", "line": 1, "symbol": "total"});
    let place = |path| json!({"path": path, "line": 1, "column": 5});
    let definition = json!({"locations": [place("a.fake")], "total": 1, "complete": true});
    expect(session, at("definition"), definition).await;
    let references = json!({"locations": [place("a.fake"), place("b.fake")], "total": 2});
    expect(session, at("references"), references).await;
    let clean = json!({"diagnostics": [], "errors": 0, "certainty": "final"});
    expect(session, json!({"action": "diagnostics", "file": "b.fake"}), clean).await;
}

async fn rename_and_rewind(session: &Session, project: &Sandbox) {
    let rename = json!({
        "action": "rename", "file": "a.fake", "line": 1, "symbol": "total", "new_name": "sum",
        "apply": true,
    });
    let both = json!(["a.fake", "b.fake"]);
    let receipt = json!({
        "changed_files": both, "changed_total": 2, "affected_paths": both, "affected_total": 2,
        "verdict": {"introduced_total": 0, "certainty": "final"},
    });
    let renamed = expect(session, rename, receipt).await;
    assert_eq!(project.read("b.fake"), "use sum\n");

    let checkpoint = &renamed.details["checkpoint_ids"][0];
    let rewind = json!({"action": "rewind", "query": checkpoint, "apply": true});
    expect(session, rewind, json!({"changed_files": both})).await;
    assert_eq!(project.read("b.fake"), "use total\n");
}

async fn break_a_user(session: &Session, project: &Sandbox) {
    let check = json!({"action": "check"});
    expect(session, check.clone(), json!({"introduced_total": 0})).await;
    project.write("a.fake", "def sum\n");
    let verdict = json!({
        "introduced": [{"path": "b.fake", "line": 1, "column": 5, "severity": "error"}],
        "introduced_total": 1, "unattributed": [], "unattributed_total": 0,
        "preexisting": 0, "resolved": 0, "standing": 0, "certainty": "final",
        "scope": {"changed": 1, "left": 0, "other_changes": 0, "judges": ["scripted"]},
    });
    assert_eq!(expect(session, check, verdict).await.outcome(), Outcome::ErrorsFound);

    session.before_edit(&["a.fake"]).await;
    project.write("a.fake", "def total\n");
    let mended = session.after_edit(&["a.fake"]).await.verdict;
    assert_eq!((mended.is_clean(), mended.certainty, mended.resolved), (true, Certainty::Final, 1));
}

/// Makes a call that must succeed with at least these details.
async fn expect(session: &Session, mut arguments: Value, details: Value) -> ToolResult {
    arguments["timeout"] = json!(120);
    let result = session.call("lsp", &arguments).await;
    assert!(
        result.success && includes(&result.details, &details),
        "{arguments} should give {details}, and gave {}: {}",
        result.details,
        result.text
    );
    result
}

/// Equality, but that objects may have gained fields.
fn includes(actual: &Value, released: &Value) -> bool {
    match (actual, released) {
        (Value::Object(actual), Value::Object(released)) => {
            released.iter().all(|(key, old)| actual.get(key).is_some_and(|new| includes(new, old)))
        }
        (Value::Array(actual), Value::Array(released)) => {
            actual.len() == released.len()
                && actual.iter().zip(released).all(|(new, old)| includes(new, old))
        }
        _ => actual == released,
    }
}
