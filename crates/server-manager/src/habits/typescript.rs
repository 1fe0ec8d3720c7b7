//! Without a plugin, TypeScript cannot read a Vue, Svelte or Astro component, and reports an error
//! at an import that the framework's own tools accept.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use warden_lsp_proto::Diagnostic;

use super::Habits;
use crate::Judgement;
use crate::shared::Core;

const COMPONENTS: [&str; 3] = ["vue", "svelte", "astro"];

#[derive(Debug)]
pub(super) struct Typescript;

impl Habits for Typescript {
    /// TypeScript 7's edits for several files contradict each other.
    fn takes_folder_moves(&self) -> bool {
        true
    }

    fn review(&self, core: &Core, judgement: &mut Judgement) {
        drop_false_errors(core, judgement);
    }
}

/// Drops those errors, where the component exists.
pub(super) fn drop_false_errors(core: &Core, judgement: &mut Judgement) {
    let launch = &core.launch;
    let is_unread = |path: &Path| {
        path.extension().is_some_and(|it| COMPONENTS.iter().any(|known| it == *known))
            && launch.languages.id_of(path).or(launch.also_reads.id_of(path)).is_none()
    };
    let components = LazyCell::new(|| core.watch.files(is_unread));
    // What an alias such as `@/` or `$lib/` stands for is not known here, so the rest decides.
    let exists = |importer: &Path, module: &Path| {
        if module.starts_with(".") || module.starts_with("..") {
            return importer.with_file_name("").join(module).is_file();
        }
        let rest: PathBuf = module.iter().skip(1).collect();
        components.iter().any(|(path, _)| path.ends_with(&rest) && rest.extension().is_some())
    };
    for (path, file) in &mut judgement.files {
        let is_false = |error: &Diagnostic| {
            let codes = &launch.behaviour.unresolved_import_codes;
            let is_unresolved = error.code.as_ref().is_some_and(|code| codes.contains(code));
            // `declare module "*.svelte"` stands in for every component, and has no named exports.
            let is_stand_in = error.message.starts_with("Module '\"*.");
            module_in(&error.message).is_some_and(|module| {
                is_unread(module) && (is_stand_in || (is_unresolved && exists(path, module)))
            })
        };
        if file.diagnostics.iter().any(is_false) {
            file.diagnostics =
                file.diagnostics.iter().filter(|it| !is_false(it)).cloned().collect();
        }
    }
}

/// The first text in single quotes, as in `Cannot find module './Cart.vue'`.
fn module_in(message: &str) -> Option<&Path> {
    Some(Path::new(message.split('\'').nth(1)?.trim_matches('"')))
}
