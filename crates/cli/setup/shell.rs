//! A program's path as a word that POSIX shells and PowerShell read alike.
//!
//! One committed file reaches both, and Copilot denies every tool where a hook cannot be parsed.
//! PowerShell takes a word that begins with a quote for a string, unless `&` comes first, and that
//! is a syntax error in the others. So the quotes open inside the word: `C:/'Program Files/it.exe'`.
//!
//! That is tested with PowerShell 7 on Linux.

/// PowerShell ends a quoted text at the typographic ones too.
const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];

/// The word for a bare name, or for a full path with forward slashes.
pub(super) fn quote(path: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "/._-:".contains(it);
    match path.split_once('/') {
        Some((drive, rest)) if !path.chars().all(is_plain) => {
            let quoted = |it| match SINGLE_QUOTES.contains(&it) {
                true => format!("'\"{it}\"'"),
                false => it.to_string(),
            };
            format!("{drive}/'{}'", rest.chars().map(quoted).collect::<String>())
        }
        _ => path.to_owned(),
    }
}

/// The path in a word, however a release quoted it. `None` where the text is more than one word.
pub(super) fn unquote(word: &str) -> Option<String> {
    let (mut path, mut open, mut chars) = (String::new(), None, word.chars().peekable());
    while let Some(next) = chars.next() {
        match (open, next) {
            (None, '\'' | '"') => open = Some(next),
            (None, ' ' | ';' | '&' | '|') => return None,
            (None, '\\') => path.push(chars.next_if_eq(&'\'').unwrap_or(next)),
            _ if open == Some(next) => open = None,
            _ => path.push(next),
        }
    }
    open.is_none().then_some(path)
}
