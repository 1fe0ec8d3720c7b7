//! An outline in the making, and the decisions that need the whole text.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashSet, FxHasher};

use super::grammar::Syntax;
use crate::Role;
use crate::outline::{Binding, Item, ItemId, Kind, Matching, Name, Outline, ROOT, Use, Visibility};
use crate::word::Word;

/// Each name is compared with all the items around it, so their depth has to be bounded.
const MAX_DEPTH: usize = 100;

/// Folds a value into a digest.
pub(crate) fn mix(digest: &mut u64, value: impl Hash) {
    let mut hasher = FxHasher::with_seed(*digest as usize ^ 0x9e37_79b9);
    value.hash(&mut hasher);
    *digest = hasher.finish();
}

/// A function's body, which is part of its surface only if a type is inferred from it.
#[derive(Default)]
pub(crate) struct Body {
    pub digest: u64,
    /// Positions among the outline's uses.
    pub uses: Vec<u32>,
    pub matters: bool,
    /// Its tokens matter, though its uses do not.
    pub leaks: bool,
    pub is_generator: bool,
    /// The kind of the node that makes it empty, or keeps it from returning.
    pub stub: Option<u16>,
}

pub(crate) struct Parameter {
    pub item: ItemId,
    pub digest: u64,
    pub uses: Range<usize>,
    /// It declares a field too.
    pub is_field: bool,
}

pub(crate) struct Draft {
    pub syntax: &'static Syntax,
    pub outline: Outline,
    /// By item.
    pub bodies: Vec<Body>,
    /// In order of position.
    pub parameters: Vec<Parameter>,
    /// The fields with a declared type, each after its class.
    pub typed: FxHashSet<(ItemId, Word)>,
    /// The fields that a body assigns, each after the body's item.
    pub assigned: Vec<(ItemId, Word)>,
}

impl Draft {
    /// A draft with no items, not even the root.
    pub(crate) fn unread(syntax: &'static Syntax) -> Self {
        Self {
            syntax,
            outline: Outline::unread(),
            bodies: Vec::new(),
            parameters: Vec::new(),
            typed: FxHashSet::default(),
            assigned: Vec::new(),
        }
    }

    /// `None` if there are too many items, or they are nested too deeply.
    pub(crate) fn add_item(
        &mut self,
        kind: Kind,
        parent: ItemId,
        span: Range<usize>,
    ) -> Option<ItemId> {
        let id = ItemId::try_from(self.outline.items.len()).ok()?;
        if id != ROOT && self.outline.ancestors(parent).nth(MAX_DEPTH).is_some() {
            return None;
        }
        let (span, matching) = (span.start as u32..span.end as u32, Matching::Structural);
        self.outline.items.push(Item {
            kind,
            parent,
            last: id,
            span,
            surface: 0,
            result: 0,
            matching,
        });
        self.bodies.push(Body::default());
        Some(id)
    }

    pub(crate) fn item(&mut self, id: ItemId) -> &mut Item {
        &mut self.outline.items[usize::from(id)]
    }

    /// Gives an item a name that is not written in it.
    pub(crate) fn imply(&mut self, item: ItemId, text: &str, visibility: Visibility) -> &mut Name {
        let Item { kind, span, .. } = self.outline.item(item);
        let (word, start, binding) = (Word::of(text), span.start, Binding::Implied);
        let name = Name {
            text: text.into(),
            word,
            start,
            assignment: word,
            item,
            kind: *kind,
            binding,
            visibility,
        };
        self.outline.names.push_mut(name)
    }

    /// The class that a member or a method's body belongs to.
    pub(crate) fn class_of(&self, item: ItemId) -> ItemId {
        self.outline.owners(item).next().unwrap_or(ROOT)
    }

    pub(crate) fn finish(mut self) -> Outline {
        if self.outline.is_unread() {
            return self.outline;
        }
        self.open_bodies();
        self.weigh_parameters();
        self.place_nameless();
        self.settle_names();
        self.outline.items.shrink_to_fit();
        self.outline.names.shrink_to_fit();
        self.outline.uses.shrink_to_fit();
        self.outline
    }

    fn open_bodies(&mut self) {
        let mut declared = FxHashSet::default();
        for &(item, word) in &self.assigned {
            if self.typed.contains(&(self.class_of(item), word)) {
                declared.insert((item, word));
            } else {
                self.bodies[usize::from(item)].matters = true;
            }
        }
        // To assign a field that has its type from elsewhere declares nothing.
        self.outline.names.retain(|it| {
            it.binding != Binding::Assigned
                || !declared.contains(&(it.item, it.word))
                || self.bodies[usize::from(it.item)].matters
        });
        for (item, body) in self.outline.items.iter_mut().zip(&self.bodies) {
            mix(
                &mut item.surface,
                (body.is_generator, body.stub, body.leaks.then_some(body.digest)),
            );
            if body.matters {
                mix(&mut item.surface, body.digest);
                body.uses
                    .iter()
                    .for_each(|&at| self.outline.uses[at as usize].flags |= Use::SURFACE);
            }
            item.result = item.surface;
        }
    }

    /// A parameter can change what a call gives only if it shares a word with the rest of the
    /// surface: a type variable with the declared result, or its name with an inferred one.
    fn weigh_parameters(&mut self) {
        let Outline { items, uses, .. } = &mut self.outline;
        for parameter in &self.parameters {
            uses[parameter.uses.clone()].iter_mut().for_each(|it| it.flags |= Use::IDLE);
        }
        let in_result = |it: &&Use| it.is(Use::SURFACE) && !it.is(Use::IDLE);
        let shared: FxHashSet<_> =
            uses.iter().filter(in_result).map(|it| (it.item, it.word)).collect();
        let plain: Vec<_> = self.syntax.plain_types.iter().map(|it| Word::of(it)).collect();
        let can_shift = self.syntax.has_optional_parameters;
        for list in self.parameters.chunk_by(|a, b| a.item == b.item) {
            let id = list[0].item;
            let item = &mut items[usize::from(id)];
            // A constructor gives its class, with the class's type variables.
            let class = if item.kind == Kind::Constructor { item.parent } else { id };
            for (position, parameter) in list.iter().enumerate() {
                let own = &mut uses[parameter.uses.clone()];
                let is_shared = |it: &Use| {
                    !plain.contains(&it.word)
                        && [id, class].iter().any(|&id| shared.contains(&(id, it.word)))
                };
                mix(&mut item.surface, parameter.digest);
                if parameter.is_field || own.iter().any(is_shared) {
                    mix(&mut item.result, (can_shift.then_some(position), parameter.digest));
                    own.iter_mut().for_each(|it| it.flags &= !Use::IDLE);
                }
            }
        }
    }

    /// Outlines are compared by name, so an item without one counts as part of its owner. With no
    /// owner, in a language where it may need no import, it counts as all that the file offers.
    fn place_nameless(&mut self) {
        let mut is_named = vec![false; self.outline.items.len()];
        self.outline.names.iter().for_each(|it| is_named[usize::from(it.item)] = true);
        for id in (1..is_named.len()).rev().filter(|&it| !is_named[it]).map(|it| it as ItemId) {
            let &Item { kind, last, surface, .. } = self.outline.item(id);
            let owner = self.class_of(id);
            if owner != ROOT && (last == id || !kind.is_transparent()) {
                let owner = self.item(owner);
                mix(&mut owner.surface, surface);
                mix(&mut owner.result, surface);
            } else if self.syntax.visibility == Visibility::Everywhere
                && (kind == Kind::Extension
                    || (last == id && !kind.is_transparent() && kind != Kind::Alias))
            {
                self.imply(id, "*", Visibility::Importers);
            }
        }
    }

    fn settle_names(&mut self) {
        let outline = &mut self.outline;
        if self.syntax.discards_underscore {
            outline.names.retain(|it| &*it.text != "_");
        }
        outline.names.sort_by_key(|it| it.item);
        let is_script =
            self.syntax.has_global_scripts && !outline.is_module && !outline.is_commonjs;
        for names in outline.names.chunk_by_mut(|a, b| a.item == b.item) {
            let has_owner = names.iter().any(|it| it.binding == Binding::Owner);
            for name in names {
                if has_owner
                    && name.binding == Binding::TopLevel
                    && !self.syntax.qualifies_functions
                {
                    (name.binding, name.visibility) = (Binding::Member, Visibility::File);
                    let at = outline.uses.binary_search_by_key(&name.start, |it| it.start);
                    at.into_iter().for_each(|at| outline.uses[at].flags |= Use::UNBOUND);
                }
                // Other files can add to a script's interface, and use it without its name.
                let is_merged = !name.is_member() || name.kind == Kind::Property;
                if is_script && is_merged && name.kind != Kind::Alias {
                    name.visibility = Visibility::Everywhere;
                }
            }
        }
        // A field is declared once, however often it is assigned.
        let mut declared = FxHashSet::default();
        for name in outline.names.iter().filter(|it| it.binding == Binding::Member) {
            declared.insert((outline.owners(name.item).next(), name.word));
        }
        let assigned = outline.names.iter().filter(|it| it.binding == Binding::Assigned);
        let first =
            assigned.filter(|it| declared.insert((outline.owners(it.item).next(), it.word)));
        for start in Vec::from_iter(first.map(|it| it.start)) {
            if let Ok(at) = outline.uses.binary_search_by_key(&start, |it| it.start) {
                outline.uses[at].role = Role::Declaration;
                outline.uses[at].flags |= Use::UNBOUND;
            }
        }
    }
}
