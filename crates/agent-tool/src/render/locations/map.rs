//! A folder's files and their most used names, indented by folder.

use crate::Locations;
use crate::answer::MapLine;
use crate::phrase::count;

pub(super) fn lines(found: &Locations, map: &[MapLine]) -> Vec<String> {
    let (folder, total) = (&found.subject, map.iter().map(|it| it.files + it.aside).sum());
    let Some((rest, entries)) = map.split_first().filter(|_| total > 0) else {
        return vec![format!("No source files in {folder}. Ignored files are left out.")];
    };
    let doubt = found.gap.as_ref().map(|gap| format!("Incomplete ({gap}): ")).unwrap_or_default();
    let sources = count(total, "source file");
    let mut lines = vec![format!(
        "{doubt}A map of {folder}/ ({sources}), with the names that other files use most:"
    )];
    let describe = |line: &MapLine, is_open: bool| {
        let places = found.locations.get(line.places.clone()).unwrap_or_default();
        let names = Vec::from_iter(places.iter().filter_map(|it| it.name.as_deref())).join(", ");
        let colon = if names.is_empty() { "" } else { ": " };
        format!("{}{colon}{names}", counts(line, is_open))
    };
    for (at, line) in entries.iter().enumerate() {
        let is_open = entries.get(at + 1).is_some_and(|next| next.depth > line.depth);
        lines.push(format!("{}{}{}", " ".repeat(line.depth), line.name, describe(line, is_open)));
    }
    lines.extend((rest.files + rest.aside > 0).then(|| format!("…{}", describe(rest, true))));
    if map.iter().any(|it| is_folder(it) && it.files + it.aside > 0) {
        lines.push(
            "A count is of the files not listed. Aside are tests, and generated and vendored code. \
             `symbols` of a subfolder or a file shows more."
                .to_owned(),
        );
    }
    lines
}

fn is_folder(line: &MapLine) -> bool {
    line.name.is_empty() || line.name.ends_with('/')
}

/// For a folder, how many files its line stands for. An open one has further lines below it.
fn counts(line: &MapLine, is_open: bool) -> String {
    let files = if is_open { format!("{} more", line.files) } else { count(line.files, "file") };
    let parts = [(line.files, files), (line.aside, format!("{} aside", line.aside))];
    let parts = Vec::from_iter(parts.into_iter().filter(|it| it.0 > 0).map(|it| it.1));
    if parts.is_empty() || !is_folder(line) {
        String::new()
    } else {
        format!(" ({})", parts.join(", "))
    }
}
