//! Which config files there are, and reading them.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::folders::{home_of, resolved};
use crate::{Environment, Error, Folders};

const MAX_BYTES: u64 = 1 << 20;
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
        let lemon = home_of(environment).map(|home| (home.join(LEMON), Format::Lemon));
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
    let folders: Vec<_> = crate::roots::up_to(cwd, workspace).collect();
    folders.into_iter().rev().flat_map(move |at| names.map(|(name, kind)| (at.join(name), kind)))
}

/// Only regular files are read: a cloned repository can link a name to a device that never ends.
pub(crate) fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match path.metadata() {
        Ok(file) if !file.is_file() => Ok(None),
        Ok(file) if file.len() > MAX_BYTES => Err(io::Error::other("it is over the limit of 1 MB")),
        Ok(_) => std::fs::read(path).map(Some),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// The text of another tool's settings, as TOML or as JSON with comments by the file's name. `None`
/// is for one that is not valid.
pub fn parse_settings(path: &Path, text: &str) -> Option<serde_json::Value> {
    match path.extension().is_some_and(|it| it == "toml") {
        true => toml::from_str(text).ok(),
        false => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok(),
    }
}

/// Another tool's manifest, where it can be read. Its faults are that tool's to report.
pub(crate) fn read_text(path: &Path) -> Option<String> {
    let bytes = read_bytes(path).ok()??;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
