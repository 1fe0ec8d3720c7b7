//! Python's parameters and calls.

use super::Python;
use crate::signature::Calls;

impl Calls for Python {}
