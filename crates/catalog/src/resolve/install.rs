//! Recipes that install a server under the data folder, and how to use what they installed.

use std::path::{Path, PathBuf};

use crate::config::{Server, Way};
use crate::ecosystems::python::VENV_BIN;
use crate::program::runnable;
use crate::{Catalog, Environment, Installer, NoServer};

/// One way to install a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    /// The installer that it uses.
    pub installer: Installer,
    /// Whether that installer is on `PATH`.
    pub available: bool,
    /// What else the server needs, in words, such as `Node.js 22 or later`.
    pub needs: Option<String>,
    /// Where it installs. Its parent must exist and is a safe working directory. Remove the folder
    /// after a failure, since programs in it are preferred to those on `PATH`.
    pub folder: PathBuf,
    /// The commands to run, in order.
    pub steps: Vec<InstallStep>,
    /// Their whole environment.
    pub environment: Environment,
}

/// One command of a [`Recipe`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstallStep {
    /// The program: a bare name where it was not found.
    pub program: PathBuf,
    /// The programs to try in its place, in order, where it fails.
    pub fallbacks: Vec<PathBuf>,
    /// Its arguments.
    pub args: Vec<String>,
}

impl Recipe {
    /// What marks an install as unfinished, given the parent of its [`folder`](Self::folder).
    /// While this path exists, the catalog uses no program from there.
    pub fn unfinished_mark(server_folder: &Path) -> PathBuf {
        server_folder.with_added_extension("previous")
    }
}

impl Installer {
    /// The names that its program goes by.
    fn programs(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["npm"],
            Self::Pip => &["python3", "python", "py"],
            Self::Go => &["go"],
            Self::Cargo => &["cargo"],
            Self::Gem => &["gem"],
            Self::Dotnet => &["dotnet"],
            Self::Rustup => &["rustup"],
            Self::Conda => &["micromamba", "mamba", "conda"],
        }
    }

    fn bins(self, folder: &Path) -> Vec<PathBuf> {
        match self {
            Self::Npm => vec![folder.join("node_modules").join(".bin")],
            Self::Pip => vec![folder.join(VENV_BIN)],
            Self::Rustup => Vec::new(),
            Self::Conda if cfg!(windows) => {
                ["bin", "Library\\bin", "Scripts", ""].map(|bin| folder.join(bin)).into()
            }
            _ => vec![folder.join("bin")],
        }
    }
}

impl std::fmt::Display for Installer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(if *self == Self::Pip { "pip" } else { self.programs()[0] })
    }
}

impl Server {
    pub(super) fn ways(&self) -> impl Iterator<Item = &Way> {
        self.entry.install.iter().flatten()
    }

    pub(super) fn install_hint(&self) -> String {
        let (id, hint) = (&self.id, self.entry.install_hint.as_deref());
        if self.entry.port.is_some() {
            return hint.unwrap_or("Start it, or correct `port` in its config.").to_owned();
        }
        let hint = hint.unwrap_or("Install its program, or correct `command` in its config.");
        match self.ways().next() {
            Some(_) => format!("{hint} Or run `lsp-warden install {id}`."),
            None => hint.to_owned(),
        }
    }
}

impl Catalog {
    /// The ways to install a server, the preferred first. There may be none.
    pub fn recipes(&self, id: &str) -> Result<Vec<Recipe>, NoServer> {
        let server = self.server(id)?;
        Ok(server.ways().map(|way| self.recipe(server, way)).collect())
    }

    fn recipe(&self, server: &Server, way: &Way) -> Recipe {
        let names = way.with.programs();
        let path = || self.site.environment.path();
        let mut found =
            names.iter().flat_map(|name| path().filter_map(move |at| runnable(&at.join(name))));
        let first = found.next();
        let available = first.is_some();
        let mut program = first.unwrap_or_else(|| names[0].into());
        let folder = self.install_folder(server, way);
        let (into, bin) = (folder.display().to_string(), folder.join("bin").display().to_string());
        let (mut steps, mut environment) = (Vec::new(), self.site.environment.clone());
        let fixed: &[&str] = match way.with {
            Installer::Npm => &["install", "--no-audit", "--no-fund", "--prefix", &into],
            Installer::Pip => {
                // A Python may be the stub of Windows' Store, or lack `venv` as Debian's can.
                let args = ["-m", "venv", "--clear", &into].map(String::from).into();
                steps.push(InstallStep { program, fallbacks: found.collect(), args });
                let python = format!("python{}", std::env::consts::EXE_SUFFIX);
                program = folder.join(VENV_BIN).join(python);
                &["-m", "pip", "install"]
            }
            Installer::Go => {
                environment = environment.with("GOBIN", &bin);
                &["install"]
            }
            Installer::Cargo => &["install", "--locked", "--root", &into],
            Installer::Gem => {
                &["install", "--no-document", "--install-dir", &into, "--bindir", &bin]
            }
            Installer::Dotnet => &["tool", "install", "--tool-path", &bin],
            Installer::Rustup => &["component", "add"],
            Installer::Conda => {
                &["create", "--yes", "--prefix", &into, "--override-channels", "-c", "conda-forge"]
            }
        };
        let args = fixed.iter().map(|&arg| arg.to_owned()).chain(way.args.clone()).collect();
        steps.push(InstallStep { program, fallbacks: Vec::new(), args });
        Recipe {
            installer: way.with,
            available,
            needs: way.needs.clone(),
            folder,
            steps,
            environment,
        }
    }

    fn install_folder(&self, server: &Server, way: &Way) -> PathBuf {
        self.site.folders.data.join("servers").join(&server.id).join(way.with.to_string())
    }

    /// Also finds the programs of an install that is under way, for the installer to try them.
    #[must_use]
    pub fn with_unfinished_installs(self) -> Self {
        Self { unfinished_installs: true, ..self }
    }

    /// The installer and folder of the recipe that a program came from.
    pub(super) fn installed_by(
        &self,
        server: &Server,
        program: &Path,
    ) -> Option<(Installer, PathBuf)> {
        let mut folders = server.ways().map(|way| (way.with, self.install_folder(server, way)));
        folders.find(|(_, folder)| program.starts_with(folder))
    }

    pub(super) fn installed_bins(&self, server: &Server) -> Vec<PathBuf> {
        let folder = self.site.folders.data.join("servers").join(&server.id);
        if !self.unfinished_installs && Recipe::unfinished_mark(&folder).exists() {
            return Vec::new();
        }
        server.ways().flat_map(|way| way.with.bins(&self.install_folder(server, way))).collect()
    }

    /// A program that a recipe installed needs what came with it: `go`, `cargo`, its gems.
    pub(super) fn environment_for(&self, server: &Server, program: &Path) -> Environment {
        let mut environment = self.site.environment.clone();
        if let Some((installer, folder)) = self.installed_by(server, program) {
            let path = installer.bins(&folder).into_iter().chain(self.site.environment.path());
            if let Ok(path) = std::env::join_paths(path) {
                environment = environment.with("PATH", path);
            }
            if installer == Installer::Gem {
                environment = environment.with("GEM_HOME", folder);
            }
        }
        environment
    }
}
