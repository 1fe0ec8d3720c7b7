//! What a script declares and uses.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tree_sitter::Node;

use super::imports;
use crate::relocate::file::{
    Context, File, Form, Item, Kind, Met, Reach, Segment, Tie, Visibility, When, walk,
};
use crate::relocate::text::{blanks_before, line_end, margin};
use crate::syntax::parts;

/// The functions that fill in their first argument.
const FILLERS: [&str; 6] =
    ["assign", "defineProperties", "defineProperty", "freeze", "inherits", "setPrototypeOf"];

/// Where the names that a pattern binds are seen.
#[derive(Clone)]
enum Binds {
    Module,
    Within(Range<usize>),
    /// They are declared already, and get new values.
    Again,
}

#[derive(Clone, Default)]
struct Around {
    context: Context,
    function: Option<Range<usize>>,
    binds: Option<Binds>,
    /// The position of the top-level statement.
    statement: usize,
}

struct Reader<'t> {
    file: File,
    top: Vec<Node<'t>>,
    /// The names that the module declares, each with the node that does and its statement.
    bound: Vec<(Node<'t>, Node<'t>, usize)>,
}

pub(super) fn read(path: &Path, text: &Arc<str>, root: Node) -> File {
    let mut reader =
        Reader { file: File::new(path, text, root), top: parts(root), bound: Vec::new() };
    walk(root, Around::default(), |met, around| reader.visit(met, around));
    reader.declare(root);
    reader.file
}

impl<'t> Reader<'t> {
    fn visit(&mut self, met: Met<'t>, mut around: Around) -> Option<Around> {
        let Met { node, parent, field } = met;
        self.enter(met, &mut around);
        if imports::take(&mut self.file, node, parent, &around.context) {
            return None;
        }
        match node.kind() {
            "identifier"
            | "type_identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern" => {
                let is_label = matches!(
                    (parent.kind(), field),
                    ("required_parameter" | "optional_parameter" | "index_signature", "name")
                );
                let is_tag = parent.kind().starts_with("jsx_")
                    && field == "name"
                    && self.file.of(node).starts_with(char::is_lowercase);
                match &around.binds {
                    _ if is_label || is_tag => {}
                    Some(Binds::Module) => self.bound.push((node, parent, around.statement)),
                    Some(Binds::Within(span)) => self.file.add_local(node, span.clone()),
                    _ => self.add(vec![self.file.segment(node)], node, &around),
                }
            }
            "member_expression" | "nested_identifier" | "nested_type_identifier" => {
                match self.chain(node) {
                    Some(path) => self.add(path, node, &around),
                    None => return Some(Around { binds: None, ..around }),
                }
            }
            "call_expression" => {
                imports::computed(&mut self.file, node);
                return Some(around);
            }
            "meta_property" => {
                let rest = &self.file.text[node.end_byte()..];
                if self.file.of(node) == "import.meta" && !rest.starts_with(".env") {
                    self.file.ties.push(Tie {
                        span: node.byte_range(),
                        is_to_folder: rest.starts_with(".dirname"),
                    });
                }
            }
            "jsx_opening_element" | "jsx_self_closing_element" => {
                let name = Segment {
                    name: "React".to_owned(),
                    span: node.start_byte()..node.start_byte(),
                };
                self.file.add_use(vec![name], Form::Implied, &around.context);
                return Some(around);
            }
            _ => return Some(around),
        }
        None
    }

    /// What a node's place in its parent changes.
    fn enter(&mut self, Met { node, parent, field }: Met<'t>, around: &mut Around) {
        let within =
            |span: &Option<Range<usize>>| Some(span.clone().map_or(Binds::Module, Binds::Within));
        let (context, kind) = (&mut around.context, parent.kind());
        let is_var = |it: Node| self.file.of(it).starts_with("var");
        if kind == "program" {
            around.statement = self.top.partition_point(|it| it.start_byte() < node.start_byte());
        }
        around.binds = match (kind, field) {
            ("variable_declarator", "name") if parent.parent().is_some_and(is_var) => {
                within(&around.function)
            }
            ("variable_declarator", "name") => within(&context.block),
            ("for_in_statement", "left") if parent.child_by_field_name("kind").is_some() => {
                Some(Binds::Within(parent.byte_range()))
            }
            ("function_expression" | "generator_function" | "class", "name")
            | ("arrow_function" | "catch_clause", "parameter") => {
                Some(Binds::Within(parent.byte_range()))
            }
            ("required_parameter" | "optional_parameter", "pattern") => within(&around.function),
            ("type_parameter", "name") | ("mapped_type_clause", "name") | ("infer_type", _) => {
                let owner = std::iter::successors(Some(parent), Node::parent);
                let mut owner =
                    owner.filter(|it| kind != "infer_type" || it.kind() == "conditional_type");
                let owner = owner.nth(match kind {
                    "type_parameter" => 2,
                    "infer_type" => 0,
                    _ => 1,
                });
                owner
                    .filter(|_| parent.named_child(0) == Some(node))
                    .map(|it| Binds::Within(it.byte_range()))
            }
            ("internal_module" | "module" | "function_signature", "name") => within(&context.block),
            (_, "name") if kind.ends_with("_declaration") => within(&context.block),
            (
                "assignment_expression" | "augmented_assignment_expression" | "for_in_statement",
                "left",
            )
            | ("update_expression", _) => Some(Binds::Again),
            ("pair_pattern", "value")
            | ("assignment_pattern" | "object_assignment_pattern", "left")
            | ("object_pattern" | "array_pattern" | "rest_pattern", _) => around.binds.take(),
            _ => None,
        };
        let is_function =
            parent.child_by_field_name("parameters").is_some() || kind == "arrow_function";
        if is_function && matches!(field, "parameters" | "body") {
            around.function = Some(parent.byte_range());
            context.when = context.when.max(When::Call);
            if context.depth == 0 && field == "body" && node.kind() == "statement_block" {
                context.body = parts(node)
                    .first()
                    .map(|it| it.start_byte())
                    .filter(|&at| margin(&self.file.text, at).is_some());
            }
            context.depth += 1;
        }
        if kind == "public_field_definition"
            && field == "value"
            && !self.file.text[parent.start_byte()..node.start_byte()].contains("static ")
        {
            context.when = context.when.max(When::Call);
        }
        match node.kind() {
            "statement_block" | "for_statement" | "switch_body" => {
                context.block = Some(node.byte_range())
            }
            "type_identifier"
            | "nested_type_identifier"
            | "type_query"
            | "type_annotation"
            | "interface_body" => context.when = When::Typing,
            _ => {}
        }
    }

    fn add(&mut self, path: Vec<Segment>, node: Node, around: &Around) {
        let first = &path[0];
        if matches!(&*first.name, "__dirname" | "__filename" | "module" | "exports") {
            let is_to_folder = first.name == "__dirname";
            return self.file.ties.push(Tie { span: node.byte_range(), is_to_folder });
        }
        if first.name != "require" {
            self.file.add_use(path, Form::Code, &around.context);
            if around.binds.is_some() {
                self.file.mark_write();
            }
        }
    }

    /// The names of `a.b.c`.
    fn chain(&self, node: Node) -> Option<Vec<Segment>> {
        let (mut path, mut next) = (Vec::new(), node);
        while next.kind() != "identifier" {
            matches!(
                next.kind(),
                "member_expression" | "nested_identifier" | "nested_type_identifier"
            )
            .then_some(())?;
            let all = parts(next);
            path.push(self.file.segment(*all.last()?));
            next = *all.first()?;
        }
        path.push(self.file.segment(next));
        path.reverse();
        Some(path)
    }

    fn declare(&mut self, root: Node) {
        let (text, top) = (self.file.text.clone(), self.top.clone());
        let spans =
            Vec::from_iter(top.iter().map(|it| crate::syntax::bounds::statement(root, *it, &text)));
        let fixed = |at: usize| (!spans[at].1).then_some("it shares a line with other code");
        for &(name, node, at) in self.bound.iter().filter(|it| it.2 < top.len()) {
            let statement = top[at];
            let word =
                |word: &str| statement.children(&mut statement.walk()).find(|it| it.kind() == word);
            let is_nested = statement.kind().ends_with("_statement")
                && !matches!(statement.kind(), "export_statement" | "expression_statement");
            let start = parts(statement).iter().take_while(|it| it.kind() == "decorator").count();
            let is_shared = self
                .file
                .imports
                .iter()
                .any(|it| it.statement == statement.byte_range() && !it.spans.is_empty());
            let modifier = match statement.child(start as _).filter(|_| start > 0) {
                Some(keyword) => keyword.start_byte(),
                None => statement.start_byte(),
            };
            self.file.items.push(Item {
                name: self.file.of(name).to_owned(),
                span: spans[at].0.clone(),
                has_methods: node.kind().contains("class"),
                kind: if matches!(node.kind(), "interface_declaration" | "type_alias_declaration") {
                    Kind::Type
                } else {
                    Kind::Value
                },
                visibility: Visibility {
                    reach: if word("export").is_some() { Reach::All } else { Reach::Module },
                    span: modifier..modifier,
                },
                default: word("default").map(|it| {
                    it.start_byte()..text.len() - text[it.end_byte()..].trim_start().len()
                }),
                fixed: is_nested
                    .then_some("it is declared in a block")
                    .or(is_shared.then_some("it shares its statement with an import"))
                    .or(fixed(at)),
                ..Item::default()
            });
        }
        let mut prologue = 0;
        for (at, statement) in top.iter().enumerate() {
            let code = &text[statement.byte_range()];
            let is_known = self.bound.iter().any(|it| it.2 == at)
                || self.file.imports.iter().any(|it| it.statement == statement.byte_range());
            if at == prologue
                && (code.starts_with(['"', '\'']) || statement.kind() == "hash_bang_line")
            {
                (prologue, self.file.head) = (at + 1, line_end(&text, statement.end_byte() - 1));
            } else if let Some(name) = exported(code).filter(|_| !is_known) {
                // It declares the name for other modules only.
                self.file.ties.retain(|it| it.span.start != statement.start_byte());
                self.file.items.push(Item {
                    name: name.to_owned(),
                    span: spans[at].0.clone(),
                    fixed: fixed(at),
                    ..Item::default()
                });
            } else if code.starts_with("module.exports") || code.starts_with("exports.") {
                let is_trailing = self.bound.iter().all(|it| it.2 < at);
                self.file.foot = if is_trailing {
                    self.file.foot.min(spans[at].0.start)
                } else {
                    self.file.foot
                };
            } else if let Some(name) = self.filled(code).filter(|_| !is_known) {
                self.file.items.push(Item {
                    name,
                    span: spans[at].0.clone(),
                    kind: Kind::Companion,
                    fixed: fixed(at),
                    ..Item::default()
                });
            } else if !is_known
                && statement.kind().ends_with("_statement")
                && !matches!(statement.kind(), "export_statement" | "empty_statement")
            {
                self.file.effects.push(spans[at].0.start);
            }
        }
        let first = spans.get(prologue).map_or(text.len(), |it| it.0.start);
        let remarks =
            if text[..first].ends_with('\n') { blanks_before(&text, first).start } else { first };
        self.file.head = self.file.head.max(remarks);
    }

    /// The declaration that a statement adds to, as in `A.b = c` or `Object.freeze(A)`.
    fn filled(&self, code: &str) -> Option<String> {
        let (callee, arguments) = code.split_once('(').unwrap_or_default();
        let is_filler = FILLERS.iter().any(|it| callee.rsplit('.').next() == Some(it));
        let subject = if is_filler { arguments.trim_start() } else { code };
        let name = crate::word::words(subject).next().filter(|it| subject.starts_with(it))?;
        let is_own = self.file.items.iter().any(|it| it.name == name);
        (is_own && (is_filler || subject[name.len()..].starts_with(['.', '['])))
            .then(|| name.to_owned())
    }
}

/// The name in `exports.a = …`.
pub(super) fn exported(code: &str) -> Option<&str> {
    let rest = code.strip_prefix("module.").unwrap_or(code).strip_prefix("exports.")?;
    crate::word::words(rest)
        .next()
        .filter(|it| rest.strip_prefix(it).is_some_and(|it| it.trim_start().starts_with('=')))
}
