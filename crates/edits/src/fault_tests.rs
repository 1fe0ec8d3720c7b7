//! Fails and crashes every filesystem step in turn.
//!
//! A crash is a step after which every step fails, which leaves the disk as a killed process would.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use warden_lsp_proto::{Encoding, IfExists, Operation, Position, TextEdit, WorkspaceEdit};

use crate::{
    Checkpoint, CheckpointInfo, CheckpointStore, Failure, FolderStore, IfChanged, Label, Receipt,
    Retention, Workspace,
};

#[derive(Debug, Default)]
pub(crate) struct Faults {
    taken: AtomicUsize,
    failing: Range<usize>,
}

impl Faults {
    pub(crate) fn step(&self) -> io::Result<()> {
        match self.taken.fetch_add(1, Ordering::Relaxed) {
            step if !self.failing.contains(&step) => Ok(()),
            step => Err([ErrorKind::StorageFull, ErrorKind::PermissionDenied][step % 2].into()),
        }
    }
}

/// Each path with its type and mode, and its bytes or target.
type Tree = BTreeMap<PathBuf, (fs::FileType, fs::Permissions, Vec<u8>)>;

struct Scene {
    folder: tempfile::TempDir,
    root: PathBuf,
}

impl Scene {
    fn new() -> Self {
        // Thousands of syncs are quick only in memory.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap().join("root");
        ["case", "tree/sub"].iter().for_each(|it| fs::create_dir_all(root.join(it)).unwrap());
        for name in ["a", "b", "case/in", "linked", "moved", "small", "tree/one", "tree/sub/two"] {
            fs::write(root.join(name), name).unwrap();
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::{PermissionsExt, symlink};
            fs::set_permissions(root.join("a"), fs::Permissions::from_mode(0o755)).unwrap();
            fs::set_permissions(root.join("tree/sub"), fs::Permissions::from_mode(0o777)).unwrap();
            fs::hard_link(root.join("linked"), folder.path().join("twin")).unwrap();
            symlink("one", root.join("tree/link")).unwrap();
        }
        Self { folder, root }
    }

    fn workspace(&self, failing: Range<usize>) -> Workspace {
        let mut workspace = Workspace::new(&self.root, self.folder.path().join("state"));
        workspace.disk.faults = Arc::new(Faults { failing, ..Faults::default() });
        let mut store = FolderStore::new(workspace.state.join("checkpoints"), Retention::default());
        store.disk = workspace.disk.clone();
        workspace.with_store(Arc::new(store))
    }

    fn tree(&self) -> Tree {
        let (mut tree, mut folders) = (Tree::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let found = path.symlink_metadata().unwrap();
                let bytes = match path.read_link() {
                    Ok(target) => target.into_os_string().into_encoded_bytes(),
                    Err(_) => fs::read(&path).unwrap_or_default(),
                };
                let name = path.strip_prefix(&self.root).unwrap().to_owned();
                tree.insert(name, (found.file_type(), found.permissions(), bytes));
                folders.extend(found.is_dir().then_some(path));
            }
        }
        tree
    }

    /// Every difference from `old` is in the receipt, and every claim of the receipt is true.
    fn assert_told(&self, old: &Tree, receipt: &Receipt) {
        let now = self.tree();
        let name = |path: &Path| path.strip_prefix(&self.root).unwrap().to_owned();
        for path in old.keys().chain(now.keys()).filter(|path| old.get(*path) != now.get(*path)) {
            let full = self.root.join(path);
            let mut trees = receipt.created_parents.iter().chain(&receipt.partly_deleted_trees);
            let is_folder = [old, &now].iter().flat_map(|t| t.get(path)).all(|e| e.0.is_dir());
            let told = receipt.changed_files.contains(&full)
                || receipt.leftover_temporary_files.contains(&full)
                || (is_folder && trees.any(|tree| full.starts_with(tree)))
                || (receipt.uncertain && receipt.affected_paths.contains(&full));
            assert!(told, "{path:?} is missing from {receipt:#?}");
        }
        // On a disk that ignores case, these may be named through either spelling of their folder.
        assert!(
            receipt.leftover_temporary_files.iter().all(|path| path.symlink_metadata().is_ok()),
            "{receipt:#?}"
        );
        let claims = [&receipt.changed_files, &receipt.created_parents];
        for path in claims.into_iter().flatten().map(|path| name(path)) {
            assert_ne!(old.get(&path), now.get(&path), "{path:?} in {receipt:#?}");
        }
        for path in receipt.rolled_back.iter().map(|path| name(path)) {
            assert_eq!(old.get(&path), now.get(&path), "{path:?} in {receipt:#?}");
        }
        assert!(receipt.changed_since.is_empty(), "{receipt:#?}");
    }
}

/// Edits, also in place, moves into new folders, and swaps a tree for a file and a file for a tree.
fn write(workspace: &Workspace) -> Result<Receipt, Failure> {
    let insert = |path: &str| Operation::Edit {
        path: path.into(),
        version: None,
        edits: vec![TextEdit { range: Default::default(), new_text: "new ".into() }],
    };
    let range = warden_lsp_proto::Range::new(Position::new(0, 0), Position::new(0, 2));
    let shorten = TextEdit { range, new_text: String::new() };
    let delete = |path: &str| Operation::Delete {
        path: path.into(),
        recursive: true,
        ignore_if_missing: false,
    };
    let create = |path: &str| Operation::Create { path: path.into(), if_exists: IfExists::Refuse };
    let rename = |from: &str, to: &str| Operation::Rename {
        from: from.into(),
        to: to.into(),
        if_exists: IfExists::Refuse,
    };
    let operations = vec![
        insert("a"),
        // It gets shorter, and so is torn until it has been cut.
        Operation::Edit { path: "linked".into(), version: None, edits: vec![shorten] },
        rename("moved", "x/y/z"),
        // On a disk that ignores case, both names of each are one file.
        rename("small", "Small"),
        rename("case", "Case"),
        delete("tree"),
        create("tree"),
        delete("b"),
        create("b/inner"),
    ];
    let plan = workspace.plan(&WorkspaceEdit { operations }, Encoding::Utf16)?;
    plan.apply(&Label::new("test"), Instant::now() + Duration::from_secs(60))
}

fn steps(workspace: &Workspace) -> usize {
    workspace.disk.faults.taken.load(Ordering::Relaxed)
}

/// The tree before and after a write with no fault, and its number of steps.
fn rehearse() -> (Tree, Tree, usize) {
    let scene = Scene::new();
    let (old, workspace) = (scene.tree(), scene.workspace(0..0));
    write(&workspace).unwrap();
    (old, scene.tree(), steps(&workspace))
}

#[test]
fn one_failed_step_leaves_all_old_or_all_new() {
    let (old, new, count) = rehearse();
    let mut rolled_back = 0;
    for step in 0..count {
        let scene = Scene::new();
        match write(&scene.workspace(step..step + 1)) {
            Ok(_) => assert_eq!(scene.tree(), new, "step {step}"),
            Err(failure) => {
                assert_eq!(scene.tree(), old, "step {step}: {failure}");
                scene.assert_told(&old, &failure.receipt);
                assert_eq!(scene.workspace(0..0).checkpoints().unwrap(), [], "step {step}");
                rolled_back += failure.receipt.rolled_back.len();
            }
        }
        assert_eq!(scene.workspace(0..0).recover().unwrap(), None, "step {step}");
    }
    assert!(rolled_back > 0);
}

#[test]
fn a_rollback_that_fails_too_is_told_and_resumed() {
    let (old, _, count) = rehearse();
    let mut all = Receipt::default();
    for step in 0..count {
        for length in [5, 16, 30, 45, 60] {
            let scene = Scene::new();
            let Err(failure) = write(&scene.workspace(step..step + length)) else { continue };
            scene.assert_told(&old, &failure.receipt);
            all.merge(*failure.receipt);
            scene.workspace(0..0).recover().unwrap();
            assert_eq!(scene.tree(), old, "{length} steps from {step}");
        }
    }
    let left = [all.changed_files, all.created_parents, all.leftover_temporary_files];
    assert!(all.uncertain && left.iter().all(|paths| !paths.is_empty()));
    assert!(all.partly_deleted_trees.iter().any(|path| path.ends_with("tree")));
}

#[test]
fn a_crash_at_any_step_is_recovered() {
    let (old, new, count) = rehearse();
    for step in 0..count {
        let scene = Scene::new();
        let result = write(&scene.workspace(step..usize::MAX));
        let workspace = scene.workspace(0..0);
        workspace.recover().unwrap();
        let ids: Vec<_> = workspace.checkpoints().unwrap().into_iter().map(|c| c.id).collect();
        assert_eq!(ids.len(), usize::from(result.is_ok()), "step {step}");
        if result.is_ok() {
            assert_eq!(scene.tree(), new, "step {step}");
            let rewind = workspace.plan_rewind(&ids, IfChanged::Refuse).unwrap();
            rewind.apply(&Label::new("undo"), Instant::now()).unwrap();
        }
        assert_eq!(scene.tree(), old, "step {step}");
    }
}

#[test]
fn a_crash_at_any_step_of_recovery_is_recovered() {
    let (old, _, count) = rehearse();
    for step in (0..count).rev().step_by(7) {
        for second in 0.. {
            let scene = Scene::new();
            if write(&scene.workspace(step..usize::MAX)).is_ok() {
                break;
            }
            let crashing = scene.workspace(second..usize::MAX);
            let _ = crashing.recover();
            scene.workspace(0..0).recover().unwrap();
            assert_eq!(scene.tree(), old, "steps {step} and {second}");
            if steps(&crashing) <= second {
                break;
            }
        }
    }
}

/// Crashes as late as still leaves the write unfinished.
fn crash_late(store: impl Fn(Workspace) -> Workspace) -> Scene {
    let crashed = (0..rehearse().2).rev().find_map(|step| {
        let scene = Scene::new();
        write(&store(scene.workspace(step..usize::MAX))).is_err().then_some(scene)
    });
    crashed.unwrap()
}

#[test]
fn recovery_spares_and_names_newer_work() {
    let scene = crash_late(|workspace| workspace);
    fs::write(scene.root.join("a"), "newer").unwrap();
    fs::write(scene.root.join("x/theirs"), "theirs").unwrap();
    let recovery = scene.workspace(0..0).recover().unwrap().unwrap();
    assert_eq!(recovery.receipt.changed_since, [scene.root.join("a")]);
    assert_eq!(recovery.receipt.created_parents, [scene.root.join("x")]);
    assert_eq!(recovery.receipt.checkpoint_ids, [recovery.checkpoint.id.as_str()]);
    assert!(recovery.to_string().contains(&*scene.root.join("a").to_string_lossy()));
    for (name, text) in [("a", "newer"), ("x/theirs", "theirs"), ("moved", "moved")] {
        assert_eq!(fs::read_to_string(scene.root.join(name)).unwrap(), text);
    }
    assert_eq!(scene.workspace(0..0).recover().unwrap(), None);
}

#[derive(Default)]
struct InMemory(Mutex<Vec<Checkpoint>>);

impl CheckpointStore for InMemory {
    fn save(&self, checkpoint: &Checkpoint) -> io::Result<()> {
        self.0.lock().unwrap().push(checkpoint.clone());
        Ok(())
    }
    fn load(&self, id: &str) -> io::Result<Option<Checkpoint>> {
        Ok(self.0.lock().unwrap().iter().find(|kept| kept.info().id == id).cloned())
    }
    fn list(&self) -> io::Result<Vec<CheckpointInfo>> {
        Ok(self.0.lock().unwrap().iter().map(|kept| kept.info().clone()).collect())
    }
    fn remove(&self, id: &str) -> io::Result<()> {
        self.0.lock().unwrap().retain(|kept| kept.info().id != id);
        Ok(())
    }
}

#[test]
fn a_hosts_store_can_die_with_the_process_and_can_rewind() {
    let in_memory = |workspace: Workspace| workspace.with_store(Arc::new(InMemory::default()));
    let (scene, old) = (crash_late(in_memory), Scene::new().tree());
    assert_ne!(scene.tree(), old);
    let workspace = in_memory(scene.workspace(0..0));
    assert!(workspace.recover().unwrap().is_some());
    assert_eq!(scene.tree(), old);

    let ids = write(&workspace).unwrap().checkpoint_ids;
    let rewind = workspace.plan_rewind(&ids, IfChanged::Refuse).unwrap();
    rewind.apply(&Label::new("undo"), Instant::now()).unwrap();
    assert_eq!(scene.tree(), old);
    assert!(!workspace.state.join("checkpoints").exists());
}

#[test]
fn a_damaged_journal_stops_writes_and_says_what_to_do() {
    let scene = crash_late(|workspace| workspace);
    let workspace = scene.workspace(0..0);
    fs::write(workspace.state.join("journal"), "warden-checkpoint 1\n{").unwrap();
    let plan = workspace.plan_replace("a".as_ref(), b"other", None).unwrap();
    let message = plan.lock(Instant::now()).unwrap_err().to_string();
    assert!(message.contains("damaged") && message.contains("or delete"), "{message}");
}
