//! Whether a workspace may choose what is executed, and the record of that decision.
//!
//! The record is `trust/<SHA-256 of the workspace's path>.json` in the state folder, and holds
//! `{version: 1, workspace, config: {path: hash}}`. Programs are not pinned.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::project_places;
use crate::disk::{read_bytes, sha256};
use crate::{ConfigFile, Error, Folders};

const VERSION: u32 = 1;

/// What a trust decision is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Project {
    /// The workspace, with symlinks resolved.
    pub workspace: PathBuf,
    /// The working directory, in or at the workspace.
    pub cwd: PathBuf,
    /// The project's config files, as they were just read.
    pub config: Vec<ConfigFile>,
}

/// Decides whether a project's config and programs are used. A `bool` is a fixed decision.
pub trait TrustDecision: Send + Sync {
    /// It is asked on every load, and must not prompt.
    fn is_trusted(&self, project: &Project, folders: &Folders) -> bool;
}

impl TrustDecision for bool {
    fn is_trusted(&self, _: &Project, _: &Folders) -> bool {
        *self
    }
}

/// Trusts what [`Project::grant`] recorded, for as long as the config stays the same.
#[derive(Clone, Copy, Debug, Default)]
pub struct RecordedTrust;

impl TrustDecision for RecordedTrust {
    fn is_trusted(&self, project: &Project, folders: &Folders) -> bool {
        project.record(folders).is_some_and(|record| project.pins(&record.config) == record.config)
    }
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// For people who look through the records. The file's name is what binds it.
    workspace: String,
    /// SHA-256 by path within the workspace.
    config: BTreeMap<String, String>,
}

impl Project {
    /// Records that the workspace is trusted with exactly this config.
    pub fn grant(&self, folders: &Folders) -> Result<(), Error> {
        let earlier = self.record(folders).map(|record| record.config).unwrap_or_default();
        let workspace = self.workspace.to_string_lossy().into_owned();
        let record = Record { version: VERSION, workspace, config: self.pins(&earlier) };
        let path = self.record_path(folders);
        write(&path, &record).map_err(Error::io(&path))
    }

    /// Removes the workspace's record, and says whether there was one.
    pub fn revoke(&self, folders: &Folders) -> Result<bool, Error> {
        let path = self.record_path(folders);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(Error::io(&path)),
        }
    }

    /// Today's hashes, beside the earlier ones of folders that this working directory does not read.
    fn pins(&self, earlier: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let name = |path: &Path| {
            let path = path.strip_prefix(&self.workspace).unwrap_or(path);
            path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
        };
        let mut pins = earlier.clone();
        for (path, _) in project_places(&self.cwd, &self.workspace) {
            pins.remove(&name(&path));
        }
        pins.extend(self.config.iter().map(|file| (name(&file.path), sha256(&file.bytes))));
        pins
    }

    /// A damaged record, or one of another version, grants nothing.
    fn record(&self, folders: &Folders) -> Option<Record> {
        let bytes = read_bytes(&self.record_path(folders)).ok()??;
        serde_json::from_slice(&bytes).ok().filter(|record: &Record| record.version == VERSION)
    }

    fn record_path(&self, folders: &Folders) -> PathBuf {
        let name = sha256(self.workspace.as_os_str().as_encoded_bytes());
        folders.state.join("trust").join(name).with_extension("json")
    }
}

fn write(path: &Path, record: &Record) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", serde_json::to_string_pretty(record)?)?;
    file.persist(path)?;
    Ok(())
}
