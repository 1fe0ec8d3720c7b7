//! Refusing a write whose uses no server has seen in full.

use std::path::Path;

use crate::render::{self, describe_uncovered};
use crate::{Error, Uncovered};
use warden_refactor::checkout::Checkout;
use warden_refactor::examine::Examination;
use warden_refactor::printable::report;

/// Refuses a rename that may leave the old name in code.
pub(super) fn require_covered(
    examined: &Examination,
    uncovered: &[Uncovered],
) -> Result<(), Error> {
    let mut reasons = describe_uncovered(uncovered, "may use it");
    if examined.cut_short {
        reasons.push(
            "The search of the repository did not finish. Try a longer `timeout`.".to_owned(),
        );
    }
    if reasons.is_empty() {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "Refused, since some uses could be missed.\n{}\nSend `force: true` to change the rest, and \
         edit those files by hand.",
        report(reasons)
    )))
}

/// Refuses to change what a file outside a sparse checkout may use: in each of some files, what goes
/// by some words. With `force` it gives those users.
pub(super) async fn require_checked_out(
    checkout: &Checkout,
    changed: Vec<(&Path, Vec<&str>)>,
    force: bool,
) -> Result<Vec<Uncovered>, Error> {
    let mut files = Vec::new();
    for (file, words) in changed {
        files.extend(checkout.left_out(file, &words).await?);
    }
    files.sort_by(|one, two| one.path.cmp(&two.path));
    files.dedup_by(|one, two| one.path == two.path);
    let uncovered = Vec::from_iter(files.iter().map(|it| render::uncovered(it, checkout.cwd())));
    if !force {
        require_covered(&Examination::default(), &uncovered)?;
    }
    Ok(uncovered)
}
