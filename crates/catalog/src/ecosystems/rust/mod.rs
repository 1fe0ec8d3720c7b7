//! Rust, with Cargo.

mod manifest;
mod programs;
mod testing;

use std::path::Path;

use serde_json::{Value, json};

use super::{Build, Declared, Ecosystem, Facts, Input, LeftOut, RunnerChoice, Subject, Tooling};
use crate::placeholders::Values;
use crate::site::Site;
use crate::test_runner::Invocation;
use crate::{Environment, LineEnds, members};

pub(super) struct Rust;

impl Ecosystem for Rust {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &["rs"],
            folder_module: Some("mod"),
            manifests: &["Cargo.toml"],
            package_lists: &["Cargo.toml"],
            build: Build::Units,
            left_out: LeftOut::Nobody,
            has_switches: Some(|text| {
                text.split("cfg(").skip(1).any(|it| !it.starts_with("test)"))
            }),
            line_ends: LineEnds::LineFeed,
            variables: &["RUSTFLAGS", "RUSTUP_TOOLCHAIN", "CARGO_BUILD_TARGET"],
            ..Facts::USUAL
        }
    }

    fn declared(&self, root: &Path, top: &Path) -> Declared {
        manifest::read(root, top)
    }

    fn is_entry_point(&self, source: &Path) -> bool {
        source.ends_with("src/lib.rs") || source.ends_with("src/main.rs")
    }

    /// A macro can read any data, and a build script the sources of other languages too.
    fn may_read(&self, input: Input<'_>) -> Option<bool> {
        let has_script =
            |it: &Path| it.join("build.rs").is_file() && it.join("Cargo.toml").is_file();
        let is_read = || input.language().is_none() || input.path.ancestors().any(has_script);
        Some(input.may_be_embedded() && is_read())
    }

    fn is_build_script(&self, source: &Path) -> bool {
        source.ends_with("build.rs")
    }
}

impl Tooling for Rust {
    fn placeholders(&self, name: &str, Subject { site, root, .. }: Subject<'_>) -> Option<Values> {
        let (name, value) = match name {
            "cargo_target" => ("cargo_target", site.folders.build_folder("cargo", root)),
            "rust_edition" => ("rust_edition", manifest::edition(site.above(root)).into()),
            _ => return None,
        };
        Some(vec![(name, vec![value])])
    }

    /// Cargo would take what it built from the checkout for the copy's, as both have the same names.
    fn relocate(
        &self,
        _: &Site,
        _: &Path,
        copy: &Path,
        environment: &mut Environment,
        settings: &mut [&mut Value],
    ) {
        let target = copy.with_file_name("target");
        for value in settings {
            for key in ["/rust-analyzer/cargo/targetDir", "/cargo/targetDir"] {
                value.pointer_mut(key).into_iter().for_each(|it| *it = json!(target));
            }
        }
        let moved = environment.clone().with("CARGO_BUILD_BUILD_DIR", &target);
        *environment = moved.with("CARGO_TARGET_DIR", target);
    }

    fn test_runners(&self, _: &Site, root: &Path) -> Option<RunnerChoice> {
        self.is_test_root(root)
            .then_some(Box::new(|_| Some(Invocation::new(&testing::CargoTest, "cargo"))))
    }

    fn test_environment(&self, _: Subject<'_>, cache: &Path, given: Environment) -> Environment {
        given.with("CARGO_TARGET_DIR", cache).with("CARGO_BUILD_BUILD_DIR", cache)
    }

    fn workspace_of<'a>(&self, package: &Path, above: &[&'a Path]) -> Option<&'a Path> {
        members::nearest(package, above, manifest::lists)
    }

    fn names_program(&self, folder: &Path) -> bool {
        programs::names_program(folder)
    }
}
