//! A script's imports and lists of exports, as ES modules and CommonJS write them.

use std::ops::Range;

use tree_sitter::Node;

use super::super::moves::is_specifier;
use crate::relocate::file::{Context, File, Import, Takes, Tie, When};
use crate::syntax::{all_of, parts};

/// How a statement is written. It is kept as an import's `form`.
pub(super) struct Style<'s> {
    /// `import`, `equals` for `import a = require()`, or the keyword of a variable.
    pub keyword: &'s str,
    pub is_awaited: bool,
    pub quote: &'s str,
    /// What follows the source: attributes, and a semicolon.
    pub end: &'s str,
}

impl<'s> Style<'s> {
    pub(super) fn of(form: &'s str) -> Self {
        let mut parts = form.splitn(4, '|');
        let mut next = || parts.next().unwrap_or_default();
        Self { keyword: next(), is_awaited: next() == "true", quote: next(), end: next() }
    }

    pub(super) fn form(&self) -> String {
        format!("{}|{}|{}|{}", self.keyword, self.is_awaited, self.quote, self.end)
    }
}

/// Notes the imports that a node is. True if nothing else is in it.
pub(super) fn take(file: &mut File, node: Node, parent: Node, context: &Context) -> bool {
    let found = match node.kind() {
        "import_statement" | "export_statement" => statement(file, node),
        "variable_declarator" => variable(file, node, parent, context),
        "expression_statement" if parent.kind() == "program" => return exports(file, node),
        "pair" | "shorthand_property_identifier" => {
            return file
                .imports
                .iter()
                .rev()
                .take_while(|it| it.source.is_empty())
                .any(|it| it.spans.first() == Some(&node.byte_range()));
        }
        // `declare module "./a"` adds to what that module offers.
        "string" if parent.kind() == "module" => {
            let (whole, when) = (parent.byte_range(), When::Typing);
            Some(vec![Import {
                is_unbound: true,
                copies: true,
                when,
                ..of_source(file, node, whole)
            }])
        }
        "string" if is_specifier(node, &file.text) => inline(file, node, parent, context),
        _ => None,
    };
    found.map(|imports| file.imports.extend(imports)).is_some()
}

/// An import of a string's content, which takes nothing as yet.
fn of_source(file: &File, string: Node, statement: Range<usize>) -> Import {
    let source_span =
        string.start_byte() + 1..string.end_byte().saturating_sub(1).max(string.start_byte() + 1);
    let source = file.text.get(source_span.clone()).unwrap_or_default().to_owned();
    Import { source, source_span, statement, ..Import::default() }
}

fn has(node: Node, word: &str) -> bool {
    node.children(&mut node.walk()).any(|it| it.kind() == word)
}

fn statement(file: &File, node: Node) -> Option<Vec<Import>> {
    let (whole, is_export) = (node.byte_range(), node.kind() == "export_statement");
    let required = parts(node).into_iter().find(|it| it.kind() == "import_require_clause");
    let string = required.unwrap_or(node).child_by_field_name("source");
    let mut common = string.map_or_else(
        || Import { statement: whole.clone(), ..Import::default() },
        |it| of_source(file, it, whole.clone()),
    );
    let end = required.or(string).map_or("", |it| &file.text[it.end_byte()..whole.end]);
    let quote = string.and_then(|it| file.of(it).get(..1)).unwrap_or("\"");
    common.form = Style {
        keyword: if required.is_some() { "equals" } else { "import" },
        is_awaited: false,
        quote,
        end,
    }
    .form();
    (common.offers, common.is_unbound, common.is_type) = (is_export, is_export, has(node, "type"));
    let entry = |takes: Takes, local: &str, spans: &[Node], is_type: bool| {
        let spans = spans.iter().map(Node::byte_range).chain([whole.clone()]).collect();
        let is_type = is_type || common.is_type;
        let when = if is_type { When::Typing } else { When::Load };
        Import { takes, local: local.to_owned(), spans, is_type, when, ..common.clone() }
    };
    let name = |it: Node| Takes::Name(file.of(it).trim_matches(['"', '\'']).to_owned());
    let mut imports = Vec::new();
    let clauses = parts(node)
        .into_iter()
        .flat_map(|it| if it.kind() == "import_clause" { parts(it) } else { vec![it] });
    for clause in clauses {
        match clause.kind() {
            "identifier" if is_export && has(node, "default") => {
                imports.push(entry(name(clause), "default", &[], false))
            }
            "identifier" if !is_export => imports.push(entry(
                Takes::Name("default".to_owned()),
                file.of(clause),
                &[clause],
                false,
            )),
            "namespace_import" | "namespace_export" | "import_require_clause" => {
                imports.push(entry(
                    Takes::Module,
                    file.of(clause.named_child(0)?),
                    &[clause],
                    false,
                ));
            }
            "named_imports" | "export_clause" => {
                for listed in parts(clause) {
                    let taken = listed.child_by_field_name("name")?;
                    let local = file.of(listed.child_by_field_name("alias").unwrap_or(taken));
                    let mut import =
                        entry(name(taken), local, &[listed, clause], has(listed, "type"));
                    import.is_listed = import.is_type == common.is_type;
                    imports.push(import);
                }
            }
            _ => {}
        }
    }
    if imports.is_empty() {
        string?;
        imports.push(entry(
            if has(node, "*") { Takes::All } else { Takes::Nothing },
            "",
            &[],
            false,
        ));
    }
    Some(imports)
}

/// The string in `require("a")` or `await import("a")`, and whether it is the latter.
fn loaded<'t>(file: &File, value: Node<'t>) -> Option<(Node<'t>, bool)> {
    let is_awaited = value.kind() == "await_expression";
    let call = if is_awaited { value.named_child(0)? } else { value };
    let callee =
        call.child_by_field_name("function").filter(|_| call.kind() == "call_expression")?;
    let string =
        call.child_by_field_name("arguments")?.named_child(0).filter(|it| it.kind() == "string")?;
    (file.of(callee) == if is_awaited { "import" } else { "require" })
        .then_some((string, is_awaited))
}

/// `const a = require("a")`, `const { a } = require("a")` or `const a = require("a").a`.
fn variable(file: &File, node: Node, statement: Node, context: &Context) -> Option<Vec<Import>> {
    let (pattern, value) = (node.child_by_field_name("name")?, node.child_by_field_name("value")?);
    let property = value.child_by_field_name("property").filter(|_| pattern.kind() == "identifier");
    let (string, is_awaited) = loaded(
        file,
        if property.is_some() { value.child_by_field_name("object")? } else { value },
    )?;
    let is_plain = statement.parent().is_some_and(|it| it.kind() != "export_statement")
        && node.child_by_field_name("type").is_none();
    is_plain.then_some(())?;
    let code = file.of(statement);
    let end = if code.ends_with(';') { ";" } else { "" };
    let style = Style {
        keyword: code.split_whitespace().next()?,
        is_awaited,
        quote: file.of(string).get(..1)?,
        end,
    };
    let common = Import {
        form: style.form(),
        copies: true,
        when: context.when,
        scope: context.block.clone(),
        ..of_source(file, string, statement.byte_range())
    };
    let entry = |takes: Takes, local: Node, span: Node| {
        let spans = vec![span.byte_range(), node.byte_range(), statement.byte_range()];
        (local.kind().contains("identifier")).then(|| Import {
            takes,
            local: file.of(local).to_owned(),
            spans,
            is_listed: span != node,
            ..common.clone()
        })
    };
    let name = |it: Node| Takes::Name(file.of(it).to_owned());
    if pattern.kind() != "object_pattern" {
        return Some(vec![entry(property.map_or(Takes::Module, name), pattern, node)?]);
    }
    let listed = |it: Node| match it.child_by_field_name("key") {
        Some(key) if key.kind() == "property_identifier" => {
            entry(name(key), it.child_by_field_name("value")?, it)
        }
        _ => entry(name(it), it, it),
    };
    parts(pattern).into_iter().map(listed).collect()
}

/// A module that is loaded in the middle of other code. Only `require("a").b` is understood.
fn inline(file: &File, string: Node, arguments: Node, context: &Context) -> Option<Vec<Import>> {
    let call = arguments.parent()?;
    let callee = call.child_by_field_name("function").map_or("", |it| file.of(it));
    let around = call.parent()?;
    let is_taken = callee == "require" || (callee == "import" && context.when == When::Typing);
    let property = around
        .child_by_field_name("property")
        .filter(|_| is_taken)
        .map(|it| file.of(it).to_owned());
    let is_bare = around.kind() == "expression_statement" && matches!(callee, "require" | "import");
    Some(vec![Import {
        takes: property.map_or(Takes::Nothing, Takes::Name),
        is_unbound: true,
        copies: !is_bare,
        when: if callee == "require" { context.when } else { context.when.max(When::Call) },
        scope: Some(call.byte_range()),
        form: Style {
            keyword: "const",
            is_awaited: false,
            quote: file.of(string).get(..1)?,
            end: if file.of(around).ends_with(';') { ";" } else { "" },
        }
        .form(),
        ..of_source(file, string, if is_bare { around.byte_range() } else { call.byte_range() })
    }])
}

/// A specifier that is put together leads from its file's folder, and may name a module in a part.
pub(super) fn computed(file: &mut File, call: Node) -> Option<()> {
    let argument =
        call.child_by_field_name("arguments")?.named_child(0).filter(|it| it.kind() != "string")?;
    matches!(file.of(call.child_by_field_name("function")?), "require" | "import").then_some(())?;
    file.ties.push(Tie { span: call.byte_range(), is_to_folder: true });
    let part = all_of(argument, &["string_fragment"])
        .pop()
        .map(|it| file.of(it).trim_start_matches('/'))?;
    let source = format!("./{part}");
    let (statement, scope) = (call.byte_range(), Some(call.byte_range()));
    file.imports.push(Import {
        source,
        is_unbound: true,
        copies: true,
        when: When::Call,
        statement,
        scope,
        ..Import::default()
    });
    None
}

/// `module.exports = { a }` or `exports.a = a`. True if that is all of the statement.
fn exports(file: &mut File, statement: Node) -> bool {
    let assignment = statement.named_child(0).filter(|it| it.kind() == "assignment_expression");
    let sides = assignment
        .and_then(|it| it.child_by_field_name("left").zip(it.child_by_field_name("right")));
    let Some((left, right)) = sides else { return false };
    let offer = |name: &str, value: Node, span: Node| Import {
        takes: Takes::Name(file.of(value).to_owned()),
        local: name.to_owned(),
        is_unbound: true,
        offers: true,
        copies: true,
        statement: statement.byte_range(),
        spans: vec![span.byte_range()],
        ..Import::default()
    };
    let listed = |it: Node| match (it.child_by_field_name("key"), it.child_by_field_name("value")) {
        (Some(key), Some(value))
            if key.kind() == "property_identifier" && value.kind() == "identifier" =>
        {
            Some(offer(file.of(key), value, it))
        }
        _ => (it.kind() == "shorthand_property_identifier").then(|| offer(file.of(it), it, it)),
    };
    let target = file.of(left);
    let target = target.strip_prefix("module.").unwrap_or(target);
    let (offers, is_whole) = match (target.strip_prefix("exports"), right.kind()) {
        (Some(""), "object") => {
            (Vec::from_iter(parts(right).into_iter().filter_map(listed)), false)
        }
        (Some(name), "identifier") if name.starts_with('.') && !name[1..].contains('.') => {
            (vec![offer(&name[1..], right, statement)], true)
        }
        _ => return false,
    };
    file.imports.extend(offers);
    is_whole
}
