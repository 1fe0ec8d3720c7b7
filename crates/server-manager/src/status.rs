//! The pool's state with nothing private in it: counts and hashes, never a path, text or output.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};
use warden_lsp_proto::Severity;

use crate::PoolKey;
use crate::shared::Core;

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

impl ServerStatus {
    pub(crate) fn new(key: &PoolKey, core: Option<&Core>, leases: usize, failures: u32) -> Self {
        let mut status = Self {
            key: key.clone(),
            id: key.id().to_owned(),
            root_hash: hash(key.root()),
            phase: Phase::Stopped,
            version: None,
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
