//! What a Python file declares and imports.

use std::ops::Range;

use tree_sitter::Node;

use super::super::Python;
use super::read::{Around, Reader, is_blind, is_docstring};
use crate::Rules;
use crate::relocate::file::{Import, Item, Kind, Takes, When};
use crate::relocate::text::{blanks_before, line_end, line_start};
use crate::syntax::{all_of, parts};
use crate::text::{folder, stem};

impl<'t> Reader<'t> {
    pub(super) fn imports(&mut self, statement: Node<'t>, around: &Around) {
        let (file, context) = (&self.file, &around.context);
        let from = statement.child_by_field_name("module_name");
        let is_conditional =
            context.block.is_none() && self.top.get(around.statement) != Some(&statement);
        let common = Import {
            source: from.map_or("", |it| file.of(it)).replace(char::is_whitespace, ""),
            source_span: from.map_or(0..0, |it| it.byte_range()),
            copies: true,
            is_conditional,
            when: context.when,
            is_type: context.when == When::Typing,
            scope: around.class.clone().or(context.block.clone()),
            statement: statement.byte_range(),
            is_listed: from.is_some() && (!is_conditional || context.when == When::Typing),
            ..Import::default()
        };
        let (mut imports, mut optional) = (Vec::new(), Vec::new());
        for entry in parts(statement).into_iter().filter(|it| Some(*it) != from) {
            let (name, alias) = (
                entry.child_by_field_name("name").unwrap_or(entry),
                entry.child_by_field_name("alias"),
            );
            let (written, local) = (file.of(name), alias.or(name.named_child(0)));
            let spans = [entry.byte_range(), statement.byte_range()]
                .into_iter()
                .chain(around.guard.clone())
                .collect();
            let mut import = Import {
                local: local.map_or("", |it| file.of(it)).to_owned(),
                spans,
                ..common.clone()
            };
            import.takes = match (from, alias) {
                _ if entry.kind() == "wildcard_import" => Takes::All,
                (Some(_), _) => Takes::Name(written.to_owned()),
                (None, Some(_)) => Takes::Module,
                (None, None) => Takes::Package,
            };
            if from.is_none() {
                import.source = written.to_owned();
            }
            let is_repeated = alias.is_some() && written == import.local;
            let is_kept = file.text[entry.end_byte()..line_end(&file.text, entry.end_byte())]
                .contains("F401");
            let is_passed_on = stem(&file.path) == "__init__"
                && context.block.is_none()
                && (import.source.starts_with('.')
                    || import.source.split('.').any(|it| folder(&file.path).ends_with(it)));
            import.offers = is_repeated || is_kept || is_passed_on;
            import.form = if is_repeated { super::REPEATED } else { "" }.to_owned();
            optional.extend(local.filter(|_| is_conditional && context.when != When::Typing));
            imports.push(import);
        }
        self.file.imports.extend(imports);
        self.bound.extend(optional.into_iter().map(|it| (it, around.statement, false)));
    }

    /// Makes items of what the top level binds.
    pub(super) fn declare(&mut self, root: Node) {
        let (text, mut head) = (self.file.text.clone(), 0);
        let mut bound = vec![Vec::new(); self.top.len()];
        for &(name, at, is_type) in &self.bound {
            bound.get_mut(at).into_iter().for_each(|it| it.push((name, is_type)));
        }
        for (at, (&statement, names)) in self.top.clone().iter().zip(&bound).enumerate() {
            let kind = statement.kind();
            if kind.starts_with("import_") {
                continue;
            }
            let (span, has_own_lines) = crate::syntax::bounds::statement(root, statement, &text);
            if (at == 0 && is_docstring(statement)) || kind == "future_import_statement" {
                head = line_end(&text, statement.end_byte() - 1);
            }
            if kind == "if_statement" && text[statement.start_byte()..].starts_with("if __name__") {
                self.file.foot = span.start;
            }
            let is_simple = kind.ends_with("_definition")
                || matches!(kind, "expression_statement" | "type_alias_statement");
            let fixed = (!is_simple)
                .then_some("it is declared in a block")
                .or((!has_own_lines).then_some("it shares a line with other code"));
            for &(name, _) in names {
                let twins = || names.iter().filter(|it| self.file.of(it.0) == self.file.of(name));
                let is_type = twins().all(|it| it.1);
                let before =
                    text.get(statement.start_byte()..name.start_byte()).unwrap_or_default();
                let decorators = before.lines();
                let registers = decorators
                    .filter(|it| !is_blind(it))
                    .any(|it| Python.registration(it).is_some());
                self.file.effects.extend(registers.then_some(statement.start_byte()));
                let is_optional = kind == "if_statement"
                    && !is_type
                    && names.iter().filter(|it| self.file.of(it.0) == self.file.of(name)).count()
                        == 1;
                self.file.items.push(Item {
                    name: self.file.of(name).to_owned(),
                    span: span.clone(),
                    kind: if is_type { Kind::Type } else { Kind::Value },
                    fixed,
                    registers,
                    has_methods: before.ends_with("class "),
                    is_plain: is_plain(statement),
                    is_optional,
                    ..Item::default()
                });
            }
            if names.is_empty() && !is_docstring(statement) {
                self.belongs(statement, span, fixed);
            }
        }
        let once = |items: &[Item], name: &str| {
            items.iter().filter(|it| it.name == name).all(|it| it.is_optional)
        };
        for at in 0..self.file.items.len() {
            self.file.items[at].is_optional &=
                once(&self.file.items, &self.file.items[at].name.clone());
        }
        let first = self
            .top
            .first()
            .map_or(text.len(), |it| crate::syntax::bounds::statement(root, *it, &text).0.start);
        let comments = blanks_before(&text, line_start(&text, first)).start;
        self.file.head = head.max(if self.top.is_empty() { text.len() } else { comments });
    }

    /// A statement that declares nothing fills in what the file declared, or has an effect.
    fn belongs(&mut self, statement: Node, span: Range<usize>, fixed: Option<&'static str>) {
        let first = std::iter::successors(Some(statement), |it| it.named_child(0)).last();
        let name = first.map_or("", |it| self.file.of(it)).to_owned();
        let is_own = self.file.items.iter().any(|it| it.name == name && it.kind == Kind::Value);
        match statement.kind() {
            "expression_statement"
                if is_own && self.file.of(statement)[name.len()..].starts_with(['.', '[']) =>
            {
                self.file.items.push(Item {
                    name,
                    span,
                    kind: Kind::Companion,
                    fixed,
                    ..Item::default()
                });
            }
            "expression_statement" | "for_statement" | "while_statement" | "with_statement" => {
                self.file.effects.push(span.start)
            }
            _ => {}
        }
    }
}

/// A function, or the assignment of a literal that cannot change.
fn is_plain(statement: Node) -> bool {
    let value = statement.named_child(0).and_then(|it| it.child_by_field_name("right"));
    let changes = [
        "call",
        "list",
        "dictionary",
        "set",
        "list_comprehension",
        "dictionary_comprehension",
        "set_comprehension",
    ];
    statement.kind() == "function_definition"
        || (statement.kind() == "expression_statement"
            && value.is_some_and(|it| all_of(it, &changes).is_empty()))
}
