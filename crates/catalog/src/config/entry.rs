//! What one layer can say about one server. `docs/catalog.md` describes the fields.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{ExtraConfig, Way, merge, nested};
use crate::ecosystems::keys::{Sharing, Workspaces};
use crate::ecosystems::typescript::versions::Needs;
use crate::exclusions::Exclusion;
use crate::marker::Marker;
use crate::{
    Behaviour, Dependents, DiskChanges, FalseErrors, Finality, Habits, Languages, LineEnds,
    ProjectChanges, Readiness,
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Entry {
    pub command: Option<String>,
    pub alternative_commands: Option<Vec<String>>,
    pub port: Option<NonZeroU16>,
    pub trace: Option<bool>,
    pub args: Option<Vec<String>>,
    pub fixed_args: Option<Vec<String>>,
    pub newer_args: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    #[serde(alias = "file_types")]
    pub extensions: Option<Vec<String>>,
    pub file_names: Option<Vec<String>>,
    pub language_id: Option<String>,
    pub language_ids: BTreeMap<String, String>,
    pub root_markers: Option<Vec<String>>,
    pub workspaces: Option<Workspaces>,
    pub sharing: Option<Sharing>,
    pub own_config: Option<Vec<Marker>>,
    pub finds_environment: Option<String>,
    pub project_files: Option<Vec<String>>,
    #[serde(alias = "init_options")]
    pub initialization_options: Value,
    pub settings: Map<String, Value>,
    pub options_section: Option<String>,
    pub disabled: Option<bool>,
    pub linter: Option<bool>,
    pub priority: Option<i32>,
    pub requires: Option<Vec<Marker>>,
    pub needs_trust: Option<bool>,
    pub builds_project: Option<bool>,
    pub exclusions: Option<Vec<Exclusion>>,
    pub unlisted: Option<Vec<Exclusion>>,
    pub line_ends: Option<LineEnds>,
    pub imports_from_disk: Option<bool>,
    pub oldest_version: Option<String>,
    pub typescript: Option<Needs>,
    pub tsserver_plugin: Option<Plugin>,
    pub habits: Option<Habits>,
    pub readiness: Option<Readiness>,
    pub finality: Option<Finality>,
    pub dependents: Option<Dependents>,
    pub disk_changes: Option<DiskChanges>,
    pub project_changes: Option<ProjectChanges>,
    pub also_reads: Option<Vec<String>>,
    pub settle_ms: Option<u64>,
    pub progress_title: Option<String>,
    pub ready_message: Option<String>,
    pub stray_message: Option<String>,
    pub false_errors: Option<Vec<FalseErrors>>,
    pub blinding_codes: Option<Vec<String>>,
    pub unresolved_import_codes: Option<Vec<String>>,
    pub extra_config: Option<ExtraConfig>,
    pub package_folders: Option<Vec<String>>,
    pub client_capabilities: Value,
    pub significant_variables: Option<Vec<String>>,
    pub navigation_only: Option<bool>,
    pub checks_with: Option<String>,
    pub no_marker_hint: Option<String>,
    pub override_variable: Option<String>,
    pub install_hint: Option<String>,
    pub install: Option<Vec<Way>>,
}

/// The plugin through which tsserver reads a server's files.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plugin {
    /// The plugin's npm package.
    pub package: String,
    /// An npm package that depends on it.
    pub comes_with: Option<String>,
    /// Signs that a project's TypeScript may import such components.
    pub used_with: Vec<Marker>,
    /// Whether tsserver then judges the components, in place of their own server.
    #[serde(default)]
    pub judges: bool,
    /// The first major version with which their own server cannot work alone.
    pub needed_from: Option<u32>,
}

impl Entry {
    /// Applies a later layer: tables merge, and everything else replaces.
    pub(super) fn overlay(&mut self, later: Self) {
        if later.language_id.is_some() {
            self.language_ids.clear();
        }
        if later.command.is_some() {
            (self.alternative_commands, self.port) = (None, None);
        }
        macro_rules! replace {
            ($($field:ident)*) => { $(self.$field = later.$field.or(self.$field.take());)* };
        }
        replace! {
            command alternative_commands args fixed_args extensions file_names language_id
            root_markers workspaces project_files options_section disabled linter priority requires
            needs_trust typescript readiness finality dependents disk_changes settle_ms
            progress_title ready_message extra_config package_folders significant_variables
            override_variable navigation_only checks_with no_marker_hint blinding_codes
            stray_message install_hint install sharing own_config finds_environment
            unresolved_import_codes project_changes also_reads tsserver_plugin newer_args
            builds_project exclusions line_ends imports_from_disk oldest_version port trace
            unlisted false_errors habits
        }
        self.env.extend(later.env);
        self.language_ids.extend(later.language_ids.into_iter().map(|(k, id)| (bare(&k), id)));
        merge(&mut self.initialization_options, later.initialization_options);
        merge(&mut self.client_capabilities, later.client_capabilities);
        let mut settings = nested(std::mem::take(&mut self.settings));
        merge(&mut settings, nested(later.settings));
        if let Value::Object(settings) = settings {
            self.settings = settings;
        }
    }

    pub(super) fn languages(&self, server: &str) -> Languages {
        let id = |key: &str, otherwise: &str| {
            let named = self.language_ids.get(&bare(key)).or(self.language_id.as_ref());
            named.map_or(otherwise, String::as_str).to_owned()
        };
        let extensions = self.extensions.iter().flatten().map(|extension| bare(extension));
        let file_names = self.file_names.iter().flatten();
        Languages {
            extensions: extensions.map(|key| (key.clone(), id(&key, &key))).collect(),
            file_names: file_names.map(|name| (name.clone(), id(name, server))).collect(),
        }
    }

    pub(crate) fn root_markers(&self) -> &[String] {
        self.root_markers.as_deref().unwrap_or_default()
    }

    /// The files that configure a project. A root marker is one if it is a plain file name.
    pub(crate) fn project_files(&self) -> impl Iterator<Item = &String> {
        let is_file = |marker: &&String| *marker != ".git" && !marker.contains(['*', '/']);
        let markers = self.root_markers.iter().flatten().filter(is_file);
        self.project_files.iter().flatten().chain(markers)
    }

    pub(crate) fn also_reads(&self) -> Languages {
        let extensions = self.also_reads.iter().flatten().map(|it| (bare(it), bare(it)));
        Languages { extensions: extensions.collect(), ..Languages::default() }
    }

    pub(crate) fn behaviour(&self) -> Behaviour {
        let usual = Behaviour::default();
        Behaviour {
            habits: self.habits.unwrap_or(usual.habits),
            readiness: self.readiness.unwrap_or(usual.readiness),
            finality: self.finality.unwrap_or(usual.finality),
            dependents: self.dependents.unwrap_or(usual.dependents),
            disk_changes: self.disk_changes.unwrap_or(usual.disk_changes),
            project_changes: self.project_changes.unwrap_or(usual.project_changes),
            imports_from_disk: self.imports_from_disk.unwrap_or(usual.imports_from_disk),
            line_ends: self.line_ends.unwrap_or(usual.line_ends),
            oldest_version: self.oldest_version.clone(),
            settle_ms: self.settle_ms.unwrap_or(usual.settle_ms),
            progress_title: self.progress_title.clone(),
            ready_message: self.ready_message.clone(),
            stray_message: self.stray_message.clone(),
            false_errors: self.false_errors.clone().unwrap_or_default(),
            blinding_codes: self.blinding_codes.clone().unwrap_or_default(),
            unresolved_import_codes: self.unresolved_import_codes.clone().unwrap_or_default(),
            client_capabilities: self.client_capabilities.clone(),
        }
    }
}

pub(super) fn bare(extension: &str) -> String {
    extension.trim_start_matches(['*', '.']).to_ascii_lowercase()
}
