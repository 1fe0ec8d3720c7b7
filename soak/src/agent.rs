//! One session's life: turns of random calls, each held against the truth.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Semaphore};
use tokio::time::timeout;
use warden_agent_tool::{
    Action, Answer, Arguments, CallOptions, Error, ServerError, Session, SessionOptions, Warden,
};

use crate::interruption::Interruption;
use crate::ledger::Ledger;
use crate::subject::{NEW_NAME, Subject};
use crate::tally::{SURE, Tally};
use crate::upset;

/// What the library allows itself after a deadline.
const WIND_UP: Duration = Duration::from_secs(2);
const UNSURE: &str = "answered, incomplete";
const TIMED_OUT: &str = "timed out";
const BACKING_OFF: &str = "refused while backing off";

/// What the agents share.
pub(crate) struct Run {
    pub(crate) warden: Warden,
    pub(crate) tally: Arc<Tally>,
    pub(crate) state: PathBuf,
    pub(crate) turns: Semaphore,
    /// The usual time to a call's deadline.
    pub(crate) patience: Duration,
    pub(crate) slack: Duration,
}

pub(crate) struct Agent {
    run: Arc<Run>,
    dice: fastrand::Rng,
    ledger: Ledger,
    /// Calls in a row that had all their time and got nothing.
    setbacks: u32,
    writing: Arc<Mutex<()>>,
}

impl Agent {
    pub(crate) async fn live(
        run: Arc<Run>,
        number: usize,
        subject: Arc<Mutex<Subject>>,
        dice: fastrand::Rng,
    ) -> anyhow::Result<()> {
        let (ledger, writing) = (Ledger::Clean, Arc::default());
        let mut agent = Self { run: Arc::clone(&run), dice, ledger, setbacks: 0, writing };
        let mut kept = None;
        while !run.tally.is_over() {
            let mut subject = subject.lock().await;
            let _turn = run.turns.acquire().await?;
            let session = agent.next_session(kept, number, &subject).await?;
            for _ in 0..agent.dice.u32(5..60) {
                if !run.tally.is_over() {
                    agent.step(&session, &mut subject).await;
                }
            }
            // Whoever comes next finds clean files.
            subject.edit(false);
            agent.ledger.edited(&subject);
            // An edit that it announced and never reported would still claim the file.
            session.let_turn_end().await;
            kept = Some(session);
        }
        if let Some(session) = kept {
            session.delete().await;
        }
        Ok(())
    }

    async fn next_session(
        &mut self,
        last: Option<Session>,
        number: usize,
        subject: &Subject,
    ) -> Result<Session, Error> {
        let options = |id: &str| {
            SessionOptions::new(id, &subject.root)
                .mutation_lock(Arc::<Mutex<()>>::clone(&self.writing))
        };
        let (warden, tally) = (&self.run.warden, &self.run.tally);
        let Some(last) = last else { return warden.open(options(&number.to_string())).await };
        let options = options(last.id());
        match self.dice.u8(..10) {
            0..3 => {
                tally.event("hand-off");
                warden.resume(last.hand_off(), options).await
            }
            3 => {
                tally.event("reset");
                self.ledger = Ledger::Clean;
                last.reset(&format!("{number}-{}", self.dice.u64(..))).await
            }
            4 => {
                tally.event("reopening");
                drop(last);
                if self.dice.u8(..4) == 0 {
                    tally.event("lost errors");
                    upset::damage_baselines(&self.run.state, &mut self.dice);
                    self.ledger.interrupted();
                }
                warden.open(options).await
            }
            _ => Ok(last),
        }
    }

    async fn step(&mut self, session: &Session, subject: &mut Subject) {
        let on_file = |action| Arguments::new(action).file(&subject.file);
        let arguments = match self.dice.u16(..1000) {
            // A model that is getting nowhere reloads, as the errors advise.
            roll if roll < 2 || self.setbacks >= 2 => on_file(Action::Reload),
            0..300 => subject.ask(Action::Hover),
            300..420 => subject.ask(Action::Definition),
            420..540 => subject.ask(Action::References),
            540..720 => on_file(Action::Diagnostics),
            720..770 => on_file(Action::Check),
            770..785 => Arguments::new(Action::Check),
            785..790 => Arguments::new(Action::Status),
            790..800 => subject.ask(Action::Rename).new_name(NEW_NAME),
            800..815 if !subject.broken => return self.rename_and_rewind(session, subject).await,
            995.. if subject.is_alone => {
                self.run.tally.event("replaced folder");
                return upset::replace_parent(&subject.root);
            }
            800..870 => return self.edit_and_ask(session, subject).await,
            _ => return self.edit(subject),
        };
        self.ask(session, subject, &arguments).await;
    }

    fn edit(&mut self, subject: &mut Subject) {
        subject.edit(self.dice.bool());
        self.ledger.edited(subject);
        self.run.tally.event("edit");
    }

    async fn edit_and_ask(&mut self, session: &Session, subject: &mut Subject) {
        let paths = [subject.file.clone()];
        if self.dice.bool() {
            let before = |options| session.before_edit_with(&paths, options);
            let ended = self.attempt(session, "before_edit", before).await;
            self.run.tally.call("before_edit", "no answer expected", ended.overrun);
        }
        self.edit(subject);
        let after = async |options| {
            Ok(Answer::Verdict(session.after_edit_with(&paths, options).await.verdict))
        };
        let ended = self.attempt(session, "after_edit", after).await;
        self.judge(subject, "after_edit", Action::Check, ended);
    }

    async fn rename_and_rewind(&mut self, session: &Session, subject: &mut Subject) {
        let rename = subject.ask(Action::Rename).new_name(NEW_NAME).apply();
        for (arguments, wanted) in [(rename, true), (Arguments::new(Action::Rewind).apply(), false)]
        {
            let answered = self.ask(session, subject, &arguments).await;
            // The commit of a dropped call holds this until it ends.
            drop(self.writing.lock().await);
            let found = subject.is_renamed().and_then(|renamed| match answered {
                Some(succeeded) if succeeded != (renamed == wanted) => {
                    Err(format!("success was {succeeded}, which the files contradict"))
                }
                _ => Ok(renamed),
            });
            if let Err(fault) = &found {
                self.run
                    .tally
                    .fault(format!("{:?} of {}: {fault}", arguments.action, subject.file));
            }
            if found != Ok(true) {
                break;
            }
        }
        subject.write();
    }

    /// Whether the call succeeded, unless it was dropped.
    async fn ask(
        &mut self,
        session: &Session,
        subject: &mut Subject,
        arguments: &Arguments,
    ) -> Option<bool> {
        let action = arguments.action;
        let call = async |options| session.run_with(arguments, options).await.answer;
        let ended = self.attempt(session, action.name(), call).await;
        let succeeded = ended.output.as_ref().map(Result::is_ok);
        self.judge(subject, action.name(), action, ended);
        succeeded
    }

    async fn attempt<F: Future>(
        &mut self,
        session: &Session,
        kind: &str,
        call: impl FnOnce(CallOptions) -> F,
    ) -> Ended<F::Output> {
        let (interruption, started) = (Interruption::roll(&mut self.dice), Instant::now());
        let limit = interruption.time_limit(self.run.patience);
        let allowed = limit + WIND_UP + self.run.slack;
        let output = timeout(allowed, interruption.run(session, self.run.patience, call)).await;
        let overrun = started.elapsed().saturating_sub(limit);
        if started.elapsed() >= allowed {
            self.run.tally.fault(format!("{kind} ran {overrun:?} past its deadline"));
        }
        Ended { output: output.ok().flatten(), interruption, overrun }
    }

    fn judge(
        &mut self,
        subject: &mut Subject,
        kind: &'static str,
        action: Action,
        ended: Ended<Result<Answer, Error>>,
    ) {
        let certainty = |sure| if sure { SURE } else { UNSURE };
        let outcome = match &ended.output {
            None => Ok("dropped"),
            Some(Ok(Answer::Verdict(verdict))) => {
                self.ledger.judge(subject, verdict).map(certainty)
            }
            Some(Ok(answer)) => subject.judge(action, answer).map(certainty),
            Some(Err(error)) => failure(error),
        };
        let outcome = outcome.unwrap_or_else(|fault| {
            let (file, interruption) = (&subject.file, ended.interruption);
            self.run.tally.fault(format!("{kind} of {file} ({interruption:?}): {fault}"));
            "wrong"
        });
        if ended.interruption != Interruption::Never {
            self.ledger.interrupted();
        } else if action != Action::Reload && matches!(outcome, UNSURE | TIMED_OUT | BACKING_OFF) {
            self.setbacks += 1;
        } else {
            self.setbacks = 0;
        }
        self.run.tally.call(kind, outcome, ended.overrun);
    }
}

struct Ended<T> {
    output: Option<T>,
    interruption: Interruption,
    overrun: Duration,
}

/// Names a failure that the faults explain. Any other is a fault of the library.
fn failure(error: &Error) -> Result<&'static str, String> {
    match error {
        Error::Write { cause, .. } => failure(cause),
        Error::Cancelled => Ok("cancelled"),
        Error::Timeout(_) | Error::Server(ServerError::Timeout { .. }) => Ok(TIMED_OUT),
        Error::Server(ServerError::BackingOff { .. }) => Ok(BACKING_OFF),
        Error::Server(_) => Ok("server failed"),
        Error::Refused(_) | Error::Edit(_) => Ok("write refused"),
        other => Err(format!("an unexpected failure: {other}")),
    }
}
