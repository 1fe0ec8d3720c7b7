//! Places: one to a line, or as an outline or a map.

mod map;
mod outline;

use super::count;
use crate::answer::Layout;
use crate::phrase::rest_of_list;
use crate::{Hover, Locations, Mentions, Place, Source, one_line, printable};
use warden_refactor::printable::report;

pub(crate) fn text(found: &Locations) -> String {
    let Locations { locations, total, noun, subject, .. } = found;
    let body = match &found.layout {
        Layout::List => locations.iter().map(line).collect(),
        Layout::Outline(depths) => outline::lines(locations, depths),
        Layout::Map(lines) => return report(map::lines(found, lines)),
    };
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
    lines.extend(body);
    lines.extend(rest_of_list(found.offset, locations.len(), *total));
    lines.extend(super::describe_uncovered(&found.uncovered, "may use it"));
    lines.extend(mentions(&found.mentions, "The name also stands", 3));
    report(lines)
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
    match (
        &place.name,
        place.signature.as_ref().filter(|_| place.name.is_none()).or(place.excerpt.as_ref()),
    ) {
        (Some(name), None) => {
            line += &format!(" {} {container}{name}", place.kind.unwrap_or("symbol"));
            line.extend(place.signature.iter().flat_map(|signature| [": ", signature]));
        }
        (Some(name), Some(excerpt)) => line += &format!(" [{container}{name}] {excerpt}"),
        (None, Some(excerpt)) => line += &format!(" {excerpt}"),
        (None, None) => {}
    }
    if let Some(end) = place.end_line.filter(|end| *end > place.line) {
        line += &format!(" (to line {end})");
    }
    line
}

pub(super) fn source(found: &Source) -> String {
    let Source { source, path, line, end_line, name, kind, .. } = found;
    let doubt = found.gap.as_ref().map(|gap| format!(" Incomplete: {gap}.")).unwrap_or_default();
    let heading = one_line(&format!("{path}:{line}-{end_line} {kind} {name}{doubt}"));
    // The code stays exact, since it is changed and sent back.
    format!("{heading}\n{}", source.trim_end_matches(['\r', '\n']))
}

pub(super) fn hover(hover: &Hover) -> String {
    match (hover.gap.as_deref().map(one_line), printable(&hover.contents).as_str()) {
        (None, "") => "The server has nothing to say about this position.".to_owned(),
        (None, contents) => contents.to_owned(),
        (Some(gap), contents) => format!("Incomplete ({gap}).\n{contents}").trim_end().to_owned(),
    }
}
