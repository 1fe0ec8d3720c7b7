//! Judging the files as they were before some edits, in the baseline tree.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep, timeout_at};
use warden_catalog::Launch;
use warden_check::Question;
use warden_server_manager::{Judgement, read_source};
use warden_workspace::BaselineTree;

use crate::blocking;
use crate::checkout::Checkout;

const RETRY: Duration = Duration::from_millis(50);

/// The tree, laid out for one question, and the turn to use it.
pub(super) async fn lay_out<'a>(
    checkout: &'a Checkout,
    question: Question<'_>,
) -> Option<(BaselineTree, MutexGuard<'a, ()>)> {
    let turn = timeout_at(question.deadline, checkout.files.tree_turn.lock()).await.ok()?;
    let inventory = Arc::clone(checkout.files.repository().ok()?.inventory());
    let limit =
        std::time::Instant::now() + question.deadline.saturating_duration_since(Instant::now());
    // Another process may have the tree, or a thread that goes on for a check which has ended.
    let tree = loop {
        let (state, edits) = (checkout.catalog.folders().state.clone(), question.edits.clone());
        let inventory = Arc::clone(&inventory);
        let tree = blocking(move || BaselineTree::lay_out(&state, &inventory, &edits, limit))
            .await
            .ok()?;
        let is_held = tree.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        if !is_held || Instant::now() + RETRY >= question.deadline {
            break tree;
        }
        sleep(RETRY).await;
    };
    let tree = tree.inspect_err(|error| tracing::debug!(kind = %error.kind(), "no baseline tree"));
    Some((tree.ok()?, turn))
}

/// Has a second process of a server judge the tree. The result speaks of the checkout's paths.
pub(super) async fn by_server(
    checkout: &Checkout,
    launch: &Launch,
    files: &[PathBuf],
    question: Question<'_>,
) -> Option<Judgement> {
    let (tree, _turn) = lay_out(checkout, question).await?;
    let lease = checkout.manager.lease(moved_into(&tree, launch));
    lease.set_idle_timeout(Duration::ZERO);
    let files: Vec<_> = files.iter().map(|path| tree.inside(path)).collect();
    let server = lease.server(question.deadline).await.ok()?;
    let mut judgement = server.diagnose(&files, question.deadline).await.ok()?;
    let (inside, outside) = (tree.root().to_string_lossy(), checkout.files.root.to_string_lossy());
    for (path, mut file) in std::mem::take(&mut judgement.files) {
        let mut diagnostics = file.diagnostics.to_vec();
        diagnostics.iter_mut().for_each(|it| it.message = it.message.replace(&*inside, &outside));
        file.diagnostics = diagnostics.into();
        file.text = file.text.or_else(|| read_source(&path).ok());
        judgement.files.insert(tree.outside(&path), file);
    }
    Some(judgement)
}

fn moved_into(tree: &BaselineTree, launch: &Launch) -> Launch {
    let mut moved = launch.clone();
    (moved.root, moved.workspace) = (tree.inside(&launch.root), tree.inside(&launch.workspace));
    let inherited =
        launch.environment.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    let modules = inherited
        .map(|folder| tree.inside(&folder))
        .chain(tree.python_path(&launch.package_folders));
    let modules = std::env::join_paths(modules).unwrap_or_default();
    // Cargo would take what it built from the checkout for the tree's, as both have the same names.
    let target = tree.root().with_file_name("target");
    moved.environment =
        moved.environment.with("PYTHONPATH", modules).with("CARGO_TARGET_DIR", target);
    moved
}
