//! Sorting files by the process that serves them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use warden_catalog::{Language, Launch, NoServer};
use warden_server_manager::PoolKey;

use crate::{Judges, lock};

/// One process, and the files that go to it.
#[derive(Debug)]
pub struct Route {
    /// The launch for the first file's unit.
    pub launch: Arc<Launch>,
    /// The launch for each unit that has some of the files.
    pub units: Vec<Arc<Launch>>,
    /// The files.
    pub files: Vec<PathBuf>,
}

/// Files sorted by the servers that take them.
#[derive(Debug, Default)]
pub struct Routes {
    /// One for each process.
    pub served: Vec<Route>,
    /// Files without a primary server.
    pub unserved: Vec<(PathBuf, NoServer)>,
}

/// Whether a file goes to its linters too. Their markers take the most looking for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linters {
    /// It does.
    Too,
    /// It goes to its primary server alone.
    Not,
}

/// The servers for one folder and kind of file.
#[derive(Clone, Debug)]
struct Selected {
    primary: Result<Arc<Launch>, NoServer>,
    linters: Vec<Arc<Launch>>,
}

/// Selecting looks at the disk, so one call does it once for each folder and kind of file.
#[derive(Debug, Default)]
pub(crate) struct Selections(Mutex<HashMap<(PathBuf, OsString, Linters), Selected>>);

impl Judges {
    /// The launch of a file's primary server, rooted at the file's unit.
    pub fn primary(&self, file: &Path) -> Result<Arc<Launch>, NoServer> {
        self.select(file, Linters::Not).primary
    }

    /// Sorts files by their processes.
    pub fn route(&self, files: impl IntoIterator<Item = (PathBuf, Linters)>) -> Routes {
        let mut routes = Routes::default();
        let mut by_process: HashMap<PoolKey, usize> = HashMap::new();
        // Hashing a launch is slow beside comparing addresses, and most files share theirs.
        let mut by_address: HashMap<usize, usize> = HashMap::new();
        for (file, linters) in files {
            let Selected { primary, linters } = self.select(&file, linters);
            for launch in primary.iter().chain(&linters) {
                let place = *by_address.entry(Arc::as_ptr(launch).addr()).or_insert_with(|| {
                    let place = *by_process
                        .entry(PoolKey::of(&launch.shared()))
                        .or_insert(routes.served.len());
                    routes.add_unit(place, launch);
                    place
                });
                routes.served[place].files.push(file.clone());
            }
            routes.unserved.extend(primary.err().map(|reason| (file, reason)));
        }
        routes
    }

    /// [`route`](Self::route), less the servers that would call any file clean.
    pub fn route_to_judges(&self, files: impl IntoIterator<Item = (PathBuf, Linters)>) -> Routes {
        let Routes { mut served, mut unserved } = self.route(files);
        served.retain(|Route { launch, files, .. }| {
            let Some(reason) = &launch.cannot_check else { return true };
            let reason = NoServer::CannotCheck(reason.clone());
            unserved.extend(files.iter().map(|file| (file.clone(), reason.clone())));
            false
        });
        Routes { served, unserved }
    }

    fn select(&self, file: &Path, linters: Linters) -> Selected {
        let file = self.with_telling_name(file);
        let (folder, kind) = (file.parent().unwrap_or(&file).to_owned(), self.kind_of(&file));
        let mut known = lock(&self.selections.0);
        let select = || {
            let selection = match linters {
                Linters::Too => self.catalog.select(&file),
                Linters::Not => self.catalog.select_primary(&file),
            };
            selection.trust_note.into_iter().for_each(|note| self.note(note));
            selection.missing_linters.iter().for_each(|linter| self.note(linter.to_string()));
            let linters = selection.linters.into_iter().map(Arc::new).collect();
            Selected { primary: selection.primary.map(Arc::new), linters }
        };
        known.entry((folder, kind, linters)).or_insert_with(select).clone()
    }

    /// A script that is known by its first line is served like its neighbours with an extension.
    fn with_telling_name(&self, file: &Path) -> PathBuf {
        let is_unnamed = Language::of_name(file).is_none() && !self.catalog.is_source(file);
        let language = is_unnamed.then(|| Language::of_content(file)).flatten();
        // A page of any name can start with an opening such as `<?php`, and is no script for that.
        let facts = language.map(Language::facts).filter(|it| it.opening.is_none());
        match facts.and_then(|it| it.extensions.first()) {
            Some(extension) => file.with_file_name("script").with_extension(extension),
            None => file.to_owned(),
        }
    }

    /// All of a name from its first dot, or the whole name where that alone can choose a server.
    fn kind_of(&self, file: &Path) -> OsString {
        let name = file.file_name().unwrap_or_default();
        let suffix = name.to_str().and_then(|name| Some(&name[name.find('.')?..]));
        suffix
            .filter(|suffix| self.catalog.is_source(format!("x{suffix}")))
            .map_or(name.into(), OsString::from)
    }
}

impl Routes {
    fn add_unit(&mut self, place: usize, launch: &Arc<Launch>) {
        if place == self.served.len() {
            self.served.push(Route {
                launch: Arc::clone(launch),
                units: Vec::new(),
                files: Vec::new(),
            });
        }
        let units = &mut self.served[place].units;
        if units.iter().all(|unit| unit.root != launch.root) {
            units.push(Arc::clone(launch));
        }
    }
}
