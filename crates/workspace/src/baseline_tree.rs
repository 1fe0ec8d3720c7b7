//! The checkout as it was before some edits, laid out in the state folder for a judge that reads
//! the disk.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use sha2::{Digest, Sha256};
use warden_catalog::resolved;
use warden_server_manager::{Stamp, read_source};

use crate::installed::{entries, site_packages};
use crate::{Edits, Inventory, Text};

/// The format's version is in the name of the folder that holds all trees.
const TREES: &str = "trees-v1";
const STAMPS: &str = "stamps.json";
/// A larger file is linked, not copied.
const MAX_COPY_BYTES: u64 = 4 << 20;
/// A tree that was not used for this long is removed.
const MAX_IDLE: Duration = Duration::from_secs(7 * 86_400);
/// Tools write to these, so a link would let a judge in the tree write to the checkout.
const NEVER_LINKED: [&str; 6] = [".git", "target", ".cache", "__pycache__", ".mypy_cache", ".jj"];

/// A copy of a checkout with the old text of the edited files, and its dependencies linked in.
///
/// Each checkout has one, which is updated in place so that a compiler's cache in it stays warm.
/// It is held alone until this value is dropped.
#[derive(Debug)]
pub struct BaselineTree {
    checkout: PathBuf,
    root: PathBuf,
    _lock: File,
}

impl BaselineTree {
    /// Lays the tree out. This blocks. It fails with [`WouldBlock`](io::ErrorKind::WouldBlock)
    /// while someone else holds the tree, and where an edit's old text is unknown.
    pub fn lay_out(
        state: &Path,
        inventory: &Inventory,
        edits: &Edits,
        deadline: Instant,
    ) -> io::Result<Self> {
        if edits.values().any(|edit| edit.old == Text::Unknown) {
            return Err(io::Error::other("the old text of a changed file is unknown"));
        }
        let checkout = inventory.root().to_owned();
        let digest = Sha256::digest(checkout.as_os_str().as_encoded_bytes());
        let name: String = digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        let mut folders = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(state.join(TREES).join(&name))?;
        let own = resolved(&state.join(TREES).join(name));
        let lock = File::create(own.join("lock"))?;
        lock.try_lock()?;
        lock.set_modified(SystemTime::now())?;
        remove_idle(&state.join(TREES));

        let root = own.join("tree").join(checkout.file_name().unwrap_or_default());
        let tree = Self { checkout, root, _lock: lock };
        let stamps =
            fs::read(own.join(STAMPS)).ok().and_then(|it| serde_json::from_slice(&it).ok());
        // After an interruption nothing is known of any copy.
        let _ = fs::remove_file(own.join(STAMPS));
        let (before, after) = (stamps.unwrap_or_default(), HashMap::new());
        let mut copier = Copier { tree: &tree, inventory, edits, state, before, after, deadline };
        copier.copy_all()?;
        fs::write(own.join(STAMPS), serde_json::to_vec(&copier.after)?)?;
        Ok(tree)
    }

    /// The tree's counterpart of the checkout's top.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The tree's counterpart of a path in the checkout. Any other path stays as it is.
    pub fn inside(&self, path: &Path) -> PathBuf {
        rebased(path, &self.checkout, &self.root)
    }

    /// The checkout's counterpart of a path in the tree.
    pub fn outside(&self, path: &Path) -> PathBuf {
        rebased(path, &self.root, &self.checkout)
    }

    /// Editable installs lead from a Python environment back into the checkout. These are the
    /// tree's counterparts of those folders, which must come first on the module path.
    pub fn python_path(&self, package_folders: &[PathBuf]) -> Vec<PathBuf> {
        let environments = package_folders
            .iter()
            .flat_map(|folder| folder.ancestors().find(|above| above.join("pyvenv.cfg").is_file()));
        let files = environments.flat_map(site_packages).flat_map(|folder| entries(&folder));
        let lists = files.filter(|(_, name)| name.ends_with(".pth"));
        let texts: Vec<_> = lists.filter_map(|(path, _)| read_source(&path).ok()).collect();
        let folders = texts.iter().flat_map(|text| text.lines()).map(Path::new);
        folders.filter(|it| it.starts_with(&self.checkout)).map(|it| self.inside(it)).collect()
    }
}

fn rebased(path: &Path, from: &Path, to: &Path) -> PathBuf {
    let below = path.strip_prefix(from);
    below.map_or(path.to_owned(), |below| to.components().chain(below.components()).collect())
}

fn remove_idle(trees: &Path) {
    for (folder, _) in entries(trees) {
        let used = fs::metadata(folder.join("lock")).and_then(|lock| lock.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|idle| idle > MAX_IDLE)) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// Brings a tree up to date, and leaves alone the copies that still are.
struct Copier<'a> {
    tree: &'a BaselineTree,
    inventory: &'a Inventory,
    edits: &'a Edits,
    state: &'a Path,
    /// By copy, the stamps of its original and of itself when it was made.
    before: HashMap<String, [Option<Stamp>; 2]>,
    after: HashMap<String, [Option<Stamp>; 2]>,
    deadline: Instant,
}

impl Copier<'_> {
    fn copy_all(&mut self) -> io::Result<()> {
        let old_texts = || {
            let inside =
                self.edits.iter().filter(|(path, _)| path.starts_with(&self.tree.checkout));
            inside.filter_map(|(path, edit)| Some((self.tree.inside(path), edit.old.known()?)))
        };
        let old_texts: Vec<_> = old_texts().collect();
        let mut kept: HashSet<PathBuf> =
            old_texts.iter().flat_map(|(path, _)| path.ancestors()).map(PathBuf::from).collect();
        let mut waiting = vec![self.tree.checkout.clone()];
        while let Some(folder) = waiting.pop() {
            if Instant::now() >= self.deadline {
                return Err(io::ErrorKind::TimedOut.into());
            }
            let copy = self.tree.inside(&folder);
            make_folder(&self.tree.root, &copy)?;
            for (path, name) in entries(&folder) {
                let is_left_out = self.edits.contains_key(&path) || path == self.state;
                if is_left_out || (NEVER_LINKED.contains(&&*name) && !self.inventory.owns(&path)) {
                    continue;
                }
                let Ok(data) = fs::symlink_metadata(&path) else { continue };
                kept.insert(copy.join(&name));
                if data.is_dir() && self.is_entered(&path, &name) {
                    waiting.push(path);
                } else {
                    self.place(&path, &data, &copy.join(name))?;
                }
            }
            let stale = entries(&copy).filter(|(path, _)| !kept.contains(path));
            for (path, _) in stale.filter(|(_, name)| !NEVER_LINKED.contains(&&**name)) {
                remove(&path)?;
            }
        }
        for (copy, text) in old_texts {
            if read_source(&copy).ok().as_ref() != Some(text) || copy.is_symlink() {
                copy.parent().map_or(Ok(()), |folder| make_folder(&self.tree.root, folder))?;
                remove(&copy)?;
                fs::write(&copy, text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// `node_modules` and its scopes are entered, since the links to the checkout's own packages
    /// in them must lead into the tree.
    fn is_entered(&self, path: &Path, name: &str) -> bool {
        let is_scope = name.starts_with('@') && path.with_file_name("").ends_with("node_modules");
        self.inventory.watch().is_ignored(path).is_some() || name == "node_modules" || is_scope
    }

    fn place(&mut self, original: &Path, data: &Metadata, copy: &Path) -> io::Result<()> {
        if data.is_file() && data.len() <= MAX_COPY_BYTES {
            let (key, stamp) = (copy.to_string_lossy().into_owned(), Some(Stamp::from(data)));
            let known = self.before.remove(&key).filter(|it| *it == [stamp, Stamp::of(copy)]);
            if known.is_none() {
                remove(copy)?;
                // A file that cannot be read is missing for the judge in either place.
                let _ = fs::copy(original, copy);
            }
            self.after.insert(key, known.unwrap_or_else(|| [stamp, Stamp::of(copy)]));
            return Ok(());
        }
        let real = resolved(original);
        let is_copied = data.is_symlink() && self.inventory.watch().is_ignored(&real).is_some();
        let target = if is_copied { self.tree.inside(&real) } else { real };
        if fs::read_link(copy).is_ok_and(|known| known == target) {
            return Ok(());
        }
        remove(copy)?;
        link(&target, copy, original.is_dir())
    }
}

/// Makes each folder on the way down from `top`. A link left in the place of one would lead the
/// writes below it into the checkout.
fn make_folder(top: &Path, folder: &Path) -> io::Result<()> {
    let way: Vec<_> = folder.ancestors().take_while(|above| above.starts_with(top)).collect();
    for step in way.into_iter().rev() {
        if !fs::symlink_metadata(step).is_ok_and(|data| data.is_dir()) {
            remove(step)?;
            fs::create_dir_all(step)?;
        }
    }
    Ok(())
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(data) if data.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
        Err(_) => Ok(()),
    }
}

#[cfg(unix)]
fn link(target: &Path, at: &Path, _is_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
fn link(target: &Path, at: &Path, is_folder: bool) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(target, at) } else { symlink_file(target, at) }
}
