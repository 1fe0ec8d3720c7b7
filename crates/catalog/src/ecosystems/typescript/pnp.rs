//! Yarn's Plug'n'Play, which leaves packages in archives and lists their places in `.pnp.cjs`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::packages::FOLDER;
use crate::disk::{resolved, up_to, write_whole};
use crate::ecosystems::Furnishing;
use crate::site::Site;

pub(super) const MAP: &str = ".pnp.cjs";
/// With `pnpEnableInlining: false` the list is in this file.
const DATA: &str = ".pnp.data.json";
/// It tells `pnp.js` which map to load.
pub(super) const VARIABLE: &str = "LSP_WARDEN_PNP";
/// The packages whose programs we run, each with the program's name.
const PROGRAMS: [(&str, &str); 8] = [
    ("typescript", "tsc"),
    ("vue-tsc", "vue-tsc"),
    ("svelte-check", "svelte-check"),
    ("astro", "astro"),
    ("@angular/compiler-cli", "ngc"),
    ("eslint", "eslint"),
    ("@biomejs/biome", "biome"),
    ("prettier", "prettier"),
];

/// A package's place, after the part that Yarn adds for one with peer dependencies. The number in
/// that part says how many folders to climb from `.yarn`.
static LOCATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#""packageLocation": "(?:(\./\.yarn/__virtual__/[^/]+/)(\d+)/)?([^"]*)""#).ok()
});

/// The map that rules a folder, whether or not it is trusted.
pub(super) fn map_of(site: &Site, root: &Path) -> Option<PathBuf> {
    let own = up_to(root, &site.workspace).map(Path::to_owned);
    own.chain(site.folders_in_main_checkout(root)).map(|it| it.join(MAP)).find(|it| it.is_file())
}

fn text_of(file: &Path) -> Option<String> {
    file.is_file().then(|| std::fs::read_to_string(file).ok())?
}

fn list_of(project: &Path) -> Option<String> {
    let map = text_of(&project.join(MAP))?;
    Some(text_of(&project.join(DATA)).unwrap_or(map))
}

/// The installed packages, each by its name and by the name of its archive, which has a digest.
pub(super) fn installed(project: &Path) -> Vec<(String, Vec<PathBuf>)> {
    let list = list_of(project).unwrap_or_default();
    let places = LOCATION.iter().flat_map(|it| it.captures_iter(&list));
    let packages = places.filter_map(|it| it.get(3)?.as_str().rsplit_once("/node_modules/"));
    let names =
        packages.flat_map(|(archive, name)| [name, archive.rsplit('/').next().unwrap_or(name)]);
    names.map(|name| (name.trim_end_matches('/').to_owned(), Vec::new())).collect()
}

/// A folder whose `node_modules` has scripts that start the programs of the project in a folder.
pub(super) fn stand_in(site: &Site, project: &Path) -> Option<PathBuf> {
    let map = Some(project.join(MAP)).filter(|it| it.is_file())?;
    site.remembered("scripts", &map, || Vec::from_iter(write_scripts(site, project))).pop()
}

fn write_scripts(site: &Site, project: &Path) -> Option<PathBuf> {
    let list = list_of(project)?;
    // The top workspace's dependencies come first.
    let version_of = |package: &str| {
        let name = format!("\"{package}\",");
        let mut pairs =
            list.split(&name).skip(1).filter_map(|it| it.trim_start().strip_prefix('"'));
        let reference = pairs.next()?.split('"').next()?;
        reference.rsplit_once("npm:").or(reference.split_once("npm%3A"))?.1.split('#').next()
    };
    let script = |package: &str, program: &str| {
        format!("#!/usr/bin/env node\n{}\nrun({package:?}, {program:?});\n", include_str!("pnp.js"))
    };
    let present = PROGRAMS.into_iter().filter(|it| version_of(it.0).is_some());
    let mut files =
        Vec::from_iter(present.map(|it| (format!(".bin/{}", it.1), script(it.0, it.1))));
    if let Some(version) = version_of("typescript") {
        let manifest = serde_json::json!({ "name": "typescript", "version": version });
        files.extend([
            ("typescript/package.json".to_owned(), manifest.to_string()),
            ("typescript/bin/tsc".to_owned(), script("typescript", "tsc")),
            ("typescript/lib/tsserver.js".to_owned(), script("typescript", "tsserver")),
        ]);
    }
    let folder = site.folders.generated(format!("{files:?}").as_bytes());
    for (name, text) in files {
        let path = folder.join(FOLDER).join(name);
        path.exists().then_some(()).or_else(|| write_whole(&path, text.as_bytes()))?;
    }
    Some(folder)
}

/// The map's files for a copy of a project, from those in `source`. Places are relative, so those of
/// installed packages must lead back to where they are, while those of workspaces stay.
pub(super) fn moved(project: &Path, source: &Path, copy: &Path) -> Vec<Furnishing> {
    let relocated = |found: &Captures<'_>| {
        let depth = found.get(2).and_then(|it| it.as_str().parse::<usize>().ok());
        let yarn = project.join(".yarn");
        let start = depth.and_then(|it| yarn.ancestors().nth(it)).unwrap_or(project);
        let (archive, inner) = found[3].split_once("/node_modules/").unwrap_or((&found[3], ""));
        let real = resolved(&start.join(archive));
        if inner.is_empty() && real.starts_with(project) {
            return found[0].to_owned();
        }
        let (climbs, mut rest) = way(copy, &real);
        rest.extend((!inner.is_empty()).then(|| format!("node_modules/{inner}")));
        let lead = match found.get(1) {
            Some(part) => format!("{}{}/", part.as_str(), climbs + 1),
            None => "../".repeat(climbs),
        };
        format!(r#""packageLocation": "{lead}{}""#, rest.replace('\'', r"\u0027"))
    };
    let moved = |name: &str| {
        let text = text_of(&source.join(name))?;
        let text = LOCATION.as_ref()?.replace_all(&text, relocated).into_owned();
        Some(Furnishing::Text(copy.join(name), text))
    };
    [MAP, DATA, ".pnp.loader.mjs"].into_iter().filter_map(moved).collect()
}

/// How many folders to climb from one, and the way down from there to another. It is the shortest,
/// since Yarn finds a file's package by comparing such texts.
fn way(from: &Path, to: &Path) -> (usize, String) {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let down = to.iter().skip(shared).map(|it| format!("{}/", it.to_string_lossy()));
    (from.iter().count() - shared, down.collect())
}
