//! The declarations of the files that were last looked into, so that a second look parses nothing.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use warden_scope::Extent;

use super::Checkout;
use crate::{blocking, lock};

const MAX_FILES: usize = 16;

/// The one that was parsed last comes first.
#[derive(Debug, Default)]
pub(super) struct Recent(Mutex<VecDeque<Parsed>>);

#[derive(Debug)]
struct Parsed {
    path: PathBuf,
    text: Arc<str>,
    extents: Arc<[Extent]>,
}

impl Checkout {
    /// See [`warden_scope::extents`].
    pub(crate) async fn extents(&self, path: &Path, text: &Arc<str>) -> Option<Arc<[Extent]>> {
        let recent = &self.files.extents.0;
        if let Some(known) = lock(recent).iter().find(|it| it.path == path && it.text == *text) {
            return Some(Arc::clone(&known.extents));
        }
        let (path, text, limit) = (path.to_owned(), Arc::clone(text), self.search_limit());
        let parse = move || {
            let extents = warden_scope::extents(&path, &text, limit)?.into();
            Some(Parsed { path, text, extents })
        };
        let parsed = blocking(parse).await.ok()??;
        let (extents, mut recent) = (Arc::clone(&parsed.extents), lock(recent));
        recent.retain(|known| known.path != parsed.path);
        recent.push_front(parsed);
        recent.truncate(MAX_FILES);
        Some(extents)
    }
}
