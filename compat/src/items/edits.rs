//! `warden-edits` 0.1.0.

use std::collections::HashMap;
use std::fmt::{Debug, Display};
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use warden_edits::{
    ChangeKind, Checkpoint, CheckpointInfo, CheckpointStore, Checkpointed, Diff, Error, Failure,
    FolderStore, IfChanged, Label, Locked, Plan, ProtectVersionControl, Receipt, Recovery, Refusal,
    Retention, Sha256, Workspace, WritePolicy,
};

implements! { ChangeKind: Copy, Debug, Eq, Send, Sync }
variants! { ChangeKind; Create, Modify, Delete }

implements! { Checkpoint: Clone, Debug, Send, Sync }
functions! { Checkpoint;
    fn info(it: &Checkpoint) -> &CheckpointInfo;
    fn originals(it: &Checkpoint) -> impl Iterator<Item = (&Path, Option<&[u8]>)>;
    fn write_to(it: &Checkpoint, writer: &mut dyn Write) -> io::Result<()>;
    fn read_from(reader: &mut dyn BufRead) -> io::Result<Checkpoint>;
}

implements! { CheckpointInfo: Clone, Debug, DeserializeOwned, Eq, Send, Serialize, Sync }
fields! { CheckpointInfo;
    id: String, created_micros: u64, label: Label, files: usize, rewinds: Vec<String>, ..
}
functions! { CheckpointInfo;
    fn created(it: &CheckpointInfo) -> SystemTime;
    fn read_from(reader: &mut dyn BufRead) -> io::Result<CheckpointInfo>;
}

implements! { Checkpointed: Debug, Send, Sync }
functions! { Checkpointed;
    fn id(it: &Checkpointed) -> Option<&str>;
    fn pending_receipt(it: &Checkpointed) -> Receipt;
    fn commit(it: Checkpointed) -> Result<Receipt, Failure>;
}

implements! { Diff: Clone, Debug, Default, Eq, Send, Serialize, Sync }
fields! { Diff;
    text: String, files: usize, added: usize, removed: usize, truncated: bool, coarse: bool, ..
}

implements! { Error: Send, Sync, std::error::Error }
variants! { Error;
    Refused { path: PathBuf, reason: Refusal },
    Io { action: &'static str, path: PathBuf, cause: io::Error }, Busy, UnknownCheckpoint(String),
    Store(io::Error), Unrecovered { journal: PathBuf, cause: Box<Error> }, ..
}

implements! { Failure: From<Error>, Send, Sync, std::error::Error }
fields! { Failure; error: Error, receipt: Box<Receipt>, .. }

implements! { FolderStore: CheckpointStore, Clone, Debug, Send, Sync }
functions! { FolderStore;
    fn new(folder: impl Into<PathBuf>, retention: Retention) -> FolderStore;
}

implements! { IfChanged: Copy, Debug, Default, Eq, Send, Sync }
variants! { IfChanged; Refuse, Overwrite }

implements! { Label: Clone, Debug, Default, DeserializeOwned, Eq, Send, Serialize, Sync }
fields! { Label; description: String, session: Option<String>, group: Option<String>, .. }
functions! { Label;
    fn new(description: impl Into<String>) -> Label;
    fn session(it: Label, id: impl Into<String>) -> Label;
    fn group(it: Label, id: impl Into<String>) -> Label;
}

implements! { Locked: Debug, Send, Sync }
functions! { Locked;
    fn checkpoint(it: Locked, label: &Label) -> Result<Checkpointed, Error>;
}

implements! { Plan: Debug, Send, Sync }
functions! { Plan;
    fn is_empty(it: &Plan) -> bool;
    fn paths(it: &Plan) -> Vec<PathBuf>;
    fn files(it: &Plan) -> Vec<(PathBuf, ChangeKind)>;
    fn diff(it: &Plan, max_bytes: usize) -> Diff;
    fn lock(it: Plan, deadline: Instant) -> Result<Locked, Error>;
    fn apply(it: Plan, label: &Label, deadline: Instant) -> Result<Receipt, Failure>;
}

implements! { ProtectVersionControl: Copy, Debug, Default, Send, Sync, WritePolicy }
const _: ProtectVersionControl = ProtectVersionControl;

implements! { Receipt: Clone, Debug, Default, DeserializeOwned, Eq, Send, Serialize, Sync }
fields! { Receipt;
    changed_files: Vec<PathBuf>, affected_paths: Vec<PathBuf>, checkpoint_ids: Vec<String>,
    uncertain: bool, warnings: Vec<String>, rolled_back: Vec<PathBuf>, changed_since: Vec<PathBuf>,
    created_parents: Vec<PathBuf>, leftover_temporary_files: Vec<PathBuf>,
    partly_deleted_trees: Vec<PathBuf>, ..
}
functions! { Receipt;
    fn merge(it: &mut Receipt, later: Receipt);
}

implements! { Recovery: Clone, Debug, Display, Eq, Send, Serialize, Sync }
fields! { Recovery; checkpoint: CheckpointInfo, receipt: Receipt, .. }

implements! { Refusal: Clone, Eq, Send, Sync, std::error::Error }
variants! { Refusal;
    Overlap(u64), ReversedRange(u64), Utf16, Lossy, Outside(PathBuf), Stale, ChangedSince(usize),
    Missing, Exists, IsFolder, NotAFolder, NotEmpty, Nested, SameFile, Special, LinkLoop,
    TooLarge(u64), Policy(String), ..
}

implements! { Retention: Copy, Debug, Default, Eq, Send, Sync }
fields! { Retention; max_age: Duration, max_bytes: u64, max_count: usize, .. }

implements! { Workspace: Clone, Debug, Send, Sync }
functions! { Workspace;
    fn recover(it: &Workspace) -> Result<Option<Recovery>, Error>;
    fn may_need_recovery(it: &Workspace) -> bool;
    fn plan_rewind(
        it: &Workspace, ids: &[impl AsRef<str>], changed: IfChanged,
    ) -> Result<Plan, Error>;
    fn new(root: impl AsRef<Path>, state: impl AsRef<Path>) -> Workspace;
    fn with_store(it: Workspace, store: Arc<dyn CheckpointStore>) -> Workspace;
    fn with_retention(it: Workspace, retention: Retention) -> Workspace;
    fn with_policy(it: Workspace, policy: Arc<dyn WritePolicy>) -> Workspace;
    fn root(it: &Workspace) -> &Path;
    fn plan(
        it: &Workspace, edit: &warden_lsp_proto::WorkspaceEdit,
        encoding: warden_lsp_proto::Encoding,
    ) -> Result<Plan, Error>;
    fn plan_expecting(
        it: &Workspace, edit: &warden_lsp_proto::WorkspaceEdit,
        encoding: warden_lsp_proto::Encoding, expected: &HashMap<PathBuf, Sha256>,
    ) -> Result<Plan, Error>;
    fn plan_replace(
        it: &Workspace, path: &Path, bytes: &[u8], expected: Option<Sha256>,
    ) -> Result<Plan, Error>;
    fn checkpoints(it: &Workspace) -> Result<Vec<CheckpointInfo>, Error>;
}

functions! { warden_edits;
    fn sha256(bytes: &[u8]) -> Sha256;
}

same_types! {
    Sha256 = [u8; 32];
}
