//! Reading the JSON reports of pyright and ESLint.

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
pub(super) fn pyright(stdout: &str) -> Option<Output> {
    // basedpyright may say a word on its baseline first.
    let report: Report = serde_json::from_str(stdout.get(stdout.find('{')?..)?).ok()?;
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LintedFile {
    file_path: String,
    messages: Vec<LintMessage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LintMessage {
    rule_id: Option<String>,
    /// 2 is an error, and 1 a warning.
    severity: u8,
    message: String,
    line: Option<u32>,
    column: Option<u32>,
}

/// `None` where the text is no such report.
pub(super) fn eslint(stdout: &str) -> Option<Output> {
    let mut findings = Vec::new();
    for LintedFile { file_path, messages } in serde_json::from_str::<Vec<_>>(stdout).ok()? {
        findings.extend(messages.into_iter().map(|it| Finding {
            path: Some(file_path.clone()),
            line: it.line.unwrap_or(1),
            column: it.column.unwrap_or(1),
            severity: (it.severity < 2).then(|| "warning".to_owned()),
            code: it.rule_id,
            message: it.message,
        }));
    }
    Some(Output { findings, files_read: None })
}
