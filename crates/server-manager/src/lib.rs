//! A supervised pool of language servers that knows when each has finished.
//!
//! A [`Manager`] runs one process for each server, root and configuration, however many callers
//! hold a [`Lease`] on it. A lease gives a [`Server`]: started, initialized and in step with the
//! disk. No crash or hang of a server reaches the caller as more than an [`Error`], and no process
//! outlives the host, even one that gets SIGKILL. Servers and [checkers](Manager::run_checker) share
//! one budget of memory, and what does not fit waits for its turn.
//!
//! ```no_run
//! use std::time::Duration;
//! use tokio::time::Instant;
//! use warden_catalog::{Environment, Launch};
//! use warden_lsp_proto::Certainty;
//! use warden_server_manager::{Manager, Options};
//!
//! # async fn example() -> Result<(), warden_server_manager::Error> {
//! let mut launch = Launch::new("ty", "ty", "/home/me/shop");
//! launch.args = vec!["server".into()];
//! launch.environment = Environment::from_process();
//! launch.languages.extensions.insert("py".into(), "python".into());
//!
//! let manager = Manager::start(Options::new(std::env::temp_dir())).await?;
//! let lease = manager.lease(launch);
//! let deadline = Instant::now() + Duration::from_secs(20);
//! let server = lease.server(deadline).await?;
//! let judgement = server.diagnose(&["/home/me/shop/cart.py".into()], deadline).await?;
//! let clean = judgement.files.values().all(|file| file.diagnostics.is_empty());
//! println!("known to be clean: {}", clean && judgement.certainty == Certainty::Final);
//! # Ok(())
//! # }
//! ```

mod checker;
mod error;
mod events;
mod finality;
mod habits;
mod judgement;
mod key;
mod lease;
mod manager;
mod pool;
mod process;
mod readiness;
mod server;
mod shared;
mod status;
mod ticket;

pub use error::Error;
pub use events::{Activity, Published, Stage};
pub use judgement::{Coverage, FileJudgement, Judgement};
pub use key::PoolKey;
pub use lease::Lease;
pub use manager::{Manager, Options};
pub use process::{Finished, Spawner, Start, run_to_end};
pub use server::{EditedRequest, OnTimeout, Server};
pub use shared::Document;
pub use shared::habits::Focus;
pub use shared::line_ends::recounted;
pub use status::{Counters, DocumentStatus, Memory, Occupant, Phase, ServerStatus, Waiter};
pub use ticket::{Lack, Priority, Ticket, Urging};

use warden_files::lock;
