//! What the captures in a language's query mean.
//!
//! A capture tags one node, and a node can have many tags. Their meaning comes from nesting, not
//! from the pattern that matched: a `@name` names the innermost item around it. A capture whose name
//! starts with `_` serves only its pattern's predicates. Tree-sitter keeps three captures of a node in
//! one pattern, so a fourth needs another.

use std::time::Instant;

use rustc_hash::FxHashMap;
use tree_sitter::{
    Node, QueryCursor, QueryCursorOptions, QueryCursorState, StreamingIterator as _, Tree,
};

use super::grammar::Grammar;
use crate::outline::Kind;

macro_rules! tags {
    ($($(#[$doc:meta])* $tag:ident = $capture:literal,)*) => {
        #[derive(Clone, Copy)]
        pub(super) enum Tag { $($(#[$doc])* $tag,)* }
        const CAPTURES: &[&str] = &[$($capture,)*];
    };
}

tags! {
    /// The name of the item around it, unless it is in a body.
    Name = "name",
    /// Overrules `@name`.
    NoName = "no-name",
    /// A top-level name, though it is written inside another item.
    Outer = "outer",
    /// The same, for a constant of an enumeration.
    Enumerator = "enumerator",
    /// A top-level name that a body assigns.
    Global = "global",
    /// A field that a method brings about. Its body matters unless the field is `@typed`.
    Assigned = "assigned",
    /// A member whose type no assignment can change.
    Typed = "typed",
    /// The type that the item adds to.
    Owner = "owner",
    /// A module that the item declares for others.
    Package = "package",
    /// An item that can change all that the file offers.
    Everything = "everything",
    /// An item whose loss can break any file of the project.
    Ambient = "ambient",
    /// A word that the macro around it may declare.
    Implied = "implied",
    /// An item that may declare any word in it. Needs a kind as well.
    Expansion = "expansion",
    /// An item with no items inside.
    Indivisible = "indivisible",
    /// A member that only code which names it can depend on. Holds for the items in it too.
    Nominal = "nominal",
    /// A member whose arrival matters only to code that names it.
    Optional = "optional",
    /// Takes in a file from an unusual place.
    Splice = "splice",
    /// A C macro with parameters.
    Macro = "macro",
    /// Belongs to the item after it.
    Attached = "attached",
    /// Belongs to all the items after it, up to the next such, as C++'s `private:` does.
    Section = "section",
    /// The items in it can be imported.
    Export = "export",
    /// The same, by assignment to `exports`.
    CommonJs = "commonjs",
    /// The item is the default export, and no other.
    Default = "default",
    /// The items in it need no import.
    Everywhere = "everywhere",
    /// The items in it are hidden from other files.
    Private = "private",
    /// Makes the file a module, not a script.
    ModuleSyntax = "module-syntax",
    /// Holds locals, and is part of the surface.
    Body = "body",
    /// Holds locals, and is no part of the surface.
    Sealed = "sealed",
    /// Sealed unless it holds a `@result`.
    Void = "void",
    /// Gives a value to the caller.
    Result = "result",
    /// A sealed body whose own edits count. A change of what it uses does not pass through it.
    Leaking = "leaking",
    /// Overrules `@sealed` in all that it holds.
    Open = "open",
    /// The parameters of the item itself.
    Parameters = "parameters",
    /// Whether a sealed body has one is part of the surface.
    Generator = "generator",
    /// The same for the kind of the first such node.
    Stub = "stub",
    /// An import statement, which binds names from its `@source`.
    Import = "import",
    /// The same for a list of exports, whose source is optional.
    Listed = "listed",
    /// The module of a statement.
    Source = "source",
    /// A module that is used as a value, or else is the source of the `@import` around it.
    Loaded = "loaded",
    /// Takes more from a `@loaded` module than the names listed.
    Unlisted = "unlisted",
    /// A name in the module.
    Imported = "imported",
    /// The local name of the `@imported` before it.
    Renamed = "renamed",
    /// The local name of the module.
    Namespace = "namespace",
    /// The local name of the default export.
    DefaultImport = "default-import",
    /// Takes and passes on every name of the module.
    Star = "star",
    /// An item that brings in names without listing them, in a language whose imports are not followed.
    Glob = "glob",
    /// Its words are code, though the grammar does not split them.
    Code = "code",
    /// The strings in it are `@code`.
    Types = "types",
    /// A string whose `{name}` is code.
    Format = "format",
    /// A comment whose tags give types, in a language without its own.
    Doc = "doc",
    /// Counts as a comment.
    Skip = "skip",
    /// The name of an argument.
    Keyword = "keyword",
    /// A key that may be a field or a value.
    Key = "key",
    /// A field and a value at once.
    Shorthand = "shorthand",
    /// A name that is found without an import.
    Qualified = "qualified",
    /// Code that the default build may leave out.
    Conditional = "conditional",
    /// Overrules `@conditional`.
    Unconditional = "unconditional",
    /// Makes the node after it conditional.
    ConditionalNext = "conditional-next",
    /// Makes the node around it conditional.
    ConditionalScope = "conditional-scope",
}

/// The captures that make a node an item. Of several, the first here counts.
const KINDS: [(&str, Kind); 20] = [
    ("alias", Kind::Alias),
    ("wrap", Kind::Wrap),
    ("group", Kind::Group),
    ("module", Kind::Module),
    ("namespace-item", Kind::Namespace),
    ("extension", Kind::Extension),
    ("constructor", Kind::Constructor),
    ("method", Kind::Method),
    ("function", Kind::Function),
    ("class", Kind::Class),
    ("interface", Kind::Interface),
    ("struct", Kind::Struct),
    ("enum", Kind::Enum),
    ("variant", Kind::Variant),
    ("type", Kind::Type),
    ("property", Kind::Property),
    ("field", Kind::Field),
    ("constant", Kind::Constant),
    ("variable", Kind::Variable),
    ("other", Kind::Other),
];

/// The captures of one node.
#[derive(Clone, Copy, Default)]
pub(super) struct Tags {
    tags: u64,
    kinds: u32,
}

impl Tags {
    /// `None` if no capture has this name.
    pub(super) fn of_capture(name: &str) -> Option<Self> {
        let tag = CAPTURES.iter().position(|it| *it == name).map(|at| 1 << at);
        let kind = KINDS.iter().position(|it| it.0 == name).map(|at| 1 << at);
        (tag.is_some() || kind.is_some() || name.starts_with('_'))
            .then_some(Self { tags: tag.unwrap_or(0), kinds: kind.unwrap_or(0) })
    }

    pub(super) fn has(self, tag: Tag) -> bool {
        self.tags & (1 << tag as u8) != 0
    }

    pub(super) fn any(self, tags: &[Tag]) -> bool {
        tags.iter().any(|&tag| self.has(tag))
    }

    pub(super) fn is_empty(self) -> bool {
        self.tags == 0 && self.kinds == 0
    }

    pub(super) fn kind(self) -> Option<Kind> {
        KINDS.get(self.kinds.trailing_zeros() as usize).map(|it| it.1)
    }
}

/// The tags of a tree's nodes.
#[derive(Default)]
pub(super) struct Tagged {
    /// By the node's id.
    pub tags: FxHashMap<usize, Tags>,
    /// For the start of a node, the start of the first node that is attached to it.
    pub attached: FxHashMap<usize, usize>,
    pub conditional: Vec<std::ops::Range<u32>>,
}

/// Runs the grammar's query. `None` if the deadline passes.
pub(super) fn tag(grammar: &Grammar, tree: &Tree, text: &str, deadline: Instant) -> Option<Tagged> {
    let mut late = false;
    let mut progress = |_: &QueryCursorState| {
        late = Instant::now() >= deadline;
        super::Halt::when(late)
    };
    let options = QueryCursorOptions::new().progress_callback(&mut progress);
    let (mut cursor, mut found, mut leading) = (QueryCursor::new(), Tagged::default(), Vec::new());
    let root = tree.root_node();
    let mut matches = cursor.matches_with_options(&grammar.query, root, text.as_bytes(), options);
    while let Some(matched) = matches.next() {
        // No other way to the captures is in every version of tree-sitter.
        for (index, &new) in (0..).zip(&grammar.captures).filter(|it| !it.1.is_empty()) {
            for node in matched.nodes_for_capture_index(index) {
                let tags = found.tags.entry(node.id()).or_default();
                *tags = Tags { tags: tags.tags | new.tags, kinds: tags.kinds | new.kinds };
                if new.any(&[Tag::Attached, Tag::ConditionalNext, Tag::ConditionalScope]) {
                    leading.push((node, new));
                }
            }
        }
    }
    drop(matches);
    // From the end, so that a run of attributes takes one step each.
    leading.sort_by_key(|(node, _)| std::cmp::Reverse(node.start_byte()));
    let mut subjects = FxHashMap::<usize, Node>::default();
    for (node, tags) in leading {
        if Instant::now() >= deadline {
            return None;
        }
        let subject = if tags.has(Tag::ConditionalScope) {
            node.parent()
        } else {
            let mut after =
                std::iter::successors(node.next_named_sibling(), Node::next_named_sibling);
            after.find_map(|it| subjects.get(&it.id()).copied().or((!it.is_extra()).then_some(it)))
        };
        let Some(subject) = subject else { continue };
        if tags.has(Tag::Attached) {
            subjects.insert(node.id(), subject);
            found.attached.insert(subject.start_byte(), node.start_byte());
        } else {
            let start =
                if subject == root { 0 } else { node.start_byte().min(subject.start_byte()) };
            found.conditional.push(start as u32..subject.end_byte() as u32);
        }
    }
    (!late).then_some(found)
}
