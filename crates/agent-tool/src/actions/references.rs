//! `references` and `calls`.

use std::path::Path;

use warden_server_manager::Document;

use super::macro_calls;
use super::places::{Hit, Listing, doubts, gap};
use crate::arguments::wrong;
use crate::checkout::Checkout;
use crate::examine::{self, Direction, Examination, Inquiry, Request, Use};
use crate::phrase::count;
use crate::target::Target;
use crate::{Answer, Arguments, Error, Locations};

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
        let target = Target::find(checkout, arguments).await?;
        let Some(uses) = Uses::ask(checkout, &target, calls).await? else { continue };
        if uses.all.is_empty() && calls.is_none() && arguments.symbol.is_none() {
            checkout.note("The position may not be on a name: send `symbol` to be sure.");
        }
        return Ok(Answer::Locations(uses.listed(checkout, noun, target.word(), arguments.offset)));
    }
}

/// The server finds the attributes that set such a prop only when it renames it.
fn is_svelte_prop(target: &Target) -> bool {
    let Document { path, text, .. } = &target.document;
    path.extension().is_some_and(|it| it == "svelte")
        && text[..target.word_span().start].ends_with("export let ")
}

/// The uses of one name in the whole repository.
pub(super) struct Uses {
    pub(super) all: Vec<Use>,
    pub(super) examined: Examination,
    /// Why there may be more.
    pub(super) gap: Option<String>,
}

impl Uses {
    /// The references to the name at a byte of a file.
    pub(super) async fn at(checkout: &Checkout, path: &Path, start: usize) -> Result<Self, Error> {
        let target = Target::at(checkout, path, start).await?;
        let changing =
            || Error::Refused(format!("{} is changing. Try again.", checkout.show(path)));
        Self::ask(checkout, &target, None).await?.ok_or_else(changing)
    }

    /// `None` where the file changed meanwhile.
    async fn ask(
        checkout: &Checkout,
        target: &Target,
        calls: Option<Direction>,
    ) -> Result<Option<Self>, Error> {
        let (server, at) = (&target.server, target.params());
        let first = async {
            match calls {
                Some(direction) => examine::calls(checkout, server, at, direction).await,
                None => Request::References.ask(checkout, server, at).await.map(Some),
            }
        };
        let inquiry = async {
            match calls {
                None => Inquiry::open(checkout, target, Request::References).await,
                Some(Direction::Incoming) => {
                    Inquiry::open(checkout, target, Request::Callers).await
                }
                Some(Direction::Outgoing) => Ok(None),
            }
        };
        let (first, inquiry) = tokio::join!(first, Box::pin(inquiry));
        let Some(first) = target.confirm(checkout, first).await? else { return Ok(None) };
        let gap = gap(server, &target.coverage);
        let Some(mut all) = first.or(gap.as_ref().map(|_| Vec::new())) else {
            let word = target.word();
            return Err(wrong(format!(
                "`{word}` is not a function here. Use `references` for other symbols."
            )));
        };
        match calls {
            _ if gap.is_some() => {}
            Some(Direction::Outgoing) => {
                all.extend(Box::pin(macro_calls::callees(checkout, target)).await?)
            }
            None if is_svelte_prop(target) => {
                let renamed = Request::Rename("_").ask(checkout, server, target.params()).await?;
                let elsewhere =
                    renamed.into_iter().filter(|it| all.iter().all(|own| own.uri != it.uri));
                all.extend(Vec::from_iter(
                    elsewhere.map(|it| Use::new(it.uri, it.range, it.encoding)),
                ));
            }
            _ => {}
        }
        let mut examined = match inquiry? {
            Some(inquiry) => Box::pin(inquiry.examine(&all)).await,
            None => Examination::default(),
        };
        all.append(&mut examined.added);
        // The uses of a name are compared with its mentions, but nothing would show a missing callee.
        let blind = server.library_fault().filter(|_| calls == Some(Direction::Outgoing));
        let gap = gap.or(blind.map(|fault| format!("{}: {fault}", server.launch().id)));
        let unread = count(examined.uncovered.len(), "file");
        let gap = gap
            .or(examined
                .cut_short
                .then(|| "the search of the repository did not finish".to_owned()))
            .or((!examined.uncovered.is_empty())
                .then(|| format!("{unread} with this name could not be read")));
        Ok(Some(Self { all, examined, gap }))
    }

    pub(super) fn listed(
        self,
        checkout: &Checkout,
        noun: &'static str,
        word: &str,
        offset: usize,
    ) -> Locations {
        let hits = self.all.iter().map(Hit::from).collect();
        let mut found =
            Listing::of_uses(noun, word, self.gap, offset).locations(checkout, hits, |_| 0);
        (found.mentions, found.uncovered) = doubts(checkout, &self.examined);
        found
    }
}
