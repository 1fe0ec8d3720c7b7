//! The writes that a host makes itself, with no server and no verdict.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use warden_edits::Plan;
use warden_lsp_proto::Encoding;

use super::call::Call;
use crate::actions;
use crate::phrase::display_path;
use crate::{CallOptions, Error, Reply, Session, blocking};

/// A raw edit has no `timeout` argument, and can be of any size.
const RAW_TIME_LIMIT: Duration = Duration::from_secs(600);

impl Session {
    /// Writes a raw `WorkspaceEdit` with UTF-16 positions: no preview, no server and no verdict.
    pub async fn apply_edit(&self, edit: &Value, options: CallOptions) -> Reply {
        let plan = async {
            let (edit, edits) = (warden_refactor::plan::decode(edit)?, self.edits.clone());
            Ok(blocking(move || edits.plan(&edit, Encoding::Utf16)).await??)
        };
        self.write("a workspace edit".to_owned(), plan, options).await
    }

    /// Writes for the host's own edit tool: gives an existing file the bytes `new`, unless it no
    /// longer holds `old`. It takes the same lock and policy as our writes, and leaves a checkpoint
    /// in the same store, so one rewind undoes both. [`after_edit`](Self::after_edit) has the verdict.
    pub async fn replace_file(
        &self,
        path: impl AsRef<Path>,
        old: &[u8],
        new: &[u8],
        options: CallOptions,
    ) -> Reply {
        let path = self.cwd().join(path);
        let summary = format!("edit {}", display_path(self.cwd(), &path));
        let (edits, old, new) = (self.edits.clone(), warden_edits::sha256(old), new.to_vec());
        let plan =
            async { Ok(blocking(move || edits.plan_replace(&path, &new, Some(old))).await??) };
        self.write(summary, plan, options).await
    }

    /// The checkpoints of this workspace, whichever session made them.
    pub async fn checkpoints(&self) -> Reply {
        match Call::begin(self, RAW_TIME_LIMIT, CallOptions::default()).await {
            Ok(call) => call.reply(actions::checkpoints(&self.edits).await),
            Err(error) => error.into(),
        }
    }

    /// Makes the plan under the session's lock, and writes it.
    async fn write(
        &self,
        summary: String,
        plan: impl Future<Output = Result<Plan, Error>>,
        options: CallOptions,
    ) -> Reply {
        let call = match Call::begin(self, RAW_TIME_LIMIT, options).await {
            Ok(call) => call,
            Err(error) => return error.into(),
        };
        let written = async {
            let entered = call.enter(None).await?;
            let writer = call.writer(&entered, actions::Terms::Apply, false);
            writer.conduct(async { writer.submit(plan.await?, summary).await }).await
        };
        call.reply(written.await)
    }
}
