//! What hooks leave in the state folder: where each session has worked, which hosts have called,
//! and which events have been handled.
//!
//! A lost record costs only a convenience, so every failure here is passed over.
//!
//! They are in `hosts-v1`. `sessions/HASH` is a JSON list of a session's last workspaces.
//! `HOST/HASH` is an empty file, whose time says when that host last came to a workspace.
//! `events/HASH` is an empty file that marks an event as handled, since Copilot and VS Code run
//! each other's hooks and Claude Code's. A hash is the first 24 hex digits of the SHA-256 of the
//! id, the path or the event.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use warden_catalog::{Environment, Folders};

/// The format's version is in the folder's name.
const FOLDER: &str = "hosts-v1";
/// As long as a baseline is kept.
const MAX_AGE: Duration = Duration::from_secs(7 * 86_400);
/// Longer than any run of a hook.
const EVENT_AGE: Duration = Duration::from_secs(600);
const MAX_WORKSPACES: usize = 8;
const SUBAGENT_MARK: &str = "/agent/";

/// The id of a subagent's session.
pub(crate) fn subagent_id(session: &str, agent: &str) -> String {
    format!("{session}{SUBAGENT_MARK}{agent}")
}

/// The session that started a subagent.
pub(crate) fn parent_of(session: &str) -> Option<&str> {
    session.split_once(SUBAGENT_MARK).map(|(parent, _)| parent)
}

/// The workspaces from which a session's hooks have come, the latest last. Without hooks it has none.
pub(crate) fn workspaces(session: &str) -> Vec<PathBuf> {
    let json = path("sessions", session.as_bytes()).and_then(|file| fs::read(file).ok());
    json.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
}

/// Notes that a host's session is in a workspace now, and returns its [`workspaces`].
pub(crate) fn enter(host: &str, session: &str, workspace: &Path) -> Vec<PathBuf> {
    let mut all = workspaces(session);
    if all.last().is_some_and(|last| last == workspace) {
        return all;
    }
    all.retain(|other| other != workspace && other.is_dir());
    all.push(workspace.to_owned());
    all.drain(..all.len().saturating_sub(MAX_WORKSPACES));
    if let Some(file) = path("sessions", session.as_bytes()) {
        prune(file.parent(), MAX_AGE);
        write(&file, &serde_json::to_vec(&all).unwrap_or_default());
    }
    note_heard(host, workspace);
    all
}

/// Notes that an entry of this host has been run for a workspace.
pub(crate) fn note_heard(host: &str, workspace: &Path) {
    sighting(host, workspace).iter().for_each(|file| write(file, b""));
}

/// Notes an event, and says whether another run of the hook has noted it before.
pub(crate) fn is_repeat(event: &[u8]) -> bool {
    let Some(file) = path("events", event) else { return false };
    prune(file.parent(), EVENT_AGE);
    let _ = file.parent().map(fs::create_dir_all);
    fs::File::create_new(file).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}

/// Notes a workspace in which a session writes without being there, for the end of its turn.
pub(crate) fn add_written(session: &str, workspace: &Path) {
    let mut all = workspaces(session);
    if let Some(file) =
        path("sessions", session.as_bytes()).filter(|_| !all.iter().any(|it| it == workspace))
    {
        all.drain(..(all.len() + 1).saturating_sub(MAX_WORKSPACES));
        all.insert(0, workspace.to_owned());
        write(&file, &serde_json::to_vec(&all).unwrap_or_default());
    }
}

/// How long ago a session of this host last began in a workspace.
pub(crate) fn last_heard(host: &str, workspace: &Path) -> Option<Duration> {
    age(&sighting(host, workspace)?)
}

fn sighting(host: &str, workspace: &Path) -> Option<PathBuf> {
    path(host, workspace.as_os_str().as_encoded_bytes())
}

fn path(kind: &str, key: &[u8]) -> Option<PathBuf> {
    let state = Folders::from_environment(&Environment::from_process()).ok()?.state;
    let name: String = Sha256::digest(key).iter().take(12).map(|it| format!("{it:02x}")).collect();
    Some(state.join(FOLDER).join(kind).join(name))
}

fn age(file: &Path) -> Option<Duration> {
    Some(fs::metadata(file).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Through a rename, since the hooks of one session can run at the same time.
fn write(file: &Path, bytes: &[u8]) {
    let Some(folder) = file.parent() else { return };
    let _ = fs::create_dir_all(folder).and_then(|()| {
        let staged = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&staged, bytes)?;
        Ok(staged.persist(file)?)
    });
}

fn prune(folder: Option<&Path>, max_age: Duration) {
    let files = folder.and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    for file in files.map(|it| it.path()).filter(|it| age(it).is_some_and(|age| age > max_age)) {
        let _ = fs::remove_file(file);
    }
}
