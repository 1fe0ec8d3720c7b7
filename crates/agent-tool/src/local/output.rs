//! From a checker's output to problems.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use warden_catalog::{LocalCommand, resolved};
use warden_lsp_proto::Severity;

use super::{Runner, cache};
use crate::answer::problem;
use crate::{Problem, blocking};

/// A problem that names no file is put on `file`.
pub(super) fn parse(
    Runner { checkout, tree, .. }: Runner<'_>,
    command: &LocalCommand,
    file: &Path,
    output: &str,
) -> Vec<(PathBuf, Problem)> {
    let convert = |found: Captures<'_>| {
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        let number =
            |name: &str| part(name).and_then(|digits| digits.parse().ok()).unwrap_or(1).max(1);
        let path =
            part("path").map_or(file.to_owned(), |path| checkout.resolve(command.cwd.join(path)));
        let severity = match part("severity").map(str::to_ascii_lowercase).as_deref() {
            Some("warning" | "warn") => Severity::Warning,
            Some("note" | "info" | "information" | "hint") => Severity::Information,
            _ => Severity::Error,
        };
        let unquoted = part("json_message").and_then(|it| serde_json::from_str(it).ok());
        let plain = || part("message").or(part("json_message")).unwrap_or(&found[0]).to_owned();
        let mut message: String = unquoted.unwrap_or_else(plain);
        if let Some(tree) = tree {
            let (inside, outside) = (tree.root().to_string_lossy(), &checkout.files.root);
            message = message.replace(&*inside, &outside.to_string_lossy());
        }
        let column = part("indent").map_or(number("column"), |blanks| blanks.len() as u32 + 1);
        let mut problem =
            problem(&checkout.show(&path), number("line"), column, severity, &message);
        (problem.code, problem.source) =
            (part("code").map(str::to_owned), Some(command.id.clone()));
        (path, problem)
    };
    let patterns = command
        .patterns
        .iter()
        .filter(|_| !output.is_empty())
        .filter_map(|pattern| Regex::new(pattern).ok());
    patterns
        .flat_map(|pattern| pattern.captures_iter(output).map(&convert).collect::<Vec<_>>())
        .collect()
}

/// The output without the tool's list of what it read, which would crowd out why it failed.
pub(super) fn without_inputs(command: &LocalCommand, output: &str) -> String {
    let inputs = command.inputs.as_ref().and_then(|pattern| Regex::new(pattern).ok());
    let is_input = |line: &str| {
        inputs.as_ref().is_some_and(|it| it.is_match(line)) && Path::new(line).is_file()
    };
    Vec::from_iter(output.lines().filter(|line| !is_input(line))).join("\n")
}

/// Where the tool lists what it read, those of the files that are not among that.
pub(super) async fn unread(
    command: &LocalCommand,
    files: &[PathBuf],
    output: &str,
) -> Vec<PathBuf> {
    let mut files: Vec<_> = files.iter().filter(|file| file.is_file()).cloned().collect();
    let listed = match (&command.inputs, &command.cache) {
        (_, Some(cache)) if command.dependency_files => {
            let (cache, cwd) = (cache.clone(), command.cwd.clone());
            blocking(move || cache::inputs(&cache, &cwd)).await.unwrap_or_default()
        }
        (Some(pattern), _) => {
            let paths = Regex::new(pattern).into_iter().flat_map(|pattern| {
                Vec::from_iter(pattern.find_iter(output).map(|path| path.as_str().into()))
            });
            paths.collect()
        }
        _ => return Vec::new(),
    };
    let names: HashSet<_> = files.iter().map(|file| file.file_name()).collect();
    let candidates = listed.iter().filter(|path| names.contains(&path.file_name()));
    let read: HashSet<_> = candidates.map(|path| resolved(path)).collect();
    files.retain(|file| !read.contains(file));
    files
}
