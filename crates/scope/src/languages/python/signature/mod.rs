//! Python's parameters and calls.

mod effects;
mod head;

use std::collections::HashSet;

use tree_sitter::Node;

use self::head::{bases, decorators, head, methods};
use super::Python;
use crate::signature::{
    Act, Argument, Call, Calls, Class, Dialect, Form, List, Receiver, Site, Source, around,
    children, is_constant_name, is_field,
};
use crate::syntax::all_of;
use crate::word::is_among;

/// The functions that take a class without making an object of it.
const CLASS_TESTS: &str = "isinstance issubclass super cast raises warns TypeVar suppress \
    assert_type assertIsInstance assertNotIsInstance assertRaises assertRaisesRegex assertRaisesMessage";

impl Calls for Python {
    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            sample: ["def f", ": g", "\n"],
            has_keywords: true,
            absent: None,
            shares_freely: true,
            fits_silently: true,
            complaints: &[
                "reportCallIssue",
                "missing-argument",
                "too-many-positional-arguments",
                "unknown-argument",
                "call-arg",
            ],
        }
    }

    fn site(&self, source: &Source, token: Node, at: usize) -> Site {
        if token.kind() != "identifier" {
            return in_prose(source, token, at, Source::site);
        }
        let (expression, parent) = match named(token) {
            Ok(found) => found,
            Err(site) => return site,
        };
        match parent.kind() {
            "function_definition" if is_field(parent, "name", token) => {
                head(source, parent).map_or(Site::Unread, |it| Site::Head(it.into()))
            }
            "call" => call_site(source, token, parent, receiver(source, expression)),
            "attribute" => {
                let calls = "__call__ __wrapped__ __func__ __get__ __defaults__ __code__";
                let may_call = is_among(calls, source.field(parent, "attribute"));
                if may_call { Site::Value { gets_more: false } } else { Site::Harmless }
            }
            "keyword_argument" if is_field(parent, "name", token) => Site::Harmless,
            "comparison_operator"
            | "not_operator"
            | "if_statement"
            | "assert_statement"
            | "delete_statement"
            | "global_statement"
            | "expression_statement" => Site::Harmless,
            _ => Site::Value { gets_more: false },
        }
    }

    fn class_site(&self, source: &Source, token: Node, at: usize) -> Site {
        if token.kind() != "identifier" {
            return match in_prose(source, token, at, Source::class_site) {
                Site::Text => Site::Harmless,
                site => site,
            };
        }
        let (mut expression, mut parent) = match named(token) {
            Ok(found) => found,
            Err(site) => return site,
        };
        if parent.kind() == "subscript" && is_field(parent, "value", expression) {
            (expression, parent) = (parent, parent.parent().unwrap_or(parent));
        }
        let groups = ["tuple", "binary_operator", "parenthesized_expression", "as_pattern"];
        let holder = around(expression).find(|it| !groups.contains(&it.kind())).unwrap_or(parent);
        let outer = holder.parent().unwrap_or(holder);
        match holder.kind() {
            _ if around(token).any(|it| it.kind() == "type") => Site::Harmless,
            "call" => call_site(source, token, holder, Receiver::Apart),
            "attribute" if source.field(holder, "attribute") == "__init__" => holder
                .child_by_field_name("attribute")
                .map_or(Site::Unread, |name| match self.site(source, name, at) {
                    Site::Call(call) => {
                        Site::Call(Call { receiver: Receiver::ByType, ..*call }.into())
                    }
                    site => site,
                }),
            "argument_list" if outer.kind() == "class_definition" => outer
                .child_by_field_name("name")
                .map_or(Site::Unread, |it| Site::Heir(it.start_byte())),
            "argument_list" if is_among(CLASS_TESTS, callee(source, outer)) => Site::Harmless,
            "keyword_argument" if source.field(holder, "name") == "bound" => Site::Harmless,
            "class_definition"
            | "attribute"
            | "subscript"
            | "except_clause"
            | "dotted_name"
            | "comparison_operator"
            | "expression_statement" => Site::Harmless,
            // A union is a type, and cannot be called.
            _ if parent.kind() == "binary_operator" => Site::Harmless,
            _ => Site::Value { gets_more: false },
        }
    }

    fn class(&self, source: &Source, token: Node) -> Option<Class> {
        let node = token
            .parent()
            .filter(|it| it.kind() == "class_definition" && is_field(*it, "name", token))?;
        let names = methods(node).into_iter().filter_map(|it| it.child_by_field_name("name"));
        let constructors = Vec::from_iter(
            names.filter(|it| source.code(*it) == "__init__").map(|it| it.start_byte()),
        );
        let is_generated =
            decorators(source, node).any(|it| is_among("dataclass define frozen s", it));
        let is_base = |it: &Node| !is_among("Generic Protocol ABC object", source.code(*it));
        let mut class = Class {
            constructs: !constructors.is_empty() || is_generated,
            constructors,
            bases: bases(node).filter(is_base).map(|it| it.start_byte()).collect(),
            ..Class::default()
        };
        for found in all_of(node.child_by_field_name("body")?, &["call"]) {
            let function = found.child_by_field_name("function")?;
            let list = match source.code(function) {
                "cls" | "type(self)" | "self.__class__" | "self.__init__" => &mut class.to_self,
                code if code.starts_with("super(") && code.ends_with(").__init__") => {
                    &mut class.to_base
                }
                _ => continue,
            };
            if around(found).find(|it| it.kind() == "class_definition") == Some(node) {
                let name = last_name(function).unwrap_or(function);
                list.extend(call(source, name, found, Receiver::Apart));
            }
        }
        Some(class)
    }

    fn is_type(&self, source: &Source, token: Node) -> bool {
        let Some(parent) = token.parent() else { return false };
        let is_class = |value: Node| {
            let name = last_name(value).map_or("", |it| source.code(it));
            let is_capitalised = name.starts_with(char::is_uppercase)
                && (name.len() == 1 || !is_constant_name(name));
            is_capitalised || name == "__class__" || callee(source, value) == "type"
        };
        let annotation = source.field(parent, "type").trim_start_matches(['"', '\'']);
        let annotation = annotation.split('[').next().and_then(|it| it.rsplit('.').next());
        parent.kind() == "class_definition"
            || matches!(annotation, Some("type" | "Type"))
            || (parent.kind() == "assignment"
                && parent.child_by_field_name("right").is_some_and(is_class))
    }

    /// Before Python 3.12, code in a string can have neither that string's quotes nor a backslash.
    fn fit(&self, source: &Source, at: usize, code: &str) -> Option<String> {
        let token = source.root().descendant_for_byte_range(at, at + 1)?;
        let strings = around(token).filter(|it| it.kind() == "string");
        let ends =
            Vec::from_iter(strings.filter_map(|it| Some(source.code(*children(it).last()?))));
        let fits = |code: &String| {
            ends.iter().all(|end| !code.contains(end) && !code.contains(['\\', '\n']))
        };
        let requoted = [('"', "'"), ('\'', "\"")].into_iter().filter(|it| !code.contains(it.1));
        let requoted = requoted.map(|(old, new)| code.replace(old, new));
        std::iter::once(code.to_owned()).chain(requoted).find(fits)
    }

    fn act<'t>(&self, source: &Source, node: Node<'t>) -> Act<'t> {
        effects::act(source, node)
    }

    fn rebound(&self, source: &Source) -> HashSet<String> {
        effects::rebound(source)
    }
}

/// The expression that ends in a name, and what holds it. `Err` has the site of a name in an import.
fn named(token: Node) -> Result<(Node, Node), Site> {
    let is_import = |it: &Node| matches!(it.kind(), "import_statement" | "import_from_statement");
    if around(token).take(3).any(|it| is_import(&it)) {
        let alias = around(token).take(2).find_map(|it| it.child_by_field_name("alias"));
        return Err(alias
            .filter(|it| *it != token)
            .map_or(Site::Harmless, |it| Site::Alias(it.start_byte())));
    }
    let mut expression = token;
    for parent in around(token) {
        if !is_field(parent, "attribute", expression) && parent.kind() != "parenthesized_expression"
        {
            return if parent.is_error() { Err(Site::Unread) } else { Ok((expression, parent)) };
        }
        expression = parent;
    }
    Err(Site::Unread)
}

/// A name in a comment or a string, which may be part of a doctest.
fn in_prose(source: &Source, token: Node, at: usize, read: fn(&Source, usize) -> Site) -> Site {
    let Some(string) = around(token).take(2).find(|it| it.kind() == "string") else {
        return if token.kind() == "comment" { Site::Harmless } else { Site::Unread };
    };
    let (mut start, mut example) = (string.start_byte(), Vec::<std::ops::Range<usize>>::new());
    for line in source.code(string).split_inclusive('\n') {
        let (end, code) = (start + line.len(), line.trim_start());
        let goes_on = code.starts_with("... ") && !example.is_empty();
        if !goes_on && start > at {
            break;
        } else if !goes_on {
            example.clear();
        }
        example.extend((goes_on || code.starts_with(">>> ")).then(|| end - code.len() + 4..end));
        start = end;
    }
    if example.iter().any(|it| it.contains(&at)) {
        return match source.within(&example, "\n").map(|it| read(&it, at)) {
            Some(Site::Call(call)) => Site::Call(Call { is_example: true, ..*call }.into()),
            _ => Site::Harmless,
        };
    }
    let rest = source.text.get(at..token.end_byte()).unwrap_or_default();
    let is_last = !rest.contains([' ', '.', '\n']);
    let holder = around(string).find(|it| !matches!(it.kind(), "list" | "tuple" | "argument_list"));
    let lookups = "getattr setattr patch object methodcaller";
    match holder {
        Some(it) if is_last && is_among(lookups, callee(source, it)) => {
            let object = it.child_by_field_name("arguments").and_then(|it| it.named_child(0));
            let object = object.filter(|it| it.kind() != "subscript").and_then(last_name);
            Site::Lookup(object.map(|it| it.start_byte()))
        }
        Some(it)
            if it.kind() == "expression_statement" || source.code(it).starts_with("__all__") =>
        {
            Site::Harmless
        }
        _ => Site::Text,
    }
}

/// `b` of `b`, `a.b` and `a.b[c]`.
fn last_name(mut node: Node) -> Option<Node> {
    while node.kind() != "identifier" {
        let field = if node.kind() == "subscript" { "value" } else { "attribute" };
        node = node.child_by_field_name(field)?;
    }
    Some(node)
}

/// The last name of what a call calls.
fn callee<'s>(source: &'s Source, call: Node) -> &'s str {
    call.child_by_field_name("function").and_then(last_name).map_or("", |it| source.code(it))
}

fn receiver(source: &Source, function: Node) -> Receiver {
    let Some(object) = function.child_by_field_name("object") else { return Receiver::ByType };
    match last_name(object).map(|it| (it.start_byte(), source.code(it))) {
        Some((_, "self")) => Receiver::Apart,
        Some((_, "cls" | "__class__")) => Receiver::ByType,
        Some((at, _)) => Receiver::IfType(at),
        None if callee(source, object) == "type" => Receiver::ByType,
        None => Receiver::Apart,
    }
}

fn call_site(source: &Source, name: Node, node: Node, receiver: Receiver) -> Site {
    call(source, name, node, receiver).map_or(Site::Unread, |it| Site::Call(it.into()))
}

fn call(source: &Source, name: Node, node: Node, receiver: Receiver) -> Option<Call> {
    let list = node.child_by_field_name("arguments")?;
    if list.kind() == "generator_expression" {
        let argument = Argument::new(source, Form::Positional, list);
        return Some(Call::new(name, receiver, List::bare(list.byte_range()), vec![argument]));
    }
    let (list, items) = List::of(&children(list), &source.text)?;
    let argument = |item: Vec<Node>| {
        let (form, value) = match item[0].kind() {
            "list_splat" => (Form::Spread, item[0]),
            "dictionary_splat" => (Form::KeywordSpread, item[0]),
            "keyword_argument" => {
                let name = source.field(item[0], "name").to_owned();
                (Form::Keyword(name), item[0].child_by_field_name("value")?)
            }
            _ => (Form::Positional, item[0]),
        };
        let is_loose = value.kind() == "named_expression";
        Some(Argument { is_loose, ..Argument::new(source, form, value) })
    };
    Some(Call::new(name, receiver, list, items.into_iter().map(argument).collect::<Option<_>>()?))
}
