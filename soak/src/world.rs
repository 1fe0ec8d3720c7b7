//! The workspaces of a run, and their servers.

use std::path::Path;
use std::sync::Arc;

use tokio::sync::Mutex;
use warden_testkit::{Child, Entry, Pull, Sample, Sandbox, Script, ScriptedServer, Snapshot};

use crate::SESSIONS;
use crate::subject::Subject;

const LIMIT: &str = "max_servers = 8";
/// More than the servers that may live at once.
const WORKSPACES: u64 = 10;
/// Each of the others has one session, so that servers are evicted often but not at every call.
const CROWDED: usize = 7;
/// The share of requests that meet a fault.
const CHAOS: f64 = 0.01;

pub(crate) struct World {
    pub(crate) subjects: Vec<Arc<Mutex<Subject>>>,
    workspaces: Vec<Sandbox>,
    servers: Vec<ScriptedServer>,
    /// Holds the state folder, apart from the workspaces, which get moved.
    state: Sandbox,
}

impl World {
    /// Sessions share workspaces and their servers, and each edits files of its own.
    pub(crate) fn scripted(seed: u64) -> Self {
        let serve = |number: u64| {
            let script = match number % 3 {
                0 => Script::new(),
                1 => Script::silent().pull(Pull::Static),
                _ => Script::new().child(Child { setsid: true, ignore_sigterm: true }),
            };
            let server = script.chaos(seed.wrapping_mul(WORKSPACES) ^ number, CHAOS).build();
            let workspace = Sandbox::new();
            workspace.write("lsp-warden.toml", server.config("scripted"));
            (workspace, server)
        };
        let (workspaces, servers): (Vec<_>, _) = (0..WORKSPACES).map(serve).unzip();
        let state = Sandbox::new();
        state.configure(LIMIT);
        let (crowded, quiet) = workspaces.split_at(CROWDED);
        let places = quiet.iter().chain(crowded.iter().cycle()).take(SESSIONS).enumerate();
        let subjects = places
            .map(|(number, place)| Subject::scripted(place.root(), number, number < quiet.len()));
        Self {
            subjects: subjects.map(Mutex::new).map(Arc::new).collect(),
            workspaces,
            servers,
            state,
        }
    }

    /// Ten sessions take turns at each sample project.
    pub(crate) fn real() -> Self {
        let workspaces = Vec::from(Sample::ALL.map(|sample| Sandbox::new().with_sample(sample)));
        let places = workspaces.iter().zip(Sample::ALL);
        let subjects = places.map(|(place, sample)| Subject::real(place.root(), sample));
        let subjects = subjects.map(Mutex::new).map(Arc::new).collect();
        Self { subjects, workspaces, servers: Vec::new(), state: Sandbox::new() }
    }

    pub(crate) fn home(&self) -> &Path {
        self.state.home()
    }

    /// Breaches of the protocol, and files that should be gone once every session is deleted.
    pub(crate) fn faults(&self) -> Vec<String> {
        let is_kept = |path: &String| {
            let is_history = path.ends_with(".checkpoint") || path.ends_with("lock");
            path.starts_with("edits/") && is_history
                || path.starts_with("server-config/")
                || path == "config.toml"
                // These serve the checkout's other sessions too, and go by their age or number.
                || ["trees-v2/", "claims-v1/", "results-v1/", "builds/"].iter().any(|it| path.starts_with(it))
        };
        // Real servers keep caches of their own in a workspace.
        let is_litter = |path: &String| match self.servers.is_empty() {
            true => path.contains("warden"),
            false => !path.ends_with(".fake") && path != "lsp-warden.toml",
        };
        let in_state = files(self.home()).filter(|path| !is_kept(path));
        let in_workspaces = self.workspaces.iter().flat_map(|it| files(it.root()));
        let left = in_state.chain(in_workspaces.filter(is_litter));
        let breaches = self.servers.iter().flat_map(ScriptedServer::violations);
        left.map(|path| format!("a file was left: {path}")).chain(breaches).collect()
    }

    pub(crate) fn summary(&self) -> String {
        let starts: usize = self.servers.iter().map(|server| server.starts().len()).sum();
        format!("{} workspaces, {starts} starts of scripted servers", self.workspaces.len())
    }
}

fn files(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = Snapshot::of(folder).0.into_iter();
    entries.filter(|(_, entry)| *entry != Entry::Folder).map(|(path, _)| path)
}
