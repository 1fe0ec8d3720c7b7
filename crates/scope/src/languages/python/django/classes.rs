//! Classes and their fields, read by indentation, which is far quicker than parsing.

use crate::word::{occurrences, words};

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub(super) fn class_name(line: &str) -> Option<&str> {
    words(line.trim_start().strip_prefix("class ")?).next()
}

/// The class around a line, which is counted from 0.
pub(super) fn enclosing_class(text: &str, number: usize) -> Option<&str> {
    let above = Vec::from_iter(text.lines().take(number + 1));
    let mut depth = usize::MAX;
    let heads = above.into_iter().rev().filter(|it| is_statement(it)).filter(|line| {
        let is_outer = indent(line) < depth;
        depth = depth.min(indent(line));
        is_outer
    });
    heads.into_iter().find_map(class_name)
}

fn is_statement(line: &str) -> bool {
    line.trim_start().starts_with(|it: char| it.is_alphabetic() || it == '_' || it == '@')
}

/// The bases and the body of each class of this name in a text.
pub(super) fn classes<'t>(
    text: &'t str,
    name: &'t str,
) -> impl Iterator<Item = (&'t str, &'t str)> {
    occurrences(text, name).filter_map(move |at| {
        let head = text[..at].rsplit('\n').next().filter(|it| it.trim() == "class")?;
        let (bases, rest) = text[at + name.len()..].split_once(':')?;
        let mut lines = rest.split_inclusive('\n');
        let first = lines.next()?.len();
        let inner = lines.take_while(|it| indent(it) > indent(head) || !is_statement(it));
        Some((bases, &rest[..first + inner.map(str::len).sum::<usize>()]))
    })
}

/// A statement such as `name = models.Kind(arguments)`.
pub(super) struct Field<'t> {
    pub name: &'t str,
    pub kind: &'t str,
    pub arguments: &'t str,
}

/// The one that starts a text.
pub(super) fn field(text: &str) -> Option<Field<'_>> {
    let (head, _) = text.lines().next()?.split_once('(')?;
    let (target, callee) = head.split_once(" = ")?;
    let (rest, mut depth) = (&text[head.len() + 1..], 1);
    let end = rest.find(|it| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        depth == 0
    });
    let (name, kind) = (target.split(':').next()?.trim(), words(callee).last()?);
    Some(Field { name, kind, arguments: &rest[..end.unwrap_or(rest.len())] })
}

pub(super) fn fields(text: &str) -> impl Iterator<Item = Field<'_>> {
    let starts = text.match_indices('\n').map(|(at, _)| at + 1);
    starts.filter_map(|at| field(&text[at..]))
}

/// For a place among a call's arguments, the text before that call's bracket.
pub(super) fn before_call(text: &str, at: usize) -> &str {
    let mut depth = 1;
    let opening = text[..at].rfind(|it| {
        depth += i32::from(it == ')') - i32::from(it == '(');
        depth == 0
    });
    &text[..opening.unwrap_or(0)]
}
