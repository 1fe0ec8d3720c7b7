//! The first word, the last, and the last that is had ahead.

use warden_check::{Basis, Check};
use warden_lsp_proto::Certainty;

use crate::checkout::{Checkout, NEW_PARAMETER, USER, last_word, messages, places};

const TYPED: &str = "def double(x: int) -> int:\n    return x + x\n";

async fn with_build() -> Checkout {
    let mut checkout =
        Checkout::new(&[("a.py", "a1\na2\n"), ("cart.py", USER), ("typed.py", TYPED)]).await;
    checkout.fakes.has_build = true;
    checkout
}

#[tokio::test]
async fn the_server_reads_what_is_near_and_the_build_reads_all() {
    let mut checkout = with_build().await;
    let first = checkout.play(&format!("edit {NEW_PARAMETER}")).await.expect("a report");
    assert_eq!((first.basis, places(&first.introduced)), (Basis::Near, vec!["cart.py:2".into()]));
    assert_eq!(checkout.questions("server"), ["cart.py", "prices.py"]);
    assert!(checkout.questions("build").is_empty());
    let last = checkout.ask().await;
    assert_eq!((last.basis, last.introduced.len(), last.standing.len()), (Basis::Whole, 0, 1));
    assert_eq!(checkout.questions("build"), ["a.py", "cart.py", "prices.py", "typed.py"]);
    assert!(checkout.questions("server").is_empty());
}

#[tokio::test]
async fn the_build_and_its_linter_have_the_last_word() {
    for (word, first, end) in
        [("picky", "picky", "clean"), ("deep", "", "held deep"), ("lint", "", "held lint")]
    {
        let mut checkout = with_build().await;
        let report = checkout.play(&format!("edit a.py a1 {word}; {end}")).await.expect("a report");
        assert_eq!(messages(&report.introduced), first);
    }
}

#[tokio::test]
async fn what_the_build_has_overruled_is_a_warning_and_is_not_told_again() {
    let mut checkout = with_build().await;
    checkout.play("edit a.py a1 picky").await;
    let last = last_word(Check { warnings: true, ..checkout.check() }).await.expect("a report");
    assert_eq!((messages(&last.warnings), last.standing.len()), ("picky".into(), 0));

    let mut checkout = with_build().await;
    let next =
        checkout.play("edit a.py a1 picky; clean; edit a.py a2 fine").await.expect("a report");
    assert_eq!((next.introduced.len(), next.standing.len()), (0, 0));
}

#[tokio::test]
async fn a_contained_edit_needs_its_file_alone() {
    for (edit, end, count) in
        [("x\n bad\n", "held bad", 1), ("x\n x#why\n", "clean", 1), ("double twice", "clean", 4)]
    {
        let mut checkout = with_build().await;
        checkout.play(&format!("edit typed.py {edit}; {end}")).await;
        assert_eq!(
            [checkout.questions("build").len(), checkout.questions("linter").len()],
            [count; 2],
            "{edit}"
        );
    }
}

#[tokio::test]
async fn findings_from_ahead_are_passed_on_once_and_lint_waits_for_the_end() {
    let mut checkout = with_build().await;
    checkout.play("edit a.py a1 deep; edit a.py a2 lint").await;
    checkout.check().judge_ahead().await.expect("a last word");
    for (basis, told) in [(Basis::Whole, "deep"), (Basis::Near, "")] {
        let report = checkout.play("run git status").await.expect("a report");
        assert_eq!((report.basis, &*messages(&report.introduced)), (basis, told));
    }
    checkout.play("held deep lint").await;
}

#[tokio::test]
async fn a_clean_word_from_ahead_spares_the_build_at_the_end() {
    let mut checkout = with_build().await;
    checkout.play("edit a.py a1 fine").await;
    checkout.check().judge_ahead().await.expect("a last word");
    checkout.questions("build");
    checkout.play("run git status; clean").await;
    assert!(checkout.questions("build").is_empty());
}

#[tokio::test]
async fn findings_that_an_edit_outdates_are_never_told() {
    let mut checkout = with_build().await;
    checkout.play("edit a.py a1 deep").await;
    checkout.check().judge_ahead().await.expect("a last word");
    let report = checkout.play("edit a.py deep fine; clean").await.expect("a report");
    assert!(report.introduced.is_empty());
}

#[tokio::test]
async fn findings_that_were_not_told_outlive_the_process() {
    let mut checkout = with_build().await;
    checkout.play("edit a.py a1 deep").await;
    checkout.check().judge_ahead().await.expect("a last word");
    checkout.restart();
    assert_eq!(messages(&checkout.ask().await.introduced), "deep");
}

#[tokio::test]
async fn of_more_users_than_a_hook_reads_each_is_told_once() {
    let names: Vec<_> = (0..200).map(|at| format!("user{at}.py")).collect();
    let mut checkout = Checkout::new(&Vec::from_iter(names.iter().map(|it| (&**it, USER)))).await;
    let near = checkout.play(&format!("edit {NEW_PARAMETER}")).await.expect("a report");
    assert_eq!(
        (near.introduced.len() + near.extent.left, near.certainty),
        (200, Certainty::Incomplete)
    );
    checkout.questions("server");
    let idle = checkout.play("run git status").await.expect("a report");
    assert_eq!((idle.introduced.len(), checkout.questions("server").len()), (0, 0));
    let rest = checkout.ask().await;
    assert_eq!((rest.introduced.len(), rest.certainty), (near.extent.left, Certainty::Final));
}

#[tokio::test]
async fn a_study_gives_the_other_tree_before_the_edit() {
    let mut checkout =
        Checkout::new(&[("cart.py", &format!("{USER}bad\n")), ("a.py", "a1\n")]).await;
    checkout.fakes.forgetful = true;
    let near =
        checkout.check().likely_next(&checkout.files.path("prices.py")).await.expect("users");
    assert_eq!(near, ["prices.py", "cart.py"].map(|file| checkout.files.path(file)));
    checkout.check().study(&near, false).await.expect("a result");
    let report = checkout.play(&format!("edit {NEW_PARAMETER}")).await.expect("a report");
    assert_eq!((places(&report.introduced), report.preexisting), (vec!["cart.py:2".into()], 1));
}

#[tokio::test]
async fn the_first_word_sees_the_end_of_an_error_that_the_last_word_told() {
    for (script, standing) in [
        ("edit a.py a1 deep; held deep; edit a.py deep fine", 0),
        ("edit a.py a1 deep; held deep; edit a.py a2 fine", 1),
        (
            &format!(
                "edit a.py a1 fine; edit {NEW_PARAMETER}; held total/2; edit prices.py tax,count number"
            ),
            0,
        ),
    ] {
        let report = with_build().await.play(script).await.expect("a report");
        assert_eq!(report.standing.len(), standing, "{script}");
    }
}

#[tokio::test]
async fn a_first_edit_that_was_seen_before_its_hook_is_still_a_change() {
    let mut checkout = Checkout::new(&[("a.py", "a1\n")]).await;
    checkout.play("do a.py a1 bad1; before").await;
    let report = checkout.play("after a.py").await.expect("a report");
    assert_eq!(messages(&report.introduced), "bad1");
    checkout.play("held bad1").await;
}

/// Has the verdict that slow judges owe, as if they had been given their time.
async fn catch_up(checkout: &mut Checkout) {
    checkout.fakes.is_slow = false;
    assert!(!checkout.check().catch_up().await.expect("a first word"));
    checkout.fakes.is_slow = true;
}

#[tokio::test]
async fn lateness_is_news_once_a_turn_and_its_verdict_comes_with_the_next_event() {
    let mut checkout = Checkout::new(&[("a.py", "a1\na2\n"), ("b.py", "b1\nb2\n")]).await;
    checkout.fakes.is_slow = true;
    for (steps, is_still_late, told) in [
        ("edit a.py a1 bad1", Some(false), ""),
        ("run git status", None, "bad1"),
        ("edit a.py a2 bad2", Some(true), ""),
        ("edit b.py b1 bad3", Some(true), "bad2"),
        ("prompt; edit b.py bad3 fine", Some(false), ""),
        ("run git status", None, ""),
    ] {
        let report = checkout.play(steps).await.expect("a report");
        let lateness = report.is_late().then_some(report.is_still_late);
        assert_eq!((lateness, &*messages(&report.introduced)), (is_still_late, told), "{steps}");
        catch_up(&mut checkout).await;
    }
}

#[tokio::test]
async fn a_late_verdict_that_failed_is_told_once() {
    let mut checkout = Checkout::new(&[("a.py", "a1\n")]).await;
    checkout.fakes.is_slow = true;
    assert!(checkout.play("edit a.py a1 bad1").await.expect("a report").is_late());
    checkout.fakes.stuck_on = Some("a.py");
    for gaps in [1, 0, 0] {
        catch_up(&mut checkout).await;
        assert_eq!(checkout.play("run git status").await.expect("a report").gaps.len(), gaps);
    }
    (checkout.fakes.is_slow, checkout.fakes.stuck_on) = (false, None);
    checkout.play("held bad1").await;
}
