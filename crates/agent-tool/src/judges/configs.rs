//! Errors in a changed `tsconfig.json`. A server carries on without the options that it cannot
//! read, and calls the sources clean, where the compiler stops.

use std::path::PathBuf;

use warden_catalog::{CommandLine, Launch, files_extended_by};
use warden_check::{Gap, Problem, Question};

use super::old_state;
use crate::checkout::Checkout;
use crate::local::Runner;
use crate::phrase::shorten;

/// A config that many projects extend has the same errors in each.
const MAX_PROJECTS: usize = 2;

/// Says what the compiler now rejects in the configs of the due files, and did not before.
pub(super) async fn new_error(
    checkout: &Checkout,
    launch: &Launch,
    question: Question<'_>,
) -> Option<Gap> {
    let is_json = |path: &&PathBuf| path.extension().is_some_and(|it| it == "json");
    let changed: Vec<_> = question.edits.keys().filter(is_json).collect();
    changed.first()?;
    let is_changed = |line: &CommandLine| {
        let config = line.checker.root.join("tsconfig.json");
        let bases = files_extended_by(&config);
        changed.iter().any(|it| **it == config || bases.contains(*it))
    };
    let paths: Vec<_> = question.due.iter().map(|due| &*due.path).collect();
    let lines = checkout.catalog.command_lines(launch, &paths);
    let runner = Runner { checkout, tree: None, deadline: question.deadline };
    for line in lines.into_iter().filter(is_changed).take(MAX_PROJECTS) {
        let mut errors = runner.read_options(&line.checker).await;
        // That option is ours, and the project may well be built without it.
        errors.retain(|it| !it.message.contains("with option 'noEmit'"));
        if !errors.is_empty()
            && let Some((tree, _turn)) = old_state::lay_out(checkout, question).await
        {
            let old = Runner { tree: Some(&tree), ..runner }.read_options(&line.checker).await;
            errors.retain(|new| old.iter().all(|it| it.message != new.message));
        }
        if let Some(Problem { message, .. }) = errors.first() {
            let config = checkout.show(&line.checker.root.join("tsconfig.json"));
            let outcome = format!("now rejects {config}: {}", shorten(message, 300));
            return Some(Gap::CheckerFailed { judge: "tsc".to_owned(), outcome });
        }
    }
    None
}
