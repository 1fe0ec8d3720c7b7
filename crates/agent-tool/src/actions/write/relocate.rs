//! `move`.

use warden_refactor::checkout::Checkout;

use super::writer::Writer;
use crate::{Answer, Arguments, Error};

pub(super) async fn run(_: &Checkout, _: &Arguments, _: &Writer<'_>) -> Result<Answer, Error> {
    Err(Error::Refused("`move` is not built yet. Edit the text instead.".to_owned()))
}
