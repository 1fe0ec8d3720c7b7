//! Showing a server the tree without the session's changes: in memory, or else in a copy.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use warden_catalog::{Build, Dependents, Language, Launch};
use warden_check::{Basis, Question, Side, View};
use warden_files::read_source;
use warden_server_manager::{Error, Judgement, Server, Ticket};
use warden_workspace::{Content, Edit, digest};

use super::ServerJudge;
use crate::lock;

/// Whether a change lies in a linked folder outside the checkout, which a copy shows as it is.
pub(crate) fn leaves_checkout(view: &View) -> bool {
    view.edits.keys().any(|path| !path.starts_with(view.inventory.root()))
}

impl ServerJudge<'_> {
    /// The judgement, and whether the server saw some of the session's changes all the same.
    pub(super) async fn judge_other_tree(
        &self,
        server: Arc<Server>,
        files: &[PathBuf],
        question: Question<'_>,
    ) -> Result<(Judgement, bool), Error> {
        let (Question { view, basis, deadline, .. }, launch) =
            (question, Arc::clone(server.launch()));
        let dependents = launch.behaviour.dependents;
        let facts = dependents.language().map(Language::facts);
        let includes_any_file = facts.is_some_and(|it| matches!(it.build, Build::Includes { .. }));
        let is_source =
            |path: &Path| launch.reads(path) || self.route.files.iter().any(|it| it == path);
        let bears = |(path, edit): &(&PathBuf, &Edit)| match dependents {
            Dependents::None => files.contains(path) || launch.is_configured_by(path),
            _ => {
                is_source(path)
                    || launch.is_configured_by(path)
                    || files.first().is_some_and(|it| view.bears_on(it, path, edit))
            }
        };
        let edits: Vec<_> = view
            .edits
            .iter()
            .filter(|(_, edit)| edit.old != Content::Unknown)
            .filter(bears)
            .collect();
        // Settings and data cannot be given in memory. Nor can the loss or the absence of a module,
        // since imports are resolved by what is on disk. For the first word an empty text will do.
        let old_text = |(path, edit): &(&PathBuf, &Edit)| {
            let is_exact = match dependents {
                _ if facts.is_some_and(|it| it.finds_modules_on_disk) => {
                    edit.new != Content::Absent
                        && (edit.old != Content::Absent || basis == Basis::Near)
                }
                // gopls puts a file that is only in memory into no package.
                Dependents::Workspace => edit.new != Content::Absent || !files.contains(path),
                _ => true,
            };
            let text = if edit.old == Content::Absent { "".into() } else { edit.old.text()? };
            (is_exact && (is_source(path) || includes_any_file) && server.takes_text_of(path))
                .then(|| ((*path).clone(), text))
        };
        let texts: Vec<_> = edits.iter().filter_map(old_text).collect();
        if includes_any_file {
            // A compile database would lead the files of a copy to the checkout's headers.
            let is_new = |(path, edit): &&(&PathBuf, &Edit)| {
                edit.old == Content::Absent && Language::of_name(path) == dependents.language()
            };
            let has_twin = |path: &PathBuf| {
                !view
                    .inventory
                    .files(|it| it != path && it.file_name() == path.file_name())
                    .is_empty()
            };
            let is_inexact = edits.iter().filter(is_new).any(|it| has_twin(it.0))
                || edits.iter().any(|it| launch.is_configured_by(it.0));
            return Ok((server.diagnose_with_text(&texts, files, deadline).await?, is_inexact));
        } else if texts.len() == edits.len()
            && !launch.behaviour.finality.reads_disk()
            && !launch.behaviour.imports_from_disk
        {
            return Ok((server.diagnose_with_text(&texts, files, deadline).await?, false));
        }
        // The second server may need this one's place.
        drop((server, lock(&self.server).take()));
        Ok((self.judge_copy(&launch, files, question).await?, leaves_checkout(view)))
    }

    /// Has a second process judge a copy. The result speaks of the checkout's paths.
    async fn judge_copy(
        &self,
        launch: &Launch,
        files: &[PathBuf],
        Question { view, deadline, .. }: Question<'_>,
    ) -> Result<Judgement, Error> {
        let (judges, id) = (self.judges, digest((view.id(Side::Without), None::<()>)));
        let (copy, state) =
            (judges.shared.runner.copy("without"), judges.catalog.folders().state.clone());
        let priority = judges.purpose.priority();
        let _urging = judges.shared.runner.hasten(Side::Without, priority);
        let tree = copy
            .lay_out((view, Side::Without, id), state.clone(), async |_| Ok(()), deadline)
            .await;
        let tree = tree.map_err(|error| Error::File {
            path: state,
            cause: format!("the checkout cannot be copied there: {error}"),
        })?;
        let lease = judges.manager().lease(judges.catalog.launch_in_copy(launch, tree.root()));
        lease.set_idle_timeout(Duration::ZERO);
        let files: Vec<_> = files.iter().map(|path| tree.inside(path)).collect();
        let room_by = judges.purpose.room_in_copy_by(deadline);
        let server = lease.server_for(&Ticket::new(priority), room_by, deadline).await?;
        let mut judgement = server.diagnose(&files, deadline).await?;
        let (inside, outside) =
            (tree.root().to_string_lossy(), judges.shared.root().to_string_lossy());
        for (path, mut file) in std::mem::take(&mut judgement.files) {
            let mut diagnostics = file.diagnostics.to_vec();
            diagnostics
                .iter_mut()
                .for_each(|it| it.message = it.message.replace(&*inside, &outside));
            file.diagnostics = diagnostics.into();
            file.text = file.text.or_else(|| read_source(&path).ok());
            judgement.files.insert(tree.outside(&path), file);
        }
        judgement.strays.iter_mut().for_each(|path| *path = tree.outside(path));
        Ok(judgement)
    }
}
