//! Moving Rust's declarations.

use super::Rust;
use crate::relocate::Modules;

impl Modules for Rust {}
