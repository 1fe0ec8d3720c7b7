//! Saying what is unknown, and what to do about it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use warden_catalog::NoServer;
use warden_server_manager::{Certainty, Judgement, Server};

use crate::Error;
use crate::call::Call;
use crate::render::{count, relative, shorten, some_of};

/// A failure in a few lines. Of a long stderr, the end tells the most.
pub(crate) fn describe_failure(call: &Call<'_>, error: &Error) -> String {
    let message = relative(&error.to_string(), call.session.cwd());
    match message.split_once('\n').filter(|(_, rest)| rest.len() > 1000) {
        Some((first, rest)) => format!(
            "{}\n…{}",
            shorten(first, 400),
            &rest[rest.ceil_char_boundary(rest.len() - 1000)..]
        ),
        None => shorten(&message, 1400),
    }
}

/// Why a judgement of these files is incomplete, or nothing where it is not.
pub(crate) fn describe_gaps(
    call: &Call<'_>,
    server: &Server,
    judgement: &Judgement,
    asked: &[PathBuf],
) -> Vec<String> {
    let failures = judgement.failures.iter().take(3);
    let mut gaps: Vec<_> =
        failures.map(|error| describe_failure(call, &error.clone().into())).collect();
    let unfinished = |path: &&PathBuf| {
        judgement.files.get(*path).is_none_or(|file| file.certainty <= Certainty::Incomplete)
    };
    let unfinished: Vec<_> = asked.iter().filter(unfinished).map(|path| call.show(path)).collect();
    let id = &server.launch().id;
    if judgement.certainty > Certainty::Incomplete {
        return gaps;
    }
    gaps.extend(describe_unread(call, id, &judgement.strays));
    if judgement.only_strays_unjudged {
        return gaps;
    }
    if let Some(trouble) = &judgement.trouble {
        gaps.push(format!(
            "{id} did not finish: {}",
            relative(&shorten(trouble, 600), call.session.cwd())
        ));
    } else if gaps.is_empty() || unfinished.len() > judgement.failures.len() {
        let files = match unfinished.len() {
            0 => String::new(),
            1..=3 => format!(" with {}", some_of(&unfinished, 3)),
            many => format!(" with {} ({}, …)", count(many, "file"), unfinished[..3].join(", ")),
        };
        gaps.push(format!(
            "{id} did not finish{files} in time. Ask again, with a longer `timeout`."
        ));
    }
    gaps
}

/// One line for each reason why files have no server. It names no file, so it can be said once.
pub(crate) fn describe_unserved(unserved: &[(PathBuf, NoServer)]) -> Vec<String> {
    let line = |(path, reason): &(PathBuf, NoServer)| {
        let kind = path
            .extension()
            .map_or("such".to_owned(), |extension| format!(".{}", extension.display()));
        match reason {
            NoServer::Unsupported(_) => (reason.to_string(), reason.to_string()),
            _ => (reason.to_string(), format!("Not checked: {kind} files. {reason}")),
        }
    };
    unserved.iter().map(line).collect::<BTreeMap<_, _>>().into_values().take(5).collect()
}

/// Names the files that a judge passed over because its build does not come to them.
pub(crate) fn describe_unread(call: &Call<'_>, judge: &str, files: &[PathBuf]) -> Option<String> {
    let names: Vec<_> = files.iter().map(|path| call.show(path)).collect();
    (!names.is_empty()).then(|| {
        let names = some_of(&names, 5);
        format!(
            "{judge} did not compile {names}: the build does not reach there (no `mod` or include, \
             a `cfg` or build tag, or an earlier error). Errors there may go unreported."
        )
    })
}
