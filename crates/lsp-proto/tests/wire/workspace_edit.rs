//! Decoding a `WorkspaceEdit`.

use serde_json::{Value, json};
use warden_lsp_proto::{DecodeError, IfExists, Operation, Range, TextEdit, WorkspaceEdit};

pub(crate) fn every_operation() -> Value {
    json!({"documentChanges": [
        {"textDocument": {"uri": "file:///a", "version": 4},
         "edits": [{"range": Range::default(), "newText": "x", "annotationId": "note"}]},
        {"kind": "create", "uri": "file:///b", "options": {"ignoreIfExists": true}},
        {"kind": "rename", "oldUri": "file:///b", "newUri": "file:///c",
         "options": {"ignoreIfExists": true, "overwrite": true}},
        {"kind": "delete", "uri": "file:///d", "options": {"recursive": true}},
    ]})
}

#[test]
fn document_changes_win_and_keep_their_order() {
    let mut json = every_operation();
    json["changes"] = json!({"file:///ignored": []});
    let edits = vec![TextEdit { range: Range::default(), new_text: "x".into() }];
    let expected = [
        Operation::Edit { path: "/a".into(), version: Some(4), edits },
        Operation::Create { path: "/b".into(), if_exists: IfExists::Skip },
        Operation::Rename { from: "/b".into(), to: "/c".into(), if_exists: IfExists::Overwrite },
        Operation::Delete { path: "/d".into(), recursive: true, ignore_if_missing: false },
    ];
    assert_eq!(WorkspaceEdit::from_json(&json).unwrap().operations, expected);
}

#[test]
fn nothing_is_an_empty_edit() {
    for json in [json!(null), json!({}), json!({"changes": {}, "documentChanges": null})] {
        assert_eq!(WorkspaceEdit::from_json(&json), Ok(WorkspaceEdit::default()));
    }
}

#[test]
fn what_cannot_be_applied_is_refused() {
    let decode = |uri: &str, edit| WorkspaceEdit::from_json(&json!({"changes": {uri: [edit]}}));
    let range = Range::default();
    for snippet in [
        json!({"range": range, "newText": "$1", "insertTextFormat": 2}),
        json!({"range": range, "snippet": {"kind": "snippet", "value": "$1"}}),
    ] {
        assert_eq!(decode("file:///a", snippet), Err(DecodeError::Snippet("/a".into())));
    }
    assert_eq!(decode("untitled:1", json!({})), Err(DecodeError::NotAFile("untitled:1".into())));
    for broken in [json!({"range": range}), json!({"range": {"start": -1}, "newText": ""})] {
        assert!(matches!(decode("file:///a", broken), Err(DecodeError::Malformed(_))));
    }
    for json in [json!([]), json!({"changes": []}), json!({"documentChanges": [{"kind": "copy"}]})]
    {
        assert!(
            matches!(WorkspaceEdit::from_json(&json), Err(DecodeError::Malformed(_))),
            "{json}"
        );
    }
}
