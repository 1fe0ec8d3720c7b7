//! A Python function's parameters, and the class around it.

use tree_sitter::Node;

use super::last_name;
use crate::signature::{Head, Kind, List, Owner, Parameter, Source, around, children, is_field};
use crate::syntax::{all_of, parts};
use crate::word::is_among;

/// The decorators that pass their callers' arguments on as they are.
const PLAIN_DECORATORS: &str = "staticmethod classmethod abstractmethod overload override final \
    cache lru_cache contextmanager asynccontextmanager deprecated no_type_check";

pub(super) fn head(source: &Source, function: Node) -> Option<Head> {
    let (name, body) =
        (function.child_by_field_name("name")?, function.child_by_field_name("body")?);
    let (list, items) =
        List::of(&children(function.child_by_field_name("parameters")?), &source.text)?;
    let mut parameters = parameters(source, &items)?;
    let scope = around(function)
        .find(|it| it.kind().ends_with("_definition") && it.kind() != "decorated_definition");
    let class = scope.filter(|it| it.kind() == "class_definition");
    let is_marked = |mark| decorators(source, function).any(|it| it == mark);
    let has_receiver = class.is_some() && !is_marked("staticmethod");
    let has_receiver = has_receiver && parameters.first().is_some_and(|it| it.kind < Kind::Rest);

    let word = source.code(name);
    let is_constructor = class.is_some() && word == "__init__";
    let is_new = |it: &Node| source.field(*it, "name") == "__new__";
    let tie = match decorators(source, function).find(|it| !is_among(PLAIN_DECORATORS, it)) {
        Some(decorator) => Some(format!("`@{decorator}` may call it, or change what it takes")),
        None if is_constructor => {
            let has_new = class.is_some_and(|it| methods(it).iter().any(is_new));
            let is_enum =
                |it: Node| ["Enum", "Flag"].iter().any(|end| source.code(it).ends_with(end));
            let is_enum = class.is_some_and(|it| bases(it).any(is_enum));
            let tie = has_new.then_some("`__new__` gets the same arguments");
            tie.or(is_enum.then_some("each member's value is its arguments")).map(str::to_owned)
        }
        None => (word.starts_with("__") && word.ends_with("__"))
            .then(|| "the language calls it".to_owned()),
    };
    let is_variable = |it: &Node| {
        let is_label =
            |parent: Node| parent.kind() == "keyword_argument" && is_field(parent, "name", *it);
        !it.parent().is_some_and(|parent| is_field(parent, "attribute", *it) || is_label(parent))
    };
    let variables = all_of(body, &["identifier"]).into_iter().filter(is_variable);
    let variables = Vec::from_iter(variables.map(|it| it.byte_range()));
    let reads_all = variables.iter().find(|it| source.text[it.start..].starts_with("locals()"));
    Some(Head {
        name: name.byte_range(),
        class: class
            .filter(|_| is_constructor)
            .and_then(|it| Some(it.child_by_field_name("name")?.start_byte())),
        is_member: class.is_some(),
        has_body: !is_marked("overload"),
        list,
        receiver: has_receiver.then(|| parameters.remove(0)),
        parameters,
        takes_receiver: has_receiver && !is_marked("classmethod"),
        reads_all: reads_all.cloned(),
        variables,
        tie,
        scope: scope.map_or(0, |it| it.start_byte() + 1),
        owner: class.map(|it| owner(source, it)),
        ..Head::default()
    })
}

fn parameters(source: &Source, items: &[Vec<Node>]) -> Option<Vec<Parameter>> {
    let (mut all, mut next) = (Vec::<Parameter>::new(), Kind::Either);
    for (item, node) in items.iter().map(|it| it[0]).enumerate() {
        let text = source.code(node);
        let kind = match text {
            "/" => {
                all.iter_mut().for_each(|it| it.kind = Kind::Positional);
                (next == Kind::Either && !all.is_empty()).then_some(())?;
                continue;
            }
            "*" => {
                (next == Kind::Either && item + 1 < items.len()).then_some(())?;
                next = Kind::Keyword;
                continue;
            }
            _ if text.starts_with("**") => Kind::KeywordRest,
            _ if text.starts_with('*') => {
                next = Kind::Keyword;
                Kind::Rest
            }
            _ => next,
        };
        (node.kind() != "tuple_pattern").then_some(())?;
        let name = source.code(*all_of(node, &["identifier"]).first()?).to_owned();
        let default = node.child_by_field_name("value");
        all.push(Parameter {
            item,
            kind,
            binds: vec![name.clone()],
            name,
            text: text.to_owned(),
            typed: source.field(node, "type").to_owned(),
            is_optional: default.is_some(),
            default: default.map(|it| source.code(it).to_owned()),
            is_constant: default.is_some_and(|it| source.is_constant(it)),
            is_member: false,
        });
    }
    Some(all)
}

/// The last name of each.
pub(super) fn decorators<'s>(
    source: &'s Source,
    definition: Node<'s>,
) -> impl Iterator<Item = &'s str> {
    let holder = definition.parent().filter(|it| it.kind() == "decorated_definition");
    let all = holder.into_iter().flat_map(parts).filter(|it| it.kind() == "decorator");
    all.filter_map(|it| it.named_child(0)).map(|it| {
        let function = it.child_by_field_name("function").unwrap_or(it);
        source.code(last_name(function).unwrap_or(function))
    })
}

pub(super) fn bases(class: Node) -> impl Iterator<Item = Node> {
    class.child_by_field_name("superclasses").into_iter().flat_map(parts).filter_map(last_name)
}

pub(super) fn methods(class: Node) -> Vec<Node> {
    let statements = class.child_by_field_name("body").into_iter().flat_map(parts);
    let definitions = statements.map(|it| it.child_by_field_name("definition").unwrap_or(it));
    definitions.filter(|it| it.kind() == "function_definition").collect()
}

fn owner(source: &Source, class: Node) -> Owner {
    let bases = Vec::from_iter(bases(class).map(|it| source.code(it).to_owned()));
    Owner {
        name: source.field(class, "name").to_owned(),
        is_shape: bases.iter().any(|it| it == "Protocol"),
        bases,
        members: methods(class).into_iter().map(|it| source.field(it, "name").to_owned()).collect(),
    }
}
