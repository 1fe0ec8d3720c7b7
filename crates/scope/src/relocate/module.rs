//! Moving a whole module whose name is given by where it is declared, as Rust's is.
//!
//! Its files and its declaration go first. Each path that then means something else is written anew.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{File, Form, Import, Module, Takes, Use};
use super::imports::{Batch, Spot};
use super::meaning::Meaning;
use super::tree::Tree;
use super::widen::{Origins, widened};
use super::{Obstacle, Plan, unused};

/// A module's new place, before any path to it has changed.
pub(crate) struct Rehomed {
    /// The module's own file.
    pub file: PathBuf,
    /// The files and folders that move.
    pub renames: Vec<(PathBuf, PathBuf)>,
    /// The texts that declare it in its new place only.
    pub texts: Vec<(PathBuf, String)>,
}

struct Repair<'r, 'a> {
    before: &'r Tree<'a>,
    /// The new path of each of the module's files.
    paths: BTreeMap<PathBuf, PathBuf>,
    /// The old paths of the files that may have to change.
    files: BTreeSet<PathBuf>,
    obstacles: Vec<Obstacle>,
}

pub(super) fn plan(before: &Tree, Rehomed { file, renames, texts }: Rehomed) -> Plan {
    let module = Module::at(&file);
    let near = before.language.neighbours(before, &module);
    let rebased = |path: &PathBuf| {
        let new = renames.iter().find_map(|(from, to)| warden_catalog::rebased(path, from, to))?;
        Some((path.clone(), new))
    };
    let paths = BTreeMap::from_iter(near.iter().filter_map(rebased));
    let files = BTreeSet::from_iter(near.iter().cloned().chain(before.importers(&module)));
    let carried = paths.iter().flat_map(|(old, new)| {
        [(old.clone(), None), (new.clone(), before.text(old).map(|it| it.to_string()))]
    });
    let mut after = before.with(carried.chain(texts.into_iter().map(|it| (it.0, Some(it.1)))));
    let mut repair = Repair { before, paths, files, obstacles: Vec::new() };
    // An import that is written anew goes to another place in its file, so all are done at once.
    after = after.with(repair.imports(&after));
    after = after.with(repair.uses(&after));

    let changed = Vec::from_iter(repair.files.iter().map(|it| repair.path(it)));
    let old_paths =
        BTreeMap::from_iter(repair.paths.iter().map(|(old, new)| (new.clone(), old.clone())));
    let old = |module: Module| Module {
        path: old_paths.get(&module.path).unwrap_or(&module.path).clone(),
        ..module
    };
    let origins = Origins {
        files: near,
        touch: &|file, _, inner| repair.module(before.module(file, inner)),
        item: &|file, item| old(after.module(file, &item.inner)),
        path: &|path| repair.path(path),
    };
    let (texts, narrow) = widened(before, &after, &origins, &changed, &[]);
    let after = after.with(texts);
    let pairs = Vec::from_iter(repair.files.iter().map(|it| (it.clone(), repair.path(it))));
    let after = after.with(unused::tidied(before, &after, &pairs));
    repair.check(&after);
    if let Some(old) = before
        .file(&file)
        .filter(|it| !renames.iter().any(|(from, _)| *from == crate::text::folder(&it.path)))
    {
        let why = "this names a file by a path from its own folder";
        let ties = old
            .ties
            .iter()
            .filter(|it| it.is_to_folder && old.path.parent() != repair.path(&old.path).parent());
        repair
            .obstacles
            .extend(Vec::from_iter(ties.map(|it| before.obstacle(&old, it.span.start, why))));
    }

    let mut plan =
        Plan { obstacles: [repair.obstacles, narrow].concat(), renames, ..Plan::default() };
    for (path, text) in after.texts.iter().filter_map(|(path, text)| Some((path, text.clone()?))) {
        let path = old_paths.get(path).unwrap_or(path);
        let old = before.text(path);
        plan.texts.extend((old.as_ref() != Some(&text)).then(|| (path.clone(), (old, text))));
    }
    plan
}

impl Repair<'_, '_> {
    fn path(&self, old: &Path) -> PathBuf {
        self.paths.get(old).map_or(old, |it| it).to_owned()
    }

    fn module(&self, old: Module) -> Module {
        Module { path: self.path(&old.path), ..old }
    }

    fn after(&self, meaning: Meaning) -> Meaning {
        match meaning {
            Meaning::Module(module) => Meaning::Module(self.module(module)),
            Meaning::Item(module, names) => Meaning::Item(self.module(module), names),
            outside => outside,
        }
    }

    fn pairs(&self, after: &Tree) -> Vec<(Arc<File>, Arc<File>)> {
        self.files
            .iter()
            .filter_map(|it| self.before.file(it).zip(after.file(&self.path(it))))
            .collect()
    }

    /// The path from the root to what is meant, for code that began its path with `model`.
    fn spell(
        &self,
        after: &Tree,
        file: &File,
        meaning: Meaning,
        model: &str,
    ) -> Option<Vec<String>> {
        let (module, names) = match meaning {
            Meaning::Module(module) => (module, Vec::new()),
            Meaning::Item(module, names) => (module, names),
            Meaning::Outside(names) => return Some(names),
        };
        let path = after.language.spell(after, file, &module, &[model]).ok()?;
        Some(path.split(after.language.manner().joint).map(str::to_owned).chain(names).collect())
    }

    fn imports(&self, after: &Tree) -> Vec<(PathBuf, Option<String>)> {
        let (mut batch, joint) = (Batch::default(), after.language.manner().joint);
        for (old, new) in self.pairs(after) {
            for (at, import) in new.imports.iter().enumerate().take(old.imports.len()) {
                let meant = self.after(self.before.follow_import(&old, at).meaning);
                let source = self.after(self.before.source_of(&old, &old.imports[at]));
                let path = match (&import.takes, &meant) {
                    _ if after.follow_import(&new, at).meaning == meant => continue,
                    // What another import passes on is mended there.
                    (Takes::Name(_), _)
                        if after.source_of(&new, import) == source
                            && self.is_passed_on(&old, at) =>
                    {
                        continue;
                    }
                    (Takes::Name(name), Meaning::Item(..) | Meaning::Outside(_))
                        if !import.source.is_empty() =>
                    {
                        self.spell(after, &new, source, &import.source)
                            .map(|it| [it, vec![name.clone()]].concat())
                    }
                    _ => self.spell(after, &new, meant, &import.source),
                };
                let Some(mut path) = path else { continue };
                let name = (import.takes != Takes::All).then(|| path.pop()).flatten();
                let mended = Import {
                    source: path.join(joint),
                    takes: name.map_or(Takes::All, Takes::Name),
                    ..import.clone()
                };
                batch.of(&new).swap(at, mended);
            }
        }
        batch.texts(after)
    }

    /// Whether the name that an import takes is an import in its source too.
    fn is_passed_on(&self, file: &Arc<File>, at: usize) -> bool {
        let (trail, takes) = (self.before.follow_import(file, at).trail, &file.imports[at].takes);
        trail.iter().any(|step| step.import().is_some() && *takes == Takes::Name(step.name.clone()))
    }

    fn uses(&self, after: &Tree) -> Vec<(PathBuf, Option<String>)> {
        let (mut batch, joint) = (Batch::default(), after.language.manner().joint);
        for (old, new) in self.pairs(after) {
            for (was, used) in self.differing(after, &old, &new) {
                let meant = |length| self.after(self.before.follow_part(&old, was, length).meaning);
                let is_module = |length: &usize| matches!(meant(*length), Meaning::Module(_));
                let length = (1..used.path.len()).rfind(is_module);
                let Some(mut path) =
                    self.spell(after, &new, meant(length.unwrap_or(1)), &used.path[0].name)
                else {
                    continue;
                };
                if let Some(length) = length {
                    batch
                        .of(&new)
                        .changes
                        .push((used.start()..used.path[length - 1].span.end, path.join(joint)));
                } else if let Some(name) =
                    path.pop().filter(|_| !path.is_empty() && used.context.inner.is_empty())
                {
                    // It came by an import of all, which no longer sees it.
                    let import = after.language.import(after, &new, path.join(joint), Ok(&name));
                    batch
                        .of(&new)
                        .added
                        .push((Spot::Top, Import { local: used.path[0].name.clone(), ..import }));
                }
            }
        }
        batch.texts(after)
    }

    fn differing<'f>(
        &self,
        after: &Tree,
        old: &'f Arc<File>,
        new: &'f Arc<File>,
    ) -> Vec<(&'f Use, &'f Use)> {
        let differs = |(was, used): &(&Use, &Use)| {
            was.form != Form::Implied
                && after.follow(new, used).meaning
                    != self.after(self.before.follow(old, was).meaning)
        };
        old.uses.iter().zip(&new.uses).filter(differs).collect()
    }

    fn check(&mut self, after: &Tree) {
        for (old, new) in self.pairs(after) {
            if let Some((was, _)) = self.differing(after, &old, &new).first() {
                self.obstacles.push(self.before.obstacle(
                    &old,
                    was.start(),
                    "this would mean something else",
                ));
            }
        }
    }
}
