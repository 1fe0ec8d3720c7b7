//! `Content-Length` frames, with no I/O of their own.

/// The largest frame that [`Decoder::default`] accepts: 256 MB.
pub const MAX_FRAME_BYTES: usize = 256 << 20;

const LENGTH_HEADER: &[u8] = b"content-length:";
/// Only this much of the end of a line can be a header; the rest is a banner.
const HEADER_BYTES: usize = 256;

/// A stream that cannot be read any further.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// A header announced more than the limit. It is refused before any of the body is read.
    #[error("a message of {announced} bytes is over the limit of {} MB", limit >> 20)]
    TooLarge {
        /// What the header said.
        announced: u64,
        /// The limit, in bytes.
        limit: usize,
    },
}

#[derive(Clone, Copy, Debug)]
enum Expecting {
    Length,
    BlankLine(usize),
    Body(usize),
}

/// Cuts a byte stream into frame bodies, skipping whatever stands between frames.
#[derive(Debug)]
pub struct Decoder {
    buffer: Vec<u8>,
    consumed: usize,
    expecting: Expecting,
    limit: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self::with_limit(MAX_FRAME_BYTES)
    }
}

impl Decoder {
    /// A decoder that refuses frames over `limit` bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self { buffer: Vec::new(), consumed: 0, expecting: Expecting::Length, limit }
    }

    /// Takes the next bytes of the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        self.buffer.extend_from_slice(bytes);
    }

    /// The next whole body, or `None` until more bytes have come.
    pub fn next_frame(&mut self) -> Result<Option<Vec<u8>>, FrameError> {
        loop {
            let rest = &self.buffer[self.consumed..];
            if let Expecting::Body(length) = self.expecting {
                let Some(body) = rest.get(..length).map(<[u8]>::to_vec) else { return Ok(None) };
                self.consumed += length;
                self.expecting = Expecting::Length;
                if length > 1 << 16 {
                    // One large message must not set the memory use for good.
                    self.buffer = self.buffer.split_off(std::mem::take(&mut self.consumed));
                }
                return Ok(Some(body));
            }
            let Some(end) = memchr::memchr(b'\n', rest) else {
                self.consumed += rest.len().saturating_sub(HEADER_BYTES);
                return Ok(None);
            };
            let line = rest[end.saturating_sub(HEADER_BYTES)..end].trim_ascii_end();
            self.expecting = match (announced_length(line), self.expecting) {
                (Some(announced), _) if announced > self.limit as u64 => {
                    return Err(FrameError::TooLarge { announced, limit: self.limit });
                }
                (Some(announced), _) => Expecting::BlankLine(announced as usize),
                (None, Expecting::BlankLine(length)) if line.is_empty() => Expecting::Body(length),
                (None, unchanged) => unchanged,
            };
            self.consumed += end + 1;
        }
    }
}

/// The length that a line announces. A banner without a line end may stand before the header.
fn announced_length(line: &[u8]) -> Option<u64> {
    let at =
        line.windows(LENGTH_HEADER.len()).rposition(|w| w.eq_ignore_ascii_case(LENGTH_HEADER))?;
    let digits = line[at + LENGTH_HEADER.len()..].trim_ascii();
    let add = |sum: u64, digit: &u8| sum.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
        .then(|| digits.iter().fold(0, add))
}

/// A body with its header.
pub fn encode_frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}
