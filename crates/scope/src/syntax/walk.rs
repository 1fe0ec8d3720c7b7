//! One pass over a tagged tree, which gives each token to the item that it belongs to.

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Tree};

use super::draft::{Draft, Parameter, mix};
use super::grammar::{Class, Grammar, Syntax};
use super::tags::{Tag, Tagged, Tags};
use crate::Role;
use crate::outline::{Binding, Import, ItemId, Kind, Matching, Name, ROOT, Takes, Use, Visibility};
use crate::word::{Word, is_word_character, placed_words, words};

const MAX_ASSIGNMENT_BYTES: usize = 200;

/// Which digest a token goes into.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Surface,
    Parameter,
    /// The body of the item itself.
    Body,
    /// The surface of the next item.
    Attached,
    Sealed,
}

/// What holds for a node and all that is in it.
#[derive(Clone, Copy)]
struct Context {
    item: ItemId,
    zone: Zone,
    visibility: Visibility,
    matching: Matching,
    /// The role of every name in an import or a list of exports.
    role: Option<Role>,
    /// The statement's position among the outline's imports.
    import: Option<usize>,
    is_local: bool,
    is_member: bool,
    is_open: bool,
    /// The body is sealed only while it gives no value.
    is_void: bool,
    is_everywhere: bool,
    is_source: bool,
    is_error: bool,
    is_expansion: bool,
    is_indivisible: bool,
    is_unnamed: bool,
    holds_types: bool,
    /// Each child is a parameter. Not inherited.
    lists_parameters: bool,
}

struct Walk<'a> {
    grammar: &'a Grammar,
    text: &'a str,
    tagged: Tagged,
    draft: Draft,
    /// The digest of the tokens that wait for the next item, and the positions of their uses.
    attached: (u64, Vec<usize>),
    /// For an item, the last `@section` in it.
    sections: FxHashMap<ItemId, &'a str>,
    /// The classes of the last two tokens, the later first.
    previous: [Class; 2],
    is_full: bool,
}

pub(super) fn walk(
    syntax: &'static Syntax,
    grammar: &Grammar,
    tree: &Tree,
    text: &str,
    tagged: Tagged,
) -> Draft {
    let mut draft = Draft::unread(syntax);
    draft.outline.opaque = false;
    draft.add_item(Kind::Other, ROOT, 0..text.len());
    let (attached, sections, previous) = Default::default();
    let mut walk =
        Walk { grammar, text, tagged, draft, attached, sections, previous, is_full: false };
    let mut stack = vec![Context::root(syntax)];
    let mut cursor = tree.walk();
    // A loop, since a text can nest deeper than the stack allows.
    'nodes: while let Some(&outer) = stack.last() {
        let node = cursor.node();
        let (mut context, descends) = walk.enter(node, outer);
        if descends && cursor.goto_first_child() {
            stack.push(context);
            continue;
        }
        loop {
            let Some(&outer) = stack.last() else { break 'nodes };
            walk.leave(context, outer);
            if cursor.goto_next_sibling() {
                break;
            }
            if !cursor.goto_parent() {
                break 'nodes;
            }
            context = outer;
            stack.pop();
        }
    }
    if walk.is_full {
        return Draft::unread(syntax);
    }
    walk.draft.outline.conditional.append(&mut walk.tagged.conditional);
    walk.draft.outline.imports.retain(|it| !it.source.is_empty());
    walk.draft
}

impl Context {
    fn root(syntax: &Syntax) -> Self {
        Self {
            item: ROOT,
            zone: Zone::Surface,
            visibility: syntax.visibility,
            matching: Matching::Structural,
            role: None,
            import: None,
            is_local: false,
            is_member: false,
            is_open: false,
            is_void: false,
            is_everywhere: syntax.has_untyped_members,
            is_source: false,
            is_error: false,
            is_expansion: false,
            is_indivisible: false,
            is_unnamed: false,
            holds_types: false,
            lists_parameters: false,
        }
    }
}

impl<'a> Walk<'a> {
    fn text_of(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The node's context, and whether its children are still to be walked.
    fn enter(&mut self, node: Node, outer: Context) -> (Context, bool) {
        let mut context = Context { lists_parameters: false, ..outer };
        let tags = self.tagged.tags.get(&node.id()).copied().unwrap_or_default();
        let class = self.grammar.class(node.kind_id());
        let is_read =
            tags.has(Tag::Code) || (tags.has(Tag::Doc) && self.draft.syntax.doc_types.is_some());
        if tags.has(Tag::Skip) || (class == Class::Comment && !is_read) {
            return (context, false);
        }
        if outer.lists_parameters && node.is_named() {
            let (item, at) = (context.item, self.draft.outline.uses.len());
            self.draft.parameters.push(Parameter {
                item,
                digest: 0,
                uses: at..at,
                is_field: false,
            });
            context.zone = Zone::Parameter;
        } else if outer.lists_parameters {
            context.zone = Zone::Sealed;
        }
        if node.is_error() || node.is_missing() {
            self.note_error(node, &mut context);
        }
        if !tags.is_empty() {
            self.apply_modifiers(node, tags, &mut context);
            self.open_item(node, tags, &mut context);
            self.apply_zone(node, tags, &mut context);
            self.note_import(node, tags, &mut context);
            // A body or a type that was misread may have swallowed the declarations after it.
            let is_braced = tags.any(&[Tag::Sealed, Tag::Void])
                || matches!(tags.kind(), Some(Kind::Struct | Kind::Class | Kind::Enum));
            context.is_error |= is_braced && node.has_error();
        }
        // The text of a string lies between its children, which are its escapes.
        let is_token = node.child_count() == 0 || matches!(class, Class::Content | Class::Comment);
        if is_token {
            self.token(node, class, tags, context);
        } else if tags.any(&[Tag::Name, Tag::Outer]) && !context.is_local {
            self.declare_compound(node, tags, context);
        }
        (context, !is_token)
    }

    fn leave(&mut self, context: Context, outer: Context) {
        if context.item != outer.item {
            self.draft.item(context.item).last = (self.draft.outline.items.len() - 1) as ItemId;
        } else if context.is_local && context.zone != Zone::Parameter && outer.is_local {
            // Nesting that no token shows, such as Python's indentation, counts too.
            self.digest(context, "");
        }
    }

    fn note_error(&mut self, node: Node, context: &mut Context) {
        let outline = &mut self.draft.outline;
        mix(&mut outline.errors, node.kind_id());
        context.is_error = true;
        // Declarations and imports may be lost in it.
        if node.is_error() && !context.is_local && outline.item(context.item).kind.is_transparent()
        {
            outline.opaque |= self.draft.syntax.visibility != Visibility::Everywhere;
            if let Some(item) = self.draft.add_item(Kind::Other, context.item, node.byte_range()) {
                (context.item, context.is_expansion) = (item, true);
            }
        }
    }

    fn apply_modifiers(&mut self, node: Node, tags: Tags, context: &mut Context) {
        if tags.has(Tag::Section) && !context.is_local {
            self.sections.insert(context.item, self.text_of(node));
        }
        let outline = &mut self.draft.outline;
        if tags.has(Tag::Everywhere) {
            (context.visibility, context.is_everywhere) = (Visibility::Everywhere, true);
        } else if tags.any(&[Tag::Private, Tag::Default]) {
            context.visibility = Visibility::File;
        } else if tags.any(&[Tag::Export, Tag::CommonJs]) {
            context.visibility = context.visibility.max(Visibility::Importers);
        }
        if tags.has(Tag::Nominal) {
            context.matching = Matching::Nominal;
        }
        if tags.has(Tag::Conditional) && !tags.has(Tag::Unconditional) {
            outline.conditional.push(node.start_byte() as u32..node.end_byte() as u32);
        }
        outline.is_module |= tags.has(Tag::ModuleSyntax) && context.item == ROOT;
        outline.is_commonjs |= tags.has(Tag::CommonJs);
        outline.has_glob |= tags.has(Tag::Glob);
        outline.splices |= tags.has(Tag::Splice);
        context.is_open |= tags.has(Tag::Open);
        context.holds_types |= tags.has(Tag::Types);
        context.is_unnamed |= tags.has(Tag::NoName);
        if tags.has(Tag::Listed) {
            context.role = Some(Role::Export);
        } else if tags.has(Tag::Import) {
            context.role = Some(Role::Import);
        }
    }

    fn open_item(&mut self, node: Node, tags: Tags, context: &mut Context) {
        if context.is_local {
            // What a function or a branch exports is not listed.
            if tags.has(Tag::CommonJs) {
                self.draft.imply(context.item, "*", Visibility::Importers);
                self.draft.bodies[usize::from(context.item)].matters = true;
            }
            return;
        }
        let is_nameless = tags.any(&[Tag::Everything, Tag::Ambient]);
        let kind = tags.kind().or(is_nameless.then_some(Kind::Other));
        let Some(kind) = kind.filter(|_| !context.is_indivisible && context.zone == Zone::Surface)
        else {
            return;
        };
        let start = self.tagged.attached.get(&node.start_byte()).copied();
        let span = start.unwrap_or(node.start_byte())..node.end_byte();
        let Some(id) = self.draft.add_item(kind, context.item, span) else {
            self.is_full = true;
            return;
        };
        context.is_member |= !self.draft.item(context.item).kind.is_transparent();
        let section = self.sections.get(&std::mem::replace(&mut context.item, id)).copied();
        context.is_indivisible = tags.has(Tag::Indivisible);
        context.is_expansion = tags.has(Tag::Expansion);
        let (digest, uses) = std::mem::take(&mut self.attached);
        uses.into_iter().for_each(|at| self.draft.outline.uses[at].item = id);
        let item = self.draft.item(id);
        item.surface = digest;
        section.into_iter().for_each(|section| mix(&mut item.surface, section));
        item.matching = if tags.has(Tag::Optional) { Matching::Optional } else { context.matching };
        if tags.has(Tag::Everything) && !context.is_member {
            self.draft.imply(id, "*", Visibility::Importers);
        }
        if tags.has(Tag::Glob) {
            self.draft.imply(id, self.text_of(node), context.visibility).word = Word::EVERYTHING;
        }
        if tags.has(Tag::Default) && !context.is_member {
            self.draft.imply(id, "default", Visibility::Importers);
        }
        if tags.has(Tag::Ambient) {
            self.draft.imply(id, self.text_of(node).trim(), Visibility::Everywhere).binding =
                Binding::Ambient;
        }
        if tags.has(Tag::Macro) {
            let found = (self.draft.syntax.pastes)(self.text_of(node))
                .into_iter()
                .map(|(start, end)| (id, start.into(), end.into()));
            self.draft.outline.pastes.extend(found);
        }
    }

    fn apply_zone(&mut self, node: Node, tags: Tags, context: &mut Context) {
        let is_own = !context.is_local && self.draft.item(context.item).kind.is_callable();
        if context.zone == Zone::Body {
            let body = &mut self.draft.bodies[usize::from(context.item)];
            body.matters |= tags.has(Tag::Result) && context.is_void;
            body.is_generator |= tags.has(Tag::Generator);
            body.stub = body.stub.or(tags.has(Tag::Stub).then(|| node.kind_id()));
        }
        if tags.has(Tag::Attached) && !tags.has(Tag::Everything) && !context.is_local {
            context.zone = Zone::Attached;
        } else if tags.has(Tag::Parameters) {
            context.lists_parameters = is_own && context.zone == Zone::Surface;
        } else if tags.any(&[Tag::Sealed, Tag::Void]) && !context.is_open {
            if is_own && context.zone == Zone::Surface {
                (context.zone, context.is_void) = (Zone::Body, !tags.has(Tag::Sealed));
                self.draft.bodies[usize::from(context.item)].leaks = tags.has(Tag::Leaking);
            } else if tags.has(Tag::Sealed) {
                context.zone = Zone::Sealed;
            }
        }
        context.is_local |= tags.any(&[Tag::Body, Tag::Sealed, Tag::Void, Tag::Parameters]);
    }

    fn note_import(&mut self, node: Node, tags: Tags, context: &mut Context) {
        let (text, start) = (self.text_of(node), node.start_byte());
        let imports = &mut self.draft.outline.imports;
        if tags.any(&[Tag::Import, Tag::Listed]) {
            context.import = Some(imports.len());
            imports.push(Import { source: "".into(), start: start as u32, bindings: Vec::new() });
        }
        let Some(import) = context.import.map(|at| &mut imports[at]) else {
            return if tags.has(Tag::Loaded) {
                self.load(text, start, *context)
            };
        };
        let word = Word::of(text.trim_matches(['"', '\'']));
        if tags.any(&[Tag::Source, Tag::Loaded]) {
            let is_dotted = self.draft.syntax.has_dotted_modules;
            let kept = text.chars().filter(|&it| !is_dotted || it == '.' || is_word_character(it));
            import.source = kept.collect();
            context.is_source = !tags.has(Tag::Name);
        }
        if tags.has(Tag::Imported) {
            import.bindings.push((Takes::Name(word), word));
        } else if tags.has(Tag::Renamed) {
            import.bindings.last_mut().into_iter().for_each(|it| it.1 = word);
        } else if tags.has(Tag::Namespace) {
            import.bindings.push((Takes::Module, word));
        } else if tags.has(Tag::DefaultImport) {
            import.bindings.push((Takes::Name(Word::DEFAULT), word));
        } else if tags.has(Tag::Star) {
            import.bindings.push((Takes::Star, word));
            if !context.is_local {
                self.draft.imply(context.item, "*", Visibility::Importers);
            }
        } else if tags.has(Tag::Unlisted) {
            import.bindings.push((Takes::Module, word));
            self.push_use(word, start, Role::Name, 0, *context);
        }
        if tags.has(Tag::Loaded) {
            self.draft.outline.is_commonjs = true;
        }
    }

    /// Records a module that is used as a value, as if it were imported under a name of its own.
    fn load(&mut self, source: &str, start: usize, context: Context) {
        let word = Word::of(source).marked("loaded");
        let bindings = vec![(Takes::Module, word)];
        self.draft.outline.imports.push(Import {
            source: source.into(),
            start: start as u32,
            bindings,
        });
        // At the quote, so that a word of the module's name is not taken for this use.
        self.push_use(word, start.saturating_sub(1), Role::Name, 0, context);
    }

    fn digest(&mut self, context: Context, token: &str) {
        let draft = &mut self.draft;
        if context.is_error {
            mix(&mut draft.outline.errors, token);
        }
        let digest = match (context.zone, draft.parameters.last_mut()) {
            (Zone::Surface, _) => &mut draft.outline.items[usize::from(context.item)].surface,
            (Zone::Parameter, Some(parameter)) => &mut parameter.digest,
            (Zone::Body, _) => &mut draft.bodies[usize::from(context.item)].digest,
            (Zone::Attached, _) => &mut self.attached.0,
            (Zone::Sealed | Zone::Parameter, _) => return,
        };
        mix(digest, token);
    }

    fn token(&mut self, node: Node, class: Class, tags: Tags, context: Context) {
        let (text, start) = (self.text_of(node), node.start_byte());
        let is_named = tags.any(&[Tag::Name, Tag::Outer, Tag::Enumerator]) && !context.is_local;
        if tags.has(Tag::Doc) {
            return self.doc(text, start, context);
        }
        if text.contains(['\n', '\r']) {
            text.lines().for_each(|line| self.digest(context, line.trim_end()));
        } else if !self.is_separator(text, context) {
            self.digest(context, text);
        }
        let mut seen = class;
        if tags.has(Tag::Package) {
            self.push_name(text, start, Binding::Package, context);
        } else if class == Class::Identifier && !is_named && text.contains([' ', '\t']) {
            // These are several words, which the syntax has respelled as one.
            self.code(text, start, context);
        } else if matches!(class, Class::Identifier | Class::Property | Class::Shorthand)
            || is_named
        {
            self.identifier(text, start, class, tags, context);
            seen = Class::Identifier;
        } else if tags.has(Tag::Code) || (class == Class::Content && context.holds_types) {
            self.code(text, start, context);
        } else if context.is_expansion && context.is_source {
            words(text).for_each(|it| _ = self.draft.imply(context.item, it, context.visibility));
        } else if tags.has(Tag::Format) {
            for (at, word) in placed_words(text).filter(|(at, _)| text[..*at].ends_with('{')) {
                self.push_use(Word::of(word), start + at, Role::Name, 0, context);
            }
        } else if text == "(" && self.previous[0] == Class::Identifier {
            self.draft.outline.uses.last_mut().into_iter().for_each(|it| it.flags |= Use::CALLED);
        }
        self.previous = [seen, self.previous[0]];
    }

    /// Whether a token only stands between items, so that a new item changes no other.
    fn is_separator(&self, token: &str, context: Context) -> bool {
        let holds_items = || {
            let kind = self.draft.outline.item(context.item).kind;
            kind.is_transparent()
                || matches!(kind, Kind::Class | Kind::Interface | Kind::Struct | Kind::Enum)
        };
        match token {
            ";" => !context.is_local,
            "," => !context.is_local && holds_items(),
            "(" | ")" => context.role.is_some(),
            _ => false,
        }
    }

    fn identifier(&mut self, text: &str, start: usize, class: Class, tags: Tags, context: Context) {
        // Ruby writes a symbol as `:name` and a field as `@name`, and JavaScript one as `#name`.
        let name = text.trim_start_matches([':', '@', '#']);
        let start = start + text.len() - name.len();
        let word = Word::of(words(name).next().unwrap_or(name));
        let follows = |it| self.previous[0] == it;
        let is_accessed = follows(Class::Access);
        let mut flags = 0;
        for (flag, holds) in [
            (
                Use::CHAINED,
                (is_accessed || follows(Class::Qualifier)) && self.previous[1] == Class::Identifier,
            ),
            (Use::QUALIFIED, follows(Class::Qualifier) || tags.has(Tag::Qualified)),
            (Use::KEYWORD, tags.any(&[Tag::Keyword, Tag::Key])),
            (Use::UNBOUND, context.is_source || (is_accessed && context.role.is_some())),
        ] {
            flags |= if holds { flag } else { 0 };
        }
        let binding = self.binding(word, tags, context);
        let mut role = match context.role {
            Some(role) => role,
            None if class == Class::Shorthand || tags.has(Tag::Shorthand) => Role::Shorthand,
            None if is_accessed || class == Class::Property || tags.has(Tag::Keyword) => {
                Role::Member
            }
            None => Role::Name,
        };
        if let Some(binding) = binding {
            let is_written = matches!(binding, Binding::TopLevel | Binding::Member);
            let is_alias = self.draft.item(context.item).kind == Kind::Alias;
            if is_written && !is_alias && !context.is_local && role != Role::Shorthand {
                role = Role::Declaration;
                flags |= if binding == Binding::Member || is_accessed { Use::UNBOUND } else { 0 };
            }
            let pushed = self.push_name(name, start, binding, context);
            pushed.word = word;
            if tags.has(Tag::Enumerator) {
                pushed.kind = Kind::Variant;
            }
        }
        self.push_use(word, start, role, flags, context);
    }

    /// What an identifier declares.
    fn binding(&mut self, word: Word, tags: Tags, context: Context) -> Option<Binding> {
        let draft = &mut self.draft;
        if tags.has(Tag::Typed) && (!context.is_local || tags.has(Tag::Assigned)) {
            draft.typed.insert((draft.class_of(context.item), word));
        }
        if tags.has(Tag::Global) || (tags.has(Tag::Assigned) && tags.has(Tag::Typed)) {
            draft.bodies[usize::from(context.item)].matters = true;
        }
        if tags.has(Tag::Assigned) {
            match (context.zone, draft.parameters.last_mut()) {
                (Zone::Parameter, Some(parameter)) => parameter.is_field = true,
                (Zone::Body, _) => draft.assigned.push((context.item, word)),
                _ => {}
            }
            let is_class =
                !draft.item(context.item).kind.is_callable() && context.zone == Zone::Surface;
            return (context.is_member || is_class).then_some(Binding::Assigned);
        }
        if tags.has(Tag::Owner) {
            return (context.zone == Zone::Surface).then_some(Binding::Owner);
        }
        // C writes `Type (name) (int)` so that the name looks like a parameter.
        let is_outer = tags.has(Tag::Outer) && context.zone == Zone::Surface;
        if tags.has(Tag::Global) || is_outer || (tags.has(Tag::Enumerator) && !context.is_local) {
            Some(Binding::TopLevel)
        } else if context.is_local || context.is_unnamed {
            None
        } else if tags.has(Tag::Name) {
            Some(if context.is_member { Binding::Member } else { Binding::TopLevel })
        } else {
            (context.is_expansion || tags.has(Tag::Implied)).then_some(Binding::Implied)
        }
    }

    /// Declares a name of several tokens, such as `a.b`, `"a-b"` or `operator+`, by its last word.
    fn declare_compound(&mut self, node: Node, tags: Tags, context: Context) {
        let text = self.text_of(node);
        let text = text.split('<').next().unwrap_or(text);
        let (at, name) = placed_words(text).last().unwrap_or((0, text));
        if let Some(binding) = self.binding(Word::of(name), tags, context) {
            self.push_name(name, node.start_byte() + at, binding, context);
        }
    }

    fn push_name(
        &mut self,
        text: &str,
        start: usize,
        binding: Binding,
        context: Context,
    ) -> &mut Name {
        let is_member = matches!(binding, Binding::Member | Binding::Assigned);
        let visibility =
            if is_member && !context.is_everywhere { Visibility::File } else { context.visibility };
        let kind = match binding {
            Binding::Assigned => Kind::Field,
            _ => self.draft.item(context.item).kind,
        };
        let rest =
            self.text.get(start..self.text.floor_char_boundary(start + MAX_ASSIGNMENT_BYTES));
        let line = rest.filter(|_| binding == Binding::Assigned).and_then(|it| it.lines().next());
        let assignment = Word::of(line.unwrap_or_default());
        let (word, start, item) = (Word::of(text), start as u32, context.item);
        self.draft.outline.names.push_mut(Name {
            text: text.into(),
            word,
            start,
            assignment,
            item,
            kind,
            binding,
            visibility,
        })
    }

    fn push_use(&mut self, word: Word, start: usize, role: Role, mut flags: u8, context: Context) {
        let at = self.draft.outline.uses.len();
        flags |= if context.is_local { Use::LOCAL } else { 0 };
        flags |= if matches!(context.zone, Zone::Body | Zone::Sealed) { 0 } else { Use::SURFACE };
        match (context.zone, self.draft.parameters.last_mut()) {
            (Zone::Parameter, Some(parameter)) => parameter.uses.end = at + 1,
            (Zone::Body, _) => self.draft.bodies[usize::from(context.item)].uses.push(at as u32),
            (Zone::Attached, _) => self.attached.1.push(at),
            _ => {}
        }
        self.draft.outline.uses.push(Use {
            word,
            start: start as u32,
            item: context.item,
            role,
            flags,
        });
    }

    /// Records the words of code that the grammar leaves in one piece.
    fn code(&mut self, text: &str, start: usize, context: Context) {
        for (at, word) in placed_words(text) {
            let (role, flags) = role_after(&text[..at]);
            self.push_use(Word::of(word), start + at, role, flags, context);
        }
    }

    /// Records the types that a comment's tags give.
    fn doc(&mut self, text: &str, start: usize, context: Context) {
        let Some(first) = text.find('@') else { return };
        text[first..].split_whitespace().for_each(|piece| self.digest(context, piece));
        let first_use = self.draft.outline.uses.len();
        let (types, modules) = self.draft.syntax.doc_types.map(|it| it(text)).unwrap_or_default();
        for range in types {
            self.code(&text[range.clone()], start + range.start, context);
        }
        for (at, module) in modules {
            self.load(module, start + at, context);
        }
        self.draft.outline.uses[first_use..].sort_by_key(|it| it.start);
    }
}

/// The role and flags of a word in code that was not parsed, by the text before it.
pub(crate) fn role_after(before: &str) -> (Role, u8) {
    match before.strip_suffix('.').filter(|it| !it.ends_with('.')) {
        Some(object) if object.ends_with(is_word_character) => (Role::Member, Use::CHAINED),
        Some(_) => (Role::Member, 0),
        None => (Role::Name, 0),
    }
}
