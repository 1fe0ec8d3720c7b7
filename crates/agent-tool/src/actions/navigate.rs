//! `definition`, `type_definition`, `implementation` and `hover`.

use serde_json::Value;
use warden_lsp_proto::{Location, hover_text};
use warden_refactor::hierarchy::{add_indirect, implementations_at};
use warden_scope::{Implementations, rules_for};

use super::hierarchy;
use super::places::{Hit, Listing, add_extents, locate};
use crate::{Action, Answer, Arguments, Error, Hover};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::Target;

pub(super) async fn locations(
    checkout: &Checkout,
    arguments: &Arguments,
    method: &str,
    noun: &'static str,
) -> Result<Answer, Error> {
    let (target, result) = ask_at(checkout, arguments, method).await?;
    let (mut found, encoding) = (Location::list_from_json(&result), target.server.encoding());
    let (mut further, mut gap) = (Vec::new(), target.gap());
    match (arguments.action, rules_for(&target.document.path).usage().implementations) {
        (Action::Implementation, Implementations::Direct) => {
            add_indirect(checkout, method, &mut found, encoding).await?
        }
        (Action::Implementation, Implementations::Loaded) if gap.is_none() => {
            (further, gap) = Box::pin(implementations_at(checkout, &target)).await?
        }
        (Action::Implementation, Implementations::None) => {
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

pub(super) async fn hover(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let (target, result) = ask_at(checkout, arguments, "textDocument/hover").await?;
    let gap = target.gap();
    Ok(Answer::Hover(Hover { contents: hover_text(&result), complete: gap.is_none(), gap }))
}

async fn ask_at(
    checkout: &Checkout,
    arguments: &Arguments,
    method: &str,
) -> Result<(Target, Value), Error> {
    loop {
        let target = Target::find(checkout, arguments.wanted()).await?;
        let result = checkout.ask(&target.server, method, target.params()).await;
        if let Some(result) = target.confirm(checkout, result).await? {
            return Ok((target, result));
        }
    }
}
