//! Identifiers, hashed. A collision can only add a file to an answer.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Word(pub u32);

impl Word {
    /// As a declared name: all that a file offers, and its very existence.
    pub(crate) const EVERYTHING: Self = Self::of("*");
    /// As a name in a module: one that no code spells out.
    pub(crate) const UNNAMED: Self = Self::of("?");
    pub(crate) const DEFAULT: Self = Self::of("default");

    /// A key that no identifier has, for a fact about this word of the given sort.
    pub(crate) const fn marked(self, sort: &str) -> Self {
        self.then(" ").then(sort)
    }

    pub(crate) const fn of(text: &str) -> Self {
        Self(0x811c_9dc5).then(text)
    }

    /// The word with `text` appended. A suffix that no identifier can have makes a separate key.
    pub(crate) const fn then(self, text: &str) -> Self {
        let (bytes, mut at, mut hash) = (text.as_bytes(), 0, self.0);
        while at < bytes.len() {
            // A variable is `$name` in one place and `name` in another in PHP, Svelte and shells.
            if bytes[at] != b'$' {
                hash = (hash ^ bytes[at] as u32).wrapping_mul(0x0100_0193);
            }
            at += 1;
        }
        Self(hash)
    }
}

/// Whether a name can hold this character, in any language.
pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Whether a word is in a list that has spaces between its words.
pub(crate) fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it == word)
}

/// The identifiers of any text, those in comments and strings included.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c))
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

/// The identifiers of a text, each after its offset.
pub(crate) fn placed_words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    words(text).map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// The offsets at which `name` is a whole word.
pub(crate) fn occurrences<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(text.as_bytes(), name).filter(move |&at| {
        !name.is_empty()
            && !text[..at].trim_end_matches('$').ends_with(is_word_character)
            && !text[at + name.len()..].starts_with(is_word_character)
    })
}
