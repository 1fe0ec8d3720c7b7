//! Moving Go's declarations.

use super::Go;
use crate::relocate::Modules;

impl Modules for Go {}
