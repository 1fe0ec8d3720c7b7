//! Copies of the few config files that `--remove` could not otherwise restore to the byte: one
//! written on a single line, say, or one whose list of hooks was there but empty.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use warden_catalog::Folders;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    original: String,
}

/// A copy is filed under the text that `setup` left, so it applies only until somebody edits that.
pub(super) struct Originals(PathBuf);

impl Originals {
    pub(super) fn under(folders: &Folders) -> Self {
        Self(folders.state.join("setup"))
    }

    pub(super) fn keep(&self, file: &Path, text: &str, original: &str) -> anyhow::Result<()> {
        let write = || -> anyhow::Result<()> {
            fs::create_dir_all(&self.0)?;
            // A temporary file is private to its user, and config files can hold tokens.
            let copy = tempfile::NamedTempFile::new_in(&self.0)?;
            serde_json::to_writer(&copy, &Record { version: VERSION, original: original.into() })?;
            Ok(copy.persist(self.path(file, text)).map(drop)?)
        };
        write()
            .with_context(|| format!("nothing was changed; cannot write in {}", self.0.display()))
    }

    pub(super) fn find(&self, file: &Path, text: &str) -> Option<String> {
        let record: Record = serde_json::from_slice(&fs::read(self.path(file, text)).ok()?).ok()?;
        (record.version == VERSION).then_some(record.original)
    }

    pub(super) fn forget(&self, file: &Path, text: &str) {
        let _ = fs::remove_file(self.path(file, text));
    }

    fn path(&self, file: &Path, text: &str) -> PathBuf {
        let key = Sha256::digest([file.as_os_str().as_encoded_bytes(), text.as_bytes()].join(&0));
        self.0.join(key.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ".json")
    }
}
