//! The places that could refer to a declaration.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::files::{Files, Late};
use super::links::Origin;
use super::spread::Spread;
use crate::outline::{Binding, Kind, Outline, Use};
use crate::text::read;
use crate::word::{Word, occurrences, words};
use crate::{FileMentions, Mention, Mentions, Role};

/// A name in more files than this is an everyday word. Only the files that imports connect to its
/// declaration are then worth parsing.
const MANY_FILES: usize = 100;
/// The answer holds the text of each file, and is incomplete past this much.
const MAX_TEXT_BYTES: usize = 32 << 20;

/// Which code can refer to a declaration.
enum Audience {
    Everyone,
    /// The code in these files.
    Files(FxHashSet<Arc<Path>>),
    /// Whatever is written as a member, in any file or in these.
    Members(Option<FxHashSet<Arc<Path>>>),
    /// The code in a stretch of the declaring file, and the keyword arguments in the files that
    /// name the function, if it is a parameter.
    Local {
        span: Range<u32>,
        function: Option<Word>,
    },
}

pub(crate) fn search(
    files: &mut Files,
    name: &str,
    declared_at: Option<(&Path, usize)>,
    deadline: Instant,
) -> Mentions {
    let mut found = Mentions::default();
    found.complete = collect(files, name, declared_at, deadline, &mut found).unwrap_or(false);
    found.files.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

/// Says whether all was found.
fn collect(
    files: &mut Files,
    name: &str,
    declared_at: Option<(&Path, usize)>,
    deadline: Instant,
    found: &mut Mentions,
) -> Result<bool, Late> {
    let word = Word::of(words(name).next().unwrap_or(name));
    let holders = files.words.files_naming(name);
    let audience = match declared_at {
        Some((path, offset)) => {
            audience(files, word, path, offset as u32, holders.len(), deadline)?
        }
        None => Audience::Everyone,
    };
    found.is_local = matches!(audience, Audience::Local { function: None, .. });
    let is_home = |path: &Path| declared_at.is_some_and(|it| it.0 == path);
    let (near, mut far): (Vec<_>, Vec<_>) = holders.into_iter().partition(|path| match &audience {
        Audience::Everyone | Audience::Members(None) => true,
        Audience::Files(users) | Audience::Members(Some(users)) => users.contains(path),
        Audience::Local { function, .. } => {
            is_home(path)
                || function
                    .zip(files.words.id(path))
                    .is_some_and(|(it, id)| files.words.holds(id, it))
        }
    });
    if matches!(audience, Audience::Local { .. }) {
        far.clear();
    } else if far.len() > MANY_FILES {
        far.retain(|path| files.links.has_example_of(path, name));
    }
    let needs_receiver = files.links.naming().needs_receiver;
    let mut bytes = 0;
    for (path, is_near) in near.iter().map(|it| (it, true)).chain(far.iter().map(|it| (it, false)))
    {
        if Instant::now() >= deadline || bytes > MAX_TEXT_BYTES {
            return Ok(false);
        }
        let Some(text) = read(path) else { continue };
        let outline = files.outline_of(path, &text, deadline)?;
        let imports = outline.uses_of(word).filter(|it| it.1.role == Role::Import);
        let origins = Vec::from_iter(imports.map(|(_, Use { start, .. })| {
            (start, files.links.origin_of(&mut files.notes, path, &outline, start))
        }));
        let has_member = outline.names.iter().any(|it| it.word == word && it.is_member())
            || origins.iter().any(|it| it.1 == Origin::Value);
        let is_own = declared_at.is_some_and(|it| files.words.id(it.0).is_some());
        let is_def = |start: u32| files.links.may_be_local_method(&text, start as usize);
        let keeps = |start: u32, code: Option<Use>| match (&audience, code) {
            _ if is_own && !is_home(path) && origins.contains(&(start, Origin::Runtime)) => false,
            (Audience::Members(_), Some(code)) if code.is(Use::LOCAL) && is_def(start) => is_near,
            (Audience::Local { span, .. }, _) if is_home(path) && span.contains(&start) => true,
            (Audience::Local { function, .. }, code) => {
                function.is_some() && code.is_some_and(|it| it.is(Use::KEYWORD))
            }
            (_, None) => is_near || !outline.is_unread(),
            (Audience::Members(_), Some(code))
                if needs_receiver && !has_member && !is_home(path) =>
            {
                is_near
                    && (!code.is_bare() || code.role == Role::Shorthand || code.is(Use::KEYWORD))
            }
            (_, Some(_)) => is_near,
        };
        let mut mentions = Vec::new();
        for start in starts(&text, &outline, name, word) {
            let code = outline
                .use_at(start)
                .or_else(|| outline.use_at(start.checked_sub(1)?).filter(|it| it.word == word));
            if keeps(start, code) && (code.is_some() || !is_in_import_path(&text, start as usize)) {
                let role = code
                    .map_or(if outline.is_unread() { Role::Name } else { Role::Prose }, |it| {
                        it.role
                    });
                let span = start as usize..start as usize + name.len();
                mentions.push(Mention { span, role, conditional: outline.is_conditional(start) });
            }
        }
        if !mentions.is_empty() {
            let is_conditional = files.is_conditional(path, deadline)?;
            mentions.iter_mut().for_each(|it| it.conditional |= is_conditional);
            bytes += text.len();
            found.files.push(FileMentions {
                path: path.to_path_buf(),
                text: text.into(),
                mentions,
            });
        }
    }
    Ok(true)
}

/// A module is often named after what it exports, and its path is no mention of that.
fn is_in_import_path(text: &str, at: usize) -> bool {
    let before = text[..at].rsplit(['\n', ';']).next().unwrap_or_default();
    let Some((keyword, path)) = before.rsplit_once(['\'', '"']) else { return false };
    let keyword = keyword.trim_end_matches([' ', '(']);
    path.ends_with('/') && ["from", "import", "require"].iter().any(|it| keyword.ends_with(it))
}

/// Where a name is written in a file, in order.
fn starts(text: &str, outline: &Outline, name: &str, word: Word) -> Vec<u32> {
    let mut starts: Vec<_> = occurrences(text, name).map(|it| it as u32).collect();
    if let Some(cells) = &outline.cells {
        starts.retain(|at| cells.iter().any(|it| it.contains(at)));
        // In JSON, a name can follow the `n` of an escaped line end.
        let is_written = |at: &u32| text.get(*at as usize..).is_some_and(|it| it.starts_with(name));
        starts.extend(outline.uses_of(word).map(|it| it.1.start).filter(is_written));
        starts.sort_unstable();
        starts.dedup();
    }
    starts
}

fn audience(
    files: &mut Files,
    word: Word,
    path: &Path,
    offset: u32,
    holders: usize,
    deadline: Instant,
) -> Result<Audience, Late> {
    // A library's file is imported in ways that are not followed.
    if files.words.id(path).is_none() {
        return Ok(Audience::Everyone);
    }
    let outline = files.outline(path, deadline)?;
    let here = [offset, offset + 1]
        .into_iter()
        .find_map(|it| outline.use_at(it).filter(|it| it.word == word));
    let Some(here) = here.filter(|_| !outline.opaque) else { return Ok(Audience::Everyone) };
    let name = outline.names.iter().find(|it| it.start == here.start);
    let is_member =
        name.map_or(matches!(here.role, Role::Member | Role::Shorthand), |it| it.is_member());
    if is_member {
        let importers = (holders > MANY_FILES).then(|| files.importers([path.into()], deadline));
        return Ok(Audience::Members(importers.transpose()?.flatten()));
    }
    let is_top_level =
        outline.names.iter().any(|it| it.word == word && it.binding == Binding::TopLevel);
    Ok(match name {
        Some(name) if name.kind == Kind::Alias || name.binding != Binding::TopLevel => {
            Audience::Everyone
        }
        Some(_) => Audience::Files(Spread::users(files, path, word, deadline)?),
        None if here.is(Use::LOCAL) && here.role == Role::Name && !is_top_level => {
            let item = outline.item(here.item);
            let takes_keywords = files.links.naming().takes_keywords;
            let named = match item.kind {
                Kind::Constructor => outline.owners(here.item).next().unwrap_or(here.item),
                _ => here.item,
            };
            let function =
                outline.names_of(named).first().filter(|_| takes_keywords && here.is(Use::SURFACE));
            Audience::Local { span: item.span.clone(), function: function.map(|it| it.word) }
        }
        None if here.is(Use::LOCAL) && here.role == Role::Name => {
            Audience::Files(Spread::users(files, path, word, deadline)?)
        }
        None => Audience::Everyone,
    })
}
