//! The JavaScript that still uses what an edit took away. Unless a project asks for more, no server
//! finds that.

use std::path::Path;
use std::sync::Arc;

use super::Spread;
use crate::difference::Difference;
use crate::files::Late;
use crate::links::script;
use crate::outline::{Binding, Import, Name, Outline, Takes, Use, Visibility};
use crate::text::extension;
use crate::word::Word;
use crate::{Dangling, Role};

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
    /// Notes the top-level names that a file has lost, and whether it still uses one itself.
    pub(super) fn note_losses(&mut self, file: &Arc<Path>, new: &Outline, found: &[Difference]) {
        // Code that does not parse has its own error, and seems to have lost much.
        if new.is_unread() || new.errors != 0 {
            return;
        }
        let is_top_level = |it: &&Name| matches!(it.binding, Binding::TopLevel | Binding::Implied);
        let gone = found.iter().filter(|it| it.is_gone).map(|it| it.name).filter(is_top_level);
        let bindings = || new.imports.iter().flat_map(|it| &it.bindings);
        let lists_exports = lists_exports(new);
        let mut exports = Vec::new();
        for name in gone.filter(|it| it.word != Word::EVERYTHING) {
            let kept = || new.names.iter().filter(is_top_level).filter(|it| it.word == name.word);
            let is_exported = |it: &Name| it.visibility != Visibility::File;
            if is_exported(name) && !kept().any(is_exported) && lists_exports {
                exports.push(name.text.clone());
            }
            // An export of a name does not declare it.
            let is_declared = kept().any(|it| it.is_declaration() || !is_exported(it))
                || bindings().any(|it| it.1 == name.word);
            let is_use =
                |it: Use| it.is_bare() && it.role != Role::Declaration && !it.is(Use::KEYWORD);
            // A script's names are global, so another script may have taken one over.
            let is_own = (new.is_module || new.is_commonjs) && name.binding == Binding::TopLevel;
            if is_own && !is_declared && new.uses_of(name.word).any(|it| is_use(it.1)) {
                self.note_dangling(file, &name.text);
            }
        }
        if !exports.is_empty() {
            self.losses.push(Loss { file: file.clone(), exports: Some(exports) });
        }
    }

    /// Looks for the uses of all losses, in the changed files and the first ring.
    pub(super) fn find_dangling(&mut self) -> Result<(), Late> {
        let losses = std::mem::take(&mut self.losses);
        let near = self.found.iter().filter(|it| it.1.ring == 1).map(|it| it.0);
        let files = near.chain(self.changed.keys()).filter(|it| !losses.is_empty() && is_plain(it));
        for path in Vec::from_iter(files.cloned()) {
            let outline = self.outline(&path)?;
            for (import, loss) in
                outline.imports.iter().flat_map(|it| losses.iter().map(move |loss| (it, loss)))
            {
                let (resolver, source) = (&mut self.files.resolver, &import.source);
                if !resolver.leads_to(&path, source, &script::module_of(&loss.file), false) {
                    continue;
                }
                let lost = match &loss.exports {
                    None => resolver.module(&path, source).is_none().then_some(source),
                    Some(names) => names.iter().find(|it| takes(&outline, import, Word::of(it))),
                };
                lost.into_iter().for_each(|name| self.note_dangling(&path, name));
            }
        }
        Ok(())
    }

    fn note_dangling(&mut self, path: &Path, name: &str) {
        if is_plain(path) && self.dangling.iter().all(|it| it.path != path) {
            self.dangling.push(Dangling { path: path.to_owned(), name: name.to_owned() });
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
        let is_read = |(at, _): (usize, Use)| {
            outline.uses.get(at + 1).is_some_and(|it| it.is(Use::CHAINED) && it.word == name)
        };
        takes == Takes::Name(name)
            || (takes == Takes::Module && outline.uses_of(local).any(is_read))
    })
}
