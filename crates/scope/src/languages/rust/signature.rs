//! Rust's parameters and calls.

use super::Rust;
use crate::signature::Calls;

impl Calls for Rust {}
