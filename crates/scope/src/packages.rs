//! The files that an installed package's upgrade can break.

use std::time::Instant;

use crate::files::Files;
use crate::links::importing_package;
use crate::{Family, Reach, spread};

pub(crate) fn importers(files: &mut Files, names: &[String], deadline: Instant) -> Reach {
    let names: Vec<_> = names.iter().map(|it| imported_as(files.family, it)).collect();
    let holders = |name: &String| match files.family.imports_names() {
        true => files.words.files_with(importing_package(name)).cloned().collect(),
        false => files.words.files_naming(name),
    };
    let mut paths: Vec<_> = names.iter().flat_map(holders).collect();
    paths.sort_unstable();
    paths.dedup();
    spread::from_packages(files, &paths, &names, deadline)
}

/// The name by which code imports a package.
fn imported_as(family: Family, name: &str) -> String {
    match (family, name.strip_prefix("@types/")) {
        (Family::Script, Some(typed)) if typed.contains("__") => {
            format!("@{}", typed.replacen("__", "/", 1))
        }
        (Family::Script, Some(typed)) => typed.to_owned(),
        (Family::Python | Family::Rust, _) => name.trim_end_matches("-stubs").replace('-', "_"),
        _ => name.to_owned(),
    }
}
