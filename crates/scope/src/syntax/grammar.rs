//! Each language's grammar and query, loaded on first use.

use std::sync::OnceLock;

use tree_sitter::{Language, Query};

use super::tags::Tags;
use crate::outline::Visibility;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Syntax {
    Python,
    TypeScript,
    /// Reads JavaScript too, which spares a grammar.
    Tsx,
    Go,
    Rust,
    C,
    Cpp,
    Java,
    CSharp,
    Php,
    Ruby,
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
    pub syntax: Syntax,
    pub language: Language,
    pub query: Query,
    /// By the capture's index.
    pub(super) captures: Vec<Tags>,
    /// By the id of a node's kind.
    classes: Vec<Class>,
}

impl Syntax {
    /// `None` if the query does not fit the grammar, which the tests rule out.
    pub(super) fn grammar(self) -> Option<&'static Grammar> {
        static LOADED: [OnceLock<Option<Grammar>>; 11] = [const { OnceLock::new() }; 11];
        LOADED[self as usize].get_or_init(|| Grammar::load(self).ok()).as_ref()
    }

    /// How far a declaration reaches that has no modifier.
    pub(super) fn visibility(self) -> Visibility {
        match self {
            Self::Python => Visibility::Importers,
            Self::TypeScript | Self::Tsx => Visibility::File,
            _ => Visibility::Everywhere,
        }
    }

    /// Identifiers that name built-in types, and so are never type variables.
    pub(super) fn plain_types(self) -> &'static [&'static str] {
        match self {
            Self::Python => &[
                "int", "str", "bool", "float", "bytes", "list", "dict", "set", "tuple", "object",
                "Any", "Optional",
            ],
            Self::TypeScript | Self::Tsx => &["Promise", "Array", "Record", "Map", "Set"],
            Self::Go => &["int", "int64", "string", "bool", "byte", "float64", "error", "any"],
            _ => &[],
        }
    }

    fn class(self, kind: &str, named: bool) -> Class {
        if !named {
            return match (kind, self) {
                (".", Self::Php) => Class::Other,
                ("." | "?." | "&.", _) | ("->" | "?->", Self::C | Self::Cpp | Self::Php) => {
                    Class::Access
                }
                ("::" | "\\", _) => Class::Qualifier,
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

macro_rules! query {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../queries/", $name, ".scm"))),+) };
}

impl Grammar {
    fn load(syntax: Syntax) -> Result<Self, String> {
        let (language, source) = match syntax {
            Syntax::Python => (tree_sitter_python::LANGUAGE, query!("python")),
            Syntax::TypeScript => {
                (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, query!("typescript"))
            }
            Syntax::Tsx => (tree_sitter_typescript::LANGUAGE_TSX, query!("typescript", "jsx")),
            Syntax::Go => (tree_sitter_go::LANGUAGE, query!("go")),
            Syntax::Rust => (tree_sitter_rust::LANGUAGE, query!("rust")),
            Syntax::C => (tree_sitter_c::LANGUAGE, query!("c")),
            Syntax::Cpp => (tree_sitter_cpp::LANGUAGE, query!("c", "cpp")),
            Syntax::Java => (tree_sitter_java::LANGUAGE, query!("java")),
            Syntax::CSharp => (tree_sitter_c_sharp::LANGUAGE, query!("csharp")),
            Syntax::Php => (tree_sitter_php::LANGUAGE_PHP, query!("php")),
            Syntax::Ruby => (tree_sitter_ruby::LANGUAGE, query!("ruby")),
        };
        let language = Language::new(language);
        let query = Query::new(&language, source).map_err(|error| error.to_string())?;
        let tags = |name: &&str| Tags::of_capture(name).ok_or_else(|| format!("unknown @{name}"));
        let captures = query.capture_names().iter().map(tags).collect::<Result<_, _>>()?;
        let class = |id| {
            let kind = language.node_kind_for_id(id).unwrap_or_default();
            syntax.class(kind, language.node_kind_is_named(id))
        };
        let classes = (0..language.node_kind_count() as u16).map(class).collect();
        Ok(Self { syntax, language, query, captures, classes })
    }

    pub(super) fn class(&self, kind: u16) -> Class {
        self.classes.get(usize::from(kind)).copied().unwrap_or(Class::Other)
    }
}

#[cfg(test)]
mod tests {
    use super::Syntax::*;

    #[test]
    fn every_query_fits_its_grammar() {
        let all = [Python, TypeScript, Tsx, Go, Rust, C, Cpp, Java, CSharp, Php, Ruby];
        let errors = all.map(|it| super::Grammar::load(it).err().map(|error| (it, error)));
        assert_eq!(Vec::from_iter(errors.into_iter().flatten()), []);
    }
}
