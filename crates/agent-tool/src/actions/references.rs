//! `references` and `calls`.

use warden_refactor::callers;
use warden_refactor::examine::{Direction, Uses};

use super::places::{Hit, Listing, doubts};
use crate::arguments::wrong;
use crate::{Answer, Arguments, Error, Locations};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::Target;

pub(super) async fn references(
    checkout: &Checkout,
    arguments: &Arguments,
) -> Result<Answer, Error> {
    list(checkout, arguments, None).await
}

pub(super) async fn calls(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let direction = match arguments.query.as_deref().map(str::to_lowercase).as_deref() {
        None | Some("incoming" | "callers") => Direction::Incoming,
        Some("outgoing" | "callees") => Direction::Outgoing,
        Some(_) => {
            return Err(wrong(
                "For `calls`, send `query` \"outgoing\" for callees, or none for callers.",
            ));
        }
    };
    list(checkout, arguments, Some(direction)).await
}

/// The references, or with a direction the calls.
async fn list(
    checkout: &Checkout,
    arguments: &Arguments,
    calls: Option<Direction>,
) -> Result<Answer, Error> {
    let noun = match calls {
        None => "reference",
        Some(Direction::Incoming) => "call",
        Some(Direction::Outgoing) => "callee",
    };
    loop {
        let target = Target::find(checkout, arguments.wanted()).await?;
        let Some(mut uses) = Uses::ask(checkout, &target, calls).await? else { continue };
        if calls == Some(Direction::Incoming) {
            Box::pin(callers::add_inherited(checkout, &target, &mut uses)).await?;
        }
        if uses.all.is_empty() && calls.is_none() && arguments.symbol.is_none() {
            checkout.note("The position may not be on a name: send `symbol` to be sure.");
        }
        return Ok(Answer::Locations(listed(
            uses,
            checkout,
            noun,
            target.word(),
            arguments.offset,
        )));
    }
}

pub(super) fn listed(
    uses: Uses,
    checkout: &Checkout,
    noun: &'static str,
    word: &str,
    offset: usize,
) -> Locations {
    let hits = uses.all.iter().map(Hit::from).collect();
    let mut found = Listing::of_uses(noun, word, uses.gap, offset).locations(checkout, hits, |_| 0);
    (found.mentions, found.uncovered) = doubts(checkout, &uses.examined);
    found
}
