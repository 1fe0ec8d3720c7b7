//! `status`, `capabilities`, `reload` and `request`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};
use warden_catalog::NoServer;
use warden_server_manager::{OnTimeout, Phase, PoolKey, Server};

use crate::arguments::wrong;
use crate::{Answer, Arguments, Error, Reloaded, ServerEntry, ServerState, Status};
use warden_refactor::checkout::Checkout;
use warden_refactor::target::{Target, open_when_ready};

/// Sent as a request, one of these would put the server out of step with us.
const OURS_ALONE: [&str; 5] =
    ["initialize", "shutdown", "exit", "textDocument/did", "workspace/did"];

pub(super) async fn status(checkout: &Checkout) -> Result<Answer, Error> {
    checkout.catalog.ignored_config_note().into_iter().for_each(|note| checkout.note(note));
    checkout.catalog.ignored_budget_note().into_iter().for_each(|note| checkout.note(note));
    let memory = checkout.manager().memory().await;
    let mut pool = checkout.manager().status().await;
    pool.retain(|process| process.phase != Phase::Stopped && checkout.leases.holds(&process.key));
    let needed = lacking(checkout).await;
    let entry = |server: warden_catalog::ServerStatus| {
        let processes: Vec<_> =
            pool.iter().filter(|process| process.id == server.id).cloned().collect();
        let state = match (processes.is_empty(), server.installed) {
            (false, _) => ServerState::Running,
            (true, true) => ServerState::Installed,
            (true, false) => ServerState::Missing,
        };
        let install_hint = match server.needs_trust {
            true => {
                "This project has its own copy. If you trust it, run `lsp-warden trust`.".to_owned()
            }
            false => server.install_hint,
        };
        ServerEntry {
            needed: state == ServerState::Missing && needed.contains(&server.id),
            id: server.id,
            state,
            install_hint,
            command: server.command,
            files: server.files,
            processes,
        }
    };
    Ok(Answer::Status(Status {
        servers: checkout.catalog.status().into_iter().map(entry).collect(),
        memory,
    }))
}

/// The ids of the servers that the project's files call for, and that are not installed.
async fn lacking(checkout: &Checkout) -> HashSet<String> {
    let mut ids = HashSet::new();
    for sample in checkout.file_of_each_kind().await.unwrap_or_default() {
        let selection = checkout.catalog.select(sample);
        ids.extend(selection.missing_linters.into_iter().map(|missing| missing.id));
        if let Err(NoServer::Missing(missing)) = selection.primary {
            ids.insert(missing.id);
        }
    }
    ids
}

pub(super) async fn capabilities(
    checkout: &Checkout,
    arguments: &Arguments,
) -> Result<Answer, Error> {
    Ok(Answer::Json(one_server(checkout, arguments).await?.capabilities()))
}

pub(super) async fn reload(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let leases = &checkout.leases;
    let mut servers = Vec::new();
    match arguments.file.as_deref().filter(|file| *file != "*") {
        Some(file) => {
            let path = checkout.resolve(file);
            let selection = checkout.catalog.select(&path);
            let primary = Arc::new(selection.primary?);
            if let Some(stand_in) = leases.substitute(&PoolKey::of(&primary)) {
                checkout.lease(&stand_in).force_stop().await;
            }
            leases.forget_substitute(&PoolKey::of(&primary));
            servers.push((primary, Some(path)));
            servers.extend(selection.linters.into_iter().map(|linter| (Arc::new(linter), None)));
        }
        None => servers.extend(leases.all().iter().map(|lease| (Arc::clone(lease.launch()), None))),
    }
    let restart = async |(launch, file): &(Arc<_>, Option<PathBuf>)| {
        checkout.lease(launch).force_stop().await;
        checkout.server(launch, file.as_deref()).await.map(|server| server.launch().id.clone())
    };
    let restarted = join_all(servers.iter().map(restart).collect::<Vec<_>>()).await;
    Ok(Answer::Reloaded(Reloaded { restarted: restarted.into_iter().collect::<Result<_, _>>()? }))
}

/// The server may ask for edits in return, and those are refused: nothing here writes.
pub(super) async fn request(checkout: &Checkout, arguments: &Arguments) -> Result<Answer, Error> {
    let Some(method) = arguments.query.as_deref().map(str::trim) else {
        return Err(wrong(
            "`request` needs the method in `query`, such as textDocument/documentHighlight.",
        ));
    };
    if OURS_ALONE.iter().any(|prefix| method.starts_with(prefix)) {
        return Err(wrong(format!("{method} is sent for you. Use `reload` to restart a server.")));
    }
    let positioned = arguments.line.is_some() || arguments.symbol.is_some();
    let (server, params, _open) = match &arguments.file {
        _ if positioned && arguments.payload.is_none() => {
            let target = Target::find(checkout, arguments.wanted()).await?;
            let mut params = target.params();
            if method == "textDocument/references" {
                params["context"] = json!({ "includeDeclaration": true });
            }
            (target.server, params, Some(target.document))
        }
        Some(file) => {
            let path = checkout.source_file(file)?;
            let server = checkout.server_for(&path).await?;
            let (document, _) = open_when_ready(checkout, &server, &path).await?;
            (server, json!({ "textDocument": { "uri": document.uri } }), Some(document))
        }
        None => {
            let server = one_server(checkout, arguments).await?;
            server.ready(checkout.with_reserve()).await?;
            (server, json!({}), None)
        }
    };
    let params: Value = arguments.payload.clone().unwrap_or(params);
    Ok(Answer::Json(server.request(method, params, checkout.deadline, OnTimeout::Cancel).await?))
}

/// The file's server, or without a file the project's only one.
async fn one_server(checkout: &Checkout, arguments: &Arguments) -> Result<Server, Error> {
    if let Some(file) = &arguments.file {
        return Ok(checkout.server_for(&checkout.source_file(file)?).await?);
    }
    match &checkout.project_routes().await?[..] {
        [only] => Ok(checkout.server_of(only).await?),
        _ => {
            Err(wrong(format!("`{}` needs `file`, to choose the server.", arguments.action.name())))
        }
    }
}
