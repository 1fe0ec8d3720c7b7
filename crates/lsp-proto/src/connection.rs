//! A JSON-RPC client over any pair of async streams.

use std::collections::{HashMap, VecDeque};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Notify, oneshot};

use crate::{Decoder, FrameError, Id, Message, ResponseError, encode_frame};

/// A peer with this much unread is taken to have stopped reading.
const MAX_UNSENT_BYTES: usize = 128 << 20;
/// Servers stop reading while they work, clangd for up to a minute.
const MAX_STALL: Duration = Duration::from_secs(120);

type Outcome = Result<Value, ResponseError>;

/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Disconnect {
    /// A stream ended or broke, or the connection was closed from this side.
    #[error("the connection closed")]
    Closed,
    /// The other side does not take what is sent.
    #[error("it stopped reading its input")]
    Stalled,
    /// The other side's output cannot be read any further.
    #[error(transparent)]
    Frame(#[from] FrameError),
}

/// What the other side sent unasked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Incoming {
    /// For a request, the id to give [`Connection::respond`].
    pub id: Option<Id>,
    /// Its method.
    pub method: String,
    /// Its arguments.
    pub params: Value,
}

/// Which way a message went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the other side.
    Sent,
    /// From the other side.
    Received,
}

type Observe = dyn Fn(Direction, &[u8]) + Send + Sync;

struct Observer(Box<Observe>);

impl std::fmt::Debug for Observer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Observer")
    }
}

#[derive(Debug, Default)]
struct State {
    last_id: i64,
    pending: HashMap<i64, oneshot::Sender<Outcome>>,
    unsent: VecDeque<Vec<u8>>,
    unsent_bytes: usize,
    ended: Option<Disconnect>,
}

/// The sending side of a connection; clones share it.
///
/// Sending never waits: messages go into a bounded queue in the order of the calls, and
/// [`run`](Self::run) moves them. So dropping a future cannot leave half a frame on the wire.
#[derive(Clone, Debug, Default)]
pub struct Connection(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    queued: Notify,
    ended: Notify,
    observer: OnceLock<Observer>,
}

impl Connection {
    /// Moves messages until either stream ends, then fails every pending request.
    ///
    /// `receive` runs before any later response is delivered, so a response proves that all the
    /// other side sent before it has been seen. Frames that are no JSON-RPC are skipped.
    pub async fn run(
        &self,
        reader: impl AsyncRead + Unpin,
        writer: impl AsyncWrite + Unpin,
        receive: impl FnMut(Incoming),
    ) -> Disconnect {
        let reason = tokio::select! {
            biased;
            () = self.0.ended.notified() => Disconnect::Closed,
            reason = self.write(writer) => reason,
            reason = self.read(reader, receive) => reason,
        };
        self.end(&mut self.state(), reason)
    }

    /// Shows the body of every later message to `observer`. Only the first call has an effect.
    pub fn observe(&self, observer: impl Fn(Direction, &[u8]) + Send + Sync + 'static) {
        self.0.observer.get_or_init(|| Observer(Box::new(observer)));
    }

    /// Sends a request. Dropping the result before the answer sends `$/cancelRequest`.
    pub fn request(&self, method: &str, params: Value) -> PendingResponse {
        let (sender, receiver) = oneshot::channel();
        let mut state = self.state();
        state.last_id += 1;
        let id = state.last_id;
        if state.ended.is_none() {
            state.pending.insert(id, sender);
        }
        drop(state);
        self.send(Message::Request { id: Id::Number(id), method: method.to_owned(), params });
        PendingResponse { connection: self.clone(), id, receiver }
    }

    /// Sends a notification.
    pub fn notify(&self, method: &str, params: Value) {
        self.send(Message::Notification { method: method.to_owned(), params });
    }

    /// Answers a request of the other side.
    pub fn respond(&self, id: Id, result: Result<Value, ResponseError>) {
        self.send(Message::Response { id, result });
    }

    /// Ends the connection and fails every pending request.
    pub fn close(&self) {
        self.end(&mut self.state(), Disconnect::Closed);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn end(&self, state: &mut State, reason: Disconnect) -> Disconnect {
        state.pending.clear();
        state.unsent.clear();
        self.0.ended.notify_one();
        state.ended.get_or_insert(reason).clone()
    }

    fn show(&self, direction: Direction, body: &[u8]) {
        if let Some(Observer(observe)) = self.0.observer.get() {
            observe(direction, body);
        }
    }

    fn send(&self, message: Message) {
        let body = message.into_body();
        self.show(Direction::Sent, body.as_bytes());
        let frame = encode_frame(body.as_bytes());
        let mut state = self.state();
        if state.unsent_bytes > MAX_UNSENT_BYTES {
            self.end(&mut state, Disconnect::Stalled);
        }
        if state.ended.is_none() {
            state.unsent_bytes += frame.len();
            state.unsent.push_back(frame);
            self.0.queued.notify_one();
        }
    }

    async fn write(&self, mut writer: impl AsyncWrite + Unpin) -> Disconnect {
        loop {
            let next = self.state().unsent.pop_front();
            let Some(frame) = next else {
                self.0.queued.notified().await;
                continue;
            };
            let written = async { writer.write_all(&frame).await.and(writer.flush().await) };
            match tokio::time::timeout(MAX_STALL, written).await {
                Ok(Ok(())) => self.state().unsent_bytes -= frame.len(),
                Ok(Err(_)) => return Disconnect::Closed,
                Err(_) => return Disconnect::Stalled,
            }
        }
    }

    async fn read(
        &self,
        mut reader: impl AsyncRead + Unpin,
        mut receive: impl FnMut(Incoming),
    ) -> Disconnect {
        let mut decoder = Decoder::default();
        let mut chunk = vec![0; 64 << 10];
        loop {
            match decoder.next_frame() {
                Err(error) => return error.into(),
                Ok(Some(body)) => self.deliver(&body, &mut receive),
                Ok(None) => match reader.read(&mut chunk).await {
                    Ok(0) | Err(_) => return Disconnect::Closed,
                    Ok(length) => decoder.push(&chunk[..length]),
                },
            }
        }
    }

    fn deliver(&self, body: &[u8], receive: &mut impl FnMut(Incoming)) {
        self.show(Direction::Received, body);
        match Message::parse(body) {
            Some(Message::Request { id, method, params }) => {
                receive(Incoming { id: Some(id), method, params });
            }
            Some(Message::Notification { method, params }) => {
                receive(Incoming { id: None, method, params });
            }
            Some(Message::Response { id, result }) => {
                let id = match id {
                    Id::Number(number) => Some(number),
                    Id::Text(text) => text.parse().ok(),
                };
                if let Some(waiter) = id.and_then(|id| self.state().pending.remove(&id)) {
                    let _ = waiter.send(result);
                }
            }
            None => {}
        }
    }
}

/// The answer to a request that is already on its way.
#[derive(Debug)]
#[must_use = "dropping it cancels the request"]
pub struct PendingResponse {
    connection: Connection,
    id: i64,
    receiver: oneshot::Receiver<Outcome>,
}

impl Future for PendingResponse {
    type Output = Result<Result<Value, ResponseError>, Disconnect>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let outcome = ready!(Pin::new(&mut self.receiver).poll(context));
        let reason = |_| self.connection.state().ended.clone().unwrap_or(Disconnect::Closed);
        Poll::Ready(outcome.map_err(reason))
    }
}

impl Drop for PendingResponse {
    fn drop(&mut self) {
        let unanswered = self.connection.state().pending.remove(&self.id).is_some();
        if unanswered {
            self.connection.notify("$/cancelRequest", json!({ "id": self.id }));
        }
    }
}
