//! `rename`: whole, or refused.

use warden_catalog::module_name;
use warden_check::Renamed;
use warden_lsp_proto::Operation;
use warden_refactor::plan::{Preconditions, Proposal, Reach, Rename, require_whole};

use super::writer::Writer;
use super::{rename_elsewhere, said};
use crate::actions::places::doubts;
use crate::arguments::wrong;
use crate::phrase::shorten;
use crate::{Answer, Arguments, Error, lock};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::Target;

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
    let mut declaration = None;
    loop {
        preconditions.begin_round()?;
        let is_as_sent = declaration.is_none();
        let target = match declaration.take() {
            Some(target) => target,
            None => Target::find(checkout, arguments.wanted()).await?,
        };
        require_whole(&target.server, &target.coverage)?;
        preconditions.rest_on(&target.document);
        let span = Rename::name_at(checkout, &target).await?;
        let old = &target.document.text[span.clone()];
        let symbol = format!("`{}` ({})", shorten(old, 80), target.place(checkout, span.start));
        if old == new {
            return Ok(said(format!("Nothing to write: {symbol} has that name already.")));
        }

        let names = Renamed { old: old.to_owned(), new: new.to_owned() };
        let drafted = Box::pin(Rename::draft(checkout, &target, names, arguments.force)).await?;
        let Some(mut rename) = drafted else {
            declaration = Rename::declaration(checkout, &target).await.filter(|_| is_as_sent);
            match declaration {
                Some(_) => continue,
                None => return Err(Rename::refusal_at(checkout, &target).into()),
            }
        };
        let (mentions, mut uncovered) = doubts(checkout, &rename.examined);
        if !arguments.force {
            rename_elsewhere::require_covered(&rename.examined, &uncovered)?;
        }
        let moved = rename.edit.operations.iter().filter_map(|step| match step {
            Operation::Rename { from, .. } => {
                Some((&*target.document.path, vec![module_name(from)?]))
            }
            _ => None,
        });
        let moved = moved.filter(|_| uncovered.is_empty()).collect();
        uncovered
            .extend(rename_elsewhere::require_checked_out(checkout, moved, arguments.force).await?);
        rename.finish(checkout, &target, arguments.force).await?;
        rename.note_documents(checkout).await;
        let (edit, names) = (rename.edit, Some(rename.names));
        lock(&writer.renamed).clone_from(&names);
        let proposal =
            Proposal { edit, servers: vec![&target.server], reach: Reach::Project, names };
        match preconditions.plan(proposal).await? {
            Some(plan) if plan.is_empty() => {
                return Err(Rename::refusal_at(checkout, &target).into());
            }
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
