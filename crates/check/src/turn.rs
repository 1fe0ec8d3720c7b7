//! The end of a turn: held, clean or unconfirmed.

use std::collections::BTreeSet;

use warden_lsp_proto::Certainty;
use warden_workspace::digest;

use crate::baseline::State;
use crate::{Check, Error, Gap, Occasion, Report, Subject};

/// A model is sent back this often in one turn at most.
const MAX_HOLDS: u8 = 3;
const MAX_UNDELIVERED: usize = 20;

/// What becomes of a turn.
#[derive(Debug)]
pub enum TurnEnd {
    /// Errors of the session stand, and the model is sent back. The report counts them all as
    /// `standing`, and lists the first as `introduced`. Or its `tests` have failed.
    Held(Report),
    /// The last word found none.
    Clean,
    /// The turn ends, and is not known to be clean. There is no report where all has been said.
    Unconfirmed(Option<Report>),
}

impl Check<'_> {
    /// Begins a turn. What changed since the last one ended is not the session's.
    pub async fn begin_turn(&self) -> Result<(), Error> {
        let mut state = self.state().await?;
        self.look(&mut state, Occasion::Prompt).await?;
        // Some hosts send a held model back with a prompt.
        if state.memory.turn.holds == 0 {
            state.memory.turn.end();
        }
        state.memory.turn.is_running = true;
        state.save();
        Ok(())
    }

    /// Notes whether a command of the session runs in the background, and may write at any time.
    pub async fn note_background(&self, is_running: bool) -> Result<(), Error> {
        let mut state = self.state().await?;
        state.memory.turn.has_background = is_running;
        state.save();
        Ok(())
    }

    /// Ends a turn whatever stands. Its errors then hold no later turn in which nothing changes.
    pub async fn let_turn_end(&self) -> Result<(), Error> {
        let mut state = self.state().await?;
        self.look_at_stop(&mut state, Occasion::Stop).await?;
        state.memory.errors.own().for_each(|mark| mark.has_held = true);
        state.memory.turn.is_renewed = false;
        state.memory.turn.end();
        state.save();
        Ok(())
    }

    /// No later call would bring a file event that comes late, so this look does not rely on those.
    async fn look_at_stop(&self, state: &mut State, occasion: Occasion<'_>) -> Result<(), Error> {
        self.repository.inventory().watch().doubt_events();
        self.look(state, occasion).await.map(drop)
    }

    /// Has the last word, and decides. The occasion is one of the two stops.
    pub async fn end_turn(&self, occasion: Occasion<'_>) -> Result<TurnEnd, Error> {
        let mut state = self.state().await?;
        self.look_at_stop(&mut state, occasion).await?;
        if let Some(was_clean) = state.memory.turn.was_clean {
            state.memory.turn.end();
            state.save();
            return Ok(if was_clean { TurnEnd::Clean } else { TurnEnd::Unconfirmed(None) });
        }
        drop(state);
        let mut report = self
            .last_word(occasion, Subject::Changes)
            .await
            .unwrap_or_else(|error| Report::failed(error.to_string()));
        // Errors would fail the tests too, and say more.
        let has_errors = !report.introduced.is_empty() || !report.standing.is_empty();
        let wants_tests = self.catalog.tests_at_end_of_turn();
        if wants_tests && !has_errors {
            match Box::pin(self.tests_at_end()).await {
                Ok(tested) => report.tests = Some(tested),
                Err(error) => report.add_gap(Gap::ServerFailed(error.to_string())),
            }
        }
        let mut state = self.late().state().await?;
        // A process that cannot keep count of its holds would never let go.
        let may_hold = !state.is_borrowed && state.memory.turn.holds < MAX_HOLDS;
        let memory = &mut state.memory;
        let (turn, told) = (&mut memory.turn, &mut memory.errors);
        if std::mem::take(&mut turn.is_renewed) {
            told.own().for_each(|mark| mark.has_held = false);
            turn.held_tests.clear();
        }
        let (mut own, mut has_news) = (Vec::new(), false);
        for (has_held, problem) in told.still_true(report.tree) {
            has_news |= !std::mem::replace(has_held, true);
            own.push(problem);
        }
        let failed = report.tests.iter().flat_map(|it| &it.failed);
        let failed = BTreeSet::from_iter(failed.map(|it| digest((&it.path, &it.name))));
        has_news |= !failed.is_subset(&turn.held_tests);
        let has_errors = !own.is_empty() || !failed.is_empty();
        turn.held_tests = failed;
        let is_sure = report.certainty > Certainty::Incomplete
            || (report.certainty == Certainty::Skipped && report.uncovered.is_empty());
        let is_tested = report.tests.as_ref().map_or(!wants_tests, |it| it.is_complete());
        let is_clean = !has_errors && is_sure && is_tested && report.unattributed.is_empty();
        turn.was_clean = (!report.is_unfinished).then_some(is_clean);
        report.standing = told.standing();
        report.introduced = own.into_iter().flatten().collect();
        let end = match (has_news, may_hold) {
            (true, true) => TurnEnd::Held(report),
            _ if is_clean => TurnEnd::Clean,
            (false, _) if has_errors => TurnEnd::Unconfirmed(None),
            _ => TurnEnd::Unconfirmed(Some(report)),
        };
        if let TurnEnd::Unconfirmed(Some(report)) = &end {
            memory.undelivered =
                report.unattributed.iter().take(MAX_UNDELIVERED).cloned().collect();
        }
        match end {
            TurnEnd::Held(_) => (turn.holds, turn.is_accepted) = (turn.holds + 1, false),
            _ => turn.end(),
        }
        state.save();
        Ok(end)
    }
}
