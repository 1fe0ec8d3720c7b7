//! Go's packages, and the files that a build may leave out.

use std::path::{Path, PathBuf};

use crate::outline::Outline;
use crate::text::{file_name, folder, read, stem};

const PLATFORMS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd \
    openbsd plan9 solaris wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le \
    mipsle ppc64 ppc64le riscv64 s390x sparc64 wasm";

/// How other files can import the package of one file.
pub(crate) struct Package {
    /// By the `module` line of its `go.mod`.
    path: Option<String>,
    /// The end of its path under any other name for the module, as in a fork or a `vendor` folder.
    ending: String,
}

impl Package {
    pub(crate) fn of(file: &Path) -> Self {
        let path = go_mod(file).and_then(|(root, name)| {
            let below = folder(file).strip_prefix(root).ok()?.iter().filter_map(|it| it.to_str());
            let parts: Vec<_> = std::iter::once(&*name).chain(below).collect();
            (!parts.contains(&"vendor")).then(|| parts.join("/"))
        });
        Self { path, ending: file_name(folder(file)).to_owned() }
    }

    /// The path by which it is imported.
    pub(crate) fn import_path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// The last part of its path, which every importer writes.
    pub(crate) fn name(&self) -> &str {
        self.path.as_deref().and_then(|it| it.rsplit('/').next()).unwrap_or(&self.ending)
    }

    /// The offset of the statement that imports the package.
    pub(crate) fn import_in(&self, outline: &Outline) -> Option<u32> {
        let leads_here = |source: &str| match &self.path {
            Some(path) => source == path,
            None => source.rsplit('/').next() == Some(&self.ending),
        };
        outline.imports.iter().find(|it| leads_here(&it.source)).map(|it| it.start)
    }
}

/// Whether a file's name ties it to one system or processor.
pub(crate) fn is_for_one_platform(path: &Path) -> bool {
    let suffix = stem(path).trim_end_matches("_test").rsplit_once('_');
    suffix.is_some_and(|(_, suffix)| PLATFORMS.split(' ').any(|it| it == suffix))
}

/// The folder and the name of a file's module.
pub(super) fn go_mod(file: &Path) -> Option<(PathBuf, String)> {
    let (root, text) =
        file.ancestors().skip(1).find_map(|it| Some((it, read(&it.join("go.mod"))?)))?;
    let line = text.lines().find_map(|it| it.trim_start().strip_prefix("module"))?;
    Some((root.to_owned(), line.split_whitespace().next()?.trim_matches('"').to_owned()))
}
