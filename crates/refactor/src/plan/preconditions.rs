//! Making sure that a server's edit was computed for the text that is on disk.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use warden_edits::{Plan, Sha256, Workspace, sha256};
use warden_files::{ChangeKind, Changes, FileChange, Watch};
use warden_lsp_proto::{Encoding, IfExists, Operation, WorkspaceEdit};
use warden_server_manager::{Coverage, Document, Server};

use super::touched::{self, Touched};
use crate::checkout::Checkout;
use crate::{Error, blocking};
use warden_check::Renamed;

/// How often a server is asked for one edit.
const MAX_ROUNDS: usize = 4;

/// Which changes on disk make an edit outdated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Those to the files that it touches, or that it was asked about.
    Touched,
    /// Also those to any file of its servers, which may hold a new use of what is renamed.
    Project,
}

/// An edit, and who computed it.
pub struct Proposal<'a> {
    /// The edit.
    pub edit: WorkspaceEdit,
    /// The servers whose edits are in it.
    pub servers: Vec<&'a Server>,
    /// What makes it outdated.
    pub reach: Reach,
    /// For a rename, the two names.
    pub names: Option<Renamed>,
}

/// Whoever carries a plan out.
pub trait Writing: Sync {
    /// Where it writes.
    fn workspace(&self) -> &Workspace;

    /// Learns which files are about to be written, while they still have their old text.
    fn will_write<'a>(&'a self, files: &'a [PathBuf]) -> BoxFuture<'a, ()>;
}

/// Follows the disk while a server is asked for an edit, in as many rounds as that takes.
pub struct Preconditions<'a> {
    checkout: &'a Checkout,
    writer: &'a dyn Writing,
    watch: Watch,
    changes: Changes,
    /// What has changed since this round began.
    changed: HashMap<PathBuf, FileChange>,
    /// Documents whose text the server is known to have.
    opened: HashMap<PathBuf, Document>,
    rounds: usize,
}

impl<'a> Preconditions<'a> {
    /// Begins to follow the disk.
    pub async fn new(checkout: &'a Checkout, writer: &'a dyn Writing) -> Result<Self, Error> {
        let watch = checkout.repository().await?.inventory().watch().clone();
        watch.doubt_events();
        let (changes, (changed, opened)) = (watch.subscribe(), Default::default());
        Ok(Self { checkout, writer, watch, changes, changed, opened, rounds: 0 })
    }

    /// Call this before the server is synced and asked.
    pub fn begin_round(&mut self) -> Result<(), Error> {
        self.rounds += 1;
        if self.rounds > MAX_ROUNDS {
            let advice = "Files kept changing while the edit was computed. Try again.";
            return Err(Error::Refused(advice.to_owned()));
        }
        self.changes.take();
        self.changed.clear();
        Ok(())
    }

    /// Notes the document that the server is asked about.
    pub fn rest_on(&mut self, document: &Document) {
        self.opened.insert(document.path.clone(), document.clone());
    }

    /// The plan for an edit, or `None` where the server has to be asked again.
    pub async fn plan(&mut self, proposal: Proposal<'_>) -> Result<Option<Plan>, Error> {
        let Proposal { edit, servers, reach, names } = proposal;
        let checkout = self.checkout;
        let unit = servers.first().map_or(Encoding::Utf16, |server| server.encoding());
        if servers.iter().any(|server| server.encoding() != unit) {
            return Err(Error::Refused("The servers count columns differently.".to_owned()));
        }
        let old_name = names.as_ref().map(|names| names.old.clone()).unwrap_or_default();
        let (edit, files) = read(edit, unit, names).await?;
        let reopened = self.open_doubtful(&files, &servers).await?;
        let mut paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
        paths.extend(self.opened.keys().cloned());
        if !reopened {
            self.writer.will_write(&paths).await;
        }

        self.catch_up().await?;
        let is_served = |change: &FileChange| {
            !change.ignored && servers.iter().any(|server| server.launch().reads(&change.path))
        };
        if reopened
            || paths.iter().any(|path| self.changed.contains_key(path))
            || (reach == Reach::Project && self.changed.values().any(is_served))
        {
            return Ok(None);
        }
        if let Some((file, line)) = files.iter().find_map(|file| Some((file, file.stray?))) {
            return Err(Error::Refused(format!(
                "The server's edit at {}:{line} is not on `{old_name}`, so its view of that file \
                 is wrong. `reload` it and try again.",
                checkout.show(&file.path)
            )));
        }
        plan(self.writer.workspace(), edit, unit, files).await.map(Some)
    }

    /// Gives servers the files that they may have read otherwise, and says whether there were any.
    async fn open_doubtful(
        &mut self,
        files: &[Touched],
        servers: &[&Server],
    ) -> Result<bool, Error> {
        let paths: HashSet<_> = files.iter().map(|file| file.path.as_path()).collect();
        let watched: HashSet<_> =
            self.watch.files(|path| paths.contains(path)).into_iter().map(|file| file.0).collect();
        let mut any = false;
        for file in files.iter().filter(|file| file.has_edits) {
            let doubtful = match self.opened.get(&file.path) {
                Some(document) => sha256(document.text.as_bytes()) != file.text_hash,
                None => file.ambiguous || file.stray.is_some() || !watched.contains(&file.path),
            };
            // The plan refuses a file outside the workspace.
            let doubtful = doubtful && file.path.starts_with(self.writer.workspace().root());
            let takes = |server: &&&Server| server.launch().languages.id_of(&file.path).is_some();
            for server in servers.iter().filter(|server| doubtful && takes(server)) {
                self.rest_on(&server.open(&file.path, self.checkout.deadline).await?);
                any = true;
            }
        }
        Ok(any)
    }

    /// The plan for an edit that a server requests, and that cannot be asked for again. `ours` has
    /// what this call's earlier batches left in each file. It does not wait for the server.
    pub async fn plan_requested(
        &mut self,
        server: &Server,
        mut edit: WorkspaceEdit,
        ours: &HashMap<PathBuf, Sha256>,
    ) -> Result<Plan, Error> {
        self.catch_up().await?;
        self.take_over_new_files(&mut edit, ours);
        let (edit, files) = read(edit, server.encoding(), None).await?;
        self.catch_up().await?;
        for Touched { path, hash, ambiguous, .. } in &files {
            let shown = self.checkout.show(path);
            if ours.get(path).map_or(self.changed.contains_key(path), |written| written != hash) {
                return Err(Error::Refused(format!(
                    "{shown} changed on disk while the edit was computed. Try again."
                )));
            }
            if *ambiguous && server.reported_for(path).is_none() {
                return Err(Error::Refused(format!(
                    "{shown} has a BOM, a lone CR or bytes that are not UTF-8, which the server may \
                     count otherwise. Run `diagnostics` on that file to open it, then try again."
                )));
            }
        }
        plan(self.writer.workspace(), edit, server.encoding(), files).await
    }

    /// typescript-language-server makes an empty file before it asks to fill one. That is taken away
    /// and made by the edit instead, so that a refusal or a rewind leaves none.
    fn take_over_new_files(&self, edit: &mut WorkspaceEdit, ours: &HashMap<PathBuf, Sha256>) {
        let mut created = Vec::new();
        for operation in &edit.operations {
            if let Operation::Edit { path, .. } = operation
                && !ours.contains_key(path)
                && self.changed.get(path).is_some_and(|it| it.kind == ChangeKind::Created)
                && path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == 0)
                && std::fs::remove_file(path).is_ok()
            {
                created.push(Operation::Create { path: path.clone(), if_exists: IfExists::Refuse });
            }
        }
        edit.operations.splice(..0, created);
    }

    /// The project's files that have changed in this round, other than by the batches in `ours`.
    pub async fn unrecorded(&mut self, ours: &HashMap<PathBuf, Sha256>) -> Vec<PathBuf> {
        let _ = self.catch_up().await;
        // A temporary file has come and gone, and Cargo writes its lock file whenever it runs.
        let is_left = |path: &Path| path.exists() && path.extension().is_none_or(|it| it != "lock");
        let changed = self.changed.values().filter(|it| !it.ignored).map(|it| it.path.clone());
        let mut files: Vec<_> =
            changed.filter(|path| !ours.contains_key(path) && is_left(path)).collect();
        files.sort();
        files
    }

    async fn catch_up(&mut self) -> Result<(), Error> {
        self.watch.barrier(self.checkout.deadline).await?;
        let changes = self.changes.take().into_iter();
        self.changed.extend(changes.map(|change| (change.path.clone(), change)));
        Ok(())
    }
}

/// Refuses a rename by a server that does not know the whole project yet.
pub fn require_whole(server: &Server, coverage: &Coverage) -> Result<(), Error> {
    match coverage {
        Coverage::Whole => Ok(()),
        Coverage::Partial(reason) => Err(Error::Refused(format!(
            "Refused, since some uses could be missed. {}: {}. A longer `timeout` waits for its \
             index.",
            server.launch().id,
            reason.trim_end_matches('.')
        ))),
    }
}

async fn read(
    mut edit: WorkspaceEdit,
    unit: Encoding,
    names: Option<Renamed>,
) -> Result<(WorkspaceEdit, Vec<Touched>), Error> {
    blocking(move || {
        touched::fold_links(&mut edit);
        let moves = edit.operations.iter().any(|it| matches!(it, Operation::Rename { .. }));
        if moves || names.is_some() {
            touched::keep_reserved(&mut edit, unit);
        }
        let files = touched::read(&edit, unit, names.as_ref());
        (edit, files)
    })
    .await
}

async fn plan(
    edits: &Workspace,
    edit: WorkspaceEdit,
    unit: Encoding,
    files: Vec<Touched>,
) -> Result<Plan, Error> {
    let edits = edits.clone();
    let expected = files.into_iter().map(|file| (file.path, file.hash)).collect();
    Ok(blocking(move || edits.plan_expecting(&edit, unit, &expected)).await??)
}
