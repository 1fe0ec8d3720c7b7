//! Git's rules for what is ignored.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use crate::read_source;

/// Of one file of ignore rules, this many lines are read.
const MAX_RULES: usize = 20_000;

/// The folder in which git keeps a checkout's index. In a worktree or submodule, `.git` names it.
pub fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let git = checkout.join(".git");
    let named = || Some(checkout.join(read_source(&git).ok()?.strip_prefix("gitdir:")?.trim()));
    if git.is_dir() { Some(git) } else { named() }
}

/// A folder's own rules. At the top of a checkout, the user's and the repository's come first.
pub(super) fn rules_of(folder: &Path, users: Option<&Path>) -> Option<Box<Gitignore>> {
    let outer = git_folder(folder).map(|git| {
        let common = read_source(&git.join("commondir")).unwrap_or_default();
        users.map(Path::to_owned).into_iter().chain([git.join(common.trim()).join("info/exclude")])
    });
    let mut builder = GitignoreBuilder::new(folder);
    for file in outer.into_iter().flatten().chain([folder.join(".gitignore")]) {
        let text = read_source(&file).unwrap_or_default();
        // Git passes over a rule that it cannot read, too.
        text.lines().take(MAX_RULES).for_each(|rule| drop(builder.add_line(None, rule)));
    }
    builder.build().ok().filter(|rules| !rules.is_empty()).map(Box::new)
}

/// What the nearest of some rules says of a file or of a folder above it.
pub(super) fn ignores<'a>(rules: impl Iterator<Item = &'a Gitignore>, file: &Path) -> bool {
    let mut verdicts = rules.map(|it| it.matched_path_or_any_parents(file, false));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

/// Answers for files in checkouts that nobody watches. It reads each folder's rules once.
#[derive(Debug, Default)]
pub struct IgnoreRules(HashMap<PathBuf, (Option<Box<Gitignore>>, bool)>);

impl IgnoreRules {
    /// Whether a rule matches this file, which need not exist.
    pub fn ignore(&mut self, file: &Path) -> bool {
        let mut above = Vec::new();
        for folder in file.ancestors().skip(1) {
            let read = || {
                (
                    rules_of(folder, gitconfig_excludes_path().as_deref()),
                    folder.join(".git").exists(),
                )
            };
            above.push(folder);
            if let (_, true) = self.0.entry(folder.to_owned()).or_insert_with(read) {
                break;
            }
        }
        ignores(above.into_iter().filter_map(|folder| self.0.get(folder)?.0.as_deref()), file)
    }
}
