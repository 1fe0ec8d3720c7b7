//! Which errors are new, and how sure that is.

use warden_check::{Baseline, Check, Doubt, Error, Reason};
use warden_lsp_proto::Certainty;

use crate::checkout::{Checkout, NEW_PARAMETER, USER, act, last_word, places};

const NOTEBOOK: &str =
    r#"{"cells": [{"cell_type": "code", "source": ["from prices import total\n", "total(1)"]}]}"#;

#[tokio::test]
async fn only_new_errors_are_reported() {
    let cases: [(&str, &str, &[&str], usize); 12] = [
        ("x = 1\n", "x = 1\nbad\n", &["a.py:2"], 0),
        ("bad\n", "x = 1\nbad\n", &[], 1),
        ("bad\n", "x = 1\n", &[], 0),
        ("bad\r\nx = 1", "\u{feff}x = 2\r\nbad\r\nx = 1", &[], 1),
        // Moved with its neighbour, indented, and on a rewritten line.
        ("w\nbad\nx\ny\nz\n", "x\ny\nz\nw\nbad\n", &[], 1),
        ("bad\n", "if x:\n    bad\n", &[], 1),
        ("x = bad\n", "y = 1 + bad\n", &[], 1),
        // A second copy.
        ("bad\n", "bad\nx = 1\nbad\n", &["a.py:3"], 1),
        ("x = bad\n", "x = bad + bad\n", &["a.py:1"], 1),
        // Another error of the same code in the place of the old one.
        ("x = bad_old\n", "x = bad_new\n", &["a.py:1"], 0),
        ("bad_old\nx\n", "x\nbad_new\n", &["a.py:2"], 0),
        ("f(bad_old, 1)\n", "f(bad_new, bad_old)\n", &["a.py:1"], 1),
    ];
    for (old, new, introduced, preexisting) in cases {
        for remark in ["", ", in other words"] {
            let mut checkout = Checkout::new(&[("a.py", old)]).await;
            checkout.fakes.remark = remark;
            checkout.files.write("a.py", new);
            let report = checkout.ask().await;
            assert_eq!(places(&report.introduced), introduced, "{new:?}{remark}");
            assert_eq!(
                (report.preexisting, report.certainty),
                (preexisting, Certainty::Final),
                "{new:?}{remark}"
            );
        }
    }
}

#[tokio::test]
async fn an_old_error_stays_old_where_an_edit_elsewhere_rewords_or_moves_it() {
    for (change, introduced) in
        [(NEW_PARAMETER, &[][..]), ("git mv a.py b.py", &[]), ("b.py bad", &["b.py:1"])]
    {
        let checkout = Checkout::new(&[("a.py", "total(1, 2, 3)\nbad\n")]).await;
        act(&checkout.files, change);
        let report = checkout.ask().await;
        assert_eq!(places(&report.introduced), introduced, "{change}");
        assert_eq!(report.preexisting, 2, "{change}");
    }
}

#[tokio::test]
async fn an_error_is_told_once_and_stands_in_any_words_until_it_is_mended() {
    let mut checkout = Checkout::new(&[("cart.py", USER)]).await;
    act(&checkout.files, NEW_PARAMETER);
    assert_eq!(places(&checkout.ask().await.introduced), ["cart.py:2"]);
    checkout.fakes.remark = ", in other words";
    for (change, resolved, standing) in
        [("git status", 0, 1), ("cart.py from x\nfrom", 0, 1), ("cart.py (1) (1,2)", 1, 0)]
    {
        act(&checkout.files, change);
        let report = checkout.ask().await;
        assert_eq!(
            (report.introduced.len(), report.resolved, report.standing.len()),
            (0, resolved, standing),
            "{change}"
        );
    }
}

#[tokio::test]
async fn a_file_that_no_judge_reads_is_uncovered_only_when_the_change_reaches_it() {
    let checkout = Checkout::new(&[("sales.ipynb", NOTEBOOK), ("notes.md", "total\n")]).await;
    checkout.files.replace("prices.py", "...\n", "...\ndef other() -> int: return 1\n");
    act(&checkout.files, "notes.md total sum");
    assert_eq!(checkout.ask().await.certainty, Certainty::Final);
    act(&checkout.files, NEW_PARAMETER);
    let report = checkout.ask().await;
    assert_eq!((report.certainty, report.uncovered.len()), (Certainty::Incomplete, 1));
    assert_eq!(report.uncovered[0].path, checkout.files.path("sales.ipynb"));
}

#[tokio::test]
async fn a_file_stays_uncovered_for_as_long_as_no_judge_reads_it() {
    let mut hooked = Checkout::new(&[("sales.ipynb", NOTEBOOK)]).await;
    hooked.play(&format!("edit {NEW_PARAMETER}; unconfirmed; prompt; unconfirmed")).await;
    let bare = Checkout::new(&[("sales.ipynb", NOTEBOOK)]).await;
    act(&bare.files, NEW_PARAMETER);
    for (name, checkout) in [("with hooks", &hooked), ("without", &bare)] {
        assert_eq!(checkout.ask().await.certainty, Certainty::Incomplete, "{name}");
    }
    // With no hooks a check is about the changes since the last, and this one has been named.
    assert_eq!(bare.ask().await.extent.changed, 0);
}

#[tokio::test]
async fn a_file_in_another_encoding_is_uncovered_only_where_it_names_what_changed() {
    for (text, count) in [("x = 1\n", 0), (USER, 1)] {
        let mut checkout = Checkout::new(&[]).await;
        checkout.play("prompt; stop").await;
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        checkout.files.write("wide.py", Vec::from_iter(units.flat_map(u16::to_le_bytes)));
        checkout.play(&format!("prompt; edit {NEW_PARAMETER}")).await;
        let uncovered = checkout.ask().await.uncovered;
        assert_eq!(uncovered.len(), count, "{text}");
        assert!(uncovered.iter().all(|it| matches!(it.reason, Reason::Unreadable(_))));
    }
}

#[tokio::test]
async fn errors_are_not_called_new_where_the_other_tree_cannot_be_judged() {
    let mut checkout = Checkout::new(&[("cart.py", USER)]).await;
    checkout.fakes.forgetful = true;
    act(&checkout.files, NEW_PARAMETER);
    let report = checkout.ask().await;
    assert_eq!(
        (report.introduced.len(), places(&report.unattributed)),
        (0, vec!["cart.py:2".into()])
    );
    checkout.play("unconfirmed").await;
}

#[tokio::test]
async fn an_unfinished_file_is_taken_up_again_also_by_another_process() {
    let mut checkout = Checkout::new(&[("a.py", USER), ("b.py", USER)]).await;
    checkout.fakes.stuck_on = Some("b.py");
    act(&checkout.files, NEW_PARAMETER);
    let first = checkout.ask().await;
    assert_eq!((first.certainty, first.extent.left), (Certainty::Incomplete, 1));
    checkout.restart();
    checkout.fakes.stuck_on = None;
    let second = checkout.ask().await;
    assert_eq!(
        (places(&second.introduced), second.certainty),
        (vec!["b.py:2".into()], Certainty::Final)
    );
}

#[tokio::test]
async fn new_warnings_are_listed_on_request() {
    let checkout = Checkout::new(&[("a.py", "meh\n")]).await;
    checkout.files.write("a.py", "x = 1\nmeh\n");
    assert!(checkout.ask().await.warnings.is_empty());
    checkout.files.write("a.py", "x = 1\nmeh\ny = 2\nmeh\n");
    let report = last_word(Check { warnings: true, ..checkout.check() }).await.expect("a report");
    assert_eq!((places(&report.warnings), report.introduced.len()), (vec!["a.py:4".into()], 0));
}

#[tokio::test]
async fn since_covers_commits_and_dirty_files_from_the_merge_base() {
    let checkout =
        Checkout::new(&[("cart.py", USER), ("old.py", "bad\n"), ("moved é.py", "bad\n")]).await;
    let files = &checkout.files;
    act(
        files,
        "git branch feature && later.py bad && git add -A && git commit -m m && git switch feature",
    );
    assert!(files.git(&["mv", "moved é.py", "new place.py"]));
    act(files, &format!("{NEW_PARAMETER} && git commit -am m"));
    files.write_all(&[("draft.py", "x = 1\ny = 2\nx = total(1)\n"), ("old.py", "x = 1\nbad\n")]);
    let since = async |revision| {
        let baseline = &Baseline::since(files.home(), files.root(), revision);
        last_word(Check { baseline, ..checkout.check() }).await
    };
    for _ in 0..2 {
        let report = since("main").await.expect("a report");
        assert_eq!(places(&report.introduced), ["cart.py:2", "draft.py:3"]);
    }
    for revision in ["no-such-branch", "--all"] {
        let failure = since(revision).await;
        assert!(matches!(failure, Err(Error::Revision(_))), "{failure:?}");
    }
}

#[tokio::test]
async fn an_error_beside_a_mended_one_may_have_been_hidden_by_that() {
    for (mends, doubts) in [(true, vec![Doubt::Unmasked]), (false, Vec::new())] {
        let checkout = Checkout::new(&[("a.py", &format!("bad\n{USER}"))]).await;
        act(&checkout.files, NEW_PARAMETER);
        checkout.files.replace("a.py", "bad", if mends { "good" } else { "bad " });
        assert_eq!(checkout.ask().await.doubts, doubts);
    }
}
