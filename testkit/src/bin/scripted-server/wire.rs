//! Framing, kept apart from the product's so that a mistake there cannot cancel itself out.

use std::io::{BufRead, Write};

use serde_json::{Value, json};

pub(crate) fn read(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    for line in input.lines() {
        let line = line.ok()?;
        if line.is_empty() {
            break;
        }
        length = line.strip_prefix("Content-Length: ").and_then(|n| n.parse().ok()).or(length);
    }
    let mut body = vec![0; length?];
    input.read_exact(&mut body).ok()?;
    Some(body)
}

pub(crate) fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

pub(crate) fn notify(method: &str, params: Value) {
    send(json!({"method": method, "params": params}));
}

pub(crate) fn write(bytes: &[u8]) {
    let mut output = std::io::stdout().lock();
    // A client that has left is noticed by the reader.
    let _ = output.write_all(bytes).and_then(|()| output.flush());
}
