//! The beginning of a turn, the end of a batch of tool calls, and the end of the turn.

use warden_check::{Baseline, Check, Occasion, Report, Tested};
use warden_judges::{Foreground, Purpose};

use super::call::Call;
use super::post_edit::TIME_LIMIT;
use crate::arguments::BUILD_TIME;
use crate::render::{self, verdict_of};
use crate::{CallOptions, Error, Session, Verdict, lock};

/// What becomes of a turn that the model wants to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TurnEnd {
    /// Errors of the session stand. Send the model back with this text.
    Held(String),
    /// The last word found none.
    Clean,
    /// The turn ends, and is not known to be clean. The line is for the user, and there is none
    /// where that has been said already.
    Unconfirmed(Option<String>),
}

impl TurnEnd {
    /// The outcome of a turn that worked in two places.
    #[must_use]
    #[doc(hidden)]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Held(one), Self::Held(other)) => Self::Held(format!("{one}\n{other}")),
            (held @ Self::Held(_), _) | (_, held @ Self::Held(_)) => held,
            (Self::Clean, end) | (end, Self::Clean) => end,
            (Self::Unconfirmed(one), Self::Unconfirmed(other)) => Self::Unconfirmed(one.or(other)),
        }
    }

    fn held(self) -> Option<String> {
        if let Self::Held(text) = self { Some(text) } else { None }
    }
}

/// What a host says of a turn, with no verdict.
#[derive(Clone, Copy)]
enum Event {
    Prompt,
    Background(bool),
    End,
}

/// What the reports since the end of the last batch have said.
#[derive(Debug, Default)]
pub(super) struct Said {
    /// How many of the session's errors stood at the last report, once one has told of any.
    own: Option<usize>,
    mended: usize,
}

impl Said {
    pub(super) fn add(&mut self, verdict: &Verdict) {
        let is_judged = !verdict.scope.judges.is_empty() || verdict.resolved > 0;
        if is_judged && (self.own.is_some() || verdict.introduced_total > 0) {
            let before = self.own.replace(verdict.standing + verdict.introduced_total);
            self.mended += before.unwrap_or(0).saturating_sub(verdict.standing);
        }
    }
}

impl Session {
    /// Call this when the user sends a prompt. What has changed since the last turn ended is then not
    /// the session's. It gives what the model has yet to hear of, such as a verdict that came late.
    pub async fn begin_turn(&self, options: CallOptions) -> Option<String> {
        self.in_each_checkout(Event::Prompt).await;
        self.report(None, options).await.text
    }

    /// Says whether a command of the session runs in the background. While one does, changes between
    /// turns may be its work.
    pub async fn note_background_command(&self, is_running: bool) {
        self.in_each_checkout(Event::Background(is_running)).await;
    }

    /// For a host that shows the model the results of several tool calls at once: call this after
    /// the last. It gives a text where a later call mended what the report on an earlier one lists,
    /// or where something changed that no report has covered.
    pub async fn after_batch(&self, options: CallOptions) -> Option<String> {
        let last = self.report(None, options).await;
        let mended = std::mem::take(&mut *lock(&self.conversation.batch)).mended;
        let correction = (mended > 0).then(|| render::mended_in_batch(mended, &last.verdict));
        last.text.into_iter().chain(correction).reduce(|all, line| format!("{all}\n{line}"))
    }

    /// Call this each time that the model wants to end its turn. It waits up to 120 s for the last
    /// word. A turn is held again only for new errors, and three times at most.
    pub async fn finish_turn(&self, options: CallOptions) -> TurnEnd {
        self.decide(Occasion::Stop, options).await
    }

    /// [`finish_turn`](Self::finish_turn) for a host with no way to tell its user: only the text of a
    /// turn that is held.
    pub async fn end_of_turn(&self, options: CallOptions) -> Option<String> {
        self.finish_turn(options).await.held()
    }

    /// Ends the turn whatever stands. Its errors hold no later turn in which nothing changes.
    pub async fn let_turn_end(&self) {
        self.in_each_checkout(Event::End).await;
    }

    /// A failure here is met again, and reported, by the next verdict.
    async fn in_each_checkout(&self, event: Event) {
        let Ok(call) = Call::begin(self, TIME_LIMIT, CallOptions::default()).await else { return };
        let all = if self.reports_edits() {
            call.enter_each(&[]).await.unwrap_or_default()
        } else {
            Vec::new()
        };
        for (entered, _) in &all {
            let Ok(check) = call.automatic(entered) else { continue };
            let _ = match event {
                Event::Prompt => check.begin_turn().await,
                Event::Background(is_running) => check.note_background(is_running).await,
                Event::End => check.let_turn_end().await,
            };
        }
    }

    pub(super) async fn decide(&self, occasion: Occasion<'_>, options: CallOptions) -> TurnEnd {
        if !self.reports_edits() {
            return TurnEnd::Unconfirmed(None);
        }
        let end = async {
            let call =
                Call::begin(self, BUILD_TIME, options).await?.for_purpose(Purpose::EndOfTurn);
            call.attention.interruptible(call.decide(occasion)).await
        };
        end.await.unwrap_or_else(|error| {
            TurnEnd::Unconfirmed(render::unconfirmed(&Verdict::unknown(render::failure(
                &error,
                self.cwd(),
            ))))
        })
    }
}

impl Call<'_> {
    /// Why the tests do not confirm a turn. What the next run would meet again is said once.
    async fn news_of_tests(&self, report: &Report, baseline: &Baseline) -> Option<String> {
        let mut tested = Tested::clone(report.tests.as_ref()?);
        let mut lasting = Vec::from_iter(tested.gaps.extract_if(.., |it| it.is_lasting()));
        let deadline = tokio::time::Instant::now() + std::time::Duration::from_secs(1);
        baseline.keep_news(&mut lasting, |gap| format!("user: tests {gap:?}"), deadline).await;
        tested.gaps.splice(..0, lasting);
        render::test_doubt(&tested, self.session.cwd())
    }

    async fn decide(&self, occasion: Occasion<'_>) -> Result<TurnEnd, Error> {
        let (session, mut all) = (self.session, TurnEnd::Clean);
        let _running = Foreground::new(&session.conversation.calls);
        for (entered, _) in
            self.enter_each(&[]).await?.iter().filter(|it| it.0.checkout.files.is_workspace())
        {
            let check = Check { warnings: false, ..self.automatic(entered)? };
            // A checkout that it has only looked into may be someone else's place of work.
            let is_own = entered.checkout.files.root == session.conversation.visits.own.files.root;
            let end = match entered.checkout.catalog.holds_end_of_turn() {
                true => {
                    Box::pin(check.end_turn(if is_own {
                        occasion
                    } else {
                        Occasion::StopElsewhere
                    }))
                    .await
                }
                false => {
                    check.let_turn_end().await.map(|()| warden_check::TurnEnd::Unconfirmed(None))
                }
            };
            let failed = |error: warden_check::Error| {
                warden_check::TurnEnd::Unconfirmed(Some(Report::failed(error.to_string())))
            };
            all = all.and(match end.unwrap_or_else(failed) {
                warden_check::TurnEnd::Clean => TurnEnd::Clean,
                warden_check::TurnEnd::Held(Report { tests: Some(tested), .. })
                    if !tested.failed.is_empty() =>
                {
                    TurnEnd::Held(render::test_reminder(&render::test_report(
                        &tested,
                        session.cwd(),
                    )))
                }
                warden_check::TurnEnd::Held(report) => {
                    let mut verdict = verdict_of(report, session.cwd());
                    verdict.introduced_total = verdict.introduced_total.max(verdict.standing);
                    TurnEnd::Held(render::reminder(&verdict))
                }
                warden_check::TurnEnd::Unconfirmed(None) => TurnEnd::Unconfirmed(None),
                warden_check::TurnEnd::Unconfirmed(Some(mut report)) => {
                    self.keep_news(&mut report, &entered.baseline, "user: ").await;
                    report.skipped.clear();
                    let doubt = self.news_of_tests(&report, &entered.baseline).await;
                    let line = render::unconfirmed(&verdict_of(report, session.cwd()));
                    TurnEnd::Unconfirmed(
                        line.or_else(|| render::unconfirmed(&Verdict::unknown(doubt?))),
                    )
                }
            });
            self.go_on(entered, &[]);
        }
        Ok(all)
    }
}
