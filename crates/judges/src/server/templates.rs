//! A second look at C++ files whose headers hold templates.
//!
//! clangd skips the function bodies in the headers that a file includes at its top, so it never
//! instantiates their templates. One statement before the includes makes it read them in full.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use warden_catalog::Dependents;
use warden_check::{Cause, Due, Question};
use warden_files::read_source;
use warden_lsp_proto::{Certainty, Diagnostic, Severity};
use warden_server_manager::{Error, Judgement, Server};
use warden_workspace::Inventory;

const FIRST_LINE: &str = ";\n";
/// How many steps of `#include` are followed in search of a template.
const MAX_DEPTH: usize = 8;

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
    // A template can break by what it calls, so a header that the change only reaches counts too.
    let has_changed = LazyCell::new(|| {
        let reached = question.due.iter().filter(|due| due.cause == Cause::Predicted);
        let all = question.view.edits.keys().chain(reached.map(|due| &due.path));
        let mut headers = all.filter(|path| is_header(path));
        headers.any(|path| read_source(path).is_ok_and(|text| has_template(&text)))
    });
    let with_first_line = |due: &Due| {
        let file =
            judgement.files.get(&due.path).filter(|it| it.certainty > Certainty::Incomplete)?;
        let is_clean = file.diagnostics.iter().all(|it| it.severity != Severity::Error);
        let is_unit = !is_header(&due.path) && launch.languages.id_of(&due.path) != Some("c");
        let text = file.text.as_ref().filter(|_| is_clean && is_unit)?;
        let is_touched = matches!(due.cause, Cause::Changed | Cause::Standing);
        let may_hide_error =
            *has_changed || (is_touched && includes_template(&question.view.inventory, text));
        may_hide_error.then(|| (due.path.clone(), Arc::from(format!("{FIRST_LINE}{text}"))))
    };
    let texts: Vec<_> = question.due.iter().filter_map(with_first_line).collect();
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

fn is_header(path: &Path) -> bool {
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
    !["c", "cc", "cpp", "cxx", "m", "mm", "cu"].contains(&extension)
}

/// Whether a text includes one of the project's own headers with a template, going by file names.
fn includes_template(inventory: &Inventory, text: &Arc<str>) -> bool {
    let (mut seen, mut texts) = (HashSet::new(), vec![Arc::clone(text)]);
    for _ in 0..MAX_DEPTH {
        let names = texts.iter().flat_map(|text| text.lines().filter_map(included_name));
        let names: HashSet<_> = names.filter(|name| seen.insert((*name).to_owned())).collect();
        if names.is_empty() {
            break;
        }
        let is_named = |path: &Path| {
            path.file_name().and_then(|it| it.to_str()).is_some_and(|it| names.contains(it))
        };
        let headers = inventory.files(is_named);
        texts = headers.iter().filter_map(|path| read_source(path).ok()).collect();
        if texts.iter().any(|text| has_template(text)) {
            return true;
        }
    }
    false
}

fn included_name(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    rest.split(['"', '<', '>']).nth(1)?.rsplit('/').next()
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
