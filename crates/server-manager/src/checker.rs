//! Running a checker within the budget that it shares with the servers.

use std::io;
use std::path::Path;
use std::sync::Arc;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use warden_catalog::LocalCommand;

use crate::pool::{Kind, PoolMessage, Request, Run, Wish};
use crate::process::{Finished, Oversight, Route, Start, supervise};
use crate::{Manager, Priority, Ticket};

/// A run that somebody waits for is stopped for its memory this often at most.
const MAX_RESTARTS: u32 = 2;

/// Frees a run's room, however it ends.
struct Leave<'a>(&'a Run, &'a Notify);

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        self.0.gone.cancel();
        self.1.notify_one();
    }
}

impl Manager {
    /// [`run_to_end`](crate::run_to_end) for a formatter or a brief checker, started as servers are.
    pub async fn run_at_once(
        &self,
        command: &LocalCommand,
        input: &[u8],
        deadline: Instant,
    ) -> io::Result<Finished> {
        self.run(command, input, Oversight::default(), deadline).await
    }

    async fn run(
        &self,
        LocalCommand { program, args, cwd, environment, .. }: &LocalCommand,
        input: &[u8],
        oversight: Oversight,
        deadline: Instant,
    ) -> io::Result<Finished> {
        let route = Route { spawner: self.spawner(), wrapper: environment.wrapper() };
        supervise(Start::new(program, args, cwd, environment), route, input, oversight, deadline)
            .await
    }

    /// The same for a checker of the project in `folder` of a `checkout`, also where it runs in a copy
    /// of that.
    ///
    /// It waits for a core and for memory. Where it has to give those up again, it is ended and later
    /// begun anew, so the command must be one that can be repeated.
    pub async fn run_checker(
        &self,
        checker: &LocalCommand,
        (checkout, folder): (&Path, &Path),
        ticket: &Ticket,
        deadline: Instant,
    ) -> io::Result<Finished> {
        let id = &checker.id;
        let (kind, since, mut restarts) =
            (Kind::of((id, "checker"), checkout, folder), Instant::now(), 0);
        loop {
            let (evicted, gone) = Default::default();
            let (gauge, may_restart) = (self.meter().gauge(), restarts < MAX_RESTARTS);
            let run = Run { id: id.clone(), gauge, may_restart, evicted, gone };
            let _leave = Leave(&run, self.freed());
            let admitted = async {
                let wish = |reply| Wish::Run(run.clone(), reply);
                let request =
                    |reply| Request { ticket: ticket.clone(), kind, since, wish: wish(reply) };
                for gone in self.ask(|reply| PoolMessage::Queue(request(reply))).await? {
                    gone.cancelled().await;
                }
                Ok::<_, crate::Error>(())
            };
            timeout_at(deadline, admitted).await?.map_err(io::Error::other)?;
            let is_niced = ticket.priority() == Priority::Ahead;
            let oversight =
                Oversight { gauge: Arc::clone(&run.gauge), stop: run.evicted.clone(), is_niced };
            match self.run(checker, b"", oversight, deadline).await {
                Err(_) if run.evicted.is_cancelled() => restarts += u32::from(!is_niced),
                outcome => {
                    self.tell(PoolMessage::Finished(kind, run.gauge.peak()));
                    return outcome;
                }
            }
        }
    }
}
