//! PHP.

use super::{Ecosystem, Facts, Tooling};

pub(super) struct Php;

impl Ecosystem for Php {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &["php", "phtml"],
            interpreters: &["php"],
            opening: Some("<?php"),
            ..Facts::USUAL
        }
    }
}

impl Tooling for Php {}
