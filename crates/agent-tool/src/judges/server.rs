//! A language server as a judge.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use warden_catalog::{Dependents, Finality, Launch};
use warden_check::{Cause, Due, Gap, Judge, Opinion, Problem, Question, Stride};
use warden_scope::Family;
use warden_server_manager::{self as manager, Certainty, Server};
use warden_workspace::{Edit, Edits, Text};

use super::opinion::{Subject, opinion_of};
use super::{batch, configs, old_state, quick_fix, templates};
use crate::checkout::{Checkout, Route, cannot_start};
use crate::lock;

/// At most this many changed files that git ignores are given to a server as text.
const MAX_OPENED_INPUTS: usize = 100;

pub(super) struct ServerJudge<'a> {
    checkout: &'a Checkout,
    route: Route,
    units: Vec<PathBuf>,
    /// Held from the first question on, so that it keeps its place in the pool.
    server: Mutex<Option<Arc<Server>>>,
}

impl<'a> ServerJudge<'a> {
    pub(super) fn new(checkout: &'a Checkout, route: Route) -> Self {
        let units = route.units.iter().map(|unit| unit.root.clone()).collect();
        Self { checkout, route, units, server: Mutex::default() }
    }

    pub(super) fn launch(&self) -> &Launch {
        &self.route.launch
    }

    fn judges_whole_units(&self) -> bool {
        self.launch().behaviour.dependents == Dependents::Workspace
    }

    /// Whether C may include a file, which can be of any kind.
    fn includes(&self, path: &Path) -> bool {
        self.launch().behaviour.dependents == Dependents::C
            && (Family::of_name(path) == Some(Family::C) || self.embeds(path))
    }

    /// Whether one of its sources embeds a file.
    fn embeds(&self, path: &Path) -> bool {
        let embedders = self.checkout.files.repository().map(|it| it.inventory().embedders(path));
        embedders.is_ok_and(|all| all.iter().any(|it| self.launch().reads(&it.source)))
    }

    /// A server that judges whole units is asked only about the files that it might pass over,
    /// and about one file of each unit, which makes it load that.
    fn to_ask(&self, due: &[Due]) -> Vec<PathBuf> {
        let present = || due.iter().filter(|due| due.path.is_file());
        if !self.judges_whole_units() {
            return present().map(|due| due.path.clone()).collect();
        }
        let unit = |due: &Due| self.checkout.primary(&due.path).ok().map(|it| it.root.clone());
        let (mut asked, others): (Vec<_>, Vec<_>) =
            present().partition(|due| due.cause == Cause::Changed || due.conditional);
        let mut loaded: HashSet<_> =
            asked.iter().filter(|due| !due.conditional).map(|due| unit(due)).collect();
        asked.extend(others.into_iter().filter(|due| loaded.insert(unit(due))));
        asked.into_iter().map(|due| due.path.clone()).collect()
    }

    async fn ask(&self, question: Question<'_>) -> Result<Opinion, manager::Error> {
        let server = Arc::new(self.checkout.server_of(&self.route).await?);
        *lock(&self.server) = Some(Arc::clone(&server));
        // Events about generated code reach most servers late, or not at all.
        let is_input = |(path, edit): &(&PathBuf, &Edit)| {
            let is_typed_elsewhere = path.with_extension("d.ts").is_file();
            edit.ignored && self.launch().reads(path) && !is_typed_elsewhere
        };
        let mut inputs = Vec::new();
        for (path, _) in question.edits.iter().filter(is_input).take(MAX_OPENED_INPUTS) {
            inputs.push(server.open(path, question.deadline).await);
        }
        // No other server has anything to do for it, which spares them the search.
        let keeps_imports = self.launch().behaviour.finality == Finality::TsserverRequest;
        if keeps_imports && self.shadows_an_import(question.edits).await {
            server.resolve_imports_again(question.deadline).await?;
        }
        let files = self.to_ask(question.due);
        // Only a long list needs time kept back for the errors from before the change.
        let is_short = self.judges_whole_units() || question.due.iter().all(|due| due.ring == 0);
        let deadline = if is_short { question.deadline } else { self.checkout.with_reserve() };
        let deadline = deadline.min(question.deadline);
        let mut judgement = server.diagnose(&files, deadline).await?;
        templates::look_again(
            self.checkout,
            &server,
            &mut judgement,
            Question { deadline, ..question },
        )
        .await?;
        let subject = Subject {
            units: &self.units,
            asked: &files,
            due: question.due,
            edits: question.edits,
            encoding: server.encoding(),
        };
        let mut opinion = opinion_of(self.checkout, server.launch(), judgement, subject);
        opinion
            .gaps
            .extend(Box::pin(configs::new_error(self.checkout, self.launch(), question)).await);
        Ok(opinion)
    }

    /// Whether a new file has taken over an import that was there before.
    async fn shadows_an_import(&self, edits: &Edits) -> bool {
        let family = match self.launch().behaviour.dependents {
            Dependents::Python => Family::Python,
            Dependents::Typescript => Family::Script,
            Dependents::C => Family::C,
            _ => return false,
        };
        let Ok(repository) = self.checkout.files.repository() else { return true };
        let (group, limit) = (family.into(), self.checkout.search_limit());
        repository.shadows_an_import(&group, edits, limit).await.unwrap_or(true)
    }

    /// Source texts can be given in memory. Settings and data cannot, and a compiler reads the disk.
    /// Nor can the loss or the absence of a module, since imports are resolved by what is on disk.
    async fn ask_before(&self, question: Question<'_>) -> Option<Opinion> {
        let held = lock(&self.server).clone();
        let server = match held {
            Some(server) => server,
            None => Arc::new(self.checkout.server_of(&self.route).await.ok()?),
        };
        let (launch, files) = (
            Arc::clone(server.launch()),
            Vec::from_iter(question.due.iter().map(|it| it.path.clone())),
        );
        let encoding = server.encoding();
        let old_text = |(path, edit): (&PathBuf, &Edit)| {
            let takes =
                launch.reads(path) || self.route.files.contains(path) || self.includes(path);
            let text =
                if edit.old == Text::Absent { "".into() } else { Arc::clone(edit.old.known()?) };
            let is_lost = edit.new == Text::Absent
                && match launch.behaviour.dependents {
                    Dependents::Python | Dependents::Typescript => true,
                    // gopls puts a file that is only in memory into no package.
                    Dependents::Workspace => files.contains(path),
                    _ => false,
                };
            (takes && !is_lost && server.takes_text_of(path)).then(|| (path.clone(), text))
        };
        let judgement = match question.edits.iter().map(old_text).collect::<Option<Vec<_>>>() {
            Some(texts) if !self.shadows_an_import(question.edits).await => {
                server.diagnose_with_text(&texts, &files, question.deadline).await.ok()?
            }
            // A compile database would lead the tree's files to the checkout's new header.
            Some(_) if launch.behaviour.dependents == Dependents::C => return None,
            _ => {
                // The second server may need this one's place.
                drop((server, lock(&self.server).take()));
                old_state::by_server(self.checkout, &launch, &files, question).await?
            }
        };
        let subject = Subject {
            units: &self.units,
            asked: &files,
            due: &[],
            edits: question.edits,
            encoding,
        };
        Some(opinion_of(self.checkout, &launch, judgement, subject))
    }
}

impl Judge for ServerJudge<'_> {
    fn seat(&self) -> (&str, &[PathBuf]) {
        (&self.launch().id, &self.units)
    }

    fn sees(&self, path: &Path) -> bool {
        let is_setting = || self.route.units.iter().any(|unit| unit.is_configured_by(path));
        match self.launch().behaviour.dependents {
            Dependents::None => self.route.files.iter().any(|file| file == path),
            // What a manifest changes for the others is followed by its content.
            Dependents::Python | Dependents::Typescript => self.launch().reads(path),
            _ => {
                self.launch().reads(path)
                    || is_setting()
                    || self.includes(path)
                    || self.embeds(path)
            }
        }
    }

    fn reads_disk(&self) -> bool {
        self.launch().behaviour.finality.reads_disk()
    }

    fn stride(&self) -> Stride {
        if self.judges_whole_units() { Stride::Units } else { Stride::Files }
    }

    fn judge<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Opinion> {
        Box::pin(async move {
            self.ask(question).await.unwrap_or_else(|error| {
                let mut opinion = Opinion::new(&self.launch().id, self.units.clone());
                match (cannot_start(&error), self.launch().linter) {
                    (true, true) => opinion.certainty = Certainty::Skipped,
                    (failed, _) => opinion.failed_to_start = failed,
                }
                opinion.gaps.push(Gap::ServerFailed(error));
                opinion
            })
        })
    }

    fn judge_before<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Option<Opinion>> {
        Box::pin(self.ask_before(question))
    }

    fn by_command_line<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, [batch::Files; 2]> {
        Box::pin(batch::in_both_states(self.checkout, self.launch(), question))
    }

    fn quick_fix<'a>(
        &'a self,
        path: &'a Path,
        error: &'a Problem,
    ) -> BoxFuture<'a, Option<String>> {
        let server = lock(&self.server).clone();
        Box::pin(
            async move { quick_fix::find(&*server?, path, error, self.checkout.deadline).await },
        )
    }
}
