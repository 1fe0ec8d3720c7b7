//! The closure of imports, found in the plain way of each language.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use regex::Regex;

use crate::projects::{Files, Language, output};

/// For each file, those that it imports.
pub(super) struct Imports(BTreeMap<String, Vec<String>>);

impl Imports {
    /// `root` holds the `files`, of which `tests` are the test files.
    pub(super) fn new(
        language: Language,
        root: &Path,
        files: &Files,
        tests: &[String],
    ) -> Result<Self> {
        let suffix = format!(".{}", language.extension());
        let code = || files.keys().filter(|path| path.ends_with(&suffix));
        Ok(Self(match language {
            Language::Python => {
                let mut python = Command::new("python3");
                python.args(["-c", include_str!("imports.py")]).args(code()).current_dir(root);
                serde_json::from_str(&output(&mut python)?)?
            }
            Language::TypeScript | Language::JavaScript => relative_imports(files)?,
            // Each target of a crate links its whole library.
            Language::Rust => {
                tests.iter().map(|it| (it.clone(), code().cloned().collect())).collect()
            }
            Language::Go => {
                let root = dunce::canonicalize(root)?;
                let folder = |path: &str| root.join(path).with_file_name("");
                let of_test = |test: &String| {
                    let list = ["list", "-deps", "-test", "-f={{.Dir}}"];
                    let listed = output(Command::new("go").args(list).current_dir(folder(test)))?;
                    let is_listed = |path: &&String| {
                        !path.ends_with("_test.go")
                            && listed.lines().any(|it| Path::new(it) == folder(path))
                    };
                    Ok((test.clone(), code().filter(is_listed).cloned().collect()))
                };
                tests.iter().map(of_test).collect::<Result<_>>()?
            }
        }))
    }

    /// Whether `test` is the file at `path`, or imports it by any chain.
    pub(super) fn reaches(&self, test: &str, path: &str) -> bool {
        let (mut seen, mut next) = (BTreeSet::from([test]), vec![test]);
        while let Some(file) = next.pop() {
            let imported = self.0.get(file).into_iter().flatten().map(String::as_str);
            next.extend(imported.filter(|it| seen.insert(it)));
        }
        seen.contains(path)
    }
}

fn relative_imports(files: &Files) -> Result<BTreeMap<String, Vec<String>>> {
    let import = Regex::new(r#"(?:from|import|require|proxyquire)[ (]['"](\.[^'"]*)"#)?;
    let resolve = |from: &str, specifier: &str| {
        let mut parts = Vec::new();
        for part in from.split('/').chain([".."]).chain(specifier.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        let stems = [parts.join("/"), [&parts[..], &["index"]].concat().join("/")];
        let paths = stems.map(|stem| ["", ".ts", ".tsx", ".js"].map(|end| format!("{stem}{end}")));
        paths.into_iter().flatten().find(|path| files.contains_key(path))
    };
    let of_file = |(path, text): (&String, &String)| {
        (path.clone(), import.captures_iter(text).filter_map(|it| resolve(path, &it[1])).collect())
    };
    Ok(files.iter().map(of_file).collect())
}
