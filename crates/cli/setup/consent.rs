//! Trusting the project and installing its servers, which `setup` does only on the user's word.

use std::io::{BufRead, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use warden_agent_tool::{
    Action, Answer, Arguments, ServerEntry, SessionOptions, ToolResult, Warden, one_line,
};
use warden_catalog::{Environment, Folders, Loader};

use super::records::Records;
use super::{Args, NAME};
use crate::{install, outcome, runtime, trust};

/// What a project lacks for its verdicts to be whole.
#[derive(Default)]
struct Wants {
    trust: bool,
    servers: Vec<String>,
}

/// Does what the flags say. Without any it asks, in a terminal and once for a project.
pub(super) fn settle(
    args: &Args,
    project: &Path,
    records: &Records,
    may_ask: bool,
) -> anyhow::Result<ToolResult> {
    let environment = Environment::from_process();
    let has_flags = args.trust || args.install;
    if !warden_workspace::is_workspace(project, &environment) || (args.user && !has_flags) {
        anyhow::ensure!(!has_flags, "`--trust` and `--install` need a project; run this in one");
        return Ok(outcome::success("", json!({})));
    }
    let folders = Folders::from_environment(&environment)?;
    let catalog = Loader::default().load(project, &environment, &folders)?;
    let is_asked = !has_flags
        && may_ask
        && std::io::stdin().is_terminal()
        && std::io::stderr().is_terminal()
        && !records.was_asked(project);
    // With trust, a server in the project's own environment is not missing.
    let is_trusted = catalog.is_trusted() || args.trust || is_asked;
    // Nearly every project has data and markup, whose servers it does well without.
    let is_wanted = |server: &ServerEntry| {
        server.files.iter().any(|kind| catalog.is_code(Path::new(&format!("x{kind}"))))
            && catalog.recipes(&server.id).is_ok_and(|recipes| !recipes.is_empty())
    };
    let missing = missing_servers(project, is_trusted).unwrap_or_default();
    let servers = missing.into_iter().filter(is_wanted).map(|it| it.id).collect();
    let mut left = Wants { trust: !catalog.is_trusted(), servers };

    let is_agreed = is_asked && (left.trust || !left.servers.is_empty()) && {
        let is_agreed = ask(&left.question(project))?;
        records.note_asked(project);
        is_agreed
    };
    let (mut lines, mut details, mut success) = (Vec::new(), json!({}), true);
    if (args.trust || is_agreed) && std::mem::take(&mut left.trust) {
        lines.push(trust::grant(&catalog)?);
    }
    if (args.install || is_agreed) && !left.servers.is_empty() {
        let installed = install::run(&install::Args::of(std::mem::take(&mut left.servers)))?;
        lines.push(installed.text);
        (details, success) = (installed.details, installed.success);
    }
    details["trusted"] = json!(!left.trust);
    lines.extend(left.advice());
    Ok(outcome::result(success, lines.join("\n"), details))
}

impl Wants {
    fn question(&self, project: &Path) -> String {
        let project = one_line(&project.to_string_lossy());
        let trust = format!("trust {project}, and so run its own config and programs");
        let install = format!("install {} into its data folder", self.servers.join(", "));
        let parts = [self.trust.then_some(trust), (!self.servers.is_empty()).then_some(install)];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        format!("May {NAME} {}? [y/N] ", parts.join(", and "))
    }

    fn advice(&self) -> impl Iterator<Item = String> {
        let trust = format!(
            "The project is not trusted, so its own environment and config are ignored. \
             `{NAME} setup --trust` changes that."
        );
        let install = format!(
            "Missing here: {}. `{NAME} setup --install` gets them.",
            self.servers.join(", ")
        );
        self.trust.then_some(trust).into_iter().chain((!self.servers.is_empty()).then_some(install))
    }
}

/// Anything but a yes is a no.
fn ask(question: &str) -> anyhow::Result<bool> {
    write!(std::io::stderr(), "{question}")?;
    let mut answer = Vec::new();
    std::io::stdin().lock().take(1024).read_until(b'\n', &mut answer)?;
    Ok(matches!(&*answer.trim_ascii().to_ascii_lowercase(), b"y" | b"yes"))
}

/// The servers that the project's files call for. Nothing of the project's is run.
fn missing_servers(project: &Path, is_trusted: bool) -> anyhow::Result<Vec<ServerEntry>> {
    runtime::block_on(async {
        let warden = Warden::builder().trust(Arc::new(is_trusted)).start().await?;
        let options = SessionOptions::new("setup", project).ephemeral().defer_baseline();
        let status = warden.open(options).await?.run(&Arguments::new(Action::Status)).await;
        warden.shutdown().await;
        let Answer::Status(status) = status? else { return Ok(Vec::new()) };
        Ok(status.servers.into_iter().filter(|it| it.needed).collect())
    })
}
