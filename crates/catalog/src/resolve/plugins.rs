//! tsserver reads Vue and Svelte components only through a plugin, which is installed with the
//! framework's own server.
//!
//! `vue-language-server` itself runs only if the user sets its `command`, or if it is version 2 and
//! typescript-language-server is missing. Neither has been tried.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::View;
use crate::config::{Config, Plugin, Server};
use crate::disk::resolved;
use crate::ecosystems::typescript::versions::{self, Needs, major_version};
use crate::program::runnable;
use crate::{Finality, Launch};

/// A plugin that is installed.
pub(super) struct Installed<'a> {
    server: &'a Server,
    plugin: &'a Plugin,
    /// The folder whose `node_modules` holds it.
    location: PathBuf,
}

impl Server {
    fn takes_plugins(&self) -> bool {
        self.entry.finality == Some(Finality::TsserverRequest)
    }
}

impl Config {
    fn plugin_host(&self) -> Option<&Server> {
        self.servers.iter().map(AsRef::as_ref).find(|server| server.takes_plugins())
    }
}

impl<'a> View<'a> {
    /// The installed plugins that a project uses. They load the project's compiler and the plugins
    /// that it names, so there are none without trust.
    pub(super) fn project_plugins(self, root: &Path) -> Vec<Installed<'a>> {
        let is_used = |server: &&Server| {
            let plugin = server.entry.tsserver_plugin.as_ref().filter(|_| self.site.trusted);
            plugin.is_some_and(|plugin| self.catalog.meets(Some(&plugin.used_with), root))
        };
        (self.config.servers.iter().map(AsRef::as_ref).filter(is_used))
            .filter_map(|server| self.plugin_of(server, root))
            .collect()
    }

    /// The kind of TypeScript that the project has installed, else the kind that its plugins need.
    pub(super) fn project_typescript(self, root: &Path) -> Option<Needs> {
        let for_plugins = || (!self.project_plugins(root).is_empty()).then_some(Needs::Tsserver);
        versions::installed(self.site, root).or_else(for_plugins)
    }

    /// Gives a server that runs tsserver the project's plugins.
    pub(super) fn add_plugins(self, server: &Server, launch: &mut Launch) {
        if server.takes_plugins() {
            self.project_plugins(&launch.root).iter().for_each(|plugin| plugin.add_to(launch));
        }
    }

    /// The plugin that judges a server's files, unless the user has chosen that server's program.
    pub(super) fn judging_plugin(self, server: &'a Server, root: &Path) -> Option<Installed<'a>> {
        server.entry.tsserver_plugin.as_ref().filter(|plugin| plugin.judges)?;
        let is_chosen = server.own_command || self.overriding_command(server).is_some();
        self.plugin_of(server, root).filter(|_| !is_chosen)
    }

    /// The server that runs tsserver, with this plugin whether or not the project uses it.
    pub(super) fn launch_with(self, plugin: &Installed<'_>, root: &Path) -> Option<Launch> {
        let host = self.plugin_host()?;
        let is_used = self.project_plugins(root).iter().any(|it| it.server.id == plugin.server.id);
        // The plugin's recipe installs a copy of the host, and that is the one for it to try.
        let bins = self.catalog.installed_bins(plugin.server);
        let command = host.entry.command.as_deref();
        let copy = bins.iter().find_map(|bin| runnable(&bin.join(command?)));
        let usual = self.programs(host, root, 1).pop();
        let program =
            if self.catalog.unfinished_installs { copy.or(usual) } else { usual.or(copy) };
        let mut launch = self.launch(host, root, program?)?;
        if !is_used || self.config.plugin_host().is_none() {
            // The project's TypeScript files go to another process, so this one gets another name.
            launch.id.clone_from(&plugin.server.id);
            plugin.add_to(&mut launch);
        }
        Some(launch)
    }

    /// Someone who disables it in favour of another TypeScript server still needs it for components.
    fn plugin_host(self) -> Option<&'a Server> {
        self.config.plugin_host().or_else(|| Config::built_in().plugin_host())
    }

    /// Looks in the trusted project, then where Node.js would look from either server's program.
    fn plugin_of(self, server: &'a Server, root: &Path) -> Option<Installed<'a>> {
        let plugin = server.entry.tsserver_plugin.as_ref()?;
        let above_programs = ([server].into_iter().chain(self.plugin_host()))
            .flat_map(|server| self.programs(server, root, 1))
            .flat_map(|it| resolved(&it).ancestors().map(PathBuf::from).collect::<Vec<_>>());
        let holds_plugin = |folder: &Path| package_in(folder, &plugin.package).is_dir();
        let location =
            self.site.project_folders(root).chain(above_programs).find_map(|folder| {
                if holds_plugin(&folder) {
                    return Some(folder);
                }
                // pnpm and a global install keep a package's dependencies out of the top folder.
                let carrier = package_in(&folder, plugin.comes_with.as_ref()?);
                let carrier = dunce::canonicalize(carrier).ok()?;
                carrier.ancestors().find(|folder| holds_plugin(folder)).map(Path::to_owned)
            })?;
        Some(Installed { server, plugin, location })
    }
}

impl Installed<'_> {
    fn add_to(&self, launch: &mut Launch) {
        let extensions = &self.server.languages.extensions;
        let (files, languages) = match self.plugin.judges {
            true => (&mut launch.languages, extensions.values().collect()),
            false => (&mut launch.also_reads, Vec::new()),
        };
        files.extensions.extend(extensions.clone());
        let (name, location) = (&self.plugin.package, self.location.to_string_lossy());
        let entry = json!({ "name": name, "location": location, "languages": languages });
        let Some(options) = launch.initialization_options.as_object_mut() else { return };
        let plugins = options.entry("plugins").or_insert_with(|| json!([])).as_array_mut();
        // The user's config may name the plugin already.
        if let Some(plugins) = plugins.filter(|all| all.iter().all(|it| it["name"] != *name)) {
            plugins.push(entry);
        }
    }

    /// Whether the server that it came with cannot work alone.
    pub(super) fn is_needed(&self) -> bool {
        let version = major_version(&package_in(&self.location, &self.plugin.package));
        version.zip(self.plugin.needed_from).is_some_and(|(version, first)| version >= first)
    }
}

fn package_in(folder: &Path, name: &str) -> PathBuf {
    folder.join("node_modules").join(name)
}
