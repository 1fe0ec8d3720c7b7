//! The answer from the near files, and the sweep of the rest.

use std::collections::BTreeSet;

use warden_check::{Baseline, Stride};
use warden_server_manager::Certainty;

use crate::checkout::{Checkout, USER, places};

/// More than one report after an edit takes on.
const USERS: usize = 200;

async fn crowded() -> Checkout {
    let names: Vec<_> = (0..USERS).map(|at| format!("user{at}.py")).collect();
    Checkout::new(&Vec::from_iter(names.iter().map(|name| (name.as_str(), USER)))).await
}

#[tokio::test]
async fn each_error_is_told_once_and_an_idle_hook_asks_no_judge() {
    let checkout = crowded().await;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    let near = checkout.hook(&session, Some("prices.py")).await;
    assert!(near.extent.sweep_is_new);
    assert_eq!(near.introduced.len() + near.extent.sweeping, USERS);
    checkout.questions("server");

    let idle = checkout.hook(&session, None).await;
    assert_eq!(
        (idle.introduced.len(), idle.extent.sweep_is_new, checkout.questions("server")),
        (0, false, 0)
    );
    checkout.sweep(&session).await;
    assert_eq!(checkout.questions("server"), near.extent.sweeping);
    let far = checkout.hook(&session, None).await;
    let all: BTreeSet<_> =
        [places(&near.introduced), places(&far.introduced)].concat().into_iter().collect();
    assert_eq!(
        (all.len(), far.introduced.len(), far.extent.sweeping),
        (USERS, near.extent.sweeping, 0)
    );
    let last = checkout.ask(&session).await;
    assert_eq!(
        (last.introduced.len(), last.standing.len(), last.certainty),
        (0, USERS, Certainty::Final)
    );
}

#[tokio::test]
async fn an_explicit_check_finishes_the_sweep() {
    let checkout = crowded().await;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    let near = checkout.hook(&session, Some("prices.py")).await;
    checkout.check(&session).sweep(10).await.expect("a part");
    let rest = checkout.ask(&session).await;
    assert_eq!(
        (near.introduced.len() + rest.introduced.len(), rest.certainty),
        (USERS, Certainty::Final)
    );
}

#[tokio::test]
async fn findings_that_an_edit_outdates_are_never_told() {
    let checkout = crowded().await;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    checkout.hook(&session, Some("prices.py")).await;
    checkout.sweep(&session).await;
    checkout.files.replace("prices.py", ", tax: int", "");
    assert!(checkout.hook(&session, Some("prices.py")).await.introduced.is_empty());
    checkout.sweep(&session).await;
    let last = checkout.ask(&session).await;
    assert_eq!(
        (last.introduced.len(), last.standing.len(), last.certainty),
        (0, 0, Certainty::Final)
    );
}

#[tokio::test]
async fn findings_that_were_not_told_outlive_the_process() {
    let checkout = crowded().await;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    let near = checkout.hook(&session, Some("prices.py")).await;
    checkout.sweep(&session).await;
    drop(session);
    let rest =
        checkout.ask(&Baseline::new(checkout.files.home(), checkout.files.root(), Some("s"))).await;
    assert_eq!(near.introduced.len() + rest.introduced.len(), USERS);
}

#[tokio::test]
async fn a_batch_judge_is_left_to_the_sweep_and_runs_once() {
    let mut checkout = crowded().await;
    checkout.fakes.with_batch = true;
    let session = checkout.session("s").await;
    checkout.files.write("prices.py", "def total(count: float) -> int: ...\nuntyped\n");
    let near = checkout.hook(&session, Some("prices.py")).await;
    assert_eq!((near.introduced.len(), checkout.questions("batch")), (0, 0));
    checkout.sweep(&session).await;
    assert_eq!((checkout.questions("server"), checkout.questions("batch")), (USERS + 1, USERS + 1));
    assert_eq!(places(&checkout.hook(&session, None).await.introduced), ["prices.py:2"]);
}

async fn after_a_failed_sweep() -> (Checkout, Baseline) {
    let checkout = crowded().await;
    let session = checkout.session("s").await;
    *checkout.fakes.stuck_on.lock().expect("a lock") = Some("user99.py");
    checkout.files.replace("prices.py", "count: int", "count: float");
    checkout.hook(&session, Some("prices.py")).await;
    checkout.sweep(&session).await;
    (checkout, session)
}

#[tokio::test]
async fn a_sweep_that_cannot_finish_says_so_once() {
    let (checkout, session) = after_a_failed_sweep().await;
    let told = checkout.hook(&session, None).await;
    assert_eq!((told.certainty, told.gaps.is_empty()), (Certainty::Incomplete, false));
    assert!(checkout.hook(&session, None).await.gaps.is_empty());
    assert_eq!(checkout.ask(&session).await.extent.left, 1);
}

#[tokio::test]
async fn a_failure_of_the_sweep_is_not_told_once_a_check_has_got_past_it() {
    let (checkout, session) = after_a_failed_sweep().await;
    *checkout.fakes.stuck_on.lock().expect("a lock") = None;
    let report = checkout.ask(&session).await;
    assert_eq!((report.certainty, report.gaps.len()), (Certainty::Final, 0));
}

#[tokio::test]
async fn warming_gives_the_baseline_before_the_edit() {
    let mut checkout =
        Checkout::new(&[("cart.py", &format!("{USER}bad\n")), ("other.py", "x = 1\n")]).await;
    checkout.fakes.forgetful = true;
    let session = checkout.session("s").await;
    let near =
        checkout.check(&session).near(&checkout.files.path("prices.py")).await.expect("the users");
    assert_eq!(near, ["prices.py", "cart.py"].map(|file| checkout.files.path(file)));
    checkout.check(&session).study(&near, Stride::Files).await;
    checkout.add_parameter();
    let report = checkout.hook(&session, Some("prices.py")).await;
    assert_eq!((places(&report.introduced), report.preexisting), (vec!["cart.py:2".to_owned()], 1));
}
