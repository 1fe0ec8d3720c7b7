//! Finding the uses in strings and comments that some tool takes for code, as it does a doctest.

use warden_scope::{Role, rules_for};
use warden_workspace::Inventory;

use super::file::{File, Meaning};
use super::identity::Identity;
use super::probes;
use crate::checkout::Checkout;

/// Gives each its meaning. One that the server cannot resolve counts as code that is in doubt.
pub(super) async fn settle(
    checkout: &Checkout,
    inventory: &Inventory,
    identity: &Identity,
    files: &mut [File],
) {
    let limit = checkout.search_limit();
    let all = probes::in_prose(files, move |path, text, names| {
        rules_for(path).quoted(path, text, names, limit)
    });
    let all = all.await;
    let asked = Vec::from_iter(all.iter().map(|(at, it)| (*at, &it.probe)));
    let found = probes::resolve(checkout, files, &asked).await;
    for ((at, quoted), found) in all.iter().zip(found) {
        let meaning = identity.meaning(&files[*at], Role::Name, &found, inventory);
        if let Some(mention) = files[*at].mentions.iter_mut().find(|it| it.span == quoted.name) {
            mention.meaning = meaning.unwrap_or(Meaning::Unresolved);
        }
    }
}
