//! One turn of a model, from the user's prompt through the host's own tools to its end.

use std::path::{Path, PathBuf};

use warden_check::Occasion;

use crate::{CallOptions, Session, TurnEnd};

/// A call of one of the host's own tools that may write.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// The files that it writes. With none, it may write any.
    written: Vec<PathBuf>,
    named: Vec<PathBuf>,
}

impl Step {
    /// It writes these files.
    pub fn edit(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let written = paths.into_iter().map(|it| it.as_ref().to_owned()).collect();
        Self { written, named: Vec::new() }
    }

    /// It may write any file, as a shell command does.
    pub fn command() -> Self {
        Self::default()
    }

    /// The paths in a command's text. The model is told if it may have written to another checkout.
    #[must_use]
    pub fn naming(self, named: Vec<PathBuf>) -> Self {
        Self { named, ..self }
    }
}

/// What a host has to say during a turn, in order: [`begin`](Self::begin), then [`run`](Self::run)
/// for each of its own tools that may write, then [`end`](Self::end). Each text is for the model.
///
/// The session keeps the turn's state, so any part of a host can have one from [`Session::turn`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Turn<'a> {
    session: &'a Session,
    options: CallOptions,
}

impl Session {
    /// The turn that is under way, or about to begin.
    pub fn turn(&self) -> Turn<'_> {
        Turn { session: self, options: CallOptions::default() }
    }
}

impl Turn<'_> {
    /// Gives each of its calls cancellation, progress or another deadline.
    pub fn with(self, options: CallOptions) -> Self {
        Self { options, ..self }
    }

    /// The user has sent a prompt, and what changed since the last turn is not the session's. It gives
    /// what the model has yet to hear of.
    pub async fn begin(&self) -> Option<String> {
        self.session.begin_turn(self.options.clone()).await
    }

    /// Runs a tool between [`before`](Self::before) and [`after`](Self::after). The text is what it
    /// broke, also where it failed midway.
    pub async fn run<T>(&self, step: &Step, tool: impl Future<Output = T>) -> (T, Option<String>) {
        self.before(step).await;
        let outcome = tool.await;
        (outcome, self.after(step).await)
    }

    /// A tool is about to run. For an edit, the servers of its files start.
    pub async fn before(&self, step: &Step) {
        self.session.prepare(&step.written, !step.written.is_empty(), self.options.clone()).await;
    }

    /// A tool has run. There is no text for a clean edit.
    pub async fn after(&self, step: &Step) -> Option<String> {
        let report = self.session.after_edit_with(&step.written, self.options.clone()).await.text;
        let named = Vec::from_iter(step.named.iter().map(|it| self.session.cwd().join(it)));
        let texts = report.into_iter().chain(self.session.unfollowed_changes(&named).await);
        texts.reduce(|all, text| format!("{all}\n{text}"))
    }

    /// The last of several tools has run, whose results the model gets at once. There is a text where
    /// a later one mended what the report on an earlier one lists.
    pub async fn after_batch(&self) -> Option<String> {
        self.session.after_batch(self.options.clone()).await
    }

    /// Says whether a command goes on in the background, and so may write between turns.
    pub async fn background(&self, is_running: bool) {
        self.session.note_background_command(is_running).await;
    }

    /// The model has stopped. Where it is held, send it back, and call this again when it next stops.
    pub async fn end(&self) -> TurnEnd {
        self.session.finish_turn(self.options.clone()).await
    }

    /// [`end`](Self::end) for a checkout that the agent has left. What has changed there since is not
    /// its work.
    #[doc(hidden)]
    pub async fn end_elsewhere(&self) -> TurnEnd {
        self.session.decide(Occasion::StopElsewhere, self.options.clone()).await
    }

    /// The turn ends whatever stands, as when the user interrupts it.
    pub async fn abandon(&self) {
        self.session.let_turn_end().await;
    }
}
