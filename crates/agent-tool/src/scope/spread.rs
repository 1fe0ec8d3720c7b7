//! Follows touched names from module to module, until no more are touched.
//!
//! A module is known by its last name alone, so two `types.py` are one. That can only add files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::outline::{ALL, ANY, BARE, EVERYTHING, Mention, Outline, Reach, UNRESOLVED};
use super::word::Word;
use super::{Change, Found, WordIndex};

/// By folder, the pairs of a module's name and another name that its configuration gives it.
pub(super) type Aliases = HashMap<PathBuf, Vec<(Word, Word)>>;

pub(super) struct Language {
    pub outline: fn(&Path, &str) -> Outline,
    /// The names under which a file can be imported.
    pub module_names: fn(&Path, &mut Aliases) -> Vec<Word>,
}

pub(super) fn search(
    language: &Language,
    changes: &[&Change],
    index: &mut WordIndex,
    deadline: Instant,
) -> Found {
    let mut found = Found::default();
    let mut touched = Touched::default();
    let mut aliases = Aliases::new();
    let mut changed = HashMap::new();
    for change in changes {
        if Instant::now() >= deadline {
            found.cut_short = true;
            return found;
        }
        let [old, new] = [&change.old, &change.new].map(|text| match text {
            Some(text) => (language.outline)(&change.path, text),
            None => Outline::opaque(),
        });
        let mut names = old.differences(&new);
        if old.opaque || new.opaque {
            names.insert((Reach::Importers, EVERYTHING.to_owned()));
        }
        let modules = (language.module_names)(&change.path, &mut aliases);
        let mut local = HashSet::new();
        for (reach, name) in names {
            touched.declare(reach, Word::of(&name), &modules, &mut local);
            found.names.extend((name != EVERYTHING).then_some(name));
        }
        touched.visit(&new, &modules, local.clone());
        changed.insert(change.path.as_path(), (Arc::new(new), local));
    }
    for steps in 1.. {
        let leads = std::mem::take(&mut touched.leads);
        let files = leads.into_iter().flat_map(|word| index.files_with(word));
        let files: BTreeSet<_> = files.cloned().collect();
        if files.is_empty() {
            break;
        }
        let mut next = Vec::new();
        for path in files {
            if Instant::now() >= deadline {
                found.cut_short = true;
                return found;
            }
            let on_disk = || Some((index.outline(&path, language.outline)?, HashSet::new()));
            let Some((outline, local)) = changed.get(&*path).cloned().or_else(on_disk) else {
                continue;
            };
            let hit = |mentions: &[Mention]| touched.hits(mentions, &outline, &local);
            let stars = || outline.stars.iter().any(|&it| touched.holds(it, ANY));
            if outline.opaque || hit(&outline.uses) || stars() {
                found.files.entry(path.clone()).or_insert(steps);
            } else if !outline.items.iter().any(|item| hit(&item.mentions)) {
                continue;
            }
            next.push((path, outline, local));
        }
        // Apart from the loop above, so that `steps` does not depend on the order of the files.
        for (path, outline, local) in next {
            let modules = (language.module_names)(&path, &mut aliases);
            touched.visit(&outline, &modules, local);
        }
    }
    found
}

#[derive(Default)]
struct Touched {
    by_module: HashMap<Word, HashSet<Word>>,
    everywhere: HashSet<Word>,
    /// Files that hold one of these words are due another look.
    leads: BTreeSet<Word>,
}

impl Touched {
    fn holds(&self, module: Word, name: Word) -> bool {
        self.by_module.get(&module).is_some_and(|names| {
            (name == ANY && module != UNRESOLVED) || names.contains(&name) || names.contains(&ALL)
        })
    }

    fn hits(&self, mentions: &[Mention], file: &Outline, local: &HashSet<Word>) -> bool {
        mentions.iter().any(|&(qualifier, name)| {
            self.everywhere.contains(&name)
                || match qualifier {
                    BARE => {
                        local.contains(&name) || file.stars.iter().any(|&it| self.holds(it, name))
                    }
                    module => self.holds(module, name),
                }
        })
    }

    fn declare(&mut self, reach: Reach, name: Word, modules: &[Word], local: &mut HashSet<Word>) {
        match reach {
            Reach::File => {
                local.insert(name);
            }
            Reach::Everywhere => {
                if self.everywhere.insert(name) {
                    self.leads.insert(name);
                }
            }
            Reach::Importers => {
                for &module in modules {
                    let unresolved = module == UNRESOLVED;
                    // These would match the imports of every package.
                    if unresolved && (name == ALL || name == Word::of("default")) {
                        continue;
                    }
                    if self.by_module.entry(module).or_default().insert(name) {
                        self.leads.insert(if unresolved { name } else { module });
                    }
                }
            }
        }
    }

    /// Touches the items of one file that rest on something touched.
    fn visit(&mut self, file: &Outline, modules: &[Word], mut local: HashSet<Word>) {
        let starred = file.stars.iter().filter_map(|it| self.by_module.get(it));
        let passed_on: Vec<_> = starred.flatten().copied().collect();
        for name in passed_on.into_iter().chain(file.opaque.then_some(ALL)) {
            self.declare(Reach::Importers, name, modules, &mut local);
        }
        let mut waiting: Vec<_> = file.items.iter().collect();
        loop {
            let before = waiting.len();
            waiting.retain(|item| {
                let hit = self.hits(&item.mentions, file, &local);
                for (reach, name) in item.names.iter().filter(|_| hit) {
                    self.declare(*reach, Word::of(name), modules, &mut local);
                }
                !hit
            });
            if waiting.len() == before {
                return;
            }
        }
    }
}
