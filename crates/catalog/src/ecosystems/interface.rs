//! What an ecosystem can say. The defaults suit a language of which only the file names are known.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::environment::Variables;
use crate::placeholders::Values;
use crate::site::Site;
use crate::test_runner::Invocation;
use crate::{Environment, Language, Launch, LineEnds};

/// What is the same for every project in a language.
#[derive(Debug)]
#[non_exhaustive]
pub struct Facts {
    /// Those of its sources. A script without one is served as if it had the first.
    pub extensions: &'static [&'static str],
    /// The sources that have no extension, such as `Rakefile`.
    pub file_names: &'static [&'static str],
    /// The programs that a `#!` line names for it, without their version.
    pub interpreters: &'static [&'static str],
    /// What a source of any name starts with.
    pub opening: Option<&'static str>,
    /// The extensions of the data that its sources import.
    pub imported_data: &'static [&'static str],
    /// The stem of a file that is imported by its folder's name.
    pub folder_module: Option<&'static str>,
    /// The files that make a folder a package, the usual one first.
    pub manifests: &'static [&'static str],
    /// The other files that say which packages are built together.
    pub workspace_files: &'static [&'static str],
    /// The files whose edits are mostly of dependencies, and not of how sources are read.
    pub package_lists: &'static [&'static str],
    /// Whether a change of the [installed packages](Ecosystem::installed) reaches all its sources.
    pub has_packages: bool,
    /// Whether its tools find a module only on disk, whatever text they are given for it.
    pub finds_modules_on_disk: bool,
    /// Whether a package's users may see only its built output.
    pub is_used_through_output: bool,
    /// What its build reads again after a change.
    pub build: Build,
    /// Who reads the files that its build leaves out.
    pub left_out: LeftOut,
    /// Where a build can read a file and yet leave out lines, whether a text may have such lines.
    pub has_switches: Option<fn(&str) -> bool>,
    /// What its compiler takes for the end of a line.
    pub line_ends: LineEnds,
    /// The environment variables that change what its compiler finds.
    pub variables: &'static [&'static str],
}

impl Facts {
    pub(super) const USUAL: Self = Self {
        extensions: &[],
        file_names: &[],
        interpreters: &[],
        opening: None,
        imported_data: &[],
        folder_module: None,
        manifests: &[],
        workspace_files: &[],
        package_lists: &[],
        has_packages: false,
        finds_modules_on_disk: false,
        is_used_through_output: false,
        build: Build::Whole,
        left_out: LeftOut::Server,
        has_switches: None,
        line_ends: LineEnds::Protocol,
        variables: &[],
    };
}

/// The sources that a change can reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// All, since a file depends on what it imports, whatever a manifest lists.
    Whole,
    /// Those of its unit, and of the units that build on that. The compiler stops at a broken one.
    Units,
    /// The files that include it, which may be of any kind.
    Includes {
        /// The extensions of headers, which a compiler's flags can include too.
        headers: &'static [&'static str],
        /// The extensions of other files that are included, and that may include more.
        pieces: &'static [&'static str],
    },
}

/// Who reads the files that a build leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// The server.
    Server,
    /// The server, which must load the project again for each. Most builds leave some out.
    ServerAtCost,
    /// Nobody, since the server runs the same compiler.
    Nobody,
}

/// What a manifest says.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Declared {
    /// The name by which others depend on the package.
    pub name: String,
    /// The names of the units that it may take from this checkout.
    pub uses: Vec<String>,
    /// The files and folders that are built only on request.
    pub optional: Vec<PathBuf>,
    /// Whether it is built together with the units around it.
    pub is_member: bool,
}

/// A changed file that is no source of the language which is asked about it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// The file.
    pub path: &'a Path,
    /// Whether it was deleted.
    pub is_gone: bool,
    /// Whether git ignores it.
    pub is_ignored: bool,
    /// Lists the checkout's files that have this name.
    pub files_named: &'a dyn Fn(&str) -> Vec<PathBuf>,
}

impl Input<'_> {
    pub(super) fn language(self) -> Option<Language> {
        Language::of_name(self.path)
    }

    /// For a compiler that can be told to read any file. Prose and ignored files matter to it only
    /// by being there.
    pub(super) fn may_be_embedded(self) -> bool {
        let is_prose = crate::disk::has_extension(self.path, &["md", "mdx", "rst", "adoc"]);
        self.is_gone || !(self.is_ignored || is_prose)
    }
}

/// The folder and the name of one of a checkout's own packages.
pub type Package<'a> = (&'a Path, &'a str);

/// The installed packages of another checkout, which stand in for those of this one.
#[non_exhaustive]
pub struct Borrowed {
    /// The paths that change when they do.
    pub marks: Vec<PathBuf>,
    /// Why a file that they mislead a server about is not covered, and what to do.
    pub advice: &'static str,
    pub(super) misleads: Box<dyn Fn(&Path) -> bool + Send + Sync>,
}

impl Borrowed {
    /// Whether a server's errors in this file may come from the wrong packages.
    pub fn misleads(&self, file: &Path) -> bool {
        (self.misleads)(file)
    }
}

impl std::fmt::Debug for Borrowed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Borrowed").field("marks", &self.marks).finish_non_exhaustive()
    }
}

/// What is put at a path in a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Furnishing {
    /// A link at the first path, to the second.
    Link(PathBuf, PathBuf),
    /// A file with this text.
    Text(PathBuf, String),
}

/// What a language's own tools do, as far as other crates need to know.
pub trait Ecosystem: Sync {
    /// What is the same for every project.
    fn facts(&self) -> &'static Facts;

    /// What the manifest in `root` says. `top` is the top of the checkout.
    fn declared(&self, _root: &Path, _top: &Path) -> Declared {
        Declared::default()
    }

    /// Whether every build of its unit reads this source.
    fn is_entry_point(&self, _source: &Path) -> bool {
        false
    }

    /// Whether its build may read a file of another kind, or `None` where that is not known.
    fn may_read(&self, _: Input<'_>) -> Option<bool> {
        None
    }

    /// Whether no project's config has this source, so that a server guesses what runs it.
    fn is_in_no_project(&self, _source: &Path, _checkout: &Path) -> bool {
        false
    }

    /// Whether a source is run by the build, which can then fail with no error in any file.
    fn is_build_script(&self, _source: &Path) -> bool {
        false
    }

    /// The places where the packages of the project in a folder may be installed, or listed.
    fn package_folders(&self, _project: &Path, _: &Environment) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The paths that change when one of those gains or loses a package.
    fn package_marks(&self, package_folder: &Path) -> Vec<PathBuf> {
        vec![package_folder.to_owned()]
    }

    /// The packages in one of those by their names in imports, each with the files that change
    /// when it is replaced.
    fn installed(&self, _package_folder: &Path) -> Vec<(String, Vec<PathBuf>)> {
        Vec::new()
    }

    /// Whether a folder of dependencies may hold links to the checkout's own packages.
    fn holds_links(&self, _folder: &Path) -> bool {
        false
    }

    /// The patterns of the files, from a folder of sources, for which its compiler takes no link.
    fn embedded_from(&self, _folder: &Path) -> Vec<String> {
        Vec::new()
    }

    /// `Some` where its tools would not find a checkout's packages, or would take them from another
    /// checkout. Only a project checker's word then counts, from a [furnished](Self::furnish) copy.
    fn borrowed(&self, _checkout: &Path, _: &[Package<'_>]) -> Option<Borrowed> {
        None
    }

    /// What a copy of a checkout needs for its imports to lead where they would after an install there.
    fn furnish(&self, _checkout: &Path, _copy: &Path, _: &[Package<'_>]) -> Vec<Furnishing> {
        Vec::new()
    }
}

/// A tool that is to run in a folder of a checkout.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub site: &'a Site,
    pub root: &'a Path,
    pub program: &'a Path,
    pub root_markers: &'a [String],
}

/// Gives how one of a project's test files is run, where that is known.
pub(crate) type RunnerChoice = Box<dyn Fn(&Path) -> Option<Invocation>>;

/// The part of an ecosystem that finds programs and sets them up.
pub(crate) trait Tooling: Ecosystem {
    /// The folders of the programs that the project in a folder has installed.
    fn program_folders(&self, _: &Site, _project: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The value of a placeholder that is its own, with any others that are found on the way.
    fn placeholders(&self, _name: &str, _: Subject<'_>) -> Option<Values> {
        None
    }

    /// The variables that point its servers and checkers at the project in a folder.
    fn variables(&self, _: &Site, _root: &Path) -> Variables {
        Variables::new()
    }

    /// Adds to the launch of one of its servers what no entry can say.
    fn complete(&self, _: &Site, _: &mut Launch) {}

    /// Points a tool that was set up for `root` at a copy of the checkout.
    fn relocate(
        &self,
        _: &Site,
        _root: &Path,
        _copy: &Path,
        _: &mut Environment,
        _settings: &mut [&mut Value],
    ) {
    }

    /// The folder of the workspace that declares a package, among those `above` it.
    fn workspace_of<'a>(&self, _package: &Path, _above: &[&'a Path]) -> Option<&'a Path> {
        None
    }

    /// Whether the tests under a folder are run from there.
    fn is_test_root(&self, folder: &Path) -> bool {
        self.facts().manifests.iter().any(|it| folder.join(it).is_file())
    }

    /// The test runners of the project in such a folder, or at the top of the checkout.
    fn test_runners(&self, _: &Site, _root: &Path) -> Option<RunnerChoice> {
        None
    }

    /// What a runner needs to test this checkout's code, and to build in `cache`.
    fn test_environment(&self, _: Subject<'_>, _cache: &Path, given: Environment) -> Environment {
        given
    }

    /// Whether a folder is inside a package, so that imports start above it.
    fn is_inside_package(&self, _folder: &Path) -> bool {
        false
    }

    /// Whether the settings in a folder make its tools run a program of the project's choice.
    fn names_program(&self, _folder: &Path) -> bool {
        false
    }
}
