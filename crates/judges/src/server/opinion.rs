//! From a server's judgement to an opinion: its errors by unit, and what it did not really read.

use std::path::{Path, PathBuf};

use warden_catalog::{Dependents, Launch};
use warden_check::{Cause, Due, Gap, Opinion, Panel, Problem, View};
use warden_files::read_source;
use warden_lsp_proto::{Certainty, Encoding, Severity};
use warden_server_manager::{FileJudgement, Judgement};
use warden_workspace::{Content, Edits};

use crate::{Judges, problems_of};

/// What a server was asked about.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    /// The roots of the units that it was chosen for.
    pub(super) units: &'a [PathBuf],
    /// The files that it was given. One that judges whole units gets only some of those that are due.
    pub(super) asked: &'a [PathBuf],
    pub(super) due: &'a [Due],
    pub(super) view: &'a View,
    pub(super) encoding: Encoding,
}

pub(super) fn opinion_of(
    judges: &Judges,
    launch: &Launch,
    mut judgement: Judgement,
    subject: Subject<'_>,
) -> Opinion {
    let mut opinion = Opinion::new(&launch.id);
    // Asking again about a file that is no part of the build would not change that.
    if judgement.only_strays_unjudged {
        judgement.certainty = Certainty::Final;
        judgement.files.values_mut().for_each(|file| file.certainty = Certainty::Final);
        opinion.unread.extend(judgement.strays.drain(..));
    }
    opinion.gaps = gaps_of(&launch.id, &judgement, subject.asked);
    opinion.is_settled = judgement.files.values().any(|file| file.certainty == Certainty::Settled);
    let judges_whole_units = launch.behaviour.dependents == Dependents::Workspace;
    opinion.is_whole = judges_whole_units && judgement.certainty > Certainty::Incomplete;
    let mut is_blocked = false;
    for (path, file) in &judgement.files {
        let is_finished = file.certainty > Certainty::Incomplete;
        let problems = problems_in(path, file, subject.encoding);
        // Until a server of whole units has finished, its errors are about older text.
        if !problems.is_empty() && (is_finished || !judges_whole_units) {
            match launch.behaviour.finality.reads_disk()
                && is_of_another_process(judges, launch, path, subject.units)
            {
                true => is_blocked = true,
                false => _ = opinion.problems.insert(path.clone(), problems),
            }
        }
        opinion.read.extend((is_finished && !judges_whole_units).then(|| path.clone()));
    }
    opinion
        .read
        .extend(subject.due.iter().filter(|_| opinion.is_whole).map(|due| due.path.clone()));
    let is_inactive = |due: &&Due| {
        judgement.files.get(&due.path).is_some_and(|it| is_inactive(due, it, &subject.view.edits))
    };
    opinion.inactive.extend(subject.due.iter().filter(is_inactive).map(|due| due.path.clone()));
    if launch.behaviour.finality.reads_disk() {
        note_uncompiled(&mut opinion, subject, is_blocked);
    }
    let is_misled = |path: &PathBuf| !launch.linter && judges.why_misled(path).is_some();
    opinion.problems.retain(|path, _| !is_misled(path));
    opinion.unread.extend(opinion.read.iter().filter(|it| is_misled(it)).cloned());
    opinion.read.retain(|path| !opinion.unread.contains(path));
    qualify(launch, &mut opinion, &subject.view.edits);
    opinion
}

/// Notes the errors that hide others, and takes out those that are due only to a lack of trust.
pub(crate) fn qualify(launch: &Launch, opinion: &mut Opinion, edits: &Edits) {
    note_hidden_errors(launch, opinion);
    if launch.needs_trust_for_imports {
        excuse_imports(launch, opinion, edits);
    }
}

/// Why a judgement of these files is incomplete, or nothing where it is not.
pub fn gaps_of(judge: &str, judgement: &Judgement, asked: &[PathBuf]) -> Vec<Gap> {
    let mut gaps: Vec<_> =
        judgement.failures.iter().take(3).map(|it| Gap::ServerFailed(it.to_string())).collect();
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

/// A compiler reports on such a source when a dependency of its own unit does not build.
fn is_of_another_process(judges: &Judges, launch: &Launch, path: &Path, units: &[PathBuf]) -> bool {
    let own = judges
        .primary(path)
        .ok()
        .filter(|own| own.id == launch.id && path.starts_with(&launch.workspace));
    own.is_some_and(|own| {
        !units.contains(&own.root) && own.shared_root.as_ref() != Some(&launch.root)
    })
}

/// A file's errors and warnings.
fn problems_in(path: &Path, file: &FileJudgement, encoding: Encoding) -> Vec<Problem> {
    let grave = || file.diagnostics.iter().filter(|it| it.severity <= Severity::Warning);
    let on_disk = || grave().next().and_then(|_| read_source(path).ok());
    let text = file.text.clone().or_else(on_disk).unwrap_or_default();
    let mut problems = problems_of("", &text, grave(), encoding);
    problems.sort();
    problems.dedup();
    problems
}

/// Whether the build leaves out the lines that mention a change, or the changed lines themselves.
fn is_inactive(due: &Due, file: &FileJudgement, edits: &Edits) -> bool {
    let is_off = |line: &u32| file.inactive.iter().any(|lines| lines.contains(line));
    // An edit of the `#if` line itself does not count, since its author knows what that leaves out.
    let is_inside = |line: u32| line > 0 && is_off(&line) && is_off(&(line - 1));
    let first_changed = || {
        let edit = edits.get(&due.path).filter(|_| !file.inactive.is_empty())?;
        let (old, new) = (edit.old.text()?, edit.new.text()?);
        old.lines().zip(new.lines()).position(|(old, new)| old != new)?.try_into().ok()
    };
    (due.conditional && due.lines.iter().any(is_off)) || first_changed().is_some_and(is_inside)
}

/// Cargo does not compile a crate while one that it builds on has errors, nor a target whose
/// features are off.
fn note_uncompiled(
    opinion: &mut Opinion,
    Subject { due, view, .. }: Subject<'_>,
    is_blocked: bool,
) {
    let units = view.inventory.units();
    let with_errors = opinion
        .problems
        .iter()
        .filter(|(_, all)| all.iter().any(|it| it.severity == Severity::Error));
    let in_library =
        |path: &PathBuf| units.compiling(path).filter(|it| path.starts_with(it.root.join("src")));
    let broken: Vec<_> = with_errors.filter_map(|(path, _)| in_library(path)).collect();
    let is_among = |all: &[&_], unit| all.iter().any(|it| std::ptr::eq(*it, unit));
    let waiting = units.with_users(broken.iter().copied());
    let is_uncompiled = |due: &&Due| {
        let unit = units.compiling(&due.path);
        is_blocked
            || unit.is_some_and(|unit| {
                unit.leaves_out(&due.path) || (is_among(&waiting, unit) && !is_among(&broken, unit))
            })
    };
    let uncompiled = due.iter().filter(|due| due.cause != Cause::InUnit).filter(is_uncompiled);
    opinion.unread.extend(uncompiled.map(|due| due.path.clone()));
    opinion.is_whole &= !is_blocked;
}

fn note_hidden_errors(launch: &Launch, opinion: &mut Opinion) {
    let codes = &launch.behaviour.blinding_codes;
    let blinds = |error: &&Problem| error.code.as_ref().is_some_and(|code| codes.contains(code));
    let blinded =
        opinion.problems.iter().filter_map(|(path, all)| Some((path, all.iter().find(blinds)?)));
    let (files, errors): (Vec<_>, Vec<_>) =
        blinded.map(|(path, error)| (path.clone(), error)).unzip();
    let hidden = errors.first().map(|error| Gap::Hidden { files, message: error.message.clone() });
    opinion.notes.extend(hidden);
}

/// Without the project's environment every dependency is missing, which is nobody's error. An
/// import that is relative, or that names a file which was just deleted, is the project's own.
fn excuse_imports(launch: &Launch, opinion: &mut Opinion, edits: &Edits) {
    let deleted = edits.iter().filter(|(_, edit)| edit.new == Content::Absent);
    let deleted: Vec<_> = deleted.filter_map(|(path, _)| path.file_stem()?.to_str()).collect();
    let is_excused = |error: &Problem| {
        let codes = &launch.behaviour.unresolved_import_codes;
        let mut words = error.message.split(|c: char| !c.is_alphanumeric() && c != '_');
        error.code.as_ref().is_some_and(|code| codes.contains(code))
            && !["\".", "`.", "'."].iter().any(|relative| error.message.contains(relative))
            && !words.any(|word| deleted.contains(&word))
    };
    for (path, all) in &mut opinion.problems {
        if all.extract_if(.., |it| it.severity == Severity::Error && is_excused(it)).count() > 0 {
            opinion.untrusted.push(path.clone());
        }
    }
}
