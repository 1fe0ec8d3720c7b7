//! A manager with a scripted server, in a workspace that holds `a.fake`.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;
use warden_catalog::Launch;
use warden_lsp_proto::Certainty;
use warden_server_manager::{Error, Lease, Manager, OnTimeout, Options, Server};
use warden_testkit::{Sandbox, Script, ScriptedServer};

use crate::patiently;

pub(crate) const HOVER: &str = "textDocument/hover";

pub(crate) struct Rig {
    pub(crate) manager: Manager,
    pub(crate) launch: Launch,
    pub(crate) peer: ScriptedServer,
    pub(crate) files: Sandbox,
}

impl Rig {
    pub(crate) async fn new(script: Script) -> Self {
        let (peer, files) = (script.build(), Sandbox::new());
        files.write("a.fake", "def total\n");
        let mut launch = Launch::new("scripted", peer.program(), files.root());
        launch.args = peer.args();
        launch.languages.extensions.insert("fake".into(), "fake".into());
        let manager = Manager::start(Options::new(files.home())).await.unwrap();
        Self { manager, launch, peer, files }
    }

    pub(crate) fn lease(&self) -> Lease {
        self.manager.lease(self.launch.clone())
    }

    pub(crate) async fn start(&self) -> (Lease, Server) {
        let lease = self.lease();
        let server = lease.server(patiently()).await.unwrap();
        (lease, server)
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.files.path("a.fake")
    }

    /// The text that the server holds for `a.fake`.
    pub(crate) async fn hover(&self, lease: &Lease) -> Result<String, Error> {
        self.hover_by(&lease.server(patiently()).await?, patiently(), OnTimeout::Cancel).await
    }

    pub(crate) async fn hover_by(
        &self,
        server: &Server,
        deadline: Instant,
        on_timeout: OnTimeout,
    ) -> Result<String, Error> {
        let document = server.open(&self.file(), patiently()).await?;
        let position = json!({ "line": 0, "character": 0 });
        let params = json!({ "textDocument": { "uri": document.uri }, "position": position });
        let answer = server.request(HOVER, params, deadline, on_timeout).await?;
        let text = warden_lsp_proto::hover_text(&answer);
        Ok(text.split_once('\n').map_or("", |(_, held)| held).trim().to_owned())
    }

    /// The number of diagnostics in `a.fake`, and how sure that is.
    pub(crate) async fn verdict(&self, server: &Server, deadline: Instant) -> (usize, Certainty) {
        let judgement = server.diagnose(&[self.file()], deadline).await.unwrap();
        (judgement.files.values().map(|file| file.diagnostics.len()).sum(), judgement.certainty)
    }

    /// The parameters of each message of `method`, once the server has read all that was sent.
    pub(crate) async fn received(&self, server: &Server, method: &str) -> Vec<Value> {
        // A released lease reaches its server by way of the pool.
        self.manager.status().await;
        server.request("flush", json!({}), patiently(), OnTimeout::Cancel).await.unwrap();
        self.peer.received(method)
    }

    pub(crate) async fn until_received(&self, method: &str, count: usize) {
        eventually(method, || self.peer.received(method).len() >= count).await;
    }

    pub(crate) async fn until_answered(&self, method: &str, count: usize) -> Vec<Value> {
        eventually(method, || self.peer.responses(method).len() >= count).await;
        self.peer.responses(method)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.peer.assert_no_violations();
        }
    }
}

/// A deadline for something that never comes.
pub(crate) fn shortly() -> Instant {
    Instant::now() + Duration::from_millis(300)
}

/// Waits on another process without blocking the runtime that feeds it.
pub(crate) async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = patiently();
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}
