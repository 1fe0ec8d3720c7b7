//! The command line of a server's engine, which judges a long list of files sooner than the server.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::{CheckerEntry, Config, Server};
use crate::placeholders::Placeholders;
use crate::programs::runnable;
use crate::project_checker::has_any;
use crate::targets::{Targets, tsconfig};
use crate::{Catalog, Launch, ProjectChecker};

static ENGINES: LazyLock<BTreeMap<String, Engine>> = LazyLock::new(|| {
    toml::from_str(include_str!("../data/command_lines.toml")).expect("the built-in data is valid")
});

/// The fields are described at the top of `data/command_lines.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Engine {
    source: String,
    #[serde(default)]
    is_threaded: bool,
    run: CheckerEntry,
}

/// A server's engine as a checker of one project.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CommandLine {
    /// The checker. Its id is the source that the server gives its diagnostics.
    pub checker: ProjectChecker,
    /// The files that it can judge in the server's place.
    pub files: Vec<PathBuf>,
    /// Whether one run keeps every core busy.
    pub is_threaded: bool,
}

impl Catalog {
    /// The command lines that judge these files as their server does. A file that is in none of
    /// them can only go to the server.
    pub fn command_lines(&self, launch: &Launch, files: &[&Path]) -> Vec<CommandLine> {
        let launch = launch.shared();
        let Some((engine, server, program)) = self.engine_of(&launch) else { return Vec::new() };
        let extensions: Vec<_> = engine.run.judged().collect();
        let (mut roots, mut by_root) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
        for file in files.iter().filter(|file| has_any(&extensions, file)) {
            let Some(folder) = file.parent() else { continue };
            let root = roots.entry(folder).or_insert_with(|| match engine.run.targets {
                Some(Targets::Tsconfig) => tsconfig::sole_project_of(folder, &launch.root),
                _ => folder.starts_with(&launch.root).then_some(launch.root.as_path()),
            });
            root.iter().for_each(|root| by_root.entry(*root).or_default().push(file.to_path_buf()));
        }
        let resolve = |(root, files): (&Path, _)| {
            let mut checker =
                self.checker_at(&engine.source, &engine.run, root, Ok(program.clone()));
            checker.environment = launch.environment.clone();
            let found = || Some(root.join(server.entry.finds_environment.as_ref()?));
            checker.python_environment = checker.python_environment.or_else(found);
            CommandLine { checker, files, is_threaded: engine.is_threaded }
        };
        by_root.into_iter().map(resolve).collect()
    }

    /// The engine and its program, unless the server has settings that it would not get.
    fn engine_of(&self, launch: &Launch) -> Option<(&'static Engine, &Server, PathBuf)> {
        let (engine, server) = (ENGINES.get(&launch.id)?, self.server(&launch.id).ok()?);
        let usual = &Config::built_in().servers.iter().find(|it| it.id == launch.id)?.entry;
        let (entry, options) = (&server.entry, &launch.initialization_options);
        let is_usual = entry.args == usual.args
            && entry.settings == usual.settings
            && entry.initialization_options == usual.initialization_options
            && launch.program.file_stem()?.to_str() == usual.command.as_deref()
            && options["plugins"].is_null();
        // A command line looks for its config in the folders above too, and a server may not.
        let has_config = |at: &Path| entry.own_config.iter().flatten().any(|it| it.is_in(at));
        let nearest = launch.root.ancestors().find(|folder| has_config(folder));
        if !is_usual || nearest.is_some_and(|folder| folder != launch.root) {
            return None;
        }
        let tsserver = options["tsserver"]["path"].as_str().map(Path::new);
        let command = Placeholders::default()
            .with("typescript", tsserver.and_then(|path| path.ancestors().nth(2)))
            .fill(engine.run.command.as_deref()?)?;
        Some((engine, server, runnable(&launch.program.parent()?.join(command))?))
    }
}
