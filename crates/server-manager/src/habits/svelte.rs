//! svelteserver: it takes only components as documents, and learns the text of the TypeScript and
//! JavaScript files that they import from a notification of its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use tokio::time::Instant;
use warden_lsp_proto::{Position, path_to_uri};

use super::{Habits, Waiting};
use crate::shared::{Core, State};
use crate::{Error, Judgement, finality};

#[derive(Debug)]
pub(super) struct Svelte;

/// The open files that have changed since the server was last asked about them.
#[derive(Debug, Default)]
struct Notes(HashSet<PathBuf>);

impl Habits for Svelte {
    fn review(&self, core: &Core, judgement: &mut Judgement) {
        super::typescript::drop_false_errors(core, judgement);
    }

    fn send_imported(&self, state: &mut State, path: &Path) {
        let Some(document) = state.documents.get(path) else { return };
        let params = json!({ "uri": path_to_uri(path), "changes": [{ "text": document.text }] });
        state.notify("$/onDidChangeTsOrJsFile", params);
    }

    fn text_changed(&self, state: &mut State, path: &Path) {
        let open = state.documents.contains_key(path).then(|| path.to_owned());
        state.notes::<Notes>().0.extend(open);
    }

    /// Until a second after a component's change, the server answers about other files from its old
    /// text. Any question about the component itself ends that.
    fn catch_up<'a>(&self, core: &'a Core, deadline: Instant) -> Waiting<'a, ()> {
        Box::pin(async move {
            let changed = core.state().notes::<Notes>().0.clone();
            for path in changed {
                let is_open = core.state().documents.get(&path).is_some_and(|it| !it.imported);
                let at = json!({ "textDocument": { "uri": path_to_uri(&path) }, "position": Position::default() });
                if is_open
                    && let Err(error @ Error::Timeout { .. }) =
                        core.request("textDocument/definition", at, deadline).await
                {
                    return Err(error);
                }
                core.state().notes::<Notes>().0.remove(&path);
            }
            Ok(())
        })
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
