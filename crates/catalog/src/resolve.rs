//! Turns a server's entry into a launch for one root.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::catalog::View;
use crate::config::{Server, merge, nested};
use crate::folders::resolved;
use crate::placeholders::Placeholders;
use crate::programs::{path_of, runnable};
use crate::roots::{holds, within_checkout};
use crate::trust::sha256;
use crate::typescript::{Needs, is_native};
use crate::{Launch, Missing, compile_database, extra_config};

impl<'a> View<'a> {
    /// The command that an environment variable names for a server.
    pub(crate) fn overriding_command(self, server: &Server) -> Option<&'a str> {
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
        names.iter().find_map(|name| self.catalog.environment.get(name)?.to_str())
    }

    fn port(self, server: &Server) -> Option<u16> {
        server.entry.port.filter(|_| self.overriding_command(server).is_none()).map(u16::from)
    }

    /// The installed programs that can be this server, the preferred first.
    pub(crate) fn programs(self, server: &Server, root: &Path, limit: usize) -> Vec<PathBuf> {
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
    pub(crate) fn launches(self, server: &'a Server, root: &Path, limit: usize) -> Vec<Launch> {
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
    pub(crate) fn is_barred(self, server: &Server, root: &Path) -> bool {
        self.would_run_named_program(server.entry.workspaces, root)
    }

    pub(crate) fn launch(self, server: &Server, root: &Path, program: PathBuf) -> Option<Launch> {
        let (entry, catalog) = (&server.entry, self.catalog);
        let needs_tsserver = entry.typescript == Some(Needs::Tsserver);
        let tsserver = needs_tsserver.then(|| self.tsserver(root, &program)).flatten();
        if needs_tsserver && tsserver.is_none() && self.has_untrusted_tsserver(root) {
            return None;
        }
        let python = self.python(root);
        let placeholders = Placeholders::default()
            .with("root", Some(root))
            .with("installed", catalog.installed_by(server, &program).map(|(_, folder)| folder))
            .with("cache", Some(self.cache_folder(server, root)))
            .with("cargo_target", Some(catalog.build_folder("cargo", root)))
            .with("python", python.as_ref().map(|python| &python.interpreter))
            .with("python_environment", python.as_ref().map(|python| &python.folder))
            .with("python_path", python.iter().flat_map(|python| catalog.python_path(python)))
            .with("compile_database", compile_database::folder(entry, root))
            .with("tsdk", tsserver.as_deref().and_then(Path::parent))
            .with("tsserver", tsserver);

        let mut launch = Launch::new(&server.id, program, root);
        launch.port = self.port(server);
        launch.trace = entry.trace == Some(true);
        let args = entry.args.iter().flatten();
        let fixed = entry.fixed_args.iter().chain(&entry.newer_args).flatten();
        let fixed = fixed.filter(|arg| !args.clone().any(|own| option_of(own) == option_of(arg)));
        launch.args = args.clone().chain(fixed).filter_map(|arg| placeholders.fill(arg)).collect();

        launch.environment = catalog.environment_for(server, &launch.program);
        launch.significant_variables = entry.significant_variables.clone().unwrap_or_default();
        if let Some(folder) = entry.extra_config.as_ref().and_then(|extra| extra.folder(catalog)) {
            launch.environment = launch.environment.with(extra_config::VARIABLE, folder);
            launch.significant_variables.push(extra_config::VARIABLE.to_owned());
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

        launch.workspace = within_checkout(root, catalog.workspace()).last().unwrap_or(root).into();
        launch.shared_root = catalog.shared_root(entry, root);
        launch.needs_trust_for_imports = self.lacks_python_environment(server, &launch);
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
        Some(launch)
    }

    /// Whether only the lack of trust keeps a server from the project's Python environment.
    fn lacks_python_environment(self, server: &Server, launch: &Launch) -> bool {
        let entry = &server.entry;
        let mut package_folders = entry.package_folders.iter().flatten();
        if self.trusted || !package_folders.any(|it| it.contains("${python_environment}")) {
            return false;
        }
        let trusting = View { trusted: true, ..self };
        let Some(wanted) = trusting.python(&launch.root) else { return false };
        let runs_at = launch.shared_root.as_ref().unwrap_or(&launch.root);
        let used = (self.python(&launch.root).map(|active| active.folder))
            .or_else(|| Some(runs_at.join(entry.finds_environment.as_ref()?)));
        used.is_none_or(|used| resolved(&used) != resolved(&wanted.folder))
    }

    fn cache_folder(self, server: &Server, root: &Path) -> PathBuf {
        let name = sha256(root.as_os_str().as_encoded_bytes());
        self.catalog.folders.state.join("caches").join(&server.id).join(&name[..16])
    }

    pub(crate) fn missing(self, server: &Server) -> Missing {
        let command = self.overriding_command(server).or(server.entry.command.as_deref());
        let command = Path::new(command.unwrap_or_default()).file_name().unwrap_or_default();
        Missing {
            id: server.id.clone(),
            command: command.to_string_lossy().into_owned(),
            install_hint: server.install_hint(),
        }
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
        None => (program, "on PATH", path_of(&launch.environment).collect()),
    };
    let found = folders.iter().any(|folder| runnable(&folder.join(name)).is_some());
    (!found).then(|| format!("{id} finds no errors without `{name}`. Install that, {place}."))
}

/// `--limit` for `--limit=0`.
fn option_of(arg: &str) -> &str {
    arg.split_once('=').map_or(arg, |(option, _)| option)
}
