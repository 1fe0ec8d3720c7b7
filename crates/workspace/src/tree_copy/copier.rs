//! Bringing a copy of a tree up to date, which leaves alone the copies that still are.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{io, thread};

use warden_catalog::{Furnishing, Language, resolved};
use warden_files::Stamp;

use super::embeds::Embeds;
use super::{TreeCopy, entries};
use crate::{Content, Edits, Inventory};

/// A larger file of data is linked, not copied.
const MAX_COPY_BYTES: u64 = 4 << 20;
/// Tools write to these, so a link would let a judge in the tree write to the checkout.
const NEVER_LINKED: [&str; 6] = [".git", "target", ".cache", "__pycache__", ".mypy_cache", ".jj"];
/// Most of the time goes into creating files, which the kernel can do for several threads at once.
const THREADS: usize = 4;
const MIN_FILES_A_THREAD: usize = 200;

/// By copy, the stamps of its original and of itself when it was made.
pub(super) type Stamps = HashMap<String, [Option<Stamp>; 2]>;

pub(super) struct Copier<'a> {
    pub(super) tree: &'a TreeCopy,
    pub(super) inventory: &'a Inventory,
    pub(super) edits: &'a Edits,
    pub(super) state: &'a Path,
    pub(super) deadline: Instant,
}

/// A file of which the tree is to have a copy.
struct Wanted {
    original: PathBuf,
    stamp: Stamp,
    copy: PathBuf,
    /// Whether anything is in the copy's place.
    is_taken: bool,
}

impl Copier<'_> {
    /// Takes the stamps of the last time, and gives those for the next.
    pub(super) fn copy_all(&self, known: &Stamps) -> io::Result<Stamps> {
        let inside = self.edits.iter().filter(|(path, _)| path.starts_with(&self.tree.checkout));
        let old_texts: Vec<_> = inside
            .filter_map(|(path, edit)| match (&edit.old, &edit.new) {
                (Content::Unknown, Content::Absent) => Some((self.tree.inside(path), "".into())),
                (Content::Absent | Content::Unknown, _) => None,
                (old, _) => Some((self.tree.inside(path), old.clone())),
            })
            .collect();
        let kept = old_texts.iter().flat_map(|(path, _)| path.ancestors()).collect();
        let wanted = self.make_folders(&kept)?;
        let stamps = thread::scope(|scope| {
            let copy =
                |part| thread::Builder::new().spawn_scoped(scope, move || self.copy(part, known));
            let parts = wanted.chunks(wanted.len().div_ceil(THREADS).max(MIN_FILES_A_THREAD));
            let mut stamps = Stamps::with_capacity(wanted.len());
            for worker in parts.map(copy).collect::<io::Result<Vec<_>>>()? {
                stamps.extend(worker.join().map_err(|_| io::Error::other("copying failed"))??);
            }
            io::Result::Ok(stamps)
        })?;
        for (copy, old) in old_texts.iter().filter(|(copy, old)| Content::read(copy).0 != *old) {
            copy.parent().map_or(Ok(()), |folder| make_folder(&self.tree.root, folder))?;
            remove(copy)?;
            match old {
                Content::Bytes(bytes) => fs::write(copy, bytes)?,
                Content::Link(target) => {
                    let target = self.tree.inside(target);
                    self.tree.linker.link(&target, copy, copy.with_file_name(&target).is_dir())?;
                }
                _ => {}
            }
        }
        // Where case is ignored, the old files have gone into a folder under its new spelling.
        for old in kept {
            if let Some(new) = self.inventory.watch().respelled(&self.tree.outside(old)) {
                let _ = fs::rename(old.with_file_name(new.file_name().unwrap_or_default()), old);
            }
        }
        self.tree.linker.finish(|| self.keep_deadline())?;
        self.furnish()?;
        Ok(stamps)
    }

    fn furnish(&self) -> io::Result<()> {
        let (TreeCopy { checkout, root, .. }, units) = (self.tree, self.inventory.units());
        let wanted = |it: &Language| it.ecosystem().furnish(checkout, root, &units.packages(*it));
        for furnishing in Language::ALL.iter().flat_map(wanted) {
            let (Furnishing::Link(path, _) | Furnishing::Text(path, _)) = &furnishing;
            let Some(folder) = path.parent().filter(|it| it.starts_with(root)) else { continue };
            make_folder(root, folder)?;
            remove(path)?;
            match &furnishing {
                Furnishing::Link(_, target) => self.tree.linker.link(target, path, true)?,
                Furnishing::Text(_, text) => fs::write(path, text)?,
            }
        }
        Ok(())
    }

    /// Makes the folders and links, removes what is neither in the checkout nor `kept`, and lists
    /// the files.
    fn make_folders(&self, kept: &HashSet<&Path>) -> io::Result<Vec<Wanted>> {
        let (mut waiting, mut wanted) = (vec![self.tree.checkout.clone()], Vec::new());
        let (mut embeds, units) = (Embeds::default(), self.inventory.units());
        while let Some(folder) = waiting.pop() {
            self.keep_deadline()?;
            let inside = self.tree.inside(&folder);
            make_folder(&self.tree.root, &inside)?;
            let mut stale: HashMap<_, _> = entries(&inside).collect();
            for (original, name) in entries(&folder) {
                let is_left_out =
                    self.edits.get(&original).is_some_and(|it| it.old != Content::Unknown)
                        || original == self.state
                        || (NEVER_LINKED.contains(&&*name) && !self.inventory.owns(&original));
                let data = (!is_left_out).then(|| fs::symlink_metadata(&original));
                let Some(Ok(data)) = data else { continue };
                let copy = inside.join(&name);
                let is_taken = stale.remove(&copy).is_some();
                if data.is_dir() && self.is_entered(&original) {
                    waiting.push(original);
                } else if data.is_file() && self.is_copied(&original, &data) {
                    wanted.push(Wanted { original, stamp: Stamp::from(&data), copy, is_taken });
                } else if data.is_file() && embeds.has(&original, &units) {
                    // An embedded file only has to exist, and its text may be a secret.
                    if Content::read(&copy).0 != "".into() {
                        remove(&copy)?;
                        fs::write(&copy, "")?;
                    }
                } else {
                    self.link(&original, &data, &copy)?;
                }
            }
            stale.retain(|path, name| !kept.contains(&**path) && !NEVER_LINKED.contains(&&**name));
            stale.keys().try_for_each(|path| remove(path))?;
        }
        Ok(wanted)
    }

    /// A compiler would follow a link to code, and resolve its imports in the checkout.
    fn is_copied(&self, path: &Path, data: &Metadata) -> bool {
        let is_code = || Language::of_name(path).is_some();
        !self.inventory.is_withheld(path)
            && (is_code() || (data.len() <= MAX_COPY_BYTES && self.inventory.owns(path)))
    }

    /// A folder of dependencies is entered where the links in it to the checkout's own packages
    /// must lead into the tree.
    fn is_entered(&self, path: &Path) -> bool {
        self.inventory.watch().is_ignored(path).is_some()
            || Language::ALL.iter().any(|it| it.ecosystem().holds_links(path))
    }

    fn copy(
        &self,
        files: &[Wanted],
        known: &Stamps,
    ) -> io::Result<Vec<(String, [Option<Stamp>; 2])>> {
        let copy_one = |Wanted { original, stamp, copy, is_taken }: &Wanted| {
            self.keep_deadline()?;
            let key = copy.to_string_lossy().into_owned();
            let present = || [Some(*stamp), Stamp::of(copy)];
            if let Some(stamps) = known.get(&key).filter(|it| **it == present()) {
                return Ok((key, *stamps));
            }
            if *is_taken {
                remove(copy)?;
            }
            // A file that cannot be read is missing for the judge in either place.
            let _ = fs::copy(original, copy);
            Ok((key, present()))
        };
        files.iter().map(copy_one).collect()
    }

    fn link(&self, original: &Path, data: &Metadata, copy: &Path) -> io::Result<()> {
        // A link that leads nowhere may lead to a folder that the edits took away.
        let lost = fs::read_link(original).ok().filter(|_| !original.exists());
        let real =
            resolved(&lost.as_ref().map_or(original.into(), |it| original.with_file_name(it)));
        let is_copied = lost.is_some()
            || (data.is_symlink() && self.inventory.watch().is_ignored(&real).is_some());
        let target = if is_copied { self.tree.inside(&real) } else { real };
        if fs::read_link(copy).is_ok_and(|known| known == target) {
            return Ok(());
        }
        remove(copy)?;
        self.tree.linker.link(&target, copy, original.is_dir())
    }

    fn keep_deadline(&self) -> io::Result<()> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) }
    }
}

/// Makes each folder on the way down from `top`. A link left in the place of one would lead the
/// writes below it into the checkout.
pub(super) fn make_folder(top: &Path, folder: &Path) -> io::Result<()> {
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
