//! How a change gets from a module into the files that import it, in Python and JavaScript.

use std::path::Path;
use std::sync::Arc;

use super::{Effect, Fact, Place, Spread};
use crate::Family;
use crate::files::Late;
use crate::links::{importing, importing_whole, python, script};
use crate::outline::{Import, Kind, Name, Outline, Takes, Visibility};
use crate::word::Word;
use crate::word_index::FileId;

/// Past this many Python files that seem to use a name, those that nothing imports count as users
/// without being parsed. They pass no change on, and parsing one takes as long as judging it.
const MANY_USERS: usize = 1_000;

impl Spread<'_> {
    pub(super) fn follow_imports(
        &mut self,
        module: &Path,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        let mut ids = match self.files.family {
            Family::Python => self.python_candidates(module, fact),
            _ => self.script_candidates(module, fact)?,
        };
        ids.sort_unstable();
        ids.dedup();
        let spares_leaves = self.files.family == Family::Python
            && ids.len() > MANY_USERS
            && (ring == 1 && fact.effect.breaks && !self.follows_names_only)
            && !written(&fact.names).is_empty();
        for path in
            Vec::from_iter(ids.into_iter().filter_map(|id| self.files.words.path(id).cloned()))
        {
            if spares_leaves && !self.files.seems_imported(&path) {
                self.reach_by(fact.effect, &path, None, ring);
                continue;
            }
            let outline = self.outline(&path)?;
            if outline.opaque && self.may_import(&path, module, fact) {
                self.follow_unknown(&path, &outline, None, fact.effect, ring);
            }
            for import in &outline.imports {
                let takes = |it: &(Takes, Word)| match (it.0, fact.names.first()) {
                    (Takes::Name(name), Some(&changed)) => name == changed,
                    _ => true,
                };
                let is_taken = fact.names.is_empty() || import.bindings.iter().any(takes);
                if is_taken && self.leads_to(&path, import, module, fact) {
                    self.follow_import(&path, &outline, import, fact, ring);
                }
            }
        }
        Ok(())
    }

    /// Declares that what a Python file offers under `names` has changed, in its module and in each
    /// package above it.
    ///
    /// Most files that import a module never name most of what is in it. So a name is followed only
    /// into the files that hold it, and one more fact finds those that use the module as a value.
    pub(super) fn offer_in_python(
        &mut self,
        path: &Path,
        mut names: Vec<Word>,
        effect: Effect,
        ring: u32,
    ) {
        let module = python::module_of(path);
        // What this file declares needs no import.
        if python::name_of(&module) == "__builtins__" {
            self.add(Place::Anywhere, names.clone(), effect, ring);
        }
        if names.last().is_some_and(|&it| it != Word::UNNAMED) {
            self.offer_in_python(path, vec![Word::UNNAMED], effect, ring);
        }
        if !self.add(Place::Module(module.as_path().into()), names.clone(), effect, ring) {
            return;
        }
        for (inner, package) in module.ancestors().zip(module.ancestors().skip(1)) {
            names.insert(0, Word::of(python::name_of(inner)));
            if self.files.words.ids_with_all(&written(&names)).is_empty() {
                break;
            }
            self.add(Place::Package(package.into()), names.clone(), effect, ring);
        }
    }

    fn python_candidates(&self, module: &Path, fact: &Fact) -> Vec<FileId> {
        let (index, name) = (&self.files.words, Word::of(python::name_of(module)));
        let with = |key| index.ids_with_all(&[&written(&fact.names)[..], &[key]].concat());
        match (&fact.place, &fact.names[..]) {
            (_, []) => with(importing(name)),
            (Place::Module(_), [Word::UNNAMED]) => {
                let plain = [importing(name), python::importing_name(name)];
                index
                    .ids_with_all(&plain)
                    .into_iter()
                    .chain(index.ids_with(importing_whole(name)))
                    .collect()
            }
            (Place::Module(_), _) => with(importing(name))
                .into_iter()
                .chain(index.ids_with(importing_whole(name)))
                .collect(),
            // A package can be linked in under another name, so any import of its module counts.
            (_, [first] | [first, _]) => {
                [with(python::importing_name(*first)), with(importing(name))].concat()
            }
            _ => with(importing(name)),
        }
    }

    fn script_candidates(&mut self, module: &Path, fact: &Fact) -> Result<Vec<FileId>, Late> {
        let (index, resolver) = (&self.files.words, &mut self.files.resolver);
        if !resolver.catch_up(index, self.deadline) {
            return Err(Late);
        }
        let (names, mut found) = (resolver.names_for(module), Vec::new());
        let Some(&first) = fact.names.first().filter(|&&it| it != Word::DEFAULT) else {
            return Ok(names.into_iter().flat_map(|it| index.ids_with(importing(it))).collect());
        };
        found.extend(names.iter().flat_map(|&it| index.ids_with(importing_whole(it))));
        let unresolved = self.unresolved.get_or_insert_with(|| {
            resolver.unresolved().flat_map(|it| index.ids_with(importing(it))).collect()
        });
        found.extend(names.iter().flat_map(|&it| index.ids_with_all(&[first, importing(it)])));
        found.extend(index.ids_with(first).filter(|id| unresolved.contains(id)));
        Ok(found)
    }

    fn leads_to(&mut self, importer: &Path, import: &Import, module: &Path, fact: &Fact) -> bool {
        if self.files.family == Family::Python {
            return self.files.finder.leads_to(importer, &import.source, module);
        }
        let name = fact.names.first().filter(|&&it| it != Word::DEFAULT);
        let is_listed =
            name.is_some_and(|&name| import.bindings.iter().any(|it| it.0 == Takes::Name(name)));
        let resolver = &mut self.files.resolver;
        resolver.leads_to(importer, &import.source, module, name.is_some())
            || (is_listed && resolver.is_unresolved(importer, &import.source))
    }

    /// Whether a candidate whose imports are not all known may have one of `module`.
    fn may_import(&mut self, path: &Path, module: &Path, fact: &Fact) -> bool {
        if self.files.family == Family::Python {
            return true;
        }
        let text = crate::text::read(path).unwrap_or_default();
        let by_name = fact.names.first().is_some_and(|&it| it != Word::DEFAULT);
        script::specifiers(&text)
            .any(|it| self.files.resolver.leads_to(path, it.text, module, by_name))
    }

    pub(super) fn follow_import(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        import: &Import,
        fact: &Fact,
        ring: u32,
    ) {
        let (effect, here) = (fact.effect, || Place::File(path.clone()));
        if fact.names.is_empty() && effect.breaks {
            self.reach_by(effect, path, Some((outline, import.start)), ring);
        }
        for &(takes, local) in &import.bindings {
            match (takes, &fact.names[..]) {
                (Takes::Name(_), []) => _ = self.add(here(), vec![local], effect, ring),
                (Takes::Name(name), [first, inner @ ..]) if name == *first => {
                    self.add(here(), [&[local], inner].concat(), effect, ring);
                }
                (Takes::Name(_), _) => {}
                (Takes::Module, names) => {
                    self.add(here(), [&[local], names].concat(), effect, ring);
                }
                (Takes::Star, []) => {
                    self.follow_unknown(path, outline, Some(import.start), effect, ring)
                }
                // `export *` leaves out the default, which a component's `<script src>` takes too.
                (Takes::Star, [Word::DEFAULT, ..])
                    if local != Word::DEFAULT && self.files.family == Family::Script => {}
                (Takes::Star, names) => {
                    // Two modules that give one name clash here.
                    if effect.breaks && matches!(fact.place, Place::Module(_)) {
                        self.reach_by(effect, path, Some((outline, import.start)), ring + 1);
                    }
                    self.add(here(), names.to_vec(), effect, ring);
                    if names.len() <= 2 || self.files.family == Family::Script {
                        self.offer(path, outline, names.to_vec(), effect, ring);
                    }
                }
            }
        }
    }

    /// Reaches a file that may use a change anywhere, and so may offer anything changed.
    pub(super) fn follow_unknown(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        offset: Option<u32>,
        effect: Effect,
        ring: u32,
    ) {
        self.reach(path, offset.map(|it| (outline, it)), ring);
        self.search_members(path, outline);
        self.offer(path, outline, Vec::new(), effect, ring + 1);
    }

    /// Reaches the importers of a module that `declare module "name"` describes, and the users of
    /// the types that it adds to.
    pub(super) fn follow_declared_module(
        &mut self,
        path: &Path,
        outline: &Outline,
        name: &Name,
        effect: Effect,
        ring: u32,
    ) {
        let mut modules = Vec::from_iter(self.files.resolver.module(path, &name.text));
        if script::is_relative(&name.text) {
            let module = script::spelled(path, &name.text);
            modules.extend([module.join("index").into(), module.into()]);
        } else {
            self.add(Place::Declared((*name.text).into()), Vec::new(), effect, ring);
        }
        for module in modules {
            self.add(Place::Module(module), Vec::new(), effect, ring);
        }
        // In a file that is no module itself, the block declares a module and adds to none.
        let merges = |it: &&Name| {
            outline.is_module
                && matches!(it.kind, Kind::Interface | Kind::Namespace | Kind::Module | Kind::Enum)
                && outline.owners(it.item).next() == Some(name.item)
        };
        for inner in outline.names.iter().filter(merges) {
            self.add(Place::Merged, vec![inner.word], effect, ring);
        }
    }

    /// Follows a type from each file that declares one of that name. The module that is added to
    /// may only pass the type on.
    pub(super) fn follow_merged(&mut self, fact: &Fact, ring: u32) -> Result<(), Late> {
        let Some(&word) = fact.names.first() else { return Ok(()) };
        for path in Vec::from_iter(self.files.words.files_with(word).cloned()) {
            let outline = self.outline(&path)?;
            let is_offered = |it: &&Name| it.visibility == Visibility::Importers;
            if let Some(own) = outline.top_level(word).filter(is_offered) {
                self.reach(&path, Some((&outline, own.start)), ring);
                self.declare(&path, &outline, own, &[], fact.effect, ring);
            }
        }
        Ok(())
    }

    /// Follows a change of the modules that match a name with at most one `*`.
    pub(super) fn follow_pattern(
        &mut self,
        pattern: &str,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        let matches = |source: &str| match pattern.split_once('*') {
            Some((start, end)) => source.starts_with(start) && source.ends_with(end),
            None => source == pattern,
        };
        let index = &self.files.words;
        let candidates = match crate::word::words(pattern).next() {
            Some(_) => index.files_naming(pattern),
            None => index.paths().cloned().collect(),
        };
        for path in candidates {
            let outline = self.outline(&path)?;
            for import in outline.imports.iter().filter(|it| matches(&it.source)) {
                self.follow_import(&path, &outline, import, fact, ring);
            }
        }
        Ok(())
    }
}

/// The words that a file must hold to get at a name.
fn written(names: &[Word]) -> Vec<Word> {
    names.iter().copied().filter(|&it| it != Word::UNNAMED).collect()
}
