//! Rewriting each use of a function, or naming it as an obstacle.

use std::collections::BTreeSet;
use std::path::Path;

use warden_files::read_source;
use warden_scope::signature::{Call, FileEdits, Receiver, Rewrite, Site, Source};

use super::search::{Declaration, Search, Standing, ask_for_places};
use crate::hierarchy::Place;
use crate::target::Target;
use crate::{Error, wrong};

/// After so many obstacles, the servers are no longer asked whether one more is real.
const ENOUGH: usize = 20;

/// What a change comes to.
pub(super) struct Settled {
    /// How many calls change.
    pub calls: usize,
    pub files: Vec<FileEdits>,
    /// A line for each.
    pub obstacles: Vec<String>,
}

impl Search<'_> {
    pub(super) async fn settle(
        &mut self,
        asked: &Declaration,
        mut rewrite: Rewrite,
    ) -> Result<Settled, Error> {
        let strangers = self.strangers.iter().filter(|_| matters(asked, &rewrite));
        let mut obstacles =
            BTreeSet::from_iter(strangers.map(|(at, why)| (at.clone(), (*why).to_owned())));
        let (uses, mut calls) = (Vec::from_iter(std::mem::take(&mut self.uses)), 0);
        for uses in uses.chunk_by(|one, two| one.0.0 == two.0.0) {
            let path = &uses[0].0.0;
            let source = self.source(path).await;
            let uses = uses.iter().map(|((_, at), (site, standing))| (*at, site, *standing));
            let mut uses = Vec::from_iter(
                uses.filter(|it| is_concerned(asked, &rewrite, source.as_deref(), it)),
            );
            if obstacles.len() < ENOUGH {
                self.look_again(asked, &rewrite, path, &mut uses).await?;
            }
            for (at, site, standing) in uses {
                if let (Site::Lookup(Some(object)), Standing::Prose, true) =
                    (site, standing, obstacles.len() < ENOUGH)
                    && self.is_apart(asked, path, *object).await?
                {
                    continue;
                }
                let (Site::Call(call), Some(source), Standing::Sure) = (site, &source, standing)
                else {
                    obstacles.insert(((path.clone(), at), reason(site, standing).to_owned()));
                    continue;
                };
                if let Some(name) = rewrite.lacking() {
                    return Err(wrong(format!(
                        "The calls need a value for `{name}`. Send `payload` with its code, as in \
                         {{\"{name}\": \"0\"}}."
                    )));
                }
                let is_type = self.goes_by_type(source, call, &rewrite).await?;
                calls += usize::from(rewrite.call(source, call, is_type));
            }
        }

        if calls > 0 {
            obstacles.extend(self.lost_destructors(asked, &rewrite).await?);
        }
        let rewritten = rewrite.finish();
        for it in rewritten.obstacles {
            let (place, is_sure) =
                ((it.path, it.at), !it.needs_meaning || obstacles.len() >= ENOUGH);
            if is_sure || !self.definitions(&place).await?.is_empty() {
                obstacles.insert((place, it.reason));
            }
        }
        let line =
            |((path, at), reason): (Place, _)| format!("{}: {reason}", self.place(&path, at));
        let mut obstacles = Vec::from_iter(obstacles.into_iter().map(line));
        obstacles.dedup();
        Ok(Settled { calls, files: rewritten.files, obstacles })
    }

    /// Asks for the definitions that an examination may have gone without, and drops the uses that
    /// mean something else. In a hurry it leaves members unresolved. And it takes a call on a union
    /// of types for the symbol's, if that is one of the methods which the call can reach.
    async fn look_again(
        &mut self,
        asked: &Declaration,
        rewrite: &Rewrite,
        path: &Path,
        uses: &mut Vec<Found<'_>>,
    ) -> Result<(), Error> {
        let Some(source) = self.source(path).await else { return Ok(()) };
        let may_be_shared =
            asked.head.is_member && !asked.is_static() && !self.namesakes.is_empty();
        let is_worth_asking = |(_, site, standing): &&Found<'_>| match (site, standing) {
            (Site::Call(call), _) if call.is_example => false,
            (Site::Call(call), Standing::Sure) => may_be_shared && rewrite.concerns(&source, call),
            (_, standing) => *standing == Standing::Unresolved && asked.head.class.is_none(),
        };
        let starts = Vec::from_iter(uses.iter().filter(is_worth_asking).map(|it| it.0));
        if starts.is_empty() {
            return Ok(());
        }
        let answers = self.definitions_in(path, &starts).await?;
        uses.retain_mut(|(at, _, standing)| {
            let Ok(found) = starts.binary_search(at).map(|it| &answers[it]) else { return true };
            let is_ours = self.family.iter().any(|it| found.contains(&it.place()));
            let is_other = found.iter().any(|it| self.namesakes.contains(it));
            if is_ours {
                *standing = if is_other { Standing::Shared } else { Standing::Sure };
            }
            // An import that leads nowhere is given as its own definition.
            *standing != Standing::Unresolved || !(is_other || found.iter().any(|it| it.0 != path))
        });
        Ok(())
    }

    /// Whether the value that is named at a byte cannot have the function as a member: its type has
    /// another of that name, or is one of the project's classes while the function is a module's.
    async fn is_apart(&self, asked: &Declaration, path: &Path, at: usize) -> Result<bool, Error> {
        let target = Target::at(self.checkout, path, at).await?;
        let types = ask_for_places(
            self.checkout,
            &target.server,
            "textDocument/typeDefinition",
            target.params(),
        );
        let types = types.await.unwrap_or_default();
        for (file, start) in &types {
            let all = self.checkout.extents(file, &read_source(file)?).await.unwrap_or_default();
            let class = all.iter().find(|it| it.name_starts.contains(start));
            let is_inside =
                |it: &Place| it.0 == *file && class.is_some_and(|class| class.span.contains(&it.1));
            let is_object = self.inventory.owns(file) && class.is_some_and(|it| it.kind == "class");
            let is_no_module = is_object && !asked.head.is_member;
            if !is_no_module && !self.namesakes.iter().any(is_inside) {
                return Ok(false);
            }
        }
        Ok(!types.is_empty())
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
            if self.source(&path).await.is_some_and(|it| it.is_type(start)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A use, after the byte at which it starts.
type Found<'a> = (usize, &'a Site, Standing);

/// Whether code can break that holds the function without being seen to call it.
fn matters(asked: &Declaration, rewrite: &Rewrite) -> bool {
    !rewrite.keeps_calls() || (asked.is_static() && rewrite.takes_more())
}

/// Whether a use has to be rewritten, or else stands in the way.
fn is_concerned(
    asked: &Declaration,
    rewrite: &Rewrite,
    source: Option<&Source>,
    (_, site, standing): &Found<'_>,
) -> bool {
    let depends = match (site, standing) {
        (Site::Call(_), Standing::Sure) => return true,
        (Site::Call(call), _) => return source.is_some_and(|it| rewrite.concerns(it, call)),
        (Site::Value { gets_more: true }, Standing::Sure) if rewrite.takes_more() => return true,
        (Site::Value { .. }, Standing::Unresolved) | (Site::Template, _) => asked.head.is_member,
        (Site::Value { .. } | Site::Lookup(_), _)
        | (Site::Unread | Site::Alias(_), Standing::Unresolved) => true,
        (Site::Unread | Site::Text, Standing::Sure | Standing::Shared) => true,
        (Site::Head(head), Standing::Prose | Standing::Unresolved) => {
            head.is_example && head.is_member && asked.head.is_member
        }
        _ => false,
    };
    depends && matters(asked, rewrite)
}

fn reason(site: &Site, standing: Standing) -> &'static str {
    match (site, standing) {
        (Site::Call(_), Standing::Shared) => {
            "the call may reach another function too, which keeps its parameters"
        }
        (Site::Call(_), _) => "this may be a call of it, and no server can tell",
        (Site::Value { .. }, Standing::Sure) => "it is used as a value, so its calls are unknown",
        (Site::Lookup(_) | Site::Text, _) => "it may be looked up by this string",
        (Site::Template, _) => "this template may call it",
        (Site::Unread, _) => "it is named in code that cannot be rewritten",
        _ => "this may stand for it, and no server can tell",
    }
}
