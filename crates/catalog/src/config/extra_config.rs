//! Settings that a server takes only from its own config file.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::disk::{read_bytes, write_whole};
use crate::site::Site;

/// Text for the end of a file in the user's config folder. The server is pointed at a copy.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExtraConfig {
    file: PathBuf,
    text: String,
}

impl ExtraConfig {
    pub(crate) const VARIABLE: &str = "XDG_CONFIG_HOME";

    /// A config folder that holds the extended copy, or `None` where that cannot be written.
    pub(crate) fn folder(&self, site: &Site) -> Option<PathBuf> {
        let environment = &site.environment;
        let theirs = environment.get(Self::VARIABLE).map(PathBuf::from);
        let theirs = theirs.or_else(|| Some(environment.home()?.join(".config")));
        let mut bytes = theirs
            .and_then(|folder| read_bytes(&folder.join(&self.file)).ok()?)
            .unwrap_or_default();
        bytes.push(b'\n');
        bytes.extend(self.text.as_bytes());
        let folder = site.folders.generated(&bytes);
        let copy = folder.join(Some(&self.file).filter(|file| is_plain(file))?);
        if !copy.exists() {
            write_whole(&copy, &bytes)?;
        }
        Some(folder)
    }
}

fn is_plain(file: &Path) -> bool {
    file.components().all(|part| matches!(part, std::path::Component::Normal(_)))
}
