//! Angular's templates use their component's members, and set those of others, by name.
//!
//! A name that was never declared is left to `ngc`. Where only the spelling shows that a template
//! may mean a member, as behind a pipe or a `#ref`, a rename leaves the place, and it stops a
//! `delete`.

mod template;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tree_sitter::Node;
use warden_catalog::resolved;

use self::template::{Reading, attributes, expressions, in_class, readings};
use super::reading::TYPESCRIPT;
use crate::syntax::{all_of, parse, parts};
use crate::text::extension;
use crate::word::words;
use crate::{Bound, Named, Probe, Sources, Unbound};

/// A class with `@Component` or `@Directive`.
struct Component {
    name: String,
    span: Range<usize>,
    /// Whether it may have members that are not listed: from a base, or behind a syntax error.
    has_more: bool,
    selector: String,
    members: Vec<Range<usize>>,
    /// Its template, and the bindings of its `host`.
    views: Vec<View>,
}

struct View {
    path: PathBuf,
    text: Arc<str>,
    markup: Range<usize>,
    expressions: Vec<Range<usize>>,
}

impl View {
    fn of_template(path: &Path, text: Arc<str>, markup: Range<usize>) -> Self {
        Self {
            path: path.to_owned(),
            expressions: expressions(&text, markup.clone()),
            text,
            markup,
        }
    }

    fn readings(&self, name: &str) -> Vec<(usize, Reading)> {
        readings(&self.text, &self.markup, &self.expressions, name)
    }
}

fn components(sources: &Sources<'_>, path: &Path) -> Vec<Component> {
    let text = sources.text(path);
    let is_angular = extension(path) == "ts" && text.contains("@angular/");
    let tree = is_angular.then(|| parse(&TYPESCRIPT, &text, sources.deadline)).flatten();
    let decorators = tree.iter().flat_map(|it| all_of(it.root_node(), &["decorator"]));
    decorators.filter_map(|it| component(sources, path, it)).collect()
}

fn component(sources: &Sources<'_>, path: &Path, decorator: Node) -> Option<Component> {
    let text = sources.text(path);
    let written = |node: Node| &text[node.byte_range()];
    ["@Component(", "@Directive("].iter().find(|it| written(decorator).starts_with(**it))?;
    let owner = decorator.parent()?;
    let class = owner.child_by_field_name("declaration").unwrap_or(owner);
    let settings =
        all_of(decorator, &["object"]).into_iter().next().map(entries).unwrap_or_default();
    let setting = |name: &str| settings.iter().find(|it| written(it.0) == name).map(|it| it.1);
    let string = |name: &str| setting(name).and_then(inside_quotes);
    let mut views =
        Vec::from_iter(string("template").map(|it| View::of_template(path, text.clone(), it)));
    views.extend(string("templateUrl").map(|name| {
        let file = resolved(&path.with_file_name(&text[name]));
        let markup = sources.text(&file);
        View::of_template(&file, markup.clone(), 0..markup.len())
    }));
    let host = setting("host").map(entries).unwrap_or_default().into_iter();
    let bound =
        host.filter(|it| written(it.0).contains(['[', '('])).filter_map(|it| inside_quotes(it.1));
    views.push(View {
        path: path.to_owned(),
        text: text.clone(),
        markup: 0..0,
        expressions: bound.collect(),
    });
    let body = class.child_by_field_name("body")?;
    let declared = parts(body).into_iter().filter_map(|it| it.child_by_field_name("name"));
    let parameters = all_of(body, &["required_parameter", "optional_parameter"]).into_iter();
    let parameters =
        parameters.filter_map(|it| it.child_by_field_name("pattern")).filter(|it| is_member(*it));
    Some(Component {
        name: class.child_by_field_name("name").map(written).unwrap_or_default().to_owned(),
        span: class.byte_range(),
        has_more: class.has_error()
            || parts(class).into_iter().flat_map(parts).any(|it| it.kind() == "extends_clause"),
        selector: string("selector").map(|it| text[it].to_owned()).unwrap_or_default(),
        members: declared.chain(parameters).map(|it| it.byte_range()).collect(),
        views,
    })
}

fn entries(object: Node) -> Vec<(Node, Node)> {
    let all = parts(object).into_iter();
    all.filter_map(|it| it.child_by_field_name("key").zip(it.child_by_field_name("value")))
        .collect()
}

fn inside_quotes(node: Node) -> Option<Range<usize>> {
    let is_whole = node.kind().ends_with("string") && !node.has_error();
    is_whole.then(|| node.start_byte() + 1..node.end_byte() - 1)
}

/// Whether a name declares a member of a class, an interface or an enum.
fn is_member(name: Node) -> bool {
    name.parent().is_some_and(|parent| match parent.kind() {
        "required_parameter" | "optional_parameter" => parent
            .children(&mut parent.walk())
            .any(|it| matches!(it.kind(), "accessibility_modifier" | "readonly")),
        kind => name.kind() == "property_identifier" && kind != "member_expression",
    })
}

/// The attributes by which other templates set the member with this name, or listen to it. A
/// `model` has a second one for its changes. An alias stays when the member is renamed.
fn attributes_of(name: Node, text: &str) -> Vec<String> {
    let (Some(member), own) = (name.parent(), &text[name.byte_range()]) else { return Vec::new() };
    // A field's decorator is a part of it, and a setter's comes before it.
    let first = member.prev_named_sibling().filter(|it| it.kind() == "decorator").unwrap_or(member);
    let head = &text[first.start_byte()..name.start_byte()];
    let value = member.child_by_field_name("value").map_or("", |it| &text[it.byte_range()]);
    let options =
        ["@Input(", "@Output("].iter().find_map(|it| Some(head.split_once(it)?.1.trim_start()));
    match (options, words(value).next()) {
        _ if [head, value].iter().any(|it| it.contains("alias:")) => Vec::new(),
        (Some(options), _) if !options.starts_with(['"', '\'']) => vec![own.to_owned()],
        (None, Some("input" | "output")) => vec![own.to_owned()],
        (None, Some("model")) => vec![own.to_owned(), format!("{own}Change")],
        _ => Vec::new(),
    }
}

/// See [`Rules::bound_uses`](crate::Rules::bound_uses).
pub(super) fn uses(sources: &Sources<'_>, named: Named<'_>) -> Vec<Bound> {
    let Named { path, text, start, name } = named;
    let (mut files, mut found) = (sources.files_with("angular"), Vec::new());
    let tree = files.first().and_then(|_| parse(&TYPESCRIPT, text, sources.deadline));
    let node = tree
        .as_ref()
        .and_then(|it| it.root_node().descendant_for_byte_range(start, start + name.len()));
    let Some(node) = node.filter(|it| is_member(*it)) else { return found };
    let owner = components(sources, path).into_iter().find(|it| it.span.contains(&start));
    let (selector, names) =
        owner.map(|it| (it.selector, attributes_of(node, text))).unwrap_or_default();
    // Reading a template is far quicker than parsing its component.
    files.retain(|file| {
        let text = sources.text(file);
        let mut names =
            text.split("templateUrl").skip(1).filter_map(|it| it.split(['"', '\'', '`']).nth(1));
        text.contains(name)
            || names.any(|it| sources.text(&resolved(&file.with_file_name(it))).contains(name))
    });
    for (file, component) in files
        .iter()
        .flat_map(|file| components(sources, file).into_iter().map(move |it| (file, it)))
    {
        let is_owner = file == path && component.members.iter().any(|it| it.start == start);
        let text = sources.text(file);
        let may_inherit =
            component.has_more && component.members.iter().all(|it| text[it.clone()] != *name);
        for view in &component.views {
            let mut add = |at: usize, is_sure, probe| {
                let (path, span) = (view.path.clone(), at..at + name.len());
                found.push(Bound { path, span, is_sure, probe })
            };
            for (at, reading) in view.readings(name) {
                if is_owner && reading == Reading::Own {
                    add(at, true, None);
                } else if is_owner || may_inherit || reading == Reading::Member {
                    let code =
                        in_class(&view.text, &view.markup, &view.expressions, at + name.len(), 0);
                    let probe = code.filter(|_| reading != Reading::OwnOrLocal).map(|code| {
                        let code = format!("\n;probe_{at}() {{ {code} }}\n");
                        Probe { at: component.span.end - 1, asked: code.len() - 4, code }
                    });
                    add(at, false, probe.map(|it| (file.clone(), it)));
                }
            }
            for (at, element) in
                names.iter().flat_map(|it| attributes(&view.text, view.markup.clone(), it))
            {
                // A directive's selector is an attribute, which any element can have. A rename
                // replaces only whole words, which `nameChange` is not.
                if element == selector || selector.contains(['[', ',', '.']) {
                    add(
                        at,
                        element == selector && !view.text[at + name.len()..].starts_with("Change"),
                        None,
                    );
                }
            }
        }
    }
    found
}

/// See [`Rules::lost_bindings`](crate::Rules::lost_bindings). What a class may inherit is left to
/// the compiler.
pub(super) fn lost(before: &Sources<'_>, now: &Sources<'_>, changed: &[PathBuf]) -> Vec<Unbound> {
    let mut lost = Vec::new();
    for path in changed {
        let (old_text, new_text) = (before.text(path), now.text(path));
        let earlier = components(before, path);
        for new in components(now, path).iter().filter(|it| !it.has_more) {
            let old = earlier.iter().filter(|it| it.name == new.name).flat_map(|it| &it.members);
            let mut gone = Vec::from_iter(old.map(|it| &old_text[it.clone()]));
            gone.retain(|name| new.members.iter().all(|it| new_text[it.clone()] != **name));
            gone.dedup();
            for (name, view) in
                gone.iter().flat_map(|name| new.views.iter().map(move |it| (name, it)))
            {
                let own = view.readings(name).into_iter().filter(|it| it.1 == Reading::Own);
                lost.extend(own.map(|(start, _)| Unbound {
                    path: view.path.clone(),
                    start,
                    framework: "angular",
                    message: format!("Property '{name}' does not exist on type '{}'.", new.name),
                }));
            }
        }
    }
    lost
}
