//! From files to running servers.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use warden_catalog::{Launch, NoServer};
use warden_lsp_proto::ResponseError;
use warden_server_manager::{self as manager, Lease, OnTimeout, PoolKey, Server, Watch};

use super::Call;
use crate::Error;

/// One server, and the files that go to it.
pub(crate) struct Route {
    pub(crate) launch: Arc<Launch>,
    pub(crate) files: Vec<PathBuf>,
}

/// Files sorted by the servers that judge them, linters included.
#[derive(Default)]
pub(crate) struct Routes {
    pub(crate) served: Vec<Route>,
    /// Files without a primary server.
    pub(crate) unserved: Vec<(PathBuf, NoServer)>,
}

impl Call<'_> {
    pub(crate) fn lease(&self, launch: &Arc<Launch>) -> Arc<Lease> {
        let manager = &self.session.warden.0.manager;
        manager.set_max_servers(self.catalog.max_servers());
        let lease = self.session.conversation.leases.acquire(manager, launch);
        lease.set_idle_timeout(self.catalog.idle_timeout());
        lease
    }

    /// A file's primary server, running and in step with the disk.
    pub(crate) async fn server_for(&self, file: &Path) -> Result<Server, Error> {
        let selection = self.catalog.select_primary(file);
        selection.trust_note.into_iter().for_each(|note| self.note(note));
        self.server(&Arc::new(selection.primary?), Some(file)).await
    }

    /// Starts a server. Where a primary one cannot start, another that takes `file` stands in.
    pub(crate) async fn server(
        &self,
        launch: &Arc<Launch>,
        file: Option<&Path>,
    ) -> Result<Server, Error> {
        let (leases, key) = (&self.session.conversation.leases, PoolKey::of(launch));
        let chosen = leases.substitute(&key).unwrap_or_else(|| Arc::clone(launch));
        let failure = match self.lease(&chosen).server(self.deadline).await {
            Err(error) if cannot_start(&error) && !launch.linter => error,
            outcome => return Ok(outcome?),
        };
        for other in file.map(|file| self.catalog.alternatives(file)).unwrap_or_default() {
            let other = Arc::new(other);
            if let Ok(server) = self.lease(&other).server(self.deadline).await {
                if other.id != launch.id {
                    self.note(format!("{} could not start, so {} answers.", launch.id, other.id));
                }
                leases.set_substitute(key, other);
                return Ok(server);
            }
        }
        Err(failure.into())
    }

    pub(crate) fn route(&self, files: impl IntoIterator<Item = PathBuf>) -> Routes {
        type Choice = (Vec<usize>, Option<NoServer>);
        let mut routes = Routes::default();
        let mut places: HashMap<PoolKey, usize> = HashMap::new();
        // Selecting looks at the disk, so do it once for each folder and kind of file.
        let mut chosen: HashMap<(PathBuf, OsString), Choice> = HashMap::new();
        for file in files {
            let folder = file.parent().unwrap_or(&file).to_owned();
            let (servers, reason) =
                chosen.entry((folder, self.kind_of(&file))).or_insert_with(|| {
                    let selection = self.catalog.select(&file);
                    selection.trust_note.into_iter().for_each(|note| self.note(note));
                    selection
                        .missing_linters
                        .iter()
                        .for_each(|linter| self.note(linter.to_string()));
                    let reason = selection.primary.as_ref().err().cloned();
                    let launches = selection.primary.into_iter().chain(selection.linters);
                    let place = |launch: Launch| {
                        *places.entry(PoolKey::of(&launch)).or_insert_with(|| {
                            routes
                                .served
                                .push(Route { launch: Arc::new(launch), files: Vec::new() });
                            routes.served.len() - 1
                        })
                    };
                    (launches.map(place).collect(), reason)
                });
            servers.iter().for_each(|&place| routes.served[place].files.push(file.clone()));
            routes.unserved.extend(reason.clone().map(|reason| (file, reason)));
        }
        routes
    }

    /// [`route`](Self::route), less the servers that would call any file clean.
    pub(crate) fn route_to_judges(&self, files: impl IntoIterator<Item = PathBuf>) -> Routes {
        let Routes { mut served, mut unserved } = self.route(files);
        served.retain(|Route { launch, files }| {
            let Some(reason) = &launch.cannot_check else { return true };
            let reason = NoServer::CannotCheck(reason.clone());
            unserved.extend(files.iter().map(|file| (file.clone(), reason.clone())));
            false
        });
        Routes { served, unserved }
    }

    /// All of a name from its first dot, or the whole name where that alone can choose a server.
    fn kind_of(&self, file: &Path) -> OsString {
        let name = file.file_name().unwrap_or_default();
        let suffix = name.to_str().and_then(|name| Some(&name[name.find('.')?..]));
        suffix
            .filter(|suffix| self.catalog.is_source(format!("x{suffix}")))
            .map_or(name.into(), OsString::from)
    }

    /// The workspace's watcher, with every change up to now accounted for.
    pub(crate) async fn watch(&self) -> Result<Watch, Error> {
        let watch = self.session.warden.0.manager.watch(&self.session.conversation.workspace)?;
        watch.barrier(self.deadline).await?;
        Ok(watch)
    }

    /// Sends a request that a server may not support. Capabilities can be registered late, so it
    /// is sent in any case; but nothing from a server that does not offer it is not "none".
    pub(crate) async fn ask(
        &self,
        server: &Server,
        method: &str,
        params: Value,
    ) -> Result<Value, Error> {
        let unsupported =
            || Error::Unsupported { server: server.launch().id.clone(), method: method.to_owned() };
        match server.request(method, params, self.deadline, OnTimeout::Cancel).await {
            Err(manager::Error::Response { error, .. })
                if error.code == ResponseError::METHOD_NOT_FOUND =>
            {
                Err(unsupported())
            }
            Ok(nothing) if is_nothing(&nothing) && server.offers(method).is_none() => {
                Err(unsupported())
            }
            outcome => Ok(outcome?),
        }
    }
}

fn is_nothing(result: &Value) -> bool {
    result.is_null() || result.as_array().is_some_and(Vec::is_empty)
}

pub(crate) fn cannot_start(error: &manager::Error) -> bool {
    match error {
        manager::Error::BackingOff { last, .. } => cannot_start(last),
        other => matches!(other, manager::Error::Start { .. }),
    }
}
