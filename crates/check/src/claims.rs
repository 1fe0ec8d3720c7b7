//! Which session made a file what it is, as far as the sessions of one process can tell.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use warden_server_manager::Stamp;
use warden_workspace::Edit;

use crate::lock;

/// Past this many, all are forgotten, and each session is told of every edit.
const MAX_CLAIMS: usize = 10_000;

#[derive(Debug, Default)]
pub(crate) struct Claims(Mutex<HashMap<PathBuf, Claim>>);

#[derive(Debug)]
struct Claim {
    session: u64,
    stamp: Option<Stamp>,
    /// For a change that was only noticed after a command, when that was. The session whose tool
    /// named the file is sure, and has no time here.
    noticed: Option<Instant>,
}

impl Claims {
    pub(crate) fn add(&self, session: u64, path: &Path, edit: &Edit, is_named: bool) {
        let mut claims = lock(&self.0);
        if claims.len() >= MAX_CLAIMS {
            claims.clear();
        }
        if is_named || claims.get(path).is_none_or(|known| known.stamp != edit.stamp()) {
            let noticed = (!is_named).then(Instant::now);
            claims.insert(path.to_owned(), Claim { session, stamp: edit.stamp(), noticed });
        }
    }

    /// Whether an edit is another session's. Where two commands ran at once, either may have made
    /// it, so a change that was only noticed counts if that was before our own tool call `began`.
    pub(crate) fn is_foreign(
        &self,
        session: u64,
        began: Option<Instant>,
        path: &Path,
        edit: &Edit,
    ) -> bool {
        lock(&self.0).get(path).is_some_and(|claim| {
            let is_sure =
                claim.noticed.is_none_or(|noticed| began.is_some_and(|began| noticed < began));
            claim.session != session && claim.stamp == edit.stamp() && is_sure
        })
    }
}
