//! Which server was chosen for which file, so that one which another has replaced can be stopped.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::time::Instant;
use warden_catalog::{Catalog, Environment, Launch};
use warden_server_manager::{Error, Lease, PoolKey};

use crate::{Judges, lock};

const MAX_CHOICES: usize = 200;

/// By process, why it is there.
#[derive(Debug, Default)]
pub(crate) struct Choices(Mutex<HashMap<PoolKey, Standing>>);

#[derive(Debug)]
enum Standing {
    Chosen(Choice),
    /// It is used for a file whose usual server it is not.
    StandsIn,
    /// Since the configuration of this moment.
    Replaced(Instant),
}

#[derive(Debug)]
struct Choice {
    launch: Arc<Launch>,
    file: PathBuf,
    cwd: PathBuf,
    environment: Environment,
    configured: Instant,
}

impl Judges {
    /// Notes that a server is used for a file. A new one may mean that the configuration, the trust or
    /// the installed programs have changed, so each earlier choice is then made again.
    ///
    /// Judges with an older configuration, such as those that work between calls, undo nothing that
    /// followed from a newer one.
    pub(crate) fn note_choice(&self, lease: &Lease, file: &Path) -> Result<(), Error> {
        let (catalog, mut all) = (&self.catalog, lock(&self.shared.choices.0));
        match all.get(lease.key()) {
            Some(Standing::Replaced(at)) if self.configured < *at => {
                let server = lease.key().id().to_owned();
                return Err(Error::Stopped { server, reason: "another server has replaced it" });
            }
            Some(Standing::Chosen(_) | Standing::StandsIn) => return Ok(()),
            _ if all.len() >= MAX_CHOICES => all.clear(),
            _ => {}
        }
        self.retire_unchosen(&mut all);
        let choice = chooses(catalog, file, lease.key()).then(|| Choice {
            launch: Arc::clone(lease.launch()),
            file: file.to_owned(),
            cwd: catalog.cwd().to_owned(),
            environment: catalog.environment().clone(),
            configured: self.configured,
        });
        all.insert(lease.key().clone(), choice.map_or(Standing::StandsIn, Standing::Chosen));
        Ok(())
    }

    /// Stops the servers that would not be chosen any more, as after they are disabled.
    pub(crate) fn review_choices(&self) {
        self.retire_unchosen(&mut lock(&self.shared.choices.0));
    }

    fn retire_unchosen(&self, all: &mut HashMap<PoolKey, Standing>) {
        let catalog = &self.catalog;
        // A caller with other programs or variables has its own servers, and replaces nobody's.
        let is_same_caller = |it: &Choice| {
            let mut names =
                it.launch.significant_variables.iter().map(String::as_str).chain(["PATH"]);
            it.configured < self.configured
                && it.cwd == catalog.cwd()
                && names.all(|name| it.environment.get(name) == catalog.environment().get(name))
        };
        for (key, standing) in all.iter_mut() {
            if matches!(standing, Standing::Chosen(it) if is_same_caller(it) && !chooses(catalog, &it.file, key))
            {
                *standing = Standing::Replaced(self.configured);
                self.manager().retire(key.clone());
            }
        }
    }
}

fn chooses(catalog: &Catalog, file: &Path, key: &PoolKey) -> bool {
    let selection = catalog.select(file);
    selection.primary.iter().chain(&selection.linters).any(|it| PoolKey::of(&it.shared()) == *key)
}
