//! Go's parameters and calls.

use super::Go;
use crate::signature::Calls;

impl Calls for Go {}
