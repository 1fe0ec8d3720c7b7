//! TypeScript's parameters and calls.

use super::TypeScript;
use crate::signature::Calls;

impl Calls for TypeScript {}
