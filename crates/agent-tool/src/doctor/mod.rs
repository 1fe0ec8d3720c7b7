//! `doctor`: which servers a project needs, and whether each really works.

mod examine;
mod report;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::{StreamExt, stream};
pub use report::{Checkup, Fault, FaultKind, ServerCheckup};
use warden_catalog::{Layer, Missing, NoServer, ServerStatus, kind_of};
use warden_judges::{Linters, Route};
use warden_lsp_proto::Certainty;

use crate::Error;
use crate::phrase::count;
use warden_refactor::checkout::Checkout;

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A repository of many projects would otherwise start one server for each.
const MAX_ROOTS: usize = 3;
const AT_ONCE: usize = 4;

/// A fault in the configuration is part of the report, though it leaves nothing else to examine.
pub(crate) async fn checkup(
    workspace: &Path,
    checkout: Result<Checkout, Error>,
    notes: Vec<String>,
) -> Result<Checkup, Error> {
    let (workspace, (servers, faults)) = (workspace.to_owned(), Default::default());
    let mut checkup = Checkup { workspace, trusted: false, servers, faults, notes };
    match checkout {
        Ok(checkout) => survey(&checkout, &mut checkup).await?,
        Err(Error::Config(error)) => {
            checkup.faults.push(Fault::new(FaultKind::BadConfig, error));
            checkup.notes.push("Nothing else was examined, trust included.".to_owned());
        }
        Err(error) => return Err(error),
    }
    Ok(checkup)
}

async fn survey(checkout: &Checkout, checkup: &mut Checkup) -> Result<(), Error> {
    let catalog = &checkout.catalog;
    checkup.trusted = catalog.is_trusted();
    let inventory = checkout.repository().await?.inventory();
    let sources =
        inventory.files(|path| path.starts_with(catalog.cwd()) && catalog.is_source(path));
    let mut routes = checkout.route(sources.into_iter().map(|path| (path, Linters::Too)));
    routes.served.sort_by_key(|route| std::cmp::Reverse(route.files.len()));

    let mut missing: BTreeMap<String, (Missing, Vec<PathBuf>)> = BTreeMap::new();
    let mut lack = |server: Missing, files: &[PathBuf]| {
        missing.entry(server.id.clone()).or_insert((server, Vec::new())).1.extend_from_slice(files);
    };
    let mut trust_note = catalog.ignored_config_note();
    // Linters and trust can differ from folder to folder, so ask once for each folder and kind.
    let primaries = routes.served.iter().filter(|route| !route.launch.linter);
    let unserved = routes.unserved.iter().map(|(file, _)| file);
    let mut alike: HashMap<_, Vec<PathBuf>> = HashMap::new();
    for file in primaries.flat_map(|route| &route.files).chain(unserved) {
        alike.entry((file.parent(), kind_of(file))).or_default().push(file.clone());
    }
    for files in alike.values() {
        let selection = catalog.select(&files[0]);
        trust_note = trust_note.or(selection.trust_note);
        selection.missing_linters.into_iter().for_each(|linter| lack(linter, files));
        if let Err(NoServer::Missing(server)) = selection.primary {
            lack(server, files);
        }
    }
    checkup.faults.extend(trust_note.map(|note| Fault::new(FaultKind::Untrusted, note)));
    let ignored = catalog.untrusted_config_error();
    checkup.faults.extend(ignored.map(|error| Fault::new(FaultKind::BadConfig, error)));

    let statuses = catalog.status();
    let status = |id: &str| statuses.iter().find(|status| status.id == id);
    let chosen = largest_roots(&routes.served, &mut checkup.notes);
    let examined = stream::iter(0..chosen.len()).map(|at| {
        let route = chosen[at];
        let mut report = unexamined(&route.launch.id, status(&route.launch.id), &route.files);
        async move {
            examine::examine(checkout, route, &mut report).await;
            report
        }
    });
    checkup.servers = examined.buffered(AT_ONCE.min(catalog.max_servers())).collect().await;

    for (id, (server, files)) in missing {
        let mut report = unexamined(&id, status(&id), &files);
        let optional = status(&id).is_some_and(|status| status.standalone && !status.linter);
        let kind = if optional { FaultKind::Optional } else { FaultKind::Missing };
        report.faults.push(Fault::new(kind, server));
        checkup.servers.push(report);
    }
    checkup.servers.sort_by_key(|server| std::cmp::Reverse(server.files));
    if checkup.servers.is_empty() {
        checkup.notes.push("No file here is in a language that a server is set up for.".to_owned());
    }
    Ok(())
}

fn largest_roots<'a>(routes: &'a [Route], notes: &mut Vec<String>) -> Vec<&'a Route> {
    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    let is_among_first = |route: &&'a Route| {
        let roots = seen.entry(&route.launch.id).or_default();
        *roots += 1;
        *roots <= MAX_ROOTS
    };
    let chosen = routes.iter().filter(is_among_first).collect();
    notes.extend(seen.iter().filter(|(_, roots)| **roots > MAX_ROOTS).map(|(id, roots)| {
        let others = count(roots - MAX_ROOTS, "smaller root");
        format!("{id} was not tried in {others}. Run `lsp-warden doctor` there.")
    }));
    chosen
}

fn unexamined(id: &str, status: Option<&ServerStatus>, files: &[PathBuf]) -> ServerCheckup {
    let kinds: BTreeSet<_> = files.iter().map(|file| kind_of(file)).collect();
    ServerCheckup {
        id: id.to_owned(),
        files: files.len(),
        kinds: kinds.into_iter().collect(),
        linter: status.is_some_and(|status| status.linter),
        program: None,
        version: None,
        root: None,
        config: status.map_or(Layer::BuiltIn, |status| status.layer),
        certainty: Certainty::Skipped,
        faults: Vec::new(),
    }
}
