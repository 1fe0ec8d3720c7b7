//! A history that starts at a commit.

use std::path::Path;
use std::sync::Arc;

use tokio::time::Instant;

use super::snapshot::{Entry, Kept};
use super::{Follows, History, Snapshot};
use crate::git::Git;
use crate::{Error, Inventory};

impl History {
    /// Takes for its snapshot the commit at which the checkout left `revision`. The snapshot, which
    /// must be empty, gets only the files that differ from that commit.
    pub async fn since(
        inventory: Arc<Inventory>,
        mut snapshot: Snapshot,
        revision: &str,
        follows: Follows<'_>,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let changes = inventory.watch().subscribe();
        inventory.refresh(deadline).await?;
        changes.take();
        inventory.refresh_embeds(deadline).await;
        let (git, unknown) = (inventory.git(deadline), || Error::Revision(revision.to_owned()));
        let base = git.merge_base(revision).await.ok_or_else(unknown)?;
        let (differing, untracked, converted) =
            tokio::join!(git.differing_from(&base), git.untracked(), git.converted());
        let converted = converted.ok_or_else(unknown)?;
        let untracked = untracked.ok_or_else(unknown)?.into_iter().map(|path| (path, None));
        let mut suspects = std::collections::BTreeMap::new();
        let is_wanted = |path: &Path| {
            (follows(path, false) || inventory.is_embedded(path))
                && (inventory.owns(path) || !path.exists())
        };
        for (path, blob) in untracked.chain(differing.ok_or_else(unknown)?) {
            if is_wanted(&path) {
                let kept =
                    |id| if converted.contains(&path) { Kept::Nothing } else { Kept::Blob(id) };
                snapshot.put(path.clone(), blob.map(|id| Entry { stamp: None, kept: kept(id) }));
                suspects.insert(path, false);
            }
        }
        // A submodule's blobs are in a store of its own, so their texts are copied.
        for (folder, commit) in git.submodules_in(&base).await.unwrap_or_default() {
            let git = Git { workspace: &folder, ..git };
            let Some(mut differing) = git.differing_from(&commit).await else { continue };
            differing.extend(git.untracked().await.into_iter().flatten().map(|path| (path, None)));
            differing.retain(|path, _| is_wanted(path));
            let ids: Vec<_> = differing.values().flatten().map(String::as_str).collect();
            let texts = git.texts(&ids).await;
            for (path, blob) in differing {
                match blob {
                    Some(id) => snapshot.set(&path, None, texts.get(&id).map(|text| &**text)),
                    None => snapshot.put(path.clone(), None),
                }
                suspects.insert(path, false);
            }
        }
        Ok(Self::new(inventory, changes, snapshot, suspects))
    }
}
