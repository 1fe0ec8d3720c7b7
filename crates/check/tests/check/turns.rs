//! The three ends of a turn.

use crate::checkout::{Checkout, NEW_PARAMETER, USER, messages};
use crate::fake::PACKAGE;

async fn checkout() -> Checkout {
    let mut checkout = Checkout::new(&[("a.py", "a1\na2\na3\na4\nbad_old\n")]).await;
    checkout.play("prompt").await;
    checkout
}

#[tokio::test]
async fn a_turn_is_held_only_for_news_and_three_times_at_most() {
    let held = "edit a.py a1 bad1; held bad1";
    let scripts = [
        "clean; prompt; edit a.py a1 fine; clean",
        &format!("{held}; edit a.py bad1 fine; clean"),
        &format!("{held}; unconfirmed"),
        &format!("{held}; edit a.py a2 fine; unconfirmed"),
        &format!(
            "{held}; edit a.py a2 bad2; held bad1 bad2; edit a.py a3 bad3; held bad1 bad2 bad3; edit a.py a4 bad4; unconfirmed; prompt; unconfirmed"
        ),
        &format!("{held}; unconfirmed; prompt; run git status; unconfirmed"),
        &format!("{held}; unconfirmed; do b.py fine; prompt; unconfirmed"),
        &format!("{held}; unconfirmed; prompt; edit a.py a2 fine; held bad1"),
        &format!("{held}; unconfirmed; do a.py bad1 a1; prompt; clean"),
        "edit a.py a1 bad1; stop; prompt; unconfirmed",
        "edit a.py a1 fine; do b.py bad_user; prompt; clean",
    ];
    for script in scripts {
        for is_restless in [false, true] {
            let mut checkout = checkout().await;
            checkout.is_restless = is_restless;
            checkout.play(script).await;
        }
    }
}

#[tokio::test]
async fn the_user_s_edit_of_its_file_does_not_make_an_error_hold_again() {
    let ended = "edit a.py a1 bad1; held bad1; unconfirmed";
    checkout().await.play(&format!("{ended}; do a.py a3 fine; prompt; unconfirmed")).await;
}

#[tokio::test]
async fn with_a_stuck_judge_reported_errors_hold_while_their_files_are_unchanged() {
    for (before, after) in [
        ("edit a.py a1 bad1", "held bad1"),
        ("edit a.py a1 bad1", "edit b.py fine; held bad1"),
        ("edit a.py a1 bad1", "edit a.py bad1 fine; unconfirmed"),
        ("edit a.py a1 fine", "unconfirmed; prompt; unconfirmed"),
    ] {
        let mut checkout = checkout().await;
        checkout.play(before).await;
        checkout.fakes.stuck_on = Some(".py");
        checkout.play(after).await;
    }
}

#[tokio::test]
async fn what_an_unconfirmed_turn_missed_holds_the_next() {
    let mut checkout = Checkout::new(&[("cart.py", USER)]).await;
    checkout.fakes.stuck_on = Some("cart.py");
    checkout.play(&format!("prompt; edit {NEW_PARAMETER}; unconfirmed")).await;
    checkout.fakes.stuck_on = None;
    checkout.play("prompt; held total/2").await;
}

async fn with_package() -> Checkout {
    let files =
        [(".gitignore", ".venv\n"), (PACKAGE, "rate\n"), ("a.py", "import rates\nrate\nbad_old\n")];
    Checkout::new(&files).await
}

#[tokio::test]
async fn changed_packages_are_compared_with_the_last_result_under_the_old_ones() {
    let upgrade = format!(
        "{PACKAGE} other && .venv/lib/python3.12/site-packages/rates-2.dist-info/METADATA 2"
    );
    for (script, end) in [
        (format!("run {upgrade}"), "held rate"),
        (
            format!(
                "run {upgrade}; held rate; edit b.py fine; unconfirmed; prompt; edit b.py good"
            ),
            "held rate",
        ),
        (format!("run {upgrade}; held rate; edit a.py \nrate\n \n"), "clean"),
        (format!("stop; do {upgrade}; prompt; edit b.py fine"), "clean"),
    ] {
        let mut checkout = with_package().await;
        checkout.check().study(&[checkout.files.path("a.py")], false).await.expect("a result");
        checkout.play(&format!("prompt; {script}; {end}")).await;
    }

    let mut checkout = with_package().await;
    checkout.play(&format!("run {upgrade}")).await;
    let report = checkout.ask().await;
    assert_eq!(
        [&report.introduced, &report.unattributed].map(|it| messages(it)),
        ["", "bad_old rate"]
    );
}
