//! pytest gives a test the fixtures that its parameters name.

mod module;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use warden_catalog::module_name;

use self::module::{Fixture, Module, Request};
use crate::text::{extension, file_name, stem};
use crate::word::occurrences;
use crate::{Bound, Named, Sources, Unbound};

/// Fixtures of pytest and of its common plugins that projects override. Without the override they
/// are still there.
const OF_PLUGINS: &str = "cache capfd caplog capsys monkeypatch tmp_path tmpdir anyio_backend \
    event_loop event_loop_policy client async_client admin_client admin_user db transactional_db \
    django_db_setup settings rf live_server mocker faker faker_seed faker_locale base_url page \
    browser context browser_context_args browser_type_launch_args vcr_config vcr_cassette_dir \
    celery_config celery_app httpserver requests_mock snapshot benchmark docker_compose_file";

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
                    it.class.is_none() && is_other(file, it) && may_be_plugin(file)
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

    /// Calls `visit` with each request for a name, and what it may get.
    fn each_request(&self, name: &str, mut visit: impl FnMut(&Path, &Request, Vec<Place>)) {
        for path in self.sources.files_with(name).iter().filter(|it| extension(it) == "py") {
            let (text, module) = (self.sources.text(path), self.module(path));
            for request in module.requests.iter().filter(|it| text[it.name.clone()] == *name) {
                visit(path, request, self.resolve(path, request, name));
            }
        }
    }
}

fn may_be_plugin(file: &Path) -> bool {
    file_name(file) != "conftest.py"
        && !stem(file).starts_with("test_")
        && !stem(file).ends_with("_test")
}

/// See [`Rules::bound_uses`](crate::Rules::bound_uses). The name may be a parameter's too.
pub(super) fn uses(
    sources: &Sources<'_>,
    Named { path, text, start, name }: Named<'_>,
) -> Vec<Bound> {
    if !(text.contains("fixture") || text.contains("def test")) || *sources.text(path) != *text {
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
    let bound = |path: &Path, start: usize, is_sure: bool| Bound {
        path: path.to_owned(),
        span: start..start + asked_as.len(),
        is_sure: is_sure && asked_as == name,
    };
    let mut found = Vec::from_iter((asked_as == name).then(|| bound(&own.0, own.1, true)));
    suite.each_request(asked_as, |path, request, places| {
        // A fixture's own requests are answered from where the test is, which may be further down.
        let may_get_it =
            request.asker.is_some() && path.parent().is_some_and(|it| own.0.starts_with(it));
        if places.contains(&own) || (places.is_empty() && may_get_it) {
            let spans = request.uses.iter().chain([&request.name]);
            found.extend(spans.map(|it| bound(path, it.start, places.len() == 1)));
        }
    });
    found
}

/// See [`Rules::lost_bindings`](crate::Rules::lost_bindings).
pub(super) fn lost(before: &Sources<'_>, now: &Sources<'_>, changed: &[PathBuf]) -> Vec<Unbound> {
    let [before, now] = [before, now].map(Suite::new);
    let mut names = BTreeSet::new();
    for path in changed {
        let (text, module) = (before.sources.text(path), before.module(path));
        for Fixture { name, .. } in &module.fixtures {
            let (word, count) = (&text[name.clone()], |suite: &Suite<'_>, word| {
                suite.in_file(path, word, |_| true).len()
            });
            let asks_for_itself =
                |it: &Request| it.asker == Some(name.start) && text[it.name.clone()] == *word;
            let is_override = OF_PLUGINS.split_whitespace().any(|it| it == word)
                || module.requests.iter().any(asks_for_itself);
            names.extend(
                (!is_override && count(&now, word) < count(&before, word)).then(|| word.to_owned()),
            );
        }
    }
    let mut lost = Vec::new();
    for name in names {
        let mut were_unbound = BTreeSet::new();
        before.each_request(&name, |path, _, places| {
            were_unbound.extend(places.is_empty().then(|| path.to_owned()))
        });
        now.each_request(&name, |path, request, places| {
            lost.extend((places.is_empty() && !were_unbound.contains(path)).then(|| Unbound {
                path: path.to_owned(),
                start: request.name.start,
                framework: "pytest",
                message: format!("The fixture `{name}` is no longer declared for this file."),
            }));
        });
    }
    lost
}
