//! What a file declares, imports and uses, in terms that fit every language. Offsets are bytes.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::text::own_lines;

/// Whatever has names of its own: a file, a folder of Go, or a `mod` block in a file.
#[derive(Clone, Debug, Default, Eq, PartialOrd, Ord)]
pub(crate) struct Module {
    pub path: PathBuf,
    /// The blocks around it, each with `/` before its name.
    pub inner: String,
}

impl Module {
    pub(crate) fn at(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().components().collect(), inner: String::new() }
    }
}

/// Paths are slow to compare part by part, and a module's has one spelling.
impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.path.as_os_str() == other.path.as_os_str() && self.inner == other.inner
    }
}

impl Hash for Module {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.path.as_os_str(), &self.inner).hash(state);
    }
}

/// When a piece of code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum When {
    /// As its module is loaded.
    #[default]
    Load,
    /// When a function is called.
    Call,
    /// Never: only a type checker reads it.
    Typing,
}

/// Who can use a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Module,
    Parent,
    Package,
    #[default]
    All,
}

/// A reach, with the modifier that gives it or the empty place for one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Visibility {
    pub reach: Reach,
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Value,
    /// It is gone when the program runs.
    Type,
    /// Its methods can be called only where it is in scope.
    Trait,
    Module,
    Macro,
    /// It declares nothing, and belongs with the item of its name, as a method does in Go.
    Companion,
}

/// A statement at the top of a module, once for each name that it declares.
#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    pub name: String,
    /// Each place that spells the name as it declares it.
    pub spelled: Vec<usize>,
    /// Its lines, with its comments.
    pub span: Range<usize>,
    pub inner: String,
    pub kind: Kind,
    pub visibility: Visibility,
    pub members: Vec<Member>,
    /// The condition under which it is compiled, as lines to put above an import of it.
    pub guard: String,
    /// For an entry of a group, the keyword that it needs to stand alone, and where.
    pub keyword: Option<(usize, &'static str)>,
    /// Where it says that it is its module's default export.
    pub default: Option<Range<usize>>,
    /// Why it cannot be moved.
    pub fixed: Option<&'static str>,
    /// Whether loading its module can leave the name unbound.
    pub is_optional: bool,
    /// Whether a second copy of it would do as well, as for a function or a number.
    pub is_plain: bool,
    /// Whether it is a class, so that a call of it runs only a part.
    pub has_methods: bool,
    /// Whether code that is not read here may keep it as it loads, as a framework's decorator does.
    pub registers: bool,
}

/// A field, method or variant.
#[derive(Clone, Debug, Default)]
pub(crate) struct Member {
    /// Code that [touches](File::touched) any of these needs it.
    pub names: Vec<String>,
    pub span: Range<usize>,
    pub visibility: Visibility,
}

/// What an import takes from its source.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Takes {
    /// It only loads the source, or hands it to code that is not understood.
    #[default]
    Nothing,
    Module,
    /// The package that the source's name starts with, as in Python's `import a.b`.
    Package,
    Name(String),
    All,
}

/// One entry of an import, or of a list of exports.
#[derive(Clone, Debug, Default)]
pub(crate) struct Import {
    /// As it is written. It is empty for a name that is looked up in the file itself.
    pub source: String,
    /// Where that is written, if all of its statement shares it.
    pub source_span: Range<usize>,
    pub takes: Takes,
    /// The name that it goes by.
    pub local: String,
    /// Whether the file's own code cannot use that name, as after `export { a } from`.
    pub is_unbound: bool,
    /// Whether it is there for other modules.
    pub offers: bool,
    pub visibility: Visibility,
    pub is_type: bool,
    /// Whether it takes the value of the moment, and so misses later assignments.
    pub copies: bool,
    pub when: When,
    /// Whether its file can be loaded without it.
    pub is_conditional: bool,
    pub inner: String,
    /// The block that it is local to.
    pub scope: Option<Range<usize>>,
    pub statement: Range<usize>,
    /// Its entry, then each thing around that which must go when all that is in it does.
    pub spans: Vec<Range<usize>>,
    /// Whether its entry stands in a list that can take more.
    pub is_listed: bool,
    /// The brackets around that list, if one entry needs none.
    pub brackets: Option<Range<usize>>,
    /// How its statement is written, in terms of the language's own.
    pub form: String,
    /// For a new one, the comment that is to end its line.
    pub remark: String,
}

impl Import {
    /// A copy for another place, with the comment that speaks of it in its file.
    pub(crate) fn copied(&self, file: &File) -> Self {
        let spans = self.spans.iter().filter(|it| {
            it.len() <= self.statement.len() && !file.text[(*it).clone()].contains('\n')
        });
        let line = spans.filter_map(|it| Some((it, own_lines(&file.text, it)?))).next();
        let remark = line.map_or("", |(span, line)| {
            file.text[span.end..line.end].trim_start_matches(',').trim_end()
        });
        Self { remark: remark.to_owned(), ..self.clone() }
    }

    pub(crate) fn start(&self) -> usize {
        self.spans.first().map_or(self.statement.start, |entry| entry.start)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub name: String,
    pub span: Range<usize>,
}

/// How a use is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Code,
    /// Among a macro's tokens, where it may be no use at all.
    Tokens,
    /// In a string, by the whole name of its module.
    Absolute,
    /// It needs the name in scope, and is no code to rewrite.
    Implied,
}

/// What the code around a node makes of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    pub when: When,
    pub inner: Arc<str>,
    /// The innermost block that can have local names.
    pub block: Option<Range<usize>>,
    /// How many functions are around it.
    pub depth: usize,
    /// The first statement of the outermost of them, before which an import can go.
    pub body: Option<usize>,
}

/// A name that is not local, with the names that follow it.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    /// Never empty.
    pub path: Vec<Segment>,
    pub form: Form,
    /// Whether its last name is given another value.
    pub is_write: bool,
    pub is_macro: bool,
    /// Whether an earlier use in its file has the same names, and must mean the same.
    pub is_repeat: bool,
    pub context: Context,
}

impl Use {
    pub(crate) fn start(&self) -> usize {
        self.path[0].span.start
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.path.iter().map(|it| &*it.name).collect()
    }
}

/// Code whose meaning depends on where it stands.
#[derive(Clone, Debug)]
pub(crate) struct Tie {
    pub span: Range<usize>,
    /// Whether it means the same in any file of its folder.
    pub is_to_folder: bool,
}

/// One of a file's items or imports, by its position among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entry {
    Item(usize),
    Import(usize),
}

struct Local {
    span: Range<usize>,
    /// For a name that functions inside its block do not see, the depth of that block.
    depth: Option<usize>,
    hides_paths: bool,
}

#[derive(Default)]
pub(crate) struct File {
    pub path: PathBuf,
    pub text: Arc<str>,
    pub items: Vec<Item>,
    pub imports: Vec<Import>,
    /// In the order of the text.
    pub uses: Vec<Use>,
    /// The names of the members that it uses, of whatever type.
    pub touched: Vec<(usize, String, Arc<str>)>,
    pub ties: Vec<Tie>,
    /// The statements that do more than declare a name when it is loaded.
    pub effects: Vec<usize>,
    /// The names that an import of all takes, where it lists those.
    pub listed: Option<Vec<String>>,
    /// The end of what must come before its imports.
    pub head: usize,
    /// The start of what should come after its declarations.
    pub foot: usize,
    /// The language's own word for the file, such as the name of its package.
    pub style: String,
    /// Whether some of its code was not read, such as a component's markup.
    pub is_partial: bool,
    /// Where it looks up its own names by strings.
    pub reflection: Option<usize>,
    /// The path of its module.
    pub module: PathBuf,
    /// Where the grammar first failed.
    pub error: Option<usize>,
    locals: FxHashMap<String, Vec<Local>>,
    entries: FxHashMap<String, Vec<Entry>>,
    heads: FxHashSet<String>,
}

impl File {
    pub(crate) fn new(path: &Path, text: &Arc<str>, root: Node) -> Self {
        let faulty = |node: &Node<'_>| node.has_error() || node.is_missing();
        let inward = |node: &Node<'_>| {
            node.children(&mut node.walk()).find(faulty).map(|it| it.start_byte())
        };
        let error = root.has_error().then(|| inward(&root).unwrap_or(0));
        Self { path: path.into(), text: text.clone(), foot: text.len(), error, ..Self::default() }
    }

    pub(crate) fn of(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub(crate) fn segment(&self, node: Node) -> Segment {
        Segment { name: self.of(node).to_owned(), span: node.byte_range() }
    }

    pub(crate) fn add_use(&mut self, path: Vec<Segment>, form: Form, context: &Context) {
        if !path.is_empty() {
            self.uses.push(Use {
                path,
                form,
                is_write: false,
                is_macro: false,
                is_repeat: false,
                context: context.clone(),
            });
        }
    }

    /// Takes the last use for an assignment.
    pub(crate) fn mark_write(&mut self) {
        self.uses.last_mut().into_iter().for_each(|it| it.is_write = true);
    }

    pub(crate) fn touch(&mut self, at: usize, member: &str, context: &Context) {
        self.touched.push((at, member.to_owned(), context.inner.clone()));
    }

    /// Within `span`, this name means something local.
    pub(crate) fn add_local(&mut self, name: Node, span: Range<usize>) {
        self.add_limited_local(name, span, None, true);
    }

    /// The same for one that is seen at one `depth` only, or that no path can start with.
    pub(crate) fn add_limited_local(
        &mut self,
        name: Node,
        span: Range<usize>,
        depth: Option<usize>,
        hides_paths: bool,
    ) {
        let name = self.of(name).to_owned();
        self.locals.entry(name).or_default().push(Local { span, depth, hides_paths });
    }

    /// Drops the uses of local names, once all of those are known.
    pub(crate) fn finish(mut self) -> Self {
        let locals = &self.locals;
        self.uses.retain(|it| {
            let hides = |local: &Local| {
                local.span.contains(&it.start())
                    && !it.is_macro
                    && local.depth.is_none_or(|depth| depth == it.context.depth)
                    && (local.hides_paths || it.path.len() == 1)
            };
            it.form == Form::Absolute
                || !locals.get(&it.path[0].name).is_some_and(|all| all.iter().any(hides))
        });
        self.uses.sort_by_key(Use::start);
        let local = FxHashSet::from_iter(
            self.imports
                .iter()
                .filter(|it| it.scope.is_some() && !it.is_unbound)
                .map(|it| &*it.local),
        );
        let wholesale = Vec::from_iter(
            self.imports
                .iter()
                .filter(|it| it.takes == Takes::All)
                .filter_map(|it| it.scope.as_ref()),
        );
        let mut seen = FxHashSet::default();
        let repeats = Vec::from_iter(self.uses.iter().map(|it| {
            let is_plain = matches!(it.form, Form::Code | Form::Tokens)
                && wholesale.iter().all(|scope| !scope.contains(&it.start()))
                && !local.contains(&*it.path[0].name);
            is_plain && !seen.insert((it.names(), &it.context.inner, it.is_macro))
        }));
        self.uses.iter_mut().zip(repeats).for_each(|(it, is_repeat)| it.is_repeat = is_repeat);
        self.heads = self.uses.iter().map(|it| it.path[0].name.clone()).collect();
        for (at, item) in self.items.iter().enumerate().filter(|it| it.1.kind != Kind::Companion) {
            let default = item.default.as_ref().map(|_| "default");
            for name in std::iter::once(&*item.name).chain(default) {
                self.entries.entry(name.to_owned()).or_default().push(Entry::Item(at));
            }
        }
        for (at, import) in self.imports.iter().enumerate() {
            let name = if import.takes == Takes::All { "*" } else { &import.local };
            self.entries.entry(name.to_owned()).or_default().push(Entry::Import(at));
        }
        self
    }

    /// What goes by a name, in any of its modules and blocks. Imports of all go by `*`.
    pub(crate) fn entries(&self, name: &str) -> &[Entry] {
        self.entries.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether the name means anything anywhere in it.
    pub(crate) fn knows(&self, name: &str) -> bool {
        self.entries.contains_key(name) || self.heads.contains(name) || self.has_local(name)
    }

    pub(crate) fn has_local(&self, name: &str) -> bool {
        self.locals.contains_key(name)
    }
}

/// A node as a walk meets it.
#[derive(Clone, Copy)]
pub(crate) struct Met<'t> {
    pub node: Node<'t>,
    pub parent: Node<'t>,
    /// Its field in the parent, or nothing.
    pub field: &'t str,
}

/// Visits the named nodes under `root` in the order of the text. `visit` gives what a node's
/// children inherit, or `None` to pass over them.
pub(crate) fn walk<'t, T: Clone>(
    root: Node<'t>,
    start: T,
    mut visit: impl FnMut(Met<'t>, T) -> Option<T>,
) {
    let (mut cursor, mut around) = (root.walk(), vec![(root, start)]);
    if !cursor.goto_first_child() {
        return;
    }
    while let Some((parent, inherited)) = around.last() {
        let (node, field) = (cursor.node(), cursor.field_name().unwrap_or_default());
        let met = node.is_named().then_some(Met { node, parent: *parent, field });
        if let Some(inner) = met.and_then(|met| visit(met, inherited.clone()))
            && cursor.goto_first_child()
        {
            around.push((node, inner));
            continue;
        }
        while !cursor.goto_next_sibling() {
            around.pop();
            if around.is_empty() || !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// The runs of words in a piece of text that a `joint` ties together, such as `a.b` and `c` in
/// `a.b[c]`.
pub(crate) fn paths_in(text: &str, span: Range<usize>, joints: &[&str]) -> Vec<Vec<Segment>> {
    let mut paths = Vec::<Vec<Segment>>::new();
    for (at, word) in crate::word::placed_words(text.get(span.clone()).unwrap_or_default()) {
        let start = span.start + at;
        let segment = Segment { name: word.to_owned(), span: start..start + word.len() };
        let is_joined = |path: &&mut Vec<Segment>| {
            path.last().is_some_and(|last| joints.contains(&&text[last.span.end..start]))
        };
        match paths.last_mut().filter(is_joined) {
            Some(path) => path.push(segment),
            None => paths.push(vec![segment]),
        }
    }
    paths
}
