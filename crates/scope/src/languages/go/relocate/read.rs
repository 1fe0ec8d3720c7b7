//! What a Go file declares, imports and uses.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tree_sitter::Node;

use crate::relocate::file::{
    Context, File, Form, Import, Item, Kind, Member, Met, Reach, Takes, Tie, Visibility, When, walk,
};
use crate::relocate::text::line_end;
use crate::syntax::{all_of, parts};
use crate::word::occurrences;

#[derive(Clone, Default)]
struct Around {
    context: Context,
    /// Where the names here are seen, if they are being declared. It is empty at the top level.
    binds: Option<Range<usize>>,
    /// The text of the type of the literal that is nearest.
    literal: Range<usize>,
}

pub(super) fn read(path: &Path, text: &Arc<str>, root: Node) -> File {
    let mut file = File::new(path, text, root);
    let types =
        parts(root).into_iter().filter(|it| it.kind() == "type_declaration").flat_map(parts);
    let keyed =
        types.filter(|it| it.child_by_field_name("type").is_some_and(|it| is_keyed(file.of(it))));
    let keyed = Vec::from_iter(
        keyed.filter_map(|it| text.get(it.child_by_field_name("name")?.byte_range())),
    );
    walk(root, Around::default(), |met, around| visit(&mut file, &keyed, met, around));
    for statement in parts(root) {
        declare(&mut file, root, statement);
    }
    let directives = ["//go:embed", "//go:linkname", "//export "]
        .into_iter()
        .flat_map(|it| text.match_indices(it));
    file.ties.extend(
        directives
            .map(|(at, it)| Tie { span: at..at + it.len(), is_to_folder: it == "//go:embed" }),
    );
    file
}

/// `keyed` has the names of the file's types that are maps, slices or arrays.
fn visit(
    file: &mut File,
    keyed: &[&str],
    Met { node, parent, field }: Met,
    mut around: Around,
) -> Option<Around> {
    let block = around.context.block.clone();
    let rest = |from: usize| Some(block.as_ref().map_or(0..0, |it| from..it.end));
    let declares = || parent.children(&mut parent.walk()).any(|it| it.kind() == ":=");
    around.binds = match (parent.kind(), field) {
        ("parameter_declaration" | "variadic_parameter_declaration", "name") => {
            let body = parent.parent().and_then(|it| it.parent()?.child_by_field_name("body"));
            Some(body.map_or(0..0, |it| it.byte_range()))
        }
        ("type_parameter_declaration", "name") => {
            parent.parent().and_then(|it| it.parent()).map(|it| it.byte_range())
        }
        ("var_spec" | "const_spec", "name") => rest(parent.end_byte()),
        ("type_spec" | "type_alias", "name") => rest(parent.start_byte()),
        ("function_declaration", "name") => Some(0..0),
        ("short_var_declaration" | "range_clause" | "receive_statement", "left") if declares() => {
            rest(parent.end_byte())
        }
        ("type_switch_statement", "alias") => {
            rest(parent.child_by_field_name("value").unwrap_or(node).end_byte())
        }
        ("method_declaration", "receiver") => {
            let arguments = all_of(node, &["type_arguments"])
                .into_iter()
                .flat_map(|it| all_of(it, &["type_identifier"]));
            arguments.for_each(|it| file.add_local(it, parent.byte_range()));
            None
        }
        ("expression_list", _) => around.binds,
        _ => None,
    };
    if field == "body" && parent.child_by_field_name("parameters").is_some() {
        around.context.when = When::Call;
    }
    match node.kind() {
        "package_clause" | "import_declaration" => return None,
        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "type_switch_statement"
        | "expression_case"
        | "type_case"
        | "default_case"
        | "communication_case" => around.context.block = Some(node.byte_range()),
        "literal_value" => {
            around.literal = element(
                file,
                parent.child_by_field_name("type").map(|it| it.byte_range()),
                around.literal,
            );
            if node.named_child(0).is_some_and(|it| it.kind() == "literal_element") {
                let name = format!("{}.*", &file.text[around.literal.clone()]);
                file.touch(node.start_byte(), &name, &around.context);
            }
        }
        "field_identifier" if matches!(parent.kind(), "method_declaration" | "method_elem") => {
            let mark = if parent.kind() == "method_elem" { "wanted" } else { "declared" };
            file.touch(node.start_byte(), &format!("{} {mark}", file.of(node)), &around.context);
        }
        "selector_expression" | "qualified_type" => {
            let (mut path, mut operand) = (Vec::new(), node);
            while let ("selector_expression" | "qualified_type", [inner, name]) =
                (operand.kind(), &parts(operand)[..])
            {
                path.insert(0, file.segment(*name));
                operand = *inner;
            }
            let is_named = matches!(operand.kind(), "identifier" | "package_identifier");
            let own = if is_named { &path[..] } else { &path[path.len().saturating_sub(1)..] };
            own.iter().for_each(|it| file.touch(it.span.start, &it.name, &around.context));
            if is_named {
                path.insert(0, file.segment(operand));
                file.add_use(path, Form::Code, &around.context);
                return None;
            }
        }
        "literal_element"
            if parent.kind() == "keyed_element" && parent.named_child(0) == Some(node) =>
        {
            let key = node.named_child(0).filter(|it| it.kind() == "identifier");
            let written = &file.text[around.literal.clone()];
            if let Some(key) = key.filter(|_| !is_keyed(written) && !keyed.contains(&written)) {
                file.touch(key.start_byte(), &file.segment(key).name, &around.context);
                return None;
            }
        }
        "identifier" | "type_identifier" => match around.binds.clone() {
            Some(span) => file.add_local(node, span),
            None => file.add_use(vec![file.segment(node)], Form::Code, &around.context),
        },
        _ => {}
    }
    Some(around)
}

/// The type of a literal: its own, or that of the elements of the one around it.
fn element(file: &File, own: Option<Range<usize>>, outer: Range<usize>) -> Range<usize> {
    own.unwrap_or_else(|| {
        let text = &file.text[outer.clone()];
        let inner = text.split_once(']').filter(|_| is_keyed(text));
        outer.end - inner.map_or(0, |it| it.1.trim_start_matches('*').len())..outer.end
    })
}

/// Whether the keys in a literal of a type are values, and not the names of fields.
fn is_keyed(written: &str) -> bool {
    written.starts_with('[') || written.starts_with("map[")
}

fn visibility(name: &str) -> Visibility {
    Visibility {
        reach: if name.starts_with(char::is_uppercase) { Reach::All } else { Reach::Module },
        span: 0..0,
    }
}

fn declare(file: &mut File, root: Node, statement: Node) {
    let text = file.text.clone();
    let item = |name: Node, whole: Node| {
        let ((span, has_own_lines), word) =
            (crate::syntax::bounds::statement(root, whole, &text), &text[name.byte_range()]);
        let in_comment = text[span.clone()]
            .trim_start()
            .strip_prefix("// ")
            .filter(|it| it.strip_prefix(word).is_some_and(|it| it.starts_with(' ')));
        let spelled = [name.start_byte()]
            .into_iter()
            .chain(in_comment.map(|it| span.end - it.len()))
            .collect();
        let fixed = (!has_own_lines).then_some("it shares a line with other code");
        Item {
            name: word.to_owned(),
            spelled,
            span,
            visibility: visibility(word),
            fixed,
            ..Item::default()
        }
    };
    let member = |names: Vec<String>, node: Node| Member {
        visibility: visibility(&names[0]),
        names,
        span: node.byte_range(),
    };
    match (statement.kind(), statement.child_by_field_name("name")) {
        ("package_clause", _) => {
            file.style = statement.named_child(0).map_or("", |it| file.of(it)).to_owned();
            file.head = line_end(&text, statement.end_byte());
        }
        ("import_declaration", _) => all_of(statement, &["import_spec"])
            .into_iter()
            .for_each(|it| import(file, statement, it)),
        ("function_declaration", Some(name)) => {
            let item = item(name, statement);
            file.effects.extend((item.name == "init").then_some(statement.start_byte()));
            let fixed = matches!(&*item.name, "init" | "main")
                .then_some("the language calls it where it is");
            file.items.push(Item { fixed: fixed.or(item.fixed), ..item });
        }
        ("method_declaration", Some(name)) => {
            let receiver = statement
                .child_by_field_name("receiver")
                .and_then(|it| all_of(it, &["type_identifier"]).first().copied());
            let members = vec![member(
                vec![file.of(name).to_owned(), format!("{} wanted", file.of(name))],
                statement,
            )];
            file.items.extend(receiver.map(|it| Item {
                kind: Kind::Companion,
                spelled: Vec::new(),
                members,
                ..item(it, statement)
            }));
        }
        _ => {
            let inner = parts(statement)
                .into_iter()
                .flat_map(|it| if it.kind() == "var_spec_list" { parts(it) } else { vec![it] });
            let specs = Vec::from_iter(inner);
            // The entries of such a group get their values from their places in it.
            let is_counted = statement.kind() == "const_declaration"
                && specs.iter().any(|it| {
                    it.child_by_field_name("value")
                        .is_none_or(|it| occurrences(file.of(it), "iota").next().is_some())
                });
            let keyword = ["const ", "var ", "type "]
                .into_iter()
                .find(|it| file.of(statement).starts_with(it.trim_end()));
            let is_whole = is_counted || specs.len() == 1;
            for spec in specs {
                for name in
                    spec.children_by_field_name("name", &mut spec.walk()).filter(|it| it.is_named())
                {
                    let mut new = item(name, if is_whole { statement } else { spec });
                    new.keyword = keyword.filter(|_| !is_whole).map(|it| (spec.start_byte(), it));
                    for part in all_of(spec, &["field_declaration", "method_elem"]) {
                        let own =
                            Vec::from_iter(part.children_by_field_name("name", &mut part.walk()));
                        let embedded = all_of(part, &["type_identifier"])
                            .into_iter()
                            .take(usize::from(own.is_empty()));
                        for name in own.into_iter().chain(embedded).map(|it| file.of(it)) {
                            let other = if part.kind() == "method_elem" {
                                format!("{name} declared")
                            } else {
                                format!("{}.*", new.name)
                            };
                            new.members.push(member(vec![name.to_owned(), other], part));
                        }
                    }
                    file.items.push(new);
                }
            }
        }
    }
}

fn import(file: &mut File, statement: Node, spec: Node) {
    let source = spec
        .child_by_field_name("path")
        .map_or("", |it| file.of(it))
        .trim_matches(['"', '`'])
        .to_owned();
    let (takes, local) = match spec.child_by_field_name("name").map(|it| file.of(it)) {
        Some("_") => (Takes::Nothing, ""),
        Some(".") => (Takes::All, ""),
        name => (Takes::Module, name.unwrap_or(super::usual_name(&source))),
    };
    let (local, spans) = (local.to_owned(), vec![spec.byte_range(), statement.byte_range()]);
    let is_listed = spec.parent() != Some(statement) && file.of(statement).contains('\n');
    file.imports.push(Import {
        source,
        takes,
        local,
        spans,
        is_listed,
        statement: statement.byte_range(),
        ..Import::default()
    });
}
