//! What an edit broke, according to the batch checker.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::checker::{Checker, Error, Findings};
use crate::projects::{Files, Project, TYPESCRIPT_7, Unit, cache_folder, change_tree, output};

/// A checker with a copy of the project to itself. Its findings are kept in `target/accuracy`,
/// since it is the slow side of the comparison.
pub(super) struct Oracle {
    checker: Checker,
    units: Vec<Unit>,
    version: String,
    root: PathBuf,
    on_disk: Files,
    _folder: TempDir,
}

#[derive(Default)]
pub(super) struct Expected {
    pub introduced: Vec<Error>,
    /// Files on which the checker has no opinion, so that naming one is neither right nor wrong.
    pub unjudged: BTreeSet<String>,
}

impl Expected {
    pub(super) fn broken(&self) -> BTreeSet<&str> {
        self.introduced.iter().map(|error| error.path.as_str()).collect()
    }

    /// An error that takes the place of one that is `gone`, on a line that has not changed or not
    /// moved, may be that error in other words. So it makes its file neither broken nor sound.
    fn excuse_rewordings(&mut self, gone: &[Error], before: &Files, after: &Files) {
        let line = |error: &Error, files: &Files| {
            let text = files.get(&error.path)?;
            let line = text.lines().nth((error.line as usize).checked_sub(1)?)?;
            Some((line.to_owned(), text.lines().count()))
        };
        let mut vacated: Vec<_> = gone.iter().collect();
        self.introduced.retain(|error| {
            let is_in_place = |old: &&Error| {
                let lines = line(old, before).zip(line(error, after));
                old.path == error.path
                    && lines
                        .is_some_and(|(a, b)| a.0 == b.0 || (a.1, old.line) == (b.1, error.line))
            };
            let at = vacated.iter().position(is_in_place);
            self.unjudged.extend(at.map(|at| vacated.swap_remove(at).path.clone()));
            at.is_none()
        });
    }
}

impl Oracle {
    pub(super) fn new(checker: Checker, project: Project) -> Result<Self> {
        let folder = TempDir::with_prefix("oracle-")?;
        let root = dunce::canonicalize(folder.path())?;
        if checker == Checker::ProjectTsc {
            install_typescript_7(&root)?;
        }
        project.install(&root)?;
        let (units, version) = (project.units(), checker.version(&root)?);
        Ok(Self { checker, units, version, root, on_disk: Files::new(), _folder: folder })
    }

    pub(super) fn findings(&mut self, files: &Files) -> Result<Findings> {
        let mut hasher = DefaultHasher::new();
        // The database names the workspace, which is new in each run, and gcc does not read it.
        let sources = files.iter().filter(|(path, _)| *path != "compile_commands.json");
        let method = (include_str!("checker.rs"), crate::projects::C_FLAGS);
        (self.checker, &self.version, method, Vec::from_iter(sources)).hash(&mut hasher);
        let kept = cache_folder("accuracy")?.join(format!("{:016x}.json", hasher.finish()));
        if let Ok(findings) = serde_json::from_slice(&fs::read(&kept).unwrap_or_default()) {
            return Ok(findings);
        }
        change_tree(&self.root, &self.on_disk, files)?;
        self.on_disk = files.clone();
        let findings = self.checker.check(&self.root, &self.units, files)?;
        fs::write(kept, serde_json::to_vec(&findings)?)?;
        Ok(findings)
    }

    pub(super) fn expect(&mut self, before: &Files, after: &Files) -> Result<Expected> {
        let (old, new) = (self.findings(before)?, self.findings(after)?);
        let gone = compare(new.clone(), old.clone()).introduced;
        let mut expected = compare(old, new);
        expected.excuse_rewordings(&gone, before, after);
        Ok(expected)
    }

    /// The errors that a rename added. Old messages may quote the name, so only lines are compared.
    pub(super) fn after_rename(&mut self, before: &Files, after: &Files) -> Result<Vec<Error>> {
        let (old, mut new) = (self.findings(before)?.errors, self.findings(after)?.errors);
        new.retain(|error| !old.iter().any(|it| (&it.path, it.line) == (&error.path, error.line)));
        Ok(new)
    }

    /// Whether the build leaves out each of these files, or a part of it: `error` goes unnoticed at
    /// its end, or under one of its `#if`s.
    pub(super) fn ignores(&mut self, files: &Files, paths: &[&str], error: &str) -> Result<bool> {
        let (mut spoilt, mut planted) = (files.clone(), Vec::new());
        for &path in paths {
            let (text, mut count) = (spoilt.entry(path.into()).or_default(), 1);
            for line in std::mem::take(text).split_inclusive('\n') {
                text.push_str(line);
                let is_branch = line.starts_with("#if") || line.starts_with("#el");
                if is_branch && !line.trim_end().ends_with('\\') {
                    text.push_str("#error planted\n");
                    count += 1;
                }
            }
            text.push_str(error);
            planted.push((path, count));
        }
        let found = self.expect(files, &spoilt)?.introduced;
        let lines_in = |path: &str| {
            BTreeSet::from_iter(found.iter().filter(|it| it.path == path).map(|it| it.line)).len()
        };
        Ok(planted.into_iter().all(|(path, count)| lines_in(path) < count))
    }
}

/// An error is new if its file has more of that message than it had.
fn compare(before: Findings, after: Findings) -> Expected {
    let key = |error: &Error| (error.path.clone(), error.message.clone(), error.unit.clone());
    let mut old = HashMap::<_, i32>::new();
    for error in &before.errors {
        *old.entry(key(error)).or_default() += 1;
    }
    let mut introduced = after.errors;
    introduced.retain(|error| {
        let left = old.entry(key(error)).or_default();
        *left -= 1;
        // An error in a file that was not reached before may have been there all along.
        *left < 0 && !before.unreached.contains(&error.path)
    });
    // gcc blames a broken header, and clangd also each file that includes it.
    let includers = introduced.iter().filter_map(|error| error.unit.clone());
    let blamed = introduced.iter().map(|error| error.path.clone());
    let unjudged = includers.chain(blamed).chain(after.unreached).collect();
    // After one error gcc finds others in headers that are sound. A broken one also fails alone.
    introduced.retain(|error| error.unit.as_ref().is_none_or(|unit| *unit == error.path));
    // Errors can spill into system headers, which are no part of the project.
    introduced.retain(|error| Path::new(&error.path).is_relative());
    Expected { introduced, unjudged }
}

pub(super) fn install_typescript_7(root: &Path) -> Result<()> {
    let mut npm = Command::new("npm");
    npm.args(["install", "--no-save", "--prefer-offline", "--prefix=.", TYPESCRIPT_7]);
    output(npm.current_dir(root)).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn findings(errors: &[(&str, u64)]) -> Findings {
        let error = |&(path, line): &(&str, u64)| Error {
            path: path.into(),
            line,
            message: "unknown name".into(),
            unit: None,
        };
        Findings { errors: errors.iter().map(error).collect(), unreached: Vec::new() }
    }

    #[test]
    fn a_moved_error_is_old_and_a_second_copy_is_new() {
        let before = findings(&[("moved", 1), ("copied", 1), ("mended", 1)]);
        let after = findings(&[("moved", 2), ("copied", 1), ("copied", 2), ("new", 1)]);
        assert_eq!(compare(before, after).broken(), BTreeSet::from(["copied", "new"]));
    }

    #[test]
    fn an_error_in_the_place_of_an_old_one_is_unjudged() {
        let files = |text: &str| Files::from(["same", "other"].map(|it| (it.into(), text.into())));
        let introduced = findings(&[("same", 2), ("other", 1)]).errors;
        let mut expected = Expected { introduced, ..Expected::default() };
        let gone = findings(&[("same", 1), ("other", 1)]).errors;
        expected.excuse_rewordings(&gone, &files("old\n"), &files("new\nold\n"));
        assert_eq!(expected.broken(), BTreeSet::from(["other"]));
        assert!(expected.unjudged.contains("same"));
    }
}
