//! A rename for a server that has none, from its references.
//!
//! Nobody else looks for a clash of names here, or for an override that is left behind.
//!
//! It has been tried with PHP only.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use warden_check::Renamed;
use warden_files::read_source;
use warden_lsp_proto::{IfExists, Operation, WorkspaceEdit};
use warden_scope::{Index, Sources, rules_for};

use super::Rename;
use super::rename::refusal;
use crate::Error;
use crate::checkout::Checkout;
use crate::examine::{Inquiry, Request, Use};
use crate::hierarchy::{Place, Relatives, Way, members_named, owner_of};
use crate::phrase::is_word_character;
use crate::target::{Declared, Target, byte_of, declarations, word_around};

pub(super) async fn rename(
    checkout: &Checkout,
    target: &Target,
    inquiry: Inquiry<'_>,
    mut names: Renamed,
    force: bool,
) -> Result<Rename, Error> {
    let (rules, group) = (inquiry.rules, inquiry.group.clone());
    if let Some(bare) = rules.usage().sigil.and_then(|it| names.new.strip_prefix(it)) {
        names.new = bare.to_owned();
    }
    let new = &*names.new;
    if !new.chars().all(is_word_character) || !new.starts_with(|it: char| !it.is_numeric()) {
        return Err(crate::wrong("Send one identifier as `new_name`."));
    }
    let mut uses = Request::Rename(new).ask(checkout, &target.server, target.params()).await?;
    if uses.is_empty() {
        return Err(Rename::refusal_at(checkout, target));
    }
    let mut examined = inquiry.examine(&uses).await;
    examined.added.append(&mut uses);
    let place = |it: &Use| byte_of(&it.uri, it.range.start, it.encoding);
    let places = BTreeSet::from_iter(examined.added.iter().filter_map(place));

    let mut declared = Vec::new();
    for (path, start) in &places {
        let text = read_source(path)?;
        let outline = checkout.extents(path, &text).await;
        if outline.is_none_or(|all| all.iter().any(|it| it.name_starts.contains(start))) {
            declared.extend(Declared::at(checkout, path.clone(), *start).await?);
        }
    }
    let mut harm = None;
    for it in &declared {
        harm = harm.or(harm_to(checkout, it, &places, &names).await?);
    }
    if declared.iter().all(|it| !it.extent.member) {
        harm = harm.or(clash(checkout, &places, new).await?);
    }
    if let Some(harm) = harm.filter(|_| !force) {
        return Err(refusal(&harm));
    }

    let mut edit = WorkspaceEdit::default();
    for Declared { path, extent, .. } in declared {
        let (from, limit) = (path.clone(), checkout.search_limit());
        let must_move = move |index: &mut Index| {
            rules.is_found_by_file_name(&Sources::new(index, [], limit), &path, &extent)
        };
        if checkout.files.repository()?.search(&group, must_move).await? {
            let to = from.with_file_name(new).with_extension(from.extension().unwrap_or_default());
            edit.operations.push(Operation::Rename { from, to, if_exists: IfExists::Refuse });
        }
    }
    Ok(Rename { edit, examined, names })
}

/// Why the program would change if this declaration were renamed, with those at `places`.
async fn harm_to(
    checkout: &Checkout,
    Declared { path, text, extent, .. }: &Declared,
    places: &BTreeSet<Place>,
    Renamed { old, new }: &Renamed,
) -> Result<Option<String>, Error> {
    let (rules, inventory) = (rules_for(path), checkout.files.repository()?.inventory());
    if extent.kind == "constructor" || rules.is_called_by_language(extent) {
        return Ok(Some(format!("the language itself calls `{old}`")));
    }
    let Some(all) = checkout.extents(path, text).await else {
        let is_member = matches!(extent.kind, "method" | "field" | "property");
        return Ok(is_member.then(|| format!("what overrides `{old}` cannot be told")));
    };
    let Some(owner) = owner_of(extent, &all) else { return Ok(None) };
    let own = (path.clone(), owner.name_start());
    let mut kin = vec![own.clone()];
    for way in [Way::Supertypes, Way::Subtypes] {
        let relatives = Relatives::of(checkout, own.clone(), way).await?;
        if let Some(gap) = relatives.gap {
            return Ok(Some(format!("`{old}` may be inherited or overridden, as {gap}")));
        }
        kin.extend(relatives.found);
    }
    for class in &kin {
        let file = checkout.show(&class.0);
        for member in members_named(checkout, class, old).await {
            let other = Declared::at(checkout, member.0.clone(), member.1).await?;
            let is_left = !places.contains(&member) || !inventory.owns(&member.0);
            if is_left && other.is_some_and(|it| it.extent.kind == extent.kind) {
                return Ok(Some(format!("the `{old}` of a related type in {file} would stay")));
            }
        }
        if !members_named(checkout, class, new).await.is_empty() {
            return Ok(Some(format!(
                "a type in {file} has a `{new}`, and one would hide the other"
            )));
        }
    }
    // A type can also take in members by naming their holder in its body, as it does a trait.
    for other in declarations(checkout, new, true).await?.symbols {
        let Some(holder) = other.containers.last() else { continue };
        let file = other.uri.as_deref().and_then(warden_lsp_proto::uri_to_path).unwrap_or_default();
        let takes = |text: &str, name: &str| {
            let mut lines = text.lines().filter(|it| it.starts_with([' ', '\t']));
            lines.any(|it| matches!(&crate::phrase::words(it)[..], ["use", rest @ ..] if rest.contains(&name)))
        };
        if takes(text, holder) || read_source(&file).is_ok_and(|it| takes(&it, &owner.name)) {
            return Ok(Some(format!("`{holder}` has a `{new}`, and one would hide the other")));
        }
    }
    Ok(None)
}

/// Where the new name is in use already: for a variable in its function, and else in its file.
async fn clash(
    checkout: &Checkout,
    places: &BTreeSet<(PathBuf, usize)>,
    new: &str,
) -> Result<Option<String>, Error> {
    for (path, start) in places {
        let (text, sigil) = (read_source(path)?, rules_for(path).usage().sigil);
        let is_variable = |at: usize| sigil.is_some_and(|it| text[..at].ends_with(it));
        let all = checkout.extents(path, &text).await.unwrap_or_default();
        let around = all.iter().rfind(|it| is_variable(*start) && it.span.contains(start));
        let scope = around.map_or(0..text.len(), |it| it.span.clone());
        let is_same_sort = |at: &usize| {
            scope.contains(at)
                && is_variable(*at) == is_variable(*start)
                && is_bare_word(path, &text, *at, new)
        };
        if let Some(at) = text.match_indices(new).map(|it| it.0).find(is_same_sort) {
            let line = text[..at].matches('\n').count() + 1;
            return Ok(Some(format!("`{new}` is in use at {}:{line}", checkout.show(path))));
        }
    }
    Ok(None)
}

fn is_bare_word(path: &Path, text: &str, at: usize, word: &str) -> bool {
    word_around(path, text, at) == (at..at + word.len())
        && !["->", "::", "."].iter().any(|it| text[..at].ends_with(it))
}
