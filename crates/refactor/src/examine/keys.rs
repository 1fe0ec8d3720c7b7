//! Finding the string types that stand for a renamed property, as in `Omit<Options, 'name'>`.

use std::path::{Path, PathBuf};

use warden_files::read_source;
use warden_scope::{Key, Role, rules_for};
use warden_workspace::Inventory;

use super::file::{File, Meaning};
use super::identity::Identity;
use super::probes::{self, Found};
use crate::checkout::{Checkout, Definitions};
use crate::target::Target;
use crate::{Error, blocking};

/// A key, and the definitions of the property that it names.
type Resolved = (Found<Key>, Definitions);

/// Marks the keys that name the symbol, so that they are renamed. Where a type takes the property
/// out and declares it anew, that declaration joins the symbol.
pub(super) async fn settle(
    checkout: &Checkout,
    inventory: &Inventory,
    identity: &mut Identity,
    files: &mut [File],
) {
    let limit = checkout.search_limit();
    let keys = probes::in_prose(files, move |path, text, names| {
        rules_for(path).keys(path, text, names, limit)
    });
    let keys = keys.await;
    let asked = Vec::from_iter(keys.iter().map(|(at, key)| (*at, &key.probe)));
    let found = probes::resolve(checkout, files, &asked).await;
    let mut open = Vec::from_iter(keys.into_iter().zip(found));
    // A key may name a property that another key has just made part of the symbol.
    loop {
        let is_ours = |((at, _), found): &mut Resolved| {
            identity.meaning(&files[*at], Role::Member, found, inventory) == Some(Meaning::Ours)
        };
        let ours: Vec<_> = open.extract_if(.., is_ours).collect();
        if ours.is_empty() {
            return;
        }
        for ((at, key), _) in ours {
            let file = &mut files[at];
            if !is_taken_as_key(checkout, &file.path, &key).await.unwrap_or(false) {
                continue;
            }
            key.restated.iter().for_each(|&start| identity.join(&file.path, &file.text, start));
            let mention = file.mentions.iter_mut().find(|it| it.span == key.name);
            mention.into_iter().for_each(|it| it.meaning = Meaning::Ours);
        }
        identity.learn(files, inventory);
    }
}

/// In `Map<User, 'email'>` the string only happens to be spelled like a property.
async fn is_taken_as_key(checkout: &Checkout, path: &Path, key: &Key) -> Result<bool, Error> {
    let Some((name, position)) = key.generic else { return Ok(true) };
    let declared = Target::at(checkout, path, name).await?.definitions(checkout).await?;
    let limit = checkout.search_limit();
    let takes = move |(path, at): &(PathBuf, usize)| {
        read_source(path)
            .is_ok_and(|text| rules_for(path).takes_keys(path, &text, *at, position, limit))
    };
    blocking(move || declared.iter().any(takes)).await
}
