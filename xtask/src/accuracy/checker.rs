//! Runs a language's batch checker over every unit of a project.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::projects::{C_FLAGS, Files, Unit, output, unit_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Checker {
    Pyright,
    Ty,
    Tsc,
    /// The project's own `tsc`, which is TypeScript 7.
    ProjectTsc,
    Cargo,
    Go,
    Gcc,
    Javac,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Error {
    pub path: String,
    pub line: u64,
    pub message: String,
    /// In C, the file that was being compiled, which may have included `path`.
    pub unit: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub errors: Vec<Error>,
    /// The files that the checker gave up before finishing, because of errors elsewhere.
    pub unreached: Vec<String>,
}

impl Checker {
    fn command(self, root: &Path) -> Command {
        let mut command = Command::new(match self {
            Self::Pyright => "pyright".into(),
            Self::Ty => "ty".into(),
            Self::Tsc => "tsc".into(),
            Self::ProjectTsc => root.join("node_modules/.bin/tsc"),
            Self::Cargo => "cargo".into(),
            Self::Go => "go".into(),
            Self::Gcc => "gcc".into(),
            Self::Javac => "javac".into(),
        });
        command.current_dir(root).env("LC_ALL", "C").env_remove("CARGO_TARGET_DIR");
        command
    }

    pub(super) fn version(self, root: &Path) -> Result<String> {
        output(self.command(root).arg(if self == Self::Go { "version" } else { "--version" }))
    }

    pub(super) fn check(self, root: &Path, units: &[Unit], files: &Files) -> Result<Findings> {
        const COLONS: &str = r"(?m)^(?<path>[^:\n]+):(?<line>\d+):(?:\d+:)? ";
        let run = |args: &[&str], pattern: &str| self.errors(root, "", args, pattern);
        // A unit's run repeats the errors of the units that it imports, so those are dropped.
        let run_in_each_unit = |args: &[&str], pattern: &str| -> Result<Vec<Error>> {
            let mut errors = Vec::new();
            for Unit { folder, .. } in units {
                let is_own = |error: &Error| {
                    !error.path.contains("../")
                        && unit_of(units, &error.path).is_some_and(|it| it.folder == *folder)
                };
                errors.extend(self.errors(root, folder, args, pattern)?.into_iter().filter(is_own));
            }
            Ok(errors)
        };
        let mut unreached = Vec::new();
        let errors = match self {
            // For Python, one run in the root covers every unit.
            Self::Pyright => run(
                if root.join(".venv").exists() {
                    &["--pythonpath", ".venv/bin/python"]
                } else {
                    &[]
                },
                r"(?m)^  (?<path>.+):(?<line>\d+):\d+ - error: (?<message>.*(?:\n +\u{a0}.*)*)",
            )?,
            Self::Ty => {
                let args = ["check", "--output-format=concise"];
                run(&args, &format!("{COLONS}(?<message>error.*)"))?
            }
            Self::Tsc | Self::ProjectTsc => {
                let pattern = r"(?m)^(?<path>\S+)\((?<line>\d+),\d+\): error (?<message>.*)";
                let errors = run_in_each_unit(&["--pretty", "false"], pattern)?;
                // After a syntax error, it checks no types.
                let syntax = Regex::new(r"^TS1[01]\d\d:")?;
                if errors.iter().any(|error| syntax.is_match(&error.message)) {
                    unreached.extend(files.keys().cloned());
                }
                errors
            }
            Self::Cargo => {
                let args = ["check", "--all-targets", "--keep-going", "--message-format=short"];
                let errors = run(&args, &format!("{COLONS}(?<message>error.*)"))?;
                // It stops at a missing module or import, and builds no test of a broken library.
                let fatal = Regex::new(r"^error(:|\[E0(432|583|603)\])")?;
                let stopped = errors.iter().any(|error| fatal.is_match(&error.message));
                let in_library = errors.iter().any(|error| error.path.starts_with("src/"));
                let skipped = |path: &&String| stopped || (in_library && !path.starts_with("src/"));
                unreached.extend(files.keys().filter(skipped).cloned());
                errors
            }
            Self::Go => {
                let args = ["build", "-gcflags=-e", "./..."];
                let errors = run_in_each_unit(&args, &format!("{COLONS}(?<message>.*)"))?;
                if !errors.is_empty() {
                    unreached = self.importers_of_broken_packages(root, units, files, &errors)?;
                }
                errors
            }
            Self::Javac => {
                // It would otherwise check no method's body after an error in a declaration.
                let flags = ["-d", "target", "-Xmaxerrs", "10000", "-XDshould-stop.ifError=FLOW"];
                let sources = files.keys().map(String::as_str).filter(|it| it.ends_with(".java"));
                let args = Vec::from_iter(flags.into_iter().chain(sources));
                run(&args, &format!("{COLONS}error: (?<message>.*)"))?
            }
            Self::Gcc => {
                let mut errors = Vec::new();
                // Headers are compiled alone too, as clangd does, and an error in a macro is put
                // where the macro is used, as clang does.
                let flags = ["-fsyntax-only", "-ftrack-macro-expansion=0", "-xc"];
                let pattern = format!("{COLONS}(?:fatal )?error: (?<message>.*)");
                for unit in files.keys().filter(|it| it.ends_with(".c") || it.ends_with(".h")) {
                    let found = run(&[&C_FLAGS[..], &flags, &[unit]].concat(), &pattern)?;
                    // That is no fault in a header.
                    let found = found.into_iter().filter(|it| !it.message.contains("empty transl"));
                    errors.extend(found.map(|it| Error { unit: Some(unit.clone()), ..it }));
                }
                errors
            }
        };
        Ok(Findings { errors, unreached })
    }

    /// Runs in one `folder` of the project. The errors' paths are from `root`.
    fn errors(self, root: &Path, folder: &str, args: &[&str], pattern: &str) -> Result<Vec<Error>> {
        let done = self.command(root).current_dir(root.join(folder)).args(args).output()?;
        let printed = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        let mut errors = Vec::new();
        for found in Regex::new(pattern)?.captures_iter(&printed) {
            let path = root.join(folder).join(found["path"].trim_start_matches("./"));
            errors.push(Error {
                path: path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/"),
                line: found["line"].parse()?,
                message: found["message"].to_owned(),
                unit: None,
            });
        }
        ensure!(done.status.success() || !errors.is_empty(), "{self:?} failed: {printed}");
        Ok(errors)
    }

    /// `go build` skips these, and checks no types at all if it cannot load a package.
    fn importers_of_broken_packages(
        self,
        root: &Path,
        units: &[Unit],
        files: &Files,
        errors: &[Error],
    ) -> Result<Vec<String>> {
        let fields = "-json=Dir,ImportPath,Deps,Incomplete";
        let mut listed = String::new();
        for unit in units {
            let mut list = self.command(root);
            list.args(["list", "-e", fields, "./..."]).current_dir(root.join(&unit.folder));
            listed += &output(&mut list)?;
        }
        let packages = serde_json::Deserializer::from_str(&listed).into_iter::<Value>();
        let packages = packages.collect::<Result<Vec<_>, _>>().context("reading `go list`")?;
        let holds = |package: &Value, path: &str| {
            root.join(path).parent() == package["Dir"].as_str().map(Path::new)
        };
        let broken = packages.iter().filter(|it| errors.iter().any(|error| holds(it, &error.path)));
        let broken: Vec<_> = broken.map(|package| &package["ImportPath"]).collect();
        let unloaded = packages.iter().any(|package| package["Incomplete"] == true);
        let is_skipped = |package: &&Value| {
            unloaded
                || package["Deps"].as_array().into_iter().flatten().any(|it| broken.contains(&it))
        };
        let skipped: Vec<_> = packages.iter().filter(is_skipped).collect();
        let paths = files.keys().filter(|path| skipped.iter().any(|package| holds(package, path)));
        Ok(paths.cloned().collect())
    }
}
