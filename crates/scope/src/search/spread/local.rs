//! How a change spreads within one file, and what the file then offers to others.

use std::path::Path;
use std::sync::Arc;

use super::{Effect, Fact, Place, Spread};
use crate::Role;
use crate::outline::{Binding, ItemId, Kind, Name, Outline, ROOT, Use, Visibility};
use crate::search::files::Late;
use crate::word::Word;

/// A longer path of namespaces is cut short, which makes all that is under its end count as changed.
const MAX_DEPTH: usize = 4;

impl Spread<'_> {
    /// Follows a name that is declared in a file, or imported into it, to its uses there.
    pub(crate) fn follow_in_file(
        &mut self,
        path: &Arc<Path>,
        fact: &Fact,
        ring: u32,
    ) -> Result<(), Late> {
        let Some((&word, inner)) = fact.names.split_first() else { return Ok(()) };
        let outline = self.outline(path)?;
        for (at, found) in
            outline.uses_of(word).filter(|it| it.1.is_bare() && it.1.role != Role::Declaration)
        {
            let chain = outline.uses[at + 1..].iter().take_while(|it| it.is(Use::CHAINED));
            let chain: Vec<_> = chain.take(inner.len()).collect();
            let agrees = chain.iter().zip(inner).all(|(it, &word)| it.word == word);
            if found.role == Role::Import && !(agrees && chain.len() == inner.len()) {
                self.pass_on(path, &outline, found, inner, fact.effect, ring);
            } else if agrees {
                // A namespace that is used as a value takes the changed name along.
                let last = chain.last().map_or(found, |it| **it);
                let inner = if found.role == Role::Import { inner } else { &inner[chain.len()..] };
                self.follow_use(path, &outline, last, inner, fact.effect, ring);
            }
        }
        Ok(())
    }

    /// Follows one use of a changed name, or of a namespace with the name at `inner` in it.
    pub(crate) fn follow_use(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        found: Use,
        inner: &[Word],
        effect: Effect,
        ring: u32,
    ) {
        if effect.breaks || (self.naming().mixes_bases && is_mixed_in(outline, found)) {
            self.reach_by(effect, path, Some((outline, found.start)), ring);
        }
        self.search_members(path, outline);
        self.follow_surface(path, outline, found, inner, effect, ring);
    }

    pub(crate) fn follow_surface(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        found: Use,
        inner: &[Word],
        effect: Effect,
        ring: u32,
    ) {
        let is_call = found.is(Use::CALLED) && inner.is_empty();
        if !found.is(Use::SURFACE) || found.role == Role::Declaration {
            return;
        }
        if is_call && !effect.changes_result {
            // An unknown type suits the callers of the method around it, but may not suit an override.
            let may_fail = effect.breaks && self.naming().infers_from_failed_calls;
            for name in outline.names_of(found.item).iter().filter(|it| may_fail && it.is_member())
            {
                let class = outline.containers(name).pop().map(|class| class.word);
                self.add(
                    Place::Overrides,
                    [name.word].into_iter().chain(class).collect(),
                    effect,
                    ring,
                );
            }
            return;
        }
        if outline.item(found.item).kind == Kind::Alias && !found.is(Use::LOCAL) {
            self.pass_on(path, outline, found, inner, effect, ring);
        } else if !self.follows_names_only
            || (self.naming().has_module_objects && !inner.is_empty())
        {
            // A module that is used as a value, as in `module.exports = require("a")`, has its names.
            let effect = Effect { changes_result: !found.is(Use::IDLE), ..effect };
            self.change_item(path, outline, found.item, effect, ring + 1);
        }
    }

    /// Passes a change on through the import or re-export that `found` is in.
    fn pass_on(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        found: Use,
        inner: &[Word],
        effect: Effect,
        ring: u32,
    ) {
        if outline.item(found.item).kind != Kind::Alias || found.is(Use::LOCAL) {
            return;
        }
        // Importing a module from one that imports it is rare, so it is followed once, as a change
        // of the whole module.
        let is_module = self.naming().passes_modules_on && !inner.is_empty();
        if is_module && inner != [Word::UNNAMED] {
            return;
        }
        let names = outline.names_of(found.item);
        // One item has several names where a pattern takes them from a module.
        let is_own = found.role == Role::Import && names.iter().any(|it| it.word == found.word);
        for name in names.iter().filter(|it| !is_own || it.word == found.word) {
            if is_module {
                self.offer(path, outline, vec![name.word], effect, ring);
            } else {
                self.declare(path, outline, name, inner, effect, ring);
            }
        }
        self.declare_owners(path, outline, found.item, effect, ring + 1);
    }

    /// Follows the uses of the changed members in a file that their types can get into.
    pub(crate) fn search_members(&mut self, path: &Arc<Path>, outline: &Outline) {
        if self.members.is_empty() || !self.searched.insert(path.clone()) {
            return;
        }
        let needs_receiver = self.naming().needs_receiver;
        for &found in &outline.uses {
            let is_member =
                !found.is_bare() || found.role == Role::Shorthand || found.is(Use::KEYWORD);
            if let Some(&changes_result) =
                self.members.get(&found.word).filter(|_| is_member || !needs_receiver)
            {
                self.follow_use(
                    path,
                    outline,
                    found,
                    &[],
                    Effect { changes_result, ..Effect::FULL },
                    1,
                );
            }
        }
    }

    /// Declares that an item has changed, with the items that it modifies and those it is part of.
    pub(crate) fn change_item(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        id: ItemId,
        effect: Effect,
        ring: u32,
    ) {
        let known = self.items.entry((path.clone(), id, effect)).or_insert(u32::MAX);
        if *known <= ring {
            return;
        }
        *known = ring;
        self.files.links.item_changed(self, path, outline, id);
        let item = outline.item(id);
        let last = if id != ROOT && matches!(item.kind, Kind::Wrap | Kind::Group) {
            item.last
        } else {
            id
        };
        for name in (id..=last).flat_map(|it| outline.names_of(it)) {
            self.declare(path, outline, name, &[], effect, ring);
        }
        let is_constructor = item.kind == Kind::Constructor;
        let effect = Effect { changes_result: effect.changes_result || !is_constructor, ..effect };
        self.declare_owners(path, outline, id, effect, ring);
    }

    /// Declares that the types which an item is part of have changed.
    pub(crate) fn declare_owners(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        id: ItemId,
        effect: Effect,
        ring: u32,
    ) {
        let own = outline.names_of(id).iter().filter(|it| it.binding == Binding::Owner);
        let around = outline.owners(id).flat_map(|it| outline.names_of(it));
        for name in own.chain(around).filter(|it| !it.is_member() && it.kind != Kind::Variant) {
            self.declare(path, outline, name, &[], effect, ring);
        }
    }

    /// Declares that a name has changed, or with `inner` a name in the namespace that it stands for.
    pub(crate) fn declare(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        name: &Name,
        inner: &[Word],
        effect: Effect,
        ring: u32,
    ) {
        let links = self.files.links;
        let names: Vec<_> = [name.word].iter().chain(inner).take(MAX_DEPTH).copied().collect();
        match name.binding {
            _ if name.word == Word::EVERYTHING => {
                self.offer(path, outline, Vec::new(), effect, ring)
            }
            Binding::Ambient => {}
            // Many files add to one namespace, and its users depend only on what they take from it.
            _ if name.kind == Kind::Module && links.naming().shares_namespaces => {}
            Binding::Package => {
                links.declared_module_changed(self, path, outline, name, effect, ring)
            }
            Binding::Member | Binding::Assigned => {
                if name.visibility == Visibility::Everywhere
                    && self.add(Place::Anywhere, names, effect, ring)
                {
                    links.global_member_changed(self, outline, name, ring);
                }
            }
            Binding::Owner => match outline.top_level(name.word) {
                Some(own) => self.declare(path, outline, own, &[], effect, ring),
                None => {
                    self.add(Place::File(path.clone()), names.clone(), effect, ring);
                    if name.visibility == Visibility::Everywhere {
                        self.add(Place::Extended(self.origin(path)), names, effect, ring);
                    }
                }
            },
            Binding::TopLevel | Binding::Implied => {
                self.add(Place::File(path.clone()), names.clone(), effect, ring);
                match name.visibility {
                    Visibility::Importers => self.offer(path, outline, names, effect, ring),
                    Visibility::File if !links.naming().shares_private_names => {}
                    Visibility::File => {
                        self.add(
                            Place::Around(path.clone(), Visibility::File),
                            names,
                            effect,
                            ring,
                        );
                    }
                    visibility => {
                        self.add(Place::Around(self.origin(path), visibility), names, effect, ring);
                    }
                }
            }
        }
    }

    /// Where it does not matter which file declares a name, its namesakes make one fact.
    fn origin(&self, path: &Arc<Path>) -> Arc<Path> {
        if self.naming().sight_depends_on_file { path.clone() } else { Path::new("").into() }
    }

    /// Declares that what a file exports under `names` has changed.
    pub(crate) fn offer(
        &mut self,
        path: &Arc<Path>,
        outline: &Outline,
        names: Vec<Word>,
        effect: Effect,
        ring: u32,
    ) {
        self.files.links.offer(self, path, outline, names, effect, ring);
    }
}

/// Whether a use is one of several bases of a class, whose members can clash with each other's.
fn is_mixed_in(outline: &Outline, found: Use) -> bool {
    let is_base = |it: &&Use| it.item == found.item && it.role == Role::Name;
    outline.item(found.item).kind == Kind::Class && outline.uses.iter().filter(is_base).count() > 1
}
