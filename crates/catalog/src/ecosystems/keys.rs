//! The values of config keys that pick a part of an ecosystem.

use std::path::Path;

use serde::Deserialize;

use super::python;
use super::typescript::tsconfig;
use crate::Language;
use crate::site::Site;
use crate::targets::{self, Targets};

/// The kind of workspace that widens a tool's root.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Workspaces {
    None,
    Cargo,
    Go,
    Maven,
    Npm,
    Uv,
}

impl Workspaces {
    pub(crate) fn language(self) -> Option<Language> {
        match self {
            Self::None => None,
            Self::Cargo => Some(Language::Rust),
            Self::Go => Some(Language::Go),
            Self::Maven => Some(Language::Java),
            Self::Npm => Some(Language::TypeScript),
            Self::Uv => Some(Language::Python),
        }
    }
}

/// Which units can share a server's process.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sharing {
    None,
    /// All of one checkout: the server finds each file's unit by itself.
    Checkout,
    /// Those of one uv workspace, or under one virtual environment.
    PythonEnvironment,
}

impl Sharing {
    /// The folder at which one process serves this unit and others.
    pub(crate) fn root<'a>(self, site: &'a Site, unit: &'a Path) -> Option<&'a Path> {
        match self {
            Self::None => None,
            Self::Checkout => site.above(unit).last(),
            Self::PythonEnvironment => python::shared_root(site, unit),
        }
    }
}

/// How a checker's targets are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TargetKind {
    #[default]
    Files,
    Mypy,
    Tsconfig,
    Javascript,
}

impl TargetKind {
    pub(crate) fn targets(self) -> &'static dyn Targets {
        match self {
            Self::Files => &targets::Files,
            Self::Mypy => &python::Mypy,
            Self::Tsconfig => &tsconfig::Projects,
            Self::Javascript => &tsconfig::LooseFiles,
        }
    }
}
