//! Go's parameters and calls.

mod imports;

use std::ops::Range;

use tree_sitter::Node;

use super::Go;
use crate::signature::{
    Act, Argument, Call, Calls, Dialect, Form, Head, Kind, List, Owner, Parameter, Receiver, Site,
    Source, Stranded, around, children, is_field, is_in_template,
};
use crate::syntax::{all_of, parts};
use crate::word::{is_among, occurrences};

/// The conversions and the functions that change nothing.
const PURE_FUNCTIONS: &str = "len cap min max new make string bool byte rune int int8 int16 int32 \
    int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64 any fmt.Sprint fmt.Sprintf \
    fmt.Errorf errors.New context.Background context.TODO time.Duration filepath.Join path.Join \
    reflect.TypeOf reflect.ValueOf";

impl Calls for Go {
    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            sample: ["package p\nfunc f", " { g", " }\n"],
            has_keywords: false,
            absent: None,
            // The language leaves open whether a variable is read before or after a call beside it.
            shares_freely: false,
            fits_silently: true,
            complaints: &["not enough arguments in call", "too many arguments in call"],
        }
    }

    fn site(&self, source: &Source, token: Node, at: usize) -> Site {
        match token.kind() {
            "comment" => return Site::Harmless,
            kind if kind.contains("string") => {
                let name = source.text.get(at..).unwrap_or_default();
                if is_in_template(&source.text, at) && !self.templates(name).is_empty() {
                    return Site::Template;
                }
                let call = around(token).take(3).find(|it| it.kind() == "call_expression");
                let is_lookup =
                    call.is_some_and(|it| source.field(it, "function").ends_with("MethodByName"));
                return if is_lookup { Site::Lookup(None) } else { Site::Text };
            }
            _ => {}
        }
        let (mut expression, mut receiver) = (token, Receiver::Apart);
        for parent in around(token) {
            match parent.kind() {
                "function_declaration" | "method_declaration" | "method_elem"
                    if is_field(parent, "name", token) =>
                {
                    return head(source, parent).map_or(Site::Unread, |it| Site::Head(it.into()));
                }
                "selector_expression" if is_field(parent, "field", expression) => {
                    receiver = parent.child_by_field_name("operand").map_or(receiver, receiver_of);
                }
                "index_expression" if is_field(parent, "operand", expression) => {}
                "parenthesized_expression"
                | "generic_type"
                | "qualified_type"
                | "type_instantiation_expression" => {}
                // With type arguments and one argument, a call reads like a conversion.
                "call_expression" | "type_conversion_expression"
                    if !is_field(parent, "operand", expression) =>
                {
                    let call = call(source, token, parent, receiver);
                    return call.map_or(Site::Unread, |it| Site::Call(it.into()));
                }
                "ERROR" => break,
                _ => return Site::Value { gets_more: false },
            }
            expression = parent;
        }
        Site::Unread
    }

    fn is_type(&self, _: &Source, token: Node) -> bool {
        token.parent().is_some_and(|it| matches!(it.kind(), "type_spec" | "type_alias"))
    }

    fn embedders(&self, source: &Source, name: &str) -> Vec<Range<usize>> {
        let embeds = |field: &Node| {
            source.field(*field, "name").is_empty() && type_name(source, *field) == Some(name)
        };
        let fields = all_of(source.root(), &["field_declaration"]).into_iter().filter(embeds);
        let types = fields.filter_map(|it| around(it).nth(2)?.child_by_field_name("name"));
        types.map(|it| it.byte_range()).collect()
    }

    fn act<'t>(&self, source: &Source, node: Node<'t>) -> Act<'t> {
        match (node.kind(), source.field(node, "operator")) {
            ("identifier", _) => Act::Name,
            ("func_literal", _) => Act::Inert,
            ("unary_expression", "<-") => Act::Runs,
            ("selector_expression" | "index_expression" | "slice_expression", _)
            | ("unary_expression", "*") => Act::Reads(parts(node)),
            ("call_expression", _) => {
                let function = source.field(node, "function");
                let is_pure = is_among(PURE_FUNCTIONS, function)
                    || ["strings.", "strconv.", "math.", "[]"]
                        .iter()
                        .any(|it| function.starts_with(it));
                let arguments = node.child_by_field_name("arguments");
                if is_pure && !function.contains('(') {
                    Act::Reads(Vec::from_iter(arguments))
                } else {
                    Act::Runs
                }
            }
            _ => Act::Nothing,
        }
    }

    /// Either all the parameters of a list have names, or none has.
    fn spell(&self, _: &Source, head: &Head, parameter: &Parameter, all: &[&Parameter]) -> String {
        let is_unnamed = |it: &Parameter| it.text == it.typed;
        match (all.iter().any(|it| is_unnamed(it)), all.iter().all(|it| is_unnamed(it))) {
            (true, false) if !head.has_body => parameter.typed.clone(),
            (true, false) if is_unnamed(parameter) => format!("_ {}", parameter.typed),
            _ => parameter.text.clone(),
        }
    }

    /// A template reaches only the exported methods.
    fn templates(&self, name: &str) -> &'static [&'static str] {
        let all = &["tmpl", "tpl", "gotmpl", "gohtml", "gotxt", "template", "html", "htm", "txt"];
        if name.starts_with(char::is_uppercase) { all } else { &[] }
    }

    fn imports(&self, source: &Source, written: &str, origin: &Source) -> Vec<(usize, String)> {
        imports::lacking(source, written, origin)
    }

    fn stranded(&self, source: &Source, dropped: &[Range<usize>], written: &str) -> Vec<Stranded> {
        let is_dropped = |it: &Node| dropped.iter().any(|span| span.contains(&it.start_byte()));
        let all = if dropped.is_empty() {
            Vec::new()
        } else {
            all_of(source.root(), &["identifier", "package_identifier"])
        };
        let (gone, left): (Vec<_>, Vec<_>) = all.into_iter().partition(is_dropped);
        let imports = all_of(source.root(), &["import_spec"]);
        let mut stranded = Vec::new();
        for node in
            gone.into_iter().filter(|it| occurrences(written, source.code(*it)).next().is_none())
        {
            let name = source.code(node);
            let namesakes =
                Vec::from_iter(left.iter().copied().filter(|it| source.code(*it) == name));
            let declares = |it: &&Node| {
                let scope = declaration(**it).and_then(|it| {
                    around(it)
                        .find(|it| it.kind() != "var_declaration" && it.kind() != "var_spec_list")
                });
                let scope = scope.filter(|it| it.kind() != "source_file");
                it.end_byte() < node.start_byte()
                    && scope.is_some_and(|it| it.byte_range().contains(&node.start_byte()))
            };
            if let Some(declared) = namesakes.iter().rfind(declares) {
                let end = around(*declared)
                    .find(|it| it.byte_range().contains(&node.start_byte()))
                    .map_or(0, |it| it.end_byte());
                let is_read = |it: &Node| {
                    (declared.end_byte()..end).contains(&it.start_byte()) && !is_assigned(*it)
                };
                stranded.extend(
                    (!namesakes.iter().any(is_read)).then(|| Stranded::Variable(node.byte_range())),
                );
            } else if let Some(import) = imports.iter().find(|it| import_name(source, **it) == name)
            {
                let is_use = |it: &Node| {
                    it.parent().is_some_and(|it| {
                        matches!(it.kind(), "selector_expression" | "qualified_type")
                    })
                };
                stranded.extend(
                    (is_use(&node) && !namesakes.iter().any(is_use))
                        .then(|| Stranded::Import(lines_of(source, *import))),
                );
            }
        }
        stranded
    }
}

/// The statement in which a name declares a variable that has to be used.
fn declaration(name: Node) -> Option<Node> {
    let parent = name.parent()?;
    if parent.kind() == "var_spec" {
        return Some(parent);
    }
    let statement = parent.parent().filter(|it| is_field(*it, "left", parent))?;
    let clause = statement.parent().filter(|it| it.kind() == "for_clause");
    children(statement).iter().any(|it| it.kind() == ":=").then_some(clause.unwrap_or(statement))
}

fn is_assigned(name: Node) -> bool {
    let mut holders = around(name);
    let (Some(list), Some(statement)) = (holders.next(), holders.next()) else { return false };
    list.kind() == "var_spec"
        || (list.kind() == "expression_list" && is_field(statement, "left", list))
}

fn import_name<'s>(source: &'s Source, import: Node) -> &'s str {
    let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let mut path = source.field(import, "path").trim_matches('"').rsplit(['/', '.']);
    match source.field(import, "name") {
        "" => path.find(|it| !is_version(it)).unwrap_or_default(),
        name => name,
    }
}

/// An import, with the line end before it.
fn lines_of(source: &Source, import: Node) -> Range<usize> {
    let node = import.parent().filter(|it| it.kind() == "import_declaration").unwrap_or(import);
    let before = &source.text[..node.start_byte()];
    let mut kept = before.trim_end_matches([' ', '\t']);
    if node != import {
        kept = kept.trim_end();
    }
    let kept = kept.strip_suffix('\n').unwrap_or(kept);
    kept.strip_suffix('\r').unwrap_or(kept).len()..node.end_byte()
}

/// The first type that a node names, without its package.
fn type_name<'s>(source: &'s Source, node: Node) -> Option<&'s str> {
    all_of(node, &["type_identifier"]).first().map(|it| source.code(*it))
}

fn receiver_of(operand: Node) -> Receiver {
    let mut node = operand;
    loop {
        let inner = match node.kind() {
            "identifier" | "field_identifier" => return Receiver::IfType(node.start_byte()),
            "selector_expression" => node.child_by_field_name("field"),
            "unary_expression" | "index_expression" => node.child_by_field_name("operand"),
            "parenthesized_expression" => node.named_child(0),
            _ => None,
        };
        let Some(inner) = inner else { return Receiver::Apart };
        node = inner;
    }
}

fn call(source: &Source, name: Node, node: Node, receiver: Receiver) -> Option<Call> {
    let mut tokens = children(node.child_by_field_name("arguments").unwrap_or(node));
    tokens.drain(..tokens.iter().position(|it| it.kind() == "(")?);
    let (list, items) = List::of(&tokens, &source.text)?;
    let argument = |item: Vec<Node>| {
        let is_spread = item[0].kind() == "variadic_argument";
        let form = if is_spread { Form::Spread } else { Form::Positional };
        Argument {
            may_be_many: may_be_many(source, item[0]),
            ..Argument::new(source, form, item[0])
        }
    };
    Some(Call::new(name, receiver, list, items.into_iter().map(argument).collect()))
}

/// Whether a value is a call that is not seen to have just one result.
fn may_be_many(source: &Source, value: Node) -> bool {
    let function = source.field(value, "function");
    let has_one = |it: Node| {
        let result = it.child_by_field_name("result").filter(|it| it.kind() != "parameter_list");
        it.kind() == "function_declaration"
            && source.field(it, "name") == function
            && result.is_some()
    };
    value.kind() == "call_expression"
        && !is_among(PURE_FUNCTIONS, function)
        && !parts(source.root()).into_iter().any(has_one)
}

fn head(source: &Source, function: Node) -> Option<Head> {
    let (name, body) =
        (function.child_by_field_name("name")?, function.child_by_field_name("body"));
    // The names of a group are items like any other.
    let tokens = children(function.child_by_field_name("parameters")?).into_iter();
    let tokens = tokens.flat_map(|it| {
        if it.kind().ends_with("parameter_declaration") { children(it) } else { vec![it] }
    });
    let (list, items) = List::of(&Vec::from_iter(tokens), &source.text)?;
    let parameter = |(item, tokens): (usize, &Vec<Node>)| {
        let group = tokens[0].parent()?;
        let is_rest = group.kind() == "variadic_parameter_declaration";
        let typed = [if is_rest { "..." } else { "" }, source.field(group, "type")].concat();
        let name = Some(source.code(tokens[0])).filter(|_| tokens[0].kind() == "identifier");
        let binds = Vec::from_iter(name.filter(|it| *it != "_").map(str::to_owned));
        Some(Parameter {
            item,
            kind: if is_rest { Kind::Rest } else { Kind::Positional },
            name: binds.first().cloned().unwrap_or_else(|| format!("_ {typed}")),
            binds,
            text: name.map_or(typed.clone(), |name| format!("{name} {typed}")),
            typed,
            ..Parameter::default()
        })
    };
    let is_variable = |it: &Node| {
        let element = it.parent().filter(|it| it.kind() == "literal_element");
        let pair = element.and_then(|it| it.parent().filter(|pair| is_field(*pair, "key", it)));
        let literal = pair.and_then(|it| around(it).find(|it| it.kind() == "composite_literal"));
        // The key of a struct's literal is a field.
        literal.is_none_or(|it| source.field(it, "type").contains("map["))
    };
    let others =
        ["receiver", "result"].into_iter().filter_map(|it| function.child_by_field_name(it));
    let others = others.flat_map(|it| all_of(it, &["identifier"]));
    let variables = body
        .into_iter()
        .flat_map(|it| all_of(it, &["identifier", "type_identifier", "package_identifier"]));
    let receiver = function.child_by_field_name("receiver").and_then(|it| type_name(source, it));
    let is_member = function.kind() != "function_declaration";
    let comment = function.prev_named_sibling().map_or("", |it| source.code(it));
    let is_foreign = comment.starts_with("//export ")
        || comment.starts_with("//go:linkname")
        || (!is_member && body.is_none());
    Some(Head {
        name: name.byte_range(),
        is_member,
        has_body: body.is_some(),
        list,
        parameters: items.iter().enumerate().map(parameter).collect::<Option<_>>()?,
        takes_receiver: is_member,
        variables: variables.filter(is_variable).chain(others).map(|it| it.byte_range()).collect(),
        tie: is_foreign.then(|| "it is linked to code outside the language".to_owned()),
        scope: function.start_byte(),
        owner: receiver.map(|name| Owner { name: name.to_owned(), ..Owner::default() }),
        ..Head::default()
    })
}
