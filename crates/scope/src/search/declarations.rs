//! The search for declarations by name.

use std::path::Path;
use std::time::Instant;

use super::files::{Files, Late};
use crate::outline::{Binding, Kind, Name, Outline};
use crate::text::read;
use crate::{Declaration, Declarations, Role, Search};

/// More than this are of no use to a reader, and make the answer incomplete.
const MAX_FOUND: usize = 10_000;

pub(crate) fn search(files: &mut Files, search: Search<'_>, deadline: Instant) -> Declarations {
    let (mut paths, part) = match search {
        Search::Exact(name) => (files.words.files_naming(name), None),
        Search::Containing(part) => {
            (files.words.paths().cloned().collect(), Some(part.to_lowercase()))
        }
    };
    paths.sort_unstable();
    let fits = |name: &str| match &part {
        Some(part) => name.to_lowercase().contains(part),
        None => {
            search == Search::Exact(name) || search == Search::Exact(name.trim_start_matches('$'))
        }
    };
    let mut answer = Declarations { complete: true, ..Declarations::default() };
    for path in paths {
        if Instant::now() >= deadline || answer.found.len() >= MAX_FOUND {
            answer.complete = false;
            break;
        }
        let Some(text) = read(&path).filter(|it| part.is_none() || fits(it)) else { continue };
        let outline = match files.outline_of(&path, &text, deadline) {
            Ok(outline) if !outline.is_unread() => outline,
            Ok(_) => {
                answer.unread.push(path.to_path_buf());
                continue;
            }
            Err(Late) => {
                answer.complete = false;
                continue;
            }
        };
        let is_first = |name: &Name| {
            name.binding != Binding::Assigned
                || outline.use_at(name.start).is_some_and(|it| it.role == Role::Declaration)
        };
        let mut names: Vec<_> = outline
            .names
            .iter()
            .filter(|it| it.is_declaration() && fits(&it.text) && is_first(it))
            .collect();
        names.sort_by_key(|it| it.start);
        names.dedup_by_key(|it| it.start);
        answer
            .found
            .extend(names.into_iter().map(|name| declaration(&path, &text, &outline, name)));
    }
    answer
}

pub(super) fn declaration(path: &Path, text: &str, outline: &Outline, name: &Name) -> Declaration {
    let line = outline.line_of(name.start);
    let line_start =
        line.checked_sub(1).map_or(0, |it| outline.line_ends[it as usize] as usize + 1);
    let before = text.get(line_start..name.start as usize).unwrap_or_default();
    // Modifiers belong to a declaration unless it shares them with another.
    let is_own = |id: &_| {
        let wrap = outline.item(*id);
        let last = outline.item(name.item).last;
        wrap.kind == Kind::Wrap
            && wrap.last == last
            && (*id..name.item).all(|it| outline.item(it).kind == Kind::Wrap)
    };
    let whole =
        outline.item(outline.ancestors(name.item).take_while(is_own).last().unwrap_or(name.item));
    let span = match name.binding {
        Binding::Assigned => name.start as usize..name.start as usize + name.text.len(),
        _ => whole.span.start as usize..whole.span.end as usize,
    };
    Declaration {
        path: path.to_owned(),
        name: name.text.to_string(),
        kind: name.kind.label(name.is_member()),
        containers: outline.containers(name).iter().map(|it| it.text.to_string()).collect(),
        line,
        column: before.chars().count() as u32,
        span: text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end),
        member: name.is_member(),
    }
}
