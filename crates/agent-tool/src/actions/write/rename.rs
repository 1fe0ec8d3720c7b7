//! `rename`: whole, or refused.

use std::ops::Range;

use serde::Deserialize;
use serde_json::json;
use warden_files::read_source;
use warden_lsp_proto::{
    Encoding, LineIndex, Location, Operation, WorkspaceEdit, path_to_uri, uri_to_path,
};
use warden_scope::Family;
use warden_server_manager::Server;

use super::preconditions::{Preconditions, Proposal, Reach, require_whole};
use super::rename_file::WILL_RENAME;
use super::writer::Writer;
use super::{decode, overrides, rename_elsewhere, said, shorthands};
use crate::actions::places::doubts;
use crate::arguments::wrong;
use crate::checkout::Checkout;
use crate::examine::{Examination, Inquiry, Request, Use};
use crate::phrase::{shorten, some_of};
use crate::target::{Target, byte_of};
use crate::{Answer, Arguments, Error, lock, one_line};
use warden_check::{Renamed, module_name};

pub(super) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let new = arguments.new_name.as_deref().map(str::trim);
    let Some(new) = new.filter(|name| !name.contains(char::is_control)) else {
        return Err(wrong("`rename` needs `new_name`, on one line."));
    };
    let mut preconditions = Preconditions::new(checkout, writer).await?;
    loop {
        preconditions.begin_round()?;
        let target = Target::find(checkout, arguments).await?;
        require_whole(&target.server, &target.coverage)?;
        preconditions.rest_on(&target.document);
        let span = name_at(checkout, &target).await?;
        let old = &target.document.text[span.clone()];
        let symbol = format!("`{}` ({})", shorten(old, 80), place(checkout, &target, span.start));
        if old == new {
            return Ok(said(format!("Nothing to write: {symbol} has that name already.")));
        }

        let mut params = target.params();
        params["newName"] = json!(new);
        let inquiry = Box::pin(Inquiry::open(checkout, &target, Request::Rename(new)));
        let (edit, inquiry) =
            tokio::join!(checkout.ask(&target.server, "textDocument/rename", params), inquiry);
        let edit = edit?;
        let warnings = WorkspaceEdit::warnings_in(&edit);
        if !warnings.is_empty() && !arguments.force {
            return Err(Error::Refused(format!(
                "Refused, since {} warns: {}\nChoose another name, or send `force: true`.",
                target.server.launch().id,
                one_line(&shorten(&warnings.join("; "), 400))
            )));
        }
        let mut edit = decode(&edit)?;
        if !changes_text(&edit) {
            edit.operations.splice(..0, edits_for_moves(checkout, &target.server, &edit).await?);
        }
        if !changes_text(&edit) {
            return Err(not_renameable(checkout, &target));
        }
        let names = Renamed { old: old.to_owned(), new: new.to_owned() };
        // The server may take more than a word for the name, such as a module's path.
        let examined = match inquiry?.filter(|_| old == target.word()) {
            Some(mut inquiry) => {
                // Python puts a class's own name before one that starts with two underscores.
                if inquiry.family == Family::Python && !old.starts_with("__") {
                    let harm = Box::pin(overrides::join(checkout, &mut inquiry, &names)).await?;
                    if let Some(harm) = harm.filter(|_| !arguments.force) {
                        return Err(refusal(&harm));
                    }
                }
                Box::pin(inquiry.examine(&Use::of_edit(&edit, target.server.encoding()))).await
            }
            None => Examination::default(),
        };
        let (mentions, mut uncovered) = doubts(checkout, &examined);
        if !arguments.force {
            rename_elsewhere::require_covered(&examined, &uncovered)?;
        }
        let moved = edit.operations.iter().filter_map(|step| match step {
            Operation::Rename { from, .. } => {
                Some((&*target.document.path, vec![module_name(from)?]))
            }
            _ => None,
        });
        let moved = moved.filter(|_| uncovered.is_empty()).collect();
        uncovered
            .extend(rename_elsewhere::require_checked_out(checkout, moved, arguments.force).await?);
        rename_elsewhere::complete(&mut edit, &examined, &names);
        shorthands::spell_out(&mut edit, new, target.server.encoding());
        let unfit = shape_matches(checkout, &target, &edit).await;
        if !unfit.is_empty() {
            let harm = format!(
                "a type no longer fits an interface: {} would keep the old name",
                some_of(&unfit, 3)
            );
            if !arguments.force {
                return Err(refusal(&harm));
            }
            checkout.note(format!("With it, {harm}."));
        }
        let names = Some(names);
        lock(&writer.renamed).clone_from(&names);
        let proposal =
            Proposal { edit, servers: vec![&target.server], reach: Reach::Project, names };
        match preconditions.plan(proposal, writer).await? {
            Some(plan) if plan.is_empty() => return Err(not_renameable(checkout, &target)),
            Some(plan) => {
                let summary = format!("rename {symbol} to `{}`", shorten(new, 80));
                let mut answer = writer.submit(plan, summary).await?;
                if let Answer::Written(written) = &mut answer {
                    (written.mentions, written.uncovered) = (mentions, uncovered);
                }
                return Ok(answer);
            }
            None => {}
        }
    }
}

fn refusal(harm: &str) -> Error {
    Error::Refused(format!("Refused, since {harm}. Send `force: true` to rename it all the same."))
}

/// The places that the edit leaves, and that fit the symbol by its name.
///
/// A Go method fits an interface by its name alone. gopls renames the other side only where it sees
/// an assignment, and code can also test for the fit at run time, as `fmt` does for `String`.
async fn shape_matches(checkout: &Checkout, target: &Target, edit: &WorkspaceEdit) -> Vec<String> {
    if Family::of_name(&target.document.path) != Some(Family::Go) {
        return Vec::new();
    }
    let (server, encoding) = (&target.server, target.server.encoding());
    let found = checkout.ask(server, "textDocument/implementation", target.params()).await;
    let renamed = Use::of_edit(edit, encoding);
    let place = |at: Location| {
        let (path, start) = byte_of(&at.uri, at.range.start, encoding)?;
        let is_renamed = |it: &Use| {
            it.range.start == at.range.start && uri_to_path(&it.uri) == uri_to_path(&at.uri)
        };
        let text = read_source(&path).ok()?;
        let is_method = text.get(start..)?.strip_prefix(target.word())?.starts_with('(');
        (is_method && !renamed.iter().any(is_renamed))
            .then(|| format!("{}:{}", checkout.show(&path), at.range.start.line + 1))
    };
    Location::list_from_json(&found.unwrap_or_default()).into_iter().filter_map(place).collect()
}

fn changes_text(edit: &WorkspaceEdit) -> bool {
    let has_edits = |step: &_| matches!(step, Operation::Edit { edits, .. } if !edits.is_empty());
    edit.operations.iter().any(has_edits)
}

/// rust-analyzer renames a module by only moving its file, and counts on being asked about the move.
async fn edits_for_moves(
    checkout: &Checkout,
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
    Ok(decode(&checkout.ask(server, WILL_RENAME, json!({ "files": files })).await?)?.operations)
}

/// The bytes of the name: as the server sees it where it tells, else the word at the position.
async fn name_at(checkout: &Checkout, target: &Target) -> Result<Range<usize>, Error> {
    let (server, text) = (&target.server, &*target.document.text);
    let word = target.word_span();
    if server.offers("textDocument/rename").is_none_or(|offer| offer["prepareProvider"] != true) {
        return Ok(word);
    }
    let prepared = match checkout.ask(server, "textDocument/prepareRename", target.params()).await {
        Err(Error::Unsupported { .. }) => return Err(not_renameable(checkout, target)),
        outcome => outcome?,
    };
    let Ok(range) =
        warden_lsp_proto::Range::deserialize(prepared.get("range").unwrap_or(&prepared))
    else {
        return if prepared.is_null() { Err(not_renameable(checkout, target)) } else { Ok(word) };
    };
    let (lines, unit) = (LineIndex::new(text.as_bytes()), server.encoding());
    let span = lines.offset(range.start, unit)..lines.offset(range.end, unit);
    Ok(if text.get(span.clone()).is_some_and(|name| !name.is_empty()) { span } else { word })
}

fn not_renameable(checkout: &Checkout, target: &Target) -> Error {
    let word = match target.word() {
        "" => "anything".to_owned(),
        word => format!("`{}`", shorten(word, 80)),
    };
    Error::Refused(format!(
        "{} cannot rename {word} at {}. Send `symbol` with a name that this project declares.",
        target.server.launch().id,
        place(checkout, target, target.span.start)
    ))
}

/// `path:line:column` of a byte in the target's document.
pub(super) fn place(checkout: &Checkout, target: &Target, offset: usize) -> String {
    let at = LineIndex::new(target.document.text.as_bytes()).position(offset, Encoding::Utf32);
    format!("{}:{}:{}", checkout.show(&target.document.path), at.line + 1, at.character + 1)
}
