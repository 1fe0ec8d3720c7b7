//! A verdict in the forms that CI systems show beside the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use warden_agent_tool::{Problem, Severity, ToolResult, one_line};
use warden_catalog::workspace_of;

const SARIF_SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub shows this many annotations of each level for one step, and drops the others silently.
const MAX_ANNOTATIONS: usize = 10;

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
        let describe = |id: String| {
            let about = json!({ "text": format!("A problem that a checker reports as {id}") });
            let help = json!({ "text": "Run `lsp-warden check --since BASE` to see it locally." });
            json!({ "id": id, "shortDescription": about, "fullDescription": about, "help": help })
        };
        let rules: BTreeSet<_> = self.problems.iter().map(|(problem, _)| rule(problem)).collect();
        let rules: Vec<_> = rules.into_iter().map(describe).collect();
        let driver =
            json!({ "name": "lsp-warden", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
        json!({
            "$schema": SARIF_SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": driver },
                "columnKind": "unicodeCodePoints",
                "invocations": [{ "executionSuccessful": success, "toolExecutionNotifications": notes }],
                "results": self.problems.iter().map(result).collect::<Vec<_>>(),
            }],
        })
    }

    fn github(&self, summary: &str) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        // The runner also takes `##[` for a command, anywhere in a line.
        let plain = |text: &str| format!("lsp-warden: {}", one_line(text).replace("##[", "## ["));
        let doubts = self
            .doubts
            .iter()
            .map(|doubt| ("warning", format!("title=lsp-warden::{}", data(doubt)), doubt.clone()));
        let problems = self.problems.iter().map(|(problem, is_new)| {
            let (Problem { path, line, column, .. }, text) = (problem, message(problem, *is_new));
            let (file, title) = (property(path), property(&rule(problem)));
            let annotation =
                format!("file={file},line={line},col={column},title={title}::{}", data(&text));
            (level(problem, *is_new), annotation, format!("{path}:{line}:{column}: {text}"))
        });
        // Doubts come first, so that no warning about the code crowds them out.
        let all: Vec<_> = doubts.chain(problems).collect();
        let mut lines = Vec::new();
        for level in ["error", "warning"] {
            let mut each = all.iter().filter(|(its, ..)| *its == level);
            let shown = each.by_ref().take(MAX_ANNOTATIONS);
            lines.extend(shown.map(|(_, annotation, _)| format!("::{level} {annotation}")));
            let more: Vec<_> = each.map(|(.., text)| plain(&format!("{level}: {text}"))).collect();
            if !more.is_empty() {
                let (count, plural) = (more.len(), if more.len() == 1 { "" } else { "s" });
                lines.push(format!(
                    "::notice title=lsp-warden::This step's log lists {count} more {level}{plural}, \
                     since GitHub annotates only {MAX_ANNOTATIONS}."
                ));
            }
            lines.extend(more);
        }
        lines.push(plain(summary));
        lines.join("\n")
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
