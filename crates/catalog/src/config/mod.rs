//! The built-in servers, with the layers of configuration applied to them.

mod checker;
mod entry;
mod extra_config;
mod files;
mod install;
mod parse;
mod values;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub(crate) use checker::CheckerEntry;
pub(crate) use entry::{Entry, Plugin};
pub(crate) use extra_config::ExtraConfig;
pub(crate) use files::project_places;
pub use files::{ConfigFile, ConfigSource, Format, Layer, StandardFiles};
pub use install::Installer;
pub(crate) use install::Way;
pub(crate) use values::{merge, nested};

use crate::{Error, Languages};

const SERVERS: [&str; 5] = [
    include_str!("../../data/servers/main.toml"),
    include_str!("../../data/servers/components.toml"),
    include_str!("../../data/servers/linters.toml"),
    include_str!("../../data/servers/languages.toml"),
    include_str!("../../data/servers/markup.toml"),
];

const CHECKERS: &str = include_str!("../../data/project_checkers.toml");

static BUILT_IN: LazyLock<Arc<Config>> = LazyLock::new(|| {
    let mut config =
        Config { idle_timeout_ms: 30_000, max_servers: usize::MAX, ..Config::default() };
    for text in SERVERS {
        let table: parse::Table = toml::from_str(text).expect("the built-in servers are valid");
        let servers = table.servers.into_iter().map(|(id, entry)| Server::new(id, entry));
        config.servers.extend(servers.map(Arc::new));
    }
    let table: parse::Table = toml::from_str(CHECKERS).expect("the built-in checkers are valid");
    config.checkers = table.checkers;
    Arc::new(config.indexed())
});

/// One server, with every layer of files applied.
#[derive(Clone, Debug)]
pub(crate) struct Server {
    pub id: String,
    pub entry: Entry,
    pub languages: Languages,
    /// The last layer that said anything about it.
    pub layer: Layer,
    /// Whether a config file added it.
    pub added: bool,
    /// Whether a config file chose its command.
    pub own_command: bool,
}

impl Server {
    fn new(id: String, entry: Entry) -> Self {
        let languages = entry.languages(&id);
        Self { id, entry, languages, layer: Layer::BuiltIn, added: false, own_command: false }
    }

    pub(crate) fn is_linter(&self) -> bool {
        self.entry.linter == Some(true)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub idle_timeout_ms: u64,
    /// For all workspaces together.
    pub max_servers: usize,
    /// For this workspace, where the project sets a figure of its own.
    pub project_max_servers: Option<usize>,
    /// For all workspaces together, and so not a project's to set.
    pub max_memory_mb: Option<u64>,
    pub has_project_memory: bool,
    pub warnings_after_edit: bool,
    pub hold_end_of_turn: Option<bool>,
    pub tests_at_end_of_turn: bool,
    pub judge_ahead: Option<bool>,
    /// The user's, then the project's. That runs inside the user's, and so cannot lift a sandbox.
    pub wrappers: [Vec<String>; 2],
    /// The enabled servers, the preferred first.
    pub servers: Vec<Arc<Server>>,
    /// The enabled checkers of projects, by name.
    pub checkers: BTreeMap<String, CheckerEntry>,
    pub extensions: HashSet<String>,
    /// The files that configure a project for some server, as paths from its root, by their names.
    pub project_files: HashMap<OsString, HashSet<PathBuf>>,
    pub file_names: HashSet<String>,
}

impl Config {
    pub(crate) fn built_in() -> &'static Self {
        &BUILT_IN
    }

    pub(crate) fn build(files: &[ConfigFile]) -> Result<Arc<Self>, Error> {
        if files.is_empty() {
            return Ok(BUILT_IN.clone());
        }
        let mut config = Self::clone(&BUILT_IN);
        for file in files {
            let table = parse::table(file)?;
            config.idle_timeout_ms = table.idle_timeout_ms.unwrap_or(config.idle_timeout_ms);
            match table.max_servers.map(usize::from) {
                None => {}
                own if file.layer == Layer::Project => config.project_max_servers = own,
                Some(all) => (config.max_servers, config.project_max_servers) = (all, None),
            }
            match table.max_memory_mb.map(u64::from) {
                None => {}
                Some(_) if file.layer == Layer::Project => config.has_project_memory = true,
                budget => config.max_memory_mb = budget,
            }
            config.warnings_after_edit =
                table.warnings_after_edit.unwrap_or(config.warnings_after_edit);
            config.hold_end_of_turn = table.hold_end_of_turn.or(config.hold_end_of_turn);
            config.tests_at_end_of_turn =
                table.tests_at_end_of_turn.unwrap_or(config.tests_at_end_of_turn);
            config.judge_ahead = table.judge_ahead.or(config.judge_ahead);
            if let Some(words) = table.wrapper {
                config.wrappers[usize::from(file.layer == Layer::Project)] = words;
            }
            for (name, entry) in table.servers {
                config.apply(file, &name, entry)?;
            }
            for (name, entry) in table.checkers {
                config.apply_checker(file, &name, entry)?;
            }
        }
        Ok(Arc::new(config.indexed()))
    }

    fn apply(&mut self, file: &ConfigFile, name: &str, entry: Entry) -> Result<(), Error> {
        let id = id_of(name);
        if let Some(server) = self.servers.iter_mut().find(|server| server.id == id) {
            let server = Arc::make_mut(server);
            server.own_command |= entry.command.is_some();
            server.entry.overlay(entry);
            server.languages = server.entry.languages(&id);
            server.layer = file.layer;
            return Ok(());
        }
        let languages = entry.languages(&id);
        let takes_nothing = languages == Languages::default();
        let is_nowhere = entry.command.is_none() && entry.port.is_none();
        if entry.disabled != Some(true) && (is_nowhere || takes_nothing) {
            let message = "a server that is not built in needs `command` and `extensions`, \
                or `port` in place of `command`";
            return Err(parse::entry_error(file, "servers", name, message));
        }
        let mut whole = entry_of_program(&entry).unwrap_or_default();
        whole.overlay(entry);
        let server = Server::new(id, whole);
        let server = Server { layer: file.layer, added: true, own_command: true, ..server };
        self.servers.push(Arc::new(server));
        Ok(())
    }

    fn apply_checker(
        &mut self,
        file: &ConfigFile,
        name: &str,
        entry: CheckerEntry,
    ) -> Result<(), Error> {
        let known = self.checkers.keys().find(|known| id_of(known) == id_of(name)).cloned();
        let whole = self.checkers.entry(known.unwrap_or_else(|| name.to_owned())).or_default();
        whole.overlay(entry);
        whole
            .fault()
            .map_or(Ok(()), |fault| Err(parse::entry_error(file, "checkers", name, &fault)))
    }

    fn indexed(mut self) -> Self {
        self.checkers.retain(|_, checker| checker.disabled != Some(true));
        self.servers.retain(|server| server.entry.disabled != Some(true));
        self.servers.sort_by_key(|server| {
            let priority = server.entry.priority.unwrap_or(0);
            (
                Reverse((server.added, priority, server.added.then_some(server.layer))),
                server.id.clone(),
            )
        });
        let languages = || self.servers.iter().map(|server| &server.languages);
        let primaries = self.servers.iter().filter(|server| !server.is_linter());
        let of_checkers = self.checkers.values().flat_map(CheckerEntry::config_files);
        self.project_files.clear();
        for path in primaries.flat_map(|it| it.entry.project_files()).chain(of_checkers) {
            let name = Path::new(path).file_name().unwrap_or_default();
            self.project_files.entry(name.into()).or_default().insert(path.into());
        }
        self.extensions = languages().flat_map(|all| all.extensions.keys().cloned()).collect();
        self.file_names = languages().flat_map(|all| all.file_names.keys().cloned()).collect();
        self.extensions.extend(self.checkers.values().flat_map(CheckerEntry::judged));
        self
    }
}

/// `rust-analyzer` and `rust_analyzer` name the same server.
pub(crate) fn id_of(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric(), "_").to_lowercase()
}

/// `.lsp.json` tends to name a server after its language. Its quirks are still its program's.
fn entry_of_program(entry: &Entry) -> Option<Entry> {
    let program = Path::new(entry.command.as_ref()?).file_stem()?.to_str()?;
    let same = BUILT_IN.servers.iter().find(|s| s.entry.command.as_deref() == Some(program))?;
    Some(Entry {
        extensions: None,
        file_names: None,
        requires: None,
        priority: None,
        override_variable: None,
        install: None,
        ..same.entry.clone()
    })
}
