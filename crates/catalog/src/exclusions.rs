//! The files that a project's config takes out of a server's checks. The server calls them clean.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::Value;

use crate::disk::{parse_settings, read_text};

/// A list of globs in a TOML or JSON file at the server's root.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Exclusion {
    file: String,
    /// The way to the list, with dots.
    key: String,
    /// Whether the list names what is checked, rather than what is not.
    #[serde(default)]
    includes: bool,
}

/// Those of the files under `root` that a list leaves out.
pub(crate) fn apply<'a>(
    exclusions: &[Exclusion],
    root: &Path,
    files: impl IntoIterator<Item = &'a PathBuf>,
) -> Vec<PathBuf> {
    let lists: Vec<_> =
        exclusions.iter().filter_map(|it| Some((it.includes, it.globs(root)?))).collect();
    let is_left_out = |file: &&PathBuf| {
        let Ok(file) = file.strip_prefix(root) else { return false };
        lists.iter().any(|(includes, globs)| {
            // The last glob that matches the file or a folder above it decides.
            let last = globs.iter().rfind(|(glob, _)| file.ancestors().any(|it| glob.is_match(it)));
            last.is_some_and(|(_, is_negated)| !is_negated) != *includes
        })
    };
    files.into_iter().filter(is_left_out).cloned().collect()
}

impl Exclusion {
    /// Each glob, and whether it starts with `!`.
    fn globs(&self, root: &Path) -> Option<Vec<(globset::GlobMatcher, bool)>> {
        let text = read_text(&root.join(&self.file))?;
        // Most files lack the list, and are not worth parsing on every check.
        self.key.split('.').all(|part| text.contains(part)).then_some(())?;
        let config = parse_settings(Path::new(&self.file), &text)?;
        let list = self.key.split('.').fold(&config, |table, key| &table[key]).as_array()?;
        let compile = |pattern: &str| {
            let bare = pattern.trim_start_matches('!').trim_start_matches("./").trim_matches('/');
            let bare = if matches!(bare, "" | ".") { "**" } else { bare };
            let glob = GlobBuilder::new(bare).literal_separator(true).build().ok()?;
            Some((glob.compile_matcher(), pattern.starts_with('!')))
        };
        Some(list.iter().filter_map(Value::as_str).filter_map(compile).collect())
    }
}
