//! Colour for a result's text on a terminal.

use clap::builder::styling::{AnsiColor, Style};

const PLACE: Style = AnsiColor::Cyan.on_default();
const SEVERITIES: [(&str, AnsiColor); 4] = [
    ("error", AnsiColor::Red),
    ("warning", AnsiColor::Yellow),
    ("information", AnsiColor::Blue),
    ("hint", AnsiColor::Blue),
];

/// The text with a final newline, and with its diffs, places and severities styled.
pub(crate) fn paint(text: &str) -> String {
    let mut in_diff = false;
    let lines = text.lines().map(|line| {
        in_diff = line.starts_with("--- ")
            || line.starts_with("@@")
            || in_diff && line.starts_with(['+', '-', ' ', '\\']);
        let painted = if in_diff { diff_line(line) } else { report_line(line) };
        painted + "\n"
    });
    lines.collect()
}

fn diff_line(line: &str) -> String {
    let style = match line.as_bytes() {
        [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => Style::new().bold(),
        [b'+', ..] => AnsiColor::Green.on_default(),
        [b'-', ..] => AnsiColor::Red.on_default(),
        [b'@', ..] => PLACE,
        _ => Style::new(),
    };
    format!("{style}{line}{style:#}")
}

/// Styles a line that starts with `path:line:column` or `line:column`, and the severity after it.
fn report_line(line: &str) -> String {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let mut length = 0;
    let found = line.split_inclusive(' ').any(|word| {
        length += word.len();
        let mut parts = word.trim_end_matches([' ', ':']).rsplit(':');
        parts.next().is_some_and(is_number) && parts.next().is_some_and(is_number)
    });
    if !found {
        return line.to_owned();
    }
    let (place, rest) = line.split_at(length);
    let severity = SEVERITIES.iter().find_map(|(word, colour)| {
        let style = colour.on_default().bold();
        Some(format!("{style}{word}{style:#}{}", rest.strip_prefix(word)?))
    });
    format!("{PLACE}{place}{PLACE:#}{}", severity.as_deref().unwrap_or(rest))
}
