//! Java, and Maven's modules.

use std::path::Path;

use super::{Ecosystem, Facts, Tooling};
use crate::disk::read_text;
use crate::members::plain;

pub(super) struct Java;

impl Ecosystem for Java {
    fn facts(&self) -> &'static Facts {
        &Facts { extensions: &["java"], ..Facts::USUAL }
    }
}

impl Tooling for Java {
    /// Aggregators nest, so the build is the outermost one that a chain of `<module>` entries reaches.
    fn workspace_of<'a>(&self, package: &Path, above: &[&'a Path]) -> Option<&'a Path> {
        above.iter().fold(None, |build: Option<&Path>, &folder| {
            let member = build.unwrap_or(package).strip_prefix(folder).ok();
            let pom = read_text(&folder.join("pom.xml")).unwrap_or_default();
            let mut modules =
                pom.split("<module>").skip(1).filter_map(|rest| rest.split('<').next());
            let is_listed = modules.any(|it| Some(Path::new(plain(it.trim()))) == member);
            if is_listed { Some(folder) } else { build }
        })
    }
}
