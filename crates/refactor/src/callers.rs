//! The calls that reach a method through one that it overrides. Some servers leave those out.

use std::collections::HashSet;

use warden_files::read_source;
use warden_lsp_proto::{Location, uri_to_path};
use warden_scope::{Subtyping, rules_for};

use crate::Error;
use crate::checkout::Checkout;
use crate::examine::{Direction, Use, Uses};
use crate::hierarchy::{Place, Relatives, Way, members_named, owner_of};
use crate::phrase::words;
use crate::target::{Declared, Target, byte_of, declarations, word_around};

/// Of more calls than this, no server is asked which method each one names.
const MAX_QUESTIONS: usize = 200;
/// How an override calls the code that it replaces.
const TO_BASE: [&str; 3] = ["super().", "super.", "parent::"];

/// Adds them to the target's own `calls`.
pub async fn add_inherited(
    checkout: &Checkout,
    target: &Target,
    calls: &mut Uses,
) -> Result<(), Error> {
    let subtyping = rules_for(&target.document.path).usage().subtyping;
    if calls.gap.is_some() || !matches!(subtyping, Subtyping::InHead | Subtyping::InBlocks) {
        return Ok(());
    }
    let first = match target.definitions(checkout).await {
        Err(Error::Unsupported { .. }) => None,
        found => found?.into_iter().next(),
    };
    // From a method of an `impl` block, the definition is that of its trait.
    let here = (target.document.path.clone(), target.word_span().start);
    let mut method = None;
    for (path, start) in [here].into_iter().chain(first) {
        if method.is_none() {
            method = Declared::at(checkout, path, start).await?;
        }
    }
    let Some(method) = method.filter(|it| it.extent.member && it.extent.kind != "constructor")
    else {
        return Ok(());
    };
    let bases = overridden(checkout, &method, &mut calls.gap).await?;
    let fitted = fitted(checkout, &method).await?;
    let inventory = checkout.files.repository()?.inventory();
    let mut seen = HashSet::from_iter(
        calls.all.iter().filter(|_| !bases.is_empty() || !fitted.is_empty()).filter_map(place),
    );
    for base in &bases {
        if inventory.owns(&base.0) {
            let mut found = calls_of(checkout, base, &bases, &mut seen).await?;
            calls.all.append(&mut found.all);
            calls.gap = calls.gap.take().or(found.gap);
        } else {
            let file = base.0.file_name().unwrap_or_default().to_string_lossy();
            calls.gap.get_or_insert(format!("a library can call it through its base in {file}"));
        }
    }
    for shape in fitted.iter().filter(|it| !bases.contains(it)) {
        let mut found = calls_of(checkout, shape, &fitted, &mut seen).await?;
        calls.examined.unresolved.append(&mut found.all);
    }
    Ok(())
}

fn place(found: &Use) -> Option<Place> {
    byte_of(&found.uri, found.range.start, found.encoding)
}

/// The methods that this one overrides or implements.
async fn overridden(
    checkout: &Checkout,
    Declared { path, text, extent, .. }: &Declared,
    gap: &mut Option<String>,
) -> Result<Vec<Place>, Error> {
    if extent.implements_trait {
        let target = Target::at(checkout, path, extent.name_start()).await?;
        let found = checkout.ask(&target.server, "textDocument/declaration", target.params());
        let found = Location::list_from_json(&found.await?).into_iter();
        let encoding = target.server.encoding();
        return Ok(found.filter_map(|at| byte_of(&at.uri, at.range.start, encoding)).collect());
    }
    let all = checkout.extents(path, text).await.unwrap_or_default();
    let Some(owner) = owner_of(extent, &all).filter(|it| !it.bases.is_empty()) else {
        return Ok(Vec::new());
    };
    let supertypes = Relatives::of(checkout, (path.clone(), owner.name_start()), Way::Supertypes);
    let (supertypes, mut found) = (supertypes.await?, Vec::new());
    *gap = supertypes.gap.map(|it| format!("it may be called through a base, as {it}"));
    for place in &supertypes.found {
        found.extend(members_named(checkout, place, &extent.name).await);
    }
    Ok(found)
}

/// The methods of that name in the types that a class can fit without naming them.
async fn fitted(checkout: &Checkout, method: &Declared) -> Result<Vec<Place>, Error> {
    let (name, mut found) = (&method.extent.name, Vec::new());
    let symbols = declarations(checkout, name, true).await?.symbols;
    let mut files = Vec::from_iter(symbols.iter().filter_map(|it| uri_to_path(it.uri.as_ref()?)));
    files.dedup();
    let rules = rules_for(&method.path);
    for path in files.into_iter().filter(|it| it.extension() == method.path.extension()) {
        let text = read_source(&path)?;
        if !words(&text).iter().any(|it| rules.is_structural_base(it)) {
            continue;
        }
        let is_structural =
            |at: &usize| rules.is_structural_base(&text[word_around(&path, &text, *at)]);
        let all = checkout.extents(&path, &text).await.unwrap_or_default();
        for class in all.iter().filter(|it| it.bases.iter().any(is_structural)) {
            found.extend(members_named(checkout, &(path.clone(), class.name_start()), name).await);
        }
    }
    Ok(found)
}

/// The calls that name `base`, or another of the `bases`, and that have not been seen. Some servers
/// also list those of every other override.
async fn calls_of(
    checkout: &Checkout,
    base: &Place,
    bases: &[Place],
    seen: &mut HashSet<Place>,
) -> Result<Uses, Error> {
    let target = Target::at(checkout, &base.0, base.1).await?;
    let changing = || Error::Refused(format!("{} is changing. Try again.", checkout.show(&base.0)));
    let calls = Uses::ask(checkout, &target, Some(Direction::Incoming));
    let mut calls = Box::pin(calls).await?.ok_or_else(changing)?;
    let mut questions = 0..MAX_QUESTIONS;
    for call in std::mem::take(&mut calls.all) {
        let Some((path, start)) = place(&call).filter(|it| seen.insert(it.clone())) else {
            continue;
        };
        let text = read_source(&path)?;
        if text.get(..start).is_some_and(|before| TO_BASE.iter().any(|it| before.ends_with(it))) {
            continue;
        }
        let named = match questions.next() {
            Some(_) => Target::at(checkout, &path, start).await?.definitions(checkout).await?,
            None => Vec::new(),
        };
        // A stub declares the base a second time.
        let is_base =
            |it: &Place| bases.contains(it) || rules_for(&it.0).source_of_stub(&it.0).is_some();
        if named.is_empty() || named.iter().any(is_base) {
            calls.all.push(call);
        }
    }
    Ok(calls)
}
