//! Tries a server's recipes in turn, until one yields a server that starts.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::TempDir;
use tokio::time::Instant;
use warden_catalog::{Catalog, Environment, Folders, Installer, Launch, Loader, Recipe};
use warden_server_manager::{Manager, Options, run_to_end};

use super::Args;
use super::slot::Slot;

/// A JVM on a busy machine can take over a minute.
const START_DEADLINE: Duration = Duration::from_secs(180);
const LINES_OF_OUTPUT: usize = 12;

pub(super) struct Installation {
    pub(super) catalog: Catalog,
    manager: Manager,
    _scratch: TempDir,
}

impl Installation {
    /// Works from an empty folder, so that no project's config or programs take part.
    pub(super) async fn new() -> anyhow::Result<Self> {
        let scratch = TempDir::new().context("cannot make a temporary folder")?;
        let project = scratch.path().join("project");
        std::fs::create_dir(&project)?;
        let environment = Environment::from_process();
        let folders = Folders::from_environment(&environment)?;
        // Some servers start only in a trusted project, and this one holds nothing to distrust.
        let loader = Loader::default().with_trust(Arc::new(true));
        let catalog = loader.load(project, &environment, &folders)?.with_unfinished_installs();
        let manager = Manager::start(Options::new(scratch.path().join("watch"))).await?;
        Ok(Self { catalog, manager, _scratch: scratch })
    }

    /// A server that has been seen to start, and the installer if one was needed.
    pub(super) async fn provide(
        &self,
        id: &str,
        args: &Args,
    ) -> anyhow::Result<(Launch, Option<Installer>)> {
        let recipes = self.catalog.recipes(id)?;
        let folder = recipes.first().and_then(|recipe| recipe.folder.parent());
        let slot = folder.map(Slot::lock).transpose()?;
        let progress = spinner(id);
        if let Ok(launch) = self.catalog.launch(id)
            && (args.if_missing || folder.is_some_and(|ours| launch.program.starts_with(ours)))
            && !args.force
            && self.start(&launch, &progress).await.is_ok()
        {
            return Ok((launch, None));
        }

        let Some(slot) = slot else {
            let status = self.catalog.status().into_iter().find(|it| it.id == id.replace('-', "_"));
            let hint = status.map(|it| it.install_hint).unwrap_or_default();
            bail!("lsp-warden knows no way to install it. {hint}");
        };
        let mut failures = String::new();
        for recipe in &recipes {
            let installer = recipe.installer;
            if !recipe.available {
                failures += &format!("\n- {installer} is not on PATH");
                continue;
            }
            let attempt = slot.begin()?;
            match self.follow(id, recipe, args, &progress).await {
                Ok(launch) => {
                    attempt.keep()?;
                    return Ok((launch, Some(installer)));
                }
                Err(error) => {
                    let needs = recipe.needs.as_ref().map(|needs| format!(" (it needs {needs})"));
                    let error = format!("{error:#}").replace('\n', "\n    ");
                    failures += &format!("\n- {installer}{}: {error}", needs.unwrap_or_default());
                }
            }
        }
        bail!("not installed; mend one of these and try again:{failures}")
    }

    async fn follow(
        &self,
        id: &str,
        recipe: &Recipe,
        args: &Args,
        progress: &ProgressBar,
    ) -> anyhow::Result<Launch> {
        progress.set_message(format!("installing with {}", recipe.installer));
        let deadline = args.deadline();
        for step in &recipe.steps {
            let run = |program| run_step(program, &step.args, recipe, args, deadline);
            let mut outcome = run(&step.program).await;
            for program in &step.fallbacks {
                let Err(earlier) = &outcome else { break };
                if Instant::now() < deadline {
                    outcome = run(program).await.map_err(|error| anyhow!("{earlier}\n{error}"));
                }
            }
            outcome?;
        }
        let launch = self.catalog.launch(id).map_err(|_| anyhow!("it left no program to run"))?;
        ensure!(
            recipe.installer == Installer::Rustup || launch.program.starts_with(&recipe.folder),
            "{} would still be used; is `command` set in the config or the environment?",
            launch.program.display(),
        );
        self.start(&launch, progress).await?;
        Ok(launch)
    }

    /// A program on disk proves little: it must answer `initialize`.
    async fn start(&self, launch: &Launch, progress: &ProgressBar) -> anyhow::Result<()> {
        progress.set_message("checking that it starts");
        let mut launch = launch.clone();
        // The hint would say to run this very command.
        launch.install_hint.clear();
        let lease = self.manager.lease(launch);
        let started = lease.server(Instant::now() + START_DEADLINE).await.map(drop);
        lease.force_stop().await;
        started.map_err(|error| anyhow!("{}", error.to_string().trim_end()))
    }
}

async fn run_step(
    program: &Path,
    words: &[String],
    recipe: &Recipe,
    args: &Args,
    deadline: Instant,
) -> anyhow::Result<()> {
    let (name, folder) = (program.display(), recipe.folder.parent().unwrap_or(&recipe.folder));
    let ran = run_to_end(program, words, folder, &recipe.environment, &[], deadline).await;
    let ran = ran.map_err(|error| match error.kind() {
        ErrorKind::TimedOut => anyhow!("it took over {} s; raise --timeout", args.timeout),
        _ => anyhow!("cannot run {name}: {error}"),
    })?;
    let output = if ran.stderr.trim_ascii().is_empty() { &ran.stdout } else { &ran.stderr };
    ensure!(ran.status.success(), "{name} failed ({})\n{}", ran.status, last_lines(output));
    Ok(())
}

/// Draws nothing unless stderr is a terminal.
fn spinner(id: &str) -> ProgressBar {
    let mut bar = ProgressBar::new_spinner().with_prefix(id.to_owned());
    if let Ok(style) = ProgressStyle::with_template("{spinner} {prefix}: {msg} ({elapsed})") {
        bar = bar.with_style(style);
    }
    bar.enable_steady_tick(Duration::from_millis(100));
    bar.with_finish(ProgressFinish::AndClear)
}

fn last_lines(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let lines = output.trim().lines().rev().take(LINES_OF_OUTPUT);
    let mut lines: Vec<_> = lines.map(|line| format!("{line:.300}")).collect();
    lines.reverse();
    lines.join("\n")
}
