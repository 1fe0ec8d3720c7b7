//! What the names of a test and of a change say of whether one is meant for the other.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::text::{folder, stem};

/// How much likelier a test is for being named like a changed file or declaration, or for lying near one.
pub(super) fn kinship(test: &Path, changed: &[Subject]) -> f64 {
    let own = parts_of(stem(test));
    let kinship = |Subject { folder: other, of_file, of_names }: &Subject| {
        let share = |theirs: &FxHashSet<String>, of: usize| {
            own.intersection(theirs).count() as f64 / of.max(1) as f64
        };
        let (by_file, by_name) =
            (share(of_file, own.len().max(of_file.len())), share(of_names, own.len()));
        let common = folder(test).iter().zip(*other).take_while(|it| it.0 == it.1).count();
        (1.0 + 4.0 * (by_file + by_name)) * 1.2_f64.powi(common as i32)
    };
    changed.iter().map(kinship).fold(1.0, f64::max)
}

/// A changed file, by the words of its name and of its changed declarations.
pub(super) struct Subject<'a> {
    folder: &'a Path,
    of_file: FxHashSet<String>,
    of_names: FxHashSet<String>,
}

impl<'a> Subject<'a> {
    pub(super) fn new<'n>(path: &'a Path, names: impl Iterator<Item = &'n str>) -> Self {
        Self {
            folder: folder(path),
            of_file: parts_of(stem(path)),
            of_names: names.flat_map(parts_of).collect(),
        }
    }
}

/// The words in a name that is written `like_these` or `likeThese`, in the singular.
fn parts_of(name: &str) -> FxHashSet<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        spaced.extend(letter.is_uppercase().then_some(' '));
        spaced.extend(letter.to_lowercase());
    }
    let parts = spaced.split(|it: char| !it.is_alphanumeric()).map(|it| it.trim_end_matches('s'));
    parts.filter(|it| it.len() > 2 && !matches!(*it, "test" | "spec")).map(str::to_owned).collect()
}
