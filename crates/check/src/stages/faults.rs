//! Telling one fault once, where several judges report it.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::baseline::Mark;

/// Errors by the line that they stand on. Judges word a fault differently and put it in different
/// columns, so a line has as many faults as the judge that finds the most there.
#[derive(Default)]
pub(super) struct Faults<'a>(FxHashMap<Line<'a>, FxHashMap<String, usize>>);

/// A file, and a line's number and text. The text keeps apart errors from different moments.
type Line<'a> = (&'a Path, u32, u64);

impl<'a> Faults<'a> {
    /// Notes an error of the judge with this key, and says whether it is a further fault.
    pub(super) fn add(&mut self, key: &str, path: &'a Path, mark: &Mark) -> bool {
        let counts = self.0.entry((path, mark.line, mark.line_text)).or_default();
        let most = counts.values().max().copied().unwrap_or_default();
        let own = counts.entry(key.to_owned()).or_default();
        *own += 1;
        *own > most
    }

    /// Whether another judge has an error on the line of this one.
    pub(super) fn covers(&self, key: &str, path: &'a Path, mark: &Mark) -> bool {
        let counts = self.0.get(&(path, mark.line, mark.line_text));
        counts.is_some_and(|counts| counts.keys().any(|other| other != key))
    }

    pub(super) fn count(&self) -> usize {
        self.0.values().filter_map(|counts| counts.values().max()).sum()
    }
}
