//! Byte offsets against positions.

use proptest::prelude::*;
use proptest::sample::select;
use warden_lsp_proto::Encoding::{Utf8, Utf16, Utf32};
use warden_lsp_proto::{LineIndex, Position};

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn positions_round_trip(text in "[aé字🦀\r\n]{0,30}", unit in select(&[Utf8, Utf16, Utf32][..])) {
        let index = LineIndex::new(text.as_bytes());
        let splits_crlf = |at: usize| text[..at].ends_with('\r') && text[at..].starts_with('\n');
        for at in (0..=text.len()).filter(|&at| text.is_char_boundary(at) && !splits_crlf(at)) {
            prop_assert_eq!(index.offset(index.position(at, unit), unit), at);
        }
    }

    #[test]
    fn many_offsets_equal_one_at_a_time(
        bytes in prop::collection::vec(select(&b"a\r\n\xef\xbb\xbf\xf0\x9f"[..]), 0..30),
        places in prop::collection::vec((0..4u32, 0..12u32), 0..12),
        unit in select(&[Utf8, Utf16, Utf32][..]),
    ) {
        let index = LineIndex::new(&bytes);
        let positions = || places.iter().map(|&(line, column)| Position::new(line, column));
        let singly: Vec<_> = positions().map(|position| index.offset(position, unit)).collect();
        prop_assert!(singly.iter().all(|&offset| offset <= bytes.len()));
        prop_assert_eq!(index.offsets(positions(), unit).collect::<Vec<_>>(), singly);
    }
}

#[test]
fn each_encoding_counts_its_own_units() {
    let index = LineIndex::new("\u{feff}é🦀x".as_bytes());
    let columns = [Utf8, Utf16, Utf32].map(|unit| index.position(9, unit).character);
    assert_eq!(columns, [6, 3, 2]);
    assert_eq!(index.convert(Position::new(0, 3), Utf16, Utf32), Position::new(0, 2));
    assert_eq!(index.offset(Position::new(0, 2), Utf16), 5, "inside the crab");
}

#[test]
fn lines_end_at_three_things_only_and_positions_clamp() {
    let index = LineIndex::new("a\r\nb\rc\x0c\u{85}\n".as_bytes());
    let lines = [0, 1, 2, 3, 4].map(|line| index.line(line));
    assert_eq!(lines, [Some(0..1), Some(3..4), Some(5..9), Some(10..10), None]);
    assert_eq!(index.offset(Position::new(0, u32::MAX), Utf16), 1);
    assert_eq!(index.offset(Position::new(u32::MAX, 0), Utf16), 10);
    assert_eq!(index.position(2, Utf16), Position::new(0, 1));
}

#[test]
fn an_undecodable_byte_counts_as_its_replacement() {
    let index = LineIndex::new(b"\xe9\xe9x");
    assert_eq!([Utf8, Utf16].map(|unit| index.position(2, unit).character), [6, 2]);
}
