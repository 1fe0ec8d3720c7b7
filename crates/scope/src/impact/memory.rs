//! What is kept from one call to the next. After an edit of a body, only its file is linked again.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Question;
use super::change::{Difference, compare};
use super::language::{Dependency, Role, Suites};
use super::layout::Layout;
use super::link::{Edge, Linker};
use super::lookup::Lookup;
use super::summary::{Name, Names, Owner, Summary};
use crate::Index;
use crate::relocate::Loading;
use crate::text::{Fingerprint, read};

/// With more words than this beyond those of the first reading, all is read anew.
const MAX_NEW_NAMES: usize = 1 << 18;

type Key = (OsString, Fingerprint);

#[derive(Default)]
pub(super) struct Memory {
    names: Names,
    first_names: usize,
    /// Of the texts on disk and the old ones, as of the last call, each with its interface.
    summaries: FxHashMap<Key, (Arc<Summary>, u64)>,
    /// A digest of what the layout depends on, and one of what every file's edges do.
    digests: [u64; 2],
    layout: Layout,
    /// These are by file.
    linked: Vec<Arc<Summary>>,
    edges: Vec<Box<[Edge]>>,
    is_test: Vec<bool>,
    /// The names of all methods and fixtures, and how many have each.
    words: FxHashMap<Name, u32>,
}

/// All of a language's code, by file.
pub(super) struct Linked<'a> {
    pub layout: &'a Layout,
    pub names: &'a Names,
    pub summaries: &'a [Arc<Summary>],
    pub edges: &'a [Box<[Edge]>],
    pub is_test: &'a [bool],
    pub words: &'a FxHashMap<Name, u32>,
    /// Whether a running program can ask a value which methods it has.
    pub asks_classes: bool,
}

impl Memory {
    /// Also gives what differs in each changed file. `None` if the deadline passes.
    pub(super) fn catch_up(
        &mut self,
        language: &dyn Suites,
        index: &Index,
        question: &Question,
        deadline: Instant,
    ) -> Option<(Linked<'_>, Vec<(usize, Difference)>)> {
        if self.first_names > 0 && self.names.texts.len() > self.first_names + MAX_NEW_NAMES {
            *self = Self::default();
        }
        let gone = question.sources.iter().filter(|it| !index.contains(&it.path));
        let mut files = Vec::from_iter(index.contents().map(|it| (it.0.clone(), Some(it.1))));
        files.extend(gone.map(|it| (Arc::from(&*it.path), None)));
        files.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
        let settings = Vec::from_iter(
            question.data.iter().map(|it| it.0.metadata().and_then(|it| it.modified()).ok()),
        );
        let paths = Vec::from_iter(files.iter().map(|it| it.0.clone()));
        let listing = Vec::from_iter(paths.iter().map(|it| it.as_os_str()));
        let digest = FxBuildHasher.hash_one((listing, index.resolutions, settings));
        if std::mem::replace(&mut self.digests[0], digest) != digest {
            (self.layout, self.digests[1]) = (Layout::new(language, &question.root, &paths), 0);
        }

        let (mut summaries, mut interfaces, mut used) =
            (Vec::new(), Vec::new(), FxHashSet::default());
        let mut summary_of =
            |this: &mut Self, path: &Path, content, text: &dyn Fn() -> Arc<str>| {
                let key = (path.into(), content);
                if !this.summaries.contains_key(&key) {
                    let summary =
                        Summary::read(language, path, &text(), &mut this.names, deadline)?;
                    let interface = summary.interface();
                    this.summaries.insert(key.clone(), (Arc::new(summary), interface));
                }
                let found = this.summaries.get(&key).cloned();
                used.insert(key);
                found
            };
        for (path, content) in &files {
            let (summary, interface) = match *content {
                Some(content) => {
                    summary_of(self, path, content, &|| read(path).unwrap_or_default().into())?
                }
                None => (Arc::new(Summary::empty()), 0),
            };
            summaries.push(summary);
            interfaces.push(interface);
        }
        let mut differences = Vec::new();
        for change in &question.sources {
            let Some(file) = self.layout.file_at(&change.path) else { continue };
            let old = match &change.old {
                Some(text) => {
                    summary_of(self, &change.path, Fingerprint::of(text), &|| text.clone())?.0
                }
                None => Arc::new(Summary { is_unread: true, ..Summary::empty() }),
            };
            let loads = |source: &[Name]| {
                let source = source
                    .first()
                    .map(|&it| self.layout.source(language, file, self.names.text(it)));
                language.manner().loading != Loading::Never
                    && source.is_some_and(|it| {
                        !matches!(it.outside, Some(Dependency::Marker | Dependency::Known))
                    })
            };
            let comes_or_goes = change.old.as_deref() == Some("") || change.new.is_none();
            let (both, difference) =
                compare(&old, &summaries[file], comes_or_goes, &self.names, loads);
            (interfaces[file], summaries[file]) = (both.interface(), Arc::new(both));
            differences.push((file, difference));
        }
        self.summaries.retain(|key, _| used.contains(key));
        self.link(language, summaries, FxBuildHasher.hash_one(interfaces));
        if self.first_names == 0 {
            self.first_names = self.names.texts.len();
        }
        let asks_classes = language.manner().loading != Loading::Never;
        let Self { layout, names, linked, edges, is_test, words, .. } = self;
        Some((
            Linked { layout, names, summaries: linked, edges, is_test, words, asks_classes },
            differences,
        ))
    }

    fn link(&mut self, language: &dyn Suites, summaries: Vec<Arc<Summary>>, interfaces: u64) {
        let mut linked = std::mem::replace(&mut self.linked, summaries);
        let summaries = &self.linked;
        if std::mem::replace(&mut self.digests[1], interfaces) != interfaces {
            let counts = summaries.iter().map(|it| it.units.len() as u32).chain([0]);
            self.layout.bases =
                counts.scan(0, |sum, it| Some(std::mem::replace(sum, *sum + it))).collect();
            self.words.clear();
            for unit in summaries.iter().flat_map(|it| &it.units) {
                let words = match &unit.role {
                    Role::Requested(word) => vec![self.names.of(word)],
                    _ if unit.owner == Owner::None => continue,
                    _ => unit.names.clone(),
                };
                words.into_iter().for_each(|it| *self.words.entry(it).or_default() += 1);
            }
            let files = self.layout.files.iter().zip(summaries);
            self.is_test = files
                .map(|(it, summary)| {
                    language.is_test_file(&self.layout, &it.path, &summary.standing)
                })
                .collect();
            self.edges = vec![Box::default(); summaries.len()];
            linked.clear();
        }
        let mut linker =
            Linker::new(Lookup::new(language, &self.layout, &self.names, summaries), &self.words);
        for (file, summary) in summaries.iter().enumerate() {
            if linked.get(file).is_none_or(|it| !Arc::ptr_eq(it, summary)) {
                self.edges[file] = linker.edges(file, self.is_test[file]);
            }
        }
    }
}
