//! What `setup` remembers: which files it made, where it has asked its question, and the text of the
//! few files that `--remove` could not otherwise restore to the byte, such as one on a single line.
//!
//! In the state folder's `setup`, `HASH.json` is `{version: 1, original}`, and `HASH.made` is
//! `{version: 1, folders}`. `HASH.asked` marks a project that was asked.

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

/// Of a file that `setup` made.
#[derive(Serialize, Deserialize)]
struct Made {
    version: u32,
    /// How many of the folders above it were made with it.
    folders: usize,
}

pub(super) struct Records(PathBuf);

impl Records {
    pub(super) fn under(folders: &Folders) -> Self {
        Self(folders.state.join("setup"))
    }

    /// A copy is filed under the text that `setup` left, so it applies only until somebody edits that.
    pub(super) fn keep(&self, file: &Path, text: &str, original: &str) -> anyhow::Result<()> {
        self.write(&self.path(file, text), &Record { version: VERSION, original: original.into() })
    }

    pub(super) fn find(&self, file: &Path, text: &str) -> Option<String> {
        let record: Record = serde_json::from_slice(&fs::read(self.path(file, text)).ok()?).ok()?;
        (record.version == VERSION).then_some(record.original)
    }

    pub(super) fn forget(&self, file: &Path, text: &str) {
        let _ = fs::remove_file(self.path(file, text));
    }

    /// Notes that `setup` makes a file with so many folders, or with `None` that it is not ours.
    pub(super) fn note_made(&self, file: &Path, folders: Option<usize>) -> anyhow::Result<()> {
        let path = self.path(file, "").with_extension("made");
        let Some(folders) = folders else {
            let _ = fs::remove_file(path);
            return Ok(());
        };
        self.write(&path, &Made { version: VERSION, folders })
    }

    /// How many folders were made with a file, if `setup` made it.
    pub(super) fn made(&self, file: &Path) -> Option<usize> {
        let stored = fs::read(self.path(file, "").with_extension("made")).ok()?;
        let made: Made = serde_json::from_slice(&stored).ok()?;
        (made.version == VERSION).then_some(made.folders)
    }

    /// Where this fails, the question merely comes again.
    pub(super) fn note_asked(&self, project: &Path) {
        let _ = self.write(&self.path(project, "").with_extension("asked"), &VERSION);
    }

    pub(super) fn was_asked(&self, project: &Path) -> bool {
        self.path(project, "").with_extension("asked").exists()
    }

    fn write(&self, path: &Path, record: &impl Serialize) -> anyhow::Result<()> {
        let write = || -> anyhow::Result<()> {
            fs::create_dir_all(&self.0)?;
            // A temporary file is private to its user, and config files can hold tokens.
            let copy = tempfile::NamedTempFile::new_in(&self.0)?;
            serde_json::to_writer(&copy, record)?;
            Ok(copy.persist(path).map(drop)?)
        };
        write()
            .with_context(|| format!("nothing was changed; cannot write in {}", self.0.display()))
    }

    fn path(&self, file: &Path, text: &str) -> PathBuf {
        let key = Sha256::digest([file.as_os_str().as_encoded_bytes(), text.as_bytes()].join(&0));
        self.0.join(key.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + ".json")
    }
}
