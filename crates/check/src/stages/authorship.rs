//! Before the first stage: changes that are not the session's own become part of its baseline.

use std::collections::HashSet;
use std::path::PathBuf;

use warden_scope::Family;
use warden_workspace::{Edit, Edits};

use crate::Check;
use crate::baseline::State;
use crate::run::MAX_EDITS;

impl Check<'_> {
    /// The files that differ from the snapshot by the session's own doing, and how many more may.
    /// What came with a checkout, a pull or a rebase, or from another session, is taken as it is.
    pub(crate) async fn own_edits(&self, state: &mut State, named: &[PathBuf]) -> (Edits, usize) {
        let inventory = self.repository.inventory();
        let (from_git, reflog) = inventory.moved_by_git(state.memory.reflog, self.deadline).await;
        let (author, began) = (self.baseline.author(), self.baseline.tool_call_began());
        let (claims, mut kinds) = (&self.repository.claims, HashSet::new());
        let own = loop {
            let (mut edits, unread) = state.history.edits(named, MAX_EDITS, self.deadline).await;
            // A session without hooks may be the same agent as another one, and must hear of all.
            let may_be_others = |path: &PathBuf| {
                state.memory.is_hooked
                    && !(self.is_automatic && named.contains(path))
                    && !state.agenda.is_open(path)
            };
            let is_others = |path: &PathBuf, edit: &Edit| {
                may_be_others(path) && claims.is_foreign(author, began, path, edit)
            };
            let foreign: Vec<_> = edits
                .extract_if(.., |path, edit| from_git.contains(path) || is_others(path, edit))
                .collect();
            // That tool call may yet be refused, so these stay changes until it is known whose.
            let awaited = edits.extract_if(.., |path, edit| {
                may_be_others(path) && claims.is_awaited(author, path, edit)
            });
            kinds.extend(awaited.map(|(path, _)| Family::of_name(&path)));
            for (path, edit) in &foreign {
                state.advance(path, edit);
                state.agenda.unfollow(path);
                state.outbox.forget(path);
                kinds.insert(Family::of_name(path));
            }
            state.foreign += foreign.len();
            if !kinds.is_empty() {
                // Any file of the same kind may have other errors now, and after a setting any at all.
                state
                    .memory
                    .ledger
                    .forget(|path| kinds.contains(&None) || kinds.contains(&Family::of_name(path)));
                self.baseline.interrupt_background();
            }
            if foreign.is_empty() || unread == 0 {
                break (edits, unread);
            }
        };
        if std::mem::replace(&mut state.memory.reflog, reflog) != reflog || !kinds.is_empty() {
            state.save();
        }
        own
    }
}
