//! Whether a declaration can go.

use warden_lsp_proto::{LineIndex, uri_to_path};
use warden_refactor::examine::{Use, Uses};
use warden_refactor::plan::{other_declarations, unnamed_caller};

use crate::actions::references::listed;
use crate::phrase::some_of;
use crate::render::locations;
use crate::{Error, Mentions};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::Declared;

/// A declaration with more names than this is not searched for the users of each.
const MAX_NAMES: usize = 50;
const SHOWN_USERS: usize = 20;

/// Refuses while anything that goes with the declaration is used, or may be. What is left to tell
/// is where its name stands in strings and comments.
pub(super) async fn require_unused(
    checkout: &Checkout,
    declared: &Declared,
) -> Result<Mentions, Error> {
    let Declared { path, text, extent, .. } = declared;
    let all = checkout.extents(path, text).await.unwrap_or_default();
    // C's enumerators go with their type. A type's members are reached through the type.
    let others = all.iter().filter(|it| {
        extent.span.contains(&it.span.start)
            && it.name_starts != extent.name_starts
            && it.containers == extent.containers
    });
    let names: Vec<_> = std::iter::once(extent).chain(others).collect();
    let refuse = |why: String| {
        Error::Refused(format!(
            "Refused, since {why}\nSend `force: true` to delete it all the same."
        ))
    };
    if names.len() > MAX_NAMES {
        return Err(refuse(format!("it declares {} names, whose uses are unknown.", names.len())));
    }
    let lines = LineIndex::new(text.as_bytes());
    let is_inside = |found: &Use| {
        uri_to_path(&found.uri).as_ref() == Some(path)
            && extent.span.contains(&lines.offset(found.range.start, found.encoding))
    };
    let mut mentions = None;
    for own in names {
        let mut uses = Uses::at(checkout, path, own.name_start()).await?;
        for list in [&mut uses.all, &mut uses.examined.unresolved, &mut uses.examined.prose] {
            list.retain(|found| !is_inside(found));
        }
        let others = match own.member {
            true => Vec::new(),
            false => other_declarations(checkout, &mut uses.all).await,
        };
        let mut found = listed(uses, checkout, "use", &own.name, 0);
        if found.total > 0 || !found.complete || found.mentions.in_code > 0 {
            let state = if found.total > 0 { "is" } else { "may be" };
            found.locations.truncate(SHOWN_USERS);
            return Err(refuse(format!("`{}` {state} in use. {}", own.name, locations(&found))));
        }
        if !others.is_empty() {
            checkout.note(format!("`{}` is still declared at {}.", own.name, some_of(&others, 5)));
        }
        mentions.get_or_insert(found.mentions);
    }
    match unnamed_caller(checkout, declared).await? {
        Some(how) => Err(refuse(format!("`{}` may be in use: {how}.", extent.name))),
        None => Ok(mentions.unwrap_or_default()),
    }
}
