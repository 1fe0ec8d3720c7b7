//! From a checker's output to problems.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};
use warden_catalog::{LocalCommand, OutputFormat, resolved};
use warden_check::Problem;
use warden_lsp_proto::Severity;

use super::{Place, cache, reports};
use crate::blocking;
use crate::problems::problem;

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

/// The line ends that a name can hold, each with what stands for it while patterns are matched.
const STAND_INS: [(&str, &str); 2] = [("\n", "\u{f000a}"), ("\r", "\u{f000d}")];

/// A stream as text, without the colours that some tools cannot be kept from, and with the name of
/// each of these files on one line.
pub(crate) fn plain(bytes: &[u8], files: &[PathBuf]) -> String {
    static COLOURS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").ok());
    let text = String::from_utf8_lossy(bytes);
    let text =
        COLOURS.as_ref().map_or(text.to_string(), |it| it.replace_all(&text, "").into_owned());
    let names = files.iter().flatten().filter_map(|part| part.to_str());
    names.filter(|name| name.contains(['\n', '\r'])).fold(text, |text, name| {
        let joined = STAND_INS.iter().fold(name.to_owned(), |name, it| name.replace(it.0, it.1));
        text.replace(name, &joined)
    })
}

/// The file that a checker names in a [`plain`] stream.
fn file_named(command: &LocalCommand, name: &str) -> PathBuf {
    command.cwd.join(STAND_INS.iter().fold(name.to_owned(), |name, it| name.replace(it.1, it.0)))
}

/// Reads stdout and stderr. `None` is for output that shows that not all of it was understood.
pub(super) fn read(command: &LocalCommand, streams: [&str; 2]) -> Option<Output> {
    match command.output {
        OutputFormat::Pyright => return reports::pyright(streams[0]),
        OutputFormat::Eslint => return reports::eslint(streams[0]),
        _ => {}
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
        path: part("path").filter(|it| !it.is_empty()).map(str::to_owned),
        line: number("line"),
        column: part("indent").map_or(number("column"), |blanks| blanks.len() as u32 + 1),
        severity: part("severity").map(str::to_ascii_lowercase),
        code: part("code").map(str::to_owned),
        message: unquoted.unwrap_or_else(plain),
    }
}

/// A finding that names no file is put on `file`. `given` are the real paths that the checker got.
pub(super) fn problems(
    place: Place<'_>,
    command: &LocalCommand,
    file: &Path,
    given: &[PathBuf],
    findings: Vec<Finding>,
) -> Vec<(PathBuf, Problem)> {
    let (given, mut paths) = (FxHashSet::<_>::from_iter(given), FxHashMap::default());
    let real = |path: PathBuf| {
        given
            .get(&place.outside(&path))
            .map_or_else(|| place.outside(&resolved(&path)), |&it| it.clone())
    };
    let convert = |Finding { path, line, column, severity, code, message }| {
        let resolve = |path: &Option<String>| {
            path.as_ref().map_or(file.to_owned(), |path| real(file_named(command, path)))
        };
        let path = paths.entry(path).or_insert_with_key(resolve).clone();
        let severity = match severity.as_deref() {
            Some("warning" | "warn") => Severity::Warning,
            Some("note" | "info" | "information" | "hint") => Severity::Information,
            _ => Severity::Error,
        };
        let mut problem = problem("", line, column, severity, &place.outward(&message));
        (problem.code, problem.source) = (code, Some(command.id.clone()));
        (path, problem)
    };
    findings.into_iter().map(convert).collect()
}

/// The output without the tool's list of what it read, which would crowd out why it failed.
pub(super) fn without_inputs(command: &LocalCommand, streams: [&str; 2]) -> String {
    let inputs = command.inputs.as_ref().and_then(|pattern| Regex::new(pattern).ok());
    let is_input = |line: &str| {
        inputs.iter().flat_map(|it| named_in(it, line)).any(|it| command.cwd.join(it).is_file())
    };
    let is_progress = |line: &str| {
        ["LOG:", "Compiling ", "Checking "].iter().any(|it| line.trim_start().starts_with(it))
    };
    let lines = streams
        .into_iter()
        .flat_map(str::lines)
        .filter(|line| !is_input(line) && !is_progress(line));
    Vec::from_iter(lines).join("\n")
}

/// Each match, or its group where the pattern has one.
fn named_in<'t>(pattern: &Regex, text: &'t str) -> Vec<&'t str> {
    pattern
        .captures_iter(text)
        .filter_map(|found| found.iter().flatten().last())
        .map(|it| it.as_str())
        .collect()
}

/// Where the tool lists what it read, those of the files that are not among that.
pub(super) async fn unread(
    place: Place<'_>,
    command: &LocalCommand,
    files: &[PathBuf],
    streams: [&str; 2],
) -> Vec<PathBuf> {
    let listed = match (command.inputs.as_ref().and_then(|it| Regex::new(it).ok()), &command.cache)
    {
        (_, Some(cache)) if command.dependency_files => {
            let (cache, cwd) = (cache.clone(), command.cwd.clone());
            blocking(move || cache::inputs(&cache, &cwd)).await.unwrap_or_default()
        }
        (Some(pattern), _) => streams
            .iter()
            .flat_map(|it| named_in(&pattern, it))
            .map(|it| file_named(command, it))
            .collect(),
        _ => return Vec::new(),
    };
    let names: FxHashSet<_> = files.iter().map(|file| file.file_name()).collect();
    let candidates = listed.iter().filter(|path| names.contains(&path.file_name()));
    let read: FxHashSet<_> = candidates.map(|path| place.outside(&resolved(path))).collect();
    files.iter().filter(|file| !read.contains(*file)).cloned().collect()
}
