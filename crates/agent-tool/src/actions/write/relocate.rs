//! `move`: declarations go to another file, or the places that stand in the way are named.

use warden_refactor::checkout::Checkout;
use warden_refactor::plan::documents::{self, Sought};
use warden_refactor::plan::relocate::{Relocation, edit_of, require_clear};
use warden_refactor::plan::{Preconditions, Proposal, Reach};

use warden_refactor::target::{Declared, Wanted};

use super::writer::Writer;
use super::{rename_elsewhere, said};
use crate::actions::places::doubts;
use crate::arguments::wrong;
use crate::phrase::some_of;
use crate::{Answer, Arguments, Error};

const MAX_NAMES: usize = 100;

pub(super) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let to = arguments
        .new_name
        .as_deref()
        .map(|it| checkout.resolve(it.trim()))
        .filter(|it| !it.is_dir());
    let to = to.ok_or_else(|| wrong("`move` needs the path of a file in `new_name`."))?;
    let mut preconditions = Preconditions::new(checkout, writer).await?;
    loop {
        preconditions.begin_round()?;
        let declared = find(checkout, arguments).await?;
        let from = &declared[0].path;
        if *from == to {
            return Ok(said(format!("Nothing to write: it is in {} already.", checkout.show(&to))));
        }
        let Relocation { plan, obstacles, examined } =
            Box::pin(Relocation::draft(checkout, &declared, &to)).await?;
        let (mentions, uncovered) = doubts(checkout, &examined);
        let quoted = |names: &[String], cap| {
            some_of(&Vec::from_iter(names.iter().map(|it| format!("`{it}`"))), cap)
        };
        if !arguments.force {
            rename_elsewhere::require_covered(&examined, &uncovered)?;
        }
        let advice = (!plan.needed.is_empty()).then(|| {
            format!(
                "It needs {}: add those to `symbol`, to move them along. ",
                quoted(&plan.needed, 10)
            )
        });
        require_clear(checkout, &obstacles, &advice.unwrap_or_default(), arguments.force)?;
        let server = checkout.server_for(from).await?;
        let edit = edit_of(checkout, &plan, server.encoding())?;
        if plan.followed.is_some() {
            documents::note(
                checkout,
                Sought::Moved(from.clone(), plan.names.clone()),
                &edit,
                Default::default(),
            )
            .await;
        }
        let proposal =
            Proposal { edit, servers: vec![&server], reach: Reach::Project, names: None };
        let Some(ready) = preconditions.plan(proposal).await? else { continue };

        let show = |paths: &[std::path::PathBuf]| {
            some_of(&Vec::from_iter(paths.iter().map(|it| checkout.show(it))), 3)
        };
        let renamed =
            Vec::from_iter(plan.renamed.iter().map(|(old, new)| format!("`{old}` is now `{new}`")));
        let notes = [
            plan.still_offered.map(|it| format!("{} still offers it, since {} ({}:{}).", checkout.show(from), it.why, checkout.show(&it.path), it.line)),
            (!plan.delayed.is_empty()).then(|| format!("In {}, an import stands in a function, since at the top it would make a cycle, run too early or miss a new value.", show(&plan.delayed))),
            (!renamed.is_empty()).then(|| format!("For the other package to see them, {}.", some_of(&renamed, 10))),
        ];
        notes.into_iter().flatten().for_each(|note| checkout.note(note));
        let summary = format!(
            "move {} from {} to {}",
            quoted(&plan.names, 5),
            checkout.show(from),
            checkout.show(&to)
        );
        let mut answer = writer.submit(ready, summary).await?;
        if let Answer::Written(written) = &mut answer {
            (written.mentions, written.uncovered) = (mentions, uncovered);
        }
        return Ok(answer);
    }
}

/// At least one declaration, all of one file.
async fn find(checkout: &Checkout, arguments: &Arguments) -> Result<Vec<Declared>, Error> {
    let names = Vec::from_iter(
        arguments
            .symbol
            .iter()
            .flat_map(|it| it.split(','))
            .map(str::trim)
            .filter(|it| !it.is_empty()),
    );
    if names.len() > MAX_NAMES {
        return Err(wrong(format!("`move` takes at most {MAX_NAMES} names at once.")));
    }
    let whole = arguments.wanted();
    let wanted = match names[..] {
        [] | [_] => vec![Wanted { symbol: names.first().copied(), ..whole }],
        _ => Vec::from_iter(names.iter().map(|&it| Wanted {
            symbol: Some(it),
            line: None,
            column: None,
            ..whole
        })),
    };
    let mut all = Vec::<Declared>::new();
    for wanted in wanted {
        let found = Declared::at_top_level(checkout, wanted).await?;
        let declared = &found[0];
        let title = format!("`{}` ({})", declared.full_name(), declared.place(checkout));
        if all.first().is_some_and(|first| first.path != declared.path) {
            return Err(wrong(format!(
                "{title} is in another file. Move from one file at a time."
            )));
        }
        all.extend(found);
    }
    Ok(all)
}
