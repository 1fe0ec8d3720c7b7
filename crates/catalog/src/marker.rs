//! The files that show that a project uses a tool.

use std::path::Path;

use serde::Deserialize;

use crate::disk::{holds, read_text};

/// A file that shows that a project uses a tool.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a file name, or a table with `file` and `contains`")]
pub(crate) enum Marker {
    Named(String),
    Containing { file: String, contains: String },
}

impl Marker {
    pub(crate) fn is_in(&self, folder: &Path) -> bool {
        match self {
            Self::Named(name) => holds(folder, name),
            Self::Containing { file, contains } => {
                read_text(&folder.join(file)).is_some_and(|text| text.contains(contains))
            }
        }
    }
}
