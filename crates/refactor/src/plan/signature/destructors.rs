//! A parameter that owns its argument ends that value's life. Without it, the value's destructor
//! runs later or never, which matters for a lock, a file or a channel.

use std::collections::BTreeSet;

use warden_check::Panel;
use warden_scope::Index;
use warden_scope::signature::Rewrite;

use super::search::{Declaration, Search, word_at};
use crate::Error;
use crate::hierarchy::Place;

/// A value that is made of more types than this is taken to have a destructor.
const MAX_TYPES: usize = 64;

impl Search<'_> {
    /// An obstacle for each removed parameter whose value may have a destructor.
    pub(super) async fn lost_destructors(
        &mut self,
        asked: &Declaration,
        rewrite: &Rewrite,
    ) -> Result<Vec<(Place, String)>, Error> {
        let mut obstacles = Vec::new();
        for (name, starts) in rewrite.owned_by_removed(&asked.source, &asked.head) {
            let types = starts.into_iter().map(|at| (asked.source.path.clone(), at)).collect();
            if self.may_have_destructor(types).await? {
                let reason = format!(
                    "`{name}` owns a value that may have a destructor, which would run later or never"
                );
                obstacles.push((asked.place(), reason));
            }
        }
        Ok(obstacles)
    }

    /// Whether that may hold for one of the types that are named at some places, or for their parts.
    async fn may_have_destructor(&mut self, mut waiting: Vec<Place>) -> Result<bool, Error> {
        let mut seen = BTreeSet::new();
        while let Some(place) = waiting.pop() {
            let Some((path, at)) = self.definitions(&place).await?.pop() else { return Ok(true) };
            if !seen.insert((path.clone(), at)) {
                continue;
            }
            let source = self.source(&path).await.filter(|_| seen.len() <= MAX_TYPES);
            let Some((parts, source)) = source.and_then(|it| Some((it.owned_by_type(at)?, it)))
            else {
                return Ok(true);
            };
            let (name, mut files) = (word_at(&source.text, at), vec![path.clone()]);
            if let Some(group) =
                self.checkout.group_of(&path).filter(|_| self.inventory.owns(&path))
            {
                let word = name.to_owned();
                let holders = move |index: &mut Index| index.files_with(&word);
                files.extend(self.checkout.files.repository()?.search(&group, holders).await?);
            }
            for file in files {
                if self.source(&file).await.is_none_or(|it| it.has_destructor(name)) {
                    return Ok(true);
                }
            }
            waiting.extend(parts.into_iter().map(|at| (path.clone(), at)));
        }
        Ok(false)
    }
}
