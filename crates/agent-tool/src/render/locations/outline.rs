//! A file's declarations, indented by their nesting.

use crate::Place;
use crate::phrase::{shorten, some_of, words};

/// Heads are cut to this length in an outline that would have more than so many bytes.
const HEAD_CHARS: usize = 72;
const SHORT_BYTES: usize = 4_000;
/// How many fields are named where they are all that a type has, and where it has more.
const FIELDS: [usize; 2] = [12, 3];
const MAX_INDENT: usize = 12;

struct Row<'a> {
    place: &'a Place,
    depth: usize,
    fields: Vec<String>,
    has_rows: bool,
}

/// One line a declaration. Fields stand on the line of their type.
pub(super) fn lines(places: &[Place], depths: &[usize]) -> Vec<String> {
    let mut rows = Vec::<Row<'_>>::new();
    for (place, &depth) in places.iter().zip(depths) {
        let parent = rows.iter_mut().rfind(|it| it.depth < depth);
        match parent {
            // The parts of a field, such as those of an enum's variant, are not named.
            Some(parent) if is_field(place, parent.place) => {
                let is_new = |it: &String| parent.depth + 1 == depth && !parent.fields.contains(it);
                parent.fields.extend(place.name.clone().filter(is_new));
            }
            parent => {
                parent.into_iter().for_each(|it| it.has_rows = true);
                rows.push(Row { place, depth, fields: Vec::new(), has_rows: false });
            }
        }
    }
    // A head can be a line's text, which says nothing where several declarations share the line.
    let shares_head = |at: usize, row: &Row<'_>| {
        let head = |it: &Row<'_>| (it.place.line, it.place.signature.clone());
        [at.wrapping_sub(1), at + 1].iter().any(|&it| rows.get(it).map(head) == Some(head(row)))
    };
    let cut_at = |chars| {
        Vec::from_iter(
            rows.iter().enumerate().map(|(at, row)| line(row, shares_head(at, row), chars)),
        )
    };
    let whole = cut_at(SHORT_BYTES);
    if whole.iter().map(String::len).sum::<usize>() <= SHORT_BYTES {
        whole
    } else {
        cut_at(HEAD_CHARS)
    }
}

/// A member that takes several lines has code or parts of its own, unless a method assigns it.
fn is_field(place: &Place, parent: &Place) -> bool {
    let is_short = place.end_line.is_none_or(|end| end <= place.line);
    match place.kind.unwrap_or_default() {
        "field" | "property" | "enum member" => is_short,
        "variable" | "constant" => matches!(parent.kind, Some("class" | "enum" | "struct")),
        _ => false,
    }
}

fn line(
    Row { place, depth, fields, has_rows }: &Row<'_>,
    shares_head: bool,
    chars: usize,
) -> String {
    let name = place.name.as_deref().unwrap_or_default();
    let last_word = words(name).pop().unwrap_or(name);
    let head = place.signature.as_ref().map(|it| shorten(it, chars));
    let head = head.filter(|it| it.contains(last_word) && !shares_head).unwrap_or(name.to_owned());
    let end = place.end_line.filter(|end| *end > place.line).map(|end| format!("-{end}"));
    let fields = (!fields.is_empty())
        .then(|| format!(" {{{}}}", some_of(fields, FIELDS[usize::from(*has_rows)])));
    let indent = "  ".repeat(MAX_INDENT.min(*depth));
    format!(
        "{indent}{}{} {head}{}",
        place.line,
        end.unwrap_or_default(),
        fields.unwrap_or_default()
    )
}
