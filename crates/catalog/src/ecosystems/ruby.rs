//! Ruby.

use super::{Ecosystem, Facts, Tooling};

pub(super) struct Ruby;

impl Ecosystem for Ruby {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &["rb", "rbi", "rake", "gemspec", "ru"],
            file_names: &["Rakefile", "Gemfile", "Guardfile"],
            interpreters: &["ruby", "jruby"],
            ..Facts::USUAL
        }
    }
}

impl Tooling for Ruby {}
