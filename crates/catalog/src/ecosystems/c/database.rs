//! A `compile_commands.json`: where it is, and its commands as checks that write nothing.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::LocalCommand;
use crate::disk::{paths_matching, read_text, resolved, written};

pub(super) const NAME: &str = "compile_commands.json";
/// What clangd finds by itself.
const USUAL: [&str; 3] = [NAME, "compile_flags.txt", "build/compile_commands.json"];

/// The folder of the newest database among a server's root markers, where it would find none.
pub(super) fn folder(markers: &[String], root: &Path) -> Option<PathBuf> {
    let newest = newest(markers, root)?;
    let is_found = USUAL.iter().any(|name| root.join(name).exists())
        || read_text(&root.join(".clangd")).is_some_and(|it| it.contains("CompilationDatabase"));
    newest.parent().filter(|_| !is_found).map(Path::to_owned)
}

pub(crate) fn newest(markers: &[String], root: &Path) -> Option<PathBuf> {
    let places = markers.iter().filter(|marker| marker.ends_with(NAME));
    let databases = places.flat_map(|place| paths_matching(root, Path::new(place)));
    databases.max_by_key(|file| written(file))
}

/// The commands with which a project compiles its C and C++ files.
#[derive(Clone, Debug)]
pub struct CompileDatabase {
    /// Its file.
    pub path: PathBuf,
    /// Each source with the command that checks it.
    pub checks: Vec<(PathBuf, LocalCommand)>,
}

/// One entry of a database.
#[derive(Deserialize, Serialize)]
pub(super) struct Compilation {
    pub directory: PathBuf,
    pub file: PathBuf,
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default, skip_serializing)]
    command: String,
}

impl Compilation {
    /// The entries whose files are `wanted`, with `arguments` in place of a command, and with the
    /// folder and the file resolved.
    pub(super) fn read(database: &Path, wanted: impl Fn(&Path) -> bool) -> Vec<Self> {
        let json = std::fs::read(database).unwrap_or_default();
        let mut all: Vec<Self> = serde_json::from_slice(&json).unwrap_or_default();
        all.retain_mut(|it| {
            it.directory = resolved(&database.with_file_name(&it.directory));
            it.file = resolved(&it.directory.join(&it.file));
            wanted(&it.file)
        });
        for it in all.iter_mut().filter(|it| it.arguments.is_empty()) {
            it.arguments = shlex::split(&it.command).unwrap_or_default();
        }
        all
    }
}

impl CompileDatabase {
    /// The checks of those sources in a database that are `wanted`, and whose compiler takes GCC's
    /// options. `compiler` gives the command for a program's name, with no arguments.
    pub(crate) fn read(
        path: &Path,
        wanted: impl Fn(&Path) -> bool,
        compiler: impl Fn(&str) -> Option<LocalCommand>,
    ) -> Self {
        let check = |Compilation { directory, file, arguments, .. }| {
            let mut words = arguments.into_iter().skip_while(|it| it.ends_with("ccache"));
            let mut check = compiler(&words.next()?)?;
            let name = check.program.file_stem()?.to_str()?;
            (!["cl", "clang-cl", "nvcc"].contains(&name) && directory.is_dir()).then_some(())?;
            let mut args = checking_arguments(words, &directory);
            args.extend(name.contains("clang").then(|| "-ferror-limit=0".to_owned()));
            // GCC would put an error in a macro's body, and not where the macro is used.
            let real = resolved(&check.program).file_name()?.to_string_lossy().into_owned();
            let is_gcc = !cfg!(target_os = "macos")
                && !real.contains("clang")
                && (real.contains("gcc") || real.contains("g++"));
            args.extend(is_gcc.then(|| "-ftrack-macro-expansion=0".to_owned()));
            (check.args, check.cwd) = (args, directory);
            (check.inputs, check.is_build) = (Some(r"(?m)^\.+[!x]? ([^\r\n]+)".to_owned()), true);
            Some((file, check))
        };
        Self {
            path: path.to_owned(),
            checks: Compilation::read(path, wanted).into_iter().filter_map(check).collect(),
        }
    }
}

/// Leaves out the options that write a file, and makes every path absolute.
fn checking_arguments(mut words: impl Iterator<Item = String>, directory: &Path) -> Vec<String> {
    const WITH_OUTPUT: [&str; 5] = ["-o", "-MF", "-MT", "-MQ", "-MJ"];
    const WRITING: [&str; 6] =
        ["-M", "-Wp,-M", "-o", "-save-temps", "--coverage", "-ftest-coverage"];
    let mut args = Vec::new();
    while let Some(word) = words.next() {
        if WITH_OUTPUT.contains(&&*word) {
            words.next();
        } else if word != "-c" && !WRITING.iter().any(|it| word.starts_with(it)) {
            args.push(with_path(word, directory, |it| it));
        }
    }
    // `-H` lists the headers that are read.
    args.extend(["-fsyntax-only", "-fdiagnostics-color=never", "-H"].map(str::to_owned));
    args
}

/// An argument whose path, if it has one that exists, is resolved and then `moved`.
pub(super) fn with_path(
    word: String,
    directory: &Path,
    moved: impl Fn(PathBuf) -> PathBuf,
) -> String {
    const BEFORE_PATH: [&str; 5] = ["-I", "-isystem", "-iquote", "-idirafter", "-include"];
    let option = BEFORE_PATH.into_iter().find(|it| word.starts_with(it)).unwrap_or_default();
    let path = Some(&word[option.len()..]).filter(|it| !it.is_empty()).map(|it| directory.join(it));
    let path = path.filter(|it| it.exists()).map(|it| moved(resolved(&it)));
    path.map_or(word, |path| format!("{option}{}", path.display()))
}
