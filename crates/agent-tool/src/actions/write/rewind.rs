//! `rewind`, and the history that it walks.

use std::collections::HashSet;

use warden_edits::{IfChanged, Workspace};

use super::said;
use super::writer::Writer;
use crate::arguments::wrong;
use crate::phrase::{count, shorten};
use crate::{Answer, Arguments, Checkpoints, Error, KeptCheckpoint, blocking};

const MAX_LISTED: usize = 200;

pub(super) async fn run(arguments: &Arguments, writer: &Writer<'_>) -> Result<Answer, Error> {
    let (history, session) = (history(writer.to.edits).await?, writer.to.session);
    let ids = match &arguments.query {
        Some(query) => {
            let words = query.split(|c: char| c.is_whitespace() || ",[]\"'".contains(c));
            words.filter(|id| !id.is_empty()).map(str::to_owned).collect()
        }
        None => Vec::new(),
    };
    let ids = if ids.is_empty() { last_write(&history, session) } else { ids };
    if ids.is_empty() {
        return Err(wrong(
            "This session has no write left to undo. For another's, send its checkpoint ids, \
             which `lsp-warden checkpoints` lists.",
        ));
    }

    let changed = if arguments.force { IfChanged::Overwrite } else { IfChanged::Refuse };
    let (edits, wanted) = (writer.to.edits.clone(), ids.clone());
    let plan = blocking(move || edits.plan_rewind(&wanted, changed)).await??;
    let mut undone: Vec<_> = history.iter().filter(|kept| ids.contains(&kept.info.id)).collect();
    undone.dedup_by_key(|kept| &kept.info.label);
    let what = match &undone[..] {
        [only] => shorten(&only.info.label.description, 200),
        several => count(several.len(), "write"),
    };
    if !plan.is_empty() {
        let redo = what.strip_prefix("undo ").map(|write| format!("redo {write}"));
        return writer.submit(plan, redo.unwrap_or(format!("undo {what}"))).await;
    }
    // This leaves no checkpoint, so the next bare rewind would stop at the same write.
    let older = history.iter().take_while(|kept| !ids.contains(&kept.info.id)).count();
    let next = match last_write(&history[..older], session) {
        earlier if earlier.is_empty() => String::new(),
        earlier => format!(" To undo the write before it: rewind {}", earlier.join(" ")),
    };
    Ok(said(format!("Nothing to write: the files are already as they were before {what}.{next}")))
}

pub(crate) async fn list(edits: &Workspace) -> Result<Answer, Error> {
    let mut checkpoints = history(edits).await?;
    let total = checkpoints.len();
    checkpoints.drain(..total.saturating_sub(MAX_LISTED));
    Ok(Answer::Checkpoints(Checkpoints { checkpoints, total }))
}

/// Oldest first. A rewind that was itself undone undoes nothing.
async fn history(edits: &Workspace) -> Result<Vec<KeptCheckpoint>, Error> {
    let edits = edits.clone();
    let (mut rewound, mut history) = (HashSet::new(), Vec::new());
    for info in blocking(move || edits.checkpoints()).await??.into_iter().rev() {
        let undone = rewound.contains(&info.id);
        if !undone {
            rewound.extend(info.rewinds.iter().cloned());
        }
        history.push(KeptCheckpoint { info, undone });
    }
    history.reverse();
    Ok(history)
}

/// The ids of the session's newest write that stands and is no rewind.
fn last_write(history: &[KeptCheckpoint], session: &str) -> Vec<String> {
    let standing = history.iter().filter(|kept| !kept.undone).map(|kept| &kept.info);
    let own = standing
        .filter(|info| info.rewinds.is_empty() && info.label.session.as_deref() == Some(session));
    let Some(last) = own.clone().next_back() else { return Vec::new() };
    let group = last.label.group.as_ref();
    own.filter(|info| info.id == last.id || (group.is_some() && info.label.group.as_ref() == group))
        .map(|info| info.id.clone())
        .collect()
}
