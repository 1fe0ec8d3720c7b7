//! Real projects that come with their own tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::registries::{fetch_crate, fetch_deb, fetch_npm, fetch_sdist, install_npm, install_pip};
use super::{CLICK, Files, Project, SEMVER, fetched, link_folder, output, read_tree, uv_workspace};

const BOLTONS: &str = "25.0.0";
const STARLETTE: &str = "0.41.0";
const QUERY_CORE: &str = "5.40.0";
const FIND_MY_WAY: &str = "9.3.0";
const REGEX_LITE: &str = "0.1.8";
/// Debian 12's, which needs no module proxy.
const GOLDMARK: &str = "1.5.4-1";

const PYTEST: [&str; 1] = ["pytest==8.4.2"];
/// What Starlette and its tests import.
const STARLETTE_NEEDS: [&str; 8] = [
    "anyio==4.6.2.post1",
    "httpx==0.27.2",
    "itsdangerous==2.2.0",
    "jinja2==3.1.6",
    PYTEST[0],
    "python-multipart==0.0.12",
    "pyyaml==6.0.2",
    "trio==0.27.0",
];
/// What the two projects from npm and their tests import, and the TypeScript for their server.
const NODE_MODULES: [&str; 15] = [
    "@testing-library/dom@10.4.0",
    "@testing-library/react@16.3.0",
    "@types/node@22.20.8",
    "@types/react@18.3.12",
    "@types/react-dom@18.3.1",
    "fast-deep-equal@3.1.3",
    "fast-querystring@1.1.2",
    "jsdom@26.1.0",
    "proxyquire@2.1.3",
    "react@18.3.1",
    "react-dom@18.3.1",
    "rfdc@1.4.1",
    "safe-regex2@5.0.0",
    "typescript@5.9.3",
    "vitest@1.6.1",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Tested {
    /// Python, with pytest
    Click,
    /// Python, in modules that stand alone
    Boltons,
    /// Python, with fixtures and objects that are called
    Starlette,
    /// TypeScript, with Vitest
    QueryCore,
    /// CommonJS, with `node --test`
    FindMyWay,
    /// Rust, with unit tests and doctests
    RegexLite,
    /// Rust, with tests in a folder of their own
    Semver,
    /// Go, in ten packages
    Goldmark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    TypeScript,
    JavaScript,
    Rust,
    Go,
}

impl Language {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Python => "py",
            Self::TypeScript => "ts",
            Self::JavaScript => "js",
            Self::Rust => "rs",
            Self::Go => "go",
        }
    }

    /// Its servers, and the programs that build and test it.
    fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["node", "pyright", "ty"],
            Self::TypeScript | Self::JavaScript => &["node", "typescript_language_server"],
            Self::Rust => &["rust_analyzer"],
            Self::Go => &["gopls", "go"],
        }
    }
}

impl Tested {
    /// The tools that these projects need, each once.
    pub(crate) fn tools(projects: &[Self]) -> Vec<&'static str> {
        let mut needed = Vec::new();
        for tool in projects.iter().flat_map(|project| project.language().tools()) {
            if !needed.contains(tool) {
                needed.push(*tool);
            }
        }
        needed
    }

    /// Its name and version.
    pub(crate) fn label(self) -> String {
        match self {
            Self::Click => format!("click {CLICK}"),
            Self::Boltons => format!("boltons {BOLTONS}"),
            Self::Starlette => format!("Starlette {STARLETTE}"),
            Self::Semver => format!("semver {SEMVER}"),
            Self::QueryCore => format!("query-core {QUERY_CORE}"),
            Self::FindMyWay => format!("find-my-way {FIND_MY_WAY}"),
            Self::RegexLite => format!("regex-lite {REGEX_LITE}"),
            Self::Goldmark => format!("goldmark {GOLDMARK}"),
        }
    }

    pub(crate) fn language(self) -> Language {
        match self {
            Self::Click | Self::Boltons | Self::Starlette => Language::Python,
            Self::QueryCore => Language::TypeScript,
            Self::FindMyWay => Language::JavaScript,
            Self::RegexLite | Self::Semver => Language::Rust,
            Self::Goldmark => Language::Go,
        }
    }

    /// Whether a file is code under test: no test itself, and no file for one system or build tag.
    pub(crate) fn is_source(self, path: &str) -> bool {
        let (folders, left_out): (&[&str], &[&str]) = match self {
            Self::Click => (&["src/"], &["_winconsole"]),
            Self::Boltons => (&["boltons/"], &[]),
            Self::Starlette => (&["starlette/"], &[]),
            Self::QueryCore => (&["src/"], &["__tests__/"]),
            Self::FindMyWay => (&["index.", "lib/"], &[]),
            Self::RegexLite | Self::Semver => (&["src/"], &[]),
            Self::Goldmark => (&[""], &["_test.go", "_tools/", "testutil/", "safe.go"]),
        };
        path.rsplit('.').next() == Some(self.language().extension())
            && folders.iter().any(|it| path.starts_with(it))
            && !left_out.iter().any(|it| path.contains(it))
    }

    /// Its sources, tests and settings.
    pub(crate) fn files(self) -> Result<Files> {
        let name = format!("{}-with-tests", self.label());
        let mut files =
            read_tree(&fetched(&name, |scratch| Ok(vec![(self.fetch(scratch)?, "")]))?)?;
        let mut keep = |starts: &[&str]| {
            files.retain(|path, _| starts.iter().any(|it| path.starts_with(it)));
        };
        match self {
            Self::Click => keep(&["src/", "tests/", "pyproject.toml"]),
            Self::Boltons => keep(&["boltons/", "tests/", "pyproject.toml"]),
            // A test serves the README.
            Self::Starlette => keep(&["starlette/", "tests/", "pyproject.toml", "README.md"]),
            Self::Semver => files = Project::Semver.files(Path::new(""))?,
            Self::FindMyWay => keep(&["index.", "lib/", "test/", "package.json"]),
            Self::QueryCore => {
                keep(&["src/"]);
                // Its own settings extend those of its monorepo, which are not published.
                let options = json!({
                    "strict": true, "noEmit": true, "target": "es2020", "module": "esnext",
                    "moduleResolution": "bundler", "lib": ["es2022", "dom"], "types": ["node"],
                    "skipLibCheck": true, "isolatedModules": true, "noUnusedLocals": true,
                    "jsx": "react-jsx",
                });
                let settings = json!({"compilerOptions": options, "include": ["src"]});
                files.insert("tsconfig.json".into(), settings.to_string());
                files.insert("package.json".into(), json!({"type": "module"}).to_string());
            }
            Self::RegexLite => {
                // Its other tests read data that is not published.
                keep(&["src/"]);
                // The edition of 2024 builds all doctests at once, and forbids one of its patterns.
                let pikevm = files.get_mut("src/pikevm.rs").context("regex-lite has changed")?;
                *pikevm = pikevm.replace("ref mut next } = cache;", "ref mut next } = *cache;");
                let manifest = format!(
                    "[workspace]\n[features]\ndefault = [\"std\", \"string\"]\nstd = []\nstring = []\n\
                     [package]\nname = \"regex-lite\"\nedition = \"2024\"\nversion = \"{REGEX_LITE}\"\n"
                );
                files.insert("Cargo.toml".into(), manifest);
            }
            // Today's Go does not build this fuzz target.
            Self::Goldmark => files.retain(|path, _| !path.starts_with("fuzz/")),
        }
        files.insert(".gitignore".into(), "/target\n/node_modules\n/.venv\n/Cargo.lock\n".into());
        Ok(files)
    }

    /// Makes what its package manager would in `root`, which holds its files.
    pub(crate) fn install(self, root: &Path) -> Result<()> {
        match self.language() {
            Language::Python => {
                let packages = uv_workspace::make_environment(root)?;
                let sources = if self == Self::Click { root.join("src") } else { root.into() };
                let needs: &[_] = if self == Self::Starlette { &STARLETTE_NEEDS } else { &PYTEST };
                let paths = [sources, install_pip(needs)?];
                let paths = String::from_iter(paths.map(|it| format!("{}\n", it.display())));
                Ok(fs::write(packages.join("project.pth"), paths)?)
            }
            Language::TypeScript | Language::JavaScript => {
                let modules = install_npm(&NODE_MODULES)?.join("node_modules");
                Ok(link_folder(modules, root.join("node_modules"))?)
            }
            Language::Rust => {
                let lock = ["generate-lockfile", "--offline"];
                output(Command::new("cargo").args(lock).current_dir(root)).map(drop)
            }
            Language::Go => Ok(()),
        }
    }

    fn fetch(self, scratch: &Path) -> Result<PathBuf> {
        match self {
            Self::Click => fetch_sdist("click", CLICK, scratch),
            Self::Boltons => fetch_sdist("boltons", BOLTONS, scratch),
            Self::Starlette => fetch_sdist("starlette", STARLETTE, scratch),
            Self::Semver => fetch_crate("semver", SEMVER, scratch),
            Self::QueryCore => fetch_npm("@tanstack/query-core", QUERY_CORE, scratch),
            Self::FindMyWay => fetch_npm("find-my-way", FIND_MY_WAY, scratch),
            Self::RegexLite => fetch_crate("regex-lite", REGEX_LITE, scratch),
            Self::Goldmark => {
                let package = fetch_deb("golang-github-yuin-goldmark-dev", GOLDMARK, scratch)?;
                Ok(package.join("usr/share/gocode/src/github.com/yuin/goldmark"))
            }
        }
    }
}
