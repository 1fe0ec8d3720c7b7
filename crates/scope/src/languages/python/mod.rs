//! Python, with its stubs and Jupyter notebooks.

mod classes;
mod django;
mod imports;
mod moves;
mod notebook;
mod pytest;
mod relocate;
mod signature;
mod spread;
mod suites;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use tree_sitter::Node;

use self::imports::Finder;
use self::notebook::Notebook;
use super::Home;
use crate::links::importing_package;
use crate::notes::Notes;
use crate::outline::{Import, Outline, Visibility};
use crate::relocate::Modules;
use crate::rules::{Implementations, Moves, Typing, Usage};
use crate::search::files::Late;
use crate::search::links::{Edited, Outside};
use crate::search::links::{Links, Naming};
use crate::search::spread::{Effect, Fact, Spread};
use crate::signature::Calls;
use crate::syntax::{Reader, Syntax};
use crate::syntax::{holds, parts, typed_parameters, whole};
use crate::text::{extension, file_name, folder, stem};
use crate::word::{Word, is_word_character, occurrences, words};
use crate::word_index::FileId;
use crate::{Bound, Class, Complaint, Index, MoveEdits, Named, Rules, Sources, Unbound};

const SYNTAX: Syntax = Syntax {
    visibility: Visibility::Importers,
    plain_types: &[
        "int", "str", "bool", "float", "bytes", "list", "dict", "set", "tuple", "object", "Any",
        "Optional",
    ],
    has_dotted_modules: true,
    is_private_body,
    ..Syntax::new("python", || tree_sitter_python::LANGUAGE.into(), include_str!("python.scm"))
};

/// Past this many files that seem to use a name, those that nothing imports count as users
/// without being parsed. They pass no change on, and parsing one takes as long as judging it.
const MANY_USERS: usize = 1_000;
/// The modules whose decorators only wrap or mark what they get.
const WRAPPING_MODULES: &str =
    "abc contextlib dataclasses enum functools mark mock patch typing unittest warnings";

pub(super) struct Python;

impl Reader for Python {
    fn syntax(&self, path: &Path, _: &str) -> Option<&'static Syntax> {
        (!is_notebook(path)).then_some(&SYNTAX)
    }

    fn outline(&self, path: &Path, text: &str, deadline: Instant) -> Option<Outline> {
        match is_notebook(path).then(|| Notebook::read(text)).flatten() {
            Some(notebook) => Some(notebook.place(whole(Some(&SYNTAX), &notebook.code, deadline)?)),
            None => whole(self.syntax(path, text), text, deadline),
        }
    }
}

impl Links for Python {
    fn naming(&self) -> &'static Naming {
        &Naming {
            imports_names: true,
            needs_receiver: true,
            takes_keywords: true,
            mixes_bases: true,
            infers_from_failed_calls: true,
            passes_modules_on: true,
            ..Naming::USUAL
        }
    }

    fn keys(&self, _: &mut Notes, path: &Path, text: &str) -> Vec<Word> {
        let notebook = is_notebook(path).then(|| Notebook::read(text)).flatten();
        let text = notebook.as_ref().map_or(text, |it| &it.code);
        let mut keys = words(text).map(Word::of).collect();
        imports::add_keys(path, text, &mut keys);
        keys
    }

    fn keys_of(&self, path: &Path) -> Vec<Word> {
        imports::keys_of_importers(path)
    }

    fn imported<'a>(
        &self,
        _: &mut Notes,
        importer: &Path,
        text: &str,
        outside: &Outside<'a>,
    ) -> Vec<&'a PathBuf> {
        let mut keys = Vec::new();
        imports::add_keys(importer, text, &mut keys);
        // Any folder may be on the search path, but a package's module comes with its name.
        let can_mean = |path: &&PathBuf| {
            let module = imports::module_of(path);
            let name = imports::name_of(&module);
            (keys.contains(&importing_package(name)) && !imports::is_standard(name))
                || importer.starts_with(folder(&module))
                || occurrences(text, file_name(folder(&module))).next().is_some()
        };
        keys.iter().copied().flat_map(outside).filter(can_mean).collect()
    }

    fn needs_no_import(&self, path: &Path) -> bool {
        extension(path) == "pyi"
    }

    fn may_be_local_method(&self, text: &str, start: usize) -> bool {
        self.is_local_declaration(text, start)
    }

    fn start(&self, spread: &mut Spread<'_>, edited: Edited<'_>) -> Result<(), Late> {
        spread::start_submodules(spread, edited.path, edited.outlines);
        // A file that comes or goes can give other modules other names.
        if edited.comes_or_goes {
            for other in spread::displaced_by(spread.files, edited.path) {
                spread::offer(spread, &other, Vec::new(), Effect::FULL, 2);
            }
        }
        Ok(())
    }

    fn offer(
        &self,
        spread: &mut Spread<'_>,
        path: &Arc<Path>,
        _: &Outline,
        names: Vec<Word>,
        effect: Effect,
        ring: u32,
    ) {
        spread::offer(spread, path, names, effect, ring);
    }

    fn importers(
        &self,
        spread: &mut Spread<'_>,
        module: &Path,
        fact: &Fact,
    ) -> Result<Vec<FileId>, Late> {
        Ok(spread::importers(spread, module, fact))
    }

    fn spares_leaves(&self, importers: usize, fact: &Fact) -> bool {
        importers > MANY_USERS && !spread::written(&fact.names).is_empty()
    }

    fn leads_to(
        &self,
        notes: &mut Notes,
        importer: &Path,
        import: &Import,
        module: &Path,
        _: &Fact,
    ) -> bool {
        notes.get::<Finder>().leads_to(importer, &import.source, module)
    }
}

impl Rules for Python {
    fn usage(&self) -> &'static Usage {
        &Usage {
            typing: Typing::Dynamic,
            exports_by_name: true,
            binding_words: &["fixture"],
            has_blind_spots: true,
            // ty lists a method itself, and does not say that a protocol fits by shape alone.
            implementations: Implementations::None,
            moves: Moves::ServerElseOwn,
            ..Usage::USUAL
        }
    }

    fn is_local_declaration(&self, text: &str, start: usize) -> bool {
        text.get(..start).is_some_and(|before| before.ends_with("def "))
    }

    fn assigned_member(&self, class: &str, name: &str) -> Option<Range<usize>> {
        let is_set = |at: &usize| {
            let rest = class[at + name.len()..].trim_start();
            class[..*at].ends_with("self.")
                && rest.starts_with([':', '='])
                && !rest.starts_with("==")
        };
        occurrences(class, name).find(is_set).map(|at| at..at + name.len())
    }

    fn source_of_stub(&self, path: &Path) -> Option<PathBuf> {
        crate::text::with_ending(path, ".pyi", ".py")
    }

    fn stub_of(&self, path: &Path) -> Option<PathBuf> {
        crate::text::with_ending(path, ".py", ".pyi")
    }

    fn bound_uses(&self, sources: &Sources<'_>, named: Named<'_>) -> Vec<Bound> {
        pytest::uses(sources, named)
    }

    fn lost_bindings(
        &self,
        before: &Sources<'_>,
        now: &Sources<'_>,
        changed: &[PathBuf],
    ) -> Vec<Unbound> {
        pytest::lost(before, now, changed)
    }

    fn blind_spots(&self, sources: &Sources<'_>, errors: &[Complaint<'_>]) -> Vec<bool> {
        django::blind_spots(sources, errors)
    }

    fn clues_to_blind_spots(&self, old: &str, new: &str) -> Vec<String> {
        django::clues(old, new)
    }

    fn is_structural_base(&self, name: &str) -> bool {
        name == "Protocol"
    }

    /// A name that starts with two underscores gets its class's name before it, so none overrides it.
    fn leaves_overrides(&self, name: &str) -> bool {
        !name.starts_with("__")
    }

    fn classes(&self, path: &Path, text: &str, deadline: Instant) -> Vec<Class> {
        classes::classes(path, text, deadline)
    }

    fn importers_of(&self, index: &mut Index, moved: &Path, _: Instant) -> Vec<PathBuf> {
        index.files_with(moves::name_of(moved))
    }

    fn import_edits(
        &self,
        path: &Path,
        text: &str,
        step: (&Path, &Path),
        deadline: Instant,
    ) -> Option<MoveEdits> {
        moves::edits(path, text, step, deadline)
    }

    fn fault_in_name(&self, path: &Path) -> Option<String> {
        let is_name = stem(path).chars().all(|it| it.is_alphanumeric() || it == '_');
        (!is_name).then(|| format!("Python cannot import `{}`", stem(path)))
    }

    /// A decorator that is a method of some object, as in `@app.route("/")`, can keep what it gets.
    fn registration(&self, head: &str) -> Option<String> {
        let decorators = head.lines().filter_map(|line| line.trim_start().strip_prefix('@'));
        let mut names =
            decorators.flat_map(|it| it.split(|it| !is_word_character(it) && it != '.').next());
        let keeps = |name: &&str| {
            let is_accessor = ["setter", "getter", "deleter"].iter().any(|it| name.ends_with(it));
            let wraps =
                name.split('.').any(|part| WRAPPING_MODULES.split(' ').any(|it| it == part));
            name.contains('.') && !is_accessor && !wraps
        };
        names.find(keeps).map(|name| format!("`@{name}` may register it"))
    }
}

impl Home for Python {
    fn calls(&self) -> Option<&'static dyn Calls> {
        Some(&Self)
    }

    fn modules(&self) -> Option<&'static dyn Modules> {
        Some(&Self)
    }

    fn suites(&self) -> Option<&'static dyn crate::impact::language::Suites> {
        Some(&Self)
    }

    /// A name can be bound in the head of a block, as by `with` and `for`.
    fn doubts_extent(&self, text: &str, span: &Range<usize>, name: usize, kind: &str) -> bool {
        let first = text.get(span.start..name).and_then(|it| words(it).next());
        matches!(kind, "variable" | "constant") && matches!(first, Some("with" | "for" | "async"))
    }
}

fn is_notebook(path: &Path) -> bool {
    extension(path) == "ipynb"
}

/// That of a function whose types are all declared, unless it assigns an attribute or a global.
fn is_private_body(function: Node, body: Node, text: &str) -> bool {
    let is_typed = |(place, it): (usize, Node)| match it.kind() {
        "identifier" => place == 0 && matches!(&text[it.byte_range()], "self" | "cls"),
        kind => kind.starts_with("typed_") || kind.ends_with("_separator"),
    };
    // A checker takes a method with such a body for an abstract one.
    let is_stub = parts(body).iter().all(|it| {
        let first = it.named_child(0).map(|it| it.kind());
        matches!(it.kind(), "pass_statement" | "raise_statement")
            || (it.kind() == "expression_statement" && matches!(first, Some("ellipsis" | "string")))
    });
    let shows_outside = |it: Node| {
        let target = match it.kind() {
            "as_pattern_target" => Some(it),
            "assignment" | "augmented_assignment" | "for_statement" => {
                it.child_by_field_name("left")
            }
            _ => None,
        };
        matches!(it.kind(), "yield" | "global" | "import")
            || target.is_some_and(|target| holds(target, |it| it.kind() == "attribute"))
    };
    function.kind() == "function_definition"
        && typed_parameters(function).is_some_and(|all| all.into_iter().enumerate().all(is_typed))
        && !is_stub
        && !holds(body, shows_outside)
}
