//! The texts that a session's changes have given files, in any of its checkouts.
//!
//! When git brings one back, as a stash or a branch does, this says what was the session's in it.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use warden_workspace::Content;

/// Past this size, the older half is forgotten.
const MAX_BYTES: u64 = 64 << 20;

/// A file as the session once had it.
#[derive(Debug)]
pub(crate) struct Had {
    /// Its path from the top of its checkout.
    name: PathBuf,
    pub(crate) text: Content,
    pub(crate) without: Content,
}

/// One line for each text: `[name, text, without]`, with `null` for a file that is absent.
#[derive(Debug)]
pub(crate) struct Past {
    file: File,
    root: PathBuf,
    unwritten: Vec<u8>,
}

impl Past {
    /// The file must be open for reading and appending.
    pub(super) fn new(file: File, root: &Path) -> Self {
        Self { file, root: root.to_owned(), unwritten: Vec::new() }
    }

    /// Those of `all` that are of this file.
    pub(crate) fn of<'h>(&self, path: &Path, all: &'h [Had]) -> Vec<&'h Had> {
        let name = self.name(path);
        all.iter().filter(|had| had.name == name).collect()
    }

    fn name<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// Anything but text is left out.
    pub(crate) fn add(&mut self, path: &Path, text: &Content, without: &Content) {
        let stored = |content: &Content| match content {
            Content::Absent => Some(None),
            Content::Bytes(bytes) => str::from_utf8(bytes).ok().map(|it| Some(it.to_owned())),
            _ => None,
        };
        if let (Some(text), Some(without)) = (stored(text), stored(without))
            && text != without
            && self.unwritten.len() as u64 <= MAX_BYTES / 2
            && let Ok(line) = serde_json::to_vec(&(self.name(path), text, without))
        {
            self.unwritten.push(b'\n');
            self.unwritten.extend(line);
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        append(&self.file, &std::mem::take(&mut self.unwritten), MAX_BYTES)
    }

    /// The oldest comes first.
    pub(crate) fn read(&self) -> Vec<Had> {
        let content =
            |text: Option<String>| text.map_or(Content::Absent, |text| text.as_str().into());
        let had =
            |(name, text, without)| Had { name, text: content(text), without: content(without) };
        let bytes = read_all(&self.file).unwrap_or_default();
        bytes
            .split(|&byte| byte == b'\n')
            .filter_map(|it| serde_json::from_slice(it).ok())
            .map(had)
            .collect()
    }
}

fn read_all(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// Appends to a file of lines, whose older half goes once it is past `limit`.
pub(super) fn append(mut file: &File, lines: &[u8], limit: u64) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    } else if file.seek(io::SeekFrom::End(0))? > limit {
        let all = read_all(file)?;
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&all[all.len() / 2..])?;
    }
    file.write_all(lines)
}
