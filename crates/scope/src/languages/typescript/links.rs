//! How a change gets from a module into the files that import it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::component::{hyphenated_tags, tag_name};
use super::reading::{is_component, is_declarations};
use super::resolver::Resolver;
use super::specifiers::{add_keys, module_of, name_of, specifiers, spelled};
use super::{TypeScript, merged};
use crate::Change;
use crate::links::{importing, importing_whole};
use crate::notes::Notes;
use crate::outline::{Import, ItemId, Name, Outline, Takes, Visibility};
use crate::search::files::{Files, Late};
use crate::search::links::{Edited, Links, Naming, Origin, Outside};
use crate::search::spread::{Effect, Fact, Place, Sight, Spread};
use crate::text::{extension, file_name, folder, read, stem};
use crate::word::{Word, words};
use crate::word_index::FileId;

/// The objects through which code can get at a global.
const GLOBAL_OBJECTS: &[Word] =
    &[Word::of("window"), Word::of("globalThis"), Word::of("global"), Word::of("self")];

/// The files with an import that leads nowhere known.
type Unresolved = Option<FxHashSet<FileId>>;

pub(super) fn resolver<'a>(spread: &'a mut Spread<'_>) -> &'a mut Resolver {
    spread.files.notes.get()
}

/// The name that has changed, unless that is the default export or all of a module.
fn changed_name(fact: &Fact) -> Option<Word> {
    fact.names.first().copied().filter(|&it| it != Word::DEFAULT)
}

impl Links for TypeScript {
    fn naming(&self) -> &'static Naming {
        &Naming {
            imports_names: true,
            needs_receiver: true,
            has_module_objects: true,
            only_loses_ambients: true,
            ..Naming::USUAL
        }
    }

    fn keys(&self, notes: &mut Notes, path: &Path, text: &str) -> Vec<Word> {
        let mut keys: Vec<_> = words(text).map(Word::of).collect();
        if is_component(path) {
            keys.extend(hyphenated_tags(text).map(|(_, word)| word));
        }
        add_keys(path, text, &mut keys, |it| notes.get::<Resolver>().note(it));
        keys
    }

    fn forget(&self, notes: &mut Notes) {
        notes.get::<Resolver>().forget();
    }

    fn catch_up(&self, files: &mut Files, deadline: Instant) -> bool {
        files.notes.get::<Resolver>().catch_up(&files.words, deadline)
    }

    fn keys_of(&self, path: &Path) -> Vec<Word> {
        vec![name_of(&module_of(path))]
    }

    fn keys_of_importers(&self, notes: &mut Notes, path: &Path) -> Vec<Word> {
        notes.get::<Resolver>().names_for(&module_of(path)).into_iter().map(importing).collect()
    }

    fn imported<'a>(
        &self,
        notes: &mut Notes,
        importer: &Path,
        text: &str,
        outside: &Outside<'a>,
    ) -> Vec<&'a PathBuf> {
        let (resolver, mut found) = (notes.get::<Resolver>(), Vec::new());
        for specifier in specifiers(text).map(|it| it.text) {
            let spelled = name_of(&spelled(importer, specifier));
            let real = resolver.module(importer, specifier).map(|it| name_of(&it));
            let namesakes = real.filter(|it| *it != spelled).into_iter().chain([spelled]);
            let is_meant =
                |path: &&PathBuf| resolver.leads_to(importer, specifier, &module_of(path), false);
            found.extend(namesakes.flat_map(outside).filter(is_meant));
        }
        found
    }

    fn needs_no_import(&self, path: &Path) -> bool {
        let declares = |text: &str| text.lines().any(|it| it.trim_start().starts_with("declare "));
        match extension(path) {
            "json" => file_name(path) == "package.json" || file_name(path).starts_with("tsconfig"),
            "ts" | "mts" | "cts" => {
                is_declarations(path) || read(path).is_some_and(|it| declares(&it))
            }
            _ => false,
        }
    }

    fn origin_of(&self, notes: &mut Notes, file: &Path, outline: &Outline, start: u32) -> Origin {
        let import =
            outline.imports.iter().filter(|it| it.start <= start).max_by_key(|it| it.start);
        let (Some(Import { source, .. }), resolver) = (import, notes.get::<Resolver>()) else {
            return Origin::Module;
        };
        if resolver.is_builtin(file, source) {
            return Origin::Runtime;
        }
        // `const { a } = require('./b')` takes apart whatever value that module exports.
        let is_found =
            super::specifiers::is_relative(source) || resolver.module(file, source).is_some();
        if outline.is_commonjs && is_found { Origin::Value } else { Origin::Module }
    }

    fn prepare(&self, files: &mut Files, changes: &[Change], deadline: Instant) {
        let deleted =
            Vec::from_iter(changes.iter().filter(|it| it.new.is_none()).map(|it| &*it.path));
        files.notes.get::<Resolver>().trace_deleted(&files.words, &deleted, deadline);
    }

    fn start(&self, spread: &mut Spread<'_>, edited: Edited<'_>) -> Result<(), Late> {
        merged::start_imported_additions(spread, edited.path, edited.outlines);
        // A source takes the declaration file of its name out of the build, with the globals in that.
        let displaced = edited.path.with_extension("d.ts");
        if edited.comes_or_goes
            && matches!(extension(edited.path), "ts" | "tsx")
            && spread.files.words.id(&displaced).is_some()
            && !spread.outline(&displaced)?.is_module
        {
            spread.reach_project(&displaced);
        }
        Ok(())
    }

    fn project(&self, notes: &mut Notes, path: &Path) -> PathBuf {
        notes.get::<Resolver>().project(folder(path)).folder.clone()
    }

    fn offer(
        &self,
        spread: &mut Spread<'_>,
        path: &Arc<Path>,
        outline: &Outline,
        names: Vec<Word>,
        effect: Effect,
        ring: u32,
    ) {
        let module = Place::Module(module_of(path).into());
        // The default import of a CommonJS module is the whole module.
        if outline.is_commonjs && !outline.is_module && !names.is_empty() {
            spread.add(module.clone(), [&[Word::DEFAULT], &names[..]].concat(), effect, ring);
        }
        // A Vue component can be registered for all templates, most often by its file's name.
        if extension(path) == "vue" && names.first().is_none_or(|&it| it == Word::DEFAULT) {
            spread.add(Place::Anywhere, vec![tag_name(stem(path))], effect, ring);
        }
        spread.add(module, names, effect, ring);
    }

    fn item_changed(&self, spread: &mut Spread<'_>, path: &Path, outline: &Outline, id: ItemId) {
        merged::follow_global_bases(spread, path, outline, id);
    }

    fn global_member_changed(
        &self,
        spread: &mut Spread<'_>,
        outline: &Outline,
        member: &Name,
        ring: u32,
    ) {
        merged::follow_global_key(spread, outline, member, ring);
    }

    fn declared_module_changed(
        &self,
        spread: &mut Spread<'_>,
        path: &Path,
        outline: &Outline,
        name: &Name,
        effect: Effect,
        ring: u32,
    ) {
        merged::follow_declared_module(spread, path, outline, name, effect, ring);
    }

    /// A Vue template takes the names that its script lacks from the application.
    fn needs_receiver_for(&self, path: &Path, outline: &Outline, member: Word) -> bool {
        extension(path) != "vue" || outline.names.iter().any(|it| it.word == member)
    }

    fn importers(
        &self,
        spread: &mut Spread<'_>,
        module: &Path,
        fact: &Fact,
    ) -> Result<Vec<FileId>, Late> {
        let (index, resolver) = (&spread.files.words, spread.files.notes.get::<Resolver>());
        if !resolver.catch_up(index, spread.deadline) {
            return Err(Late);
        }
        let (names, mut found) = (resolver.names_for(module), Vec::new());
        let Some(first) = changed_name(fact) else {
            return Ok(names.into_iter().flat_map(|it| index.ids_with(importing(it))).collect());
        };
        found.extend(names.iter().flat_map(|&it| index.ids_with(importing_whole(it))));
        let unresolved = spread.notes.get::<Unresolved>().get_or_insert_with(|| {
            resolver.unresolved().flat_map(|it| index.ids_with(importing(it))).collect()
        });
        found.extend(names.iter().flat_map(|&it| index.ids_with_all(&[first, importing(it)])));
        found.extend(index.ids_with(first).filter(|id| unresolved.contains(id)));
        Ok(found)
    }

    fn leads_to(
        &self,
        notes: &mut Notes,
        importer: &Path,
        import: &Import,
        module: &Path,
        fact: &Fact,
    ) -> bool {
        let (resolver, name) = (notes.get::<Resolver>(), changed_name(fact));
        let is_listed =
            name.is_some_and(|name| import.bindings.iter().any(|it| it.0 == Takes::Name(name)));
        resolver.leads_to(importer, &import.source, module, name.is_some())
            || (is_listed && resolver.is_unresolved(importer, &import.source))
    }

    fn may_import(&self, notes: &mut Notes, importer: &Path, module: &Path, fact: &Fact) -> bool {
        let (text, by_name) = (read(importer).unwrap_or_default(), changed_name(fact).is_some());
        specifiers(&text)
            .any(|it| notes.get::<Resolver>().leads_to(importer, it.text, module, by_name))
    }

    fn sight(
        &self,
        _: &mut Spread<'_>,
        _: &Path,
        outline: &Outline,
        _: &Arc<Path>,
        fact: &Fact,
    ) -> Option<Sight> {
        let word = *fact.names.first()?;
        let mut own = outline.names.iter().filter(|it| it.word == word && !it.is_member());
        let is_hidden = (outline.is_module || outline.is_commonjs)
            && own.any(|it| it.visibility != Visibility::Everywhere);
        (!is_hidden).then_some(Sight::Global(GLOBAL_OBJECTS))
    }
}
