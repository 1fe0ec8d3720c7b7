//! `replace`, `insert` and `delete`.

use std::ops::Range;

use warden_edits::sha256;
use warden_files::decode_source;
use warden_lsp_proto::{Encoding, LineIndex, Operation, TextEdit, WorkspaceEdit};
use warden_scope::{Extent, lines_in_strings};

use super::said;
use super::unused::require_unused;
use super::writer::Writer;
use crate::arguments::wrong;
use crate::phrase::{some_of, words};
use crate::{Answer, Arguments, Error, Mentions, blocking, one_line};
use warden_refactor::checkout::Checkout;
use warden_refactor::plan::layout;
use warden_refactor::plan::relocate::without_unused;
use warden_refactor::target::{Declared, Purpose};

pub(super) async fn replace(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let code = code(arguments)?;
    let declared = find(checkout, arguments).await?;
    if !arguments.force {
        require_companions(checkout, &declared, code).await?;
    }
    let (span, code) = (declared.extent.span.clone(), fitted(checkout, &declared, code).await?);
    let new = layout::replacement(&declared.text, &span, &code);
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
    let code = fitted(checkout, &declared, code).await?;
    let (at, new) =
        layout::insertion(&declared.text, &declared.extent.span, &code, side == "before");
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
        require_companions(checkout, &declared, "").await?;
        require_unused(checkout, &declared).await?
    };
    let span = layout::removal(&declared.text, &declared.extent.span);
    let summary = format!("delete {}", title(checkout, &declared));
    let rest = [&declared.text[..span.start], &declared.text[span.end..]].concat();
    let mut answer = match without_unused(checkout, &declared.path, &declared.text, rest).await? {
        Some(edits) => submit(&declared, edits, summary, writer).await?,
        None => write(&declared, span, String::new(), summary, writer).await?,
    };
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
    let declared = Declared::find(checkout, arguments.wanted(), Purpose::Write).await?;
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

/// Refuses to lose another name of the same statement, as in `a, b = 1, 2`.
async fn require_companions(
    checkout: &Checkout,
    declared: &Declared,
    code: &str,
) -> Result<(), Error> {
    let (all, kept) =
        (checkout.extents(&declared.path, &declared.text).await.unwrap_or_default(), words(code));
    // C gives one type two names with `typedef struct a { … } b;`.
    let is_lost = |it: &&Extent| {
        it.span == declared.extent.span
            && it.name != declared.extent.name
            && !kept.contains(&&*it.name)
            && matches!(it.kind, "variable" | "constant" | "field" | "function")
    };
    let lost: Vec<_> = all.iter().filter(is_lost).map(|it| format!("`{}`", it.name)).collect();
    if lost.is_empty() {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "Refused, since {} is declared together with {}, which would go too. `read` shows the \
         statement. Send `force: true` if that is meant.",
        title(checkout, declared),
        some_of(&lost, 5)
    )))
}

/// The code at the declaration's indentation. Only a parse in its place shows where its strings are.
async fn fitted(checkout: &Checkout, declared: &Declared, code: &str) -> Result<String, Error> {
    let Declared { path, text, extent: Extent { span, .. }, .. } = declared;
    let plain = layout::fitted(text, span, code, &[]);
    if code.contains(&plain) {
        return Ok(plain);
    }
    let trial = format!("{}{plain}\n{}", &text[..span.start], &text[span.end..]);
    let (path, within, limit) =
        (path.clone(), span.start..span.start + plain.len(), checkout.search_limit());
    let in_strings = blocking(move || lines_in_strings(&path, &trial, within, limit)).await?;
    Ok(layout::fitted(text, span, code, &in_strings))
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
    // Positions count a byte that is not UTF-8 as one character, which offsets in the text do not.
    let lines = LineIndex::new(declared.text.as_bytes());
    let [start, end] = [span.start, span.end].map(|at| lines.position(at, Encoding::Utf32));
    let change = vec![TextEdit { range: warden_lsp_proto::Range::new(start, end), new_text }];
    submit(declared, change, summary, writer).await
}

/// The columns of `change` count code points.
async fn submit(
    declared: &Declared,
    change: Vec<TextEdit>,
    summary: String,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let (path, text, edits) =
        (declared.path.clone(), declared.text.clone(), writer.to.edits.clone());
    writer.prepare(std::slice::from_ref(&path)).await;
    let shown = one_line(&path.to_string_lossy());
    let plan = blocking(move || {
        let bytes = std::fs::read(&path).ok().filter(|bytes| decode_source(bytes) == text);
        let changed = || Error::Refused(format!("{shown} changed meanwhile. Try again."));
        let bytes = bytes.ok_or_else(changed)?;
        let operations = vec![Operation::Edit { path: path.clone(), version: None, edits: change }];
        let expected = [(path.clone(), sha256(&bytes))].into();
        Ok::<_, Error>(edits.plan_expecting(
            &WorkspaceEdit { operations },
            Encoding::Utf32,
            &expected,
        )?)
    });
    writer.submit(plan.await??, summary).await
}
