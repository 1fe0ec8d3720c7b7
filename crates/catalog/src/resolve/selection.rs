//! Chooses the servers for a file.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::View;
use crate::config::{Server, id_of};
use crate::disk::holds;
use crate::{Catalog, Launch};

/// The servers for one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The server that navigates and judges the file, or why there is none.
    pub primary: Result<Launch, NoServer>,
    /// The installed linters that the project configures.
    pub linters: Vec<Launch>,
    /// The linters that it configures, but that are not installed.
    pub missing_linters: Vec<Missing>,
    /// A sentence that names `lsp-warden trust`, where trust would have changed this result.
    pub trust_note: Option<String>,
}

/// Why there is no server to start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoServer {
    /// No enabled server takes files of this kind, which is an extension or a file name.
    #[error(
        "No language server is set up for {0} files. Add one under [servers.<id>] in config.toml."
    )]
    Unsupported(String),
    /// The preferred server is not installed, and neither is any other.
    #[error("{0}")]
    Missing(Missing),
    /// No enabled server has this id.
    #[error("No enabled server has the id `{0}`. `lsp-warden status` lists the ids.")]
    UnknownId(String),
    /// The server with this id runs the project's own code.
    #[error("{0} runs this project's own code. If you trust it, run `lsp-warden trust`.")]
    Untrusted(String),
    /// The server finds no errors, for the reason in [`Launch::cannot_check`].
    #[error("{0}")]
    CannotCheck(String),
}

/// A server that is not installed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "The language server {id} is not installed (no usable `{command}` was found). {install_hint}"
)]
#[non_exhaustive]
pub struct Missing {
    /// Its id.
    pub id: String,
    /// The name of the program that was looked for.
    pub command: String,
    /// How to install it.
    pub install_hint: String,
}

impl Catalog {
    /// The servers for a file, which need not exist.
    pub fn select(&self, file: impl AsRef<Path>) -> Selection {
        self.select_among(file.as_ref(), |_| true)
    }

    /// [`select`](Self::select) without the linters, whose markers take the most looking for.
    pub fn select_primary(&self, file: impl AsRef<Path>) -> Selection {
        self.select_among(file.as_ref(), |server| !server.is_linter())
    }

    fn select_among(&self, file: &Path, wanted: fn(&Server) -> bool) -> Selection {
        let (view, folder) = (self.view(), self.folder_of(file));
        let wanted = |server: &Server| wanted(server) && server.languages.id_of(file).is_some();
        let candidates = view.ranked(wanted, &folder);
        let mut selection = view.select(file, &candidates);
        let differs = |trusting: View| {
            // Most often trust would change only where programs are looked for.
            let mut servers = view.config.servers.iter();
            let same_candidates = std::ptr::eq(trusting.config, view.config)
                && servers.all(|server| view.may_run(server) || !wanted(server));
            let other = match same_candidates {
                true => trusting.select(file, &candidates),
                false => trusting.select(file, &trusting.ranked(wanted, &folder)),
            };
            other.processes() != selection.processes()
        };
        if self.untrusted_config_error().is_some() || self.view_if_trusted().is_some_and(differs) {
            selection.trust_note = Some(self.trust_note());
        }
        selection
    }

    /// What else could be a file's primary server, in order, for when the first cannot run:
    /// other copies of its program, then other servers.
    pub fn alternatives(&self, file: impl AsRef<Path>) -> Vec<Launch> {
        let (view, file) = (self.view(), file.as_ref());
        let wanted =
            |server: &Server| !server.is_linter() && server.languages.id_of(file).is_some();
        let folder = self.folder_of(file);
        (view.ranked(wanted, &folder).iter())
            .flat_map(|it| view.launches(it.server, it.root(), usize::MAX))
            .skip(1)
            .collect()
    }

    /// The installed primary servers that have a root marker in the working directory, leaving out
    /// those whose language a preferred one already covers.
    pub fn project_servers(&self) -> Vec<Launch> {
        let view = self.view();
        let is_marked = |server: &Server| {
            let mut markers = server.entry.root_markers.iter().flatten();
            !server.is_linter() && markers.any(|name| name != ".git" && holds(self.cwd(), name))
        };
        let mut launches: Vec<Launch> = Vec::new();
        for candidate @ Candidate { server, .. } in &view.ranked(is_marked, self.cwd()) {
            let is_taken = |extension| {
                launches.iter().any(|launch| launch.languages.extensions.contains_key(extension))
            };
            if !server.languages.extensions.keys().any(is_taken) {
                launches.extend(view.launches(server, candidate.root(), 1));
            }
        }
        launches
    }

    /// One server by its id, for the working directory.
    pub fn launch(&self, id: &str) -> Result<Launch, NoServer> {
        let (view, server) = (self.view(), self.server(id)?);
        let root = self.root_for(&server.entry, self.cwd());
        if !view.may_run(server) || view.is_barred(server, &root) {
            return Err(NoServer::Untrusted(server.id.clone()));
        }
        let launch = view.launches(server, &root, 1).pop();
        launch.ok_or_else(|| NoServer::Missing(view.missing(server)))
    }

    pub(super) fn server(&self, name: &str) -> Result<&Server, NoServer> {
        let id = id_of(name);
        let server = self.config.servers.iter().find(|server| server.id == id);
        server.map(AsRef::as_ref).ok_or_else(|| NoServer::UnknownId(name.to_owned()))
    }
}

/// A server that may take the files of a folder. Most are never asked for their root, which takes
/// a search of the disk.
struct Candidate<'a> {
    server: &'a Server,
    folder: &'a Path,
    catalog: &'a Catalog,
    root: OnceCell<PathBuf>,
}

impl Candidate<'_> {
    fn root(&self) -> &Path {
        self.root.get_or_init(|| self.catalog.root_for(&self.server.entry, self.folder))
    }
}

impl<'a> View<'a> {
    fn select(self, file: &Path, candidates: &[Candidate<'a>]) -> Selection {
        let mut selection = Selection {
            primary: Err(NoServer::Unsupported(kind_of(file))),
            linters: Vec::new(),
            missing_linters: Vec::new(),
            trust_note: None,
        };
        for candidate @ &Candidate { server, .. } in candidates {
            let launch = || self.launches(server, candidate.root(), 1).pop();
            if server.is_linter() {
                match launch() {
                    Some(launch) => selection.linters.push(launch),
                    None => selection.missing_linters.push(self.missing(server)),
                }
            } else if let Err(reason) = &selection.primary {
                if let Some(launch) = launch() {
                    selection.primary = Ok(launch);
                } else if matches!(reason, NoServer::Unsupported(_)) {
                    selection.primary = Err(match self.is_barred(server, candidate.root()) {
                        true => NoServer::Untrusted(server.id.clone()),
                        false => NoServer::Missing(self.missing(server)),
                    });
                }
            }
        }
        selection
    }

    /// The wanted servers that apply in a folder, the preferred first.
    fn ranked(self, wanted: impl Fn(&Server) -> bool, folder: &'a Path) -> Vec<Candidate<'a>> {
        let servers = self.config.servers.iter().map(AsRef::as_ref);
        let mut ranked: Vec<_> = servers
            .filter(|server| wanted(server) && self.may_run(server))
            .filter(|server| self.catalog.meets(server.entry.requires.as_deref(), folder))
            .map(|server| Candidate {
                server,
                folder,
                catalog: self.catalog,
                root: OnceCell::new(),
            })
            .collect();
        // A server for another generation of TypeScript than the project's is a last resort.
        ranked.sort_by_cached_key(|it| {
            let needs = it.server.entry.typescript.filter(|_| !it.server.added);
            let is_misfit = needs.is_some_and(|needs| {
                self.project_typescript(it.root()).is_some_and(|has| has != needs)
            });
            (is_misfit, !it.server.added, Reverse(self.preference(it.server, folder)))
        });
        ranked
    }

    fn may_run(self, server: &Server) -> bool {
        self.site.trusted || server.entry.needs_trust != Some(true)
    }
}

impl Selection {
    /// Enough to tell whether two selections would be served alike.
    fn processes(&self) -> (Vec<(&Path, u64)>, Option<&NoServer>) {
        let launches = self.primary.iter().chain(&self.linters);
        let processes = launches.map(|launch| (launch.root.as_path(), launch.fingerprint()));
        (processes.collect(), self.primary.as_ref().err())
    }
}

/// `.zig` for a file with an extension, else its name.
pub fn kind_of(file: &Path) -> String {
    match file.extension() {
        Some(extension) => format!(".{}", extension.display()),
        None => file.file_name().unwrap_or_default().display().to_string(),
    }
}
