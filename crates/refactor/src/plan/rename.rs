//! A rename's edits: the server's, and those that it leaves out.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;
use warden_catalog::resolved;
use warden_check::Renamed;
use warden_files::read_source;
use warden_lsp_proto::{
    LineIndex, Location, Operation, Position, TextEdit, WorkspaceEdit, path_to_uri, uri_to_path,
};
use warden_scope::{Subtyping, rules_for};
use warden_server_manager::Server;

use super::documents::Sought;
use super::moves::WILL_RENAME;
use super::{decode, derived, documents, overrides, shorthands};
use crate::checkout::Checkout;
use crate::examine::{Examination, Inquiry, RENAME, Request, Use};
use crate::phrase::{shorten, some_of};
use crate::target::{Target, byte_of};
use crate::{Error, one_line};

/// One rename.
pub struct Rename {
    /// The server's edit, and after [`finish`](Self::finish) the whole.
    pub edit: WorkspaceEdit,
    /// What the server left out, and what stays in doubt.
    pub examined: Examination,
    /// The two names.
    pub names: Renamed,
}

impl Rename {
    /// The declaration of a name that is only used at the target. A server that declines at a use
    /// may agree there, as tsserver does for a key that CommonJS exports.
    pub async fn declaration(checkout: &Checkout, target: &Target) -> Option<Target> {
        let [(path, start)] = &target.definitions(checkout).await.ok()?[..] else { return None };
        checkout.files.repository().ok()?.inventory().owns(path).then_some(())?;
        let declared = Target::at(checkout, path, *start).await.ok()?;
        (declared.word() == target.word()).then_some(declared)
    }

    /// The bytes of the name: as the server sees it where it tells, else the word at the position.
    pub async fn name_at(checkout: &Checkout, target: &Target) -> Result<Range<usize>, Error> {
        let (server, text) = (&target.server, &*target.document.text);
        let word = target.word_span();
        if server.offers(RENAME).is_none_or(|offer| offer["prepareProvider"] != true) {
            return Ok(word);
        }
        let prepared =
            match checkout.ask(server, "textDocument/prepareRename", target.params()).await {
                Err(Error::Unsupported { .. }) => return Err(Self::refusal_at(checkout, target)),
                outcome => outcome?,
            };
        let Ok(range) =
            warden_lsp_proto::Range::deserialize(prepared.get("range").unwrap_or(&prepared))
        else {
            return if prepared.is_null() {
                Err(Self::refusal_at(checkout, target))
            } else {
                Ok(word)
            };
        };
        let (lines, unit) = (LineIndex::new(text.as_bytes()), server.encoding());
        let span = lines.offset(range.start, unit)..lines.offset(range.end, unit);
        Ok(if text.get(span.clone()).is_some_and(|name| !name.is_empty()) { span } else { word })
    }

    /// Asks the server, and holds its edit against the repository. `force` passes over warnings.
    /// `None` where the server has no edit.
    pub async fn draft(
        checkout: &Checkout,
        target: &Target,
        names: Renamed,
        force: bool,
    ) -> Result<Option<Self>, Error> {
        let (old, new) = (&*names.old, &*names.new);
        let mut params = target.params();
        params["newName"] = json!(new);
        let inquiry = Box::pin(Inquiry::open(checkout, target, Request::Rename(new)));
        let (edit, inquiry) = tokio::join!(checkout.ask(&target.server, RENAME, params), inquiry);
        let edit = match edit {
            Err(lack @ Error::Unsupported { .. }) => {
                let Some(inquiry) = inquiry? else { return Err(lack) };
                return Box::pin(derived::rename(checkout, target, inquiry, names.clone(), force))
                    .await
                    .map(Some);
            }
            edit => edit?,
        };
        let warnings = WorkspaceEdit::warnings_in(&edit);
        if !warnings.is_empty() && !force {
            return Err(Error::Refused(format!(
                "Refused, since {} warns: {}\nChoose another name, or send `force: true`.",
                target.server.launch().id,
                one_line(&shorten(&warnings.join("; "), 400))
            )));
        }
        let mut edit = decode(&edit)?;
        if !changes_text(&edit) {
            edit.operations.splice(..0, edits_for_moves(checkout, &target.server, &edit).await?);
        }
        if !changes_text(&edit) {
            return Ok(None);
        }
        // The server may take more than a word for the name, such as a module's path.
        let examined = match inquiry?.filter(|_| old == target.word()) {
            Some(mut inquiry) => {
                if inquiry.rules.leaves_overrides(old) {
                    let harm = Box::pin(overrides::join(checkout, &mut inquiry, &names)).await?;
                    if let Some(harm) = harm.filter(|_| !force) {
                        return Err(refusal(&harm));
                    }
                }
                Box::pin(inquiry.examine(&Use::of_edit(&edit, target.server.encoding()))).await
            }
            None => Examination::default(),
        };
        Ok(Some(Self { edit, examined, names }))
    }

    /// Adds the edits that the examination found. Without `force` it refuses to unfit an interface.
    pub async fn finish(
        &mut self,
        checkout: &Checkout,
        target: &Target,
        force: bool,
    ) -> Result<(), Error> {
        let Self { edit, examined, names } = self;
        complete(edit, examined, names);
        shorthands::spell_out(edit, &names.new, target.server.encoding());
        let unfit = shape_matches(checkout, target, edit).await;
        if !unfit.is_empty() {
            let harm = format!(
                "a type no longer fits an interface: {} would keep the old name",
                some_of(&unfit, 3)
            );
            if !force {
                return Err(refusal(&harm));
            }
            checkout.note(format!("With it, {harm}."));
        }
        Ok(())
    }

    /// Says which docs and configs have the old name, beyond the lines that the rename knows of.
    pub async fn note_documents(&self, checkout: &Checkout) {
        let Examination { unresolved, prose, is_local, .. } = &self.examined;
        if !is_local {
            let listed = unresolved.iter().chain(prose);
            let listed = listed.filter_map(|it| Some((uri_to_path(&it.uri)?, it.range.start.line)));
            let name = Sought::Name(self.names.old.clone());
            documents::note(checkout, name, &self.edit, listed.collect()).await;
        }
    }

    /// The error for a target that its server does not rename.
    pub fn refusal_at(checkout: &Checkout, target: &Target) -> Error {
        let word = match target.word() {
            "" => "anything".to_owned(),
            word => format!("`{}`", shorten(word, 80)),
        };
        Error::Refused(format!(
            "{} cannot rename {word} at {}. Send `symbol` with a name that this project declares.",
            target.server.launch().id,
            target.place(checkout, target.span.start)
        ))
    }
}

pub(super) fn refusal(harm: &str) -> Error {
    Error::Refused(format!("Refused, since {harm}. Send `force: true` to rename it all the same."))
}

/// The places that the edit leaves, and that fit the symbol by its name.
///
/// Where a method fits an interface by its name alone, a server renames the other side only where it sees
/// an assignment, and code can also test for the fit at run time.
async fn shape_matches(checkout: &Checkout, target: &Target, edit: &WorkspaceEdit) -> Vec<String> {
    if rules_for(&target.document.path).usage().subtyping != Subtyping::ByShape {
        return Vec::new();
    }
    let (server, encoding) = (&target.server, target.server.encoding());
    let found = checkout.ask(server, "textDocument/implementation", target.params()).await;
    let renamed = Use::of_edit(edit, encoding);
    let place = |at: Location| {
        let (path, start) = byte_of(&at.uri, at.range.start, encoding)?;
        let is_renamed = |it: &Use| {
            it.range.start == at.range.start && uri_to_path(&it.uri) == uri_to_path(&at.uri)
        };
        let text = read_source(&path).ok()?;
        let is_method = text.get(start..)?.strip_prefix(target.word())?.starts_with('(');
        (is_method && !renamed.iter().any(is_renamed))
            .then(|| format!("{}:{}", checkout.show(&path), at.range.start.line + 1))
    };
    Location::list_from_json(&found.unwrap_or_default()).into_iter().filter_map(place).collect()
}

fn changes_text(edit: &WorkspaceEdit) -> bool {
    let has_edits = |step: &_| matches!(step, Operation::Edit { edits, .. } if !edits.is_empty());
    edit.operations.iter().any(has_edits)
}

/// rust-analyzer renames a module by only moving its file, and counts on being asked about the move.
async fn edits_for_moves(
    checkout: &Checkout,
    server: &Server,
    edit: &WorkspaceEdit,
) -> Result<Vec<Operation>, Error> {
    let moves = edit.operations.iter().filter_map(|step| match step {
        Operation::Rename { from, to, .. } => {
            Some(json!({ "oldUri": path_to_uri(from), "newUri": path_to_uri(to) }))
        }
        _ => None,
    });
    let files: Vec<_> = moves.collect();
    if files.is_empty() || server.offers(WILL_RENAME).is_none() {
        return Ok(Vec::new());
    }
    Ok(decode(&checkout.ask(server, WILL_RENAME, json!({ "files": files })).await?)?.operations)
}

/// Adds the further edits. They refer to the files as they are, so they come before any move.
fn complete(edit: &mut WorkspaceEdit, examined: &Examination, names: &Renamed) {
    let mut further: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for found in &examined.added {
        let (Some(path), Some(new_text)) = (uri_to_path(&found.uri), found.new_text.clone()) else {
            continue;
        };
        further.entry(resolved(&path)).or_default().push(TextEdit { range: found.range, new_text });
    }
    for operation in edit.operations.iter_mut().filter(|_| !examined.added.is_empty()) {
        if let Operation::Edit { path, edits, .. } = operation {
            edits.extend(further.remove(&resolved(path)).unwrap_or_default());
        }
    }
    let steps =
        further.into_iter().map(|(path, edits)| Operation::Edit { path, version: None, edits });
    edit.operations.splice(..0, steps);
    drop_aliases(edit, examined, names);
}

/// tsserver stops at a module's edge, and keeps the old name beyond it as an alias. The users
/// beyond it have been renamed too, so the alias must go.
fn drop_aliases(edit: &mut WorkspaceEdit, examined: &Examination, Renamed { old, new }: &Renamed) {
    let (outer, inner) = (format!("{old}: {new}"), format!("{new}: {old}"));
    let aliases =
        [format!("{old} as {new}"), format!("{new} as {old}"), outer.clone(), inner.clone()];
    let place = |path: PathBuf, at: Position| (path, at.line, at.character);
    let wanted = examined.two_sided.iter().filter_map(|it| {
        Some((place(uri_to_path(&it.uri)?, it.range.start), it.new_text.as_ref()?))
    });
    let wanted: HashMap<_, _> = wanted.collect();
    for operation in &mut edit.operations {
        let Operation::Edit { path, edits, .. } = operation else { continue };
        for edit in edits.iter_mut().filter(|edit| aliases.contains(&edit.new_text)) {
            // Where the server has renamed the variable and the key is renamed too, one word will do.
            if let Some(&wanted) = wanted.get(&place(resolved(path), edit.range.start))
                && (wanted == new || (*wanted == inner && edit.new_text == outer))
            {
                edit.new_text.clone_from(new);
            }
        }
    }
}
