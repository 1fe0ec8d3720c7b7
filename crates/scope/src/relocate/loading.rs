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

/// A file, and a byte of it.
pub(crate) type Place = (Arc<File>, usize);

struct Load {
    module: Id,
    is_own_package: bool,
    place: Place,
}

/// A name that must have its value by then.
struct Need {
    name: String,
    owner: Id,
    declared: usize,
    /// False where only a function uses it, which a call may not get to.
    is_sure: bool,
    place: Place,
}

/// A name that is needed while its module is still waiting for the one that needs it.
pub(crate) struct Failure {
    pub place: Place,
    /// The imports that lead round to it, each with its module.
    pub cycle: Vec<(Module, Place)>,
}

/// What came of loading one module first.
#[derive(Default)]
pub(crate) struct Run {
    /// By the module that needs a name, that name, and whether it is sure to.
    pub failures: BTreeMap<(Module, String, bool), Failure>,
    states: FxHashMap<Id, State>,
    /// The modules on the ways that lead back to one that is waiting, other than to a package from inside it.
    circling: BTreeSet<Id>,
}

/// A module's position among those that a loader has met.
type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// For an import of its own, at this height of the stack.
    Waiting(usize),
    Done,
}

pub(crate) struct Loader<'l, 'a> {
    tree: &'l Tree<'a>,
    modules: Vec<Module>,
    ids: FxHashMap<Module, Id>,
    /// With and without its tests.
    scripts: FxHashMap<(Id, bool), Rc<Script>>,
}

impl<'l, 'a> Loader<'l, 'a> {
    pub(crate) fn new(tree: &'l Tree<'a>) -> Self {
        let (modules, ids, scripts) = Default::default();
        Self { tree, modules, ids, scripts }
    }

    pub(crate) fn has_loaded(&self, run: &Run, module: &Module) -> bool {
        self.ids.get(module).is_some_and(|id| run.states.contains_key(id))
    }

    pub(crate) fn circling(&self, run: &Run) -> Vec<Module> {
        run.circling.iter().map(|&id| self.modules[id].clone()).collect()
    }

    fn id(&mut self, module: &Module) -> Id {
        self.ids.get(module).copied().unwrap_or_else(|| {
            self.ids.insert(module.clone(), self.modules.len());
            self.modules.push(module.clone());
            self.modules.len() - 1
        })
    }

    pub(crate) fn run(&mut self, first: &Module) -> Run {
        let (tree, mut run) = (self.tree, Run::default());
        let mode = tree.language.manner().loading;
        for start in tree.language.packages_of(tree, first).iter().chain([first]) {
            // Each module that waits, with the number of its imports that have begun.
            let (mut stack, mut entered) =
                (Vec::<(Id, Rc<Script>, usize)>::new(), Some(self.id(start)));
            loop {
                if let Some(id) = entered.take().filter(|it| !run.states.contains_key(it)) {
                    run.states.insert(id, State::Waiting(stack.len()));
                    stack.push((
                        id,
                        self.script(id, stack.is_empty() || mode != Loading::Acyclic),
                        0,
                    ));
                }
                let Some((own, script, begun)) = stack.last_mut() else { break };
                let (own, script, next) = (*own, script.clone(), *begun);
                *begun += 1;
                let height = |id: Id| match run.states.get(&id) {
                    Some(State::Waiting(height)) => Some(*height),
                    _ => None,
                };
                let import = |(_, script, begun): &(Id, Rc<Script>, usize)| {
                    script.loads.get(begun - 1).map(|it| it.place.clone())
                };
                let mut fail = |name: &str, is_sure: bool, place: &Place, from: usize| {
                    let steps = stack[from..].iter().map(|it| {
                        (self.modules[it.0].clone(), import(it).unwrap_or(place.clone()))
                    });
                    let failure = || Failure { place: place.clone(), cycle: steps.collect() };
                    run.failures
                        .entry((self.modules[own].clone(), name.to_owned(), is_sure))
                        .or_insert_with(failure);
                };
                if let Some(Load { module, is_own_package, place }) = script.loads.get(next) {
                    match height(*module) {
                        Some(from) if mode == Loading::Acyclic => fail("", true, place, from),
                        Some(from) if !is_own_package => {
                            run.circling.extend(stack[from..].iter().map(|it| it.0))
                        }
                        _ => entered = Some(*module),
                    }
                    continue;
                }
                for need in
                    script.needs.iter().filter(|it| run.states.get(&it.owner) != Some(&State::Done))
                {
                    let progress = height(need.owner).and_then(|it| import(&stack[it]));
                    if mode != Loading::InOrder
                        || progress.is_some_and(|(_, at)| at <= need.declared)
                    {
                        fail(
                            &need.name,
                            need.is_sure,
                            &need.place,
                            height(need.owner).unwrap_or(0),
                        );
                    }
                }
                run.states.insert(own, State::Done);
                stack.pop();
            }
        }
        run
    }

    fn script(&mut self, id: Id, with_tests: bool) -> Rc<Script> {
        if let Some(known) = self.scripts.get(&(id, with_tests)) {
            return known.clone();
        }
        let (tree, module, mut script) = (self.tree, self.modules[id].clone(), Script::default());
        for file in
            tree.files_of(&module).iter().filter(|it| with_tests || !tree.language.is_test(it))
        {
            script.add(self, &module, file);
        }
        self.scripts.entry((id, with_tests)).or_insert(Rc::new(script)).clone()
    }
}

impl Script {
    fn add(&mut self, loader: &mut Loader, own: &Module, file: &Arc<File>) {
        let (tree, mut needs) = (loader.tree, Vec::new());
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
                needs.push((owner, name, step.start(), is_sure, at));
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
            for module in modules.filter(|it| it != own) {
                let place = (file.clone(), late.get(&at).copied().unwrap_or(import.start()));
                self.loads.push(Load {
                    module: loader.id(&module),
                    is_own_package: file.path.starts_with(&module.path),
                    place,
                });
            }
        }
        for (owner, name, declared, is_sure, at) in needs {
            self.needs.push(Need {
                name,
                owner: loader.id(&owner),
                declared,
                is_sure,
                place: (file.clone(), at),
            });
        }
        self.loads.sort_by_key(|it| it.place.1);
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
