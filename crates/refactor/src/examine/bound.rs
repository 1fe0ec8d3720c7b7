//! Adding the uses that a framework binds by name, and that no server follows.

use std::sync::Arc;

use warden_catalog::resolved;
use warden_check::Group;
use warden_files::read_source;
use warden_lsp_proto::{LineIndex, Range, path_to_uri, uri_to_path};
use warden_scope::{Bound, Index, Named, rules};

use super::{Examination, Use};
use crate::checkout::Checkout;
use crate::target::Target;

/// Adds those that no use in the `first` answer touches, nor one that was added since.
pub(super) async fn add(
    checkout: &Checkout,
    group: &Group,
    target: &Target,
    first: &[Use],
    examined: &mut Examination,
) {
    let Named { path, start, name, .. } = target.named();
    let (path, text, name) = (path.to_owned(), Arc::clone(&target.document.text), name.to_owned());
    let (rules, limit) = (rules(group.language()), checkout.search_limit());
    let search = move |index: &mut Index| {
        rules.bound_uses(index, Named { path: &path, text: &text, start, name: &name }, limit)
    };
    let Ok(repository) = checkout.files.repository() else { return };
    let encoding = target.server.encoding();
    for Bound { path, span, .. } in repository.search(group, search).await.unwrap_or_default() {
        let Ok(text) = read_source(&path) else { continue };
        let lines = LineIndex::new(text.as_bytes());
        let range =
            Range::new(lines.position(span.start, encoding), lines.position(span.end, encoding));
        let touches = |it: &Use| {
            it.range.start < range.end
                && range.start < it.range.end
                && uri_to_path(&it.uri).is_some_and(|it| resolved(&it) == path)
        };
        if !first.iter().chain(&examined.added).any(touches) {
            examined.unresolved.push(Use::new(path_to_uri(&path), range, encoding));
        }
    }
}
