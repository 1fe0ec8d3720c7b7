//! The files that a compiler reads though no import leads to them: those of `include_str!`,
//! `go:embed` and a build script, or a table that C includes.

mod scan;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use globset::{GlobBuilder, GlobMatcher};
use warden_server_manager::{Changes, Watch, read_source};

use self::scan::{Embed, embeds_of, may_embed};
use crate::lock;

/// A source whose compiler reads another file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Embedder {
    /// The source that names the file.
    pub source: PathBuf,
    /// Whether the file's text can break the build. Otherwise only its absence can.
    pub reads_text: bool,
}

/// What the sources of one checkout embed.
#[derive(Debug, Default)]
pub(crate) struct Embeds {
    table: Mutex<Table>,
    /// The changes since the sources were last read, which is `None` before the first time.
    changes: Arc<tokio::sync::Mutex<Option<Changes>>>,
}

#[derive(Debug, Default)]
struct Table {
    by_source: HashMap<PathBuf, Vec<Embed>>,
    /// By the last name in an embed's path.
    by_name: HashMap<OsString, Vec<Entry>>,
    /// Rises with each change of the table.
    version: u64,
}

#[derive(Debug)]
struct Entry {
    path: PathBuf,
    glob: Option<GlobMatcher>,
    embedder: Embedder,
}

impl Embeds {
    /// Reads the sources that have changed, or at first all. The reading goes on if this is dropped.
    pub(crate) async fn refresh(self: &Arc<Self>, watch: &Watch) {
        let mut changes = Arc::clone(&self.changes).lock_owned().await;
        let sources: Vec<_> = match changes.as_ref() {
            Some(changes) => {
                let own = changes.take().into_iter().filter(|it| !it.ignored);
                own.map(|it| it.path).filter(|path| may_embed(path)).collect()
            }
            None => {
                *changes = Some(watch.subscribe());
                watch.files(may_embed).into_iter().map(|(path, _)| path).collect()
            }
        };
        if sources.is_empty() {
            return;
        }
        let embeds = Arc::clone(self);
        let read = move || {
            for source in sources {
                let found = embeds_of(&source, &read_source(&source).unwrap_or_default());
                lock(&embeds.table).set(source, found);
            }
            drop(changes);
        };
        // The task fails only as the runtime ends.
        let _ = tokio::task::spawn_blocking(read).await;
    }

    /// Zero while no source has embedded anything.
    pub(crate) fn version(&self) -> u64 {
        lock(&self.table).version
    }

    /// A part of C that includes the file is passed over for those who include that part.
    pub(crate) fn embedders(&self, file: &Path) -> Vec<Embedder> {
        let table = lock(&self.table);
        let (mut waiting, mut seen, mut found) = (table.naming(file), HashSet::new(), Vec::new());
        while let Some(Entry { path, embedder, .. }) = waiting.pop() {
            let outer =
                if path.is_relative() { table.naming(&embedder.source) } else { Vec::new() };
            if outer.is_empty() {
                found.push(embedder.clone());
            } else if seen.insert(&embedder.source) {
                waiting.extend(outer);
            }
        }
        found
    }
}

impl Table {
    fn naming(&self, file: &Path) -> Vec<&Entry> {
        let entries = file.iter().filter_map(|name| self.by_name.get(name)).flatten();
        entries.filter(|entry| entry.takes(file)).collect()
    }

    fn set(&mut self, source: PathBuf, embeds: Vec<Embed>) {
        if self.by_source.get(&source).map_or(&[][..], Vec::as_slice) == embeds {
            return;
        }
        self.version += 1;
        let old = self.by_source.remove(&source).unwrap_or_default();
        for name in old.iter().filter_map(|it| it.path.file_name()).collect::<HashSet<_>>() {
            let entries = self.by_name.get_mut(name).into_iter();
            entries.for_each(|entries| entries.retain(|it| it.embedder.source != source));
        }
        for entry in embeds.iter().filter_map(|embed| Entry::new(&source, embed)) {
            let name = entry.path.file_name().unwrap_or_default().to_owned();
            self.by_name.entry(name).or_default().push(entry);
        }
        self.by_source.insert(source, embeds);
    }
}

impl Entry {
    /// `None` for a glob that is not valid.
    fn new(source: &Path, Embed { path, glob, reads_text }: &Embed) -> Option<Self> {
        let glob = glob.as_ref().map(|it| GlobBuilder::new(it).literal_separator(true).build());
        Some(Self {
            path: path.clone(),
            glob: glob.transpose().ok()?.map(|it| it.compile_matcher()),
            embedder: Embedder { source: source.to_owned(), reads_text: *reads_text },
        })
    }

    fn takes(&self, file: &Path) -> bool {
        if self.path.is_relative() {
            return file.ends_with(&self.path);
        }
        let is_chosen = |below: &Path| {
            let mut above = below.ancestors().filter(|it| !it.as_os_str().is_empty());
            self.glob.as_ref().is_none_or(|glob| above.any(|it| glob.is_match(it)))
        };
        // Code in the source's own language is followed by its names.
        file.strip_prefix(&self.path).is_ok_and(is_chosen)
            && file.extension() != self.embedder.source.extension()
    }
}
