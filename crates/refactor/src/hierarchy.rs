//! A type's subtypes and supertypes, and what implements a type or a member.
//!
//! Where a language writes a type's bases in its head, a subtype is a reference that stands there,
//! which covers the whole repository. Elsewhere the server is asked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Location, Symbol};
use warden_scope::{Extent, Subtyping, rules_for};
use warden_server_manager::{self as manager};

use crate::Error;
use crate::checkout::Checkout;
use crate::examine::Uses;
use crate::phrase::{is_word_character, words};
use crate::target::{Declared, Target, byte_of};

const MAX_TYPES: usize = 2_000;
const PREPARE: &str = "textDocument/prepareTypeHierarchy";

/// Which relatives of a type are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// Those that extend or implement it.
    Subtypes,
    /// Those that it extends or implements.
    Supertypes,
}

/// A file, and the byte at which a type's name starts.
pub type Place = (PathBuf, usize);

/// The types at every distance from one, the nearest first.
#[derive(Default)]
pub struct Relatives {
    /// Where each is declared.
    pub found: Vec<Place>,
    /// Why there may be more.
    pub gap: Option<String>,
    /// The lines of the types that are in no outline, and so are not followed.
    pub unlisted: Vec<String>,
}

/// [`implementers`] for a server's target, with why there may be more.
pub async fn implementations_at(
    checkout: &Checkout,
    target: &Target,
) -> Result<(Vec<Place>, Option<String>), Error> {
    let first = target.definitions(checkout).await?.into_iter().next();
    let Some((path, at)) = first else { return Ok(Default::default()) };
    let is_inherited =
        |it: &Declared| it.extent.member || matches!(it.extent.kind, "class" | "interface");
    let declared = Declared::at(checkout, path, at).await?.filter(is_inherited);
    let Some(declared) = declared else { return Ok(Default::default()) };
    implementers(checkout, &declared).await.map(|it| (it.found, it.gap))
}

/// A type's subtypes, or the members of its subtypes that have a member's name.
pub async fn implementers(
    checkout: &Checkout,
    Declared { path, text, extent, .. }: &Declared,
) -> Result<Relatives, Error> {
    let all = checkout.extents(path, text).await.unwrap_or_default();
    let owner = owner_of(extent, &all);
    let class = owner.unwrap_or(extent);
    let mut relatives = Relatives::of(checkout, place_of(path, class), Way::Subtypes).await?;
    if class.bases.iter().any(|base| rules_for(path).is_structural_base(word_at(text, *base))) {
        relatives.gap.get_or_insert("a class can also fit a protocol by its shape".to_owned());
    }
    for (path, start) in owner.map(|_| std::mem::take(&mut relatives.found)).unwrap_or_default() {
        relatives.found.extend(members_named(checkout, &(path, start), &extent.name).await);
    }
    Ok(relatives)
}

/// Says which supertype also has a member's name, or that this is unknown.
pub(crate) async fn overridden(
    checkout: &Checkout,
    member: &Declared,
) -> Result<Option<String>, Error> {
    let all = checkout.extents(&member.path, &member.text).await.unwrap_or_default();
    let Some(owner) = owner_of(&member.extent, &all).filter(|owner| !owner.bases.is_empty()) else {
        return Ok(None);
    };
    let supertypes =
        Relatives::of(checkout, place_of(&member.path, owner), Way::Supertypes).await?;
    for place in &supertypes.found {
        if !members_named(checkout, place, &member.extent.name).await.is_empty() {
            return Ok(Some(format!("it overrides one in {}", checkout.show(&place.0))));
        }
    }
    Ok(supertypes.gap.map(|gap| format!("it may override another, as {gap}")))
}

/// Completes the answer of a server that gives only direct overrides and direct subclasses.
pub async fn add_indirect(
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

pub(crate) fn owner_of<'a>(member: &Extent, all: &'a [Extent]) -> Option<&'a Extent> {
    let holds = |it: &&Extent| {
        Some(&it.name) == member.containers.last() && it.span.contains(&member.span.start)
    };
    all.iter().rfind(holds).filter(|_| member.member)
}

pub(crate) async fn members_named(
    checkout: &Checkout,
    (path, start): &Place,
    name: &str,
) -> Vec<Place> {
    let all = extents_of(checkout, path).await;
    let is_member = |it: &&Extent| {
        it.name == name && owner_of(it, &all).is_some_and(|owner| owner.name_starts.contains(start))
    };
    all.iter().filter(is_member).map(|it| place_of(path, it)).collect()
}

fn place_of(path: &Path, extent: &Extent) -> Place {
    (path.to_owned(), extent.name_start())
}

async fn extents_of(checkout: &Checkout, path: &Path) -> std::sync::Arc<[Extent]> {
    let Ok(text) = read_source(path) else { return Default::default() };
    checkout.extents(path, &text).await.unwrap_or_default()
}

impl Relatives {
    /// Those of the type whose name is at a place.
    pub async fn of(checkout: &Checkout, start: Place, way: Way) -> Result<Self, Error> {
        let (mut relatives, mut seen) = (Self::default(), HashSet::from([start.clone()]));
        let (mut next, mut done) = (Some(start), 0);
        while let Some(place) = next {
            let direct = match relatives.direct(checkout, &place, way).await {
                Err(Error::Server(manager::Error::Timeout { .. }) | Error::Timeout(_))
                    if done > 0 =>
                {
                    relatives.gap = Some("time ran out".to_owned());
                    break;
                }
                direct => direct?,
            };
            relatives.found.extend(direct.into_iter().filter(|it| seen.insert(it.clone())));
            if relatives.found.len() > MAX_TYPES {
                relatives.gap = Some(format!("there are over {MAX_TYPES}"));
                break;
            }
            (next, done) = (relatives.found.get(done).cloned(), done + 1);
        }
        Ok(relatives)
    }

    async fn direct(
        &mut self,
        checkout: &Checkout,
        place: &Place,
        way: Way,
    ) -> Result<Vec<Place>, Error> {
        let (path, start) = place;
        let subtyping = rules_for(path).usage().subtyping;
        let writes_bases = subtyping == Subtyping::InHead
            || (subtyping, way) == (Subtyping::InBlocks, Way::Supertypes);
        if !writes_bases {
            return self.by_server(checkout, place, way).await;
        }
        let mut found = Vec::new();
        if way == Way::Supertypes {
            let all = extents_of(checkout, path).await;
            let own = all.iter().find(|it| it.name_starts.contains(start));
            if subtyping == Subtyping::InBlocks && own.is_some_and(|it| it.kind != "interface") {
                self.gap = Some("`implementation` lists the traits of a type".to_owned());
            }
            for base in own.iter().flat_map(|own| &own.bases) {
                let target = Target::at(checkout, path, *base).await?;
                let bases = target.definitions(checkout).await?;
                let unresolved =
                    bases.is_empty().then(|| format!("`{}` is unresolved", target.word()));
                self.gap = self.gap.take().or(unresolved).or(target.gap());
                found.extend(bases);
            }
            return Ok(found);
        }
        let Uses { mut all, examined, gap } = Uses::at(checkout, path, *start).await?;
        all.sort_by(|a, b| a.uri.cmp(&b.uri));
        self.gap = self.gap.take().or(gap);
        for (uses, is_sure) in [(all, true), (examined.unresolved, false)] {
            for run in uses.chunk_by(|a, b| a.uri == b.uri) {
                let Some(path) = warden_lsp_proto::uri_to_path(&run[0].uri) else { continue };
                let Ok(text) = read_source(&path) else { continue };
                let lines = LineIndex::new(text.as_bytes());
                let starts: HashSet<_> =
                    run.iter().map(|it| lines.offset(it.range.start, it.encoding)).collect();
                let all = checkout.extents(&path, &text).await;
                let aliases: Vec<_> =
                    starts.iter().filter_map(|start| alias_after(&text, *start)).collect();
                let is_ours = |base: &usize| {
                    starts.contains(base) || aliases.contains(&word_at(&text, *base))
                };
                let is_heir = |it: &&Extent| it.bases.iter().any(is_ours);
                let heirs: Vec<_> = all
                    .iter()
                    .flat_map(|all| all.iter())
                    .filter(is_heir)
                    .map(|it| place_of(&path, it))
                    .collect();
                if all.is_none() || (!is_sure && !heirs.is_empty()) {
                    self.gap.get_or_insert(format!("{} may hold another", checkout.show(&path)));
                }
                let has_heir = |start: &usize| {
                    all.iter().flat_map(|all| all.iter()).any(|it| it.bases.contains(start))
                };
                for start in
                    starts.iter().filter(|start| !has_heir(start) && may_be_base(&text, **start))
                {
                    let line = lines.position(*start, Encoding::Utf8).line + 1;
                    self.unlisted.push(format!("{}:{line}", checkout.show(&path)));
                }
                found.extend(heirs.into_iter().filter(|_| is_sure));
            }
        }
        Ok(found)
    }

    async fn by_server(
        &mut self,
        checkout: &Checkout,
        (path, start): &Place,
        way: Way,
    ) -> Result<Vec<Place>, Error> {
        let target = Target::at(checkout, path, *start).await?;
        let (server, encoding) = (&target.server, target.server.encoding());
        self.gap = self.gap.take().or(target.gap());
        if server.offers(PREPARE).is_none() && way == Way::Subtypes {
            // Only the first level is asked for: an implementation has no subtypes of its own.
            if !self.found.is_empty() {
                return Ok(Vec::new());
            }
            let result =
                checkout.ask(server, "textDocument/implementation", target.params()).await?;
            let found = Location::list_from_json(&result).into_iter();
            return Ok(found.filter_map(|at| byte_of(&at.uri, at.range.start, encoding)).collect());
        }
        let method = if way == Way::Subtypes {
            "typeHierarchy/subtypes"
        } else {
            "typeHierarchy/supertypes"
        };
        let items = checkout.ask(server, PREPARE, target.params()).await?;
        let Some(item) = items.get(0) else { return Ok(Vec::new()) };
        let request = server.request(
            method,
            json!({ "item": item }),
            checkout.deadline,
            manager::OnTimeout::Cancel,
        );
        let found = Symbol::list_from_json(&request.await?).into_iter();
        Ok(found.filter_map(|it| byte_of(it.uri.as_ref()?, it.selection.start, encoding)).collect())
    }
}

fn word_at(text: &str, start: usize) -> &str {
    text.get(start..)
        .and_then(|rest| rest.split(|it| !is_word_character(it)).next())
        .unwrap_or_default()
}

/// The other name under which an import takes a type. Not every server lists the uses of that.
fn alias_after(text: &str, start: usize) -> Option<&str> {
    let rest = text.get(start + word_at(text, start).len()..)?;
    Some(word_at(rest.strip_prefix(" as ")?.trim_start(), 0))
}

/// Whether a type's name stands in the head of a class, or is all that another name is set to.
fn may_be_base(text: &str, start: usize) -> bool {
    let before = text[..start].rsplit('\n').next().unwrap_or_default();
    let lead = before.trim_end_matches(|it| is_word_character(it) || it == '.').trim_end();
    let is_in_head = words(before).contains(&"class")
        && !before.contains(['{', '['])
        && ["extends", "implements", "(", ","].iter().any(|it| lead.ends_with(it));
    let after = text[start + word_at(text, start).len()..].lines().next().unwrap_or_default();
    is_in_head
        || (lead.ends_with(" =")
            && !before.starts_with([' ', '\t'])
            && matches!(after.trim(), "" | ";"))
}
