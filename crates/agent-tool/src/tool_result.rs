//! What a call returns to a model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The result of a tool call, failures included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// Whether the call did its job. Finding errors is a success.
    pub success: bool,
    /// For the model: short, sorted, and never over 48 KB.
    pub text: String,
    /// For programs: the typed answer as JSON.
    pub details: Value,
}

/// A result in one word. As a number, it is the command line's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing is wrong.
    Fine = 0,
    /// The code has errors, or a change introduced some or made a test fail.
    ErrorsFound = 1,
    /// The call failed, or its answer is incomplete.
    Unsure = 2,
}

impl ToolResult {
    /// A failure with this text.
    pub fn failure(text: impl Into<String>) -> Self {
        Self { success: false, text: text.into(), details: Value::Object(Default::default()) }
    }

    /// The result in one word. For a write, that includes the verdict that follows it.
    pub fn outcome(&self) -> Outcome {
        let parts = [&self.details, &self.details["verdict"]];
        let counts = ["errors", "introduced_total", "unattributed_total"];
        let broken =
            |part: &&Value| counts.iter().any(|key| part[key].as_u64().is_some_and(|n| n > 0));
        if self.details["failed_total"].as_u64().is_some_and(|n| n > 0) {
            Outcome::ErrorsFound
        } else if !self.success
            || self.details["certainty"] == "incomplete"
            || self.details["complete"] == false
        {
            Outcome::Unsure
        } else if parts.iter().any(broken) {
            Outcome::ErrorsFound
        } else {
            Outcome::Fine
        }
    }
}
