//! Starting a program: directly, behind the config's wrapper, or in a host's own way.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use warden_catalog::{Environment, Wrapper};

use super::{Pipes, ProcessTree, guard};

/// Only a wrapper that reads nothing can hold up the first write, and only a long one.
const PREAMBLE_LIMIT: Duration = Duration::from_secs(10);

/// A host's own way to start servers, checkers and formatters, such as in a sandbox or a container.
///
/// The place where they run must have the same files under the same paths.
pub trait Spawner: Send + Sync {
    /// The command that runs [`Start::words`] unchanged, passes the three streams on, and lasts as long
    /// as they do. The caller pipes, starts and ends it. After an error nothing is run.
    fn command(&self, start: &Start<'_>) -> io::Result<Command>;
}

impl std::fmt::Debug for dyn Spawner {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Spawner").finish_non_exhaustive()
    }
}

/// A program that is about to be started.
#[derive(Debug)]
#[non_exhaustive]
pub struct Start<'a> {
    /// The server, checker or formatter, for a host to decide by.
    pub program: &'a Path,
    /// The whole command line. On Unix the program comes after a `/bin/sh` script, which enters the
    /// folder, sets the variables that the program depends on, and ends it when its input closes.
    pub words: Vec<OsString>,
    /// Its working directory.
    pub folder: &'a Path,
    /// The variables that it would get without a wrapper.
    pub environment: &'a Environment,
}

impl<'a> Start<'a> {
    pub(crate) fn new(
        program: &'a Path,
        args: &[impl AsRef<OsStr>],
        folder: &'a Path,
        environment: &'a Environment,
    ) -> Self {
        let words = [program.into()].into_iter().chain(args.iter().map(OsString::from)).collect();
        Self { program, words, folder, environment }
    }

    /// A command of these words and then its own, in its folder and with exactly its variables.
    pub fn behind(&self, wrapper: &[impl AsRef<OsStr>]) -> Command {
        let mut words = wrapper.iter().map(AsRef::as_ref).chain(self.words.iter().map(|it| &**it));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(self.folder).env_clear().envs(self.environment.iter());
        // Go takes its working directory from `PWD` where that names the same folder by a symlink.
        command.env("PWD", self.folder);
        command
    }

    /// Starts it, for a server with no `input`. The mark is given where it runs under a [`guard`].
    pub(crate) async fn spawn(
        mut self,
        route: Route<'_>,
        input: Option<&[u8]>,
    ) -> io::Result<(ProcessTree, Pipes, Option<String>)> {
        let wrapper =
            route.wrapper.map_or(Ok(&[][..]), Wrapper::words).map_err(io::Error::other)?;
        // The mark is in a variable's name, so that a tree within a tree carries both.
        let mark =
            format!("LSP_WARDEN_TREE_{:032X}", fastrand::u128(..) ^ u128::from(std::process::id()));
        let is_guarded = cfg!(unix) && route.is_wrapped();
        if is_guarded {
            self.words.splice(..0, guard::words(&mark, self.folder, input));
        }
        self.words.splice(..0, wrapper.iter().cloned());
        let mut command = match route.spawner {
            Some(spawner) => spawner.command(&self)?,
            None => self.behind(&[] as &[&str]),
        };
        // A guard marks the program alone: a service that the wrapper starts on the way is not ours.
        command.envs((!is_guarded).then_some((&mark, "1")));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (tree, mut pipes) = ProcessTree::spawn(command.into(), &mark)?;
        if is_guarded {
            let preamble = guard::preamble(self.environment);
            // Where the wrapper has ended already, its own words tell why.
            let _ = tokio::time::timeout(PREAMBLE_LIMIT, pipes.stdin.write_all(&preamble)).await?;
        }
        Ok((tree, pipes, is_guarded.then_some(mark)))
    }
}

/// What stands between us and a program. The default is nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Route<'a> {
    pub(crate) spawner: Option<&'a dyn Spawner>,
    pub(crate) wrapper: Option<&'a Wrapper>,
}

impl Route<'_> {
    pub(crate) fn is_wrapped(&self) -> bool {
        self.spawner.is_some() || self.wrapper.is_some()
    }
}
