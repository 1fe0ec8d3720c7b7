//! The command that the config puts before every server, checker and formatter.

use std::ffi::OsString;

/// A wrapper that the config asks for. It may be a sandbox, so where it cannot be had, nothing is run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wrapper(pub(crate) Result<Vec<OsString>, String>);

impl Wrapper {
    /// Its words, or why it cannot be used.
    pub fn words(&self) -> Result<&[OsString], &str> {
        self.0.as_deref().map_err(String::as_str)
    }
}
