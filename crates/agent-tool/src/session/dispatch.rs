//! From a call's arguments to its action, which gets the parts of the session that it needs.

use std::path::PathBuf;

use warden_check::{Report, Subject};
use warden_judges::Foreground;

use super::call::{Call, Entered};
use crate::actions::{self, Destination, Terms, Writer};
use crate::arguments::wrong;
use crate::render::verdict_of;
use crate::{Action, Answer, Arguments, Error};

impl Call<'_> {
    pub(super) async fn run(&self, arguments: &Arguments) -> Result<Answer, Error> {
        let file =
            arguments.file.as_deref().filter(|file| *file != "*").map(|file| self.resolve(file));
        let _running = Foreground::new(&self.session.conversation.calls);
        if arguments.action == Action::Check {
            return self.check(file, arguments).await;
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
