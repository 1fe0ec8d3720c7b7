//! Supervision from inside a wrapper.
//!
//! What runs in a container is no descendant of ours, and gets neither our folder nor our variables.
//! Only the three streams are sure to reach it, so a shell script in there takes all it needs from those.
//!
//! A program that is out of our sight, as in a virtual machine, stays if it hangs with more input
//! unread than a pipe holds. On Windows there is no script: the wrapper must print nothing, and
//! only its descendants are ended.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use memchr::memmem::{find, rfind};
use warden_catalog::Environment;

use super::{Finished, exit_status};

const SCRIPT: &str = concat!(include_str!("ending.sh"), include_str!("guard.sh"));
const MAX_QUOTED_CHARS: usize = 600;

/// The words that go between a wrapper and the command. A server has no `input` of a known length.
pub(super) fn words(mark: &str, folder: &Path, input: Option<&[u8]>) -> [OsString; 7] {
    let length = input.map(|it| it.len().to_string()).unwrap_or_default();
    let [shell, option, script, name, mark] =
        ["/bin/sh", "-c", SCRIPT, "lsp-warden-guard", mark].map(OsString::from);
    [shell, option, script, name, mark, folder.into(), length.into()]
}

/// What the script reads before it starts the command.
pub(super) fn preamble(environment: &Environment) -> Vec<u8> {
    let mut all = Vec::new();
    for (name, value) in environment.chosen().filter(|it| !it.0.is_empty()) {
        let value = value.into_iter().flat_map(|it| b"=".iter().chain(it.as_encoded_bytes()));
        for &byte in name.as_encoded_bytes().iter().chain(value) {
            match byte {
                b'\n' => all.extend(br"\n"),
                b'\\' => all.extend(br"\\"),
                _ => all.push(byte),
            }
        }
        all.push(b'\n');
    }
    all.push(b'\n');
    all
}

/// The command's own output and status, by the script's marks. A wrapper's greeting would otherwise pass
/// for formatted text, and its silence for a checker that has found nothing.
pub(super) fn unwrapped(mark: &str, finished: Finished) -> io::Result<Finished> {
    let own = || {
        let (first, last) = (format!("{mark}:"), format!("{mark} "));
        let rest = &finished.stdout[find(&finished.stdout, first.as_bytes())? + first.len()..];
        let (output, rest) = rest.split_at(rfind(rest, last.as_bytes())?);
        let code = str::from_utf8(rest.get(last.len()..find(rest, b";")?)?).ok()?.parse().ok()?;
        Some((output.to_vec(), exit_status(code)))
    };
    let Some((stdout, status)) = own() else {
        let said = String::from_utf8_lossy(&finished.stderr);
        let said: String = said.trim().chars().take(MAX_QUOTED_CHARS).collect();
        let fault = format!("its wrapper did not run it to its end ({}) {said}", finished.status);
        return Err(io::Error::other(fault.trim_end()));
    };
    Ok(Finished { status, stdout, ..finished })
}
