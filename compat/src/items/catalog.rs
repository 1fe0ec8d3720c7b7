//! `warden-catalog` 0.1.0.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use warden_catalog::{
    Behaviour, Catalog, ConfigFile, ConfigSource, Coverage, Dependents, DiskChanges, Environment,
    Error, Finality, Folders, Format, InstallStep, Installer, Languages, Launch, Layer, Loader,
    LocalCommand, LocalPlan, Missing, NoServer, Project, Readiness, Recipe, RecordedTrust,
    Selection, ServerStatus, Skipped, StandardFiles, TrustDecision,
};

implements! { Behaviour: Clone, Debug, Default, Eq, Hash, Send, Sync }
fields! { Behaviour;
    readiness: Readiness, finality: Finality, dependents: Dependents, disk_changes: DiskChanges,
    settle_ms: u64, progress_title: Option<String>, ready_message: Option<String>,
    stray_message: Option<String>, blinding_codes: Vec<String>, client_capabilities: Value, ..
}

implements! { Catalog: Clone, Debug, Send, Sync }
functions! { Catalog;
    fn load(
        cwd: impl AsRef<Path>, environment: &Environment, folders: &Folders,
    ) -> Result<Catalog, Error>;
    fn cwd(it: &Catalog) -> &Path;
    fn workspace(it: &Catalog) -> &Path;
    fn environment(it: &Catalog) -> &Environment;
    fn folders(it: &Catalog) -> &Folders;
    fn project(it: &Catalog) -> &Project;
    fn is_trusted(it: &Catalog) -> bool;
    fn untrusted_config_error(it: &Catalog) -> Option<&Error>;
    fn idle_timeout(it: &Catalog) -> Duration;
    fn max_servers(it: &Catalog) -> usize;
    fn is_source(it: &Catalog, path: impl AsRef<Path>) -> bool;
    fn is_project_file(it: &Catalog, path: impl AsRef<Path>) -> bool;
    fn recipes(it: &Catalog, id: &str) -> Result<Vec<Recipe>, NoServer>;
    fn with_unfinished_installs(it: Catalog) -> Catalog;
    fn checkers(
        it: &Catalog, file: impl AsRef<Path>, scratch: &Path,
    ) -> LocalPlan<Vec<LocalCommand>>;
    fn formatter(it: &Catalog, file: impl AsRef<Path>) -> LocalPlan<LocalCommand>;
    fn select(it: &Catalog, file: impl AsRef<Path>) -> Selection;
    fn select_primary(it: &Catalog, file: impl AsRef<Path>) -> Selection;
    fn alternatives(it: &Catalog, file: impl AsRef<Path>) -> Vec<Launch>;
    fn project_servers(it: &Catalog) -> Vec<Launch>;
    fn launch(it: &Catalog, id: &str) -> Result<Launch, NoServer>;
    fn status(it: &Catalog) -> Vec<ServerStatus>;
    fn ignored_config_note(it: &Catalog) -> Option<String>;
}

implements! { ConfigFile: Clone, Debug, Eq, Send, Sync }
fields! { ConfigFile; path: PathBuf, layer: Layer, format: Format, bytes: Vec<u8>, .. }
functions! { ConfigFile;
    fn new(
        path: impl Into<PathBuf>, layer: Layer, format: Format, bytes: impl Into<Vec<u8>>,
    ) -> ConfigFile;
}

implements! { Coverage: Copy, Debug, Default, DeserializeOwned, Eq, Send, Sync }
variants! { Coverage; File, Project }

implements! { Dependents: Copy, Debug, Default, DeserializeOwned, Eq, Hash, Send, Serialize, Sync }
variants! { Dependents; Mentions, None, Workspace, Python, Typescript, C, .. }

implements! { DiskChanges: Copy, Debug, Default, DeserializeOwned, Eq, Hash, Send, Serialize, Sync }
variants! { DiskChanges; Notify, Open, .. }

implements! { Environment: Clone, Debug, Default, Eq, FromIterator<(String, String)>, Send, Sync }
functions! { Environment;
    fn from_process() -> Environment;
    fn get(it: &Environment, name: &str) -> Option<&OsStr>;
    fn with(it: Environment, name: impl Into<OsString>, value: impl Into<OsString>) -> Environment;
    fn iter(it: &Environment) -> impl Iterator<Item = (&OsStr, &OsStr)>;
}

implements! { Error: Send, Sync, std::error::Error }
variants! { Error;
    Config { path: PathBuf, line: usize, key: String, message: String },
    Io { path: PathBuf, cause: io::Error }, NoHome, ..
}

implements! { Finality: Copy, Debug, Default, DeserializeOwned, Eq, Hash, Send, Serialize, Sync }
variants! { Finality;
    Auto, Pull, VersionedPush, SyncedPush, PromptedPush, ProgressEnd, TsserverRequest, Flycheck,
    Settle, ..
}
functions! { Finality;
    fn reads_disk(it: Finality) -> bool;
}

implements! { Folders: Clone, Debug, Eq, Send, Sync }
fields! { Folders; config: PathBuf, state: PathBuf, data: PathBuf, runtime: PathBuf, .. }
functions! { Folders;
    fn under(folder: impl Into<PathBuf>) -> Folders;
    fn from_environment(environment: &Environment) -> Result<Folders, Error>;
}

implements! { Format: Copy, Debug, Eq, Send, Sync }
variants! { Format; Warden, Lemon, LspJson, .. }

implements! { InstallStep: Clone, Debug, Send, Sync }
fields! { InstallStep; program: PathBuf, args: Vec<String>, .. }

implements! { Installer: Copy, Debug, DeserializeOwned, Display, Eq, Send, Serialize, Sync }
variants! { Installer; Npm, Pip, Go, Cargo, Gem, Dotnet, Rustup, Conda, .. }

implements! { Languages: Clone, Debug, Default, Eq, Hash, Send, Sync }
fields! { Languages;
    extensions: BTreeMap<String, String>, file_names: BTreeMap<String, String>, ..
}
functions! { Languages;
    fn id_of(it: &Languages, path: &Path) -> Option<&str>;
}

implements! { Launch: Clone, Debug, Send, Sync }
fields! { Launch;
    id: String, program: PathBuf, args: Vec<String>, environment: Environment, root: PathBuf,
    workspace: PathBuf, languages: Languages, project_files: Vec<String>,
    package_folders: Vec<PathBuf>, initialization_options: Value, settings: Value,
    behaviour: Behaviour, linter: bool, cannot_check: Option<String>,
    no_marker_hint: Option<String>, install_hint: String, significant_variables: Vec<String>, ..
}
functions! { Launch;
    fn new(id: &str, program: impl Into<PathBuf>, root: impl Into<PathBuf>) -> Launch;
    fn serves(it: &Launch, path: &Path) -> bool;
    fn is_configured_by(it: &Launch, path: &Path) -> bool;
    fn fingerprint(it: &Launch) -> u64;
}

implements! { Layer: Copy, Debug, Display, Ord, Send, Serialize, Sync }
variants! { Layer; BuiltIn, User, Project, Host, Environment, .. }

implements! { Loader: Debug, Default, Send, Sync }
functions! { Loader;
    fn with_config(it: Loader, source: Arc<dyn ConfigSource>) -> Loader;
    fn with_trust(it: Loader, trust: Arc<dyn TrustDecision>) -> Loader;
    fn load(
        it: &Loader, cwd: impl AsRef<Path>, environment: &Environment, folders: &Folders,
    ) -> Result<Catalog, Error>;
}

implements! { LocalCommand: Clone, Debug, Eq, Send, Sync }
fields! { LocalCommand;
    id: String, program: PathBuf, args: Vec<String>, environment: Environment, cwd: PathBuf,
    coverage: Coverage, patterns: Vec<String>, inputs: Option<String>, cache: Option<PathBuf>,
    dependency_files: bool, install_hint: String, ..
}

type OnePlan = LocalPlan<LocalCommand>;
implements! { OnePlan: Clone, Debug, Send, Sync }
fields! { OnePlan; run: Result<LocalCommand, Skipped>, trust_note: Option<String>, .. }

implements! { Missing: Clone, Eq, Send, Sync, std::error::Error }
fields! { Missing; id: String, command: String, install_hint: String, .. }

implements! { NoServer: Clone, Eq, Send, Sync, std::error::Error }
variants! { NoServer;
    Unsupported(String), Missing(Missing), UnknownId(String), Untrusted(String),
    CannotCheck(String), ..
}

implements! { Project: Clone, Debug, Send, Sync }
fields! { Project; workspace: PathBuf, cwd: PathBuf, config: Vec<ConfigFile>, .. }
functions! { Project;
    fn grant(it: &Project, folders: &Folders) -> Result<(), Error>;
    fn revoke(it: &Project, folders: &Folders) -> Result<bool, Error>;
}

implements! { Readiness: Copy, Debug, Default, DeserializeOwned, Eq, Hash, Send, Serialize, Sync }
variants! { Readiness; Auto, Immediate, FirstDiagnostics, Progress, Quiescent, Synced, .. }

implements! { Recipe: Clone, Debug, Send, Sync }
fields! { Recipe;
    installer: Installer, available: bool, needs: Option<String>, folder: PathBuf,
    steps: Vec<InstallStep>, environment: Environment, ..
}
functions! { Recipe;
    fn unfinished_mark(server_folder: &Path) -> PathBuf;
}

implements! { RecordedTrust: Copy, Debug, Default, Send, Sync, TrustDecision }
const _: RecordedTrust = RecordedTrust;

implements! { Selection: Clone, Debug, Send, Sync }
fields! { Selection;
    primary: Result<Launch, NoServer>, linters: Vec<Launch>, missing_linters: Vec<Missing>,
    trust_note: Option<String>, ..
}

implements! { ServerStatus: Clone, Debug, Eq, Send, Serialize, Sync }
fields! { ServerStatus;
    id: String, languages: Vec<String>, files: Vec<String>, installed: bool, needs_trust: bool,
    linter: bool, standalone: bool, installable: bool, install_hint: String, command: String,
    layer: Layer, ..
}

implements! { Skipped: Clone, Eq, Send, Sync, std::error::Error }
variants! { Skipped;
    Unsupported(String), NoProject { id: String, marker: String },
    Missing { id: String, install_hint: String }, ..
}

implements! { StandardFiles: ConfigSource, Copy, Debug, Default, Send, Sync }
const _: StandardFiles = StandardFiles;

functions! { warden_catalog;
    fn resolved(path: &Path) -> PathBuf;
    fn workspace_of(cwd: impl AsRef<Path>) -> PathBuf;
}
