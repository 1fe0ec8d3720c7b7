//! Which session and checkout an MCP call is for.
//!
//! The server stays in the folder where it was started, while the agent can move to a worktree. A
//! hook that runs before the call adds both to its arguments. Without one we go by other signs,
//! and refuse a write where those leave a doubt.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::{Map, Value, json};
use warden_catalog::{resolved, workspace_of};
use warden_workspace::other_worktrees;

use crate::backend::Seat;
use crate::request::Lifetime;
use crate::trail;

pub(super) const CWD: &str = "cwd";
const SESSION: &str = "_session";
const ROOTS_WAIT: Duration = Duration::from_secs(2);

type Arguments = Map<String, Value>;

/// What a hook adds to a call. A folder that the model named itself counts from the agent's own.
pub(crate) fn add_place(arguments: &mut Arguments, session: &str, own: &Path) {
    arguments.insert(SESSION.to_owned(), session.into());
    let folder = text(arguments.get(CWD)).map_or(own.to_owned(), |named| own.join(named));
    arguments.insert(CWD.to_owned(), folder.to_string_lossy().into());
}

pub(super) struct Places {
    own: Seat,
    checkout: PathBuf,
    /// Whether a call may join the session of the host's hooks.
    joins: bool,
    worktrees_at_start: Vec<PathBuf>,
    has_noted_doubt: AtomicBool,
}

pub(super) struct Place {
    pub(super) seat: Seat,
    /// To be added to the answer.
    pub(super) note: Option<String>,
}

impl Places {
    pub(super) fn new(own: Seat, joins: bool) -> Self {
        let checkout = workspace_of(&own.cwd);
        let worktrees_at_start = other_worktrees(&checkout);
        Self { own, checkout, joins, worktrees_at_start, has_noted_doubt: AtomicBool::new(false) }
    }

    /// Takes the arguments that name the place out of a call. The error is a refusal.
    pub(super) async fn of_call(
        &self,
        tool: &str,
        arguments: &mut Arguments,
        context: &RequestContext<RoleServer>,
    ) -> Result<Place, String> {
        let (named, session) = (arguments.remove(CWD), arguments.remove(SESSION));
        let session = text(session.as_ref()).map(str::to_owned).or_else(|| codex_session(context));
        let session = session.unwrap_or_else(|| self.own.session.clone());
        let hooked_in = trail::workspaces(&session).pop();
        let mut seat = self.own.clone();
        if self.joins && hooked_in.is_some() {
            (seat.session, seat.lifetime) = (session, Lifetime::Joined);
        }

        let worktrees = other_worktrees(&self.checkout);
        let writes = || warden_agent_tool::mutates(tool, &Value::Object(arguments.clone()));
        let named =
            text(named.as_ref()).map(|it| self.checkout_of(it).map(|top| (Path::new(it), top)));
        // `.` means the agent's folder, and that is what is in doubt.
        let named =
            named.transpose()?.filter(|(it, top)| it.is_absolute() || *top != self.checkout);
        let checkout = match named {
            Some((_, checkout)) => Some(checkout),
            None if worktrees.is_empty() => Some(self.checkout.clone()),
            None => self.by_signs(arguments, &worktrees, hooked_in.as_deref(), context).await,
        };
        let own = self.checkout.display();
        let Some(checkout) = checkout else {
            if writes() {
                return Err(format!(
                    "Nothing was written: this repository has other worktrees, and it is not known \
                     which one you are in. Send `{CWD}` with its absolute path, such as {own}."
                ));
            }
            let note =
                format!("This is about {own}. In another worktree, send `{CWD}` with each call.");
            let is_first = !self.has_noted_doubt.swap(true, Ordering::Relaxed);
            return Ok(Place { seat, note: is_first.then_some(note) });
        };
        let is_ours = checkout.starts_with(&self.checkout)
            || worktrees.contains(&checkout)
            || hooked_in.as_ref() == Some(&checkout);
        if !is_ours && writes() {
            return Err(format!(
                "Nothing was written: this server writes only in {own} and its worktrees. For {}, \
                 run the `lsp-warden` command there.",
                checkout.display()
            ));
        }
        if seat.lifetime == Lifetime::Joined && writes() {
            trail::add_written(&seat.session, &checkout);
        }
        if checkout != self.checkout {
            seat.cwd = checkout;
        }
        Ok(Place { seat, note: None })
    }

    /// Outside git, a folder within our own is no other checkout.
    fn checkout_of(&self, folder: &str) -> Result<PathBuf, String> {
        let path = resolved(&self.own.cwd.join(folder));
        if !path.is_dir() {
            return Err(format!("`{CWD}` is not a folder. Send your working directory."));
        }
        let top = workspace_of(path);
        let is_inner = top.starts_with(&self.checkout) && !top.join(".git").exists();
        Ok(if is_inner { self.checkout.clone() } else { top })
    }

    /// The checkout of a call that names no folder, or `None` where the agent may have moved.
    async fn by_signs(
        &self,
        arguments: &Arguments,
        worktrees: &[PathBuf],
        hooked_in: Option<&Path>,
        context: &RequestContext<RoleServer>,
    ) -> Option<PathBuf> {
        let file = text(arguments.get("file")).or(text(arguments.get("path"))).map(Path::new);
        if let Some(top) = file.filter(|file| file.is_absolute()).map(workspace_of) {
            return Some(if worktrees.contains(&top) { top } else { self.checkout.clone() });
        }
        let roots = roots(context).await;
        if !roots.contains(&self.checkout)
            && let Some(root) = roots.into_iter().find(|root| worktrees.contains(root))
        {
            return Some(root);
        }
        // Claude Code can enter a worktree that was there already, and leave no other sign of it.
        let can_move = context.client_info().is_some_and(|client| client.name == "claude-code");
        let may_have_moved = can_move
            || hooked_in.is_some_and(|last| worktrees.iter().any(|it| it == last))
            || worktrees.iter().any(|it| !self.worktrees_at_start.contains(it));
        (!may_have_moved).then(|| self.checkout.clone())
    }
}

fn text(value: Option<&Value>) -> Option<&str> {
    value?.as_str().filter(|text| !text.trim().is_empty())
}

/// Codex names its session on each call, and a subagent by its thread.
fn codex_session(context: &RequestContext<RoleServer>) -> Option<String> {
    let meta = json!(context.meta);
    let session = text(meta.get("sessionId"))?;
    let subagent = text(meta.get("threadId")).filter(|thread| *thread != session);
    Some(subagent.map_or_else(|| session.to_owned(), |it| trail::subagent_id(session, it)))
}

/// The checkouts of the folders that the host says it works in.
#[expect(deprecated, reason = "hosts on the protocol's older versions have nothing else")]
async fn roots(context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
    if context.client_capabilities().is_none_or(|offers| offers.roots.is_none()) {
        return Vec::new();
    }
    let listed = tokio::time::timeout(ROOTS_WAIT, context.peer.list_roots()).await;
    let roots = listed.into_iter().flatten().flat_map(|listed| listed.roots);
    roots.filter_map(|root| warden_lsp_proto::uri_to_path(&root.uri)).map(workspace_of).collect()
}
