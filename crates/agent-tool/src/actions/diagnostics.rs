//! `diagnostics`: of a file, of a folder, or whatever has been reported so far.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use warden_server_manager::{Certainty, Judgement, Server, read_source};

use crate::answer::problems_of;
use crate::call::{Call, Route};
use crate::check::{describe_failure, describe_gaps, describe_unserved};
use crate::render::count;
use crate::{Answer, Arguments, Diagnostics, Error};

const MAX_SNAPSHOT_SERVERS: usize = 32;
const MAX_SNAPSHOT_FILES: usize = 200;

pub(super) async fn run(call: &Call<'_>, arguments: &Arguments) -> Result<Answer, Error> {
    let file = arguments.required_file()?;
    let path = call.resolve(file);
    let found = if file == "*" {
        so_far(call).await
    } else if path.is_dir() {
        let sources = call
            .watch()
            .await?
            .files(|file| file.starts_with(&path) && call.catalog.is_source(file));
        let mut found =
            judge(call, &path, sources.into_iter().map(|(file, _)| file).collect()).await?;
        found.subject = format!("{} under {}", count(found.files, "file"), found.subject);
        found
    } else {
        judge(call, &path, vec![call.source_file(file)?]).await?
    };
    Ok(Answer::Diagnostics(found))
}

async fn judge(call: &Call<'_>, subject: &Path, files: Vec<PathBuf>) -> Result<Diagnostics, Error> {
    let routes = call.route_to_judges(files);
    let ask = async |route: &Route| -> Result<(Server, Judgement), Error> {
        let server = call.server(&route.launch, route.files.first().map(PathBuf::as_path)).await?;
        let judgement = server.diagnose(&route.files, call.deadline).await?;
        Ok((server, judgement))
    };
    let outcomes = join_all(routes.served.iter().map(ask).collect::<Vec<_>>()).await;

    let (mut problems, mut judged) = (Vec::new(), HashSet::new());
    let (mut certainty, mut gaps) = (Certainty::Final, Vec::new());
    let alone = outcomes.len() == 1;
    for (route, outcome) in routes.served.iter().zip(outcomes) {
        let (server, judgement) = match outcome {
            Ok(both) => both,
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
                gaps.push(describe_failure(call, &error));
                continue;
            }
        };
        certainty = certainty.min(judgement.certainty);
        gaps.extend(describe_gaps(call, &server, &judgement, &route.files));
        for (path, file) in
            route.files.iter().filter_map(|path| Some((path, judgement.files.get(path)?)))
        {
            judged.insert(path);
            if !file.diagnostics.is_empty() {
                let text = file.text.clone().or_else(|| read_source(path).ok()).unwrap_or_default();
                problems.extend(problems_of(
                    &call.show(path),
                    &text,
                    file.diagnostics.iter(),
                    server.encoding(),
                ));
            }
        }
    }
    gaps.extend(describe_unserved(&routes.unserved));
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
        ..Diagnostics::new(call.show(subject), problems, 200)
    })
}

/// Starts nothing and waits for nothing, so it can never be sure.
async fn so_far(call: &Call<'_>) -> Diagnostics {
    let (mut problems, mut files, mut servers) = (Vec::new(), 0, 0);
    for lease in call.session.conversation.leases.all().iter().take(MAX_SNAPSHOT_SERVERS) {
        let Some(server) = lease.running().await else { continue };
        servers += 1;
        for (path, diagnostics) in server.reported().into_iter().take(MAX_SNAPSHOT_FILES) {
            let text = read_source(&path).unwrap_or_default();
            problems.extend(problems_of(
                &call.show(&path),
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
        ..Diagnostics::new("the workspace".to_owned(), problems, 100)
    }
}
