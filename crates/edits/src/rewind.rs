//! Turns checkpoints back into a plan.

use crate::checkpoint::Record;
use crate::entry::{Entry, Snapshot};
use crate::overlay::Overlay;
use crate::{Checkpoint, Error, Plan, Refusal, Workspace};

/// What a rewind does about a file that changed after its checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfChanged {
    /// The whole rewind is refused.
    #[default]
    Refuse,
    /// The newer work is overwritten. The rewind's own checkpoint keeps it.
    Overwrite,
}

impl Workspace {
    /// Plans to undo checkpoints, given in any order, as one edit that takes the newest first.
    pub fn plan_rewind(&self, ids: &[impl AsRef<str>], changed: IfChanged) -> Result<Plan, Error> {
        let load = |id: &str| {
            let found = self.store.load(id).map_err(Error::Store)?;
            found.ok_or_else(|| Error::UnknownCheckpoint(id.to_owned()))
        };
        let mut all: Vec<Checkpoint> =
            ids.iter().map(|id| load(id.as_ref())).collect::<Result<_, _>>()?;
        all.sort_by(|one, two| one.info().order().cmp(&two.info().order()));
        all.dedup_by(|one, two| one.info().id == two.info().id);
        let mut overlay = Overlay::new(self);
        all.iter().rev().try_for_each(|checkpoint| overlay.undo(&checkpoint.records, changed))?;
        Plan::new(overlay, all.iter().map(|checkpoint| checkpoint.info().id.clone()).collect())
    }
}

impl Overlay {
    pub(crate) fn undo(&mut self, records: &[Record], if_changed: IfChanged) -> Result<(), Error> {
        let mut newer = Vec::new();
        for record @ Record { path, before, after, .. } in records.iter().rev() {
            let now = self.entry(path)?;
            let untouched = now.matches(after) || now.matches(before);
            self.clear_for(record)?;
            // Files that someone put into a folder of ours keep it, unless a file needs its place.
            let blocked = before.is_leaf() && self.entry(path)?.is_folder();
            if blocked || !untouched {
                newer.push(path);
            }
            if if_changed == IfChanged::Overwrite && (blocked || !untouched && !before.is_folder())
            {
                self.take(path)?;
            }
        }
        if let (IfChanged::Refuse, Some(first)) = (if_changed, newer.pop()) {
            return Err(Refusal::ChangedSince(newer.len()).at(first));
        }
        records.iter().try_for_each(|record| self.restore(record))
    }

    /// Removes a file or an empty folder. Call it for contents before their folder.
    pub(crate) fn clear_for(&mut self, Record { path, .. }: &Record) -> Result<(), Error> {
        if !self.entry(path)?.is_folder() || !self.has_contents(path)? {
            self.slot(path)?.after = Snapshot::default();
        }
        Ok(())
    }

    /// Puts back what the record's path held. Call it for a folder before its contents.
    pub(crate) fn restore(&mut self, record: &Record) -> Result<(), Error> {
        if record.before.is_leaf() && self.entry(&record.path)?.is_folder() {
            return Err(Refusal::IsFolder.at(&record.path));
        }
        if record.before.exists() {
            let mut old = record.old();
            // No write changes the attributes of what stays in its place, so the present ones stay.
            let present = &self.slot(&record.path)?.before.entry;
            if let (Entry::File { access: Some(now), .. }, Entry::File { access: Some(then), .. })
            | (Entry::Folder { access: Some(now) }, Entry::Folder { access: Some(then) }) =
                (present, &mut old.entry)
                && record.after.access().is_some_and(|it| it.attributes == then.attributes)
            {
                then.attributes.clone_from(&now.attributes);
            }
            self.put(&record.path, old)?;
        }
        Ok(())
    }
}
