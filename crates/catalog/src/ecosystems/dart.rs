//! Dart, with pub.

use std::path::{Path, PathBuf};

use super::{Borrowed, Ecosystem, Facts, Input, Package, Tooling};
use crate::Environment;
use crate::checkouts::lender_of;
use crate::disk::{has_extension, read_settings, rebased, up_to};

/// `pub get` writes here where each package is, the project's own too.
const PACKAGES: &str = ".dart_tool/package_config.json";

pub(super) struct Dart;

impl Ecosystem for Dart {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &["dart"],
            interpreters: &["dart"],
            manifests: &["pubspec.yaml"],
            package_lists: &["pubspec.yaml"],
            has_packages: true,
            finds_modules_on_disk: true,
            ..Facts::USUAL
        }
    }

    fn may_read(&self, input: Input<'_>) -> Option<bool> {
        Some(
            has_extension(input.path, &["yaml"])
                && input.path.with_file_name("pubspec.yaml").exists(),
        )
    }

    fn package_folders(&self, project: &Path, _: &Environment) -> Vec<PathBuf> {
        vec![project.join(PACKAGES)]
    }

    /// A package's folder has its version in its name.
    fn installed(&self, list: &Path) -> Vec<(String, Vec<PathBuf>)> {
        let list = read_settings(list);
        let all = list["packages"].as_array().into_iter().flatten();
        let names = all.flat_map(|it| [&it["name"], &it["rootUri"]]).filter_map(|it| it.as_str());
        names.map(|name| (name.to_owned(), Vec::new())).collect()
    }

    /// Until `pub get` has run in a worktree, `package:` leads nowhere, or into the main checkout.
    fn borrowed(&self, checkout: &Path, own: &[Package<'_>]) -> Option<Borrowed> {
        let main = lender_of(checkout)?;
        let has_list = |folder: &Path| folder.join(PACKAGES).exists();
        let lacks_it = |(root, _): &Package<'_>| {
            !up_to(root, checkout).any(has_list)
                && rebased(root, checkout, &main).is_some_and(|it| up_to(&it, &main).any(has_list))
        };
        let roots = Vec::from_iter(own.iter().filter(|it| lacks_it(it)).map(|it| it.0.to_owned()));
        (!roots.is_empty()).then(|| Borrowed {
            marks: Vec::new(),
            advice: "This checkout has no package list of its own, so the server cannot follow imports. Run `dart pub get`.",
            misleads: Box::new(move |file| roots.iter().any(|it| file.starts_with(it))),
        })
    }
}

impl Tooling for Dart {}
