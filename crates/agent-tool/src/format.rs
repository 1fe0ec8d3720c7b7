//! Running a formatter from stdin to stdout.

use std::io::ErrorKind;

use tokio::time::Instant;
use warden_catalog::LocalCommand;
use warden_server_manager::Manager;

use crate::Error;
use crate::phrase::shorten;
use warden_refactor::printable::quotation;

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// A file's bytes as the formatter wants them, with the BOM and the CRLF line ends that it had.
pub(crate) async fn formatted(
    manager: &Manager,
    formatter: &LocalCommand,
    old: &[u8],
    deadline: Instant,
) -> Result<Vec<u8>, Error> {
    let LocalCommand { id, install_hint, .. } = formatter;
    let input = old.strip_prefix(BOM).unwrap_or(old);
    let finished = manager.run_at_once(formatter, input, deadline).await;
    let finished = finished.map_err(|error| match error.kind() {
        ErrorKind::TimedOut => Error::Timeout("the formatter"),
        _ => Error::Refused(format!("{id} could not run: {error}. {install_hint}")),
    })?;
    let output = finished.stdout.strip_prefix(BOM).unwrap_or(&finished.stdout);
    if !finished.status.success() || (output.is_empty() && !input.trim_ascii().is_empty()) {
        let said = shorten(String::from_utf8_lossy(&finished.stderr).trim(), 1000);
        let status = finished.status;
        let failure = format!("{id} could not format it ({status}):\n{said}");
        return Err(Error::Refused(quotation(&failure)));
    }

    let mut line_ends = memchr::memchr_iter(b'\n', input).peekable();
    let crlf = line_ends.peek().is_some() && line_ends.all(|at| input[..at].ends_with(b"\r"));
    let mut new = old[..old.len() - input.len()].to_vec();
    for &byte in output {
        if crlf && byte == b'\n' && new.last() != Some(&b'\r') {
            new.push(b'\r');
        }
        new.push(byte);
    }
    Ok(new)
}
