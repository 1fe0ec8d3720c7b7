//! The log, for the processes that have nowhere else to say what went wrong.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use warden_catalog::{Environment, Folders};

/// A longer log becomes the old one, of which one is kept.
const MAX_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 4 << 10;

/// Sends warnings to the log file, which is opened only when there is one.
pub(crate) fn start() {
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN);
    let _ = subscriber.log_internal_errors(false).with_writer(|| Log).try_init();
}

/// Sends panics there too, in place of stderr.
pub(crate) fn take_panics() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

pub(crate) fn path() -> io::Result<PathBuf> {
    let folders = Folders::from_environment(&Environment::from_process());
    Ok(folders.map_err(io::Error::other)?.state.join("lsp-warden.log"))
}

struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let path = path()?;
        path.parent().map(fs::create_dir_all).transpose()?;
        if fs::metadata(&path).is_ok_and(|data| data.len() > MAX_BYTES) {
            fs::rename(&path, path.with_extension("old.log"))?;
        }
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let shown = [line[..line.len().min(MAX_LINE_BYTES)].trim_ascii_end(), b"\n"].concat();
        options.create(true).append(true).open(path)?.write_all(&shown)?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
