//! Which files a source may embed, as with `go:embed`. The compiler takes no link in the place of one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use warden_catalog::Language;

use crate::{Unit, Units};

/// By folder, the patterns in its sources of each language.
#[derive(Default)]
pub(super) struct Embeds(HashMap<(Language, PathBuf), Vec<String>>);

impl Embeds {
    pub(super) fn has(&mut self, file: &Path, units: &Units) -> bool {
        let mut holding = Language::ALL.iter().filter_map(|it| units.holding(file, *it));
        holding.any(|unit| self.is_named_in(unit, file))
    }

    /// A pattern is taken to hold all that begins and ends like it.
    fn is_named_in(&mut self, Unit { root, language, .. }: &Unit, file: &Path) -> bool {
        file.ancestors().skip(1).take_while(|it| it.starts_with(root)).any(|folder| {
            let name =
                file.strip_prefix(folder).unwrap_or(file).to_string_lossy().replace('\\', "/");
            let read = || language.ecosystem().embedded_from(folder);
            self.0.entry((*language, folder.to_owned())).or_insert_with(read).iter().any(
                |pattern| {
                    let mut parts = pattern.split(['*', '?', '[', ']']);
                    name.starts_with(parts.next().unwrap_or_default())
                        && name.contains(parts.next_back().unwrap_or_default())
                },
            )
        })
    }
}
