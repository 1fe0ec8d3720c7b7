//! Real projects from the package registries, fetched once into `target/projects`.

mod go_modules;
mod pnpm_workspace;
mod registries;
mod suite;
mod tested;
mod tree;
mod uv_workspace;

use std::fs;
#[cfg(unix)]
pub(crate) use std::os::unix::fs::symlink as link_folder;
#[cfg(windows)]
pub(crate) use std::os::windows::fs::symlink_dir as link_folder;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use registries::{fetch_crate, fetch_npm, fetch_sdist, fetch_wheel};
pub(crate) use registries::{install_npm, install_pip};
pub(crate) use suite::{
    PYTEST_ARGS, STOPPED, Suite, VITEST_ARGS, read_checkout, run_bounded, run_in,
};
pub(crate) use tested::{Language, Tested};
use tree::read_tree;
pub(crate) use tree::{Files, change_tree, commit, differing, git, write_tree};

const CLICK: &str = "8.2.1";
const DJANGO: &str = "5.2.6";
const JPYPE: &str = "1.5.2";
const RICH: &str = "14.1.0";
const REGEX_SYNTAX: &str = "0.8.8";
const RXJS: &str = "7.8.2";
const SEMVER: &str = "1.0.28";
const LUA_SRC: &str = "547.0.0";
const LUA: &str = "5.4.7";
const PPROF: &str = "github.com/google/pprof";
const DEMANGLE: &str = "github.com/ianlancetaylor/demangle";

pub(crate) const TYPESCRIPT_7: &str = "typescript@7.1.2";

/// With these, gcc and clang agree on what is an error: whatever the standard forbids.
pub(crate) const C_FLAGS: [&str; 3] = ["-std=c99", "-pedantic-errors", "-DLUA_USE_JUMPTABLE=0"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Project {
    Click,
    Rich,
    RegexSyntax,
    Rxjs,
    Semver,
    Lua,
    /// The Java half of a Python package, which needs nothing from Maven's registry.
    Jpype,
    /// The copy that comes with the Go toolchain, whose version therefore pins it.
    Pprof,
    /// Large, and with no type annotations.
    Django,
    /// A pnpm workspace of ten packages.
    TanstackQuery,
    /// A uv workspace of Flask and the six packages that it needs.
    Pallets,
    /// Nine Go modules, tied by `replace`.
    Opentelemetry,
}

/// One package or module of a monorepo.
pub(crate) struct Unit {
    /// From the project's root: empty, or with a slash at its end.
    pub(crate) folder: String,
    /// What other units import it as.
    pub(crate) name: String,
}

/// The innermost unit that holds a file.
pub(crate) fn unit_of<'a>(units: &'a [Unit], path: &str) -> Option<&'a Unit> {
    units.iter().filter(|unit| path.starts_with(&unit.folder)).max_by_key(|unit| unit.folder.len())
}

impl Project {
    /// Its name and version.
    pub(crate) fn label(self) -> Result<String> {
        Ok(match self {
            Self::Click => format!("click {CLICK}"),
            Self::Rich => format!("rich {RICH}"),
            Self::RegexSyntax => format!("regex-syntax {REGEX_SYNTAX}"),
            Self::Rxjs => format!("rxjs {RXJS}"),
            Self::Semver => format!("semver {SEMVER}"),
            Self::Lua => format!("Lua {LUA}"),
            Self::Jpype => format!("JPype {JPYPE}"),
            Self::Pprof => format!("pprof of {}", go_env("GOVERSION")?),
            Self::Django => format!("Django {DJANGO}"),
            Self::TanstackQuery => format!("TanStack Query {}", pnpm_workspace::VERSION),
            Self::Pallets => format!("Flask {} with its libraries", uv_workspace::FLASK),
            Self::Opentelemetry => format!("OpenTelemetry Go {}", go_modules::VERSION),
        })
    }

    /// Its packages or modules. Only a monorepo has more than one.
    pub(crate) fn units(self) -> Vec<Unit> {
        match self {
            Self::TanstackQuery => pnpm_workspace::units(),
            Self::Pallets => uv_workspace::units(),
            Self::Opentelemetry => go_modules::units(),
            _ => vec![Unit { folder: String::new(), name: String::new() }],
        }
    }

    /// Makes what its package manager would in `root`, so that the units find each other.
    pub(crate) fn install(self, root: &Path) -> Result<()> {
        match self {
            Self::TanstackQuery => pnpm_workspace::install(root),
            Self::Pallets => uv_workspace::install(root),
            _ => Ok(()),
        }
    }

    /// Its sources, with the settings that a language server needs to find in `root`.
    pub(crate) fn files(self, root: &Path) -> Result<Files> {
        let mut files = read_tree(&fetched(&self.label()?, |download| self.fetch(download))?)?;
        let (name, settings) = match self {
            Self::Click => {
                let settings = "[project]\nname = \"click\"\nrequires-python = \">=3.10\"\n";
                ("pyproject.toml", format!("{settings}version = \"{CLICK}\"\n"))
            }
            Self::Rich => ("pyproject.toml", pyproject("rich", RICH)),
            Self::Django => {
                files.retain(|path, _| path.ends_with(".py") && !path.contains("/locale/"));
                ("pyproject.toml", pyproject("django", DJANGO))
            }
            Self::TanstackQuery => pnpm_workspace::configure(&mut files)?,
            Self::Pallets => uv_workspace::configure(&mut files),
            Self::Opentelemetry => go_modules::configure(&mut files),
            Self::RegexSyntax => {
                files.retain(|path, _| path.starts_with("src/") || path == "Cargo.toml");
                // Its one dependency is optional, but resolving it would need the network.
                let mut manifest: toml::Table = files["Cargo.toml"].parse()?;
                manifest.retain(|key, _| matches!(key, "package" | "lib" | "features" | "lints"));
                manifest["features"]["arbitrary"] = toml::Value::Array(Vec::new());
                ("Cargo.toml", format!("[workspace]\n{manifest}"))
            }
            Self::Rxjs => {
                files.retain(|path, _| path.ends_with(".ts"));
                let options = json!({
                    "strict": true, "noEmit": true, "target": "esnext", "module": "esnext",
                    "moduleResolution": "bundler", "lib": ["esnext", "dom"], "types": [],
                });
                files.insert("package.json".into(), json!({"private": true}).to_string());
                ("tsconfig.json", json!({"compilerOptions": options}).to_string())
            }
            Self::Semver => {
                files.retain(|path, _| path.starts_with("src/") || path.starts_with("tests/"));
                // Its own manifest would need the network, for the benchmarks' dependencies.
                let settings = "[workspace]\n[features]\ndefault = [\"std\"]\nstd = []\n\
                    [package]\nname = \"semver\"\nedition = \"2021\"\n";
                files.remove("src/serde.rs");
                ("Cargo.toml", format!("{settings}version = \"{SEMVER}\"\n"))
            }
            Self::Lua => {
                let commands = files.keys().filter(|path| path.ends_with(".c")).map(|file| {
                    let arguments = [&["cc", "-c", file], &C_FLAGS[..]].concat();
                    json!({"directory": root, "file": file, "arguments": arguments})
                });
                ("compile_commands.json", Value::from_iter(commands).to_string())
            }
            Self::Jpype => {
                files.retain(|path, _| path.ends_with(".java"));
                let project = "<projectDescription><name>jpype</name><buildSpec><buildCommand>\
                    <name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec><natures>\
                    <nature>org.eclipse.jdt.core.javanature</nature></natures></projectDescription>";
                files.insert(".project".into(), project.into());
                let paths = r#"<classpath><classpathentry kind="src" path="src"/>
                    <classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/>
                    <classpathentry kind="output" path="target"/></classpath>"#;
                (".classpath", paths.into())
            }
            Self::Pprof => {
                files.insert("demangle/go.mod".into(), format!("module {DEMANGLE}\n"));
                let needs = format!("require {DEMANGLE} v0.0.0\nreplace {DEMANGLE} => ./demangle");
                ("go.mod", format!("module {PPROF}\ngo 1.24\n{needs}\n"))
            }
        };
        files.insert(name.into(), settings);
        files.insert(".gitignore".into(), "/target\n/node_modules\n/.cache\n/.venv\n".into());
        Ok(files)
    }

    fn fetch(self, download: &Path) -> Result<Parts> {
        Ok(match self {
            Self::Click => vec![(fetch_wheel("click", CLICK, download)?, "click")],
            Self::Rich => vec![(fetch_wheel("rich", RICH, download)?, "rich")],
            Self::Django => vec![(fetch_wheel("django", DJANGO, download)?, "django")],
            Self::RegexSyntax => vec![(fetch_crate("regex-syntax", REGEX_SYNTAX, download)?, "")],
            Self::Rxjs => vec![(fetch_npm("rxjs", RXJS, download)?.join("src"), "src")],
            Self::TanstackQuery => vec![(pnpm_workspace::fetch(download)?, "")],
            Self::Pallets => vec![(uv_workspace::fetch(download)?, "")],
            Self::Opentelemetry => vec![(go_modules::fetch(download)?, "")],
            Self::Semver => vec![(fetch_crate("semver", SEMVER, download)?, "")],
            Self::Lua => {
                vec![(fetch_crate("lua-src", LUA_SRC, download)?.join(format!("lua-{LUA}")), "")]
            }
            Self::Jpype => {
                vec![(fetch_sdist("jpype1", JPYPE, download)?.join("native/java"), "src")]
            }
            Self::Pprof => {
                let vendor = Path::new(&go_env("GOROOT")?).join("src/cmd/vendor");
                vec![(vendor.join(PPROF), ""), (vendor.join(DEMANGLE), "demangle")]
            }
        })
    }
}

/// The Python files of Django's own tests, which its wheel lacks.
pub(crate) fn django_tests() -> Result<Files> {
    let fetch =
        |scratch: &Path| Ok(vec![(fetch_sdist("django", DJANGO, scratch)?.join("tests"), "tests")]);
    let mut files = read_tree(&fetched(&format!("tests of Django {DJANGO}"), fetch)?)?;
    files.retain(|path, _| path.ends_with(".py"));
    Ok(files)
}

/// Downloaded folders, each with its place in the project.
type Parts = Vec<(PathBuf, &'static str)>;

/// The folder that keeps a project. The first time, `fetch` gets a scratch folder to download into.
fn fetched(label: &str, fetch: impl FnOnce(&Path) -> Result<Parts>) -> Result<PathBuf> {
    let kept = cache_folder("projects")?.join(label.replace(' ', "-"));
    if kept.exists() {
        return Ok(kept);
    }
    let scratch = tempfile::tempdir_in(cache_folder("projects")?)?;
    let staged = scratch.path().join("staged");
    for (source, folder) in fetch(scratch.path())? {
        write_tree(&staged.join(folder), &read_tree(&source)?)?;
    }
    fs::rename(staged, &kept)?;
    Ok(kept)
}

fn pyproject(name: &str, version: &str) -> String {
    format!("[project]\nname = \"{name}\"\nversion = \"{version}\"\n")
}

fn go_env(name: &str) -> Result<String> {
    Ok(output(Command::new("go").args(["env", name]))?.trim().to_owned())
}

/// A folder under `target` that outlives the run.
pub(crate) fn cache_folder(name: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// What a command that must succeed prints.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let done = command.output().with_context(|| format!("cannot run {command:?}: install it"))?;
    ensure!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}
