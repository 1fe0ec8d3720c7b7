//! A text as other files see it: what it declares, what each declaration rests on, and what it uses.

use std::ops::Range;

use crate::Role;
use crate::word::Word;

/// The position of an [`Item`] in its outline.
pub(crate) type ItemId = u16;
/// The item that stands for the file, and owns whatever no other item does.
pub(crate) const ROOT: ItemId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Passes names on unchanged: an import or a re-export.
    Alias,
    /// Holds modifiers of the items in it, such as `export` or decorators.
    Wrap,
    /// Holds a condition that the items in it stand under.
    Group,
    /// A scope whose items are not members.
    Module,
    Namespace,
    /// Adds members to a type that is declared elsewhere, as `impl` does.
    Extension,
    Constructor,
    Method,
    Function,
    Class,
    Interface,
    Struct,
    Enum,
    Variant,
    Type,
    Property,
    Field,
    Constant,
    Variable,
    /// Declares nothing by a name that is known.
    Other,
}

impl Kind {
    /// Whether the items inside are declared in the scope around this one.
    pub(crate) fn is_transparent(self) -> bool {
        matches!(self, Self::Wrap | Self::Group | Self::Module | Self::Other)
    }

    /// The protocol's word for a declaration of this kind.
    pub(crate) fn label(self, member: bool) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Namespace => "namespace",
            Self::Constructor => "constructor",
            Self::Method => "method",
            Self::Function if member => "method",
            Self::Function => "function",
            Self::Class | Self::Extension => "class",
            Self::Interface => "interface",
            Self::Struct => "struct",
            Self::Enum => "enum",
            Self::Variant => "enum member",
            Self::Type => "type parameter",
            Self::Property => "property",
            Self::Constant => "constant",
            Self::Field => "field",
            _ if member => "field",
            _ => "variable",
        }
    }

    pub(crate) fn is_callable(self) -> bool {
        matches!(self, Self::Constructor | Self::Method | Self::Function)
    }
}

/// A declaration, or a construct around some. An item comes before the items in it.
#[derive(Debug)]
pub(crate) struct Item {
    pub kind: Kind,
    pub parent: ItemId,
    /// The last item inside this one, or this one.
    pub last: ItemId,
    pub span: Range<u32>,
    /// A digest of the surface: the item's own tokens that can change what it offers.
    pub surface: u64,
    /// The same without the parameters that cannot change what a call gives.
    pub result: u64,
    pub matching: Matching,
}

/// Whether a member can matter to code that never names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Matching {
    /// It can: its type may have to fit an interface.
    Structural,
    /// Its arrival cannot, though its change or loss can.
    Optional,
    /// It cannot.
    Nominal,
}

/// Where a declared name can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Visibility {
    /// In Rust, the file's submodules too. A member is seen wherever its type is.
    File,
    Importers,
    Everywhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Binding {
    TopLevel,
    Member,
    /// A field that a method or a constructor brings about.
    Assigned,
    /// The type that the item adds to.
    Owner,
    /// A module that the item declares for others, as `declare module "name"` does.
    Package,
    /// Stands for names that the item brings into every file of its project.
    Ambient,
    /// Not written as a declaration's name: `default`, or a word that a macro may declare.
    Implied,
}

#[derive(Debug)]
pub(crate) struct Name {
    pub text: Box<str>,
    pub word: Word,
    pub start: u32,
    /// For an assigned field, a digest of the rest of its line.
    pub assignment: Word,
    pub item: ItemId,
    pub kind: Kind,
    pub binding: Binding,
    pub visibility: Visibility,
}

impl Name {
    pub(crate) fn is_member(&self) -> bool {
        matches!(self.binding, Binding::Member | Binding::Assigned)
    }

    /// Whether the text declares this name here, and does not import it.
    pub(crate) fn is_declaration(&self) -> bool {
        (self.is_member() || self.binding == Binding::TopLevel) && self.kind != Kind::Alias
    }
}

/// One identifier in code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub word: Word,
    pub start: u32,
    pub item: ItemId,
    pub role: Role,
    pub flags: u8,
}

impl Use {
    /// It is part of its item's surface.
    pub(crate) const SURFACE: u8 = 1;
    /// It is in a body or a list of parameters.
    pub(crate) const LOCAL: u8 = 1 << 1;
    /// It is in a parameter that cannot change what a call gives.
    pub(crate) const IDLE: u8 = 1 << 2;
    pub(crate) const CALLED: u8 = 1 << 3;
    /// It follows the use before it and an access such as `.`.
    pub(crate) const CHAINED: u8 = 1 << 4;
    /// It follows `::` or the like, or else is found without an import.
    pub(crate) const QUALIFIED: u8 = 1 << 5;
    /// It names an argument or a key.
    pub(crate) const KEYWORD: u8 = 1 << 6;
    /// It is a member's declaration, or a part of the name of an imported module.
    pub(crate) const UNBOUND: u8 = 1 << 7;

    /// Whether it can refer to something at the top level of its own file.
    pub(crate) fn is_bare(self) -> bool {
        self.role != Role::Member && !self.is(Self::UNBOUND)
    }

    pub(crate) fn is(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

/// What an import takes from its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takes {
    Name(Word),
    /// The module as a namespace or a value.
    Module,
    /// Every name.
    Star,
}

/// A module that a text imports, and what it takes under which local names.
#[derive(Debug)]
pub(crate) struct Import {
    pub source: Box<str>,
    pub start: u32,
    pub bindings: Vec<(Takes, Word)>,
}

#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub items: Vec<Item>,
    /// In order of item.
    pub names: Vec<Name>,
    /// In order of position.
    pub uses: Vec<Use>,
    pub imports: Vec<Import>,
    /// The code that the default build may leave out.
    pub conditional: Vec<Range<u32>>,
    /// For a C macro, the start and end of each name that it can paste together.
    pub pastes: Vec<(ItemId, Box<str>, Box<str>)>,
    /// The code cells of a notebook. The rest of its text is no mention of anything.
    pub cells: Option<Vec<Range<u32>>>,
    /// The offsets of the line ends.
    pub line_ends: Vec<u32>,
    /// A digest of the code that the grammar could not read.
    pub errors: u64,
    /// It has imports or exports, so its other names are its own.
    pub is_module: bool,
    /// It takes in a file from an unusual place, as Rust's `include!` and `#[path]` do.
    pub splices: bool,
    /// Names may come from an import that does not list them.
    pub has_glob: bool,
    pub is_commonjs: bool,
    /// Too little was understood: the text may use anything, and offer anything.
    pub opaque: bool,
}

impl Outline {
    /// The outline of a text that is unknown, or cannot be parsed.
    pub(crate) fn unread() -> Self {
        Self { opaque: true, ..Self::default() }
    }

    pub(crate) fn is_unread(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn item(&self, id: ItemId) -> &Item {
        &self.items[usize::from(id)]
    }

    pub(crate) fn names_of(&self, id: ItemId) -> &[Name] {
        let rest = &self.names[self.names.partition_point(|name| name.item < id)..];
        &rest[..rest.partition_point(|name| name.item == id)]
    }

    /// The items around one, innermost first, without the root.
    pub(crate) fn ancestors(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        let parent = |&id: &ItemId| Some(self.item(id).parent).filter(|&it| it != ROOT);
        std::iter::successors(parent(&id), parent)
    }

    /// The declarations that an item is a member of, innermost first.
    pub(crate) fn owners(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        self.ancestors(id).filter(|&it| !self.item(it).kind.is_transparent())
    }

    /// The uses of a word, each after its position among all uses.
    pub(crate) fn uses_of(&self, word: Word) -> impl Iterator<Item = (usize, Use)> {
        self.uses.iter().copied().enumerate().filter(move |(_, it)| it.word == word)
    }

    /// The names of the scopes and types around a name, outermost first.
    pub(crate) fn containers(&self, name: &Name) -> Vec<&Name> {
        let own = self.names_of(name.item).iter().find(|it| it.binding == Binding::Owner);
        let around = self.ancestors(name.item).filter(|&id| {
            let kind = self.item(id).kind;
            kind == Kind::Module || (name.is_member() && !kind.is_transparent())
        });
        let named = |id| self.names_of(id).iter().find(|it| it.kind != Kind::Variant);
        let own = own.filter(|_| name.is_member());
        let mut found: Vec<_> = own.into_iter().chain(around.filter_map(named)).collect();
        found.dedup_by_key(|it| it.word);
        found.reverse();
        found
    }

    /// The text's own declaration of `word` at the top level.
    pub(crate) fn top_level(&self, word: Word) -> Option<&Name> {
        self.names.iter().find(|it| it.word == word && it.is_declaration() && !it.is_member())
    }

    pub(crate) fn use_at(&self, start: u32) -> Option<Use> {
        let at = self.uses.binary_search_by_key(&start, |it| it.start).ok()?;
        Some(self.uses[at])
    }

    pub(crate) fn line_of(&self, offset: u32) -> u32 {
        self.line_ends.partition_point(|&end| end < offset) as u32
    }

    pub(crate) fn is_conditional(&self, offset: u32) -> bool {
        self.conditional.iter().any(|range| range.contains(&offset))
    }

    /// About how much memory the outline takes.
    pub(crate) fn bytes(&self) -> usize {
        const SMALL_ALLOCATION: usize = 32;
        size_of::<Self>()
            + size_of_val(&self.items[..])
            + size_of_val(&self.uses[..])
            + size_of_val(&self.line_ends[..])
            + self.names.len() * (size_of::<Name>() + SMALL_ALLOCATION)
            + self.imports.len() * (size_of::<Import>() + 3 * SMALL_ALLOCATION)
    }
}
