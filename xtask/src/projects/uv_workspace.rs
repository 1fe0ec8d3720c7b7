//! Flask and the typed packages that it needs, as a uv workspace with an editable environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::registries::fetch_wheel;
use super::{CLICK, Files, Unit, output, pyproject, read_tree, write_tree};

pub(super) const FLASK: &str = "3.1.2";
/// Each package with its version and its dependencies.
const PACKAGES: [(&str, &str, &[&str]); 7] = [
    ("blinker", "1.9.0", &[]),
    ("click", CLICK, &[]),
    ("flask", FLASK, &["blinker", "click", "itsdangerous", "jinja2", "markupsafe", "werkzeug"]),
    ("itsdangerous", "2.2.0", &[]),
    ("jinja2", "3.1.6", &["markupsafe"]),
    ("markupsafe", "3.0.2", &[]),
    ("werkzeug", "3.1.3", &["markupsafe"]),
];

pub(super) fn units() -> Vec<Unit> {
    PACKAGES
        .map(|(name, ..)| Unit { folder: format!("packages/{name}/"), name: name.into() })
        .into()
}

pub(super) fn fetch(scratch: &Path) -> Result<PathBuf> {
    let root = scratch.join("workspace");
    for (name, version, _) in PACKAGES {
        let mut files = read_tree(&fetch_wheel(name, version, scratch)?)?;
        files.retain(|path, _| [".py", ".pyi", "py.typed"].iter().any(|end| path.ends_with(end)));
        write_tree(&root.join(format!("packages/{name}/src/{name}")), &files)?;
    }
    Ok(root)
}

/// Gives each package its manifest, and returns the workspace's own.
pub(super) fn configure(files: &mut Files) -> (&'static str, String) {
    let mut root = pyproject("pallets", "0");
    root += "[tool.uv.workspace]\nmembers = [\"packages/*\"]\n[tool.uv.sources]\n";
    for (name, version, needs) in PACKAGES {
        let manifest = format!("{}dependencies = {needs:?}\n", pyproject(name, version));
        files.insert(format!("packages/{name}/pyproject.toml"), manifest);
        root += &format!("{name} = {{ workspace = true }}\n");
    }
    ("pyproject.toml", root)
}

/// Makes `.venv`, with a path file that leads to each package's sources, as `uv sync` does.
pub(super) fn install(root: &Path) -> Result<()> {
    let packages = make_environment(root)?;
    for Unit { folder, name } in units() {
        let sources = format!("{}\n", root.join(folder).join("src").display());
        fs::write(packages.join(format!("{name}.pth")), sources)?;
    }
    Ok(())
}

/// Makes an empty `.venv`, and returns its folder of packages.
pub(super) fn make_environment(root: &Path) -> Result<PathBuf> {
    let venv = root.join(".venv");
    output(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&venv))?;
    let ask = ["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"];
    Ok(output(Command::new(venv.join("bin/python")).args(ask))?.trim().into())
}
