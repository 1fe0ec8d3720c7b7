//! Where each declaration of a text begins and ends, with all that is attached to it.

mod head;
mod imports;

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use tree_sitter::Node;

pub use self::imports::imported_names;
use crate::Extent;
use crate::languages::home_of_text;
use crate::outline::{Binding, Kind, Name, Outline};
use crate::syntax::bounds;
use crate::word::is_word_character;

/// The declarations at the top level of a text and the members of its types, in order. `None` where
/// the file has no grammar, is over 1 MB, or the deadline passes.
pub fn extents(path: &Path, text: &str, deadline: Instant) -> Option<Vec<Extent>> {
    let (tree, outline) = home_of_text(path, text).tree(path, text, deadline)?;
    let is_written = |name: &&Name| name.is_declaration() && name.binding != Binding::Assigned;
    let mut names: Vec<_> = outline.names.iter().filter(is_written).collect();
    names.sort_by_key(|name| name.start);
    names.dedup_by_key(|name| name.start);
    let (mut all, mut awaits_overload) = (Vec::<Extent>::new(), false);
    let is_qualified =
        home_of_text(path, text).syntax(path, text).is_some_and(|it| it.qualifies_functions);
    for name in names {
        (Instant::now() < deadline).then_some(())?;
        let Some(node) = node_of(tree.root_node(), &outline, name) else { continue };
        let mut extent = extent(tree.root_node(), node, text, &outline, name);
        // C++ defines a member outside its class as `A::f`, and a constructor as `A::A`.
        let owner = outline.names_of(name.item).iter().find(|it| it.binding == Binding::Owner);
        extent
            .containers
            .extend(owner.filter(|_| is_qualified && !extent.member).map(|it| it.text.to_string()));
        let class =
            extent.containers.last().filter(|_| is_qualified && (extent.member || owner.is_some()));
        if class.is_some_and(|class| class == extent.name.trim_start_matches('~')) {
            extent.kind = Kind::Constructor.label(true);
        }
        let continues = |last: &&mut Extent| {
            let between = text.get(last.span.end..extent.span.start);
            (&last.name, &last.containers) == (&extent.name, &extent.containers)
                && between.is_some_and(|between| between.trim().is_empty())
        };
        match all.last_mut().filter(|_| awaits_overload).filter(continues) {
            Some(last) => {
                last.name_starts.extend(extent.name_starts);
                last.span.end = extent.span.end;
                last.has_own_lines &= extent.has_own_lines;
                last.misread |= extent.misread;
            }
            None => all.push(extent),
        }
        awaits_overload = head::is_overload(node, text);
    }
    Some(all)
}

/// The same for a declaration that only a language server knows, such as a local one or one in a
/// language without a grammar. `span` is the server's range, which may be just the name.
pub fn extent_around(
    path: &Path,
    text: &str,
    name: Range<usize>,
    span: Range<usize>,
    kind: &'static str,
    deadline: Instant,
) -> Extent {
    let tree = home_of_text(path, text).tree(path, text, deadline).map(|(tree, _)| tree);
    let root = tree.as_ref().map(|tree| tree.root_node());
    let is_bare = span == name;
    let covering = root.and_then(|root| root.descendant_for_byte_range(span.start, span.end));
    let node = match covering {
        Some(name) if is_bare => bounds::statement_of(name),
        other => other.filter(|node| node.end_byte() <= span.end + 1 && !node.has_error()),
    };
    let mut code = node.map_or(span, |node| bounds::code_of(node, text));
    // A server leaves out a macro that expands to nothing, and some leave out keywords.
    let before = text[..text.floor_char_boundary(code.start)]
        .trim_end_matches(|it| it == ' ' || is_word_character(it));
    if before.is_empty() || before.ends_with(['\n', '\t']) {
        code.start =
            code.start.min(text.len() - text[before.len()..].trim_start_matches(' ').len());
    }
    let (span, has_own_lines) = bounds::whole(root, text, code.clone());
    let misread = match node {
        // The statement around a bare name can be a whole loop.
        Some(node) => node.has_error() || (is_bare && node.child_by_field_name("body").is_some()),
        None => {
            is_bare
                || (covering.is_some_and(|it| it.has_error() || it.is_error())
                    && bounds::overruns(text, name.start, span.end))
        }
    };
    let misread = misread || home_of_text(path, text).doubts_extent(text, &span, name.start, kind);
    Extent {
        name: text.get(name.clone()).unwrap_or_default().to_owned(),
        name_starts: vec![name.start],
        kind,
        containers: Vec::new(),
        member: false,
        span,
        has_own_lines,
        signature: head::signature(text, head::of(node, text, code)),
        bases: Vec::new(),
        implements_trait: false,
        misread,
    }
}

/// For each line in `span`, whether it begins inside a string whose value its indentation is a part
/// of. It is empty where the text cannot be parsed.
pub fn lines_in_strings(
    path: &Path,
    text: &str,
    span: Range<usize>,
    deadline: Instant,
) -> Vec<bool> {
    let Some((tree, _)) = home_of_text(path, text).tree(path, text, deadline) else {
        return Vec::new();
    };
    let is_text =
        |node: &Node| ["string", "heredoc", "text_block"].iter().any(|it| node.kind().contains(it));
    let is_code = |node: &Node| matches!(node.kind(), "template_substitution" | "interpolation");
    // Python's tools take the indentation out of a docstring.
    let is_docstring =
        |string: Node| string.parent().is_some_and(|it| it.kind() == "expression_statement");
    let in_string = |line_end: usize| {
        let leaf = tree.root_node().descendant_for_byte_range(line_end, line_end + 1);
        let around =
            std::iter::successors(leaf, Node::parent).take(4).take_while(|it| !is_code(it));
        let string = around.filter(|it| is_text(it) && it.kind() != "concatenated_string").last();
        string.is_some_and(|string| !is_docstring(string))
    };
    let ends = text[span.clone()].match_indices('\n').map(|(at, _)| in_string(span.start + at));
    std::iter::once(false).chain(ends).collect()
}

/// The node that declares a name.
fn node_of<'t>(root: Node<'t>, outline: &Outline, name: &Name) -> Option<Node<'t>> {
    let (item, start) = (outline.item(name.item), name.start as usize);
    let word = root.descendant_for_byte_range(start, start + name.text.len())?;
    // C's enumerators are no items of their own.
    if name.kind == Kind::Variant && item.kind != Kind::Variant {
        return word.parent();
    }
    let is_inside = |node: &Node| {
        node.start_byte() >= item.span.start as usize && node.end_byte() <= item.span.end as usize
    };
    let around = std::iter::successors(Some(word), Node::parent).take_while(is_inside);
    // A body that holds nothing else has the same span.
    let is_declaration = |node: &Node| !bounds::holds_statements(*node);
    let outermost = around.filter(is_declaration).last();
    outermost.filter(|_| !matches!(item.kind, Kind::Group | Kind::Other))
}

fn extent(root: Node, node: Node, text: &str, outline: &Outline, name: &Name) -> Extent {
    let code = bounds::code_of(node, text);
    let (span, has_own_lines) = bounds::whole(Some(root), text, code.clone());
    let (head, start) = (head::of(Some(node), text, code), name.start as usize);
    let has_bases = matches!(name.kind, Kind::Class | Kind::Interface | Kind::Struct | Kind::Enum);
    let after_name = start + name.text.len()..head.end;
    let block = node.parent().and_then(|body| body.parent());
    Extent {
        name: name.text.to_string(),
        name_starts: vec![start],
        kind: name.kind.label(name.is_member()),
        containers: outline.containers(name).iter().map(|it| it.text.to_string()).collect(),
        member: name.is_member(),
        span,
        has_own_lines,
        signature: head::signature(text, head),
        bases: if has_bases { head::bases(text, outline, after_name) } else { Vec::new() },
        implements_trait: block.is_some_and(|it| it.child_by_field_name("trait").is_some()),
        misread: node.has_error() || node.parent().is_some_and(|parent| parent.is_error()),
    }
}
