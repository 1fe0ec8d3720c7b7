//! What differs between two outlines of a file.

use std::collections::BTreeMap;

use crate::outline::{Binding, Kind, Matching, Name, Outline, Use, Visibility};
use crate::word::Word;

/// A name whose declarations differ.
pub(crate) struct Difference<'a> {
    /// The new outline if it has the name, and else the old.
    pub outline: &'a Outline,
    pub name: &'a Name,
    /// False if only parameters differ that cannot change what a call gives.
    pub changes_result: bool,
    /// Whether code that never names this member can be broken too.
    pub changes_owner: bool,
    pub is_new: bool,
    pub is_gone: bool,
}

impl Difference<'_> {
    /// The name after its class, if it is written in the text.
    pub(crate) fn label(&self) -> Option<String> {
        let name = self.name;
        if name.word == Word::EVERYTHING || !(name.is_declaration() || name.kind == Kind::Alias) {
            return None;
        }
        let class = self.outline.containers(name).pop().filter(|_| name.is_member());
        Some(class.map_or_else(|| name.text.to_string(), |it| format!("{}.{}", it.text, name.text)))
    }
}

/// The names around a name, the name, and how it is declared.
type Key<'a> = (Vec<Word>, &'a str, Binding, Visibility);

/// The declarations of one name in one outline. Overloads and branches make several.
#[derive(Default)]
struct Declared<'a> {
    first: Option<&'a Name>,
    surfaces: Vec<u64>,
    results: Vec<u64>,
    /// A call's result may depend on any parameter.
    is_indirect: bool,
}

/// With `all`, every name counts as different.
pub(crate) fn differences<'a>(
    old: &'a Outline,
    new: &'a Outline,
    all: bool,
) -> Vec<Difference<'a>> {
    let mut pairs = BTreeMap::<Key, [Declared; 2]>::new();
    for (side, outline) in [old, new].into_iter().enumerate() {
        let decorated = decorated(outline);
        // The type of a method changes through the method, one ring later.
        let is_receiver =
            |it: &Name| it.binding == Binding::Owner && outline.names_of(it.item).len() > 1;
        for name in outline.names.iter().filter(|it| !is_receiver(it)) {
            let around = outline.containers(name).iter().map(|it| it.word).collect();
            let key = (around, &*name.text, name.binding, name.visibility);
            pairs.entry(key).or_default()[side].add(outline, name, &decorated);
        }
    }
    let differing = pairs.into_values().filter(|[old, new]| all || old.surfaces != new.surfaces);
    let difference = |[before, after]: [Declared<'a>; 2]| {
        let (outline, name) =
            after.first.map(|it| (new, it)).or(before.first.map(|it| (old, it)))?;
        // A new import of every name can only clash with the file's own, which is an error there.
        if name.word == Word::EVERYTHING
            && name.visibility == Visibility::File
            && before.first.is_none()
        {
            return None;
        }
        let changes_result =
            all || before.results != after.results || before.is_indirect || after.is_indirect;
        let changes_owner = match outline.item(name.item).matching {
            Matching::Structural => true,
            Matching::Optional => before.first.is_some() || name.binding != Binding::Member,
            Matching::Nominal => false,
        };
        Some(Difference {
            outline,
            name,
            changes_result,
            changes_owner,
            is_new: before.first.is_none(),
            is_gone: after.first.is_none(),
        })
    };
    let mut found: Vec<_> = differing.filter_map(difference).collect();
    found.extend(reordered(old, new));
    found
}

impl<'a> Declared<'a> {
    fn add(&mut self, outline: &'a Outline, name: &'a Name, decorated: &[bool]) {
        let item = outline.item(name.item);
        let is_modifier = |id: &_| matches!(outline.item(*id).kind, Kind::Wrap | Kind::Group);
        let modifiers = outline.ancestors(name.item).take_while(is_modifier);
        let around = modifiers.fold(0_u64, |all, id| all.rotate_left(7) ^ outline.item(id).surface);
        // Whatever else a field's type is inferred from changes its method, and with that its class.
        let is_field = name.binding == Binding::Assigned && name.visibility == Visibility::File;
        let surface = if is_field { name.assignment.0.into() } else { item.surface };
        self.surfaces.push(surface ^ around.rotate_left(1));
        self.results.push(item.result ^ around.rotate_left(1));
        let is_overload = self.first.is_some() && item.kind.is_callable();
        self.is_indirect |= is_overload || decorated[usize::from(item.parent)];
        self.first = self.first.filter(|it| it.kind != Kind::Alias).or(Some(name));
    }
}

/// For each item, whether it wraps others in a call, as a decorator does.
fn decorated(outline: &Outline) -> Vec<bool> {
    let mut found = vec![false; outline.items.len()];
    for item in outline.uses.iter().filter(|it| it.is(Use::SURFACE)).map(|it| it.item) {
        found[usize::from(item)] = outline.item(item).kind == Kind::Wrap;
    }
    found
}

/// The fields that changed places. Constructors and literals can take fields by position.
fn reordered<'a>(old: &'a Outline, new: &'a Outline) -> Vec<Difference<'a>> {
    let mut types = BTreeMap::<Vec<Word>, [Vec<&Name>; 2]>::new();
    for (side, outline) in [old, new].into_iter().enumerate() {
        for name in outline
            .names
            .iter()
            .filter(|it| it.binding == Binding::Member && !it.kind.is_callable())
        {
            let around = outline.containers(name).iter().map(|it| it.word).collect();
            types.entry(around).or_default()[side].push(name);
        }
    }
    // A field that comes or goes is a difference already.
    let same_size = types.into_values().filter(|[before, after]| before.len() == after.len());
    let moved = same_size.filter_map(|[before, after]| {
        before.into_iter().zip(after).find(|(a, b)| a.word != b.word)
    });
    let difference = |(_, name)| Difference {
        outline: new,
        name,
        changes_result: true,
        changes_owner: true,
        is_new: false,
        is_gone: false,
    };
    moved.map(difference).collect()
}
