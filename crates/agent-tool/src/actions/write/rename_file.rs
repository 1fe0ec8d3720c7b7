//! `rename_file`: a move, together with the servers' edits to what refers to it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use warden_catalog::module_name;
use warden_judges::Linters;
use warden_lsp_proto::Encoding;
use warden_refactor::plan::{Move, Preconditions, Proposal, Reach};

use super::rename_elsewhere::require_checked_out;
use super::writer::Writer;
use crate::arguments::wrong;
use crate::{Answer, Arguments, Error, blocking};
use warden_refactor::checkout::Checkout;

pub(super) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let from = entry(checkout, arguments.required_file()?);
    let Some(to) = arguments.new_name.as_deref().filter(|to| !to.ends_with('/') || from.is_dir())
    else {
        return Err(wrong("`rename_file` needs the whole new path in `new_name`."));
    };
    let step = Move { from, to: entry(checkout, to) };
    // A move that cannot be made is refused before any server starts.
    let (bare, edits) = (step.after(Vec::new()), writer.to.edits.clone());
    let moved =
        blocking(move || edits.plan(&bare, Encoding::Utf16).map(|plan| plan.files())).await??;
    let sources = moved.into_iter().map(|(path, _)| path).filter(|path| {
        path.starts_with(&step.from) && path.symlink_metadata().is_ok_and(|data| data.is_file())
    });
    let sources: Vec<_> = sources.collect();
    let routes = checkout.route(sources.iter().map(|path| (path.clone(), Linters::Not)));
    let is_telling = |path: &Path| path == step.from || checkout.catalog.is_source(path);
    if let Some((_, reason)) = routes.unserved.iter().find(|(path, _)| is_telling(path)) {
        checkout.note(format!("No server updates references to it, so search for them. {reason}"));
    }

    if !arguments.force {
        step.require_mendable(checkout).await?;
    }
    let kinds: HashMap<_, _> = sources.iter().map(|path| (path.extension(), &**path)).collect();
    let samples = kinds.into_values().map(|path| (path, Vec::from_iter(module_name(&step.from))));
    let uncovered = require_checked_out(checkout, Vec::from_iter(samples), arguments.force).await?;

    let mut preconditions = Preconditions::new(checkout, writer).await?;
    loop {
        preconditions.begin_round()?;
        let (edit, consulted) =
            match Box::pin(step.of_module(checkout, &routes.served, arguments.force)).await? {
                Some(whole) => whole,
                None => {
                    Box::pin(step.edits(checkout, &routes.served, &sources, &mut preconditions))
                        .await?
                }
            };
        step.note_documents(checkout, &edit).await;
        let servers = consulted.iter().map(|(server, _)| server).collect();
        let proposal = Proposal { edit, servers, reach: Reach::Project, names: None };
        let Some(plan) = preconditions.plan(proposal).await? else { continue };
        let summary = format!("move {} to {}", checkout.show(&step.from), checkout.show(&step.to));
        let mut answer = writer.submit(plan, summary).await?;
        if let Answer::Written(written) = &mut answer {
            written.uncovered = uncovered;
        }
        if writer.has_written() {
            Move::announce(consulted);
        }
        return Ok(answer);
    }
}

/// A path whose last part is not followed, since a move acts on a link itself.
fn entry(checkout: &Checkout, name: &str) -> PathBuf {
    let path = warden_lsp_proto::uri_to_path(name).unwrap_or_else(|| name.into());
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => checkout.resolve(parent).join(name),
        _ => checkout.resolve(path),
    }
}
