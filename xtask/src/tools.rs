//! Provides real servers and tools: a working one on `PATH`, else one under `target/tools`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::cargo;

/// A program that is not a language server.
struct Program {
    name: &'static str,
    /// Arguments with which a good one succeeds.
    probe: &'static [&'static str],
    /// Its conda-forge package.
    package: &'static str,
}

/// typescript-language-server needs Node.js 22.
const NODE_22: &str = "process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)";

const PROGRAMS: &[Program] = &[
    Program { name: "node", probe: &["-e", NODE_22], package: "nodejs>=22" },
    Program { name: "go", probe: &["version"], package: "go=1.26" },
    Program { name: "mix", probe: &["--version"], package: "elixir" },
    Program { name: "prettier", probe: &["--version"], package: "prettier" },
    Program { name: "black", probe: &["--version"], package: "black" },
    Program { name: "mypy", probe: &["--version"], package: "mypy" },
    Program { name: "poetry", probe: &["--version"], package: "poetry" },
    Program { name: "shellcheck", probe: &["--version"], package: "shellcheck" },
    Program { name: "dart", probe: &["--version"], package: "dart-sdk=3.12.1" },
    Program { name: "fish", probe: &["--version"], package: "fish" },
    Program { name: "clang-format", probe: &["--version"], package: "clang-format=22" },
    Program { name: "rustfmt", probe: &["--version"], package: "rust=1.95" },
    Program { name: "pwsh", probe: &["--version"], package: "powershell" },
    Program { name: "bwrap", probe: &["--version"], package: "bubblewrap" },
];

/// The npm packages that tests of components link into their project.
const FRAMEWORKS: [&str; 5] =
    ["vue@3.5.48", "vue-tsc@3.4.4", "svelte@5.63.0", "svelte-check@4.8.2", "typescript@5.9.3"];

/// The npm packages that tests of `impact` link into their project.
const TEST_RUNNERS: [&str; 2] = ["vitest@4.1.12", "jest@30.5.2"];

/// The agents that are run for real, and what checks our plugins for them.
const HOSTS: [&str; 10] = [
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
    "@github/copilot@1.0.102",
    "opencode-ai@1.19.5",
    "@earendil-works/pi-coding-agent@1.10.0",
    "@opencode-ai/plugin@1.19.3",
    "@types/node@22.20.8",
    "@biomejs/biome@2.6.11",
    "typescript@5.9.3",
];

/// Tools that are ready to use.
pub(crate) struct Tools {
    home: PathBuf,
    binary: PathBuf,
    path: Vec<PathBuf>,
    /// The variables that name folders of packages for the tests, or that set a tool up.
    folders: Vec<(&'static str, PathBuf)>,
    /// The names that could not be provided. Why has been printed.
    pub(crate) missing: Vec<String>,
}

/// Provides each of `names` in order: one of [`PROGRAMS`], `tsc` (TypeScript 5), `frameworks`,
/// `django`, `pytest`, `test_runners`, `yarn`, `hosts`, or a server's id. Name `node` before a server from npm.
/// `binary` is `lsp-warden`, which installs the servers.
pub(crate) fn provide(binary: &Path, names: &[&str]) -> anyhow::Result<Tools> {
    let mut tools = Tools {
        home: cargo::target()?.join("tools"),
        binary: binary.into(),
        path: std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect(),
        folders: Vec::new(),
        missing: Vec::new(),
    };
    for &name in names {
        eprintln!("   Providing {name}");
        if let Err(error) = tools.add(name) {
            eprintln!("warning: {name} cannot be had: {error:#}");
            tools.missing.push(name.into());
        }
    }
    Ok(tools)
}

/// Runs this chore again, in the environment that `names` need, unless this is that run.
pub(crate) fn rerun_with(binary: &Path, names: &[&str]) -> anyhow::Result<()> {
    const PROVIDED: &str = "XTASK_TOOLS_PROVIDED";
    if std::env::var_os(PROVIDED).is_some() {
        return Ok(());
    }
    let tools = provide(binary, names)?;
    ensure!(tools.missing.is_empty(), "this needs {}", tools.missing.join(", "));
    // It still fetches projects from the registries.
    let online = tools
        .environment()
        .into_iter()
        .filter(|(name, _)| !name.to_lowercase().contains("offline"));
    let mut again = Command::new(std::env::current_exe()?);
    let status =
        again.args(std::env::args_os().skip(1)).envs(online).env(PROVIDED, binary).status()?;
    std::process::exit(status.code().unwrap_or(1));
}

impl Tools {
    /// The variables under which the tools are found, and stay offline: for `Command::envs`.
    pub(crate) fn environment(&self) -> Vec<(&'static str, OsString)> {
        let mut variables = vec![("PATH", self.search_path())];
        variables.extend(self.folders.iter().map(|(name, folder)| (*name, folder.into())));
        let offline = [
            ("GOPROXY", "off"),
            ("GOTOOLCHAIN", "local"),
            // conda-forge's Go would look for conda-forge's C compiler.
            ("CGO_ENABLED", "0"),
            ("CARGO_NET_OFFLINE", "true"),
            ("npm_config_offline", "true"),
            ("HEX_OFFLINE", "1"),
            ("YARN_ENABLE_OFFLINE_MODE", "1"),
        ];
        variables.extend(offline.map(|(name, value)| (name, value.into())));
        variables
    }

    fn add(&mut self, name: &str) -> anyhow::Result<()> {
        if let Some(program) = PROGRAMS.iter().find(|program| program.name == name) {
            self.add_program(program)?;
            // conda-forge leaves out a file without which Dart's server does not start.
            let prefix = self.home.join("programs").join(name);
            if let Some(version) =
                program.package.strip_prefix("dart-sdk=").filter(|_| prefix.exists())
            {
                std::fs::write(prefix.join("version"), version)?;
            }
            return Ok(());
        }
        let program = match name {
            // Its `tsc` must stay off `PATH`. Tests link its `node_modules` into their project.
            "typescript7" => {
                let folder = self.install(&[name])?.ancestors().nth(2).map(Path::to_owned);
                self.folders.extend(folder.map(|folder| ("WARDEN_TEST_TYPESCRIPT7", folder)));
                return Ok(());
            }
            "frameworks" => {
                let packages = self.npm_install(name, &FRAMEWORKS)?;
                self.folders.push(("WARDEN_TEST_FRAMEWORKS", packages));
                return Ok(());
            }
            "test_runners" => {
                let packages = self.npm_install("test-runners", &TEST_RUNNERS)?;
                self.folders.push(("WARDEN_TEST_TEST_RUNNERS", packages));
                return Ok(());
            }
            "django" => return self.pip_install(name, "django==5.2.6", "WARDEN_TEST_DJANGO"),
            "pytest" => return self.pip_install(name, "pytest==8.4.2", "WARDEN_TEST_PYTEST"),
            "yarn" => self.add_yarn()?,
            "hosts" => self.npm_install(name, &HOSTS)?.join(".bin/claude"),
            // What starts is typescript-language-server, which finds the plugin by Vue's program.
            "vue_language_server" => {
                self.install(&["--if-missing", name])?;
                self.path.push(self.home.join("servers").join(name).join("npm/node_modules/.bin"));
                return Ok(());
            }
            "tsc" if self.works(name, &["--version"]) => return Ok(()),
            "tsc" => self.install(&["typescript_language_server"])?,
            server => self.install(&["--if-missing", server])?,
        };
        if let Some(folder) = program.parent().filter(|folder| folder.starts_with(&self.home)) {
            self.path.insert(0, folder.into());
        }
        if name == "rust_analyzer" { self.fetch_standard_library() } else { Ok(()) }
    }

    /// Installs a Python package in a folder of its name, which `variable` then gives.
    fn pip_install(
        &mut self,
        name: &str,
        package: &str,
        variable: &'static str,
    ) -> anyhow::Result<()> {
        let folder = self.folder(name);
        if !folder.join(name).exists() {
            let mut pip = Command::new(self.find("python3")?);
            pip.args(["-m", "pip", "install", "--quiet", "--no-compile", package, "--target"]);
            ensure!(pip.arg(&folder).status()?.success(), "pip could not install {package}");
        }
        self.folders.push((variable, folder));
        Ok(())
    }

    /// Returns its program. Its cache gets what the tests install.
    fn add_yarn(&mut self) -> anyhow::Result<PathBuf> {
        let yarn = self.npm_install("yarn", &["@yarnpkg/cli-dist@4"])?.join(".bin/yarn");
        let registry =
            Command::new(self.find("npm")?).args(["config", "get", "registry"]).output()?;
        let registry = String::from_utf8(registry.stdout)?.trim().trim_end_matches('/').into();
        let settings = [
            ("YARN_GLOBAL_FOLDER", self.folder("yarn").join("global")),
            ("YARN_NPM_REGISTRY_SERVER", registry),
            ("YARN_ENABLE_IMMUTABLE_INSTALLS", "0".into()),
            ("YARN_ENABLE_TELEMETRY", "0".into()),
        ];
        let project = tempfile::tempdir()?;
        let manifest = r#"{"dependencies": {"clsx": "2.1.1", "typescript": "5.8.3"}}"#;
        std::fs::write(project.path().join("package.json"), manifest)?;
        let mut install = Command::new(&yarn);
        install.arg("install").current_dir(&project).env("PATH", self.search_path());
        ensure!(
            install.envs(settings.clone()).output()?.status.success(),
            "Yarn could not install"
        );
        self.folders.extend(settings);
        Ok(yarn)
    }

    /// rust-analyzer loads the standard library through Cargo, which needs its dependencies.
    fn fetch_standard_library(&self) -> anyhow::Result<()> {
        let sysroot = Command::new(self.find("rustc")?).args(["--print", "sysroot"]).output()?;
        let sysroot = PathBuf::from(String::from_utf8(sysroot.stdout)?.trim());
        let status = Command::new(self.find("cargo")?)
            .args(["fetch", "--locked", "--quiet", "--manifest-path"])
            .arg(sysroot.join("lib/rustlib/src/rust/library/Cargo.toml"))
            // Its manifest uses unstable features.
            .env("RUSTC_BOOTSTRAP", "1")
            .status()?;
        ensure!(status.success(), "Cargo could not fetch the standard library's dependencies");
        Ok(())
    }

    /// Runs `lsp-warden install`, and returns the program that it saw start.
    fn install(&self, args: &[&str]) -> anyhow::Result<PathBuf> {
        let mut command = Command::new(&self.binary);
        command.arg("install").args(args).arg("--json").stderr(Stdio::inherit());
        let output =
            command.env("PATH", self.search_path()).env("LSP_WARDEN_HOME", &self.home).output()?;
        let result: Value = serde_json::from_slice(&output.stdout)?;
        let program = result["details"]["servers"][0]["program"].as_str();
        program.map(PathBuf::from).context(result["text"].as_str().unwrap_or_default().to_owned())
    }

    /// Where the npm packages of `frameworks` or `hosts` are installed.
    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        self.home.join(name)
    }

    /// Returns the `node_modules` that holds them.
    fn npm_install(&self, name: &str, packages: &[&str]) -> anyhow::Result<PathBuf> {
        let prefix = self.folder(name);
        let status = Command::new(self.find("npm")?)
            .args(["install", "--silent", "--no-audit", "--prefer-offline", "--prefix"])
            .arg(&prefix)
            .args(packages)
            .env("PATH", self.search_path())
            .status()?;
        ensure!(status.success(), "npm could not install {}", packages.join(", "));
        Ok(prefix.join("node_modules"))
    }

    fn add_program(&mut self, program: &Program) -> anyhow::Result<()> {
        let Program { name, probe, package } = program;
        if self.works(name, probe) {
            return Ok(());
        }
        let prefix = self.home.join("programs").join(name);
        self.path.insert(0, prefix.join("bin"));
        if self.works(name, probe) {
            return Ok(());
        }
        // Whatever is there was interrupted.
        let _ = std::fs::remove_dir_all(&prefix);
        let status = Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"])
            .args([package, "--prefix"])
            .arg(&prefix)
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .status()
            .with_context(|| format!("install {package}, or micromamba to fetch it"))?;
        ensure!(
            status.success() && self.works(name, probe),
            "micromamba gave no working {package}"
        );
        Ok(())
    }

    fn works(&self, name: &str, probe: &[&str]) -> bool {
        self.find(name).is_ok_and(|program| {
            let mut command = Command::new(program);
            command.args(probe).env("PATH", self.search_path()).stdin(Stdio::null());
            command.output().is_ok_and(|output| output.status.success())
        })
    }

    fn find(&self, name: &str) -> which::Result<PathBuf> {
        which::which_in(name, Some(self.search_path()), ".")
    }

    pub(crate) fn search_path(&self) -> OsString {
        std::env::join_paths(&self.path).unwrap_or_default()
    }
}
