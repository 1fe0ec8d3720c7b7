//! `rename_file`: a move, together with the servers' edits to what refers to it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use warden_check::module_name;
use warden_files::read_source;
use warden_judges::{Linters, Route};
use warden_lsp_proto::{Encoding, IfExists, Operation, WorkspaceEdit, path_to_uri};
use warden_scope::Family;
use warden_server_manager::Server;

use super::preconditions::{Preconditions, Proposal, Reach, require_whole};
use super::rename_elsewhere::require_checked_out;
use super::touched::unite;
use super::writer::Writer;
use super::{decode, python_move, script_move};
use crate::arguments::wrong;
use crate::checkout::Checkout;
use crate::phrase::some_of;
use crate::target::open_when_ready;
use crate::{Answer, Arguments, Error, blocking};

pub(super) const WILL_RENAME: &str = "workspace/willRenameFiles";
const DID_RENAME: &str = "workspace/didRenameFiles";
const MANIFESTS: [&str; 5] =
    ["package.json", "index.html", "pyproject.toml", "Cargo.toml", "go.work"];

struct Move {
    from: PathBuf,
    to: PathBuf,
}

pub(super) async fn run(
    checkout: &Checkout,
    arguments: &Arguments,
    writer: &Writer<'_>,
) -> Result<Answer, Error> {
    let from = entry(checkout, arguments.required_file()?);
    let Some(to) = arguments.new_name.as_deref().filter(|to| !to.ends_with('/') || from.is_dir())
    else {
        return Err(wrong("`rename_file` needs the whole new path in `new_name`."));
    };
    let step = Move { from, to: entry(checkout, to) };
    // A move that cannot be made is refused before any server starts.
    let (bare, edits) = (step.after(Vec::new()), writer.to.edits.clone());
    let moved =
        blocking(move || edits.plan(&bare, Encoding::Utf16).map(|plan| plan.files())).await??;
    let sources = moved.into_iter().map(|(path, _)| path).filter(|path| {
        path.starts_with(&step.from) && path.symlink_metadata().is_ok_and(|data| data.is_file())
    });
    let sources: Vec<_> = sources.collect();
    let routes = checkout.route(sources.iter().map(|path| (path.clone(), Linters::Not)));
    let is_telling = |path: &Path| path == step.from || checkout.catalog.is_source(path);
    if let Some((_, reason)) = routes.unserved.iter().find(|(path, _)| is_telling(path)) {
        checkout.note(format!("No server updates references to it, so search for them. {reason}"));
    }

    note_manifests(checkout, &step.from);
    let kinds: HashMap<_, _> = sources.iter().map(|path| (path.extension(), &**path)).collect();
    let samples = kinds.into_values().map(|path| (path, Vec::from_iter(module_name(&step.from))));
    let uncovered = require_checked_out(checkout, Vec::from_iter(samples), arguments.force).await?;

    let mut preconditions = Preconditions::new(checkout, writer).await?;
    loop {
        preconditions.begin_round()?;
        let (mut told, mut operations) = (Vec::new(), Vec::new());
        for route in &routes.served {
            let (server, edit) = consult(checkout, route, &step, &mut preconditions).await?;
            merge(&mut operations, edit);
            // Whether it is a folder can be told only before the move.
            told.push((step.params(&server, DID_RENAME, route), server));
        }
        let servers: Vec<_> = told.iter().map(|(_, server)| server).collect();
        let known = (&operations[..], servers.first().map_or(Encoding::Utf16, |it| it.encoding()));
        let further = script_move::edits(checkout, (&step.from, &step.to), &sources, known).await?;
        merge(&mut operations, further);
        for server in servers.iter().filter(|it| it.offers(WILL_RENAME).is_some()) {
            if operations.is_empty() {
                checkout.note(format!("{} updated no reference to it.", server.launch().id));
            }
        }
        let edit = step.after(operations);
        let proposal = Proposal { edit, servers, reach: Reach::Project, names: None };
        let Some(plan) = preconditions.plan(proposal, writer).await? else { continue };
        let summary = format!("move {} to {}", checkout.show(&step.from), checkout.show(&step.to));
        let mut answer = writer.submit(plan, summary).await?;
        if let Answer::Written(written) = &mut answer {
            written.uncovered = uncovered;
        }
        for (params, server) in told {
            if writer.has_written() && server.offers(DID_RENAME).is_some() {
                server.notify(DID_RENAME, params);
            }
        }
        return Ok(answer);
    }
}

/// No server updates a path in a manifest, such as a package's `main`.
fn note_manifests(checkout: &Checkout, from: &Path) {
    let mut naming = Vec::new();
    for folder in from.ancestors().skip(1).take_while(|it| it.starts_with(&checkout.files.root)) {
        let path = from.strip_prefix(folder).unwrap_or(from).to_string_lossy().replace('\\', "/");
        let names_it = |word: &str| {
            let rest = word
                .strip_prefix("./")
                .or(word.strip_prefix('/'))
                .unwrap_or(word)
                .strip_prefix(&path);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        for manifest in MANIFESTS.map(|name| folder.join(name)) {
            let text = read_source(&manifest).unwrap_or_default();
            let mut values = text.lines().map(|it| it.split_once([':', '=']).map_or(it, |it| it.1));
            let line = values.position(|value| value.split(['"', '\'', ' ']).any(names_it));
            naming.extend(line.map(|line| format!("{}:{}", checkout.show(&manifest), line + 1)));
        }
    }
    if !naming.is_empty() {
        checkout.note(format!("Look for the old path in {}.", some_of(&naming, 5)));
    }
}

/// A path whose last part is not followed, since a move acts on a link itself.
fn entry(checkout: &Checkout, name: &str) -> PathBuf {
    let path = warden_lsp_proto::uri_to_path(name).unwrap_or_else(|| name.into());
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => checkout.resolve(parent).join(name),
        _ => checkout.resolve(path),
    }
}

/// One server's edits for the move.
async fn consult(
    checkout: &Checkout,
    route: &Route,
    step: &Move,
    preconditions: &mut Preconditions<'_>,
) -> Result<(Server, WorkspaceEdit), Error> {
    let sample = route.files.first().unwrap_or(&step.from);
    let server = checkout.server(&route.launch, Some(sample)).await?;
    let (document, coverage) = open_when_ready(checkout, &server, sample).await?;
    preconditions.rest_on(&document);
    let id = &server.launch().id;
    if server.offers(WILL_RENAME).is_none() {
        if Family::of_name(sample) == Some(Family::Python) {
            let (paths, encoding) = ((&*step.from, &*step.to), server.encoding());
            return Ok((
                server,
                python_move::edits(checkout, paths, &route.files, encoding).await?,
            ));
        }
        if Family::of_name(sample) != Some(Family::Script) {
            checkout.note(format!(
                "{id} does not update references to a moved file, so search for them."
            ));
        }
        return Ok((server, WorkspaceEdit::default()));
    }
    require_whole(&server, &coverage)?;
    let params = step.params(&server, WILL_RENAME, route);
    let edit = decode(&checkout.ask(&server, WILL_RENAME, params).await?)?;
    Ok((server, edit))
}

/// Two servers' edits to one file both refer to its old text, so they must be one step.
fn merge(all: &mut Vec<Operation>, edit: WorkspaceEdit) {
    let earlier = all.len();
    for operation in edit.operations {
        let same_file = all[..earlier].iter_mut().find_map(|known| match (known, &operation) {
            (
                Operation::Edit { path, edits, .. },
                Operation::Edit { path: other, edits: more, .. },
            ) => (path == other).then_some((edits, more)),
            _ => None,
        });
        match same_file {
            Some((edits, more)) => unite(edits, more.clone()),
            None => all.push(operation),
        }
    }
}

impl Move {
    /// The servers' operations, then the move.
    fn after(&self, mut operations: Vec<Operation>) -> WorkspaceEdit {
        let (from, to) = (self.from.clone(), self.to.clone());
        operations.push(Operation::Rename { from, to, if_exists: IfExists::Refuse });
        WorkspaceEdit { operations }
    }

    /// A server that asked to hear only of files gets a folder's move file by file.
    fn params(&self, server: &Server, method: &str, route: &Route) -> Value {
        let offer = server.offers(method).unwrap_or_default();
        let filters = offer["filters"].as_array().into_iter().flatten();
        // TypeScript 7 does not ask for folders, but its edits for several files contradict each other.
        let is_script = route.files.iter().any(|it| Family::of_name(it) == Some(Family::Script));
        let takes_folders = filters
            .map(|filter| &filter["pattern"]["matches"])
            .any(|kind| kind == "folder" || (kind.is_null() && is_script));
        let whole = std::slice::from_ref(&self.from);
        let moved = if takes_folders || !self.from.is_dir() { whole } else { &route.files[..] };
        let pair = |path: &PathBuf| {
            let below = path.components().skip(self.from.components().count());
            let new: PathBuf = self.to.components().chain(below).collect();
            json!({ "oldUri": path_to_uri(path), "newUri": path_to_uri(&new) })
        };
        json!({ "files": moved.iter().map(pair).collect::<Vec<_>>() })
    }
}
