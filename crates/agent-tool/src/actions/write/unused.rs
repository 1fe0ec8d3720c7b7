//! Whether a declaration can go.

use warden_lsp_proto::{LineIndex, Location, uri_to_path};
use warden_scope::{Extent, Family};

use crate::actions::hierarchy;
use crate::actions::references::Uses;
use crate::checkout::Checkout;
use crate::examine::Use;
use crate::phrase::{is_word_character, some_of};
use crate::render::locations;
use crate::target::{Declared, Target, byte_of};
use crate::{Error, Mentions};

/// A declaration with more names than this is not searched for the users of each.
const MAX_NAMES: usize = 50;
const SHOWN_USERS: usize = 20;
/// The modules of Python whose decorators only wrap or mark what they get.
const WRAPPING_MODULES: &str =
    "abc contextlib dataclasses enum functools mark mock patch typing unittest warnings";
/// Attributes and directives that have a linker, a loader or a router call a function.
const ENTRY_MARKS: [&str; 5] =
    ["#[Route", "no_mangle", "export_name", "((constructor", "//export "];

/// Refuses while anything that goes with the declaration is used, or may be. What is left to tell
/// is where its name stands in strings and comments.
pub(super) async fn require_unused(
    checkout: &Checkout,
    declared: &Declared,
) -> Result<Mentions, Error> {
    let Declared { path, text, extent, .. } = declared;
    let all = checkout.extents(path, text).await.unwrap_or_default();
    // C's enumerators go with their type. A type's members are reached through the type.
    let others = all.iter().filter(|it| {
        extent.span.contains(&it.span.start)
            && it.name_starts != extent.name_starts
            && it.containers == extent.containers
    });
    let names: Vec<_> = std::iter::once(extent).chain(others).collect();
    let refuse = |why: String| {
        Error::Refused(format!(
            "Refused, since {why}\nSend `force: true` to delete it all the same."
        ))
    };
    if names.len() > MAX_NAMES {
        return Err(refuse(format!("it declares {} names, whose uses are unknown.", names.len())));
    }
    let lines = LineIndex::new(text.as_bytes());
    let is_inside = |found: &Use| {
        uri_to_path(&found.uri).as_ref() == Some(path)
            && extent.span.contains(&lines.offset(found.range.start, found.encoding))
    };
    let mut mentions = None;
    for own in names {
        let mut uses = Uses::at(checkout, path, own.name_start()).await?;
        for list in [&mut uses.all, &mut uses.examined.unresolved, &mut uses.examined.prose] {
            list.retain(|found| !is_inside(found));
        }
        let others = match own.member {
            true => Vec::new(),
            false => other_declarations(checkout, &mut uses.all).await,
        };
        let mut found = uses.listed(checkout, "use", &own.name, 0);
        if found.total > 0 || !found.complete || found.mentions.in_code > 0 {
            let state = if found.total > 0 { "is" } else { "may be" };
            found.locations.truncate(SHOWN_USERS);
            return Err(refuse(format!("`{}` {state} in use. {}", own.name, locations(&found))));
        }
        if !others.is_empty() {
            checkout.note(format!("`{}` is still declared at {}.", own.name, some_of(&others, 5)));
        }
        mentions.get_or_insert(found.mentions);
    }
    match unnamed_caller(checkout, declared).await? {
        Some(how) => Err(refuse(format!("`{}` may be in use: {how}.", extent.name))),
        None => Ok(mentions.unwrap_or_default()),
    }
}

/// Where a C function's prototypes and definition are all the uses there are, takes them out and
/// gives their places.
async fn other_declarations(checkout: &Checkout, uses: &mut Vec<Use>) -> Vec<String> {
    let mut places = Vec::new();
    for found in uses.iter() {
        let place = byte_of(&found.uri, found.range.start, found.encoding);
        let place = place.filter(|(path, _)| Family::of_name(path) == Some(Family::C));
        let Some((path, start)) = place else { return Vec::new() };
        match Declared::at(checkout, path, start).await {
            Ok(Some(other)) if other.extent.kind == "function" => {
                places.push(other.place(checkout))
            }
            _ => return Vec::new(),
        }
    }
    uses.clear();
    places
}

/// How a declaration can be reached by code that never names it.
async fn unnamed_caller(checkout: &Checkout, declared: &Declared) -> Result<Option<String>, Error> {
    let (Extent { kind, member, .. }, family) = (&declared.extent, Family::of_name(&declared.path));
    if is_called_by_language(&declared.extent, family) {
        return Ok(Some("the language itself calls it".to_owned()));
    }
    if ENTRY_MARKS.iter().any(|mark| before_name(declared).contains(mark)) {
        return Ok(Some("it is marked to be called from outside".to_owned()));
    }
    if declared.extent.implements_trait {
        return Ok(Some("it implements a trait".to_owned()));
    }
    if let Some(decorator) = registration(declared).filter(|_| family == Some(Family::Python)) {
        return Ok(Some(format!("`@{decorator}` may register it")));
    }
    if (family, *kind) != (Some(Family::Go), "method") {
        return if *member { hierarchy::overridden(checkout, declared).await } else { Ok(None) };
    }
    let target = Target::at(checkout, &declared.path, declared.extent.name_start()).await?;
    let interfaces =
        checkout.ask(&target.server, "textDocument/implementation", target.params()).await?;
    Ok((!Location::list_from_json(&interfaces).is_empty())
        .then(|| "it makes its type fit an interface".to_owned()))
}

fn is_called_by_language(Extent { name, kind, .. }: &Extent, family: Option<Family>) -> bool {
    let special: &[&str] = match (family, *kind) {
        (_, "constructor") => return true,
        (Some(Family::Php), "method") => return name.starts_with("__"),
        (Some(Family::Go), "function") => &["main", "init"],
        (_, "function") => &["main"],
        (Some(Family::Script), "method") => &["toString", "toJSON", "valueOf", "then"],
        (Some(Family::Java), "method") => &["main", "toString", "equals", "hashCode"],
        (Some(Family::CSharp), "method") => &["Main", "ToString", "Equals", "GetHashCode"],
        (Some(Family::Ruby), "method") => &["to_s", "inspect", "hash", "method_missing"],
        _ => &[],
    };
    special.contains(&&**name) || (name.starts_with("__") && name.ends_with("__"))
}

fn before_name(Declared { text, extent, .. }: &Declared) -> &str {
    text.get(extent.span.start..extent.name_start()).unwrap_or_default()
}

/// A decorator that is a method of some object, as in `@app.route("/")`, and so can keep what it gets.
fn registration(declared: &Declared) -> Option<&str> {
    let above = before_name(declared).lines();
    let decorators = above.filter_map(|line| line.trim_start().strip_prefix('@'));
    let mut names =
        decorators.flat_map(|it| it.split(|it| !is_word_character(it) && it != '.').next());
    names.find(|name| {
        let is_accessor = ["setter", "getter", "deleter"].iter().any(|it| name.ends_with(it));
        let wraps = name.split('.').any(|part| WRAPPING_MODULES.split(' ').any(|it| it == part));
        name.contains('.') && !is_accessor && !wraps
    })
}
