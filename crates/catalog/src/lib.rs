//! Which language server to run for a file, where and how.

mod environment;
mod launch;

pub use environment::Environment;
pub use launch::{Behaviour, Dependents, DiskChanges, Finality, Languages, Launch, Readiness};
