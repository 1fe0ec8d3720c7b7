//! TypeScript and JavaScript as tokens.
//!
//! JSX text is read as if it were code. At worst that hides the rest of a line, which cannot change
//! an element's type, or unbalances the brackets, which makes the file opaque.

use crate::scope::token::{Kind, Token, balanced, is_blank, line_length, plain, quoted};

#[derive(Default)]
pub(super) struct Source<'a> {
    pub tokens: Vec<Token<'a>>,
    /// Each JSDoc comment, with the position of the token after it.
    pub docs: Vec<(usize, &'a str)>,
}

/// `None` if a bracket, a comment or a template is left open.
pub(super) fn lex(text: &str) -> Option<Source<'_>> {
    let mut source = Source::default();
    let (mut rest, mut starts_line) = (text, true);
    // For each open brace, whether it is the `${` of a template.
    let mut braces = Vec::new();
    while let Some(first) = rest.chars().next() {
        let skipped = if is_blank(first) {
            first.len_utf8()
        } else if rest.starts_with("//") || rest.starts_with("#!") {
            line_length(rest)
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let length = comment.find("*/")? + 4;
            if comment.starts_with('*') {
                source.docs.push((source.tokens.len(), &rest[..length]));
            }
            length
        } else {
            0
        };
        if skipped > 0 {
            starts_line |= rest[..skipped].contains('\n');
            rest = &rest[skipped..];
            continue;
        }
        let resumes = first == '}' && braces.pop()?;
        let in_template = resumes || first == '`';
        let special = match first {
            _ if in_template => Some((Kind::Literal, template_piece(rest)?)),
            '"' | '\'' => quoted(rest, &rest[..1]).map(|length| (Kind::Text, length)),
            '/' if expects_value(source.tokens.last()) => regex(rest).map(|it| (Kind::Literal, it)),
            _ => None,
        };
        let (kind, length) = special.unwrap_or_else(|| plain(rest, &["=>", "...", "==", "/>"]));
        let text = &rest[..length];
        source.tokens.extend(resumes.then_some(Token::mark(")")));
        source.tokens.push(Token { kind, text, starts_line });
        if in_template && text.ends_with('{') {
            braces.push(true);
            source.tokens.push(Token::mark("("));
        } else if text == "{" {
            braces.push(false);
        }
        (rest, starts_line) = (&rest[length..], false);
    }
    balanced(&source.tokens).then_some(source)
}

/// The length up to and including the next `${` or closing backtick.
fn template_piece(rest: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        match rest.as_bytes().get(at..)? {
            [b'`', ..] => return Some(at + 1),
            [b'$', b'{', ..] => return Some(at + 2),
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}

fn expects_value(previous: Option<&Token>) -> bool {
    previous.is_none_or(|token| match token.kind {
        Kind::Word => matches!(token.text, "return" | "case" | "typeof" | "default" | "yield"),
        // `</` closes a JSX element.
        Kind::Mark => !token.closes() && token.text != "<",
        Kind::Text | Kind::Literal => false,
    })
}

fn regex(rest: &str) -> Option<usize> {
    let (mut at, mut in_class) = (1, false);
    loop {
        match rest.as_bytes().get(at)? {
            b'\n' => return None,
            b'/' if !in_class => return Some(at + 1),
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            _ => {}
        }
        at += 1;
    }
}
