//! The configuration as it stands for one working directory, and the commands that follow from it.

mod engine;
mod install;
mod launches;
mod loader;
mod local;
mod plugins;
mod programs;
mod project_checker;
mod roots;
mod selection;
mod status;
mod test_suite;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use self::install::{InstallStep, Recipe};
pub use self::loader::Loader;
pub use self::local::{LocalPlan, Skipped};
pub use self::project_checker::{CheckerRole, NotRun, ProjectChecker, Runs};
pub use self::selection::{Missing, NoServer, Selection, kind_of};
pub use self::status::ServerStatus;
pub use self::test_suite::{TestCommand, TestRun, TestSuite};
use crate::config::Config;
use crate::disk::resolved;
use crate::site::Site;
use crate::{Dependents, Environment, Error, Folders, Project};

/// The servers, checkers and formatters for one working directory, at one moment.
///
/// Paths given to it are absolute, or relative to that directory.
#[derive(Clone, Debug)]
pub struct Catalog {
    project: Project,
    site: Site,
    config: Arc<Config>,
    if_trusted: Option<IfTrusted>,
    unfinished_installs: bool,
    /// The extensions that only a host's own judges take.
    further_code: Vec<String>,
}

/// What trust would bring to a project that lacks it.
#[derive(Clone, Debug)]
struct IfTrusted {
    site: Site,
    config: Result<Arc<Config>, Arc<Error>>,
}

/// A catalog as it is, or as it would be with trust. Comparing the two shows what trust would change.
#[derive(Clone, Copy)]
struct View<'a> {
    catalog: &'a Catalog,
    config: &'a Config,
    site: &'a Site,
}

impl Catalog {
    /// Loads once, with the usual files and trust records. See [`Loader`] for repeated loads.
    pub fn load(
        cwd: impl AsRef<Path>,
        environment: &Environment,
        folders: &Folders,
    ) -> Result<Self, Error> {
        Loader::default().load(cwd, environment, folders)
    }

    /// The working directory, with symlinks resolved.
    pub fn cwd(&self) -> &Path {
        &self.project.cwd
    }

    /// The git top level, else the working directory.
    pub fn workspace(&self) -> &Path {
        &self.project.workspace
    }

    /// The environment that it was loaded with.
    pub fn environment(&self) -> &Environment {
        &self.site.environment
    }

    /// The folders that it was loaded with.
    pub fn folders(&self) -> &Folders {
        &self.site.folders
    }

    /// The project and its config files, on which trust is granted and revoked.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Whether the project's config and programs are used.
    pub fn is_trusted(&self) -> bool {
        self.if_trusted.is_none()
    }

    /// The fault in a project config that is ignored for now, and would fail loads once trusted.
    pub fn untrusted_config_error(&self) -> Option<&Error> {
        self.if_trusted.as_ref()?.config.as_ref().err().map(Arc::as_ref)
    }

    /// How long a server that nobody uses stays alive.
    pub fn idle_timeout(&self) -> Duration {
        Duration::from_millis(self.config.idle_timeout_ms)
    }

    /// Whether the automatic checks report new warnings too.
    pub fn warnings_after_edit(&self) -> bool {
        self.config.warnings_after_edit
    }

    /// Whether an agent that stops while its errors stand is sent back to them.
    pub fn holds_end_of_turn(&self) -> bool {
        self.config.hold_end_of_turn.unwrap_or(true)
    }

    /// Whether the tests that a session's changes reach are part of the end of a turn. They are the
    /// project's code, so that takes trust whoever sets it.
    pub fn tests_at_end_of_turn(&self) -> bool {
        self.config.tests_at_end_of_turn && self.is_trusted()
    }

    /// Whether the last word is begun when edits pause.
    pub fn judges_ahead(&self) -> bool {
        self.config.judge_ahead.unwrap_or(true)
    }

    /// Whether files of this name are code that others can build on, as prose and data are not.
    pub fn is_code(&self, path: &Path) -> bool {
        self.is_further_code(path)
            || self.config.servers.iter().any(|server| {
                server.entry.dependents != Some(Dependents::None)
                    && server.languages.id_of(path).is_some()
            })
    }

    /// Counts files with these extensions as code, where no server or checker takes them.
    #[must_use]
    pub fn with_further_code<'a>(mut self, extensions: impl Iterator<Item = &'a String>) -> Self {
        let unknown = extensions.filter(|it| !self.is_source(format!("any.{it}")));
        self.further_code = unknown.cloned().collect();
        self
    }

    /// Whether a file is of a kind that [`with_further_code`](Self::with_further_code) has added.
    pub fn is_further_code(&self, path: &Path) -> bool {
        !self.further_code.is_empty() && project_checker::has_any(&self.further_code, path)
    }

    /// Whether an error with this code says that an import leads nowhere.
    pub fn is_unresolved_import(&self, code: &str) -> bool {
        let codes =
            Config::built_in().servers.iter().flat_map(|it| &it.entry.unresolved_import_codes);
        codes.flatten().any(|known| known == code)
    }

    /// How many servers may live at once for this workspace. At least 1.
    pub fn max_servers(&self) -> usize {
        self.config.project_max_servers.unwrap_or(self.config.max_servers)
    }

    /// How many may live at once for all workspaces together. No project's config changes this.
    pub fn max_servers_in_all(&self) -> usize {
        self.config.max_servers
    }

    /// How much the servers and checkers of all workspaces may have together, where the user says.
    pub fn max_memory_mb(&self) -> Option<u64> {
        self.config.max_memory_mb
    }

    /// Whether some server or checker takes files of this name. It does not touch the disk.
    pub fn is_source(&self, path: impl AsRef<Path>) -> bool {
        let Some(name) = path.as_ref().file_name().and_then(|name| name.to_str()) else {
            return false;
        };
        let known = |extension: &str| {
            self.config.extensions.contains(extension) || local::has_checker(extension)
        };
        self.config.file_names.contains(name)
            || self.is_further_code(path.as_ref())
            || name.match_indices('.').map(|(dot, _)| &name[dot + 1..]).any(|extension| {
                known(extension)
                    || extension.bytes().any(|byte| byte.is_ascii_uppercase())
                        && known(&extension.to_ascii_lowercase())
            })
    }

    /// The protocol's language id for a file, as its preferred server has it, or `plaintext`.
    pub fn language_id(&self, path: impl AsRef<Path>) -> &str {
        let mut primaries = self.config.servers.iter().filter(|server| !server.is_linter());
        primaries.find_map(|server| server.languages.id_of(path.as_ref())).unwrap_or("plaintext")
    }

    /// Whether files of this name configure a project for some server, as `go.mod` does.
    pub fn is_project_file(&self, path: impl AsRef<Path>) -> bool {
        self.folder_configured_by(path.as_ref()).is_some()
    }

    /// The folder that a project file is for. That of `.cargo/config.toml` is the one above its own.
    pub fn folder_configured_by<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let names = self.config.project_files.get(path.file_name()?)?;
        let fitting = names.iter().filter(|name| path.ends_with(name));
        path.ancestors().nth(fitting.map(|name| name.components().count()).max()?)
    }

    fn view(&self) -> View<'_> {
        View { catalog: self, config: &self.config, site: &self.site }
    }

    /// `None` where the project is trusted already.
    fn view_if_trusted(&self) -> Option<View<'_>> {
        let IfTrusted { site, config } = self.if_trusted.as_ref()?;
        Some(View { catalog: self, config: config.as_ref().unwrap_or(&self.config), site })
    }

    fn trust_note(&self) -> String {
        let ignored = if self.project.config.is_empty() {
            "own tools (node_modules, .venv) were"
        } else {
            "config and own tools were"
        };
        format!("This project's {ignored} ignored. If you trust it, run `lsp-warden trust`.")
    }

    /// The folder that a file is in, with symlinks resolved.
    fn folder_of(&self, file: &Path) -> PathBuf {
        let file = self.cwd().join(file);
        resolved(file.parent().unwrap_or(&file))
    }
}
