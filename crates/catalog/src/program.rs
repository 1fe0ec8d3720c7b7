//! What a system can start: the files that are programs, and the scripts that need one.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A `#!` line that is longer names no program that we know.
const MAX_FIRST_LINE: u64 = 128;

#[cfg(unix)]
pub(crate) fn runnable(path: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let file = path.metadata().ok()?;
    (file.is_file() && file.permissions().mode() & 0o111 != 0).then(|| path.to_owned())
}

/// npm puts a shell script without an extension beside each `.cmd` shim, and Windows cannot run it.
/// Given the shim's full name, the standard library starts it through `cmd.exe` with safe quoting.
#[cfg(not(unix))]
pub(crate) fn runnable(path: &Path) -> Option<PathBuf> {
    const RUNNABLE: [&str; 4] = ["exe", "com", "cmd", "bat"];
    let extension = path.extension().unwrap_or_default();
    if RUNNABLE.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return path.is_file().then(|| path.to_owned());
    }
    RUNNABLE.iter().map(|known| path.with_added_extension(known)).find(|path| path.is_file())
}

/// The program that a script asks for with `#!/usr/bin/env NAME`. Windows does not read that line,
/// and Unix only in a file that may be run and has no carriage returns.
pub(crate) fn interpreter_name(script: &Path) -> Option<String> {
    let (file, mut start) = (script.is_file().then(|| File::open(script))?.ok()?, Vec::new());
    file.take(MAX_FIRST_LINE).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(&start);
    let name = start.split_once('\n')?.0.strip_prefix("#!/usr/bin/env ")?.trim();
    (!name.contains([' ', '\t', '/'])).then(|| name.to_owned())
}

/// Whether a program is one of Windows' aliases for an app, which may only offer to install that.
pub(crate) fn is_store_alias(program: &Path) -> bool {
    program.parent().is_some_and(|folder| folder.ends_with("Microsoft/WindowsApps"))
}
