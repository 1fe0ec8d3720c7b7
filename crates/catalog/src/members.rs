//! Telling whether a workspace's manifest lists a package.

use std::path::Path;

use globset::GlobBuilder;

/// The nearest folder that declares a workspace, if that lists the package. `lists` gets a folder
/// and the package's path from it, and gives `None` where the folder declares no workspace.
pub(crate) fn nearest<'a>(
    package: &Path,
    above: &[&'a Path],
    lists: fn(&Path, &Path) -> Option<bool>,
) -> Option<&'a Path> {
    let verdict = |&folder: &&'a Path| {
        Some(lists(folder, package.strip_prefix(folder).ok()?)?.then_some(folder))
    };
    above.iter().find_map(verdict).flatten()
}

pub(crate) fn matches(patterns: &[&str], member: &Path) -> bool {
    let hits = |pattern: &str| {
        let glob = GlobBuilder::new(plain(pattern)).literal_separator(true).build();
        glob.map(|glob| glob.compile_matcher())
            .is_ok_and(|glob| member.ancestors().any(|folder| glob.is_match(folder)))
    };
    !member.as_os_str().is_empty()
        && patterns.iter().any(|pattern| hits(pattern))
        && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(hits)
}

pub(crate) fn plain(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}
