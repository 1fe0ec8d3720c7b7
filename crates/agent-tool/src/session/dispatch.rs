//! From a call's arguments to its action, which gets the parts of the session that it needs.

use std::path::{Path, PathBuf};

use warden_check::{Report, Subject};
use warden_judges::Foreground;

use super::call::{Call, Entered};
use crate::actions::{self, Destination, Terms, Writer};
use crate::arguments::wrong;
use crate::render::verdict_of;
use crate::{Action, Answer, Arguments, Error, Proposal};

impl Call<'_> {
    pub(super) async fn run(&self, arguments: &Arguments) -> Result<Answer, Error> {
        let file =
            arguments.file.as_deref().filter(|file| *file != "*").map(|file| self.resolve(file));
        let _running = Foreground::new(&self.session.conversation.calls);
        match arguments.action {
            Action::Check => return self.check(file, arguments).await,
            Action::Impact => return Box::pin(self.impact(file.as_deref(), arguments)).await,
            _ => {}
        }
        let entered = self.enter(file.as_deref()).await?;
        let Entered { checkout, baseline, .. } = &entered;
        let answer = match arguments.action {
            Action::Diagnostics => actions::diagnostics(checkout, baseline, arguments).await,
            action if action.can_write() => {
                // An error that a rewind takes away must count as new if it is made again.
                let is_judged = match action {
                    Action::Rewind => !baseline.standing(checkout.deadline).await.is_empty(),
                    _ => action != Action::Format,
                };
                let terms = match (arguments.apply, arguments.if_clean) {
                    (false, _) => Terms::Preview,
                    (true, false) => Terms::Apply,
                    (true, true) => Terms::IfClean,
                };
                actions::write(checkout, arguments, &self.writer(&entered, terms, is_judged)).await
            }
            _ => actions::read(checkout, arguments).await,
        };
        self.go_on(&entered, file.filter(|_| answer.is_ok()).as_slice());
        answer
    }

    /// A write that `is_judged` ends with a verdict, unless those are turned off.
    pub(super) fn writer<'a>(
        &'a self,
        entered: &'a Entered,
        terms: Terms,
        is_judged: bool,
    ) -> Writer<'a> {
        let session = self.session;
        let destination = Destination {
            edits: &session.edits,
            session: session.id(),
            lock: session.mutation_lock(),
            tracker: &session.options.read_tracker,
        };
        let gets_verdict = terms == Terms::IfClean
            || (terms == Terms::Apply && is_judged && session.reports_edits());
        let baseline = gets_verdict.then_some(&*entered.baseline);
        Writer::new(&entered.checkout, &self.attention, destination, terms, baseline)
    }

    /// A file only chooses the checkout. Nothing goes on after it, so no server starts.
    async fn impact(&self, file: Option<&Path>, arguments: &Arguments) -> Result<Answer, Error> {
        // Each look takes the deadline anew, which an approval moves.
        let look = async |runs_tests| {
            let Entered { checkout, baseline, .. } = self.enter(file).await?;
            let since = arguments.since.as_deref();
            let impact = actions::impact(&checkout, &baseline, since, runs_tests).await?;
            if since.is_none() && impact.since.is_some() {
                checkout.note("These are all uncommitted changes, since the session's baseline does not show them.");
            }
            Ok::<_, Error>(impact)
        };
        if arguments.apply && self.attention.needs_approval() {
            let planned = look(false).await?;
            if planned.commands.is_empty() {
                return Ok(Answer::Impact(Box::new(planned)));
            }
            let lines = Vec::from_iter(planned.commands.into_iter().map(|it| it.shell));
            self.attention.approval(Proposal::of_tests(&lines)).await?;
        }
        Ok(Answer::Impact(Box::new(look(arguments.apply).await?)))
    }

    /// Without a file, it covers every checkout that the session has worked in.
    async fn check(&self, file: Option<PathBuf>, arguments: &Arguments) -> Result<Answer, Error> {
        let is_survey = match arguments.query.as_deref().map(str::trim) {
            None => false,
            Some(query) if query.eq_ignore_ascii_case("all") => true,
            Some(_) => {
                return Err(wrong(
                    "For `check`, send `query` \"all\" for every source file, or none.",
                ));
            }
        };
        let mut reports = Vec::new();
        let all = match (&arguments.since, &file) {
            (Some(_), None) => vec![(self.enter(None).await?, Vec::new())],
            _ => self.enter_each(file.as_slice()).await?,
        };
        for (entered, mut files) in all {
            files.retain(|file| !file.is_dir());
            let subject = if is_survey { Subject::Everything } else { Subject::Changes };
            let (Entered { checkout, baseline, .. }, warnings) = (&entered, arguments.warnings);
            reports.push(match &arguments.since {
                Some(revision) => {
                    actions::check_since(checkout, revision.trim(), (&files, subject), warnings)
                        .await?
                }
                None => actions::check(checkout, baseline, (&files, subject), warnings).await?,
            });
            self.go_on(&entered, &files);
        }
        let report = reports.into_iter().reduce(Report::merged).ok_or(Error::NoWorkspace)?;
        Ok(Answer::Verdict(verdict_of(report, self.session.cwd())))
    }
}
