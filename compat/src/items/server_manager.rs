//! `warden-server-manager` 0.1.0.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt::Debug;
use std::fs::Metadata;
use std::future::Ready;
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;
use warden_server_manager::{
    Activity, Certainty, ChangeKind, Changes, Counters, Coverage, Document, DocumentStatus,
    EditedRequest, Error, FileChange, FileJudgement, Finished, Judgement, Lease, MAX_FILE_BYTES,
    Manager, OnTimeout, Options, Phase, PoolKey, Published, Server, ServerStatus, Stamp, Watch,
};

implements! { Activity: Clone, Debug, Send, Sync }
fields! { Activity; server: PoolKey, text: String, .. }

implements! { Certainty: Copy, Debug, DeserializeOwned, Hash, Ord, Send, Serialize, Sync }
variants! { Certainty; Skipped, Incomplete, Settled, Final }

implements! { ChangeKind: Copy, Debug, Eq, Send, Sync }
variants! { ChangeKind; Created, Changed, Deleted }

implements! { Changes: Debug, Default, Send, Sync }
functions! { Changes;
    fn take(it: &Changes) -> Vec<FileChange>;
    async fn arrived(it: &Changes);
}

implements! { Counters: Copy, Debug, Default, Eq, Send, Serialize, Sync }
fields! { Counters;
    requests: u64, responses: u64, timeouts: u64, notifications_sent: u64, received: u64,
    diagnostic_batches: u64, ..
}

implements! { Coverage: Clone, Debug, Eq, Send, Sync }
variants! { Coverage; Whole, Partial(String) }

implements! { Document: Clone, Debug, Send, Sync }
fields! { Document; path: PathBuf, uri: String, version: i32, text: Arc<str>, .. }

implements! { DocumentStatus: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { DocumentStatus;
    hash: String, severities: BTreeMap<warden_lsp_proto::Severity, usize>, age_ms: Option<u64>, ..
}

type Edited = EditedRequest<u8, String>;
implements! { Edited: Debug, Send, Sync }
fields! { Edited;
    result: Result<Value, Error>, outcomes: Vec<Result<u8, String>>, interrupted: bool, ..
}

implements! { Error: Clone, Send, Sync, std::error::Error }
variants! { Error;
    Start { server: String, cause: String, stderr: String, install_hint: String },
    Crashed { server: String, cause: String, stderr: String },
    BackingOff { server: String, failures: u32, retry_in: Duration, last: Box<Error> },
    Stopped { server: String, reason: &'static str },
    Timeout { server: String, waiting_for: String, stderr: String },
    Response { server: String, method: String, error: warden_lsp_proto::ResponseError },
    File { path: PathBuf, cause: String }, Watch { root: PathBuf, cause: String }, ShutDown, ..
}

implements! { FileChange: Clone, Debug, Eq, Send, Sync }
fields! { FileChange; path: PathBuf, kind: ChangeKind, ignored: bool, .. }

implements! { FileJudgement: Clone, Debug, Send, Sync }
fields! { FileJudgement;
    text: Option<Arc<str>>, diagnostics: Arc<[warden_lsp_proto::Diagnostic]>, certainty: Certainty,
    ..
}

implements! { Finished: Clone, Debug, Send, Sync }
fields! { Finished; status: ExitStatus, stdout: Vec<u8>, stderr: Vec<u8>, .. }

implements! { Judgement: Clone, Debug, Send, Sync }
fields! { Judgement;
    files: BTreeMap<PathBuf, FileJudgement>, certainty: Certainty, failures: Vec<Error>,
    trouble: Option<String>, strays: Vec<PathBuf>, only_strays_unjudged: bool, ..
}

implements! { Lease: Debug, Send, Sync }
functions! { Lease;
    fn launch(it: &Lease) -> &Arc<warden_catalog::Launch>;
    fn key(it: &Lease) -> &PoolKey;
    fn set_idle_timeout(it: &Lease, timeout: Duration);
    async fn server(it: &Lease, deadline: Instant) -> Result<Server, Error>;
    async fn running(it: &Lease) -> Option<Server>;
    async fn force_stop(it: &Lease);
}

implements! { Manager: Clone, Debug, Send, Sync }
functions! { Manager;
    async fn start(options: Options) -> Result<Manager, Error>;
    fn lease(it: &Manager, launch: impl Into<Arc<warden_catalog::Launch>>) -> Lease;
    fn watch(it: &Manager, folder: &Path) -> Result<Watch, Error>;
    fn set_max_servers(it: &Manager, max_servers: usize);
    fn subscribe(it: &Manager) -> tokio::sync::broadcast::Receiver<Published>;
    fn activity(it: &Manager) -> tokio::sync::broadcast::Receiver<Activity>;
    async fn status(it: &Manager) -> Vec<ServerStatus>;
    async fn shutdown(it: &Manager);
}

implements! { OnTimeout: Copy, Debug, Default, Eq, Send, Sync }
variants! { OnTimeout; Restart, Cancel }

implements! { Options: Clone, Debug, Send, Sync }
fields! { Options; scratch: PathBuf, max_servers: usize, idle_timeout: Duration, .. }
functions! { Options;
    fn new(scratch: impl Into<PathBuf>) -> Options;
}

implements! { Phase: Copy, Debug, Eq, Send, Serialize, Sync }
variants! { Phase; Stopped, Starting, Running, .. }

implements! { PoolKey: Clone, Debug, Eq, Hash, Send, Sync }
functions! { PoolKey;
    fn of(launch: &warden_catalog::Launch) -> PoolKey;
    fn id(it: &PoolKey) -> &str;
    fn root(it: &PoolKey) -> &Path;
}

implements! { Published: Clone, Debug, Send, Sync }
fields! { Published;
    server: PoolKey, path: PathBuf, diagnostics: Arc<[warden_lsp_proto::Diagnostic]>,
    encoding: warden_lsp_proto::Encoding, ..
}

implements! { Server: Debug, Send, Sync }
functions! { Server;
    async fn request_with_edits(
        it: &Server, method: &str, params: Value, deadline: Instant,
        apply: impl FnMut(Value) -> Ready<Result<u8, String>> + Send,
    ) -> Edited;
    fn launch(it: &Server) -> &Arc<warden_catalog::Launch>;
    fn encoding(it: &Server) -> warden_lsp_proto::Encoding;
    fn capabilities(it: &Server) -> Value;
    fn offers(it: &Server, method: &str) -> Option<Value>;
    async fn sync(it: &Server, deadline: Instant) -> Result<(), Error>;
    async fn open(it: &Server, path: &Path, deadline: Instant) -> Result<Document, Error>;
    fn close(it: &Server, path: &Path);
    async fn ready(it: &Server, deadline: Instant) -> Result<Coverage, Error>;
    async fn request(
        it: &Server, method: &str, params: Value, deadline: Instant, on_timeout: OnTimeout,
    ) -> Result<Value, Error>;
    fn notify(it: &Server, method: &str, params: Value);
    async fn diagnose(
        it: &Server, paths: &[PathBuf], deadline: Instant,
    ) -> Result<Judgement, Error>;
    async fn diagnose_with_text(
        it: &Server, texts: &[(PathBuf, Arc<str>)], paths: &[PathBuf], deadline: Instant,
    ) -> Result<Judgement, Error>;
    fn reported_for(it: &Server, path: &Path) -> Option<Arc<[warden_lsp_proto::Diagnostic]>>;
    fn reported(it: &Server) -> Vec<(PathBuf, Arc<[warden_lsp_proto::Diagnostic]>)>;
}

implements! { ServerStatus: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { ServerStatus;
    key: PoolKey, id: String, root_hash: String, phase: Phase, version: Option<String>,
    leases: usize, failures: u32, last_end: Option<&'static str>, counters: Counters,
    open_documents: usize, known_documents: usize, documents: Vec<DocumentStatus>, ..
}

implements! { Stamp: Copy, Debug, DeserializeOwned, Eq, From<&'static Metadata>, Send, Serialize, Sync }
functions! { Stamp;
    fn of(path: &Path) -> Option<Stamp>;
}

implements! { Watch: Clone, Debug, Send, Sync }
functions! { Watch;
    fn root(it: &Watch) -> &Path;
    async fn barrier(it: &Watch, deadline: Instant) -> Result<(), Error>;
    fn subscribe(it: &Watch) -> Changes;
    fn files(it: &Watch, wanted: impl Fn(&Path) -> bool) -> Vec<(PathBuf, Stamp)>;
    fn is_truncated(it: &Watch) -> bool;
}

functions! { warden_server_manager;
    fn decode_source(bytes: &[u8]) -> Arc<str>;
    fn read_source(path: &Path) -> Result<Arc<str>, Error>;
    async fn run_to_end(
        program: &Path, args: &[impl AsRef<OsStr> + Send + Sync], folder: &Path,
        environment: &warden_catalog::Environment, input: &[u8], deadline: Instant,
    ) -> io::Result<Finished>;
}

const _: u64 = MAX_FILE_BYTES;
