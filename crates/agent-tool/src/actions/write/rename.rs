//! `rename`: whole, or refused.

use std::ops::Range;

use serde::Deserialize;
use serde_json::json;
use warden_lsp_proto::{Encoding, LineIndex, Operation, WorkspaceEdit, path_to_uri};
use warden_server_manager::Server;

use super::footing::{Footing, Proposal, Reach, require_whole};
use super::rename_file::WILL_RENAME;
use super::writer::Writer;
use super::{decode, said};
use crate::arguments::wrong;
use crate::call::Call;
use crate::check::Renamed;
use crate::render::shorten;
use crate::target::{Target, is_word_character};
use crate::{Answer, Arguments, Error, lock};

pub(super) async fn run(
    call: &Call<'_>,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let new = arguments.new_name.as_deref().map(str::trim);
    let Some(new) = new.filter(|name| !name.contains(char::is_control)) else {
        return Err(wrong("`rename` needs `new_name`, on one line."));
    };
    let mut footing = Footing::new(call).await?;
    loop {
        footing.begin_round()?;
        let target = Target::find(call, arguments).await?;
        require_whole(&target.server, &target.coverage)?;
        footing.rest_on(&target.document);
        let span = name_at(call, &target).await?;
        let old = &target.document.text[span.clone()];
        let symbol = format!("`{}` ({})", shorten(old, 80), place(call, &target, span.start));
        if old == new {
            return Ok(said(format!("Nothing to write: {symbol} has that name already.")));
        }

        let mut params = target.params();
        params["newName"] = json!(new);
        let mut edit = decode(&call.ask(&target.server, "textDocument/rename", params).await?)?;
        if !changes_text(&edit) {
            edit.operations.splice(..0, edits_for_moves(call, &target.server, &edit).await?);
        }
        if !changes_text(&edit) {
            return Err(not_renameable(call, &target));
        }
        let names = Some(Renamed { old: old.to_owned(), new: new.to_owned() });
        lock(&writer.renamed).clone_from(&names);
        let proposal =
            Proposal { edit, servers: vec![&target.server], reach: Reach::Project, names };
        match footing.plan(proposal, writer).await? {
            Some(plan) if plan.is_empty() => return Err(not_renameable(call, &target)),
            Some(plan) => {
                return writer
                    .submit(plan, format!("rename {symbol} to `{}`", shorten(new, 80)))
                    .await;
            }
            None => {}
        }
    }
}

fn changes_text(edit: &WorkspaceEdit) -> bool {
    let has_edits = |step: &_| matches!(step, Operation::Edit { edits, .. } if !edits.is_empty());
    edit.operations.iter().any(has_edits)
}

/// rust-analyzer renames a module by only moving its file, and counts on being asked about the move.
async fn edits_for_moves(
    call: &Call<'_>,
    server: &Server,
    edit: &WorkspaceEdit,
) -> Result<Vec<Operation>, Error> {
    let moves = edit.operations.iter().filter_map(|step| match step {
        Operation::Rename { from, to, .. } => {
            Some(json!({ "oldUri": path_to_uri(from), "newUri": path_to_uri(to) }))
        }
        _ => None,
    });
    let files: Vec<_> = moves.collect();
    if files.is_empty() || server.offers(WILL_RENAME).is_none() {
        return Ok(Vec::new());
    }
    Ok(decode(&call.ask(server, WILL_RENAME, json!({ "files": files })).await?)?.operations)
}

/// The bytes of the name: as the server sees it where it tells, else the word at the position.
async fn name_at(call: &Call<'_>, target: &Target) -> Result<Range<usize>, Error> {
    let (server, text) = (&target.server, &*target.document.text);
    let start = text[..target.span.start].trim_end_matches(is_word_character).len();
    let word = start..start + target.word().len();
    if server.offers("textDocument/rename").is_none_or(|offer| offer["prepareProvider"] != true) {
        return Ok(word);
    }
    let prepared = match call.ask(server, "textDocument/prepareRename", target.params()).await {
        Err(Error::Unsupported { .. }) => return Err(not_renameable(call, target)),
        outcome => outcome?,
    };
    let Ok(range) =
        warden_lsp_proto::Range::deserialize(prepared.get("range").unwrap_or(&prepared))
    else {
        return if prepared.is_null() { Err(not_renameable(call, target)) } else { Ok(word) };
    };
    let (lines, unit) = (LineIndex::new(text.as_bytes()), server.encoding());
    let span = lines.offset(range.start, unit)..lines.offset(range.end, unit);
    Ok(if text.get(span.clone()).is_some_and(|name| !name.is_empty()) { span } else { word })
}

fn not_renameable(call: &Call<'_>, target: &Target) -> Error {
    let word = match target.word() {
        "" => "anything".to_owned(),
        word => format!("`{}`", shorten(word, 80)),
    };
    Error::Refused(format!(
        "{} cannot rename {word} at {}. Send `symbol` with a name that this project declares.",
        target.server.launch().id,
        place(call, target, target.span.start)
    ))
}

/// `path:line:column` of a byte in the target's document.
pub(super) fn place(call: &Call<'_>, target: &Target, offset: usize) -> String {
    let at = LineIndex::new(target.document.text.as_bytes()).position(offset, Encoding::Utf32);
    format!("{}:{}:{}", call.show(&target.document.path), at.line + 1, at.character + 1)
}
