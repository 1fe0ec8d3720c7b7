//! Seeded mutations of valid input. `WARDEN_FUZZ_CASES` raises the number of cases.

use fastrand::Rng;
use serde_json::{Value, json};
use warden_lsp_proto::{
    CodeAction, Diagnostic, Location, Message, Symbol, WorkspaceEdit, encode_frame, hover_text,
};
use warden_testkit::{damage, fuzz_seeds};

use crate::framing::decode;
use crate::workspace_edit::every_operation;

fn mutate_json(rng: &mut Rng, value: &mut Value) {
    let children: Vec<&mut Value> = match value {
        Value::Array(items) if rng.u8(..8) > 0 => items.iter_mut().collect(),
        Value::Object(fields) if rng.u8(..8) > 0 => fields.values_mut().collect(),
        Value::String(text) if rng.bool() => {
            let mut bytes = text.clone().into_bytes();
            damage(rng, &mut bytes);
            return *text = String::from_utf8_lossy(&bytes).into_owned();
        }
        other => {
            let odd = json!([null, -1, 2, 1e99, 4294967296u64, true, "", [], {}, [other]]);
            return *other = odd[rng.usize(..10)].clone();
        }
    };
    if let Some(child) = rng.choice(children) {
        mutate_json(rng, child);
    }
}

#[test]
fn a_damaged_stream_reads_the_same_however_it_is_cut() {
    let bodies = [r#"{"id":1,"result":"é\ud83e\udd80"}"#, r#"{"method":"m","params":[1]}"#, ""];
    let valid = bodies.map(|body| encode_frame(body.as_bytes())).concat();
    for seed in fuzz_seeds() {
        let (mut rng, mut stream) = (Rng::with_seed(seed), valid.clone());
        (0..rng.u8(1..5)).for_each(|_| damage(&mut rng, &mut stream));
        let whole = decode(&stream, usize::MAX);
        assert_eq!(decode(&stream, rng.usize(1..40)), whole, "seed {seed}");
        for message in whole.0.iter().filter_map(|body| Message::parse(body)) {
            let again = decode(&message.clone().into_frame(), usize::MAX).0.remove(0);
            assert_eq!(Message::parse(&again), Some(message), "seed {seed}");
        }
    }
}

#[test]
fn a_damaged_edit_is_decoded_whole_or_refused() {
    let mut refused = 0;
    for seed in fuzz_seeds() {
        let (mut rng, mut json) = (Rng::with_seed(seed), every_operation());
        (0..rng.u8(1..4)).for_each(|_| mutate_json(&mut rng, &mut json));
        match WorkspaceEdit::from_json(&json) {
            Ok(edit) => {
                let sent = json["documentChanges"].as_array().map_or(0, Vec::len);
                assert_eq!(edit.operations.len(), sent, "seed {seed}");
                assert!(edit.paths().all(|path| cfg!(windows) || path.has_root()), "seed {seed}");
            }
            Err(_) => refused += 1,
        }
        // The tolerant decoders take anything at all.
        let steps = &json["documentChanges"];
        let _ = (Location::list_from_json(steps), Symbol::list_from_json(steps), hover_text(&json));
        let _ = (CodeAction::list_from_json(steps), Diagnostic::from_json(steps[0].clone()));
    }
    assert!(0 < refused && refused < fuzz_seeds().end);
}
