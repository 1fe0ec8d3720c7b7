//! Where our own files live, and which folder counts as the workspace.

use std::path::{Path, PathBuf};

use crate::{Environment, Error};

/// The user's folders for lsp-warden. None of them need exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Folders {
    /// Holds `config.toml`.
    pub config: PathBuf,
    /// Holds trust records, checkpoints and baselines.
    pub state: PathBuf,
    /// Holds installed servers.
    pub data: PathBuf,
    /// Holds sockets and locks.
    pub runtime: PathBuf,
}

impl Folders {
    /// One folder for everything.
    pub fn under(folder: impl Into<PathBuf>) -> Self {
        let all = folder.into();
        Self { config: all.clone(), state: all.clone(), data: all.clone(), runtime: all }
    }

    /// `LSP_WARDEN_HOME` where it is set; else the XDG folders, or on Windows those of `AppData`.
    pub fn from_environment(environment: &Environment) -> Result<Self, Error> {
        if let Some(home) = environment.get("LSP_WARDEN_HOME").map(Path::new) {
            return std::path::absolute(home).map(Self::under).map_err(Error::io(home));
        }
        let named = |variable| environment.get(variable).map(PathBuf::from);
        let named = |variable| named(variable).filter(|path| path.is_absolute());
        let folder = |unix, windows| {
            let (variable, usual): (_, &str) = if cfg!(windows) { windows } else { unix };
            let base = named(variable).or_else(|| Some(home_of(environment)?.join(usual)));
            base.map(|base| base.join("lsp-warden")).ok_or(Error::NoHome)
        };
        let local = ("LOCALAPPDATA", "AppData/Local");
        let state = folder(("XDG_STATE_HOME", ".local/state"), local)?;
        Ok(Self {
            config: folder(("XDG_CONFIG_HOME", ".config"), ("APPDATA", "AppData/Roaming"))?,
            data: folder(("XDG_DATA_HOME", ".local/share"), local)?,
            runtime: named("XDG_RUNTIME_DIR").map_or(state.clone(), |run| run.join("lsp-warden")),
            state,
        })
    }
}

pub(crate) fn home_of(environment: &Environment) -> Option<&Path> {
    environment.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(Path::new)
}

/// The top of the git repository or worktree that holds `cwd`, else `cwd`. Symlinks are resolved.
pub fn workspace_of(cwd: impl AsRef<Path>) -> PathBuf {
    let cwd = resolved(cwd.as_ref());
    checkout_of(&cwd).unwrap_or(&cwd).to_owned()
}

pub(crate) fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_checkout(folder))
}

/// In a worktree or a submodule, `.git` is a file.
pub(crate) fn is_checkout(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Resolves the symlinks in as much of a path as exists.
pub fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.to_owned(),
    })
}

/// The paths under a folder that exist and match a pattern. One `*` in a name stands for any text.
pub(crate) fn paths_matching(folder: &Path, pattern: &Path) -> Vec<PathBuf> {
    let mut found = vec![folder.to_owned()];
    for part in pattern {
        let Some((start, end)) = part.to_str().and_then(|part| part.split_once('*')) else {
            found.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        let entries = found.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let entries = entries.filter(|entry| fits(&entry.file_name().to_string_lossy()));
        found = entries.map(|entry| entry.path()).collect();
    }
    found.retain(|path| path.exists());
    found
}
