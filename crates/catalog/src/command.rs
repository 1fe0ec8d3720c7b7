//! A checker or a formatter as a command.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Environment;

/// How much one run of a checker looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// The one file.
    #[default]
    File,
    /// The project in the command's working directory.
    Project,
}

/// How a checker's output is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OutputFormat {
    /// With its patterns.
    #[default]
    Text,
    /// As the report of `pyright --outputjson`.
    Pyright,
    /// As the report of `eslint --format json`.
    Eslint,
}

/// A checker or formatter, ready to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalCommand {
    /// Its name, such as `cargo`.
    pub id: String,
    /// The program to run.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// Its whole environment.
    pub environment: Environment,
    /// Its working directory, which relative paths in its output start from.
    pub cwd: PathBuf,
    /// How much it looks at.
    pub coverage: Coverage,
    /// Regular expressions, each to be matched over the whole of stdout and of stderr. They capture
    /// `message`, and where the tool gives them `path`, `line`, `column` (or `indent`, the blanks
    /// before a caret), `severity` and `code`.
    pub patterns: Vec<String>,
    /// How its output is read.
    pub output: OutputFormat,
    /// Where it says how many problems it found, a regular expression whose group is that number.
    pub total: Option<String>,
    /// Where the tool lists the files that it read, a regular expression for each path, or with
    /// a group for it.
    pub inputs: Option<String>,
    /// The folder that it builds in, where it has one. Its neighbours are those of other projects.
    pub cache: Option<PathBuf>,
    /// Whether it lists the files that it read in Make's `.d` files, somewhere under its cache.
    pub dependency_files: bool,
    /// Whether its cache tells a changed file by its size and the second of its last write.
    pub counts_whole_seconds: bool,
    /// Whether it only parses.
    pub syntax_only: bool,
    /// Whether it is the project's own build, which has the last word.
    pub is_build: bool,
    /// The exit codes with which it has come to its end, where there are others.
    pub exit_codes: Option<Vec<i32>>,
    /// A regular expression for the codes of errors after which it looks for no other kind.
    pub stopping_codes: Option<String>,
    /// How to install it, for when it turns out not to run.
    pub install_hint: String,
}

impl LocalCommand {
    /// One whose output its caller reads.
    pub(crate) fn new(
        id: &str,
        program: PathBuf,
        args: Vec<String>,
        environment: Environment,
        cwd: &Path,
    ) -> Self {
        Self {
            id: id.to_owned(),
            program,
            args,
            environment,
            cwd: cwd.to_owned(),
            coverage: Coverage::File,
            patterns: Vec::new(),
            output: OutputFormat::Text,
            total: None,
            inputs: None,
            cache: None,
            dependency_files: false,
            counts_whole_seconds: false,
            syntax_only: false,
            is_build: false,
            exit_codes: None,
            stopping_codes: None,
            install_hint: String::new(),
        }
    }

    /// Where the program is a script, the command that hands it to its interpreter.
    pub(crate) fn interpreted(mut self) -> Self {
        if let Some(interpreter) = self.environment.interpreter_of(&self.program) {
            let script = std::mem::replace(&mut self.program, interpreter);
            self.args.insert(0, script.to_string_lossy().into_owned());
        }
        self
    }
}
