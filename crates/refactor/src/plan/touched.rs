//! Reading the files that an edit touches, to tell whether its positions can be believed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use warden_edits::{Sha256, sha256};
use warden_files::{MAX_FILE_BYTES, decode_source, read_source};
use warden_lsp_proto::{Encoding, LineIndex, Operation, TextEdit, WorkspaceEdit};
use warden_scope::rules_for;

use warden_check::Renamed;

/// A file that an edit names, as it is now.
pub(super) struct Touched {
    /// With symlinks resolved.
    pub(super) path: PathBuf,
    pub(super) hash: Sha256,
    /// The hash of the text that a server would be given.
    pub(super) text_hash: Sha256,
    pub(super) has_edits: bool,
    /// Whether a server that read the file by itself may count these positions otherwise.
    pub(super) ambiguous: bool,
    /// The line of a rename's first edit that replaces something other than the old name.
    pub(super) stray: Option<u32>,
}

/// A server takes a symlink and its target for two files. Its edits to both refer to the one old
/// text, so they must be one step.
pub(super) fn fold_links(edit: &mut WorkspaceEdit) {
    let mut first: HashMap<PathBuf, (&PathBuf, &mut Vec<TextEdit>)> = HashMap::new();
    for operation in &mut edit.operations {
        let Operation::Edit { path, edits, .. } = operation else { continue };
        let Ok(real) = dunce::canonicalize(&path) else { continue };
        match first.get_mut(&real) {
            Some((name, known)) if *name != path => unite(known, std::mem::take(edits)),
            Some(_) => {}
            None => drop(first.insert(real, (path, edits))),
        }
    }
}

/// Drops the edits of the words that a server takes for the name of a module which is renamed.
pub(super) fn keep_reserved(edit: &mut WorkspaceEdit, unit: Encoding) {
    for operation in &mut edit.operations {
        let Operation::Edit { path, edits, .. } = operation else { continue };
        let reserved = rules_for(path).usage().never_renamed;
        let Some(Ok(text)) = (!reserved.is_empty()).then(|| read_source(path)) else { continue };
        let lines = LineIndex::new(text.as_bytes());
        edits.retain(|it| {
            let old = lines.offset(it.range.start, unit)..lines.offset(it.range.end, unit);
            !text.get(old).is_some_and(|word| reserved.contains(&word))
        });
    }
}

/// Adds edits that refer to the same text, without repeating any.
pub(super) fn unite(known: &mut Vec<TextEdit>, more: Vec<TextEdit>) {
    known.retain(|edit| !more.contains(edit));
    known.extend(more);
}

pub(super) fn read(edit: &WorkspaceEdit, unit: Encoding, names: Option<&Renamed>) -> Vec<Touched> {
    let mut seen = HashSet::new();
    // Only a path's first operation refers to what is on disk.
    let mut look = |path: &Path, edits: &[TextEdit]| {
        let path = dunce::canonicalize(path).ok().filter(|path| seen.insert(path.clone()))?;
        std::fs::metadata(&path).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
        let bytes = std::fs::read(&path).ok()?;
        Some(Touched {
            path,
            hash: sha256(&bytes),
            text_hash: sha256(decode_source(&bytes).as_bytes()),
            has_edits: !edits.is_empty(),
            ambiguous: !edits.is_empty() && is_ambiguous(&bytes, edits),
            stray: names.and_then(|names| stray(&bytes, edits, unit, names)),
        })
    };
    let touched = edit.operations.iter().filter_map(|operation| match operation {
        Operation::Edit { edits, .. } if edits.is_empty() => None,
        Operation::Edit { path, edits, .. } => look(path, edits),
        Operation::Rename { from: path, .. }
        | Operation::Create { path, .. }
        | Operation::Delete { path, .. } => look(path, &[]),
    });
    touched.collect()
}

/// A BOM shifts the first line, undecodable bytes their own, and a lone CR every later one.
fn is_ambiguous(bytes: &[u8], edits: &[TextEdit]) -> bool {
    let lines = LineIndex::new(bytes);
    let edited: HashSet<_> =
        edits.iter().flat_map(|edit| [edit.range.start.line, edit.range.end.line]).collect();
    let undecodable =
        |line: &u32| lines.line(*line).is_some_and(|span| str::from_utf8(&bytes[span]).is_err());
    (bytes.starts_with(b"\xEF\xBB\xBF") && edited.contains(&0))
        || edited.iter().any(undecodable)
        || memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'))
}

/// An edit that puts the bare new name in place of something must replace the old one. Others
/// expand a shorthand, add an alias or replace whole lines, so there the name must be on the line.
fn stray(bytes: &[u8], edits: &[TextEdit], unit: Encoding, names: &Renamed) -> Option<u32> {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_';
    // A Vue template writes `myLabel` as `my-label`.
    let plain = |text: &str| text.replace('-', "").to_lowercase();
    let old = plain(names.old.trim_start_matches("r#").trim_matches(|c| !is_letter(c)));
    let holds_name = |start: usize, end: usize| {
        plain(&String::from_utf8_lossy(bytes.get(start..end).unwrap_or_default())).contains(&old)
    };
    let joined = |at: usize| {
        let pair = at.checked_sub(1).and_then(|before| bytes.get(before..=at));
        pair.is_some_and(|pair| pair.iter().all(|&byte| byte.is_ascii() && is_letter(byte.into())))
    };
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| edit.range.start);
    let lines = LineIndex::new(bytes);
    let starts = lines.offsets(edits.iter().map(|edit| edit.range.start), unit);
    let ends = lines.offsets(edits.iter().map(|edit| edit.range.end), unit);
    // Between `self` and a parameter, rust-analyzer rewrites the calls too.
    let changes_calls = names.old == "self" || names.new == "self";
    let mut good_lines = None;
    let misses = |(edit, (start, end)): &(&&TextEdit, (usize, usize))| {
        if edit.new_text == names.new && start < end {
            return !holds_name(*start, *end) || joined(*start) || joined(*end);
        }
        let (first, last) = (edit.range.start.line, edit.range.end.line);
        let adds_lines =
            start == end && edit.range.start.character == 0 && edit.new_text.ends_with('\n');
        if changes_calls || adds_lines || good_lines.replace((first, last)) == Some((first, last)) {
            return false;
        }
        let from = lines.line(first).map_or(bytes.len(), |line| line.start);
        !holds_name(from, lines.line(last).map_or(bytes.len(), |line| line.end))
    };
    let (edit, _) = edits.iter().zip(starts.zip(ends)).find(misses)?;
    Some(edit.range.start.line.saturating_add(1))
}
