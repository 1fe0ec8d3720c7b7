//! `code_actions`: listing, choosing and applying fixes and refactorings.

use std::sync::Arc;

use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::{Certainty, CodeAction, LineIndex, Range};
use warden_server_manager::{Coverage, Server};

use super::command;
use super::rename_elsewhere::require_checked_out;
use super::writer::Writer;
use crate::arguments::wrong;
use crate::phrase::shorten;
use crate::render::describe_uncovered;
use crate::{Answer, Arguments, CodeActions, Error, OfferedAction};
use warden_refactor::checkout::Checkout;
use warden_refactor::plan::decode;
use warden_refactor::plan::{Preconditions, Proposal, Reach};
use warden_refactor::printable::report;
use warden_refactor::target::Target;

const METHOD: &str = "textDocument/codeAction";
const MAX_LISTED: usize = 100;

struct Offer<'a> {
    server: &'a Server,
    action: CodeAction,
}

pub(super) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let mut preconditions = Preconditions::new(checkout, writer).await?;
    loop {
        preconditions.begin_round()?;
        let mut target = Target::find(checkout, arguments.wanted()).await?;
        if let Some(last) = arguments.end_line {
            target.span = selection(&target, last)?;
        }
        preconditions.rest_on(&target.document);
        let linters = linters(checkout, &target).await;
        let (mut offers, mut complete) = (Vec::new(), target.coverage == Coverage::Whole);
        for server in std::iter::once(&target.server).chain(&linters) {
            match ask(checkout, server, &target, arguments).await {
                Ok((actions, finished)) => {
                    offers.extend(actions.into_iter().map(|action| Offer { server, action }));
                    complete &= finished;
                }
                Err(Error::Unsupported { .. }) if !linters.is_empty() => {}
                Err(error) => return Err(error),
            }
        }
        let place = target.place(checkout, target.span.start);
        if arguments.query.is_none() && !arguments.apply {
            let offset = arguments.offset;
            let actions =
                offers.iter().enumerate().skip(offset).take(MAX_LISTED).map(describe).collect();
            let total = offers.len();
            return Ok(Answer::CodeActions(CodeActions {
                actions,
                total,
                complete,
                place,
                offset,
            }));
        }

        let chosen = choose(&offers, arguments.query.as_deref(), &place, complete)?;
        let Offer { server, action } = offers.swap_remove(chosen);
        let summary = format!("\"{}\" at {place}", shorten(&action.title, 120));
        // These change a declaration together with its users.
        let kind = action.kind.as_deref().unwrap_or_default();
        if ["refactor.move", "refactor.inline", "refactor.rewrite"]
            .iter()
            .any(|it| kind.starts_with(it))
        {
            let changed = vec![(&*target.document.path, target.words_of_users())];
            let left = require_checked_out(checkout, changed, arguments.force).await?;
            describe_uncovered(&left, "left as it was")
                .into_iter()
                .for_each(|it| checkout.note(it));
        }
        let action = resolve(checkout, server, action).await?;
        let command = command::declared(checkout, server, &action)?;
        let edit = decode(&action.edit.unwrap_or_default())?;
        let proposal = Proposal { edit, servers: vec![server], reach: Reach::Touched, names: None };
        let Some(plan) = preconditions.plan(proposal).await? else { continue };
        return match command {
            Some(command) => command.run(checkout, writer, preconditions, plan, summary).await,
            None => writer.submit(plan, summary).await,
        };
    }
}

/// The code from the target to the end of a line. Servers extract nothing from a range that has
/// blanks at either end.
fn selection(target: &Target, last: u32) -> Result<std::ops::Range<usize>, Error> {
    let (text, start) = (&*target.document.text, target.span.start);
    let lines = LineIndex::new(text.as_bytes());
    let (first, count) = (target.position().line + 1, text.lines().count());
    let line = last.checked_sub(1).and_then(|it| lines.line(it));
    let Some(line) = line.filter(|_| first <= last && last as usize <= count) else {
        return Err(wrong(format!("Send an `end_line` from {first} to {count}.")));
    };
    let code = text.get(start..line.end).unwrap_or_default().trim_end();
    let end = start + code.len();
    Ok(end - code.trim_start().len()..end)
}

async fn linters(checkout: &Checkout, target: &Target) -> Vec<Server> {
    let mut servers = Vec::new();
    for launch in checkout.catalog.select(&target.document.path).linters {
        match checkout.server(&Arc::new(launch), None).await {
            Ok(server) => servers.push(server),
            Err(error) => checkout.note(error.to_string()),
        }
    }
    servers
}

/// A server's actions, and whether it had finished with the diagnostics that they rest on.
async fn ask(
    checkout: &Checkout,
    server: &Server,
    target: &Target,
    arguments: &Arguments,
) -> Result<(Vec<CodeAction>, bool), Error> {
    let path = &target.document.path;
    let _open = server.open(path, checkout.deadline).await?;
    let halfway =
        checkout.deadline - checkout.deadline.saturating_duration_since(Instant::now()) / 2;
    let judgement = server.diagnose(std::slice::from_ref(path), halfway).await?;
    let (lines, unit) = (LineIndex::new(target.document.text.as_bytes()), server.encoding());
    let range =
        Range::new(lines.position(target.span.start, unit), lines.position(target.span.end, unit));
    let mut reach = range;
    if arguments.symbol.is_none() && arguments.column.is_none() {
        reach.start.character = 0;
    }
    let overlapping: Vec<_> = (judgement.files.get(path).into_iter())
        .flat_map(|file| file.diagnostics.iter())
        .filter(|found| found.range.start <= reach.end && reach.start <= found.range.end)
        .map(|found| &found.raw)
        .collect();
    let params = json!({
        "textDocument": { "uri": target.document.uri },
        "range": range,
        "context": { "diagnostics": overlapping, "triggerKind": 1 },
    });
    let mut actions = CodeAction::list_from_json(&checkout.ask(server, METHOD, params).await?);
    actions.retain(|action| action.disabled.is_none());
    Ok((actions, judgement.certainty > Certainty::Incomplete))
}

fn describe((index, Offer { server, action }): (usize, &Offer<'_>)) -> OfferedAction {
    OfferedAction {
        index,
        title: shorten(&action.title.replace(['\r', '\n'], " "), 160),
        kind: action.kind.as_deref().filter(|kind| !kind.is_empty()).map(|kind| shorten(kind, 60)),
        preferred: action.preferred,
        server: server.launch().id.clone(),
    }
}

/// By index, by the whole title, or by a part that only one title has.
fn choose(
    offers: &[Offer<'_>],
    query: Option<&str>,
    place: &str,
    complete: bool,
) -> Result<usize, Error> {
    let all: Vec<_> = (0..offers.len()).collect();
    let titled = |fits: &dyn Fn(&str) -> bool| -> Vec<_> {
        all.iter().copied().filter(|&at| fits(&offers[at].action.title.to_lowercase())).collect()
    };
    let query = query.map(|query| query.trim().to_lowercase());
    let found = match query.as_deref().map(|query| (query, query.parse::<usize>())) {
        None => Vec::new(),
        // An action that comes late shifts the indexes, and the wrong one would be applied.
        Some((_, Ok(_))) if !complete => {
            return Err(wrong("The list of actions is not complete yet. Send a title as `query`."));
        }
        Some((_, Ok(index))) => all.get(index).copied().into_iter().collect(),
        Some((query, Err(_))) => match titled(&|title| title == query) {
            exact if exact.is_empty() => titled(&|title| title.contains(query)),
            exact => exact,
        },
    };
    let query = query.map(|query| shorten(&query, 80));
    let (fault, listed) = match (&found[..], query) {
        ([only], _) => return Ok(*only),
        _ if offers.is_empty() => return Err(wrong(format!("No code actions at {place}."))),
        ([], None) => ("No code action was chosen".to_owned(), &all),
        ([], Some(query)) => (format!("No code action at {place} fits `{query}`"), &all),
        (several, _) => (format!("{} code actions fit", several.len()), &found),
    };
    let line = |&at: &usize| crate::render::action(&describe((at, &offers[at])));
    let lines: Vec<_> = listed.iter().take(MAX_LISTED).map(line).collect();
    Err(wrong(format!("{fault}. Send one of these indexes as `query`:\n{}", report(lines))))
}

async fn resolve(
    checkout: &Checkout,
    server: &Server,
    action: CodeAction,
) -> Result<CodeAction, Error> {
    let offered = server.offers(METHOD).is_some_and(|offer| offer["resolveProvider"] == true);
    match action.resolvable.clone().filter(|_| offered && action.edit.is_none()) {
        Some(raw) => {
            let resolved = checkout.ask(server, "codeAction/resolve", raw).await?;
            Ok(CodeAction::list_from_json(&resolved).pop().unwrap_or(action))
        }
        None => Ok(action),
    }
}
