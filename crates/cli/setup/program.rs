//! How a host is to name this binary.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::Context;
use warden_catalog::Folders;

use super::host::Host;
use super::{NAME, shell};

/// How the folders begin where npx, pnpm, Yarn, bunx and uvx unpack a package. These are cleaned
/// without notice, or named after the version.
const CACHES: [&str; 6] = ["_npx", ".pnpm", "dlx-", "bunx-", "archive-v", "environments-v"];

/// Ends each hook's command. Copilot denies a tool call whose hook fails, as ours would for a
/// teammate who lacks the binary. POSIX shells and every PowerShell read this alike.
const HARMLESS: &str = "; exit 0";
const QUIET: &str = " 2>/dev/null";

/// Our bare name where `PATH` leads to us, so that the config can be shared; else a full path.
/// That is always the binary's own, so a hook never waits for a launcher.
pub(super) struct Program {
    word: String,
    /// The running binary, where it lies in a cache and `word` names a copy of it.
    cached: Option<PathBuf>,
}

impl Program {
    pub(super) fn running(folders: &Folders) -> anyhow::Result<Self> {
        let running = std::env::current_exe().and_then(dunce::canonicalize);
        let running = running.context("cannot find this program's own path")?;
        let cached = is_in_cache(&running).then(|| running.clone());
        let path = match &cached {
            Some(_) => folders.data.join("bin").join(format!("{NAME}{EXE_SUFFIX}")),
            None if is_on_lasting_path(&running) => NAME.into(),
            None => running,
        };
        let word = path.to_str().context("this program's path is not Unicode; put it on PATH")?;
        Ok(Self { word: word.into(), cached })
    }

    /// Copies a binary that lies in a cache to the path that is written. Says whether it did.
    pub(super) fn keep(&self) -> anyhow::Result<bool> {
        let (Some(cached), Some(folder)) = (&self.cached, Path::new(&self.word).parent()) else {
            return Ok(false);
        };
        // Hooks may be running the last copy, so it is replaced and never written over.
        let copy = || {
            std::fs::create_dir_all(folder)?;
            let staged = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
            std::fs::copy(cached, &staged)?;
            replace_program(&staged, Path::new(&self.word))
        };
        copy().with_context(|| format!("nothing was changed; cannot write {}", self.word))?;
        Ok(true)
    }

    pub(super) fn is_on_path(&self) -> bool {
        self.word == NAME
    }

    /// For a field that no shell reads.
    pub(super) fn as_str(&self) -> &str {
        &self.word
    }

    /// The hook's command, which hosts hand to a shell. `option` has its leading space.
    pub(super) fn hook(&self, host: Host, option: &str) -> String {
        // Every Windows shell takes forward slashes, and Git Bash would eat the others.
        let path = if cfg!(windows) { self.word.replace('\\', "/") } else { self.word.clone() };
        let word = shell::quote(&path);
        // Gemini CLI shows the user whatever a hook writes to stderr.
        let quiet = if host == Host::Gemini && cfg!(unix) { QUIET } else { "" };
        format!("{word} hook {}{option}{quiet}{HARMLESS}", host.name())
    }

    /// Whether `setup` wrote this command, from wherever the binary was then. A user's command that
    /// merely includes ours is theirs.
    pub(super) fn wrote(&self, command: &str, host: Host) -> bool {
        let (whole, option, command) = (command, timeout_option(command), without_ending(command));
        let command = command.strip_suffix(option).unwrap_or(command);
        let Some(word) = command.strip_suffix(&format!(" hook {}", host.name())) else {
            return false;
        };
        shell::unquote(word).is_some_and(|path| self.is(&path)) || whole == self.hook(host, option)
    }

    /// Whether a path is this program, wherever it was. Any other is a wrapper of the user's.
    pub(super) fn is(&self, path: &str) -> bool {
        let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
        file.trim_end_matches(".exe") == NAME || path == self.word
    }
}

/// Windows neither replaces nor removes a program that runs, but lets it be renamed. It is then
/// removed by a later call.
fn replace_program(new: &Path, program: &Path) -> std::io::Result<()> {
    let retired = program.with_file_name("retired");
    for old in retired.read_dir().into_iter().flatten().flatten() {
        let _ = std::fs::remove_file(old.path());
    }
    std::fs::rename(new, program).or_else(|refusal| {
        if !program.is_file() {
            return Err(refusal);
        }
        std::fs::create_dir_all(&retired)?;
        let aside = retired.join(format!("{:016x}", fastrand::u64(..)));
        std::fs::rename(program, &aside)?;
        std::fs::rename(new, program).inspect_err(|_| drop(std::fs::rename(&aside, program)))
    })
}

fn is_in_cache(program: &Path) -> bool {
    let has =
        |wanted: &dyn Fn(&str) -> bool| program.iter().filter_map(|it| it.to_str()).any(wanted);
    // pipx also keeps what it installs for good, outside its cache.
    let is_pipx_run =
        has(&|it| it == "pipx") && has(&|it| [".cache", "Caches", "Cache"].contains(&it));
    is_pipx_run || has(&|folder| CACHES.iter().any(|start| folder.starts_with(start)))
}

/// Whether `PATH` leads to a program, other than through a virtual environment, which the agent's
/// shell may not have activated.
fn is_on_lasting_path(program: &Path) -> bool {
    which::which(NAME).is_ok_and(|found| {
        let is_activated =
            found.ancestors().nth(2).is_some_and(|it| it.join("pyvenv.cfg").exists());
        !is_activated && dunce::canonicalize(found).is_ok_and(|real| real == program)
    })
}

fn without_ending(command: &str) -> &str {
    let command = command.strip_suffix(HARMLESS).unwrap_or(command);
    command.strip_suffix(QUIET).unwrap_or(command)
}

/// The ` --timeout N` at the end of a hook's command, or nothing.
pub(super) fn timeout_option(command: &str) -> &str {
    let command = without_ending(command);
    let before_number =
        command.trim_end_matches(|it: char| it.is_ascii_digit()).trim_end_matches([' ', '=']);
    before_number.strip_suffix(" --timeout").map_or("", |rest| &command[rest.len()..])
}
