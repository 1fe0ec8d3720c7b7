//! A plan as a unified diff, for people and models to read.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::entry::{Change, Entry};

const CONTEXT_LINES: usize = 3;
/// For all files together. After it, whatever lies between a file's first and last change is one hunk.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// A preview of a plan. Names are relative to the workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// Whole lines: hunks, and one line for each `create`, `move`, `delete` and `mode` change.
    pub text: String,
    /// The files that change, shown or not. A move counts once.
    pub files: usize,
    /// Lines added, shown or not.
    pub added: usize,
    /// Lines removed, shown or not.
    pub removed: usize,
    /// Whether `text` stops early.
    pub truncated: bool,
    /// Whether time ran out, so that some unchanged lines may count as removed and added.
    pub coarse: bool,
}

struct Writer {
    diff: Diff,
    max_bytes: usize,
    max_line_bytes: usize,
    deadline: Instant,
}

impl Diff {
    pub(crate) fn new(changes: &[Change], max_bytes: usize, max_line_bytes: usize) -> Self {
        let deadline = Instant::now() + TIME_LIMIT;
        let mut writer = Writer { diff: Self::default(), max_bytes, max_line_bytes, deadline };
        let sources = move_sources(changes);
        let moved: HashSet<_> = sources.values().map(|source| &source.path).collect();
        for (index, change) in changes.iter().enumerate() {
            let has_contents =
                changes.get(index + 1).is_some_and(|c| c.path.starts_with(&change.path));
            let shown_elsewhere = if change.is_file() {
                moved.contains(&change.path) && !change.after.entry.is_leaf()
            } else {
                has_contents
            };
            if !shown_elsewhere {
                writer.change(change, sources.get(change.path.as_path()).copied());
            }
        }
        writer.diff
    }
}

/// For each moved file, the change at its old path. A rewind's moves are known by their contents.
fn move_sources(changes: &[Change]) -> HashMap<&Path, &Change> {
    let by_path: HashMap<_, _> = changes.iter().map(|change| (&change.path, change)).collect();
    let named: HashSet<_> =
        changes.iter().filter_map(|change| change.moved_from.as_ref()).collect();
    let mut deleted: HashMap<&str, Vec<&Change>> = HashMap::new();
    for change in changes.iter().rev().filter(|change| !named.contains(&change.path)) {
        if let (Entry::File { sha256, size: 1.., .. }, Entry::Missing) =
            (&change.before.entry, &change.after.entry)
        {
            deleted.entry(sha256).or_default().push(change);
        }
    }
    let mut sources = HashMap::new();
    for change in changes.iter().filter(|change| change.after.entry.is_leaf()) {
        let source = match (&change.moved_from, &change.before.entry, &change.after.entry) {
            (Some(from), ..) => by_path.get(from).copied().filter(|c| c.before.entry.is_leaf()),
            (None, Entry::Missing, Entry::File { sha256, .. }) => {
                deleted.get_mut(sha256.as_str()).and_then(Vec::pop)
            }
            _ => None,
        };
        sources.extend(source.map(|source| (change.path.as_path(), source)));
    }
    sources
}

impl Writer {
    fn change(&mut self, change: &Change, source: Option<&Change>) {
        let Change { path: old_path, before, .. } = source.unwrap_or(change);
        let (after, old_name, name) = (&change.after, name(old_path), name(&change.path));
        self.diff.files += usize::from(change.is_file());
        let modes = before.entry.access().zip(after.entry.access());
        match (&before.entry, &after.entry) {
            _ if source.is_some() => {
                let note = if change.before.entry.exists() { " (replacing it)" } else { "" };
                self.line(|| format!("move {old_name} -> {name}{note}"));
            }
            (Entry::Folder { .. }, Entry::Missing) => self.line(|| format!("delete {name}/")),
            (_, Entry::Missing) => self.line(|| format!("delete {name}")),
            (_, Entry::Link { target }) => {
                self.line(|| format!("create {name} -> {}", self::name(target)));
            }
            (Entry::File { .. }, Entry::File { .. })
            | (Entry::Folder { .. }, Entry::Folder { .. }) => {
                if let Some((old, new)) = modes.filter(|(old, new)| old.mode != new.mode) {
                    self.line(|| format!("mode {name} {:o} -> {:o}", old.mode, new.mode));
                }
            }
            (_, Entry::Folder { .. }) => self.line(|| format!("create {name}/")),
            (_, Entry::File { .. }) => self.line(|| format!("create {name}")),
        }
        if before.bytes == after.bytes {
            return;
        }
        let (old, new) = (lines(&before.bytes), lines(&after.bytes));
        if !after.entry.is_file() {
            self.diff.removed += old.len();
        } else if [before, after].iter().any(|side| side.bytes.contains(&0)) {
            self.line(|| format!("Binary file {name} differs"));
        } else {
            let was_file = before.entry.is_file();
            self.line(
                || if was_file { format!("--- a/{old_name}") } else { "--- /dev/null".into() },
            );
            self.line(|| format!("+++ b/{name}"));
            let deadline = Some(self.deadline);
            let steps =
                similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
            self.diff.coarse |= Instant::now() >= self.deadline;
            for hunk in similar::group_diff_ops(steps, CONTEXT_LINES) {
                self.hunk(&hunk, &old, &new);
            }
        }
    }

    fn hunk(&mut self, steps: &[DiffOp], old: &[&[u8]], new: &[&[u8]]) {
        let span = |side: fn(&DiffOp) -> std::ops::Range<usize>| {
            let count: usize = steps.iter().map(|step| side(step).len()).sum();
            let start = steps.first().map_or(0, |step| side(step).start);
            format!("{},{count}", start + usize::from(count > 0))
        };
        self.line(|| format!("@@ -{} +{} @@", span(DiffOp::old_range), span(DiffOp::new_range)));
        for step in steps {
            let (tag, removed, added) = step.as_tag_tuple();
            if tag == DiffTag::Equal {
                self.source(' ', &old[removed]);
            } else {
                self.diff.removed += removed.len();
                self.diff.added += added.len();
                self.source('-', &old[removed]);
                self.source('+', &new[added]);
            }
        }
    }

    fn source(&mut self, sign: char, lines: &[&[u8]]) {
        let longest = self.max_line_bytes;
        for line in lines {
            self.line(|| {
                let text = String::from_utf8_lossy(line);
                let text = text.trim_end_matches(['\r', '\n']);
                let shown = &text[..text.floor_char_boundary(longest)];
                format!("{sign}{shown}{}", if shown.len() < text.len() { "…" } else { "" })
            });
            if !line.ends_with(b"\n") {
                self.line(|| "\\ No newline at end of file".into());
            }
        }
    }

    fn line(&mut self, text: impl FnOnce() -> String) {
        if !self.diff.truncated {
            let line = text() + "\n";
            self.diff.truncated = self.diff.text.len() + line.len() > self.max_bytes;
            if !self.diff.truncated {
                self.diff.text += &line;
            }
        }
    }
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn name(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").replace('\n', "\\n")
}
