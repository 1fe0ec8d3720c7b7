//! What CommonJS does in its own way.

use super::read;
use crate::relocate::file::{File, Kind};
use crate::relocate::text::Change;
use crate::word::occurrences;

pub(super) const TABLE: &str = "module.exports = {";

/// What a CommonJS module's code can count on, and would not find in another.
pub(super) fn objection(from: &File, to: &File, names: &[&str]) -> Option<&'static str> {
    let moved =
        || from.items.iter().filter(|it| names.contains(&&*it.name) && it.kind != Kind::Companion);
    let code = String::from_iter(
        moved()
            .filter(|it| !it.has_methods && !it.name.starts_with(char::is_uppercase))
            .map(|it| &from.text[it.span.clone()]),
    );
    let has = |text: &str, owner: &str, name: &str| {
        occurrences(text, name).filter(|&at| text[..at].ends_with(owner)).count()
    };
    let mut offered = from.imports.iter().filter(|it| it.offers).map(|it| &it.local);
    let is_strict = |it: &File| it.text[..it.head].contains("use strict");
    let mut assigned = moved().filter(|it| {
        from.text[it.span.clone()].lines().any(|line| read::exported(line) == Some(&it.name))
    });
    if offered.any(|name| has(&code, "this.", name) > 0) {
        Some("it reaches its module as `this`")
    } else if is_strict(from) != is_strict(to) {
        Some("only one of the two files is in strict mode")
    } else if assigned
        .any(|it| has(&from.text, "exports.", &it.name) > 1 || to.text.contains("module.exports ="))
    {
        Some("it is a property of `exports`, which its file reads or the other replaces")
    } else {
        None
    }
}

/// The changes with which a CommonJS module offers more names.
pub(super) fn offers(file: &File, names: &[&str], has_semicolons: bool) -> Vec<Change> {
    let (text, end) = (&file.text, if has_semicolons { ";" } else { "" });
    let table =
        text.match_indices(TABLE).map(|it| it.0).find(|&at| at == 0 || text[..at].ends_with('\n'));
    let Some(at) = table.map(|it| it + TABLE.len()) else {
        let code = match text.contains("exports") {
            true => names.iter().map(|it| format!("module.exports.{it} = {it}{end}\n")).collect(),
            false => format!("\n{TABLE} {} }}{end}\n", names.join(", ")),
        };
        let line_end = if text.ends_with('\n') { "" } else { "\n" };
        return vec![(text.len()..text.len(), format!("{line_end}{code}"))];
    };
    let blanks = &text[at..text.len() - text[at..].trim_start().len()];
    vec![match text[at + blanks.len()..].starts_with('}') {
        true => (at..at + blanks.len(), format!(" {} ", names.join(", "))),
        false => (at..at, names.iter().map(|it| format!("{blanks}{it},")).collect()),
    }]
}

/// `None` for a text with no sign of either kind of module.
pub(super) fn is_common_js(text: &str) -> Option<bool> {
    let starts = ["import ", "import{", "export ", "export{"];
    let is_module = text.lines().any(|line| starts.iter().any(|it| line.starts_with(it)));
    (is_module || ["require(", "module.exports", "exports."].iter().any(|it| text.contains(it)))
        .then_some(!is_module)
}
