//! Rust's parameters and calls, also among a macro's tokens and in doctests.

mod drops;

use std::ops::Range;

use tree_sitter::Node;

use super::{Rust, docs};
use crate::Rules;
use crate::signature::{
    Act, Argument, Call, Calls, Dialect, Form, Head, List, Owner, Parameter, Receiver, Site,
    Source, around, children, is_field,
};
use crate::syntax::{all_of, parts};
use crate::word::{is_among, placed_words};

/// The methods that by custom change nothing.
const PURE_METHODS: &str = "len clone to_string to_owned to_vec to_path_buf into iter borrow \
    unwrap unwrap_or expect copied cloned min max abs display bytes chars trim join first last";
/// The types whose functions only make a value.
const PLAIN_TYPES: &str = "String Vec Box Rc Arc Path PathBuf Duration HashMap HashSet BTreeMap \
    BTreeSet Default Cow u8 u16 u32 u64 usize i32 i64 f64";
/// The macros that only make a value.
const PLAIN_MACROS: &str = "vec format concat stringify matches line file env cfg include_str";
/// How the keys end with which an attribute names a function in a string.
const PATH_KEYS: [&str; 4] = ["default", "with", "_if", "getter"];

impl Calls for Rust {
    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            sample: ["fn f", " { g", "; }"],
            has_keywords: false,
            absent: None,
            shares_freely: false,
            // No type is taken for another because of its members.
            fits_silently: true,
            complaints: &["E0061", "E0107"],
        }
    }

    fn site(&self, source: &Source, token: Node, at: usize) -> Site {
        let is_comment = |it: &Node| matches!(it.kind(), "line_comment" | "block_comment");
        if let Some(comment) = [token].into_iter().chain(token.parent()).find(is_comment) {
            let examples = docs::examples(&source.text, &docs::lines(comment, &source.text));
            let example = examples.into_iter().find(|it| it.is_rust && it.holds(at));
            return match example.and_then(|it| source.within(&it.lines, ";")).map(|it| it.site(at))
            {
                Some(Site::Call(call)) => Site::Call(Call { is_example: true, ..*call }.into()),
                Some(Site::Head(head)) => Site::Head(Head { is_example: true, ..*head }.into()),
                _ => Site::Harmless,
            };
        } else if token.kind().contains("string") {
            let key = source.text[..token.start_byte()].trim_end_matches(['"', '=', ' ']);
            let is_path = around(token).any(|it| it.kind() == "attribute")
                && PATH_KEYS.iter().any(|it| key.ends_with(it));
            return if is_path { Site::Lookup(None) } else { Site::Text };
        }
        let mut expression = token;
        for parent in around(token) {
            match parent.kind() {
                "function_item" | "function_signature_item" if is_field(parent, "name", token) => {
                    return head(source, parent).map_or(Site::Unread, |it| Site::Head(it.into()));
                }
                "token_tree" | "token_repetition" => return among_tokens(source, token),
                "scoped_identifier" if is_field(parent, "name", expression) => {}
                "field_expression" if is_field(parent, "field", expression) => {}
                "generic_function" | "parenthesized_expression" => {}
                "call_expression" => {
                    return call(source, token, parent)
                        .map_or(Site::Unread, |it| Site::Call(it.into()));
                }
                "use_as_clause" => {
                    let alias = parent.child_by_field_name("alias").filter(|it| *it != token);
                    return alias.map_or(Site::Harmless, |it| Site::Alias(it.start_byte()));
                }
                // The last two name a module or a field of that name.
                "use_declaration" | "use_list" | "scoped_identifier" | "field_expression" => {
                    return Site::Harmless;
                }
                "ERROR" => break,
                _ => return Site::Value { gets_more: false },
            }
            expression = parent;
        }
        Site::Unread
    }

    fn generated(&self, source: &Source, token: Node, name: &str) -> Vec<usize> {
        let definition = token.parent().filter(|it| it.kind() == "macro_definition");
        let names = definition.into_iter().flat_map(|it| all_of(it, &["identifier"]));
        let is_declared = |it: &Node| it.prev_sibling().is_some_and(|it| source.code(it) == "fn");
        names
            .filter(|it| source.code(*it) == name && is_declared(it))
            .map(|it| it.start_byte())
            .collect()
    }

    fn act<'t>(&self, source: &Source, node: Node<'t>) -> Act<'t> {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "identifier" | "self" => Act::Name,
            "scoped_identifier" => Act::Inert,
            "closure_expression" | "async_block" => {
                Act::Reads(all_of(node, &["identifier", "self"]))
            }
            "field_expression" | "index_expression" => Act::Reads(parts(node)),
            "call_expression" => {
                let Some(function) = field("function") else { return Act::Runs };
                let function = function.child_by_field_name("function").unwrap_or(function);
                let (method, path) = (source.field(function, "field"), source.code(function));
                if let Some(receiver) = function.child_by_field_name("value") {
                    let is_pure = is_among(PURE_METHODS, method)
                        || ["as_", "is_"].iter().any(|it| method.starts_with(it));
                    return if is_pure { Act::Reads(parts(node)) } else { Act::Changes(receiver) };
                }
                let mut names = path.rsplit("::");
                let is_variant = names.next().is_some_and(|it| it.starts_with(char::is_uppercase));
                let is_pure =
                    is_variant || names.next().is_some_and(|it| is_among(PLAIN_TYPES, it));
                let lent = field("arguments").filter(|it| source.code(*it).contains("&mut "));
                match lent {
                    _ if is_pure => Act::Reads(Vec::from_iter(field("arguments"))),
                    lent => lent.map_or(Act::Runs, Act::Changes),
                }
            }
            "macro_invocation" => {
                let is_called =
                    |it: &Node| it.next_sibling().is_some_and(|it| it.kind() == "token_tree");
                let is_plain = is_among(PLAIN_MACROS, source.field(node, "macro"));
                let names = parts(node)
                    .into_iter()
                    .skip(1)
                    .flat_map(|it| all_of(it, &["identifier", "self"]));
                let names = Vec::from_iter(names);
                if is_plain && !names.iter().any(is_called) { Act::Reads(names) } else { Act::Runs }
            }
            "assignment_expression" | "compound_assignment_expr" => {
                field("left").map_or(Act::Runs, Act::Changes)
            }
            "metavariable"
            | "try_expression"
            | "await_expression"
            | "return_expression"
            | "break_expression"
            | "continue_expression" => Act::Runs,
            _ => Act::Nothing,
        }
    }

    fn owned(&self, source: &Source, holder: Node) -> Vec<usize> {
        drops::owned(source, holder.child_by_field_name("type").unwrap_or(holder))
    }

    fn owned_by_type(&self, source: &Source, token: Node) -> Option<Vec<usize>> {
        drops::owned_by_type(source, token)
    }

    fn has_destructor(&self, source: &Source, name: &str) -> bool {
        drops::is_implemented(source, name)
    }

    /// Without a body, a parameter can have no pattern.
    fn spell(&self, _: &Source, head: &Head, parameter: &Parameter, _: &[&Parameter]) -> String {
        let is_plain =
            !parameter.text.starts_with(['(', '[', '&']) && !parameter.text.starts_with("mut ");
        match &parameter.binds[..] {
            _ if head.has_body || is_plain || parameter.name == "self" => parameter.text.clone(),
            [name] => format!("{name}: {}", parameter.typed),
            _ => format!("_: {}", parameter.typed),
        }
    }
}

/// The grammar leaves a macro's tokens unread, so those from a name on are read by themselves.
fn among_tokens(source: &Source, name: Node) -> Site {
    let before = name.prev_sibling().filter(|it| source.code(*it) == "fn");
    let rest = std::iter::successors(name.next_sibling(), Node::next_sibling);
    let mut rest = rest.filter(|it| !it.is_extra()).peekable();
    let opens = |it: &Node, sign| it.kind() == "token_tree" && source.code(*it).starts_with(sign);
    let last = match rest.peek().map_or("", |it| source.code(*it)) {
        _ if before.is_some() => rest.find(|it| opens(it, '{') || it.kind() == ";"),
        next if next.starts_with('(') => rest.next(),
        _ if source.text[name.end_byte()..].starts_with("::<") => rest.find(|it| opens(it, '(')),
        "::" | ":" | "!" => return Site::Harmless,
        _ if is_field_access(source, name) || is_in_use(source, name) => return Site::Harmless,
        _ => return Site::Value { gets_more: false },
    };
    let span = last.map(|last| before.unwrap_or(name).start_byte()..last.end_byte());
    let alone = span.and_then(|span| source.within(&[span], ";"));
    // Read alone, the name is among no tokens, unless the grammar has misread it.
    let alone = alone.filter(|it| !it.root().has_error());
    alone.map_or(Site::Unread, |it| it.site(name.start_byte()))
}

fn is_field_access(source: &Source, name: Node) -> bool {
    let before = source.text[..name.start_byte()].trim_end();
    before.ends_with('.') && !before.ends_with("..")
}

fn is_in_use(source: &Source, name: Node) -> bool {
    let statement = source.text[..name.start_byte()].rsplit(';').next().unwrap_or_default();
    let is_renamed = source.text[name.end_byte()..].starts_with(" as ");
    !is_renamed && placed_words(statement).any(|it| it.1 == "use") && !statement.contains('(')
}

fn call(source: &Source, name: Node, node: Node) -> Option<Call> {
    let (list, items) = List::of(&children(node.child_by_field_name("arguments")?), &source.text)?;
    let argument = |item: Vec<Node>| {
        let [value] = item[..] else { return None };
        let mut argument = Argument::new(source, Form::Positional, value);
        let place = source.code(value).trim_start_matches("&mut ");
        let is_place = place.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '.'));
        // What is not lent may be moved, also from within a larger expression.
        let moved = all_of(value, &["identifier"]).into_iter().find(|it| is_moved(source, *it));
        argument.effects.taken =
            is_place.then_some(place).or(moved.map(|it| source.code(it))).map(str::to_owned);
        Some(argument)
    };
    let receiver = if is_field_access(source, name) { Receiver::Apart } else { Receiver::ByType };
    Some(Call::new(name, receiver, list, items.into_iter().map(argument).collect::<Option<_>>()?))
}

fn is_moved(source: &Source, name: Node) -> bool {
    name.parent().is_some_and(|parent| match parent.kind() {
        "field_expression" => ["into", "unwrap", "expect"]
            .iter()
            .any(|it| source.field(parent, "field").starts_with(it)),
        kind => matches!(
            kind,
            "arguments"
                | "tuple_expression"
                | "array_expression"
                | "field_initializer"
                | "shorthand_field_initializer"
        ),
    })
}

fn head(source: &Source, function: Node) -> Option<Head> {
    let (name, body) =
        (function.child_by_field_name("name")?, function.child_by_field_name("body"));
    let (list, items) =
        List::of(&children(function.child_by_field_name("parameters")?), &source.text)?;
    let parameter = |(item, tokens): (usize, &Vec<Node>)| {
        let node =
            *tokens.last().filter(|it| matches!(it.kind(), "parameter" | "self_parameter"))?;
        let pattern = node.child_by_field_name("pattern").unwrap_or(node);
        let names = all_of(pattern, &["identifier", "shorthand_field_identifier", "self"]);
        let is_bound = |it: &&str| !it.starts_with(char::is_uppercase);
        let names =
            names.into_iter().filter(|it| it.parent().is_none_or(|it| it.kind() != "lifetime"));
        let binds =
            Vec::from_iter(names.map(|it| source.code(it)).filter(is_bound).map(str::to_owned));
        let typed = source.field(node, "type").to_owned();
        let name = match &binds[..] {
            [] => format!("_ {typed}"),
            [name] => name.clone(),
            _ => source.code(pattern).to_owned(),
        };
        let text = source.text.get(tokens[0].start_byte()..node.end_byte())?.to_owned();
        Some(Parameter { item, name, binds, text, typed, ..Parameter::default() })
    };
    let mut parameters = items.iter().enumerate().map(parameter).collect::<Option<Vec<_>>>()?;
    let takes_receiver = parameters.first().is_some_and(|it| it.name == "self");
    let block =
        function.parent().filter(|it| it.kind() == "declaration_list").and_then(|it| it.parent());
    let attributes = std::iter::successors(function.prev_sibling(), Node::prev_sibling);
    let attributes = attributes.take_while(|it| it.kind() == "attribute_item" || it.is_extra());
    let attributes =
        String::from_iter(attributes.filter(|it| !it.is_extra()).map(|it| source.code(it)));
    let is_trait = |it: &Node| it.kind() == "trait_item";
    let of_trait =
        block.and_then(|it| it.child_by_field_name(if is_trait(&it) { "name" } else { "trait" }));
    let owner = of_trait.map(|it| {
        let name = all_of(it, &["type_identifier"]).first().map_or("", |it| source.code(*it));
        Owner { name: name.to_owned(), ..Owner::default() }
    });
    let is_foreign = block.is_some_and(|it| it.kind() == "foreign_mod_item");
    Some(Head {
        name: name.byte_range(),
        is_member: owner.is_some(),
        owner,
        has_body: body.is_some(),
        list,
        receiver: takes_receiver.then(|| parameters.remove(0)),
        parameters,
        takes_receiver,
        variables: body.map(|it| variables(source, it)).unwrap_or_default(),
        tie: Rust
            .registration(&attributes)
            .or(is_foreign.then(|| "it is defined outside the language".to_owned())),
        scope: function.parent().map_or(0, |it| it.start_byte()),
        ..Head::default()
    })
}

/// The variables in a body, with those that its format strings name.
fn variables(source: &Source, body: Node) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for node in all_of(body, &["identifier", "shorthand_field_identifier", "string_content"]) {
        let (start, code) = (node.start_byte(), source.code(node));
        if node.kind() != "string_content" {
            let is_in_path = source.text[..start].ends_with("::")
                || source.text[node.end_byte()..].starts_with("::");
            found
                .extend((!is_in_path && !is_field_access(source, node)).then(|| node.byte_range()));
        } else if around(node).nth(1).is_some_and(|it| it.kind() == "token_tree") {
            let is_named =
                |(at, word): &(usize, &str)| code[..*at].ends_with('{') || word.ends_with('$');
            let words = placed_words(code).filter(is_named);
            found.extend(
                words.map(|(at, word)| start + at..start + at + word.trim_end_matches('$').len()),
            );
        }
    }
    found
}
