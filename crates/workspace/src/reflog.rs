//! The files that came with a checkout, a pull or a rebase, from git's log of where `HEAD` has been.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use tokio::time::Instant;

use crate::Inventory;

/// More than this between two looks is no work of one command, and is passed over.
const MAX_NEW_BYTES: u64 = 256 << 10;
const MAX_MOVES: usize = 16;
/// How the entries begin that bring in the work of others. A commit or a revert is one's own.
const FOREIGN: [&str; 5] = ["checkout", "pull", "merge", "rebase", "reset"];

/// Some entries of one kind in a row.
struct Move<'a> {
    from: &'a str,
    to: &'a str,
    is_foreign: bool,
}

impl Inventory {
    /// The files that git has replaced with another commit's since its log had the length `seen`,
    /// and that nobody has edited since. The second part is the log's length now.
    pub async fn moved_by_git(
        &self,
        seen: Option<u64>,
        deadline: Instant,
    ) -> (HashSet<PathBuf>, Option<u64>) {
        let Some(log) = self.git_folder().map(|git| git.join("logs/HEAD")) else {
            return Default::default();
        };
        let length = log.metadata().ok().filter(|data| data.is_file()).map_or(0, |data| data.len());
        let moved = async {
            let seen = seen.filter(|&seen| seen < length && length - seen <= MAX_NEW_BYTES)?;
            let (mut file, mut entries) = (std::fs::File::open(&log).ok()?, Vec::new());
            file.seek(SeekFrom::Start(seen)).ok()?;
            file.take(length - seen).read_to_end(&mut entries).ok()?;
            let (entries, git) = (String::from_utf8_lossy(&entries), self.git(deadline));
            let moves = Some(moves(&entries))
                .filter(|it| it.len() <= MAX_MOVES && it.iter().any(|it| it.is_foreign))?;
            let (mut foreign, mut own) = (HashSet::new(), git.differing_from("HEAD").await?);
            for Move { from, to, is_foreign } in moves {
                let files = git.differing_between(from, to).await?;
                if is_foreign {
                    foreign.extend(files)
                } else {
                    own.extend(files.into_iter().map(|it| (it, None)))
                }
            }
            foreign.retain(|path| !own.contains_key(path));
            Some(foreign)
        };
        (moved.await.unwrap_or_default(), Some(length))
    }
}

fn moves(entries: &str) -> Vec<Move<'_>> {
    let mut moves: Vec<Move<'_>> = Vec::new();
    for (head, message) in entries.lines().filter_map(|entry| entry.split_once('\t')) {
        let mut ids = head
            .split(' ')
            .take_while(|id| id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit()));
        let (Some(from), Some(to)) = (ids.next(), ids.next()) else { continue };
        let is_foreign = FOREIGN.iter().any(|opening| message.starts_with(opening));
        match moves.last_mut().filter(|last| last.is_foreign == is_foreign) {
            Some(last) => last.to = to,
            None => moves.push(Move { from, to, is_foreign }),
        }
    }
    moves
}
