//! Which session made a file what it is, as far as the sessions of one process can tell.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use warden_server_manager::Stamp;
use warden_workspace::Edit;

use crate::lock;

/// Past this many, all are forgotten, and each session is told of every edit.
const MAX_CLAIMS: usize = 10_000;
/// An edit that was announced this long ago has probably been refused.
const ANNOUNCEMENT_LASTS: Duration = Duration::from_secs(30);

/// Stands for a session among those that share a checkout.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Author {
    pub(crate) session: u64,
    /// For a subagent, the session that started it.
    pub(crate) parent: Option<u64>,
}

impl Author {
    pub(crate) fn number_of(id: &str) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
    }

    fn answers_for(self, other: Self) -> bool {
        self.session == other.session || Some(self.session) == other.parent
    }
}

#[derive(Debug, Default)]
pub(crate) struct Claims {
    made: Mutex<HashMap<PathBuf, Claim>>,
    /// The files that a session's tool is about to write.
    announced: Mutex<HashMap<PathBuf, (Author, Instant)>>,
}

#[derive(Debug)]
struct Claim {
    author: Author,
    stamp: Option<Stamp>,
    /// For a change that was only noticed after a command, when that was. The session whose tool
    /// named the file is sure, and has no time here.
    noticed: Option<Instant>,
}

impl Claims {
    /// Keeps a change from being put down to whichever session happens to look first.
    pub(crate) fn announce(&self, author: Author, paths: &[PathBuf]) {
        let mut announced = lock(&self.announced);
        announced.retain(|_, (_, at)| at.elapsed() < ANNOUNCEMENT_LASTS);
        let room = MAX_CLAIMS.saturating_sub(announced.len());
        announced.extend(paths.iter().take(room).map(|it| (it.clone(), (author, Instant::now()))));
    }

    /// Ends a session's announcements of these files, or with none of all.
    pub(crate) fn withdraw(&self, author: Author, paths: &[PathBuf]) {
        lock(&self.announced).retain(|path, (other, _)| {
            other.session != author.session || !(paths.is_empty() || paths.contains(path))
        });
    }

    pub(crate) fn add(&self, author: Author, path: &Path, edit: &Edit, is_named: bool) {
        let mut claims = lock(&self.made);
        if claims.len() >= MAX_CLAIMS {
            claims.clear();
        }
        if is_named || claims.get(path).is_none_or(|known| known.stamp != edit.stamp()) {
            let noticed = (!is_named).then(Instant::now);
            claims.insert(path.to_owned(), Claim { author, stamp: edit.stamp(), noticed });
        }
    }

    /// Whether an edit is another session's. Where two commands ran at once, either may have made
    /// it, so a change that was only noticed counts if that was before our own tool call `began`.
    pub(crate) fn is_foreign(
        &self,
        own: Author,
        began: Option<Instant>,
        path: &Path,
        edit: &Edit,
    ) -> bool {
        lock(&self.made).get(path).filter(|it| it.stamp == edit.stamp()).is_some_and(|claim| {
            let is_sure =
                claim.noticed.is_none_or(|noticed| began.is_some_and(|began| noticed < began));
            is_sure && !own.answers_for(claim.author)
        })
    }

    /// Whether nobody has claimed an edit yet, and another session's tool is about to write its file.
    pub(crate) fn is_awaited(&self, own: Author, path: &Path, edit: &Edit) -> bool {
        if lock(&self.made).get(path).is_some_and(|it| it.stamp == edit.stamp()) {
            return false;
        }
        lock(&self.announced).get(path).is_some_and(|(author, at)| {
            at.elapsed() < ANNOUNCEMENT_LASTS && !own.answers_for(*author)
        })
    }
}
