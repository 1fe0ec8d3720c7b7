//! What a build may read besides a checkout's own files and packages.

use std::path::Path;

use warden_catalog::{Environment, resolved};
use warden_files::Stamp;

use crate::{Content, Inventory, digest};

/// Ignored files are compared by their content where there are only a few small ones, as a `.env`.
const MAX_READ: usize = 32;
const MAX_READ_BYTES: u64 = 64 << 10;
/// These variables tell terminals and agents apart, and mean nothing to a build. Each stands for
/// those that continue it after a `_` too.
const PASSING: &str = "_ ALACRITTY CLAUDE CLAUDECODE CODEX COLUMNS COPILOT CURSOR GEMINI GHOSTTY \
    GNOME_TERMINAL GPG_TTY ITERM KITTY KONSOLE LINES OLDPWD OPENCODE PWD SHLVL SSH TERM TERMINFO TMUX \
    VSCODE WEZTERM WINDOWID XDG_SESSION";

impl Inventory {
    /// A digest of the ignored files, of the folder that the checkout lies in, and of these variables.
    /// What cannot be compared makes it differ from that of any other checkout.
    pub fn surroundings(&self, environment: &Environment) -> u64 {
        let (root, files) = (self.root(), self.watch().ignored_files(|_| true));
        let within = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let content = |path: &Path, stamp: &Stamp| {
            let size = || path.symlink_metadata().map_or(u64::MAX, |it| it.len());
            match (files.len() <= MAX_READ && size() <= MAX_READ_BYTES)
                .then(|| Content::read(path).0)
            {
                Some(Content::Bytes(bytes)) => digest(bytes),
                _ if path.is_symlink() => digest(within(&resolved(path))),
                _ => digest(stamp),
            }
        };
        let files =
            Vec::from_iter(files.iter().map(|(path, stamp)| (within(path), content(path, stamp))));
        let own = root.to_string_lossy();
        let variables = environment.iter().map(|(name, value)| (name.to_string_lossy(), value));
        let variables = variables
            .filter(|(name, _)| !is_passing(name))
            .map(|(name, value)| (name, value.to_string_lossy().replace(&*own, "\0")));
        let unknown = self.watch().has_left_out().then_some(root);
        // A path such as `../shared` leads to the same place only from the same parent.
        digest((files, Vec::from_iter(variables), unknown, root.parent()))
    }
}

fn is_passing(name: &str) -> bool {
    let mut rests = PASSING.split(' ').filter_map(|it| name.strip_prefix(it));
    rests.any(|rest| rest.is_empty() || rest.starts_with('_'))
}
