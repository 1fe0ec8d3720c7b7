//! Byte offsets against protocol positions, in each of the three encodings.

use std::ops::Range;

use lsp_types::Position;

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// The unit that a position's `character` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Bytes of UTF-8.
    Utf8,
    /// UTF-16 code units, the protocol's default.
    #[default]
    Utf16,
    /// Code points.
    Utf32,
}

impl Encoding {
    /// The encoding that a server's `positionEncoding` names.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "utf-8" => Some(Self::Utf8),
            "utf-16" => Some(Self::Utf16),
            "utf-32" => Some(Self::Utf32),
            _ => None,
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// The lines of a file's bytes.
///
/// Lines end at `\n`, `\r\n` or `\r`. A BOM is outside positions. Bytes that are not UTF-8 count
/// as the U+FFFD that [`String::from_utf8_lossy`] puts in their place, which is what a server sees.
#[derive(Clone, Debug)]
pub struct LineIndex<'a> {
    bytes: &'a [u8],
    starts: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    /// Finds the lines of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        let first = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        Self { bytes, starts: std::iter::once(first).chain(ends.map(|at| at + 1)).collect() }
    }

    /// The number of lines, counting the empty one after a final line end.
    pub fn line_count(&self) -> usize {
        self.starts.len()
    }

    /// The bytes of a 0-based line, without its line end.
    pub fn line(&self, line: u32) -> Option<Range<usize>> {
        let start = *self.starts.get(line as usize)?;
        let end = match self.starts.get(line as usize + 1) {
            Some(&next) if self.bytes[start..next].ends_with(b"\r\n") => next - 2,
            Some(&next) => next - 1,
            None => self.bytes.len(),
        };
        Some(start..end)
    }

    /// The byte offset of a position. One past the end of its line or of the file clamps to that
    /// end, and one inside a character moves to the character's start.
    pub fn offset(&self, position: Position, encoding: Encoding) -> usize {
        self.offsets([position], encoding).next().unwrap_or(self.bytes.len())
    }

    /// [`offset`](Self::offset) for many positions, in linear time where they ascend.
    pub fn offsets(
        &self,
        positions: impl IntoIterator<Item = Position>,
        encoding: Encoding,
    ) -> impl Iterator<Item = usize> {
        let mut last: Option<(u32, usize, usize)> = None;
        positions.into_iter().map(move |position| {
            let Some(line) = self.line(position.line) else { return self.bytes.len() };
            let wanted = position.character as usize;
            let (mut column, mut offset) = match last {
                Some((line, column, offset)) if line == position.line && column <= wanted => {
                    (column, offset)
                }
                _ => (0, line.start),
            };
            while let Some((character, length)) = first_character(&self.bytes[offset..line.end])
                && column + encoding.width(character) <= wanted
            {
                column += encoding.width(character);
                offset += length;
            }
            last = Some((position.line, column, offset));
            offset
        })
    }

    /// The position of a byte offset. One inside a line end counts as the end of that line.
    pub fn position(&self, offset: usize, encoding: Encoding) -> Position {
        let number = self.starts.partition_point(|&start| start <= offset).saturating_sub(1) as u32;
        let line = self.line(number).unwrap_or_default();
        let (mut at, mut column) = (line.start, 0);
        while let Some((character, length)) = first_character(&self.bytes[at..line.end])
            && at + length <= offset
        {
            at += length;
            column += encoding.width(character);
        }
        Position::new(number, column as u32)
    }

    /// The same place, counted in another encoding.
    pub fn convert(&self, position: Position, from: Encoding, to: Encoding) -> Position {
        self.position(self.offset(position, from), to)
    }
}

/// The first character of `bytes`, and how many bytes it takes.
fn first_character(bytes: &[u8]) -> Option<(char, usize)> {
    let first = *bytes.first()?;
    if first.is_ascii() {
        return Some((first as char, 1));
    }
    let chunk = bytes[..bytes.len().min(4)].utf8_chunks().next()?;
    Some(match chunk.valid().chars().next() {
        Some(character) => (character, character.len_utf8()),
        None => (char::REPLACEMENT_CHARACTER, chunk.invalid().len()),
    })
}
