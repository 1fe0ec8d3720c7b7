//! `references` and `calls`.

use super::places::{Hit, Listing, doubts, gap};
use crate::arguments::wrong;
use crate::checkout::Checkout;
use crate::examine::{self, Direction, Inquiry, Request, Use};
use crate::target::Target;
use crate::{Answer, Arguments, Error};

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
    let (noun, request) = match calls {
        None => ("reference", Some(Request::References)),
        Some(Direction::Incoming) => ("call", Some(Request::Callers)),
        Some(Direction::Outgoing) => ("callee", None),
    };
    loop {
        let target = Target::find(checkout, arguments).await?;
        let first = async {
            match calls {
                Some(direction) => {
                    examine::calls(checkout, &target.server, target.params(), direction).await
                }
                None => Request::References
                    .ask(checkout, &target.server, target.params())
                    .await
                    .map(Some),
            }
        };
        let inquiry = async {
            match request {
                Some(request) => Inquiry::open(checkout, &target, request).await,
                None => Ok(None),
            }
        };
        let (first, inquiry) = tokio::join!(first, Box::pin(inquiry));
        let Some(first) = target.confirm(checkout, first).await? else { continue };
        let gap = gap(&target.server, &target.coverage);
        let Some(first) = first.or(gap.as_ref().map(|_| Vec::new())) else {
            let word = target.word();
            return Err(wrong(format!(
                "`{word}` is not a function here. Use `references` for other symbols."
            )));
        };
        if first.is_empty() && calls.is_none() && arguments.symbol.is_none() {
            checkout.note("The position may not be on a name: send `symbol` to be sure.");
        }
        let examined = match inquiry? {
            Some(inquiry) => Box::pin(inquiry.examine(&first)).await,
            None => Default::default(),
        };
        let gap = gap.or(examined
            .cut_short
            .then(|| "the search of the repository did not finish".to_owned()));
        let hits =
            first.iter().chain(&examined.added).map(|found: &Use| Hit::from(found)).collect();
        let mut found = Listing::of_uses(noun, target.word(), gap).locations(checkout, hits, |_| 0);
        (found.mentions, found.uncovered) = doubts(checkout, &examined);
        if !examined.uncovered.is_empty() {
            let files = crate::phrase::count(examined.uncovered.len(), "file");
            found.complete = false;
            found.gap.get_or_insert(format!("{files} with this name could not be read"));
        }
        return Ok(Answer::Locations(found));
    }
}
