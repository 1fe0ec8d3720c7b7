//! Which errors are new, and how sure that is.

use warden_check::{Baseline, Check, Error, Subject};
use warden_server_manager::Certainty;

use crate::checkout::{Checkout, USER, places};

#[tokio::test]
async fn only_new_errors_are_reported() {
    let cases: [(&str, &str, &[&str], usize); 5] = [
        ("x = 1\n", "x = 1\nbad\n", &["a.py:2"], 0),
        ("bad\n", "x = 1\nbad\n", &[], 1),
        ("bad\n", "bad\nx = 1\nbad\n", &["a.py:3"], 1),
        ("bad\r\nx = 1", "\u{feff}x = 2\r\nbad\r\nx = 1", &[], 1),
        ("bad\n", "x = 1\n", &[], 0),
    ];
    for (old, new, introduced, preexisting) in cases {
        let checkout = Checkout::new(&[("a.py", old)]).await;
        let session = checkout.session("s").await;
        checkout.files.write("a.py", new);
        let report = checkout.ask(&session).await;
        assert_eq!(places(&report.introduced), introduced, "{new:?}");
        assert_eq!(
            (report.preexisting, report.certainty),
            (preexisting, Certainty::Final),
            "{new:?}"
        );
    }
}

#[tokio::test]
async fn a_wandering_error_is_old_where_it_only_moved_and_else_named_wherever_a_build_finds_it() {
    let user = "from prices import total\ndeep\n";
    let prices = |parameters, named| format!("def total({parameters}): ...\n# {named}\n");
    let cases: [(&str, &str, bool, &[&str]); 7] = [
        ("a.py", "b.py", false, &[]),
        ("", "a.py B.PY", false, &["a.py:2", "b.py:2"]),
        ("B.PY", "a.py B.PY", false, &["a.py:2"]),
        ("a.py", "a.py B.PY", false, &[]),
        ("", "b.py", false, &["b.py:2"]),
        ("a.py", "a.py b.py", false, &["b.py:2"]),
        ("a.py", "b.py", true, &["b.py:2"]),
    ];
    for (before, after, is_edited, introduced) in cases {
        let old = prices("x", before);
        let checkout = Checkout::new(&[("prices.py", &old), ("a.py", user), ("b.py", user)]).await;
        let session = checkout.session("s").await;
        checkout.check(&session).run(Subject::Survey(None)).await.expect("a survey");
        checkout.files.write("prices.py", prices("x, y", after));
        if is_edited {
            checkout.files.replace("b.py", "deep\n", "deep\nx = 1\n");
        }
        let report = checkout.ask(&session).await;
        assert_eq!(places(&report.introduced), introduced, "{before:?} to {after:?}");
    }
}

#[tokio::test]
async fn a_changed_message_is_new_only_where_the_edit_changed_it() {
    let user = "from prices import total\ntotal(1, 2, 3)\nbad\nbad\n";
    let cases: [(&str, bool, &[&str]); 3] = [
        ("def total(y): ...\n", false, &[]),
        ("def total(x, y): ...\n", false, &["a.py:2"]),
        ("def total(y): ...\n", true, &["a.py:2", "a.py:3", "a.py:4"]),
    ];
    for (prices, forgetful, introduced) in cases {
        let files = [("prices.py", "def total(x): ...\n"), ("a.py", user)];
        let mut checkout = Checkout::new(&files).await;
        let session = checkout.session("s").await;
        checkout.check(&session).run(Subject::Survey(None)).await.expect("a survey");
        (checkout.fakes.remark, checkout.fakes.forgetful) = (", in other words", forgetful);
        checkout.files.write("prices.py", prices);
        let report = checkout.ask(&session).await;
        assert_eq!(places(&report.introduced), introduced, "{prices:?}");
        assert_eq!(report.preexisting, 3 - introduced.len(), "{prices:?}");
    }
}

#[tokio::test]
async fn the_sessions_own_error_still_stands_in_other_words() {
    let mut checkout = Checkout::new(&[("cart.py", USER)]).await;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    assert_eq!(places(&checkout.ask(&session).await.introduced), ["cart.py:2"]);
    checkout.fakes.remark = ", in other words";
    checkout.files.replace("cart.py", "from", "x = 1\nfrom");
    let report = checkout.ask(&session).await;
    assert_eq!((report.introduced.len(), report.resolved), (0, 0));
    assert_eq!(report.standing.values().sum::<usize>(), 1);
}

#[tokio::test]
async fn an_error_is_told_once_and_stands_until_it_is_mended() {
    let checkout = Checkout::new(&[("cart.py", USER), ("other.py", "x = 1\n")]).await;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    assert_eq!(places(&checkout.ask(&session).await.introduced), ["cart.py:2"]);
    assert_eq!(checkout.questions("server"), 2);
    let again = checkout.ask(&session).await;
    assert_eq!((again.introduced.len(), again.standing.len()), (0, 1));
    checkout.files.replace("cart.py", "(1)", "(1, 2)");
    let mended = checkout.ask(&session).await;
    assert_eq!((mended.resolved, mended.standing.len()), (1, 0));
}

#[tokio::test]
async fn a_dependent_without_a_judge_is_named_only_when_the_change_reaches_it() {
    let notebook = r#"{"cells": [{"cell_type": "code", "source": ["from prices import total\n", "total(1)"]}]}"#;
    let checkout = Checkout::new(&[("sales.ipynb", notebook)]).await;
    let session = checkout.session("s").await;
    checkout.files.replace("prices.py", "...\n", "...\ndef other() -> int: return 1\n");
    assert_eq!(checkout.ask(&session).await.certainty, Certainty::Final);
    checkout.add_parameter();
    let report = checkout.ask(&session).await;
    assert_eq!(report.certainty, Certainty::Incomplete);
    assert_eq!(report.uncovered[0].path, checkout.files.path("sales.ipynb"));
}

#[tokio::test]
async fn errors_without_a_baseline_are_not_called_new() {
    let mut checkout = Checkout::new(&[("cart.py", USER)]).await;
    checkout.fakes.forgetful = true;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    let report = checkout.ask(&session).await;
    assert_eq!(
        (report.introduced.len(), places(&report.unattributed)),
        (0, vec!["cart.py:2".to_owned()])
    );
}

#[tokio::test]
async fn an_unfinished_file_is_taken_up_again_also_by_another_process() {
    let checkout = Checkout::new(&[("a.py", USER), ("b.py", USER)]).await;
    let session = checkout.session("s").await;
    *checkout.fakes.stuck_on.lock().expect("a lock") = Some("b.py");
    checkout.add_parameter();
    let first = checkout.ask(&session).await;
    assert_eq!((first.certainty, first.extent.left), (Certainty::Incomplete, 1));
    drop(session);
    *checkout.fakes.stuck_on.lock().expect("a lock") = None;
    let second =
        checkout.ask(&Baseline::new(checkout.files.home(), checkout.files.root(), Some("s"))).await;
    assert_eq!(
        (places(&second.introduced), second.certainty),
        (vec!["b.py:2".to_owned()], Certainty::Final)
    );
}

#[tokio::test]
async fn new_warnings_are_listed_on_request() {
    let checkout = Checkout::new(&[("a.py", "meh\n")]).await;
    let session = checkout.session("s").await;
    checkout.files.write("a.py", "x = 1\nmeh\n");
    assert!(checkout.ask(&session).await.warnings.is_empty());
    checkout.files.write("a.py", "x = 1\nmeh\ny = 2\nmeh\n");
    let report = Check { warnings: true, ..checkout.check(&session) }
        .run(Subject::Everything)
        .await
        .expect("a report");
    assert_eq!((places(&report.warnings), report.introduced.len()), (vec!["a.py:4".to_owned()], 0));
}

#[tokio::test]
async fn since_covers_commits_and_dirty_files_from_the_merge_base() {
    let checkout =
        Checkout::new(&[("cart.py", USER), ("old.py", "bad\n"), ("moved é.py", "bad\n")]).await;
    let files = &checkout.files;
    assert!(files.git(&["branch", "feature"]));
    files.write("later.py", "bad\n");
    files.commit();
    assert!(files.git(&["switch", "feature"]) && files.git(&["mv", "moved é.py", "new place.py"]));
    checkout.add_parameter();
    files.commit();
    files.write_all(&[("draft.py", "x = 1\ny = 2\nx = total(1)\n"), ("old.py", "x = 1\nbad\n")]);
    let since = |revision| Baseline::since(files.home(), files.root(), revision);
    for _ in 0..2 {
        assert_eq!(
            places(&checkout.ask(&since("main")).await.introduced),
            ["cart.py:2", "draft.py:3"]
        );
    }
    for revision in ["no-such-branch", "--all"] {
        let failure = checkout.check(&since(revision)).run(Subject::Everything).await;
        assert!(matches!(failure, Err(Error::Revision(_))), "{failure:?}");
    }
}
