//! A scratch workspace.

use std::ffi::OsStr;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Edit, Mcp, PATIENCE, Sample, ScriptedServer, Snapshot};

/// A workspace with an awkward path, and config and state of its own. Commands run in-process
/// unless [`Sandbox::with_daemon`] says otherwise.
#[derive(Debug)]
pub struct Sandbox {
    root: PathBuf,
    home: PathBuf,
    binary: Option<PathBuf>,
    daemon: bool,
    env: Vec<(String, std::ffi::OsString)>,
    _dir: TempDir,
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    /// The exit status, or `None` after a signal.
    pub code: Option<i32>,
    /// What it printed.
    pub stdout: String,
    /// What it complained of.
    pub stderr: String,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    /// An empty workspace.
    pub fn new() -> Self {
        let dir = TempDir::with_prefix("warden-").expect("a scratch folder");
        // The temporary folder is behind a link on macOS, and Windows would add a `\\?\` prefix.
        let base = if cfg!(unix) { dir.path().canonicalize() } else { Ok(dir.path().into()) };
        let base = base.expect("a real path");
        let (root, home) = (base.join("my projét [1]"), base.join("home"));
        fs::create_dir(&root).and_then(|()| fs::create_dir(&home)).expect("new folders");
        Self { root, home, binary: None, daemon: false, env: Vec::new(), _dir: dir }
    }

    /// Fills the workspace with a sample project.
    pub fn with_sample(self, sample: &Sample) -> Self {
        sample.write_to(&self.root);
        self
    }

    /// Names the `lsp-warden` binary to run, usually `env!("CARGO_BIN_EXE_lsp-warden")`.
    pub fn with_binary(mut self, binary: impl AsRef<Path>) -> Self {
        self.binary = Some(std::path::absolute(binary).expect("a path"));
        self
    }

    /// Lets commands use a daemon, which is stopped when the sandbox is dropped.
    pub fn with_daemon(mut self) -> Self {
        self.daemon = true;
        self
    }

    /// Sets a variable for every command.
    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    /// Makes a scripted server, under the id `scripted`, the one for `*.fake` files.
    pub fn with_server(self, server: &ScriptedServer) -> Self {
        self.configure(&server.config("scripted"));
        self
    }

    /// Appends TOML to the user's config.
    pub fn configure(&self, toml: &str) {
        let file =
            fs::File::options().create(true).append(true).open(self.home.join("config.toml"));
        file.and_then(|mut file| writeln!(file, "{toml}")).expect("a config file");
    }

    /// The workspace.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What `LSP_WARDEN_HOME` is set to.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The full path of a file in the workspace.
    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    /// Writes a file, with the folders that it needs, and returns its full path.
    #[track_caller]
    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(file);
        fs::create_dir_all(path.parent().expect("a folder")).expect("new folders");
        fs::write(&path, contents).expect("a written file");
        path
    }

    /// A file's text.
    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// Replaces the first `old` in a file, which must be there.
    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}");
        self.write(file, text.replacen(old, new, 1));
    }

    /// Writes several files.
    pub fn write_all(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(file, text)| drop(self.write(file, text)));
    }

    /// Runs git in the workspace, with none of the user's settings, and says whether it succeeded.
    pub fn git(&self, args: &[&str]) -> bool {
        let settings = ["user.name=Test", "user.email=test@example.com", "init.defaultBranch=main"];
        let mut git = Command::new("git");
        git.args(settings.into_iter().flat_map(|setting| ["-c", setting])).args(args);
        git.current_dir(self.root()).env("GIT_CONFIG_NOSYSTEM", "1").env("HOME", self.home());
        git.output().expect("git runs").status.success()
    }

    /// Commits every file, in a new repository if there is none.
    pub fn commit(&self) {
        for args in [&["init"][..], &["add", "-A"], &["commit", "--allow-empty", "-m", "A commit"]]
        {
            assert!(self.git(args), "git {args:?} failed");
        }
    }

    /// Makes one of a sample's edits.
    #[track_caller]
    pub fn apply(&self, edit: &Edit) {
        self.replace(edit.file, edit.old, edit.new);
    }

    /// Takes it back.
    #[track_caller]
    pub fn revert(&self, edit: &Edit) {
        self.replace(edit.file, edit.new, edit.old);
    }

    /// The workspace's exact contents.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.root)
    }

    /// The binary, set to run in the workspace.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.binary.as_ref().expect("`with_binary` was called"));
        command.current_dir(&self.root).env("LSP_WARDEN_HOME", &self.home);
        // The tests may be run from an agent's shell.
        command.env_remove("CLAUDE_CODE_SESSION_ID").env_remove("CLAUDE_PROJECT_DIR");
        match self.daemon {
            true => command.env_remove("LSP_WARDEN_DAEMON"),
            false => command.env("LSP_WARDEN_DAEMON", "0"),
        };
        command.envs(self.env.iter().cloned());
        command
    }

    /// Runs the binary.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Ran {
        self.run_with_input(args, "")
    }

    /// Runs the binary with `input` on its stdin, until it has ended and its pipes have closed.
    #[track_caller]
    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let mut stdin = tempfile::tempfile().expect("a scratch file");
        stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).expect("stored input");
        let mut command = self.command();
        command.args(args).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().expect("the binary starts");
        let pid = child.id();
        let (done, output) = mpsc::channel();
        std::thread::spawn(move || done.send(child.wait_with_output()));
        let Ok(output) = output.recv_timeout(PATIENCE * 3) else {
            panic!("{args:?} (process {pid}) did not end, or left its pipes open");
        };
        let output = output.expect("its output");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Runs the binary with a trailing `--json`, and returns the result object.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let ran = self.run(&[args, &["--json"]].concat());
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{args:?}: no JSON in {ran:?}"))
    }

    /// Starts an MCP session in the workspace.
    #[track_caller]
    pub fn mcp(&self) -> Mcp {
        Mcp::start(self.command())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.daemon && self.binary.is_some() {
            let _ = self.command().args(["daemon", "stop"]).output();
        }
    }
}
