//! TypeScript and JavaScript, with the components of Vue, Svelte and Astro.

mod angular;
mod component;
mod keys;
mod links;
mod merged;
mod moves;
mod reading;
mod regular_files;
mod relocate;
mod resolver;
mod shorthands;
mod signature;
mod specifiers;
mod suites;
mod vue;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Home;
use crate::relocate::Modules;
use crate::rules::{Implementations, Moves, Usage};
use crate::signature::Calls;
use crate::text::{extension, with_ending};
use crate::{
    Bound, Extent, Index, Key, LongForm, MoveEdits, Named, Rules, Shorthand, Sources, Unbound,
};

/// The endings of a file of declarations, and of the source that it describes.
const STUBS: [(&str, &str); 4] =
    [(".d.ts", ".js"), (".d.ts", ".jsx"), (".d.mts", ".mjs"), (".d.cts", ".cjs")];

pub(super) struct TypeScript;

impl Rules for TypeScript {
    fn usage(&self) -> &'static Usage {
        &Usage {
            infers_properties: true,
            has_listed_projects: true,
            binding_words: &["@Component(", "@Directive("],
            implementations: Implementations::Loaded,
            // The servers leave out files of no loaded project, `require`, test mocks and assets.
            moves: Moves::ServerAndOwn,
            ..Usage::USUAL
        }
    }

    fn is_default_export(&self, text: &str, name: &str) -> bool {
        text.lines().any(|line| line.starts_with("export default") && line.contains(name))
    }

    /// That is so of the attributes that set a Svelte prop.
    fn is_found_by_rename(&self, Named { path, text, start, .. }: Named<'_>) -> bool {
        extension(path) == "svelte" && text[..start].ends_with("export let ")
    }

    fn bound_uses(&self, sources: &Sources<'_>, named: Named<'_>) -> Vec<Bound> {
        match extension(named.path) {
            "vue" => vue::mentions(sources, named),
            _ => angular::uses(sources, named),
        }
    }

    fn lost_bindings(
        &self,
        before: &Sources<'_>,
        now: &Sources<'_>,
        changed: &[PathBuf],
    ) -> Vec<Unbound> {
        angular::lost(before, now, changed)
    }

    fn keys(&self, path: &Path, text: &str, names: &[Range<usize>], deadline: Instant) -> Vec<Key> {
        keys::keys(path, text, names, deadline)
    }

    fn takes_keys(
        &self,
        path: &Path,
        text: &str,
        at: usize,
        position: usize,
        deadline: Instant,
    ) -> bool {
        keys::takes_keys(path, text, at, position, deadline)
    }

    fn shorthands(
        &self,
        path: &Path,
        text: &str,
        starts: &[usize],
        deadline: Instant,
    ) -> Vec<(usize, Shorthand)> {
        shorthands::in_code(path, text, starts, deadline).unwrap_or_default()
    }

    fn source_of_stub(&self, path: &Path) -> Option<PathBuf> {
        STUBS.iter().find_map(|(stub, source)| with_ending(path, stub, source))
    }

    fn stub_of(&self, path: &Path) -> Option<PathBuf> {
        STUBS.iter().find_map(|(stub, source)| with_ending(path, source, stub))
    }

    fn long_form(&self, path: &Path) -> Option<LongForm> {
        match extension(path) {
            "svelte" => Some(shorthands::svelte),
            "vue" => Some(shorthands::vue),
            _ => None,
        }
    }

    fn importers_of(&self, index: &mut Index, moved: &Path, deadline: Instant) -> Vec<PathBuf> {
        moves::importers(index, moved, deadline)
    }

    fn import_edits(
        &self,
        path: &Path,
        text: &str,
        step: (&Path, &Path),
        deadline: Instant,
    ) -> Option<MoveEdits> {
        moves::edits(path, text, step, deadline)
    }

    fn is_called_by_language(&self, Extent { kind, name, .. }: &Extent) -> bool {
        *kind == "method" && ["toString", "toJSON", "valueOf", "then"].contains(&&**name)
    }
}

impl Home for TypeScript {
    fn calls(&self) -> Option<&'static dyn Calls> {
        Some(&Self)
    }

    fn modules(&self) -> Option<&'static dyn Modules> {
        Some(&Self)
    }

    fn suites(&self) -> Option<&'static dyn crate::impact::language::Suites> {
        Some(&Self)
    }
}
