//! How Rust's code comes to run, and what `cargo test` takes for tests.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Rust;
use super::manifest::{library_name, package, value};
use super::modules::{parents, submodules};
use super::relocate::{EXAMPLE, INERT};
use crate::impact::language::{
    Declared, Dependency, Mark, Opening, Role, Source, Standing, Suites, field, function,
};
use crate::impact::layout::Layout;
use crate::relocate::file::{File, Met};
use crate::text::{file_name, folder, stem};
use crate::word::{is_among, occurrences, words};

/// The first names of paths that lead into the language's own library.
const BUILT_IN: &str =
    "std core alloc bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

impl Suites for Rust {
    fn mark<'t>(&self, met: Met<'_>, text: &'t str) -> Mark<'t> {
        let (node, code) = (met.node, || &text[met.node.byte_range()]);
        let before = std::iter::successors(Some(node), |it| {
            it.prev_named_sibling().filter(|it| it.kind() == "attribute_item")
        });
        match node.kind() {
            "line_comment" | "block_comment" => Mark::Remark,
            "function_item" => {
                let start = before.last().unwrap_or(node).start_byte();
                function(met, field(node, "name", text), start..node.end_byte())
            }
            "closure_expression" => function(met, None, node.byte_range()),
            "impl_item" | "trait_item" => Mark::Class {
                name: field(node, "name", text)
                    .or_else(|| words(field(node, "type", text)?.split('<').next()?).last())
                    .unwrap_or_default(),
                span: node.byte_range(),
                body: node
                    .child_by_field_name("body")
                    .map_or(node.end_byte(), |it| it.start_byte()),
                bases: node.child_by_field_name("trait").map_or(0..0, |it| it.byte_range()),
            },
            "string_content" if code().starts_with("CARGO_BIN_EXE_") => {
                Mark::Opens(Opening::Project)
            }
            "string_content" => Mark::Text,
            "identifier"
                if code().starts_with("cargo_bin")
                    || matches!(code(), "current_exe" | "trycmd" | "trybuild") =>
            {
                Mark::Opens(Opening::Project)
            }
            "identifier" if code() == "Command" && text.contains("process") => {
                Mark::Opens(Opening::Program)
            }
            _ => Mark::None,
        }
    }

    fn role(&self, Declared { file, name, head, is_member }: Declared) -> Role {
        let attributes = || head.lines().map(str::trim_start).filter(|it| it.starts_with("#["));
        let derived =
            attributes().find_map(|it| words(it.split_once("proc_macro_derive(")?.1).next());
        match derived {
            Some(name) => Role::Also(name.to_owned()),
            // A dependency calls a method only through a trait, or by code that a macro writes.
            None if is_member && attributes().any(|it| !is_inert(it)) => Role::Implicit,
            None if is_member && !name.is_empty() => Role::Private,
            None if head.lines().any(|it| {
                words(it).take(3).any(|it| it == "type") && it.contains('=') && !it.contains("//")
            }) =>
            {
                Role::Alias
            }
            None if name == "main" && stem(&file.path) == "build" => Role::Loaded,
            None if attributes().any(marks_test) || name == "main" && is_in_tests(&file.path) => {
                Role::Test
            }
            None if attributes().any(|it| {
                it.contains("ctor")
                    || it.contains("distributed_slice")
                    || it.contains("global_allocator")
            }) =>
            {
                Role::Loaded
            }
            None => Role::Plain,
        }
    }

    fn standing(&self, file: &File) -> Standing {
        let has_examples = file.uses.iter().any(|it| &*it.context.inner == EXAMPLE);
        // A macro among a file's items can write tests.
        let is_call = |line: &str| {
            !line.starts_with("macro_rules")
                && line
                    .split_once('!')
                    .is_some_and(|it| !it.0.is_empty() && !it.0.contains([' ', '/', '#', '\t']))
        };
        let is_for_tests = is_in_tests(&file.path) || stem(&file.path).contains("test");
        let is_written =
            is_for_tests && file.text.lines().any(|it| is_call(it) || it.starts_with("fn main("));
        let is_marked = |line: &str| marks_test(line) && !line.starts_with("#[cfg");
        let has_module = file
            .items
            .iter()
            .any(|it| it.guard.contains("test") && file.text[it.span.clone()].contains('!'));
        // The examples in an included page may use all of the crate.
        let examples = file.text.contains("doc = include_str!").then(|| vec!["crate".to_owned()]);
        let has_tests = has_examples
            || examples.is_some()
            || is_written
            || has_module
            || file.text.lines().any(|it| is_marked(it.trim_start()));
        Standing { has_tests, examples, ..Standing::default() }
    }

    fn is_example(&self, inner: &str) -> bool {
        inner == EXAMPLE
    }

    fn at_top_level<'p>(&self, mut path: Vec<&'p str>, inner: &str) -> Vec<&'p str> {
        let up =
            path.iter().take_while(|it| **it == "super").count().min(inner.matches('/').count());
        if up > 0 {
            path.splice(..up, ["self"]);
        }
        path
    }

    fn source(&self, layout: &Layout, importer: &Path, source: &str) -> Source {
        let own = layout.module(importer);
        let found = match (source, source.strip_prefix("mod ")) {
            (_, Some(name)) => {
                let name = name.trim_start_matches("r#");
                let folders = [
                    submodules(importer),
                    importer.with_extension(""),
                    folder(importer).to_owned(),
                ];
                let files = |it: &PathBuf| {
                    [it.join(name).with_extension("rs"), it.join(name).join("mod.rs")]
                };
                let text = crate::text::read(importer).unwrap_or_default();
                let is_inline = occurrences(&text, name).any(|at| {
                    text[..at].ends_with("mod ")
                        && text[at + name.len()..].trim_start().starts_with('{')
                });
                let outlined = folders.iter().flat_map(files).find_map(|it| layout.filled(&it));
                Vec::from_iter(if is_inline { own } else { outlined })
            }
            ("self", _) => Vec::from_iter(own),
            ("super", _) => above(layout, importer),
            ("crate" | "$crate", _) => roots(layout, importer),
            _ => return outside(layout, importer, source),
        };
        Source { is_unsure: found.is_empty(), ..Source::own(found) }
    }

    fn child(&self, layout: &Layout, module: &Path, name: &str) -> Vec<u32> {
        if name == "super" { above(layout, module) } else { Vec::new() }
    }

    fn loaded_with(&self, layout: &Layout, path: &Path) -> Vec<u32> {
        let mut found = above(layout, path);
        let package = found.is_empty().then(|| package(path)).flatten();
        found.extend(package.and_then(|it| layout.filled(&it.0.join("build.rs"))));
        found
    }
}

/// Whether a line is an attribute that makes a test, or a module of tests.
fn marks_test(line: &str) -> bool {
    let name = line.strip_prefix("#[").and_then(|it| it.split([']', '(']).next());
    let name = name.and_then(|it| it.rsplit("::").next()).unwrap_or_default();
    name.contains("test")
        || name == "quickcheck"
        || name.starts_with("cfg") && words(line).any(|it| it == "test")
}

fn is_inert(attribute: &str) -> bool {
    words(attribute).next().is_some_and(|it| is_among(INERT, it))
}

fn is_in_tests(path: &Path) -> bool {
    path.ancestors().skip(1).take(3).any(|it| file_name(it) == "tests")
}

/// The files that may hold the `mod` line for one.
fn above(layout: &Layout, path: &Path) -> Vec<u32> {
    let mut found = Vec::from_iter(
        parents(path).iter().filter(|it| *it != path).filter_map(|it| layout.filled(it)),
    );
    // Each file of these folders is a crate's root.
    let top = folder(folder(path));
    if stem(path) == "mod"
        && matches!(file_name(top), "tests" | "examples" | "benches" | "bin")
        && found.is_empty()
    {
        found.extend(layout.files.iter().filter(|it| folder(&it.path) == top).map(|it| it.module));
    }
    found
}

fn roots(layout: &Layout, path: &Path) -> Vec<u32> {
    let (mut waiting, mut roots) = (Vec::from_iter(layout.module(path)), Vec::new());
    while let Some(module) = waiting.pop() {
        // Each of these has a shorter path, or is a root itself.
        let above = above(layout, &layout.modules[module as usize].path);
        roots.extend(above.is_empty().then_some(module));
        waiting.extend(above);
    }
    roots
}

/// A crate, which may be one of the project's.
fn outside(layout: &Layout, importer: &Path, name: &str) -> Source {
    type Libraries = FxHashMap<String, Vec<u32>>;
    let libraries = || {
        let mut all = Libraries::default();
        for module in layout.modules.iter().filter(|it| it.files.is_empty()) {
            let Some(manifest) = crate::text::read(&module.path.join("Cargo.toml")) else {
                continue;
            };
            let root = layout.filled(&crate::links::join(
                &module.path,
                value(&manifest, "[lib]", "path").unwrap_or("src/lib.rs"),
            ));
            library_name(&manifest)
                .into_iter()
                .for_each(|name| all.entry(name).or_default().extend(root));
        }
        all
    };
    if let Some(own) = layout
        .notes::<Option<Libraries>>()
        .get_or_insert_with(libraries)
        .get(name)
        .filter(|it| !it.is_empty())
    {
        return Source::own(own.clone());
    }
    let is_listed = || {
        let manifests = layout
            .upward(folder(importer))
            .filter_map(|it| crate::text::read(&it.join("Cargo.toml")));
        let text = String::from_iter(manifests).replace('-', "_");
        let lines =
            Vec::from_iter(text.lines().filter(|it| occurrences(it, name).next().is_some()));
        // One of the project's crates can go by another name.
        !lines.is_empty() && lines.iter().all(|it| !it.contains("package"))
    };
    match is_among(BUILT_IN, name) || name.starts_with(char::is_lowercase) && is_listed() {
        true => Source::outside(Dependency::Known),
        false => Source { is_unsure: true, ..Source::default() },
    }
}
