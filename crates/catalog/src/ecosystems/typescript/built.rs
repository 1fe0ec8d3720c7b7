//! The TypeScript packages that others import through their built declarations.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::packages::NEEDS;
use super::tsconfig::{has_files, read, references};
use crate::Language;
use crate::disk::resolved;
use crate::extends::setting;

const DECLARATIONS: [&str; 3] = [".d.ts", ".d.mts", ".d.cts"];

/// A package or project whose users read what was built from it, and not its sources.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BuiltPackage {
    /// Its folder.
    pub root: PathBuf,
    /// The config that builds it.
    pub config: PathBuf,
    /// Where its declarations go. `None` where it is not known how they are made.
    pub output: Option<PathBuf>,
    /// The declaration files that its `package.json` offers.
    pub entries: Vec<PathBuf>,
    /// The configs of the others that it builds on. They come before it in the list.
    pub needs: Vec<PathBuf>,
    /// Where its own config does not write the declarations, the folder of the sources.
    sources: Option<PathBuf>,
}

impl BuiltPackage {
    /// Whether its output is built from this file.
    pub fn is_built_from(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && Language::importing(path) == Some(Language::TypeScript)
    }

    /// Where the output's place is not known, the files whose times say when it was last built.
    pub fn records(&self) -> impl Iterator<Item = PathBuf> {
        self.entries.iter().cloned().chain([self.config.with_extension("tsbuildinfo")])
    }

    /// Completes the output in a copy. A bundler also writes `index.d.mts` and `index.d.cts`, where
    /// the compiler writes `index.d.ts`.
    pub fn add_variants(&self, inside: impl Fn(&Path) -> PathBuf) {
        let is_output = |entry: &&PathBuf| self.output.iter().any(|it| entry.starts_with(it));
        for entry in self.entries.iter().filter(is_output).map(|it| inside(it)) {
            if !entry.exists() {
                let _ = std::fs::copy(entry.with_extension("ts"), entry);
            }
        }
    }

    /// With these, run in its folder, `tsc` writes the declarations and nothing else.
    pub(crate) fn arguments(&self) -> Vec<String> {
        // The compiler runs in a copy, so no path may lead into the checkout.
        let relative = |path: &PathBuf| {
            let mut above = self.root.ancestors().enumerate();
            let (steps, rest) = above
                .find_map(|(steps, it)| Some((steps, path.strip_prefix(it).ok()?)))
                .unwrap_or((0, Path::new("")));
            format!("./{}{}", "../".repeat(steps), rest.display())
        };
        let output = self.output.as_ref().map(relative).unwrap_or_default();
        let fixed = "--noEmit false --noEmitOnError false --declaration --emitDeclarationOnly --incremental";
        let mut args: Vec<_> = fixed.split(' ').map(str::to_owned).collect();
        args.extend(["--project".to_owned(), relative(&self.config)]);
        args.extend(["--tsBuildInfoFile".to_owned(), format!("{output}/aside.tsbuildinfo")]);
        args.extend(["--declarationDir".to_owned(), output]);
        args.extend(self.sources.iter().flat_map(|it| ["--rootDir".to_owned(), relative(it)]));
        args
    }
}

/// Those of a checkout, each after all that it builds on. `is_source` says whether a file is the
/// project's own, as a declaration written by hand is.
pub fn built_packages(
    files_named: impl Fn(&str) -> Vec<PathBuf>,
    is_source: impl Fn(&Path) -> bool,
) -> Vec<BuiltPackage> {
    let configs = files_named("tsconfig.json");
    let roots: Vec<_> = configs.iter().filter_map(|config| config.parent()).collect();
    let manifests: BTreeMap<_, _> =
        roots.iter().map(|it| (*it, read(&it.join("package.json")).unwrap_or_default())).collect();
    let packages_needed_in = |root: &Path| {
        let names_it = |name: &str| {
            manifests
                .get(root)
                .is_some_and(|own| NEEDS.iter().any(|it| own[it].get(name).is_some()))
        };
        let needed = manifests.iter().filter(|it| it.1["name"].as_str().is_some_and(names_it));
        Vec::from_iter(needed.filter(|it| *it.0 != root).map(|it| config_of(it.0)))
    };
    let used: HashSet<_> = roots.iter().flat_map(|it| packages_needed_in(it)).collect();
    // A config that only lists projects reads nothing of them.
    let readers = projects_from(configs.to_vec());
    let referenced: BTreeSet<_> =
        readers.iter().flat_map(|it| projects_from(references(it))).collect();
    let packaged = roots.iter().filter(|_| roots.len() > 1).map(|it| config_of(it));
    let describe = |config: PathBuf| {
        let (root, mut entries) = (config.parent()?.to_owned(), Vec::new());
        let manifest = manifests.get(&*root).filter(|_| config == config_of(&root));
        for key in ["types", "typings", "exports", "main"] {
            manifest.iter().for_each(|it| add_entries(&it[key], &root, &mut entries));
        }
        let configured = configured_output(&config).filter(|it| !root.starts_with(it));
        let is_configured =
            |entry: &PathBuf| configured.as_ref().is_some_and(|it| entry.starts_with(it));
        entries.retain(|entry| is_configured(entry) || !is_source(entry));
        // A further config with no output, as for a bundler's settings, has no users.
        let is_referenced = referenced.contains(&config)
            && (configured.is_some() || config.ends_with("tsconfig.json"));
        let (output, sources) = match entries.iter().find_map(|it| bundled_from(&root, it)) {
            _ if is_referenced || entries.iter().any(is_configured) => (configured, None),
            Some(output) => (Some(output), Some(root.join("src"))),
            None => (None, None),
        };
        let is_imported =
            is_referenced || (!entries.is_empty() && (used.contains(&config) || output.is_some()));
        let needs = [projects_from(references(&config)), packages_needed_in(&root)].concat();
        is_imported.then_some(BuiltPackage { root, config, output, entries, needs, sources })
    };
    let all: BTreeSet<_> = packaged.chain(referenced.iter().cloned()).collect();
    let (mut waiting, mut ordered) =
        (Vec::from_iter(all.into_iter().filter_map(describe)), Vec::new());
    while !waiting.is_empty() {
        let is_ready =
            |it: &BuiltPackage| waiting.iter().all(|other| !it.needs.contains(&other.config));
        ordered.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
    }
    ordered
}

/// These configs, with those that only list projects replaced by what they list.
fn projects_from(mut waiting: Vec<PathBuf>) -> Vec<PathBuf> {
    let (mut seen, mut projects) = (HashSet::new(), Vec::new());
    while let Some(config) = waiting.pop() {
        match read(&config).filter(|_| seen.insert(config.clone())) {
            Some(settings) if has_files(&settings) => projects.push(config),
            Some(_) => waiting.extend(references(&config)),
            None => {}
        }
    }
    projects
}

/// The config that builds the package in a folder.
fn config_of(root: &Path) -> PathBuf {
    let own = ["tsconfig.build.json", "tsconfig.lib.json"].map(|it| root.join(it));
    own.into_iter().find(|it| it.is_file()).unwrap_or(root.join("tsconfig.json"))
}

fn configured_output(config: &Path) -> Option<PathBuf> {
    let (value, folder) = ["declarationDir", "outDir"]
        .iter()
        .find_map(|it| setting(config, &format!("/compilerOptions/{it}")))?;
    let own = config.parent()?.to_str()?;
    Some(resolved(&folder.join(value.as_str()?.replace("${configDir}", own))))
}

/// The declarations that a part of a `package.json` names, or that lie beside a script it names.
fn add_entries(value: &Value, root: &Path, entries: &mut Vec<PathBuf>) {
    match value {
        Value::Object(table) => table.values().for_each(|it| add_entries(it, root, entries)),
        Value::String(name) if DECLARATIONS.iter().any(|it| name.ends_with(it)) => {
            entries.push(resolved(&root.join(name)));
        }
        Value::String(name) if !root.join(name).with_extension("ts").is_file() => {
            let script = root.join(name);
            let declaration = match script.extension().and_then(|it| it.to_str()) {
                Some("js") => "d.ts",
                Some("mjs") => "d.mts",
                Some("cjs") => "d.cts",
                None if !name.contains('*') && !script.is_dir() => "d.ts",
                _ => return,
            };
            entries.push(resolved(&script.with_extension(declaration)));
        }
        Value::Array(all) => all.iter().for_each(|it| add_entries(it, root, entries)),
        _ => {}
    }
}

/// The folder that stands for `src` in the path of an entry, as `dist` does in `dist/index.d.ts`.
fn bundled_from(root: &Path, entry: &Path) -> Option<PathBuf> {
    let stem = entry.with_extension("").with_extension("");
    let mut folders =
        entry.ancestors().skip(1).take_while(|it| it.starts_with(root) && *it != root);
    let has_source = |folder: &&Path| {
        let source = root.join("src").join(stem.strip_prefix(folder).unwrap_or(&stem));
        ["ts", "tsx", "mts", "cts"].iter().any(|it| source.with_added_extension(it).is_file())
    };
    folders.find(has_source).map(PathBuf::from)
}
