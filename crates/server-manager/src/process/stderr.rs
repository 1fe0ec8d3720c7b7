//! The end of a server's stderr, kept for error messages and nothing else.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::lock;

const KEPT_BYTES: usize = 16 << 10;

#[derive(Debug, Default)]
pub(crate) struct StderrTail(Mutex<VecDeque<u8>>);

impl StderrTail {
    /// Reads to the end, so that the server never blocks on a full pipe.
    pub(crate) async fn drain(&self, mut stderr: impl AsyncRead + Unpin) {
        let mut chunk = vec![0; KEPT_BYTES];
        while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
            let mut tail = lock(&self.0);
            let excess = (tail.len() + length).saturating_sub(KEPT_BYTES);
            tail.drain(..excess);
            tail.extend(&chunk[..length]);
        }
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(lock(&self.0).make_contiguous()).into_owned()
    }
}
