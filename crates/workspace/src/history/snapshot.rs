//! What each source file held at the session's last check.
//!
//! Texts lie end to end in one pack file. A durable session also keeps a journal, with one JSON line
//! for each file and later lines winning, so that a check appends only what it moved on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use warden_server_manager::{Stamp, decode_source};

use super::entries::Entries;

/// When a session starts, larger files are not copied.
const MAX_FIRST_COPY_BYTES: usize = 1 << 20;
/// While a snapshot is filled, its journal is written in parts of this size.
const MAX_UNWRITTEN_BYTES: usize = 64 << 10;
/// The pack is rewritten once this much of it is outdated.
const MAX_OUTDATED_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kept {
    Blob(String),
    Packed { offset: u64, length: u64 },
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) stamp: Option<Stamp>,
    pub(super) kept: Kept,
}

/// The text of each followed file at one moment, kept in files of the caller's choosing.
#[derive(Debug)]
pub struct Snapshot {
    pub(super) files: Entries,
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
        let (files, pack_bytes, outdated_bytes, unwritten) = Default::default();
        Ok(Self { files, pack, pack_bytes, outdated_bytes, journal, unwritten })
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
        let outdated_bytes =
            pack_bytes.saturating_sub(files.iter().map(|(_, entry)| packed_bytes(entry)).sum());
        Ok(Self {
            files,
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

    /// Takes in a file as it is at the session's start. It is copied unless git has it as `blob`,
    /// or the copies so far exceed `budget` bytes.
    pub(super) fn add(
        &mut self,
        path: PathBuf,
        stamp: Stamp,
        blob: Option<String>,
        budget: u64,
    ) -> io::Result<()> {
        let copy = || {
            let mut bytes = Vec::new();
            File::open(&path)
                .ok()?
                .take(MAX_FIRST_COPY_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
                .ok()?;
            (bytes.len() <= MAX_FIRST_COPY_BYTES).then_some(bytes)
        };
        let kept = match blob {
            Some(id) => Kept::Blob(id),
            None if self.pack_bytes > budget => Kept::Nothing,
            None => copy().map_or(Ok(Kept::Nothing), |bytes| self.append(&bytes))?,
        };
        self.put(path, Some(Entry { stamp: Some(stamp), kept }));
        if self.unwritten.len() > MAX_UNWRITTEN_BYTES { self.flush() } else { Ok(()) }
    }

    /// Notes what a file holds now. `None` is a file that cannot be read. On a full disk its text
    /// is unknown from here on, which a later check can say.
    pub(super) fn set(&mut self, path: &Path, stamp: Option<Stamp>, text: Option<&str>) {
        let kept = text.and_then(|text| self.append(text.as_bytes()).ok());
        self.put(path.to_owned(), Some(Entry { stamp, kept: kept.unwrap_or(Kept::Nothing) }));
    }

    pub(super) fn put(&mut self, path: PathBuf, entry: Option<Entry>) {
        if self.journal.is_some()
            && let Ok(line) = serde_json::to_vec(&(&path, &entry))
        {
            self.unwritten.push(b'\n');
            self.unwritten.extend(line);
        }
        // Its line in the journal is outdated too.
        self.outdated_bytes += self.files.get(&path).map_or(0, |old| packed_bytes(old) + 200);
        match entry {
            Some(entry) => self.files.insert(&path, entry),
            None => self.files.remove(&path),
        }
    }

    pub(super) fn text(&self, kept: &Kept) -> Option<Arc<str>> {
        self.bytes(kept).map(|bytes| decode_source(&bytes))
    }

    fn bytes(&self, kept: &Kept) -> Option<Vec<u8>> {
        let Kept::Packed { offset, length } = *kept else { return None };
        let (mut pack, mut bytes) = (&self.pack, Vec::new());
        pack.seek(SeekFrom::Start(offset)).ok()?;
        (pack.take(length).read_to_end(&mut bytes).ok()? as u64 == length).then_some(bytes)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<Kept> {
        let offset = self.pack.seek(SeekFrom::End(0))?;
        self.pack.write_all(bytes)?;
        self.pack_bytes = offset + bytes.len() as u64;
        Ok(Kept::Packed { offset, length: bytes.len() as u64 })
    }

    pub(super) fn pack_bytes(&self) -> u64 {
        self.pack_bytes
    }

    pub(super) fn is_dirty(&self) -> bool {
        !self.unwritten.is_empty()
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
        let live: Vec<_> = self
            .files
            .iter()
            .map(|(path, entry)| (path, entry.clone(), self.bytes(&entry.kept)))
            .collect();
        self.journal.iter().try_for_each(|journal| journal.set_len(0))?;
        self.files.clear();
        self.unwritten.clear();
        self.pack.set_len(0)?;
        (self.pack_bytes, self.outdated_bytes) = (0, 0);
        for (path, mut entry, bytes) in live {
            if let Kept::Packed { .. } = entry.kept {
                entry.kept = bytes.and_then(|it| self.append(&it).ok()).unwrap_or(Kept::Nothing);
            }
            self.put(path, Some(entry));
        }
        Ok(())
    }
}

fn packed_bytes(entry: &Entry) -> u64 {
    match entry.kept {
        Kept::Packed { length, .. } => length,
        _ => 0,
    }
}
