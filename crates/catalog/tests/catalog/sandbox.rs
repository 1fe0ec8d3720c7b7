//! A project, a home and a `PATH` of their own. Programs are empty files, since none is ever run.

use std::path::{Path, PathBuf};

use warden_catalog::{Catalog, Environment, Error, Folders, Launch, Loader};

pub(crate) struct Sandbox {
    _folder: tempfile::TempDir,
    pub(crate) top: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) folders: Folders,
    pub(crate) environment: Environment,
    pub(crate) loader: Loader,
}

impl Sandbox {
    pub(crate) fn with_programs(programs: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        let root = top.join("work space [é] ${root}");
        std::fs::create_dir_all(root.join(".git")).unwrap();
        std::fs::write(root.join(".git/HEAD"), "").unwrap();
        let home = top.join("home");
        let variables = [("PATH", top.join("bin")), ("HOME", home.clone()), ("USERPROFILE", home)];
        let sandbox = Self {
            folders: Folders::under(top.join("warden")),
            environment: variables.into_iter().collect(),
            loader: Loader::default(),
            _folder: folder,
            top,
            root,
        };
        for name in programs {
            sandbox.program(sandbox.top.join("bin").join(name));
        }
        sandbox
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub(crate) fn program(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref().with_added_extension(if cfg!(windows) { "cmd" } else { "" });
        let path = self.root.join(path);
        warden_testkit::write_program(&path, "");
        path
    }

    /// Makes a Python environment, and gives its interpreter.
    pub(crate) fn python(&self, environment: impl AsRef<Path>) -> PathBuf {
        self.program(
            environment.as_ref().join(if cfg!(windows) { "Scripts" } else { "bin" }).join("python"),
        )
    }

    /// Installs TypeScript in a folder's `node_modules`, and gives the package's folder.
    pub(crate) fn typescript(&self, folder: &Path, major: u32) -> PathBuf {
        let package = folder.join("node_modules/typescript");
        self.write(package.join("package.json"), format!(r#"{{"version": "{major}.1.0"}}"#));
        self.program(folder.join("node_modules/.bin/tsc"));
        if major < 7 {
            self.write(package.join("lib/tsserver.js"), "");
        }
        package
    }

    pub(crate) fn user_config(&self, text: impl AsRef<[u8]>) -> PathBuf {
        self.write(self.folders.config.join("config.toml"), text)
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<std::ffi::OsString>) {
        self.environment = self.environment.clone().with(name, value);
    }

    pub(crate) fn load_in(&self, folder: &str) -> Result<Catalog, Error> {
        self.loader.load(self.root.join(folder), &self.environment, &self.folders)
    }

    pub(crate) fn catalog(&self) -> Catalog {
        self.load_in("").unwrap()
    }

    pub(crate) fn primary(&self, file: &str) -> Launch {
        self.catalog().select(file).primary.unwrap()
    }

    pub(crate) fn trust(&self) {
        self.catalog().project().grant(&self.folders).unwrap();
    }
}
