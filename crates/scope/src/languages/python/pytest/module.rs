//! The fixtures that one module declares, and those that it asks for.

use std::ops::Range;
use std::path::Path;

use tree_sitter::Node;

use super::super::SYNTAX;
use crate::Sources;
use crate::syntax::{all_of, parse, parts};
use crate::word::placed_words;

type Span = Range<usize>;

pub(super) struct Fixture {
    /// The name by which it is asked for. That is its function's, unless its decorator gives another.
    pub name: Span,
    pub function: Span,
    /// The class that it is declared in.
    pub class: Option<Span>,
}

pub(super) struct Request {
    pub name: Span,
    /// For a parameter, its uses in the function.
    pub uses: Vec<Span>,
    pub class: Option<Span>,
    /// Whether that class has bases, which may bring fixtures.
    pub inherits: bool,
    /// Where the name of the fixture that asks for it starts, if it is one.
    pub asker: Option<usize>,
}

#[derive(Default)]
pub(super) struct Module {
    pub fixtures: Vec<Fixture>,
    pub requests: Vec<Request>,
    /// Its `from … import …` statements.
    pub imports: Vec<Span>,
    /// The names that a `parametrize` gives to tests which it does not decorate, and so to any.
    pub loosely_given: Vec<Span>,
    pub has_errors: bool,
}

impl Module {
    /// Empty where it cannot be parsed in time.
    pub(super) fn read(sources: &Sources<'_>, path: &Path) -> Self {
        let (text, mut module) = (sources.text(path), Self::default());
        let Some(tree) = parse(&SYNTAX, &text, sources.deadline) else { return module };
        let kinds = ["function_definition", "assignment", "call", "import_from_statement"];
        module.has_errors = tree.root_node().has_error();
        for node in all_of(tree.root_node(), &kinds) {
            match node.kind() {
                "function_definition" => _ = module.add_function(node, &text),
                "assignment" => _ = module.add_assignment(node, &text),
                "call" => _ = module.add_call(node, &text),
                _ => module.imports.push(node.byte_range()),
            }
        }
        module
    }

    fn add_function(&mut self, function: Node, text: &str) -> Option<()> {
        let own = function.child_by_field_name("name")?.byte_range();
        let (class, marks) = (class_around(function), decorators(function));
        let declaring = marks.iter().find(|it| declares_fixture(**it, text));
        let name = declaring.map(|it| given_name(*it, text).unwrap_or(own.clone()));
        let bases = class.and_then(|it| it.child_by_field_name("superclasses"));
        // pytest passes no fixture to a method of unittest's.
        let is_test = text[own.clone()].starts_with("test")
            && !bases.is_some_and(|it| text[it.byte_range()].contains("TestCase"));
        (is_test || name.is_some()).then_some(())?;
        let marks = marks.iter().copied().chain(class.into_iter().flat_map(decorators));
        // Without a replacement of its own, `mock.patch` passes its mock before any fixture.
        let passes_mock = |it: &Node| {
            let count = it.child_by_field_name("arguments").map_or(0, |it| {
                parts(it).iter().filter(|it| it.kind() != "keyword_argument").count()
            });
            matches!((callee(*it, text), count), ("patch", 1) | ("object", 2))
                && keyword(*it, "new", text).is_none()
        };
        let passed = marks.clone().filter(passes_mock).count();
        let passed = passed + usize::from(passed > 0 && class.is_some());
        let lists = marks.filter(|it| callee(*it, text) == "parametrize");
        let given = lists.filter(|it| keyword(*it, "indirect", text).is_none());
        let given =
            Vec::from_iter(given.filter_map(first_argument).flat_map(|it| names_in(it, text)));
        let body = all_of(function.child_by_field_name("body")?, &["identifier"]);
        for parameter in parts(function.child_by_field_name("parameters")?).into_iter().skip(passed)
        {
            let inner = parameter.named_child(0).filter(|_| parameter.kind() == "typed_parameter");
            let parameter = inner.unwrap_or(parameter);
            let word = &text[parameter.byte_range()];
            if parameter.kind() == "identifier" && given.iter().all(|it| text[it.clone()] != *word)
            {
                let uses =
                    body.iter().filter(|it| text[it.byte_range()] == *word && is_variable(**it));
                let (uses, asker) =
                    (uses.map(Node::byte_range).collect(), name.as_ref().map(|it| it.start));
                self.requests.push(Request {
                    uses,
                    asker,
                    ..Request::at(parameter.byte_range(), class)
                });
            }
        }
        let class = class.map(|it| it.byte_range());
        self.fixtures.extend(name.map(|name| Fixture { name, function: own, class }));
        Some(())
    }

    /// As in `cart = pytest.fixture(make_cart)`.
    fn add_assignment(&mut self, assignment: Node, text: &str) -> Option<()> {
        let own = assignment.child_by_field_name("left")?.byte_range();
        let calls = all_of(assignment.child_by_field_name("right")?, &["call"]);
        let declaring = calls.into_iter().find(|it| declares_fixture(*it, text))?;
        let (name, class) =
            (given_name(declaring, text), class_around(assignment).map(|it| it.byte_range()));
        self.fixtures.push(Fixture { name: name.unwrap_or(own.clone()), function: own, class });
        Some(())
    }

    fn add_call(&mut self, call: Node, text: &str) -> Option<()> {
        if callee(call, text) == "parametrize" && call.parent()?.kind() != "decorator" {
            self.loosely_given.extend(names_in(first_argument(call)?, text));
        }
        let arguments = || call.child_by_field_name("arguments");
        let lists = match callee(call, text) {
            "usefixtures" | "getfixturevalue" | "lazy_fixture" => vec![arguments()?],
            "parametrize" => vec![first_argument(call)?, keyword(call, "indirect", text)?],
            _ => return None,
        };
        let decorated = call.parent()?.parent().and_then(|it| it.child_by_field_name("definition"));
        let class = decorated.filter(|it| it.kind() == "class_definition").or(class_around(call));
        let names = lists.into_iter().flat_map(|it| names_in(it, text));
        self.requests.extend(names.map(|name| Request::at(name, class)));
        Some(())
    }
}

impl Request {
    fn at(name: Span, class: Option<Node>) -> Self {
        let inherits = class.is_some_and(|it| it.child_by_field_name("superclasses").is_some());
        Self {
            name,
            uses: Vec::new(),
            class: class.map(|it| it.byte_range()),
            inherits,
            asker: None,
        }
    }
}

fn given_name(declaring: Node, text: &str) -> Option<Span> {
    names_in(keyword(declaring, "name", text)?, text).into_iter().next()
}

fn class_around(node: Node) -> Option<Node> {
    std::iter::successors(node.parent(), Node::parent).find(|it| it.kind() == "class_definition")
}

/// The expressions of a definition's decorators.
fn decorators(definition: Node) -> Vec<Node> {
    let decorated = definition.parent().filter(|it| it.kind() == "decorated_definition");
    let all = decorated.into_iter().flat_map(parts).filter(|it| it.kind() == "decorator");
    all.filter_map(|it| it.named_child(0)).collect()
}

/// `c` of `a.b.c` and of `a.b.c(…)`.
fn callee<'t>(node: Node, text: &'t str) -> &'t str {
    let node = node.child_by_field_name("function").unwrap_or(node);
    &text[node.child_by_field_name("attribute").unwrap_or(node).byte_range()]
}

/// Whether it is a use of `fixture`, under that name or one that an import gives it.
fn declares_fixture(node: Node, text: &str) -> bool {
    let name = callee(node, text);
    let mut aliases = text.split("fixture as ").skip(1).map(|it| crate::word::words(it).next());
    name == "fixture" || aliases.any(|it| it == Some(name))
}

fn first_argument(call: Node) -> Option<Node> {
    parts(call.child_by_field_name("arguments")?).into_iter().next()
}

fn keyword<'t>(call: Node<'t>, name: &str, text: &str) -> Option<Node<'t>> {
    let is_it =
        |it: &Node| it.child_by_field_name("name").is_some_and(|it| text[it.byte_range()] == *name);
    parts(call.child_by_field_name("arguments")?)
        .into_iter()
        .find(is_it)?
        .child_by_field_name("value")
}

/// The words in the strings of an expression, other than those that are put together as it runs.
fn names_in(node: Node, text: &str) -> Vec<Span> {
    let is_plain = |it: &Node| it.parent().is_some_and(|it| it.named_child_count() == 3);
    let strings = all_of(node, &["string_content"]).into_iter().filter(is_plain);
    let words = strings.flat_map(|it| {
        placed_words(&text[it.byte_range()]).map(move |(at, word)| (it.start_byte() + at, word))
    });
    words.map(|(at, word)| at..at + word.len()).collect()
}

/// Whether a name is neither an attribute nor an argument's keyword.
fn is_variable(name: Node) -> bool {
    name.parent().is_none_or(|parent| {
        let field = if parent.kind() == "keyword_argument" { "name" } else { "attribute" };
        parent.child_by_field_name(field) != Some(name)
    })
}
