//! Which server is tried on which project, and how much.

use clap::ValueEnum;

use super::checker::Checker;
use crate::projects::{Files, Project};

#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub server: Server,
    pub project: Project,
    /// How many edits to make by default: fewer where the batch checker is slow.
    pub edits: usize,
    /// Likewise for renames.
    pub renames: usize,
}

pub(super) fn all() -> [Subject; 14] {
    [
        (Server::Pyright, Project::Click, 54, 10),
        (Server::Ty, Project::Click, 54, 10),
        (Server::Typescript5, Project::Rxjs, 54, 10),
        (Server::Typescript7, Project::Rxjs, 54, 10),
        (Server::RustAnalyzer, Project::Semver, 54, 10),
        (Server::Gopls, Project::Pprof, 54, 10),
        (Server::Clangd, Project::Lua, 54, 10),
        (Server::Jdtls, Project::Jpype, 18, 2),
        (Server::Typescript5, Project::TanstackQuery, 18, 6),
        (Server::Typescript7, Project::TanstackQuery, 54, 10),
        (Server::Pyright, Project::Pallets, 18, 6),
        (Server::Ty, Project::Pallets, 54, 10),
        (Server::Gopls, Project::Opentelemetry, 54, 10),
        (Server::Pyright, Project::Django, 10, 4),
    ]
    .map(|(server, project, edits, renames)| Subject { server, project, edits, renames })
}

/// Named by their ids in the catalog.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(super) enum Server {
    Pyright,
    Ty,
    #[value(name = "typescript_language_server")]
    Typescript5,
    #[value(name = "typescript7")]
    Typescript7,
    RustAnalyzer,
    Gopls,
    Clangd,
    Jdtls,
}

impl Server {
    pub(super) fn name(self) -> String {
        self.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
    }

    /// Names it as a Python project's checker. The other languages leave no choice.
    pub(super) fn name_in(self, files: &mut Files) {
        if let (Self::Pyright | Self::Ty, Some(settings)) = (self, files.get_mut("pyproject.toml"))
        {
            *settings += &format!("\n[tool.{}]\n", self.name());
        }
    }

    /// The server and its batch checker.
    pub(super) fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Pyright => &["pyright"],
            Self::Ty => &["ty"],
            Self::Typescript5 => &["node", "typescript_language_server", "tsc"],
            Self::Typescript7 => &["node"],
            Self::RustAnalyzer => &["rust_analyzer"],
            Self::Gopls => &["gopls", "go"],
            Self::Clangd => &["clangd"],
            Self::Jdtls => &["jdtls"],
        }
    }

    pub(super) fn checker(self) -> Checker {
        match self {
            Self::Pyright => Checker::Pyright,
            Self::Ty => Checker::Ty,
            Self::Typescript5 => Checker::Tsc,
            Self::Typescript7 => Checker::ProjectTsc,
            Self::RustAnalyzer => Checker::Cargo,
            Self::Gopls => Checker::Go,
            Self::Clangd => Checker::Gcc,
            Self::Jdtls => Checker::Javac,
        }
    }
}
