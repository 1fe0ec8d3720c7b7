//! Checks of real files, by judges that need no server.

mod authorship;
mod checkout;
mod fake;
mod sweep;
mod verdicts;
