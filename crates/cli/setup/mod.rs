//! `setup`: puts our hooks and MCP entry into an agent's config, and takes them out again.

mod config_file;
mod consent;
mod hooks;
mod host;
mod json;
mod obstacles;
mod plugin;
mod program;
mod records;
mod shell;
mod toml;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use serde_json::json;
use warden_agent_tool::ToolResult;
use warden_catalog::{Environment, Folders, workspace_of};

use self::config_file::ConfigFile;
pub(crate) use self::host::Host;
use self::host::{Files, Part};
pub(crate) use self::obstacles::obstacle;
use self::program::Program;
use self::records::Records;
use crate::outcome;

/// The name of our MCP entry, and of our binary.
const NAME: &str = "lsp-warden";

/// Add lsp-warden's hooks and MCP server to an agent's config
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lsp-warden setup                     for this project, in every agent that you use
  lsp-warden setup --trust --install   the same, with no question asked
  lsp-warden setup claude              in one agent
  lsp-warden setup codex --user        for all your projects
  lsp-warden setup claude --remove     undo it")]
pub(crate) struct Args {
    /// The agent [default: those in use]
    host: Option<Host>,
    /// Change your own config instead of the project's
    #[arg(long)]
    user: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
    /// Trust this project, as `trust` does
    #[arg(long, conflicts_with = "remove")]
    trust: bool,
    /// Install the servers that this project lacks
    #[arg(long, conflicts_with = "remove")]
    install: bool,
}

pub(crate) fn run(args: &Args, may_ask: bool) -> anyhow::Result<ToolResult> {
    let environment = Environment::from_process();
    let project = workspace_of(std::env::current_dir().context("no working directory")?);
    let is_wanted = |host: &Host| match args.host {
        Some(named) => *host == named,
        None => host.is_in_use(&project, &environment) || args.remove,
    };
    let hosts: Vec<_> = Host::value_variants().iter().copied().filter(is_wanted).collect();
    ensure!(!hosts.is_empty(), "no agent was found here; name one, as in `{NAME} setup claude`");
    let files_of = |host: Host| match args.user {
        true => host.user_files(&environment),
        false => Ok(host.project_files(&project)),
    };
    // A file that hosts share is written once, and keeps our entry until the last of them goes.
    let mut settled = HashSet::new();
    for &other in Host::value_variants().iter().filter(|it| args.remove && !hosts.contains(it)) {
        let files = files_of(other).ok().filter(|files| has_hooks(other, files));
        settled.extend(files.into_iter().flatten().map(|(path, _)| path));
    }
    let mut targets = Vec::new();
    for &host in &hosts {
        let files = files_of(host)?.into_iter().filter(|(path, _)| settled.insert(path.clone()));
        targets.extend(files.map(|(path, parts)| (host, path, parts)));
    }
    let folders = Folders::from_environment(&environment)?;
    let (program, records) = (Program::running(&folders)?, Records::under(&folders));

    let (mut plans, mut lines) = (Vec::new(), Vec::new());
    let mut has_moved_codex_hooks = false;
    for (host, path, parts) in targets {
        let shown = path.strip_prefix(&project).ok().filter(|_| !args.user).unwrap_or(&path);
        let shown = shown.display().to_string();
        let plan = ConfigFile::read(&path)
            .and_then(|file| Rewrite::new(file, host, args, parts, &program, &records))
            .with_context(|| format!("nothing was changed; mend {shown} and try again"))?;
        let what = parts.iter().map(|part| part.name()).collect::<Vec<_>>().join(" and ");
        has_moved_codex_hooks |= host == Host::Codex && plan.changes();
        lines.push(match (plan.changes(), args.remove) {
            (false, true) if args.host.is_none() => continue,
            (true, false) => format!("{shown}: set up {what}"),
            (false, false) => format!("{shown}: already has {what}"),
            (true, true) => format!("{shown}: removed {what}"),
            (false, true) => format!("{shown}: nothing to remove"),
        });
        plans.push(plan);
    }
    plans.retain(Rewrite::changes);
    let is_copied = !args.remove && program.keep()?;
    commit(&plans, &records)?;

    let mut result = outcome::success("", json!({}));
    if !args.remove {
        result = consent::settle(args, &project, &records, may_ask)
            .unwrap_or_else(|error| ToolResult::failure(format!("error: {error:#}")));
        lines.extend(result.text.lines().map(str::to_owned));
        if is_copied {
            let copy = program.as_str();
            lines.push(format!("Copied {NAME} out of a cache, to {copy}. `setup` upgrades it."));
        } else if !program.is_on_path() {
            lines.push(format!("PATH does not lead to this {NAME}, so its full path was written."));
        }
        lines.extend(hosts.iter().map(|host| format!("Next: {}", host.next_step(args.user))));
    } else if lines.is_empty() {
        lines.push("There is nothing to remove.".into());
    } else if has_moved_codex_hooks {
        lines.push("Codex may ask you to trust again any hook that came after ours.".into());
    }
    let changed: Vec<_> = plans.iter().map(|plan| plan.file.path.to_string_lossy()).collect();
    (result.text, result.details["changed_files"]) = (lines.join("\n"), json!(changed));
    Ok(result)
}

/// The hosts whose config has our hooks for this project, each with whether that is the user's own.
pub(crate) fn hooked_hosts(project: &Path) -> Vec<(Host, bool)> {
    let environment = Environment::from_process();
    let find = |&host: &Host| {
        let is_users = host.user_files(&environment).is_ok_and(|all| has_hooks(host, &all));
        (is_users || has_hooks(host, &host.project_files(project))).then_some((host, is_users))
    };
    Host::value_variants().iter().filter_map(find).collect()
}

fn has_hooks(host: Host, files: &Files) -> bool {
    let mut texts = files.iter().filter_map(|(path, _)| ConfigFile::read(path).ok()?.text);
    texts.any(|text| plugin::is_ours(&text) || text.contains(&format!(" hook {}", host.name())))
}

/// What is to become of one file. `None` stands for no file.
struct Rewrite {
    file: ConfigFile,
    text: Option<String>,
    /// The text to go back to, where taking our entries out again would not give it.
    original: Option<String>,
    /// Where `setup` makes or made the file, how many folders came with it.
    made: Option<usize>,
}

impl Rewrite {
    fn new(
        file: ConfigFile,
        host: Host,
        args: &Args,
        parts: &[Part],
        program: &Program,
        records: &Records,
    ) -> anyhow::Result<Self> {
        let is_toml = file.path.extension().is_some_and(|extension| extension == "toml");
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        // goose's files have fixed names, in a folder that has ours.
        let is_ours = name.starts_with(NAME) || host == Host::Goose;
        let recorded = records.made(&file.path);
        let without_ours = |text: &str| {
            config_file::edit(text, |text| {
                let left = match parts {
                    [Part::Plugin] => return Ok(plugin::remove(text)),
                    _ if is_toml => toml::remove(text, program)?,
                    _ => json::remove(text, host, parts, program)?,
                };
                // Only a file that is known to be ours goes, however little is left of it.
                let may_go = is_ours || recorded.is_some() || file.text.is_none();
                Ok(Some(left).filter(|left| !(may_go && left != text && is_bare(left))))
            })
        };
        let original = match &file.text {
            Some(text) => match records.find(&file.path, text) {
                Some(original) => Some(original),
                None => without_ours(text)?,
            },
            None => None,
        };
        if args.remove {
            return Ok(Self { file, text: original, original: None, made: recorded });
        }
        let made = match &file.text {
            None => Some(file.path.ancestors().skip(1).take_while(|it| !it.exists()).count()),
            // A file with nothing of ours is someone's own, whatever was there once.
            Some(_) => recorded.filter(|_| original != file.text),
        };
        let text = config_file::edit(file.text.as_deref().unwrap_or_default(), |text| {
            Ok(Some(match parts {
                [Part::Plugin] => plugin::add(text, host, program)?,
                _ if is_toml => toml::add(text, program)?,
                _ => json::add(text, host, parts, program)?,
            }))
        })?;
        let undone = without_ours(text.as_deref().unwrap_or_default())?;
        Ok(Self { file, text, original: original.filter(|it| Some(it) != undone.as_ref()), made })
    }

    fn changes(&self) -> bool {
        self.text != self.file.text
    }
}

/// Whether a config says nothing. Some have a [heading](Host::heading) all the same.
fn is_bare(text: &str) -> bool {
    let text: String = text.split_whitespace().collect();
    matches!(&*text, "" | "{}" | r#"{"version":1}"# | r#"{"name":"lsp-warden"}"#)
}

/// Writes every new text beside its file before it replaces any, so that a full disk or a folder
/// that cannot be written changes none.
fn commit(plans: &[Rewrite], records: &Records) -> anyhow::Result<()> {
    let mut staged = Vec::new();
    for Rewrite { file, text, original, made } in plans {
        let failure = || format!("nothing was changed; cannot write {}", file.path.display());
        staged.push(file.stage(text.as_deref()).with_context(failure)?);
        if text.is_some() {
            records.note_made(&file.path, *made)?;
        }
        if let (Some(text), Some(original)) = (text, original) {
            records.keep(&file.path, text, original)?;
        }
    }
    for (Rewrite { file, text, made, .. }, staged) in plans.iter().zip(staged) {
        file.replace_with(staged, made.unwrap_or_default())
            .with_context(|| format!("cannot replace {}", file.path.display()))?;
        if text.is_none() {
            records.note_made(&file.path, None)?;
        }
        if let Some(text) = &file.text {
            records.forget(&file.path, text);
        }
    }
    Ok(())
}
