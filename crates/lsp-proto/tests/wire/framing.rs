//! Frames and the messages in them.

use proptest::prelude::*;
use serde_json::{Value, json};
use warden_lsp_proto::{Decoder, FrameError, Id, Message, ResponseError, encode_frame};

/// The frames of a stream that arrives `step` bytes at a time, and the error that ended it.
pub(crate) fn decode(stream: &[u8], step: usize) -> (Vec<Vec<u8>>, Option<FrameError>) {
    let (mut decoder, mut frames) = (Decoder::with_limit(1 << 20), Vec::new());
    for chunk in stream.chunks(step) {
        decoder.push(chunk);
        while let Some(frame) = decoder.next_frame().transpose() {
            match frame {
                Ok(frame) => frames.push(frame),
                Err(error) => return (frames, Some(error)),
            }
        }
    }
    (frames, None)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_chunking_gives_the_same_frames(
        parts in prop::collection::vec(("[a-z \n]{0,400}", any::<Vec<u8>>()), 0..6),
        step in 1..500usize,
    ) {
        let frame = |(banner, body): &(String, Vec<u8>)| [banner.as_bytes(), &encode_frame(body)].concat();
        let stream: Vec<u8> = parts.iter().flat_map(frame).collect();
        prop_assert_eq!(decode(&stream, step), (parts.into_iter().map(|p| p.1).collect(), None));
    }

    #[test]
    fn arbitrary_bytes_hold_no_frame(bytes: Vec<u8>, step in 1..50usize) {
        prop_assert_eq!(decode(&bytes, step), (vec![], None));
    }
}

#[test]
fn headers_come_in_many_spellings() {
    for head in [
        "content-length:2\n\n",
        "Content-Type: a/b\r\nContent-Length: 2\r\n\r\n",
        "Content-Length:  2 \r\nContent-Type: a/b\r\n\r\n",
        "Content-Length: -1\r\n\r\nContent-Length: 2\r\n\r\n",
    ] {
        assert_eq!(decode(format!("{head}é").as_bytes(), 3), (vec!["é".into()], None), "{head}");
    }
}

#[test]
fn a_frame_over_the_limit_is_refused_at_its_header() {
    for (digits, announced) in [("1048577", 1048577), ("99999999999999999999999", u64::MAX)] {
        let error = decode(format!("Content-Length: {digits}\r\n").as_bytes(), 99).1;
        assert_eq!(error, Some(FrameError::TooLarge { announced, limit: 1 << 20 }));
    }
}

#[test]
fn messages_round_trip_and_omit_null_params() {
    for message in [
        Message::Request {
            id: Id::Text("a".into()),
            method: "shutdown".into(),
            params: Value::Null,
        },
        Message::Notification { method: "é".into(), params: json!([1]) },
        Message::Response { id: Id::Number(1), result: Ok(Value::Null) },
        Message::Response { id: Id::Number(2), result: Err(ResponseError::method_not_found("x")) },
    ] {
        let body = decode(&message.clone().into_frame(), 7).0.remove(0);
        assert!(!String::from_utf8_lossy(&body).contains(r#""params":null"#));
        assert_eq!(Message::parse(&body), Some(message));
    }
    for junk in ["", "[]", "{}", "7", r#"{"id":null,"error":{}}"#] {
        assert_eq!(Message::parse(junk.as_bytes()), None, "{junk}");
    }
}

#[test]
fn half_a_character_does_not_cost_the_message() {
    let cases: [(&[u8], &str); 4] = [
        (b"\xf0\x9f.", "\u{fffd}."),
        (br"cut \ud83e...", "cut \u{fffd}..."),
        (br"\uDD80 \ud83e\ud83e\udd80", "\u{fffd} \u{fffd}🦀"),
        (br"\\ud83e \u00e9\ud83e", "\\ud83e é\u{fffd}"),
    ];
    for (sent, text) in cases {
        let parsed = Message::parse(&[br#"{"id":1,"result":""#, sent, br#""}"#].concat());
        assert_eq!(parsed, Some(Message::Response { id: Id::Number(1), result: Ok(json!(text)) }));
    }
}

#[test]
fn only_passing_failures_are_retryable() {
    let retryable =
        |code, data| ResponseError { code, message: String::new(), data }.is_retryable();
    assert!(retryable(-32801, Value::Null) && retryable(-32802, Value::Null));
    assert!(!retryable(-32802, json!({"retriggerRequest": false})));
    assert!(!retryable(-32800, Value::Null));
}
