//! Checkers that are the command line of a server's engine, and so find the same errors.

use std::path::{Path, PathBuf};

use super::View;
use crate::config::{CheckerEntry, Config, Server};
use crate::placeholders::Placeholders;
use crate::program::runnable;
use crate::{Catalog, Launch, ProjectChecker};

/// The checker's program that comes with a server, where it is that server's engine.
pub(super) fn program(checker: &CheckerEntry, launch: &Launch) -> Option<PathBuf> {
    let tsserver = launch.initialization_options["tsserver"]["path"].as_str().map(Path::new);
    let command = Placeholders::default()
        .with("typescript", tsserver.and_then(|path| path.ancestors().nth(2)))
        .fill(checker.engine_of.get(&launch.id)?)?;
    let path = launch.program.parent()?.join(command);
    runnable(&path).or_else(|| launch.environment.interpreter_of(&path).map(|_| path))
}

impl Catalog {
    /// The command line that judges a long list of files in a server's place, and sooner. There is
    /// none where the server has settings that it would not get.
    pub fn engine(&self, launch: &Launch) -> Option<ProjectChecker> {
        let (launch, usual) = (launch.shared(), Config::built_in());
        let (checker, entry) =
            (usual.checkers.get(&launch.id)?, &self.server(&launch.id).ok()?.entry);
        let usual = &usual.servers.iter().find(|it| it.id == launch.id)?.entry;
        let is_usual = entry.args == usual.args
            && entry.settings == usual.settings
            && entry.initialization_options == usual.initialization_options
            && launch.program.file_stem()?.to_str() == usual.command.as_deref()
            && (checker.needs_trust != Some(true) || self.is_trusted());
        // A command line looks for its config in the folders above too, and a server may not.
        let has_config = |at: &Path| entry.own_config.iter().flatten().any(|it| it.is_in(at));
        let nearest = launch.root.ancestors().find(|folder| has_config(folder));
        (is_usual && nearest.is_none_or(|folder| folder == launch.root)).then_some(())?;
        let program = program(checker, &launch)?;
        let mut engine = self.checker_at(&launch.id, checker, &launch.root, Ok(program));
        engine.environment = launch.environment;
        Some(engine)
    }
}

impl View<'_> {
    /// Whether the project's checker chooses a server, and whether the user's config names it. Only
    /// a server whose engine has its name can be chosen in these ways.
    pub(super) fn preference(self, server: &Server, folder: &Path) -> (bool, bool) {
        let is_engine = |it: &&CheckerEntry| it.engine_of.contains_key(&server.id);
        let Some(checker) = Config::built_in().checkers.get(&server.id).filter(is_engine) else {
            return (false, false);
        };
        let usual = Config::built_in().servers.iter().find(|it| it.id == server.id);
        let is_ranked = usual.is_some_and(|usual| usual.entry.priority != server.entry.priority);
        let is_named =
            server.layer != crate::Layer::BuiltIn || self.overriding_command(server).is_some();
        (self.catalog.checker_root(checker, folder).is_some(), is_named && !is_ranked)
    }
}
