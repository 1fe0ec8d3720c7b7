//! Text edits on raw bytes.

use warden_lsp_proto::{Encoding, LineIndex, TextEdit};

use crate::Refusal;

const BOM: &str = "\u{FEFF}";
/// How their names begin.
const OTHER_ENCODINGS: &str =
    "ascii us-ascii latin iso cp windows- mac_ mac- koi8 shift sjis euc gb big5 tis";

/// Applies edits whose ranges all refer to `old`.
pub(crate) fn apply(old: &[u8], edits: &[TextEdit], unit: Encoding) -> Result<Vec<u8>, Refusal> {
    refuse_utf16(old)?;
    if edits.iter().any(|edit| !edit.new_text.is_ascii()) && !is_utf8(old) {
        return Err(Refusal::Lossy);
    }
    let line = |edit: &TextEdit| u64::from(edit.range.start.line) + 1;
    if let Some(edit) = edits.iter().find(|edit| edit.range.end < edit.range.start) {
        return Err(Refusal::ReversedRange(line(edit)));
    }
    // Ascending positions are converted in one pass, however many share a line.
    let mut positions: Vec<_> = edits.iter().flat_map(|e| [e.range.start, e.range.end]).collect();
    positions.sort();
    let offsets: Vec<_> = LineIndex::new(old).offsets(positions.iter().copied(), unit).collect();
    let offset = |position| offsets[positions.partition_point(|other| *other < position)];
    let mut spans: Vec<_> =
        edits.iter().map(|edit| (offset(edit.range.start), offset(edit.range.end), edit)).collect();
    // The sort is stable, so inserts at one position keep their order.
    spans.sort_by_key(|&(start, end, edit)| (start, end, edit.range.start));

    let crlf = is_all_crlf(old);
    let (mut new, mut done) = (Vec::with_capacity(old.len()), 0);
    for (start, end, edit) in spans {
        new.extend_from_slice(old.get(done..start).ok_or(Refusal::Overlap(line(edit)))?);
        let mut text = edit.new_text.as_str();
        if new == BOM.as_bytes() {
            // A formatter that read the file itself sends the BOM back.
            text = text.strip_prefix(BOM).unwrap_or(text);
        }
        for byte in text.bytes() {
            if crlf && byte == b'\n' && new.last() != Some(&b'\r') {
                new.push(b'\r');
            }
            new.push(byte);
        }
        done = end;
    }
    new.extend_from_slice(&old[done..]);
    Ok(new)
}

/// Takes `new` as it is, unless it shows that its maker took `old` for UTF-8, which it is not.
pub(crate) fn replace(old: &[u8], new: &[u8]) -> Result<Vec<u8>, Refusal> {
    refuse_utf16(old)?;
    let wide = |bytes: &[u8]| {
        bytes.utf8_chunks().flat_map(|it| it.valid().chars()).filter(|it| !it.is_ascii()).count()
    };
    if !is_utf8(old) && (marks(new) > marks(old) || (!is_utf8(new) && wide(new) > wide(old))) {
        return Err(Refusal::Lossy);
    }
    Ok(new.to_vec())
}

/// How often it has U+FFFD, which a server puts for each byte that it cannot decode.
pub(crate) fn marks(bytes: &[u8]) -> usize {
    bytes.utf8_chunks().map(|it| it.valid().matches(char::REPLACEMENT_CHARACTER).count()).sum()
}

/// Whether it can be read as UTF-8, and declares no other encoding as Python, Ruby and XML do.
pub(crate) fn is_utf8(bytes: &[u8]) -> bool {
    let declares_other = |line: &str| {
        let (before, after) = line.trim_start().split_once("coding")?;
        let name =
            after.strip_prefix([':', '='])?.trim_start_matches([' ', '"', '\'']).to_lowercase();
        (before.starts_with('#') || before.starts_with("<?xml")).then_some(())?;
        OTHER_ENCODINGS.split(' ').find(|start| name.starts_with(start))
    };
    str::from_utf8(bytes).is_ok_and(|text| text.lines().take(2).find_map(declares_other).is_none())
}

fn refuse_utf16(bytes: &[u8]) -> Result<(), Refusal> {
    match bytes {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Err(Refusal::Utf16),
        [_, 0, _, 0, ..] | [0, _, 0, _, ..] => Err(Refusal::Utf16),
        _ => Ok(()),
    }
}

fn is_all_crlf(bytes: &[u8]) -> bool {
    let mut ends = bytes.split_inclusive(|&byte| byte == b'\n');
    bytes.contains(&b'\n')
        && ends.all(|line| {
            let text = line.strip_suffix(b"\r\n").unwrap_or(line);
            !text.contains(&b'\r') && !text.ends_with(b"\n")
        })
}
