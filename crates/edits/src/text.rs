//! Text edits on raw bytes.

use warden_lsp_proto::{Encoding, LineIndex, TextEdit};

use crate::Refusal;

const BOM: &str = "\u{FEFF}";

/// Applies edits whose ranges all refer to `old`.
pub(crate) fn apply(old: &[u8], edits: &[TextEdit], unit: Encoding) -> Result<Vec<u8>, Refusal> {
    refuse_utf16(old)?;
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
    let adds_replacement = edits.iter().any(|e| e.new_text.contains(char::REPLACEMENT_CHARACTER));
    let (mut new, mut done) = (Vec::with_capacity(old.len()), 0);
    for (start, end, edit) in spans {
        new.extend_from_slice(old.get(done..start).ok_or(Refusal::Overlap(line(edit)))?);
        if adds_replacement && str::from_utf8(&old[start..end]).is_err() {
            return Err(Refusal::Lossy);
        }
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

/// Takes `new` as it is, unless it shows that its maker could not decode `old`.
pub(crate) fn replace(old: &[u8], new: &[u8]) -> Result<Vec<u8>, Refusal> {
    refuse_utf16(old)?;
    let marks = |bytes: &[u8]| bytes.windows(3).filter(|w| *w == "\u{FFFD}".as_bytes()).count();
    if str::from_utf8(old).is_err() && marks(new) > marks(old) {
        return Err(Refusal::Lossy);
    }
    Ok(new.to_vec())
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
