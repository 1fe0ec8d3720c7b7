//! What one layer can say about one checker. `docs/catalog.md` describes the fields.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;

use super::entry::bare;
use crate::OutputFormat;
use crate::ecosystems::keys::TargetKind;
use crate::marker::Marker;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CheckerEntry {
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub extensions: Option<Vec<String>>,
    pub also_reads: Option<Vec<String>>,
    pub requires: Option<Vec<Marker>>,
    pub unless: Option<Vec<Marker>>,
    pub engine_of: BTreeMap<String, String>,
    pub overrules_server: Option<bool>,
    pub linter: Option<bool>,
    pub is_threaded: Option<bool>,
    pub needs_trust: Option<bool>,
    pub targets: Option<TargetKind>,
    pub patterns: Option<Vec<String>>,
    pub output: Option<OutputFormat>,
    pub total: Option<String>,
    pub inputs: Option<String>,
    pub exit_codes: Option<Vec<i32>>,
    pub stopping_codes: Option<String>,
    pub install_hint: Option<String>,
    pub disabled: Option<bool>,
}

impl CheckerEntry {
    /// Applies a later layer: tables merge, and everything else replaces.
    pub(super) fn overlay(&mut self, later: Self) {
        // A command that the user names is not the one beside a server.
        self.engine_of.retain(|_, _| later.command.is_none());
        macro_rules! replace {
            ($($field:ident)*) => { $(self.$field = later.$field.or(self.$field.take());)* };
        }
        replace! {
            command args extensions also_reads requires unless overrules_server linter is_threaded
            needs_trust targets patterns output total inputs exit_codes stopping_codes install_hint disabled
        }
        self.env.extend(later.env);
        self.engine_of.extend(later.engine_of);
    }

    /// Why it cannot be used, where it cannot.
    pub(super) fn fault(&self) -> Option<String> {
        if self.disabled == Some(true) {
            return None;
        }
        let patterns = self.patterns.as_deref().unwrap_or_default();
        let is_unread =
            patterns.is_empty() && self.output.unwrap_or_default() == OutputFormat::Text;
        if self.command.is_none() || self.judged().next().is_none() || is_unread {
            return Some("a checker needs `command`, `extensions` and `patterns`".to_owned());
        }
        let fault_of_pattern = |pattern: &String| match Regex::new(pattern) {
            Ok(regex) if regex.capture_names().any(|name| name == Some("path")) => None,
            Ok(_) => Some("each of `patterns` needs a group `(?P<path>…)`".to_owned()),
            Err(error) => Some(error.to_string()),
        };
        let mut others = self.inputs.iter().chain(&self.total).chain(&self.stopping_codes);
        (patterns.iter().find_map(fault_of_pattern))
            .or_else(|| others.find_map(|it| Some(Regex::new(it).err()?.to_string())))
    }

    pub(crate) fn targets(&self) -> &'static dyn crate::targets::Targets {
        self.targets.unwrap_or_default().targets()
    }

    /// The extensions of the files that it judges.
    pub(crate) fn judged(&self) -> impl Iterator<Item = String> {
        self.extensions.iter().flatten().map(|extension| bare(extension))
    }

    /// The extensions of all files that can alter its result.
    pub(crate) fn read(&self) -> impl Iterator<Item = String> {
        self.judged().chain(self.also_reads.iter().flatten().map(|extension| bare(extension)))
    }

    /// The names of the files that set a project up for it.
    pub(crate) fn config_files(&self) -> impl Iterator<Item = &String> {
        let names = self.requires.iter().flatten();
        names.map(|(Marker::Named(file) | Marker::Containing { file, .. })| file)
    }
}
