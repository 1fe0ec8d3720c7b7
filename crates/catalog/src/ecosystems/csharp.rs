//! C#.

use super::{Ecosystem, Facts, Tooling};

pub(super) struct CSharp;

impl Ecosystem for CSharp {
    fn facts(&self) -> &'static Facts {
        &Facts { extensions: &["cs", "csx"], ..Facts::USUAL }
    }
}

impl Tooling for CSharp {}
