//! What a batch replaced, and the one file that it is packed into.
//!
//! The journal has the same format. Version 1 is three lines, then raw bytes:
//!
//! 1. `warden-checkpoint 1`
//! 2. A JSON object: `id`, `created_micros`, `description`, `session`, `group`, `files` (a count)
//!    and `rewinds` (the ids that this write undid).
//! 3. A JSON list of `{path, before, after}`, each folder ahead of its contents. A path is relative
//!    to the workspace. It is a string, or a list of bytes where it is not UTF-8.
//! 4. The contents of each `before` that is a file, in the list's order, with no separators.
//!
//! A `before` or `after` has a `kind`: `missing`; `file`, with `size`, `sha256` and `access`;
//! `link`, with `target`; or `folder`, with `access`. That is `{mode, uid, gid}`, or `null` for the
//! defaults of a new file. Extended attributes are in its `attributes`, a list of `[name, value]`
//! with each as a list of bytes.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::entry::{Change, Entry, Snapshot, stored_path};

const MAGIC: &str = "warden-checkpoint ";
const VERSION: &str = "1";
const MAX_LINE_BYTES: u64 = 1 << 30;

/// Who made a write, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Label {
    /// What the write does, for people.
    pub description: String,
    /// The session that made it.
    pub session: Option<String>,
    /// Shared by the batches of one tool call.
    pub group: Option<String>,
}

impl Label {
    /// A label with no session and no group.
    pub fn new(description: impl Into<String>) -> Self {
        Self { description: description.into(), ..Self::default() }
    }

    /// Names the session.
    #[must_use]
    pub fn session(self, id: impl Into<String>) -> Self {
        Self { session: Some(id.into()), ..self }
    }

    /// Names the group, which must be unique within the session.
    #[must_use]
    pub fn group(self, id: impl Into<String>) -> Self {
        Self { group: Some(id.into()), ..self }
    }
}

/// A checkpoint without its contents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckpointInfo {
    /// Unique, and made of ASCII letters, digits and `-`.
    pub id: String,
    /// When it was made, in microseconds since the Unix epoch.
    pub created_micros: u64,
    /// Who made it, and why.
    #[serde(flatten)]
    pub label: Label,
    /// How many files and links the write changed.
    pub files: usize,
    /// Where the write was a rewind, the checkpoints that it undid.
    pub rewinds: Vec<String>,
}

impl CheckpointInfo {
    /// When it was made.
    pub fn created(&self) -> SystemTime {
        UNIX_EPOCH.checked_add(Duration::from_micros(self.created_micros)).unwrap_or(UNIX_EPOCH)
    }

    /// Reads only the head of what [`Checkpoint::write_to`] wrote.
    pub(crate) fn read_from(reader: &mut dyn BufRead) -> io::Result<Self> {
        let mut first = String::new();
        reader.take(64).read_line(&mut first)?;
        match first.trim_end().strip_prefix(MAGIC) {
            Some(VERSION) => json_line(reader),
            Some(other) => Err(invalid(format!("its format {other} needs a newer lsp-warden"))),
            None => Err(invalid("it is not a checkpoint".into())),
        }
    }

    pub(crate) fn order(&self) -> (u64, &str) {
        (self.created_micros, &self.id)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(with = "stored_path")]
    pub(crate) path: PathBuf,
    pub(crate) before: Entry,
    pub(crate) after: Entry,
    /// The old contents, stored after the JSON.
    #[serde(skip)]
    bytes: Arc<[u8]>,
}

impl Record {
    pub(crate) fn old(&self) -> Snapshot {
        Snapshot { entry: self.before.clone(), bytes: self.bytes.clone() }
    }
}

/// All that is needed to undo one batch. Clones share their contents.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    info: CheckpointInfo,
    pub(crate) records: Arc<[Record]>,
}

impl Checkpoint {
    pub(crate) fn new(changes: &[Change], label: &Label, rewinds: Vec<String>) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let created_micros = now.as_micros() as u64;
        let id = format!("cp-{created_micros:013x}{:03x}", RandomState::new().hash_one(now) >> 52);
        let files = changes.iter().filter(|change| change.is_file()).count();
        let record = |change: &Change| Record {
            path: change.path.clone(),
            before: change.before.entry.clone(),
            after: change.after.entry.clone(),
            bytes: change.before.bytes.clone(),
        };
        let info = CheckpointInfo { id, created_micros, label: label.clone(), files, rewinds };
        Self { info, records: changes.iter().map(record).collect() }
    }

    /// Its id, time and label.
    pub fn info(&self) -> &CheckpointInfo {
        &self.info
    }

    /// Each path that the batch changes, relative to the workspace, with its old bytes where it
    /// was a file.
    pub fn originals(&self) -> impl Iterator<Item = (&Path, Option<&[u8]>)> {
        self.records.iter().map(|record| {
            (record.path.as_path(), record.before.is_file().then_some(&*record.bytes))
        })
    }

    /// Writes it in the current format.
    pub fn write_to(&self, writer: &mut dyn Write) -> io::Result<()> {
        writeln!(writer, "{MAGIC}{VERSION}")?;
        writeln!(writer, "{}", serde_json::to_string(&self.info)?)?;
        writeln!(writer, "{}", serde_json::to_string(&*self.records)?)?;
        self.records.iter().try_for_each(|record| writer.write_all(&record.bytes))
    }

    /// Reads what [`write_to`](Self::write_to) wrote, and checks every file against its hash.
    pub fn read_from(reader: &mut dyn BufRead) -> io::Result<Self> {
        let info = CheckpointInfo::read_from(reader)?;
        let mut records: Vec<Record> = json_line(reader)?;
        if !is_id(&info.id) {
            return Err(invalid("its id is damaged".into()));
        }
        for record in &mut records {
            let mut intact = record.path.file_name().is_some()
                && record.path.components().all(|part| matches!(part, Component::Normal(_)));
            if let Entry::File { size, .. } = record.before {
                let mut bytes = Vec::new();
                reader.take(size).read_to_end(&mut bytes)?;
                let found = Snapshot::file(bytes, None);
                intact &= found.entry.same_content(&record.before);
                record.bytes = found.bytes;
            }
            if !intact {
                return Err(invalid(format!("its copy of {} is damaged", record.path.display())));
            }
        }
        Ok(Self { info, records: records.into() })
    }
}

/// Ids become parts of file names.
pub(crate) fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
}

fn json_line<T: serde::de::DeserializeOwned>(reader: &mut dyn BufRead) -> io::Result<T> {
    let mut line = String::new();
    reader.take(MAX_LINE_BYTES).read_line(&mut line)?;
    serde_json::from_str(&line).map_err(|error| invalid(format!("it is damaged ({error})")))
}

fn invalid(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}
