//! `warden-agent-tool` 0.1.0.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use warden_agent_tool::{
    Action, Answer, Arguments, CallOptions, CancellationToken, Certainty, ChangeKind, Checkpoint,
    CheckpointInfo, CheckpointStore, Checkpoints, Checkup, CodeActions, ConfigError, ConfigFile,
    ConfigSource, Diagnostics, DiagnosticsSubscription, Diff, EditError, Environment, Error, Fault,
    FaultKind, FileDiagnostics, Folders, Handoff, Hover, KeptCheckpoint, Label, Layer, LocalReport,
    Locations, MutationGuard, MutationLock, OfferedAction, Outcome, Place, PostEdit, Problem,
    Project, ProtectVersionControl, ReadTracker, Receipt, Reloaded, Reply, SchemaForm, Scope,
    ServerCheckup, ServerEntry, ServerError, ServerState, Session, SessionOptions, Severity,
    SpillFolder, Status, ToolDefinition, ToolResult, TrustDecision, Verdict, Warden, WardenBuilder,
    WritePolicy, Written,
};

implements! { Action: Copy, Debug, Eq, Hash, Send, Serialize, Sync }
variants! { Action;
    Definition, TypeDefinition, Implementation, References, Hover, Symbols, WorkspaceSymbols, Calls,
    Diagnostics, Check, Rename, RenameFile, CodeActions, Format, Rewind, Status, Capabilities,
    Reload, Request, ..
}
const _: &[Action] = Action::ALL;
functions! { Action;
    fn name(it: Action) -> &'static str;
    fn can_write(it: Action) -> bool;
}

implements! { Answer: Clone, Debug, Send, Serialize, Sync }
variants! { Answer;
    Locations(Locations), Hover(Hover), Diagnostics(Diagnostics), Verdict(Verdict),
    Local(LocalReport), Written(Box<Written>), CodeActions(CodeActions), Checkpoints(Checkpoints),
    Status(Status), Reloaded(Reloaded), Json(Value), ..
}

implements! { Arguments: Clone, Debug, PartialEq, Send, Serialize, Sync }
fields! { Arguments;
    action: Action, file: Option<String>, line: Option<u32>, symbol: Option<String>,
    column: Option<u32>, query: Option<String>, new_name: Option<String>, apply: bool, force: bool,
    timeout: Option<u32>, payload: Option<Value>, ..
}
functions! { Arguments;
    fn new(action: Action) -> Arguments;
    fn file(it: Arguments, file: impl Into<String>) -> Arguments;
    fn line(it: Arguments, line: u32) -> Arguments;
    fn symbol(it: Arguments, symbol: impl Into<String>) -> Arguments;
    fn query(it: Arguments, query: impl Into<String>) -> Arguments;
    fn new_name(it: Arguments, new_name: impl Into<String>) -> Arguments;
    fn apply(it: Arguments) -> Arguments;
    fn mutates(it: &Arguments) -> bool;
    fn from_json(json: &Value) -> Result<Arguments, Error>;
}

implements! { CallOptions: Clone, Debug, Default, Send, Sync }
functions! { CallOptions;
    fn cancel_on(it: CallOptions, cancel: CancellationToken) -> CallOptions;
    fn on_progress(it: CallOptions, progress: impl Fn(&str) + Send + Sync + 'static) -> CallOptions;
    fn timeout(it: CallOptions, timeout: Duration) -> CallOptions;
}

implements! { Checkpoints: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { Checkpoints; checkpoints: Vec<KeptCheckpoint>, total: usize, .. }

implements! { Checkup: Clone, Debug, Display, Send, Serialize, Sync }
fields! { Checkup;
    workspace: PathBuf, trusted: bool, servers: Vec<ServerCheckup>, faults: Vec<Fault>,
    notes: Vec<String>, ..
}
functions! { Checkup;
    fn problems(it: &Checkup) -> impl Iterator<Item = &Fault>;
    fn is_complete(it: &Checkup) -> bool;
}

implements! { CodeActions: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { CodeActions; actions: Vec<OfferedAction>, total: usize, complete: bool, .. }

implements! { Diagnostics: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { Diagnostics;
    diagnostics: Vec<Problem>, total: usize, errors: usize, files: usize, certainty: Certainty,
    gaps: Vec<String>, ..
}

implements! { DiagnosticsSubscription: Debug, Send, Sync }
functions! { DiagnosticsSubscription;
    async fn next(it: &mut DiagnosticsSubscription) -> Option<FileDiagnostics>;
}

implements! { Error:
    From<ConfigError>, From<EditError>, From<ServerError>, From<warden_catalog::NoServer>, Send,
    Sync, std::error::Error,
}
variants! { Error;
    Arguments(String), Config(ConfigError), NoServer(warden_catalog::NoServer), Server(ServerError),
    Unsupported { server: String, method: String }, Edit(EditError), Refused(String),
    Write { cause: Box<Error>, receipt: Box<Written> }, Baseline(io::Error), Timeout(&'static str),
    Cancelled, Internal(String), ..
}

implements! { Fault: Clone, Debug, Send, Serialize, Sync }
fields! { Fault; kind: FaultKind, message: String, .. }

implements! { FaultKind: Copy, Debug, Eq, Send, Serialize, Sync }
variants! { FaultKind;
    BadConfig, Untrusted, Missing, Optional, CannotRun, CannotCheck, Project, Unfinished, ..
}

implements! { FileDiagnostics: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { FileDiagnostics;
    server: String, path: String, diagnostics: Vec<Problem>, missed: u64, ..
}

implements! { Handoff: Debug, Send, Sync }

implements! { Hover: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { Hover; contents: String, complete: bool, gap: Option<String>, .. }

implements! { KeptCheckpoint: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { KeptCheckpoint; info: CheckpointInfo, undone: bool, .. }

implements! { LocalReport: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { LocalReport; found: Diagnostics, delta: Option<Verdict>, .. }

implements! { Locations: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { Locations; locations: Vec<Place>, total: usize, complete: bool, gap: Option<String>, .. }

implements! { OfferedAction: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { OfferedAction;
    index: usize, title: String, kind: Option<String>, preferred: bool, server: String, ..
}

implements! { Outcome: Copy, Debug, Eq, Send, Sync }
variants! { Outcome; Fine, ErrorsFound, Unsure }

implements! { Place: Clone, Debug, Default, Eq, Send, Serialize, Sync }
fields! { Place;
    path: String, line: u32, column: u32, excerpt: Option<String>, name: Option<String>,
    kind: Option<&'static str>, container: Option<String>, ..
}

implements! { PostEdit: Clone, Debug, Eq, Send, Sync }
fields! { PostEdit; verdict: Verdict, text: Option<String>, .. }

implements! { Problem: Clone, Debug, DeserializeOwned, Ord, Send, Serialize, Sync }
fields! { Problem;
    path: String, line: u32, column: u32, severity: Severity, message: String, code: Option<String>,
    source: Option<String>, fix: Option<String>, ..
}

implements! { Reloaded: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { Reloaded; restarted: Vec<String>, .. }

implements! { Reply: Debug, From<Error>, Send, Sync }
fields! { Reply; answer: Result<Answer, Error>, notes: Vec<String>, .. }

implements! { SchemaForm: Copy, Debug, Default, Eq, Send, Sync }
variants! { SchemaForm; Default, OpenAiStrict, .. }

implements! { Scope: Clone, Debug, Default, Eq, Send, Serialize, Sync }
fields! { Scope;
    changed: usize, files: usize, whole_project: bool, names: Vec<String>, left: usize,
    other_changes: usize, searched_under: Vec<String>, judges: Vec<String>, baseline_set: bool, ..
}

implements! { ServerCheckup: Clone, Debug, Send, Serialize, Sync }
fields! { ServerCheckup;
    id: String, files: usize, kinds: Vec<String>, linter: bool, program: Option<PathBuf>,
    version: Option<String>, root: Option<String>, config: Layer, certainty: Certainty,
    faults: Vec<Fault>, ..
}

implements! { ServerEntry: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { ServerEntry;
    id: String, state: ServerState, install_hint: String, command: String, files: Vec<String>,
    processes: Vec<warden_server_manager::ServerStatus>, ..
}

implements! { ServerState: Copy, Debug, Eq, Send, Serialize, Sync }
variants! { ServerState; Running, Installed, Missing, .. }

implements! { Session: Debug, Send, Sync }
functions! { Session;
    async fn apply_edit(it: &Session, edit: &Value, options: CallOptions) -> Reply;
    async fn replace_file(
        it: &Session, path: impl AsRef<Path> + Send, old: &[u8], new: &[u8],
        options: CallOptions,
    ) -> Reply;
    async fn checkpoints(it: &Session) -> Reply;
    async fn before_edit(it: &Session, paths: &[impl AsRef<Path> + Sync]);
    async fn before_edit_with(
        it: &Session, paths: &[impl AsRef<Path> + Sync], options: CallOptions,
    );
    async fn after_edit(it: &Session, paths: &[impl AsRef<Path> + Sync]) -> PostEdit;
    async fn after_edit_with(
        it: &Session, paths: &[impl AsRef<Path> + Sync], options: CallOptions,
    ) -> PostEdit;
    async fn doctor(it: &Session, options: CallOptions) -> Result<Checkup, Error>;
    fn id(it: &Session) -> &str;
    fn cwd(it: &Session) -> &Path;
    fn tools(it: &Session, form: SchemaForm) -> Vec<ToolDefinition>;
    fn mutates(it: &Session, tool: &str, arguments: &Value) -> bool;
    async fn call(it: &Session, tool: &str, arguments: &Value) -> ToolResult;
    async fn call_with(
        it: &Session, tool: &str, arguments: &Value, options: CallOptions,
    ) -> ToolResult;
    async fn run(it: &Session, arguments: &Arguments) -> Result<Answer, Error>;
    async fn run_with(it: &Session, arguments: &Arguments, options: CallOptions) -> Reply;
    async fn check_local(it: &Session, path: &str, options: CallOptions) -> Reply;
    fn render(it: &Session, reply: &Reply) -> ToolResult;
    fn subscribe(it: &Session) -> DiagnosticsSubscription;
    async fn support_bundle(it: &Session) -> Value;
    fn hand_off(it: Session) -> Handoff;
    fn abort(it: &Session);
    async fn delete(it: Session);
    async fn reset(it: Session, new_id: &str) -> Result<Session, Error>;
}

implements! { SessionOptions: Clone, Debug, Send, Sync }
functions! { SessionOptions;
    fn new(id: impl Into<String>, cwd: impl Into<PathBuf>) -> SessionOptions;
    fn environment(it: SessionOptions, environment: Environment) -> SessionOptions;
    fn checkpoint_store(it: SessionOptions, store: Arc<dyn CheckpointStore>) -> SessionOptions;
    fn write_policy(it: SessionOptions, policy: Arc<dyn WritePolicy>) -> SessionOptions;
    fn mutation_lock(it: SessionOptions, lock: Arc<dyn MutationLock>) -> SessionOptions;
    fn read_tracker(it: SessionOptions, read_tracker: Arc<dyn ReadTracker>) -> SessionOptions;
    fn spill_folder(it: SessionOptions, folder: Arc<dyn SpillFolder>) -> SessionOptions;
    fn ephemeral(it: SessionOptions) -> SessionOptions;
    fn defer_baseline(it: SessionOptions) -> SessionOptions;
}

implements! { Status: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { Status; servers: Vec<ServerEntry>, .. }

implements! { ToolDefinition: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { ToolDefinition; name: &'static str, description: &'static str, parameters: Value, .. }

implements! { ToolResult: Clone, Debug, DeserializeOwned, Eq, Send, Serialize, Sync }
fields! { ToolResult; success: bool, text: String, details: Value, .. }
functions! { ToolResult;
    fn failure(text: impl Into<String>) -> ToolResult;
    fn outcome(it: &ToolResult) -> Outcome;
}

implements! { Verdict: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { Verdict;
    introduced: Vec<Problem>, introduced_total: usize, unattributed: Vec<Problem>,
    unattributed_total: usize, preexisting: usize, resolved: usize, standing: usize,
    standing_files: Vec<String>, certainty: Certainty, scope: Scope, gaps: Vec<String>,
    skipped: Vec<String>, ..
}
functions! { Verdict;
    fn is_clean(it: &Verdict) -> bool;
}

implements! { Warden: Clone, Debug, Send, Sync }
functions! { Warden;
    async fn start() -> Result<Warden, Error>;
    fn builder() -> WardenBuilder;
    async fn session(
        it: &Warden, id: &str, cwd: impl AsRef<Path> + Send,
    ) -> Result<Session, Error>;
    async fn open(it: &Warden, options: SessionOptions) -> Result<Session, Error>;
    async fn resume(
        it: &Warden, handoff: Handoff, options: SessionOptions,
    ) -> Result<Session, Error>;
    async fn shutdown(it: &Warden);
}

implements! { WardenBuilder: Debug, Default, Send, Sync }
functions! { WardenBuilder;
    fn environment(it: WardenBuilder, environment: Environment) -> WardenBuilder;
    fn folders(it: WardenBuilder, folders: Folders) -> WardenBuilder;
    fn config(it: WardenBuilder, source: Arc<dyn ConfigSource>) -> WardenBuilder;
    fn trust(it: WardenBuilder, decision: Arc<dyn TrustDecision>) -> WardenBuilder;
    async fn start(it: WardenBuilder) -> Result<Warden, Error>;
}

implements! { Written: Clone, Debug, Default, Eq, Send, Serialize, Sync }
fields! { Written;
    summary: String, changed_files: Vec<String>, changed_total: usize, affected_paths: Vec<String>,
    affected_total: usize, checkpoint_ids: Vec<String>, uncertain: bool, warnings: Vec<String>,
    rolled_back: Vec<String>, changed_since: Vec<String>, created_parents: Vec<String>,
    leftover_temporary_files: Vec<String>, partly_deleted_trees: Vec<String>,
    totals: BTreeMap<&'static str, usize>, diff: Option<Diff>, verdict: Option<Verdict>, ..
}

functions! { warden_agent_tool;
    fn mutates(tool: &str, arguments: &Value) -> bool;
    fn tool_definitions(form: SchemaForm) -> Vec<ToolDefinition>;
}

same_types! {
    CancellationToken = tokio_util::sync::CancellationToken;
    Certainty = warden_server_manager::Certainty;
    ChangeKind = warden_edits::ChangeKind;
    Checkpoint = warden_edits::Checkpoint;
    CheckpointInfo = warden_edits::CheckpointInfo;
    Box<dyn CheckpointStore> = Box<dyn warden_edits::CheckpointStore>;
    ConfigError = warden_catalog::Error;
    ConfigFile = warden_catalog::ConfigFile;
    Box<dyn ConfigSource> = Box<dyn warden_catalog::ConfigSource>;
    Diff = warden_edits::Diff;
    EditError = warden_edits::Error;
    Environment = warden_catalog::Environment;
    Folders = warden_catalog::Folders;
    Label = warden_edits::Label;
    Layer = warden_catalog::Layer;
    MutationGuard = Box<dyn Send + Sync>;
    Project = warden_catalog::Project;
    ProtectVersionControl = warden_edits::ProtectVersionControl;
    Receipt = warden_edits::Receipt;
    ServerError = warden_server_manager::Error;
    Severity = warden_lsp_proto::Severity;
    Box<dyn TrustDecision> = Box<dyn warden_catalog::TrustDecision>;
    Box<dyn WritePolicy> = Box<dyn warden_edits::WritePolicy>;
}
