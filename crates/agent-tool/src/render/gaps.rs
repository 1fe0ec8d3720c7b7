//! From a check's report to a verdict: what is unknown becomes English, and the lists are capped.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use warden_catalog::{NoServer, hints_for};
use warden_check::{Doubt, Gap, Reason, Report};

use crate::answer::cap;
use crate::phrase::{count, display_path, relative, shorten, some_of};
use crate::{Scope, Uncovered, Verdict};

const MAX_UNCOVERED: usize = 100;
/// Errors of unknown age are mostly old, so only the nearest are worth the room.
const MAX_UNATTRIBUTED: usize = 10;
const OUTSIDE_BUILD: &str = "The build does not reach there (no `mod` or include, a `cfg`, a \
    feature, a build tag, an exclusion in its config, or an earlier error).";

pub(crate) fn verdict_of(mut report: Report, cwd: &Path) -> Verdict {
    let show = |path: &PathBuf| display_path(cwd, path);
    let lines = |gaps: &[Gap]| {
        let mut lines = Vec::new();
        for line in gaps.iter().flat_map(|gap| describe(gap, cwd)) {
            lines.extend((!lines.contains(&line)).then_some(line));
        }
        lines
    };
    let (mut gaps, skipped) = (lines(&report.gaps), lines(&report.skipped));
    report.uncovered.sort_by(|a, b| a.path.cmp(&b.path));
    report.uncovered.dedup_by(|a, b| a.path == b.path);
    let mut uncovered: Vec<_> = report.uncovered.iter().map(|it| uncovered(it, cwd)).collect();
    // A changed file that has no judge has its own line among the skipped.
    let is_dependent = |(typed, _): &(&warden_check::Uncovered, _)| {
        !report.skipped.iter().any(|gap| names(gap, &typed.path))
    };
    let dependents: Vec<_> = report
        .uncovered
        .iter()
        .zip(&uncovered)
        .filter(is_dependent)
        .map(|it| it.1.clone())
        .collect();
    gaps.truncate(8);
    gaps.extend(describe_uncovered(&dependents, "may be broken too"));

    for problem in [&mut report.introduced, &mut report.unattributed, &mut report.warnings]
        .into_iter()
        .flatten()
    {
        problem.path = display_path(cwd, Path::new(&problem.path));
    }
    let totals = (report.introduced.len(), report.unattributed.len(), uncovered.len());
    let mut hints = hints_for(report.introduced.iter().map(|it| it.message.as_str()));
    hints.extend(report.doubts.iter().filter(|_| totals.0 > 0).map(|it| describe_doubt(it, cwd)));
    let warnings_total = report.warnings.len();
    report.introduced.append(&mut report.warnings);
    cap(&mut report.introduced, 20, 100);
    cap(&mut report.unattributed, MAX_UNATTRIBUTED, MAX_UNATTRIBUTED);
    uncovered.truncate(MAX_UNCOVERED);
    let extent = report.extent;
    Verdict {
        introduced: report.introduced,
        introduced_total: totals.0,
        warnings_total,
        unattributed: report.unattributed,
        unattributed_total: totals.1,
        preexisting: report.preexisting,
        resolved: report.resolved,
        standing: report.standing.values().sum(),
        standing_files: report.standing.keys().take(20).map(show).collect(),
        certainty: report.certainty,
        basis: report.basis,
        scope: Scope {
            changed: extent.changed,
            files: extent.files,
            whole_project: extent.whole_project,
            whole_units: extent.whole_units.iter().take(20).map(show).collect(),
            names: extent.names.into_iter().take(20).collect(),
            left: extent.left,
            unrelated: extent.unrelated,
            has_loose_types: extent.has_loose_types,
            foreign: extent.foreign,
            other_changes: extent.other_changes,
            judges: extent.judges,
            baseline_set: extent.baseline_set,
        },
        uncovered,
        uncovered_total: totals.2,
        gaps,
        skipped,
        causes: [report.gaps, report.skipped].concat(),
        hints,
    }
}

fn describe_doubt(doubt: &Doubt, cwd: &Path) -> String {
    match doubt {
        Doubt::Shared(files) => format!(
            "Another session may have written {} at the same time, so an error may be its work.",
            some_of(&Vec::from_iter(files.iter().map(|path| display_path(cwd, path))), 3)
        ),
        Doubt::Earlier => {
            "These were found before your latest edit, which may have mended some.".into()
        }
        Doubt::SinceHead => {
            "Your first edits were compared with the last commit, so an error may be \
            from the user's uncommitted work. Leave those, and say so."
                .into()
        }
        Doubt::Unmasked => "An older error that you mended may have hidden some of these.".into(),
    }
}

fn names(gap: &Gap, path: &PathBuf) -> bool {
    match gap {
        Gap::NoServer(files) => files.iter().any(|(file, _)| file == path),
        Gap::OutsideBuild { files, .. } => files.contains(path),
        _ => false,
    }
}

pub(crate) fn uncovered(file: &warden_check::Uncovered, cwd: &Path) -> Uncovered {
    let reason = match &file.reason {
        Reason::NoServer(reason) => reason.to_string(),
        Reason::OutsideBuild => OUTSIDE_BUILD.to_owned(),
        Reason::Unreadable(cause) => shorten(&relative(cause, cwd), 300),
        Reason::NotCheckedOut => "The sparse checkout leaves it out.".to_owned(),
        Reason::NoAnswer(Some(cause)) => shorten(&relative(cause, cwd), 300),
        Reason::NoAnswer(None) => "Time ran out. Ask again, with a longer `timeout`.".to_owned(),
        Reason::UnresolvedImport => {
            "The server cannot resolve the import of this name. Install or \
            build the project's packages; `doctor` may say more."
                .to_owned()
        }
        Reason::Misled(why) => (*why).to_owned(),
        Reason::BuiltOutput => "The name comes from a package's built output, and that package \
            declares it more than once."
            .to_owned(),
        Reason::Shorthand => {
            "The name is in a shorthand such as `{ name }`, which the server did not rename."
                .to_owned()
        }
    };
    Uncovered { path: display_path(cwd, &file.path), reason, cause: file.reason.clone() }
}

/// One line for each reason, with the files that it holds for and what `may` be so of them.
pub(crate) fn describe_uncovered(files: &[Uncovered], may: &str) -> Vec<String> {
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    files
        .iter()
        .for_each(|file| by_reason.entry(&file.reason).or_default().push(file.path.clone()));
    let line = |(reason, paths): (_, Vec<_>)| {
        format!("Not covered, and {may}: {}. {reason}", some_of(&paths, 10))
    };
    by_reason.into_iter().take(5).map(line).collect()
}

/// A failure in a few lines. Of a long stderr, the end tells the most.
pub(crate) fn failure(error: &impl ToString, cwd: &Path) -> String {
    let message = relative(&error.to_string(), cwd);
    match message.split_once('\n').filter(|(_, rest)| rest.len() > 1000) {
        Some((first, rest)) => format!(
            "{}\n…{}",
            shorten(first, 400),
            &rest[rest.ceil_char_boundary(rest.len() - 1000)..]
        ),
        None => shorten(&message, 1400),
    }
}

/// What is unknown, and what to do about it.
pub(crate) fn describe(gap: &Gap, cwd: &Path) -> Vec<String> {
    let some = |files: &[PathBuf], limit| {
        some_of(&Vec::from_iter(files.iter().map(|path| display_path(cwd, path))), limit)
    };
    vec![match gap {
        Gap::Git(reason) => format!(
            "Git cannot say what it brought ({}), so every change counts as this session's.",
            shorten(reason, 200)
        ),
        Gap::StaleOutput(package) => format!(
            "The users of {}/ read its built output, which cannot be made anew here. Build it, and check again.",
            display_path(cwd, package)
        ),
        Gap::ServerFailed(error) => failure(error, cwd),
        Gap::Unfinished { judge, trouble: Some(trouble), .. } => {
            format!("{judge} did not finish: {}", relative(&shorten(trouble, 600), cwd))
        }
        Gap::Unfinished { judge, files, .. } => {
            let files = match files.len() {
                0 => String::new(),
                1..=3 => format!(" with {}", some(files, 3)),
                many => format!(" with {} ({}, …)", count(many, "file"), some(&files[..3], 3)),
            };
            format!("{judge} did not finish{files} in time. Ask again, with a longer `timeout`.")
        }
        Gap::Queued { judge, lack } => {
            format!("{judge} is waiting for {lack}. Ask again, with a longer `timeout`.")
        }
        Gap::Late { judge, lack } => format!(
            "{judge} is {}, so your changes are not checked yet. Go on: any errors will be reported \
             after a later step, or at the end of the turn.",
            lack.as_ref().map_or("still busy".to_owned(), |lack| format!("waiting for {lack}"))
        ),
        Gap::CheckerFailed { judge, outcome } | Gap::CheckerUnusable { judge, outcome } => {
            format!("{judge} {}", relative(outcome, cwd))
        }
        Gap::Untrusted(files) => format!(
            "Imports in {} are unresolved, so their uses were not checked: the project's \
             environment is ignored until you run `lsp-warden trust`.",
            some(files, 3)
        ),
        Gap::TooManyFiles => {
            "The workspace has too many files to follow them all. Ignore some in .gitignore.".into()
        }
        Gap::NoBaseline => {
            "This session's baseline was lost or came late, so errors made up to now \
            may count as old. Run `diagnostics` on the files that you have changed."
                .into()
        }
        Gap::Unsaved(cause) => format!(
            "The baseline cannot be saved ({cause}), so errors may be reported again. Make room in \
             the state folder."
        ),
        Gap::Undecided(file) => format!(
            "Another session's tool is at work on {}, so it is not known whose its change is. \
             `diagnostics` lists its errors.",
            display_path(cwd, file)
        ),
        Gap::KeptChanging => "Files kept changing during the check. Check again.".into(),
        Gap::NoServer(files) => return describe_unserved(files),
        Gap::OutsideBuild { judge, files } => format!(
            "{judge} did not compile {}. {OUTSIDE_BUILD} Errors there may go unreported.",
            some(files, 5)
        ),
        Gap::Hidden { files, message } => {
            format!("In {}, more errors may be hidden behind this one: {message}", some(files, 3))
        }
        Gap::CheckerOnly { judge, whole, reason } => {
            let reach = if *whole { "" } else { ", which looks at no other file" };
            let reason = reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
            format!("Checked with the local {judge} checker only{reach}.{reason}")
        }
    }]
}

/// One line for each reason why files have no server. It names no file, so it can be said once.
fn describe_unserved(unserved: &[(PathBuf, NoServer)]) -> Vec<String> {
    let line = |(path, reason): &(PathBuf, NoServer)| {
        let kind = path
            .extension()
            .map_or("such".to_owned(), |extension| format!(".{}", extension.display()));
        match reason {
            NoServer::Unsupported(_) => (reason.to_string(), reason.to_string()),
            _ => (reason.to_string(), format!("Not checked: {kind} files. {reason}")),
        }
    };
    unserved.iter().map(line).collect::<BTreeMap<_, _>>().into_values().take(5).collect()
}
