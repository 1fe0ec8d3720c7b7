//! What a checker is told to check: the words that `${files}` stands for in each of its runs.

pub(crate) mod built;
pub(crate) mod mypy;
pub(crate) mod tsconfig;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Coverage;

/// The system limits the length of a command line. On Windows that of `cmd.exe` is the lowest.
const MAX_BYTES: usize = if cfg!(windows) { 6_000 } else { 500_000 };

/// How a checker's targets are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Targets {
    /// The files that are to be judged.
    #[default]
    Files,
    /// None where mypy's config names its own, else the files that it does not exclude.
    Mypy,
    /// The root's `tsconfig.json`, and those that it refers to, one in each run.
    Tsconfig,
    /// None: the files are listed in a `tsconfig.json` that is made for the run.
    Javascript,
}

impl Targets {
    /// For each run its targets, relative to `root`, and how much the runs look at together.
    pub(crate) fn runs(self, root: &Path, files: &[PathBuf]) -> (Vec<Vec<PathBuf>>, Coverage) {
        let present = files.iter().filter(|file| file.is_file());
        let files = present.filter_map(|file| file.strip_prefix(root).ok()).map(PathBuf::from);
        let groups = match self {
            Self::Files | Self::Javascript => vec![files.collect()],
            Self::Mypy => match mypy::groups(root, files) {
                Some(groups) => groups,
                None => return (vec![Vec::new()], Coverage::Project),
            },
            Self::Tsconfig => {
                let runs = tsconfig::with_references(root).into_iter().map(|config| vec![config]);
                return (runs.collect(), Coverage::Project);
            }
        };
        (groups.into_iter().flat_map(short_lists).collect(), Coverage::File)
    }
}

fn short_lists(files: Vec<PathBuf>) -> Vec<Vec<PathBuf>> {
    let (mut lists, mut room) = (Vec::<Vec<_>>::new(), 0);
    for file in files {
        let bytes = file.as_os_str().len() + 12;
        if bytes > room {
            lists.push(Vec::new());
            room = MAX_BYTES;
        }
        room = room.saturating_sub(bytes);
        lists.last_mut().into_iter().for_each(|list| list.push(file.clone()));
    }
    lists
}
