//! Repositories as text: each file follows a line `//- name`, with `«old→new»` at each edit. A name
//! that starts with `+` is created by the edit, and one with `-` deleted.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use warden_scope::{Change, Index, Language, Reach};

pub(crate) struct Repository {
    _folder: TempDir,
    pub root: PathBuf,
    pub index: Index,
    pub changes: Vec<Change>,
}

/// A deadline that no test meets.
pub(crate) fn ample() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

impl Repository {
    pub(crate) fn new(language: impl Into<Option<Language>>, fixture: &str) -> Self {
        let language = language.into();
        let folder = tempfile::Builder::new().prefix("my café").tempdir().expect("a folder");
        let root = dunce::canonicalize(folder.path()).expect("a real path");
        let (mut changes, mut paths) = (Vec::new(), Vec::new());
        for file in fixture.split("//- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap_or((file, ""));
            let path =
                root.join(PathBuf::from_iter(name.trim_start_matches(['+', '-']).split('/')));
            let [old, new] = [('+', 0), ('-', 1)].map(|(absent, side)| {
                let pieces = text.split(['«', '»']);
                let text: String = pieces.map(|it| it.split('→').nth(side).unwrap_or(it)).collect();
                (!name.starts_with(absent)).then(|| Arc::<str>::from(text))
            });
            if let Some(text) = &new {
                fs::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
                fs::write(&path, &**text).expect("a new file");
            }
            let is_source = language.is_none() || Language::of_name(&path) == language;
            paths.extend(is_source.then(|| path.clone()));
            changes.extend((old != new).then_some(Change { path, old, new }));
        }
        let mut index = Index::new(language);
        index.update(paths);
        Self { _folder: folder, root, index, changes }
    }

    pub(crate) fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).expect("a path inside").to_string_lossy().replace('\\', "/")
    }

    pub(crate) fn reach(&mut self) -> Reach {
        self.index.dependents(&self.changes, ample())
    }
}

/// The dependents must be the files whose names hold `hit`, whatever the line ends.
#[track_caller]
pub(crate) fn check(language: impl Into<Option<Language>> + Copy, fixture: &str) {
    let names = fixture.lines().filter_map(|line| line.strip_prefix("//- "));
    let mut expected: Vec<_> = names.filter(|name| name.contains("hit")).collect();
    expected.sort_unstable();
    let saved_on_windows = fixture.lines().map(|line| match line.starts_with("//- ") {
        true => format!("{line}\n\u{feff}"),
        false => format!("{line}\r\n"),
    });
    for fixture in [fixture.to_owned(), saved_on_windows.collect()] {
        let mut repository = Repository::new(language, &fixture);
        let reach = repository.reach();
        let mut files: Vec<_> = reach.files.iter().map(|it| repository.name(&it.path)).collect();
        files.sort_unstable();
        assert_eq!(files, expected, "{fixture}");
        assert!(reach.complete);
    }
}

/// Checks whether each edit to `changed` reaches the file that holds `user`.
#[track_caller]
pub(crate) fn check_each(
    language: Language,
    changed: &str,
    user: &str,
    reach: &[&str],
    stay: &[&str],
) {
    let extension = changed.rsplit('.').next().expect("an extension");
    for (edits, name) in [(reach, "hit"), (stay, "spared")] {
        for edit in edits {
            check(language, &format!("//- {changed}\n{edit}\n//- {name}.{extension}\n{user}\n"));
        }
    }
}
