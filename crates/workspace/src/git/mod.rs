//! Asking git: which files it tracks, and their text, which spares us a copy of each.

mod moves;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, timeout_at};
use warden_catalog::{Environment, is_checkout};
use warden_files::git_folder;

pub use self::moves::{GitMove, GitMoves, GitPositions, MoveKind};
use crate::Content;

/// On Windows, git names `safe.directory` in the seventh line, after both owners.
const MAX_REASON_LINES: usize = 8;

/// A file in a commit.
pub(crate) struct Blob {
    pub(crate) id: String,
    pub(crate) is_link: bool,
}

/// Where a failure gives nothing, the caller does without.
#[derive(Clone, Copy)]
pub(crate) struct Git<'a> {
    pub(crate) workspace: &'a Path,
    pub(crate) environment: &'a Environment,
    pub(crate) deadline: Instant,
}

impl Git<'_> {
    /// The blob id of each file that is as the index has it.
    pub(crate) async fn unchanged_blobs(&self) -> Option<HashMap<PathBuf, String>> {
        if !is_checkout(self.workspace) {
            return None;
        }
        let listed = self.run(&["ls-files", "--stage", "-v", "-z"], b"");
        let differing = self.compare(&["diff-files", "--name-only", "--ignore-submodules", "-z"]);
        let (listed, differing, converted) = tokio::join!(listed, differing, self.converted());
        let (listed, differing, converted) = (listed?, differing?, converted?);
        let (listed, differing) =
            (String::from_utf8_lossy(&listed), String::from_utf8_lossy(&differing));
        let differing: HashSet<&str> = differing.split('\0').collect();
        let blob = |entry: &str| {
            // `H` leaves out files that git was told not to look at.
            let (fields, name) = entry.strip_prefix("H ")?.split_once('\t')?;
            let id = fields.strip_suffix(" 0")?.rsplit(' ').next()?;
            (!differing.contains(name)).then(|| (self.workspace.join(name), id.to_owned()))
        };
        let blobs = listed.split('\0').filter_map(blob);
        Some(blobs.filter(|(path, _)| !converted.contains(path)).collect())
    }

    /// The tracked files whose blob is not the text that git checks out.
    pub(crate) async fn converted(&self) -> Option<HashSet<PathBuf>> {
        let plain = ":(exclude,attr:!filter !ident !working-tree-encoding)";
        self.paths(&["ls-files", "-z", "--", ".", plain]).await.map(HashSet::from_iter)
    }

    /// The files that are in the index though a rule ignores them.
    pub(crate) async fn tracked_though_ignored(&self) -> Option<Vec<PathBuf>> {
        let args = ["ls-files", "--cached", "--ignored", "--exclude-standard", "-z"];
        self.paths(&args).await
    }

    /// The file of the user's own ignore rules, if there is one.
    pub(crate) async fn user_rules(&self) -> Option<PathBuf> {
        let folder = |name| self.environment.get(name).map(Path::new);
        let file = match self.run(&["config", "--path", "core.excludesFile"], b"").await {
            Some(named) => {
                self.workspace.join(String::from_utf8(named).ok()?.trim_end_matches('\n'))
            }
            None => match folder("XDG_CONFIG_HOME") {
                Some(config) => config.join("git/ignore"),
                None => folder("HOME")?.join(".config/git/ignore"),
            },
        };
        file.is_file().then_some(file)
    }

    pub(crate) async fn untracked(&self) -> Option<Vec<PathBuf>> {
        self.paths(&["ls-files", "--others", "--exclude-standard", "-z"]).await
    }

    /// The files that are new or may have changed since the last commit.
    pub(crate) async fn uncommitted(&self) -> Option<Vec<PathBuf>> {
        let (differing, untracked) = tokio::join!(self.differing_from("HEAD"), self.untracked());
        Some(differing?.into_keys().chain(untracked?).collect())
    }

    /// The last commit that `HEAD` shares with a revision, once a merge that is under way is done.
    /// Before the first commit, `HEAD` itself is the empty tree.
    pub(crate) async fn merge_base(&self, revision: &str) -> Option<String> {
        let is_merging = git_folder(self.workspace)?.join("MERGE_HEAD").is_file();
        let mut args = vec!["merge-base", "--end-of-options", revision, "HEAD"];
        args.extend(is_merging.then_some("MERGE_HEAD"));
        let id = match self.run(&args, b"").await {
            None if revision == "HEAD" && self.is_unborn().await => {
                self.run(&["hash-object", "-t", "tree", "--stdin"], b"").await?
            }
            id => id?,
        };
        Some(String::from_utf8_lossy(&id).trim().to_owned())
    }

    /// Why git does not work in the checkout at all, if it does not.
    pub(crate) async fn refusal(&self) -> Option<String> {
        self.try_run(&["rev-parse", "--git-dir"], b"").await.err()
    }

    /// Git fails this question without a reason only where the branch has no commit.
    async fn is_unborn(&self) -> bool {
        let asked = self.try_run(&["rev-parse", "--verify", "--quiet", "HEAD"], b"").await;
        asked.is_err_and(|reason| reason.is_empty())
    }

    /// The folder of each submodule in a commit, with the commit that it was at.
    pub(crate) async fn submodules_in(&self, commit: &str) -> Option<Vec<(PathBuf, String)>> {
        self.workspace.join(".gitmodules").exists().then_some(())?;
        let listed = self.run(&["ls-tree", "-r", "-d", "-z", commit], b"").await?;
        let submodule = |entry: &str| {
            let (id, name) = entry.strip_prefix("160000 commit ")?.split_once('\t')?;
            Some((self.workspace.join(name), id.to_owned()))
        };
        Some(String::from_utf8_lossy(&listed).split('\0').filter_map(submodule).collect())
    }

    pub(crate) async fn differing_between(&self, from: &str, to: &str) -> Option<Vec<PathBuf>> {
        self.paths(&["diff-tree", "-r", "--name-only", "--no-renames", "-z", from, to]).await
    }

    /// The tracked files that may differ from a commit, each with its blob there, if it had one.
    pub(crate) async fn differing_from(
        &self,
        commit: &str,
    ) -> Option<HashMap<PathBuf, Option<Blob>>> {
        is_checkout(self.workspace).then_some(())?;
        let args = ["diff-index", "--no-renames", "--ignore-submodules", "-z", commit, "--"];
        let listed = self.compare(&args).await?;
        let listed = String::from_utf8_lossy(&listed);
        let fields: Vec<_> = listed.split_terminator('\0').collect();
        let entry = |[modes_and_ids, name]: &[&str; 2]| {
            let id = modes_and_ids.split(' ').nth(2).filter(|id| id.contains(|digit| digit != '0'));
            let is_link = modes_and_ids.starts_with(":120000");
            (self.workspace.join(name), id.map(|id| Blob { id: id.to_owned(), is_link }))
        };
        Some(fields.as_chunks().0.iter().map(entry).collect())
    }

    async fn paths(&self, args: &[&str]) -> Option<Vec<PathBuf>> {
        Some(self.joined(&self.run(args, b"").await?))
    }

    fn joined(&self, names: &[u8]) -> Vec<PathBuf> {
        let names = String::from_utf8_lossy(names);
        names.split_terminator('\0').map(|name| self.workspace.join(name)).collect()
    }

    /// What each of these objects holds, in order. One that is no blob is absent.
    pub(crate) async fn contents(&self, objects: &[String]) -> Result<Vec<Content>, String> {
        let mut contents = Vec::with_capacity(objects.len());
        if objects.is_empty() {
            return Ok(contents);
        }
        let args = ["cat-file", "--batch=%(objecttype) %(objectsize)"];
        let output = self.try_run(&args, (objects.join("\n") + "\n").as_bytes()).await?;
        let mut rest = &output[..];
        while let Some(end) = memchr::memchr(b'\n', rest) {
            let header = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            let body = header.split_once(' ').and_then(|(kind, size)| {
                let (bytes, after) = rest.split_at_checked(size.parse().ok()?)?;
                rest = after.get(1..).unwrap_or_default();
                (kind == "blob").then_some(bytes)
            });
            contents.push(body.map_or(Content::Absent, |bytes| Content::Bytes(bytes.into())));
        }
        Ok(contents)
    }

    /// The tracked files that a sparse checkout leaves out. With `words`, those that hold one.
    pub(crate) async fn left_out(&self, words: &[String]) -> Vec<PathBuf> {
        let listed = self.run(&["ls-files", "-t", "-z"], b"").await.unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let names = listed.split('\0').filter_map(|entry| entry.strip_prefix("S "));
        let mut absent: Vec<_> =
            names.map(|name| self.workspace.join(name)).filter(|it| !it.exists()).collect();
        let search = ["grep", "--cached", "--no-textconv", "-l", "-z", "-w", "-F", "-f", "-"];
        if !absent.is_empty() {
            // With no match it fails and gives no reason. A partial clone may lack the blobs.
            let found = self.try_run(&search, words.join("\n").as_bytes()).await;
            if let Ok(found) = found.or_else(|why| why.is_empty().then(Vec::new).ok_or(why)) {
                let found: HashSet<_> = self.joined(&found).into_iter().collect();
                absent.retain(|path| found.contains(path));
            }
        }
        absent
    }

    /// Runs a command that looks into working files. Git would pass those through the filters that
    /// its config names, and that config can have come with an untrusted folder.
    async fn compare(&self, args: &[&str]) -> Option<Vec<u8>> {
        let keys = self.run(&["config", "--list", "--name-only", "-z"], b"").await?;
        let keys = String::from_utf8(keys).ok()?;
        let filters = keys.split('\0').filter(|key| key.starts_with("filter."));
        let mut settings = Vec::new();
        for key in filters {
            // `-c` ends a key at its first `=`, so this filter cannot be turned off.
            (!key.contains('=')).then_some(())?;
            settings.extend(["-c".to_owned(), format!("{key}=")]);
        }
        let all: Vec<_> = settings.iter().map(String::as_str).chain(args.iter().copied()).collect();
        self.run(&all, b"").await
    }

    async fn run(&self, args: &[&str], input: &[u8]) -> Option<Vec<u8>> {
        self.try_run(args, input).await.ok()
    }

    /// These commands start nothing and end with their pipes, so they need no watchdog. The error
    /// is the start of git's reason on one line, since its advice follows the first.
    async fn try_run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        // Inside one of git's own hooks, these variables would point at another repository or index.
        let inherited = self.environment.iter().filter(|(name, _)| {
            !["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().any(|ours| name == ours)
        });
        let program = self.environment.program("git").ok_or("git is not on PATH")?;
        let mut child = tokio::process::Command::new(program)
            .args(["-c", "core.fsmonitor=false", "--no-optional-locks"])
            .args(args)
            .current_dir(self.workspace)
            .env_clear()
            .envs(inherited)
            // A partial clone would fetch a missing blob, by whatever program its config names.
            .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| error.to_string())?;
        let mut stdin = child.stdin.take().ok_or("git takes no input")?;
        let feed = async move { stdin.write_all(input).await };
        let both = async { tokio::join!(feed, child.wait_with_output()) };
        let (_, output) = timeout_at(self.deadline, both).await.map_err(|_| "git timed out")?;
        let output = output.map_err(|error| error.to_string())?;
        let said = String::from_utf8_lossy(&output.stderr);
        let lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
        let reason = || lines.take(MAX_REASON_LINES).collect::<Vec<_>>().join(" ");
        if output.status.success() { Ok(output.stdout) } else { Err(reason()) }
    }
}
