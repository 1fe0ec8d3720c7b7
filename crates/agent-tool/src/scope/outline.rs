//! A file as its dependents see it: what each top-level item declares, and what that rests on.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::token::{Kind, Token, text_at, text_before};
use super::word::{Word, words};

/// As a declared name: everything that the file offers, and the file's very existence.
pub(super) const EVERYTHING: &str = "*";
/// As a mentioned name: the module itself, whatever it holds.
pub(super) const ALL: Word = Word::of(EVERYTHING);
/// As a mentioned name: any name of the module, which is used as a value.
pub(super) const ANY: Word = Word::of("?");
/// As a qualifier: none.
pub(super) const BARE: Word = Word::of(" ");
/// As a qualifier: a module that an alias may lead to, so any module.
pub(super) const UNRESOLVED: Word = Word::of("@");
/// Ends a chain of names. It stands for [`ANY`] if the last one turns out to be a module.
const END: Word = Word::of(";");

/// A qualifier or module, and a name in it.
pub(super) type Mention = (Word, Word);

/// Where a declared name can be seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    File,
    Importers,
    Everywhere,
}

#[derive(Default)]
pub(super) struct Item {
    pub names: Vec<(Reach, String)>,
    /// A digest of the surface: the tokens that can change what the item offers.
    pub digest: u64,
    /// What the surface mentions.
    pub mentions: Vec<Mention>,
    /// For a C macro, the start and end of each name that it can paste together.
    pub pastes: Vec<(String, String)>,
}

impl Item {
    pub(super) fn new(surface: &[Token]) -> Self {
        let mut item = Self { mentions: mentions(surface), ..Self::default() };
        item.absorb(surface.iter().map(|token| token.text));
        item
    }

    pub(super) fn absorb<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        let mut hasher = DefaultHasher::new();
        self.digest.hash(&mut hasher);
        texts.into_iter().for_each(|text| text.hash(&mut hasher));
        self.digest = hasher.finish();
    }

    /// Makes the item rest on `other` too, such as the condition that it stands under.
    pub(super) fn under(mut self, other: &Self) -> Self {
        self.absorb([other.digest.to_string().as_str()]);
        self.mentions.extend(&other.mentions);
        self
    }

    pub(super) fn declare(&mut self, reach: Reach, name: &str) {
        self.names.push((reach, name.to_owned()));
    }
}

#[derive(Default)]
pub(super) struct Outline {
    pub items: Vec<Item>,
    /// What the whole file mentions, bodies included.
    pub uses: Vec<Mention>,
    /// The modules whose every name this one takes and passes on.
    pub stars: Vec<Word>,
    /// The text was not understood: it may use anything, and offer anything.
    pub opaque: bool,
}

impl Outline {
    pub(super) fn opaque() -> Self {
        Self { opaque: true, ..Self::default() }
    }

    /// Adds the mentions that go through `namespaces`, pairs of a local name and its module.
    pub(super) fn resolved(mut self, mut namespaces: Vec<(Word, Word)>) -> Self {
        namespaces.sort_unstable();
        namespaces.dedup();
        let lists = self.items.iter_mut().map(|item| &mut item.mentions);
        for list in lists.chain([&mut self.uses]) {
            for at in 0..list.len() {
                let (qualifier, name) = list[at];
                let name = if name == END { ANY } else { name };
                let rest = &namespaces[namespaces.partition_point(|it| it.0 < qualifier)..];
                let modules = rest.iter().take_while(|it| it.0 == qualifier);
                list.extend(modules.map(|it| (it.1, name)));
            }
            list.retain(|mention| mention.1 != END);
            list.sort_unstable();
            list.dedup();
            list.shrink_to_fit();
        }
        self
    }

    /// The names whose declarations differ. Their order counts, as it does among overloads.
    pub(super) fn differences(&self, other: &Self) -> BTreeSet<(Reach, String)> {
        let mut digests = BTreeMap::<_, [Vec<u64>; 2]>::new();
        for (side, outline) in [self, other].into_iter().enumerate() {
            for item in &outline.items {
                for name in &item.names {
                    digests.entry(name).or_default()[side].push(item.digest);
                }
            }
        }
        digests.retain(|_, [old, new]| old != new);
        digests.into_keys().cloned().collect()
    }
}

/// `a.b` mentions `a`, and `b` in `a`. Strings count, since they hold forward references.
pub(super) fn mentions(tokens: &[Token]) -> Vec<Mention> {
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Word => {
                let word = Word::of(token.text);
                found.push(match text_before(tokens, at) {
                    "." => (Word::of(text_before(tokens, at - 1)), word),
                    _ => (BARE, word),
                });
                if text_at(tokens, at + 1) != "." {
                    found.push((word, END));
                }
            }
            Kind::Text => mentions_in_text(token.text, &mut found),
            Kind::Literal | Kind::Mark => {}
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

pub(super) fn mentions_in_text(text: &str, found: &mut Vec<Mention>) {
    let (mut previous, dotted) = (BARE, text.contains('.'));
    for word in words(text).map(Word::of) {
        found.push((BARE, word));
        if dotted {
            found.push((previous, word));
        }
        previous = word;
    }
}
