//! What a Rust file uses, in its code, its macros and the examples of its documentation.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use tree_sitter::Node;

use super::super::{SYNTAX, docs};
use super::{EXAMPLE, items};
use crate::relocate::file::{Context, File, Form, Met, Segment, Tie, When, paths_in, walk};
use crate::syntax::{parse, parts};

/// The attributes that name nothing in scope.
pub(crate) const INERT: &str = "allow cfg cold deny deprecated doc expect feature forbid ignore inline must_use path repr test warn";
/// The keys of attributes whose string is a path, as serde has them.
const PATH_KEYS: &str =
    "default deserialize_with from getter into serialize_with skip_serializing_if try_from with";

#[derive(Clone)]
struct Around {
    context: Context,
    /// Where the names here are seen, if this is a pattern.
    binds: Option<Range<usize>>,
    /// The type that `Self` stands for.
    own: Range<usize>,
}

pub(super) fn read(path: &Path, text: &Arc<str>, root: Node, deadline: Instant) -> File {
    let context = Context { when: When::Typing, ..Context::default() };
    let mut file = File::new(path, text, root);
    let start = Around { context, binds: None, own: 0..0 };
    walk(root, start.clone(), |met, around| visit(&mut file, root, met, around));
    items::frame(&mut file, root);

    let (code, blocks) = examples(root, text);
    let touched = file.touched.len();
    if let Some(tree) = (!blocks.is_empty()).then(|| parse(&SYNTAX, &code, deadline)).flatten() {
        walk(tree.root_node(), start, |met, mut around| {
            if met.parent.parent().is_none() {
                let block = blocks.iter().find(|it| it.contains(&met.node.start_byte()))?;
                (around.context.inner, around.context.block) =
                    (EXAMPLE.into(), Some(block.clone()));
            }
            visit(&mut file, tree.root_node(), met, around)
        });
    }
    file.touched.truncate(touched);
    file
}

/// A text with only the code of the examples, each byte in its old place, and where each example is.
fn examples(root: Node, text: &str) -> (String, Vec<Range<usize>>) {
    let (mut code, mut blocks) = (String::new(), Vec::new());
    for (at, _) in
        text.match_indices("```").chain(text.match_indices("~~~")).collect::<BTreeSet<_>>()
    {
        let comment = root.descendant_for_byte_range(at, at + 1).and_then(|it| it.parent());
        let Some(comment) = comment.filter(|_| at >= code.len()) else { continue };
        let lines = docs::lines(comment, text);
        for example in docs::examples(text, &lines).iter().filter(|it| it.is_rust && it.is_fenced) {
            let Some(start) = example.lines.first().map(|it| it.start) else { continue };
            for line in &example.lines {
                code.extend(std::iter::repeat_n(' ', line.start.saturating_sub(code.len())));
                code += &text[line.clone()];
            }
            blocks.push(start..code.len());
        }
        let end = lines.last().map_or(0, |it| it.end);
        code.extend(std::iter::repeat_n(' ', end.saturating_sub(code.len())));
    }
    (code, blocks)
}

fn visit(file: &mut File, root: Node, met: Met, mut around: Around) -> Option<Around> {
    let Met { node, parent, field } = met;
    enter(file, met, &mut around);
    let context = &around.context;
    if context.block.is_none()
        && (parent.kind() == "source_file"
            || parent.parent().is_some_and(|it| it.kind() == "mod_item"))
    {
        items::declare(file, root, node, context);
    }
    match node.kind() {
        "use_declaration" => items::import(file, node, context),
        "visibility_modifier"
        | "lifetime"
        | "label"
        | "extern_crate_declaration"
        | "token_tree_pattern" => {}
        "attribute" => {
            let name = node.named_child(0).map_or("", |it| file.of(it));
            return (!INERT.split(' ').any(|it| it == name)).then_some(around);
        }
        "token_tree" | "token_repetition" => {
            tokens(file, node, &around);
            return Some(around);
        }
        _ if matches!(parent.kind(), "token_tree" | "token_repetition") => {}
        "field_identifier" | "integer_literal"
            if parent.kind() != "field_declaration" && matches!(field, "field" | "name") =>
        {
            file.touch(node.start_byte(), &file.segment(node).name, context);
        }
        "base_field_initializer" => {
            let name = parent.parent().and_then(|it| it.child_by_field_name("name"));
            name.into_iter().for_each(|it| touch_all(file, &file.segment(it), &around));
            return Some(around);
        }
        "identifier" | "type_identifier" | "shorthand_field_identifier" => name(file, met, &around),
        "scoped_identifier" | "scoped_type_identifier" => {
            let (mut path, mut next) = (Vec::new(), Some(node));
            while let Some(part) = next.filter(|it| it.kind().starts_with("scoped_")) {
                path.extend(part.child_by_field_name("name").map(|it| file.segment(it)));
                next = part.child_by_field_name("path");
            }
            let first = next.filter(|it| it.named_child_count() == 0);
            path.iter().for_each(|it| file.touch(it.span.start, &it.name, context));
            if first.is_none() {
                return next.map(|_| around);
            }
            path.extend(first.map(|it| file.segment(it)));
            path.reverse();
            add(
                file,
                path,
                if parent.kind() == "attribute" { Form::Tokens } else { Form::Code },
                &around,
            );
        }
        _ => return Some(around),
    }
    None
}

/// What a node's place in its parent changes.
fn enter(file: &File, Met { node, parent, field }: Met, around: &mut Around) {
    let context = &mut around.context;
    let owner = |up: usize| {
        std::iter::successors(Some(parent), Node::parent).nth(up).map(|it| it.byte_range())
    };
    match (parent.kind(), field) {
        ("let_declaration", "pattern") => {
            around.binds = context.block.as_ref().map(|it| parent.end_byte()..it.end)
        }
        ("let_condition", "pattern") => {
            let mut above = std::iter::successors(Some(parent), Node::parent);
            let body = above.find_map(|it| {
                ["consequence", "body", "value"]
                    .into_iter()
                    .find_map(|name| it.child_by_field_name(name).filter(|_| it != parent))
            });
            around.binds = body.map(|it| parent.end_byte()..it.end_byte());
        }
        ("for_expression", "pattern") => {
            around.binds = parent.child_by_field_name("body").map(|it| it.byte_range())
        }
        ("parameter", "pattern") => around.binds = owner(2),
        ("closure_parameters", _) => around.binds = owner(1),
        ("match_arm", "pattern") => around.binds = owner(0),
        ("parameter", _) | ("match_pattern", "condition") => around.binds = None,
        ("mod_item", "body") if context.block.is_none() => {
            context.inner = format!(
                "{}/{}",
                context.inner,
                parent.child_by_field_name("name").map_or("", |it| file.of(it))
            )
            .into();
        }
        ("impl_item", "body") => {
            around.own = items::subject(parent).map_or(0..0, |it| it.byte_range())
        }
        ("function_item", "body") | ("const_item" | "static_item", "value") => {
            context.when = When::Call
        }
        _ => {}
    }
    if node.kind() == "block" {
        context.block = Some(node.byte_range());
    }
}

fn name(file: &mut File, Met { node, parent, field }: Met, around: &Around) {
    let (segment, context, kind) = (file.segment(node), &around.context, parent.kind());
    if matches!(kind, "shorthand_field_initializer" | "field_pattern") {
        file.touch(segment.span.start, &segment.name, context);
    }
    let is_parameter = matches!(
        (kind, field),
        ("type_parameter" | "const_parameter" | "optional_type_parameter", "name")
            | ("constrained_type_parameter", "left")
    );
    match (&around.binds, field) {
        _ if is_parameter => {
            let owner = std::iter::successors(Some(parent), Node::parent)
                .find(|it| it.kind() == "type_parameters");
            owner
                .and_then(|it| it.parent())
                .into_iter()
                .for_each(|it| file.add_local(node, it.byte_range()));
        }
        (_, "name") if kind.ends_with("_item") || kind == "macro_definition" => {
            let is_local = parent
                .parent()
                .is_some_and(|it| it.kind() == "block" || &*context.inner == EXAMPLE);
            context
                .block
                .iter()
                .filter(|_| is_local)
                .for_each(|it| file.add_local(node, it.clone()));
        }
        (_, "name") if !matches!(kind, "struct_expression" | "field_pattern") => {}
        (Some(span), _) if !segment.name.starts_with(char::is_uppercase) => {
            file.add_limited_local(node, span.clone(), None, false)
        }
        _ => add(
            file,
            vec![segment],
            if kind == "attribute" { Form::Tokens } else { Form::Code },
            around,
        ),
    }
}

fn add(file: &mut File, path: Vec<Segment>, form: Form, around: &Around) {
    let Some((first, last)) = path.first().zip(path.last()) else { return };
    let rest = &file.text[last.span.end..];
    let (is_macro, is_called) =
        (rest.starts_with('!') && !rest.starts_with("!="), rest.starts_with('('));
    // A struct that is made or taken apart by position shows all of its fields.
    if last.name.starts_with(char::is_uppercase)
        && (is_called || file.text[..first.span.start].ends_with('('))
    {
        touch_all(file, last, around);
    }
    if is_macro && matches!(&*last.name, "write" | "writeln") {
        file.touch(last.span.start, "write_fmt", &around.context);
    }
    if is_macro
        && matches!(
            &*last.name,
            "include" | "include_str" | "include_bytes" | "file" | "module_path"
        )
    {
        file.ties
            .push(Tie { span: last.span.clone(), is_to_folder: last.name.starts_with("include") });
    }
    let is_keyword =
        path.len() == 1 && matches!(&*first.name, "self" | "super" | "crate" | "$crate");
    if !is_keyword && first.name != "Self" {
        file.add_use(path, form, &around.context);
        file.uses.last_mut().into_iter().for_each(|it| it.is_macro = is_macro);
    }
}

fn touch_all(file: &mut File, name: &Segment, around: &Around) {
    let own = if name.name == "Self" { &file.text[around.own.clone()] } else { &name.name };
    file.touch(name.span.start, &format!("{own}.*"), &around.context);
}

/// The paths among a macro's tokens, and the names in its strings.
fn tokens(file: &mut File, tree: Node, around: &Around) {
    let (text, mut paths) = (file.text.clone(), Vec::<Vec<Segment>>::new());
    for token in parts(tree) {
        let (before, segment) = (text[..token.start_byte()].trim_end(), file.segment(token));
        let is_member = before.ends_with('.') && !before.ends_with("..");
        match token.kind() {
            "identifier" | "integer_literal" | "float_literal" if is_member => {
                file.touch(token.start_byte(), &segment.name, &around.context)
            }
            "identifier" | "self" | "super" | "crate" | "metavariable"
                if !before.ends_with('\'') =>
            {
                let is_joined = |it: &&mut Vec<Segment>| {
                    it.last()
                        .is_some_and(|last| text[last.span.end..token.start_byte()].trim() == "::")
                };
                match paths.last_mut().filter(is_joined) {
                    Some(path) => path.push(segment),
                    None if before.ends_with("::") => {
                        file.touch(token.start_byte(), &segment.name, &around.context)
                    }
                    None => paths.push(vec![segment]),
                }
            }
            "string_literal" => {
                let key = before.strip_suffix('=').and_then(|it| {
                    crate::word::words(&it[it.floor_char_boundary(it.len().saturating_sub(32))..])
                        .last()
                });
                let is_path = key.is_some_and(|key| PATH_KEYS.split(' ').any(|it| it == key));
                let is_captured = |it: &Segment| {
                    (text[..it.span.start].ends_with('{')
                        && text[it.span.end..].starts_with(['}', ':']))
                        || text[it.span.end..].starts_with("$}")
                };
                let mut found = paths_in(&text, token.byte_range(), &["::"]);
                // A width is written as `{:NAME$}`.
                for it in found.iter_mut().flatten().filter(|it| it.name.ends_with('$')) {
                    it.name.pop();
                    it.span.end -= 1;
                }
                let found = found.into_iter();
                found
                    .filter(|it| is_path || is_captured(&it[0]))
                    .for_each(|it| add(file, it, Form::Tokens, around));
            }
            _ => {}
        }
    }
    for path in paths {
        let rest = text[path[path.len() - 1].span.end..].trim_start();
        path.iter().for_each(|it| file.touch(it.span.start, &it.name, &around.context));
        let is_key = (rest.starts_with(':') && !rest.starts_with("::"))
            || (rest.starts_with("= ") && path.len() == 1);
        if !is_key && (!path[0].name.starts_with('$') || path[0].name == "$crate") {
            add(file, path, Form::Tokens, around);
        }
    }
}
