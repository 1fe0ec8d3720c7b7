//! What git has done to a checkout's files since it was last asked.
//!
//! Jujutsu's moves are known only where it shares the folder with git, and that has not been tried.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use warden_files::{Stamp, git_folder, read_source};

use super::Git;
use crate::{Content, digest};

/// More moves of `HEAD` than this between two looks count as one.
const MAX_MOVES: usize = 250;
/// A place in the log of `HEAD` is known by so many entries, since neighbours can be equal.
const MARK_ENTRIES: usize = 6;
const MAX_STASHES: usize = 4;
/// A squash merge is looked for among so many branches, the latest first.
const MAX_BRANCHES: usize = 8;
/// Git writes one of these whenever it changes the working files.
const TRACES: [&str; 4] = ["HEAD", "logs/HEAD", "reftable/tables.list", "index"];
/// Git leaves one of these while a merge or a cherry-pick waits for its commit.
const MERGE_NOTES: [&str; 2] = ["MERGE_MSG", "SQUASH_MSG"];

/// Where the checkout's repository and its submodules stood, by their folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GitPositions(BTreeMap<PathBuf, Position>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Position {
    traces: Vec<Option<Stamp>>,
    merge_notes: Vec<Option<Stamp>>,
    head: Option<String>,
    /// When it was taken, in git's seconds.
    #[serde(default)]
    time: u64,
    /// The newest entries of the log of `HEAD`.
    log: Vec<u64>,
    stashes: Vec<String>,
}

/// What kind of thing git did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveKind {
    /// A commit or a revert, which is the work of whoever made it.
    Commit,
    /// `HEAD` went elsewhere: a switch, merge, pull, rebase, reset or cherry-pick.
    Head,
    /// A stash, or a merge that waits for its commit. Only the file shows whether it was applied.
    Offer,
}

/// One thing that git did, as it bears on one file.
#[derive(Clone, Debug)]
pub struct GitMove {
    /// What it was.
    pub kind: MoveKind,
    /// What git had for the file before.
    pub from: Content,
    /// What git has for it after.
    pub to: Content,
}

/// By file, what git did in order. A file in which git has left a conflict is not listed.
pub type GitMoves = BTreeMap<PathBuf, Vec<GitMove>>;

/// Two names that git resolves to trees. The empty name is the index.
struct Span {
    kind: MoveKind,
    from: String,
    to: String,
}

impl Git<'_> {
    /// See [`Inventory::git_moves`](crate::Inventory::git_moves).
    pub(crate) async fn all_moves(
        &self,
        positions: &mut GitPositions,
        changed: &[&Path],
    ) -> Result<GitMoves, String> {
        let modules =
            warden_files::read_source(&self.workspace.join(".gitmodules")).unwrap_or_default();
        let modules = modules.lines().filter_map(|line| line.trim().strip_prefix("path = "));
        let tops: Vec<_> = [self.workspace.to_owned()]
            .into_iter()
            .chain(modules.map(|it| self.workspace.join(it)))
            .collect();
        let mut moves = GitMoves::new();
        for top in &tops {
            let is_here =
                |path: &&Path| tops.iter().filter(|it| path.starts_with(it)).max() == Some(top);
            let git = Git { workspace: top, ..*self };
            let known = positions.0.get(top);
            let Some((position, spans)) = git.look(known).await? else { continue };
            if !spans.is_empty() {
                let changed = changed.iter().copied().filter(is_here).map(PathBuf::from);
                moves.extend(git.moves(&spans, changed.collect()).await?);
            }
            positions.0.insert(top.clone(), position);
        }
        Ok(moves)
    }

    /// The new position and what led there, or `None` where git has done nothing.
    async fn look(
        &self,
        known: Option<&Position>,
    ) -> Result<Option<(Position, Vec<Span>)>, String> {
        let Some(folder) = git_folder(self.workspace) else { return Ok(None) };
        let stamps =
            |names: &[&str]| Vec::from_iter(names.iter().map(|it| Stamp::of(&folder.join(it))));
        let (traces, merge_notes) = (stamps(&TRACES), stamps(&MERGE_NOTES));
        if known.is_some_and(|known| known.traces == traces) {
            return Ok(None);
        }
        let (head, log, stashes) = tokio::join!(
            self.log(&["--ignore-missing", "--format=%H %P%x09%at", "HEAD"], 1),
            self.log(&["-g", "--date=unix", "--format=%H %P%x09%gd%x09%gs", "HEAD"], MAX_MOVES),
            self.log(&["-g", "--format=%H", "refs/stash"], MAX_STASHES),
        );
        let head = if known.is_some() { head?.pop() } else { head.unwrap_or_default().pop() };
        let log = log.unwrap_or_default();
        let digests: Vec<_> = log.iter().map(digest).collect();
        let position = Position {
            traces,
            merge_notes,
            head: head.as_deref().map(|line| commit_of(line).to_owned()),
            time: UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            log: digests.iter().copied().take(MARK_ENTRIES).collect(),
            stashes: stashes.unwrap_or_default(),
        };
        let Some(known) = known else { return Ok(Some((position, Vec::new()))) };

        let is_mark = |&at: &usize| digests[at..].iter().take(MARK_ENTRIES).eq(&known.log);
        let new = (0..=digests.len()).find(is_mark).unwrap_or(0);
        let (mut spans, mut from) = (Vec::<Span>::new(), known.head.clone());
        // Where the log is off or too short, the last step is all that can be told.
        let unlogged = head.iter().filter(|_| new == 0 && position.head != known.head);
        for entry in log[..new].iter().rev().chain(unlogged) {
            let to = commit_of(entry).to_owned();
            let Some(from) = from.replace(to.clone()) else { continue };
            let kind = kind_of(entry, &from, known.time);
            match spans.last_mut().filter(|last| last.kind == kind) {
                Some(last) => last.to = to,
                None => spans.push(Span { kind, from, to }),
            }
        }
        let offer = |from: String, to: String| Span { kind: MoveKind::Offer, from, to };
        let is_revert =
            read_source(&folder.join(MERGE_NOTES[0])).is_ok_and(|it| it.starts_with("Revert"));
        let mut notes = position.merge_notes.iter().zip(&known.merge_notes);
        if !is_revert && notes.any(|(now, before)| now.is_some() && now != before) {
            spans.push(offer("HEAD".into(), String::new()));
        }
        if spans.last().is_some_and(|it| it.kind == MoveKind::Commit) {
            spans.extend(self.squashed(&log[..new]).await.unwrap_or_default());
        }
        for stash in &known.stashes {
            // A stash's third parent holds the files that were untracked.
            spans.extend(["", "^3"].map(|it| offer(format!("{stash}^"), format!("{stash}{it}"))));
        }
        Ok(Some((position, spans)))
    }

    /// The branches that one of these new entries of the log may have squashed. Once that is
    /// committed, the only trace is that a merge began at the commit's parent.
    async fn squashed(&self, entries: &[String]) -> Option<Vec<Span>> {
        let start =
            self.log(&["--ignore-missing", "--format=%H", "ORIG_HEAD"], 1).await.ok()?.pop()?;
        let is_child = |entry: &&String| entry.split([' ', '\t']).nth(1) == Some(&start);
        let commit = commit_of(entries.iter().find(is_child)?);
        let options = format!(
            "for-each-ref --format=%(objectname) --sort=-committerdate --count={MAX_BRANCHES} \
             --no-merged={commit} --no-contains={commit} refs/heads refs/remotes"
        );
        let tips = self.run(&Vec::from_iter(options.split(' ')), b"").await?;
        let mut spans = Vec::new();
        for tip in String::from_utf8_lossy(&tips).lines() {
            // A branch that was written in the same command is that command's work.
            let is_old = entries.iter().all(|entry| commit_of(entry) != tip);
            if is_old && let Some(base) = self.run(&["merge-base", &start, tip], b"").await {
                let from = String::from_utf8_lossy(&base).trim().to_owned();
                spans.push(Span { kind: MoveKind::Offer, from, to: tip.to_owned() });
            }
        }
        Some(spans)
    }

    async fn log(&self, args: &[&str], limit: usize) -> Result<Vec<String>, String> {
        let limit = format!("--max-count={limit}");
        // Checking a signature would run the program that the repository's config names.
        let args = [&["log", "--no-show-signature", &limit], args, &["--"]].concat();
        let output = self.try_run(&args, b"").await?;
        Ok(String::from_utf8_lossy(&output).lines().map(str::to_owned).collect())
    }

    async fn moves(
        &self,
        spans: &[Span],
        mut paths: BTreeSet<PathBuf>,
    ) -> Result<GitMoves, String> {
        for pair in spans.windows(2).filter(|it| it[0].kind == MoveKind::Commit) {
            if pair[1].kind == MoveKind::Head {
                paths.extend(
                    self.differing_between(&pair[0].from, &pair[0].to).await.unwrap_or_default(),
                );
            }
        }
        if paths.is_empty() || spans.iter().all(|span| span.kind == MoveKind::Commit) {
            return Ok(GitMoves::new());
        }
        self.unmerged().await.iter().for_each(|path| _ = paths.remove(path));
        let name = |path: &PathBuf| {
            let name = path.strip_prefix(self.workspace).ok()?.to_str()?;
            (!name.contains('\n')).then(|| name.replace(std::path::MAIN_SEPARATOR, "/"))
        };
        let named: Vec<_> = paths.iter().filter_map(|path| Some((path, name(path)?))).collect();
        let trees = spans.iter().flat_map(|span| [&span.from, &span.to]);
        let objects =
            named.iter().flat_map(|(_, name)| trees.clone().map(move |it| format!("{it}:{name}")));
        let mut contents = self.contents(&Vec::from_iter(objects)).await?.into_iter();
        let mut next = |is_link: bool| match contents.next().unwrap_or(Content::Unknown) {
            Content::Bytes(target) if is_link => {
                Content::Link((*String::from_utf8_lossy(&target)).into())
            }
            other => other,
        };
        let mut all = GitMoves::new();
        for (path, _) in named {
            let is_link = path.is_symlink();
            let each = spans.iter().map(|it| GitMove {
                kind: it.kind,
                from: next(is_link),
                to: next(is_link),
            });
            let mut each: Vec<_> = each.collect();
            // A file that is not among a stash's untracked ones is not deleted by that.
            let mut names = spans.iter().map(|span| &span.to);
            each.retain(|it| {
                !(names.next().is_some_and(|to| to.ends_with("^3")) && it.to == Content::Absent)
            });
            all.insert(path.clone(), each);
        }
        Ok(all)
    }

    async fn unmerged(&self) -> Vec<PathBuf> {
        let listed = self.run(&["ls-files", "--unmerged", "-z"], b"").await.unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let names = listed.split('\0').filter_map(|entry| Some(entry.split_once('\t')?.1));
        names.map(|name| self.workspace.join(name)).collect()
    }
}

fn commit_of(entry: &str) -> &str {
    entry.split([' ', '\t']).next().unwrap_or_default()
}

/// An entry is `commit parents`, a time, and where it comes from the log, its message. With no
/// message, a commit is a child of `from` that was written `since` then.
fn kind_of(entry: &str, from: &str, since: u64) -> MoveKind {
    let mut fields = entry.split('\t');
    let is_child = fields.next().is_some_and(|ids| ids.split(' ').skip(1).eq([from]));
    let is_old = fields.next().and_then(|time| time.parse().ok()).is_some_and(|it: u64| it < since);
    let is_commit = match fields.next().filter(|message| !message.ends_with("from jj")) {
        Some(message) => message.starts_with("commit") || message.starts_with("revert"),
        None => is_child && !is_old,
    };
    if is_commit { MoveKind::Commit } else { MoveKind::Head }
}
