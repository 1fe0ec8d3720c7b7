//! Moving Python's declarations.

use super::Python;
use crate::relocate::Modules;

impl Modules for Python {}
