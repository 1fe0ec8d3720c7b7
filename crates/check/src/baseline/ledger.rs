//! The errors that a session has seen, by judge and file. Only what identifies them is kept.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest, Sha256};
use warden_lsp_proto::LineIndex;

use crate::Problem;

/// Without its text, a file's errors are matched by their lines' content alone.
const MAX_KEPT_TEXT_BYTES: usize = 512 << 10;
/// Past this many files for one judge, the clean ones are forgotten.
const MAX_FILES: usize = 25_000;
/// Past this many, the clean ones are not saved, since each check saves the whole ledger.
const MAX_SAVED_FILES: usize = 5_000;

/// How an error came to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Origin {
    /// It was there before the session's edits, as far as is known.
    Old,
    /// A check reported it as introduced.
    Ours,
    /// It is new, and another judge's error on the same line was reported in its place.
    Echo,
    /// It was found while changes were unchecked, and has not been shown yet.
    Unreported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) line: u32,
    pub(crate) column: u32,
    /// Stands for its source, code and message.
    pub(crate) kind: u64,
    /// Its kind before a rename changed a name in its message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) former_kind: Option<u64>,
    /// Stands for its code alone.
    #[serde(default)]
    pub(crate) code: u64,
    /// See [`Problem::reworded`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) reworded: bool,
    /// Stands for the text of its line, without the indentation.
    pub(crate) line_text: u64,
    pub(crate) origin: Origin,
}

/// One file's errors at one moment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    pub(crate) errors: Vec<Mark>,
    /// Old errors that went away while errors of the session stood, which may only be hiding them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) hidden: Vec<Mark>,
    /// The text that their positions are in.
    #[serde(skip)]
    pub(crate) text: Option<Arc<str>>,
    /// Whether errors may have come or gone unseen. It then only tells which were the session's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) outdated: bool,
}

impl Marks {
    pub(crate) fn new(errors: &[Problem], text: &Arc<str>) -> Self {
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
                code: digest([error.code.as_deref()]),
                reworded: error.reworded,
                line_text: *line_digests
                    .entry(error.line)
                    .or_insert_with(|| digest([line().map(str::trim)])),
                origin: Origin::Old,
            }
        };
        Self {
            errors: errors.iter().map(mark).collect(),
            text: Some(Arc::clone(text)),
            ..Self::default()
        }
    }

    fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.hidden.is_empty()
    }

    /// Takes over from an outdated list which of these errors were the session's own.
    pub(crate) fn inherit_origins(&mut self, outdated: &Self) {
        let known: HashSet<_> = outdated.errors.iter().map(|it| (it.kind, it.line_text)).collect();
        for old in outdated.errors.iter().filter(|mark| mark.origin != Origin::Old) {
            let free =
                self.errors.iter_mut().filter(|it| (it.kind, it.origin) == (old.kind, Origin::Old));
            // Someone else may have edited its line since.
            let is_candidate = |it: &&mut Mark| {
                it.line_text == old.line_text || !known.contains(&(it.kind, it.line_text))
            };
            let nearest = free
                .filter(is_candidate)
                .min_by_key(|it| (it.line_text != old.line_text, it.line.abs_diff(old.line)));
            nearest.into_iter().for_each(|mark| mark.origin = old.origin);
        }
    }
}

/// A symbol's name before and after a rename.
#[derive(Clone, Debug)]
pub struct Renamed {
    /// The name that it had.
    pub old: String,
    /// The name that it has.
    pub new: String,
}

impl Renamed {
    /// What an error whose message holds the new name would have been under the old one.
    pub(crate) fn former_kind(&self, error: &Problem) -> Option<u64> {
        let is_word_character = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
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
pub(crate) fn kind_of(error: &Problem, message: &str) -> u64 {
    // A message can quote another place, which moves like the error itself.
    static PLACES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(:|line )[0-9]+").ok());
    let placeless = PLACES.as_ref().map(|places| places.replace_all(message, ""));
    digest([error.source.as_deref(), error.code.as_deref(), placeless.as_deref().or(Some(message))])
}

/// It is stored, so it must not change between builds.
pub(super) fn digest<const N: usize>(parts: [Option<&str>; N]) -> u64 {
    let add = |hasher: Sha256, part: Option<&str>| {
        hasher.chain_update(part.unwrap_or_default()).chain_update([0])
    };
    let digest = parts.into_iter().fold(Sha256::new(), add).finalize();
    digest.iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

/// What one server or checker has said of one unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Record {
    /// Whether it judged the whole unit, so that a file which is not listed was clean.
    whole: bool,
    #[serde(serialize_with = "save_files")]
    files: BTreeMap<String, Marks>,
}

fn save_files<S: Serializer>(files: &BTreeMap<String, Marks>, to: S) -> Result<S::Ok, S::Error> {
    let is_short = files.len() <= MAX_SAVED_FILES;
    to.collect_map(files.iter().filter(|(_, marks)| is_short || !marks.is_empty()))
}

/// Records by [`judge_key`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ledger(BTreeMap<String, Record>);

/// One change to the record of the judge with this key.
#[derive(Debug)]
pub(crate) enum Update {
    Set(String, PathBuf, Marks),
    Remove(String, PathBuf),
    Whole(String),
}

impl Update {
    pub(crate) fn key(&self) -> &str {
        let (Self::Set(key, ..) | Self::Remove(key, _) | Self::Whole(key)) = self;
        key
    }

    pub(crate) fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Set(_, path, _) | Self::Remove(_, path) => Some(path),
            Self::Whole(_) => None,
        }
    }
}

pub(crate) fn judge_key(id: &str, unit: &Path) -> String {
    format!("{id} {}", unit.display())
}

impl Ledger {
    /// A file's errors when it was last judged, or `None` where they are unknown.
    pub(crate) fn get(&self, key: &str, path: &Path) -> Option<Marks> {
        self.listed(key, path).or_else(|| self.is_whole(key).then(Marks::default))
    }

    /// Like [`get`](Self::get), for a file that was judged by name.
    pub(crate) fn listed(&self, key: &str, path: &Path) -> Option<Marks> {
        self.0.get(key)?.files.get(&*path.to_string_lossy()).cloned()
    }

    /// What each judge found in a file, by the judge's key.
    pub(crate) fn of_file(&self, path: &Path) -> impl Iterator<Item = (&str, &Marks)> {
        let path = path.to_string_lossy().into_owned();
        self.0.iter().filter_map(move |(key, it)| Some((key.as_str(), it.files.get(&path)?)))
    }

    /// Whether a judge's errors in a file are known, and still hold.
    pub(crate) fn knows(&self, key: &str, path: &Path) -> bool {
        self.get(key, path).is_some_and(|marks| !marks.outdated)
    }

    pub(crate) fn is_whole(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|record| record.whole)
    }

    /// Each file in which a judge found errors, hidden ones too, with those.
    pub(crate) fn files_with_errors(&self, key: &str) -> impl Iterator<Item = (&Path, &Marks)> {
        let files = self.0.get(key).into_iter().flat_map(|record| &record.files);
        files.map(|(path, marks)| (Path::new(path), marks)).filter(|it| !it.1.is_empty())
    }

    /// By file, how many errors of an origin that `wanted` accepts the judges have found.
    pub(crate) fn count(&self, wanted: impl Fn(Origin) -> bool) -> BTreeMap<PathBuf, usize> {
        // Texts compare much faster than paths, and their order leaves little to sort.
        let mut counts = BTreeMap::<_, usize>::new();
        for (path, marks) in self.0.values().flat_map(|record| &record.files) {
            let count = marks.errors.iter().filter(|mark| wanted(mark.origin)).count();
            if count > 0 {
                *counts.entry(path).or_default() += count;
            }
        }
        counts.into_iter().map(|(path, count)| (path.into(), count)).collect()
    }

    pub(crate) fn apply(&mut self, update: Update) {
        match update {
            Update::Set(key, path, mut marks) => {
                let files = &mut self.0.entry(key).or_default().files;
                marks.text.take_if(|text| text.len() > MAX_KEPT_TEXT_BYTES);
                let has_grown = files.insert(path.to_string_lossy().into_owned(), marks).is_none();
                if has_grown && files.len().is_multiple_of(MAX_FILES) {
                    files.retain(|_, old| !old.is_empty());
                }
            }
            Update::Remove(key, path) => {
                self.0.entry(key).or_default().files.remove(&*path.to_string_lossy());
            }
            Update::Whole(key) => self.0.entry(key).or_default().whole = true,
        }
    }

    /// Forgets the files whose errors may have changed unseen. Of those that the session broke,
    /// it keeps which errors were the session's.
    pub(crate) fn forget(&mut self, outdated: impl Fn(&Path) -> bool) {
        for record in self.0.values_mut() {
            // A compiler's record lists only the files with errors, and so may not show its kind.
            record.whole &= !record.files.is_empty();
            record.files.retain(|path, marks| {
                let is_outdated = outdated(Path::new(path));
                record.whole &= !is_outdated;
                marks.outdated |= is_outdated;
                !is_outdated || marks.errors.iter().any(|mark| mark.origin != Origin::Old)
            });
        }
    }
}
