//! C source as tokens, before preprocessing.

use crate::scope::token::{Kind, Token, is_blank, line_length, plain, quoted};

/// `starts_line` is set by logical lines. `None` if a comment is left open.
pub(super) fn lex(text: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::<Token>::new();
    let (mut rest, mut starts_line) = (text, true);
    while let Some(first) = rest.chars().next() {
        let skipped = if is_blank(first) {
            starts_line |= first == '\n';
            if rest[first.len_utf8()..].starts_with('(')
                && !starts_line
                && matches!(tokens[..], [.., hash, define, _] if (hash.text, define.text) == ("#", "define"))
            {
                // `#define f (x)` takes no argument, unlike `#define f(x)`.
                tokens.push(Token::mark(" "));
            }
            first.len_utf8()
        } else if first == '\\' && rest[1..].starts_with(['\r', '\n']) {
            rest.len().min(line_length(rest) + 1)
        } else if rest.starts_with("//") {
            line_length(rest)
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/")? + 4
        } else {
            0
        };
        if skipped > 0 {
            rest = &rest[skipped..];
            continue;
        }
        let string = matches!(first, '"' | '\'').then(|| quoted(rest, &rest[..1]));
        let (kind, length) = match string.flatten() {
            Some(length) => (Kind::Literal, length),
            None => plain(rest, &["##", "::"]),
        };
        tokens.push(Token { kind, text: &rest[..length], starts_line });
        (rest, starts_line) = (&rest[length..], false);
    }
    Some(tokens)
}
