//! A second look at C++ files whose headers hold templates.
//!
//! clangd skips the function bodies in the headers that a file includes at its top, so it never
//! instantiates their templates. One statement before the includes makes it read them in full.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warden_files::read_source;
use warden_lsp_proto::{Certainty, Diagnostic, Severity};

use crate::shared::Core;
use crate::{FileJudgement, Focus, Judgement};

const FIRST_LINE: &str = ";\n";
/// How many steps of `#include` are followed in search of a template.
const MAX_DEPTH: usize = 8;

/// The files that came out clean and may not be, each with a text that has its headers read whole.
pub(super) fn texts(
    core: &Core,
    judgement: &Judgement,
    focus: &Focus<'_>,
) -> Vec<(PathBuf, Arc<str>)> {
    // A template can break by what it calls, so a header that the change only reaches counts too.
    let has_changed = LazyCell::new(|| {
        let mut headers = focus.reached.iter().filter(|path| is_header(path));
        headers.any(|path| read_source(path).is_ok_and(|text| has_template(&text)))
    });
    let with_first_line = |(path, file): (&PathBuf, &FileJudgement)| {
        let is_clean = file.certainty > Certainty::Incomplete
            && file.diagnostics.iter().all(|it| it.severity != Severity::Error);
        let is_unit = !is_header(path) && core.launch.languages.id_of(path) != Some("c");
        let text = file.text.as_ref().filter(|_| is_clean && is_unit)?;
        let may_hide_error =
            *has_changed || (focus.touched.contains(&&**path) && includes_template(core, text));
        may_hide_error.then(|| (path.clone(), Arc::from(format!("{FIRST_LINE}{text}"))))
    };
    judgement.files.iter().filter_map(with_first_line).collect()
}

/// Adds the errors that were found `again` in those.
pub(super) fn add(judgement: &mut Judgement, paths: &[PathBuf], again: &Judgement) {
    for (path, file) in judgement.files.iter_mut().filter(|(path, _)| paths.contains(path)) {
        let second = again.files.get(path);
        file.certainty = second.map_or(Certainty::Incomplete, |second| second.certainty);
        judgement.certainty = judgement.certainty.min(file.certainty);
        let errors =
            second.iter().flat_map(|second| second.diagnostics.iter().filter_map(moved_up));
        file.diagnostics = file.diagnostics.iter().cloned().chain(errors).collect();
    }
}

fn is_header(path: &Path) -> bool {
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
    !["c", "cc", "cpp", "cxx", "m", "mm", "cu"].contains(&extension)
}

/// Whether a text includes one of the project's own headers with a template, going by file names.
fn includes_template(core: &Core, text: &Arc<str>) -> bool {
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
        let headers = core.watch.files(is_named);
        texts = headers.iter().filter_map(|(path, _)| read_source(path).ok()).collect();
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
