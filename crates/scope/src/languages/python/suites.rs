//! How Python's code comes to run, and what pytest and unittest take for tests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::Python;
use super::imports::{is_standard, module_of, relative_module};
use super::pytest::settings::{around, is_requested_by_plugin};
use super::relocate::read::{is_blind, is_docstring};
use crate::impact::language::{
    Declared, Dependency, Mark, Opening, Role, Source, Standing, Suites, field, function,
};
use crate::impact::layout::Layout;
use crate::links::join;
use crate::relocate::Modules;
use crate::relocate::file::{File, Met};
use crate::syntax::parts;
use crate::text::{extension, file_name, folder, read, stem};
use crate::word::is_among;

/// The modules that call no methods of what they get, but for [`PROTOCOLS`].
const KNOWN: &str = "__future__ base64 bisect collections contextlib copy dataclasses datetime decimal errno fractions \
    functools gettext hashlib heapq itertools json math mock operator os pathlib platform pytest random re stat \
    statistics string struct sys textwrap time types unicodedata unittest uuid warnings weakref";
const PROTOCOLS: &str = "aclose append as_integer_ratio close copy dst extend fileno flush fromutc get getrandbits \
    items keys pop random read readline send throw tzname update utcoffset values write";
/// What a runner calls on a class of tests, or on one that is mixed into it.
const OF_RUNNERS: [&str; 7] =
    ["test", "setUp", "tearDown", "setup", "teardown", "asyncSetUp", "asyncTearDown"];
/// The built-in names that heads and annotations are made of.
const GLOBALS: &str = "BaseException Exception NotImplemented bool bytearray bytes classmethod complex dict float \
    frozenset int list memoryview object property range set slice staticmethod str tuple type";
/// The functions that make a type, and run nothing that they get.
const OF_TYPES: &str = "NewType ParamSpec TypeVar TypeVarTuple";
/// The functions that load a module by a name or a path.
const LOADERS: &str = "__import__ discover entry_points import_module import_string importorskip iter_modules \
    load_entry_point resolve_name run_module run_path spec_from_file_location SourceFileLoader walk_packages";

/// What the settings above a folder say to pytest.
#[derive(Default)]
struct Settings {
    patterns: Vec<String>,
    /// Where tests are looked for, if not everywhere, and where they are not.
    folders: Vec<PathBuf>,
    ignored: Vec<PathBuf>,
    has_doctests: bool,
    /// Whether they request fixtures for every test.
    uses_fixtures: bool,
}

impl Suites for Python {
    fn mark<'t>(&self, met: Met<'_>, text: &'t str) -> Mark<'t> {
        let Met { node, parent, field: place } = met;
        let code = || &text[node.byte_range()];
        let whole =
            || if parent.kind() == "decorated_definition" { parent } else { node }.byte_range();
        match node.kind() {
            "comment" | "line_continuation" | "future_import_statement" => Mark::Remark,
            "expression_statement"
                if is_docstring(node) && !is_in_function(parent) && !text.contains("__doc__") =>
            {
                Mark::Remark
            }
            "function_definition" | "lambda" => function(met, field(node, "name", text), whole()),
            "class_definition" => Mark::Class {
                name: field(node, "name", text).unwrap_or_default(),
                span: whole(),
                body: node
                    .child_by_field_name("body")
                    .map_or(node.end_byte(), |it| it.start_byte()),
                bases: node.child_by_field_name("superclasses").map_or(0..0, |it| it.byte_range()),
            },
            "decorator" if is_blind(code()) || is_of_pytest(code()) => Mark::Blind,
            "decorator" => Mark::Decorator,
            "keyword_argument"
                if code().starts_with("metaclass") && !code().ends_with("ABCMeta") =>
            {
                Mark::Decorator
            }
            "call"
                if field(node, "function", text)
                    .is_some_and(|it| is_among(OF_TYPES, it.rsplit('.').next().unwrap_or(it))) =>
            {
                Mark::None
            }
            "call" => Mark::Call,
            "if_statement" if parent.kind() == "module" && code().starts_with("if __name__ ==") => {
                Mark::Main
            }
            "identifier" => name(met, code(), text),
            "string_content" if is_plugin(parent, text) => Mark::Module(code()),
            "string_content" => Mark::Text,
            _ if place == "attribute" => Mark::Member,
            _ => Mark::None,
        }
    }

    fn role(&self, Declared { name, head, is_member, .. }: Declared) -> Role {
        let fixture = head.split('@').skip(1).find(|it| {
            it.split(['(', '\n']).next().is_some_and(|it| it.trim_end().ends_with("fixture"))
        });
        if let Some(decorator) = fixture {
            let other = decorator.split_once("name=").and_then(|it| it.1.split(['"', '\'']).nth(1));
            return match decorator.contains("autouse") {
                true if is_member => Role::Implicit,
                true => Role::Loaded,
                false if is_requested_by_plugin(name) => Role::Loaded,
                false => Role::Requested(other.unwrap_or(name).to_owned()),
            };
        }
        match name {
            _ if !is_member && name.starts_with("pytest_") => Role::Loaded,
            _ if !is_member && name != "__getattr__" => Role::Plain,
            "__init_subclass__" => Role::Loaded,
            "__init__" | "__new__" | "__post_init__" => Role::Constructor,
            _ if name.starts_with('_') && name.ends_with('_') || is_among(PROTOCOLS, name) => {
                Role::Implicit
            }
            _ if OF_RUNNERS.iter().any(|it| name.starts_with(it)) => Role::Implicit,
            _ if name.starts_with('_') => Role::Private,
            _ => Role::Plain,
        }
    }

    fn standing(&self, file: &File) -> Standing {
        let (text, name) = (&file.text, stem(&file.path));
        let has_cases = text.contains("def test") && text.contains("TestCase)");
        let is_usual = matches!(name, "test" | "tests")
            && ["TestCase", "pytest", "assert ", "import *"].iter().any(|it| text.contains(it));
        let has_tests = has_cases || is_usual;
        let examples = text.contains(">>> ").then(|| {
            let lines = text.lines().filter_map(|it| it.trim_start().strip_prefix(">>> "));
            let sources =
                lines.filter_map(|it| it.strip_prefix("from ").or(it.strip_prefix("import ")));
            Vec::from_iter(sources.filter_map(|it| it.split([' ', ',']).next()).map(str::to_owned))
        });
        let has_hooks =
            text.contains("pytest") && (text.contains("fixture") || text.contains("def pytest_"));
        let is_of_django =
            text.contains("django") && (self.is_loaded_by_name(file) || name == "models");
        Standing {
            has_tests,
            examples,
            is_plugin: has_hooks && name != "conftest" && !text.contains("def test"),
            is_found_by_name: !matches!(name, "conftest" | "conf" | "noxfile") && is_of_django,
            config: None,
            lists_subclasses: text.contains(".__subclasses__("),
        }
    }

    fn is_global(&self, name: &str) -> bool {
        is_among(GLOBALS, name)
    }

    fn is_test_file(&self, layout: &Layout, path: &Path, standing: &Standing) -> bool {
        let (name, settings) = (file_name(path), settings(layout, path));
        let below = |it: &PathBuf| path.starts_with(it);
        let fits = |it: &String| fits(it, path);
        let is_named = name.starts_with("test_")
            || name.ends_with("_test.py")
            || settings.patterns.iter().any(fits);
        // unittest takes these too.
        let is_plain = name.starts_with("test") && standing.has_tests;
        extension(path) == "py"
            && (settings.folders.is_empty() || settings.folders.iter().any(below))
            && !settings.ignored.iter().any(below)
            && (is_named || is_plain || settings.has_doctests && standing.examples.is_some())
    }

    fn module_path(&self, path: &Path) -> PathBuf {
        module_of(path)
    }

    /// The search path is unknown, so any folder that is no package may be on it.
    fn source(&self, layout: &Layout, importer: &Path, source: &str) -> Source {
        if source.starts_with('.') {
            let module = relative_module(importer, source).and_then(|it| layout.module(&it));
            return module.map_or(Source::outside(Dependency::Unknown), |it| Source::own([it]));
        }
        let (tail, first) =
            (PathBuf::from_iter(source.split('.')), source.split('.').next().unwrap_or_default());
        let (mut near, mut far, mut odd) = (Vec::new(), Vec::new(), Vec::new());
        for (at, module) in layout.ending_in(&tail) {
            let Some(root) = module.path.ancestors().nth(tail.iter().count()) else { continue };
            let is_regular = layout.filled(&root.join(first)).is_some();
            let is_above =
                importer.starts_with(if root.ends_with("src") { folder(root) } else { root });
            match layout.filled(root) {
                _ if is_standard(source) && !(is_regular && is_above) => {}
                Some(_) => odd.extend((is_above && !is_standard(source)).then_some(at)),
                None if is_above && is_regular => near.push(at),
                None => far.push(at),
            }
        }
        let dependency = match first {
            "typing" | "typing_extensions" | "abc" => Dependency::Marker,
            "subprocess" | "pexpect" | "sh" => Dependency::Starter,
            _ if is_among(KNOWN, first) => Dependency::Known,
            _ => Dependency::Unknown,
        };
        match [near, far].into_iter().find(|it| !it.is_empty()) {
            Some(modules) => Source::own(modules),
            None => Source { modules: odd, ..Source::outside(dependency) },
        }
    }

    fn child(&self, layout: &Layout, module: &Path, name: &str) -> Vec<u32> {
        Vec::from_iter(layout.module(&module.join(name)))
    }

    fn loaded_with(&self, layout: &Layout, path: &Path) -> Vec<u32> {
        Vec::from_iter(layout.upward(folder(&module_of(path))).find_map(|it| layout.filled(it)))
    }

    fn set_up(&self, layout: &Layout, folder: &Path) -> [Vec<u32>; 2] {
        let found = Vec::from_iter(layout.filled(&folder.join("conftest")));
        if !found.is_empty() && settings(layout, &folder.join("_")).uses_fixtures {
            [Vec::new(), found]
        } else {
            [found, Vec::new()]
        }
    }
}

fn name<'t>(Met { node, parent, field }: Met, name: &'t str, text: &'t str) -> Mark<'t> {
    let callee = if field == "attribute" { parent } else { node };
    let argument = |at: usize| {
        let call =
            callee.parent().filter(|it| it.child_by_field_name("function") == Some(callee))?;
        let argument = parts(call.child_by_field_name("arguments")?).get(at).copied();
        Some(argument.and_then(|it| literal(it, text)))
    };
    match name {
        "getattr" | "getfixturevalue" | "methodcaller" | "attrgetter"
            if argument(usize::from(name == "getattr")) == Some(None) =>
        {
            Mark::Opens(Opening::Members)
        }
        "format" | "format_map"
            if field == "attribute"
                && !text[..node.start_byte()].ends_with("\".")
                && !text[..node.start_byte()].ends_with("'.") =>
        {
            Mark::Opens(Opening::Members)
        }
        "getmembers" | "vars" | "__dict__" => Mark::Opens(Opening::Members),
        "eval" | "exec" | "globals" if field == "function" => Mark::Opens(Opening::Module),
        "executable" if parent.parent().is_some_and(|it| it.kind() == "list") => {
            Mark::Opens(Opening::Project)
        }
        "modules" if text[node.end_byte()..].starts_with("[__name__]") => {
            Mark::Opens(Opening::Module)
        }
        "system" | "popen" if text[..node.start_byte()].ends_with("os.") => {
            Mark::Opens(Opening::Program)
        }
        "pytester" | "testdir" => Mark::Opens(Opening::Program),
        _ if name.len() > 7
            && is_among(LOADERS, name)
            && let Some(source) = argument(0) =>
        {
            match source {
                Some(source)
                    if !source.contains('/')
                        && !source.starts_with('.')
                        && name.contains("import") =>
                {
                    Mark::Module(source)
                }
                _ => Mark::Opens(Opening::Project),
            }
        }
        _ if field == "attribute" || parent.kind() == "keyword_pattern" => Mark::Member,
        // A parameter can be the request for a fixture.
        _ if matches!(parent.kind(), "parameters" | "typed_parameter") => Mark::Text,
        _ => Mark::None,
    }
}

/// A function's docstring is often a command's help.
fn is_in_function(block: Node) -> bool {
    block.parent().is_some_and(|it| it.kind() != "class_definition")
}

/// The content of a string that has no parts.
fn literal<'t>(node: Node, text: &'t str) -> Option<&'t str> {
    match parts(node)[..] {
        [_, content, _] if content.kind() == "string_content" => text.get(content.byte_range()),
        _ => None,
    }
}

fn is_plugin(string: Node, text: &str) -> bool {
    let before = &text
        [text.floor_char_boundary(string.start_byte().saturating_sub(2048))..string.start_byte()];
    before.ends_with([' ', '[', '(', '\t'])
        && before.rfind("pytest_plugins").is_some_and(|at| !before[at..].contains([']', ')']))
}

fn is_of_pytest(decorator: &str) -> bool {
    let name = decorator.split('(').next().unwrap_or_default();
    name.ends_with("fixture") || name.contains("mark.") || name.ends_with("hookimpl")
}

/// Whether a file fits a pattern in whose last name `*` is any text.
fn fits(pattern: &str, path: &Path) -> bool {
    let (above, pattern) = pattern.rsplit_once('/').unwrap_or(("", pattern));
    let (start, rest) = pattern.split_once('*').unwrap_or((pattern, ""));
    let above = above.rsplit('/').find(|it| !it.contains('*')).unwrap_or_default();
    (above.is_empty() || path.iter().any(|it| it == above))
        && file_name(path)
            .strip_prefix(start)
            .is_some_and(|it| rest.split('*').all(|part| it.contains(part)))
}

/// The words of a key's value in a text of TOML or INI, where that has a section for pytest.
fn values<'t>(text: &'t str, key: &str) -> Option<Vec<&'t str>> {
    let rest = text.split_once("pytest")?.1.split_once(&format!("\n{key}"))?.1;
    let is_list = rest.trim_start_matches([' ', '=']).starts_with('[');
    let mut ends = rest.match_indices('\n').map(|it| it.0);
    let end = if is_list {
        rest.find(']')
    } else {
        ends.find(|at| !rest[at + 1..].starts_with([' ', '\t']))
    };
    let words = rest[..end.unwrap_or(rest.len())]
        .split(|it: char| it.is_whitespace() || "=[,\"'".contains(it));
    Some(words.filter(|it| !it.is_empty()).collect())
}

fn settings(layout: &Layout, test: &Path) -> Arc<Settings> {
    type Known = FxHashMap<PathBuf, Arc<Settings>>;
    // Settings lie beside packages, and not in them.
    let top =
        layout.upward(folder(test)).find(|it| layout.filled(it).is_none()).unwrap_or(&layout.root);
    let find = || {
        let (mut settings, mut is_limited) = (Settings::default(), false);
        let files = around(&top.join("_"))
            .into_iter()
            .filter(|it| matches!(extension(it), "toml" | "ini" | "cfg"));
        for (path, text) in files.filter_map(|it| Some((it.clone(), read(&it)?))) {
            let words = |key: &str| values(&text, key).unwrap_or_default();
            let (options, beside) = (words("addopts"), |it: &str| join(folder(&path), it));
            settings.patterns.extend(words("python_files").into_iter().map(str::to_owned));
            settings.uses_fixtures |= !words("usefixtures").is_empty();
            settings.has_doctests |= options.contains(&"--doctest-modules");
            settings.ignored.extend(
                options.windows(2).filter(|it| it[0] == "--ignore").map(|it| beside(it[1])),
            );
            // Only the nearest list counts, and pytest passes over one that names nothing that is there.
            let folders = Vec::from_iter(words("testpaths").into_iter().map(beside));
            if !is_limited && folders.iter().all(|it| it.exists()) {
                settings.folders = folders;
            }
            is_limited |= text.contains("[pytest]")
                || text.contains("[tool.pytest")
                || text.contains("[tool:pytest]");
            // A package of its own is run from its own folder.
            is_limited |= text.contains("[project]")
                && path.with_file_name("tests").is_dir()
                && !path.parent().is_some_and(warden_catalog::is_checkout);
        }
        Arc::new(settings)
    };
    layout.notes::<Known>().entry(top.to_owned()).or_insert_with(find).clone()
}
