//! From a checker's output to problems.

use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use warden_catalog::LocalCommand;
use warden_lsp_proto::Severity;

use super::cache;
use crate::call::Call;
use crate::{Problem, blocking};

/// A problem that names no file is put on `file`.
pub(super) fn parse(
    call: &Call<'_>,
    command: &LocalCommand,
    file: &Path,
    output: &str,
) -> Vec<(PathBuf, Problem)> {
    let problem = |found: Captures<'_>| {
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        let number =
            |name: &str| part(name).and_then(|digits| digits.parse().ok()).unwrap_or(1).max(1);
        let path =
            part("path").map_or(file.to_owned(), |path| call.resolve(command.cwd.join(path)));
        let severity =
            if part("severity") == Some("warning") { Severity::Warning } else { Severity::Error };
        let message = part("message").unwrap_or_default();
        let column = part("indent").map_or(number("column"), |blanks| blanks.len() as u32 + 1);
        let problem = Problem {
            code: part("code").map(str::to_owned),
            source: Some(command.id.clone()),
            ..Problem::new(&call.show(&path), number("line"), column, severity, message)
        };
        (path, problem)
    };
    let patterns = command
        .patterns
        .iter()
        .filter(|_| !output.is_empty())
        .filter_map(|pattern| Regex::new(pattern).ok());
    patterns
        .flat_map(|pattern| pattern.captures_iter(output).map(&problem).collect::<Vec<_>>())
        .collect()
}

/// Whether the tool lists what it read, and the file is not among that.
pub(super) async fn passed_over(
    call: &Call<'_>,
    command: &LocalCommand,
    file: &Path,
    output: &str,
) -> bool {
    if let Some(cache) = command.cache.clone().filter(|_| command.dependency_files) {
        let (cwd, file) = (command.cwd.clone(), file.to_owned());
        let unread = blocking(move || file.is_file() && !cache::lists(&cache, &cwd, &file));
        return unread.await.unwrap_or(true);
    }
    let is_file = |path: &Path| path.file_name() == file.file_name() && call.resolve(path) == file;
    let inputs = command.inputs.as_deref().and_then(|pattern| Regex::new(pattern).ok());
    file.is_file()
        && inputs
            .is_some_and(|it| !it.find_iter(output).any(|path| is_file(path.as_str().as_ref())))
}
