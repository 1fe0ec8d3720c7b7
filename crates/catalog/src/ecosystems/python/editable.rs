//! The packages that an environment takes from their source folders.
//!
//! A package behind an import hook cannot be put on the path where its folder has another name, and
//! its users are then not covered.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::environments::site_packages;
use super::shared_root;
use crate::checkouts::own_counterpart;
use crate::disk::{entries, read_text, resolved, write_whole};
use crate::site::Site;

/// A module's name and then its path, as setuptools, `editables` and scikit-build write them.
static MAPPING: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"['"]([\w.]+)['"][:,] *(?:'([^'\n]+)'|"([^"\n]+)")"#).ok());

/// The folders that an environment's `.pth` files put on Python's path.
pub(super) fn listed(site: &Site, environment: &Path) -> Vec<PathBuf> {
    from_lines(site, "listed folders", environment, |_, line| {
        Vec::from_iter(Some(Path::new(line)).filter(|it| it.is_absolute()).map(resolved))
    })
}

/// The folders that hold the packages which those files' import hooks supply. No checker runs a hook.
fn hooked(site: &Site, environment: &Path) -> Vec<PathBuf> {
    from_lines(site, "hooked folders", environment, |packages, line| {
        let module = line.strip_prefix("import ").and_then(|it| it.split([';', ' ']).next());
        let hook = module.and_then(|it| read_text(&packages.join(format!("{it}.py"))));
        let Some(hook) = hook.filter(|it| it.to_lowercase().contains("editable")) else {
            return Vec::new();
        };
        let pairs = MAPPING.iter().flat_map(|it| it.captures_iter(&hook)).map(|it| it.extract().1);
        pairs.filter_map(|[module, path]| folder_above(module, path)).collect()
    })
}

/// The folder from which a path is imported by this name, where there is one.
fn folder_above(module: &str, path: &str) -> Option<PathBuf> {
    let path = path.trim_end_matches(".py").trim_end_matches("__init__").replace(r"\\", r"\");
    let (path, name) = (Path::new(&path), PathBuf::from_iter(module.split('.')));
    let folder = path.ancestors().nth(name.iter().count())?;
    (path.is_absolute() && path.ends_with(name)).then(|| resolved(folder))
}

fn from_lines(
    site: &Site,
    what: &'static str,
    environment: &Path,
    folders_of: fn(&Path, &str) -> Vec<PathBuf>,
) -> Vec<PathBuf> {
    let read = |packages: &Path| {
        let mut lists = Vec::from_iter(entries(packages).filter(|it| it.1.ends_with(".pth")));
        lists.sort();
        let texts = Vec::from_iter(lists.iter().filter_map(|(file, _)| read_text(file)));
        let lines = texts.iter().flat_map(|text| text.lines());
        Vec::from_iter(lines.flat_map(|line| folders_of(packages, line.trim_end())))
    };
    let all = site.remembered("site-packages", environment, || site_packages(environment));
    all.iter().flat_map(|it| site.remembered(what, it, || read(it))).collect()
}

/// This checkout's folders for the packages that import hooks supply.
pub(super) fn own_hooked(site: &Site, environment: &Path) -> Vec<PathBuf> {
    let or_own = |path: PathBuf| own_counterpart(&path, &site.workspace).unwrap_or(path);
    hooked(site, environment).into_iter().map(or_own).collect()
}

/// What must replace `PYTHONPATH`, or nothing where that can stay as it is. It has the folders of
/// import hooks, and this checkout's own counterparts of any in another checkout.
pub(super) fn python_path(site: &Site, root: &Path, environment: Option<&Path>) -> Vec<PathBuf> {
    let own = |path: &Path| site.in_place_of(path);
    let listed = environment.into_iter().flat_map(|it| listed(site, it));
    let (mut all, theirs): (Vec<_>, Vec<_>) = listed.filter_map(|it| Some((own(&it)?, it))).unzip();
    let given = Vec::from_iter(site.environment.paths("PYTHONPATH"));
    let or_own = |path: &PathBuf| {
        path.is_absolute().then(|| own(&resolved(path))).flatten().unwrap_or(path.clone())
    };
    all.extend(given.iter().map(or_own));
    let hooked = environment.map(|it| own_hooked(site, it)).unwrap_or_default();
    // A hook is asked last, so the `tests` beside its package must not hide the project's.
    let top = hooked.first().map(|_| shared_root(site, root).unwrap_or(root).to_owned());
    for folder in top.into_iter().chain(hooked) {
        all.extend((!all.contains(&folder)).then_some(folder));
    }
    all.extend(
        theirs
            .iter()
            .flat_map(|it| site.remembered("blanks", it, || Vec::from_iter(blanks(site, it)))),
    );
    if all == given { Vec::new() } else { all }
}

/// A folder with an empty module for each in another checkout's. That one stays on the path, and
/// would otherwise supply a module that this checkout has lost.
fn blanks(site: &Site, theirs: &Path) -> Option<PathBuf> {
    let module = |(path, name): (PathBuf, String)| {
        let package = path.join("__init__.py").is_file().then_some(&*name);
        Some(format!("{}.py", name.strip_suffix(".py").or(package)?))
    };
    let files = BTreeSet::from_iter(entries(theirs).filter_map(module));
    let folder = files.first().map(|_| site.folders.generated(format!("{files:?}").as_bytes()))?;
    let mut missing = files.iter().map(|it| folder.join(it)).filter(|it| !it.exists());
    missing.try_for_each(|it| write_whole(&it, b""))?;
    Some(folder)
}
