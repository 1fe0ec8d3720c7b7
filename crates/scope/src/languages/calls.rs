//! From a file to the language that reads its parameters and calls.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::home_of_text;
use crate::signature::Source;
use crate::syntax::parse;

impl Source {
    /// `None` where its language has no support for this, it is over 1 MB, or the deadline passes.
    pub fn parse(path: &Path, text: Arc<str>, deadline: Instant) -> Option<Self> {
        let home = home_of_text(path, &text);
        let (calls, (syntax, code)) = (home.calls()?, home.code(path, &text)?);
        let tree = parse(syntax, &code, deadline)?;
        Some(Self::new(path, text, tree, syntax, calls))
    }

    /// Whether the parameters of a file's functions can be changed.
    pub fn is_supported(path: &Path, text: &str) -> bool {
        home_of_text(path, text).calls().is_some()
    }

    /// Whether an error in a file says that a call's arguments do not fit the parameters.
    pub fn is_about_arguments(path: &Path, code: &str, message: &str) -> bool {
        let complaints =
            home_of_text(path, "").calls().map_or(&[][..], |it| it.dialect().complaints);
        complaints.iter().any(|it| code == *it || message.contains(it))
    }
}
