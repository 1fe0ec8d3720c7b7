//! `definition`, `type_definition`, `implementation` and `hover`.

use serde_json::Value;
use warden_lsp_proto::{Encoding, Location, hover_text};
use warden_scope::Family;

use super::hierarchy;
use super::places::{Hit, Listing, add_extents, gap, locate};
use crate::checkout::Checkout;
use crate::target::{Target, byte_of};
use crate::{Action, Answer, Arguments, Error, Hover};

pub(super) async fn locations(
    checkout: &Checkout,
    arguments: &Arguments,
    method: &str,
    noun: &'static str,
) -> Result<Answer, Error> {
    let (target, result) = ask_at(checkout, arguments, method).await?;
    let (mut found, encoding) = (Location::list_from_json(&result), target.server.encoding());
    let (mut further, mut gap) = (Vec::new(), gap(&target.server, &target.coverage));
    match (arguments.action, Family::of_name(&target.document.path)) {
        (Action::Implementation, Some(Family::C)) => {
            add_indirect(checkout, method, &mut found, encoding).await?
        }
        (Action::Implementation, Some(Family::Script)) if gap.is_none() => {
            (further, gap) = Box::pin(hierarchy::implementations_at(checkout, &target)).await?
        }
        // ty lists the method itself, and does not say that a protocol fits by shape alone.
        (Action::Implementation, Some(Family::Python)) => {
            return Box::pin(hierarchy::implementations(checkout, arguments)).await;
        }
        _ => {}
    }
    let further = further.iter().filter_map(|(path, start)| locate(path, *start, encoding));
    let found: Vec<_> =
        found.into_iter().map(|at| (at.uri, at.range.start)).chain(further).collect();
    let listing = Listing::of_uses(noun, target.word(), gap, arguments.offset);
    if found.is_empty() && arguments.symbol.is_none() {
        checkout.note("The position may not be on a name: send `symbol` to be sure.");
    }
    let mut found = listing.locations(checkout, Hit::all(&found, encoding), |_| 0);
    if arguments.action == Action::Definition {
        add_extents(checkout, &mut found.locations).await;
    }
    Ok(Answer::Locations(found))
}

/// clangd gives only the direct overrides of a method, and the direct subclasses of a class.
async fn add_indirect(
    checkout: &Checkout,
    method: &str,
    found: &mut Vec<Location>,
    encoding: Encoding,
) -> Result<(), Error> {
    let mut done = 0;
    while let Some(at) = found.get(done) {
        done += 1;
        let Some((path, start)) = byte_of(&at.uri, at.range.start, encoding) else { continue };
        let target = Target::at(checkout, &path, start).await?;
        let result = checkout.ask(&target.server, method, target.params()).await?;
        let mut further = Location::list_from_json(&result);
        further.retain(|it| !found.iter().any(|old| (&old.uri, old.range) == (&it.uri, it.range)));
        found.extend(further);
    }
    Ok(())
}

pub(super) async fn hover(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let (target, result) = ask_at(checkout, arguments, "textDocument/hover").await?;
    let gap = gap(&target.server, &target.coverage);
    Ok(Answer::Hover(Hover { contents: hover_text(&result), complete: gap.is_none(), gap }))
}

async fn ask_at(
    checkout: &Checkout,
    arguments: &Arguments,
    method: &str,
) -> Result<(Target, Value), Error> {
    loop {
        let target = Target::find(checkout, arguments).await?;
        let result = checkout.ask(&target.server, method, target.params()).await;
        if let Some(result) = target.confirm(checkout, result).await? {
            return Ok((target, result));
        }
    }
}
