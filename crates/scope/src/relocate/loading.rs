//! Playing through how modules load each other, to find the cycles that fail.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{Entry, File, Form, Module, Takes, Use, When};
use super::language::Loading;
use super::meaning::{Found, Step};
use super::tree::Tree;

/// What happens when a module is loaded.
#[derive(Default)]
struct Script {
    loads: Vec<Load>,
    files: Vec<Arc<File>>,
    /// They are worked out only for a module that is in a cycle.
    needs: OnceCell<Vec<Need>>,
}

/// A file, and a byte of it.
pub(crate) type Place = (Arc<File>, usize);

struct Load {
    module: Id,
    is_own_package: bool,
    /// Whether its names can be had through the import, which is not so for a package on the way.
    is_seen: bool,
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
    circling: Vec<Vec<Id>>,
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

    /// The imports of dependencies that a run has made, by the dependency's name.
    pub(crate) fn dependencies(&self, run: &Run) -> BTreeMap<String, Place> {
        let mut all = BTreeMap::new();
        for file in run
            .states
            .keys()
            .filter_map(|&id| self.scripts.get(&(id, true)))
            .flat_map(|it| &it.files)
        {
            let early = file.imports.iter().filter(|it| it.when == When::Load);
            for import in early.filter(|it| self.tree.resolve(file, "", &it.source).is_none()) {
                let name = crate::word::words(&import.source).next().unwrap_or_default();
                all.entry(name.to_owned()).or_insert((file.clone(), import.start()));
            }
        }
        all
    }

    /// The modules of the cycles that hold one of these.
    pub(crate) fn circling(&self, run: &Run, some: &BTreeSet<Module>) -> BTreeSet<Module> {
        let ids = FxHashSet::from_iter(some.iter().filter_map(|it| self.ids.get(it)));
        let cycles = run.circling.iter().filter(|cycle| cycle.iter().any(|it| ids.contains(it)));
        FxHashSet::from_iter(cycles.flatten())
            .into_iter()
            .map(|&id| self.modules[id].clone())
            .collect()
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
                let is_waiting = |it: &Load| {
                    it.is_seen && matches!(run.states.get(&it.module), Some(State::Waiting(_)))
                };
                if next == script.loads.len()
                    && match mode {
                        Loading::InOrder => script.loads.iter().any(is_waiting),
                        _ => mode == Loading::Whole && !run.circling.is_empty(),
                    }
                {
                    script.needs.get_or_init(|| {
                        script.files.iter().flat_map(|it| self.needs(it)).collect()
                    });
                }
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
                if let Some(Load { module, is_own_package, place, .. }) = script.loads.get(next) {
                    match height(*module) {
                        Some(from) if mode == Loading::Acyclic => fail("", true, place, from),
                        Some(from) if !is_own_package => {
                            run.circling.push(stack[from..].iter().map(|it| it.0).collect())
                        }
                        _ => entered = Some(*module),
                    }
                    continue;
                }
                for need in script
                    .needs
                    .get()
                    .into_iter()
                    .flatten()
                    .filter(|it| run.states.get(&it.owner) != Some(&State::Done))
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
            script.loads.extend(self.loads(&module, file));
            script.files.push(file.clone());
        }
        self.scripts.entry((id, with_tests)).or_insert(Rc::new(script)).clone()
    }

    /// In the order in which they run.
    fn loads(&mut self, own: &Module, file: &Arc<File>) -> Vec<Load> {
        let (tree, mut loads) = (self.tree, Vec::new());
        let mode = tree.language.manner().loading;
        // The imports in functions that run by then, each with the place that has it run.
        let mut late = FxHashMap::default();
        let waits = |name: &str| {
            file.entries(name)
                .iter()
                .any(|it| matches!(it, Entry::Import(at) if file.imports[*at].when == When::Call))
        };
        let early = file.imports.iter().any(|it| it.when == When::Call).then(|| early_uses(file));
        for (used, cause) in early.into_iter().flatten().filter(|it| waits(&it.0.path[0].name)) {
            if let Some(Step { entry: Entry::Import(at), .. }) =
                tree.follow(file, used).trail.first()
            {
                late.entry(*at).or_insert(cause);
            }
        }
        let values = LazyCell::new(|| {
            FxHashSet::from_iter(
                file.uses
                    .iter()
                    .filter(|it| it.context.when != When::Typing)
                    .map(|it| &it.path[0].name),
            )
        });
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
            let inner = match &import.takes {
                Takes::Name(name) => tree.language.submodule(tree, &source, name),
                _ => None,
            };
            let is_first = at == 0
                || file.imports[at - 1].statement != import.statement
                || file.imports[at - 1].source != import.source;
            let packages =
                if is_first { tree.language.packages_of(tree, &source) } else { Vec::new() };
            let all = packages.iter().map(|it| (it, import.takes == Takes::Package));
            let place =
                (file.clone(), if import.when == When::Load { import.start() } else { late[&at] });
            for (module, is_seen) in all
                .chain([&source].into_iter().chain(&inner).map(|it| (it, true)))
                .filter(|it| it.0 != own)
            {
                let is_own_package = file.path.starts_with(&module.path);
                loads.push(Load {
                    module: self.id(module),
                    is_own_package,
                    is_seen,
                    place: place.clone(),
                });
            }
        }
        loads.sort_by_key(|it| it.place.1);
        loads
    }

    fn needs(&mut self, file: &Arc<File>) -> Vec<Need> {
        let tree = self.tree;
        let uses = early_uses(file)
            .into_iter()
            .map(|(it, _)| (tree.follow(file, it), it.start(), it.context.when == When::Load));
        let copies = file.imports.iter().enumerate().filter(|(_, it)| {
            it.copies && it.when == When::Load && matches!(it.takes, Takes::Name(_))
        });
        let all =
            uses.chain(copies.map(|(at, it)| (tree.follow_import(file, at), it.start(), true)));
        let need = |(Found { trail, .. }, at, is_sure): (Found, usize, bool)| {
            let mut foreign = trail.iter().filter(|it| it.file.module != file.module);
            let is_copy = tree.language.manner().loading == Loading::InOrder
                || trail.iter().filter_map(Step::import).any(|it| it.copies);
            // An ES module is linked to the declaration itself, through any that pass it on.
            let step = if is_copy {
                foreign.next()
            } else {
                foreign.next_back().filter(|it| it.item().is_some())
            }?;
            let (name, owner) = (step.name.clone(), self.id(&tree.module(&step.file, "")));
            Some(Need { name, owner, declared: step.start(), is_sure, place: (file.clone(), at) })
        };
        all.filter_map(need).collect()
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
