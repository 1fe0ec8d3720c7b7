//! Reading `pyright --outputjson`.

use serde::Deserialize;
use warden_lsp_proto::Range;

use super::output::{Finding, Output};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    general_diagnostics: Vec<Diagnostic>,
    summary: Summary,
}

#[derive(Deserialize)]
struct Diagnostic {
    file: String,
    severity: String,
    message: String,
    #[serde(default)]
    range: Range,
    rule: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    files_analyzed: usize,
}

/// `None` where the text is no such report.
pub(super) fn read(stdout: &str) -> Option<Output> {
    let report: Report = serde_json::from_str(stdout).ok()?;
    let finding = |Diagnostic { file, severity, message, range, rule }| Finding {
        path: Some(file),
        line: range.start.line.saturating_add(1),
        column: range.start.character.saturating_add(1),
        severity: Some(severity),
        code: rule,
        message,
    };
    let findings = report.general_diagnostics.into_iter().map(finding).collect();
    Some(Output { findings, files_read: Some(report.summary.files_analyzed) })
}
