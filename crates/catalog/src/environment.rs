//! Environment variables as a value, so that nothing reads the process's own behind a host's back.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::program::{interpreter_name, runnable};

/// Variables to set, or with `None` to take out.
pub(crate) type Variables = Vec<(&'static str, Option<PathBuf>)>;

/// The variables that decide which programs are found, and that those programs get.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment(Arc<BTreeMap<OsString, OsString>>);

impl Environment {
    /// The variables of this process.
    pub fn from_process() -> Self {
        std::env::vars_os().collect()
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(&key(name.into())).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The same variables, with one set.
    #[must_use]
    pub fn with(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        Arc::make_mut(&mut self.0).insert(key(name.into()), value.into());
        self
    }

    /// The same variables, with some set and some taken out.
    pub(crate) fn changed(mut self, changes: Variables) -> Self {
        for (name, value) in changes {
            match value {
                Some(value) => self = self.with(name, value),
                None => _ = Arc::make_mut(&mut self.0).remove(&key(name.into())),
            }
        }
        self
    }

    /// The program of this name on `PATH`, whose relative entries do not count.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        self.path().find_map(|folder| runnable(&folder.join(name)))
    }

    /// The program on `PATH` that a script's `#!` line asks for.
    pub(crate) fn interpreter_of(&self, script: &Path) -> Option<PathBuf> {
        self.program(&interpreter_name(script)?)
    }

    /// The folders on `PATH`. Relative ones are left out, since they would lead into the project.
    pub(crate) fn path(&self) -> impl Iterator<Item = PathBuf> {
        self.paths("PATH").filter(|folder| folder.is_absolute())
    }

    /// The entries of a variable like `PATH`.
    pub(crate) fn paths(&self, name: &str) -> impl Iterator<Item = PathBuf> + use<'_> {
        self.get(name).into_iter().flat_map(std::env::split_paths)
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(Path::new)
    }

    /// Every variable, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}

/// Windows ignores the case of a variable's name.
fn key(name: OsString) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        pairs.into_iter().fold(Self::default(), |all, (name, value)| all.with(name, value))
    }
}

/// Shows names only: values are often secrets.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
