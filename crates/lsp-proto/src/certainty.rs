//! How sure an answer is.

use serde::{Deserialize, Serialize};

/// How sure an answer is. The order runs from weakest to strongest, so `min` combines two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// Nothing installed can check this.
    Skipped,
    /// A deadline, a cap or a failure came first, so more may be wrong than is reported.
    Incomplete,
    /// The server has no signal for having finished; it reported, and then stayed quiet.
    Settled,
    /// The server signalled that it finished with exactly this text.
    Final,
}
