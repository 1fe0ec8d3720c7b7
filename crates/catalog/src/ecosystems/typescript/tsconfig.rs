//! Which TypeScript projects a folder has, and how the compiler is run on them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::{Value, json};

use super::versions::is_native;
use crate::disk::{entries, has_extension, parse_settings, read_text, resolved, strings, up_to};
use crate::extends::{files_loaded_with, setting};
use crate::members::matches;
use crate::targets::Targets;
use crate::{Coverage, LocalCommand};

/// The codes of errors of syntax and in the options, while which TypeScript checks no types.
const STOPPING_CODES: &str = r"(?x)^(TS)?(
    10\d\d | 11[0-8]\d | 119[89] | 135\d | 13[89]\d | 14[34]\d | 147[2-7] | 148[7-9] | 1490
    | 2657 | 2809 | 8\d{3} | 1700[28] | 1701[45]
    | 2688 | 5\d{3} | 6046 | 605[349] | 6082 | 630[467] | 6310 | 6379 | 1800[23]
)$";

/// The codes for a name, module, export or member that is gone, and for a value that can no longer
/// be called in that way. Loose code has many other errors, which do no harm.
const LOSSES: &str =
    "^(1192|230[4-7]|2339|234[89]|2351|2459|2460|2488|2507|255[124]|2613|2614|2724|2732|18004)$";

const MAX_PROJECTS: usize = 64;

/// The root's `tsconfig.json`, and those that it refers to, one in each run.
pub(crate) struct Projects;

impl Targets for Projects {
    fn runs(&self, root: &Path, _: &[PathBuf]) -> (Vec<Vec<PathBuf>>, Coverage) {
        (with_references(root).into_iter().map(|config| vec![config]).collect(), Coverage::Project)
    }

    fn has_own_checker(&self, target: &Path, markers: &[&String]) -> bool {
        markers.iter().any(|name| *name == "tsconfig.json")
            && target.ends_with("tsconfig.json")
            && target.iter().count() > 1
    }

    fn complete(&self, command: &mut LocalCommand) {
        command.stopping_codes.get_or_insert(STOPPING_CODES.to_owned());
    }

    fn prepare(&self, cache: &Path, _: &Path, _: &[PathBuf]) -> io::Result<()> {
        drop_outdated(cache);
        Ok(())
    }

    fn is_threaded(&self, program: &Path) -> bool {
        is_native(program)
    }

    fn reads_built_output(&self) -> bool {
        true
    }
}

/// JavaScript whose project does not check its types. It is listed in a config made for the run.
pub(crate) struct LooseFiles;

impl Targets for LooseFiles {
    fn takes(&self, file: &Path) -> bool {
        !has_types_checked(file)
    }

    fn counted_codes(&self) -> Option<&'static str> {
        Some(LOSSES)
    }

    fn complete(&self, command: &mut LocalCommand) {
        Projects.complete(command);
    }

    fn prepare(&self, cache: &Path, root: &Path, files: &[PathBuf]) -> io::Result<()> {
        fs::create_dir_all(cache)?;
        fs::write(cache.join("tsconfig.json"), loose(root, files))
    }
}

/// What `tsc --incremental` keeps. Before version 5.6 it is all under `program`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BuildInfo {
    file_names: Vec<String>,
    program: Option<Box<BuildInfo>>,
}

/// Removes tsc's records of a build that has since lost a file. It would otherwise keep its old
/// verdict on those that import the file through an `export *`.
fn drop_outdated(cache: &Path) {
    for (record, _) in entries(cache).filter(|(_, name)| name.ends_with("tsbuildinfo")) {
        let info = fs::read(&record).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let BuildInfo { file_names, program } = info.unwrap_or_default();
        // Version 7 gives its own libraries by a bare name.
        let mut names = program.map_or(file_names, |it| it.file_names).into_iter();
        if names.any(|name| name.contains('/') && !cache.join(name).exists()) {
            let _ = fs::remove_file(record);
        }
    }
}

/// A project that checks the types of these JavaScript files, as leniently as TypeScript can.
fn loose(root: &Path, files: &[PathBuf]) -> String {
    let mut project = json!({
        "compilerOptions": {
            "allowJs": true, "checkJs": true, "noEmit": true, "strict": false, "skipLibCheck": true,
            "target": "esnext", "module": "preserve", "moduleResolution": "bundler", "jsx": "preserve",
            "types": [], "maxNodeModuleJsDepth": 0, "experimentalDecorators": true,
        },
        "files": Vec::from_iter(files.iter().filter(|file| file.is_file())),
        "include": [],
    });
    // Its `paths` say where imports lead.
    if root.join("jsconfig.json").is_file() {
        project["extends"] = json!(root.join("jsconfig.json"));
    }
    project.to_string()
}

/// Whether a server finds more than errors of syntax in a source.
pub(super) fn is_typed(file: &Path) -> bool {
    !has_extension(file, &["js", "jsx", "mjs", "cjs"]) || has_types_checked(file)
}

/// Whether a source is outside every config in the folders above it, going by their lists alone.
pub(super) fn is_unlisted(source: &Path, checkout: &Path) -> bool {
    let is_config = |name: &str| {
        name.ends_with(".json") && ["tsconfig", "jsconfig"].iter().any(|it| name.starts_with(it))
    };
    let lists_it = |config: &Path| {
        let has = |key: &str| {
            let (patterns, folder) = setting(config, &format!("/{key}"))?;
            let own = config.parent()?.to_str()?;
            Some(strings(&patterns).any(|pattern| {
                let pattern = folder.join(pattern.replace("${configDir}", own));
                let start =
                    pattern.ancestors().find(|it| !it.to_string_lossy().contains(['*', '?']));
                let (start, rest) = start
                    .and_then(|it| Some((it, pattern.strip_prefix(it).ok()?.to_str()?)))
                    .unwrap_or((&folder, "**"));
                source
                    .strip_prefix(resolved(start))
                    .is_ok_and(|it| rest.is_empty() || matches(&[rest], it))
            }))
        };
        let (files, include) = (has("files"), has("include"));
        files == Some(true) || (include.unwrap_or(files.is_none()) && has("exclude") != Some(true))
    };
    let mut above = up_to(source, checkout).skip(1).flat_map(entries);
    !above.any(|(path, name)| is_config(&name) && lists_it(&path))
}

/// Whether TypeScript finds more than errors of syntax in a JavaScript file. It does so where the
/// file or its project asks for that.
fn has_types_checked(file: &Path) -> bool {
    let text = read_text(file).unwrap_or_default();
    let comments = text.lines().filter_map(|line| line.trim_start().strip_prefix("//"));
    let mut words = comments.filter_map(|it| it.trim_start_matches('/').split_whitespace().next());
    if let Some(pragma) = words.find(|it| matches!(*it, "@ts-check" | "@ts-nocheck")) {
        return pragma == "@ts-check";
    }
    let names = ["tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc"];
    let mut places = file.ancestors().skip(1).flat_map(|folder| names.map(|it| folder.join(it)));
    let Some(config) = places.find(|it| it.is_file()) else { return false };
    let checks_js = |path: &Path| read(path)?["compilerOptions"]["checkJs"].as_bool();
    checks_js(&config).unwrap_or_else(|| {
        files_loaded_with(vec![config]).iter().any(|it| checks_js(it) == Some(true))
    })
}

/// A config that cannot be parsed is `null`.
pub(super) fn read(path: &Path) -> Option<Value> {
    Some(parse_settings(path, &read_text(path)?).unwrap_or_default())
}

/// The folder's `tsconfig.json` and those inside the folder that it refers to, relative to the
/// folder. One that only lists others is left out, as the compiler would pass it without reading
/// a file.
fn with_references(root: &Path) -> Vec<PathBuf> {
    let (mut all, mut projects) = (vec![root.join("tsconfig.json")], Vec::new());
    for next in 0..MAX_PROJECTS {
        let Some(path) = all.get(next).cloned() else { break };
        // A config that cannot be parsed is still run, so that the compiler says what is wrong.
        let (Some(config), Ok(name)) = (read(&path), path.strip_prefix(root)) else { continue };
        for other in references(&path) {
            all.extend((!all.contains(&other)).then_some(other));
        }
        projects.extend(has_files(&config).then(|| name.to_owned()));
    }
    projects
}

/// The configs that one refers to.
pub(super) fn references(config: &Path) -> Vec<PathBuf> {
    let settings = read(config).unwrap_or_default();
    let paths = settings["references"].as_array().into_iter().flatten();
    let paths = paths.filter_map(|it| Some(resolved(&config.with_file_name(it["path"].as_str()?))));
    paths.map(|it| if it.is_dir() { it.join("tsconfig.json") } else { it }).collect()
}

/// Whether a config has sources of its own, and does not only list others.
pub(super) fn has_files(settings: &Value) -> bool {
    let lists = ["files", "include"].map(|key| settings[key].as_array().map(Vec::is_empty));
    lists.contains(&Some(false)) || lists == [None, None]
}
