//! Where our own files live, and which folder counts as the workspace.

use std::path::{Path, PathBuf};

use crate::disk::{checkout_of, resolved, sha256};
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
            let base = named(variable).or_else(|| Some(environment.home()?.join(usual)));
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

    /// The folder in which a tool keeps what it builds for one project.
    pub(crate) fn build_folder(&self, id: &str, project: &Path) -> PathBuf {
        let project = sha256(project.as_os_str().as_encoded_bytes());
        self.state.join("builds").join(format!("{id}-{}", &project[..16]))
    }

    /// The folder for the settings or scripts that we write for a tool, by what they follow from.
    pub(crate) fn generated(&self, source: &[u8]) -> PathBuf {
        self.state.join("server-config").join(&sha256(source)[..16])
    }
}

/// The top of the git repository or worktree that holds `cwd`, else `cwd`. Symlinks are resolved.
pub fn workspace_of(cwd: impl AsRef<Path>) -> PathBuf {
    let cwd = resolved(cwd.as_ref());
    checkout_of(&cwd).unwrap_or(&cwd).to_owned()
}
