//! How a host is to name this binary.

use anyhow::Context;

use super::NAME;
use super::host::Host;

/// Our bare name where `PATH` leads to us, so that the config can be shared; else our full path.
pub(super) struct Program(String);

impl Program {
    pub(super) fn running() -> anyhow::Result<Self> {
        let running = std::env::current_exe().and_then(dunce::canonicalize);
        let running = running.context("cannot find this program's own path")?;
        let on_path = which::which(NAME).ok().and_then(|path| dunce::canonicalize(path).ok());
        if on_path.as_ref() == Some(&running) {
            return Ok(Self(NAME.into()));
        }
        let path =
            running.to_str().context("this program's path is not Unicode; put it on PATH")?;
        Ok(Self(path.into()))
    }

    pub(super) fn is_on_path(&self) -> bool {
        self.0 == NAME
    }

    /// For a field that no shell reads.
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// The hook's command, which hosts hand to a shell.
    pub(super) fn hook(&self, host: Host) -> String {
        // Every Windows shell takes forward slashes, and Git Bash would eat the others.
        let path = if cfg!(windows) { self.0.replace('\\', "/") } else { self.0.clone() };
        let word = if path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c)) {
            path
        } else if cfg!(windows) {
            format!("\"{path}\"")
        } else {
            format!("'{}'", path.replace('\'', r"'\''"))
        };
        format!("{word} hook {}", host.name())
    }

    /// Whether `setup` wrote this command, from wherever the binary was then. A user's command that
    /// merely includes ours is theirs.
    pub(super) fn wrote(&self, command: &str, host: Host) -> bool {
        let command = command.strip_suffix(timeout_option(command)).unwrap_or(command);
        let Some(word) = command.strip_suffix(&format!(" hook {}", host.name())) else {
            return false;
        };
        let word = word.replace(r"'\''", "");
        let quoted = ['\'', '"'].into_iter().find_map(|quote| {
            word.strip_prefix(quote)?.strip_suffix(quote).filter(|path| !path.contains(quote))
        });
        let path = quoted.or((!word.contains([' ', ';', '&', '|'])).then_some(&word));
        path.is_some_and(|path| self.is(path)) || command == self.hook(host)
    }

    /// Whether a path is this program, wherever it was. Any other is a wrapper of the user's.
    pub(super) fn is(&self, path: &str) -> bool {
        let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
        file.trim_end_matches(".exe") == NAME || path == self.0
    }
}

/// The ` --timeout N` that a user may have added to a hook's command, or nothing.
pub(super) fn timeout_option(command: &str) -> &str {
    let before_number =
        command.trim_end_matches(|it: char| it.is_ascii_digit()).trim_end_matches([' ', '=']);
    before_number.strip_suffix(" --timeout").map_or("", |rest| &command[rest.len()..])
}
