//! What a session is doing when it looks at its checkout.

use std::path::PathBuf;

/// What the session is doing when it looks at the checkout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion<'a> {
    /// It asks about these files, or with none about all.
    Question(&'a [PathBuf]),
    /// A turn begins.
    Prompt,
    /// A tool is about to write these files, or with none any.
    Before(&'a [PathBuf]),
    /// A tool wrote these files, or with none any.
    After(&'a [PathBuf]),
    /// It wants to end its turn.
    Stop,
    /// The same, in a checkout that it has left.
    StopElsewhere,
}

impl<'a> Occasion<'a> {
    pub(crate) fn files(self) -> &'a [PathBuf] {
        match self {
            Self::Question(files) | Self::Before(files) | Self::After(files) => files,
            _ => &[],
        }
    }
}
