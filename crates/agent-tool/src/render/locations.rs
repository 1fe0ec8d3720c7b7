//! Places, one to a line.

use super::count;
use crate::{Hover, Locations, Mentions, Place};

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
    lines.extend(super::describe_uncovered(&found.uncovered, "may use it"));
    lines.extend(mentions(&found.mentions, "The name also stands", 3));
    lines.join("\n")
}

/// A line that counts the mentions, and the first `shown` of them. All in code are worth a look.
pub(super) fn mentions(mentions: &Mentions, opening: &str, shown: usize) -> Vec<String> {
    let Mentions { places, total, in_code } = mentions;
    let kinds = [
        (*in_code, "in code that the server cannot resolve"),
        (total - in_code, "in strings and comments"),
    ];
    let kinds = kinds.iter().filter(|(number, _)| *number > 0);
    let kinds: Vec<_> =
        kinds.map(|(number, kind)| format!("{} {kind}", count(*number, "time"))).collect();
    let places = &places[..shown.max(*in_code).min(places.len())];
    let such_as = if places.len() < *total { ", such as" } else { "" };
    let heading = (*total > 0).then(|| format!("{opening} {}{such_as}:", kinds.join(", and ")));
    heading.into_iter().chain(places.iter().map(line)).collect()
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
