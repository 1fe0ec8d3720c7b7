//! `diagnostics`: of a file, of a folder, or whatever has been reported so far.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use warden_catalog::Launch;
use warden_check::{Baseline, Gap, Panel};
use warden_files::read_source;
use warden_judges::{Linters, Route, gaps_of, problems_of};
use warden_lsp_proto::{Certainty, Encoding};
use warden_server_manager::Judgement;

use crate::phrase::count;
use crate::render::{describe, failure};
use crate::{Answer, Arguments, Diagnostics, Error};
use warden_refactor::checkout::Checkout;

const MAX_SNAPSHOT_SERVERS: usize = 32;
const MAX_SNAPSHOT_FILES: usize = 200;

pub(crate) async fn run(
    checkout: &Checkout,
    baseline: &Baseline,
    arguments: &Arguments,
) -> Result<Answer, Error> {
    let file = arguments.required_file()?;
    let path = checkout.resolve(file);
    let found = if file == "*" {
        so_far(checkout, arguments.offset).await
    } else if path.is_dir() {
        let inventory = checkout.repository().await?.inventory();
        let sources =
            inventory.files(|file| file.starts_with(&path) && checkout.catalog.is_source(file));
        let mut found = judge(checkout, baseline, &path, sources, arguments.offset).await?;
        found.subject = format!("{} under {}", count(found.files, "file"), found.subject);
        found
    } else {
        judge(checkout, baseline, &path, vec![checkout.source_file(file)?], arguments.offset)
            .await?
    };
    Ok(Answer::Diagnostics(found))
}

async fn judge(
    checkout: &Checkout,
    baseline: &Baseline,
    subject: &Path,
    files: Vec<PathBuf>,
    offset: usize,
) -> Result<Diagnostics, Error> {
    let routes = checkout.route_to_judges(files.into_iter().map(|file| (file, Linters::Too)));
    let check = checkout.check(baseline).ok();
    let view = match check {
        Some(check) => check.view().await.ok(),
        None => None,
    };
    // Each server is let go as soon as it has answered, so that another can have its place.
    let ask = async |route: &Route| -> Result<(Arc<Launch>, Encoding, Judgement), Error> {
        let server = checkout.server_of(route).await?;
        let judgement = server.diagnose(&route.files, checkout.deadline).await?;
        Ok((Arc::clone(server.launch()), server.encoding(), judgement))
    };
    let outcomes = join_all(routes.served.iter().map(ask).collect::<Vec<_>>()).await;

    let (mut problems, mut judged) = (Vec::new(), HashSet::new());
    let (mut certainty, mut gaps) = (Certainty::Final, Vec::new());
    let describe = |gap: &Gap| describe(gap, checkout.cwd());
    let alone = outcomes.len() == 1;
    for (route, outcome) in routes.served.iter().zip(outcomes) {
        let (launch, encoding, judgement) = match outcome {
            Ok(heard) => heard,
            Err(error)
                if alone
                    && !matches!(
                        error,
                        Error::Server(warden_server_manager::Error::Timeout { .. })
                    ) =>
            {
                return Err(error);
            }
            Err(error) => {
                certainty = Certainty::Incomplete;
                gaps.push(failure(&error, checkout.cwd()));
                continue;
            }
        };
        certainty = certainty.min(judgement.certainty);
        gaps.extend(gaps_of(&launch.id, &judgement, &route.files).iter().flat_map(describe));
        for (path, file) in
            route.files.iter().filter_map(|path| Some((path, judgement.files.get(path)?)))
        {
            if let Some(why) = checkout.why_misled(path).filter(|_| !launch.linter) {
                certainty = certainty.min(Certainty::Incomplete);
                gaps.push(why.to_owned());
                continue;
            }
            judged.insert(path);
            if !file.diagnostics.is_empty() {
                let text = file.text.clone().or_else(|| read_source(path).ok()).unwrap_or_default();
                let found =
                    problems_of(&checkout.name(path), &text, file.diagnostics.iter(), encoding);
                problems.extend(found.into_iter().map(|it| (path.clone(), it)));
            }
        }
        if let Some((check, view)) = check.zip(view.as_ref()).filter(|_| !launch.linter) {
            let (judge, opinion) = checkout.opinion_of(route, &launch, (judgement, encoding), view);
            check.keep(view, judge, opinion).await;
        }
    }
    let mut are_blind = Vec::new().into_iter();
    if let Some(check) = check {
        let (none, limit) = (Default::default(), checkout.search_limit());
        are_blind = check.repository.blind_spots(&problems, &none, limit).await.into_iter();
    }
    let problems =
        problems.into_iter().map(|it| it.1).filter(|_| are_blind.next() != Some(true)).collect();
    gaps.dedup();
    gaps.extend(describe(&Gap::NoServer(routes.unserved.clone())));
    // A linter alone cannot call a file clean.
    if routes.served.is_empty() {
        certainty = Certainty::Skipped;
    } else if routes.served.iter().all(|route| route.launch.linter) {
        certainty = Certainty::Incomplete;
    }
    if routes.served.is_empty() && routes.unserved.is_empty() {
        gaps.push(
            "It holds no source file that is followed. Name a file to check an ignored one."
                .to_owned(),
        );
    }
    Ok(Diagnostics {
        files: judged.len(),
        certainty,
        gaps,
        ..Diagnostics::new(checkout.show(subject), problems, 200, offset)
    })
}

/// Starts nothing and waits for nothing, so it can never be sure.
async fn so_far(checkout: &Checkout, offset: usize) -> Diagnostics {
    let (mut problems, mut files, mut servers) = (Vec::new(), 0, 0);
    for lease in checkout.leases.all().iter().take(MAX_SNAPSHOT_SERVERS) {
        let Some(server) = lease.running().await else { continue };
        servers += 1;
        for (path, diagnostics) in server.reported().into_iter().take(MAX_SNAPSHOT_FILES) {
            let text = read_source(&path).unwrap_or_default();
            problems.extend(problems_of(
                &checkout.name(&path),
                &text,
                diagnostics.iter(),
                server.encoding(),
            ));
            files += 1;
        }
    }
    let gap = format!(
        "This is what {} last reported, which may be outdated. For a sure answer, name a file or folder.",
        count(servers, "running server")
    );
    Diagnostics {
        files,
        gaps: vec![gap],
        ..Diagnostics::new("the workspace".to_owned(), problems, 100, offset)
    }
}
