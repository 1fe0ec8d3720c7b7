//! Symbols across a whole repository, and the plans of the writes that change them.
//!
//! A server answers for the projects that it has loaded. This crate holds such an answer against
//! the text of every file, and adds what the server left out. It writes nothing: a plan is carried
//! out by whoever holds the lock. What differs between languages comes from [`warden_scope::Rules`].
//!
//! | Part | Its job |
//! | --- | --- |
//! | [`checkout`] | A checkout's files and servers, as one call sees them |
//! | [`target`] | From a name or a position to a symbol, or to a whole declaration |
//! | [`examine`] | All the uses of a symbol, and what stays in doubt |
//! | [`hierarchy`] | Subtypes, supertypes and implementations |
//! | [`callers`] | The calls that reach a method through one that it overrides |
//! | [`plan`] | The edits of a rename or a move, and whether a declaration can go |

pub mod callers;
pub mod checkout;
mod error;
pub mod examine;
pub mod hierarchy;
pub mod phrase;
pub mod plan;
pub mod printable;
pub mod target;

pub use error::Error;
use error::wrong;
use printable::one_line;

use warden_files::lock;

/// Runs work that would hold up the runtime. It finishes even where its future is dropped.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Internal(error.to_string()))
}
