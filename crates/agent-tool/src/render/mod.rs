//! From typed answers to the text that a model reads: short, true, and enough to act on.

mod gaps;
mod impact;
mod locations;
mod problems;
mod status;
mod verdict;
mod written;

use std::path::Path;

pub(crate) use gaps::{describe, describe_uncovered, failure, uncovered, verdict_of};
pub(crate) use impact::{
    MAX_COMMAND_BYTES, describe_test_gaps, test_doubt, test_reminder, test_report,
};
pub(crate) use locations::text as locations;
use serde_json::json;
pub(crate) use verdict::{brief, mended_in_batch, reminder, text as verdict, unconfirmed};
use warden_edits::Recovery;
pub(crate) use written::action;

use crate::phrase::{count, display_path, relative, shorten, some_of};
use crate::{Answer, Error, Reply, SpillFolder, ToolResult, printable};
use warden_refactor::printable::quotation;

const MAX_TEXT_BYTES: usize = 48_000;
/// Room for the notes, and for the line that names the spill file.
const TAIL_BYTES: usize = 6_000;

pub(crate) fn result(reply: &Reply, cwd: &Path, spill: &dyn SpillFolder) -> ToolResult {
    let mut result = match &reply.answer {
        Ok(answer) => ToolResult { success: true, text: text(answer), details: json!(answer) },
        Err(Error::Write { cause, receipt }) => {
            let text = written::failure(&message(cause, cwd), receipt);
            ToolResult { success: false, text, details: json!(receipt) }
        }
        Err(error) => ToolResult::failure(message(error, cwd)),
    };
    let notes: String =
        reply.notes.iter().map(|it| format!("\n{}", quotation(&shorten(it, 500)))).collect();
    if result.text.len() + notes.len() > MAX_TEXT_BYTES {
        let saved = spill.spill(&result.text);
        let (size, room) = (result.text.len(), MAX_TEXT_BYTES - TAIL_BYTES.max(notes.len() + 1000));
        let end = result.text.floor_char_boundary(room);
        let end =
            result.text[..end].rfind('\n').filter(|&line_end| line_end > room / 2).unwrap_or(end);
        result.text.truncate(end);
        // The details of these answers repeat the text, so they are cut with it.
        match &reply.answer {
            Ok(Answer::Json(_)) => result.details = json!({ "truncated": true }),
            Ok(Answer::Hover(hover)) => {
                let contents = &hover.contents;
                result.details["contents"] = json!(contents[..contents.floor_char_boundary(end)]);
            }
            // A part of the source would pass for the whole, and be written back as that.
            Ok(Answer::Source(_)) => {
                (result.details["source"], result.details["complete"]) =
                    (json!(null), json!(false));
            }
            _ => {}
        }
        result.text += &match saved {
            Ok(path) => {
                result.details["spill_file"] = json!(path.to_string_lossy());
                format!("\n[Cut here. All {size} bytes are in {}]", path.display())
            }
            Err(error) => {
                format!("\n[Cut here, of {size} bytes. The rest could not be saved: {error}]")
            }
        };
    }
    result.text += &notes;
    result
}

/// We write the lines of a refusal ourselves. Any other failure may hold a name or a server's words.
fn message(error: &Error, cwd: &Path) -> String {
    let text = relative(&error.to_string(), cwd);
    match error {
        Error::Arguments(_) | Error::Refused(_) => printable(&text),
        _ => quotation(&text),
    }
}

fn text(answer: &Answer) -> String {
    match answer {
        Answer::Locations(found) => locations::text(found),
        Answer::Hover(hover) => locations::hover(hover),
        Answer::Source(found) => locations::source(found),
        Answer::Diagnostics(found) => problems::text(found),
        Answer::Verdict(verdict) => verdict::text(verdict),
        Answer::Impact(found) => impact::text(found),
        Answer::Local(report) => verdict::local(report),
        Answer::Written(receipt) => written::text(receipt),
        Answer::CodeActions(offer) => written::actions(offer),
        Answer::Checkpoints(history) => written::checkpoints(history),
        Answer::Status(status) => status::text(status),
        Answer::Reloaded(reloaded) => status::reloaded(reloaded),
        Answer::Json(json) => printable(&json.to_string()),
    }
}

pub(crate) fn recovery(recovery: &Recovery, cwd: &Path) -> String {
    let receipt = &recovery.receipt;
    let what = shorten(&recovery.checkpoint.label.description, 80);
    let mut note = match recovery.stands {
        true => format!("An interrupted write ({what}) stands, and was never judged."),
        false => format!(
            "An interrupted write ({what}) was rolled back first: {} restored.",
            count(receipt.rolled_back.len(), "file"),
        ),
    };
    if !receipt.changed_since.is_empty() {
        let names: Vec<_> =
            receipt.changed_since.iter().map(|path| display_path(cwd, path)).collect();
        note += &format!(" Changed since, and left alone: {}.", some_of(&names, 5));
    }
    note
}
