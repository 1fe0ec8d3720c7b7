//! What each operation of a `WorkspaceEdit` does to an overlay.

use std::path::Path;

use warden_lsp_proto::{Encoding, IfExists, Operation};

use crate::entry::{Entry, Snapshot};
use crate::overlay::{LastLink, Overlay};
use crate::system::has_hard_links;
use crate::{Error, Refusal, text};

const MAX_TEXT_BYTES: u64 = 16 << 20;

impl Overlay {
    pub(crate) fn run(&mut self, operation: &Operation, encoding: Encoding) -> Result<(), Error> {
        match operation {
            Operation::Edit { edits, .. } if edits.is_empty() => Ok(()),
            Operation::Edit { path, edits, .. } => {
                self.rewrite(path, |old| text::apply(old, edits, encoding))
            }
            Operation::Create { path, if_exists } => self.create(path, *if_exists),
            Operation::Rename { from, to, if_exists } => self.rename(from, to, *if_exists),
            Operation::Delete { path, recursive, ignore_if_missing } => {
                let path = self.resolve(path, LastLink::Keep)?;
                match self.entry(&path)?.exists() {
                    false if *ignore_if_missing => Ok(()),
                    false => Err(Refusal::Missing.at(&path)),
                    true if !recursive && self.has_contents(&path)? => {
                        Err(Refusal::NotEmpty.at(&path))
                    }
                    true => self.take(&path).map(drop),
                }
            }
        }
    }

    pub(crate) fn rewrite(
        &mut self,
        named: &Path,
        change: impl FnOnce(&[u8]) -> Result<Vec<u8>, Refusal>,
    ) -> Result<(), Error> {
        self.file_limit = Some(MAX_TEXT_BYTES);
        let path = self.resolve(named, LastLink::Follow)?;
        self.file_limit = None;
        let file = &mut self.slot(&path)?.after;
        let bytes = match file.entry {
            Entry::File { .. } => change(&file.bytes),
            Entry::Folder { .. } => Err(Refusal::IsFolder),
            _ => Err(Refusal::Missing),
        };
        *file =
            Snapshot::file(bytes.map_err(|reason| reason.at(&path))?, file.entry.access().cloned());
        Ok(())
    }

    fn create(&mut self, named: &Path, if_exists: IfExists) -> Result<(), Error> {
        let path = self.resolve(named, LastLink::Keep)?;
        let found = self.entry(&path)?;
        match if_exists {
            IfExists::Skip if found.exists() => Ok(()),
            IfExists::Refuse if found.exists() => Err(Refusal::Exists.at(&path)),
            _ if found.is_folder() => Err(Refusal::IsFolder.at(&path)),
            _ => {
                let empty = Snapshot::file([], found.access().cloned());
                self.put(&path, empty).map(|slot| slot.moved_from = None)
            }
        }
    }

    fn rename(&mut self, from: &Path, to: &Path, if_exists: IfExists) -> Result<(), Error> {
        let (new_name, is_respelled) = (to.file_name(), from != to && folded(from) == folded(to));
        let is_name_respelled = from.file_name() != new_name;
        let (from, mut to) =
            (self.resolve(from, LastLink::Keep)?, self.resolve(to, LastLink::Keep)?);
        // Where case is ignored, a file's new spelling leads to the file itself.
        if let Some(name) = new_name.filter(|_| from == to && is_respelled) {
            if !is_name_respelled {
                return Err(Refusal::SameFile.at(&from));
            }
            to.set_file_name(name);
        }
        if !self.entry(&from)?.exists() {
            return Err(Refusal::Missing.at(&from));
        }
        let taken = self.entry(&to)?.exists();
        match if_exists {
            _ if from == to => return Ok(()),
            IfExists::Skip if taken => return Ok(()),
            IfExists::Refuse if taken => return Err(Refusal::Exists.at(&to)),
            _ => {}
        }
        if from.starts_with(&to) || to.starts_with(&from) {
            return Err(Refusal::Nested.at(&from));
        }
        self.take(&to)?;
        for (path, snapshot, origin) in self.take(&from)? {
            let full = self.workspace.root().join(&origin);
            let found = self.workspace.disk.inspect(&full).map_err(Error::io("read", &origin))?;
            if found.is_some_and(|found| has_hard_links(&full, &found)) {
                return Err(Refusal::HardLinked.at(&origin));
            }
            let below = path.components().skip(from.components().count());
            let path: std::path::PathBuf = to.components().chain(below).collect();
            self.put(&path, snapshot)?.moved_from = Some(origin).filter(|origin| *origin != path);
        }
        Ok(())
    }
}

fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}
