//! C and its relatives, which are built as a compile database says.

pub(crate) mod borrowed;
pub(crate) mod database;

use super::{Build, Ecosystem, Facts, Input, Subject, Tooling};
use crate::Launch;
use crate::placeholders::Values;
use crate::site::Site;

pub(super) struct C;

impl Ecosystem for C {
    fn facts(&self) -> &'static Facts {
        &Facts {
            extensions: &[
                "c", "h", "cc", "cpp", "cxx", "c++", "C", "hh", "hpp", "hxx", "h++", "H", "m",
                "mm", "cu", "cuh", "inc", "inl", "tpp", "ipp", "tcc", "cppm", "ixx",
            ],
            build: Build::Includes {
                headers: &["h", "hh", "hpp", "hxx", "cuh"],
                pieces: &["def", "inc", "inl", "ipp", "tbl", "tcc"],
            },
            has_switches: Some(|text| text.contains("#if")),
            ..Facts::USUAL
        }
    }

    fn may_read(&self, input: Input<'_>) -> Option<bool> {
        Some(input.may_be_embedded() && input.language().is_none())
    }
}

impl Tooling for C {
    fn placeholders(&self, name: &str, subject: Subject<'_>) -> Option<Values> {
        let Subject { site, root, root_markers, .. } = subject;
        (name == "compile_database").then_some(())?;
        let borrowed =
            borrowed::of(site, root_markers, root).and_then(|it| Some(it.parent()?.into()));
        let folder = borrowed.or_else(|| database::folder(root_markers, root));
        Some(vec![("compile_database", Vec::from_iter(folder))])
    }

    fn complete(&self, _: &Site, launch: &mut Launch) {
        let databases = launch.package_folders.iter().filter(|it| it.ends_with(database::NAME));
        launch.outside_settings.extend(databases.cloned());
    }
}
