//! What a Python file uses, and which of its names are local.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tree_sitter::Node;

use crate::relocate::file::{Context, File, Form, Met, Segment, Tie, When, paths_in, walk};
use crate::relocate::text::{line_end, margin};
use crate::syntax::{all_of, parts};

/// The decorators that neither keep what they get, nor read its annotations.
const BLIND: &str = "abstractmethod cache cached_property classmethod contextmanager dataclass final \
    lru_cache overload override property runtime_checkable setter staticmethod total_ordering wraps";
/// The generics in whose brackets a string is a type.
const GENERICS: &str = "Annotated Callable Dict Generic Iterable Iterator List Mapping Optional Sequence \
    Set Tuple Type Union dict frozenset list set tuple type";

#[derive(Clone, Default)]
pub(super) struct Around {
    pub context: Context,
    /// The body of the class, where that is nearer than any function's.
    pub class: Option<Range<usize>>,
    /// Whether the names here are being given values.
    binds: bool,
    /// Whether a string here is a type.
    is_type: bool,
    /// Whether something may read the annotations here while the program runs.
    is_inspected: bool,
    /// The `if TYPE_CHECKING:` that holds nothing but imports.
    pub guard: Option<Range<usize>>,
    /// The top-level statement.
    pub statement: usize,
}

pub(super) struct Reader<'t> {
    pub file: File,
    pub top: Vec<Node<'t>>,
    has_lazy_annotations: bool,
    /// Each name under `global`, with its function's body.
    globals: Vec<(String, Range<usize>)>,
    /// Each name that the module binds, with its statement, and whether only a type checker sees it.
    pub bound: Vec<(Node<'t>, usize, bool)>,
    /// The nodes that a use has taken already.
    taken: FxHashSet<usize>,
}

pub(super) fn read(path: &Path, text: &Arc<str>, root: Node) -> File {
    let (file, top) = (File::new(path, text, root), parts(root));
    let is_lazy =
        |it: &Node| it.kind() == "future_import_statement" && file.of(*it).contains("annotations");
    let has_lazy_annotations = top.iter().any(is_lazy) || crate::text::extension(path) == "pyi";
    let (globals, bound, taken) = Default::default();
    let mut reader = Reader { file, top, has_lazy_annotations, globals, bound, taken };
    walk(root, Around::default(), |met, around| reader.visit(met, around));
    reader.declare(root);
    reader.file
}

impl<'t> Reader<'t> {
    fn visit(
        &mut self,
        Met { node, parent, field }: Met<'t>,
        mut around: Around,
    ) -> Option<Around> {
        if self.taken.contains(&node.id()) {
            return None;
        }
        self.enter(node, parent, field, &mut around);
        match node.kind() {
            "import_statement" | "import_from_statement" => self.imports(node, &around),
            "future_import_statement" | "nonlocal_statement" => {}
            "global_statement" => {
                let block = around.context.block.clone()?;
                self.globals.extend(
                    parts(node).iter().map(|it| (self.file.of(*it).to_owned(), block.clone())),
                );
            }
            "identifier" => match (parent.kind(), field) {
                ("keyword_argument", "name") | ("attribute", "attribute") => {}
                _ if around.binds => self.bind(node, &around),
                _ => self.add(vec![self.file.segment(node)], &around, false),
            },
            "attribute" | "member_type" | "dotted_name" => match self.chain(node) {
                Some(path) if path.len() == 1 && parent.kind() == "case_pattern" => {
                    self.bind(node, &around);
                }
                Some(path) => self.add(path, &around, around.binds),
                None => return Some(Around { binds: false, ..around }),
            },
            "string" => {
                self.string(node, parent, &around);
                return Some(around);
            }
            "call" => {
                self.patch(node, &around);
                return Some(around);
            }
            _ => return Some(around),
        }
        None
    }

    /// What a node's place in its parent changes.
    fn enter(&mut self, node: Node<'t>, parent: Node<'t>, field: &str, around: &mut Around) {
        let file = &self.file;
        let decorators = |definition: Node| {
            let all = parts(definition).into_iter().filter(|it| it.kind() == "decorator");
            all.into_iter().any(|it| !is_blind(file.of(it)))
        };
        let context = &mut around.context;
        match (parent.kind(), field) {
            ("module", _) => {
                around.statement =
                    self.top.partition_point(|it| it.start_byte() < node.start_byte())
            }
            ("decorated_definition", "definition") => around.is_inspected = decorators(parent),
            ("function_definition" | "class_definition", "name") => around.binds = true,
            ("function_definition" | "lambda", "body") => {
                // Python calls a module's `__getattr__` in the middle of any import from it.
                let is_hook =
                    around.class.is_none() && file.of(parent).starts_with("def __getattr__");
                let mut code = parts(node)
                    .into_iter()
                    .enumerate()
                    .filter(|(at, it)| *at > 0 || !is_docstring(*it));
                let first = code
                    .next()
                    .map(|it| it.1.start_byte())
                    .filter(|&at| margin(&file.text, at).is_some());
                context.body = if context.depth == 0 {
                    first.filter(|_| node.kind() == "block" && !is_hook)
                } else {
                    context.body
                };
                (context.block, around.class, around.is_inspected) =
                    (Some(node.byte_range()), None, false);
                context.depth += 1;
                context.when = context.when.max(When::Call);
            }
            ("class_definition", "body") => {
                around.class = Some(node.byte_range());
                let bases = parent.child_by_field_name("superclasses").map_or("", |it| file.of(it));
                around.is_inspected |= ["Model", "Settings", "Schema", "Struct", "Base"]
                    .iter()
                    .any(|it| bases.contains(it));
            }
            (
                "assignment" | "augmented_assignment" | "for_statement" | "type_alias_statement",
                "left",
            )
            | ("named_expression", "name")
            | ("as_pattern", "alias") => around.binds = true,
            ("for_in_clause", "left") => around.binds = true,
            ("delete_statement", _) => around.binds = true,
            ("subscript", _) | ("generic_type", _) => {
                let name = file
                    .of(parent.named_child(0).unwrap_or(parent))
                    .rsplit('.')
                    .next()
                    .unwrap_or_default();
                let is_generic = GENERICS.split(' ').any(|it| it == name);
                around.is_type = (around.is_type || is_generic) && name != "Literal";
                around.binds = false;
            }
            ("keyword_argument", "value") => around.is_type = file.of(parent).starts_with("bound="),
            ("argument_list", _) => {
                around.is_type = file.text[..parent.start_byte()].ends_with("cast")
                    && parent.named_child(0) == Some(node);
            }
            ("if_statement", "consequence")
                if parent
                    .child_by_field_name("condition")
                    .is_some_and(|it| is_typing(file.of(it))) =>
            {
                let is_plain = parts(node).iter().all(|it| it.kind().starts_with("import_"));
                around.guard = (is_plain && parent.child_by_field_name("alternative").is_none())
                    .then(|| parent.byte_range());
                context.when = When::Typing;
            }
            _ => {}
        }
        if node.kind() == "type" && !around.binds {
            around.is_type = true;
            let is_local =
                parent.kind() == "assignment" && context.depth > 0 && around.class.is_none();
            if (self.has_lazy_annotations && !around.is_inspected) || is_local {
                context.when = When::Typing;
            }
        }
        self.scope(node);
    }

    /// Notes the names that a function, a class or a comprehension binds for itself.
    fn scope(&mut self, node: Node<'t>) {
        let (mut names, mut span) = (Vec::new(), node.byte_range());
        match node.kind() {
            "function_definition" | "lambda" => {
                for parameter in
                    node.child_by_field_name("parameters").map(parts).unwrap_or_default()
                {
                    let first =
                        std::iter::successors(Some(parameter), |it| it.named_child(0)).last();
                    names.extend(first.filter(|it| it.kind() == "identifier"));
                }
                span = node.child_by_field_name("body").map_or(span, |it| it.byte_range());
            }
            "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => {
                let clauses = Vec::from_iter(
                    parts(node).into_iter().filter(|it| it.kind() == "for_in_clause"),
                );
                let targets = clauses.iter().filter_map(|it| it.child_by_field_name("left"));
                names.extend(targets.flat_map(|it| all_of(it, &["identifier"])));
                // The first iterable is worked out before any of them has a value.
                if let Some(outer) = clauses.first().and_then(|it| it.child_by_field_name("right"))
                {
                    names
                        .iter()
                        .for_each(|it| self.file.add_local(*it, span.start..outer.start_byte()));
                    span.start = outer.end_byte();
                }
            }
            _ => {}
        }
        for name in names {
            self.file.add_local(name, span.clone());
            self.taken.insert(name.id());
        }
        for parameter in node.child_by_field_name("type_parameters").map(parts).unwrap_or_default()
        {
            all_of(parameter, &["identifier"])
                .first()
                .into_iter()
                .for_each(|it| self.file.add_local(*it, node.byte_range()));
        }
    }

    fn bind(&mut self, name: Node<'t>, around: &Around) {
        let Context { block, depth, when, .. } = &around.context;
        let is_global = |it: &(String, Range<usize>)| {
            it.0 == self.file.of(name) && Some(&it.1) == block.as_ref()
        };
        match (&around.class, block) {
            (Some(class), _) => {
                let span = line_end(&self.file.text, name.end_byte()).min(class.end)..class.end;
                self.file.add_limited_local(name, span, Some(*depth), true);
            }
            (None, Some(_)) if self.globals.iter().any(is_global) => {
                self.add(vec![self.file.segment(name)], around, true)
            }
            (None, Some(block)) => self.file.add_local(name, block.clone()),
            (None, None) => self.bound.push((name, around.statement, *when == When::Typing)),
        }
    }

    fn add(&mut self, path: Vec<Segment>, around: &Around, is_write: bool) {
        let (first, last) = (&path[0], &path[path.len() - 1]);
        if matches!(&*first.name, "__file__" | "__name__" | "__package__" | "__spec__" | "globals")
        {
            self.file
                .ties
                .push(Tie { span: first.span.clone(), is_to_folder: first.name == "__package__" });
        }
        if first.name == "globals" {
            self.file.reflection = Some(first.span.start);
        }
        let form = if last.name == "TYPE_CHECKING" { Form::Implied } else { Form::Code };
        self.file.add_use(path, form, &around.context);
        if is_write {
            self.file.mark_write();
        }
    }

    /// The names of `a.b.c`.
    fn chain(&self, node: Node) -> Option<Vec<Segment>> {
        let (mut path, mut waiting) = (Vec::new(), vec![node]);
        while let Some(node) = waiting.pop() {
            match node.kind() {
                "identifier" => path.push(self.file.segment(node)),
                "attribute" | "member_type" | "dotted_name" | "type" => {
                    waiting.extend(parts(node).into_iter().rev())
                }
                _ => return None,
            }
        }
        Some(path).filter(|it| !it.is_empty())
    }

    fn content(&self, string: Node) -> Option<Range<usize>> {
        match parts(string)[..] {
            [_, content, _] if string.kind() == "string" && content.kind() == "string_content" => {
                Some(content.byte_range())
            }
            _ => None,
        }
    }

    /// A string can be a type, an entry of `__all__`, or the whole name of something in a module.
    fn string(&mut self, node: Node, parent: Node, around: &Around) {
        let Some(span) = self.content(node) else { return };
        let statement = self.top.get(around.statement).map_or("", |it| self.file.of(*it));
        let (is_listed, paths) = (
            statement.starts_with("__all__"),
            paths_in(&self.file.text, span.clone(), &[".", ":"]),
        );
        let is_whole = matches!(&paths[..], [path] if path[0].span.start == span.start && path[path.len() - 1].span.end == span.end);
        if is_listed {
            self.file.listed.get_or_insert_default().push(self.file.text[span].to_owned());
            paths.into_iter().for_each(|path| self.file.add_use(path, Form::Code, &around.context));
        } else if around.is_type && !self.file.text[span].contains(['"', '\'']) {
            let when = if around.is_inspected { around.context.when } else { When::Typing };
            let context = Context { when, ..around.context.clone() };
            paths.into_iter().for_each(|path| self.file.add_use(path, Form::Tokens, &context));
        } else if is_whole && paths[0].len() > 1 {
            let callee =
                parent.prev_named_sibling().filter(|_| parent.named_child(0) == Some(node));
            let is_write = callee.is_some_and(|it| is_patching(self.file.of(it)));
            paths
                .into_iter()
                .for_each(|path| self.file.add_use(path, Form::Absolute, &around.context));
            if is_write {
                self.file.mark_write();
            }
        }
    }

    /// `setattr(a, "b", …)` and its like use `a.b`.
    fn patch(&mut self, call: Node<'t>, around: &Around) -> Option<()> {
        let callee = self.file.of(call.child_by_field_name("function")?);
        let is_write = is_patching(callee);
        (is_write || matches!(callee, "getattr" | "hasattr")).then_some(())?;
        let [object, name, ..] = parts(call.child_by_field_name("arguments")?)[..] else {
            return None;
        };
        let (mut path, span) = (self.chain(object)?, self.content(name)?);
        path.push(Segment { name: self.file.text[span.clone()].to_owned(), span });
        self.add(path, around, is_write);
        self.taken.extend([object.id(), name.id()]);
        None
    }
}

pub(crate) fn is_blind(decorator: &str) -> bool {
    let name = crate::word::words(decorator.split('(').next().unwrap_or_default()).last();
    BLIND.split(' ').any(|it| Some(it) == name)
}

pub(crate) fn is_docstring(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && statement.named_child(0).is_some_and(|it| it.kind() == "string")
}

fn is_typing(condition: &str) -> bool {
    condition.rsplit('.').next() == Some("TYPE_CHECKING") && !condition.contains(' ')
}

fn is_patching(callee: &str) -> bool {
    ["setattr", "delattr", "patch", "patch.object"].iter().any(|it| callee.ends_with(it))
}
