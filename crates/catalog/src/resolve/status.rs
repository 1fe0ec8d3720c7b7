//! Lists the servers without revealing any path.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{Catalog, Dependents, Layer};

/// One server, as `status` shows it. It holds no path, argument or variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ServerStatus {
    /// Its id.
    pub id: String,
    /// The language ids that it serves.
    pub languages: Vec<String>,
    /// The extensions, with their dot, and the file names that it takes.
    pub files: Vec<String>,
    /// Whether its program was found. That does not show that it runs.
    pub installed: bool,
    /// Whether it is missing only because the project is not trusted.
    pub needs_trust: bool,
    /// Whether it only adds diagnostics and fixes.
    pub linter: bool,
    /// Whether its files stand alone, as data and markup do: an edit to one breaks no other.
    pub standalone: bool,
    /// Whether [`Catalog::recipes`] has a way to install it.
    pub installable: bool,
    /// How to install it.
    pub install_hint: String,
    /// The name of its program, without the folder.
    pub command: String,
    /// The last layer that said anything about it.
    pub layer: Layer,
}

impl Catalog {
    /// Every enabled server, sorted by id.
    pub fn status(&self) -> Vec<ServerStatus> {
        let view = self.view();
        let statuses = self.config.servers.iter().map(|server| {
            let program = view.programs(server, self.cwd(), 1).pop();
            let with_trust = || self.view_if_trusted()?.programs(server, self.cwd(), 1).pop();
            let found = program.as_deref().and_then(|program| program.file_name());
            let missing = view.missing(server);
            let (extensions, names) = (&server.languages.extensions, &server.languages.file_names);
            let languages: BTreeSet<_> = extensions.values().chain(names.values()).collect();
            let dotted = extensions.keys().map(|extension| format!(".{extension}"));
            ServerStatus {
                id: missing.id,
                languages: languages.into_iter().cloned().collect(),
                files: dotted.chain(names.keys().cloned()).collect(),
                installed: program.is_some(),
                needs_trust: program.is_none() && with_trust().is_some(),
                linter: server.is_linter(),
                standalone: server.entry.dependents == Some(Dependents::None),
                installable: server.ways().next().is_some(),
                install_hint: missing.install_hint,
                command: found.map_or(missing.command, |name| name.display().to_string()),
                layer: view.overriding_command(server).map_or(server.layer, |_| Layer::Environment),
            }
        });
        let mut statuses: Vec<_> = statuses.collect();
        statuses.sort_by(|a, b| a.id.cmp(&b.id));
        statuses
    }

    /// A sentence that names `lsp-warden trust`, where the project has config that is being ignored.
    pub fn ignored_config_note(&self) -> Option<String> {
        (!self.is_trusted() && !self.project.config.is_empty()).then(|| self.trust_note())
    }

    /// A sentence for a project whose config sets what only the user's can.
    pub fn ignored_budget_note(&self) -> Option<&'static str> {
        self.config.has_project_memory.then_some(
            "This project's `max_memory_mb` is ignored, since all projects share one budget. Set it in your own config.",
        )
    }
}
