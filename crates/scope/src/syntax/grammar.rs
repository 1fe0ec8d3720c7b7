//! A grammar with its query, and how the walk over its trees differs from others.

use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use tree_sitter::{Language, Node, Query};

use super::tags::Tags;
use crate::outline::Visibility;

/// What a comment's tags give: the places of types, and the modules that are named there.
pub(crate) type DocTypes<'a> = (Vec<Range<usize>>, Vec<(usize, &'a str)>);

/// One grammar. A language has several where its files differ, as TypeScript's do with JSX.
pub(crate) struct Syntax {
    /// Two with one name must have one language, query and set of signs.
    pub name: &'static str,
    pub language: fn() -> Language,
    /// Its captures are described in [`tags`](super::tags).
    pub query: &'static str,
    /// How far a declaration reaches that has no modifier.
    pub visibility: Visibility,
    /// Identifiers that name built-in types, and so are never type variables.
    pub plain_types: &'static [&'static str],
    /// The signs that come before a member.
    pub member_signs: &'static [&'static str],
    /// Without optional parameters, a call whose arguments shift is an error.
    pub has_optional_parameters: bool,
    /// Whether `_` declares nothing.
    pub discards_underscore: bool,
    /// Whether a file without imports and exports declares its names for all others.
    pub has_global_scripts: bool,
    /// Whether a function that is declared as `A::f` may be a namespace's, and so no member.
    pub qualifies_functions: bool,
    /// Whether any value may have any member, since no types are declared.
    pub has_untyped_members: bool,
    /// Whether an imported module is written as words and dots, with blanks allowed between.
    pub has_dotted_modules: bool,
    /// Reads a `@doc` comment, where those give types.
    pub doc_types: Option<fn(&str) -> DocTypes<'_>>,
    /// The start and end of each name that a `@macro` can paste together.
    pub pastes: fn(&str) -> Vec<(&str, &str)>,
    /// A text of the same length that the grammar reads better.
    pub respelled: Option<fn(&str) -> Vec<u8>>,
    /// Whether the body of this node cannot show outside its file.
    pub is_private_body: fn(node: Node, body: Node, text: &str) -> bool,
}

/// What the walk over a tree makes of a kind of node.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Class {
    Identifier,
    Property,
    Shorthand,
    Comment,
    /// The text of a string, between its quotes and interpolations.
    Content,
    /// Comes before a member.
    Access,
    /// Comes between the parts of a path.
    Qualifier,
    #[default]
    Other,
}

pub(crate) struct Grammar {
    pub language: Language,
    pub query: Query,
    /// By the capture's index.
    pub(super) captures: Vec<Tags>,
    /// By the id of a node's kind.
    classes: Vec<Class>,
}

impl Syntax {
    /// A grammar whose declarations need no import, as Java's.
    pub(crate) const fn new(
        name: &'static str,
        language: fn() -> Language,
        query: &'static str,
    ) -> Self {
        Self {
            name,
            language,
            query,
            visibility: Visibility::Everywhere,
            plain_types: &[],
            member_signs: &[".", "?.", "&."],
            has_optional_parameters: true,
            discards_underscore: false,
            has_global_scripts: false,
            qualifies_functions: false,
            has_untyped_members: false,
            has_dotted_modules: false,
            doc_types: None,
            pastes: |_| Vec::new(),
            respelled: None,
            is_private_body: |_, _, _| false,
        }
    }

    /// It is loaded on first use. `None` if the query does not fit, which the tests rule out.
    pub(super) fn grammar(&self) -> Option<&'static Grammar> {
        type Slot = &'static OnceLock<Option<Grammar>>;
        static LOADED: Mutex<Vec<(&str, Slot)>> = Mutex::new(Vec::new());
        let mut all = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.iter().find(|it| it.0 == self.name).map(|it| it.1);
        let slot = known.unwrap_or_else(|| all.push_mut((self.name, Box::leak(Box::default()))).1);
        drop(all);
        slot.get_or_init(|| Grammar::load(self).ok()).as_ref()
    }

    fn class(&self, kind: &str, named: bool) -> Class {
        if !named {
            return match kind {
                _ if self.member_signs.contains(&kind) => Class::Access,
                "::" | "\\" => Class::Qualifier,
                _ => Class::Other,
            };
        }
        match kind {
            "property_identifier" | "private_property_identifier" | "field_identifier" => {
                Class::Property
            }
            "name" | "constant" | "instance_variable" | "class_variable" | "global_variable"
            | "simple_symbol" | "hash_key_symbol" => Class::Identifier,
            "optional_chain" => Class::Access,
            "string_content" | "string_fragment" => Class::Content,
            "line_continuation" | "hash_bang_line" => Class::Comment,
            _ if kind.starts_with("shorthand_") && kind.contains("identifier") => Class::Shorthand,
            _ if kind.ends_with("identifier") => Class::Identifier,
            _ if kind.ends_with("comment") => Class::Comment,
            _ => Class::Other,
        }
    }
}

impl Grammar {
    pub(crate) fn load(syntax: &Syntax) -> Result<Self, String> {
        let language = (syntax.language)();
        let query = Query::new(&language, syntax.query).map_err(|error| error.to_string())?;
        let tags = |name: &&str| Tags::of_capture(name).ok_or_else(|| format!("unknown @{name}"));
        let captures = query.capture_names().iter().map(tags).collect::<Result<_, _>>()?;
        let class = |id| {
            let kind = language.node_kind_for_id(id).unwrap_or_default();
            syntax.class(kind, language.node_kind_is_named(id))
        };
        let classes = (0..language.node_kind_count() as u16).map(class).collect();
        Ok(Self { language, query, captures, classes })
    }

    pub(super) fn class(&self, kind: u16) -> Class {
        self.classes.get(usize::from(kind)).copied().unwrap_or(Class::Other)
    }
}
