//! From a server's judgement to an opinion: its errors by unit, and what it did not really read.

use std::path::{Path, PathBuf};

use warden_catalog::{Dependents, Launch};
use warden_check::{Cause, Due, FileOpinion, Gap, Opinion, Problem};
use warden_lsp_proto::{Encoding, Severity};
use warden_server_manager::{Certainty, FileJudgement, Judgement, read_source};
use warden_workspace::{Edits, Text};

use crate::answer::problems_of;
use crate::checkout::Checkout;

/// What a server was asked about.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) units: &'a [PathBuf],
    pub(crate) asked: &'a [PathBuf],
    pub(crate) due: &'a [Due],
    pub(crate) edits: &'a Edits,
    pub(crate) encoding: Encoding,
}

pub(crate) fn opinion_of(
    checkout: &Checkout,
    launch: &Launch,
    mut judgement: Judgement,
    subject: Subject<'_>,
) -> Opinion {
    let mut opinion = Opinion::new(&launch.id, subject.units.to_vec());
    // Asking again about a file that is no part of the build would not change that.
    if judgement.only_strays_unjudged {
        judgement.certainty = Certainty::Final;
        judgement.files.values_mut().for_each(|file| file.certainty = Certainty::Final);
        opinion.unread = std::mem::take(&mut judgement.strays);
    }
    opinion.gaps = gaps_of(&launch.id, &judgement, subject.asked);
    opinion.certainty = judgement.certainty;
    let judges_whole_units = launch.behaviour.dependents == Dependents::Workspace;
    opinion.whole = judges_whole_units && judgement.certainty > Certainty::Incomplete;
    let mut is_blocked = false;
    for (path, file) in &judgement.files {
        let finished = file.certainty > Certainty::Incomplete;
        let (errors, warnings, text) = problems_in(checkout, path, file, subject.encoding);
        let is_clean = errors.is_empty() && warnings.is_empty();
        // What such a server has said before it finishes is about older text.
        if judges_whole_units && (!finished || (is_clean && !subject.asked.contains(path))) {
            continue;
        }
        match unit_of(checkout, launch, path, subject.units) {
            Some(unit) => drop(
                opinion
                    .files
                    .insert(path.clone(), FileOpinion { unit, errors, warnings, text, finished }),
            ),
            None => is_blocked = true,
        }
    }
    let is_inactive = |due: &&Due| {
        judgement.files.get(&due.path).is_some_and(|it| is_inactive(due, it, subject.edits))
    };
    opinion.unread.extend(subject.due.iter().filter(is_inactive).map(|due| due.path.clone()));
    if launch.behaviour.finality.reads_disk() {
        note_uncompiled(checkout, &mut opinion, subject.due, is_blocked);
    }
    qualify(launch, &mut opinion, subject.edits);
    opinion
}

/// Notes the errors that wander or hide others, and takes out those that are due only to a lack of trust.
pub(super) fn qualify(launch: &Launch, opinion: &mut Opinion, edits: &Edits) {
    opinion.wandering_codes.clone_from(&launch.behaviour.wandering_codes);
    note_hidden_errors(launch, opinion);
    if launch.needs_trust_for_imports {
        excuse_imports(launch, opinion, edits);
    }
}

/// Why a judgement of these files is incomplete, or nothing where it is not.
pub(crate) fn gaps_of(judge: &str, judgement: &Judgement, asked: &[PathBuf]) -> Vec<Gap> {
    let mut gaps: Vec<_> =
        judgement.failures.iter().take(3).cloned().map(Gap::ServerFailed).collect();
    if judgement.certainty > Certainty::Incomplete {
        return gaps;
    }
    let (judge, strays) = (judge.to_owned(), judgement.strays.clone());
    gaps.extend(
        (!strays.is_empty()).then(|| Gap::OutsideBuild { judge: judge.clone(), files: strays }),
    );
    let is_unfinished = |path: &&PathBuf| {
        judgement.files.get(*path).is_none_or(|file| file.certainty <= Certainty::Incomplete)
    };
    let files: Vec<_> = asked.iter().filter(is_unfinished).cloned().collect();
    let is_unexplained =
        judgement.trouble.is_some() || gaps.is_empty() || files.len() > judgement.failures.len();
    if is_unexplained && !judgement.only_strays_unjudged {
        gaps.push(Gap::Unfinished { judge, files, trouble: judgement.trouble.clone() });
    }
    gaps
}

/// The unit under which a file's errors are kept. `None` is for a source of another process: a
/// compiler reports there when a dependency of its own unit does not build.
pub(super) fn unit_of(
    checkout: &Checkout,
    launch: &Launch,
    path: &Path,
    units: &[PathBuf],
) -> Option<PathBuf> {
    let own = checkout
        .primary(path)
        .ok()
        .filter(|own| own.id == launch.id && path.starts_with(&launch.workspace));
    match own {
        Some(own)
            if units.contains(&own.root) || own.shared_root.as_ref() == Some(&launch.root) =>
        {
            Some(own.root.clone())
        }
        Some(_) if launch.behaviour.finality.reads_disk() => None,
        _ => {
            let holding = units.iter().filter(|unit| path.starts_with(unit)).max();
            holding.or(units.first()).cloned()
        }
    }
}

/// A file's errors and its warnings, and the text that they are in.
fn problems_in(
    checkout: &Checkout,
    path: &Path,
    file: &FileJudgement,
    encoding: Encoding,
) -> (Vec<Problem>, Vec<Problem>, std::sync::Arc<str>) {
    let grave = || {
        file.diagnostics
            .iter()
            .filter(|it| matches!(it.severity, Severity::Error | Severity::Warning))
    };
    let on_disk = || grave().next().and_then(|_| read_source(path).ok());
    let text = file.text.clone().or_else(on_disk).unwrap_or_default();
    let mut problems = problems_of(&checkout.show(path), &text, grave(), encoding);
    problems.sort();
    problems.dedup();
    let (errors, warnings) = problems.into_iter().partition(|it| it.severity == Severity::Error);
    (errors, warnings, text)
}

/// Whether the build leaves out the lines that mention a change, or the changed lines themselves.
fn is_inactive(due: &Due, file: &FileJudgement, edits: &Edits) -> bool {
    let is_off = |line: &u32| file.inactive.iter().any(|lines| lines.contains(line));
    // Whoever writes the condition itself knows what it leaves out.
    let is_inside = |line: u32| line > 0 && is_off(&line) && is_off(&(line - 1));
    let first_changed = || {
        let edit = edits.get(&due.path).filter(|_| !file.inactive.is_empty())?;
        let mut pairs = edit.old.known()?.lines().zip(edit.new.known()?.lines());
        pairs.position(|(old, new)| old != new)?.try_into().ok()
    };
    (due.conditional && due.lines.iter().any(is_off)) || first_changed().is_some_and(is_inside)
}

/// Cargo does not compile a crate while one that it builds on has errors.
fn note_uncompiled(checkout: &Checkout, opinion: &mut Opinion, due: &[Due], is_blocked: bool) {
    let Ok(units) = checkout.files.repository().map(|it| it.inventory().units()) else { return };
    let with_errors = opinion.files.iter().filter(|(_, file)| !file.errors.is_empty());
    let in_library =
        |path: &PathBuf| units.compiling(path).filter(|it| path.starts_with(it.root.join("src")));
    let broken: Vec<_> = with_errors.filter_map(|(path, _)| in_library(path)).collect();
    let is_among = |all: &[&_], unit| all.iter().any(|it| std::ptr::eq(*it, unit));
    let waiting = units.with_users(broken.iter().copied());
    let is_uncompiled = |due: &&Due| {
        let unit = units.compiling(&due.path);
        is_blocked || unit.is_some_and(|unit| is_among(&waiting, unit) && !is_among(&broken, unit))
    };
    let uncompiled = due.iter().filter(|due| due.cause <= Cause::Reached).filter(is_uncompiled);
    opinion.unread.extend(uncompiled.map(|due| due.path.clone()));
    opinion.whole &= !is_blocked;
}

fn note_hidden_errors(launch: &Launch, opinion: &mut Opinion) {
    let codes = &launch.behaviour.blinding_codes;
    let blinds = |error: &&Problem| error.code.as_ref().is_some_and(|code| codes.contains(code));
    let blinded = opinion
        .files
        .iter()
        .filter_map(|(path, file)| Some((path, file.errors.iter().find(blinds)?)));
    let (files, errors): (Vec<_>, Vec<_>) =
        blinded.map(|(path, error)| (path.clone(), error)).unzip();
    let hidden = errors.first().map(|error| Gap::Hidden { files, message: error.message.clone() });
    opinion.gaps.extend(hidden);
}

/// Without the project's environment every dependency is missing, which is nobody's error. An
/// import that is relative, or that names a file which was just deleted, is the project's own.
fn excuse_imports(launch: &Launch, opinion: &mut Opinion, edits: &Edits) {
    let deleted = edits.iter().filter(|(_, edit)| edit.new == Text::Absent);
    let deleted: Vec<_> = deleted.filter_map(|(path, _)| path.file_stem()?.to_str()).collect();
    let is_excused = |error: &Problem| {
        let codes = &launch.behaviour.unresolved_import_codes;
        let mut words = error.message.split(|c: char| !c.is_alphanumeric() && c != '_');
        error.code.as_ref().is_some_and(|code| codes.contains(code))
            && !["\".", "`.", "'."].iter().any(|relative| error.message.contains(relative))
            && !words.any(|word| deleted.contains(&word))
    };
    let mut spoiled = Vec::new();
    for (path, file) in &mut opinion.files {
        if file.errors.extract_if(.., |error| is_excused(error)).count() > 0 {
            spoiled.push(path.clone());
        }
    }
    opinion.gaps.extend((!spoiled.is_empty()).then_some(Gap::Untrusted(spoiled)));
}
