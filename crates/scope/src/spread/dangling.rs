//! The JavaScript that still uses what an edit took away. Unless a project asks for more, no server
//! finds that.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::Spread;
use crate::difference::Difference;
use crate::files::Late;
use crate::links::script;
use crate::links::script_scopes::undeclared;
use crate::outline::{Binding, Import, Name, Outline, Takes, Use, Visibility};
use crate::text::extension;
use crate::word::Word;
use crate::{Change, Dangling, Role};

/// What a module no longer offers.
pub(super) struct Loss {
    file: Arc<Path>,
    /// `None` if the file itself is gone.
    exports: Option<Vec<Box<str>>>,
}

impl Loss {
    pub(super) fn of_file(file: Arc<Path>) -> Self {
        Self { file, exports: None }
    }
}

impl Spread<'_> {
    /// Notes the top-level names that a file has lost, and those that it still uses itself.
    pub(super) fn note_losses(
        &mut self,
        change: &Change,
        [old, new]: [&Outline; 2],
        found: &[Difference],
    ) {
        // Code that does not parse has its own error, and seems to have lost much.
        if new.is_unread() || new.errors != 0 {
            return;
        }
        let is_top_level = |it: &&Name| matches!(it.binding, Binding::TopLevel | Binding::Implied);
        let is_exported = |it: &&Name| is_top_level(it) && it.visibility != Visibility::File;
        let gone = found.iter().filter(|it| it.is_gone).map(|it| it.name).filter(is_top_level);
        let gone = gone.filter(|it| it.word != Word::EVERYTHING);
        let is_kept =
            |name: &Name| new.names.iter().filter(is_exported).any(|it| it.word == name.word);
        let exports =
            gone.clone().filter(|it| is_exported(it) && !is_kept(it) && lists_exports(new));
        let (file, exports) = (&*change.path, Vec::from_iter(exports.map(|it| it.text.clone())));

        // A script's names are global, so another script may have taken one over.
        let is_module = [old, new].iter().any(|it| it.is_module || it.is_commonjs);
        let is_mentioned = |it: &&Name| {
            is_module && is_plain(file) && new.uses_of(it.word).any(|it| it.1.is_bare())
        };
        let names = gone.filter(is_mentioned).map(|it| &*it.text).collect();
        let text = change.new.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        let read = exports.iter().filter(|it| reads_member(new, Word::of("exports"), Word::of(it)));
        for name in
            undeclared(file, text, names, self.deadline).into_iter().chain(read.map(|it| &**it))
        {
            self.note_dangling(file, name);
        }
        if !exports.is_empty() {
            self.losses.push(Loss { file: file.into(), exports: Some(exports) });
        }
    }

    /// Looks for the uses of all losses, in the changed files and the first ring.
    pub(super) fn find_dangling(&mut self) -> Result<(), Late> {
        let losses = std::mem::take(&mut self.losses);
        let near = self.found.iter().filter(|it| it.1.ring == 1).map(|it| it.0);
        let files = near.chain(self.changed.keys()).filter(|it| !losses.is_empty() && is_plain(it));
        for path in Vec::from_iter(files.cloned()) {
            let outline = self.outline(&path)?;
            if Instant::now() >= self.deadline {
                return Err(Late);
            }
            for import in &outline.imports {
                let is_found = self.files.resolver.module(&path, &import.source).is_some();
                for loss in losses.iter().filter(|it| it.exports.is_some() || !is_found) {
                    for name in self.lost_through(&path, &outline, import, loss) {
                        self.note_dangling(&path, name);
                    }
                }
            }
        }
        Ok(())
    }

    /// What one import of a file no longer gives it, for one loss. Where that is of a whole file,
    /// the import must be known to lead nowhere.
    fn lost_through<'a>(
        &mut self,
        path: &Path,
        outline: &Outline,
        import: &'a Import,
        loss: &'a Loss,
    ) -> Vec<&'a str> {
        let (resolver, source) = (&mut self.files.resolver, &*import.source);
        let leads_there = resolver.leads_to(path, source, &script::module_of(&loss.file), false);
        let Some(names) = &loss.exports else {
            // The importer may itself be the lost file, in another folder.
            let is_moved =
                self.changed.contains_key(path) && path.file_name() == loss.file.file_name();
            let was_found =
                leads_there || (is_moved && resolver.module(&loss.file, source).is_some());
            return Vec::from_iter(was_found.then_some(source));
        };
        names
            .iter()
            .map(|it| &**it)
            .filter(|it| leads_there && takes(outline, import, Word::of(it)))
            .collect()
    }

    fn note_dangling(&mut self, path: &Path, name: &str) {
        if is_plain(path) {
            self.dangling.insert(Dangling { path: path.to_owned(), name: name.to_owned() });
        }
    }
}

/// Whether a module names all that it exports. With `export *` or `module.exports = other` it does not.
fn lists_exports(outline: &Outline) -> bool {
    let mut bindings = outline.imports.iter().flat_map(|it| &it.bindings);
    let is_computed = |name: &Name| {
        let mut words = outline.uses.iter().filter(|it| it.item == name.item).map(|it| it.word);
        words.any(|word| word != Word::of("module") && word != Word::of("exports"))
    };
    bindings.all(|it| it.0 != Takes::Star)
        && !outline.names.iter().any(|it| it.word == Word::EVERYTHING && is_computed(it))
}

fn is_plain(path: &Path) -> bool {
    matches!(extension(path), "js" | "jsx" | "mjs" | "cjs")
}

/// Whether a file takes a name through this import: in its list, or as a member of the module.
fn takes(outline: &Outline, import: &Import, name: Word) -> bool {
    import.bindings.iter().any(|&(takes, local)| {
        takes == Takes::Name(name) || (takes == Takes::Module && reads_member(outline, local, name))
    })
}

/// Whether a member follows a use of `owner`, as in `a.b` or `require("a").b`.
fn reads_member(outline: &Outline, owner: Word, name: Word) -> bool {
    let mut next = outline.uses_of(owner).filter_map(|(at, _)| outline.uses.get(at + 1));
    next.any(|it| it.word == name && it.role == Role::Member && !it.is(Use::KEYWORD))
}
