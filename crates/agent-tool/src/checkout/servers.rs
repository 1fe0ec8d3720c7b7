//! From files to running servers.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use warden_catalog::Launch;
use warden_lsp_proto::ResponseError;
use warden_server_manager::{self as manager, Lease, OnTimeout, PoolKey, Server};

use super::{Checkout, Route};
use crate::Error;

impl Checkout {
    pub(crate) fn lease(&self, launch: &Arc<Launch>) -> Arc<Lease> {
        self.manager.set_max_servers(self.catalog.max_servers_in_all());
        let lease = self.leases.acquire(&self.manager, launch);
        lease.set_max_servers_in_workspace(self.catalog.max_servers());
        lease.set_idle_timeout(self.catalog.idle_timeout());
        lease
    }

    /// A file's primary server, running and in step with the disk.
    pub(crate) async fn server_for(&self, file: &Path) -> Result<Server, Error> {
        Ok(self.server(&self.primary(file)?, Some(file)).await?)
    }

    /// Starts a server. Where a primary one cannot start, another that takes `file` stands in.
    pub(crate) async fn server(
        &self,
        launch: &Arc<Launch>,
        file: Option<&Path>,
    ) -> Result<Server, manager::Error> {
        let (leases, key) = (&self.leases, PoolKey::of(launch));
        let chosen = leases.substitute(&key).unwrap_or_else(|| Arc::clone(launch));
        let failure = match self.lease(&chosen).server(self.deadline).await {
            Err(error) if cannot_start(&error) && !launch.linter => error,
            outcome => return outcome,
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
        Err(failure)
    }

    /// Starts a route's process, and has it look at the installed packages of each unit.
    pub(crate) async fn server_of(&self, route: &Route) -> Result<Server, manager::Error> {
        let sample = route.files.iter().find(|path| route.launch.languages.id_of(path).is_some());
        let sample = sample.map(|path| path.as_path());
        for unit in route.units.iter().skip(1).filter(|unit| !unit.package_folders.is_empty()) {
            self.server(unit, sample).await?;
        }
        self.server(&route.launch, sample).await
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
