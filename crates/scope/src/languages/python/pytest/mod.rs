//! pytest gives a test the fixtures that its parameters name.
//!
//! A fixture that was never declared, or that may come from a plugin or a base class, is left to
//! pytest.

mod module;
pub(super) mod settings;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use warden_catalog::module_name;

use self::module::{Fixture, Module, Request};
use crate::text::{extension, file_name};
use crate::word::occurrences;
use crate::{Bound, Named, Sources, Unbound};

/// A file, and where a fixture's name starts in it.
type Place = (PathBuf, usize);

/// The modules of one tree, each parsed once.
struct Suite<'a> {
    sources: &'a Sources<'a>,
    modules: RefCell<HashMap<PathBuf, Rc<Module>>>,
    /// By name, the files that may declare a fixture with it.
    declaring: RefCell<HashMap<String, Vec<PathBuf>>>,
}

impl<'a> Suite<'a> {
    fn new(sources: &'a Sources<'a>) -> Self {
        Self { sources, modules: RefCell::default(), declaring: RefCell::default() }
    }

    fn module(&self, path: &Path) -> Rc<Module> {
        let read = || Rc::new(Module::read(self.sources, path));
        Rc::clone(self.modules.borrow_mut().entry(path.to_owned()).or_insert_with(read))
    }

    /// The fixtures of this name in a file that are as wanted.
    fn in_file(&self, path: &Path, name: &str, wanted: impl Fn(&Fixture) -> bool) -> Vec<Place> {
        let (text, module) = (self.sources.text(path), self.module(path));
        let found =
            module.fixtures.iter().filter(|it| text[it.name.clone()] == *name && wanted(it));
        found.map(|it| (path.to_owned(), it.name.start)).collect()
    }

    /// The same in every file.
    fn anywhere(&self, name: &str, wanted: impl Fn(&Path, &Fixture) -> bool) -> Vec<Place> {
        let search = || {
            let with_fixtures = self.sources.files_with("fixture");
            let mut files = self.sources.files_with(name);
            files.retain(|it| extension(it) == "py" && with_fixtures.binary_search(it).is_ok());
            files
        };
        let files =
            self.declaring.borrow_mut().entry(name.to_owned()).or_insert_with(search).clone();
        files.iter().flat_map(|path| self.in_file(path, name, |it| wanted(path, it))).collect()
    }

    /// The fixtures that a request may get: its class's, its module's, the nearest `conftest.py`'s,
    /// or else a plugin's. One that asks for its own name gets the one that it overrides.
    fn resolve(&self, path: &Path, request: &Request, name: &str) -> Vec<Place> {
        let is_other =
            |file: &Path, it: &Fixture| file != path || request.asker != Some(it.name.start);
        let of_class = self.in_file(path, name, |it| {
            it.class.is_some() && it.class == request.class && is_other(path, it)
        });
        let of_module = |file: &Path| {
            let text = self.sources.text(file);
            let own = self.in_file(file, name, |it| it.class.is_none() && is_other(file, it));
            let has = |text: &str, word: &str| occurrences(text, word).next().is_some();
            let imports = self.module(file).imports.clone().into_iter().map(|it| &text[it]);
            let imports = Vec::from_iter(imports.filter(|it| it.ends_with('*') || has(it, name)));
            if !own.is_empty() || imports.is_empty() {
                return own;
            }
            self.anywhere(name, |other, it| {
                let is_imported = |module| imports.iter().any(|it| has(it, module));
                it.class.is_none()
                    && is_other(other, it)
                    && module_name(other).is_some_and(is_imported)
            })
        };
        let conftests = path.ancestors().skip(1).map(|folder| folder.join("conftest.py"));
        let modules = [path.to_owned()].into_iter().chain(conftests).map(|it| of_module(&it));
        let mut nearest =
            [of_class].into_iter().chain(modules).find(|it| !it.is_empty()).unwrap_or_else(|| {
                self.anywhere(name, |file, it| {
                    it.class.is_none() && is_other(file, it) && self.may_be_plugin(file)
                })
            });
        if request.inherits
            && nearest.iter().all(|it| {
                it.0 != path || !request.class.as_ref().is_some_and(|class| class.contains(&it.1))
            })
        {
            nearest
                .extend(self.anywhere(name, |file, it| it.class.is_some() && is_other(file, it)));
        }
        nearest
    }

    /// Whether a module's fixtures may be there for every test, since something loads it.
    fn may_be_plugin(&self, file: &Path) -> bool {
        let Some(name) =
            module_name(file).filter(|it| *it != "conftest" && !it.starts_with("test_"))
        else {
            return false;
        };
        let loads_it = |text: &str| {
            let imports_it =
                |line: &str| line.contains("import") && occurrences(line, name).next().is_some();
            text.contains("pytest_plugins") || text.lines().any(imports_it)
        };
        self.sources.texts_with(name).any(|text| loads_it(&text))
            || self.sources.texts_with("pytest_plugins").any(|text| text.contains("glob"))
            || settings::may_load(self.sources, file, name)
    }

    /// Each request for a name.
    fn requests(&self, name: &str) -> Vec<Asked> {
        let mut all = Vec::new();
        for path in self.sources.files_with(name).into_iter().filter(|it| extension(it) == "py") {
            let (text, module) = (self.sources.text(&path), self.module(&path));
            let is_sure = module.loosely_given.iter().all(|it| text[it.clone()] != *name);
            for request in module.requests.iter().filter(|it| text[it.name.clone()] == *name) {
                let starts =
                    [&request.name].into_iter().chain(&request.uses).map(|it| it.start).collect();
                let (places, is_fixture) =
                    (self.resolve(&path, request, name), request.asker.is_some());
                all.push(Asked { path: path.clone(), starts, places, is_sure, is_fixture });
            }
        }
        all
    }
}

/// A request, with the fixtures that it may get.
struct Asked {
    path: PathBuf,
    /// Where it is, and then where its parameter is used.
    starts: Vec<usize>,
    places: Vec<Place>,
    /// False where `parametrize` may supply it instead.
    is_sure: bool,
    /// Whether it is another fixture that asks.
    is_fixture: bool,
}

/// See [`Rules::bound_uses`](crate::Rules::bound_uses). The name may be a parameter's too.
pub(super) fn uses(
    sources: &Sources<'_>,
    Named { path, text, start, name }: Named<'_>,
) -> Vec<Bound> {
    if !(text.contains("fixture") || text.contains("def test")) {
        return Vec::new();
    }
    let suite = Suite::new(sources);
    let module = suite.module(path);
    let declared = module.fixtures.iter().find(|it| it.function.start == start);
    let asked = || {
        let request = module.requests.iter().find(|it| it.name.start == start)?;
        <[Place; 1]>::try_from(suite.resolve(path, request, name)).ok().map(|[only]| only)
    };
    let Some(own) = declared.map(|it| (path.to_owned(), it.name.start)).or_else(asked) else {
        return Vec::new();
    };
    let asked_as = declared.map_or(name, |it| &text[it.name.clone()]);
    let mut requests = suite.requests(asked_as);
    // A fixture's requests are answered from where the test is, so it ties together all that
    // override each other below it.
    for Asked { path, places, .. } in requests.iter_mut().filter(|it| it.is_fixture) {
        let scope = path.parent().filter(|_| file_name(path) == "conftest.py").unwrap_or(path);
        places.extend(suite.anywhere(asked_as, |file, _| file.starts_with(scope)));
    }
    let mut family = BTreeSet::from([own.clone()]);
    let ties = |family: &BTreeSet<Place>, it: &Asked| {
        it.is_fixture
            && it.places.iter().any(|it| family.contains(it))
            && !it.places.iter().all(|it| family.contains(it))
    };
    while let Some(tie) = requests.iter().find(|it| ties(&family, it)) {
        family.extend(tie.places.iter().cloned());
    }
    let bound = |path: &Path, start: usize, is_sure: bool| Bound {
        probe: None,
        path: path.to_owned(),
        span: start..start + asked_as.len(),
        is_sure: is_sure && asked_as == name,
    };
    let named = family
        .iter()
        .filter(|_| asked_as == name)
        .cloned()
        .chain(settings::requests(sources, &own.0, asked_as));
    let mut found = Vec::from_iter(named.map(|(path, start)| bound(&path, start, true)));
    for asked in requests.iter().filter(|it| it.places.iter().any(|it| family.contains(it))) {
        let is_sure = asked.is_sure && asked.places.iter().all(|it| family.contains(it));
        found.extend(asked.starts.iter().map(|start| bound(&asked.path, *start, is_sure)));
    }
    found
}

/// See [`Rules::lost_bindings`](crate::Rules::lost_bindings).
pub(super) fn lost(before: &Sources<'_>, now: &Sources<'_>, changed: &[PathBuf]) -> Vec<Unbound> {
    let [before, now] = [before, now].map(Suite::new);
    let mut names = BTreeMap::new();
    for path in changed.iter().filter(|it| !now.module(it).has_errors) {
        let (text, module) = (before.sources.text(path), before.module(path));
        for Fixture { name, .. } in &module.fixtures {
            let word = &text[name.clone()];
            let count = |suite: &Suite<'_>| suite.in_file(path, word, |_| true).len();
            let asks_for_itself =
                |it: &Request| it.asker == Some(name.start) && text[it.name.clone()] == *word;
            // Without an override, the fixture that it overrode is still there.
            let is_override = || {
                module.requests.iter().any(asks_for_itself)
                    || settings::is_of_plugin(now.sources, path, word)
            };
            names.extend(
                (count(&now) < count(&before) && !is_override()).then(|| (word.to_owned(), path)),
            );
        }
    }
    let mut lost = Vec::new();
    for (name, declaring) in names {
        let unbound = |suite: &Suite<'_>| {
            suite.requests(&name).into_iter().filter(|it| it.is_sure && it.places.is_empty())
        };
        let were_unbound = BTreeSet::from_iter(unbound(&before).map(|it| it.path));
        let mut places = Vec::from_iter(
            unbound(&now)
                .filter(|it| !were_unbound.contains(&it.path))
                .map(|it| (it.path, it.starts[0])),
        );
        if now.anywhere(&name, |_, _| true).is_empty() {
            places.extend(settings::requests(now.sources, declaring, &name));
        }
        let message = format!("The fixture `{name}` is no longer declared for this file.");
        lost.extend(places.into_iter().map(|(path, start)| Unbound {
            path,
            start,
            framework: "pytest",
            message: message.clone(),
        }));
    }
    lost
}
