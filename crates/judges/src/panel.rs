//! Which judges get which files, in each round.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::time::Instant;
use warden_catalog::{
    Build, CheckerRole, Dependents, Language, NoServer, ProjectChecker, TestSuite,
};
use warden_check::{Assignment, Cause, Due, Group, Panel, Round, Side, TestOpinion, View};
use warden_files::Stamp;
use warden_server_manager::Server;
use warden_workspace::{Content, digest};

use crate::build::{BuildJudge, Program};
use crate::server::ServerJudge;
use crate::{Checkers, Judges, Linters, Route, built_aside};

const MAX_WOKEN: usize = 4;
const MAX_HURRIED_BUILDS: usize = 2;
/// A warm server is done with fewer files before a command line has loaded their imports.
const MIN_FILES_OF_ENGINE: usize = 200;

impl Judges {
    /// Has the servers of these files started as far as there is room, and does not wait for them.
    pub fn start(&self, files: &[PathBuf]) {
        for Route { launch, files, .. } in self.routes_to_wake(files) {
            let lease = self.lease(&launch);
            if files.first().is_some_and(|file| self.note_choice(&lease, file).is_ok()) {
                lease.prepare();
            }
        }
    }

    fn routes_to_wake(&self, files: &[PathBuf]) -> Vec<Route> {
        let mut routes =
            self.route_to_judges(files.iter().map(|it| (it.clone(), Linters::Not))).served;
        routes.truncate(MAX_WOKEN);
        routes
    }

    /// Each process with its files.
    fn routed<'d>(
        &self,
        due: impl Iterator<Item = &'d Due> + Clone,
        linters: Linters,
    ) -> Vec<(Route, Vec<Due>)> {
        let routes = self.route_to_judges(due.clone().map(|due| (due.path.clone(), linters)));
        let by_path: HashMap<_, _> = due.map(|due| (&due.path, due)).collect();
        let with_due = |route: Route| {
            let due =
                route.files.iter().filter_map(|path| by_path.get(path).copied()).cloned().collect();
            (route, due)
        };
        routes.served.into_iter().map(with_due).collect()
    }

    fn by_server(&self, (route, due): (Route, Vec<Due>)) -> Assignment<'_> {
        Assignment { judge: Box::new(ServerJudge::new(self, route)), due }
    }

    fn by_program(&self, program: Program, due: Vec<Due>) -> Assignment<'_> {
        Assignment { judge: Box::new(BuildJudge::new(self, program)), due }
    }

    /// The checkers that the project is set up for, each with its files.
    fn checkers(&self, due: &[Due], view: &View) -> Vec<(Program, Vec<Due>)> {
        let paths: Vec<_> = due.iter().map(|due| due.path.as_path()).collect();
        let checkers = self.catalog.project_checkers(&paths);
        let is_run = |(it, _): &&(ProjectChecker, _)| it.program.is_ok();
        let aside = built_aside::plan(checkers.iter().filter(is_run).map(|it| &it.0), view);
        let mut all = Vec::new();
        for (checker, indices) in checkers {
            // A linter and a loose check look for what a change did to its own file and to that file's users.
            let is_near = matches!(checker.role(), CheckerRole::Linter | CheckerRole::LooseTypes)
                && !view.edits.iter().any(|(path, edit)| {
                    let is_gone =
                        edit.new == Content::Absent && checker.role() == CheckerRole::Linter;
                    is_gone || checker.is_configured_by(path)
                });
            let own = indices.into_iter().filter_map(|at| due.get(at));
            let own: Vec<_> =
                own.filter(|due| !is_near || due.cause < Cause::InUnit).cloned().collect();
            let aside = aside.clone().filter(|_| checker.reads_built_output());
            let sample = own.iter().find_map(|it| it.path.extension()).unwrap_or_default();
            let launch = self.primary(&checker.root.join("any").with_extension(sample));
            let launch = launch.ok().filter(|it| it.id == checker.id || it.needs_trust_for_imports);
            let borrowed = self.borrowed().iter().find(|it| checker.is_for(it.0));
            let borrowed = borrowed
                .map(|it| digest(Vec::from_iter(it.1.marks.iter().map(|it| Stamp::of(it)))));
            all.push((Program::Project { checker: checker.into(), aside, launch, borrowed }, own));
        }
        all
    }

    /// Those that overrule a server, for the files that would mislead it. A hurried word gets none
    /// where there are many, or where other packages must be built first.
    fn needed_builds(&self, due: &[Due], view: &View, is_hurried: bool) -> Vec<Assignment<'_>> {
        let due =
            Vec::from_iter(due.iter().filter(|it| self.why_misled(&it.path).is_some()).cloned());
        let mut all = if due.is_empty() { Vec::new() } else { self.checkers(&due, view) };
        let is_build = |it: &ProjectChecker| it.role() == CheckerRole::Build && it.program.is_ok();
        all.retain(|it| it.0.checker().is_some_and(is_build));
        let is_quick = all.len() <= MAX_HURRIED_BUILDS
            && all.iter().all(|it| matches!(it.0, Program::Project { aside: None, .. }));
        let wanted = all.into_iter().filter(|_| is_quick || !is_hurried);
        wanted.map(|(program, due)| self.by_program(program, due)).collect()
    }

    fn builds(&self, due: &[Due], view: &View) -> Vec<Assignment<'_>> {
        let checkers = self.checkers(due, view);
        let run = checkers.iter().filter_map(|it| it.0.checker()).filter(|it| it.program.is_ok());
        let linters: HashSet<_> = run.map(|it| it.id.clone()).collect();
        let mut all = Vec::from_iter(
            checkers.into_iter().map(|(program, due)| self.by_program(program, due)),
        );
        all.extend(self.local(due, true));
        all.extend(self.compilers(due));
        let own = due.iter().filter(|due| matches!(due.cause, Cause::Changed | Cause::Standing));
        let is_wanted =
            |(route, _): &(Route, _)| route.launch.linter && !linters.contains(&route.launch.id);
        all.extend(
            self.routed(own, Linters::Too)
                .into_iter()
                .filter(is_wanted)
                .map(|it| self.by_server(it)),
        );
        all
    }

    /// The compilers of the compile databases that these files are under.
    fn compilers(&self, due: &[Due]) -> Vec<Assignment<'_>> {
        let (mut by_folder, mut by_database) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for due in due {
            let kind = (due.path.parent(), Language::of_name(&due.path));
            let database = by_folder
                .entry(kind)
                .or_insert_with(|| self.catalog.compile_database_of(&due.path));
            database
                .iter()
                .for_each(|it| by_database.entry(it.clone()).or_default().push(due.clone()));
        }
        if !by_database.is_empty() && !self.catalog.is_trusted() {
            return Vec::new();
        }
        let assign = |(path, due): (PathBuf, Vec<Due>)| {
            let wanted: HashSet<_> = due.iter().map(|due| due.path.as_path()).collect();
            let database = self.catalog.compile_database(&path, |file| wanted.contains(file));
            (!database.checks.is_empty())
                .then(|| self.by_program(Program::Database(database.into()), due.clone()))
        };
        by_database.into_iter().filter_map(assign).collect()
    }

    fn engines(&self, due: &[Due]) -> Vec<Assignment<'_>> {
        let routes = if due.len() < MIN_FILES_OF_ENGINE {
            Vec::new()
        } else {
            self.routed(due.iter(), Linters::Not)
        };
        let assign = |(route, due): (Route, Vec<Due>)| {
            let checker =
                self.catalog.engine(&route.launch).filter(|_| due.len() >= MIN_FILES_OF_ENGINE)?;
            Some(self.by_program(Program::Engine(checker.into(), route.launch), due))
        };
        routes.into_iter().filter_map(assign).collect()
    }

    /// The local checkers of these files: those that are a project's build, or else any.
    fn local(&self, due: &[Due], only_builds: bool) -> Vec<Assignment<'_>> {
        let mut planned: Vec<(Checkers, Vec<Due>)> = Vec::new();
        // Each folder and kind of file has the same checkers, and finding them looks at the disk.
        let mut places: HashMap<_, Option<usize>> = HashMap::new();
        let is_compiled = |due: &&Due| {
            Language::of_name(&due.path).is_some_and(|it| it.facts().build == Build::Units)
        };
        let due = due.iter().filter(|due| !only_builds || is_compiled(due));
        for due in due.filter(|due| self.why_misled(&due.path).is_none()) {
            let kind = (due.path.parent(), due.path.extension());
            let is_near = due.cause < Cause::InUnit && due.path.is_file();
            let place = match places.get(&kind) {
                Some(&place) if place.is_some() || !is_near => place,
                _ => Checkers::for_file(self, &due.path).ok().and_then(|checkers| {
                    let is_whole = checkers.project().is_some();
                    let known = planned.iter().position(|(other, _)| other.covers(&checkers));
                    let place = known.or_else(|| {
                        // A check of syntax cannot see what a change elsewhere broke.
                        let is_of_use = is_near
                            && (due.cause != Cause::Predicted || !checkers.is_syntax_only());
                        (is_whole || is_of_use).then(|| planned.push((checkers, Vec::new())))?;
                        Some(planned.len() - 1)
                    });
                    places.insert(kind, place.filter(|_| is_whole));
                    place
                }),
            };
            place.into_iter().for_each(|place| planned[place].1.push(due.clone()));
        }
        let assign = |(checkers, due): (Checkers, Vec<Due>)| {
            let stands_in = (!only_builds).then(|| self.no_server(checkers.file()));
            self.by_program(Program::Local(Arc::new(checkers), stands_in), due)
        };
        planned.into_iter().filter(|(it, _)| !only_builds || it.is_build()).map(assign).collect()
    }
}

impl Panel for Judges {
    fn group_of(&self, path: &Path) -> Option<Group> {
        Group::of(path, self.primary(path).ok().as_deref()).or_else(|| self.group_of_guest(path))
    }

    fn configured_by(&self, project_file: &Path) -> Vec<PathBuf> {
        let (Ok(repository), Some(folder)) =
            (self.shared.repository(), self.catalog.folder_configured_by(project_file))
        else {
            return Vec::new();
        };
        let files =
            repository.inventory().files(|it| it.starts_with(folder) && self.catalog.is_source(it));
        let paths: Vec<_> = files.iter().map(PathBuf::as_path).collect();
        let checkers = self.catalog.project_checkers(&paths).into_iter();
        let checked: HashSet<_> = checkers
            .filter(|(it, _)| it.is_configured_by(project_file))
            .flat_map(|it| it.1)
            .collect();
        let is_configured = |(at, file): &(usize, &PathBuf)| {
            checked.contains(at)
                || self.primary(file).is_ok_and(|launch| {
                    launch.behaviour.dependents != Dependents::None
                        && launch.project_files.iter().any(|name| project_file.ends_with(name))
                })
        };
        files.iter().enumerate().filter(is_configured).map(|(_, file)| file.clone()).collect()
    }

    fn assign(&self, round: Round, due: &[Due], view: &View) -> Vec<Assignment<'_>> {
        let mut all = match round {
            Round::Builds => self.builds(due, view),
            Round::NeededBuilds { is_hurried } => self.needed_builds(due, view, is_hurried),
            Round::Engines => self.engines(due),
            Round::Servers => self
                .routed(due.iter(), Linters::Not)
                .into_iter()
                .map(|it| self.by_server(it))
                .collect(),
            Round::StandIns => self.local(due, false),
        };
        if matches!(round, Round::Builds | Round::NeededBuilds { .. }) {
            all.extend(self.by_guests(due).into_iter().filter(|it| !it.due.is_empty()));
        }
        all
    }

    fn why_misled(&self, file: &Path) -> Option<&'static str> {
        let (_, borrowed) =
            self.borrowed().iter().find(|it| Language::of_name(file) == Some(it.0))?;
        borrowed.misleads(file).then_some(borrowed.advice)
    }

    fn no_server(&self, path: &Path) -> Option<NoServer> {
        self.route_to_judges([(path.to_owned(), Linters::Not)])
            .unserved
            .pop()
            .map(|(_, reason)| reason)
    }

    fn test<'a>(
        &'a self,
        suite: &'a TestSuite,
        view: &'a Arc<View>,
        side: Side,
        deadline: Instant,
    ) -> BoxFuture<'a, TestOpinion> {
        Box::pin(async move {
            let opinion = self.run_suite(suite, view, side, deadline).await;
            opinion.unwrap_or_else(|gap| TestOpinion { gaps: vec![gap], ..TestOpinion::default() })
        })
    }

    fn wake<'a>(&'a self, files: &'a [PathBuf]) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            // A server that works unasked is asked now, where no other has to wait for that.
            let routes = self.routes_to_wake(files);
            if let [Route { launch, files, .. }] = &routes[..]
                && Server::works_unasked(launch)
                && let Some(server) = self.lease(launch).running().await
            {
                let present = Vec::from_iter(files.iter().filter(|it| it.is_file()).cloned());
                let judge = (&*launch.id, &*server.launch().root);
                self.head_start(judge, |deadline| server.diagnose(&present, deadline)).await;
            }
        })
    }
}
