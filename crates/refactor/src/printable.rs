//! Keeping text from elsewhere as text. A file's name, a source line or a server's message must
//! neither steer a terminal nor begin a line of a report, which a CI log takes for a command and a
//! model for our word. `details` is never passed through here.

/// The text with each control character spelled out as in JSON, but for tabs and line ends.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\t' | '\n' => shown.push(character),
            '\r' if characters.peek() == Some(&'\n') => shown.push(character),
            // These break a line too, or reorder what is shown around them.
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                shown += &format!("\\u{:04x}", u32::from(character));
            }
            _ => shown.push(character),
        }
    }
    shown
}

/// [`printable`], with the line ends spelled out too.
pub fn one_line(text: &str) -> String {
    printable(&text.replace('\n', "\\n"))
}

/// A report of these lines, whatever they hold.
pub fn report(lines: impl IntoIterator<Item = String>) -> String {
    // Only a file's name begins a line so, which GitHub's log would take for a command.
    let as_path = |line: String| match line.trim_start().starts_with("::") {
        true => one_line(&format!("./{line}")),
        false => one_line(&line),
    };
    Vec::from_iter(lines.into_iter().map(as_path)).join("\n")
}

/// The lines of a message that may have several, such as a server's stderr. A bar begins all but the first.
pub fn quoted(message: &str) -> impl Iterator<Item = String> {
    let mark = |(at, line)| if at == 0 { one_line(line) } else { format!("| {}", one_line(line)) };
    message.lines().enumerate().map(mark)
}

/// Such a message as a report of its own.
pub fn quotation(message: &str) -> String {
    report(quoted(message))
}
