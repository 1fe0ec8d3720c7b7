//! A move of a file or a folder, with the edits to what refers to it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use warden_judges::Route;
use warden_lsp_proto::{Encoding, IfExists, Operation, WorkspaceEdit, path_to_uri};
use warden_scope::{Index, Language, Moves, Sources, rules, rules_for};
use warden_server_manager::Server;

use super::documents::{self, Sought};
use super::touched::unite;
use super::{Preconditions, decode, imports, relocate, require_whole};
use crate::Error;
use crate::checkout::Checkout;
use crate::target::open_when_ready;

pub(super) const WILL_RENAME: &str = "workspace/willRenameFiles";
const DID_RENAME: &str = "workspace/didRenameFiles";

/// One move.
pub struct Move {
    /// The file or folder.
    pub from: PathBuf,
    /// Its new path.
    pub to: PathBuf,
}

impl Move {
    /// These operations, then the move.
    pub fn after(&self, mut operations: Vec<Operation>) -> WorkspaceEdit {
        let (from, to) = (self.from.clone(), self.to.clone());
        operations.push(Operation::Rename { from, to, if_exists: IfExists::Refuse });
        WorkspaceEdit { operations }
    }

    /// The whole edit for the `moved` files, and each server that was asked, for [`announce`](Self::announce).
    pub async fn edits(
        &self,
        checkout: &Checkout,
        routes: &[Route],
        moved: &[PathBuf],
        preconditions: &mut Preconditions<'_>,
    ) -> Result<(WorkspaceEdit, Vec<(Server, Value)>), Error> {
        let (mut consulted, mut operations) = (Vec::new(), Vec::new());
        for route in routes {
            let (server, edit) = self.consult(checkout, route, preconditions).await?;
            merge(&mut operations, edit);
            // Whether it is a folder can be told only before the move.
            let params = self.params(&server, DID_RENAME, route);
            consulted.push((server, params));
        }
        let encoding = consulted.first().map_or(Encoding::Utf16, |(it, _)| it.encoding());
        for &language in Language::ALL {
            let may_import =
                |path: &PathBuf| Language::of_name(path).is_none_or(|it| it == language);
            if rules(Some(language)).usage().moves == Moves::ServerAndOwn
                && moved.iter().any(may_import)
            {
                let further =
                    imports::edits(checkout, language, self, moved, (&operations, encoding))
                        .await?;
                merge(&mut operations, further);
            }
        }
        for (server, _) in consulted.iter().filter(|_| operations.is_empty()) {
            if server.offers(WILL_RENAME).is_some() {
                checkout.note(format!("{} updated no reference to it.", server.launch().id));
            }
        }
        Ok((self.after(operations), consulted))
    }

    /// The same for a module that gets another parent, and whose declaration must go along. No
    /// server does that. `None` for any other move.
    pub async fn of_module(
        &self,
        checkout: &Checkout,
        routes: &[Route],
        force: bool,
    ) -> Result<Option<(WorkspaceEdit, Vec<(Server, Value)>)>, Error> {
        for (route, sample) in routes.iter().filter_map(|it| Some((it, it.files.first()?))) {
            let Some(plan) = relocate::module(checkout, sample, &self.from, &self.to).await? else {
                continue;
            };
            relocate::require_clear(checkout, &relocate::places(checkout, &plan), "", force)?;
            let server = checkout.server(&route.launch, Some(sample)).await?;
            let (edit, params) = (
                relocate::edit_of(checkout, &plan, server.encoding())?,
                self.params(&server, DID_RENAME, route),
            );
            return Ok(Some((edit, vec![(server, params)])));
        }
        Ok(None)
    }

    /// Tells those servers that the move has been made.
    pub fn announce(consulted: Vec<(Server, Value)>) {
        for (server, params) in consulted.into_iter().filter(|it| it.0.offers(DID_RENAME).is_some())
        {
            server.notify(DID_RENAME, params);
        }
    }

    /// Says which docs and configs have the old path, beyond the lines that `edit` changes.
    pub async fn note_documents(&self, checkout: &Checkout, edit: &WorkspaceEdit) {
        documents::note(checkout, Sought::Path(self.from.clone()), edit, Default::default()).await;
    }

    /// Refuses a move that breaks code which no change of imports can mend.
    pub async fn require_mendable(&self, checkout: &Checkout) -> Result<(), Error> {
        let Some(language) = Language::of_name(&self.from) else { return Ok(()) };
        let (from, to, limit) = (self.from.clone(), self.to.clone(), checkout.search_limit());
        let fault = move |index: &mut Index| {
            rules(Some(language)).fault_in_move(&Sources::new(index, [], limit), (&from, &to))
        };
        match checkout.repository().await?.search(&language.into(), fault).await? {
            None => Ok(()),
            Some(fault) => Err(Error::Refused(format!(
                "Refused, since {}. Use `move` for its declarations, or move the whole folder, or \
                 send `force: true`.",
                crate::one_line(&fault)
            ))),
        }
    }

    /// One server's edits for the move.
    async fn consult(
        &self,
        checkout: &Checkout,
        route: &Route,
        preconditions: &mut Preconditions<'_>,
    ) -> Result<(Server, WorkspaceEdit), Error> {
        let sample = route.files.first().unwrap_or(&self.from);
        let server = checkout.server(&route.launch, Some(sample)).await?;
        let (document, coverage) = open_when_ready(checkout, &server, sample).await?;
        preconditions.rest_on(&document);
        let id = &server.launch().id;
        if server.offers(WILL_RENAME).is_none() {
            match (rules_for(sample).usage().moves, Language::of_name(sample)) {
                (Moves::ServerElseOwn, Some(language)) => {
                    let own = imports::edits(
                        checkout,
                        language,
                        self,
                        &route.files,
                        (&[], server.encoding()),
                    )
                    .await?;
                    return Ok((server, own));
                }
                (Moves::ServerAndOwn, _) => {}
                _ => checkout.note(format!(
                    "{id} does not update references to a moved file, so search for them."
                )),
            }
            return Ok((server, WorkspaceEdit::default()));
        }
        require_whole(&server, &coverage)?;
        let params = self.params(&server, WILL_RENAME, route);
        let edit = decode(&checkout.ask(&server, WILL_RENAME, params).await?)?;
        Ok((server, edit))
    }

    /// A server that asked to hear only of files gets a folder's move file by file.
    fn params(&self, server: &Server, method: &str, route: &Route) -> Value {
        let is_whole = !self.from.is_dir() || server.takes_folders(method);
        let moved = if is_whole { std::slice::from_ref(&self.from) } else { &route.files[..] };
        let pair = |path: &PathBuf| json!({ "oldUri": path_to_uri(path), "newUri": path_to_uri(&self.new_path(path)) });
        json!({ "files": moved.iter().map(pair).collect::<Vec<_>>() })
    }

    /// Where any file is after the move.
    pub(super) fn new_path(&self, path: &Path) -> PathBuf {
        let below = path.strip_prefix(&self.from);
        below.map_or(path.to_owned(), |below| self.to.iter().chain(below).collect())
    }
}

/// Two servers' edits to one file both refer to its old text, so they must be one step.
fn merge(all: &mut Vec<Operation>, edit: WorkspaceEdit) {
    let earlier = all.len();
    for operation in edit.operations {
        let same_file = all[..earlier].iter_mut().find_map(|known| match (known, &operation) {
            (
                Operation::Edit { path, edits, .. },
                Operation::Edit { path: other, edits: more, .. },
            ) => (path == other).then_some((edits, more)),
            _ => None,
        });
        match same_file {
            Some((edits, more)) => unite(edits, more.clone()),
            None => all.push(operation),
        }
    }
}
