//! Real projects from the package registries, fetched once into `target/projects`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const CLICK: &str = "8.2.1";
const RICH: &str = "14.1.0";
const REGEX_SYNTAX: &str = "0.8.8";
const RXJS: &str = "7.8.2";
const SEMVER: &str = "1.0.28";
const LUA_SRC: &str = "547.0.0";
const LUA: &str = "5.4.7";
const PPROF: &str = "github.com/google/pprof";
const DEMANGLE: &str = "github.com/ianlancetaylor/demangle";

/// With these, gcc and clang agree on what is an error: whatever the standard forbids.
pub(crate) const C_FLAGS: [&str; 3] = ["-std=c99", "-pedantic-errors", "-DLUA_USE_JUMPTABLE=0"];

/// Text files by their path in a project, with forward slashes.
pub(crate) type Files = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Project {
    Click,
    Rich,
    RegexSyntax,
    Rxjs,
    Semver,
    Lua,
    /// The copy that comes with the Go toolchain, whose version therefore pins it.
    Pprof,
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
            Self::Pprof => format!("pprof of {}", go_env("GOVERSION")?),
        })
    }

    /// Its sources, with the settings that a language server needs to find in `root`.
    pub(crate) fn files(self, root: &Path) -> Result<Files> {
        let mut files = read_tree(&self.fetch()?)?;
        let (name, settings) = match self {
            Self::Click => {
                let settings = "[project]\nname = \"click\"\nrequires-python = \">=3.10\"\n";
                ("pyproject.toml", format!("{settings}version = \"{CLICK}\"\n"))
            }
            Self::Rich => {
                ("pyproject.toml", format!("[project]\nname = \"rich\"\nversion = \"{RICH}\"\n"))
            }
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
            Self::Pprof => {
                files.insert("demangle/go.mod".into(), format!("module {DEMANGLE}\n"));
                let needs = format!("require {DEMANGLE} v0.0.0\nreplace {DEMANGLE} => ./demangle");
                ("go.mod", format!("module {PPROF}\ngo 1.24\n{needs}\n"))
            }
        };
        files.insert(name.into(), settings);
        files.insert(".gitignore".into(), "/target\n/node_modules\n/.cache\n".into());
        Ok(files)
    }

    fn fetch(self) -> Result<PathBuf> {
        let kept = cache_folder("projects")?.join(self.label()?.replace(' ', "-"));
        if kept.exists() {
            return Ok(kept);
        }
        let scratch = tempfile::tempdir_in(cache_folder("projects")?)?;
        let (download, staged) = (scratch.path(), scratch.path().join("staged"));
        let run = |program: &str, args: &[&str]| {
            output(Command::new(program).args(args).current_dir(download))
        };
        let parts = match self {
            Self::Click | Self::Rich => {
                let package = self.label()?.replace(' ', "==");
                run("python3", &["-m", "pip", "install", "--no-deps", "--target=.", &package])?;
                let name = if self == Self::Click { "click" } else { "rich" };
                vec![(download.join(name), name)]
            }
            Self::RegexSyntax => vec![(fetch_crate("regex-syntax", REGEX_SYNTAX, download)?, "")],
            Self::Rxjs => {
                run("npm", &["pack", &format!("rxjs@{RXJS}")])?;
                run("tar", &["-xzf", &format!("rxjs-{RXJS}.tgz")])?;
                vec![(download.join("package/src"), "src")]
            }
            Self::Semver => vec![(fetch_crate("semver", SEMVER, download)?, "")],
            Self::Lua => {
                vec![(fetch_crate("lua-src", LUA_SRC, download)?.join(format!("lua-{LUA}")), "")]
            }
            Self::Pprof => {
                let vendor = Path::new(&go_env("GOROOT")?).join("src/cmd/vendor");
                vec![(vendor.join(PPROF), ""), (vendor.join(DEMANGLE), "demangle")]
            }
        };
        for (source, folder) in parts {
            write_tree(&staged.join(folder), &read_tree(&source)?)?;
        }
        fs::rename(staged, &kept)?;
        Ok(kept)
    }
}

fn fetch_crate(name: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    let manifest = format!(
        "[workspace]\n[package]\nname = \"fetch\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{name} = \"={version}\"\n"
    );
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    output(Command::new("cargo").args(["vendor", "vendor"]).current_dir(scratch))?;
    Ok(scratch.join("vendor").join(name))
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

/// The text files under `root`.
fn read_tree(root: &Path) -> Result<Files> {
    let (mut files, mut folders) = (Files::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).with_context(|| root.display().to_string())? {
            let entry = entry?;
            let path = format!("{folder}{}", entry.file_name().display());
            if entry.path().is_dir() {
                folders.push(path + "/");
            } else if let Ok(text) = String::from_utf8(fs::read(entry.path())?) {
                files.insert(path, text);
            }
        }
    }
    Ok(files)
}

pub(crate) fn write_tree(root: &Path, files: &Files) -> Result<()> {
    change_tree(root, &Files::new(), files)
}

/// Takes `root` from one state to another, touching only the files that differ.
pub(crate) fn change_tree(root: &Path, old: &Files, new: &Files) -> Result<()> {
    for path in differing(old, new) {
        let file = root.join(path);
        fs::create_dir_all(file.parent().unwrap_or(root))?;
        match new.get(path) {
            Some(text) => fs::write(file, text)?,
            None => fs::remove_file(file)?,
        }
    }
    Ok(())
}

/// The paths that are changed, created or deleted.
pub(crate) fn differing<'a>(old: &'a Files, new: &'a Files) -> Vec<&'a String> {
    let created = new.keys().filter(|path| !old.contains_key(*path));
    old.keys().filter(|path| old.get(*path) != new.get(*path)).chain(created).collect()
}
