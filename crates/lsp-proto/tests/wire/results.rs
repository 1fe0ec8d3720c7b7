//! Each shape that a result may take.

use serde_json::json;
use warden_lsp_proto::{
    CodeAction, Diagnostic, Location, Position, Range, Severity, Symbol, hover_text,
};

fn line(number: u32) -> Range {
    Range::new(Position::new(number, 0), Position::new(number, 1))
}

#[test]
fn locations_are_one_many_links_or_null() {
    let ranges = |json| Location::list_from_json(&json).iter().map(|l| l.range).collect::<Vec<_>>();
    let plain = json!({"uri": "jdt://a", "range": line(1)});
    let link = json!({"targetUri": "u", "targetRange": line(2), "targetSelectionRange": line(3)});
    assert_eq!(ranges(json!(null)), []);
    assert_eq!(ranges(json!([plain, 7, link])), [line(1), line(3)]);
    assert_eq!(ranges(plain), [line(1)]);
}

#[test]
fn symbols_are_nested_or_flat() {
    let member = json!({"name": "m", "kind": 6, "range": line(2), "selectionRange": line(3)});
    let symbols = Symbol::list_from_json(&json!([
        {"name": "C", "kind": 5, "range": line(1), "children": [member]},
        {"name": "f", "kind": 99, "containerName": "p", "location": {"uri": "u", "range": line(4)}},
        {"name": "lazy", "kind": 0, "location": {"uri": "v"}},
    ]));
    let brief = |s: &Symbol| {
        format!("{} {:?} {} {:?} {}", s.kind, s.containers, s.name, s.uri, s.selection.start.line)
    };
    let expected = [
        "class [] C None 1",
        r#"method ["C"] m None 3"#,
        r#"symbol ["p"] f Some("u") 4"#,
        r#"symbol [] lazy Some("v") 0"#,
    ];
    assert_eq!(symbols.iter().map(brief).collect::<Vec<_>>(), expected);
}

#[test]
fn a_code_action_may_be_a_bare_command() {
    let bare = json!({"title": "Run", "command": "run"});
    let full = json!({"title": "Fix", "isPreferred": true, "edit": {}, "command": bare,
        "disabled": {"reason": "no"}});
    let [first, second] = &CodeAction::list_from_json(&json!([bare, full, {}]))[..] else {
        panic!()
    };
    assert_eq!((&first.command, &first.resolvable), (&Some(bare), &None));
    assert_eq!((&second.command, &second.resolvable), (&first.command, &Some(full)));
    assert!(second.preferred && second.edit.is_some() && second.disabled.as_deref() == Some("no"));
}

#[test]
fn hover_is_a_string_marked_strings_or_markup() {
    let text = |contents| hover_text(&json!({"contents": contents}));
    assert_eq!(text(json!(" a ")), "a");
    assert_eq!(text(json!({"kind": "markdown", "value": "b"})), "b");
    assert_eq!(text(json!([{"language": "c", "value": "int"}, "", "d"])), "```c\nint\n```\n\nd");
    assert_eq!(hover_text(&json!(null)), "");
}

#[test]
fn a_diagnostic_is_kept_as_it_came_and_is_an_error_by_default() {
    let raw = json!({"range": line(2), "severity": 2, "code": 17, "message": "m", "data": [1]});
    let found = Diagnostic::from_json(raw.clone());
    assert_eq!((found.severity, found.code.as_deref()), (Severity::Warning, Some("17")));
    assert_eq!((found.range, found.raw), (line(2), raw));
    let damaged = Diagnostic::from_json(json!({"range": 3, "message": {"value": "m"}}));
    assert_eq!((damaged.severity, &*damaged.message), (Severity::Error, "m"));
}
