//! A second look at C++ files whose headers hold templates.
//!
//! clangd skips the function bodies in the headers that a file includes at its top, so it never
//! instantiates their templates. One statement before the includes makes it read them in full.

use std::path::PathBuf;
use std::sync::Arc;

use warden_catalog::Dependents;
use warden_check::{Cause, Question};
use warden_lsp_proto::{Diagnostic, Severity};
use warden_server_manager::{Certainty, Error, Judgement, Server};
use warden_workspace::Edit;

const FIRST_LINE: &str = ";\n";

/// Judges again, with whole headers, the files that came out clean and may not be.
pub(super) async fn look_again(
    server: &Server,
    judgement: &mut Judgement,
    question: Question<'_>,
) -> Result<(), Error> {
    let launch = server.launch();
    if launch.behaviour.dependents != Dependents::C {
        return Ok(());
    }
    let is_template_header = |(path, edit): (&PathBuf, &Edit)| {
        is_header(path) && edit.new.known().is_some_and(|text| has_template(text))
    };
    let has_changed = question.edits.iter().any(is_template_header);
    // An error that stands may be of this kind, and must not seem mended.
    let may_hide_error =
        |cause| has_changed || matches!(cause, Cause::Standing | Cause::Outstanding);
    let with_first_line = |path: &PathBuf| {
        let file =
            judgement.files.get(path).filter(|file| file.certainty > Certainty::Incomplete)?;
        let is_clean = file.diagnostics.iter().all(|it| it.severity != Severity::Error);
        let is_unit = !is_header(path) && launch.languages.id_of(path) != Some("c");
        let text = file.text.as_ref().filter(|_| is_clean && is_unit)?;
        Some((path.clone(), Arc::from(format!("{FIRST_LINE}{text}"))))
    };
    let doubtful = question.due.iter().filter(|due| may_hide_error(due.cause));
    let texts: Vec<_> = doubtful.filter_map(|due| with_first_line(&due.path)).collect();
    if texts.is_empty() {
        return Ok(());
    }
    let paths: Vec<_> = texts.iter().map(|(path, _)| path.clone()).collect();
    let again = server.diagnose_with_text(&texts, &paths, question.deadline).await?;
    for (path, file) in judgement.files.iter_mut().filter(|(path, _)| paths.contains(path)) {
        let second = again.files.get(path);
        file.certainty = second.map_or(Certainty::Incomplete, |second| second.certainty);
        judgement.certainty = judgement.certainty.min(file.certainty);
        let errors =
            second.iter().flat_map(|second| second.diagnostics.iter().filter_map(moved_up));
        file.diagnostics = file.diagnostics.iter().cloned().chain(errors).collect();
    }
    Ok(())
}

fn is_header(path: &std::path::Path) -> bool {
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
    !["c", "cc", "cpp", "cxx", "m", "mm", "cu"].contains(&extension)
}

fn has_template(text: &str) -> bool {
    text.split("template").skip(1).any(|rest| rest.trim_start().starts_with('<'))
}

/// An error in the place that it has without the first line.
fn moved_up(diagnostic: &Diagnostic) -> Option<Diagnostic> {
    let mut error = Some(diagnostic).filter(|it| it.severity == Severity::Error)?.clone();
    error.range.start.line = error.range.start.line.checked_sub(1)?;
    error.range.end.line = error.range.end.line.checked_sub(1)?;
    Some(error)
}
