//! For each word, the ascending numbers of the files that hold it, packed.
//!
//! Words lie in order, in blocks. An entry is the step from the word before, the length of its list
//! in bytes, and the list as steps from one number to the next. Most steps take one or two bytes.

use crate::word::Word;

/// How many entries share a block. A lookup skips half of them.
const BLOCK_WORDS: usize = 16;

#[derive(Default)]
pub(crate) struct Postings {
    /// Each after its first word. Separate allocations let a merge free the old as it makes the new.
    blocks: Vec<(Word, Box<[u8]>)>,
    len: usize,
}

/// The numbers in one list.
#[derive(Clone, Default)]
pub(crate) struct List<'a> {
    bytes: &'a [u8],
    last: u32,
}

impl List<'_> {
    /// Grows with the count of numbers, and is at least that.
    pub(crate) fn weight(&self) -> usize {
        self.bytes.len()
    }
}

impl Iterator for List<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.last += take(&mut self.bytes)?;
        Some(self.last)
    }
}

impl Postings {
    /// How many pairs of a word and a file there are.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn get(&self, word: Word) -> List<'_> {
        let block = self.blocks[..self.blocks.partition_point(|it| it.0 <= word)].last();
        let found = block.and_then(|(first, bytes)| entries(*first, bytes).find(|it| it.0 >= word));
        found.filter(|it| it.0 == word).map(|it| it.1).unwrap_or_default()
    }

    /// Adds sorted pairs whose numbers are above all that are here. `renumber` must keep the order,
    /// and drops a number by giving `None`.
    pub(crate) fn merge(
        &mut self,
        added: impl Iterator<Item = (Word, u32)>,
        renumber: impl Fn(u32) -> Option<u32>,
    ) {
        let (mut added, mut writer) = (added.peekable(), Writer::default());
        let mut push =
            |word, number| renumber(number).into_iter().for_each(|it| writer.push(word, it));
        for (first, bytes) in std::mem::take(&mut self.blocks) {
            for (word, list) in entries(first, &bytes) {
                while let Some((earlier, number)) = added.next_if(|it| it.0 < word) {
                    push(earlier, number);
                }
                list.for_each(|number| push(word, number));
            }
        }
        added.for_each(|(word, number)| push(word, number));
        writer.end_list();
        writer.end_block();
        writer.done.blocks.shrink_to_fit();
        *self = writer.done;
    }
}

#[derive(Default)]
struct Writer {
    done: Postings,
    block: Vec<u8>,
    /// The words that are in `block`.
    words: Vec<Word>,
    list: Vec<u8>,
    /// The word of `list`, and its last number.
    current: Option<(Word, u32)>,
}

impl Writer {
    fn push(&mut self, word: Word, number: u32) {
        if self.current.is_some_and(|it| it.0 != word) {
            self.end_list();
        }
        put(&mut self.list, number - self.current.map_or(0, |it| it.1));
        self.current = Some((word, number));
        self.done.len += 1;
    }

    fn end_list(&mut self) {
        let Some((word, _)) = self.current.take() else { return };
        put(&mut self.block, word.0 - self.words.last().unwrap_or(&word).0);
        put(&mut self.block, self.list.len() as u32);
        self.block.append(&mut self.list);
        self.words.push(word);
        if self.words.len() == BLOCK_WORDS {
            self.end_block();
        }
    }

    fn end_block(&mut self) {
        self.done.blocks.extend(self.words.first().map(|&first| (first, self.block[..].into())));
        self.block.clear();
        self.words.clear();
    }
}

fn entries(mut word: Word, mut bytes: &[u8]) -> impl Iterator<Item = (Word, List<'_>)> {
    std::iter::from_fn(move || {
        word.0 += take(&mut bytes)?;
        let length = take(&mut bytes)? as usize;
        Some((word, List { bytes: bytes.split_off(..length)?, last: 0 }))
    })
}

/// Writes a number seven bits a byte, the lowest first. A set top bit means that more follow.
fn put(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take(bytes: &mut &[u8]) -> Option<u32> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
