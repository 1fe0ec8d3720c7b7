//! Text edits on files as people save them.

use std::collections::HashMap;
use std::fs;

use warden_edits::{Refusal, sha256};
use warden_lsp_proto::{Encoding, WorkspaceEdit};

use crate::scene::{Scene, Span, assert_refused, commit, edit, prepend, soon};

#[track_caller]
fn check(old: impl AsRef<[u8]>, spans: &[Span], new: impl AsRef<[u8]>) {
    let scene = Scene::new(&[]);
    scene.write("f", old);
    scene.apply(&[edit("f", spans)]);
    let got = fs::read(scene.path("f")).unwrap();
    assert_eq!(got.escape_ascii().to_string(), new.as_ref().escape_ascii().to_string());
}

#[track_caller]
fn refuse(old: &[u8], spans: &[Span], why: Refusal) {
    let scene = Scene::new(&[("first", "fine")]);
    scene.write("f", old);
    assert_refused(scene.plan(&[prepend("first", "x"), edit("f", spans)]), "f", why);
}

#[test]
fn edits_may_come_in_any_order_and_inserts_keep_theirs() {
    check("one two", &[(0, 3, 0, 7, "!"), (0, 0, 0, 3, "1")], "1!");
    check("[x]", &[(0, 1, 0, 1, "b"), (0, 1, 0, 2, "y"), (0, 1, 0, 1, "a")], "[bay]");
}

#[test]
fn positions_past_the_end_clamp() {
    check("let\r\nx", &[(0, 80, 0, 90, ";")], "let;\r\nx");
    check("a\nb", &[(1, 0, u32::MAX, u32::MAX, "c")], "a\nc");
    check("", &[(7, 7, 7, 7, "x")], "x");
}

#[test]
fn only_an_all_crlf_file_converts_new_line_ends() {
    check("a\r\nb", &[(1, 1, 1, 1, "\nc\r\nd")], "a\r\nb\r\nc\r\nd");
    check("a\r\nb\n", &[(2, 0, 2, 0, "c\n")], "a\r\nb\nc\n");
    check("a\r\nb\r", &[(2, 0, 2, 0, "c\n")], "a\r\nb\rc\n");
    check("a", &[(0, 1, 0, 1, "\n")], "a\n");
}

#[test]
fn a_bom_stays_and_is_not_doubled() {
    check("\u{feff}b", &[(0, 0, 0, 0, "a")], "\u{feff}ab");
    check("\u{feff}b", &[(0, 0, 1, 0, "\u{feff}c")], "\u{feff}c");
}

#[test]
fn undecodable_bytes_stay_or_go_on_purpose() {
    check(b"na\xefve x", &[(0, 6, 0, 7, "y")], b"na\xefve y");
    check(b"na\xefve", &[(0, 2, 0, 3, "i")], "naive");
    refuse(b"na\xefve  x", &[(0, 0, 1, 0, "na\u{fffd}ve x")], Refusal::Lossy);
    refuse(b"\xef x", &[(0, 0, 0, 1, ""), (0, 3, 0, 3, "\u{fffd}")], Refusal::Lossy);
}

#[test]
fn only_ascii_goes_into_a_file_of_another_encoding_or_comes_out_of_it() {
    let accent = [(9, 0, 9, 0, "é")];
    for old in
        [&b"na\xefve"[..], b"#!/bin/python\n  # coding: latin-1", b"<?xml encoding='cp1252'?>"]
    {
        refuse(old, &accent, Refusal::Lossy);
    }
    for old in ["# -*- coding: UTF_8 -*-", "encoding = 'latin-1'", "# URL encoding: percent"] {
        check(old, &accent, format!("{old}é"));
    }
    let scene = Scene::new(&[("to", "")]);
    scene.write("from", b"na\xefve");
    let moved = [edit("from", &[(0, 0, 1, 0, "")]), prepend("to", "na\u{fffd}ve")];
    assert_refused(scene.plan(&moved), "from", Refusal::Lossy);
    let replace = |new: &[u8]| scene.workspace.plan_replace(&scene.path("from"), new, None);
    assert_refused(replace(b"na\xefve caf\xc3\xa9"), "from", Refusal::Lossy);
    assert!(replace("naïve".as_bytes()).is_ok());
}

#[test]
fn bad_ranges_and_utf16_are_refused() {
    refuse(b"a\n12345", &[(1, 2, 1, 5, ""), (1, 0, 1, 3, "")], Refusal::Overlap(2));
    refuse(b"12345", &[(0, 0, 0, 5, ""), (0, 2, 0, 2, "x")], Refusal::Overlap(1));
    refuse(b"a\nb", &[(1, 0, 0, 0, "")], Refusal::ReversedRange(2));
    for utf16 in [&b"\xff\xfeh\0"[..], b"\xfe\xff\0h", b"h\0i\0"] {
        refuse(utf16, &[(0, 0, 0, 0, "x")], Refusal::Utf16);
    }
}

#[test]
fn a_huge_file_is_refused_unread() {
    let scene = Scene::new(&[]);
    fs::File::create(scene.path("f")).unwrap().set_len(1 << 30).unwrap();
    assert_refused(scene.plan(&[prepend("f", "x")]), "f", Refusal::TooLarge(16));
    assert_refused(scene.plan(&[crate::scene::delete("f", false)]), "f", Refusal::TooLarge(512));
}

#[test]
fn a_hundred_thousand_edits_on_one_line() {
    let spans: Vec<_> = (0..100_000).rev().map(|n| (0, n * 3 + 2, 0, n * 3 + 3, "yy")).collect();
    check("🦀x".repeat(100_000), &spans, "🦀yy".repeat(100_000));
}

#[test]
fn an_edit_for_other_text_is_stale() {
    let scene = Scene::new(&[("f", "now"), ("other", "now")]);
    let edit = WorkspaceEdit { operations: vec![prepend("f", "x")] };
    let plan = |name: &str, text: &str| {
        let expected = HashMap::from([(scene.path(name), sha256(text.as_bytes()))]);
        scene.workspace.plan_expecting(&edit, Encoding::Utf16, &expected)
    };
    assert_refused(plan("f", "then"), "f", Refusal::Stale);
    if warden_testkit::tool("symlinks").is_some() {
        warden_testkit::symlink("f", scene.path("link"));
        assert_refused(plan("link", "then"), "f", Refusal::Stale);
    }
    assert!(plan("other", "then").is_ok());
    let fresh = plan("f", "now").unwrap();
    scene.write("f", "wow");
    assert_refused(fresh.lock(soon()), "f", Refusal::Stale);
}

#[test]
fn a_whole_file_is_replaced_byte_for_byte() {
    let scene = Scene::new(&[("f", "a\r\n")]);
    let replace = |bytes: &[u8], hash| scene.workspace.plan_replace(&scene.path("f"), bytes, hash);
    assert!(replace(b"a\r\n", None).unwrap().is_empty());
    assert_refused(replace(b"b", Some(sha256(b"a\n"))), "f", Refusal::Stale);
    commit(replace(b"\xe9\n", Some(sha256(b"a\r\n"))).unwrap());
    assert_eq!(fs::read(scene.path("f")).unwrap(), b"\xe9\n");
    assert_refused(replace("\u{fffd}\n".as_bytes(), None), "f", Refusal::Lossy);
}
