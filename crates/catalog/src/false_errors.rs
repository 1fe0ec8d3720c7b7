//! What a server calls an error, though the file's real reader accepts it.

use std::path::Path;

use globset::GlobBuilder;
use serde::Deserialize;

/// Some errors that count as warnings. Each list that is not empty must have a match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FalseErrors {
    /// Parts of their messages.
    messages: Vec<String>,
    /// Starts of their codes.
    codes: Vec<String>,
    /// Globs for the ends of their files' paths.
    files: Vec<String>,
    /// Parts of their files' texts. A line end stands for the start of any line, past its indentation.
    texts: Vec<String>,
}

impl FalseErrors {
    /// Whether a file can have such errors.
    pub fn is_for(&self, path: &Path, text: &str) -> bool {
        let names_it = |pattern: &String| {
            let glob = GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(path))
        };
        let is_in_it = |part: &String| match part.strip_prefix('\n') {
            Some(start) => text.lines().any(|line| line.trim_start().starts_with(start)),
            None => text.contains(part),
        };
        allows(&self.files, names_it) && allows(&self.texts, is_in_it)
    }

    /// Whether an error in such a file is one of them.
    pub fn has(&self, message: &str, code: Option<&str>) -> bool {
        allows(&self.messages, |part| message.contains(part))
            && allows(&self.codes, |start| code.is_some_and(|it| it.starts_with(start)))
    }
}

fn allows(list: &[String], matches: impl Fn(&String) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}
