//! How the catalog says that a server can be installed.

use serde::{Deserialize, Serialize};

/// An ecosystem's own installer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Installer {
    /// `npm install`.
    Npm,
    /// `pip install`, into a new virtual environment.
    Pip,
    /// `go install`.
    Go,
    /// `cargo install`.
    Cargo,
    /// `gem install`.
    Gem,
    /// `dotnet tool install`.
    Dotnet,
    /// `rustup component add`. It alone installs into the toolchain, not into the recipe's folder.
    Rustup,
    /// `micromamba create`, from conda-forge.
    Conda,
}

/// One way to install a server, as the catalog spells it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Way {
    pub with: Installer,
    pub args: Vec<String>,
    pub needs: Option<String>,
}
