//! Whose error it is.

use warden_check::Subject;

use crate::checkout::{Checkout, USER, places};

/// A branch `other` whose `cart.py` has an error and whose `notes.py` differs.
async fn with_branch() -> Checkout {
    let checkout = Checkout::new(&[("cart.py", USER), ("notes.py", "x = 1\n")]).await;
    assert!(checkout.files.git(&["switch", "-c", "other"]));
    checkout.files.write_all(&[("cart.py", &format!("{USER}bad\n")), ("notes.py", "x = 2\n")]);
    checkout.files.commit();
    assert!(checkout.files.git(&["switch", "main"]));
    checkout
}

#[tokio::test]
async fn what_comes_with_another_commit_is_old() {
    for command in [
        &["switch", "other"][..],
        &["merge", "other"],
        &["rebase", "other"],
        &["reset", "--hard", "other"],
    ] {
        let checkout = with_branch().await;
        let session = checkout.session("s").await;
        checkout.files.replace("cart.py", "(1)", "(2)");
        checkout.hook(&session, Some("cart.py")).await;
        assert!(checkout.files.git(&["checkout", "cart.py"]) && checkout.files.git(command));
        let moved = checkout.hook(&session, None).await;
        assert_eq!((moved.introduced.len(), moved.extent.foreign), (0, 2), "{command:?}");
        checkout.add_parameter();
        assert_eq!(
            places(&checkout.hook(&session, Some("prices.py")).await.introduced),
            ["cart.py:2"],
            "{command:?}"
        );
    }
}

#[tokio::test]
async fn an_edit_that_the_same_command_commits_is_its_own() {
    let checkout = with_branch().await;
    let session = checkout.session("s").await;
    checkout.add_parameter();
    checkout.files.commit();
    assert!(checkout.files.git(&["merge", "other"]));
    assert_eq!(places(&checkout.hook(&session, None).await.introduced), ["cart.py:2"]);
}

#[tokio::test]
async fn a_merge_conflict_is_its_own() {
    let checkout = with_branch().await;
    checkout.files.write("notes.py", "x = 3\n");
    checkout.files.commit();
    let session = checkout.session("s").await;
    assert!(!checkout.files.git(&["rebase", "other"]));
    checkout.files.replace("notes.py", "=======", "bad");
    let introduced = checkout.hook(&session, None).await.introduced;
    assert_eq!(Vec::from_iter(introduced.iter().map(|it| it.path.as_str())), ["notes.py"]);
}

#[tokio::test]
async fn another_session_s_edit_is_old_to_a_session_with_hooks() {
    for file in [Some("prices.py"), None] {
        let checkout = Checkout::new(&[("cart.py", USER)]).await;
        let (first, second, asker) =
            (checkout.session("1").await, checkout.session("2").await, checkout.session("3").await);
        checkout.add_parameter();
        assert_eq!(places(&checkout.hook(&first, file).await.introduced), ["cart.py:2"]);
        second.begin_tool_call();
        checkout.files.write("cart.py", format!("{USER}bad\n"));
        assert_eq!(places(&checkout.hook(&second, None).await.introduced), ["cart.py:3"]);
        assert_eq!(places(&checkout.ask(&asker).await.introduced), ["cart.py:2", "cart.py:3"]);
    }
}

#[tokio::test]
async fn of_two_commands_at_once_both_hear_of_an_edit() {
    let checkout = Checkout::new(&[("cart.py", USER)]).await;
    let sessions = [checkout.session("1").await, checkout.session("2").await];
    sessions.iter().for_each(|session| session.begin_tool_call());
    checkout.add_parameter();
    for session in &sessions {
        assert_eq!(places(&checkout.hook(session, None).await.introduced), ["cart.py:2"]);
    }
}

#[tokio::test]
async fn own_errors_still_stand_after_another_s_edit() {
    let checkout = Checkout::new(&[("cart.py", USER)]).await;
    let (first, second) = (checkout.session("1").await, checkout.session("2").await);
    checkout.files.write("cart.py", format!("{USER}bad\n"));
    checkout.hook(&first, Some("cart.py")).await;
    checkout.add_parameter();
    checkout.hook(&second, Some("prices.py")).await;
    checkout.hook(&first, None).await;
    checkout.files.replace("cart.py", "bad\n", "bad\nx = 1\n");
    let report = checkout.hook(&first, Some("cart.py")).await;
    assert_eq!((report.introduced.len(), report.standing.values().sum::<usize>()), (0, 1));
}

#[tokio::test]
async fn an_edit_that_another_session_announced_and_never_made_is_one_s_own() {
    let checkout = Checkout::new(&[("cart.py", USER)]).await;
    let (first, second) = (checkout.session("1").await, checkout.session("2").await);
    checkout.check(&second).prepare(&[checkout.files.path("prices.py")]).await.expect("a note");
    checkout.add_parameter();
    assert!(checkout.hook(&first, None).await.introduced.is_empty());
    checkout.check(&second).run(Subject::Outstanding).await.expect("the end of a turn");
    assert_eq!(places(&checkout.hook(&first, None).await.introduced), ["cart.py:2"]);
}
