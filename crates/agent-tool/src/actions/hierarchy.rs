//! `hierarchy`, and `implementation` for a server that lacks it.

use warden_lsp_proto::Encoding;
use warden_refactor::hierarchy::{Place, Relatives, Way, implementers};
use warden_scope::Extent;

use super::places::{Hit, Listing, locate};
use crate::arguments::wrong;
use crate::phrase::some_of;
use crate::{Answer, Arguments, Error};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::{Declared, Purpose};

pub(super) async fn run(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let (way, noun) = match arguments.query.as_deref().map(str::to_lowercase).as_deref() {
        None | Some("subtypes") => (Way::Subtypes, "subtype"),
        Some("supertypes") => (Way::Supertypes, "supertype"),
        Some(_) => {
            return Err(wrong(
                "For `hierarchy`, send `query` \"supertypes\", or none for subtypes.",
            ));
        }
    };
    let declared = Declared::find(checkout, arguments.wanted(), Purpose::Read).await?;
    let Extent { name, kind, .. } = &declared.extent;
    if matches!(*kind, "function" | "method" | "constructor" | "field" | "property") {
        return Err(wrong(format!(
            "`{name}` is a {kind}, and no type. Use `implementation` for its overrides."
        )));
    }
    let relatives =
        Relatives::of(checkout, (declared.path.clone(), declared.extent.name_start()), way).await?;
    Ok(listed(relatives, checkout, noun, name, arguments.offset))
}

/// A type's subtypes, or the members of its subtypes that have a member's name.
pub(super) async fn implementations(
    checkout: &Checkout,
    arguments: &Arguments,
) -> Result<Answer, Error> {
    let declared = Declared::find(checkout, arguments.wanted(), Purpose::Read).await?;
    let relatives = implementers(checkout, &declared).await?;
    Ok(listed(relatives, checkout, "implementation", &declared.extent.name, arguments.offset))
}

fn listed(
    mut relatives: Relatives,
    checkout: &Checkout,
    noun: &'static str,
    name: &str,
    offset: usize,
) -> Answer {
    relatives.unlisted.sort();
    let unlisted = some_of(&relatives.unlisted, 10);
    let unlisted = (!unlisted.is_empty())
        .then(|| format!("a local or nameless type, or an alias, is at {unlisted}"));
    let located = |(path, start): &Place| locate(path, *start, Encoding::Utf32);
    let places: Vec<_> = relatives.found.iter().filter_map(located).collect();
    let listing = Listing::of_uses(noun, name, relatives.gap.or(unlisted), offset);
    Answer::Locations(listing.locations(checkout, Hit::all(&places, Encoding::Utf32), |_| 0))
}
