//! The uses of a name in the whole repository: a server's answer, and all that it lacked.

use std::path::Path;

use warden_scope::rules_for;

use super::{Direction, Examination, Inquiry, Request, Use, macro_calls};
use crate::checkout::Checkout;
use crate::phrase::count;
use crate::target::Target;
use crate::{Error, wrong};

/// The uses of one name in the whole repository.
pub struct Uses {
    /// Those that are sure.
    pub all: Vec<Use>,
    /// What stays in doubt.
    pub examined: Examination,
    /// Why there may be more.
    pub gap: Option<String>,
}

impl Uses {
    /// The references to the name at a byte of a file.
    pub async fn at(checkout: &Checkout, path: &Path, start: usize) -> Result<Self, Error> {
        let target = Target::at(checkout, path, start).await?;
        let changing =
            || Error::Refused(format!("{} is changing. Try again.", checkout.show(path)));
        Self::ask(checkout, &target, None).await?.ok_or_else(changing)
    }

    /// The references, or with a direction the calls. `None` where the file changed meanwhile.
    pub async fn ask(
        checkout: &Checkout,
        target: &Target,
        calls: Option<Direction>,
    ) -> Result<Option<Self>, Error> {
        let (server, at) = (&target.server, target.params());
        let first = async {
            match calls {
                Some(direction) => super::calls(checkout, server, at, direction).await,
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
        let gap = target.gap();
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
            None if rules_for(&target.document.path).is_found_by_rename(target.named()) => {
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
}
