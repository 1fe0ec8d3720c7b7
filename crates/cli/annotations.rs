//! A verdict in the forms that CI systems show beside the code.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use warden_agent_tool::{Problem, Severity, ToolResult};
use warden_catalog::workspace_of;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// The workflow commands of GitHub Actions
    Github,
}

/// What both forms show. Paths start from the top of the checkout.
struct Findings {
    /// Each with whether it is known to be new.
    problems: Vec<(Problem, bool)>,
    /// What keeps the verdict from being sure, or the list from being whole.
    doubts: Vec<String>,
}

impl Format {
    /// `cwd` is where the result's relative paths start.
    pub(crate) fn render(self, result: &ToolResult, cwd: &Path) -> String {
        let findings = Findings::of(result, cwd);
        match self {
            Self::Sarif => format!("{:#}", findings.sarif(result.success)),
            Self::Github => findings.github(result.text.lines().next().unwrap_or_default()),
        }
    }
}

impl Findings {
    fn of(result: &ToolResult, cwd: &Path) -> Self {
        let (details, top) = (&result.details, workspace_of(cwd));
        let list = |key: &str, is_new| {
            let problems = Vec::<Problem>::deserialize(&details[key]).unwrap_or_default();
            problems.into_iter().map(move |problem| (problem, is_new))
        };
        let mut problems: Vec<_> =
            list("introduced", true).chain(list("unattributed", false)).collect();
        for (problem, _) in &mut problems {
            let path: PathBuf = cwd.join(&problem.path);
            problem.path = path
                .strip_prefix(&top)
                .unwrap_or(&path)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
        }
        let lines = |key: &str| Vec::<String>::deserialize(&details[key]).unwrap_or_default();
        let mut doubts = [lines("gaps"), lines("skipped")].concat();
        doubts.extend((!result.success).then(|| result.text.clone()));
        let totals = ["introduced_total", "warnings_total", "unattributed_total"];
        let total: u64 = totals.iter().filter_map(|key| details[key].as_u64()).sum();
        let more = total.saturating_sub(problems.len() as u64);
        doubts.extend((more > 0).then(|| format!("{more} more problems are not listed.")));
        Self { problems, doubts }
    }

    fn sarif(&self, success: bool) -> Value {
        let result = |(problem, is_new): &(Problem, bool)| {
            let uri = percent_encoding::utf8_percent_encode(&problem.path, NOT_IN_PATH).to_string();
            let region =
                json!({ "startLine": problem.line.max(1), "startColumn": problem.column.max(1) });
            json!({
                "ruleId": rule(problem),
                "level": level(problem, *is_new),
                "message": { "text": message(problem, *is_new) },
                "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } }],
            })
        };
        let notes: Vec<_> = self
            .doubts
            .iter()
            .map(|it| json!({ "level": "warning", "message": { "text": it } }))
            .collect();
        json!({
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "lsp-warden", "version": env!("CARGO_PKG_VERSION") } },
                "columnKind": "unicodeCodePoints",
                "invocations": [{ "executionSuccessful": success, "toolExecutionNotifications": notes }],
                "results": self.problems.iter().map(result).collect::<Vec<_>>(),
            }],
        })
    }

    fn github(&self, summary: &str) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let problems = self.problems.iter().map(|(problem, is_new)| {
            let (file, title, text) = (
                property(&problem.path),
                property(&rule(problem)),
                data(&message(problem, *is_new)),
            );
            format!(
                "::{} file={file},line={},col={},title={title}::{text}",
                level(problem, *is_new),
                problem.line,
                problem.column
            )
        });
        let doubts =
            self.doubts.iter().map(|doubt| format!("::warning title=lsp-warden::{}", data(doubt)));
        problems
            .chain(doubts)
            .chain([format!("lsp-warden: {summary}")])
            .collect::<Vec<_>>()
            .join("\n")
    }
}

const NOT_IN_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn rule(problem: &Problem) -> String {
    let parts: Vec<_> = [&problem.source, &problem.code].into_iter().flatten().cloned().collect();
    if parts.is_empty() { "error".to_owned() } else { parts.join("/") }
}

fn level(problem: &Problem, is_new: bool) -> &'static str {
    if is_new && problem.severity == Severity::Error { "error" } else { "warning" }
}

fn message(problem: &Problem, is_new: bool) -> String {
    if is_new { problem.message.clone() } else { format!("May be new or old: {}", problem.message) }
}
