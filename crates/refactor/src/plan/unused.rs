//! What keeps a declaration in use, or does not, beyond the references to it.

use warden_lsp_proto::Location;
use warden_scope::{Extent, Subtyping, rules_for};

use crate::checkout::Checkout;
use crate::examine::Use;
use crate::target::{Declared, Target, byte_of};
use crate::{Error, hierarchy};

/// Where a function's prototypes and definition are all the uses there are, takes them out and
/// gives their places.
pub async fn other_declarations(checkout: &Checkout, uses: &mut Vec<Use>) -> Vec<String> {
    let mut places = Vec::new();
    for found in uses.iter() {
        let place = byte_of(&found.uri, found.range.start, found.encoding);
        let place = place.filter(|(path, _)| rules_for(path).usage().has_prototypes);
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
pub async fn unnamed_caller(
    checkout: &Checkout,
    declared: &Declared,
) -> Result<Option<String>, Error> {
    let (Declared { path, text, extent, .. }, rules) = (declared, rules_for(&declared.path));
    let Extent { name, kind, member, .. } = extent;
    let is_special = *kind == "constructor"
        || (*kind, &**name) == ("function", "main")
        || (name.starts_with("__") && name.ends_with("__"));
    if is_special || rules.is_called_by_language(extent) {
        return Ok(Some("the language itself calls it".to_owned()));
    }
    let head = text.get(extent.span.start..extent.name_start()).unwrap_or_default();
    if let Some(how) = rules.registration(head) {
        return Ok(Some(how));
    }
    if extent.implements_trait {
        return Ok(Some("it implements a trait".to_owned()));
    }
    if (rules.usage().subtyping, *kind) != (Subtyping::ByShape, "method") {
        return if *member { hierarchy::overridden(checkout, declared).await } else { Ok(None) };
    }
    let target = Target::at(checkout, path, extent.name_start()).await?;
    let interfaces =
        checkout.ask(&target.server, "textDocument/implementation", target.params()).await?;
    Ok((!Location::list_from_json(&interfaces).is_empty())
        .then(|| "it makes its type fit an interface".to_owned()))
}
