//! How JavaScript comes to run, and what Vitest, Jest and `node --test` take for tests.

use std::path::{Path, PathBuf};

use oxc_resolver::ResolveError;
use warden_catalog::Language;

use super::TypeScript;
use super::reading::is_declarations;
use super::resolver::Resolver;
use super::specifiers::{is_relative, module_of, package_of, spelled};
use crate::impact::language::{
    ANY_NAME, Declared, Dependency, Mark, Opening, Role, Source, Standing, Suites, field, function,
};
use crate::impact::layout::Layout;

use crate::relocate::file::{File, Met, When};
use crate::text::{Fingerprint, extension, file_name, folder, read, stem};
use crate::word::is_among;

/// The packages that call no methods of what they get, but for [`PROTOCOLS`].
const KNOWN: &str = "@jest/globals assert chai crypto fs os path test url vitest";
const PROTOCOLS: &str = "asymmetricMatch handleEvent next return then throw toISOString toJSON toLocaleString toString valueOf";
/// The packages whose tests drive a browser, and are run by none of these runners.
const OTHER_RUNNERS: &str = "@playwright/test cypress";
const CONFIGS: [&str; 4] = ["vitest.", "vite.", "jest.", "babel."];
/// The settings that name files which a runner loads.
const SET_UP_KEYS: [&str; 7] = [
    "setupFiles",
    "transform",
    "globalSetup",
    "testEnvironment",
    "moduleNameMapper",
    "--import",
    "--require",
];

impl Suites for TypeScript {
    fn mark<'t>(&self, met: Met<'_>, text: &'t str) -> Mark<'t> {
        let Met { node, parent, field: place } = met;
        let code = || &text[node.byte_range()];
        // What a value is called by the code around it.
        let given = || match (parent.kind(), place) {
            ("variable_declarator" | "public_field_definition", "value") => {
                field(parent, "name", text)
            }
            ("pair", "value") => field(parent, "key", text),
            ("assignment_expression", "right") => {
                field(parent.child_by_field_name("left")?, "property", text)
                    .filter(|it| *it != "exports")
            }
            _ => None,
        };
        let whole = || if given().is_some() { parent } else { node }.byte_range();
        match node.kind() {
            "comment" => Mark::Remark,
            "function_declaration" | "generator_function_declaration" | "method_definition" => {
                function(met, field(node, "name", text), node.byte_range())
            }
            "arrow_function" | "function_expression" | "generator_function" => {
                function(met, given(), whole())
            }
            "class_declaration" | "abstract_class_declaration" | "class" => {
                let bases =
                    node.children(&mut node.walk()).find(|it| it.kind() == "class_heritage");
                Mark::Class {
                    name: given().or(field(node, "name", text)).unwrap_or("default"),
                    span: whole(),
                    body: node
                        .child_by_field_name("body")
                        .map_or(node.end_byte(), |it| it.start_byte()),
                    bases: bases.map_or(0..0, |it| it.byte_range()),
                }
            }
            "export_statement"
                if node
                    .child_by_field_name("value")
                    .is_some_and(|it| it.kind() != "identifier") =>
            {
                Mark::Offer("default")
            }
            "export_statement" if code().starts_with("export =") => Mark::Offer(ANY_NAME),
            "expression_statement"
                if code()
                    .strip_prefix("module.exports")
                    .is_some_and(|it| it.trim_start().starts_with('=')) =>
            {
                Mark::Offer(ANY_NAME)
            }
            "decorator" | "class_static_block" => Mark::Decorator,
            "call_expression" => call(met, text),
            "new_expression" | "jsx_element" | "jsx_self_closing_element" => Mark::Call,
            "assignment_expression" if parent.kind() != "expression_statement" => Mark::Call,
            "subscript_expression"
                if node
                    .child_by_field_name("index")
                    .is_some_and(|it| !matches!(it.kind(), "number" | "string")) =>
            {
                Mark::Opens(Opening::Members)
            }
            "computed_property_name" if parent.kind() == "pair_pattern" => {
                Mark::Opens(Opening::Members)
            }
            "identifier" if matches!(code(), "Reflect" | "Proxy") => Mark::Opens(Opening::Members),
            "identifier" if code() == "eval" => Mark::Opens(Opening::Module),
            "identifier" if code() == "Worker" => Mark::Opens(Opening::Program),
            "property_identifier" | "private_property_identifier"
                if place == "property" || parent.kind() == "pair_pattern" =>
            {
                Mark::Member
            }
            "shorthand_property_identifier_pattern" => Mark::Member,
            "string_fragment" => Mark::Text,
            _ => Mark::None,
        }
    }

    fn role(&self, Declared { name, head, is_member, .. }: Declared) -> Role {
        let last = head.lines().next_back().unwrap_or_default().trim_start();
        match name {
            // Its module's own code gets at it as a member.
            _ if !is_member
                && (last.starts_with("exports.") || last.starts_with("module.exports.")) =>
            {
                Role::Requested(name.to_owned())
            }
            _ if !is_member => Role::Plain,
            "constructor" => Role::Constructor,
            _ if name.starts_with(['[', '"', '\'']) || is_among(PROTOCOLS, name) => Role::Implicit,
            // A comparison of values reads these.
            _ if last.starts_with("get ") || last.starts_with("set ") => Role::Implicit,
            _ if name.starts_with('#') || last.starts_with("private ") => Role::Private,
            _ => Role::Plain,
        }
    }

    fn standing(&self, file: &File) -> Standing {
        let (path, name) = (&file.path, file_name(&file.path));
        let imports = |list: &str| {
            file.imports.iter().any(|it| is_among(list, it.source.trim_start_matches("node:")))
        };
        let is_declared = |name: &str| file.items.iter().any(|it| it.name == name);
        let has_calls = file.uses.iter().any(|it| {
            let name = &*it.path[0].name;
            it.context.when == When::Load
                && is_among("test it describe suite", name)
                && !is_declared(name)
        });
        let is_in = |name: &str| path.ancestors().take(4).any(|it| file_name(it) == name);
        let offers = file.text.contains("exports") || file.text.contains("\nexport ");
        let is_script = !offers
            && (is_in("__tests__") && !file.effects.is_empty()
                || imports("test") && file.text.contains("node:test")
                || (is_in("test") || stem(path).starts_with("test"))
                    && imports("assert assert/strict"));
        let has_tests = [".test.", ".spec.", "-test.", "_test."].iter().any(|it| name.contains(it))
            || has_calls
            || is_script
            || file.text.contains("import.meta.vitest");
        Standing {
            has_tests: has_tests
                && !imports(OTHER_RUNNERS)
                && !is_declarations(path)
                && !name.contains(".test-d.")
                && !name.contains(".spec-d.")
                && !name.contains(".cy."),
            is_found_by_name: is_in("__mocks__"),
            config: is_config(path).then(|| Fingerprint::of(&file.text)),
            ..Standing::default()
        }
    }

    fn module_path(&self, path: &Path) -> PathBuf {
        module_of(path)
    }

    fn source(&self, layout: &Layout, importer: &Path, source: &str) -> Source {
        let has_code = |module: &u32| {
            layout.modules[*module as usize]
                .files
                .iter()
                .any(|&it| !is_declarations(&layout.files[it].path))
        };
        let at = |path: &Path| {
            layout.filled(path).filter(has_code).or_else(|| layout.filled(&path.join("index")))
        };
        let found = layout.notes::<Resolver>().file(importer, source);
        let own = found.as_ref().ok().and_then(|it| at(&module_of(it)));
        // By its spelling, an import still leads to a file that is gone.
        let spelled = is_relative(source).then(|| at(&spelled(importer, source))).flatten();
        if own.or(spelled).is_some() {
            return Source::own(own.into_iter().chain(spelled.filter(|it| Some(*it) != own)));
        }
        let name = source.trim_start_matches("node:");
        let dependency = match package_of(name) {
            "child_process" | "execa" | "cross-spawn" | "tinyexec" | "worker_threads" | "zx" => {
                Dependency::Starter
            }
            package if is_among(KNOWN, package) => return Source::outside(Dependency::Known),
            _ => Dependency::Unknown,
        };
        let is_code = |path: &Path| module_of(path) != path;
        let is_elsewhere = match &found {
            Ok(path) => Language::TypeScript.is_installed(path) || !is_code(path),
            Err(ResolveError::Builtin { .. }) => true,
            Err(_) => {
                is_relative(source)
                    && is_among("css scss less svg png json", extension(Path::new(source)))
            }
        };
        // A bundler's alias, or a package that is used through the output of its build.
        let last = PathBuf::from(file_name(&module_of(Path::new(source))));
        let namesakes = layout.ending_in(&last).map(|it| it.1.path.clone());
        let packages = layout.modules.iter().filter(|it| {
            !is_elsewhere
                && it.files.is_empty()
                && layout.notes::<Resolver>().is_package(&it.path, source)
        });
        let folders = namesakes.chain(packages.map(|it| it.path.clone())).filter(|_| !is_elsewhere);
        let modules =
            Vec::from_iter(folders.flat_map(|it| [at(&it), at(&it.join("src"))]).flatten());
        Source { modules, outside: Some(dependency), is_unsure: !is_elsewhere }
    }

    fn set_up(&self, layout: &Layout, above: &Path) -> [Vec<u32>; 2] {
        let is_here = |it: &Path| {
            it == above || it.parent() == Some(above) && file_name(it).ends_with("config")
        };
        let is_near = |it: &Path| it.as_os_str().len() < above.as_os_str().len() + 64;
        let files = layout
            .files
            .iter()
            .filter(|it| is_near(&it.path) && is_config(&it.path) && is_here(folder(&it.path)));
        let (mut found, configs): (Vec<_>, Vec<_>) =
            files.map(|it| (it.module, it.path.to_path_buf())).unzip();
        for path in
            configs.into_iter().chain(["package.json", "jest.config.json"].map(|it| above.join(it)))
        {
            let text = read(&path).unwrap_or_default();
            let values = SET_UP_KEYS.iter().flat_map(|key| text.split(key).skip(1));
            let values =
                values.filter_map(|it| it[..it.floor_char_boundary(400)].split(']').next());
            // A path can be put together in many ways, so only its last name counts.
            let words = values.flat_map(|it| it.split(['\'', '"', '`', ' ', '=']));
            let names =
                Vec::from_iter(words.map(|it| module_of(Path::new(file_name(Path::new(it))))));
            let named = names.iter().flat_map(|it| layout.ending_in(it));
            let named =
                named.filter(|it| it.1.path.starts_with(above) && !it.1.path.ends_with("index"));
            found.extend(named.map(|it| it.0));
        }
        found.extend(layout.filled(&above.join("src").join("setupTests")));
        [Vec::new(), found]
    }
}

fn is_config(path: &Path) -> bool {
    CONFIGS.iter().any(|it| file_name(path).starts_with(it))
}

/// A call, which can load a module whose name is worked out.
fn call<'t>(Met { node, .. }: Met, text: &'t str) -> Mark<'t> {
    let first = node.child_by_field_name("arguments").and_then(|it| it.named_child(0));
    let is_literal = first.is_some_and(|it| it.kind() == "string");
    match field(node, "function", text).unwrap_or_default() {
        "require" | "import" if !is_literal => Mark::Opens(Opening::Project),
        "require" | "import" => Mark::None,
        "import.meta.glob" | "require.context" => Mark::Opens(Opening::Project),
        _ => Mark::Call,
    }
}
