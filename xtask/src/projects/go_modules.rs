//! Nine modules of OpenTelemetry for Go, tied by `replace` as they are upstream. The sources are
//! Debian 12's, which need no module proxy. That package has only the root's `go.mod`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::registries::fetch_deb;
use super::{Files, Unit, unit_of};

pub(super) const VERSION: &str = "1.1.0-2";
const ROOT_MODULE: &str = "go.opentelemetry.io/otel";
const FOLDERS: [&str; 9] = [
    "",
    "exporters/stdout/stdoutmetric/",
    "exporters/stdout/stdouttrace/",
    "internal/metric/",
    "metric/",
    "sdk/",
    "sdk/export/metric/",
    "sdk/metric/",
    "trace/",
];
/// Paths with these parts need modules from elsewhere.
const LEFT_OUT: [&str; 8] = [
    "_test.go",
    "_unix.go",
    "_windows.go",
    "_darwin.go",
    "exporters/jaeger/",
    "schema/",
    "/aggregatortest/",
    "/controllertest/",
];

pub(super) fn units() -> Vec<Unit> {
    let name = |folder| format!("{ROOT_MODULE}/{folder}").trim_end_matches('/').to_owned();
    FOLDERS.map(|folder| Unit { folder: folder.into(), name: name(folder) }).into()
}

pub(super) fn fetch(scratch: &Path) -> Result<PathBuf> {
    let package = fetch_deb("golang-opentelemetry-otel-dev", VERSION, scratch)?;
    Ok(package.join("usr/share/gocode/src").join(ROOT_MODULE))
}

/// Gives each module its `go.mod`, and returns the root's.
pub(super) fn configure(files: &mut Files) -> (&'static str, String) {
    files.retain(|path, _| path.ends_with(".go") && !LEFT_OUT.iter().any(|it| path.contains(it)));
    // With the files for each system gone, the fallback has to be built on all of them.
    files.entry("sdk/resource/os_unsupported.go".into()).and_modify(|text| {
        let is_constraint = |line: &str| line.starts_with("//go:build") || line.contains("+build");
        *text = text.split_inclusive('\n').filter(|line| !is_constraint(line)).collect();
    });
    let units = units();
    for unit in &units {
        files.insert(format!("{}go.mod", unit.folder), manifest(unit, &units, files));
    }
    ("go.mod", files["go.mod"].clone())
}

/// Requires the modules that `unit` imports, and replaces all, even itself, since only its own
/// replacements count for what those require in turn.
fn manifest(unit: &Unit, units: &[Unit], files: &Files) -> String {
    let owner = |path: &str| unit_of(units, path).map(|it| &it.name);
    let own = files.iter().filter(|(path, _)| owner(path) == Some(&unit.name));
    let quoted = own.flat_map(|(_, text)| text.split('"'));
    let packages = quoted.filter_map(|it| it.strip_prefix(ROOT_MODULE));
    let imported: BTreeSet<_> =
        packages.filter_map(|it| owner(&format!("{}/", it.trim_start_matches('/')))).collect();
    let up = match unit.folder.matches('/').count() {
        0 => "./".into(),
        depth => "../".repeat(depth),
    };
    let mut text = format!("module {}\n\ngo 1.15\n\n", unit.name);
    for Unit { folder, name } in units {
        if *name != unit.name && imported.contains(name) {
            text += &format!("require {name} v0.0.0\n");
        }
        text += &format!("replace {name} => {up}{folder}\n");
    }
    text
}
