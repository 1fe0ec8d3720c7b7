//! Reads the configuration afresh for every call, and parses it only when it changed.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::IfTrusted;
use crate::checkouts::main_checkout_of;
use crate::config::Config;
use crate::disk::checkout_of;
use crate::site::{MainCheckout, Site};
use crate::{
    Catalog, ConfigFile, ConfigSource, Environment, Error, Folders, Layer, Project, RecordedTrust,
    StandardFiles, TrustDecision,
};

const REMEMBERED: usize = 32;

/// Loads catalogs. Keep one for the life of the host: it remembers what it has parsed.
pub struct Loader {
    source: Arc<dyn ConfigSource>,
    trust: Arc<dyn TrustDecision>,
    parsed: Mutex<VecDeque<(Vec<ConfigFile>, Arc<Config>)>>,
}

impl Default for Loader {
    fn default() -> Self {
        let (source, trust) = (Arc::new(StandardFiles), Arc::new(RecordedTrust));
        Self { source, trust, parsed: Mutex::default() }
    }
}

impl std::fmt::Debug for Loader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Loader").finish_non_exhaustive()
    }
}

impl Loader {
    /// Takes the configuration from the host instead of [`StandardFiles`].
    #[must_use]
    pub fn with_config(self, source: Arc<dyn ConfigSource>) -> Self {
        Self { source, ..self }
    }

    /// Takes the trust decision from the host instead of [`RecordedTrust`].
    #[must_use]
    pub fn with_trust(self, trust: Arc<dyn TrustDecision>) -> Self {
        Self { trust, ..self }
    }

    /// The catalog for a working directory, as its config files and its trust stand now.
    pub fn load(
        &self,
        cwd: impl AsRef<Path>,
        environment: &Environment,
        folders: &Folders,
    ) -> Result<Catalog, Error> {
        let cwd = dunce::canonicalize(&cwd).map_err(Error::io(cwd.as_ref()))?;
        let workspace = checkout_of(&cwd).unwrap_or(&cwd).to_owned();
        let files = self.source.files(&cwd, &workspace, environment, folders)?;
        let (config, others): (Vec<_>, Vec<_>) =
            files.iter().cloned().partition(|file| file.layer == Layer::Project);
        let project = Project { workspace, cwd, config };
        let trusted = self.trust.is_trusted(&project, folders);
        let site = Site {
            workspace: project.workspace.clone(),
            environment: environment.clone(),
            folders: folders.clone(),
            trusted,
            main_checkout: main_checkout_of(&project.workspace).map(|folder| MainCheckout {
                trusted: self.trusts_checkout(&folder, environment, folders),
                folder,
            }),
            memory: Arc::default(),
        };
        // A fault in a file that is being ignored must not stop anything.
        let if_trusted = (!trusted).then(|| IfTrusted {
            site: Site { trusted: true, ..site.clone() },
            config: self.parse(&files).map_err(Arc::new),
        });
        let config = self.parse(if trusted { &files } else { &others })?;
        let (unfinished_installs, further_code) = Default::default();
        let mut catalog =
            Catalog { project, site, config, if_trusted, unfinished_installs, further_code };
        catalog.site.environment.wrapper = catalog.view().wrapper().map(Arc::new);
        Ok(catalog)
    }

    fn trusts_checkout(&self, top: &Path, environment: &Environment, folders: &Folders) -> bool {
        self.source.files(top, top, environment, folders).is_ok_and(|mut config| {
            config.retain(|file| file.layer == Layer::Project);
            let project = Project { workspace: top.into(), cwd: top.into(), config };
            self.trust.is_trusted(&project, folders)
        })
    }

    fn parse(&self, files: &[ConfigFile]) -> Result<Arc<Config>, Error> {
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, config)) = parsed.iter().find(|(known, _)| known == files) {
            return Ok(config.clone());
        }
        let config = Config::build(files)?;
        parsed.truncate(REMEMBERED - 1);
        parsed.push_front((files.to_vec(), config.clone()));
        Ok(config)
    }
}
