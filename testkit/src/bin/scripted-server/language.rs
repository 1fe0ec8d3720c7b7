//! The toy language, and positions in it.

use serde_json::{Value, json};
use warden_testkit::Encoding;

/// The name after a `def` or a `use`.
pub(crate) struct Mention<'a> {
    pub(crate) name: &'a str,
    pub(crate) declares: bool,
    pub(crate) range: Value,
}

pub(crate) fn mentions(text: &str, encoding: Encoding) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    for (number, line) in text.lines().enumerate() {
        let mut previous = "";
        for (start, word) in words(line) {
            if matches!(previous, "def" | "use") {
                let range = range(number, line, start, word.len(), encoding);
                found.push(Mention { name: word, declares: previous == "def", range });
            }
            previous = word;
        }
    }
    found
}

/// The word that touches a position, or nothing.
pub(crate) fn word_at<'a>(text: &'a str, position: &Value, encoding: Encoding) -> &'a str {
    let at = offset(text, position, encoding);
    words(text)
        .find(|(start, word)| (*start..=start + word.len()).contains(&at))
        .map_or("", |w| w.1)
}

/// The range of `length` bytes from the byte `start` of a line.
pub(crate) fn range(
    number: usize,
    line: &str,
    start: usize,
    length: usize,
    encoding: Encoding,
) -> Value {
    let position = |byte: usize| {
        let character: usize = line[..byte].chars().map(|c| width(c, encoding)).sum();
        json!({"line": number, "character": character})
    };
    json!({"start": position(start), "end": position(start + length)})
}

pub(crate) fn offset(text: &str, position: &Value, encoding: Encoding) -> usize {
    let field = |name| position[name].as_u64().unwrap_or(0) as usize;
    let start: usize = text.split_inclusive('\n').take(field("line")).map(str::len).sum();
    let mut column = 0;
    let before = text[start..].chars().take_while(|&c| {
        column += width(c, encoding);
        column <= field("character") && !matches!(c, '\r' | '\n')
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

fn width(c: char, encoding: Encoding) -> usize {
    match encoding {
        Encoding::Utf8 => c.len_utf8(),
        Encoding::Utf16 => c.len_utf16(),
        Encoding::Utf32 => 1,
    }
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}
