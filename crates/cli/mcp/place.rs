//! Which session and checkout an MCP call is for.
//!
//! The server stays in the folder where it was started, while the agent can move to a worktree. A
//! hook that runs before the call adds both to its arguments. Without one we go by other signs,
//! and refuse a write where those leave a doubt. A server that was started outside any project, as
//! editors start a user's own, acts as if it had been started in the host's root.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use serde_json::{Map, Value, json};
use warden_catalog::{Environment, is_checkout, resolved, workspace_of};
use warden_workspace::{checkout_of, other_worktrees};

use super::roots;
use crate::backend::Seat;
use crate::request::Lifetime;
use crate::trail;

pub(super) const CWD: &str = "cwd";
const SESSION: &str = "_session";

type Arguments = Map<String, Value>;

/// What a hook adds to a call. A folder that the model named itself counts from the agent's own.
pub(crate) fn add_place(arguments: &mut Arguments, session: &str, own: &Path) {
    arguments.insert(SESSION.to_owned(), session.into());
    let folder = text(arguments.get(CWD)).map_or(own.to_owned(), |named| own.join(named));
    arguments.insert(CWD.to_owned(), folder.to_string_lossy().into());
}

pub(super) struct Places {
    own: Seat,
    is_in_project: bool,
    /// Whether a call may join the session of the host's hooks.
    joins: bool,
    origins: Mutex<HashMap<PathBuf, Arc<Origin>>>,
    has_noted_doubt: AtomicBool,
}

/// A folder from which calls start: the server's own, or a root of the host.
struct Origin {
    folder: PathBuf,
    checkout: PathBuf,
    worktrees_at_start: Vec<PathBuf>,
}

/// What is at stake where a call goes to the wrong checkout.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Verdict,
    Write,
}

pub(super) struct Place {
    pub(super) seat: Seat,
    /// To be added to the answer.
    pub(super) note: Option<String>,
}

impl Places {
    pub(super) fn new(own: Seat, joins: bool) -> Self {
        let is_in_project = checkout_of(&own.cwd, &Environment::from_process()).is_some();
        let (origins, has_noted_doubt) = Default::default();
        let places = Self { own, is_in_project, joins, origins, has_noted_doubt };
        places.origin(&places.own.cwd);
        places
    }

    fn origin(&self, folder: &Path) -> Arc<Origin> {
        let new = || {
            let checkout = workspace_of(folder);
            let worktrees_at_start = other_worktrees(&checkout);
            Arc::new(Origin { folder: folder.to_owned(), checkout, worktrees_at_start })
        };
        let mut all = self.origins.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(all.entry(folder.to_owned()).or_insert_with(new))
    }

    /// The host's roots, where they take the place of the server's own folder.
    async fn roots(&self, host: &Peer<RoleServer>) -> Vec<Arc<Origin>> {
        let roots = if self.is_in_project { Vec::new() } else { roots::of(host).await };
        if roots.iter().any(|root| self.own.cwd.starts_with(root)) {
            return Vec::new();
        }
        roots.iter().map(|folder| self.origin(folder)).collect()
    }

    /// The server's own session in each of those.
    pub(super) async fn seats_in_roots(&self, host: &Peer<RoleServer>) -> Vec<Seat> {
        let seat = |root: &Arc<Origin>| Seat { cwd: root.folder.clone(), ..self.own.clone() };
        self.roots(host).await.iter().map(seat).collect()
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

        let writes = || warden_agent_tool::mutates(tool, &Value::Object(arguments.clone()));
        let kind = || match text(arguments.get("action")) {
            _ if writes() => Kind::Write,
            None | Some("check" | "diagnostics" | "impact") => Kind::Verdict,
            Some(_) => Kind::Read,
        };
        let named = text(named.as_ref());
        let roots = self.roots(&context.peer).await;
        let first = roots.first().cloned().unwrap_or_else(|| self.origin(&self.own.cwd));
        let chosen = if roots.len() > 1 { root_of(&roots, named, arguments) } else { Some(&first) };
        let Some(origin) = chosen else {
            return self.in_doubt(seat, &first, "the host has several folders open", kind());
        };
        seat.cwd.clone_from(&origin.folder);

        let worktrees = other_worktrees(&origin.checkout);
        let named = named.map(|it| origin.checkout_of(it).map(|top| (Path::new(it), top)));
        // `.` means the agent's folder, and that is what is in doubt.
        let named =
            named.transpose()?.filter(|(it, top)| it.is_absolute() || *top != origin.checkout);
        let checkout = match named {
            Some((_, checkout)) => Some(checkout),
            None if worktrees.is_empty() => Some(origin.checkout.clone()),
            None => origin.by_signs(arguments, &worktrees, hooked_in.as_deref(), context).await,
        };
        let Some(checkout) = checkout else {
            return self.in_doubt(seat, origin, "this repository has other worktrees", kind());
        };
        let own = origin.checkout.display();
        let is_ours = checkout.starts_with(&origin.checkout)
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
        if checkout != origin.checkout {
            seat.cwd = checkout;
        }
        Ok(Place { seat, note: None })
    }

    /// A write is refused. A read is about `origin`, and the first one says so, as does every verdict.
    fn in_doubt(
        &self,
        seat: Seat,
        origin: &Origin,
        why: &str,
        kind: Kind,
    ) -> Result<Place, String> {
        let own = origin.checkout.display();
        if kind == Kind::Write {
            return Err(format!(
                "Nothing was written: {why}, and it is not known which one you are in. Send \
                 `{CWD}` with its absolute path, such as {own}."
            ));
        }
        let note =
            format!("This is about {own}, and {why}. In another, send `{CWD}` with each call.");
        let is_first = !self.has_noted_doubt.swap(true, Ordering::Relaxed);
        Ok(Place {
            seat: Seat { cwd: origin.folder.clone(), ..seat },
            note: (is_first || kind == Kind::Verdict).then_some(note),
        })
    }
}

/// Of several roots, the one that a call's folder or file points to.
fn root_of<'a>(
    roots: &'a [Arc<Origin>],
    folder: Option<&str>,
    arguments: &Arguments,
) -> Option<&'a Arc<Origin>> {
    let (folder, file) = (Path::new(folder.unwrap_or_default()), file_of(arguments));
    let path = if folder.is_absolute() {
        folder.to_owned()
    } else {
        folder.join(file.unwrap_or("".as_ref()))
    };
    if path.is_relative() {
        let mut holders = roots.iter().filter(|root| root.folder.join(&path).exists());
        return holders.next().filter(|_| holders.next().is_none());
    }
    let (path, top) = (resolved(&path), workspace_of(&path));
    let around = roots.iter().filter(|root| path.starts_with(&root.folder));
    let is_related = |root: &&Arc<Origin>| {
        root.checkout == top || other_worktrees(&root.checkout).contains(&top)
    };
    let nearest = around.max_by_key(|root| root.folder.as_os_str().len());
    nearest.or_else(|| roots.iter().find(is_related)).or(roots.first())
}

impl Origin {
    /// Outside git, a folder within our own is no other checkout.
    fn checkout_of(&self, folder: &str) -> Result<PathBuf, String> {
        let path = resolved(&self.folder.join(folder));
        if !path.is_dir() {
            return Err(format!("`{CWD}` is not a folder. Send your working directory."));
        }
        let top = workspace_of(path);
        let is_inner = top.starts_with(&self.checkout) && !is_checkout(&top);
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
        if let Some(top) = file_of(arguments).filter(|file| file.is_absolute()).map(workspace_of) {
            return Some(if worktrees.contains(&top) { top } else { self.checkout.clone() });
        }
        let roots: Vec<_> = roots::of(&context.peer).await.iter().map(workspace_of).collect();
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

fn file_of(arguments: &Arguments) -> Option<&Path> {
    text(arguments.get("file")).or(text(arguments.get("path"))).map(Path::new)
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
