//! The parameters and calls of TypeScript and JavaScript.

mod effects;
mod head;

use std::collections::HashSet;

use tree_sitter::Node;

use self::head::{declared, head, name_of_class};
use super::TypeScript;
use crate::signature::{
    Act, Argument, Call, Calls, Class, Dialect, Form, Head, Kind, List, Parameter, Receiver, Site,
    Source, around, children, is_field,
};
use crate::syntax::{all_of, parts};
use crate::text::extension;
use crate::word::is_among;

/// The methods that pass their callback an index too.
const ITERATORS: &str = "map flatMap forEach filter find findIndex findLast findLastIndex some \
    every reduce reduceRight from replace replaceAll";
const VALUE: Site = Site::Value { gets_more: false };

impl Calls for TypeScript {
    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            sample: ["function f", " { g", " }"],
            has_keywords: false,
            absent: Some("undefined"),
            shares_freely: true,
            fits_silently: false,
            complaints: &["2554", "2555", "2575"],
        }
    }

    fn site(&self, source: &Source, token: Node, _: usize) -> Site {
        if let Some(function) = declared(token) {
            return head(source, token, function).map_or(Site::Unread, |it| Site::Head(it.into()));
        }
        let (expression, parent) = match named(source, token) {
            Ok(found) => found,
            Err(site) => return site,
        };
        let outer = parent.parent().unwrap_or(parent);
        match (parent.kind(), source.field(parent, "property")) {
            ("variable_declarator", _)
                if is_field(parent, "name", token)
                    && source.field(parent, "value").starts_with("require(") =>
            {
                Site::Harmless
            }
            ("call_expression" | "new_expression", _) => {
                call_site(source, token, parent, Receiver::Apart)
            }
            ("member_expression", "call") if outer.kind() == "call_expression" => {
                call_site(source, token, outer, Receiver::First)
            }
            ("member_expression", "bind") if is_bound_in_place(source, expression) => {
                Site::Harmless
            }
            ("assignment_expression", _) if is_bound_in_place(source, expression) => Site::Harmless,
            ("member_expression", member) => {
                let may_call =
                    is_among("call apply bind length", member) || member.starts_with("mock");
                if may_call { VALUE } else { Site::Harmless }
            }
            ("type_query", _) => {
                let generic = around(parent).nth(1).map_or("", |it| source.field(it, "name"));
                if generic == "ReturnType" { Site::Harmless } else { VALUE }
            }
            ("arguments", _) => {
                Site::Value { gets_more: is_among(ITERATORS, callee(source, outer)) }
            }
            ("binary_expression", _) => match source.field(parent, "operator") {
                "&&" if is_field(parent, "left", expression) => Site::Harmless,
                "&&" | "||" | "??" => VALUE,
                _ => Site::Harmless,
            },
            ("ternary_expression", _) if is_field(parent, "condition", expression) => {
                Site::Harmless
            }
            ("unary_expression" | "if_statement" | "expression_statement", _) => Site::Harmless,
            _ => passed_on(source, expression, parent),
        }
    }

    fn class_site(&self, source: &Source, token: Node, _: usize) -> Site {
        let (expression, parent) = match named(source, token) {
            Ok(found) => found,
            Err(Site::Text) => return Site::Harmless,
            Err(site) => return site,
        };
        let outer = parent.parent().unwrap_or(parent);
        let tests = "toBeInstanceOf toThrow toThrowError instanceOf throws rejects any";
        match parent.kind() {
            _ if token.kind() == "type_identifier" => Site::Harmless,
            "new_expression" => call_site(source, token, parent, Receiver::Apart),
            "extends_clause" => {
                let name = around(parent).nth(1).and_then(name_of_class);
                name.map_or(VALUE, |it| Site::Heir(it.start_byte()))
            }
            "arguments" if is_among(tests, callee(source, outer)) => Site::Harmless,
            "variable_declarator" if is_field(parent, "name", token) => Site::Harmless,
            "binary_expression" if !is_among("&& || ??", source.field(parent, "operator")) => {
                Site::Harmless
            }
            "member_expression"
            | "subscript_expression"
            | "type_query"
            | "nested_type_identifier"
            | "internal_module" => Site::Harmless,
            _ => passed_on(source, expression, parent),
        }
    }

    fn class(&self, source: &Source, token: Node) -> Option<Class> {
        let holder = token.parent()?;
        let node = holder.child_by_field_name("value").unwrap_or(holder);
        let body = node.child_by_field_name("body").filter(|it| it.kind() == "class_body")?;
        let names = parts(body).into_iter().filter_map(|it| it.child_by_field_name("name"));
        let constructors = Vec::from_iter(
            names.filter(|it| source.code(*it) == "constructor").map(|it| it.start_byte()),
        );
        let mut class =
            Class { constructs: !constructors.is_empty(), constructors, ..Class::default() };
        let heritage =
            parts(node).into_iter().filter(|it| it.kind() == "class_heritage").flat_map(parts);
        let base = heritage.filter_map(|it| it.child_by_field_name("value"));
        class
            .bases
            .extend(base.map(|it| it.child_by_field_name("property").unwrap_or(it).start_byte()));
        for found in all_of(body, &["call_expression", "new_expression"]) {
            let list = match (source.field(found, "function"), source.field(found, "constructor")) {
                ("super", _) => &mut class.to_base,
                (_, made) if made == "this" || made.contains("this.constructor") => {
                    &mut class.to_self
                }
                _ => continue,
            };
            if around(found).find(|it| it.kind() == "class_body") == Some(body) {
                list.extend(call(source, found, found, Receiver::Apart));
            }
        }
        Some(class)
    }

    fn module_sites(&self, source: &Source, word: &str, is_class: bool) -> Vec<(usize, Site)> {
        let mut found = Vec::new();
        for string in all_of(source.root(), &["string"])
            .into_iter()
            .filter(|it| source.code(*it).contains(word))
        {
            let (at, holder) = (string.start_byte() + 1, string.parent().unwrap_or(string));
            let call = holder.parent().filter(|it| source.field(*it, "function") == "require");
            match call {
                Some(call) if is_class => found.push((at, self.class_site(source, call, at))),
                Some(call) => found.push((at, self.site(source, call, at))),
                None if is_field(holder, "source", string) => {
                    let names = all_of(
                        holder,
                        &[
                            "import_clause",
                            "import_require_clause",
                            "import_specifier",
                            "export_specifier",
                        ],
                    );
                    found.extend(names.into_iter().filter_map(|it| {
                        let first = it.child(0)?;
                        match it.kind() {
                            "import_clause" | "import_require_clause" => (first.kind()
                                == "identifier")
                                .then(|| (at, Site::Alias(first.start_byte()))),
                            _ if source.code(first) != "default" => None,
                            _ if it.child_by_field_name("alias").is_none() => {
                                Some((at, Site::Module))
                            }
                            _ => Some((at, self.site(source, first, at))),
                        }
                    }));
                }
                None => {}
            }
        }
        found
    }

    fn required(&self, parameter: &Parameter) -> Option<Parameter> {
        let Parameter { name, typed, default: None, is_member: false, .. } = parameter else {
            return None;
        };
        let typed = match typed.contains("=>") {
            true => format!("({typed}) | undefined"),
            false => format!("{} | undefined", if typed.is_empty() { "any" } else { typed }),
        };
        Some(Parameter {
            text: format!("{name}: {typed}"),
            typed,
            is_optional: false,
            ..parameter.clone()
        })
    }

    /// A signature can have no default, and JavaScript no type.
    fn spell(
        &self,
        source: &Source,
        head: &Head,
        parameter: &Parameter,
        _: &[&Parameter],
    ) -> String {
        let Parameter { name, typed, text, .. } = parameter;
        let dots = if parameter.kind == Kind::Rest { "..." } else { "" };
        let is_script = matches!(extension(&source.path), "js" | "jsx" | "mjs" | "cjs");
        let default = parameter.default.as_ref();
        if is_script && (!typed.is_empty() || (parameter.is_optional && default.is_none())) {
            return format!(
                "{dots}{name}{}",
                default.map(|it| format!(" = {it}")).unwrap_or_default()
            );
        } else if head.has_body || (default.is_none() && !parameter.is_member && !typed.is_empty())
        {
            return text.clone();
        }
        let typed = match default.map_or("", String::as_str) {
            _ if !typed.is_empty() => typed,
            "true" | "false" => "boolean",
            value if value.starts_with(['"', '\'', '`']) => "string",
            value if value.parse::<f64>().is_ok() => "number",
            _ if parameter.kind == Kind::Rest => "any[]",
            _ => "any",
        };
        format!("{dots}{name}{}: {typed}", if parameter.is_optional { "?" } else { "" })
    }

    fn act<'t>(&self, source: &Source, node: Node<'t>) -> Act<'t> {
        effects::act(source, node)
    }

    fn rebound(&self, source: &Source) -> HashSet<String> {
        effects::rebound(source)
    }
}

/// The expression that ends in a name, and what holds it. `Err` has the site of a name that is in none.
fn named<'t>(source: &Source, token: Node<'t>) -> Result<(Node<'t>, Node<'t>), Site> {
    let mut expression = token;
    if let Some(string) =
        token.parent().filter(|it| matches!(it.kind(), "string" | "template_string"))
    {
        let holder = string.parent().unwrap_or(string);
        let lookups = "spyOn stub spy method replace";
        match holder.kind() {
            "subscript_expression" => expression = string,
            "literal_type" => return Err(Site::Harmless),
            "arguments"
                if holder.named_child(1) == Some(string)
                    && holder.parent().is_some_and(|it| is_among(lookups, callee(source, it))) =>
            {
                let object = holder
                    .named_child(0)
                    .map(|it| it.child_by_field_name("property").unwrap_or(it));
                let object = object.filter(|it| it.kind().ends_with("identifier"));
                return Err(Site::Lookup(object.map(|it| it.start_byte())));
            }
            _ => return Err(Site::Text),
        }
    } else if matches!(token.kind(), "comment" | "jsx_text" | "regex_pattern") {
        return Err(Site::Harmless);
    }
    for parent in around(expression) {
        match parent.kind() {
            "import_specifier" | "export_specifier" => {
                return Err(match parent.child_by_field_name("alias").filter(|it| *it != token) {
                    Some(alias) if source.code(alias) == "default" => Site::Module,
                    alias => alias.map_or(Site::Harmless, |it| Site::Alias(it.start_byte())),
                });
            }
            "import_clause" | "import_require_clause" | "jsx_closing_element" => {
                return Err(Site::Harmless);
            }
            "export_statement" if !token.is_named() => return Err(Site::Harmless),
            "member_expression" if is_field(parent, "property", expression) => {}
            "subscript_expression" if is_field(parent, "index", expression) => {}
            "parenthesized_expression" | "non_null_expression" | "instantiation_expression" => {}
            // The grammar reads `await f<T>(a)` as a call of `await f`.
            "await_expression"
                if parent.parent().is_some_and(|it| is_field(it, "function", parent)) => {}
            "ERROR" | "program" => break,
            _ => return Ok((expression, parent)),
        }
        expression = parent;
    }
    Err(Site::Unread)
}

/// A name that is exported or imported under another, or else is used as a value.
fn passed_on(source: &Source, expression: Node, parent: Node) -> Site {
    let alias = |name: Option<Node>| {
        let name = name.filter(|it| it.kind().contains("identifier"));
        name.map_or(VALUE, |it| Site::Alias(it.start_byte()))
    };
    let field = |name| parent.child_by_field_name(name);
    let is_listed = |object: Option<Node>| {
        object
            .and_then(|it| it.parent())
            .is_some_and(|it| source.field(it, "left") == "module.exports")
    };
    let is_required = |value: &str| value.starts_with("require(");
    match parent.kind() {
        "export_statement" => Site::Module,
        "object" if is_listed(Some(parent)) => Site::Harmless,
        "pair" if is_listed(parent.parent()) => alias(field("key")),
        "variable_declarator" if field("name").is_some_and(|it| it.kind() == "object_pattern") => {
            Site::Harmless
        }
        "object_pattern" => alias(Some(expression)),
        "pair_pattern" if is_field(parent, "key", expression) => alias(field("value")),
        "pair_pattern" => Site::Harmless,
        "variable_declarator" if is_required(source.field(parent, "value")) => alias(field("name")),
        "assignment_expression" => {
            match field("left").map(|it| (source.code(it), source.field(it, "object"))) {
                Some(("module.exports", _)) => Site::Module,
                Some((_, "exports" | "module.exports"))
                    if field("right").is_some_and(|it| it.kind() == "identifier") =>
                {
                    alias(field("left").and_then(|it| it.child_by_field_name("property")))
                }
                _ => VALUE,
            }
        }
        _ => VALUE,
    }
}

/// Whether a member is either side of `this.f = this.f.bind(this)`.
fn is_bound_in_place(source: &Source, member: Node) -> bool {
    let assignment = around(member).take(3).find(|it| it.kind() == "assignment_expression");
    assignment.is_some_and(|it| {
        source.field(it, "right").strip_suffix(".bind(this)") == Some(source.field(it, "left"))
    })
}

/// The last name of what a call calls.
fn callee<'s>(source: &'s Source, call: Node) -> &'s str {
    let function = call.child_by_field_name("function");
    function.map_or("", |it| source.code(it.child_by_field_name("property").unwrap_or(it)))
}

fn call_site(source: &Source, name: Node, node: Node, receiver: Receiver) -> Site {
    match node.child_by_field_name("arguments") {
        Some(list) if list.kind() == "template_string" => VALUE,
        _ => call(source, name, node, receiver).map_or(Site::Unread, |it| Site::Call(it.into())),
    }
}

fn call(source: &Source, name: Node, node: Node, receiver: Receiver) -> Option<Call> {
    let Some(list) = node.child_by_field_name("arguments") else {
        return Some(Call::new(name, receiver, List::absent(node.end_byte()), Vec::new()));
    };
    let (list, items) = List::of(&children(list), &source.text)?;
    let argument = |item: Vec<Node>| {
        let is_spread = item[0].kind() == "spread_element";
        Argument::new(source, if is_spread { Form::Spread } else { Form::Positional }, item[0])
    };
    Some(Call::new(name, receiver, list, items.into_iter().map(argument).collect()))
}
