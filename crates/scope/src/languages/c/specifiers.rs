//! Macros that stand before a type in C and C++, as in `API size_type length(void);`.
//!
//! The grammar takes the macro for the type, and the type for the declared name. So the parser gets
//! a text of the same length in which both are one word: `API_size_type length(void);`.

use crate::word::{is_word_character, placed_words};

/// No declaration has this much text before its name.
const MAX_HEAD_BYTES: usize = 200;
const STORAGE: [&str; 3] = ["static", "extern", "inline"];

/// The text, with underscores for the blanks between such macros and their types.
pub(super) fn joined(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    let line_starts = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|at| at + 1);
    for start in std::iter::once(0).chain(line_starts) {
        let rest = &text[start..text.floor_char_boundary(start + MAX_HEAD_BYTES)];
        if let Some((from, to)) = macros_and_type(rest) {
            let blanks =
                bytes[start + from..start + to].iter_mut().filter(|it| b" \t".contains(it));
            blanks.for_each(|it| *it = b'_');
        }
    }
    bytes
}

/// Where the first and the last of those words start, if a line begins with them.
fn macros_and_type(line: &str) -> Option<(usize, usize)> {
    let end = line.find(|it| !is_word_character(it) && it != ' ' && it != '\t')?;
    let mut words: Vec<_> =
        placed_words(&line[..end]).skip_while(|(_, word)| STORAGE.contains(word)).collect();
    let is_capitals = |word: &str| !word.contains(char::is_lowercase);
    match line.as_bytes()[end] {
        b'*' | b'&' => {}
        // A last word in capitals may be a macro after the name, as in `size_t n UNUSED;`.
        b'(' | b'=' | b';' | b'[' | b',' => _ = words.pop().filter(|it| !is_capitals(it.1))?,
        _ => return None,
    }
    let (&(from, first), &(to, _)) = words.first().zip(words.last())?;
    (is_capitals(first) || first.contains('_')).then_some((from, to))
}
