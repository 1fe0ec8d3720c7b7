//! How scripts get names from each other.

mod common_js;
mod imports;
mod project;
mod read;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use self::common_js::{TABLE, is_common_js, offers};
use self::imports::Style;
use self::project::{found, is_declared_module, package_of, usual_specifier};
use super::TypeScript;
use super::moves::{after_move, by_alias, relative};
use super::reading::{is_component, is_declarations};
use super::specifiers::{is_relative, module_of};
use crate::Language;
use crate::links::join;
use crate::relocate::file::{Entry, File, Import, Item, Kind, Module, Reach, Takes};
use crate::relocate::text::Change;
use crate::relocate::tree::Tree;
use crate::relocate::{Loading, Manner, Modules, Naming, Narrow, UNSEEN};

use crate::text::{extension, file_name, folder, read};
use crate::word::words;

impl Modules for TypeScript {
    fn manner(&self) -> &'static Manner {
        &Manner {
            joint: ".",
            gap: 1,
            parts_imports: false,
            naming: Naming::Imports,
            loading: Loading::Whole,
            shows_imports: false,
            wholesale: &[
                "* from",
                "*from",
                "* as ",
                "require(",
                "import(",
                "mock(",
                "declare module",
            ],
        }
    }

    fn model(&self, path: &Path, text: &Arc<str>, root: tree_sitter::Node, _: Instant) -> File {
        let mut file = read::read(path, text, root);
        file.is_partial = is_component(path);
        file
    }

    fn word_for(&self, _: &Tree, module: &Module) -> String {
        let module = module_of(&module.path);
        let name = file_name(if file_name(&module) == "index" { folder(&module) } else { &module });
        words(name).max_by_key(|it| it.len()).unwrap_or("index").to_owned()
    }

    fn resolve(&self, tree: &Tree, file: &File, _: &str, source: &str) -> Option<Module> {
        found(tree, &file.path, source).map(Module::at)
    }

    fn spell(
        &self,
        tree: &Tree,
        file: &File,
        module: &Module,
        models: &[&str],
    ) -> Result<String, String> {
        let to = &*module.path;
        let aliased = models.first().filter(|it| !is_relative(it)).and_then(|model| {
            let old = found(tree, &file.path, model)?;
            by_alias(&file.path, model, &old, (&old, to))
        });
        if let Some(source) = aliased {
            return Ok(source);
        }
        if package_of(tree, &file.path) != package_of(tree, to)
            && !models.first().is_some_and(|it| {
                is_relative(it)
                    && package_of(tree, &join(folder(&file.path), it)) == package_of(tree, to)
            })
        {
            return Err(format!(
                "{} is in another package, whose name for it is not known",
                tree.show(to)
            ));
        }
        let model = models.iter().find(|it| is_relative(it)).copied();
        let model = model.unwrap_or_else(|| usual_specifier(tree, &file.path));
        Ok(relative(
            folder(&file.path),
            &after_move(Path::new(model), to, to, to).unwrap_or(to.to_owned()),
        ))
    }

    fn outside_name(&self, file: &File, source: &str) -> String {
        match is_relative(source) {
            true => join(folder(&file.path), source).to_string_lossy().into_owned(),
            false => source.to_owned(),
        }
    }

    fn respell(&self, _: &Tree, source: &str, from: &File, to: &File) -> Result<String, String> {
        let moved = || relative(folder(&to.path), &join(folder(&from.path), source));
        Ok(if is_relative(source) { moved() } else { source.to_owned() })
    }

    fn import(
        &self,
        tree: &Tree,
        file: &File,
        source: String,
        name: Result<&str, &Module>,
    ) -> Import {
        let model = model_for(tree, file);
        let is_common = is_common_js(&model) == Some(true);
        let line = model.lines().find(|it| {
            it.contains(" from ") && it.contains(['"', '\'']) || it.contains("require(")
        });
        let quote = line.unwrap_or(&model).matches(['"', '\'']).next().unwrap_or("\"");
        let has_semicolons = line
            .map_or(model.lines().any(|it| it.ends_with(';')), |it| it.trim_end().ends_with(';'));
        let keyword = if !is_common {
            "import"
        } else if model.contains("const ") {
            "const"
        } else {
            "var"
        };
        let style =
            Style { keyword, is_awaited: false, quote, end: if has_semicolons { ";" } else { "" } };
        let (local, takes) = match name {
            Ok(name) => (name.to_owned(), Takes::Name(name.to_owned())),
            Err(module) => (variable_for(&module.path), Takes::Module),
        };
        Import { source, local, takes, copies: is_common, form: style.form(), ..Import::default() }
    }

    fn write(&self, _: &File, imports: &[Import]) -> String {
        let Import { source, local, takes, form, is_unbound, is_type, .. } = &imports[0];
        let Style { keyword, is_awaited, quote, end } = Style::of(form);
        let source = format!("{quote}{source}{quote}");
        let is_default = |it: &&Import| {
            !is_unbound && keyword == "import" && it.takes == Takes::Name("default".to_owned())
        };
        let default = imports.iter().find(is_default).filter(|_| !is_type || imports.len() == 1);
        let listed =
            imports.iter().filter(|it| default.is_none_or(|default| default.local != it.local));
        let listed = Vec::from_iter(listed.map(entry));
        let list = (!listed.is_empty()).then(|| format!("{{ {} }}", listed.join(", ")));
        let names =
            Vec::from_iter(default.map(|it| it.local.clone()).into_iter().chain(list)).join(", ");
        let verb = format!(
            "{}{}",
            if *is_unbound { "export" } else { "import" },
            if *is_type { " type" } else { "" }
        );
        let load = if is_awaited { "await import" } else { "require" };
        match (keyword, takes) {
            ("import", Takes::Nothing) => format!("import {source}{end}\n"),
            ("import", Takes::All) => format!("{verb} * from {source}{end}\n"),
            ("import", Takes::Module) => format!("{verb} * as {local} from {source}{end}\n"),
            ("import", _) => format!("{verb} {names} from {source}{end}\n"),
            ("equals", _) => format!("{verb} {local} = require({source}){end}\n"),
            (_, Takes::Nothing) => format!("{load}({source}){end}\n"),
            (_, Takes::Module) => format!("{keyword} {local} = {load}({source}){end}\n"),
            _ => format!("{keyword} {names} = {load}({source}){end}\n"),
        }
    }

    fn entry(&self, beside: &Import, new: &Import) -> Option<String> {
        let key = |it: &Import| {
            (
                it.source.clone(),
                it.is_type,
                it.is_unbound,
                it.copies,
                matches!(it.takes, Takes::Name(_)),
            )
        };
        (key(beside) == key(new)).then(|| entry(new))
    }

    fn make(&self, tree: &Tree, from: &File, to: &Path) -> Result<Vec<(PathBuf, String)>, String> {
        if Language::of_name(to) != Some(Language::TypeScript)
            || is_component(to)
            || is_component(&from.path)
        {
            return Err("both files must be plain scripts, and no components".to_owned());
        }
        let is_directive = |line: &&str| {
            line.starts_with(['"', '\''])
                || line.starts_with("// @")
                || line.starts_with("/** @jsx")
        };
        let head = from.text[..from.head].lines().filter(is_directive).map(|it| format!("{it}\n"));
        Ok(Vec::from_iter((!tree.has(to)).then(|| (to.to_owned(), head.collect()))))
    }

    fn objection(&self, tree: &Tree, from: &File, to: &File, names: &[&str]) -> Option<String> {
        let is_typed = |it: &File| (extension(&it.path).contains("ts"), is_declarations(&it.path));
        let kind = match extension(&to.path) {
            "mjs" => Some(false),
            "cjs" => Some(true),
            _ => is_common_js(&to.text),
        };
        let own =
            is_common_js(&from.text).or(is_declared_module(tree, &from.path).then_some(false));
        if own == Some(true)
            && let Some(why) = common_js::objection(from, to, names)
        {
            return Some(why.to_owned());
        }
        let joins_lines = |it: &Item| {
            let (before, after) =
                (from.text[..it.span.start].trim_end(), from.text[it.span.end..].trim_start());
            after.starts_with(['(', '[', '`']) && !before.is_empty() && !before.ends_with(';')
        };
        if from.items.iter().any(|it| names.contains(&&*it.name) && joins_lines(it)) {
            return Some(
                "the code below it would continue the code above, which has no semicolon"
                    .to_owned(),
            );
        }
        match own {
            None => Some("its file is no module, so its names may be global".to_owned()),
            Some(own) if kind.is_some_and(|it| it != own) => {
                Some("one file is CommonJS, and the other an ES module".to_owned())
            }
            _ if is_typed(from).0 && is_typed(from) != is_typed(to) => {
                Some("the two files are not compiled alike".to_owned())
            }
            _ => None,
        }
    }

    fn is_entry(&self, tree: &Tree, file: &File) -> bool {
        let Some(root) = package_of(tree, &file.path) else { return false };
        let manifest = read(&root.join("package.json"))
            .and_then(|it| serde_json::from_str::<serde_json::Value>(&it).ok());
        let entries = String::from_iter(
            ["main", "module", "types", "exports"]
                .map(|it| manifest.as_ref().map(|all| all[it].to_string()).unwrap_or_default()),
        );
        let (module, is_near) =
            (module_of(&file.path), file.path.ancestors().take(3).any(|it| it == root));
        let name = if is_near {
            file_name(&module).to_owned()
        } else {
            format!("{}/{}", file_name(folder(&module)), file_name(&module))
        };
        (name == "index" && (folder(&module) == root || folder(&module).ends_with("src")))
            || ["/", "\""].iter().any(|it| entries.contains(&format!("{it}{name}.")))
    }

    fn widen(
        &self,
        tree: &Tree,
        file: &File,
        entries: &[(Entry, Reach)],
    ) -> Result<Vec<Change>, Narrow> {
        let mut names = Vec::new();
        for &(entry, _) in entries {
            let Entry::Item(at) = entry else { return Err((entry, UNSEEN)) };
            names.push((&*file.items[at].name, entry));
        }
        let model = model_for(tree, file);
        if is_common_js(&model) == Some(true) {
            let is_one_value = file.text.contains("module.exports = ")
                && !file.text.contains(TABLE)
                && !file.text.contains("exports.");
            if let Some((_, entry)) = names.first().filter(|_| is_one_value) {
                return Err((
                    *entry,
                    "it would have to be exported from a module that exports one value",
                ));
            }
            return Ok(offers(
                file,
                &Vec::from_iter(names.iter().map(|it| it.0)),
                model.contains(";\n"),
            ));
        }
        let mut changes = Vec::new();
        for (name, entry) in names {
            for item in file.items.iter().filter(|it| it.name == name && it.kind != Kind::Companion)
            {
                item.fixed.map_or(Ok(()), |_| Err((entry, UNSEEN)))?;
                changes.extend(
                    (item.visibility.reach == Reach::Module)
                        .then(|| (item.visibility.span.clone(), "export ".to_owned())),
                );
            }
        }
        Ok(changes)
    }

    /// A file with no import or export is no module, and cannot be imported.
    fn finish(&self, old: &File, new: &File) -> Option<Change> {
        let is_lost =
            is_common_js(&old.text) == Some(false) && is_common_js(&new.text) != Some(false);
        let gap = if new.text.trim().is_empty() { "" } else { "\n" };
        is_lost.then(|| (new.text.len()..new.text.len(), format!("{gap}export {{}};\n")))
    }
}

fn entry(import: &Import) -> String {
    match &import.takes {
        Takes::Name(name) if *name != import.local => {
            format!("{name}{} {}", if import.copies { ":" } else { " as" }, import.local)
        }
        _ => import.local.clone(),
    }
}

/// The text whose manner a file's new imports and exports follow: its own, or that of the file that is left.
fn model_for(tree: &Tree, file: &File) -> String {
    let own = read(&file.path).filter(|it| is_common_js(it).is_some());
    own.or_else(|| read(tree.near.first()?)).unwrap_or_default()
}

/// `fooBar` for `foo-bar.ts`.
fn variable_for(path: &Path) -> String {
    let module = module_of(path);
    let name = file_name(if file_name(&module) == "index" { folder(&module) } else { &module });
    let capital = |(at, word): (usize, &str)| {
        word.chars()
            .enumerate()
            .map(|(place, it)| if at > 0 && place == 0 { it.to_ascii_uppercase() } else { it })
            .collect::<String>()
    };
    Some(String::from_iter(words(name).enumerate().map(capital)))
        .filter(|it| !it.is_empty())
        .unwrap_or("moved".to_owned())
}
