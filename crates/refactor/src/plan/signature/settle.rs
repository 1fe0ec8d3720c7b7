//! Rewriting each use of a function, or naming it as an obstacle.

use std::collections::BTreeSet;

use warden_scope::signature::{Call, FileEdits, Receiver, Rewrite, Site, Source};

use super::search::{Declaration, Search, Standing};
use crate::hierarchy::Place;
use crate::{Error, wrong};

/// After so many obstacles, the servers are no longer asked whether one more is real.
const ENOUGH: usize = 20;

impl Search<'_> {
    /// Gives how many calls change, the edits, and a line for each obstacle.
    pub(super) async fn settle(
        &mut self,
        asked: &Declaration,
        mut rewrite: Rewrite,
    ) -> Result<(usize, Vec<FileEdits>, Vec<String>), Error> {
        // Whether anything that holds the function without being seen to call it can break.
        let matters = !rewrite.keeps_calls() || (asked.is_static() && rewrite.takes_more());
        let strangers = self.strangers.iter().filter(|_| matters);
        let mut obstacles =
            BTreeSet::from_iter(strangers.map(|(at, why)| (at.clone(), (*why).to_owned())));
        let mut calls = 0;
        for (place, (site, mut standing)) in std::mem::take(&mut self.uses) {
            let source = self.source(&place.0).await;
            let is_concerned = match (&site, &source, standing) {
                (Site::Call(_), _, Standing::Sure) => true,
                (Site::Call(call), Some(source), _) => rewrite.concerns(source, call),
                (Site::Value { gets_more: true }, _, Standing::Sure) => {
                    matters || rewrite.takes_more()
                }
                (Site::Value { .. }, _, Standing::Unresolved) => matters && asked.head.is_member,
                (Site::Value { .. } | Site::Lookup, ..) => matters,
                (Site::Unread | Site::Alias(_), _, Standing::Unresolved) => matters,
                (Site::Unread | Site::Text, _, Standing::Sure | Standing::Shared) => matters,
                (Site::Head(head), _, Standing::Prose | Standing::Unresolved) => {
                    matters && head.is_example && head.is_member && asked.head.is_member
                }
                _ => false,
            };
            if !is_concerned {
                continue;
            }
            if let (Site::Call(call), Some(source)) = (&site, &source)
                && call.is_example
                && standing != Standing::Sure
            {
                let Some(it) = self.standing_of_example(source, call) else { continue };
                standing = it;
            } else if obstacles.len() < ENOUGH
                && self.is_worth_asking(asked, &site, standing, &rewrite)
            {
                let Some(it) = self.standing_by_definition(&place, standing).await? else {
                    continue;
                };
                standing = it;
            }
            let reason = match (site, source, standing) {
                (Site::Call(call), Some(source), Standing::Sure) => {
                    if let Some(name) = rewrite.lacking() {
                        return Err(wrong(format!(
                            "The calls need a value for `{name}`. Send `payload` with its code, as in {{\"{name}\": \"0\"}}."
                        )));
                    }
                    let is_type = self.goes_by_type(&source, &call, &rewrite).await?;
                    calls += usize::from(rewrite.call(&source, &call, is_type));
                    continue;
                }
                (Site::Call(call), Some(source), _) if !rewrite.concerns(&source, &call) => {
                    continue;
                }
                (Site::Call(_), _, Standing::Shared) => {
                    "the call may reach another function too, which keeps its parameters"
                }
                (Site::Call(_), ..) => "this may be a call of it, and no server can tell",
                (Site::Value { .. }, _, Standing::Sure) => {
                    "it is used as a value, so its calls are unknown"
                }
                (Site::Lookup | Site::Text, ..) => "it may be looked up by this string",
                (Site::Unread, ..) => "it is named in code that cannot be rewritten",
                _ => "this may stand for it, and no server can tell",
            };
            obstacles.insert((place, reason.to_owned()));
        }

        let rewritten = rewrite.finish();
        for it in rewritten.obstacles {
            let place = (it.path, it.at);
            if !it.needs_meaning
                || obstacles.len() >= ENOUGH
                || !self.definitions(&place).await?.is_empty()
            {
                obstacles.insert((place, it.reason));
            }
        }
        let mut lines = Vec::new();
        for ((path, at), reason) in obstacles {
            lines.push(format!("{}: {reason}", self.place(&path, at)));
        }
        lines.dedup();
        Ok((calls, rewritten.files, lines))
    }

    /// An examination in a hurry leaves members unresolved without asking. And it takes a call on a
    /// union of types for the symbol's, if that is one of the methods which the call can reach.
    fn is_worth_asking(
        &self,
        asked: &Declaration,
        site: &Site,
        standing: Standing,
        rewrite: &Rewrite,
    ) -> bool {
        let may_be_shared =
            asked.head.is_member && !asked.is_static() && !self.namesakes.is_empty();
        match standing {
            Standing::Unresolved => asked.head.class.is_none(),
            Standing::Sure => {
                may_be_shared && matches!(site, Site::Call(_)) && !rewrite.keeps_calls()
            }
            Standing::Prose | Standing::Shared => false,
        }
    }

    /// `None` where the name means something else.
    async fn standing_by_definition(
        &self,
        place: &Place,
        standing: Standing,
    ) -> Result<Option<Standing>, Error> {
        let found = self.definitions(place).await?;
        let is_ours = self.family.iter().any(|it| found.contains(&it.place()));
        let is_shared = found.iter().any(|it| self.namesakes.contains(it));
        Ok(match standing {
            _ if is_ours => Some(if is_shared { Standing::Shared } else { Standing::Sure }),
            Standing::Unresolved
                if found.iter().any(|it| it.0 != place.0 || self.namesakes.contains(it)) =>
            {
                None
            }
            _ => Some(standing),
        })
    }

    /// No server reads an example. It is about what its file declares, or about the only function of that name.
    fn standing_of_example(&self, source: &Source, call: &Call) -> Option<Standing> {
        let is_at_home = self.family.iter().any(|it| it.source.path == source.path);
        let has_neighbour = self.namesakes.iter().any(|it| it.0 == source.path);
        let is_only = self.namesakes.is_empty() && call.receiver == Receiver::ByType;
        match (is_at_home, has_neighbour) {
            (true, false) => Some(Standing::Sure),
            (false, true) => None,
            _ => Some(if is_only { Standing::Sure } else { Standing::Unresolved }),
        }
    }

    /// Whether a call passes its receiver as an argument, where their number does not show that.
    async fn goes_by_type(
        &mut self,
        source: &Source,
        call: &Call,
        rewrite: &Rewrite,
    ) -> Result<bool, Error> {
        let (Receiver::IfType(at), true) = (call.receiver, rewrite.needs_type(call)) else {
            return Ok(false);
        };
        for (path, start) in self.definitions(&(source.path.clone(), at)).await? {
            if self.source(&path).await.is_some_and(|it| it.class(start).is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
