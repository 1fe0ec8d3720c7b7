//! Checks of real files in real git repositories, by judges that need no server.

mod checkout;
mod fake;
mod ownership;
mod turns;
mod verdicts;
mod words;
