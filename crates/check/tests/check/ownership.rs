//! Whose error it is. Each case is a script for [`Checkout::play`], and how the turn then ends.

use warden_check::{Gap, Occasion};
use warden_testkit::Sandbox;
use warden_workspace::Content;

use crate::checkout::{Checkout, NEW_PARAMETER, PRICES, USER, act};

const OWN: &str = "held bad_own";
const CLEAN: &str = "clean";

/// Every case is played in each of these.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Setting {
    Plain,
    /// The process is replaced after every event.
    Restarts,
    Reftable,
    Crlf,
    NoReflog,
}

/// `a.py` has the lines `a1` to `a9`, and `b.py` likewise. Three branches are one commit ahead of
/// `main`: `other` breaks line 8 of both, `clash` rewrites `b2`, and `caller` adds a user of `total`.
async fn checkout(setting: Setting) -> Option<Checkout> {
    let files = Sandbox::new();
    let format = (setting == Setting::Reftable).then_some("--ref-format=reftable");
    // Git has had reftables since 2.45.
    files.git(&Vec::from_iter(["init"].into_iter().chain(format))).then_some(())?;
    match setting {
        Setting::Crlf => act(&files, "git config core.autocrlf true"),
        Setting::NoReflog => act(&files, "git config core.logAllRefUpdates false"),
        _ => {}
    }
    let end = if setting == Setting::Crlf { "\r\n" } else { "\n" };
    for name in ["a", "b"] {
        files.write(
            &format!("{name}.py"),
            String::from_iter((1..10).map(|at| format!("{name}{at}{end}"))),
        );
    }
    files.write_all(&[PRICES]);
    files.commit();
    for (branch, change) in [
        ("other", "a.py a8 bad_theirs && b.py b8 bad_theirs"),
        ("clash", "a.py a8 bad_theirs && b.py b2 theirs"),
        ("caller", "cart.py total(1)"),
    ] {
        act(
            &files,
            &format!(
                "git switch -c {branch} && {change} && git add -A && git commit -m {branch} --date=2020-01-01T12:00 && git switch main"
            ),
        );
    }
    let mut checkout = Checkout::of(files).await;
    checkout.is_restless = setting == Setting::Restarts;
    Some(checkout)
}

async fn play_in(settings: &[Setting], cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (script, expected) in cases {
        for &setting in settings {
            let Some(mut checkout) = checkout(setting).await else { continue };
            checkout.play(&format!("prompt; {script}")).await;
            let found = checkout.end_turn().await;
            wrong.extend((found != *expected).then(|| format!("{setting:?}: {script}: {found}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

async fn play(cases: &[(&str, &str)]) {
    play_in(&[Setting::Plain, Setting::Restarts], cases).await;
}

async fn play_with_any_git(cases: &[(&str, &str)]) {
    use Setting::*;
    play_in(&[Plain, Restarts, Reftable, Crlf, NoReflog], cases).await;
}

#[tokio::test]
async fn what_git_brings_is_foreign() {
    play_with_any_git(&[
        ("run git switch other", CLEAN),
        ("run git merge other", CLEAN),
        ("run git merge --no-ff -m m other", CLEAN),
        ("run git merge --no-ff --no-commit other", CLEAN),
        ("run git merge --squash other", CLEAN),
        ("run git rebase other", CLEAN),
        ("run git cherry-pick other", CLEAN),
        ("run git cherry-pick -n other", CLEAN),
        ("run git merge --squash other; run git commit -m m", CLEAN),
        ("edit a.py a2 bad_own; run git reset --hard other", CLEAN),
        ("edit a.py a2 bad_own; run git reset --hard", CLEAN),
        ("edit a.py a2 bad_own; run git stash", CLEAN),
    ])
    .await;
}

#[tokio::test]
async fn a_squash_merge_that_the_same_command_commits_brings_only_what_was_there() {
    let squash = |branch| format!("git merge --squash {branch} && git commit -m m");
    let own_branch = "git switch -c own && a.py a2 bad_own && git commit -am m && git switch main";
    play(&[
        (&format!("run {}", squash("other")), CLEAN),
        (&format!("run {} && a.py a2 bad_own", squash("other")), OWN),
        (&format!("run {own_branch} && {}", squash("own")), OWN),
        (&format!("run {own_branch}; run {}", squash("own")), OWN),
        ("run git reset && a.py a2 bad_own && git commit -am m && git branch copy", OWN),
    ])
    .await;
}

#[tokio::test]
async fn a_change_that_may_be_a_neighbours_is_not_called_clean_when_asked_about() {
    let mut checkout = checkout(Setting::Plain).await.expect("git");
    checkout.play("prompt; peer before a.py; do a.py a2 bad_whose").await;
    let file = [checkout.files.path("a.py")];
    let report = checkout.check().first_word(Occasion::Question(&file)).await.expect("a report");
    assert!(matches!(report.gaps[..], [Gap::Undecided(_)]), "{report:?}");
    assert_eq!(checkout.ask().await.extent.foreign, 1);
}

#[tokio::test]
async fn errors_come_with_what_else_may_explain_them() {
    for (script, expected) in [
        ("edit a.py a2 bad_own", ""),
        ("peer before; edit a.py a2 bad_own", ""),
        ("before a.py; peer edit a.py a8 bad_theirs; do a.py a2 own; after a.py", "Shared"),
        ("before; peer before; do a.py a2 bad_whose; after", "Shared"),
        ("run git switch other; edit a.py bad_theirs a8 && a.py a2 bad_own", ""),
    ] {
        let mut checkout = checkout(Setting::Plain).await.expect("git");
        let report = checkout.play(&format!("prompt; {script}")).await.expect("a report");
        let doubts = format!("{:?}", report.doubts);
        assert_eq!(doubts.split(['[', '(', ']']).nth(1), Some(expected), "{script}");
    }
}

#[tokio::test]
async fn a_new_file_is_known_as_new_though_its_hook_outruns_the_watcher() {
    let mut checkout = Checkout::new(&[]).await;
    for at in 0..30 {
        checkout.play(&format!("edit new{at}.py fine")).await;
    }
    let view = checkout.check().view().await.expect("the trees");
    assert!(view.edits.values().all(|it| it.old == Content::Absent), "{:?}", view.edits);
}

#[tokio::test]
async fn own_lines_stay_own_beside_what_git_brings() {
    play_with_any_git(&[
        ("edit a.py a2 bad_own; run git pull --autostash . other", OWN),
        ("edit a.py a2 bad_own; run git rebase --autostash other", OWN),
        ("edit a.py a2 bad_own; run git commit -am m; run git rebase other", OWN),
        ("edit a.py a2 bad_own; run git commit -am m; run git cherry-pick other", OWN),
        ("edit a.py a2 bad_own; run git commit -am m; run git merge --squash other", OWN),
        ("edit a.py a2 bad_own; run git stash && git pull . other && git stash pop", OWN),
        ("run git switch other && a.py a2 bad_own", OWN),
        ("run git switch other; edit a.py a2 bad_own; run git reset --mixed main", OWN),
        ("run git switch other; run git reset --mixed main; edit a.py a2 bad_own", OWN),
        ("run git switch other; run git reset --mixed main && a.py a2 bad_own", OWN),
        (&format!("edit {NEW_PARAMETER}; run git rebase --autostash caller"), "held total/2"),
    ])
    .await;
}

#[tokio::test]
async fn own_text_that_git_brings_back_is_own_again() {
    let away =
        "run git switch -c mine; edit a.py a2 bad_own; run git commit -am m; run git switch other";
    play_with_any_git(&[
        ("edit a.py a2 bad_own; run git stash; run git stash pop", OWN),
        ("edit a.py a2 bad_own; run git stash; run git pull . other; run git stash pop", OWN),
        ("edit new.py bad_own; run git stash -u; run git pull . other; run git stash pop", OWN),
        ("edit a.py a2 bad_own; run git stash; stop; do git stash pop; prompt", OWN),
        (away, CLEAN),
        (&format!("{away}; run git switch mine"), OWN),
        (&format!("{away}; run git cherry-pick mine"), OWN),
        (&format!("{away}; run git merge --squash mine"), OWN),
        (&format!("{away}; run git merge -m m mine"), OWN),
        (&format!("{away}; run git rebase other mine"), OWN),
        ("edit a.py a2 bad_own; edit a.py a5 bad_too; run git stash; run git pull . other; run git stash pop", "held bad_own bad_too"),
        ("run git switch other; edit a.py a2 fine; run git stash; run git stash pop", CLEAN),
    ])
    .await;
}

/// Only the log of `HEAD` shows the steps within one command.
#[tokio::test]
async fn an_edit_that_the_same_command_commits_is_own() {
    use Setting::*;
    let away = "run git switch -c mine && a.py a2 bad_own && git commit -am m && git switch other";
    let cases = [
        ("run a.py a2 bad_own && git commit -am m", OWN),
        ("run a.py a2 bad_own && git commit -am m && git merge -m m other", OWN),
        ("run a.py a2 bad_own && git commit -am m && git rebase other", OWN),
        ("run a.py a2 bad_own && git commit -am m && git switch -c mine", OWN),
        ("run git switch other && a.py a2 bad_own && git commit -a --amend -m m", OWN),
        (away, CLEAN),
        (&format!("{away}; run git switch mine"), OWN),
        (&format!("{away}; run git cherry-pick mine"), OWN),
        (&format!("{away} && git switch mine"), OWN),
        (&format!("{away} && git merge -m m mine"), OWN),
    ];
    play_in(&[Plain, Restarts, Reftable, Crlf], &cases).await;
    play_in(&[NoReflog], &cases[..1]).await;
}

#[tokio::test]
async fn a_conflict_is_own_and_the_rest_of_its_merge_is_not() {
    let mine = "edit b.py b2 mine; run git commit -am m";
    play_with_any_git(&[
        (&format!("{mine}; run !git merge clash"), CLEAN),
        (&format!("{mine}; run !git merge clash && b.py ======= bad_own"), OWN),
        (&format!("{mine}; run !git rebase clash && b.py ======= bad_own"), OWN),
        (&format!("{mine}; run !git cherry-pick clash; edit b.py ======= bad_own"), OWN),
        (&format!("{mine}; run !git merge clash; edit b.py ======= bad_own; run git merge --abort"), CLEAN),
        ("edit b.py b2 bad_own; run git commit -am m; run !git rebase clash; run git rebase --abort", OWN),
    ])
    .await;
}

#[tokio::test]
async fn what_its_tools_and_subagents_make_is_own() {
    play(&[
        ("edit a.py a2 bad_own", OWN),
        ("run new.py bad_own", OWN),
        ("edit a.py a2 bad_own; edit a.py bad_own a2", CLEAN),
        ("sub edit a.py a2 bad_own", OWN),
        ("sub run a.py a2 bad_own", OWN),
        ("stop; sub edit a.py a2 bad_own; prompt", OWN),
        (
            "edit b.py b2 bad_parent; sub edit a.py a2 bad_own; sub held bad_own",
            "held bad_own bad_parent",
        ),
        ("do a.py a2 bad_own", OWN),
        ("do a.py a2 bad_own; after a.py", OWN),
    ])
    .await;
}

#[tokio::test]
async fn another_session_s_change_is_foreign() {
    play(&[
        ("peer edit a.py a8 bad_theirs", CLEAN),
        ("peer run a.py a8 bad_theirs; run b.py b2 bad_own; peer held bad_theirs", OWN),
        ("edit a.py a2 bad_own; peer edit a.py a8 bad_theirs", OWN),
        ("edit a.py a2 bad_own; peer edit a.py bad_own (bad_own)", OWN),
        ("before; peer edit a.py a8 bad_theirs; do b.py b2 bad_own; after", OWN),
        ("peer before; edit a.py a2 bad_own; peer after; peer clean", OWN),
        ("peer before a.py; do a.py a8 bad_theirs; edit b.py b2 bad_own; peer after a.py", OWN),
        ("peer before; do a.py a8 bad_theirs; run b.py b2 fine; peer after", CLEAN),
        ("peer edit a.py a8 bad_theirs; run git commit -am m && git switch caller; run git switch main", CLEAN),
        ("before a.py; do a.py a2 bad_own; peer edit a.py a8 fine; after a.py", OWN),
    ])
    .await;
}

#[tokio::test]
async fn two_commands_that_overlap_own_a_change_together() {
    play(&[
        ("before; peer before; do a.py a2 bad_own; after; peer after; peer held bad_own", OWN),
        ("before; peer before; do a.py a2 bad_own; peer after; after; peer held bad_own", OWN),
    ])
    .await;
}

#[tokio::test]
async fn a_refused_edit_claims_nothing() {
    play(&[
        ("peer before a.py; run a.py a2 bad_own; peer stop", OWN),
        ("before a.py; peer edit a.py a8 bad_theirs", CLEAN),
        ("before a.py; peer edit a.py a8 bad_theirs; edit a.py a2 bad_own", OWN),
        ("before a.py; stop; do a.py a8 bad_theirs; prompt", CLEAN),
    ])
    .await;
}

#[tokio::test]
async fn a_change_between_turns_is_foreign() {
    play(&[
        ("clean; do a.py a8 bad_theirs; prompt", CLEAN),
        ("edit a.py a2 fine; clean; do a.py a8 bad_theirs; prompt; edit a.py a4 bad_own", OWN),
        ("edit a.py a2 bad_own; held bad_own; do a.py a4 bad_too; prompt", "held bad_own bad_too"),
        ("clean; do git switch -c user && a.py a8 bad_theirs && git commit -am m && git switch main; prompt; run git merge user", CLEAN),
        ("background; clean; do a.py a2 bad_own; prompt", OWN),
    ])
    .await;
}

#[tokio::test]
async fn there_is_no_time_between_turns_without_a_prompt() {
    let mut checkout = Checkout::new(&[("a.py", "a1\n")]).await;
    checkout.play("edit a.py a1 fine; clean; do a.py fine bad_own; held bad_own").await;
}

#[tokio::test]
async fn with_no_hooks_all_is_own_until_a_check_is_clean() {
    let mut checkout = Checkout::new(&[("cart.py", USER), ("old.py", "total(1, 2)\n")]).await;
    checkout.play(&format!("peer edit {NEW_PARAMETER}")).await;
    assert_eq!(checkout.ask().await.introduced.len(), 1);
    checkout.play("do cart.py (1) (1,2)").await;
    assert_eq!(checkout.ask().await.resolved, 1);
    checkout.play("do prices.py tax,count count").await;
    assert_eq!(checkout.ask().await.introduced.len(), 2);
}
