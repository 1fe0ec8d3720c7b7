//! The edits that give a function other parameters.
//!
//! The syntax is [`warden_scope::signature`]'s. Here the servers say which names mean the function.
//!
//! | Part | Its job |
//! | --- | --- |
//! | `search` | What has been found so far, and following the function to its other names |
//! | `family` | The declarations that must change together |
//! | `shapes` | Those among them that only an embedding type ties to it |
//! | `constructor` | The calls of a constructor, which go by the names of classes |
//! | `examples` | The calls in doctests |
//! | `destructors` | The parameters that cannot go, since they end their arguments' lives |
//! | `settle` | Rewriting each use, or naming it as an obstacle |

mod constructor;
mod destructors;
mod examples;
mod family;
mod search;
mod settle;
mod shapes;

use std::collections::BTreeMap;

use warden_lsp_proto::{Encoding, LineIndex, Operation, Range, TextEdit, WorkspaceEdit};
use warden_scope::signature::{FileEdits, Rewrite};

use self::search::Search;
use self::settle::Settled;
use crate::checkout::Checkout;
use crate::examine::Examination;
use crate::phrase::shorten;
use crate::target::Target;
use crate::{Error, wrong};

/// The parameters that a function is to have.
#[derive(Clone, Copy, Debug)]
pub struct Parameters<'a> {
    /// Their list, as code.
    pub text: &'a str,
    /// By name, the code that calls are to pass for new ones.
    pub values: &'a BTreeMap<String, String>,
    /// Whether the caller chose one of several overloads, by its line.
    pub is_for_line: bool,
}

/// One change of a function's parameters.
pub struct Signature {
    /// The edits, in the encoding of the target's server.
    pub edit: WorkspaceEdit,
    /// The function's name and place, for messages.
    pub symbol: String,
    /// How many declarations it has.
    pub declarations: usize,
    /// How many calls change.
    pub calls: usize,
    /// A line for each place that keeps the change from being sure to preserve the program's meaning.
    pub obstacles: Vec<String>,
    /// The files that may hold something to change, and that nobody read.
    pub examined: Examination,
}

impl Signature {
    /// Finds the function's declarations and calls, and rewrites those that it can.
    pub async fn draft(
        checkout: &Checkout,
        target: &Target,
        new: Parameters<'_>,
    ) -> Result<Self, Error> {
        let mut search = Search::new(checkout)?;
        let mut asked = search.declaration_at(target).await?;
        // A wrong list is refused before the repository is searched.
        Rewrite::new(&asked.source, &asked.head, new.text, new.values).map_err(wrong)?;
        Box::pin(search.gather(&asked)).await?;
        if !new.is_for_line {
            asked = search.implementation_of(asked);
        }
        let mut rewrite =
            Rewrite::new(&asked.source, &asked.head, new.text, new.values).map_err(wrong)?;
        let kin = search.family.iter().filter(|it| !it.is(&asked));
        kin.for_each(|it| rewrite.declare(&it.source, &it.head));
        let is_local = rewrite.keeps_calls() && !asked.head.is_member && !asked.is_static();
        let Settled { calls, files, obstacles } = Box::pin(search.settle(&asked, rewrite)).await?;

        let encoding = target.server.encoding();
        let operations = files.into_iter().map(|file| operation(file, encoding)).collect();
        let place = search.place(&asked.source.path, asked.head.name.start);
        Ok(Self {
            edit: WorkspaceEdit { operations },
            symbol: format!("`{}` ({place})", shorten(asked.name(), 80)),
            declarations: search.family.len(),
            calls,
            obstacles,
            examined: if is_local { Examination::default() } else { search.unread },
        })
    }
}

fn operation(FileEdits { path, text, edits, .. }: FileEdits, encoding: Encoding) -> Operation {
    let lines = LineIndex::new(text.as_bytes());
    let edits = edits.into_iter().map(|(span, new_text)| {
        let [start, end] = [span.start, span.end].map(|at| lines.position(at, encoding));
        TextEdit { range: Range::new(start, end), new_text }
    });
    Operation::Edit { path, version: None, edits: edits.collect() }
}
