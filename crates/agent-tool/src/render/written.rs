//! Receipts, previews, code actions and checkpoints.

use super::{count, shorten};
use crate::{
    Checkpoints, CodeActions, KeptCheckpoint, OfferedAction, Written, one_line, printable,
};
use warden_refactor::printable::report;

const NAMED_FILES: usize = 20;

pub(super) fn text(written: &Written) -> String {
    let summary = &written.summary;
    let (mut preview, mut lines) = (String::new(), Vec::new());
    match &written.diff {
        Some(diff) => {
            let (files, added, removed) = (count(diff.files, "file"), diff.added, diff.removed);
            let heading = format!("Preview: {summary}. It changes {files} (+{added} -{removed}).");
            preview = format!("{}\n{}", one_line(&heading), printable(&diff.text));
            if diff.truncated {
                lines.push("[The diff is cut here.]".to_owned());
            }
            lines.push("Nothing was written. Send `apply: true` to write it.".to_owned());
        }
        None if written.checkpoint_ids.is_empty() => lines.push(summary.clone()),
        None => lines.push(format!("Applied: {summary}.")),
    }
    aftermath(&mut lines, written);
    lines.extend(super::describe_uncovered(&written.uncovered, "left with the old name"));
    lines.extend(super::locations::mentions(&written.mentions, "The old name is left", 10));
    let verdict = written.verdict.as_ref().map(super::verdict).unwrap_or_default();
    preview + &report(lines.into_iter().chain(verdict.lines().map(str::to_owned)))
}

pub(super) fn failure(cause: &str, written: &Written) -> String {
    let mut lines = Vec::from_iter(cause.lines().map(str::to_owned));
    if written.changed_total > 0 {
        lines.push("It stopped partway, and what it wrote stands.".to_owned());
    } else if !written.uncertain && written.checkpoint_ids.is_empty() {
        lines.push("No file was changed.".to_owned());
    }
    aftermath(&mut lines, written);
    report(lines)
}

fn aftermath(lines: &mut Vec<String>, written: &Written) {
    let mut list = |heading: &str, paths: &[String], total: Option<&usize>| {
        let total = total.copied().unwrap_or(paths.len());
        let named = paths[..paths.len().min(NAMED_FILES)].join(", ");
        match total.saturating_sub(NAMED_FILES) {
            _ if total == 0 => {}
            0 => lines.push(format!("{heading}: {named}")),
            more => lines.push(format!("{heading}: {named} and {more} more")),
        }
    };
    let changed = format!("Changed {}", count(written.changed_total, "file"));
    list(&changed, &written.changed_files, Some(&written.changed_total));
    if written.uncertain {
        list("May have changed", &written.affected_paths, Some(&written.affected_total));
    }
    for (heading, field, paths) in [
        ("Restored", "rolled_back", &written.rolled_back),
        ("Changed by someone else, and left alone", "changed_since", &written.changed_since),
        ("New folders", "created_parents", &written.created_parents),
        ("Temporary files left", "leftover_temporary_files", &written.leftover_temporary_files),
        ("Partly deleted", "partly_deleted_trees", &written.partly_deleted_trees),
    ] {
        list(heading, paths, written.totals.get(field));
    }
    lines.extend(written.warnings.iter().cloned());
    if !written.checkpoint_ids.is_empty() {
        lines.push(format!("To undo: rewind {}", written.checkpoint_ids.join(" ")));
    }
}

pub(super) fn actions(offer: &CodeActions) -> String {
    let CodeActions { actions, total, complete, place, offset } = offer;
    let mut lines = vec![match total {
        0 if *complete => format!("No code actions at {place}."),
        0 => format!("No code actions so far at {place}."),
        _ => format!("{} at {place}:", count(*total, "code action")),
    }];
    lines.extend(actions.iter().map(action));
    lines.extend(crate::phrase::rest_of_list(*offset, actions.len(), *total));
    if !complete {
        lines.push("Incomplete: the analysis had not finished. Try a longer `timeout`.".to_owned());
    }
    if *total > 0 {
        lines.push("Send an index or a title as `query`, with `apply: true` to write.".to_owned());
    }
    report(lines)
}

pub(crate) fn action(action: &OfferedAction) -> String {
    let preferred = action.preferred.then_some("preferred");
    let tags: Vec<_> = action.kind.as_deref().into_iter().chain(preferred).collect();
    let tags = if tags.is_empty() { String::new() } else { format!(" [{}]", tags.join(", ")) };
    format!("{}: {}{tags}", action.index, action.title)
}

pub(super) fn checkpoints(history: &Checkpoints) -> String {
    let line = |KeptCheckpoint { info, undone }: &KeptCheckpoint| {
        let age = match info.created().elapsed().unwrap_or_default().as_secs() {
            seconds @ ..120 => format!("{seconds} s"),
            seconds @ ..7_200 => format!("{} min", seconds / 60),
            seconds @ ..172_800 => format!("{} h", seconds / 3_600),
            seconds => format!("{} days", seconds / 86_400),
        };
        let (what, files) = (shorten(&info.label.description, 120), count(info.files, "file"));
        format!("{}  {age} ago  {what} ({files}{})", info.id, if *undone { ", undone" } else { "" })
    };
    let mut lines = vec![match (history.total, history.checkpoints.len()) {
        (0, _) => "This workspace has no checkpoints.".to_owned(),
        (total, shown) if total > shown => format!("The last {shown} of {total} checkpoints:"),
        (total, _) => format!("{}, oldest first:", count(total, "checkpoint")),
    }];
    lines.extend(history.checkpoints.iter().map(line));
    report(lines)
}
