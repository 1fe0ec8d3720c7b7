//! A connection over in-memory pipes, on a paused clock.

use std::sync::mpsc;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::task::JoinHandle;
use warden_lsp_proto::{Connection, Decoder, Disconnect, Incoming, ResponseError, encode_frame};

struct Peer {
    stream: DuplexStream,
    decoder: Decoder,
    incoming: mpsc::Receiver<Incoming>,
    running: JoinHandle<Disconnect>,
}

fn connect() -> (Connection, Peer) {
    let (connection, (ours, stream)) = (Connection::default(), tokio::io::duplex(64));
    let (shared, (sender, incoming)) = (connection.clone(), mpsc::channel());
    let running = tokio::spawn(async move {
        let (reader, writer) = tokio::io::split(ours);
        shared.run(reader, writer, move |message| sender.send(message).unwrap()).await
    });
    (connection, Peer { stream, decoder: Decoder::default(), incoming, running })
}

impl Peer {
    async fn send(&mut self, message: Value) {
        self.stream.write_all(&encode_frame(message.to_string().as_bytes())).await.unwrap();
    }

    async fn receive(&mut self) -> Value {
        loop {
            if let Some(body) = self.decoder.next_frame().unwrap() {
                return serde_json::from_slice(&body).unwrap();
            }
            self.decoder.push(&[self.stream.read_u8().await.unwrap()]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn answers_find_their_requests_in_any_order() {
    let (connection, mut peer) = connect();
    let (first, second) =
        (connection.request("a", json!([1])), connection.request("b", json!(null)));
    let (a, b) = (peer.receive().await, peer.receive().await);
    assert_eq!(b, json!({"jsonrpc": "2.0", "id": b["id"], "method": "b"}));
    peer.send(json!("no message")).await;
    peer.send(json!({"id": 999, "result": "nobody asked"})).await;
    peer.send(json!({"id": b["id"].to_string(), "error": {"code": 5, "message": "no"}})).await;
    peer.send(json!({"id": a["id"], "result": "yes"})).await;
    assert_eq!(first.await, Ok(Ok(json!("yes"))));
    assert_eq!(second.await.unwrap().unwrap_err().to_string(), "no (code 5)");
}

#[tokio::test(start_paused = true)]
async fn the_peers_ids_are_its_own_and_its_messages_precede_the_answer() {
    let (connection, mut peer) = connect();
    let pending = connection.request("ours", json!(null));
    let id = peer.receive().await["id"].clone();
    peer.send(json!({"id": id, "method": "theirs"})).await;
    peer.send(json!({"method": "note", "params": 1})).await;
    peer.send(json!({"id": id, "result": null})).await;
    assert_eq!(pending.await, Ok(Ok(Value::Null)));
    let [request, note] = &peer.incoming.try_iter().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!((&note.id, &*note.method, &note.params), (&None, "note", &json!(1)));
    connection.respond(request.id.clone().unwrap(), Err(ResponseError::method_not_found("theirs")));
    let answer = peer.receive().await;
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(-32601)));
}

#[tokio::test(start_paused = true)]
async fn only_an_unanswered_request_is_cancelled_when_dropped() {
    let (connection, mut peer) = connect();
    let answered = connection.request("quick", json!(null));
    let id = peer.receive().await["id"].clone();
    peer.send(json!({"id": id, "result": 1})).await;
    answered.await.unwrap().unwrap();
    drop(connection.request("slow", json!(null)));
    let (slow, cancel) = (peer.receive().await, peer.receive().await);
    assert_eq!(cancel["method"], "$/cancelRequest");
    assert_eq!(cancel["params"]["id"], slow["id"]);
}

#[tokio::test(start_paused = true)]
async fn an_end_on_either_side_fails_pending_and_later_requests() {
    for from_our_side in [true, false] {
        let (connection, mut peer) = connect();
        let pending = connection.request("a", json!(null));
        peer.receive().await;
        if from_our_side {
            connection.close()
        } else {
            drop(peer.stream)
        }
        assert_eq!(pending.await, Err(Disconnect::Closed));
        assert_eq!(connection.request("b", json!(null)).await, Err(Disconnect::Closed));
        assert_eq!(peer.running.await.unwrap(), Disconnect::Closed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_stops_reading_is_still_heard_and_then_given_up() {
    let (connection, mut peer) = connect();
    let pending = connection.request("a", json!("x".repeat(1000)));
    peer.send(json!({"method": "note", "params": "y".repeat(1000)})).await;
    assert_eq!(pending.await, Err(Disconnect::Stalled));
    assert_eq!(peer.incoming.try_iter().count(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_oversized_frame_ends_the_connection() {
    let (connection, mut peer) = connect();
    let pending = connection.request("a", json!(null));
    peer.stream.write_all(b"Content-Length: 300000000\r\n").await.unwrap();
    assert!(pending.await.unwrap_err().to_string().ends_with("over the limit of 256 MB"));
}
