//! `read`.

use crate::{Answer, Arguments, Error, Source};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::{Declared, Purpose};

pub(super) async fn run(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let declared = Declared::find(checkout, arguments.wanted(), Purpose::Read).await?;
    let span = declared.extent.span.clone();
    Ok(Answer::Source(Source {
        path: checkout.name(&declared.path),
        line: declared.line_of(span.start),
        end_line: declared.line_of(span.end.saturating_sub(1)),
        source: declared.text[span].to_owned(),
        name: declared.full_name(),
        kind: declared.extent.kind,
        complete: declared.doubt.is_none(),
        gap: declared.doubt,
    }))
}
