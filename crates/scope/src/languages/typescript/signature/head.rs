//! The many ways to declare a function in TypeScript and JavaScript.

use tree_sitter::Node;

use crate::signature::{Head, Kind, List, Owner, Parameter, Source, around, children, is_field};
use crate::syntax::{all_of, parts};
use crate::word::is_among;

pub(super) const FUNCTION_VALUES: [&str; 3] =
    ["arrow_function", "function_expression", "generator_function"];
/// The declarations that have a name and parameters of their own.
pub(super) const FUNCTIONS: &str = "function_declaration generator_function_declaration function_signature \
    method_definition method_signature abstract_method_signature function_expression \
    generator_function";
const CLASSES: &str = "class_declaration abstract_class_declaration class";

/// The function that a name declares, or that is assigned to it there.
pub(super) fn declared(name: Node) -> Option<Node> {
    let member = name
        .parent()
        .filter(|it| is_field(*it, "property", name) && it.kind() == "member_expression");
    let (named, holder) = (member.unwrap_or(name), member.unwrap_or(name).parent()?);
    ["name", "key", "left"].iter().any(|it| is_field(holder, it, named)).then_some(())?;
    let field = |name| holder.child_by_field_name(name);
    let value = match holder.kind() {
        kind if is_among(FUNCTIONS, kind) => return Some(holder),
        "variable_declarator" | "public_field_definition" | "property_signature" | "pair" => {
            field("value").or_else(|| field("type")?.named_child(0))
        }
        "assignment_expression" => field("right"),
        _ => None,
    };
    let unwrapped = std::iter::successors(value, |it| {
        it.named_child(0).filter(|_| it.kind().starts_with("parenthesized"))
    });
    unwrapped
        .last()
        .filter(|it| FUNCTION_VALUES.contains(&it.kind()) || it.kind() == "function_type")
}

pub(super) fn name_of_class(class: Node) -> Option<Node> {
    let variable = class.parent().filter(|it| it.kind() == "variable_declarator");
    variable.unwrap_or(class).child_by_field_name("name")
}

pub(super) fn head(source: &Source, name: Node, function: Node) -> Option<Head> {
    let (list, items) = match function.child_by_field_name("parameter") {
        Some(only) => (List::bare(only.byte_range()), vec![vec![only]]),
        None => List::of(&children(function.child_by_field_name("parameters")?), &source.text)?,
    };
    let parameters =
        items.iter().enumerate().map(|(item, tokens)| parameter(source, item, tokens[0]));
    let mut parameters = parameters.collect::<Option<Vec<_>>>()?;
    let body = function.child_by_field_name("body");
    let is_value = FUNCTION_VALUES.contains(&function.kind()) || function.kind() == "function_type";
    let is_wrapper =
        |it: &Node| it.kind().starts_with("parenthesized") || it.kind() == "type_annotation";
    let declaration =
        if is_value { around(function).find(|it| !is_wrapper(it))? } else { function };
    let wrappers = "export_statement ambient_declaration lexical_declaration variable_declaration";
    let scope = around(declaration).find(|it| !is_among(wrappers, it.kind()))?;
    let assigned = declaration.child_by_field_name("left");
    let outer_name = ["name", "key"].iter().find_map(|it| declaration.child_by_field_name(it));
    let outer_name =
        outer_name.or(assigned.map(|it| it.child_by_field_name("property").unwrap_or(it)));
    let is_module = match assigned {
        Some(left) => source.code(left) == "module.exports",
        None => around(function).take(2).any(|it| {
            it.kind() == "export_statement" && children(it).iter().any(|it| it.kind() == "default")
        }),
    };
    let mut names = [function.child_by_field_name("name"), outer_name.filter(|_| !is_module)]
        .into_iter()
        .flatten();

    let tokens = children(declaration);
    let has = |kind| tokens.iter().any(|it| it.kind() == kind);
    let is_decorated = has("decorator")
        || declaration.prev_named_sibling().is_some_and(|it| it.kind() == "decorator");
    let is_constructor = source.code(name) == "constructor" && scope.kind() == "class_body";
    let class = scope.parent().filter(|_| is_constructor);
    let is_injected = class.is_some_and(|it| {
        [Some(it), it.parent()]
            .into_iter()
            .flatten()
            .any(|it| it.child_by_field_name("decorator").is_some())
    });
    let tie = match () {
        () if is_decorated || is_injected => {
            Some("a decorator may call it, or change what it takes")
        }
        () if has("get") || has("set") => Some("the language calls it"),
        () if is_value && body.is_some() && has("type_annotation") => {
            Some("its parameters are declared by its type too")
        }
        () if is_value && outer_name.is_none() && !is_module => Some("it is used as a value"),
        () => None,
    };
    let variables =
        ["identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"];
    let variables = Vec::from_iter(
        body.into_iter()
            .chain(function.child_by_field_name("return_type"))
            .flat_map(|it| all_of(it, &variables)),
    );
    let is_own = |it: Node| around(it).find(|it| is_among(FUNCTIONS, it.kind())) == Some(function);
    let reads_all = variables.iter().find(|it| source.code(**it) == "arguments" && is_own(**it));
    let has_receiver = parameters.first().is_some_and(|it| it.name == "this");
    Some(Head {
        name: name.byte_range(),
        other_name: names.find(|it| *it != name).map(|it| it.start_byte()),
        class: class.and_then(name_of_class).map(|it| it.start_byte()),
        is_member: matches!(
            scope.kind(),
            "class_body" | "interface_body" | "object_type" | "object"
        ) || assigned.is_some(),
        has_body: body.is_some(),
        is_module,
        is_nameless: is_module
            && assigned.is_some_and(|it| it.byte_range().contains(&name.start_byte())),
        list,
        receiver: has_receiver.then(|| parameters.remove(0)),
        parameters,
        reads_all: reads_all.map(Node::byte_range),
        variables: variables.iter().map(Node::byte_range).collect(),
        tie: tie.map(str::to_owned),
        scope: if is_value { function.id() } else { scope.id() + usize::from(has("static")) },
        owner: owner(source, scope),
        ..Head::default()
    })
}

fn parameter(source: &Source, item: usize, node: Node) -> Option<Parameter> {
    let pattern = node.child_by_field_name("pattern").unwrap_or(node);
    let (default, is_rest) = (node.child_by_field_name("value"), pattern.kind() == "rest_pattern");
    let is_modifier = |it: &Node| matches!(it.kind(), "accessibility_modifier" | "readonly");
    Some(Parameter {
        item,
        kind: if is_rest { Kind::Rest } else { Kind::Positional },
        name: source.code(pattern).trim_start_matches('.').to_owned(),
        binds: binds(source, pattern),
        text: source.code(node).to_owned(),
        typed: source.field(node, "type").trim_start_matches(':').trim().to_owned(),
        is_optional: default.is_some() || node.kind() == "optional_parameter",
        default: default.map(|it| source.code(it).to_owned()),
        is_constant: default.is_some_and(|it| source.is_constant(it)),
        is_member: children(node).iter().any(is_modifier),
    })
}

/// The variables that a pattern gives values to.
pub(super) fn binds(source: &Source, pattern: Node) -> Vec<String> {
    let (mut waiting, mut found) = (vec![pattern], Vec::new());
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                found.push(source.code(node).to_owned())
            }
            "pair_pattern" => waiting.extend(node.child_by_field_name("value")),
            "assignment_pattern" | "object_assignment_pattern" => {
                waiting.extend(node.child_by_field_name("left"))
            }
            "object_pattern" | "array_pattern" | "rest_pattern" => waiting.extend(parts(node)),
            _ => {}
        }
    }
    found
}

fn owner(source: &Source, body: Node) -> Option<Owner> {
    let node = if body.kind() == "object" { body } else { body.parent()? };
    let is_shape = matches!(node.kind(), "interface_declaration" | "type_alias_declaration");
    (is_shape || node == body || is_among(CLASSES, node.kind())).then_some(())?;
    let clauses = parts(node)
        .into_iter()
        .filter(|it| matches!(it.kind(), "class_heritage" | "extends_type_clause"));
    let bases = clauses.flat_map(|it| all_of(it, &["identifier", "type_identifier"]));
    let is_base = |it: &Node| around(*it).take(4).all(|it| it.kind() != "type_arguments");
    let required = parts(body)
        .into_iter()
        .filter(|it| !is_shape || children(*it).iter().all(|it| it.kind() != "?"));
    let members =
        required.filter_map(|it| it.child_by_field_name("name").or(it.child_by_field_name("key")));
    let members = members.filter(|it| source.code(*it) != "constructor");
    Some(Owner {
        name: source.field(node, "name").to_owned(),
        bases: bases.filter(is_base).map(|it| source.code(it).to_owned()).collect(),
        members: members.map(|it| source.code(it).to_owned()).collect(),
        is_shape,
    })
}
