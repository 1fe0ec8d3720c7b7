//! Places, one to a line.

use super::count;
use crate::{Hover, Locations, Place};

pub(super) fn text(found: &Locations) -> String {
    let Locations { locations, total, noun, subject, .. } = found;
    let mut lines = vec![match (&found.gap, total) {
        (None, 0) => format!("No {noun}s {subject}."),
        (None, _) => format!("{} {subject}:", count(*total, noun)),
        (Some(gap), _) => {
            format!(
                "Incomplete ({gap}): {} {subject} so far, and there may be more.",
                count(*total, noun)
            )
        }
    }];
    lines.extend(locations.iter().map(line));
    if *total > locations.len() {
        lines.push(format!("… and {} more.", total - locations.len()));
    }
    lines.join("\n")
}

fn line(place: &Place) -> String {
    let mut line = format!("{}:{}:{}", place.path, place.line, place.column);
    let container = place.container.as_ref().map(|name| format!("{name}.")).unwrap_or_default();
    match (&place.name, &place.excerpt) {
        (Some(name), None) => {
            line += &format!(" {} {container}{name}", place.kind.unwrap_or("symbol"))
        }
        (Some(name), Some(excerpt)) => line += &format!(" [{container}{name}] {excerpt}"),
        (None, Some(excerpt)) => line += &format!(" {excerpt}"),
        (None, None) => {}
    }
    line
}

pub(super) fn hover(hover: &Hover) -> String {
    match (&hover.gap, hover.contents.as_str()) {
        (None, "") => "The server has nothing to say about this position.".to_owned(),
        (None, contents) => contents.to_owned(),
        (Some(gap), contents) => format!("Incomplete ({gap}).\n{contents}").trim_end().to_owned(),
    }
}
