//! From a checker's output to problems.

use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::{LocalCommand, OutputFormat, resolved};
use warden_lsp_proto::Severity;

use super::{Runner, cache, pyright};
use crate::answer::problem;
use crate::{Problem, blocking};

/// What a checker printed.
pub(super) struct Output {
    pub(super) findings: Vec<Finding>,
    /// How many of the files that it was given it read, where it says so.
    pub(super) files_read: Option<usize>,
}

/// A problem in the checker's own words. Lines and columns count from 1.
pub(super) struct Finding {
    pub(super) path: Option<String>,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) severity: Option<String>,
    pub(super) code: Option<String>,
    pub(super) message: String,
}

/// Reads stdout and stderr. `None` is for output that shows that not all of it was understood.
pub(super) fn read(command: &LocalCommand, streams: [&str; 2]) -> Option<Output> {
    if command.output == OutputFormat::Pyright {
        return pyright::read(streams[0]);
    }
    let mut findings = Vec::new();
    let patterns = command.patterns.iter().filter(|_| streams != ["", ""]);
    for pattern in patterns.filter_map(|pattern| Regex::new(pattern).ok()) {
        findings.extend(streams.iter().flat_map(|text| pattern.captures_iter(text)).map(finding));
    }
    let total = command.total.as_ref().and_then(|pattern| Regex::new(pattern).ok());
    let total = total.and_then(|it| streams.iter().find_map(|text| it.captures(text)?.get(1)));
    let is_all = total.is_none_or(|total| total.as_str().parse() == Ok(findings.len()));
    is_all.then_some(Output { findings, files_read: None })
}

fn finding(found: Captures<'_>) -> Finding {
    let part = |name: &str| found.name(name).map(|part| part.as_str());
    let number = |name: &str| part(name).and_then(|digits| digits.parse().ok()).unwrap_or(1).max(1);
    let unquoted = part("json_message").and_then(|it| serde_json::from_str(it).ok());
    let plain = || part("message").or(part("json_message")).unwrap_or(&found[0]).to_owned();
    Finding {
        path: part("path").map(str::to_owned),
        line: number("line"),
        column: part("indent").map_or(number("column"), |blanks| blanks.len() as u32 + 1),
        severity: part("severity").map(str::to_ascii_lowercase),
        code: part("code").map(str::to_owned),
        message: unquoted.unwrap_or_else(plain),
    }
}

/// A finding that names no file is put on `file`. `given` are the real paths that the checker got.
pub(super) fn problems(
    Runner { checkout, tree, .. }: Runner<'_>,
    command: &LocalCommand,
    file: &Path,
    given: &[PathBuf],
    findings: Vec<Finding>,
) -> Vec<(PathBuf, Problem)> {
    let (given, mut paths) = (FxHashSet::<_>::from_iter(given), FxHashMap::default());
    let real =
        |path: PathBuf| given.get(&path).map_or_else(|| checkout.resolve(&path), |&it| it.clone());
    let convert = |Finding { path, line, column, severity, code, mut message }| {
        let resolve = |path: &Option<String>| {
            path.as_ref().map_or(file.to_owned(), |path| real(command.cwd.join(path)))
        };
        let path = paths.entry(path).or_insert_with_key(resolve).clone();
        let severity = match severity.as_deref() {
            Some("warning" | "warn") => Severity::Warning,
            Some("note" | "info" | "information" | "hint") => Severity::Information,
            _ => Severity::Error,
        };
        if let Some(tree) = tree {
            let (inside, outside) = (tree.root().to_string_lossy(), &checkout.files.root);
            message = message.replace(&*inside, &outside.to_string_lossy());
        }
        let mut problem = problem(&checkout.show(&path), line, column, severity, &message);
        (problem.code, problem.source) = (code, Some(command.id.clone()));
        (path, problem)
    };
    findings.into_iter().map(convert).collect()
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
    let mut files: Vec<_> = files.iter().filter(|file| file.is_file()).cloned().collect();
    let names: FxHashSet<_> = files.iter().map(|file| file.file_name()).collect();
    let candidates = listed.iter().filter(|path| names.contains(&path.file_name()));
    let read: FxHashSet<_> = candidates.map(|path| resolved(path)).collect();
    files.retain(|file| !read.contains(file));
    files
}
