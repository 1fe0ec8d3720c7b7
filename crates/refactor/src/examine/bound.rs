//! Adding the uses that a framework binds by name, and that no server follows.

use std::path::PathBuf;

use warden_catalog::resolved;
use warden_check::Group;
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Range, path_to_uri, uri_to_path};
use warden_scope::{Bound, Index, Named, Role, Sources, rules};

use super::file::{File, Meaning};
use super::identity::Identity;
use super::probes;
use super::{Examination, Request, Use};
use crate::checkout::Checkout;

/// The uses of a name that starts at one of these places, each with whether it is sure.
pub(super) async fn find(
    checkout: &Checkout,
    group: &Group,
    identity: &Identity,
    places: Vec<(PathBuf, usize)>,
    encoding: Encoding,
) -> Vec<(Use, bool)> {
    let name = identity.name.clone();
    let (rules, limit) = (rules(group.language()), checkout.search_limit());
    let search = move |index: &mut Index| {
        let (sources, mut all) = (Sources::new(index, [], limit), Vec::new());
        for (path, start) in &places {
            let text = &sources.text(path);
            if text.get(*start..).is_some_and(|it| it.starts_with(&name)) {
                all.extend(
                    rules.bound_uses(&sources, Named { path, text, start: *start, name: &name }),
                );
            }
        }
        let as_use = |Bound { path, span, is_sure, probe, .. }| {
            let text = sources.text(&path);
            let lines = LineIndex::new(text.as_bytes());
            let [start, end] = [span.start, span.end].map(|at| lines.position(at, encoding));
            (Use::new(path_to_uri(&path), Range::new(start, end), encoding), is_sure, probe)
        };
        all.into_iter().map(as_use).collect()
    };
    let Ok(repository) = checkout.files.repository() else { return Vec::new() };
    let found: Vec<_> = repository.search(group, search).await.unwrap_or_default();

    let (mut files, mut asked) = (Vec::<File>::new(), Vec::new());
    for (path, probe) in found.iter().filter_map(|it| it.2.as_ref()) {
        let known = files.iter().position(|it| it.path == *path);
        if known.is_none() {
            let text = read_source(path).unwrap_or_default();
            files.push(File { path: path.clone(), text, mentions: Vec::new() });
        }
        asked.push((known.unwrap_or(files.len() - 1), probe));
    }
    let answers = asked.iter().zip(probes::resolve(checkout, &files, &asked).await);
    let inventory = repository.inventory();
    let mut meanings = answers
        .map(|((at, _), found)| identity.meaning(&files[*at], Role::Member, &found, inventory));
    let settled = found.iter().filter_map(|(found, is_sure, probe)| {
        match probe.as_ref().and_then(|_| meanings.next()?) {
            Some(Meaning::Other) => None,
            meaning => Some((found.clone(), *is_sure || meaning == Some(Meaning::Ours))),
        }
    });
    settled.collect()
}

/// Adds those that no use in the `first` answer touches, nor one that was added since.
pub(super) fn add(
    bound: Vec<(Use, bool)>,
    request: Request<'_>,
    first: &[Use],
    examined: &mut Examination,
) {
    for (mut found, is_sure) in bound {
        let path = uri_to_path(&found.uri);
        let touches = |it: &Use| {
            it.range.start < found.range.end
                && found.range.start < it.range.end
                && uri_to_path(&it.uri).map(|it| resolved(&it)) == path
        };
        if first.iter().chain(&examined.added).any(touches) {
            continue;
        }
        examined.prose.retain(|it| !touches(it));
        examined.unresolved.retain(|it| !touches(it));
        if let (Request::Rename(new), true) = (request, is_sure) {
            found.new_text = Some(new.to_owned());
        }
        if is_sure { &mut examined.added } else { &mut examined.unresolved }.push(found);
    }
}
