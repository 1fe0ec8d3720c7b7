//! A coding agent on the rig framework, with lsp-warden's two tools and an edit tool of its own.
//!
//! Give [`Coder::new`] any of rig's completion models. `tests/turn.rs` gives it a scripted one.

mod history;
mod tools;

use std::path::Path;
use std::sync::Arc;

use anyhow::ensure;
use rig_agent::completion::Message;
use rig_agent::{Agent, AgentBuilder};
use rig_core::DynModel;
use rig_core::operation::Completion;
use warden_agent_tool::{Action, Answer, Arguments, Session, SessionOptions, TurnEnd, Warden};

use crate::history::History;

const MAX_STEPS: usize = 50;

/// One conversation about one project.
pub struct Coder {
    agent: Agent,
    messages: Vec<Message>,
    session: Arc<Session>,
    history: Arc<History>,
}

impl Coder {
    /// Starts a conversation. All the conversations of a process share one `warden`.
    pub async fn new(
        warden: &Warden,
        id: &str,
        project: &Path,
        model: impl Into<DynModel<Completion>>,
    ) -> anyhow::Result<Self> {
        let history = Arc::new(History::default());
        let options = SessionOptions::new(id, project).checkpoint_store(history.clone());
        let session = Arc::new(warden.open(options).await?);
        let agent = AgentBuilder::new(model)
            .preamble("You change code. Mend whatever an edit is reported to have broken.")
            .default_max_turns(MAX_STEPS)
            .dynamic_tools(tools::all(&session)?)
            .build();
        Ok(Self { agent, messages: Vec::new(), session, history })
    }

    /// Lets the model work on a request, and sends it back while its errors stand. It returns what the
    /// user is to read.
    pub async fn turn(&mut self, request: &str) -> anyhow::Result<String> {
        self.history.begin_turn();
        let turn = self.session.turn();
        let news = turn.begin().await.map(|it| format!("\n\n{it}")).unwrap_or_default();
        let mut prompt = format!("{request}{news}");
        loop {
            let said = match self.agent.chat(prompt.as_str(), &mut self.messages).await {
                Ok(reply) => reply.output(),
                Err(error) => {
                    turn.abandon().await;
                    return Err(error.into());
                }
            };
            match turn.end().await {
                TurnEnd::Held(errors) => prompt = errors,
                TurnEnd::Unconfirmed(Some(doubt)) => return Ok(format!("{said}\n{doubt}")),
                TurnEnd::Unconfirmed(None) | TurnEnd::Clean => return Ok(said),
            }
        }
    }

    /// Undoes every write of the last turn, or none of them, and returns the restored files.
    pub async fn rewind_turn(&mut self) -> anyhow::Result<Vec<String>> {
        let ids = self.history.of_this_turn();
        // With no ids, `rewind` would mean the last write of an earlier turn.
        ensure!(!ids.is_empty(), "this turn wrote nothing");
        let rewind = Arguments::new(Action::Rewind).query(ids.join(" ")).apply();
        let Answer::Written(receipt) = self.session.run(&rewind).await? else {
            anyhow::bail!("a rewind gave no receipt");
        };
        self.history.begin_turn();
        self.messages.push(Message::user("I undid every change of your last turn."));
        Ok(receipt.changed_files)
    }
}
