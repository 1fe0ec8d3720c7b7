//! The names in an Angular template.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::word::{is_word_character, occurrences};

/// How many variables are followed that are taken from each other.
const MAX_VARIABLES: usize = 8;

/// Each group is an expression. A comment matches too, so that what it holds does not.
static EXPRESSIONS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"<!--.*?-->",
        r"\{\{(.*?)\}\}",
        r#"\s(?:[\[(*]|bind-|on-|bindon-)[^\s=<>"']+\s*=\s*(?:"([^"]*)"|'([^']*)')"#,
        r"@(?:if|else\s+if|for|switch|case|defer)\s*\((.*?)\)\s*\{",
        r"@let\s+[\w$]+\s*=([^;]*);",
        r"\{\s*([\w$.()]+)\s*,\s*(?:plural|select)",
    ];
    Regex::new(&format!("(?s){}", forms.join("|"))).ok()
});

/// How an expression uses a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    /// As a member of the component.
    Own,
    /// As that, or as one of the template's variables.
    OwnOrLocal,
    /// As a member of some other value.
    Member,
}

/// The expressions in the part of a text that is a template.
pub(super) fn expressions(text: &str, template: Range<usize>) -> Vec<Range<usize>> {
    let found = EXPRESSIONS.iter().flat_map(|it| it.captures_iter(&text[template.clone()]));
    let groups = found.filter_map(|it| it.iter().skip(1).flatten().next());
    groups.map(|it| template.start + it.start()..template.start + it.end()).collect()
}

/// Where a template declares a variable of this name.
fn declarations<'a>(
    text: &'a str,
    markup: &'a Range<usize>,
    expressions: &'a [Range<usize>],
    name: &'a str,
) -> impl Iterator<Item = usize> {
    occurrences(text, name).filter(move |&at| {
        let (before, after) = (&text[..at], text[at + name.len()..].trim_start());
        let is_reference =
            before.strip_suffix('#').is_some_and(|it| it.ends_with(char::is_whitespace));
        let in_markup =
            is_reference || ["ref-", "let-", "@let "].iter().any(|it| before.ends_with(it));
        let in_code = ["let ", " as "].iter().any(|it| before.ends_with(it))
            || ["of ", "= $"].iter().any(|it| after.starts_with(it));
        (in_markup && markup.contains(&at))
            || (in_code && expressions.iter().any(|it| it.contains(&at)))
    })
}

/// The chain of members and calls that ends at a byte, as the component's own code would write it.
/// A variable of the template stands for what it is taken from. `None` where that is not plain.
pub(super) fn in_class(
    text: &str,
    markup: &Range<usize>,
    expressions: &[Range<usize>],
    end: usize,
    depth: usize,
) -> Option<String> {
    let span = expressions.iter().find(|it| it.start < end && end <= it.end)?;
    let mut open = 0;
    let lead = text[span.start..end].trim_end_matches(|it| {
        open += i32::from(matches!(it, ')' | ']')) - i32::from(matches!(it, '(' | '['));
        open > 0 || (open == 0 && (is_word_character(it) || ".?!([".contains(it)))
    });
    let chain = text[span.start + lead.len()..end].trim_start_matches('!');
    let root = chain.split(|it| !is_word_character(it)).next().filter(|it| !it.is_empty())?;
    (depth < MAX_VARIABLES && !lead.trim_end().ends_with('.')).then_some(())?;
    let value_of = |at: usize| {
        let own = expressions.iter().find(|it| it.end > at)?;
        let (before, after) = (text.get(own.start..at), &text[at + root.len()..own.end]);
        let value = |end| in_class(text, markup, expressions, end, depth + 1);
        if let Some(code) = before.and_then(|it| it.strip_suffix(" as ")) {
            let code = code.trim_end_matches([';', ' ']);
            return value(own.start + code.len()).filter(|_| !code.contains(' '));
        }
        let list = after.trim_start().strip_prefix("of ")?;
        let code = list.split(';').next()?.trim_end();
        let list =
            value(own.end - list.len() + code.len()).filter(|_| !code.trim().contains(' '))?;
        Some(format!("{list}![0]"))
    };
    let mut values = declarations(text, markup, expressions, root).map(value_of);
    let receiver = match values.next() {
        Some(first) => first.filter(|first| values.all(|it| it.as_ref() == Some(first)))?,
        None if root == "this" => root.to_owned(),
        None => format!("this.{root}"),
    };
    Some(receiver + &chain[root.len()..])
}

/// Where some expressions of a text use a name, and how.
pub(super) fn readings(
    text: &str,
    markup: &Range<usize>,
    expressions: &[Range<usize>],
    name: &str,
) -> Vec<(usize, Reading)> {
    let has_local = declarations(text, markup, expressions, name).next().is_some();
    let mut found = Vec::new();
    for span in expressions {
        let code = &text[span.clone()];
        for at in occurrences(code, name).filter(|at| !is_in_string(&code[..*at])) {
            let (before, after) = (code[..at].trim_end(), code[at + name.len()..].trim_start());
            let starts_entry = before.ends_with(['{', ',', ';']);
            let is_pipe = before.ends_with('|') && !before.ends_with("||");
            // A loop's own values, as in `let i = index` and `index as i`.
            let is_context = before
                .rsplit_once("let ")
                .is_some_and(|it| it.1.ends_with('=') && !it.1.contains(';'))
                || (before.ends_with(';') && after.starts_with("as "));
            let is_shorthand = starts_entry
                && !before.ends_with("${")
                && after.starts_with([',', '}'])
                && before.rfind('{') > before.rfind(['(', '[', '}']);
            let reading = match () {
                () if before.ends_with('$')
                    || is_pipe
                    || is_context
                    || (starts_entry && after.starts_with(':')) =>
                {
                    continue;
                }
                () if before.ends_with("this.") => Reading::Own,
                () if before.ends_with('.') && !before.ends_with("...") => Reading::Member,
                () if has_local || is_shorthand => Reading::OwnOrLocal,
                () => Reading::Own,
            };
            found.push((span.start + at, reading));
        }
    }
    found
}

/// Whether the end of some code is in a string, and not in a `${…}` of that.
fn is_in_string(code: &str) -> bool {
    let (mut open, mut characters) = (Vec::new(), code.chars().peekable());
    while let Some(character) = characters.next() {
        match (open.last().copied(), character) {
            (Some('\'' | '"' | '`'), '\\') => _ = characters.next(),
            (Some('`'), '$') => open.extend(characters.next_if_eq(&'{').map(|_| '}')),
            (Some(end), _) if end == character => _ = open.pop(),
            (None | Some('}'), '\'' | '"' | '`') => open.push(character),
            _ => {}
        }
    }
    open.last().is_some_and(|it| *it != '}')
}

/// Where a template has an attribute of this name, bound or not, each with its element's name.
pub(super) fn attributes<'t>(
    text: &'t str,
    template: Range<usize>,
    name: &'t str,
) -> Vec<(usize, &'t str)> {
    let code = &text[template.clone()];
    let element = |at: usize| {
        let (before, after) =
            (code[..at].trim_end_matches(['[', '(', '*']), &code[at + name.len()..]);
        let after = after.trim_start_matches([']', ')']);
        let is_whole = before.ends_with(char::is_whitespace)
            && after.starts_with(['=', '>', '/', ' ', '\r', '\n']);
        let mut openings = before.rmatch_indices('<').map(|(at, _)| &before[at + 1..]);
        let tag = openings.find(|it| it.starts_with(char::is_alphabetic))?;
        let is_open = !is_in_string(tag) && !tag.split('"').step_by(2).any(|it| it.contains('>'));
        tag.split_whitespace().next().filter(|_| is_whole && is_open)
    };
    occurrences(code, name).filter_map(|at| Some((template.start + at, element(at)?))).collect()
}
