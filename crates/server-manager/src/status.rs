//! The pool's state with nothing private in it: counts and hashes, never a path, text or output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};
use warden_lsp_proto::Severity;

use crate::shared::Core;
use crate::{Lack, PoolKey, Priority};

/// Where a pool entry stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// It has no process just now.
    Stopped,
    /// Its process has not answered `initialize` yet.
    Starting,
    /// It takes requests.
    Running,
}

/// The messages of one process so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Requests sent.
    pub requests: u64,
    /// Responses to them.
    pub responses: u64,
    /// Requests that outlasted their deadline.
    pub timeouts: u64,
    /// Notifications sent.
    pub notifications_sent: u64,
    /// Notifications and requests received.
    pub received: u64,
    /// Lists of diagnostics, pushed or pulled.
    pub diagnostic_batches: u64,
}

/// One document that is open or has diagnostics.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DocumentStatus {
    /// Stands for its path.
    pub hash: String,
    /// Its latest diagnostics, counted by severity.
    pub severities: BTreeMap<Severity, usize>,
    /// Milliseconds since those came.
    pub age_ms: Option<u64>,
}

/// One pool entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ServerStatus {
    /// Its place in the pool. It holds the root, so it is not serialized.
    #[serde(skip)]
    pub key: PoolKey,
    /// The server's id.
    pub id: String,
    /// Stands for its root.
    pub root_hash: String,
    /// Where it stands.
    pub phase: Phase,
    /// The version that the server gave for itself.
    pub version: Option<String>,
    /// What its processes have resident, as last measured.
    pub memory_mb: u64,
    /// How many leases hold it.
    pub leases: usize,
    /// How often it has failed in a row.
    pub failures: u32,
    /// Why its last process ended, such as `it crashed` or `a request timed out`.
    pub last_end: Option<&'static str>,
    /// Its messages so far.
    pub counters: Counters,
    /// How many documents are open.
    pub open_documents: usize,
    /// How many documents are open or have diagnostics.
    pub known_documents: usize,
    /// The first 20 of those.
    pub documents: Vec<DocumentStatus>,
}

/// The budget, and what the servers and checkers of all callers make of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Memory {
    /// What they may have together.
    pub budget_mb: u64,
    /// What they have.
    pub used_mb: u64,
    /// Each of them, the largest first.
    pub running: Vec<Occupant>,
    /// The work that has no room yet, the next first.
    pub waiting: Vec<Waiter>,
    /// The ids of the servers that were last stopped for exceeding the budget alone.
    pub outgrown: BTreeSet<String>,
}

/// A server or a checker that runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Occupant {
    /// Its id.
    pub id: String,
    /// Whether it is a checker.
    pub is_checker: bool,
    /// What its processes have resident.
    pub memory_mb: u64,
    /// Whether it is at work.
    pub is_busy: bool,
}

/// A piece of work in the queue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Waiter {
    /// The id of its server or checker.
    pub id: String,
    /// Who waits for it.
    pub priority: Priority,
    /// What it waits for.
    pub lacks: Lack,
    /// How long it has.
    pub waited_ms: u64,
}

impl ServerStatus {
    pub(crate) fn new(key: &PoolKey, core: Option<&Core>, leases: usize, failures: u32) -> Self {
        let mut status = Self {
            key: key.clone(),
            id: key.id().to_owned(),
            root_hash: hash(key.root()),
            phase: Phase::Stopped,
            version: None,
            memory_mb: core.map_or(0, |core| core.gauge.now().div_ceil(1 << 20)),
            leases,
            failures,
            last_end: None,
            counters: Counters::default(),
            open_documents: 0,
            known_documents: 0,
            documents: Vec::new(),
        };
        let Some(state) = core.map(Core::state) else { return status };
        status.phase = if state.initialized { Phase::Running } else { Phase::Starting };
        status.version = state.capabilities.version.clone();
        status.counters = state.counters;
        status.open_documents = state.documents.len();
        let known = state.known_paths();
        status.known_documents = known.len();
        for path in known.into_iter().take(20) {
            let mut severities = BTreeMap::new();
            for diagnostic in state.latest(path).iter() {
                *severities.entry(diagnostic.severity).or_default() += 1;
            }
            let age_ms = state.last_report(path).map(|at| at.elapsed().as_millis() as u64);
            status.documents.push(DocumentStatus { hash: hash(path), severities, age_ms });
        }
        status
    }
}

fn hash(path: &Path) -> String {
    let digest = Sha256::digest(path.as_os_str().as_encoded_bytes());
    digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}
