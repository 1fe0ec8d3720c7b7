//! Which config files there are, and reading them.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::disk::{read_bytes, resolved, up_to};
use crate::{Environment, Error, Folders};

const LEMON: &str = ".lemon/config.toml";

/// Where a setting came from. Later layers win.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layer {
    /// The catalog itself.
    BuiltIn,
    /// The user's own files.
    User,
    /// Files in the workspace. They count only once it is trusted.
    Project,
    /// The program that embeds this crate.
    Host,
    /// An override variable.
    Environment,
}

impl std::fmt::Display for Layer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::BuiltIn => "built in",
            Self::User => "user config",
            Self::Project => "project config",
            Self::Host => "host config",
            Self::Environment => "environment",
        })
    }
}

/// How a config file is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// TOML with `[servers.<id>]`.
    Warden,
    /// TOML of which only `[runtime.tools.lsp]` is read.
    Lemon,
    /// `.lsp.json`: a map from server names to entries.
    LspJson,
}

/// The bytes of one config file, which need not be on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConfigFile {
    /// The name that errors give it.
    pub path: PathBuf,
    /// The layer that it belongs to.
    pub layer: Layer,
    /// How it is spelled.
    pub format: Format,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl ConfigFile {
    /// A config file from memory.
    pub fn new(
        path: impl Into<PathBuf>,
        layer: Layer,
        format: Format,
        bytes: impl Into<Vec<u8>>,
    ) -> Self {
        Self { path: path.into(), layer, format, bytes: bytes.into() }
    }
}

/// Supplies the configuration. To add to the usual files, call [`StandardFiles`] and append.
pub trait ConfigSource: Send + Sync {
    /// The files for a working directory, the weakest first. It is asked on every load.
    fn files(
        &self,
        cwd: &Path,
        workspace: &Path,
        environment: &Environment,
        folders: &Folders,
    ) -> Result<Vec<ConfigFile>, Error>;
}

/// The user's files, then the project's from the workspace down to the working directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct StandardFiles;

impl ConfigSource for StandardFiles {
    fn files(
        &self,
        cwd: &Path,
        workspace: &Path,
        environment: &Environment,
        folders: &Folders,
    ) -> Result<Vec<ConfigFile>, Error> {
        let lemon = environment.home().map(|home| (home.join(LEMON), Format::Lemon));
        let user = lemon.into_iter().chain([(folders.config.join("config.toml"), Format::Warden)]);
        let project = project_places(cwd, workspace).map(|place| (Layer::Project, place));
        let mut files: Vec<ConfigFile> = Vec::new();
        for (layer, (path, format)) in user.map(|place| (Layer::User, place)).chain(project) {
            let Some(bytes) = read_bytes(&path).map_err(Error::io(&path))? else { continue };
            // In the home folder, the user's own file sits where a project's would.
            let is_users = |file: &ConfigFile| {
                file.layer == Layer::User
                    && file.bytes == bytes
                    && resolved(&file.path) == resolved(&path)
            };
            if !files.iter().any(is_users) {
                files.push(ConfigFile { path, layer, format, bytes });
            }
        }
        Ok(files)
    }
}

/// Every place where a project's config can be, the weakest first.
pub(crate) fn project_places<'a>(
    cwd: &'a Path,
    workspace: &'a Path,
) -> impl Iterator<Item = (PathBuf, Format)> + 'a {
    let names = [
        (".lsp.json", Format::LspJson),
        (LEMON, Format::Lemon),
        ("lsp-warden.toml", Format::Warden),
    ];
    let folders: Vec<_> = up_to(cwd, workspace).collect();
    folders.into_iter().rev().flat_map(move |at| names.map(|(name, kind)| (at.join(name), kind)))
}
