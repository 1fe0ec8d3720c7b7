//! A workspace in a temporary folder, and short ways to spell edits.

use std::collections::BTreeMap;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use warden_edits::{Error, IfChanged, Label, Plan, Receipt, Refusal, Workspace};
use warden_lsp_proto::{Encoding, IfExists, Operation, Position, Range, TextEdit, WorkspaceEdit};

pub(crate) struct Scene {
    pub(crate) top: PathBuf,
    pub(crate) workspace: Workspace,
    _folder: tempfile::TempDir,
}

impl Scene {
    /// Text that starts with `-> ` makes a link.
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        fs::create_dir(top.join("my café")).unwrap();
        let workspace = Workspace::new(top.join("my café"), top.join("state"));
        let scene = Self { top, workspace, _folder: folder };
        for (name, text) in files {
            match text.strip_prefix("-> ") {
                Some(target) => warden_testkit::symlink(target, scene.path(name)),
                None => scene.write(name, text),
            }
        }
        scene
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.workspace.root().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Windows has no modes.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub(crate) fn chmod(&self, name: &str, mode: u32) {
        #[cfg(unix)]
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Every path with its mode, and its text, `-> target` or `/` for a folder.
    pub(crate) fn tree(&self) -> BTreeMap<String, (u32, String)> {
        let describe = |path: PathBuf| {
            let text = match path.read_link() {
                Ok(target) => format!("-> {}", slashed(&target)),
                Err(_) if path.is_dir() => "/".to_owned(),
                Err(_) => String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned(),
            };
            let name = slashed(path.strip_prefix(self.workspace.root()).unwrap());
            (name, (mode(&path), text))
        };
        walk(self.workspace.root()).into_iter().map(describe).collect()
    }

    pub(crate) fn listing(&self) -> Vec<String> {
        self.tree().into_iter().map(|(name, (_, text))| format!("{name}={text}")).collect()
    }

    pub(crate) fn plan(&self, operations: &[Operation]) -> Result<Plan, Error> {
        self.workspace.plan(&WorkspaceEdit { operations: operations.to_vec() }, Encoding::Utf16)
    }

    pub(crate) fn apply(&self, operations: &[Operation]) -> Receipt {
        commit(self.plan(operations).unwrap())
    }

    pub(crate) fn rewind(&self, ids: &[String], if_changed: IfChanged) -> Result<Receipt, Error> {
        self.workspace.plan_rewind(ids, if_changed).map(commit)
    }
}

pub(crate) fn commit(plan: Plan) -> Receipt {
    plan.apply(&Label::new("test"), soon()).unwrap()
}

pub(crate) fn soon() -> Instant {
    Instant::now() + Duration::from_secs(120)
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(unix)]
pub(crate) fn mode(path: &Path) -> u32 {
    path.symlink_metadata().unwrap().permissions().mode() & 0o7777
}

/// Whether it is read-only, which is all that Windows has of a mode.
#[cfg(not(unix))]
pub(crate) fn mode(path: &Path) -> u32 {
    path.symlink_metadata().unwrap().permissions().readonly().into()
}

pub(crate) fn walk(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        paths.push(entry.path());
        if entry.file_type().unwrap().is_dir() {
            paths.extend(walk(&entry.path()));
        }
    }
    paths
}

#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(got: Result<T, Error>, name: &str, why: Refusal) {
    match got {
        Err(Error::Refused { path, reason }) => {
            assert_eq!((&*path, reason), (Path::new(name), why))
        }
        other => panic!("expected {why:?} for {name}, got {other:?}"),
    }
}

/// Start line, start column, end line, end column and new text.
pub(crate) type Span<'a> = (u32, u32, u32, u32, &'a str);

pub(crate) fn edit(path: &str, spans: &[Span]) -> Operation {
    let edit = |&(a, b, c, d, text): &Span| TextEdit {
        range: Range::new(Position::new(a, b), Position::new(c, d)),
        new_text: text.to_owned(),
    };
    Operation::Edit { path: path.into(), version: None, edits: spans.iter().map(edit).collect() }
}

pub(crate) fn prepend(path: &str, text: &str) -> Operation {
    edit(path, &[(0, 0, 0, 0, text)])
}

pub(crate) fn create(path: &str, if_exists: IfExists) -> Operation {
    Operation::Create { path: path.into(), if_exists }
}

pub(crate) fn rename(from: &str, to: &str, if_exists: IfExists) -> Operation {
    Operation::Rename { from: from.into(), to: to.into(), if_exists }
}

pub(crate) fn delete(path: &str, recursive: bool) -> Operation {
    Operation::Delete { path: path.into(), recursive, ignore_if_missing: false }
}
