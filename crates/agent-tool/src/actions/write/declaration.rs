//! `replace`, `insert` and `delete`.

use std::ops::Range;

use warden_edits::sha256;
use warden_lsp_proto::{Encoding, LineIndex, Operation, TextEdit, WorkspaceEdit};
use warden_server_manager::decode_source;

use super::writer::Writer;
use super::{layout, said};
use crate::actions::references::Uses;
use crate::arguments::wrong;
use crate::checkout::Checkout;
use crate::examine::Use;
use crate::render::locations;
use crate::target::{Declared, Purpose};
use crate::{Answer, Arguments, Error, Mentions, blocking};

/// A statement that declares more names than this is not searched for the users of each.
const MAX_NAMES: usize = 50;
const SHOWN_USERS: usize = 20;

pub(super) async fn replace(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let code = code(arguments)?;
    let declared = find(checkout, arguments).await?;
    let span = declared.extent.span.clone();
    let new = layout::replacement(&declared.text, &span, code);
    write(&declared, span, new, format!("replace {}", title(checkout, &declared)), writer).await
}

pub(super) async fn insert(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let side = arguments.query.as_deref().unwrap_or("after").trim().to_lowercase();
    if side != "before" && side != "after" {
        return Err(wrong("For `insert`, send `query` \"before\" or \"after\"."));
    }
    let code = code(arguments)?;
    let declared = find(checkout, arguments).await?;
    require_own_lines(checkout, &declared)?;
    let (at, new) =
        layout::insertion(&declared.text, &declared.extent.span, code, side == "before");
    write(&declared, at..at, new, format!("insert {side} {}", title(checkout, &declared)), writer)
        .await
}

pub(super) async fn delete(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let declared = find(checkout, arguments).await?;
    require_own_lines(checkout, &declared)?;
    let mentions = if arguments.force {
        Mentions::default()
    } else {
        require_unused(checkout, &declared).await?
    };
    let span = layout::removal(&declared.text, &declared.extent.span);
    let summary = format!("delete {}", title(checkout, &declared));
    let mut answer = write(&declared, span, String::new(), summary, writer).await?;
    if let Answer::Written(written) = &mut answer {
        written.mentions = mentions;
    }
    Ok(answer)
}

fn code(arguments: &Arguments) -> Result<&str, Error> {
    let missing =
        || wrong(format!("`{}` needs the whole declaration in `text`.", arguments.action.name()));
    arguments.text.as_deref().filter(|text| !text.trim().is_empty()).ok_or_else(missing)
}

fn title(checkout: &Checkout, declared: &Declared) -> String {
    format!("`{}` ({})", declared.full_name(), declared.place(checkout))
}

async fn find(checkout: &Checkout, arguments: &Arguments) -> Result<Declared, Error> {
    let declared = Declared::find(checkout, arguments, Purpose::Write).await?;
    match &declared.doubt {
        None => Ok(declared),
        Some(doubt) => Err(Error::Refused(format!(
            "Refused for {}, since {doubt}. Edit its text instead.",
            title(checkout, &declared)
        ))),
    }
}

fn require_own_lines(checkout: &Checkout, declared: &Declared) -> Result<(), Error> {
    let shares = || {
        format!(
            "{} shares a line with other code. Edit its text instead.",
            title(checkout, declared)
        )
    };
    declared.extent.has_own_lines.then_some(()).ok_or_else(|| Error::Refused(shares()))
}

/// Refuses while anything that goes with the declaration is used, or may be. What is left to tell
/// is where its name stands in strings and comments.
async fn require_unused(checkout: &Checkout, declared: &Declared) -> Result<Mentions, Error> {
    let Declared { path, text, extent, .. } = declared;
    let all = checkout.extents(path, text).await.unwrap_or_default();
    // One statement can declare several names. A type's members are reached through the type.
    let others = all.iter().filter(|it| {
        extent.span.contains(&it.span.start)
            && it.name_starts != extent.name_starts
            && it.containers == extent.containers
    });
    let names: Vec<_> = std::iter::once(extent).chain(others).collect();
    let refuse = |why: String| {
        Error::Refused(format!(
            "Refused, since {why}\nSend `force: true` to delete it all the same."
        ))
    };
    if names.len() > MAX_NAMES {
        return Err(refuse(format!("it declares {} names, whose uses are unknown.", names.len())));
    }
    let lines = LineIndex::new(text.as_bytes());
    let is_inside = |found: &Use| {
        warden_lsp_proto::uri_to_path(&found.uri).as_ref() == Some(path)
            && extent.span.contains(&lines.offset(found.range.start, found.encoding))
    };
    let mut mentions = None;
    for own in names {
        let mut uses =
            Uses::at(checkout, path, own.name_starts.first().copied().unwrap_or_default()).await?;
        for list in [&mut uses.all, &mut uses.examined.unresolved, &mut uses.examined.prose] {
            list.retain(|found| !is_inside(found));
        }
        let mut found = uses.listed(checkout, "use", &own.name, 0);
        if found.total > 0 || !found.complete || found.mentions.in_code > 0 {
            let state = if found.total > 0 { "is" } else { "may be" };
            found.locations.truncate(SHOWN_USERS);
            return Err(refuse(format!("`{}` {state} in use. {}", own.name, locations(&found))));
        }
        mentions.get_or_insert(found.mentions);
    }
    Ok(mentions.unwrap_or_default())
}

async fn write(
    declared: &Declared,
    span: Range<usize>,
    new_text: String,
    summary: String,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    if declared.text[span.clone()] == new_text {
        return Ok(said(format!("Nothing to write: {summary} changes no file.")));
    }
    let (path, text, edits) =
        (declared.path.clone(), declared.text.clone(), writer.to.edits.clone());
    writer.prepare(std::slice::from_ref(&path)).await;
    let plan = blocking(move || {
        // Positions count a byte that is not UTF-8 as one character, which offsets in the text do not.
        let lines = LineIndex::new(text.as_bytes());
        let [start, end] = [span.start, span.end].map(|at| lines.position(at, Encoding::Utf32));
        let change = vec![TextEdit { range: warden_lsp_proto::Range::new(start, end), new_text }];
        let operations = vec![Operation::Edit { path: path.clone(), version: None, edits: change }];
        let bytes = std::fs::read(&path).ok().filter(|bytes| decode_source(bytes) == text);
        let changed =
            || Error::Refused(format!("{} changed meanwhile. Try again.", path.display()));
        let expected = [(path.clone(), sha256(&bytes.ok_or_else(changed)?))].into();
        Ok::<_, Error>(edits.plan_expecting(
            &WorkspaceEdit { operations },
            Encoding::Utf32,
            &expected,
        )?)
    });
    writer.submit(plan.await??, summary).await
}
