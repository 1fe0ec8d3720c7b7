//! Python source as logical lines.

use crate::scope::token::{Kind, Token, balanced, find, is_blank, line_length, plain, quoted};

pub(super) struct Line<'a> {
    pub indent: usize,
    /// Never empty.
    pub tokens: Vec<Token<'a>>,
}

const BLOCKS: [&str; 13] = [
    "if", "elif", "else", "try", "except", "finally", "with", "for", "while", "def", "class",
    "async", "case",
];

/// One statement or block header a line, without comments and docstrings. `None` if a bracket or a
/// long string is left open.
pub(super) fn lines(text: &str) -> Option<Vec<Line<'_>>> {
    let (mut lines, mut tokens) = (Vec::new(), Vec::new());
    let (mut rest, mut indent, mut depth) = (text, 0, 0);
    while let Some(first) = rest.chars().next() {
        let (kind, length) = match first {
            '\n' if depth == 0 => {
                split(&std::mem::take(&mut tokens), indent, &mut lines)?;
                indent = 0;
                (None, 1)
            }
            ' ' | '\t' if tokens.is_empty() => {
                indent += if first == '\t' { 8 } else { 1 };
                (None, 1)
            }
            '\\' if rest[1..].starts_with(['\r', '\n']) => {
                (None, rest.len().min(line_length(rest) + 1))
            }
            '#' => {
                let comment = &rest[..line_length(rest)];
                let typed = comment.starts_with("# type:") && !comment.contains("ignore");
                (typed.then_some(Kind::Text), comment.len())
            }
            '"' | '\'' => match ["\"\"\"", "'''"].iter().find(|it| rest.starts_with(**it)) {
                Some(quote) => (Some(Kind::Text), quoted(rest, quote)?),
                None => (Some(Kind::Text), quoted(rest, &rest[..1])?),
            },
            _ if is_blank(first) => (None, first.len_utf8()),
            _ => {
                let (kind, length) = plain(rest, &["->", "==", "!=", "<=", ">=", ":="]);
                (Some(kind), length)
            }
        };
        if let Some(kind) = kind {
            let token = Token { kind, ..Token::mark(&rest[..length]) };
            depth += i32::from(token.opens()) - i32::from(token.closes());
            tokens.push(token);
        }
        rest = &rest[length..];
    }
    split(&tokens, indent, &mut lines)?;
    Some(lines)
}

/// Lays out `if a: b; c` as three lines.
fn split<'a>(mut tokens: &[Token<'a>], mut indent: usize, lines: &mut Vec<Line<'a>>) -> Option<()> {
    balanced(tokens).then_some(())?;
    if tokens.first().is_some_and(|it| BLOCKS.contains(&it.text))
        && let Some(colon) = find(tokens, ":")
    {
        let (header, body) = tokens.split_at(colon + 1);
        lines.push(Line { indent, tokens: header.to_vec() });
        (tokens, indent) = (body, indent + 1);
    }
    for statement in tokens.split(|token| token.text == ";") {
        let is_prose = |it: &Token| it.kind == Kind::Text && !it.text.starts_with('#');
        if !statement.iter().all(is_prose) {
            let tokens = statement.to_vec();
            lines.push(Line { indent, tokens });
        }
    }
    Some(())
}
