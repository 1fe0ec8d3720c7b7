//! Which files `go:embed` may name. The compiler takes no link in the place of one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use warden_files::read_source;

use crate::packages::entries;
use crate::{Ecosystem, Units};

/// By folder, the patterns in its Go files.
#[derive(Default)]
pub(super) struct Embeds(HashMap<PathBuf, Vec<String>>);

impl Embeds {
    /// A pattern is taken to hold all that begins and ends like it.
    pub(super) fn has(&mut self, file: &Path, units: &Units) -> bool {
        let Some(module) = units.holding(file, Ecosystem::Go) else { return false };
        let mut above = file.ancestors().skip(1).take_while(|it| it.starts_with(&module.root));
        above.any(|folder| {
            let name =
                file.strip_prefix(folder).unwrap_or(file).to_string_lossy().replace('\\', "/");
            let patterns = self.0.entry(folder.to_owned()).or_insert_with(|| patterns_in(folder));
            patterns.iter().any(|pattern| {
                let mut parts = pattern.split(['*', '?', '[', ']']);
                name.starts_with(parts.next().unwrap_or_default())
                    && name.contains(parts.next_back().unwrap_or_default())
            })
        })
    }
}

fn patterns_in(folder: &Path) -> Vec<String> {
    let sources = entries(folder).filter(|(_, name)| name.ends_with(".go"));
    let texts: Vec<_> = sources.flat_map(|(path, _)| read_source(&path)).collect();
    let lists = texts
        .iter()
        .flat_map(|it| it.lines())
        .filter_map(|it| it.trim().strip_prefix("//go:embed "));
    let words = lists.flat_map(|it| shlex::split(&it.replace('`', "\"")).unwrap_or_default());
    words.map(|it| it.trim_start_matches("all:").to_owned()).collect()
}
