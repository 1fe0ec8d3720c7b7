//! A checkout with a panel of fake judges, and the sessions that work in it.

use std::time::Duration;

use tokio::time::Instant;
use warden_catalog::{Catalog, Environment, Folders};
use warden_check::{Baseline, Check, Pace, Problem, Report, Repository, Subject};
use warden_server_manager::{Manager, Options};
use warden_testkit::Sandbox;
use warden_workspace::Inventory;

use crate::fake::Fakes;

pub(crate) const PRICES: (&str, &str) = ("prices.py", "def total(count: int) -> int: ...\n");
pub(crate) const USER: &str = "from prices import total\ntotal(1)\n";

pub(crate) struct Checkout {
    pub(crate) files: Sandbox,
    pub(crate) fakes: Fakes,
    catalog: Catalog,
    repository: Repository,
    _manager: Manager,
}

impl Checkout {
    /// `prices.py` and these files, committed.
    pub(crate) async fn new(others: &[(&str, &str)]) -> Self {
        let (files, environment) = (Sandbox::new(), Environment::from_process());
        files.write_all(&[&[PRICES], others].concat());
        files.commit();
        let catalog = Catalog::load(files.root(), &environment, &Folders::under(files.home()))
            .expect("a catalog");
        let _manager =
            Manager::start(Options::new(files.home().join("run"))).await.expect("a manager");
        let repository = Repository::new(Inventory::new(
            _manager.watch(files.root()).expect("a watch"),
            environment,
        ));
        let fakes = Fakes { root: files.root().to_owned(), ..Fakes::default() };
        Self { files, fakes, catalog, repository, _manager }
    }

    pub(crate) async fn session(&self, id: &str) -> Baseline {
        let baseline = Baseline::new(self.files.home(), self.files.root(), Some(id));
        self.check(&baseline).run(Subject::Everything).await.expect("a first check");
        baseline
    }

    pub(crate) fn check<'a>(&'a self, baseline: &'a Baseline) -> Check<'a> {
        let (repository, catalog, panel) = (&self.repository, &self.catalog, &self.fakes);
        let deadline = Instant::now() + Duration::from_secs(120);
        Check {
            baseline,
            repository,
            catalog,
            panel,
            deadline,
            pace: Pace::Whole,
            warnings: false,
            is_automatic: false,
        }
    }

    pub(crate) async fn ask(&self, session: &Baseline) -> Report {
        self.check(session).run(Subject::Everything).await.expect("a report")
    }

    /// The report after a tool wrote a file, or with none after a command.
    pub(crate) async fn hook(&self, session: &Baseline, file: Option<&str>) -> Report {
        let file = file.map(|file| [self.files.path(file)]);
        let subject = file.as_ref().map_or(Subject::Recent, |file| Subject::Written(file, None));
        let check = Check { pace: Pace::Near, is_automatic: true, ..self.check(session) };
        check.run(subject).await.expect("a report")
    }

    pub(crate) async fn sweep(&self, session: &Baseline) {
        for _ in 0..100 {
            if self.check(session).sweep(50).await.expect("a part").is_over {
                return;
            }
        }
        panic!("the sweep does not end");
    }

    pub(crate) fn add_parameter(&self) {
        self.files.replace("prices.py", "count: int", "count: int, tax: int");
    }

    /// How often a judge has been asked about any file since the last call.
    pub(crate) fn questions(&self, judge: &str) -> usize {
        self.fakes.asked.lock().expect("a lock").extract_if(.., |(id, _)| *id == judge).count()
    }
}

pub(crate) fn places(problems: &[Problem]) -> Vec<String> {
    let mut places: Vec<_> = problems.iter().map(|it| format!("{}:{}", it.path, it.line)).collect();
    places.sort();
    places
}
