//! Telling whether a `definition` leads to the symbol that is being examined.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use warden_catalog::{own_counterpart, resolved};
use warden_files::read_source;
use warden_lsp_proto::{Encoding, LineIndex, Location, uri_to_path};
use warden_scope::{Language, Role, rules_for};
use warden_workspace::{Inventory, Units};

use super::file::{File, Meaning, Mention};
use crate::checkout::{Definition, Definitions};
use crate::target::occurrences;

pub(super) fn definitions(result: &Value, encoding: Encoding) -> Definitions {
    let definition = |at: Location| {
        // A URI that is no file, such as a class in an archive, still tells two definitions apart.
        let path = uri_to_path(&at.uri).map_or_else(|| at.uri.into(), |path| resolved(&path));
        Definition { path, range: at.range, encoding }
    };
    Location::list_from_json(result).into_iter().map(definition).collect()
}

/// Where a definition has its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchor {
    /// At this byte.
    Name(usize),
    /// In the file's path, as a module has.
    File,
    /// Nowhere, like a constructor or the original of an alias. It starts at this byte.
    Nameless(usize),
}

impl Anchor {
    /// Servers give the name or the whole declaration, and both must come to the same anchor.
    fn of(definition: &Definition, text: &str, name: &str) -> Self {
        let (lines, range) = (LineIndex::new(text.as_bytes()), definition.range);
        let [start, end] = [range.start, range.end].map(|at| lines.offset(at, definition.encoding));
        let path = &definition.path;
        let names_file = [path.file_stem(), path.parent().and_then(Path::file_name)]
            .contains(&Some(name.as_ref()));
        let inner =
            text.get(start..end.max(start + name.len()).min(text.len())).unwrap_or_default();
        let sigil = rules_for(path).usage().sigil;
        if let Some(bare) = sigil.and_then(|it| text.get(start..)?.strip_prefix(it))
            && bare.starts_with(name)
        {
            return Self::Name(text.len() - bare.len());
        }
        match occurrences(inner, name).first() {
            Some(found) if found.start == 0 => Self::Name(start),
            _ if start == 0 && names_file => Self::File,
            Some(found) => Self::Name(start + found.start),
            None => Self::Nameless(start),
        }
    }
}

/// The declarations of one symbol: its overloads, its prototype, the methods that override it.
pub(super) struct Identity {
    pub(super) name: String,
    places: HashMap<PathBuf, (Arc<str>, Vec<Anchor>)>,
    packages: Vec<Package>,
    /// Whether it has declarations that a server takes for other symbols, so that no one answer
    /// has all its uses.
    pub(super) is_joined: bool,
}

/// A package that declares the symbol, and whose users may see only its built output.
struct Package {
    root: PathBuf,
    /// Whether it declares something else of that name too.
    has_namesake: bool,
    /// Whether an object literal in it has that key, and so may have an inferred type with it.
    has_literal: bool,
}

impl Identity {
    pub(super) fn new(name: &str, definitions: &[Definition]) -> Self {
        let (places, packages, is_joined) = Default::default();
        let mut identity = Self { name: name.to_owned(), places, packages, is_joined };
        for definition in definitions {
            let Ok(text) = read_source(&definition.path) else { continue };
            identity.add(&definition.path, &text, Anchor::of(definition, &text, name));
        }
        identity
    }

    pub(super) fn add(&mut self, path: &Path, text: &Arc<str>, anchor: Anchor) {
        self.places
            .entry(path.to_owned())
            .or_insert_with(|| (Arc::clone(text), Vec::new()))
            .1
            .push(anchor);
    }

    /// Adds a declaration that the server keeps apart.
    pub(super) fn join(&mut self, path: &Path, text: &Arc<str>, start: usize) {
        self.is_joined = true;
        self.add(path, text, Anchor::Name(start));
    }

    pub(super) fn places(&self) -> impl Iterator<Item = (&PathBuf, Anchor)> {
        self.places
            .iter()
            .flat_map(|(path, (_, anchors))| anchors.iter().map(move |&it| (path, it)))
    }

    /// The files and bytes at which the project's own sources declare it.
    pub(super) fn declared(&self, inventory: &Inventory) -> BTreeSet<(PathBuf, usize)> {
        let named = self.places().filter_map(|(path, anchor)| match anchor {
            Anchor::Name(at) if inventory.owns(path) => Some((path.clone(), at)),
            _ => None,
        });
        named.collect()
    }

    /// Takes in the declarations and exports that are in the first answer.
    pub(super) fn learn(&mut self, files: &[File], inventory: &Inventory) {
        for file in files {
            let listed = file.mentions.iter().filter(|it| it.meaning == Meaning::Listed);
            for mention in listed.filter(|it| matches!(it.role, Role::Declaration | Role::Export)) {
                self.add(&file.path, &file.text, Anchor::Name(mention.span.start));
            }
        }
        if files.iter().all(|file| file.mentions.iter().all(|it| !it.is_to_ask())) {
            return;
        }
        let units = inventory.units();
        let package = |path: &Path| package_of(path, &units);
        let own = self.places.keys().filter(|path| inventory.owns(path));
        let roots: BTreeSet<_> = own.filter_map(|path| package(path)).collect();
        let describe = |root: &PathBuf| {
            let inside = files.iter().filter(|file| package(&file.path) == Some(root));
            let mut others = inside
                .flat_map(|file| file.mentions.iter().map(move |it| (file, it)))
                .filter(|(_, it)| it.meaning != Meaning::Listed)
                .filter(|(file, it)| !self.has(&file.path, Anchor::Name(it.span.start)));
            let is_key = |(file, it): (&File, &Mention)| {
                it.role == Role::Shorthand
                    || (it.role == Role::Member && file.text[it.span.end..].starts_with(':'))
            };
            let has_namesake = others.clone().any(|(_, it)| it.role == Role::Declaration);
            Package { root: root.clone(), has_namesake, has_literal: others.any(is_key) }
        };
        self.packages = roots.into_iter().map(describe).collect();
    }

    pub(super) fn has(&self, path: &Path, anchor: Anchor) -> bool {
        self.places.get(path).is_some_and(|(_, anchors)| anchors.contains(&anchor))
    }

    /// Whether some definitions are in another checkout's version of a file that declares it.
    pub(super) fn is_in_other_checkout(&self, found: &[Definition], inventory: &Inventory) -> bool {
        let mut own = found.iter().filter_map(|it| own_counterpart(&it.path, inventory.root()));
        own.any(|path| self.places.contains_key(&path))
    }

    /// Whether this is the second name in `exports.f = function f() {}`, to which a call of `f` leads.
    fn is_assigned(&self, path: &Path, at: usize) -> bool {
        let member = || {
            let before = self.places.get(path)?.0.get(..at)?.trim_end_matches([' ', '*']);
            let before = before.strip_suffix("function")?.trim_end().trim_end_matches("async");
            let before = before.trim_end().strip_suffix(['=', ':'])?.trim_end();
            Some(Anchor::Name(before.strip_suffix(&self.name)?.len()))
        };
        member().is_some_and(|anchor| self.has(path, anchor))
    }

    /// Whether these definitions are only a name that the file itself takes the symbol under.
    pub(super) fn is_bound_in(&self, file: &File, found: &[Definition]) -> bool {
        let [only] = found else { return false };
        let binds =
            |it: &&Mention| it.is_ours() && matches!(it.role, Role::Import | Role::Declaration);
        only.path == file.path && {
            let anchor = Anchor::of(only, &file.text, &self.name);
            file.mentions.iter().filter(binds).any(|it| anchor == Anchor::Name(it.span.start))
        }
    }

    /// What a mention in `file` means that has these definitions, or `None` where they say nothing.
    pub(super) fn meaning(
        &self,
        file: &File,
        role: Role,
        found: &[Definition],
        inventory: &Inventory,
    ) -> Option<Meaning> {
        let mut meanings = Vec::new();
        for definition in found {
            let path = &definition.path;
            let text = self
                .places
                .get(path)
                .map(|it| &it.0)
                .or((*path == file.path).then_some(&file.text));
            let is_import =
                |at| file.mentions.iter().any(|it| it.span.start == at && it.role == Role::Import);
            meanings.push(match text.map(|text| Anchor::of(definition, text, &self.name)) {
                Some(anchor) if self.has(path, anchor) => Meaning::Ours,
                Some(Anchor::Name(at)) if role == Role::Member && self.is_assigned(path, at) => {
                    Meaning::Ours
                }
                // An import that leads nowhere is given as its own definition.
                Some(Anchor::Name(at)) if *path == file.path && is_import(at) => continue,
                Some(Anchor::Nameless(_)) if found.len() > 1 => continue,
                Some(_) => Meaning::Other,
                None => {
                    match self.packages.iter().rfind(|it| is_built(path, &it.root, inventory)) {
                        Some(it) if it.has_namesake || (it.has_literal && role == Role::Member) => {
                            return Some(Meaning::Unread(warden_check::Reason::BuiltOutput));
                        }
                        Some(_) => Meaning::Ours,
                        None => Meaning::Other,
                    }
                }
            });
        }
        meanings.into_iter().reduce(|a, b| if a == b { a } else { Meaning::Shared })
    }
}

/// The root of the package that holds a file, where others may see only that package's output.
pub(super) fn package_of<'a>(path: &Path, units: &'a Units) -> Option<&'a PathBuf> {
    let language = Language::of_name(path).filter(|it| it.facts().is_used_through_output)?;
    units.holding(path, language).map(|unit| &unit.root)
}

/// Whether a file stands for a package's sources: it is what the package's build made, or a part of
/// the same package in another checkout. A dependency is neither.
pub(super) fn is_built(path: &Path, package: &Path, inventory: &Inventory) -> bool {
    let language = Language::of_name(path).filter(|it| it.facts().is_used_through_output);
    let Some(language) = language.filter(|_| !inventory.owns(path)) else { return false };
    let path = own_counterpart(path, inventory.root()).unwrap_or(path.to_owned());
    path.strip_prefix(package).is_ok_and(|inner| !language.is_installed(inner))
}
