//! The writes that a host makes itself, with no server and no verdict.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use warden_lsp_proto::Encoding;

use super::writer::Writer;
use super::{decode, rewind};
use crate::call::Call;
use crate::{CallOptions, Reply, Session, blocking};

/// A raw edit has no `timeout` argument, and can be of any size.
const RAW_TIME_LIMIT: Duration = Duration::from_secs(600);

impl Session {
    /// Writes a raw `WorkspaceEdit` with UTF-16 positions: no preview, no server and no verdict.
    pub async fn apply_edit(&self, edit: &Value, options: CallOptions) -> Reply {
        let call = match Call::begin(self, RAW_TIME_LIMIT, options).await {
            Ok(call) => call,
            Err(error) => return error.into(),
        };
        let writer = Writer::new(&call, true, false);
        let work = async {
            let (edit, edits) = (decode(edit)?, self.edits.clone());
            let plan = blocking(move || edits.plan(&edit, Encoding::Utf16)).await??;
            writer.submit(plan, "a workspace edit".to_owned()).await
        };
        call.reply(writer.conduct(work).await)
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
        let call = match Call::begin(self, RAW_TIME_LIMIT, options).await {
            Ok(call) => call,
            Err(error) => return error.into(),
        };
        let writer = Writer::new(&call, true, false);
        let work = async {
            let summary = format!("edit {}", call.show(&path));
            let (edits, old, new) = (self.edits.clone(), warden_edits::sha256(old), new.to_vec());
            let plan = blocking(move || edits.plan_replace(&path, &new, Some(old))).await??;
            writer.submit(plan, summary).await
        };
        call.reply(writer.conduct(work).await)
    }

    /// The checkpoints of this workspace, whichever session made them.
    pub async fn checkpoints(&self) -> Reply {
        match Call::begin(self, RAW_TIME_LIMIT, CallOptions::default()).await {
            Ok(call) => call.reply(rewind::list(&call).await),
            Err(error) => error.into(),
        }
    }
}
