//! Whose each change is. It is decided once, when the change is first seen, and shows from then on
//! only in the tree without the session's changes.
//!
//! | The change | Is |
//! | --- | --- |
//! | is a conflict that git left | the session's |
//! | came from git, with a text that the session has had before | whoever's it was then |
//! | came from git otherwise | foreign |
//! | was made by a tool call of the session or its subagents | the session's |
//! | was made by another session's tool, or between turns | foreign |
//! | is any other, since some tools have no hook | the session's |
//!
//! Two commands that overlap in time own a change together. There is no time between turns in a
//! host that sends no prompt event, or while a command of the session runs in the background.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_workspace::{Change, Content, Edit, Edits, GitMove, MoveKind, Step, Winner, digest};

use crate::baseline::{Author, Had, State};
use crate::{Check, Error, Gap, Occasion, View};

/// How often a look begins again because git is at work.
const MAX_TRIES: u8 = 3;

impl Check<'_> {
    /// Sorts the changes since the last look, and gives the two trees.
    pub(crate) async fn look(
        &self,
        state: &mut State,
        occasion: Occasion<'_>,
    ) -> Result<Arc<View>, Error> {
        let inventory = self.repository.inventory();
        state.note(occasion, self.is_automatic);
        // A new file that the watcher has yet to list would pass for an old one that it never follows.
        let is_unlisted = |it: &PathBuf| inventory.watch().is_ignored(it).is_none() && it.exists();
        if occasion.files().iter().any(is_unlisted) {
            inventory.refresh(self.late().deadline).await?;
        }
        state.follow(occasion, inventory, self.catalog, self.deadline).await;
        let mut tries = 0..MAX_TRIES;
        let (changes, later, positions, moves) = loop {
            let (changes, later) = state.unsorted(self.repository, self.deadline).await?;
            let paths: Vec<_> = changes.iter().map(|change| &*change.path).collect();
            let mut positions = state.memory.git.clone();
            let moves = inventory.git_moves(&mut positions, &paths, self.late().deadline).await;
            // What git writes while it is asked would otherwise be seen without the move that explains it.
            let is_racing = positions != state.memory.git
                && tries.next().is_some()
                && inventory.refresh(self.deadline).await.is_ok()
                && !later.take().is_empty();
            if !is_racing {
                break (changes, later, positions, moves);
            }
        };
        // Nothing waits from here on, so a call that is dropped has sorted all or nothing.
        state.memory.git = positions;
        let mut moves = moves.unwrap_or_else(|reason| {
            state.gaps.extend((!changes.is_empty()).then_some(Gap::Git(reason)));
            Default::default()
        });
        let is_away = occasion == Occasion::StopElsewhere || state.memory.turn.is_between();
        let others = state.claims.others(state.memory.is_hooked && !changes.is_empty());
        let past = if moves.is_empty() { Vec::new() } else { state.past.read() };
        let (mut undecided, mut made) = (Vec::new(), Vec::new());
        for change in &changes {
            let author = state.claims.author(change, &others, occasion, is_away);
            let past = state.past.of(&change.path, &past);
            let mut file = File {
                text: change.edit.old.clone(),
                without: state.trees.without(change).clone(),
            };
            let by_git = moves.remove(&change.path).unwrap_or_default();
            if author == Author::Own {
                state.note_commits(&change.path, &file.text, &by_git, &past);
            }
            let is_brought = file.take_from_git(&by_git, &change.edit.new, &past);
            let is_all_brought = is_brought && file.text.is_like(&change.edit.new);
            let is_own = !is_all_brought && author == Author::Own;
            if !is_own {
                file.take(&change.edit.new, Winner::Target);
            }
            if author == Author::Undecided && !is_brought {
                let is_asked =
                    matches!(occasion, Occasion::Question(it) if it.contains(&change.path));
                state.gaps.extend(is_asked.then(|| Gap::Undecided(change.path.clone())));
                undecided.push((change, file.without));
                continue;
            }
            state.record(change, (is_brought || !is_own).then_some(file.without), is_own);
            if is_own && !change.edit.ignored && state.claims.is_shared(&change.path, &others) {
                state.shared.insert(change.path.clone());
            }
            made.extend(is_own.then_some(change));
        }
        for (path, moves) in moves.iter().filter(|_| !is_away) {
            let past = state.past.of(path, &past);
            state.note_commits(path, &Content::read(path).0, moves, &past);
        }
        let is_manifest = |it: &Change| self.catalog.is_project_file(&it.path);
        let packages =
            inventory.packages(occasion == Occasion::Stop || changes.iter().any(is_manifest));
        state.note_packages(&packages, is_away);
        state.claims.advance(
            occasion,
            &made,
            undecided.iter().map(|it| it.0),
            state.memory.is_hooked,
        );
        state.save();

        let (mut edits, mut trees) = (Arc::clone(state.trees.own()), state.trees.ids());
        for (change, without) in undecided {
            count_as_foreign(Arc::make_mut(&mut edits), change, without);
            trees = trees.map(|id| digest((id, &change.path, change.stamp)));
        }
        let view = Arc::new(View {
            edits,
            inventory: Arc::clone(inventory),
            trees,
            packages: [packages, state.packages.clone()],
            catalog: self.catalog.clone(),
            surroundings: Default::default(),
            later,
            is_outdated: Default::default(),
        });
        Ok(Arc::clone(state.last_view.insert(view)))
    }

    /// The two trees, unless that would mean sorting a change: a tool may be at work.
    pub(crate) async fn peek(&self) -> Result<Option<Arc<View>>, Error> {
        let mut state = self.state().await?;
        if !state.trees.unsorted(self.deadline).await?.0.is_empty() {
            return Ok(None);
        }
        self.look(&mut state, Occasion::Question(&[])).await.map(Some)
    }
}

/// Until another session's tool call has ended, what it may have written is left out for the moment.
fn count_as_foreign(edits: &mut Edits, Change { path, edit, .. }: &Change, without: Content) {
    match without == edit.new {
        true => edits.remove(path),
        false => edits.insert(path.clone(), Edit { old: without, ..edit.clone() }),
    };
}

/// One file in the two trees.
struct File {
    text: Content,
    without: Content,
}

impl File {
    /// Gives both trees someone else's change.
    fn take(&mut self, new: &Content, winner: Winner) {
        self.without = match self.without == self.text {
            true => new.clone(),
            false => Step { from: &self.text, to: new }.apply(&self.without, winner),
        };
        self.text = new.clone();
    }

    /// Takes what git brought on the way to `now`, and says whether that was anything.
    fn take_from_git(&mut self, moves: &[GitMove], now: &Content, past: &[&Had]) -> bool {
        let mut brought = self.text.clone();
        for GitMove { kind, from, to } in moves {
            let step = Step { from, to };
            let is_applied = match kind {
                MoveKind::Commit => false,
                // An edit in the same command may have changed git's lines again.
                MoveKind::Head => step.apply(now, Winner::Target).is_like(now),
                MoveKind::Offer => step.is_in(now),
            };
            if is_applied {
                brought = step.apply(&brought, Winner::Step);
            }
        }
        // A reset or a stash also drops what was never committed.
        let is_committed = |it: &GitMove| it.kind == MoveKind::Commit && !it.from.is_like(&it.to);
        let head = moves.iter().rfind(|it| it.kind == MoveKind::Head);
        if brought.is_like(now)
            || head.is_some_and(|it| it.to.is_like(now)) && !moves.iter().any(is_committed)
        {
            brought = now.clone();
        } else if brought == self.text {
            return false;
        }
        let before = self.text.clone();
        self.take(&brought, Winner::Step);
        // A change of the session's that git brings back is still the session's.
        let is_back = |had: &&&Had| {
            let change = Step { from: &had.without, to: &had.text };
            change.is_in(&brought) && !change.is_in(&before)
        };
        if let Some(had) = past.iter().rfind(|had| had.text.is_like(&brought)) {
            self.without = had.without.clone();
        } else if let Some(had) = past.iter().rfind(is_back) {
            self.without =
                Step { from: &had.text, to: &had.without }.apply(&self.without, Winner::Step);
        }
        true
    }
}

impl State {
    /// Remembers the texts that one command wrote and committed, for when git brings them back. The
    /// text that was `seen` before it has been sorted already.
    fn note_commits(&mut self, path: &Path, seen: &Content, moves: &[GitMove], past: &[&Had]) {
        let had = |text: &Content| past.iter().rfind(|had| had.text.is_like(text));
        for GitMove { from, to, .. } in moves.iter().filter(|it| it.kind == MoveKind::Commit) {
            if had(to).is_none() && !to.is_like(seen) && !to.is_like(from) {
                self.past.add(path, to, had(from).map_or(from, |had| &had.without));
            }
        }
    }
}
