//! Playing through how modules load each other, to find the cycles that fail.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{Entry, File, Form, Module, Takes, Use, When};
use super::language::Loading;
use super::meaning::{Meaning, Step};
use super::tree::Tree;

/// What happens when a module is loaded.
#[derive(Default)]
struct Script {
    loads: Vec<Load>,
    needs: Vec<Need>,
}

struct Load {
    module: Module,
    file: Arc<File>,
    at: usize,
}

/// A name that must have its value by then.
struct Need {
    name: String,
    owner: Module,
    declared: usize,
    /// False where only a function uses it, which a call may not get to.
    is_sure: bool,
    file: Arc<File>,
    at: usize,
}

/// A name that is needed while its module is still waiting for the one that needs it.
pub(crate) struct Failure {
    pub file: Arc<File>,
    pub at: usize,
    /// The imports that lead round to it, each with its module.
    pub cycle: Vec<(Module, Arc<File>, usize)>,
}

/// What came of loading one module first.
#[derive(Default)]
pub(crate) struct Run {
    /// By the module that needs a name, that name, and whether it is sure to.
    pub failures: BTreeMap<(Module, String, bool), Failure>,
    pub loaded: FxHashSet<Module>,
    /// The modules on the ways that lead back to one that is waiting, other than to a package from inside it.
    pub circling: BTreeSet<Module>,
}

pub(crate) struct Loader<'l, 'a> {
    tree: &'l Tree<'a>,
    scripts: FxHashMap<(Module, bool), Rc<Script>>,
}

impl<'l, 'a> Loader<'l, 'a> {
    pub(crate) fn new(tree: &'l Tree<'a>) -> Self {
        Self { tree, scripts: FxHashMap::default() }
    }

    pub(crate) fn run(&mut self, first: &Module) -> Run {
        let (tree, mut run) = (self.tree, Run::default());
        let (mode, mut done) = (tree.language.manner().loading, FxHashSet::default());
        for start in tree.language.packages_of(tree, first).iter().chain([first]) {
            // Each module that waits, with the number of its imports that have begun.
            let mut stack = Vec::<(Module, Rc<Script>, usize)>::new();
            if run.loaded.insert(start.clone()) {
                stack.push((start.clone(), self.script(start, true), 0));
            }
            while let Some((_, script, begun)) = stack.last_mut() {
                let (script, next) = (script.clone(), *begun);
                *begun += 1;
                let waiting = |module: &Module| stack.iter().position(|it| it.0 == *module);
                let mut fail =
                    |name: &str, is_sure: bool, file: &Arc<File>, at: usize, from: usize| {
                        let import = |(module, script, begun): &(Module, Rc<Script>, usize)| {
                            script
                                .loads
                                .get(begun - 1)
                                .map(|it| (module.clone(), it.file.clone(), it.at))
                        };
                        let mut cycle = Vec::from_iter(stack[from..].iter().filter_map(import));
                        cycle.extend(stack.last().map(|it| (it.0.clone(), file.clone(), at)));
                        run.failures
                            .entry((tree.module(file, ""), name.to_owned(), is_sure))
                            .or_insert(Failure { file: file.clone(), at, cycle });
                    };
                if let Some(Load { module, file, at }) = script.loads.get(next) {
                    if let Some(from) = waiting(module) {
                        if mode == Loading::Acyclic {
                            fail("", true, file, *at, from);
                        }
                        if !file.path.starts_with(&module.path) {
                            run.circling.extend(stack[from..].iter().map(|it| it.0.clone()));
                        }
                    }
                    if run.loaded.insert(module.clone()) {
                        stack.push((
                            module.clone(),
                            self.script(module, mode != Loading::Acyclic),
                            0,
                        ));
                    }
                    continue;
                }
                for Need { name, owner, declared, is_sure, file, at } in
                    script.needs.iter().filter(|it| !done.contains(&it.owner))
                {
                    let from = waiting(owner);
                    let progress = from.and_then(|it| stack[it].1.loads.get(stack[it].2 - 1));
                    if mode != Loading::InOrder || progress.is_some_and(|it| it.at <= *declared) {
                        fail(name, *is_sure, file, *at, from.unwrap_or(0));
                    }
                }
                done.extend(stack.pop().map(|it| it.0));
            }
        }
        run
    }

    fn script(&mut self, module: &Module, with_tests: bool) -> Rc<Script> {
        let tree = self.tree;
        let script = self.scripts.entry((module.clone(), with_tests)).or_insert_with(|| {
            let mut script = Script::default();
            for file in
                tree.files_of(module).iter().filter(|it| with_tests || !tree.language.is_test(it))
            {
                script.add(tree, module, file);
            }
            Rc::new(script)
        });
        script.clone()
    }
}

impl Script {
    fn add(&mut self, tree: &Tree, own: &Module, file: &Arc<File>) {
        let mode = tree.language.manner().loading;
        let mut need = |trail: &[Step], at: usize, is_sure: bool| {
            let mut foreign = trail.iter().filter(|it| tree.module(&it.file, "") != *own);
            // An ES module is linked to the declaration itself, through any that pass it on.
            let copies = trail.iter().filter_map(Step::import).any(|it| it.copies)
                || mode == Loading::InOrder;
            if let Some(step) = if copies {
                foreign.next()
            } else {
                foreign.next_back().filter(|it| it.item().is_some())
            } {
                let (name, owner) = (step.name.clone(), tree.module(&step.file, ""));
                self.needs.push(Need {
                    name,
                    owner,
                    declared: step.start(),
                    is_sure,
                    file: file.clone(),
                    at,
                });
            }
        };
        // The imports in functions that run by then, each with the place that has it run.
        let mut late = FxHashMap::default();
        for (used, cause) in early_uses(file).into_iter().filter(|_| mode != Loading::Acyclic) {
            let trail = tree.follow(file, used).trail;
            need(&trail, used.start(), used.context.when == When::Load);
            if let Some(Step { entry: Entry::Import(at), .. }) =
                trail.first().filter(|it| it.import().is_some_and(|it| it.when == When::Call))
            {
                late.entry(*at).or_insert(cause);
            }
        }
        let values = FxHashSet::from_iter(
            file.uses
                .iter()
                .filter(|it| it.context.when != When::Typing)
                .map(|it| &it.path[0].name),
        );
        for (at, import) in file
            .imports
            .iter()
            .enumerate()
            .filter(|it| it.1.when == When::Load || late.contains_key(&it.0))
        {
            // A compiler leaves out an import that only types use.
            let is_erased = mode == Loading::Whole
                && !import.copies
                && !import.is_unbound
                && import.takes != Takes::Nothing
                && !values.contains(&import.local);
            let Some(source) = tree.resolve(file, "", &import.source).filter(|_| !is_erased) else {
                continue;
            };
            let found = (import.copies
                && import.when == When::Load
                && matches!(import.takes, Takes::Name(_)))
            .then(|| tree.follow_import(file, at));
            found.iter().for_each(|it| need(&it.trail, import.start(), true));
            let inner = found.and_then(|it| match it.meaning {
                Meaning::Module(module) if it.trail.is_empty() => Some(module),
                _ => None,
            });
            let modules =
                tree.language.packages_of(tree, &source).into_iter().chain([source]).chain(inner);
            let load = |module| Load {
                module,
                file: file.clone(),
                at: late.get(&at).copied().unwrap_or(import.start()),
            };
            self.loads.extend(modules.filter(|it| it != own).map(load));
        }
        self.loads.sort_by_key(|it| it.at);
    }
}

/// The uses that run as a file is loaded: those at its top, and in its functions that those call.
/// Each comes with the place at the top that leads to it.
fn early_uses(file: &File) -> Vec<(&Use, usize)> {
    let with = |when: When| move |it: &&Use| it.form == Form::Code && it.context.when == when;
    let mut uses =
        Vec::from_iter(file.uses.iter().filter(with(When::Load)).map(|it| (it, it.start())));
    let (mut called, mut next) = (FxHashSet::default(), 0);
    while let Some(&(used, cause)) = uses.get(next) {
        next += 1;
        for entry in file.entries(&used.path[0].name).iter().filter(|_| is_called(file, used)) {
            if let Entry::Item(at) = *entry
                && called.insert(at)
            {
                let span = &file.items[at].span;
                let rest =
                    file.uses[file.uses.partition_point(|it| it.start() < span.start)..].iter();
                uses.extend(
                    rest.take_while(|it| it.start() < span.end)
                        .filter(with(When::Call))
                        .map(|it| (it, cause)),
                );
            }
        }
    }
    uses
}

pub(crate) fn is_called(file: &File, used: &Use) -> bool {
    let end = used.path.last().map_or(0, |it| it.span.end);
    file.text[end..].starts_with(['(', '<']) || file.text[..used.start()].ends_with('@')
}
