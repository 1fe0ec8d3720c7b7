//! Which language server to run for a file, where and how.
//!
//! Servers, local checkers and formatters are TOML data, changed by layers of configuration. This
//! crate turns that data into commands. It is never async, and starts nothing.
//!
//! ```
//! use warden_catalog::{Catalog, Environment, Folders};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let (project, home) = (scratch.path(), scratch.path().join("home"));
//! # let gopls = std::env::current_exe()?;
//! std::fs::write(project.join("go.mod"), "module shop\n")?;
//! let environment = Environment::default().with("LSP_WARDEN_GOPLS_COMMAND", gopls);
//! let catalog = Catalog::load(project, &environment, &Folders::under(home))?;
//!
//! let launch = catalog.select("cart/cart.go").primary?;
//! assert_eq!(launch.id, "gopls");
//! assert_eq!(launch.root, catalog.cwd());
//!
//! let missing = catalog.select("build.zig").primary.unwrap_err();
//! assert!(missing.to_string().contains("zls"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A long-lived host keeps one [`Loader`], and loads a [`Catalog`] from it for every call.

mod cargo_config;
mod catalog;
mod compile_database;
mod config;
mod engine;
mod environment;
mod error;
mod exclusions;
mod extends;
mod extra_config;
mod false_errors;
mod folders;
mod hints;
mod install;
mod launch;
mod loader;
mod local;
mod placeholders;
mod poetry;
mod programs;
mod project_checker;
mod python;
mod resolve;
mod roots;
mod selection;
mod sharing;
mod status;
mod targets;
mod trust;
mod tsserver_plugins;
mod typescript;
mod workspaces;
mod worktree;

pub use catalog::Catalog;
pub use compile_database::CompileDatabase;
pub use config::{ConfigFile, ConfigSource, Format, Layer, StandardFiles, parse_settings};
pub use environment::Environment;
pub use error::Error;
pub use extends::{files_extended_by, files_loaded_with, may_be_extended};
pub use false_errors::FalseErrors;
pub use folders::{Folders, resolved, workspace_of};
pub use hints::hints_for;
pub use install::{InstallStep, Installer, Recipe};
pub use launch::{
    Behaviour, Dependents, DiskChanges, Finality, Languages, Launch, LineEnds, ProjectChanges,
    Readiness,
};
pub use loader::Loader;
pub use local::{Coverage, LocalCommand, LocalPlan, OutputFormat, Skipped};
pub use project_checker::{CheckerRole, NotRun, ProjectChecker, Runs};
pub use selection::{Missing, NoServer, Selection};
pub use status::ServerStatus;
pub use targets::built::{BuiltPackage, built_packages};
pub use trust::{Project, RecordedTrust, TrustDecision};
