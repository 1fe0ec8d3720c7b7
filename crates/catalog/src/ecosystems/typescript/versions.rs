//! TypeScript 7 is its own server and has no `tsserver`; earlier versions are the other way round.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::pnp;
use crate::disk::{read_text, resolved, up_to};
use crate::program::runnable;
use crate::site::Site;

const FIRST_NATIVE: u32 = 7;

/// Where typescript-language-server looks for a project's TypeScript.
const PACKAGES: [&str; 4] = [
    "node_modules/typescript",
    ".yarn/sdks/typescript",
    ".pnpm/sdks/typescript",
    ".vscode/pnpify/typescript",
];

/// Which kind of TypeScript a server works with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Needs {
    Native,
    Tsserver,
}

/// The kind of TypeScript that the project has installed.
pub(crate) fn installed(site: &Site, root: &Path) -> Option<Needs> {
    let major = (up_to(root, &site.workspace).map(Path::to_owned))
        .chain(site.folders_in_main_checkout(root))
        .map(|folder| pnp::stand_in(site, &folder).unwrap_or(folder))
        .find_map(|folder| major_version(&folder.join(PACKAGES[0])))?;
    Some(if major >= FIRST_NATIVE { Needs::Native } else { Needs::Tsserver })
}

/// The project's `tsserver.js`, else the one installed beside the server, else one on `PATH`.
pub(super) fn tsserver(site: &Site, root: &Path, server: &Path) -> Option<PathBuf> {
    let on_path = site.environment.path().filter_map(|folder| runnable(&folder.join("tsserver")));
    site.project_folders(root)
        .find_map(|folder| tsserver_in(&pnp::stand_in(site, &folder).unwrap_or(folder)))
        .or_else(|| resolved(server).ancestors().skip(1).find_map(tsserver_in))
        .or_else(|| on_path.flat_map(|shim| packages_of(&shim)).find_map(tsserver_of))
}

/// Whether a server would get no `tsserver` from us, and then run one that is not trusted.
pub(crate) fn would_run_untrusted(site: &Site, root: &Path, server: &Path) -> bool {
    !site.trusted
        && up_to(root, &site.workspace).any(|at| tsserver_in(at).is_some())
        && tsserver(site, root, server).is_none()
}

/// Whether a `tsc` can serve. Its package says so, which spares running it.
pub(crate) fn is_native(tsc: &Path) -> bool {
    packages_of(tsc).iter().find_map(|package| major_version(package)) >= Some(FIRST_NATIVE)
}

/// The package behind a symlink, a shim in `node_modules/.bin`, or a global shim on Windows.
fn packages_of(program: &Path) -> [PathBuf; 3] {
    let above = |path: &Path| path.ancestors().nth(2).unwrap_or(path).to_owned();
    [
        above(&resolved(program)),
        above(program).join("typescript"),
        program.with_file_name(PACKAGES[0]),
    ]
}

pub(crate) fn major_version(package: &Path) -> Option<u32> {
    let manifest: Value = serde_json::from_str(&read_text(&package.join("package.json"))?).ok()?;
    manifest["version"].as_str()?.split('.').next()?.parse().ok()
}

fn tsserver_in(folder: &Path) -> Option<PathBuf> {
    PACKAGES.iter().find_map(|package| tsserver_of(folder.join(package)))
}

fn tsserver_of(package: PathBuf) -> Option<PathBuf> {
    Some(package.join("lib").join("tsserver.js")).filter(|script| script.is_file())
}
