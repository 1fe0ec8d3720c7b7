//! Text from a file or a pipe.

use std::io::{self, Read};

const MAX_MEGABYTES: u64 = 64;

pub(crate) fn read_text(source: impl Read) -> anyhow::Result<String> {
    let bytes = read_head(source)?;
    anyhow::ensure!(bytes.len() as u64 <= MAX_MEGABYTES << 20, "it is over {MAX_MEGABYTES} MB");
    let text = std::str::from_utf8(&bytes).map_err(|_| anyhow::anyhow!("it is not UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Stops one byte past the limit.
pub(crate) fn read_head(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take((MAX_MEGABYTES << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
