//! `change_signature`: with the program's meaning kept, or refused.

use std::collections::BTreeMap;

use serde_json::Value;
use warden_refactor::checkout::Checkout;
use warden_refactor::phrase::capped;
use warden_refactor::plan::signature::{Parameters, Signature};
use warden_refactor::plan::{Preconditions, Proposal, Reach, require_whole};
use warden_refactor::printable::report;
use warden_refactor::target::Target;

use super::rename_elsewhere::require_covered;
use super::writer::Writer;
use crate::actions::places::doubts;
use crate::arguments::wrong;
use crate::phrase::count;
use crate::render::describe_uncovered;
use crate::{Answer, Arguments, Error};

const SHOWN_OBSTACLES: usize = 20;

pub(super) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let Some(text) = arguments.text.as_deref() else {
        return Err(wrong(
            "`change_signature` needs `text`, the new list of parameters in its parentheses.",
        ));
    };
    let values = values(arguments.payload.as_ref())?;
    let new = Parameters { text, values: &values, is_for_line: arguments.line.is_some() };
    let mut preconditions = Preconditions::new(checkout, writer).await?;
    loop {
        preconditions.begin_round()?;
        let target = Target::find(checkout, arguments.wanted()).await?;
        require_whole(&target.server, &target.coverage)?;
        preconditions.rest_on(&target.document);
        let Signature { edit, symbol, declarations, calls, obstacles, examined } =
            Box::pin(Signature::draft(checkout, &target, new)).await?;
        let (uncovered, mut obstacles) =
            (doubts(checkout, &examined).1, capped(&obstacles, SHOWN_OBSTACLES));
        if !arguments.force && !obstacles.is_empty() {
            return Err(Error::Refused(format!(
                "Refused, since the program's meaning could change:\n{}\nEdit those places first, or \
                 send `force: true` to change the rest and mend them by hand.",
                report(obstacles)
            )));
        } else if !arguments.force {
            require_covered(&examined, &uncovered)?;
        }
        let proposal =
            Proposal { edit, servers: vec![&target.server], reach: Reach::Project, names: None };
        if let Some(plan) = preconditions.plan(proposal).await? {
            obstacles.extend(describe_uncovered(&uncovered, "may call it"));
            obstacles.extend(
                examined
                    .cut_short
                    .then(|| "The search of the repository did not finish.".to_owned()),
            );
            if !obstacles.is_empty() {
                checkout.note(format!("Left to mend by hand:\n{}", report(obstacles)));
            }
            let (declarations, calls) = (count(declarations, "declaration"), count(calls, "call"));
            let summary =
                format!("change the parameters of {symbol}, in {declarations} and {calls}");
            return writer.submit(plan, summary).await;
        }
    }
}

/// The code of each new argument. A number or a boolean stands for its own text.
fn values(payload: Option<&Value>) -> Result<BTreeMap<String, String>, Error> {
    let code = |(name, value): (&String, &Value)| match value {
        Value::String(code) => Some((name.clone(), code.trim().to_owned())),
        Value::Number(_) | Value::Bool(_) => Some((name.clone(), value.to_string())),
        _ => None,
    };
    let Some(payload) = payload else { return Ok(BTreeMap::new()) };
    payload.as_object().and_then(|all| all.iter().map(code).collect()).ok_or_else(|| {
        wrong("For `change_signature`, `payload` gives each new parameter's argument as code, as in {\"tax\": \"0\"}.")
    })
}
