//! svelteserver: it takes only components as documents, and learns the text of the TypeScript and
//! JavaScript files that they import from a notification of its own.

use std::path::{Path, PathBuf};

use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::path_to_uri;

use super::{Habits, Waiting};
use crate::finality;
use crate::server::{Core, State};

#[derive(Debug)]
pub(super) struct Svelte;

impl Habits for Svelte {
    fn send_imported(&self, state: &mut State, path: &Path) {
        let Some(document) = state.documents.get(path) else { return };
        let params = json!({ "uri": path_to_uri(path), "changes": [{ "text": document.text }] });
        state.notify("$/onDidChangeTsOrJsFile", params);
    }

    /// The server drops the text of a file that it has not loaded, and loads only when it judges.
    fn prepare_overlay<'a>(
        &self,
        core: &'a Core,
        owner: u64,
        overlaid: &'a [PathBuf],
        asked: &'a [PathBuf],
        deadline: Instant,
    ) -> Waiting<'a, ()> {
        Box::pin(async move {
            let is_imported = |path: &&PathBuf| core.launch.also_reads.id_of(path).is_some();
            let imported: Vec<_> = overlaid.iter().filter(is_imported).collect();
            if !imported.is_empty() {
                finality::judge(core, owner, asked, deadline).await?;
                imported.iter().for_each(|path| core.mark_changed(&mut core.state(), path));
            }
            Ok(())
        })
    }
}
