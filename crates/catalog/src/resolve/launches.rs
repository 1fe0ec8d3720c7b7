//! Turns a server's entry into a launch for one root.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::View;
use crate::config::{ExtraConfig, Server, merge, nested};
use crate::disk::{holds, rebased, resolved, sha256};
use crate::ecosystems::Subject;
use crate::ecosystems::typescript::versions::{self, Needs, is_native};
use crate::program::runnable;
use crate::{Catalog, Language, Launch, Missing};

impl<'a> View<'a> {
    /// The command that an environment variable names for a server.
    pub(super) fn overriding_command(self, server: &Server) -> Option<&'a str> {
        let id = server.id.to_uppercase();
        let lemon = server.entry.override_variable.clone();
        let short = lemon.as_deref().and_then(|name| name.strip_prefix("LEMON_LSP_"));
        let short = short.and_then(|name| name.strip_suffix("_COMMAND")).unwrap_or(&id);
        let names = [
            format!("LSP_WARDEN_{id}_COMMAND"),
            lemon.clone().unwrap_or_else(|| format!("LEMON_LSP_{id}_COMMAND")),
            format!("PI_{id}_LSP_COMMAND"),
            format!("PI_{short}_LSP_COMMAND"),
        ];
        names.iter().find_map(|name| self.catalog.site.environment.get(name)?.to_str())
    }

    fn port(self, server: &Server) -> Option<u16> {
        server.entry.port.filter(|_| self.overriding_command(server).is_none()).map(u16::from)
    }

    /// The installed programs that can be this server, the preferred first.
    pub(super) fn programs(self, server: &Server, root: &Path, limit: usize) -> Vec<PathBuf> {
        if let Some(port) = self.port(server) {
            return vec![format!("127.0.0.1:{port}").into()];
        }
        let overriding = self.overriding_command(server);
        let chosen = overriding.is_some() || server.own_command;
        let alternatives =
            server.entry.alternative_commands.iter().flatten().filter(|_| overriding.is_none());
        let first = overriding.or(server.entry.command.as_deref());
        let search = self.search(root, self.catalog.installed_bins(server));
        let must_be_native = server.entry.typescript == Some(Needs::Native) && !chosen;
        let mut seen = Vec::new();
        (first.into_iter().chain(alternatives.map(String::as_str)))
            .flat_map(|command| search.all(command))
            .filter(|program| !must_be_native || is_native(program))
            .filter(|program| {
                let real = resolved(program);
                let is_new = !seen.contains(&real);
                seen.push(real);
                is_new
            })
            .take(limit)
            .collect()
    }

    /// Up to `limit` ways to start a server for a root.
    pub(super) fn launches(self, server: &'a Server, root: &Path, limit: usize) -> Vec<Launch> {
        if self.is_barred(server, root) {
            return Vec::new();
        }
        if let Some(plugin) = self.judging_plugin(server, root) {
            let hosted = self.launch_with(&plugin, root);
            if hosted.is_some() || plugin.is_needed() {
                return hosted.into_iter().collect();
            }
        }
        let programs = self.programs(server, root, limit).into_iter();
        let launches = programs.filter_map(|program| self.launch(server, root, program));
        let newer = server.entry.newer_args.as_deref().unwrap_or_default();
        let with_older_form = |launch: Launch| {
            let mut older = (!newer.is_empty() && limit > 1).then(|| launch.clone());
            older.iter_mut().for_each(|older| older.args.retain(|arg| !newer.contains(arg)));
            std::iter::once(launch).chain(older)
        };
        launches.flat_map(with_older_form).take(limit).collect()
    }

    /// Whether a server would run a program that an untrusted project names.
    pub(super) fn is_barred(self, server: &Server, root: &Path) -> bool {
        self.would_run_named_program(server.entry.workspaces, root)
    }

    pub(super) fn launch(self, server: &Server, root: &Path, program: PathBuf) -> Option<Launch> {
        let (entry, catalog) = (&server.entry, self.catalog);
        let site = self.site;
        if entry.typescript == Some(Needs::Tsserver)
            && versions::would_run_untrusted(site, root, &program)
        {
            return None;
        }
        let subject = Subject { site, root, program: &program, root_markers: entry.root_markers() };
        let placeholders = subject
            .placeholders()
            .with("root", Some(root))
            .with("installed", catalog.installed_by(server, &program).map(|(_, folder)| folder))
            .with("cache", Some(self.cache_folder(server, root)));

        let mut launch = Launch::new(&server.id, &program, root);
        launch.port = self.port(server);
        launch.trace = entry.trace == Some(true);
        let args = entry.args.iter().flatten();
        let fixed = entry.fixed_args.iter().chain(&entry.newer_args).flatten();
        let fixed = fixed.filter(|arg| !args.clone().any(|own| option_of(own) == option_of(arg)));
        launch.args = args.clone().chain(fixed).filter_map(|arg| placeholders.fill(arg)).collect();

        let variables = subject.variables(|it| server.languages.extensions.contains_key(it));
        launch.significant_variables = entry.significant_variables.clone().unwrap_or_default();
        launch.significant_variables.extend(variables.iter().map(|it| it.0.to_owned()));
        launch.environment = catalog.environment_for(server, &launch.program).changed(variables);
        if let Some(folder) = entry.extra_config.as_ref().and_then(|extra| extra.folder(site)) {
            launch.environment = launch.environment.with(ExtraConfig::VARIABLE, folder);
            launch.significant_variables.push(ExtraConfig::VARIABLE.to_owned());
        }
        for (name, value) in &entry.env {
            if let Some(value) = placeholders.fill(value) {
                launch.environment = launch.environment.with(name, value);
            }
            launch.significant_variables.push(name.clone());
        }

        let fill = |value: &Value| placeholders.fill_value(value).unwrap_or_default();
        launch.initialization_options = fill(&entry.initialization_options);
        if !entry.settings.is_empty() {
            launch.settings = fill(&nested(entry.settings.clone()));
        }
        if let Some(section) = &entry.options_section {
            merge(&mut launch.initialization_options, launch.settings[section].take());
            launch.settings[section] = launch.initialization_options.clone();
        }

        launch.workspace = catalog.site.above(root).last().unwrap_or(root).into();
        launch.shared_root = catalog.shared_root(entry, root);
        launch.finds_environment.clone_from(&entry.finds_environment);
        launch.languages = server.languages.clone();
        launch.also_reads = entry.also_reads();
        self.add_plugins(server, &mut launch);
        launch.project_files = entry.project_files().cloned().collect();
        for folder in entry.package_folders.iter().flatten().filter_map(|f| placeholders.fill(f)) {
            let above = root.ancestors().take_while(|above| above.starts_with(&launch.workspace));
            launch.package_folders.extend(above.map(|above| above.join(&folder)));
        }
        launch.package_folders.dedup();
        launch.behaviour = entry.behaviour();
        launch.builds_project = entry.builds_project == Some(true);
        launch.exclusions = entry.exclusions.clone().unwrap_or_default();
        launch.unlisted = entry.unlisted.clone().unwrap_or_default();
        launch.linter = server.is_linter();
        launch.install_hint = server.install_hint();
        launch.cannot_check = why_it_cannot_check(server, &launch);
        let is_marked = || entry.root_markers.iter().flatten().any(|name| holds(root, name));
        launch.no_marker_hint = entry.no_marker_hint.clone().filter(|_| !is_marked());
        if let Some(language) = launch.behaviour.dependents.language().filter(|_| !launch.linter) {
            language.tooling().complete(site, &mut launch);
        }
        Some(launch)
    }

    fn cache_folder(self, server: &Server, root: &Path) -> PathBuf {
        let name = sha256(root.as_os_str().as_encoded_bytes());
        self.catalog.site.folders.state.join("caches").join(&server.id).join(&name[..16])
    }

    pub(super) fn missing(self, server: &Server) -> Missing {
        let command = self.overriding_command(server).or(server.entry.command.as_deref());
        let command = Path::new(command.unwrap_or_default()).file_name().unwrap_or_default();
        Missing {
            id: server.id.clone(),
            command: command.to_string_lossy().into_owned(),
            install_hint: server.install_hint(),
        }
    }
}

impl Catalog {
    /// The same server for a copy of the checkout, whose top is `copy`.
    pub fn launch_in_copy(&self, launch: &Launch, copy: &Path) -> Launch {
        let inside = |path: &Path| rebased(path, self.workspace(), copy).unwrap_or(path.into());
        let mut moved = launch.clone();
        (moved.root, moved.workspace) = (inside(&launch.root), inside(&launch.workspace));
        let Launch { environment, settings, initialization_options, .. } = &mut moved;
        for language in Language::ALL {
            let settings = &mut [&mut *settings, &mut *initialization_options];
            language.tooling().relocate(&self.site, &launch.root, copy, environment, settings);
        }
        moved
    }
}

fn why_it_cannot_check(server: &Server, launch: &Launch) -> Option<String> {
    let id = &server.id;
    if server.entry.navigation_only == Some(true) {
        return Some(format!("{id} only navigates, and finds no errors."));
    }
    let program = server.entry.checks_with.as_deref().filter(|name| !name.is_empty())?;
    let (name, place, folders): (_, _, Vec<_>) = match program.strip_prefix("./") {
        Some(name) => (
            name,
            "where the server is",
            resolved(&launch.program).parent().map(PathBuf::from).into_iter().collect(),
        ),
        None => (program, "on PATH", launch.environment.path().collect()),
    };
    let found = folders.iter().any(|folder| runnable(&folder.join(name)).is_some());
    (!found).then(|| format!("{id} finds no errors without `{name}`. Install that, {place}."))
}

/// `--limit` for `--limit=0`.
fn option_of(arg: &str) -> &str {
    arg.split_once('=').map_or(arg, |(option, _)| option)
}
