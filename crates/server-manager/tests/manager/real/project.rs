//! A sample project with a real server, started as the catalog says.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use warden_catalog::{Catalog, Environment, Folders};
use warden_lsp_proto::{Certainty, Severity, uri_to_path};
use warden_server_manager::{Coverage, Judgement, Lease, Manager, OnTimeout, Options, Server};
use warden_testkit::{Sample, Sandbox, tool};

use crate::patiently;

pub(super) struct Project {
    pub(super) sample: &'static Sample,
    pub(super) manager: Manager,
    pub(super) lease: Lease,
    pub(super) files: Sandbox,
}

impl Project {
    pub(super) async fn new(id: &str, sample: &'static Sample) -> Self {
        Self::in_sandbox(id, sample, Sandbox::new().with_sample(sample)).await
    }

    pub(super) async fn in_sandbox(id: &str, sample: &'static Sample, files: Sandbox) -> Self {
        Self::start(id, sample, files, "").await
    }

    /// A checkout of these files, with the server that the unit in `folder` gets. It has no sample.
    pub(super) async fn of_unit(id: &str, folder: &str, files: Sandbox) -> Self {
        files.write(".git/HEAD", "");
        Self::start(id, &Sample::PYTHON, files, folder).await
    }

    /// [`of_unit`](Self::of_unit), after `lsp-warden trust` at the top, with nothing activated.
    pub(super) async fn trusted(id: &str, folder: &str, files: Sandbox) -> Self {
        files.write(".git/HEAD", "");
        let folders = Folders::under(files.home());
        let catalog = Catalog::load(files.root(), &Environment::default(), &folders).unwrap();
        catalog.project().grant(&folders).unwrap();
        Self::start_in(Environment::from_process(), id, &Sample::PYTHON, files, folder).await
    }

    /// The project's `.venv`, if it has one, is activated.
    async fn start(id: &str, sample: &'static Sample, files: Sandbox, folder: &str) -> Self {
        let mut environment = Environment::from_process();
        if files.path(".venv").exists() {
            environment = environment.with("VIRTUAL_ENV", files.path(".venv"));
        }
        Self::start_in(environment, id, sample, files, folder).await
    }

    async fn start_in(
        environment: Environment,
        id: &str,
        sample: &'static Sample,
        files: Sandbox,
        folder: &str,
    ) -> Self {
        let mut environment = environment
            .with("CARGO_NET_OFFLINE", "true")
            .with("CARGO_TARGET_DIR", files.path("target"))
            .with("GOPROXY", "off");
        if id == "typescript7" {
            let tsc = tool(id).unwrap().join(".bin/tsc");
            environment = environment.with("LSP_WARDEN_TYPESCRIPT7_COMMAND", tsc);
        }
        let catalog =
            Catalog::load(files.path(folder), &environment, &Folders::under(files.home()));
        let launch = catalog.unwrap().launch(id).unwrap().shared();
        let manager = Manager::start(Options::new(files.home())).await.unwrap();
        Self { sample, lease: manager.lease(launch), manager, files }
    }

    pub(super) async fn server(&self) -> Server {
        self.lease.server(patiently()).await.unwrap()
    }

    /// The sample's files that the server takes.
    pub(super) fn sources(&self) -> Vec<&'static str> {
        let is_served = |file: &&str| self.lease.launch().languages.id_of(file.as_ref()).is_some();
        self.sample.files().into_iter().filter(is_served).collect()
    }

    pub(super) fn paths(&self, files: &[&str]) -> Vec<PathBuf> {
        files.iter().map(|file| self.files.path(file)).collect()
    }

    pub(super) async fn judge(&self, files: &[&str]) -> Judgement {
        self.server().await.diagnose(&self.paths(files), patiently()).await.unwrap()
    }

    /// Asks about `files`, and expects a final verdict with errors in exactly `broken` of them.
    pub(super) async fn expect(&self, files: &[&str], broken: &[&str], step: &str) {
        self.assert_verdict(&self.judge(files).await, files, broken, step);
    }

    pub(super) fn assert_verdict(
        &self,
        judgement: &Judgement,
        files: &[&str],
        broken: &[&str],
        step: &str,
    ) {
        let errors = |file: &&str| {
            let diagnostics = judgement.files[&self.files.path(file)].diagnostics.iter();
            diagnostics.filter(|it| it.severity == Severity::Error).map(|it| &it.message).collect()
        };
        assert_eq!(judgement.certainty, Certainty::Final, "{step}: {judgement:?}");
        for file in files {
            let errors: Vec<_> = errors(file);
            assert_eq!(!errors.is_empty(), broken.contains(file), "{step}: {file} has {errors:?}");
        }
    }

    /// Expects errors in `file` exactly where `broken`, while `other` has another text.
    pub(super) async fn expect_with_text(&self, other: &str, text: &str, file: &str, broken: bool) {
        let (server, texts) = (self.server().await, [(self.files.path(other), text.into())]);
        let judgement = server.diagnose_with_text(&texts, &self.paths(&[file]), patiently()).await;
        self.assert_verdict(
            &judgement.unwrap(),
            &[file],
            &[file][..usize::from(broken)],
            "overlay",
        );
    }

    /// Expects `file` to break at once when `old` becomes `new` in `other`, and to mend again.
    pub(super) async fn expect_break(&self, other: &str, old: &str, new: &str, file: &str) {
        self.expect(&[file], &[], "at first").await;
        for _ in 0..2 {
            self.files.replace(other, old, new);
            self.expect(&[file], &[file], other).await;
            self.files.replace(other, new, old);
            self.expect(&[file], &[], other).await;
        }
    }

    /// The files that call `postage`, as the server sees it.
    pub(super) async fn callers(&self) -> BTreeSet<String> {
        let (server, spot) = (self.server().await, self.sample.spot("function"));
        let document = server.open(&self.files.path(spot.file), patiently()).await.unwrap();
        assert_eq!(server.ready(patiently()).await.unwrap(), Coverage::Whole);
        let params = json!({
            "textDocument": { "uri": document.uri },
            "position": { "line": spot.line - 1, "character": spot.column - 1 },
            "context": { "includeDeclaration": false },
        });
        let found =
            server.request("textDocument/references", params, patiently(), OnTimeout::Cancel);
        let found = found.await.unwrap();
        let paths = found.as_array().into_iter().flatten();
        let paths = paths.map(|it| uri_to_path(it["uri"].as_str().unwrap()).unwrap());
        let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
        paths.map(|path| stem(&path)).filter(|stem| stem != "rates").collect()
    }
}

pub(super) fn sandbox(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

/// Makes a `.venv`, and gives its `site-packages`.
pub(super) fn python_environment(files: &Sandbox) -> String {
    let script = "import venv, glob; venv.create('.venv'); \
                  print(glob.glob('.venv/**/site-packages', recursive=True)[0])";
    let made = Command::new("python3").args(["-c", script]).current_dir(files.root()).output();
    String::from_utf8(made.unwrap().stdout).unwrap().trim().to_owned()
}
