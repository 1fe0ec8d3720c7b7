//! Which of the names in doctests and attributes mean the function. No server reads those by itself.

use warden_scope::signature::Site;

use super::search::{Declaration, Search, Standing, places};
use crate::Error;
use crate::examine::{Inquiry, Request, Use};
use crate::hierarchy::Place;
use crate::target::Target;

impl Search<'_> {
    /// `known` has the uses that are found already.
    pub(super) async fn settle_examples(
        &mut self,
        asked: &Declaration,
        target: &Target,
        known: &[Use],
    ) -> Result<(), Error> {
        let is_code = |site: &Site| match site {
            Site::Call(call) => call.is_example,
            Site::Head(head) => head.is_example,
            site => matches!(site, Site::Lookup(_)),
        };
        let open = self
            .uses
            .iter()
            .filter(|(_, (site, standing))| *standing == Standing::Prose && is_code(site));
        let open = Vec::from_iter(open.map(|it| it.0.clone()));
        if open.is_empty() {
            return Ok(());
        }
        // Only the examination of a rename puts these to a server.
        let inquiry = Inquiry::open(self.checkout, target, Request::Rename(asked.name()));
        let Some(mut inquiry) = Box::pin(inquiry).await? else { return Ok(()) };
        self.family.iter().map(Declaration::place).for_each(|(path, at)| inquiry.join(&path, at));
        let examined = Box::pin(inquiry.examine(known)).await;
        let [ours, unresolved, prose] =
            [&examined.added, &examined.unresolved, &examined.prose].map(|it| places(it, false));
        for place in open {
            let (Some((site, _)), Some(source)) =
                (self.uses.remove(&place), self.source(&place.0).await)
            else {
                continue;
            };
            // A server takes an implementation in a doctest for a symbol of its own.
            let is_kin = matches!(&site, Site::Head(it) if it.owner().is_some() && it.owner() == asked.head.owner());
            if is_kin || ours.contains(&place) {
                self.add(&source, place.1, site, Standing::Sure);
            } else if unresolved.contains(&place) || prose.contains(&place) || examined.cut_short {
                let standing = self.standing_by_place(asked, &place, &source.text, &site);
                standing.into_iter().for_each(|it| self.add(&source, place.1, site.clone(), it));
            }
        }
        Ok(())
    }

    /// A bare name in an example means what its file declares. `None` where that is something else.
    fn standing_by_place(
        &self,
        asked: &Declaration,
        (path, at): &Place,
        text: &str,
        site: &Site,
    ) -> Option<Standing> {
        let is_bare = matches!(site, Site::Call(_)) && !text[..*at].ends_with(['.', ':']);
        let is_at_home = self.family.iter().any(|it| it.source.path == *path);
        match (is_at_home, self.namesakes.iter().any(|it| it.0 == *path)) {
            (false, true) if is_bare => None,
            (true, false) if is_bare && !asked.head.is_member => Some(Standing::Sure),
            _ => Some(Standing::Prose),
        }
    }
}
