//! Which files mypy is given.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Map, Value};

use crate::disk::read_text;
use crate::placeholders::Values;
use crate::targets::{Targets, present, short_lists};
use crate::{Coverage, Environment, LocalCommand};

const SOURCE_IN_LOG: &str = r"(?m)^LOG: +Found source: +BuildSource\(path=.(.+?)., module=";

/// None where mypy's config names its own, else the files that it does not exclude.
pub(in crate::ecosystems) struct Mypy;

impl Targets for Mypy {
    fn runs(&self, root: &Path, files: &[PathBuf]) -> (Vec<Vec<PathBuf>>, Coverage) {
        match groups(root, present(root, files).into_iter()) {
            Some(groups) => (groups.into_iter().flat_map(short_lists).collect(), Coverage::File),
            None => (vec![Vec::new()], Coverage::Project),
        }
    }

    fn placeholders(&self, root: &Path, targets: &[PathBuf], environment: &Environment) -> Values {
        vec![("source_folders", search_path(root, targets, environment))]
    }

    fn complete(&self, command: &mut LocalCommand) {
        command.counts_whole_seconds = true;
        // Only its log says which files it has chosen by itself.
        if command.coverage == Coverage::Project {
            command.args.push("--verbose".to_owned());
            command.inputs.get_or_insert(SOURCE_IN_LOG.to_owned());
        }
    }

    /// mypy keeps errors by module. For a file with the name and text of one that it checked earlier,
    /// it repeats that one's errors under that one's path.
    fn is_cache_stale(&self, root: &Path, given: &[PathBuf], with_errors: &[&Path]) -> bool {
        let given: HashSet<_> = given.iter().map(PathBuf::as_path).collect();
        let inside = with_errors.iter().filter_map(|file| file.strip_prefix(root).ok());
        let others: Vec<_> = inside.filter(|file| !given.contains(file)).collect();
        let modules: HashSet<_> = others.iter().map(|file| module_of(root, file)).collect();
        others.iter().any(|file| !root.join(file).exists())
            || (!others.is_empty() && given.iter().any(|it| modules.contains(&module_of(root, it))))
    }
}

/// The files in groups that mypy can take in one run, or `None` where its config names targets.
fn groups(root: &Path, files: impl Iterator<Item = PathBuf>) -> Option<Vec<Vec<PathBuf>>> {
    let settings = settings(root).unwrap_or_default();
    if ["files", "packages", "modules"].iter().any(|key| settings.contains_key(*key)) {
        return None;
    }
    // mypy applies `exclude` only to the files that it finds by itself.
    let exclude = settings.get("exclude").unwrap_or(&Value::Null);
    let patterns = exclude.as_array().into_iter().flatten().chain([exclude]);
    let patterns = patterns.filter_map(Value::as_str).map(str::trim).filter(|it| !it.is_empty());
    let patterns: Vec<_> = patterns.filter_map(|pattern| Regex::new(pattern).ok()).collect();
    let is_left_out = |file: &PathBuf| {
        let name = file.to_string_lossy().replace('\\', "/");
        let has_stub = name.ends_with(".py") && root.join(file).with_extension("pyi").is_file();
        has_stub || patterns.iter().any(|pattern| pattern.is_match(&name))
    };
    // mypy refuses two modules of one name, such as the `conftest.py` of two folders.
    let (mut groups, mut seen) = (Vec::<Vec<_>>::new(), HashMap::new());
    for file in files.filter(|file| !is_left_out(file)) {
        let count: &mut usize = seen.entry(module_of(root, &file)).or_default();
        groups.resize_with(groups.len().max(*count + 1), Vec::new);
        groups[*count].push(file);
        *count += 1;
    }
    Some(groups)
}

/// The `src` folders beside and above these files, after the user's own search path. `mypy .` finds
/// the packages in them because it is given their files, and a run on one test file would not.
fn search_path(root: &Path, files: &[PathBuf], environment: &Environment) -> Vec<PathBuf> {
    let settings = settings(root).unwrap_or_default();
    let is_set =
        ["mypy_path", "explicit_package_bases"].iter().any(|key| settings.contains_key(*key));
    let above: BTreeSet<_> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let is_root = |it: &PathBuf| it.is_dir() && !it.join("__init__.py").exists();
    let sources = above.into_iter().map(|folder| root.join(folder).join("src")).filter(is_root);
    let own = environment.paths("MYPYPATH");
    own.chain(sources.filter(|_| !is_set)).collect()
}

/// A file's path from the folder that holds its outermost package.
fn module_of(root: &Path, file: &Path) -> PathBuf {
    let is_package = |folder: &&Path| {
        ["__init__.py", "__init__.pyi"].iter().any(|name| root.join(folder).join(name).is_file())
    };
    let outermost = file.ancestors().skip(1).filter(is_package).last().unwrap_or(file);
    let module = outermost.parent().and_then(|base| file.strip_prefix(base).ok()).unwrap_or(file);
    let module = module.with_extension("");
    if module.ends_with("__init__") { module.with_file_name("") } else { module }
}

/// The global settings in the first config file that has any, in mypy's own order.
fn settings(root: &Path) -> Option<Map<String, Value>> {
    ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"].into_iter().find_map(|name| {
        let text = read_text(&root.join(name))?;
        if name != "pyproject.toml" {
            return ini_section(&text);
        }
        toml::from_str::<Value>(&text).ok()?["tool"]["mypy"].as_object().cloned()
    })
}

/// The keys under `[mypy]`. An indented line continues the value above it.
fn ini_section(text: &str) -> Option<Map<String, Value>> {
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    lines.find(|line| line.trim() == "[mypy]")?;
    let mut pairs: Vec<(String, String)> = Vec::new();
    let mut key_indent = usize::MAX;
    for line in lines.take_while(|line| !line.starts_with('[')) {
        let indent = line.len() - line.trim_start().len();
        match (pairs.last_mut(), line.split_once(['=', ':'])) {
            (Some((_, value)), _) if indent > key_indent => value.extend(["\n", line.trim()]),
            (_, Some((key, value))) => {
                key_indent = indent;
                pairs.push((key.trim().to_lowercase(), value.trim().to_owned()));
            }
            _ => {}
        }
    }
    Some(pairs.into_iter().map(|(key, value)| (key, value.into())).collect())
}
