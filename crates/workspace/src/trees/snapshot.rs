//! What each file held when it was last seen, and what it holds without the session's changes.
//!
//! Texts lie end to end in one pack file. A durable session also keeps a journal, with one JSON line
//! for each file and later lines winning, so that a check appends only what it moved on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use warden_files::{IgnoreRules, Stamp};

use super::entries::Entries;
use crate::{Content, digest};

/// When a session starts, larger files are not copied.
const MAX_FIRST_COPY_BYTES: u64 = 1 << 20;
/// While a snapshot is filled, its journal is written in parts of this size.
const MAX_UNWRITTEN_BYTES: usize = 64 << 10;
/// The pack is rewritten once this much of it is outdated.
const MAX_OUTDATED_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kept {
    Blob(String),
    Packed {
        offset: u64,
        length: u64,
        #[serde(default)]
        digest: u64,
    },
    Link(PathBuf),
    Absent,
    /// An ignored file of which it matters only that it is there. It stands for an empty one.
    Present,
    /// Its text was not kept, and is told from others by this stamp.
    Stamped(Stamp),
    /// The same, by a digest of the text.
    Hashed(u64),
    /// Nothing is known of it.
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) stamp: Option<Stamp>,
    pub(super) kept: Kept,
    /// What the tree without the session's changes has, where that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) without: Option<Box<Kept>>,
}

impl Entry {
    pub(super) const ABSENT: Self = Self { stamp: None, kept: Kept::Absent, without: None };

    pub(super) fn without(&self) -> &Kept {
        self.without.as_deref().unwrap_or(&self.kept)
    }

    /// Its share in the ids of the two trees.
    fn shares(&self, name: &Path) -> [u64; 2] {
        [&self.kept, self.without()].map(|kept| match kept {
            // Builds make such files all the time, so only the loss of one makes another tree.
            Kept::Absent if *self.without() == Kept::Present => digest(name),
            Kept::Absent | Kept::Present => 0,
            // A worktree's or a submodule's link to its repository says only where the checkout lies.
            _ if name.ends_with(".git") => 0,
            Kept::Blob(id) => digest((
                name,
                id.get(..16).and_then(|it| u64::from_str_radix(it, 16).ok()).unwrap_or(digest(id)),
            )),
            Kept::Packed { digest: 0, .. } | Kept::Nothing => digest((name, self.stamp, 0)),
            Kept::Packed { digest: text, .. } | Kept::Hashed(text) => digest((name, text)),
            Kept::Link(target) => digest((name, target)),
            Kept::Stamped(stamp) => digest((name, stamp)),
        })
    }
}

/// Both texts of each followed file, kept in files of the caller's choosing.
#[derive(Debug)]
pub struct Snapshot {
    pub(super) files: Entries,
    root: PathBuf,
    /// The sums of the entries' shares.
    pub(super) ids: [u64; 2],
    pack: File,
    pack_bytes: u64,
    outdated_bytes: u64,
    journal: Option<File>,
    unwritten: Vec<u8>,
}

impl Snapshot {
    /// An empty one in these files.
    pub fn new(pack: File, journal: Option<File>) -> io::Result<Self> {
        pack.set_len(0)?;
        journal.iter().try_for_each(|journal| journal.set_len(0))?;
        let (files, root, ids, pack_bytes, outdated_bytes, unwritten) = Default::default();
        Ok(Self { files, root, ids, pack, pack_bytes, outdated_bytes, journal, unwritten })
    }

    /// Reads a journal. A line that a crash cut short is passed over.
    pub fn resume(pack: File, journal: File) -> io::Result<Self> {
        let mut files = Entries::default();
        for line in BufReader::new(&journal).split(b'\n') {
            match serde_json::from_slice::<(PathBuf, Option<Entry>)>(&line?) {
                Ok((path, Some(entry))) => files.insert(&path, entry),
                Ok((path, None)) => files.remove(&path),
                Err(_) => {}
            }
        }
        let pack_bytes = pack.metadata()?.len();
        let outdated_bytes = pack_bytes
            .saturating_sub(files.iter().map(|(_, entry)| packed_bytes(&entry.kept)).sum());
        Ok(Self {
            files,
            root: PathBuf::new(),
            ids: [0; 2],
            pack,
            pack_bytes,
            outdated_bytes,
            journal: Some(journal),
            unwritten: Vec::new(),
        })
    }

    /// Goes on in a private copy, and leaves the files to the process that holds them.
    pub fn detach(&mut self, mut copy: File) -> io::Result<()> {
        self.pack.rewind()?;
        self.pack_bytes = io::copy(&mut self.pack, &mut copy)?;
        (self.pack, self.journal) = (copy, None);
        Ok(())
    }

    /// Wipes the texts of the files that git ignores. Where the checkout is gone, nothing tells
    /// which those are, and all go.
    pub fn forget_ignored(&mut self) -> io::Result<()> {
        let entries = Vec::from_iter(self.files.iter().map(|(path, it)| (path, it.clone())));
        let mut rules = IgnoreRules::default();
        let is_gone = !entries.iter().any(|(path, _)| path.exists());
        for (path, mut entry) in entries {
            let (stamp, is_packed) = (entry.stamp, |kept: &&mut Kept| packed_bytes(kept) > 0);
            let both = [&mut entry.kept].into_iter().chain(entry.without.as_deref_mut());
            let texts: Vec<_> = both.filter(is_packed).collect();
            if !texts.is_empty() && (is_gone || rules.ignore(&path)) {
                texts.into_iter().for_each(|it| *it = stamp.map_or(Kept::Nothing, Kept::Stamped));
                self.put(path, entry);
            }
        }
        self.compact()?;
        self.flush()
    }

    /// Makes it a snapshot of this checkout.
    pub(super) fn attach(&mut self, inventory: &crate::Inventory) {
        self.files.join(&inventory.entries);
        self.root = inventory.root().to_owned();
        let shares = self.files.iter().map(|(path, entry)| self.shares(&path, Some(entry)));
        self.ids = shares.fold([0; 2], |sums, it| [0, 1].map(|at| sums[at].wrapping_add(it[at])));
    }

    fn shares(&self, path: &Path, entry: Option<&Entry>) -> [u64; 2] {
        entry.map_or([0; 2], |it| it.shares(path.strip_prefix(&self.root).unwrap_or(path)))
    }

    /// Takes in a file as it is at the session's start. It is copied unless git has it as `blob`,
    /// or the copies so far exceed `budget` bytes.
    pub(super) fn add(
        &mut self,
        path: PathBuf,
        stamp: Stamp,
        blob: Option<String>,
        budget: u64,
    ) -> io::Result<()> {
        let is_small = || path.symlink_metadata().is_ok_and(|it| it.len() <= MAX_FIRST_COPY_BYTES);
        let kept = match blob {
            Some(id) => Kept::Blob(id),
            None if self.pack_bytes >= budget || !is_small() => Kept::Stamped(stamp),
            None => self.keep(&Content::read(&path).0, Some(stamp)),
        };
        self.put(path, Entry { stamp: Some(stamp), kept, without: None });
        if self.unwritten.len() > MAX_UNWRITTEN_BYTES { self.flush() } else { Ok(()) }
    }

    /// Stores a content. On a full disk it is unknown to a later process, which can say so.
    pub(super) fn keep(&mut self, content: &Content, stamp: Option<Stamp>) -> Kept {
        let kept = match content {
            Content::Absent => Some(Kept::Absent),
            Content::Link(target) => Some(Kept::Link(target.clone())),
            Content::Bytes(bytes) => self.append(bytes).ok(),
            Content::Unknown => None,
        };
        kept.or(stamp.map(Kept::Stamped)).unwrap_or(Kept::Nothing)
    }

    pub(super) fn entry(&self, path: &Path) -> Entry {
        self.files.get(path).cloned().unwrap_or(Entry::ABSENT)
    }

    pub(super) fn put(&mut self, path: PathBuf, entry: Entry) {
        let entry = Some(entry).filter(|it| it.kept != Kept::Absent || it.without.is_some());
        if self.journal.is_some()
            && let Ok(line) = serde_json::to_vec(&(&path, &entry))
        {
            self.unwritten.push(b'\n');
            self.unwritten.extend(line);
        }
        let [old, new] = [self.files.get(&path), entry.as_ref()].map(|it| self.shares(&path, it));
        self.ids = [0, 1].map(|at| self.ids[at].wrapping_sub(old[at]).wrapping_add(new[at]));
        // The 200 bytes stand for the old entry's line in the journal.
        self.outdated_bytes += self.files.get(&path).map_or(0, |old| packed_bytes(&old.kept) + 200);
        match entry {
            Some(entry) => self.files.insert(&path, entry),
            None => self.files.remove(&path),
        }
    }

    /// What was kept, unless git has it.
    pub(super) fn content(&self, kept: &Kept) -> Content {
        let read = |offset, length| {
            let (mut pack, mut bytes) = (&self.pack, Vec::new());
            pack.seek(SeekFrom::Start(offset)).ok()?;
            (pack.take(length).read_to_end(&mut bytes).ok()? as u64 == length).then_some(bytes)
        };
        match kept {
            Kept::Packed { offset, length, .. } => {
                read(*offset, *length).map_or(Content::Unknown, |it| Content::Bytes(it.into()))
            }
            Kept::Link(target) => Content::Link(target.clone()),
            Kept::Absent => Content::Absent,
            Kept::Present => "".into(),
            Kept::Blob(_) | Kept::Stamped(_) | Kept::Hashed(_) | Kept::Nothing => Content::Unknown,
        }
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<Kept> {
        let offset = self.pack.seek(SeekFrom::End(0))?;
        self.pack.write_all(bytes)?;
        self.pack_bytes = offset + bytes.len() as u64;
        Ok(Kept::Packed { offset, length: bytes.len() as u64, digest: text_id(bytes) })
    }

    pub(super) fn pack_bytes(&self) -> u64 {
        self.pack_bytes
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if self.outdated_bytes > MAX_OUTDATED_BYTES.max(self.pack_bytes / 2) {
            self.compact()?;
        }
        if let Some(journal) = self.journal.as_mut().filter(|_| !self.unwritten.is_empty()) {
            journal.seek(SeekFrom::End(0))?;
            journal.write_all(&self.unwritten)?;
        }
        self.unwritten = Vec::new();
        Ok(())
    }

    /// The journal is emptied first, so a crash here loses the baseline but cannot garble it.
    fn compact(&mut self) -> io::Result<()> {
        let read = |(path, entry): (PathBuf, &Entry)| {
            (path, entry.clone(), [&entry.kept, entry.without()].map(|it| self.content(it)))
        };
        let live: Vec<_> = self.files.iter().map(read).collect();
        self.journal.iter().try_for_each(|journal| journal.set_len(0))?;
        self.files.clear();
        self.unwritten.clear();
        self.pack.set_len(0)?;
        (self.ids, self.pack_bytes, self.outdated_bytes) = Default::default();
        for (path, mut entry, contents) in live {
            let both = [&mut entry.kept].into_iter().chain(entry.without.as_deref_mut());
            for (kept, content) in both.zip(contents).filter(|it| packed_bytes(it.0) > 0) {
                *kept = self.keep(&content, None);
            }
            self.put(path, entry);
        }
        Ok(())
    }
}

/// The start of the id that git would give a text, so that a tree has one id however its texts are kept.
pub(super) fn text_id(bytes: &[u8]) -> u64 {
    let id =
        Sha1::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    id.first_chunk().map_or(0, |start| u64::from_be_bytes(*start))
}

fn packed_bytes(kept: &Kept) -> u64 {
    match kept {
        Kept::Packed { length, .. } => *length,
        _ => 0,
    }
}
