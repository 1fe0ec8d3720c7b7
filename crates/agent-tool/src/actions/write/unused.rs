//! Whether a declaration can go.

use warden_lsp_proto::{LineIndex, Location, uri_to_path};
use warden_scope::{Extent, Family};

use crate::actions::hierarchy;
use crate::actions::references::Uses;
use crate::checkout::Checkout;
use crate::examine::Use;
use crate::render::locations;
use crate::target::{Declared, Target};
use crate::{Error, Mentions};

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
        let mut found = uses.listed(checkout, "use", &own.name, 0);
        if found.total > 0 || !found.complete || found.mentions.in_code > 0 {
            let state = if found.total > 0 { "is" } else { "may be" };
            found.locations.truncate(SHOWN_USERS);
            return Err(refuse(format!("`{}` {state} in use. {}", own.name, locations(&found))));
        }
        mentions.get_or_insert(found.mentions);
    }
    match unnamed_caller(checkout, declared).await? {
        Some(how) => Err(refuse(format!("`{}` may be in use: {how}.", extent.name))),
        None => Ok(mentions.unwrap_or_default()),
    }
}

/// How a declaration can be reached by code that never names it.
async fn unnamed_caller(checkout: &Checkout, declared: &Declared) -> Result<Option<String>, Error> {
    let (Extent { name, kind, member, .. }, is_go) =
        (&declared.extent, Family::of_name(&declared.path) == Some(Family::Go));
    let is_special = (name.starts_with("__") && name.ends_with("__")) || *kind == "constructor";
    if is_special || (*kind == "function" && (name == "main" || (is_go && name == "init"))) {
        return Ok(Some("the language itself calls it".to_owned()));
    }
    if !(is_go && *kind == "method") {
        return if *member { hierarchy::overridden(checkout, declared).await } else { Ok(None) };
    }
    let target = Target::at(checkout, &declared.path, declared.extent.name_start()).await?;
    let interfaces =
        checkout.ask(&target.server, "textDocument/implementation", target.params()).await?;
    Ok((!Location::list_from_json(&interfaces).is_empty())
        .then(|| "it makes its type fit an interface".to_owned()))
}
