//! On Windows a job object does the killing: the system closes it with the host.

use std::io;
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

use super::Pipes;

/// A process and all its descendants. Dropping it ends them.
pub(crate) struct ProcessTree(Box<dyn ChildWrapper>);

impl ProcessTree {
    pub(crate) fn spawn(command: Command, _mark: &str) -> io::Result<(Self, Pipes)> {
        let mut child = CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let pipes = Pipes::new(child.stdin().take(), child.stdout().take(), child.stderr().take())?;
        Ok((Self(child), pipes))
    }

    pub(crate) fn leader(&self) -> Option<u32> {
        self.0.id()
    }

    /// A job keeps its usual priority.
    pub(crate) fn lower_priority(&self) {}

    /// Waits for the first process alone.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Ends every process, and returns once they are gone.
    pub(crate) async fn kill(mut self) {
        let _ = tokio::time::timeout(Duration::from_secs(3), Box::into_pin(self.0.kill())).await;
    }
}

pub(crate) fn exit_status(code: u8) -> ExitStatus {
    ExitStatus::from_raw(code.into())
}
