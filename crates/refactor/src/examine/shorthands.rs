//! The words that are both a key and a variable, as in `{ a }`. The symbol may be either, or both.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_check::Reason;
use warden_files::read_source;
use warden_scope::{Role, Shorthand, rules_for};

use super::file::{File, Meaning, Mention};
use super::identity::{Anchor, Identity};
use crate::blocking;
use crate::checkout::Checkout;
use crate::target::{Target, word_around};

/// Which of the words at these offsets are shorthands.
pub(super) async fn among(
    checkout: &Checkout,
    path: &Path,
    text: &Arc<str>,
    starts: Vec<usize>,
) -> Vec<(usize, Shorthand)> {
    if starts.is_empty() {
        return Vec::new();
    }
    let (path, text, limit) = (path.to_owned(), Arc::clone(text), checkout.search_limit());
    let search = move || rules_for(&path).shorthands(&path, &text, &starts, limit);
    blocking(search).await.unwrap_or_default()
}

/// Marks the shorthands that have to do with the symbol. `module.exports = { a }` hands it on
/// under a key, which then joins it. Says whether any did, since that key has users of its own.
pub(super) async fn mark(checkout: &Checkout, identity: &mut Identity, files: &mut [File]) -> bool {
    let mut has_grown = false;
    for File { path, text, mentions } in files {
        let is_own = |it: &Mention| identity.has(path, Anchor::Name(it.span.start));
        let open = mentions.iter().filter(|it| {
            matches!(it.role, Role::Shorthand | Role::Export)
                && it.shorthand.is_none()
                && (it.is_ours() || is_own(it))
        });
        let starts = open.map(|it| it.span.start).collect();
        for (start, kind) in among(checkout, path, text, starts).await {
            let Some(mention) = mentions.iter_mut().find(|it| it.span.start == start) else {
                continue;
            };
            mention.shorthand = Some(kind);
            if mention.role == Role::Export && !identity.has(path, Anchor::Name(start)) {
                identity.add(path, text, Anchor::Name(start));
                has_grown = true;
            }
        }
    }
    has_grown
}

/// Where the symbol is a key of `module.exports = { a }`, takes in the variable too, since a server
/// leads some uses of the key there. One that is a library's cannot be followed.
pub(super) async fn join_exported(
    checkout: &Checkout,
    identity: &mut Identity,
    files: &mut [File],
) {
    let Ok(inventory) = checkout.files.repository().map(|it| it.inventory()) else { return };
    let define = async |(path, start): (PathBuf, usize)| {
        Target::at(checkout, &path, start).await.ok()?.definitions(checkout).await.ok()?.pop()
    };
    // The variable may itself come from such a key, in any other file.
    let mut waiting = Vec::from_iter(files);
    loop {
        let key_in = |file: &File| {
            let is_own = |it: &Mention| identity.has(&file.path, Anchor::Name(it.span.start));
            file.mentions.iter().position(|it| it.role == Role::Export && is_own(it))
        };
        let next = waiting.iter().enumerate().find_map(|(at, file)| Some((at, key_in(file)?)));
        let Some((at, key)) = next else { return };
        let File { path, text, mentions } = waiting.swap_remove(at);
        let start = mentions[key].span.start;
        let is_variable =
            |it: &Mention| it.is_ours() && it.span.start != start && it.role != Role::Member;
        if mentions.iter().any(is_variable)
            || among(checkout, path, text, vec![start]).await.is_empty()
        {
            continue;
        }
        let mut variable = define((path.clone(), start)).await;
        if let Some(place) = variable.take_if(|(file, at)| {
            file == path
                && mentions.iter().any(|it| (it.span.start, it.role) == (*at, Role::Import))
        }) {
            variable = define(place.clone()).await.filter(|it| *it != place);
        }
        let declared = variable.filter(|it| inventory.owns(&it.0)).and_then(|(path, at)| {
            let text = read_source(&path).ok()?;
            (text.get(word_around(&path, &text, at))? == identity.name).then_some((path, text, at))
        });
        match declared {
            Some((path, text, at)) => identity.join(&path, &text, at),
            None => mentions[key].meaning = Meaning::Unread(Reason::Shorthand),
        }
    }
}

/// Which of a mention's two names are the symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sides {
    Key,
    Variable,
    Both,
}

impl Sides {
    /// `None` for a mention that has one name, or is not the symbol. For one that a server has
    /// renamed, `None` also means that the server knows best.
    pub(super) fn of(mention: &Mention, file: &File, identity: &Identity) -> Option<Self> {
        let declares = identity.has(&file.path, Anchor::Name(mention.span.start));
        match (mention.role, mention.shorthand) {
            (Role::Export, Some(_)) if matches!(mention.meaning, Meaning::Unread(_)) => {
                Some(Self::Key)
            }
            (Role::Export, Some(_)) => Some(Self::Both),
            // One answer has renamed its key, and another its variable.
            (_, Some(_)) if mention.written.len() > 1 => Some(Self::Both),
            (_, Some(Shorthand::Literal)) if declares => Some(Self::Key),
            (_, Some(Shorthand::Literal)) => Some(Self::Variable),
            (_, Some(Shorthand::Pattern)) if declares => Some(Self::Variable),
            (_, Some(Shorthand::Pattern)) => Some(Self::Key),
            (Role::Import, None) if declares && mention.meaning == Meaning::Listed => None,
            (Role::Import | Role::Export, None) => mention.is_ours().then_some(Self::Both),
            _ => None,
        }
    }

    /// What a rename puts in the mention's place.
    pub(super) fn spelled(self, old: &str, new: &str) -> String {
        match self {
            Self::Key => format!("{new}: {old}"),
            Self::Variable => format!("{old}: {new}"),
            Self::Both => new.to_owned(),
        }
    }
}
