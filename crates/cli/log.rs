//! The log, for the processes that have nowhere else to say what went wrong, and the trace of the
//! servers whose config asks for one. They are two files, since only the trace holds source text.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::MakeWriterExt;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use warden_catalog::{Environment, Folders};

const TRACE_TARGET: &str = "warden_trace";

const LOG: Log = Log { name: "lsp-warden.log", max_bytes: 1 << 20, max_line_bytes: 4 << 10 };
const TRACE: Log = Log { name: "trace.log", max_bytes: 32 << 20, max_line_bytes: 256 << 10 };

/// Sends events to the files, each of which is opened only when there is one.
pub(crate) fn start() {
    let wanted = std::env::var("LSP_WARDEN_LOG").ok().filter(|level| !level.is_empty());
    let level = wanted.as_deref().map_or(Ok(LevelFilter::WARN), str::parse);
    let ours = level.clone().unwrap_or(LevelFilter::WARN);
    // Libraries log whole requests at their lower levels, and so source text.
    let targets = Targets::new().with_default(ours.min(LevelFilter::WARN)).with_targets([
        ("warden_", ours),
        ("lsp_warden", ours),
        (TRACE_TARGET, LevelFilter::INFO),
    ]);
    let writer = (|| TRACE).with_filter(|event| event.target() == TRACE_TARGET).or_else(|| LOG);
    let subscriber = tracing_subscriber::fmt().with_max_level(LevelFilter::TRACE);
    let subscriber = subscriber.log_internal_errors(false).with_writer(writer).finish();
    let _ = subscriber.with(targets).try_init();
    if level.is_err() {
        tracing::warn!("LSP_WARDEN_LOG is none of off, error, warn, info and debug");
    }
}

/// Sends panics to the log too, in place of stderr.
pub(crate) fn take_panics() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

pub(crate) fn path() -> io::Result<PathBuf> {
    LOG.path()
}

/// A file in the state folder.
struct Log {
    name: &'static str,
    /// A longer file becomes the old one, of which one is kept.
    max_bytes: u64,
    max_line_bytes: usize,
}

impl Log {
    fn path(&self) -> io::Result<PathBuf> {
        let folders = Folders::from_environment(&Environment::from_process());
        Ok(folders.map_err(io::Error::other)?.state.join(self.name))
    }
}

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let path = self.path()?;
        path.parent().map(fs::create_dir_all).transpose()?;
        if fs::metadata(&path).is_ok_and(|data| data.len() > self.max_bytes) {
            fs::rename(&path, path.with_extension("old.log"))?;
        }
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let shown = [line[..line.len().min(self.max_line_bytes)].trim_ascii_end(), b"\n"].concat();
        options.create(true).append(true).open(path)?.write_all(&shown)?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
