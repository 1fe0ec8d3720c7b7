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

mod behaviour;
mod checkouts;
mod command;
mod config;
mod disk;
mod ecosystems;
mod environment;
mod error;
mod exclusions;
mod extends;
mod false_errors;
mod folders;
mod hints;
mod language;
mod launch;
mod marker;
mod members;
mod placeholders;
mod program;
mod resolve;
mod site;
mod targets;
mod test_runner;
mod trust;
mod wrapper;

pub use behaviour::{
    Behaviour, Dependents, DiskChanges, Finality, Habits, LineEnds, ProjectChanges, Readiness,
};
pub use checkouts::{own_counterpart, repository_of};
pub use command::{Coverage, LocalCommand, OutputFormat};
pub use config::{ConfigFile, ConfigSource, Format, Installer, Layer, StandardFiles};
pub use disk::{has_extension, is_checkout, parse_settings, rebased, resolved};
pub use ecosystems::c::database::CompileDatabase;
pub use ecosystems::typescript::built::{BuiltPackage, built_packages};
pub use ecosystems::{
    Borrowed, Build, Declared, Ecosystem, Facts, Furnishing, Input, LeftOut, Package, module_name,
};
pub use environment::Environment;
pub use error::Error;
pub use extends::{files_extended_by, files_loaded_with, may_be_extended};
pub use false_errors::FalseErrors;
pub use folders::{Folders, workspace_of};
pub use hints::hints_for;
pub use language::Language;
pub use launch::{Languages, Launch};
pub use resolve::{
    Catalog, CheckerRole, InstallStep, Loader, LocalPlan, Missing, NoServer, NotRun,
    ProjectChecker, Recipe, Runs, Selection, ServerStatus, Skipped, TestCommand, TestRun,
    TestSuite, kind_of,
};
pub use test_runner::{TestCase, TestOutcome, TestResults};
pub use trust::{Project, RecordedTrust, TrustDecision};
pub use wrapper::Wrapper;
