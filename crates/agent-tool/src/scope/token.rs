//! What the three lexers share.

use crate::target::is_word_character;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// A string, with its quotes.
    Text,
    /// A number, a regular expression or a piece of a template.
    Literal,
    Mark,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    pub(super) const fn mark(text: &'a str) -> Self {
        Self { kind: Kind::Mark, text, starts_line: false }
    }

    pub(super) fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    pub(super) fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    pub(super) fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }

    pub(super) fn unquoted(&self) -> &'a str {
        self.text.trim_matches(['"', '\'', '`'])
    }
}

/// The text of the token at `at`, or nothing past either end.
pub(super) fn text_at<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

/// The text of the token before `at`.
pub(super) fn text_before<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    text_at(tokens, at.wrapping_sub(1))
}

/// The position after the token at `at`, or after the whole group if it opens one.
pub(super) fn skip(tokens: &[Token], at: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(at) {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        if depth <= 0 {
            return index + 1;
        }
    }
    tokens.len().max(at + 1)
}

/// The positions of the tokens that no bracket encloses. A group counts as its opening bracket.
pub(super) fn outermost(tokens: &[Token]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(0), |&at| Some(skip(tokens, at))).take_while(|&at| at < tokens.len())
}

/// The position of the first outermost token with this text.
pub(super) fn find(tokens: &[Token], text: &str) -> Option<usize> {
    outermost(tokens).find(|&at| tokens[at].text == text)
}

/// Whether brackets pair up, at a depth that keeps repeated scans of a group cheap.
pub(super) fn balanced(tokens: &[Token]) -> bool {
    let mut open = Vec::new();
    tokens.iter().all(|token| {
        if token.opens() {
            open.push(token.text);
            return open.len() < 200;
        }
        !token.closes()
            || matches!(
                (open.pop(), token.text),
                (Some("("), ")") | (Some("["), "]") | (Some("{"), "}")
            )
    }) && open.is_empty()
}

/// The kind and length of the word, number or mark that starts `rest`.
pub(super) fn plain(rest: &str, long_marks: &[&str]) -> (Kind, usize) {
    let word = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len());
    if rest.starts_with(|c: char| c.is_ascii_digit()) {
        (Kind::Literal, word)
    } else if word > 0 {
        (Kind::Word, word)
    } else {
        let long = long_marks.iter().find(|mark| rest.starts_with(**mark));
        let first = rest.chars().next().map_or(0, char::len_utf8);
        (Kind::Mark, long.map_or(first, |mark| mark.len()))
    }
}

/// The length of the string that starts `rest`, between two `quote`s. Only a long quote spans lines.
pub(super) fn quoted(rest: &str, quote: &str) -> Option<usize> {
    let (bytes, mut at) = (rest.as_bytes(), quote.len());
    loop {
        match bytes.get(at..)? {
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [] => return None,
            [b'\n', ..] if quote.len() == 1 => return None,
            tail if tail.starts_with(quote.as_bytes()) => return Some(at + quote.len()),
            _ => at += 1,
        }
    }
}

pub(super) fn line_length(rest: &str) -> usize {
    rest.find('\n').unwrap_or(rest.len())
}

pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}
