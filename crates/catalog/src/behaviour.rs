//! What differs between servers, as the catalog's data names it.

use serde::Deserialize;
use serde_json::Value;

use crate::Language;

/// What differs between servers, as data. The defaults suit a server that nothing is known about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Behaviour {
    /// What it does its own way.
    pub habits: Habits,
    /// How to know that it has indexed the project.
    pub readiness: Readiness,
    /// How to know that it has finished judging a text.
    pub finality: Finality,
    /// How to find the files that an edit may have broken.
    pub dependents: Dependents,
    /// How it learns of files that changed on disk.
    pub disk_changes: DiskChanges,
    /// How it learns that a project file changed.
    pub project_changes: ProjectChanges,
    /// What it takes for the end of a line.
    pub line_ends: LineEnds,
    /// Whether a text that it is sent may not reach the files that import that one.
    pub imports_from_disk: bool,
    /// The first release that offers what its [`Finality`] needs. Where this is set, an older one
    /// gives an error that names it, rather than a weaker answer.
    pub oldest_version: Option<String>,
    /// How long it must stay quiet for [`Finality::Settle`], in milliseconds.
    pub settle_ms: u64,
    /// Part of the title or token of the progress that [`Finality::ProgressEnd`] waits for.
    pub progress_title: Option<String>,
    /// Part of a log message without which it is not ready, whatever its [`Readiness`] says.
    pub ready_message: Option<String>,
    /// Part of the diagnostic by which it says that a file is outside the build, and so unjudged.
    pub stray_message: Option<String>,
    /// The errors that count as warnings.
    pub false_errors: Vec<crate::FalseErrors>,
    /// The codes of errors after which it may report no others in that file.
    pub blinding_codes: Vec<String>,
    /// The codes of errors that say that an import leads nowhere.
    pub unresolved_import_codes: Vec<String>,
    /// Merged into the client capabilities, or `null`. `false` takes a capability out.
    pub client_capabilities: Value,
}

impl Behaviour {
    /// The habits that its strategies need, or else those that it names.
    pub fn habits(&self) -> Habits {
        Habits::needed_by(self).unwrap_or(self.habits)
    }
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            habits: Habits::default(),
            readiness: Readiness::default(),
            finality: Finality::default(),
            dependents: Dependents::default(),
            disk_changes: DiskChanges::default(),
            project_changes: ProjectChanges::default(),
            line_ends: LineEnds::default(),
            imports_from_disk: false,
            oldest_version: None,
            settle_ms: 800,
            progress_title: None,
            ready_message: None,
            stray_message: None,
            false_errors: Vec::new(),
            blinding_codes: Vec::new(),
            unresolved_import_codes: Vec::new(),
            client_capabilities: Value::Null,
        }
    }
}

/// How to know that a server has indexed the project, so that "no references" means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Readiness {
    /// No progress is under way.
    #[default]
    Auto,
    /// It holds each request back until it can answer in full.
    Immediate,
    /// It has given its first diagnostics for a document.
    FirstDiagnostics,
    /// The progress that it begins after starting has ended.
    Progress,
    /// Its `experimental/serverStatus` says `quiescent`.
    Quiescent,
    /// Its progress has ended, and clangd's `sync` request has returned.
    Synced,
    /// It has listed the project's files, and logged its `ready_message`. Until then it is asked
    /// nothing at all.
    Listed,
}

/// How to know that a server has finished judging exactly the text that it was sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finality {
    /// A pull where it offers one; else a push with our version; else a push, then quiet.
    #[default]
    Auto,
    /// The answer to `textDocument/diagnostic`.
    Pull,
    /// A push that carries our version.
    VersionedPush,
    /// A push that carries our version, confirmed by clangd's `sync` request.
    SyncedPush,
    /// The last push, once a pull has been answered with `unchanged`.
    PromptedPush,
    /// The end of the progress that a save begins.
    ProgressEnd,
    /// The answers to tsserver's own synchronous diagnostics requests.
    TsserverRequest,
    /// A pull, and the end of the compiler run that rust-analyzer makes.
    Flycheck,
    /// A push, then quiet for the settle window.
    Settle,
    /// An answer about the document, then quiet for the settle window. It pushes only a list
    /// that has changed, so the last one stands.
    ChangedPush,
}

impl Finality {
    /// Whether the server judges the files on disk, so that it cannot be asked about other text.
    pub fn reads_disk(self) -> bool {
        self == Self::Flycheck
    }
}

/// How to find the files that an edit may have broken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[serde(expecting = "expected `mentions`, `none`, `workspace`, or a language such as `python`")]
pub enum Dependents {
    /// The files that mention a changed name, or the changed file. One round, in any language.
    #[default]
    Mentions,
    /// None: files of this kind stand alone.
    None,
    /// The server judges its whole root itself. Other roots are reached as with `Mentions`.
    Workspace,
    /// Those that names lead to, through the declarations of this language.
    #[serde(untagged)]
    Names(Language),
}

impl Dependents {
    /// The language whose declarations are followed.
    pub fn language(self) -> Option<Language> {
        if let Self::Names(language) = self { Some(language) } else { None }
    }
}

/// The module of the server manager that makes up for what a server does its own way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Habits {
    /// It follows the protocol.
    #[default]
    None,
    /// clangd's.
    Clangd,
    /// gopls's.
    Gopls,
    /// Those that Python's servers share.
    Python,
    /// rust-analyzer's.
    RustAnalyzer,
    /// svelteserver's.
    Svelte,
    /// Those of typescript-language-server and the tsserver behind it.
    Tsserver,
    /// Those that TypeScript's other servers share.
    Typescript,
}

impl Habits {
    /// Some strategies speak one server's own extension of the protocol, and so bring its habits.
    fn needed_by(behaviour: &Behaviour) -> Option<Self> {
        match (behaviour.finality, behaviour.readiness, behaviour.disk_changes) {
            (Finality::Flycheck, ..) => Some(Self::RustAnalyzer),
            (Finality::TsserverRequest, ..) => Some(Self::Tsserver),
            (Finality::SyncedPush, ..) | (_, Readiness::Synced, _) => Some(Self::Clangd),
            (.., DiskChanges::Svelte) => Some(Self::Svelte),
            _ => None,
        }
    }
}

/// How a server learns of files that changed on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DiskChanges {
    /// From the watched-file events that it registered for, and by one new file in each folder.
    Notify,
    /// Changed files are opened too, since it acts on those events late or never.
    #[default]
    Open,
    /// As [`Open`](Self::Open), but the files in [`also_reads`](crate::Launch::also_reads) are sent with
    /// svelteserver's own notification.
    Svelte,
    /// As [`Open`](Self::Open), with events for the folders that come and go too.
    Folders,
}

/// How a server learns that a project file changed, or a file that one extends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProjectChanges {
    /// From watched-file events. A server that takes none is restarted.
    #[default]
    Notify,
    /// It is restarted, as it is when a source outside its root comes or goes.
    Restart,
}

/// What a server takes for the end of a line when it counts positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LineEnds {
    /// LF, CRLF and a lone CR, as the protocol says.
    #[default]
    Protocol,
    /// LF and CRLF. A lone CR is a character like any other.
    LineFeed,
    /// Those of the protocol, and U+2028 and U+2029 too.
    Unicode,
    /// A lone CR in some answers, and not in others. Such a server is sent an LF in its place.
    Mixed,
}
