//! `format`: by the file's server, or else by a local formatter.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use warden_catalog::LocalCommand;
use warden_edits::{Plan, sha256};
use warden_lsp_proto::{LineIndex, Operation, TextEdit, WorkspaceEdit};
use warden_server_manager::{Document, Server};

use super::said;
use super::writer::Writer;
use crate::format::formatted;
use crate::{Answer, Arguments, Error, blocking};
use warden_refactor::checkout::Checkout;
use warden_refactor::plan::{Preconditions, Proposal, Reach};

const METHOD: &str = "textDocument/formatting";
const RANGE_METHOD: &str = "textDocument/rangeFormatting";

pub(super) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let path = checkout.source_file(arguments.required_file()?)?;
    let local = checkout.catalog.formatter(&path);
    let shown = checkout.show(&path);
    let (plan, by) = match by_server(checkout, &path, local.run.as_ref().ok(), writer).await? {
        Ok(done) => done,
        Err(why_not) => {
            local.trust_note.into_iter().for_each(|note| checkout.note(note));
            let formatter = local.run.map_err(|skipped| {
                Error::Refused(format!("Nothing can format {shown}. {why_not} {skipped}"))
            })?;
            (by_formatter(checkout, &path, &formatter, writer).await?, formatter.id)
        }
    };
    if plan.is_empty() {
        return Ok(said(format!("{shown} is already formatted, according to {by}.")));
    }
    writer.submit(plan, format!("format {shown} with {by}")).await
}

/// The plan and the server's id, or why no server formats this file.
async fn by_server(
    checkout: &Checkout,
    path: &Path,
    local: Option<&LocalCommand>,
    writer: &Writer<'_>,
) -> Result<Result<(Plan, String), String>, Error> {
    let mut preconditions = Preconditions::new(checkout, writer).await?;
    loop {
        preconditions.begin_round()?;
        let (server, document) = match formatting_server(checkout, path).await {
            Ok(found) => found,
            Err(why_not) => return Ok(Err(why_not)),
        };
        preconditions.rest_on(&document);
        let (method, params) = request_for(&server, &document);
        let mut edits = checkout.ask(&server, method, params).await?;
        if edits.is_null() {
            // Some servers answer null for a file that they cannot parse too. A formatter fails on that.
            if let Some(local) = local {
                formatted(checkout.manager(), local, document.text.as_bytes(), checkout.deadline)
                    .await?;
            }
            edits = json!([]);
        }
        let operation = Operation::edit_from_json(path, None, &edits);
        let operation = operation.map_err(|error| Error::Refused(error.to_string()))?;
        if let Operation::Edit { edits, .. } = &operation {
            require_same_words(&server, &document, edits)?;
        }
        let edit = WorkspaceEdit { operations: vec![operation] };
        let proposal =
            Proposal { edit, servers: vec![&server], reach: Reach::Touched, names: None };
        if let Some(plan) = preconditions.plan(proposal).await? {
            return Ok(Ok((plan, server.launch().id.clone())));
        }
    }
}

/// A server that counts more lines than we do stops short of the end, unless it is told the range.
fn request_for(server: &Server, Document { uri, text, .. }: &Document) -> (&'static str, Value) {
    let mut params = json!({ "textDocument": { "uri": uri }, "options": indentation(text) });
    if !has_odd_break(text) || server.offers(RANGE_METHOD).is_none() {
        return (METHOD, params);
    }
    let end = LineIndex::new(text.as_bytes()).position(text.len(), server.encoding());
    params["range"] = json!({ "start": { "line": 0, "character": 0 }, "end": end });
    (RANGE_METHOD, params)
}

fn has_odd_break(text: &str) -> bool {
    text.lines().any(|line| line.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']))
}

/// Around an unusual line break a server may count lines in a way that the catalog does not know,
/// and gofmt joins the words on either side of a lone CR. So there only layout may change.
fn require_same_words(
    server: &Server,
    document: &Document,
    edits: &[TextEdit],
) -> Result<(), Error> {
    let old = &*document.text;
    if !has_odd_break(old) {
        return Ok(());
    }
    let (lines, mut edits) = (LineIndex::new(old.as_bytes()), Vec::from_iter(edits));
    edits.sort_by_key(|edit| edit.range.start);
    let places = edits.iter().flat_map(|edit| [edit.range.start, edit.range.end]);
    let offsets: Vec<_> = lines.offsets(places, server.encoding()).collect();
    let (mut new, mut done) = (String::new(), 0);
    for (edit, [start, end]) in edits.iter().zip(offsets.as_chunks().0) {
        new.extend([old.get(done..*start).unwrap_or_default(), &edit.new_text]);
        done = *end;
    }
    new.push_str(old.get(done..).unwrap_or_default());
    if sorted_words(old) == sorted_words(&new) {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "Refused, since {} would change more than the layout. The file has a lone CR or a Unicode \
         line separator: replace that, and try again.",
        server.launch().id
    )))
}

/// Sorted, since formatters put imports in order.
fn sorted_words(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words
}

/// The primary server or else a linter, whichever offers to format.
async fn formatting_server(checkout: &Checkout, path: &Path) -> Result<(Server, Document), String> {
    let selection = checkout.catalog.select(path);
    selection.trust_note.into_iter().for_each(|note| checkout.note(note));
    let mut why_not = selection.primary.as_ref().err().map(ToString::to_string);
    for launch in selection.primary.into_iter().chain(selection.linters) {
        let opened = async {
            let server = checkout.server(&Arc::new(launch), Some(path)).await?;
            let document = server.open(path, checkout.deadline).await?;
            Ok::<_, Error>((server, document))
        };
        let reason = match opened.await {
            Ok((server, document)) if server.offers(METHOD).is_some() => {
                return Ok((server, document));
            }
            Ok((server, _)) => format!("{} does not format.", server.launch().id),
            Err(error) => error.to_string(),
        };
        why_not.get_or_insert(reason);
    }
    Err(why_not.unwrap_or_default())
}

async fn by_formatter(
    checkout: &Checkout,
    path: &Path,
    formatter: &LocalCommand,
    writer: &Writer<'_>,
) -> Result<Plan, Error> {
    warden_files::read_source(path)?;
    let old = std::fs::read(path).map_err(|error| {
        Error::Refused(format!(
            "{} cannot be read: {error}",
            crate::one_line(&path.to_string_lossy())
        ))
    })?;
    let new = formatted(checkout.manager(), formatter, &old, checkout.deadline).await?;
    let (edits, path) = (writer.to.edits.clone(), path.to_owned());
    Ok(blocking(move || edits.plan_replace(&path, &new, Some(sha256(&old)))).await??)
}

/// The protocol wants a style from the client, and the file's own is the one to keep: tabs, or the
/// commonest step by which a line is indented further than the one above.
fn indentation(text: &str) -> Value {
    let (mut steps, mut tabs, mut above) = ([0_usize; 9], 0, 0);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let depth = line.len() - line.trim_start_matches(' ').len();
        tabs += usize::from(line.starts_with('\t'));
        if let Some(seen) = steps.get_mut(depth.saturating_sub(above)) {
            *seen += 1;
        }
        above = depth;
    }
    let width = [8, 3, 2, 4].into_iter().max_by_key(|&width| steps[width]).unwrap_or(4);
    json!({ "tabSize": width, "insertSpaces": tabs <= steps[width] })
}
