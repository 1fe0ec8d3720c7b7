//! The two trees of a revision: the checkout, and the commit at which it left that revision.

use std::path::{Path, PathBuf};

use tokio::time::Instant;
use warden_catalog::resolved;

use super::Trees;
use super::snapshot::{Entry, Kept};
use crate::git::{Blob, Git};
use crate::{Content, Error};

impl Trees {
    /// For trees that have just begun: makes every file that differs from the merge base with
    /// `revision` a change from what it held there.
    pub async fn go_back_to(&mut self, revision: &str, deadline: Instant) -> Result<(), Error> {
        let inventory = self.inventory.clone();
        let (git, unknown) = (inventory.git(deadline), || Error::Revision(revision.to_owned()));
        let Some(base) = git.merge_base(revision).await else {
            return Err(git.refusal().await.map_or_else(unknown, Error::Git));
        };
        for (path, id) in std::mem::take(&mut self.misspelled) {
            self.suppose_blob(path, id);
        }
        let mut waiting = vec![(inventory.root().to_owned(), base)];
        while let Some((folder, commit)) = waiting.pop() {
            let git = Git { workspace: &folder, ..git };
            let (differing, untracked, converted) =
                tokio::join!(git.differing_from(&commit), git.untracked(), git.converted());
            let (Some(differing), Some(untracked), Some(converted)) =
                (differing, untracked, converted)
            else {
                (folder != inventory.root()).then_some(()).ok_or_else(unknown)?;
                // A submodule that lacks its earlier commit may have had any text.
                let files =
                    inventory.files(|path| path.starts_with(&folder) && (self.is_code)(path));
                files.iter().for_each(|path| self.suppose(path, &Content::Unknown));
                continue;
            };
            // An untracked link that leads outside brings dependencies, which both trees need.
            let is_new =
                |path: &PathBuf| !path.is_symlink() || resolved(path).starts_with(inventory.root());
            let mut old: Vec<_> =
                untracked.into_iter().filter(is_new).map(|path| (path, None)).collect();
            old.extend(differing);
            old.retain(|(path, _)| self.is_followed(path) || self.is_gone(path));
            // A submodule's blobs are in a store of its own, so they are copied.
            let is_copied = |blob: &Blob| blob.is_link || folder != inventory.root();
            let copied = old.iter().filter_map(|it| it.1.as_ref()).filter(|blob| is_copied(blob));
            let ids: Vec<_> = copied.map(|blob| blob.id.clone()).collect();
            let mut contents = git.contents(&ids).await.unwrap_or_default().into_iter();
            for (path, blob) in old {
                let content =
                    blob.as_ref().filter(|blob| is_copied(blob)).and_then(|_| contents.next());
                match (blob, content) {
                    (None, _) => self.suppose(&path, &Content::Absent),
                    _ if converted.contains(&path) => self.suppose(&path, &Content::Unknown),
                    (Some(blob), Some(Content::Bytes(target))) if blob.is_link => {
                        let target = Path::new(&*String::from_utf8_lossy(&target)).to_owned();
                        self.suppose(&path, &Content::Link(target));
                    }
                    (_, Some(Content::Absent)) => self.suppose(&path, &Content::Unknown),
                    (_, Some(content)) => self.suppose(&path, &content),
                    (Some(Blob { id, .. }), None) => self.suppose_blob(path, id),
                }
            }
            waiting.extend(git.submodules_in(&commit).await.unwrap_or_default());
        }
        // Git knows such a file only by its old spelling, so it has not called the new one untracked.
        let new = self.suspects.iter().filter_map(|path| inventory.watch().respelled(path));
        for path in Vec::from_iter(new.filter(|path| !self.suspects.contains(path))) {
            self.suppose(&path, &Content::Absent);
        }
        Ok(())
    }

    fn suppose_blob(&mut self, path: PathBuf, id: String) {
        self.suspects.insert(path.clone());
        self.snapshot.put(path, Entry { kept: Kept::Blob(id), ..Entry::ABSENT });
    }

    fn is_gone(&self, path: &Path) -> bool {
        path.symlink_metadata().is_err() || self.inventory.watch().respelled(path).is_some()
    }
}
