//! What a Rust file declares and imports.

use std::ops::Range;

use tree_sitter::Node;

use crate::relocate::file::{
    Context, File, Import, Item, Kind, Member, Reach, Takes, Visibility, When,
};
use crate::relocate::text::{blanks_before, line_end};
use crate::syntax::parts;

/// The attributes before a node, the first one first.
fn attributes(node: Node) -> Vec<Node> {
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling)
        .filter(|it| !it.is_extra());
    let mut all = Vec::from_iter(before.take_while(|it| it.kind() == "attribute_item"));
    all.reverse();
    all
}

/// With `modifier`, or else for code that starts at `start`.
fn visibility(file: &File, modifier: Option<Node>, start: usize) -> Visibility {
    let Some(modifier) = modifier.filter(|it| it.kind() == "visibility_modifier") else {
        return Visibility { reach: Reach::Module, span: start..start };
    };
    let reach = match file.of(modifier) {
        "pub" => Reach::All,
        "pub(super)" => Reach::Parent,
        "pub(self)" => Reach::Module,
        _ => Reach::Package,
    };
    Visibility {
        reach,
        span: modifier.start_byte()
            ..file.text.len() - file.text[modifier.end_byte()..].trim_start().len(),
    }
}

fn own_visibility(file: &File, node: Node) -> Visibility {
    visibility(file, node.named_child(0), node.start_byte())
}

/// The name of the type that an `impl` is for.
pub(super) fn subject(block: Node) -> Option<Node> {
    let inner = std::iter::successors(block.child_by_field_name("type"), |it| {
        it.child_by_field_name("type")
    });
    inner.last().filter(|it| it.kind() == "type_identifier")
}

/// Notes a node that stands directly in a module, if it is an item.
pub(super) fn declare(file: &mut File, root: Node, node: Node, context: &Context) {
    let kind = match node.kind() {
        "function_item" | "struct_item" | "enum_item" | "union_item" | "type_item"
        | "const_item" | "static_item" => Kind::Value,
        "trait_item" => Kind::Trait,
        "mod_item" => Kind::Module,
        "macro_definition" => Kind::Macro,
        "impl_item" => Kind::Companion,
        "macro_invocation" | "expression_statement" | "foreign_mod_item" => {
            return hidden(file, node, context);
        }
        _ => return,
    };
    let (span, has_own_lines) = crate::syntax::bounds::statement(root, node, &file.text);
    let name =
        if kind == Kind::Companion { subject(node) } else { node.child_by_field_name("name") };
    let conditions =
        attributes(node).into_iter().map(|it| file.of(it)).filter(|it| it.starts_with("#[cfg("));
    let mut item = Item {
        name: name.map_or("", |it| file.of(it)).to_owned(),
        spelled: name
            .filter(|_| kind != Kind::Companion)
            .map(|it| it.start_byte())
            .into_iter()
            .collect(),
        span,
        inner: context.inner.to_string(),
        kind,
        visibility: own_visibility(file, node),
        guard: conditions.map(|it| format!("{it}\n")).collect(),
        ..Item::default()
    };
    item.fixed = match kind {
        Kind::Module => Some("it is a module, whose file `rename_file` moves"),
        Kind::Macro => Some("a macro is seen only by the code that follows it"),
        _ if item.name == "main" => Some("the language calls it where it is"),
        _ => (!has_own_lines).then_some("it shares a line with other code"),
    };
    let is_open = matches!(node.kind(), "enum_item" | "trait_item")
        || node.child_by_field_name("trait").is_some();
    let body = node
        .child_by_field_name("body")
        .filter(|it| kind != Kind::Module && it.kind().ends_with("_list"));
    let (all, mut modifier) = (format!("{}.*", item.name), None);
    for part in
        body.map(parts).unwrap_or_default().into_iter().filter(|it| it.kind() != "attribute_item")
    {
        let (names, seen) = match part.child_by_field_name("name") {
            _ if part.kind() == "visibility_modifier" => {
                modifier = Some(part);
                continue;
            }
            _ if body.is_some_and(|it| it.kind() == "ordered_field_declaration_list") => (
                vec![item.members.len().to_string(), all.clone()],
                visibility(file, modifier.take(), part.start_byte()),
            ),
            Some(name) if part.kind() == "field_declaration" => {
                (vec![file.of(name).to_owned(), all.clone()], own_visibility(file, part))
            }
            Some(name) => (vec![file.of(name).to_owned()], own_visibility(file, part)),
            None => continue,
        };
        item.members.push(Member {
            names,
            span: part.byte_range(),
            visibility: if is_open { Visibility::default() } else { seen },
        });
    }
    file.items.push(item);
}

/// What is declared among a macro's tokens, as by `thread_local!`, or in an `extern` block.
fn hidden(file: &mut File, node: Node, context: &Context) {
    let (text, mut earlier) = (file.text.clone(), Vec::<(usize, &str)>::new());
    let mut depth = 0;
    let mut last = node.start_byte();
    for (at, word) in crate::word::placed_words(&text[node.byte_range()])
        .map(|(at, it)| (node.start_byte() + at, it))
    {
        depth += text[last..at].matches('{').count() as isize
            - text[last..at].matches('}').count() as isize;
        last = at;
        let is_keyword = |word: &str| {
            ["static", "ref", "mut", "const", "struct", "enum", "fn", "type", "trait"]
                .contains(&word)
        };
        let keyword = earlier.iter().rev().take_while(|it| is_keyword(it.1)).last().map(|it| it.0);
        let start = keyword.filter(|&start| {
            let before = text[crate::relocate::text::line_start(&text, start)..start].trim();
            depth <= 1
                && !is_keyword(word)
                && (before.is_empty() || before.contains("pub") || before.ends_with(['{', '(']))
        });
        if let Some(start) = start {
            let is_public =
                text[crate::relocate::text::line_start(&text, start)..start].contains("pub");
            let visibility = Visibility {
                reach: if is_public { Reach::All } else { Reach::Module },
                span: start..start,
            };
            let (name, inner, fixed) = (
                word.to_owned(),
                context.inner.to_string(),
                Some("a macro or an `extern` block declares it"),
            );
            file.items.push(Item {
                name,
                inner,
                fixed,
                visibility,
                span: start..line_end(&text, at),
                ..Item::default()
            });
        }
        earlier.push((at, word));
    }
}

/// Notes where a file's imports and declarations can go.
pub(super) fn frame(file: &mut File, root: Node) {
    let top = Vec::from_iter(root.named_children(&mut root.walk()));
    let is_head = |it: &&Node| {
        it.kind() == "inner_attribute_item"
            || ["//!", "/*!"].iter().any(|mark| file.of(**it).starts_with(mark))
    };
    let own = top.iter().rfind(is_head).map_or(0, |it| line_end(&file.text, it.end_byte() - 1));
    let first = top
        .iter()
        .find(|it| it.start_byte() >= own && !it.is_extra() && it.kind() != "attribute_item");
    let first = first.map_or(file.text.len(), |it| {
        crate::syntax::bounds::statement(root, *it, &file.text).0.start
    });
    let modules = file.items.iter().take_while(|it| is_outlined(file, it)).last();
    file.head =
        own.max(blanks_before(&file.text, first).start).max(modules.map_or(0, |it| it.span.end));
    let tests = file
        .items
        .iter()
        .rev()
        .filter(|it| it.inner.is_empty())
        .take_while(|it| it.kind == Kind::Module && it.guard.contains("test"));
    file.foot = tests.last().map_or(file.foot, |it| it.span.start).max(file.head);
}

/// Whether an item is a `mod a;`.
pub(super) fn is_outlined(file: &File, item: &Item) -> bool {
    let name = item.spelled.first().filter(|_| item.kind == Kind::Module);
    name.is_some_and(|at| file.text[at + item.name.len()..].trim_start().starts_with(';'))
}

pub(super) fn import(file: &mut File, node: Node, context: &Context) {
    let above = attributes(node);
    let statement = above.first().unwrap_or(&node).start_byte()..node.end_byte();
    let visibility = own_visibility(file, node);
    let common = Import {
        offers: visibility.reach > Reach::Module,
        visibility,
        when: When::Load,
        inner: context.inner.to_string(),
        scope: context.block.clone(),
        statement: statement.clone(),
        form: above.iter().map(|it| format!("{}\n", file.of(*it))).collect(),
        ..Import::default()
    };
    let segments = |node: Option<Node>| {
        Vec::from_iter(crate::word::words(node.map_or("", |it| file.of(it))).map(str::to_owned))
    };
    // Each entry with the path before it, what is around it, and its list.
    type Waiting<'t> = (Node<'t>, Vec<String>, Vec<Range<usize>>, Option<Range<usize>>);
    let mut waiting: Vec<Waiting> = Vec::from_iter(
        node.child_by_field_name("argument").map(|it| (it, Vec::new(), vec![statement], None)),
    );
    let mut imports = Vec::new();
    while let Some((entry, mut path, mut spans, brackets)) = waiting.pop() {
        spans.insert(0, entry.byte_range());
        let outer = path.len();
        let list = if entry.kind() == "use_list" {
            Some(entry)
        } else {
            entry.child_by_field_name("list")
        };
        if let Some(list) = list {
            path.extend(segments(entry.child_by_field_name("path")));
            waiting.extend(
                parts(list)
                    .into_iter()
                    .rev()
                    .map(|it| (it, path.clone(), spans.clone(), Some(list.byte_range()))),
            );
            continue;
        }
        let alias = entry.child_by_field_name("alias").map(|it| file.of(it));
        path.extend(segments(if alias.is_some() {
            entry.child_by_field_name("path")
        } else {
            Some(entry)
        }));
        let has_parent = path.len() > 1;
        path.pop_if(|it| has_parent && it == "self");
        let name = (entry.kind() != "use_wildcard").then(|| path.pop()).flatten();
        let local = match (alias, &name) {
            (Some("_"), Some(name)) => format!("{}{name}", super::UNNAMED),
            _ => alias.or(name.as_deref()).unwrap_or_default().to_owned(),
        };
        let is_listed = brackets.is_some() && path.len() == outer && outer > 0;
        let (source, takes) = (path.join("::"), name.map_or(Takes::All, Takes::Name));
        imports.push(Import { source, takes, local, spans, is_listed, brackets, ..common.clone() });
    }
    let path = node.child_by_field_name("argument").and_then(|it| it.child_by_field_name("path"));
    if let Some(path) = path.filter(|path| imports.iter().all(|it| it.source == file.of(*path))) {
        imports.iter_mut().for_each(|it| it.source_span = path.byte_range());
    }
    file.imports.extend(imports);
}
