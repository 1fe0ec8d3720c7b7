//! What each language's own tools do: its files, manifests, environments and builds.
//!
//! Other code asks a [`Language`] for its [`Ecosystem`], and never which language it is.

pub(crate) mod c;
mod csharp;
mod dart;
mod go;
mod interface;
mod java;
pub(crate) mod keys;
mod php;
pub(crate) mod python;
mod ruby;
mod rust;
pub(crate) mod typescript;

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use self::interface::{
    Borrowed, Build, Declared, Ecosystem, Facts, Furnishing, Input, LeftOut, Package,
};
pub(crate) use self::interface::{RunnerChoice, Subject, Tooling};
use crate::Language;
use crate::disk::has_extension;
use crate::environment::Variables;
use crate::placeholders::Placeholders;

/// So much of a file is read to tell its language.
const HEAD_BYTES: usize = 256;

/// By extension, and by whole name for the files that have none.
static BY_NAME: LazyLock<[FxHashMap<&[u8], Language>; 2]> = LazyLock::new(|| {
    let table = |names: fn(&Facts) -> &'static [&'static str]| {
        let all = |&it: &Language| names(it.facts()).iter().map(move |name| (name.as_bytes(), it));
        Language::ALL.iter().flat_map(all).collect()
    };
    [table(|it| it.extensions), table(|it| it.file_names)]
});

impl Language {
    pub(crate) fn tooling(self) -> &'static dyn Tooling {
        match self {
            Self::Python => &python::Python,
            Self::TypeScript => &typescript::TypeScript,
            Self::Go => &go::Go,
            Self::Rust => &rust::Rust,
            Self::C => &c::C,
            Self::Java => &java::Java,
            Self::CSharp => &csharp::CSharp,
            Self::Php => &php::Php,
            Self::Ruby => &ruby::Ruby,
            Self::Dart => &dart::Dart,
        }
    }

    /// What its own tools do.
    pub fn ecosystem(self) -> &'static dyn Ecosystem {
        self.tooling()
    }

    /// Short for the [`Ecosystem::facts`].
    pub fn facts(self) -> &'static Facts {
        self.tooling().facts()
    }

    /// The language that a file's extension or name shows.
    pub fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.as_encoded_bytes();
        match name.iter().rposition(|&byte| byte == b'.') {
            Some(dot) => BY_NAME[0].get(&name[dot + 1..]).copied(),
            None => BY_NAME[1].get(name).copied(),
        }
    }

    /// The same, or the language that imports data of this kind, as JavaScript does JSON.
    pub fn importing(path: &Path) -> Option<Self> {
        Self::of_name(path).or_else(|| Self::find(|it| has_extension(path, it.imported_data)))
    }

    /// The language that a file's first bytes show, by a `#!` line or by an opening such as `<?php`.
    pub fn of_head(head: &[u8]) -> Option<Self> {
        let head = String::from_utf8_lossy(&head[..head.len().min(HEAD_BYTES)]);
        let head = head.trim_start_matches('\u{feff}');
        let Some(line) = head.strip_prefix("#!") else {
            return Self::find(|it| it.opening.is_some_and(|it| head.trim_start().starts_with(it)));
        };
        line.lines().next()?.split_whitespace().find_map(|argument| {
            let program = argument.rsplit('/').next()?;
            let program = program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
            Self::find(|it| it.interpreters.contains(&program))
        })
    }

    /// [`of_head`](Self::of_head) for a file on disk.
    pub fn of_content(path: &Path) -> Option<Self> {
        let mut head = Vec::new();
        // Opening a named pipe would block.
        let file = path.is_file().then(|| std::fs::File::open(path))?;
        file.ok()?.take(HEAD_BYTES as u64).read_to_end(&mut head).ok()?;
        Self::of_head(&head)
    }

    /// The language whose packages have a manifest of this name.
    pub fn of_manifest(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        Self::find(|it| it.manifests.contains(&name))
    }

    /// Whether a path leads into a folder of installed packages that lies among the sources.
    pub fn is_installed(self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.ecosystem().holds_links(folder))
    }

    /// The first language whose facts are as wanted.
    pub fn find(wanted: impl Fn(&Facts) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| wanted(it.facts()))
    }
}

/// The name by which other files refer to this one.
pub fn module_name(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.trim_start_matches('.').split('.').next()?;
    match Language::find(|it| it.folder_module == Some(stem)) {
        Some(_) => path.parent()?.file_name()?.to_str(),
        None => Some(stem),
    }
}

impl<'a> Subject<'a> {
    /// The variables of the ecosystems that have an extension which the tool `takes`.
    pub(crate) fn variables(self, takes: impl Fn(&str) -> bool) -> Variables {
        let own =
            Language::ALL.iter().filter(|it| it.facts().extensions.iter().any(|it| takes(it)));
        own.flat_map(|it| it.tooling().variables(self.site, self.root)).collect()
    }

    /// The placeholders of every ecosystem. A server of one language may need another's tools.
    pub(crate) fn placeholders(self) -> Placeholders<'a> {
        Placeholders::looking_up(move |name| {
            let mut all = Language::ALL.iter();
            all.find_map(|it| it.tooling().placeholders(name, self)).unwrap_or_default()
        })
    }
}
