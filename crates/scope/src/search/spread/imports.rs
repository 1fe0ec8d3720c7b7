//! How a change gets from a module into the files that import it.

use std::path::Path;
use std::sync::Arc;

use super::{Effect, Fact, Place, Spread};
use crate::outline::{Import, Name, Outline, Takes, Visibility};
use crate::search::files::Late;
use crate::word::Word;

impl Spread<'_> {
    pub(crate) fn follow_imports(
        &mut self,
        module: &Path,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        let links = self.files.links;
        let mut ids = links.importers(self, module, fact)?;
        ids.sort_unstable();
        ids.dedup();
        let spares_leaves = (ring == 1 && fact.effect.breaks && !self.follows_names_only)
            && links.spares_leaves(ids.len(), fact);
        for path in
            Vec::from_iter(ids.into_iter().filter_map(|id| self.files.words.path(id).cloned()))
        {
            if spares_leaves && !self.files.seems_imported(&path) {
                self.reach_by(fact.effect, &path, None, ring);
                continue;
            }
            let outline = self.outline(&path)?;
            if outline.opaque && links.may_import(&mut self.files.notes, &path, module, fact) {
                self.follow_unknown(&path, &outline, None, fact.effect, ring);
            }
            for import in &outline.imports {
                let takes = |it: &(Takes, Word)| match (it.0, fact.names.first()) {
                    (Takes::Name(name), Some(&changed)) => name == changed,
                    _ => true,
                };
                let is_taken = fact.names.is_empty() || import.bindings.iter().any(takes);
                if is_taken && links.leads_to(&mut self.files.notes, &path, import, module, fact) {
                    self.follow_import(&path, &outline, import, fact, ring);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn follow_import(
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
                    if local != Word::DEFAULT && self.naming().has_module_objects => {}
                (Takes::Star, names) => {
                    // Two modules that give one name clash here.
                    if effect.breaks && matches!(fact.place, Place::Module(_)) {
                        self.reach_by(effect, path, Some((outline, import.start)), ring + 1);
                    }
                    self.add(here(), names.to_vec(), effect, ring);
                    if names.len() <= 2 || self.naming().has_module_objects {
                        self.offer(path, outline, names.to_vec(), effect, ring);
                    }
                }
            }
        }
    }

    /// Reaches a file that may use a change anywhere, and so may offer anything changed.
    pub(crate) fn follow_unknown(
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

    /// Follows a type from each file that declares one of that name. The module that is added to
    /// may only pass the type on.
    pub(crate) fn follow_merged(&mut self, fact: &Fact, ring: u32) -> Result<(), Late> {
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
    pub(crate) fn follow_pattern(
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
