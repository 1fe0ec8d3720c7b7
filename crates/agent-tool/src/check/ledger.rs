//! The errors that a session has seen, by judge and file. Only what identifies them is kept.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use warden_lsp_proto::LineIndex;

use crate::Problem;
use crate::target::is_word_character;

/// Without its text, a file's errors are matched by their lines' content alone.
const MAX_KEPT_TEXT_BYTES: usize = 512 << 10;
/// Past this many files for one judge, the clean ones are forgotten.
const MAX_FILES: usize = 5_000;

/// How an error came to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Origin {
    /// It was there before the session's edits, as far as is known.
    Old,
    /// A check reported it as introduced.
    Ours,
    /// It was found while changes were unchecked, and has not been shown yet.
    Unreported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) line: u32,
    pub(super) column: u32,
    /// Stands for its source, code and message.
    pub(super) kind: u64,
    /// Its kind before a rename changed a name in its message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) former_kind: Option<u64>,
    /// Stands for the text of its line, without the indentation.
    pub(super) line_text: u64,
    pub(super) origin: Origin,
}

/// One file's errors at one moment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Marks {
    pub(super) errors: Vec<Mark>,
    /// The text that their positions are in.
    #[serde(skip)]
    pub(super) text: Option<Arc<str>>,
    /// The baseline's generation when they were found.
    #[serde(skip)]
    pub(super) generation: u64,
}

impl Marks {
    pub(super) fn new(errors: &[Problem], text: &Arc<str>) -> Self {
        if errors.is_empty() {
            return Self::default();
        }
        let lines = LineIndex::new(text.as_bytes());
        let mut line_digests: HashMap<u32, u64> = HashMap::new();
        let mark = |error: &Problem| {
            let line = || lines.line(error.line.saturating_sub(1)).and_then(|span| text.get(span));
            Mark {
                line: error.line,
                column: error.column,
                kind: kind_of(error, &error.message),
                former_kind: None,
                line_text: *line_digests
                    .entry(error.line)
                    .or_insert_with(|| digest([line().map(str::trim)])),
                origin: Origin::Old,
            }
        };
        Self {
            errors: errors.iter().map(mark).collect(),
            text: Some(Arc::clone(text)),
            generation: 0,
        }
    }
}

/// A symbol's name before and after a rename.
#[derive(Clone, Debug)]
pub(crate) struct Renamed {
    pub(crate) old: String,
    pub(crate) new: String,
}

impl Renamed {
    /// What an error whose message holds the new name would have been under the old one.
    pub(super) fn former_kind(&self, error: &Problem) -> Option<u64> {
        let parts = error.message.split_inclusive(|c| !is_word_character(c));
        let restored = parts.map(|part| match part.strip_prefix(&self.new) {
            Some(rest) if !rest.starts_with(is_word_character) => format!("{}{rest}", self.old),
            _ => part.to_owned(),
        });
        let message: String = restored.collect();
        (message != error.message).then(|| kind_of(error, &message))
    }
}

/// Stands for an error's source and code, and this message.
pub(super) fn kind_of(error: &Problem, message: &str) -> u64 {
    // A message can quote another place, which moves like the error itself.
    static PLACES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(:|line )[0-9]+").ok());
    let placeless = PLACES.as_ref().map(|places| places.replace_all(message, ""));
    digest([error.source.as_deref(), error.code.as_deref(), placeless.as_deref().or(Some(message))])
}

/// It is stored, so it must not change between builds.
fn digest<const N: usize>(parts: [Option<&str>; N]) -> u64 {
    let add = |hasher: Sha256, part: Option<&str>| {
        hasher.chain_update(part.unwrap_or_default()).chain_update([0])
    };
    let digest = parts.into_iter().fold(Sha256::new(), add).finalize();
    digest.iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

/// What one server or checker has said.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// Whether it judged its whole project, so that a file which is not listed was clean.
    pub(super) whole: bool,
    files: BTreeMap<String, Marks>,
}

impl Record {
    pub(super) fn get(&self, path: &Path) -> Option<Marks> {
        self.files
            .get(&*path.to_string_lossy())
            .cloned()
            .or_else(|| self.whole.then(Marks::default))
    }

    pub(super) fn judged_in(&self, path: &Path, generation: u64) -> bool {
        self.files.get(&*path.to_string_lossy()).is_some_and(|marks| marks.generation == generation)
    }

    pub(super) fn set(&mut self, path: &Path, mut marks: Marks) {
        if self.files.len() > MAX_FILES && self.files.len().is_multiple_of(MAX_FILES / 5) {
            self.files
                .retain(|_, old| !old.errors.is_empty() || old.generation == marks.generation);
        }
        marks.text.take_if(|text| text.len() > MAX_KEPT_TEXT_BYTES);
        self.files.insert(path.to_string_lossy().into_owned(), marks);
    }

    pub(super) fn remove(&mut self, path: &Path) -> usize {
        self.files.remove(&*path.to_string_lossy()).map_or(0, |marks| marks.errors.len())
    }

    /// Each file that has errors which `wanted` accepts, with their number.
    pub(super) fn files_with(&self, wanted: impl Fn(Origin) -> bool) -> Vec<(PathBuf, usize)> {
        let count = |marks: &Marks| marks.errors.iter().filter(|mark| wanted(mark.origin)).count();
        let counted = self.files.iter().map(|(path, marks)| (path, count(marks)));
        counted.filter(|(_, count)| *count > 0).map(|(path, count)| (path.into(), count)).collect()
    }
}

/// Records by judge: a server or checker, and its root.
pub(super) type Ledger = BTreeMap<String, Record>;

pub(super) fn judge_key(id: &str, root: &Path) -> String {
    format!("{id} {}", root.display())
}
