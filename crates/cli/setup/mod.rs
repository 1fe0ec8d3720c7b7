//! `setup`: puts our hooks and MCP entry into an agent's config, and takes them out again.

mod config_file;
mod host;
mod json;
mod originals;
mod program;
mod toml;

use anyhow::Context;
use serde_json::json;
use warden_agent_tool::ToolResult;
use warden_catalog::{Environment, Folders, workspace_of};

use self::config_file::ConfigFile;
use self::host::{Host, Part};
use self::originals::Originals;
use self::program::Program;
use crate::outcome;

/// The name of our MCP entry, and of our binary.
const NAME: &str = "lsp-warden";

/// Add lsp-warden's hooks and MCP server to an agent's config
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lsp-warden setup claude            for this project
  lsp-warden setup codex --user      for all your projects
  lsp-warden setup claude --remove   undo it")]
pub(crate) struct Args {
    host: Host,
    /// Change your own config instead of the project's
    #[arg(long)]
    user: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<ToolResult> {
    let (host, environment) = (args.host, Environment::from_process());
    let project = workspace_of(std::env::current_dir().context("no working directory")?);
    let targets = match args.user {
        true => host.user_files(&environment)?,
        false => host.project_files(&project),
    };
    let program = Program::running()?;
    let originals = Originals::under(&Folders::from_environment(&environment)?);

    let (mut plans, mut lines) = (Vec::new(), Vec::new());
    for (path, parts) in targets {
        let shown = path.strip_prefix(&project).ok().filter(|_| !args.user).unwrap_or(&path);
        let shown = shown.display().to_string();
        let plan = ConfigFile::read(&path)
            .and_then(|file| Plan::new(file, args, parts, &program, &originals))
            .with_context(|| format!("nothing was changed; mend {shown} and try again"))?;
        let what = parts.iter().map(|part| part.name()).collect::<Vec<_>>().join(" and ");
        lines.push(match (plan.changes(), args.remove) {
            (true, false) => format!("{shown}: set up {what}"),
            (false, false) => format!("{shown}: already has {what}"),
            (true, true) => format!("{shown}: removed {what}"),
            (false, true) => format!("{shown}: nothing to remove"),
        });
        plans.push(plan);
    }
    plans.retain(Plan::changes);
    commit(&plans, &originals)?;

    if !args.remove {
        if !program.is_on_path() {
            lines.push(format!("PATH does not lead to this {NAME}, so its full path was written."));
        }
        lines.push(format!("Next: {}", host.next_step(args.user)));
    } else if host == Host::Codex && !plans.is_empty() {
        lines.push("Codex may ask you to trust again any hook that came after ours.".into());
    }
    let changed: Vec<_> = plans.iter().map(|plan| plan.file.path.to_string_lossy()).collect();
    Ok(outcome::success(lines.join("\n"), json!({"changed_files": changed})))
}

/// What is to become of one file. `None` stands for no file.
struct Plan {
    file: ConfigFile,
    text: Option<String>,
    /// The text to go back to, where taking our entries out again would not give it.
    original: Option<String>,
}

impl Plan {
    fn new(
        file: ConfigFile,
        args: &Args,
        parts: &[Part],
        program: &Program,
        originals: &Originals,
    ) -> anyhow::Result<Self> {
        let is_toml = file.path.extension().is_some_and(|extension| extension == "toml");
        let without_ours = |text: &str| {
            config_file::edit(text, |text| match is_toml {
                true => toml::remove(text),
                false => json::remove(text, args.host, parts, program),
            })
        };
        let original = match &file.text {
            Some(text) => match originals.find(&file.path, text) {
                Some(original) => Some(original),
                None => without_ours(text)?,
            },
            None => None,
        };
        if args.remove {
            return Ok(Self { file, text: original, original: None });
        }
        let text = config_file::edit(file.text.as_deref().unwrap_or_default(), |text| {
            Ok(Some(match is_toml {
                true => toml::add(text, program)?,
                false => json::add(text, args.host, parts, program)?,
            }))
        })?;
        let undone = without_ours(text.as_deref().unwrap_or_default())?;
        Ok(Self { file, text, original: original.filter(|it| Some(it) != undone.as_ref()) })
    }

    fn changes(&self) -> bool {
        self.text != self.file.text
    }
}

/// Writes every new text beside its file before it replaces any, so that a full disk or a folder
/// that cannot be written changes none.
fn commit(plans: &[Plan], originals: &Originals) -> anyhow::Result<()> {
    let mut staged = Vec::new();
    for Plan { file, text, original } in plans {
        let failure = || format!("nothing was changed; cannot write {}", file.path.display());
        staged.push(file.stage(text.as_deref()).with_context(failure)?);
        if let (Some(text), Some(original)) = (text, original) {
            originals.keep(&file.path, text, original)?;
        }
    }
    for (Plan { file, .. }, staged) in plans.iter().zip(staged) {
        file.replace_with(staged)
            .with_context(|| format!("cannot replace {}", file.path.display()))?;
        if let Some(text) = &file.text {
            originals.forget(&file.path, text);
        }
    }
    Ok(())
}
