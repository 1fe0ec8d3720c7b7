//! What evaluating an argument does, as far as its text shows.

use tree_sitter::Node;

use super::Source;
use crate::syntax::parts;

/// What evaluating one node does, apart from evaluating its parts.
pub(crate) enum Act<'t> {
    Nothing,
    /// Its parts are not evaluated, as those of a function or a type are not.
    Inert,
    /// It reads a variable.
    Name,
    /// It reads what these parts refer to, and its other parts do not count.
    Reads(Vec<Node<'t>>),
    /// It may do anything.
    Runs,
    /// It may do anything, and change the variables in this part.
    Changes(Node<'t>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Effects {
    pub(super) runs: bool,
    /// Whether its value depends on what is inside some other value.
    reads: bool,
    names: Vec<String>,
    changed: Vec<String>,
    /// The place that it takes for itself, so that no later argument can use that.
    pub taken: Option<String>,
}

impl Effects {
    pub(super) fn of(source: &Source, value: Node) -> Self {
        let mut effects = Self::default();
        let mut waiting = vec![(value, false)];
        while let Some((node, is_changed)) = waiting.pop() {
            let inner = match source.calls.act(source, node) {
                Act::Nothing => parts(node),
                Act::Inert => continue,
                Act::Name => {
                    let name = source.code(node).to_owned();
                    effects.changed.extend(is_changed.then(|| name.clone()));
                    effects.names.push(name);
                    continue;
                }
                Act::Reads(inner) => {
                    effects.reads = true;
                    inner
                }
                Act::Runs => {
                    effects.runs = true;
                    parts(node)
                }
                Act::Changes(part) => {
                    effects.runs = true;
                    waiting.extend((!is_changed).then_some((part, true)));
                    parts(node)
                }
            };
            waiting.extend(inner.into_iter().map(|it| (it, is_changed)));
        }
        effects
    }

    /// Whether it means the same in any file, at any time.
    pub(super) fn is_constant(&self) -> bool {
        !self.runs && self.names.is_empty()
    }

    /// Whether it has to be evaluated before a `later` argument. `code` is its own text.
    pub(super) fn precedes(&self, code: &str, later: &Self, source: &Source) -> bool {
        let is_rebound =
            |name: &str| source.rebound.get_or_init(|| source.calls.rebound(source)).contains(name);
        let disturbs = |one: &Self, other: &Self| {
            let shares = |names: &[String]| names.iter().any(|it| other.names.contains(it));
            let is_near = source.calls.dialect().shares_freely || shares(&one.names);
            let is_reached =
                || (other.reads && is_near) || other.names.iter().any(|it| is_rebound(it.as_str()));
            shares(&one.changed) || (one.runs && (other.runs || is_reached()))
        };
        let uses = |place: &String| {
            let root = place.split('.').next().unwrap_or_default();
            let is_whole = || code.trim_start_matches(['&', '*']) == root;
            self.names.iter().any(|it| it == root) && (code.contains(place) || is_whole())
        };
        disturbs(self, later) || disturbs(later, self) || later.taken.as_ref().is_some_and(uses)
    }
}

/// Whether a name is written as by custom only those of constants are.
pub(crate) fn is_constant_name(name: &str) -> bool {
    name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}
