//! Environment variables as a value, so that nothing reads the process's own behind a host's back.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Wrapper;
use crate::program::{interpreter_name, runnable};

/// Variables to set, or with `None` to take out.
pub(crate) type Variables = Vec<(&'static str, Option<PathBuf>)>;

/// The variables that decide which programs are found, and what those programs are run with.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment {
    variables: Arc<BTreeMap<OsString, OsString>>,
    /// The names that have been set or taken out since it was made.
    chosen: BTreeSet<OsString>,
    pub(crate) wrapper: Option<Arc<Wrapper>>,
}

impl Environment {
    /// The variables of this process.
    pub fn from_process() -> Self {
        std::env::vars_os().collect()
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let value = self.variables.get(&key(name.into()));
        value.map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The same variables, with one set.
    #[must_use]
    pub fn with(self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.choose(name.into(), Some(value.into()))
    }

    /// The same variables, with some set and some taken out.
    pub(crate) fn changed(self, changes: Variables) -> Self {
        let choose = |all: Self, (name, value): (&str, Option<PathBuf>)| {
            all.choose(name.into(), value.map(Into::into))
        };
        changes.into_iter().fold(self, choose)
    }

    /// Has the paths in a variable that lie under `from` lead to their counterparts under `to`.
    pub(crate) fn rebase(&mut self, name: &str, from: &Path, to: &Path) {
        let paths = self.paths(name).map(|it| crate::rebased(&it, from, to).unwrap_or(it));
        if let Some(value) = std::env::join_paths(paths).ok().filter(|it| !it.is_empty()) {
            *self = self.clone().with(name, value);
        }
    }

    fn choose(mut self, name: OsString, value: Option<OsString>) -> Self {
        let (name, variables) = (key(name), Arc::make_mut(&mut self.variables));
        match value {
            Some(value) => variables.insert(name.clone(), value),
            None => variables.remove(&name),
        };
        self.chosen.insert(name);
        self
    }

    /// The variables that were set or taken out on purpose, which a wrapper must not lose.
    pub fn chosen(&self) -> impl Iterator<Item = (&OsStr, Option<&OsStr>)> {
        self.chosen.iter().map(|name| (&**name, self.variables.get(name).map(|it| &**it)))
    }

    /// What the config puts before the command of each server, checker and formatter.
    pub fn wrapper(&self) -> Option<&Wrapper> {
        self.wrapper.as_deref()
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
        self.variables.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}

/// Windows ignores the case of a variable's name.
fn key(name: OsString) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let pairs = pairs.into_iter().map(|(name, value)| (key(name.into()), value.into()));
        Self { variables: Arc::new(pairs.collect()), ..Self::default() }
    }
}

/// Shows names only: values are often secrets.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.variables.keys()).finish()
    }
}
