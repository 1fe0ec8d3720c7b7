//! Fitting code into a file: its indentation, its line ends, and the blank lines around it.

use std::ops::Range;

/// Code as it would stand in the place of `span`, which is whole lines or else lies within one.
/// `in_strings` says of each line whether it begins inside a string, and so must stay as it is.
pub fn fitted(file: &str, span: &Range<usize>, code: &str, in_strings: &[bool]) -> String {
    if file[..span.start].ends_with(['\n', '\r']) || span.start == 0 {
        indented(without_blank_ends(code), indentation(&file[span.clone()]), in_strings)
    } else {
        code.trim().to_owned()
    }
}

/// What takes the place of `span`, given [`fitted`] code.
pub fn replacement(file: &str, span: &Range<usize>, code: &str) -> String {
    let old = &file[span.clone()];
    let ending = &old[old.trim_end_matches(['\r', '\n']).len()..];
    with_line_ends(code, if old.contains('\n') { old } else { file }) + ending
}

/// Where [`fitted`] code goes above or below the lines in `span`, and that code with its blank lines.
pub fn insertion(file: &str, span: &Range<usize>, code: &str, is_above: bool) -> (usize, String) {
    let old = &file[span.clone()];
    let (above, below) = blank_lines_around(file, span);
    let is_packed = !old.trim().contains('\n') && !code.contains('\n');
    let gap = "\n".repeat(above.len().max(below.len()).clamp(usize::from(!is_packed), 2));
    let (at, new) = match is_above {
        true => (span.start, format!("{code}\n{gap}")),
        false if old.ends_with('\n') => (span.end, format!("{gap}{code}\n")),
        false => (span.end, format!("\n{gap}{code}")),
    };
    (at, with_line_ends(&new, file))
}

/// The lines in `span` with one blank line beside them, unless that is all that parts two others.
pub fn removal(file: &str, span: &Range<usize>) -> Range<usize> {
    let (above, below) = blank_lines_around(file, span);
    let (before, after) = (file[..span.start].trim_end(), &file[span.end..]);
    let is_first = before.is_empty() || before.ends_with(['{', ':', '(']);
    let is_last = after.trim().is_empty() || after.trim_start().starts_with(['}', ')']);
    match (above.first(), below.first()) {
        (_, Some(line)) if is_first || !above.is_empty() => span.start..span.end + line.len(),
        (Some(line), None) if is_last => span.start - line.len()..span.end,
        _ => span.clone(),
    }
}

/// The blank lines directly above and below, the nearest first.
fn blank_lines_around<'a>(file: &'a str, span: &Range<usize>) -> (Vec<&'a str>, Vec<&'a str>) {
    let is_blank = |line: &&str| line.trim().is_empty();
    let above = file[..span.start].split_inclusive('\n').rev().take_while(is_blank);
    let below = file[span.end..].split_inclusive('\n').take_while(is_blank);
    (above.take(2).collect(), below.take(2).collect())
}

fn indentation(code: &str) -> &str {
    &code[..code.len() - code.trim_start_matches([' ', '\t']).len()]
}

fn without_blank_ends(code: &str) -> &str {
    let blank: usize =
        code.split_inclusive('\n').take_while(|it| it.trim().is_empty()).map(str::len).sum();
    let last = code[code.trim_end().len()..].split(['\r', '\n']).next().unwrap_or_default();
    code.get(blank..code.trim_end().len() + last.len()).unwrap_or_default()
}

/// Code whose first line is not indented gets `indent`, on every line or on that one alone.
fn indented(code: &str, indent: &str, in_strings: &[bool]) -> String {
    if indent.is_empty() || !indentation(code).is_empty() {
        return code.to_owned();
    }
    let at_level = |line: &str| indentation(line) == indent;
    let is_closing = |line: &str| at_level(line) && line.trim_start().starts_with(['}', ')', ']']);
    let lost_only_first = (code.starts_with(['@', '#', '/'])
        && code.lines().nth(1).is_some_and(at_level))
        || (code.lines().skip(1).all(|it| it.trim().is_empty() || it.starts_with(indent))
            && !code
                .lines()
                .nth(1)
                .is_some_and(|it| at_level(it) && !it.trim_start().starts_with(['{', '}']))
            && code.lines().skip(1).last().is_some_and(is_closing));
    if lost_only_first {
        return format!("{indent}{code}");
    }
    let stays =
        |number: usize, line: &str| line.trim().is_empty() || in_strings.get(number) == Some(&true);
    let lines = code.split_inclusive('\n').enumerate();
    lines.flat_map(|(number, line)| [if stays(number, line) { "" } else { indent }, line]).collect()
}

/// Code with the line ends of `model`. Where that has both kinds, the code stays as it came.
fn with_line_ends(code: &str, model: &str) -> String {
    let (all, crlf) = (model.matches('\n').count(), model.matches("\r\n").count());
    match crlf {
        0 => code.replace("\r\n", "\n"),
        _ if crlf == all => code.replace("\r\n", "\n").replace('\n', "\r\n"),
        _ => code.to_owned(),
    }
}
