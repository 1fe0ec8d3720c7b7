//! The units that differ between two summaries of a file.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::ChangeOf;
use super::language::ANY_NAME;
use super::summary::{self, ALL, LOAD, Link, Name, Names, Owner, Shape, Summary, TESTS};

pub(super) const WHOLE: &str = "(file)";
const TOP_LEVEL: &str = "(top level)";

/// The units of one name, where they differ.
pub(super) struct Unit {
    pub name: String,
    pub line: u32,
    pub change: ChangeOf,
    pub units: Vec<u32>,
    /// Whether an import of it now fails.
    pub is_withdrawn: bool,
    /// Whether it is worth telling, as a changed import beside a changed function is not.
    pub is_listed: bool,
}

#[derive(Default)]
pub(super) struct Difference {
    pub units: Vec<Unit>,
    /// One of the texts is not known, so that all of the file counts as changed.
    pub is_unread: bool,
}

/// The name of a unit's owner, its own, and whether it is an import's.
type Key = (Option<Name>, Option<Name>, bool);

fn by_key(summary: &Summary) -> BTreeMap<Key, Vec<u32>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (unit, at) in summary.declared() {
        let names =
            unit.names.iter().copied().map(Some).chain(unit.names.is_empty().then_some(None));
        for name in names {
            all.entry((summary.owner_name(at), name, unit.shape == Shape::Alias))
                .or_default()
                .push(at);
        }
    }
    all
}

/// What an import means, wherever it stands.
fn meaning(link: &Link) -> Link {
    Link { alias: None, within: LOAD, ..link.clone() }
}

/// The new summary with what the old one had besides, so that the users of that are still found.
/// `loads` says whether an import of a source can run code.
pub(super) fn compare(
    old: &Summary,
    new: &Summary,
    comes_or_goes: bool,
    names: &Names,
    loads: impl Fn(&[Name]) -> bool,
) -> (Summary, Difference) {
    let (mut both, mut difference) = (new.clone(), Difference::default());
    let (before, mut after) = (by_key(old), by_key(new));
    before.keys().for_each(|key| _ = after.entry(*key).or_default());
    let mut ghosts = FxHashMap::default();
    for (key, mut units) in after {
        let earlier = before.get(&key).map_or(&[][..], Vec::as_slice);
        let links = |summary: &Summary, units: &[u32]| {
            let own = summary
                .links
                .iter()
                .take_while(|_| key.2)
                .filter(|it| it.alias.is_some_and(|it| units.contains(&it)));
            let mut all = Vec::from_iter(own.map(meaning));
            all.dedup();
            all
        };
        let digests = |summary: &Summary, units: &[u32], part: usize| {
            Vec::from_iter(units.iter().map(|&it| summary.units[it as usize].digests[part]))
        };
        let (old_links, new_links) = (links(old, earlier), links(new, &units));
        let change = match () {
            () if units.is_empty() => ChangeOf::Removed,
            () if earlier.is_empty() => ChangeOf::Added,
            () if digests(old, earlier, 0) != digests(new, &units, 0) => ChangeOf::Signature,
            () if old_links != new_links => ChangeOf::Signature,
            () if digests(old, earlier, 1) != digests(new, &units, 1) => ChangeOf::Body,
            () => continue,
        };
        let role = |summary: &Summary, at: u32| {
            let unit = &summary.units[at as usize];
            (unit.role.clone(), unit.is_offered)
        };
        let has_other_role = !earlier.is_empty()
            && !earlier.iter().map(|&it| role(old, it)).eq(units.iter().map(|&it| role(new, it)));
        let is_offered = |summary: &Summary, units: &[u32]| {
            units.iter().any(|&it| summary.units[it as usize].is_offered)
        };
        let is_withdrawn = units.is_empty() || is_offered(old, earlier) && !is_offered(new, &units);
        if earlier.len() > units.len() || has_other_role || key.2 {
            let is_gone = |at: &&u32| !key.2 || !new_links.contains(&links(old, &[**at])[0]);
            let gone = earlier.iter().filter(is_gone);
            units.extend(gone.map(|&it| bring_back(old, it, &mut both, &mut ghosts)));
        }
        let first = &both.units[units[0] as usize];
        let name = [key.0, key.1].into_iter().flatten().map(|it| names.text(it));
        let name = Vec::from_iter(name.filter(|it| *it != ANY_NAME)).join(".");
        let is_offered = old_links.iter().any(|it| it.offers);
        let is_second_name = first.names.first() != key.1.as_ref() && first.shape != Shape::Value;
        difference.units.push(Unit {
            is_listed: if key.2 { is_offered } else { !is_second_name },
            name: if name.is_empty() { TOP_LEVEL.to_owned() } else { name },
            line: first.line,
            change,
            units,
            is_withdrawn,
        });
    }
    // The methods of a class that comes or goes need no line of their own.
    let whole = difference
        .units
        .iter()
        .filter(|it| matches!(it.change, ChangeOf::Added | ChangeOf::Removed));
    let whole = BTreeSet::from_iter(whole.flat_map(|it| it.units.clone()));
    for unit in &mut difference.units {
        if let Owner::Class(owner) | Owner::Whole(owner) = both.units[unit.units[0] as usize].owner
        {
            unit.is_listed &=
                !whole.contains(&owner) || both.units[owner as usize].names.is_empty();
        }
        unit.is_listed &=
            unit.change != ChangeOf::Added || !both.units[unit.units[0] as usize].names.is_empty();
    }
    let sources = |summary: &Summary| {
        let links = summary.links.iter().filter(|it| it.is_loaded);
        let mut all =
            Vec::from_iter(links.filter(|it| loads(&it.source)).map(|it| it.source.clone()));
        all.dedup();
        all
    };
    let is_own_code = old.units[LOAD as usize].digests != new.units[LOAD as usize].digests;
    let loads_otherwise = old.loading != new.loading
        || !new.unbound.is_subset(&old.unbound)
        || new.is_faulty && !old.is_faulty
        || sources(old) != sources(new)
        || comes_or_goes;
    let is_silent = difference.units.iter().all(|it| !it.is_listed);
    let is_unread = old.is_unread || new.is_unread;
    difference.is_unread = is_unread;
    let mut add = |name: &str, units: Vec<u32>, is_listed: bool| {
        difference.units.push(Unit {
            name: name.to_owned(),
            line: 1,
            change: ChangeOf::Body,
            units,
            is_withdrawn: false,
            is_listed,
        });
    };
    if is_unread || new.is_partial {
        add(WHOLE, vec![ALL, LOAD, TESTS], is_unread || is_silent);
    } else if loads_otherwise {
        add(TOP_LEVEL, vec![LOAD], is_own_code || is_silent);
    }
    // Even a comment can be an example, or speak to the runner.
    add(WHOLE, vec![TESTS], false);
    both.standing.is_plugin |= old.standing.is_plugin;
    both.standing.is_found_by_name |= old.standing.is_found_by_name;
    (both, difference)
}

/// Adds an old unit that uses nothing, and gives its place.
fn bring_back(old: &Summary, at: u32, both: &mut Summary, ghosts: &mut FxHashMap<u32, u32>) -> u32 {
    if let Some(&known) = ghosts.get(&at).or((at == LOAD).then_some(&LOAD)) {
        return known;
    }
    let summary::Unit { names, shape, owner, role, line, .. } = old.units[at as usize].clone();
    let mut counterpart = |outer: u32| {
        let earlier = &old.units[outer as usize];
        let is_same = |it: &summary::Unit| {
            it.names == earlier.names && it.shape == earlier.shape && it.owner == earlier.owner
        };
        let kept = both.units.iter().position(is_same).map(|it| it as u32);
        kept.unwrap_or_else(|| bring_back(old, outer, both, ghosts))
    };
    let owner = match owner {
        Owner::Class(outer) => match counterpart(outer) {
            // The bases of a class that is gone are not kept, so anything may have called its methods.
            class if ghosts.contains_key(&outer) => Owner::Whole(class),
            class => Owner::Class(class),
        },
        Owner::Whole(outer) => Owner::Whole(counterpart(outer)),
        other => other,
    };
    let place = both.units.len() as u32;
    both.units.push(summary::Unit { names, shape, owner, role, line, ..Default::default() });
    let links = old.links.iter().filter(|it| it.alias == Some(at));
    both.links.extend(links.map(|it| Link { alias: Some(place), ..meaning(it) }));
    ghosts.insert(at, place);
    place
}
