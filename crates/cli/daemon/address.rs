//! Where a daemon listens: one place for each set of folders and each build of the binary.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use sha2::{Digest, Sha256};
use warden_catalog::{Environment, Folders};

use super::system;

#[derive(Clone)]
pub(crate) struct Address {
    /// Private to the user.
    folder: PathBuf,
    /// Shared by the daemons of every build that uses the same folders.
    family: String,
    build: String,
    pub(super) binary: PathBuf,
    pub(super) folders: Folders,
}

impl Address {
    pub(super) fn find() -> anyhow::Result<Self> {
        let folders = Folders::from_environment(&Environment::from_process())?;
        let binary = std::env::current_exe().context("cannot find this program")?;
        let build = build_of(&binary).context("cannot find this program")?;
        let family = stable_name(&[&folders.config, &folders.state, &folders.data]);
        let folder = system::socket_folder(folders.runtime.join("daemon"))?;
        Ok(Self { folder, family, build, binary, folders })
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.folder.join(format!("{}-{}.sock", self.family, self.build))
    }

    /// The sockets of the whole family, those of daemons that are gone included.
    pub(super) fn sockets(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ours = entries.filter(|it| it.file_name().to_string_lossy().starts_with(&self.family));
        // A daemon removes its socket as it leaves, but not its lock: a successor may wait on that.
        let locks =
            ours.map(|it| it.path()).filter(|it| it.extension().is_some_and(|e| e == "lock"));
        locks.map(|lock| lock.with_extension("sock")).collect()
    }

    /// Locked by a client while it starts a daemon of this family.
    pub(super) fn start_lock(&self) -> io::Result<File> {
        lock_file(&self.folder.join(format!("{}.start", self.family)))
    }

    /// Whether the binary was replaced or removed since this process found it.
    pub(super) fn is_outdated(&self) -> bool {
        !build_of(&self.binary).is_ok_and(|build| build == self.build)
    }
}

pub(super) fn lock_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

fn build_of(binary: &Path) -> io::Result<String> {
    let data = fs::metadata(binary)?;
    let mut hasher = DefaultHasher::new();
    (binary, data.len(), data.modified()?, data.created().ok()).hash(&mut hasher);
    Ok(format!("{:08x}", hasher.finish() as u32))
}

/// The same in every build, unlike the standard library's hash.
fn stable_name(paths: &[&PathBuf]) -> String {
    let digest = paths.iter().fold(Sha256::new(), |digest, path| {
        digest.chain_update(path.as_os_str().as_encoded_bytes()).chain_update([0])
    });
    digest.finalize().iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}
