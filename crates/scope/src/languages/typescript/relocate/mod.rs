//! Moving TypeScript's declarations.

use super::TypeScript;
use crate::relocate::Modules;

impl Modules for TypeScript {}
